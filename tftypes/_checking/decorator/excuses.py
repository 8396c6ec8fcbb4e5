"""Calls that break their annotations and are right all the same, because Python or a framework expects them to work."""

import operator
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from inspect import unwrap
from traceback import walk_stack
from types import FrameType
from typing import Any

from tftypes._checking.general.clash import Clash
from tftypes._checking.general.wording import describe_clash
from tftypes._checking.generated.callers import calling_frame, module_of
from tftypes._frameworks import is_tensor
from tftypes._frameworks.base import loaded
from tftypes._frameworks.jax import JAX, unflatteners
from tftypes._frameworks.tensorflow_internals import COMPOSITE_MARK
from tftypes._frameworks.tensors import framework_of
from tftypes._frameworks.torch import TORCH
from tftypes._frameworks.torch_internals import pytree_nodes
from tftypes._specs.nests import is_jax_node

_REBUILDING_IN_CPP = frozenset({"equinox", "jax"})
_PYTREE_PACKAGES = _REBUILDING_IN_CPP | {"flax", "keras", "optax", "optree", "orbax", "tensorflow", "torch", "tree"}
_REPLACING = ("replace", "_replace", "__replace__", "evolve")


def is_other_operand(method: str, clash: Clash) -> bool:
    """Python offers an operator method any operand, as in `x == None`, and the method may answer NotImplemented."""
    is_operator = method.startswith("__") and (hasattr(operator, method) or hasattr(operator, f"__{method[3:]}"))
    is_binary = is_operator and not method.endswith(("item__", "call__"))
    return is_binary and clash.reason == "type" and clash.site.path[0] is None and clash.site.path[2]


def is_rebuilding(built: Any, fields: list[Any], clash: Clash, from_jax: set[str]) -> bool:
    """Whether a framework is rebuilding a record, with batched arrays, specs or placeholders for its fields.

    `built` is the instance, or for `__new__` its class. A function that jax has compiled rebuilds its first result
    from Python, and later ones from C++, which leaves no frame. They fail alike, so `from_jax` keeps the messages.
    """
    cls = built if isinstance(built, type) else type(built)
    tensors = {type(one) for one in fields if is_tensor(one)}
    is_pytree = is_jax_node(built) or (issubclass(cls, tuple) and bool(loaded("jax", "Array")))
    may_be_compiled = is_pytree and all(framework_of(one) is JAX and not JAX.is_traced_class(one) for one in tensors)
    message = describe_clash(clash) if may_be_compiled else ""
    if message in from_jax or (is_pytree and clash.reason == "type" and all(map(_describes_a_leaf, fields))):
        return True
    frame = _requester(built, cls)
    if _package_of(frame) in _REBUILDING_IN_CPP:  # Unless it was handed the class to call, as in `vmap(Point)`.
        is_excused = is_pytree and all(_unbound(one) is not cls for one in frame.f_locals.values())
    elif _package_of(frame) in _PYTREE_PACKAGES:
        is_excused = is_pytree or _is_container(cls)
    else:  # A treedef's `unflatten` leaves no frame either. A torch tensor's is another thing.
        names = (*frame.f_code.co_names, *frame.f_locals)
        is_excused = is_pytree and "unflatten" in names and TORCH not in map(framework_of, tensors)
    is_excused = is_excused or _is_unflattening(frame)
    if is_excused and may_be_compiled:
        from_jax.add(message)
    return is_excused


def _unbound(function: Any) -> Any:
    return function.func if type(function) is partial else function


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
    marks = ("__dataclass_fields__", "__attrs_attrs__", "__tf_flatten__", COMPOSITE_MARK, "tree_flatten")
    is_registered = cls in pytree_nodes()
    return is_registered or issubclass(cls, (Mapping, Sequence)) or any(hasattr(cls, mark) for mark in marks)


def _is_unflattening(frame: FrameType) -> bool:
    """Whether a function that rebuilds pytrees is at work: one that is named or registered so, or that optree calls."""
    if "unflatten" in frame.f_code.co_name or _package_of(frame.f_back or frame) == "optree":
        return True
    registered = [*unflatteners(), *[entry.unflatten_fn for entry in list(pytree_nodes().values())]]
    codes = {id(getattr(unwrap(_unbound(one)), "__code__", None)) for one in registered}
    return any(id(one.f_code) in codes for one, _ in walk_stack(sys._getframe()))


def _describes_a_leaf(field: Any) -> bool:
    """As in `in_axes=Point(0, None)`, or a record of shardings."""
    return field is None or type(field) is int or (type(field).__module__.startswith("jax") and not is_tensor(field))
