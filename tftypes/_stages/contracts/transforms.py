"""Functions under `vmap` or `grad`, whose annotations are true only beneath that transformation."""

import sys
import warnings
from collections.abc import Callable
from functools import partial, update_wrapper, wraps
from types import CellType, FunctionType, MethodType
from typing import Any

from tftypes._checking import checked
from tftypes._checking.decorator.wrapper import is_wrapper
from tftypes._checking.switch import checks_are_on
from tftypes._frameworks.base import loaded
from tftypes._frameworks.jax import BEHIND_BOUNDARY, BOUNDARY
from tftypes._specs.functions import has_code
from tftypes._specs.sources import closure_of
from tftypes._stages.contracts.instances import layers_of, method_of

_MAX_TRACES_REMEMBERED = 256


def is_mapping(layer: Any) -> bool:
    """Whether this wrapper takes a batch, and gives its function one example."""
    return _is_transform(layer, "vmap") or type(layer).__name__ in ("_VmapWrapper", "_PmapWrapper")


def changes_the_result(layer: Any) -> bool:
    """Whether this wrapper gives a derivative in the place of its function's result."""
    return _is_transform(layer, "grad", "value_and_grad", "jacfwd", "jacrev")


def _is_transform(layer: Any, *names: str) -> bool:
    """Whether a framework's function of such a name made the wrapper. jax hides it in one that filters tracebacks."""
    if not isinstance(layer, FunctionType) or not layer.__globals__.get("__name__", "").startswith(("jax.", "torch.")):
        return False
    maker = layer.__code__.co_qualname.partition(".")[0].lstrip("_")
    return maker in names or (maker == BOUNDARY and _is_transform(closure_of(layer).get(BEHIND_BOUNDARY), *names))


def with_wrapped(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, or for torch 2.1's `vmap`, which does not say what it wraps, a copy that does."""
    if not (isinstance(function, FunctionType) and _is_transform(function, "vmap")) or hasattr(function, "__wrapped__"):
        return function
    inner = closure_of(function).get("func")
    if inner is None:
        return function
    named = with_wrapped(inner)
    return update_wrapper(_with_cell(function, inner, named) or function, named, updated=())


def checked_beneath(function: Any, stage: str) -> Any:
    """The function, with checks around what its wrappers call. The user's own objects stay as they are."""
    if isinstance(function, partial):
        inner = checked_beneath(function.func, stage)
        return function if inner is function.func else partial(inner, *function.args, **function.keywords)
    *wrappers, innermost = layers_of(function)
    is_instance = not has_code(innermost) and method_of(function) is function
    is_transformed = any(is_mapping(one) or changes_the_result(one) for one in wrappers)
    if not (wrappers and (is_instance or is_transformed) and checks_are_on()) or any(map(is_wrapper, wrappers)):
        return function
    method = method_of(innermost)
    if not has_code(method) or (checking := checked(method)) is method:
        return function
    rebuilt = _around(function, innermost, checking if method is innermost else _calling(innermost, method, checking))
    if rebuilt is None:
        message = f"stage {stage!r} is not checked, because a wrapper holds its function: put @checked on that"
        warnings.warn(message, RuntimeWarning, stacklevel=4)
    return rebuilt or function


def _calling(instance: Any, method: Any, checking: Any) -> Callable[..., Any]:
    """A call of the instance. A torch module's or a Keras layer's does more than call the annotated method."""
    if method.__name__ == "__call__":
        return checking  # type: ignore[no-any-return]

    @wraps(method.__func__)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        return self(*args, **kwargs)

    return checked(MethodType(call, instance))


def _around(layer: Any, innermost: Any, replacement: Any) -> Any:
    """A copy of the wrapper that calls the replacement, or None if none can be made."""
    if layer is innermost:
        return replacement
    wrapped = layer.__wrapped__
    inner = _around(wrapped, innermost, replacement)
    if inner is None:
        return None
    if isinstance(layer, FunctionType):
        return _with_cell(layer, wrapped, inner)
    return _TracedFirst(layer, inner) if isinstance(layer, loaded("jax.stages", "Wrapped")) else None


def _with_cell(function: FunctionType, old: Any, new: Any, depth: int = 4) -> FunctionType | None:
    """A copy whose closure has the new value in the place of the old, itself or through a function that it holds."""
    enclosed = closure_of(function)
    changed = {name: new for name, value in enclosed.items() if value is old}
    for name, value in enclosed.items() if depth and not changed else ():
        if isinstance(value, FunctionType) and (inner := _with_cell(value, old, new, depth - 1)):
            changed[name] = inner
    if not changed:
        return None
    pairs = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    cells = tuple(CellType(changed[name]) if name in changed else cell for name, cell in pairs)
    twin = FunctionType(function.__code__, function.__globals__, function.__name__, function.__defaults__, cells)
    twin.__kwdefaults__ = function.__kwdefaults__
    vars(twin).update(vars(function))
    return twin


class _TracedFirst:
    """Runs a jitted function as it is, once a checked copy of it has been traced for such arguments."""

    def __init__(self, jitted: Any, checking: Any) -> None:
        self._jitted = jitted
        self._checking = checking
        self._seen: set[Any] = set()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        jax = sys.modules["jax"]
        leaves, structure = jax.tree.flatten((args, kwargs))
        key = (structure, *[(one.shape, one.dtype) if hasattr(one, "shape") else type(one) for one in leaves])
        if key not in self._seen:
            self._trace(leaves, structure)
            self._seen = {key} | self._seen if len(self._seen) < _MAX_TRACES_REMEMBERED else {key}
        return self._jitted(*args, **kwargs)

    def _trace(self, leaves: list[Any], structure: Any) -> None:
        """Only arrays are traced: any other argument may be static."""

        def run(arrays: list[Any]) -> None:
            traced = iter(arrays)
            args, kwargs = structure.unflatten([next(traced) if hasattr(one, "shape") else one for one in leaves])
            self._checking(*args, **kwargs)

        sys.modules["jax"].eval_shape(run, [one for one in leaves if hasattr(one, "shape")])
