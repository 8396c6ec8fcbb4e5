"""Reading an argument as the annotation of a rule's parameter asks."""

from collections.abc import Callable

from tftypes.mypy._algebra.shapes import Unsure, has_rank
from tftypes.mypy._algebra.values import Items, Token, Value, as_size, as_sizes, shape_of
from tftypes.mypy._rules import Axes, Shapes


def _shapes(value: Value) -> Shapes:
    if not isinstance(value, Items) or not has_rank(value.items):
        raise Unsure
    return tuple(map(shape_of, value.items))


def _int(value: object) -> int:
    if not isinstance(value, int) or isinstance(value, bool):
        raise Unsure
    return value


def _axes(value: Value) -> Axes:
    if value is Token.NONE:
        return None
    return tuple(map(_int, value.items if isinstance(value, Items) else [value]))


def _exactly(wanted: type) -> Callable[[Value], object]:
    def read(value: Value) -> object:
        if not isinstance(value, wanted):
            raise Unsure
        return value

    return read


READERS: dict[str, Callable[[Value], object]] = {
    "Shape": shape_of,
    "Shapes": _shapes,
    "Sizes": as_sizes,
    "Dim": as_size,
    "MaybeDim": lambda value: (as_size(value),),
    "Axis": lambda value: None if value is Token.NONE else _int(value),
    "Axes": _axes,
    "int": _int,
    "bool": _exactly(int),
    "str": _exactly(str),
    "Value": lambda value: value,
}
