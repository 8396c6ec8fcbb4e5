"""Indexing, gathering and scattering."""

from tftypes._analysis.host import host
from tftypes._analysis.models import reading
from tftypes._analysis.models.torch import batches
from tftypes._analysis.models.torch.arranging import diagonal, view_of
from tftypes._analysis.models.torch.common import tensor
from tftypes._analysis.models.torch.numbers import exact, made, of_data
from tftypes._analysis.models.torch.pointwise import choose
from tftypes._analysis.models.torch.promotion import must_be, shared
from tftypes._analysis.models.torch.rows import BOTH, METHOD, TORCH
from tftypes._analysis.rules import dtypes, elements, indexing, making, offsets, parts, suspicions
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Run,
    Unsure,
    broadcast,
    element_count,
    has_rank,
    locate,
    must_broadcast_to,
    ranked,
    replaced,
    same_shape,
    size_at,
    with_rank,
)
from tftypes._analysis.values import MAX_VALUES, Gap, Tensor, Unknown, Value
from tftypes._sizes import shape_text

_EVERYTHING = slice(None)


def _key(key: Value) -> Value:
    """torch takes a short list that holds more than numbers for a tuple."""
    if isinstance(key, list) and len(key) < 32:
        if any(one is None or one is ... or isinstance(one, (slice, tuple, list, range)) for one in key):
            return tuple(key)
        if any(isinstance(one, Tensor) and (one.framework == "torch" or one.shape) for one in key):
            return tuple(key)
    for one in key if isinstance(key, tuple) else (key,):
        if type(one) is slice and isinstance(one.step, int) and one.step < 0:
            raise Clash("torch cannot slice with a negative step: use flip")
    if isinstance(key, list) and any(type(one) is Gap and isinstance(one.item, Tensor) for one in key):
        raise Unsure
    return key


@METHOD("__getitem__")
def get_item(input: Value, key: Value) -> Tensor:
    x, key = batches.indexed(tensor(input), key), _key(key)
    try:
        shape = indexing.index(x.shape, key, torch=True)
    except Unsure:
        return view_of(x, UNKNOWN)
    result = view_of(x, shape, elements.index(x, key, torch=True))
    if None in shape and any(_is_mask(one) for one in (key if isinstance(key, tuple) else (key,))):
        return of_data(result, "the size of a masked selection")
    return suspicions.on_purpose(result)


def _is_mask(key: Value) -> bool:
    return isinstance(key, Tensor) and key.dtype == "bool"


@METHOD("__setitem__")
def set_item(input: Value, key: Value, value: Value) -> None:
    x, key = tensor(input), _key(key)
    x.overwrite()
    target = indexing.index(x.shape, key, torch=True)
    if not isinstance(value, Tensor):
        return
    shape = value.shape
    while has_rank(target) and len(shape) > len(target) and not isinstance(shape[0], Run):
        if isinstance(shape[0], int) and shape[0] != 1:
            break
        shape = shape[1:]  # Leading axes of size 1 are dropped.
    if shape != target:
        must_broadcast_to(shape, target, f"cannot assign {value} to a part of {x} that is {shape_text(target)}")
    keys = key if isinstance(key, tuple) else (key,)
    if any(isinstance(size, int) and size > 1 for size in shape) and any(map(_is_array, keys)):
        shared(x, value)


def _is_array(key: Value) -> bool:
    return isinstance(key, list) or (isinstance(key, Tensor) and bool(key.shape) and has_rank(key.shape))


@METHOD("__iter__")
def iterate(input: Value) -> Value:
    x = tensor(input)
    if not x.shape:
        raise Clash(f"cannot iterate over {x}, which has no axes")
    return list(slices(x, 0))


def slices(x: Tensor, axis: int) -> tuple[Value, ...]:
    """One view for each place along an axis, or a gap for them."""
    try:
        place = locate(x.shape, axis)
    except Unsure:
        return (Gap(view_of(x, UNKNOWN), cause=x.cause),)
    count, shape = size_at(x.shape, place), replaced(x.shape, place)
    if not isinstance(count, int) or count > MAX_VALUES:
        return (Gap(offsets.several(view_of(x, shape)), count, x.cause),)
    host().spend(count // 4)
    return tuple(view_of(x, shape, elements.take(x, place, (at,))) for at in range(count))


@BOTH()
def unbind(input: Value, dim: Value = 0) -> Value:
    return slices(tensor(input), reading.integer(dim))


def along(x: Tensor, axis: int, key: Value) -> Tensor:
    """The tensor indexed along one axis."""
    locate(x.shape, axis)
    return get_item(x, (*[_EVERYTHING] * axis, key) if axis >= 0 else (..., key, *[_EVERYTHING] * (-axis - 1)))


@BOTH()
def select(input: Value, dim: Value, index: Value) -> Tensor:
    return along(tensor(input), reading.integer(dim), index if isinstance(index, int) else Unknown(kind="int"))


@BOTH("narrow narrow_copy")
def narrow(input: Value, dim: Value, start: Value, length: Value) -> Tensor:
    x, first, count = tensor(input), reading.size(start), reading.size(length)
    place = locate(x.shape, reading.integer(dim))
    whole, values = size_at(x.shape, place), None
    if isinstance(first, int) and isinstance(count, int) and isinstance(whole, int):
        first += whole if first < 0 else 0
        if not 0 <= first <= first + count <= whole:
            raise Clash(f"cannot take {count} from place {start} on, along axis {place} of {x}", count, whole)
        values = x.values and elements.take(x, place, range(first, first + count))
    return view_of(x, replaced(x.shape, place, count), values)


def _indices(value: Value) -> Tensor:
    index = tensor(value)
    must_be(index, "int", "the index")
    return index


def _must_reach(x: Tensor, axis: int, index: Tensor) -> None:
    """Known indices must lie within the axis."""
    if index.values and has_rank(x.shape) and x.shape and 0 not in x.shape:
        indexing.index((x.shape[locate(x.shape, axis)],), index)


@BOTH()
def index_select(input: Value, dim: Value, index: Value) -> Tensor:
    x, axis, places = tensor(input), reading.integer(dim), _indices(index)
    shape = parts.select(x.shape, axis, places.shape)
    _must_reach(x, axis, places)
    known = x.values and exact(places)
    return Tensor(shape, x.dtype, "torch", elements.take(x, locate(x.shape, axis), known) if known else None)


@BOTH()
def gather(input: Value, dim: Value, index: Value, *, sparse_grad: Value = False) -> Tensor:
    x, places = tensor(input), _indices(index)
    try:
        parts.gather(x.shape, reading.integer(dim), places.shape)
        _must_reach(x, reading.integer(dim), places)
    except Unsure:
        pass
    return x.like(places.shape)


@BOTH()
def take(input: Value, index: Value) -> Tensor:
    return tensor(input).like(_indices(index).shape)


@BOTH()
def take_along_dim(input: Value, indices: Value, dim: Value = None) -> Tensor:
    x, places = tensor(input), _indices(indices)
    if dim is None:
        return x.like((element_count(places.shape),))
    return x.like(parts.take_along(x.shape, places.shape, reading.integer(dim)))


@BOTH()
def masked_select(input: Value, mask: Value) -> Tensor:
    x, test = tensor(input), tensor(mask)
    must_be(test, "bool", "the mask")
    chosen = elements.broadcast_to(test, broadcast(x.shape, test.shape))
    return of_data(x.like((None if chosen is None else sum(chosen),)), "the size of a masked selection")


@BOTH("nonzero argwhere")
def nonzero(input: Value, *, as_tuple: Value = False) -> Value:
    x, what = tensor(input), "the number of elements that are not zero"
    values, rank = exact(x), len(x.shape) if has_rank(x.shape) else None
    places = None if values is None else [at for at, value in enumerate(values) if value]
    count, known = None if places is None else len(places), places if rank == 1 else None
    if not reading.flag(as_tuple):
        return of_data(made((count, rank), "int64", known), what)
    if rank is None:
        return (Gap(of_data(made((None,), "int64"), what)),)
    return tuple(of_data(made((count,), "int64", known), what) for _ in range(rank or 1))


@BOTH()
def nonzero_static(input: Value, *, size: Value, fill_value: Value = -1) -> Tensor:
    return made((reading.size(size), len(ranked(tensor(input).shape))), "int64")


@TORCH()
def where(condition: Value, input: Value = None, other: Value = None) -> Value:
    return nonzero(condition, as_tuple=True) if input is None else choose(condition, input, other)


@BOTH("scatter scatter_add", "_")
@BOTH("scatter_reduce", "_")
def scatter(input: Value, dim: Value, index: Value, src: Value = None, reduce: Value = None, **_: Value) -> Tensor:
    x, places = tensor(input), _indices(index)
    if isinstance(src, Tensor) and src.shape and has_rank(src.shape):
        shared(x, src)
    if isinstance(dim, int) and x.shape and places.shape and 0 not in places.shape and has_rank(x.shape):
        parts.gather(x.shape, dim, places.shape)
        _must_reach(x, dim, places)
        if isinstance(src, Tensor) and src.shape and has_rank(src.shape):
            sizes = with_rank(places.shape, len(src.shape), "the index")
            for size, limit in zip(sizes, src.shape, strict=True):
                if isinstance(size, int) and isinstance(limit, int) and size > limit:
                    raise Clash(f"the index {places} is larger than the source {src}", size, limit)
    return x.like(x.shape)


@BOTH("index_add index_copy index_reduce", "_")
def index_add(input: Value, dim: Value, index: Value, source: Value, reduce: Value = None, **_: Value) -> Tensor:
    x, places, given = tensor(input), _indices(index), tensor(source)
    shared(x, given)
    if isinstance(dim, int) and x.shape and given.shape and has_rank(x.shape):
        wanted = parts.select(x.shape, dim, places.shape)
        same_shape(given.shape, wanted, f"the source {given} does not fit {shape_text(wanted)}")
    return x.like(x.shape)


@BOTH("index_fill", "_")
def index_fill(input: Value, dim: Value, index: Value, value: Value) -> Tensor:
    x = tensor(input)
    _indices(index)
    return x.like(making.along(x.shape, (dim,)) if isinstance(dim, int) else x.shape)


@BOTH("index_put", "_")
def index_put(input: Value, indices: Value, values: Value, accumulate: Value = False) -> Tensor:
    x = tensor(input)
    if isinstance(indices, (tuple, list)) and all(isinstance(index, Tensor) for index in indices):
        set_item(x.like(x.shape), tuple(indices), values)
    return x.like(x.shape)


@BOTH()
def select_scatter(input: Value, src: Value, dim: Value, index: Value) -> Tensor:
    return _patched_at(select(patched(input), dim, index), input, src)


@BOTH()
def diagonal_scatter(input: Value, src: Value, offset: Value = 0, dim1: Value = 0, dim2: Value = 1) -> Tensor:
    return _patched_at(diagonal(patched(input), offset, dim1, dim2), input, src)


def _patched_at(part: Tensor, input: Value, src: Value) -> Tensor:
    same_shape(tensor(src).shape, part.shape, lambda: f"the source {src} must be {shape_text(part.shape)}")
    return patched(input)


@BOTH("put slice_scatter as_strided_scatter")
def patched(input: Value, *settings: Value, **named_settings: Value) -> Tensor:
    return tensor(input).like(tensor(input).shape)


@TORCH()
def searchsorted(sorted_sequence: Value, input: Value, *, out_int32: Value = False, **options: Value) -> Tensor:
    return bucketize(input, sorted_sequence, out_int32=out_int32)


@TORCH()
def bucketize(input: Value, boundaries: Value, *, out_int32: Value = False, right: Value = False) -> Tensor:
    return made(
        () if dtypes.scalar_kind(input) else tensor(input).shape, "int32" if reading.flag(out_int32) else "int64"
    )


@TORCH()
def isin(elements: Value, test_elements: Value, **options: Value) -> Tensor:
    return made(() if dtypes.scalar_kind(elements) else tensor(elements).shape, "bool")


@TORCH()
def unravel_index(indices: Value, shape: Value) -> Value:
    return tuple(made(tensor(indices).shape, "int64") for _ in ranked(reading.sizes(shape)))
