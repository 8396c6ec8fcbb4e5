"""Shapes, and the axes that they are made of.

An axis is a `Literal[3]`, a `TypeVar` (any size, but the same throughout a call), a subclass of `Dimension`, `Dynamic`,
or one of the computed axes below. Checkers take a computed axis for any size; `@checked` and the mypy plugin work it
out.
"""

from typing import Any, ClassVar, Protocol, TypeAlias, TypeVar, runtime_checkable

from tftypes._types.workarounds import core
from tftypes._types.workarounds.core import Axes, ShapeOf

_A = TypeVar("_A")
_B = TypeVar("_B")
_C = TypeVar("_C")
_D = TypeVar("_D")
_E = TypeVar("_E")

@runtime_checkable
class Shape(ShapeOf[*Axes], Protocol[*Axes]):
    """The sizes of a tensor's axes: `Shape[B, Literal[3]]`, `Shape[()]` for a scalar, or a bare `Shape` for any.

    As a value it is any framework's shape, or a tuple or list of sizes with `None` for an unknown one. It can be
    indexed, sliced, iterated and joined with `+`.
    """

    def __len__(self) -> int:
        """The rank."""

class Dimension:
    """The base of named axes: `class Time(Dimension)`.

    A name matches only itself and `Dynamic`, which catches swapped axes. `value = 32` in the class fixes its size.
    """

    value: ClassVar[Any]

Dynamic: TypeAlias = Any
"""An axis of any size."""

AnyAxes: TypeAlias = tuple[Any, ...]
"""Any number of axes of any size, written with a star: `Shape[*AnyAxes, N]`."""

EndsWith: TypeAlias = Shape[*tuple[Any, ...], _A]
"""`EndsWith[N]` is `Shape[*AnyAxes, N]`, in a form that pytype reads too."""

Shape1D: TypeAlias = Shape[_A]
"""A shape of one axis."""

Shape2D: TypeAlias = Shape[_A, _B]
"""A shape of two axes."""

Shape3D: TypeAlias = Shape[_A, _B, _C]
"""A shape of three axes."""

Shape4D: TypeAlias = Shape[_A, _B, _C, _D]
"""A shape of four axes."""

Shape5D: TypeAlias = Shape[_A, _B, _C, _D, _E]
"""A shape of five axes."""

Add = core.Add
"""`Add[M, N]` is an axis of size M + N."""

Sub = core.Sub
"""`Sub[M, N]` is an axis of size M - N."""

Mul = core.Mul
"""`Mul[M, N]` is an axis of size M * N."""

Div = core.Div
"""`Div[M, N]` is an axis of size M / N, which must divide exactly."""

Min = core.Min
"""`Min[M, N]` is the smaller of two axes."""

Max = core.Max
"""`Max[M, N]` is the larger of two axes."""

Broadcast = core.Broadcast
"""`Broadcast[N]` is an axis of size N or 1."""

BroadcastsTo = core.BroadcastsTo
"""`BroadcastsTo[Shape[B, N]]` stands in place of a shape, for any shape that broadcasts to that one."""

Size = core.Size
"""`Size[N]` is an int argument that gives the axis N its size."""
