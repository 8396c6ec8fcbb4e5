"""Types for code that uses TensorFlow alone. Importing this module does not import the framework."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, overload

from tftypes._types.compilers import hidden_from_autograph
from tftypes._types.dtypes import DType, DTypeLike
from tftypes._types.tensorflow import Tensor, Variable
from tftypes._types.tensors import TensorLike

if TYPE_CHECKING:
    from tftypes._tf_function.static import TracedFunction
    from tftypes._types.workarounds.conversion import ForeignDType, Nothing

__all__ = ["Tensor", "Variable", "convert_to_tensor", "function", "share_conversions", "to_tf"]

_D = TypeVar("_D", bound=DType)
_S = TypeVar("_S")
_P = ParamSpec("_P")
_R = TypeVar("_R")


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
    """`tftypes.convert_to_tensor`, but the result is always a TensorFlow tensor.

    It shares memory with the value where TensorFlow can. A variable is read. A sequence of TensorFlow's tensors is
    stacked, and keeps its gradients.
    """
    from tftypes._conversion.convert import convert

    return convert(value, dtype, dtype_hint, name, "tensorflow")


def share_conversions() -> None:
    """Let TensorFlow's own ops, such as `tf.add`, take every class given to `register_conversion`, earlier or later.

    This imports TensorFlow. Calling it again does nothing.
    """
    from tftypes._conversion import sharing

    sharing.share_conversions()


@overload
def function(
    fn: Callable[_P, _R], input_signature: Sequence[Any] | None = None, **options: Any
) -> TracedFunction[_P, _R]: ...
@overload
def function(
    fn: None = None, input_signature: Sequence[Any] | None = None, **options: Any
) -> Callable[[Callable[_P, _R]], TracedFunction[_P, _R]]: ...
def function(fn: Any = None, input_signature: Sequence[Any] | None = None, **options: Any) -> Any:
    """A `tf.function` whose signature comes from the annotations. This imports TensorFlow.

    Axes that are not fixed are traced as unknown, so a new batch size needs no new trace. What the annotations say of
    those axes is asserted in the graph, and so holds in a SavedModel too.

    Args:
        fn: The function or method. Without it, the result is a decorator.
        input_signature: Specs, ours or TensorFlow's, to merge with the annotations.
        **options: What `tf.function` takes, such as `jit_compile`.

    Raises:
        AnnotationError: An annotation cannot be understood, or contradicts `input_signature`.
        MismatchError: From a call, when an argument does not fit.
    """
    if fn is None:
        return lambda fn: function(fn, input_signature, **options)
    from tftypes._extras import require

    require("tensorflow", "tftypes.tensorflow.function")
    from tftypes._tf_function.typed_function import make_function

    return make_function(fn, input_signature, options)


def to_tf(spec: object) -> Any:
    """TensorFlow's own form of a spec, a nest of specs, a `TensorShape`, or anything else that `spec_of` takes.

    Named and computed axes become `None`, unless their size is fixed. This imports TensorFlow.

    Raises:
        ConversionError: A dtype is not one concrete dtype that TensorFlow has, or the spec has no twin in TensorFlow.
    """
    from tftypes._specs import native

    return native.to_tf(spec)
