"""Shapes and axes, as they run."""

from collections.abc import Iterator
from typing import Any, ClassVar, Unpack

from tftypes._types.hooks import hook
from tftypes._types.machinery import Type, TypeClass


class Dimension:
    """The base of axis labels: `class Time(Dimension)`. Setting `value = 32` in the class fixes the size."""

    __module__ = "tftypes"
    value: ClassVar[int | None] = None


class Dynamic(Type, metaclass=TypeClass):
    """An axis of any size."""

    _tftypes_role = "dynamic"


class _Starrable(TypeClass):
    def __iter__(cls) -> Iterator[Any]:
        unpack: Any = Unpack
        yield unpack[cls]


class AnyAxes(Type, metaclass=_Starrable):
    """Any number of axes of any sizes, written with a star: `Shape[*AnyAxes, N]`."""

    _tftypes_role = "any_axes"


class Shape(Type, metaclass=TypeClass):
    """The axes of a tensor, `Shape[B, K]`, and the type of any framework's shape objects."""

    _tftypes_role = "shape"
    _tftypes_arity: tuple[int, int | None] = (0, None)

    @classmethod
    def _tftypes_holds(cls, value: object) -> bool:
        return bool(hook("is_shape")(value) if cls is Shape else hook("fits")(value, cls))

    @classmethod
    def _tftypes_plain(cls, parameters: tuple[Any, ...]) -> tuple[type, tuple[Any, ...]]:
        return Shape, parameters


class Shape1D(Shape):
    """A shape with one axis."""

    _tftypes_arity = (1, 1)


class Shape2D(Shape):
    """A shape with two axes."""

    _tftypes_arity = (2, 2)


class Shape3D(Shape):
    """A shape with three axes."""

    _tftypes_arity = (3, 3)


class Shape4D(Shape):
    """A shape with four axes."""

    _tftypes_arity = (4, 4)


class Shape5D(Shape):
    """A shape with five axes."""

    _tftypes_arity = (5, 5)


class EndsWith(Shape):
    """`EndsWith[N]` is `Shape[*AnyAxes, N]`, in a form that pytype reads."""

    _tftypes_arity = (1, 1)

    @classmethod
    def _tftypes_plain(cls, parameters: tuple[Any, ...]) -> tuple[type, tuple[Any, ...]]:
        return Shape, (*AnyAxes, *parameters)


class BroadcastsTo(Type, metaclass=TypeClass):
    """In place of a shape: any shape that broadcasts to the given one."""

    _tftypes_role = "broadcasts_to"
    _tftypes_arity = (1, 1)


class Broadcast(Type, metaclass=TypeClass):
    """An axis that has the given size, or size 1."""

    _tftypes_role = "broadcast"
    _tftypes_arity = (1, 1)


class Size(Type, metaclass=TypeClass):
    """An integer argument that is the size of an axis: `heads: Size[H]`."""

    _tftypes_role = "size"
    _tftypes_arity = (1, 1)

    @classmethod
    def _tftypes_holds(cls, value: object) -> bool:
        return bool(hook("fits")(value, cls))


class _Operation(Type, metaclass=TypeClass):
    _tftypes_role = "operation"
    _tftypes_arity = (2, 2)


class Add(_Operation):
    """An axis whose size is the sum of two others."""


class Sub(_Operation):
    """An axis whose size is the first less the second."""


class Mul(_Operation):
    """An axis whose size is the product of two others."""


class Div(_Operation):
    """An axis whose size is the first divided by the second, with no remainder."""


class Min(_Operation):
    """An axis whose size is the smaller of two others."""


class Max(_Operation):
    """An axis whose size is the larger of two others."""
