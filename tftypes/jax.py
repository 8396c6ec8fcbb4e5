"""Types for code that uses jax alone. Importing this module does not import the framework."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar, overload

from tftypes._types.compilers import hidden_from_autograph
from tftypes._types.dtypes import DType, DTypeLike
from tftypes._types.jax import Array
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
    """`tftypes.convert_to_tensor`, but the result is always a jax array.

    It shares memory with the value where jax can. Unless `jax_enable_x64` is set, a 64-bit value is narrowed to 32 bits
    if it fits, and asking for a 64-bit `dtype` is an error.
    """
    from tftypes._conversion.convert import convert

    return convert(value, dtype, dtype_hint, name, "jax")
