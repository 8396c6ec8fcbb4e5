"""Reshaping, permuting, flipping, and diagonals."""

from contextlib import suppress

from tftypes._analysis.models import reading
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.torch import batches, strides
from tftypes._analysis.models.torch.common import is_interpreted, must_be_extents, tensor
from tftypes._analysis.models.torch.measuring import cancelled, keeps_first
from tftypes._analysis.models.torch.objects import item_size
from tftypes._analysis.models.torch.promotion import must_be, to_complex
from tftypes._analysis.models.torch.rows import BOTH, METHOD, TORCH, Row, reshaping
from tftypes._analysis.rules import dtypes, elements, layout, making, suspicions
from tftypes._analysis.rules.elements import Elements
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Shape,
    Unsure,
    agree,
    has_rank,
    last,
    locate,
    locate_all,
    ranked,
    replaced,
    size_at,
)
from tftypes._analysis.values import DTypeObject, Tensor, Unknown, Value
from tftypes._sizes import add, floor_divide, lone_atom, multiply, shape_text, subtract

_ATTRIBUTE = Names("torch.Tensor").attribute


def view_of(x: Tensor, shape: Shape, values: Elements = None) -> Tensor:
    """A result that may share the input's memory."""
    return Tensor(shape, x.dtype, "torch", values, view_of=x)


def reshaped(x: Tensor, shape: Shape) -> Tensor:
    result = view_of(x, shape, x.values if x.values is not None and elements.small(shape) is not None else None)
    return strides.contiguous(result) if strides.is_contiguous(x) else result


def _spread(values: tuple[Value, ...], named: Value) -> tuple[Value, ...]:
    """The items of `*size`, which may be spread out, be one sequence, or be given by name."""
    values = values if named is None else (named,)
    return tuple(values[0]) if len(values) == 1 and isinstance(values[0], (tuple, list)) else values


@BOTH()
def reshape(input: Value, *sizes: Value, shape: Value = None) -> Tensor:
    x = tensor(input)
    must_be_extents(*sizes, shape)
    wanted = reading.spread_sizes(sizes if shape is None else (shape,))
    for size in wanted:
        if type(size) is int and size < -1:
            raise Clash(f"{shape_text(wanted)} is no shape: only -1 may be negative")
    asked, found = _spread(sizes, shape), layout.reshape(x.shape, wanted)
    if -1 in wanted and None in wanted and has_rank(wanted):
        place = wanted.index(-1)
        with suppress(Clash):  # The unknown size may be 0.
            found = replaced(found, place, layout.reshape(*cancelled(x, asked, wanted))[place])
            if found[place] is None and wanted[0] is None and keeps_first(x, asked[0]):
                found = (None, *layout.reshape(x.shape[1:], wanted[1:]))
    result = reshaped(x, found)
    suspicions.reshape(x, asked, found)
    return suspicions.on_purpose(result)


@METHOD()
def view(input: Value, *sizes: Value, size: Value = None, dtype: Value = None) -> Tensor:
    x, first = tensor(input), sizes[0] if len(sizes) == 1 else dtype
    if isinstance(first, DTypeObject):
        x.overwrite()
        old, new = item_size(x.dtype), item_size(first.dtype)
        if old == new:
            return x.like(x.shape, first.dtype)
        lead, (width,) = last(x.shape, 1)
        return x.like((*lead, floor_divide(multiply(width, old), new)), first.dtype)
    if type(first) is Unknown and first.kind is None:
        raise Unsure  # It may be a dtype.
    result = reshape(x, *sizes, shape=size)
    strides.must_be_viewable(x, result.shape)
    return result


@METHOD("view_as reshape_as")
def view_as(input: Value, other: Value) -> Tensor:
    return reshaped(tensor(input), layout.reshape(tensor(input).shape, tensor(other).shape))


@BOTH("flatten")
def flatten(input: Value, start_dim: Value = 0, end_dim: Value = -1) -> Tensor:
    x = tensor(input)
    x = batches.flattened(x, start_dim, end_dim)
    return reshaped(x, layout.flatten(x.shape, reading.integer(start_dim), reading.integer(end_dim)))


@BOTH()
def ravel(input: Value) -> Tensor:
    return flatten(input)


@BOTH()
def unflatten(input: Value, dim: Value, sizes: Value) -> Tensor:
    x = tensor(input)
    return reshaped(x, layout.unflatten(x.shape, reading.integer(dim), reading.sizes(sizes)))


@BOTH()
def squeeze(input: Value, *dims: Value, dim: Value = None) -> Tensor:
    x = tensor(input)
    axes = reading.axes(_spread(dims, dim)) if dim is not None or (dims and dims[0] is not None) else None
    if not x.shape or axes == ():
        return reshaped(x, x.shape)
    if axes is None:
        suspicions.squeeze(x)
        if suspicions.is_pooled(x) and lone_atom(x.shape[0]) and is_interpreted():
            return reshaped(x, x.shape[:2])  # The warning covers a batch of one.
    try:
        return reshaped(x, layout.squeeze(x.shape, axes, lenient=True))
    except Unsure:
        return view_of(x, UNKNOWN)


@BOTH()
def unsqueeze(input: Value, dim: Value) -> Tensor:
    x = tensor(input)
    try:
        return suspicions.on_purpose(reshaped(x, layout.expand_dims(x.shape, (reading.integer(dim),))))
    except Unsure:
        return view_of(x, (None,) * (len(x.shape) + 1) if has_rank(x.shape) else UNKNOWN)


def _permuted(x: Tensor, rule: Row, *arguments: Value) -> Tensor:
    shape = rule(x.shape, *arguments)
    values = None if x.values is None else elements.transpose(x, rule(tuple(range(len(x.shape))), *arguments))
    result = suspicions.on_purpose(view_of(x, shape, values))
    order = strides.order_of(x)
    return result if order is None else strides.laid_out(result, rule(order, *arguments))


@BOTH()
def permute(input: Value, *order: Value, dims: Value = None) -> Tensor:
    x, axes = tensor(input), _spread(order, dims)
    if any(isinstance(axis, Unknown) for axis in axes):
        return view_of(x, (None,) * len(x.shape) if has_rank(x.shape) else UNKNOWN)
    return _permuted(x, layout.transpose, reading.axes(axes))


@BOTH("transpose swapdims")
def transpose(input: Value, dim0: Value, dim1: Value) -> Tensor:
    x = batches.having(tensor(input), (dim0, dim1))
    try:
        return _permuted(x, layout.swap, reading.integer(dim0), reading.integer(dim1))
    except Unsure:
        return view_of(x, (None,) * len(x.shape) if has_rank(x.shape) else UNKNOWN)


@BOTH()
def swapaxes(input: Value, axis0: Value, axis1: Value) -> Tensor:
    return transpose(input, axis0, axis1)


@BOTH("movedim moveaxis")
def movedim(input: Value, source: Value, destination: Value) -> Tensor:
    return _permuted(tensor(input), layout.move, reading.axes(source), reading.axes(destination))


@BOTH("t")
@_ATTRIBUTE("H")
def transpose_matrix(input: Value) -> Tensor:
    return _permuted(tensor(input), layout.transpose_matrix)


@_ATTRIBUTE("T")
def _reverse_axes(input: Value) -> Tensor:
    return _permuted(tensor(input), layout.transpose)


@BOTH("adjoint")
@_ATTRIBUTE("mT mH")
def _transpose_matrices(input: Value) -> Tensor:
    return _permuted(tensor(input), layout.matrix_transpose)


def _at_least(rank: int) -> Row:
    def lifted(x: Tensor) -> Tensor:
        sizes = ranked(x.shape)
        if rank == 3 and len(sizes) in (1, 2):
            sizes = (*sizes, 1)
        return reshaped(x, layout.at_least(sizes, rank))

    def row(*tensors: Value) -> Value:
        if len(tensors) == 1 and isinstance(tensors[0], Tensor):
            return lifted(tensors[0])
        return tuple(lifted(tensor(one)) for one in reading.sequence(_spread(tensors, None)))

    return row


for _rank in (1, 2, 3):
    TORCH(f"atleast_{_rank}d")(_at_least(_rank))


def taken(x: Tensor, axis: int, places: Value) -> Tensor:
    """The slices at some places along an axis of a tensor whose elements are known."""
    chosen = list(places)
    return Tensor(replaced(x.shape, axis, len(chosen)), x.dtype, "torch", elements.take(x, axis, chosen))


@BOTH()
def flip(input: Value, *axes: Value, dims: Value = None) -> Tensor:
    x, chosen = tensor(input), _spread(axes, dims)
    if any(isinstance(axis, Unknown) for axis in chosen):
        return x.like(x.shape)
    result = Tensor(making.along(x.shape, reading.axes(chosen)), x.dtype, "torch", x.values)
    for place in locate_all(x.shape, reading.axes(chosen) or ()) if x.values and x.shape else ():
        result = taken(result, place, reversed(range(reading.integer(x.shape[place]))))
    return result


BOTH("flipud")(lambda input: flip(input, 0))
BOTH("fliplr")(lambda input: flip(input, 1))


@BOTH()
def roll(input: Value, shifts: Value, dims: Value = None) -> Tensor:
    x = tensor(input)
    if isinstance(shifts, (tuple, list)) and isinstance(dims, (tuple, list)) and dims:
        agree(len(reading.sequence(shifts)), len(reading.sequence(dims)), "there must be as many shifts as axes")
    for axis in _spread((), dims):
        if isinstance(axis, int):
            making.along(x.shape, (axis,))
    return x.like(x.shape)


@BOTH()
def rot90(input: Value, k: Value = 1, dims: Value = (0, 1)) -> Tensor:
    x = tensor(input)
    turned = layout.swap(x.shape, *(reading.axes(dims) or ())[:2]) if len(reading.sequence(dims)) == 2 else UNKNOWN
    return x.like(turned if turned == x.shape or reading.integer(k) % 2 else x.shape)


@BOTH("tril triu", "_")
def triangle(input: Value, diagonal: Value = 0) -> Tensor:
    return tensor(input).like(making.triangle(tensor(input).shape))


@METHOD()
def unfold(input: Value, dimension: Value, size: Value, step: Value) -> Tensor:
    x, width = tensor(input), reading.size(size)
    if not x.shape:
        raise Unsure
    place = locate(x.shape, reading.integer(dimension))
    spare = subtract(size_at(x.shape, place), width)
    if isinstance(spare, int) and spare < 0:
        raise Clash(f"a window of {width} does not fit axis {place} of {x}", width, size_at(x.shape, place))
    return view_of(x, (*replaced(x.shape, place, add(floor_divide(spare, reading.size(step)), 1)), width))


@BOTH()
def as_strided(input: Value, size: Value, stride: Value, storage_offset: Value = None) -> Tensor:
    return view_of(tensor(input), reading.sizes(size))


@BOTH()
def diagonal(input: Value, offset: Value = 0, dim1: Value = 0, dim2: Value = 1) -> Tensor:
    x = tensor(input)
    return view_of(x, layout.diagonal(x.shape, reading.integer(offset), reading.integer(dim1), reading.integer(dim2)))


@BOTH()
def diag_embed(input: Value, offset: Value = 0, dim1: Value = -2, dim2: Value = -1) -> Tensor:
    x = tensor(input)
    lead, (length,) = last(x.shape, 1)
    side, axes = add(length, abs(reading.integer(offset))), reading.axes((dim1, dim2))
    return x.like((*lead, side, side) if axes == (-2, -1) else layout.move((*lead, side, side), (-2, -1), axes))


@BOTH()
def diagflat(input: Value, offset: Value = 0) -> Tensor:
    return diag_embed(flatten(input), offset)


@BOTH()
def diag(input: Value, diagonal: Value = 0) -> Tensor:
    x = tensor(input)
    sizes = ranked(x.shape)
    if len(sizes) not in (1, 2):
        raise Clash(f"diag takes a vector or a matrix, but {{input}} is {x}")
    return (
        diag_embed(x, diagonal) if len(sizes) == 1 else x.like(layout.diagonal(sizes, reading.integer(diagonal), 0, 1))
    )


@TORCH()
def view_as_real(input: Value) -> Tensor:
    x = tensor(input)
    must_be(x, "complex")
    return x.like((*x.shape, 2), dtypes.real_part(x.dtype))


@TORCH()
def view_as_complex(input: Value) -> Tensor:
    x = tensor(input)
    must_be(x, "float")
    lead, (pair,) = last(x.shape, 1)
    agree(pair, 2, f"the last axis of {shape_text(x.shape)} must hold a real and an imaginary part")
    x.overwrite()
    return Tensor(lead, to_complex(x.dtype), "torch")


@METHOD()
def resize(input: Value, *sizes: Value, size: Value = None, memory_format: Value = None) -> Tensor:
    shape = reading.spread_sizes(sizes if size is None else (size,))
    if -1 in shape:
        raise Unsure
    return view_of(tensor(input), shape)


@METHOD()
def resize_as(input: Value, other: Value, *, memory_format: Value = None) -> Tensor:
    return view_of(tensor(input), tensor(other).shape)


for _row in (squeeze, unsqueeze, transpose, swapaxes, as_strided, resize, resize_as):
    METHOD.set(f"{_row.__name__}_", reshaping(_row))
METHOD.set("swapdims_", reshaping(transpose))
METHOD.set("t_", reshaping(transpose_matrix))
