"""What code needs to run under torch's compilers, and all else that we use of torch's private names."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from types import CodeType
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from tftypes._frameworks.base import (
    Sizes,
    loaded,
)
from tftypes._types.compilers import run_while_compiling

_Result = TypeVar("_Result")

DYNAMO = "torch._dynamo."
COMPILED_CHILD = "_orig_mod"
# Where a module keeps these. Its public iterators leave out None, and whatever it holds twice.
PARAMETERS, BUFFERS, CHILDREN = "_parameters", "_buffers", "_modules"

# Every checked call asks this, so it is torch's own function once torch is loaded, and until then one that gives False.
is_compiling: Callable[[], bool] = bool
_not_compiled_alone: WeakKeyDictionary[Callable[..., Any], bool] = WeakKeyDictionary()
_is_up_to_date = False
_modules = sys.modules
# Before 2.7 torch compiles what a skipped function calls. This tells whether it is about to.
_swap_compiler: Callable[[Any], Any] | None = None
_seen: list[bool] = []  # torch compiles under a lock.


@run_while_compiling
def watch_compiler() -> None:
    """Connect `is_compiling` and apply `never_compile_alone`, if torch has been imported by now."""
    global is_compiling, _is_up_to_date
    if _is_up_to_date or "torch" not in _modules:
        return
    # The second is its name before 2.3.
    is_compiling = loaded("torch.compiler", "is_dynamo_compiling") or loaded("torch._utils", "is_compiling") or bool
    if frames := loaded("torch._C._dynamo", "eval_frame"):
        _is_up_to_date = not getattr(_modules["torch"].__spec__, "_initializing", False)
        with suppress(KeyError):  # None is left.
            while True:
                function, nor_callees = _not_compiled_alone.popitem()
                _skip(frames, function.__code__, nor_callees)


def _skip(frames: Any, code: CodeType, with_callees: bool) -> None:
    global _swap_compiler
    if all(hasattr(frames, name) for name in ("set_code_exec_strategy", "_FrameAction", "_FrameExecStrategy")):
        skip, default = frames._FrameAction.SKIP, frames._FrameAction.DEFAULT
        frames.set_code_exec_strategy(code, frames._FrameExecStrategy(skip, skip if with_callees else default))
    elif hasattr(frames, "skip_code") and hasattr(frames, "set_eval_frame"):
        frames.skip_code(code)
        _swap_compiler = frames.set_eval_frame


def never_compile_alone(*functions: Callable[..., Any], nor_callees: bool = True) -> None:
    """After a graph break, torch compiles each function that it meets. It should just run these."""
    global _is_up_to_date
    _not_compiled_alone.update(dict.fromkeys(functions, nor_callees))
    _is_up_to_date = False
    watch_compiler()


def must_leave_graph() -> bool:
    """Whether a torch.compile that cannot trace our checks is at work. They then run through `outside_graph`."""
    if is_compiling():
        return not _can_trace_checks()
    if _swap_compiler is None:
        return False
    compiler = _swap_compiler(None)
    _swap_compiler(compiler)
    return bool(compiler)


@run_while_compiling
def _can_trace_checks() -> bool:
    symbols = "torch.fx.experimental.symbolic_shapes"
    sees_symbols = _has(symbols, "guard_or_false") or (
        _has(symbols, "has_hint") and _has("torch._dynamo.comptime", "comptime")
    )
    return not is_older_than(2, 7) and sees_symbols and _has("torch._guards", "TracingContext")


def outside_graph(function: Callable[..., _Result], *arguments: Any) -> _Result:
    """End the graph that torch.compile is tracing, and call the function as plain Python."""
    result: _Result = sys.modules["torch._dynamo"].disable(function)(*arguments)
    return result


def set_attribute(holder: object, name: str, value: object) -> None:
    """`setattr`, for our own bookkeeping. torch.compile forbids a plain one inside `checkpoint` and `cond`."""
    if must_leave_graph():
        outside_graph(_set_attribute, holder, name, value)
    elif is_compiling() and _has("torch._dynamo.utils", "_disable_side_effect_safety_checks_for_current_subtracer"):
        allow = sys.modules["torch._dynamo.utils"]._disable_side_effect_safety_checks_for_current_subtracer
        allow(_set_attribute, holder, name, value)
    else:
        setattr(holder, name, value)


@run_while_compiling
def _has(module: str, name: str) -> bool:
    return hasattr(sys.modules.get(module), name)


@run_while_compiling
def is_older_than(major: int, minor: int) -> bool:
    """Whether the torch that is loaded came before that release."""
    return tuple(map(int, sys.modules["torch"].__version__.split(".")[:2])) < (major, minor)


def _set_attribute(holder: object, name: str, value: object) -> None:
    setattr(holder, name, value)


def traced_isinstance(value: object, kinds: Any) -> bool:
    """`isinstance` under torch.compile, which from 2.14 will not ask a metaclass about a tensor."""
    return _derives(type(value), kinds) if isinstance(value, sys.modules["torch"].Tensor) else isinstance(value, kinds)


@run_while_compiling
def _derives(cls: type, kinds: Any) -> bool:
    return issubclass(cls, kinds)


def is_placeholder(value: object) -> bool:
    """Whether `torch.fx` is tracing with this value, which stands for anything and has no dtype or shape."""
    return isinstance(value, loaded("torch.fx", "Proxy"))


def is_container(value: object, kind: type) -> bool:
    """Whether the value is a module that serves as this kind of sequence or mapping, though it is not one."""
    names = ("ModuleDict", "ParameterDict") if kind is Mapping else ("ModuleList", "ParameterList", "Sequential")
    return kind in (Mapping, Sequence) and isinstance(value, tuple([loaded("torch.nn", name) for name in names]))


def is_recording() -> bool:
    """Whether `torch.jit.trace` is running, under which reading a size's value would fix it in the trace."""
    return bool((loaded("torch.jit", "is_tracing") or bool)())


def traced_sizes(shape: Any) -> Sizes:
    """Sizes under `torch.compile`. Comparing a symbol adds a guard; one that depends on data is unknown."""
    symbols = sys.modules["torch.fx.experimental.symbolic_shapes"]
    if not _has("torch.fx.experimental.symbolic_shapes", "guard_or_false"):  # Before 2.8.
        return tuple([size if _has_a_value(size) else None for size in shape])
    guard_or_false = symbols.guard_or_false
    return tuple([size if guard_or_false(size != 1) or guard_or_false(size == 1) else None for size in shape])


def _has_a_value(size: Any) -> bool:
    """torch's own test cannot be traced, so it is run beside the trace, where it reads this frame's `size`."""
    sys.modules["torch._dynamo.comptime"].comptime(_look_at_size)
    return _what_was_seen()


def _look_at_size(context: Any) -> None:
    size = context.get_local("size")
    has_hint = sys.modules["torch.fx.experimental.symbolic_shapes"].has_hint
    _seen[:] = [size.is_python_constant() or has_hint(size.as_fake())]


@run_while_compiling
def _what_was_seen() -> bool:
    return _seen[0]


def traced_caller(outside: str) -> tuple[str, int]:
    """The file and line that `torch.compile` is tracing, leaving out the files in one folder."""
    frames = sys.modules["torch._guards"].TracingContext.extract_stack()
    return next(((one.filename, one.lineno) for one in frames[::-1] if not one.filename.startswith(outside)), ("", 0))


def is_transformed(tensor: Any) -> bool:
    """Whether this is a tensor inside `torch.vmap` or `torch.func.grad`, whose class is the ordinary one."""
    test = loaded("torch._C._functorch", "is_functorch_wrapped_tensor")
    return bool(test and test(tensor))


def is_fake_class(cls: type) -> bool:
    fake = loaded("torch._subclasses.fake_tensor", "FakeTensor")
    return issubclass(cls, (fake, loaded("torch._subclasses.functional_tensor", "FunctionalTensor")))


def is_implicit_zeros(tensor: Any) -> bool:
    """Whether this is autograd's tensor of zeros, which has no memory."""
    return bool(tensor._is_zerotensor())


def uncompiled(module: Any) -> Any:
    """The module that `torch.compile` was given for this one. Anything else stays as it is."""
    is_compiled = isinstance(module, loaded("torch._dynamo.eval_frame", "OptimizedModule"))
    return getattr(module, COMPILED_CHILD) if is_compiled else module


def module_parts(stored: dict[str, Any]) -> dict[str, Any]:
    """A module's stored attributes as its users see them: with its tables spread out, and without its hooks."""
    for table in PARAMETERS, BUFFERS, CHILDREN:
        stored |= stored.pop(table)
    return {name: part for name, part in stored.items() if not name.endswith(("_hooks", "_kwargs", "_called"))}


def split_factor(placement: Any) -> int:
    """The number of blocks of which a DTensor's placement takes a share. Only FSDP2's strided one has several."""
    return int(getattr(placement, "split_factor", 1))


def has_hooks(module: Any) -> bool:
    return bool(module._forward_hooks or module._forward_pre_hooks)


def pytree_nodes() -> Mapping[type, Any]:
    """The classes that torch can take apart, each with its `flatten_fn` and `unflatten_fn`."""
    return getattr(sys.modules.get("torch.utils._pytree"), "SUPPORTED_NODES", {})


watch_compiler()
