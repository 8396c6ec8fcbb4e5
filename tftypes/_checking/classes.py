"""Members that a checked class gains, so that it is checked however it is built and survives being copied."""

import inspect
import typing
from types import FunctionType
from typing import Any, Generic

from tftypes._specs.parser import Parser
from tftypes._specs.records import attributes_of, is_record, own_variables
from tftypes._types.errors import AnnotationError


def has_our_attributes(cls: type) -> bool:
    """Whether any annotated attribute holds our types."""
    parser = Parser()
    try:
        return bool(parser.fields(cls, attributes_of(cls, own_variables(cls))))
    except AnnotationError:
        if parser.unresolved:
            return True
        raise


def ensure_constructor(cls: Any) -> None:
    """Give a class that has no constructor of its own a place where its attributes are checked."""
    if {"__init__", "__post_init__"} & vars(cls).keys() or issubclass(cls, tuple) or not has_our_attributes(cls):
        return
    bases = [typing.get_origin(base) for base in vars(cls).get("__orig_bases__", ())]
    narrows_a_base = any(base not in (None, Generic) for base in bases)
    if narrows_a_base and isinstance(cls.__init__, FunctionType) and not is_record(cls):

        def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
            super(cls, self).__init__(*args, **kwargs)

        __init__.__signature__ = inspect.signature(cls.__init__)  # type: ignore[attr-defined]
        _add_method(cls, __init__)
        return

    # `@dataclass` may stand above `@checked`. It would not replace an `__init__` of ours, but it will call this.
    inherited = getattr(cls, "__post_init__", None)

    def __post_init__(self: Any, *init_only: Any) -> None:
        if inherited is not None:
            inherited(self, *init_only)

    _add_method(cls, __post_init__)


def copy_without_checks(cls: type) -> None:
    """Unpickling a named tuple calls its constructor, which would refuse the batches that a data loader sends."""
    if issubclass(cls, tuple) and is_record(cls) and cls.__reduce__ is object.__reduce__:

        def __reduce__(self: Any) -> tuple[Any, ...]:
            return type(self)._make, (tuple(self),), getattr(self, "__dict__", None) or None

        _add_method(cls, __reduce__)


def _add_method(cls: type, method: Any) -> None:
    method.__qualname__ = f"{cls.__qualname__}.{method.__name__}"
    setattr(cls, method.__name__, method)
