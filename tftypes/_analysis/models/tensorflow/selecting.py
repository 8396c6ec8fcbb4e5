"""Gathering, scattering, slicing, sorting and searching."""

from tftypes._analysis.models.reading import integer, size
from tftypes._analysis.models.results import named
from tftypes._analysis.models.tensorflow import operands
from tftypes._analysis.models.tensorflow.datatypes import asked
from tftypes._analysis.models.tensorflow.operands import from_data, like, matched, new, shape_of, sizes, tensor
from tftypes._analysis.models.tensorflow.operations import tf, under
from tftypes._analysis.rules import dtypes, elements, making, parts
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Shape,
    Unsure,
    axes_text,
    has_rank,
    last,
    ranked,
    same_shape,
    tidy,
    with_rank,
)
from tftypes._analysis.values import DType, Tensor, Value
from tftypes._sizes import Dim, shape_text, subtract


@tf()
def gather(
    params: Value, indices: Value, validate_indices: Value = None, axis: Value = None, batch_dims: Value = 0
) -> Tensor:
    x, picks, batch = tensor(params), operands.indices(indices), integer(batch_dims)
    if batch < 0:
        batch += len(ranked(picks.shape))
    place = None if axis is None else integer(axis)
    shape = parts.take(x.shape, picks.shape, place, batch, flattens=False)
    places = elements.numbers(picks) if dtypes.kind(picks.dtype) == "int" else None
    return like(x, shape, elements.take(x, place or 0, places) if places and not batch else None)


def _addressed(shape: Shape, indices: Shape, batch: int = 0) -> Shape:
    """What indices pick whose last axis holds the coordinates."""
    lead, (depth,) = last(indices, 1, "the indices")
    if not isinstance(depth, int) or not has_rank(shape):
        return tidy((*lead, *UNKNOWN))
    if batch + depth > len(shape):
        raise Clash(f"the indices {shape_text(indices)} address {axes_text(depth)}, which {shape_text(shape)} lacks")
    if batch:
        same_shape(shape[:batch], ranked(lead)[:batch], f"the batch axes of {shape_text(shape)} and the indices differ")
    return (*lead, *shape[batch + depth :])


@tf()
def gather_nd(params: Value, indices: Value, batch_dims: Value = 0, bad_indices_policy: Value = "") -> Tensor:
    return like(tensor(params), _addressed(shape_of(params), operands.indices(indices).shape, integer(batch_dims)))


def scattered(shape: Shape, indices: Shape, updates: Shape) -> Shape:
    """The shape, into which the updates must fit at the indices."""
    # A vector of indices is also read as one index for each update.
    if len(indices) > 1 and has_rank(indices):
        wanted = _addressed(shape, indices)
        same_shape(wanted, updates, f"the updates are {shape_text(updates)}, but the indices pick {shape_text(wanted)}")
    return shape


@tf()
def scatter_nd(indices: Value, updates: Value, shape: Value, bad_indices_policy: Value = "") -> Tensor:
    return like(tensor(updates), scattered(sizes(shape), shape_of(indices), shape_of(updates)))


@tf("tensor_scatter_nd_update tensor_scatter_nd_add tensor_scatter_nd_sub tensor_scatter_nd_max tensor_scatter_nd_min")
def tensor_scatter(tensor: Value, indices: Value, updates: Value, bad_indices_policy: Value = "") -> Tensor:
    return new(scattered(shape_of(tensor), shape_of(indices), shape_of(updates)), matched(tensor, updates))


@tf()
def boolean_mask(tensor: Value, mask: Value, axis: Value = None) -> Tensor:
    x, test = operands.tensor(tensor), operands.tensor(mask)
    start, shape, covered = integer(axis or 0), ranked(x.shape), ranked(test.shape)
    end = start + len(covered)
    same_shape(shape[start:end], covered, f"the mask {shape_text(covered)} does not fit {x!r}")
    known = elements.numbers(test)
    made = like(x, (*shape[:start], None if known is None else sum(map(bool, known)), *shape[end:]))
    return from_data(made, "the size of a masked selection")


@tf("slice")
def window(input_: Value, begin: Value, size: Value) -> Tensor:
    x = tensor(input_)
    return like(x, sliced(x.shape, sizes(begin), sizes(size), is_bounded=True))


def sliced(shape: Shape, begin: Shape, lengths: Shape, *, is_bounded: bool) -> Shape:
    """A window with the given lengths, where -1 reaches to the end."""
    rank = len(ranked(next((one for one in (lengths, begin, shape) if has_rank(one)), shape)))
    result: list[Dim] = []
    starts = with_rank(begin, rank, "the start") if has_rank(begin) else (None,) * rank
    for whole, start, length in zip(with_rank(shape, rank), starts, with_rank(lengths, rank), strict=True):
        room = subtract(whole, start)
        limit = room if is_bounded else whole
        if isinstance(limit, int) and isinstance(length, int) and length > limit:
            raise Clash(f"a slice of {shape_text(lengths)} at {shape_text(begin)} does not fit in {shape_text(shape)}")
        result.append(room if length == -1 else length)
    return tuple(result)


@under("nn")()
def embedding_lookup(params: Value, ids: Value, max_norm: Value = None) -> Tensor:
    if not isinstance(params, Tensor):
        raise Unsure  # A list holds the shards of one table.
    return like(params, parts.take(params.shape, operands.indices(ids).shape, 0))


@under("nn", "math")()
def top_k(input: Value, k: Value = 1, sorted: Value = True, index_type: Value = None) -> Value:
    x = tensor(input)
    shape = making.top(x.shape, size(k))[0]
    return named("TopKV2", values=like(x, shape), indices=new(shape, asked(index_type, "int32")))


@under("nn", "math")()
def in_top_k(targets: Value, predictions: Value, k: Value) -> Tensor:
    return new(making.class_loss(with_rank(shape_of(predictions), 2), shape_of(targets)), "bool")


@tf()
def sort(values: Value, axis: Value = -1, direction: Value = "ASCENDING") -> Tensor:
    return like(tensor(values), making.along(shape_of(values), (integer(axis),)))


@tf()
def argsort(values: Value, axis: Value = -1, direction: Value = "ASCENDING", stable: Value = False) -> Tensor:
    return new(sort(values, axis).shape, "int32")


@tf()
def searchsorted(sorted_sequence: Value, values: Value, side: Value = "left", out_type: Value = None) -> Tensor:
    return new(shape_of(values), asked(out_type, "int32"))


def _distinct(x: Tensor, dtype: DType) -> Tensor:
    known = elements.unique(x)
    return from_data(new((None if known is None else len(known),), dtype), "the number of distinct elements")


@tf()
def unique(x: Value, out_idx: Value = None) -> Value:
    given = tensor(x)
    return named("Unique", y=_distinct(given, given.dtype), idx=new(with_rank(given.shape, 1), asked(out_idx, "int32")))


@tf()
def unique_with_counts(x: Value, out_idx: Value = None) -> Value:
    values, places = unique(x, out_idx)
    return named("UniqueWithCounts", y=values, idx=places, count=_distinct(tensor(x), places.dtype))


@tf()
def dynamic_partition(data: Value, partitions: Value, num_partitions: Value) -> Value:
    x, covered, count = tensor(data), len(ranked(shape_of(partitions))), integer(num_partitions)
    if count > parts.MAX_PARTS:
        raise Unsure
    return [from_data(like(x, (None, *ranked(x.shape)[covered:])), "the size of a partition") for _ in range(count)]
