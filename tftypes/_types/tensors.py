"""The tensor types, as they run."""

from tftypes._types.hooks import hook
from tftypes._types.machinery import TensorClass, TensorLikeClass, Type, TypeClass


class SupportsTensor(Type, metaclass=TypeClass):
    """An object that converts itself to a tensor through `__tf_tensor__`."""

    @classmethod
    def _tftypes_holds_for_class(cls, candidate: type) -> bool:
        return callable(getattr(candidate, "__tf_tensor__", None))


class TensorLike(Type, metaclass=TensorLikeClass):
    """Anything that `convert_to_tensor` takes: `TensorLike[Float32, Shape[N]]`."""

    _tftypes_role = "tensor_like"
    _tftypes_arity = (1, 2)

    @classmethod
    def _tftypes_holds_for_class(cls, candidate: type) -> bool:
        return bool(hook("is_tensor_like_class")(candidate))


class Tensor(TensorLike, metaclass=TensorClass):
    """A dense tensor of any framework, with a dtype and a shape: `Tensor[Float32, Shape[B, K]]`."""

    _tftypes_role = "tensor"

    @classmethod
    def _tftypes_holds_for_class(cls, candidate: type) -> bool:
        return bool(hook("is_tensor_class")(candidate))


class Variable(Tensor, metaclass=TypeClass):
    """A tensor whose value can be replaced through `assign`."""

    @classmethod
    def _tftypes_holds_for_class(cls, candidate: type) -> bool:
        return hasattr(candidate, "assign") and issubclass(candidate, Tensor)

    @classmethod
    def _tftypes_holds(cls, value: object) -> bool:
        return hasattr(type(value), "assign") and isinstance(value, Tensor)
