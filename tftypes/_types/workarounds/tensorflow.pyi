"""Checker workarounds for TensorFlow's types. `core` explains the tricks and how a branch chooses its checker."""

# mypy: disable-error-code="misc, override"

from typing import Any, Protocol, runtime_checkable

import tensorflow as tf  # type: ignore[import-untyped, unused-ignore]
from typing_extensions import TypeAliasType

from tftypes._types.workarounds.core import ArrayOf, Carries, DType_co, HasTfTensor, Shape_co

MYPY = False
TYPE_CHECKING_WITH_PYREFLY = False

class _KerasVariable(HasTfTensor, Protocol):
    def assign(self, value: Any, /) -> Any: ...

if TYPE_CHECKING_WITH_PYREFLY:
    if not MYPY:
        # pyrefly does not take a protocol for an instance of its base class, so these are ANY-BASED.
        @runtime_checkable
        class Tensor(tf.Tensor, Any, Protocol[DType_co, Shape_co]):
            def __reduce__(self) -> str | tuple[Carries[DType_co, Shape_co], ...]: ...  # PHANTOM

        @runtime_checkable
        class Variable(tf.Variable, Tensor[DType_co, Shape_co], Protocol[DType_co, Shape_co]): ...

elif not MYPY and 1 + 1 == 2:
    # Nor does ty, so it gets the library's own classes, and checks neither dtype nor shape.
    Tensor = TypeAliasType("Tensor", tf.Tensor, type_params=(DType_co, Shape_co))
    Variable = TypeAliasType("Variable", tf.Variable, type_params=(DType_co, Shape_co))

else:
    # mypy and pyright: the library's class is OFFERED as a base, and required through ONE-OF, which also lets in
    # Keras's tensors and variables.
    @runtime_checkable
    class Tensor(tf.Tensor, ArrayOf[DType_co, Shape_co], Protocol[DType_co, Shape_co]):
        def __reduce__(self) -> str | tuple[Carries[DType_co, Shape_co], ...]: ...  # PHANTOM
        @property
        def __class__(self) -> type[tf.Tensor | HasTfTensor]: ...

    @runtime_checkable
    class Variable(tf.Variable, ArrayOf[DType_co, Shape_co], Protocol[DType_co, Shape_co]):
        def __reduce__(self) -> str | tuple[Carries[DType_co, Shape_co], ...]: ...  # PHANTOM
        @property
        def __class__(self) -> type[tf.Variable | _KerasVariable]: ...
