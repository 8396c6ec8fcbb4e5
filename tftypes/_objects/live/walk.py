"""Finding the objects under a live root, by what they can do and not by their classes."""

import sys
from collections import deque
from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache
from types import BuiltinFunctionType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, cast

from tftypes._frameworks import framework_of, is_tensor
from tftypes._frameworks.base import loaded
from tftypes._frameworks.tensorflow_internals import is_trackable, tracked_children
from tftypes._frameworks.torch_internals import module_parts
from tftypes._objects.calls.functions import RestoredFunction
from tftypes._types.machinery import MAX_CACHED_CLASSES
from tftypes._types.tensors import Variable

_SCALARS = (type(None), bool, int, float, complex, str, bytes, bytearray, range)


class SlotTable(dict[str, dict[int, tuple[Any, Any]]]):
    """An optimizer's slots: by name and by the id of a variable, that variable and its slot. They are no children."""


def is_variable(value: object) -> bool:
    return isinstance(value, Variable)


def is_asset(value: object) -> bool:
    return hasattr(type(value), "asset_path")


def is_leaf(value: object) -> bool:
    """Whether the walk does not look inside it."""
    return is_tensor(value) or _is_leaf_class(cast("Hashable", type(value)))


@lru_cache(MAX_CACHED_CLASSES)
def _is_leaf_class(cls: type) -> bool:
    is_function = issubclass(cls, FunctionType | MethodType | BuiltinFunctionType)
    return is_function or hasattr(cls, "asset_path") or hasattr(cls, "get_concrete_function") or cls is RestoredFunction


def is_passed_over(value: object) -> bool:
    """Plain data, slots, and objects that lead to the whole process."""
    if is_tensor(value):
        return not is_variable(value) and framework_of(type(value)).is_traced(value)
    everything = type, ModuleType, loaded("logging", "Logger"), loaded("tensorflow", "Graph")
    return isinstance(value, (_SCALARS, SlotTable, everything))


def edges_of(value: Any) -> Iterator[tuple[str | None, Any]]:
    """Each part that may hold state, with its name, or None where a graph could not name it."""
    parts = () if is_leaf(value) else _parts(value)
    return ((name, part) for name, part in parts if not is_passed_over(part))


def _parts(value: Any) -> Iterator[tuple[str | None, Any]]:
    if isinstance(value, list | tuple | deque):
        yield from ((name, getattr(value, name)) for name in getattr(value, "_fields", ()))
        yield from ((str(position), item) for position, item in enumerate(value))
    elif isinstance(value, dict | Mapping):
        yield from ((key if isinstance(key, str) else None, item) for key, item in value.items())
    elif isinstance(value, set | frozenset):
        yield from ((None, item) for item in value)
    else:
        yield from _attributes(value).items()


def _attributes(value: Any) -> dict[str, Any]:
    """Stored attributes only: a property may compute anything."""
    found = {name: part for name, part in getattr(value, "__dict__", {}).items() if isinstance(name, str)}
    for cls in type(value).__mro__:
        if "__slots__" in vars(cls):
            slots = (name for name, member in vars(cls).items() if isinstance(member, MemberDescriptorType))
            found |= {name: getattr(value, name, None) for name in slots}
    if is_trackable(value):
        # TensorFlow's objects say what their children are, and keep books that list them all again.
        tensors = {name: part for name, part in found.items() if is_leaf(part)}
        children = tracked_children(value)
        # They leave out a helper of another class, such as the seed generator of Keras's Dropout.
        helpers = {name: part for name, part in found.items() if name not in children and _is_untracked_holder(part)}
        return {**children, **tensors, **helpers}
    if "torch" in sys.modules and isinstance(value, loaded("torch.nn", "Module")):
        return module_parts(found)
    return found


def _is_untracked_holder(value: object) -> bool:
    if is_passed_over(value) or is_trackable(value):
        return False
    return any(map(is_variable, getattr(value, "__dict__", {}).values()))


def objects_under(root: object) -> list[Any]:
    """The root and all that it leads to, breadth first."""
    found, seen = [root], {id(root)}
    for value in found:
        for _, part in edges_of(value):
            if id(part) not in seen:
                seen.add(id(part))
                found.append(part)
    return found


def variables_of(root: object) -> list[Any]:
    return list(filter(is_variable, objects_under(root)))


def slots_of(optimizer: Any, variables: list[Any]) -> Iterator[tuple[Any, str, Any]]:
    """(variable, name, slot variable) for each slot that an object keeps for one of these variables."""
    cls = type(optimizer)
    if hasattr(cls, "get_slot_names") and hasattr(cls, "get_slot"):
        for name in cls.get_slot_names(optimizer):
            for variable in variables:
                try:
                    slot = cls.get_slot(optimizer, variable, name)
                except KeyError:  # Some optimizers raise this where others give None.
                    continue
                if slot is not None:
                    yield variable, name, slot
