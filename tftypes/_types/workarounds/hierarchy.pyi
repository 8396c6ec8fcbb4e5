"""Checker workarounds for the hierarchy. `core` explains the tricks and how a branch chooses its checker."""

# mypy: disable-error-code="misc, override"

from typing import Any, Protocol

from typing_extensions import TypeVar

from tftypes._types.workarounds.core import Carries, _Open, _Overlaps

TYPE_CHECKING_WITH_PYREFLY = False

_T_co = TypeVar("_T_co", covariant=True, default=Any)

class AnyMember:
    """OFFERED: whatever else the framework's own class has."""

    def __getattr__(self, name: str, /) -> Any: ...

class _HasVariables(Protocol):
    @property
    def trainable_variables(self) -> Any: ...

class _HasParameters(Protocol):
    def parameters(self) -> Any: ...
    def state_dict(self) -> Any: ...

class _Callable(AnyMember):
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

class ModuleLike(_Callable, _Overlaps, Protocol):  # OFFERED
    if not TYPE_CHECKING_WITH_PYREFLY:
        @property
        def __class__(self) -> type[_HasVariables | _HasParameters]: ...  # ONE-OF

class _HasReadAndWrite(Protocol[_T_co]):
    def read(self, index: Any, /) -> _T_co: ...
    @property
    def write(self) -> Any: ...
    @property
    def stack(self) -> Any: ...

class TensorArrayLike(AnyMember, _Overlaps, Protocol[_T_co]):
    def __reduce__(self) -> str | tuple[Carries[_T_co], ...]: ...  # PHANTOM
    if not TYPE_CHECKING_WITH_PYREFLY:
        @property
        def __class__(self) -> type[_HasReadAndWrite[_T_co] | _Open]: ...  # ONE-OF

class _HasOperations(Protocol):
    def get_operations(self) -> Any: ...

class _Jaxpr(Protocol):
    def pretty_print(self) -> Any: ...

class _HasNodes(Protocol):
    @property
    def nodes(self) -> Any: ...

class GraphLike(AnyMember, _Overlaps, Protocol):
    if not TYPE_CHECKING_WITH_PYREFLY:
        @property
        def __class__(self) -> type[_HasOperations | _Jaxpr | _HasNodes | _Open]: ...  # ONE-OF
