"""Checker workarounds for numpy's types. `core` explains the tricks and how a branch chooses its checker."""

from collections.abc import Sequence
from typing import Any, Protocol, SupportsIndex, overload, runtime_checkable

import numpy as np
from typing_extensions import TypeAliasType

from tftypes._types._workarounds.core import ArrayOf, Carries, DType_co, Shape_co
from tftypes._types.shapes import Shape

MYPY = False
TYPE_CHECKING_WITH_PYREFLY = False

class _Array(np.ndarray[Any, Any]):
    # numpy says that these return Self, which would keep the old shape.
    @property
    def T(self) -> np.ndarray[Any, Any]: ...  # type: ignore[override]
    @property
    def mT(self) -> np.ndarray[Any, Any]: ...  # type: ignore[override]
    def swapaxes(self, axis1: SupportsIndex, axis2: SupportsIndex, /) -> np.ndarray[Any, Any]: ...  # type: ignore[override]
    def transpose(self, *axes: SupportsIndex | Sequence[SupportsIndex] | None) -> np.ndarray[Any, Any]: ...  # type: ignore[override]
    # And here the old dtype, though the result for a complex array is real.
    def __abs__(self) -> np.ndarray[Any, Any]: ...  # type: ignore[override]
    if False:
        # In mypy the unknown dtype makes numpy's overloads ambiguous, and --strict then reports `return x @ w`.
        def __add__(self, other: Any, /) -> Array: ...
        def __radd__(self, other: Any, /) -> Array: ...
        def __sub__(self, other: Any, /) -> Array: ...
        def __rsub__(self, other: Any, /) -> Array: ...
        def __mul__(self, other: Any, /) -> Array: ...
        def __rmul__(self, other: Any, /) -> Array: ...
        def __truediv__(self, other: Any, /) -> Array: ...
        def __rtruediv__(self, other: Any, /) -> Array: ...
        def __floordiv__(self, other: Any, /) -> Array: ...
        def __rfloordiv__(self, other: Any, /) -> Array: ...
        def __mod__(self, other: Any, /) -> Array: ...
        def __rmod__(self, other: Any, /) -> Array: ...
        def __pow__(self, other: Any, /) -> Array: ...
        def __rpow__(self, other: Any, /) -> Array: ...
        # Two vectors give a scalar.
        @overload
        def __matmul__(self: Array[Any, Shape[Any]], other: Array[Any, Shape[Any]], /) -> Any: ...
        @overload
        def __matmul__(self, other: Any, /) -> Array: ...

if TYPE_CHECKING_WITH_PYREFLY:
    if not MYPY:
        # pyrefly does not take a protocol for an instance of its base class, so this one is ANY-BASED.
        @runtime_checkable
        class Array(_Array, Any, Protocol[DType_co, Shape_co]):
            def __reduce__(self) -> str | tuple[Carries[DType_co, Shape_co], ...]: ...  # PHANTOM

elif not MYPY and 1 + 1 == 2:
    # Nor does ty, so it gets the library's own class, and checks neither dtype nor shape.
    Array = TypeAliasType("Array", np.ndarray[Any, Any], type_params=(DType_co, Shape_co))

else:
    # mypy and pyright: the library's class is OFFERED as a base, and required through ONE-OF.
    @runtime_checkable
    class Array(_Array, ArrayOf[DType_co, Shape_co], Protocol[DType_co, Shape_co]):  # type: ignore[misc]
        def __reduce__(self) -> str | tuple[Carries[DType_co, Shape_co], ...]: ...  # PHANTOM
        @property  # type: ignore[override]
        def __class__(self) -> type[np.ndarray[Any, Any] | np.generic]: ...
