"""Checker workarounds for jax's types. `core` explains the tricks and how a branch chooses its checker."""

# mypy: disable-error-code="misc, override"

from typing import Any, Protocol, runtime_checkable

import jax
from typing_extensions import TypeAliasType

from tftypes._types.workarounds.core import ArrayOf, Carries, DType_co, Shape_co

MYPY = False
TYPE_CHECKING_WITH_PYREFLY = False

if TYPE_CHECKING_WITH_PYREFLY:
    if not MYPY:
        # pyrefly does not take a protocol for an instance of its base class, so this one is ANY-BASED.
        @runtime_checkable
        class Array(jax.Array, Any, Protocol[DType_co, Shape_co]):
            def __reduce__(self) -> str | tuple[Carries[DType_co, Shape_co], ...]: ...  # PHANTOM

elif not MYPY and 1 + 1 == 2:
    # Nor does ty, so it gets the library's own class, and checks neither dtype nor shape.
    Array = TypeAliasType("Array", jax.Array, type_params=(DType_co, Shape_co))

else:
    # mypy and pyright: the library's class is OFFERED as a base, and required through ONE-OF.
    @runtime_checkable
    class Array(jax.Array, ArrayOf[DType_co, Shape_co], Protocol[DType_co, Shape_co]):
        def __reduce__(self) -> str | tuple[Carries[DType_co, Shape_co], ...]: ...  # PHANTOM
        @property
        def __class__(self) -> type[jax.Array]: ...
