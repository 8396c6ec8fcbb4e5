"""Members that a checked class gains, so that copies and pickles of its instances stay checked, and can be made."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from tftypes._checking.decorator.members import add_method, next_in_line
from tftypes._specs.nests import is_jax_node
from tftypes._specs.records import is_record

_PREFIX = "_tftypes_"


def why_sizes_are_lost(instance: Any) -> str:
    """Why the instance cannot keep the sizes that its constructor was given, or nothing if it can."""
    if not hasattr(instance, "__dict__"):
        return "the instance has no __dict__"
    return "jax rebuilds the instance from its fields" if is_record(type(instance)) and is_jax_node(instance) else ""


def keep_sizes_in_copies(cls: type) -> None:
    """A class that says itself what to copy knows nothing of the sizes that we keep in its instances."""
    if hasattr(vars(cls).get("__reduce_ex__"), _PREFIX):
        return
    own = vars(cls).get("__reduce_ex__")

    def __reduce_ex__(self: Any, protocol: int) -> Any:
        reduced = own(self, protocol) if own else next_in_line(cls, self, "__reduce_ex__")(protocol)
        sizes = _sizes_in(getattr(self, "__dict__", None))
        if isinstance(reduced, str) or sizes in ({}, _sizes_in((*reduced, None)[2])):
            return reduced
        return rebuilt, (sizes, *reduced[:2]), *reduced[2:]

    setattr(__reduce_ex__, _PREFIX, True)
    add_method(cls, __reduce_ex__)
    for name in {"__setstate__", "__copy__", "__deepcopy__"} & vars(cls).keys():
        setattr(cls, name, _keeping_sizes(vars(cls)[name], is_in_place=name == "__setstate__"))


def rebuilt(sizes: dict[str, Any], make: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """A new instance that has these sizes. Stored pickles name this."""
    return _with_sizes(make(*arguments), sizes)


def _keeping_sizes(method: Callable[..., Any], is_in_place: bool) -> Callable[..., Any]:
    @functools.wraps(method)
    def keeping(self: Any, *arguments: Any) -> Any:
        sizes = _sizes_in(getattr(self, "__dict__", None)) | _sizes_in(arguments[0] if is_in_place else None)
        result = method(self, *arguments)
        _with_sizes(self if is_in_place else result, sizes)
        return result

    return keeping


def _sizes_in(state: Any) -> dict[str, Any]:
    entries = state.items() if isinstance(state, dict) else ()
    return {name: size for name, size in entries if isinstance(name, str) and name.startswith(_PREFIX)}


def _with_sizes(instance: Any, sizes: dict[str, Any]) -> Any:
    for name, size in sizes.items():
        getattr(instance, "__dict__", {}).setdefault(name, size)
    return instance


def adapt_named_tuple(cls: Any) -> None:
    """`_replace` goes past the constructor, and unpickling would call it, refusing a data loader's batches."""
    if cls.__reduce__ is object.__reduce__:

        def __reduce__(self: Any) -> tuple[Any, ...]:
            return type(self)._make, (tuple(self),), getattr(self, "__dict__", None) or None

        add_method(cls, __reduce__)
    if "_fields" not in vars(cls) or hasattr(cls._replace, "__wrapped__"):
        return
    unchecked = cls._replace
    # torch.compile 2.7 would try to import this made-up module.
    if (generated := inspect.unwrap(cls.__new__).__globals__).get("__name__") == f"namedtuple_{cls.__name__}":
        del generated["__name__"]

    @functools.wraps(unchecked)
    def _replace(self: Any, /, **changes: Any) -> Any:
        if any(name not in cls._fields for name in changes):
            return unchecked(self, **changes)  # It raises.
        values = [changes.get(name, self[at]) for at, name in enumerate(cls._fields)]
        return cls(*values) if type(self) is cls else cls.__new__(type(self), *values)

    for name in {"_replace", "__replace__"} & vars(cls).keys():
        setattr(cls, name, _replace)
