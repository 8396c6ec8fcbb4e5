"""Evenly spaced numbers."""

from math import ceil, floor

from tftypes._analysis.host import host
from tftypes._analysis.models.numpy.arguments import count, number
from tftypes._analysis.models.numpy.dialect import Dialect
from tftypes._analysis.models.numpy.tracing import must_be_static
from tftypes._analysis.models.reading import flag, integer, size
from tftypes._analysis.rules import dtypes, elements, layout, making, not_negative
from tftypes._analysis.shapes import Unsure
from tftypes._analysis.values import MAX_VALUES, MISSING, Tensor, Unknown, Value
from tftypes._sizes import Dim


def arange_of(d: Dialect, start: Value, stop: Value, step: Value, dtype: Value = None) -> Tensor:
    for bound in (start, stop, step):
        must_be_static(bound, "a bound of a range")
    kinds = {dtypes.kind(d.array(bound).dtype) for bound in (start, stop, step)}
    is_whole = kinds <= {"bool", "int"}
    natural = d.default_int if is_whole else d.default_float if kinds <= {"bool", "int", "float"} else None
    if any(isinstance(bound, Tensor) and bound.dtype == "uint64" for bound in (start, stop, step)):
        natural = None
    wanted = d.asked(dtype, natural)
    first, end, stride = bounds = [number(bound) for bound in (start, stop, step)]
    if not all(isinstance(bound, (int, float)) for bound in bounds):
        if "float" in kinds:
            return d.new((None,), wanted)
        return d.new(making.arange(size(start), (size(stop),), size(step)), wanted)
    if not is_whole and any(
        isinstance(one, Tensor) and one.dtype in ("float16", "float32") for one in (start, stop, step)
    ):
        return d.new((None,), wanted)
    try:
        length = max(0, -((first - end) // stride) if is_whole else ceil((end - first) / stride))
    except (ArithmeticError, ValueError):
        raise Unsure from None
    if not length and (end - first) * stride > 0:
        raise Unsure  # The quotient was too small for a float.
    values = None
    if length <= MAX_VALUES and (wanted == "float64" or (is_whole and wanted != "float16")):
        values = [first + index * (first + stride - first) for index in range(length)]
    return d.new((length,), wanted, values)


def linspace_of(d: Dialect, start: Value, stop: Value, num: Dim, endpoint: bool = True) -> Tensor:
    dtype = d.strong(d.floating(d.promote(start, stop)))
    shape = making.linspace(d.array(start).shape, d.array(stop).shape, num)
    first, end, values = number(start), number(stop), None
    is_known = isinstance(first, (int, float)) and isinstance(end, (int, float)) and dtype == "float64"
    if is_known and isinstance(num, int) and num <= MAX_VALUES:
        step = (float(end) - float(first)) / max(1, num - endpoint)
        values = [index * step + first for index in range(num)]
        if endpoint and num > 1:
            values[-1] = end
    return d.new(shape, dtype, values)


def add_ranges(d: Dialect) -> None:
    @d.function()
    def arange(
        start: Value = MISSING,
        stop: Value = None,
        step: Value = None,
        dtype: Value = None,
        *,
        device: Value = None,
        like: Value = None,
    ) -> Tensor:
        if isinstance(stop, Unknown) and stop.kind is None and start is not MISSING and stop.size is None:
            return d.new((None,), d.asked(dtype, None))
        start, stop = (0, start) if stop is None else (0 if start is MISSING else start, stop)
        return arange_of(d, start, stop, 1 if step is None else step, dtype)

    def spaced(x: Tensor, dtype: Value, axis: Value, values: elements.Elements) -> Tensor:
        shape = x.shape if axis == 0 else layout.move(x.shape, (0,), (integer(axis),))
        return d.new(shape, d.asked(dtype, x.dtype), values)

    @d.function()
    def linspace(
        start: Value,
        stop: Value,
        num: Value = 50,
        endpoint: Value = True,
        retstep: Value = False,
        dtype: Value = None,
        axis: Value = 0,
        *,
        device: Value = None,
    ) -> Value:
        x = linspace_of(d, start, stop, count(num), endpoint is True)
        values = x.values if type(endpoint) is bool else None
        if values is not None and dtypes.kind(d.asked(dtype, None)) == "int":
            values = tuple(map(floor, values)) if all(abs(value) < 2**63 for value in values) else None
        made = spaced(x, dtype, axis, values)
        return (made, host().unknown("the step of a linspace")) if flag(retstep) else made

    @d.function()
    def logspace(
        start: Value,
        stop: Value,
        num: Value = 50,
        endpoint: Value = True,
        base: Value = 10.0,
        dtype: Value = None,
        axis: Value = 0,
    ) -> Tensor:
        if d.array(base).shape:
            raise Unsure
        x = linspace_of(d, start, stop, count(num))
        return spaced(x.like(x.shape) if x.dtype == d.default_float else d.new(x.shape, None), dtype, axis, None)

    @d.function()
    def geomspace(
        start: Value, stop: Value, num: Value = 50, endpoint: Value = True, dtype: Value = None, axis: Value = 0
    ) -> Tensor:
        return logspace(start, stop, num, dtype=dtype, axis=axis)

    @d.function("bartlett blackman hamming hanning kaiser")
    def window(M: Value, beta: Value = None) -> Tensor:
        return d.new((not_negative(size(M)),), d.default_float)
