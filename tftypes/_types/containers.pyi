"""Values that hold tensors."""

from typing import Any, Generic, Protocol, runtime_checkable

from typing_extensions import TypeVar

from tftypes._types.workarounds import core
from tftypes._types.workarounds.core import MayHold

_T = TypeVar("_T")
_T_co = TypeVar("_T_co", covariant=True, default=Any)

class _OptionalMethods(Generic[_T_co]):
    def has_value(self) -> Any:
        """Whether there is a value: a bool, or a boolean tensor while tracing."""

    def get_value(self) -> _T_co:
        """The value. Raises if there is none."""

    @staticmethod
    def of(value: _T) -> Optional[_T]:
        """An optional that holds the value."""

    @staticmethod
    def empty(spec: Any) -> Optional[Any]:
        """An optional that holds nothing, but says what it would hold."""

@runtime_checkable
class Optional(_OptionalMethods[_T_co], MayHold[_T_co], Protocol[_T_co]):  # type: ignore[misc]
    """A value that may be absent, such as `tf.experimental.Optional`. Unlike `typing.Optional`, it is never `None`."""

Nest = core.Nest
"""`Nest[Leaf]` is a leaf, or any nest of lists, tuples, dicts and dataclasses of them.

Checkers accept any value for it and any use of it; `@checked` looks at every leaf.
"""

Opaque = core.Opaque
"""`Opaque[T]` is `T` to `@checked` and to the analyser. Checkers accept any value for it and any use of it."""
