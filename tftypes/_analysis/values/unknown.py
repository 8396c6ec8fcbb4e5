"""Values that are known in part or not at all."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from tftypes._analysis.findings import Cause
from tftypes._analysis.shapes import ANY_AXES, Run
from tftypes._analysis.values.heap import Value, touch
from tftypes._sizes import Dim

Kind: TypeAlias = Literal["bool", "int", "float", "str", "tensor"] | None

DIVERGED = Cause("a value that depends on an undecided branch or loop")
UNTRACED = Cause("a value that is not followed")


class Unknown:
    """Never the cause of an error. Its Python truth and equality mean nothing: ask the host.

    Attributes:
        kind: Its Python type, if that is known. `tensor` says only that a framework may have made it.
        free: It comes from data, chance or the machine, so a branch on it can really go either way.
        harmless: Calling it, or a method of it, changes no argument.
        size: What it is if it is an int, as for a parameter that nothing has been passed to.
        base, offset: It is that unknown plus that number, so that `x[i : i + 20]` has a length.
    """

    __slots__ = ("base", "cause", "free", "harmless", "kind", "offset", "size")

    def __init__(
        self,
        cause: Cause = UNTRACED,
        kind: Kind = None,
        *,
        free: bool = False,
        harmless: bool = False,
        size: Dim = None,
    ) -> None:
        self.cause = cause
        self.kind = kind
        self.free = free
        self.harmless = harmless
        self.size = size
        self.base: Unknown | None = None
        self.offset = 0

    def derived(self, kind: Kind = None) -> "Unknown":
        """Something computed from this."""
        return Unknown(self.cause, kind, free=self.free, harmless=self.harmless)

    def __repr__(self) -> str:
        return f"<unknown {self.kind or 'value'}: {self.cause.what}>"


class Either(Unknown):
    """One of a few known values."""

    __slots__ = ("options",)

    def __init__(self, options: tuple[Value, ...], cause: Cause, kind: Kind = None, *, free: bool = False) -> None:
        super().__init__(cause, kind, free=free)
        self.options = options


class Gap(Unknown):
    """Inside a tuple, a list, an iteration or the arguments of a call: `length` items, each like `item`."""

    __slots__ = ("item", "length", "run")

    def __init__(self, item: Value, length: Dim = None, cause: Cause | None = None, run: Run = ANY_AXES) -> None:
        super().__init__(cause or (item.cause if isinstance(item, Unknown) else DIVERGED))
        self.item = item
        self.length = length
        if hasattr(type(item), "_many_") and not item._many_:
            touch(item)
            object.__setattr__(item, "_many_", True)
        self.run = run  # The axes that it stands for, in a shape.


def has_gap(items: Iterable[Value]) -> bool:
    return Gap in map(type, items)


class Measured(int):
    """A size that was read from a tensor, or computed from one. A failed test of it is a shape error."""

    __slots__ = ()
