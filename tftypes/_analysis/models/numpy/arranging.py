"""Rearranging, adding, dropping and stretching axes."""

from functools import reduce

from tftypes._analysis.models.numpy.arguments import place_of, shape_of, spread, whole_numbers
from tftypes._analysis.models.numpy.dialect import Dialect, viewing
from tftypes._analysis.models.numpy.selecting import lined
from tftypes._analysis.models.reading import axes_of, integer, sequence, size
from tftypes._analysis.rules import elements, layout, making, suspicions
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Shape,
    Unsure,
    broadcast,
    has_rank,
    last,
    locate,
    locate_all,
    must_broadcast_to,
    ranked,
    replaced,
)
from tftypes._analysis.values import MISSING, Tensor, Value, shape_value
from tftypes._sizes import Dim, add


def _written_widths(widths: Value, rank: int) -> list[Dim]:
    """Those that are known, if all the pairs are written out."""
    if isinstance(widths, (tuple, list)) and len(widths) == rank and has_rank(shape_of(tuple(widths))):
        pairs = [shape_of(pair) if isinstance(pair, (tuple, list)) else UNKNOWN for pair in widths]
        if all(len(pair) == 2 and has_rank(pair) for pair in pairs):
            return [amount for pair in pairs for amount in ranked(pair)]
    return [None] * (2 * rank)


def add_arranging(d: Dialect) -> None:
    @d.function()
    @viewing
    def reshape(
        a: Value, shape: Value = MISSING, order: Value = "C", *, newshape: Value = None, copy: Value = None
    ) -> Value:
        x, sizes = d.array(a), shape_of(newshape if shape is MISSING else shape)
        return suspicions.on_purpose(d.view(x, layout.reshape(x.shape, sizes), x.values if order == "C" else None))

    @d.method("reshape")
    @viewing
    def reshape_method(self: Tensor, *shape: Value, order: Value = "C", copy: Value = None) -> Value:
        return reshape(self, spread(shape), order)

    @d.both()
    @viewing
    def ravel(a: Value, order: Value = "C") -> Value:
        x = d.array(a)
        return d.view(x, layout.ravel(x.shape), x.values if order == "C" else None)

    @d.method()
    def flatten(self: Tensor, order: Value = "C") -> Value:
        return d.result(layout.ravel(self.shape), self.dtype, self.values if order == "C" else None)

    @d.both()
    @viewing
    def squeeze(a: Value, axis: Value = None) -> Value:
        x, axes = d.array(a), axes_of(axis)
        if axes is None and not all(isinstance(length, int) for length in x.shape):
            return d.view(x, UNKNOWN)
        is_same = axes == () or (axes is None and not x.shape)
        return d.view(x, x.shape if is_same else layout.squeeze(x.shape, axes), x.values)

    @d.function()
    @viewing
    def expand_dims(a: Value, axis: Value) -> Value:
        x = d.array(a)
        return suspicions.on_purpose(d.view(x, layout.expand_dims(x.shape, axes_of(axis)), x.values))

    def add_at_least(rank: int) -> None:
        def raised(x: Tensor) -> Tensor:
            shape = layout.at_least(x.shape, min(rank, 2))
            if rank == 3 and len(shape) < 3 + (not has_rank(shape)):
                shape = (*shape, 1) if has_rank(shape) else UNKNOWN
            return d.view(x, shape, x.values)

        @d.function(f"atleast_{rank}d")
        @viewing
        def at_least_some(*arys: Value) -> Value:
            made = tuple(map(raised, d.arrays(*sequence(arys))))
            return made[0] if len(made) == 1 else made

    for rank in (1, 2, 3):
        add_at_least(rank)

    @d.function()
    def resize(a: Value, new_shape: Value) -> Tensor:
        return d.new(making.create(shape_of(new_shape)), d.array(a).dtype)

    def ordered(x: Tensor, rule: Value, *arguments: Value) -> Tensor:
        """The rule moves the places of the axes as it does their sizes."""
        shape = rule(x.shape, *arguments)
        order = None if x.values is None else rule(tuple(range(len(x.shape))), *arguments)
        return d.view(x, shape, None if order is None else elements.transpose(x, order))

    @d.function("transpose permute_dims")
    @viewing
    def transpose(a: Value, axes: Value = None) -> Value:
        x, order = d.array(a), axes_of(axes)
        if order is None and not has_rank(x.shape):
            return d.view(x, tuple(UNKNOWN[0] if not has_rank((axis,)) else axis for axis in x.shape[::-1]))
        return suspicions.on_purpose(ordered(x, layout.transpose, order))

    @d.method("transpose")
    @viewing
    def transpose_method(self: Tensor, *axes: Value) -> Value:
        return transpose(self, spread(axes) if axes else None)

    d.method.attribute("T")(lambda self: transpose(self))

    @d.function()
    @d.array_method.attribute("mT")
    @viewing
    def matrix_transpose(x: Value) -> Value:
        return ordered(d.array(x), layout.matrix_transpose)

    @d.both()
    @viewing
    def swapaxes(a: Value, axis1: Value, axis2: Value) -> Value:
        return ordered(d.array(a), layout.swap, integer(axis1), integer(axis2))

    @d.function()
    @viewing
    def moveaxis(a: Value, source: Value, destination: Value) -> Value:
        return ordered(d.array(a), layout.move, axes_of(source), axes_of(destination))

    @d.function()
    @viewing
    def rollaxis(a: Value, axis: Value, start: Value = 0) -> Value:
        x = d.array(a)
        rank, place, before = len(ranked(x.shape)), place_of(x, axis), integer(start)
        before += rank if before < 0 else 0
        if not 0 <= before <= rank:
            raise Clash(f"axis {start} is out of range for {x!r}")
        return ordered(x, layout.move, (place,), (before - (place < before),))

    @d.function()
    @viewing
    def broadcast_to(array: Value, shape: Value, subok: Value = False) -> Value:
        x, sizes = d.array(array), making.create(shape_of(shape))
        must_broadcast_to(x.shape, sizes)
        return d.new(sizes, x.dtype, elements.broadcast_to(x, sizes), x)

    @d.function()
    @viewing
    def broadcast_arrays(*args: Value, subok: Value = False) -> Value:
        arrays = d.arrays(*sequence(args))
        shape: Shape = reduce(broadcast, [x.shape for x in arrays], ())
        return tuple(d.new(shape, x.dtype, elements.broadcast_to(x, shape), x) for x in arrays)

    @d.function()
    def broadcast_shapes(*args: Value) -> Value:
        return shape_value(d.new(reduce(broadcast, map(shape_of, sequence(args)), ()), None))

    @d.function()
    def tile(A: Value, reps: Value) -> Value:
        x = d.array(A)
        shape = making.create(layout.tile(x.shape, shape_of(reps)))
        values, sizes = x.values, elements.small(shape)
        is_flat = values is not None and sizes is not None and len(sizes) == 1
        return d.new(
            shape, x.dtype, (values or ()) * (sizes[0] // len(values)) if is_flat and values and sizes else None
        )

    @d.both()
    def repeat(a: Value, repeats: Value, axis: Value = None) -> Value:
        x, times = d.arrays(a, repeats)
        x, place = lined(d, x, axis)
        if times.shape == UNKNOWN or len(times.shape) > 1:
            return d.result(replaced(x.shape, place, None), x.dtype)
        counts = shape_of(repeats if isinstance(repeats, (tuple, list)) else times) if times.shape else size(repeats)
        shape = making.create(layout.repeat(x.shape, counts, place))
        known, length, values = whole_numbers(times), x.shape[place], None
        if known is not None and isinstance(length, int) and elements.small(shape) is not None and x.values:
            each = known * length if len(known) == 1 else known
            values = elements.take(x, place, [at for at, one in enumerate(each) for _ in range(min(one, 513))])
        return d.result(shape, x.dtype, values)

    @d.function()
    def pad(array: Value, pad_width: Value, mode: Value = "constant", **kwargs: Value) -> Value:
        x = d.array(array)
        rank = len(ranked(x.shape))
        if isinstance(pad_width, dict):
            return d.new((None,) * rank, x.dtype)
        widths = d.array(pad_width)
        if not rank or (widths.shape == (2, 1) and rank != 2):
            raise Unsure
        if widths.shape == (2, 1):
            return d.new((None, None), x.dtype)
        if len(widths.shape) < 3 or not has_rank(widths.shape):
            must_broadcast_to(widths.shape, (rank, 2), lambda: f"{x!r} needs a pair of widths for each axis")
        amounts = elements.broadcast_to(widths, (rank, 2)) or _written_widths(pad_width, rank)
        making.create(tuple(amounts))
        grown = [add(length, add(*amounts[2 * at : 2 * at + 2])) for at, length in enumerate(ranked(x.shape))]
        return d.new(tuple(grown), x.dtype)

    @d.function()
    @viewing
    def flip(m: Value, axis: Value = None) -> Value:
        x, axes = d.array(m), axes_of(axis)
        if has_rank(x.shape):
            for place in range(len(x.shape)) if axes is None else locate_all(x.shape, axes):
                length = x.shape[place]
                values = elements.take(x, place, range(length)[::-1]) if x.values and isinstance(length, int) else None
                x = d.new(x.shape, x.dtype, values, x)
        return d.result(x.shape, x.dtype, x.values, x)

    d.function.set("flipud", viewing(lambda m: flip(m, 0)))
    d.function.set("fliplr", viewing(lambda m: flip(m, 1)))

    @d.function()
    def roll(a: Value, shift: Value, axis: Value = None) -> Value:
        x = d.array(a)
        if has_rank(x.shape) and isinstance(axis, (int, tuple)):
            for one in axes_of(axis) or ():
                locate(x.shape, one)
        return d.result(x.shape, x.dtype) if x.shape else d.new((), x.dtype)

    @d.function()
    @viewing
    def rot90(m: Value, k: Value = 1, axes: Value = (0, 1)) -> Value:
        x = d.array(m)
        plane = axes_of(axes) or ()
        if len(plane) != 2:
            raise Unsure
        first, second = locate_all(ranked(x.shape), plane)
        turns = size(k)
        if not isinstance(turns, int) and x.shape[first] != x.shape[second]:
            return d.view(x, replaced(replaced(x.shape, first, None), second, None))
        return d.view(x, x.shape if isinstance(turns, int) and turns % 2 == 0 else layout.swap(x.shape, first, second))

    @d.both()
    @viewing
    def diagonal(a: Value, offset: Value = 0, axis1: Value = 0, axis2: Value = 1) -> Value:
        x = d.array(a)
        last(x.shape, 2)
        return d.view(x, layout.diagonal(x.shape, size(offset), integer(axis1), integer(axis2)))

    @d.function()
    @viewing
    def diag(v: Value, k: Value = 0) -> Value:
        x, shift = d.array(v), size(k)
        sizes = ranked(x.shape)
        if len(sizes) not in (1, 2):
            raise Clash(f"diag takes a vector or a matrix, but {{input}} is {x!r}")
        if len(sizes) == 2:
            return diagonal(x, k)
        return d.new((add(sizes[0], abs(shift) if isinstance(shift, int) else None),) * 2, x.dtype)
