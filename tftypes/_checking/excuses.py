"""Calls that break their annotations and are right all the same, because Python or a framework expects them to work."""

import dis
import operator
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

from tftypes._checking.callers import calling_frame, module_of
from tftypes._checking.clash import Clash
from tftypes._frameworks import is_tensor
from tftypes._frameworks.base import loaded
from tftypes._frameworks.jax import JAX
from tftypes._frameworks.tensors import framework_of

_PYTREE_PACKAGES = frozenset({"equinox", "flax", "jax", "keras", "optax", "optree", "tensorflow", "torch", "tree"})


def is_other_operand(method: str, clash: Clash) -> bool:
    """Python offers an operator method any operand, as in `x == None`, and the method may answer NotImplemented."""
    is_operator = method.startswith("__") and (hasattr(operator, method) or hasattr(operator, f"__{method[3:]}"))
    is_binary = is_operator and not method.endswith(("item__", "call__"))
    return is_binary and clash.reason == "type" and clash.site.path[0] is None and clash.site.path[2]


class Rebuilding:
    """A framework that maps over a record rebuilds it, with batched arrays, specs or placeholders for its fields."""

    def __init__(self) -> None:
        self._by_jax = False

    def is_happening(self, fields: tuple[Any, ...]) -> bool:
        """Whether this call of a constructor is such a one."""
        frame = calling_frame()
        package = module_of(frame).partition(".")[0]
        if package in _PYTREE_PACKAGES or "unflatten" in frame.f_code.co_name:
            self._by_jax = self._by_jax or package == "jax"
            return True
        if loaded("jax", "Array") and fields and all(map(_describes_a_leaf, fields)):
            return True
        # A function that jax has compiled rebuilds its result from C++, so the nearest frame is its caller's.
        are_jax_arrays = all(framework_of(type(field)) is JAX for field in fields if is_tensor(field))
        return self._by_jax and are_jax_arrays and not _is_calling_a_class(frame)


def _describes_a_leaf(field: Any) -> bool:
    """As in `in_axes=Point(0, None)`, or a record of shardings."""
    return field is None or type(field) is int or (type(field).__module__.startswith("jax") and not is_tensor(field))


def _is_calling_a_class(frame: FrameType) -> bool:
    first, *attributes = _callee_names(frame.f_code, frame.f_lasti) or [""]
    callee = frame.f_locals.get(first, frame.f_globals.get(first))
    for attribute in attributes:
        callee = getattr(callee, "__dict__", {}).get(attribute)
    return isinstance(callee, type) or first in ("type", "super") or module_of(frame) == "dataclasses"


@lru_cache(maxsize=256)
def _callee_names(code: CodeType, offset: int) -> list[str]:
    """The dotted name that the call at this offset begins with."""
    before = [one for one in dis.get_instructions(code) if one.offset <= offset and one.positions]
    starts = [(one.positions.lineno, one.positions.col_offset) for one in before if one.positions]
    loads = [one for one, start in zip(before, starts, strict=True) if start == starts[-1] and "LOAD" in one.opname]
    return [one.argval for one in loads if isinstance(one.argval, str)]
