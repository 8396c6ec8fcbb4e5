"""Code that runs, and is almost never meant. Each test is narrow: a missed bug costs less than a false alarm."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from tftypes._analysis.host import host
from tftypes._analysis.shapes import Shape, element_count, has_rank
from tftypes._analysis.values import Measured, Tensor, Value
from tftypes._sizes import Dim, Expr, lone_atom, shape_text, size_text

# Keys of `Tensor.attributes`. With a space in them, they are no attribute that the checked code could name.
COLUMN = "made a column"
PADDED = "just padded"


class Running:
    """How many calls of layers are under way."""

    layers = 0


_STEPS_SINCE_PRODUCT = 5


def mark(made: Tensor, key: str) -> Tensor:
    """Note something about a tensor that a row has just made."""
    made.attributes = {**(made.attributes or {}), key: True}
    return made


def is_marked(value: Value, key: str) -> bool:
    return isinstance(value, Tensor) and value.attributes is not None and key in value.attributes


def on_purpose(made: Tensor) -> Tensor:
    """Note that the code asked for a new tensor's last 1, as `a[:, None]` and `keepdim` do."""
    return mark(made, COLUMN) if made.shape[-1:] == (1,) else made


def inherit(made: Tensor, *sources: Value) -> Tensor:
    """Pass that note on through an elementwise operation."""
    if made.shape[-1:] == (1,) and any(is_marked(source, COLUMN) for source in sources):
        mark(made, COLUMN)
    return made


def difference(a: Value, b: Value) -> None:
    """`[N, 1] - [N]`, unless the column was made to get all the pairs."""
    if not is_marked(a, COLUMN) and not is_marked(b, COLUMN):
        loss(a, b, "this difference")


def equality(a: Value, b: Value) -> None:
    """`[N, 1] == [N]`, unless the column was made to get all the pairs, or the row lists the places to look for."""
    if not any(is_marked(one, COLUMN) or "arange" in _maker(one) for one in (a, b)):
        loss(a, b, "this comparison")


def _maker(value: Value) -> str:
    return value.origin.name if isinstance(value, Tensor) and value.origin else ""


def regression(x: Tensor, target: Tensor, operation: str) -> None:
    """`[N, 1]` against `[N, N]`, which an earlier sum of a column and a row has made."""
    for column, square in ((x.shape, target.shape), (target.shape, x.shape)):
        if column[1:] == (1,) and square == column[:1] * 2 and has_rank(square) and square[0] not in (None, 0, 1):
            host().warn("tensor-broadcast", f"{operation} broadcasts {x} with {target} to {shape_text(square)}")


def one_class(x: Tensor, operation: str) -> None:
    """A cross entropy over one score. A contrastive loss has one too, for a batch of one."""
    if has_rank(x.shape) and x.shape[1:2] == (1,) and x.shape[0] not in (None, 0, 1):
        message = f"{operation} over the one class of {x} is 0 whatever the input"
        host().warn("tensor-softmax", f"{message}: use binary_cross_entropy_with_logits, or two classes")


def loss(a: Value, b: Value, operation: str) -> None:
    """`[N, 1]` against `[N]`, which a loss never means."""
    if not isinstance(a, Tensor) or not isinstance(b, Tensor) or len(a.shape) + len(b.shape) != 3:
        return
    row, column = sorted((a.shape, b.shape), key=len)
    if column == (*row, 1) and has_rank(row) and row[0] not in (None, 0, 1):
        host().warn("tensor-broadcast", f"{operation} broadcasts {a} with {b} to {shape_text(row * 2)}")


def softmax(x: Tensor, axis: int) -> None:
    """A softmax over one score. Attention to a single key has one too, and is meant."""
    shape, rank = x.shape, len(x.shape)
    if 1 not in shape or rank < 2 or not has_rank(shape) or not -rank <= axis < rank or shape[axis] != 1:
        return
    if rank > 2 and _are_scores(x):
        return
    axis %= rank
    others = [size for place, size in enumerate(shape) if place != axis and (place or rank == 2)]
    if (rank == 2 or axis == (2 if rank == 3 else 1)) and all(size not in (None, 1) for size in others):
        host().warn("tensor-softmax", f"a softmax over axis {axis} of {x} gives the same whatever the input")


def _are_scores(x: Tensor) -> bool:
    """Whether it is a product of two tensors, perhaps scaled or masked since."""
    source: Tensor | None = x
    for _ in range(_STEPS_SINCE_PRODUCT):
        if source is None or source.origin is None:
            return False
        if any(word in source.origin.name for word in ("matmul", "einsum", "bmm")):
            return True
        source = next(
            (one for one in source.origin.arguments if isinstance(one, Tensor) and one.shape == x.shape), None
        )
    return False


def is_pooled(x: Tensor) -> bool:
    """Whether it is a batch of feature maps that were pooled to one place each."""
    if len(x.shape) < 3 or set(x.shape[2:]) != {1} or not isinstance(x.shape[1], int) or x.shape[1] == 1:
        return False
    return "pool" in _maker(x).lower()


def squeeze(x: Tensor) -> None:
    """A `squeeze()` of all axes, where the first has a name or is the batch that a layer was given, and so may be 1."""
    if Running.layers and is_pooled(x) and isinstance(x.shape[0], int) and x.shape[0] > 1:
        host().warn("tensor-squeeze", f"squeeze() also drops the first axis of {x} for a batch of 1: use flatten(1)")
    if 1 in x.shape and has_rank(x.shape) and lone_atom(x.shape[0]) and not x.kind.endswith("Parameter"):
        first = size_text(x.shape[0])
        host().warn("tensor-squeeze", f"squeeze() also drops the first axis of {x} when {first} is 1: name the axis")


def reshape(x: Tensor, asked: Sequence[Value], result: Shape) -> None:
    """A reshape that mixes up samples or axes. `asked` are the sizes as the code gave them."""
    if len(x.shape) < 3 or len(asked) != len(result) or x.values is not None:
        return
    sizes = (*x.shape, *result)
    if None in sizes or 0 in sizes or not has_rank(sizes) or any(map(_is_quotient, result)):
        return
    if len(asked) == 2 and _changes_batch(x.shape, *asked):
        message = f"this makes {shape_text(result)} of {x}, which changes the batch size"
        host().warn("tensor-batch", f"{message}: a sample has {size_text(element_count(x.shape[1:]))} elements")
    elif not is_marked(x, PADDED) and (size := _moved_size(x.shape, asked, result)) is not None:
        message = f"reshaping {x} to {shape_text(result)} does not move the axis of size {size_text(size)}"
        host().warn("tensor-reshape", f"{message}, but scrambles it: transpose instead")


def _is_quotient(size: Value) -> bool:
    """What -1 stands for where names do not cancel, though they may well be equal."""
    return isinstance(size, Expr) and any(power < 0 for product in size.terms for _, power in product)


def _changes_batch(shape: Shape, rows: Value, width: Value) -> bool:
    """Whether a fixed width cuts across the feature maps of a sample."""
    if not isinstance(rows, int) or rows != -1 or not isinstance(width, int) or isinstance(width, Measured):
        return False
    counts = [element_count(shape[start:]) for start in range(1, len(shape))]
    if len(shape) < 4 or width in counts or counts[1] == 1 or not isinstance(counts[0], int):
        return False
    return isinstance(final := shape[-1], int) and width > final


def _moved_size(shape: Shape, asked: Sequence[Value], result: Shape) -> Dim:
    """A size that was read from a tensor, and is on both sides of a reshape but not in the same place."""
    for place, size in enumerate(asked):
        if not isinstance(size, (Measured, Expr)) or size == 1 or shape.count(size) != 1 or result.count(size) != 1:
            continue
        source = shape.index(size)
        # A batch that was folded with another axis may equal some size by chance.
        is_moved = source and place and element_count(shape[:source]) != element_count(result[:place])
        if is_moved and not _lines_up(shape, result):
            return size
    return _plainly_moved_size(shape, result)


@lru_cache(maxsize=256)
def _plainly_moved_size(shape: Shape, result: Shape) -> Dim:
    """Any size may be equal to another by chance, so these must spell out a whole transpose, or one of heads."""
    if shape[0] != result[0]:
        return None
    old, new = ([size for size in one[1:] if size != 1] for one in (shape, result))
    swaps = old != new and Counter(old) == Counter(new)
    splits_heads = len(shape) == 3 and len(result) == 4 and shape[1] == result[2] and len(old) + len(new) == 5
    if not (swaps or splits_heads) or _lines_up(shape, result):
        return None
    moved = next((size for size, other in zip(old, new, strict=False) if size != other), None)
    return moved if isinstance(moved, (int, Expr)) else None


def _cuts(shape: Shape) -> list[Dim]:
    """The number of elements before each boundary between axes."""
    return list(dict.fromkeys(element_count(shape[:end]) for end in range(len(shape) + 1)))


@lru_cache(maxsize=256)
def _lines_up(shape: Shape, result: Shape) -> bool:
    """Whether the reshape only splits axes and merges neighbours."""
    ours, theirs = _cuts(shape), _cuts(result)
    shared = [(ours.index(count), theirs.index(count)) for count in ours if count in theirs]
    return all(min(c - a, d - b) < 2 for (a, b), (c, d) in pairwise(shared))
