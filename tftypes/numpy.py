"""Types for code that uses numpy alone. Importing this module does not import the framework."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar, overload

from tftypes._types.compilers import hidden_from_autograph
from tftypes._types.dtypes import DType, DTypeLike
from tftypes._types.numpy import Array
from tftypes._types.tensors import TensorLike

if TYPE_CHECKING:
    from tftypes._types.workarounds.conversion import ForeignDType, Nothing

__all__ = ["Array", "convert_to_tensor"]

_D = TypeVar("_D", bound=DType)
_S = TypeVar("_S")


@overload
def convert_to_tensor(
    value: TensorLike[_D, _S], dtype: None = None, *, dtype_hint: None = None, name: str | None = None
) -> Array[_D, _S]: ...
@overload
def convert_to_tensor(
    value: TensorLike[Any, _S], dtype: type[_D] | Nothing, *, dtype_hint: DTypeLike | None = ..., name: str | None = ...
) -> Array[_D, _S]: ...
@overload
def convert_to_tensor(
    value: TensorLike[Any, _S], dtype: ForeignDType, *, dtype_hint: DTypeLike | None = None, name: str | None = None
) -> Array[Any, _S]: ...
@overload
def convert_to_tensor(
    value: TensorLike[Any, _S], dtype: None = None, *, dtype_hint: DTypeLike, name: str | None = None
) -> Array[Any, _S]: ...
@hidden_from_autograph
def convert_to_tensor(value: Any, dtype: Any = None, *, dtype_hint: Any = None, name: str | None = None) -> Any:
    """`tftypes.convert_to_tensor`, but the result is always a numpy array or scalar.

    It shares memory with another framework's tensor where it can, and is then read-only if that tensor is.
    """
    from tftypes._conversion.convert import convert

    return convert(value, dtype, dtype_hint, name, "numpy")
