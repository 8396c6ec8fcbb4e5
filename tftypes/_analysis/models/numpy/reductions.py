"""Reductions and statistics."""

from collections.abc import Callable
from functools import reduce

from tftypes._analysis.models.numpy import kernels
from tftypes._analysis.models.numpy.arguments import whole_numbers
from tftypes._analysis.models.numpy.dialect import ANY_RESULT, Dialect, overwrite, with_out
from tftypes._analysis.models.reading import axes_of, flag, integer
from tftypes._analysis.rules import dtypes, elements, making, suspicions
from tftypes._analysis.rules.elements import Elements
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Shape,
    Unsure,
    has_rank,
    locate_all,
    must_broadcast_to,
    same_shape,
    tidy,
)
from tftypes._analysis.values import MISSING, DType, Instance, Tensor, Unknown, Value


def reduced(x: Tensor, axis: Value, keepdims: Value = False) -> Shape:
    keeps = flag(keepdims)
    if isinstance(axis, Unknown) and axis.kind == "int" and has_rank(x.shape) and x.shape:
        return (None,) * (len(x.shape) - (not keeps))
    axes = axes_of(axis)
    if axes == ():
        return x.shape
    if axes and not x.shape and x.kind != ANY_RESULT:
        # Some of numpy's reductions take a scalar for a vector, if they are given one axis.
        locate_all(() if isinstance(axis, tuple) or x.framework == "jax" else (1,), axes)
        return ()
    if not has_rank(x.shape):
        try:
            return making.reduce(x.shape, axes, keeps)
        except Unsure:
            return UNKNOWN
    return making.reduce(x.shape, axes, keeps)


def _must_have_elements(x: Tensor, axis: Value) -> None:
    if 0 in x.shape and has_rank(x.shape):
        axes = axes_of(axis)
        if axes is None or any(x.shape[place] == 0 for place in locate_all(x.shape, axes)):
            raise Clash(f"there is no greatest or least among no elements, and {{input}} is {x!r}")


def _folded(x: Tensor, axis: Value, function: Callable[[list[Value]], Value]) -> Elements:
    return None if x.values is None or isinstance(axis, Unknown) else elements.reduce(x, axes_of(axis), function)


def _sum(line: list[Value]) -> Value:
    """The order of adding must not matter, as numpy's depends on the layout and the machine."""
    if len(line) > 2 and not all(
        not isinstance(v, float) or (abs(v) < 2**30 and (v * 1024).is_integer()) for v in line
    ):
        return None
    return reduce(kernels.add, line, 0)


def _product(line: list[Value]) -> Value:
    made = reduce(kernels.multiply, line, 1)
    is_exact = len(line) < 3 or not isinstance(made, float) or (all(v % 1 == 0 for v in line) and abs(made) < 2**53)
    return made if is_exact else None


def _finished(d: Dialect, x: Tensor, axis: Value, keepdims: Value, dtype: DType, values: Elements = None) -> Tensor:
    made = d.result(reduced(x, axis, keepdims), dtype, values)
    return suspicions.on_purpose(made) if keepdims is True else made


def add_reductions(d: Dialect) -> None:
    def add_total(name: str, function: Callable[[list[Value]], Value]) -> None:
        @d.both(name)
        @d.function(f"nan{name}")
        @with_out
        def total(
            a: Value,
            axis: Value = None,
            dtype: Value = None,
            out: Value = None,
            keepdims: Value = False,
            initial: Value = MISSING,
            where: Value = True,
        ) -> Value:
            if isinstance(a, Instance):
                raise Unsure  # numpy asks the object, or adds up an iterator.
            x = d.array(a)
            reduced(x, axis, keepdims)
            must_broadcast_to(d.array(where).shape, x.shape)
            wanted = d.asked(dtype, d.summed(x.dtype))
            is_plain = initial is MISSING and where is True and wanted in (d.default_int, "float64")
            has_no_nan = is_plain and all(value == value for value in x.values or ())
            values = _folded(d.new(x.shape, wanted, x.values), axis, function) if has_no_nan else None
            return _finished(d, x, axis, keepdims, wanted, values)

    add_total("sum", _sum)
    add_total("prod", _product)

    def add_test(name: str, function: Callable[[list[Value]], Value]) -> None:
        @d.both(name)
        @with_out
        def test(
            a: Value, axis: Value = None, out: Value = None, keepdims: Value = False, *, where: Value = True
        ) -> Value:
            x = d.array(a)
            reduced(x, axis, keepdims)
            is_known = where is True and elements.numbers(x) is not None
            return _finished(d, x, axis, keepdims, "bool", _folded(x, axis, function) if is_known else None)

    add_test("all", all)
    add_test("any", any)

    @d.function()
    def count_nonzero(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
        x = d.array(a)
        reduced(x, axis, keepdims)
        values = None if elements.numbers(x) is None else _folded(x, axis, lambda line: sum(map(bool, line)))
        return _finished(d, x, axis, keepdims, d.default_int, values)

    @d.both()
    @with_out
    def trace(
        a: Value, offset: Value = 0, axis1: Value = 0, axis2: Value = 1, dtype: Value = None, out: Value = None
    ) -> Value:
        x = d.array(a)
        return d.result(reduced(x, (axis1, axis2)), d.asked(dtype, d.summed(x.dtype)))

    @d.function("trapezoid trapz")
    def trapezoid(y: Value, x: Value = None, dx: Value = 1.0, axis: Value = -1) -> Value:
        source, step = d.array(y), d.array(dx if x is None else x)
        if not has_rank(step.shape) or len(step.shape) > (x is not None):
            raise Unsure
        dtype = d.promote(source, dx if x is None else step)
        return d.result(reduced(source, integer(axis)), None if source.dtype == "bool" else d.floating(dtype))

    def add_extreme(name: str, function: Callable[[Value, Value], Value]) -> None:
        @d.both(name)
        @d.function(f"a{name} nan{name}")
        @with_out
        def extreme(
            a: Value,
            axis: Value = None,
            out: Value = None,
            keepdims: Value = False,
            initial: Value = None,
            where: Value = True,
        ) -> Value:
            x, values = d.array(a), None
            reduced(x, axis, keepdims)
            if initial is None:
                _must_have_elements(x, axis)
                values = _folded(x, axis, lambda line: reduce(function, line))
            return _finished(d, x, axis, keepdims, x.dtype, values)

        @d.both(f"arg{name}")
        @d.function(f"nanarg{name}")
        @with_out
        def where_extreme(a: Value, axis: Value = None, out: Value = None, *, keepdims: Value = False) -> Value:
            x, values = d.array(a), None
            reduced(x, axis, keepdims)
            _must_have_elements(x, axis)
            if elements.numbers(x) is not None:
                values = _folded(x, axis, lambda line: line.index(reduce(function, line)))
            return _finished(d, x, axis, keepdims, d.default_int, values)

    add_extreme("max", kernels.maximum)
    add_extreme("min", kernels.minimum)

    @d.function()
    @with_out
    def ptp(a: Value, axis: Value = None, out: Value = None, keepdims: Value = False) -> Value:
        x = d.array(a)
        made = _finished(d, x, axis, keepdims, x.dtype)
        _must_have_elements(x, axis)
        return made

    @d.both()
    @d.function("nanmean")
    @with_out
    def mean(
        a: Value,
        axis: Value = None,
        dtype: Value = None,
        out: Value = None,
        keepdims: Value = False,
        *,
        where: Value = True,
    ) -> Value:
        x, values = d.array(a), None
        reduced(x, axis, keepdims)
        if dtype is None and where is True and whole_numbers(x) is not None:
            values = _folded(x, axis, lambda line: sum(line) / len(line) if max(map(abs, line)) < 2**40 else None)
        return _finished(d, x, axis, keepdims, d.asked(dtype, d.floating(x.dtype)), values)

    @d.both("std var")
    @d.function("nanstd nanvar")
    @with_out
    def deviation(
        a: Value,
        axis: Value = None,
        dtype: Value = None,
        out: Value = None,
        ddof: Value = 0,
        keepdims: Value = False,
        *,
        where: Value = True,
        mean: Value = None,
        correction: Value = None,
    ) -> Value:
        x = d.array(a)
        return _finished(d, x, axis, keepdims, d.asked(dtype, dtypes.real_part(d.floating(x.dtype))))

    @d.function("median nanmedian")
    @with_out
    def median(
        a: Value, axis: Value = None, out: Value = None, overwrite_input: Value = False, keepdims: Value = False
    ) -> Value:
        overwrite(None if overwrite_input is False else a)
        x = d.array(a)
        if not x.shape and keepdims is not False:
            raise Unsure
        return _finished(d, x, axis, keepdims, d.floating(x.dtype))

    @d.function("percentile quantile nanpercentile nanquantile")
    @with_out
    def quantile(
        a: Value,
        q: Value,
        axis: Value = None,
        out: Value = None,
        overwrite_input: Value = False,
        method: Value = "linear",
        keepdims: Value = False,
        *,
        weights: Value = None,
        interpolation: Value = None,
    ) -> Value:
        overwrite(None if overwrite_input is False else a)
        x, points = d.arrays(a, q)
        if 0 in x.shape:
            raise Unsure
        # In other cases it depends on the method, on q and on the version.
        is_wide = x.dtype == d.default_float or (
            dtypes.kind(x.dtype) == "int" and method == "linear" and points.dtype == d.default_float
        )
        dtype = d.default_float if is_wide else None
        return d.result(tidy((*points.shape, *reduced(x, axis, keepdims))), dtype)

    @d.function()
    def average(
        a: Value, axis: Value = None, weights: Value = None, returned: Value = False, *, keepdims: Value = False
    ) -> Value:
        x = d.array(a)
        shape, dtype = reduced(x, axis, keepdims), d.floating(x.dtype)
        if weights is not None:
            scale = d.array(weights)
            dtype = d.common(dtype, scale.dtype)
            if has_rank(x.shape) and has_rank(scale.shape):
                axes = axes_of(axis)
                is_whole = axes is None or len(scale.shape) != len(axes)
                wanted = x.shape if is_whole else tuple(x.shape[place] for place in locate_all(x.shape, axes or ()))
                if is_whole or len(scale.shape) < len(x.shape):
                    same_shape(wanted, scale.shape, lambda: f"the weights {scale!r} do not fit {x!r}")
        made = d.result(shape, dtype)
        return (made, d.result(shape, dtype)) if flag(returned) else made
