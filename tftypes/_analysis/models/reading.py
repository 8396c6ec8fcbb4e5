"""Reading a row's arguments. Each reader raises `Unsure` for a value that does not say enough."""

from collections.abc import Callable
from typing import Literal

from tftypes._analysis.host import host
from tftypes._analysis.shapes import UNKNOWN, Clash, Shape, Unsure, tidy
from tftypes._analysis.values import Gap, Measured, Tensor, Unknown, Value, has_gap
from tftypes._analysis.values.unknown import Kind
from tftypes._sizes import MAX_SIZE, Dim, Expr

_ONLY_INTS = frozenset({int, Measured})


def size(value: Value) -> Dim:
    """An argument that must be an int, as a size: None if it is unknown."""
    if type(value) is int:
        return value if value <= MAX_SIZE else None
    if isinstance(value, int):
        return int(value) if type(value) in (Measured, bool) else value
    if isinstance(value, Expr):
        return value
    if isinstance(value, Unknown):
        return value.size
    if isinstance(value, Tensor) and (values := value.values) is not None and len(values) == 1:
        return size(values[0])
    return None


def is_size(value: Value) -> bool:
    """Whether it is surely an int, and no sequence."""
    if isinstance(value, Tensor):
        return value.shape == () and isinstance(value.dtype, str) and "int" in value.dtype
    return isinstance(value, (int, Expr)) or (isinstance(value, Unknown) and value.kind == "int")


def sizes(value: Value) -> Shape:
    """The shape that an int or a sequence of ints spells out."""
    if isinstance(value, (tuple, list, range)):
        if isinstance(value, range) and len(value) > 64:
            raise Unsure
        if _ONLY_INTS.issuperset(map(type, value)) and sum(value) <= MAX_SIZE:
            return tuple(map(int, value))
        return tidy([item.run if type(item) is Gap else size(item) for item in value])
    if isinstance(value, Tensor) and len(value.shape) == 1 and value.values is not None:
        return tuple(map(size, value.values))
    return (size(value),) if is_size(value) else UNKNOWN


def spread_sizes(values: tuple[Value, ...]) -> Shape:
    """The shape in `*size`, which may be spread out or be one sequence."""
    return sizes(values[0] if len(values) == 1 and type(values[0]) is not Gap else values)


def integer(value: Value) -> int:
    """An int that must be known, such as an axis."""
    if type(value) is int:
        return value
    known = None if isinstance(value, Unknown) else size(value)
    if not isinstance(known, int):
        raise Unsure
    return known


def axes(value: Value) -> tuple[int, ...] | None:
    """None, an axis or several."""
    if value is None:
        return None
    return tuple(map(integer, sequence(value) if isinstance(value, (tuple, list, range)) else (value,)))


def axes_of(value: Value) -> tuple[int, ...] | None:
    """The same, perhaps in a tensor."""
    if isinstance(value, Tensor) and value.shape:
        if value.values is None:
            raise Unsure
        value = value.values
    return axes(value)


def flag(value: Value) -> bool:
    truth = value if type(value) is bool else host().truth(value)
    if truth is None:
        raise Unsure
    return truth


def text(value: Value) -> str:
    if not isinstance(value, str):
        raise Unsure
    return value


def sequence(value: Value) -> list[Value]:
    """The items of any iterable, whose number must be known."""
    items = list(value if type(value) is tuple else host().iterate(value))
    if has_gap(items):
        raise Unsure
    return items


def only_value(x: Tensor, purpose: str) -> Value:
    """The one element, or None if it is not known."""
    known = [length for length in x.shape if isinstance(length, int)]
    if any(length > 1 for length in known) and 0 not in known:
        raise Clash(f"{purpose} takes one element, but {{input}} is {x!r}")
    return x.values[0] if x.values and not isinstance(x.values[0], Unknown) else None


def as_number(x: Tensor, kind: Literal["int", "float"], unknown: Callable[[Kind], Unknown]) -> Value:
    """`int(x)` or `float(x)`. The function makes what stands for one that is not known."""
    value = only_value(x, f"{kind}()")
    if isinstance(value, Expr):
        return value if kind == "int" else unknown(kind)
    if value is None or (kind == "int" and isinstance(value, float) and not abs(value) < 2**63):
        return unknown(kind)
    return int(value) if kind == "int" else float(value)
