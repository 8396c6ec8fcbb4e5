"""Reading the arguments of numpy's functions that are no arrays."""

from collections.abc import Callable
from math import isfinite

from tftypes._analysis.host import host
from tftypes._analysis.models import reading
from tftypes._analysis.models.numpy.tracing import must_be_static
from tftypes._analysis.rules import dtypes, elements
from tftypes._analysis.shapes import Clash, Shape, Unsure, has_rank, locate, must_broadcast_to
from tftypes._analysis.values import Gap, Tensor, Unknown, Value
from tftypes._analysis.values.unknown import Kind
from tftypes._sizes import Dim, shape_text

_KINDS: dict[str | None, Kind] = {"bool": "bool", "int": "int", "float": "float"}


def count(value: Value) -> Dim:
    """An int that says how many."""
    if isinstance(value, float) and isfinite(value):
        raise Clash(f"a size must be an int, but this one is {value}")
    must_be_static(value)
    return reading.size(value)


def shape_of(value: Value) -> Shape:
    """The shape that an int, a sequence or a vector spells out."""
    if isinstance(value, Tensor) and value.values is None and len(value.shape) == 1:
        length = value.shape[0]
        if isinstance(length, int) and length <= 64:
            return (None,) * length
    for item in value if isinstance(value, (tuple, list)) else (value,):
        count(item)
    return reading.sizes(value)


def spread(values: tuple[Value, ...]) -> Value:
    """The one sequence in `*shape`, or else all of it."""
    return values[0] if len(values) == 1 and type(values[0]) is not Gap else values


def place_of(x: Tensor, axis: Value) -> int:
    """Where an axis stands in the shape."""
    if not x.shape:
        raise Unsure  # Some functions take a scalar for a vector.
    return locate(x.shape, reading.integer(axis))


def number(value: Value) -> Value:
    """A Python number or a symbolic size, also out of a scalar. None if it is not known."""
    if isinstance(value, Tensor):
        return value.values[0] if value.values and not value.shape else None
    if isinstance(value, Unknown):
        return value.size if value.kind == "int" else None
    return value if dtypes.scalar_kind(value) in ("bool", "int", "float") else None


def whole_numbers(x: Tensor) -> tuple[int, ...] | None:
    return elements.numbers(x) if dtypes.kind(x.dtype) == "int" else None


def element(x: Tensor, kind: Kind = None) -> Unknown:
    """One of its elements as a Python number, whose value is not known."""
    return host().unknown("a number read from an array", "", kind or _KINDS.get(dtypes.kind(x.dtype)))


def from_data(x: Tensor, what: str) -> Tensor:
    """Say why a size is unknown that depends on the elements."""
    if has_rank(x.shape) and None in x.shape:
        x.cause = host().unknown(what, "assert the size, or annotate it", free=True).cause
    return x


def repeatedly(call: Callable[[], Value]) -> Value:
    """The result of a callback that numpy makes once for each element or line."""
    return host().either(call, lambda: (call(), call())[0])


def must_fill(value: Shape, target: Shape) -> None:
    """What is assigned may have extra leading axes of size 1."""
    if has_rank(target) and has_rank(value):
        while len(value) > len(target) and (value[0] == 1 or not isinstance(value[0], int)):
            value = value[1:]
    must_broadcast_to(value, target, f"cannot assign {shape_text(value)} to {shape_text(target)}")
