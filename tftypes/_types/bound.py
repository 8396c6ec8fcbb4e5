"""What the framework-bound tensor types share at run time."""

from tftypes._types.hooks import hook
from tftypes._types.machinery import Type, TypeClass


class BoundTensor(Type, metaclass=TypeClass):
    """A tensor of the one framework that the type's public module is named after."""

    _tftypes_role = "tensor"
    _tftypes_arity = (1, 2)
    _tftypes_members: tuple[str, ...] = ()

    @classmethod
    def _tftypes_holds_for_class(cls, candidate: type) -> bool:
        return bool(hook("is_bound_tensor_class")(candidate, cls._framework(), cls._tftypes_members))

    @classmethod
    def _tftypes_holds(cls, value: object) -> bool:
        return bool(hook("is_bound_tensor")(value, cls._framework(), cls._tftypes_members))

    @classmethod
    def _framework(cls) -> str:
        return cls.__module__.removeprefix("tftypes.")
