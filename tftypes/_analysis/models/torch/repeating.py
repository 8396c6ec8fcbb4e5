"""Stretching and repeating."""

from tftypes._analysis.models import reading
from tftypes._analysis.models.torch.arranging import flatten, taken, view_of
from tftypes._analysis.models.torch.common import must_be_extents, tensor
from tftypes._analysis.models.torch.rows import BOTH, METHOD, TORCH
from tftypes._analysis.rules import dtypes, elements, layout, making, total
from tftypes._analysis.shapes import Shape, Unsure, broadcast, has_rank, locate, must_broadcast_to, replaced
from tftypes._analysis.values import Tensor, Value


@METHOD("expand")
@BOTH("broadcast_to")
def expand(input: Value, *sizes: Value, size: Value = None, implicit: Value = False) -> Tensor:
    x = tensor(input)
    must_be_extents(*sizes, size)
    return _stretched(x, layout.broadcast_to(x.shape, reading.spread_sizes(sizes if size is None else (size,))))


def _stretched(x: Tensor, shape: Shape) -> Tensor:
    return view_of(x, shape, elements.broadcast_to(x, shape))


@METHOD()
def expand_as(input: Value, other: Value) -> Tensor:
    return _stretched(tensor(input), layout.broadcast_to(tensor(input).shape, tensor(other).shape))


@METHOD()
def sum_to_size(input: Value, *sizes: Value, size: Value = None) -> Tensor:
    x, shape = tensor(input), reading.spread_sizes(sizes if size is None else (size,))
    must_broadcast_to(shape, x.shape)
    return Tensor(shape, dtypes.if_float(x.dtype), "torch", view_of=x)


@TORCH()
def broadcast_tensors(*tensors: Value) -> Value:
    shape: Shape = ()
    for one in reading.sequence(tensors):
        shape = broadcast(shape, tensor(one).shape)
    return tuple(_stretched(tensor(one), shape) for one in tensors)


def _tiled(x: Tensor, counts: Shape, *, fewer: bool) -> Tensor:
    if not has_rank(x.shape) and has_rank(counts) and not fewer:
        return x.like((None,) * len(counts))
    shape = making.create(layout.tile(x.shape, counts, fewer=fewer))
    sizes = elements.small(shape)
    if x.values is None or sizes is None or 0 in sizes:
        return x.like(shape)
    x = Tensor(layout.at_least(x.shape, len(shape)), x.dtype, "torch", x.values)
    for axis, size in enumerate(sizes):
        x = taken(x, axis, [place % reading.integer(x.shape[axis]) for place in range(size)])
    return x


@METHOD()
def repeat(input: Value, *counts: Value, repeats: Value = None) -> Tensor:
    must_be_extents(*counts, repeats)
    return _tiled(tensor(input), reading.spread_sizes(counts if repeats is None else (repeats,)), fewer=False)


@BOTH()
def tile(input: Value, *counts: Value, dims: Value = None) -> Tensor:
    return _tiled(tensor(input), reading.spread_sizes(counts if dims is None else (dims,)), fewer=True)


@BOTH()
def repeat_interleave(input: Value, repeats: Value = None, dim: Value = None, *, output_size: Value = None) -> Tensor:
    x = tensor(input)
    if repeats is None:
        return x.like((None if x.values is None else total(map(reading.size, x.values)),))
    x, axis = (flatten(x), 0) if dim is None else (x, reading.integer(dim))
    counts = reading.sizes(repeats)
    shape = layout.repeat(x.shape, counts, axis)
    if not x.shape:
        raise Unsure
    place = locate(x.shape, axis)
    if output_size is not None and shape[place] is None:
        return x.like(replaced(shape, place, reading.size(output_size)))
    each, length = elements.small(counts if len(counts) == 1 else ()), x.shape[place]
    if x.values is None or elements.small(shape) is None or not isinstance(length, int):
        return x.like(shape)
    times = each * length if each else tuple(map(reading.integer, counts))
    return taken(x, place, [at for at, count in enumerate(times) for _ in range(count)])
