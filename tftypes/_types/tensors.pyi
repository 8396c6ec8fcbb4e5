"""Tensors of any framework, and what can become one."""

from typing import Any, Protocol, runtime_checkable

from tftypes._types.workarounds.core import Assignable, Convertible, DType_co, Operand, Shape_co

@runtime_checkable
class SupportsTensor(Protocol):
    """An object that converts itself to a tensor."""

    def __tf_tensor__(self, *args: Any, **kwargs: Any) -> Any:
        """Give the tensor. The method may take the parameters `dtype` and `name`, or neither."""

@runtime_checkable
class TensorLike(Convertible[DType_co, Shape_co], Protocol[DType_co, Shape_co]):
    """What `convert_to_tensor` takes.

    That is a tensor, a Python scalar or string, a nested sequence, or an object with `__tf_tensor__`, `__array__`,
    `__array_interface__` or `__dlpack__`. Checkers cannot see `register_conversion`: give such a class the method of
    `SupportsTensor`.
    """

@runtime_checkable
class Tensor(TensorLike[DType_co, Shape_co], Operand[DType_co, Shape_co], Protocol[DType_co, Shape_co]):
    """A dense array of any framework: `Tensor[Float32, Shape[B, K]]`. An argument that is left out means any.

    Every operator and method is allowed, and its result is of unknown type. For code that belongs to one framework,
    `tftypes.numpy.Array` and its kin keep that framework's own signatures.
    """

    @property
    def shape(self) -> Any:
        """The sizes of the axes, as the framework gives them."""

    @property
    def dtype(self) -> Any:
        """The framework's own dtype object."""

@runtime_checkable
class Variable(Tensor[DType_co, Shape_co], Assignable[DType_co, Shape_co], Protocol[DType_co, Shape_co]):
    """A tensor whose value can be replaced with `assign`, such as a TensorFlow or Keras variable."""
