"""How losses and metrics hold labels against predictions. Each rule gives the shape of the values before reduction."""

from collections.abc import Callable
from typing import NamedTuple, NoReturn, TypeAlias

from tftypes._analysis.host import host
from tftypes._analysis.models.keras.classes import is_some_classes
from tftypes._analysis.models.keras.specs import conflict
from tftypes._analysis.models.tensorflow.dynamic import is_dynamic
from tftypes._analysis.shapes import Clash, Unsure, locate, ranked
from tftypes._analysis.values import Tensor
from tftypes._sizes import Dim, best, shape_text

Dims: TypeAlias = tuple[Dim, ...]


class Pair(NamedTuple):
    """Labels and predictions: their sizes as they stand now, and for messages the tensors as they were given."""

    name: str
    labels: Dims
    scores: Dims
    given: tuple[Tensor, Tensor]
    axis: int = -1

    def refuse(self, wanted: str, *sizes: Dim) -> NoReturn:
        labels, scores = self.given
        raise Clash(f"{self.name} takes {wanted}, but the labels are {labels!r} and the output is {scores!r}", *sizes)


Rule: TypeAlias = Callable[[Pair], Dims]


def paired(name: str, labels: Tensor, scores: Tensor, axis: int = -1) -> Pair:
    return Pair(name, ranked(labels.shape), ranked(scores.shape), (labels, scores), axis)


def _is_told_from_one(size: Dim) -> bool:
    return isinstance(size, int) or is_some_classes(size)


def _unequal(a: Dim, b: Dim) -> bool:
    return conflict(a, b) or (1 in (a, b) and (is_some_classes(a) or is_some_classes(b)))


def aligned(pair: Pair) -> Pair:
    """Keras makes up for a last axis of 1 that only one side has."""
    longer, shorter = sorted((pair.labels, pair.scores), key=len, reverse=True)
    if len(longer) != len(shorter) + 1:
        return pair
    if not _is_told_from_one(longer[-1]) and not is_dynamic(longer[-1]):
        raise Unsure
    if longer[-1] != 1:
        return pair
    longer, shorter = (longer, (*shorter, 1)) if len(shorter) == 1 else (longer[:-1], shorter)
    labels, scores = (longer, shorter) if len(pair.labels) > len(pair.scores) else (shorter, longer)
    return pair._replace(labels=labels, scores=scores)


def _equal(pair: Pair, labels: Dims, scores: Dims, wanted: str) -> Dims:
    clashing = next((sizes for sizes in zip(labels, scores, strict=False) if _unequal(*sizes)), ())
    if len(labels) != len(scores) or clashing:
        pair.refuse(wanted, *clashing * (len(labels) == len(scores)))
    return tuple(map(best, scores, labels))


def _spread(pair: Pair, labels: Dims, scores: Dims, wanted: str) -> Dims:
    rank = max(len(labels), len(scores))
    columns = list(zip(*[(1,) * (rank - len(one)) + one for one in (labels, scores)], strict=True))
    for a, b in columns:
        if 1 not in (a, b) and conflict(a, b):
            pair.refuse(wanted, a, b)
    sure = [b if a in (1, b) else a if b == 1 else best(a, b) for a, b in columns]
    shape = tuple(
        size if isinstance(size, int) or None not in both else None for size, both in zip(sure, columns, strict=True)
    )
    if len(labels) != len(scores) and all(any(_stretches(*both[::step]) for both in columns) for step in (1, -1)):
        given = " with ".join(map(repr, pair.given))
        host().warn("tensor-broadcast", f"{pair.name} broadcasts {given} to {shape_text(shape)}")
    return shape


def _stretches(size: Dim, other: Dim) -> bool:
    return size == 1 and other not in (1, None)


def _without_axis(pair: Pair, shape: Dims) -> Dims:
    if not shape:
        raise Unsure
    place = locate(shape, pair.axis)
    return (*shape[:place], *shape[place + 1 :])


def elementwise(pair: Pair) -> Dims:
    return _spread(pair, pair.labels, pair.scores, "labels that broadcast with the output")


def difference(pair: Pair) -> Dims:
    return _without_axis(pair, elementwise(aligned(pair)))


def unaligned_difference(pair: Pair) -> Dims:
    return _without_axis(pair, elementwise(pair))


def binary(pair: Pair) -> Dims:
    return _without_axis(pair, _equal(pair, pair.labels, pair.scores, "a label for each unit of the output"))


def _warn_of_one_class(pair: Pair) -> None:
    if pair.scores and pair.scores[locate(pair.scores, pair.axis)] == 1:
        host().warn("tensor-softmax", f"{pair.name} over the one class of {pair.given[1]!r} is always 0")


def categorical(pair: Pair) -> Dims:
    labels, scores = pair.labels, pair.scores
    are_indices = len(labels) == len(scores) - 1 or (labels[-1:] == (1,) and len(labels) == len(scores))
    wanted = "one-hot labels" + " (indices need the sparse loss)" * are_indices
    shape = _equal(pair, labels, scores, wanted if are_indices else f"{wanted} of the output's shape")
    _warn_of_one_class(pair)
    return _without_axis(pair, shape)


def _indices(pair: Pair) -> Dims:
    """Sparse labels may have an axis of 1 where the classes are."""
    labels = pair.labels
    if len(labels) == len(pair.scores) and labels:
        size = labels[locate(labels, pair.axis)]
        if not _is_told_from_one(size):
            raise Unsure
        return _without_axis(pair, labels) if size == 1 else labels
    return labels


def sparse(pair: Pair) -> Dims:
    is_one_hot = pair.labels == pair.scores or any(map(is_some_classes, pair.labels[-1:]))
    wanted = "one index for each row of scores" + " (one-hot labels need the categorical loss)" * is_one_hot
    shape = _equal(pair, _indices(pair), _without_axis(pair, pair.scores), wanted)
    _warn_of_one_class(pair)
    return shape


def matches(pair: Pair) -> Dims:
    return elementwise(aligned(pair))


def categorical_matches(pair: Pair) -> Dims:
    if len(pair.labels) != len(pair.scores):
        raise Unsure
    return _spread(pair, pair.labels[:-1], pair.scores[:-1], "one-hot labels of the output's shape")


def sparse_matches(pair: Pair) -> Dims:
    return _spread(pair, _indices(pair), _without_axis(pair, pair.scores), "one index for each row of scores")


def accuracy(pair: Pair) -> Dims:
    """What the name `accuracy` stands for depends on the shapes."""
    if not pair.labels or not pair.scores or not all(isinstance(one[-1], int) for one in (pair.labels, pair.scores)):
        raise Unsure
    if pair.scores[-1] == 1:
        return matches(pair)
    is_sparse = len(pair.labels) < len(pair.scores) or pair.labels[-1] == 1
    return sparse_matches(pair) if is_sparse else categorical_matches(pair)


def counts(pair: Pair) -> Dims:
    """Those of a confusion matrix, which take each unit of the output for a decision."""
    pair = aligned(pair)
    sizes = [size for size in (*pair.labels[1:], *pair.scores[1:]) if size != 1]
    if len(sizes) == 1 and isinstance(sizes[0], int) and sizes[0] in pair.scores[1:]:
        pair.refuse("a label for each unit of the output")
    return ()
