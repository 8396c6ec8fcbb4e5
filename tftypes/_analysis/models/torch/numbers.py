"""The known elements of small tensors, as torch computes them.

Its floats can differ from ours in their last bits. Such a float is `Rough`, and decides nothing that those bits could.
"""

import math
from collections.abc import Callable, Sequence

from tftypes._analysis.host import host
from tftypes._analysis.rules import dtypes, elements
from tftypes._analysis.rules.elements import Elements
from tftypes._analysis.shapes import Shape
from tftypes._analysis.values import DType, Tensor, Value

_TOLERANCE = 2e-5


class Rough(float):
    __slots__ = ()


def made(shape: Shape, dtype: DType, values: Elements = None, *, computed: bool = False) -> Tensor:
    """A new tensor. `computed` floats come from our own arithmetic, and the others from the code."""
    return Tensor(shape, dtype, "torch", None if values is None else held(values, dtype, computed))


def held(values: Sequence[Value], dtype: DType, computed: bool = False) -> Elements:
    kind = dtypes.kind(dtype)
    if kind != "float":
        steps = round if kind == "int" else lambda value: 0
        if any(type(value) is Rough and is_near(value, steps(value)) for value in values):
            return None
        return elements.cast(values, dtype)
    if dtype == dtypes.USUAL_FLOAT:
        dtype, computed = "float32", True
    rounded = elements.cast(values, dtype) if dtype in ("float32", "float64") else None
    if rounded is None or not all(map(math.isfinite, rounded)):
        return None
    if not computed:
        return [Rough(new) if type(old) is Rough else new for old, new in zip(values, rounded, strict=True)]
    # What float32 holds exactly comes out of any way to compute it.
    short = rounded if dtype == "float32" else elements.cast(values, "float32") or [None] * len(values)
    triples = zip(values, rounded, short, strict=True)
    return [Rough(new) if type(old) is Rough or old != exact else new for old, new, exact in triples]


def is_near(value: float, boundary: float) -> bool:
    return abs(value - boundary) <= _TOLERANCE * max(abs(value), abs(boundary))


def is_rough(values: Sequence[Value] | None) -> bool:
    return Rough in map(type, values or ())


def smooth(function: Callable[..., Value]) -> Callable[..., Value]:
    """A function that passes a small error on. It gives up where it would magnify one."""

    def apply(*operands: Value) -> Value:
        result = function(*operands)
        if not is_rough(operands):
            return result
        for place, operand in enumerate(operands):
            if type(operand) is Rough:
                nudged = function(*operands[:place], operand * (1 + 1e-7), *operands[place + 1 :])
                if abs(nudged - result) > 3e-6 * abs(result):
                    return None
        return Rough(result)

    return apply


def stepped(function: Callable[..., Value]) -> Callable[..., Value]:
    """A function with jumps, such as a comparison or `floor`. It gives up close to one."""

    def apply(*operands: Value) -> Value:
        result = function(*operands)
        for place, operand in enumerate(operands):
            if type(operand) is Rough:
                for factor in (1 - _TOLERANCE, 1 + _TOLERANCE):
                    if function(*operands[:place], operand * factor, *operands[place + 1 :]) != result:
                        return None
        return result

    return apply


def exact(x: Tensor) -> tuple[Value, ...] | None:
    """The elements, if all are numbers that are known to the last bit."""
    values = elements.numbers(x)
    return None if is_rough(values) else values


def number(x: Tensor, value: Value = None) -> Value:
    """An element, which may be unknown, as the checked code gets it."""
    if type(value) is Rough:
        # The code may round it.
        value = None if is_near(value * 2, round(value * 2)) else float(value)
    if value is not None:
        return value
    what, remedy = "a number read from a tensor's data", "annotate the tensors whose sizes come from it"
    kind = dtypes.kind(x.dtype)
    if kind == "bool" or kind == "int" or kind == "float":
        return host().unknown(what, remedy, kind, free=True)  # type: ignore[arg-type]
    return host().unknown(what, remedy, free=True)


def of_data(result: Tensor, what: str, remedy: str = "") -> Tensor:
    """Say that a size of a new tensor depends on data."""
    if not result.is_known:
        result.cause = host().unknown(what, remedy, free=True).cause
    return result
