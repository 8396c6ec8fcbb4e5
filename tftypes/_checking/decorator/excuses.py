"""Calls that break their annotations and are right all the same, because Python or a framework expects them to work."""

import dis
import operator
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from types import CodeType, FrameType
from typing import Any, get_origin

from tftypes._checking.general.clash import Clash
from tftypes._checking.generated.callers import calling_frame, module_of
from tftypes._frameworks import is_tensor
from tftypes._frameworks.base import loaded
from tftypes._frameworks.jax import JAX
from tftypes._frameworks.tensors import framework_of
from tftypes._specs.nests import is_jax_node

_REBUILDING_IN_CPP = frozenset({"equinox", "jax"})
_PYTREE_PACKAGES = _REBUILDING_IN_CPP | {"flax", "keras", "optax", "optree", "orbax", "tensorflow", "torch", "tree"}
_REPLACING = ("replace", "_replace", "__replace__", "evolve")


def is_other_operand(method: str, clash: Clash) -> bool:
    """Python offers an operator method any operand, as in `x == None`, and the method may answer NotImplemented."""
    is_operator = method.startswith("__") and (hasattr(operator, method) or hasattr(operator, f"__{method[3:]}"))
    is_binary = is_operator and not method.endswith(("item__", "call__"))
    return is_binary and clash.reason == "type" and clash.site.path[0] is None and clash.site.path[2]


class Rebuilding:
    """A framework that maps over a record rebuilds it, with batched arrays, specs or placeholders for its fields."""

    def __init__(self) -> None:
        self._by_jax = False
        self._builders: set[CodeType] = set()  # jax later calls these from C++, where nothing tells what they are.

    def is_happening(self, built: Any, fields: list[Any], clash: Clash) -> bool:
        """Whether this call of a constructor is such a one. `built` is the instance, or for `__new__` its class."""
        cls = built if isinstance(built, type) else type(built)
        frame = _requester(built, cls)
        package = _package_of(frame)
        is_jax_pytree = is_jax_node(built) or (issubclass(cls, tuple) and bool(loaded("jax", "Array")))
        if frame.f_code in self._builders or _is_unflattening(frame):
            self._builders.add(frame.f_code)
            self._by_jax = self._by_jax or is_jax_pytree
            return True
        if package in _REBUILDING_IN_CPP:  # Here Python code that calls the class does so for the user.
            self._by_jax = is_jax_pytree
            return is_jax_pytree and _callee(frame) is not cls
        if package in _PYTREE_PACKAGES:
            return is_jax_pytree or _is_container(cls)
        if is_jax_pytree and clash.reason == "type" and all(map(_describes_a_leaf, fields)):
            return True
        # A function that jax has compiled rebuilds its result from C++, so the nearest frame is its caller's.
        are_jax_arrays = all(framework_of(type(field)) is JAX for field in fields if is_tensor(field))
        return self._by_jax and are_jax_arrays and not _is_calling_a_class(frame)


def _package_of(frame: FrameType) -> str:
    return module_of(frame).partition(".")[0]


def _requester(built: Any, cls: type) -> FrameType:
    """The frame that asked for the instance, past metaclasses, other constructors and the likes of `replace`."""
    frame = calling_frame()
    while frame.f_back is not None and _only_builds(frame, built, cls):
        frame = calling_frame(frame.f_back)
    return frame


def _only_builds(frame: FrameType, built: Any, cls: type) -> bool:
    code = frame.f_code
    if "unflatten" in code.co_name:
        return False
    first = frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None
    if first is cls:
        return code.co_name in ("__call__", "__new__") or _package_of(frame) in _PYTREE_PACKAGES
    if code.co_name in _REPLACING:
        return type(first) is cls or _package_of(frame) in ("attr", "dataclasses")
    return first is built or module_of(frame) == "typing"


def _is_container(cls: type) -> bool:
    """Whether TensorFlow, torch or their kin could take an instance apart. A layer or a plain object is a leaf."""
    marks = ("__dataclass_fields__", "__attrs_attrs__", "__tf_flatten__", "_type_spec", "tree_flatten")
    is_registered = cls in loaded("torch.utils._pytree", "SUPPORTED_NODES")
    return is_registered or issubclass(cls, (Mapping, Sequence)) or any(hasattr(cls, mark) for mark in marks)


def _is_unflattening(frame: FrameType) -> bool:
    """Whether this is the function that rebuilds a pytree, by its name or, as it may be a lambda, by its caller's."""
    caller = frame.f_back
    if "unflatten" in frame.f_code.co_name:
        return True
    if caller is None or _package_of(frame) in _PYTREE_PACKAGES or _package_of(caller) not in _PYTREE_PACKAGES:
        return False
    return any("unflatten" in name for name in _callee_names(caller.f_code, caller.f_lasti)[-1:])


def _describes_a_leaf(field: Any) -> bool:
    """As in `in_axes=Point(0, None)`, or a record of shardings."""
    return field is None or type(field) is int or (type(field).__module__.startswith("jax") and not is_tensor(field))


def _callee(frame: FrameType) -> Any:
    """What the frame is calling, if a dotted name shows that."""
    first, *attributes = _callee_names(frame.f_code, frame.f_lasti) or [""]
    callee = frame.f_locals.get(first, frame.f_globals.get(first))
    for attribute in attributes:
        callee = getattr(callee, "__dict__", {}).get(attribute)
    while isinstance(callee, partial):
        callee = callee.func
    return callee


def _is_calling_a_class(frame: FrameType) -> bool:
    names, callee = _callee_names(frame.f_code, frame.f_lasti), _callee(frame)
    is_class = isinstance(get_origin(callee) or callee, type)
    return is_class or not {"type", "super", "__class__", *_REPLACING}.isdisjoint(names)


@lru_cache(maxsize=256)
def _callee_names(code: CodeType, offset: int) -> list[str]:
    """The dotted name that the call at this offset begins with."""
    before = [one for one in dis.get_instructions(code) if one.offset <= offset and one.positions]
    starts = [(one.positions.lineno, one.positions.col_offset) for one in before if one.positions]
    loads = [one for one, start in zip(before, starts, strict=True) if start == starts[-1] and "LOAD" in one.opname]
    return [one.argval for one in loads if isinstance(one.argval, str)]
