"""Running totals, differences, and other functions of each line along an axis."""

from collections.abc import Callable
from itertools import accumulate

from tftypes._analysis.host import host
from tftypes._analysis.models.numpy import kernels
from tftypes._analysis.models.numpy.arguments import place_of, repeatedly
from tftypes._analysis.models.numpy.dialect import Dialect, overwrite, with_out
from tftypes._analysis.models.reading import axes_of, flag, is_size, size
from tftypes._analysis.rules import elements, layout, not_negative
from tftypes._analysis.shapes import UNKNOWN, Unsure, element_count, locate_all, ranked, replaced, size_at, with_rank
from tftypes._analysis.values import MISSING, Value
from tftypes._sizes import add, subtract


def add_scans(d: Dialect) -> None:
    def add_scan(name: str, function: Callable[[Value, Value], Value]) -> None:
        @d.both(f"cum{name}")
        @d.function(f"nancum{name}")
        @with_out
        def scan(a: Value, axis: Value = None, dtype: Value = None, out: Value = None) -> Value:
            x = d.array(a)
            wanted = d.asked(dtype, d.summed(x.dtype))
            shape = layout.ravel(x.shape) if axis is None else x.shape
            if shape == UNKNOWN:
                return d.result(shape, wanted)
            is_exact = wanted in (d.default_int, "float64") and all(value == value for value in x.values or ())
            x = d.new(shape, wanted, x.values if is_exact else None)
            place = place_of(x, axis or 0)
            return d.result(shape, wanted, elements.along(x, place, lambda line: accumulate(line, function)))

        @d.function(f"cumulative_{name}")
        @with_out
        def cumulative(
            x: Value, /, *, axis: Value = None, dtype: Value = None, out: Value = None, include_initial: Value = False
        ) -> Value:
            if axis is None and d.array(x).shape:
                with_rank(d.array(x).shape, 1)
            made = scan(x, axis, dtype)
            if not flag(include_initial):
                return made
            place = place_of(made, axis or 0)
            return d.result(replaced(made.shape, place, add(size_at(made.shape, place), 1)), made.dtype)

    add_scan("sum", kernels.add)
    add_scan("prod", kernels.multiply)

    @d.function()
    def diff(a: Value, n: Value = 1, axis: Value = -1, prepend: Value = MISSING, append: Value = MISSING) -> Value:
        if n == 0 or not is_size(n):
            overwrite(a)
            raise Unsure
        x = d.array(a)
        place, extras = place_of(x, axis), d.arrays(*[one for one in (prepend, append) if one is not MISSING])
        length = size_at(x.shape, place)
        for extra in extras:
            length = add(length, size_at(extra.shape, place_of(extra, axis)) if extra.shape else 1)
        values = None
        if n == 1 and not extras and len(x.shape) == 1 and x.values and x.dtype != "bool":
            values = list(map(kernels.subtract, x.values[1:], x.values))
        shape = replaced(x.shape, place, not_negative(subtract(length, size(n))))
        return d.result(shape, d.common(x.dtype, *[extra.dtype for extra in extras]), values)

    @d.function()
    def ediff1d(ary: Value, to_end: Value = None, to_begin: Value = None) -> Value:
        x = d.array(ary)
        length = not_negative(subtract(element_count(x.shape), 1))
        for extra in (to_end, to_begin):
            length = length if extra is None else add(length, element_count(d.array(extra).shape))
        return d.result((length,), x.dtype)

    @d.function()
    def gradient(f: Value, *varargs: Value, axis: Value = None, edge_order: Value = 1) -> Value:
        x, axes = d.array(f), axes_of(axis)
        if axes is not None and d.has_scalars:
            locate_all(x.shape, axes)
        number = len(ranked(x.shape) if axes is None else axes)
        slopes = tuple(d.result(x.shape, d.floating(x.dtype)) for _ in range(number))
        return slopes[0] if number == 1 else slopes

    @d.function()
    def apply_along_axis(func1d: Value, axis: Value, arr: Value, *args: Value, **kwargs: Value) -> Value:
        overwrite(arr)
        x = d.array(arr)
        place = place_of(x, axis)

        def once() -> Value:
            return host().call(func1d, d.new(x.shape[place : place + 1], x.dtype), *args, **kwargs)

        each = d.array(repeatedly(once))
        return (d.result if each.dtype is None else d.new)(replaced(x.shape, place, *each.shape), each.dtype)
