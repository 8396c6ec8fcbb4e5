"""The types that hold other values, as they run."""

from typing import Any

from tftypes._types.errors import AnnotationError
from tftypes._types.hooks import hook
from tftypes._types.machinery import Type, TypeClass


class Optional(Type, metaclass=TypeClass):
    """A value that may be absent, asked through `has_value` and `get_value`. It is never `None`."""

    _tftypes_role = "optional"
    _tftypes_arity = (1, 1)

    @classmethod
    def _tftypes_holds_for_class(cls, candidate: type) -> bool:
        return hasattr(candidate, "has_value") and hasattr(candidate, "get_value")

    @staticmethod
    def of(value: Any) -> Any:
        """An `Optional` that holds the value."""
        return hook("optional_of")(value)

    @staticmethod
    def empty(spec: Any) -> Any:
        """An `Optional` with no value, which would have fitted the spec."""
        return hook("empty_optional")(spec)


class Nest(Type, metaclass=TypeClass):
    """A leaf, or any nest of lists, tuples, mappings, dataclasses and pytree nodes of leaves: `Nest[Tensor]`."""

    _tftypes_role = "nest"
    _tftypes_arity = (1, 1)

    @classmethod
    def _tftypes_holds_for_class(cls, candidate: type) -> bool:
        return True


class Opaque:
    """`Opaque[T]` is `T`, but type checkers take it for `Any`."""

    def __class_getitem__(cls, annotation: Any) -> Any:
        if isinstance(annotation, tuple):
            raise AnnotationError("Opaque takes one annotation")
        return annotation
