"""Types for code that uses torch alone. Importing this module does not import the framework."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar, overload

from tftypes._types.compilers import hidden_from_autograph
from tftypes._types.dtypes import DType, DTypeLike
from tftypes._types.tensors import TensorLike
from tftypes._types.torch import Tensor

if TYPE_CHECKING:
    from tftypes._types.workarounds.conversion import ForeignDType, Nothing

__all__ = ["Tensor", "convert_to_tensor"]

_D = TypeVar("_D", bound=DType)
_S = TypeVar("_S")


@overload
def convert_to_tensor(
    value: TensorLike[_D, _S], dtype: None = None, *, dtype_hint: None = None, name: str | None = None
) -> Tensor[_D, _S]: ...
@overload
def convert_to_tensor(
    value: TensorLike[Any, _S], dtype: type[_D] | Nothing, *, dtype_hint: DTypeLike | None = ..., name: str | None = ...
) -> Tensor[_D, _S]: ...
@overload
def convert_to_tensor(
    value: TensorLike[Any, _S], dtype: ForeignDType, *, dtype_hint: DTypeLike | None = None, name: str | None = None
) -> Tensor[Any, _S]: ...
@overload
def convert_to_tensor(
    value: TensorLike[Any, _S], dtype: None = None, *, dtype_hint: DTypeLike, name: str | None = None
) -> Tensor[Any, _S]: ...
@hidden_from_autograph
def convert_to_tensor(value: Any, dtype: Any = None, *, dtype_hint: Any = None, name: str | None = None) -> Any:
    """`tftypes.convert_to_tensor`, but the result is always a torch tensor.

    It shares memory with the value where torch can. A sequence of torch tensors is stacked, and keeps its gradients.
    """
    from tftypes._conversion.convert import convert

    return convert(value, dtype, dtype_hint, name, "torch")
