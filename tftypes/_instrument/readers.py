"""Decorators that read or compile a function, and so must be given the function that its author wrote."""

import functools
import linecache
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

from tftypes._checking.decorator.targets import decorate, nested_code, warn_if_annotated
from tftypes._checking.decorator.wrapper import is_wrapper

HOOK_MARK = "__numba__"  # Set on the hook's wrappers. To numba it names the attribute that holds the real function.
COMPILED = "another decorator reads or compiles it"

_COMPILERS = ("cupyx.jit.", "numba.", "taichi.", "torch.jit.", "triton.", "warp.")
_READING = frozenset({"__closure__", "__globals__", "Bytecode", "co_code", "co_consts", "get_instructions"})


class Mark(str):
    """The value of `HOOK_MARK`. numba tests its truth just before it takes the function, wherever it was called."""

    function: Any

    def __bool__(self) -> bool:
        warn_if_annotated(self.function, None, COMPILED)
        return True


def mark_as_hooked(wrapper: Any) -> None:
    """Lead numba past the wrapper, with a warning."""
    mark = Mark("__wrapped__")
    mark.function = wrapper.__wrapped__
    setattr(wrapper, HOOK_MARK, mark)


def is_compiler(thing: Any) -> bool:
    """Whether a function, a class or an object belongs to a library that compiles Python."""
    owner = thing if isinstance(thing, (FunctionType, type)) else type(thing)
    return f"{owner.__module__}.".startswith(_COMPILERS)


def guard(decorator: Any) -> Any:
    """What rewritten code calls in the place of a decorator: itself, unless it reads its function."""
    inner = decorator
    while type(inner) is functools.partial:
        inner = inner.func
    if not (is_compiler(inner) or _reads_code(inner)):
        return decorator

    def give_original(function: Any, /, *arguments: Any, **options: Any) -> Any:
        original = _as_written(function)
        result = decorator(original, *arguments, **options)
        if original is function:
            return result
        if isinstance(result, FunctionType) and not is_compiler(inner) and (checked := decorate(result)) is not result:
            return checked
        warn_if_annotated(original, None, COMPILED)
        return result

    return give_original


def _reads_code(decorator: Any) -> bool:
    function = decorator.__init__ if isinstance(decorator, type) else decorator  # type: ignore[misc]
    codes = nested_code(function.__code__) if isinstance(function, FunctionType) else ()
    return any(not _READING.isdisjoint(code.co_names) for code in codes)


def without_wrapper(wrapper: Any) -> Any:
    """The function beneath, with the marks that decorators such as `abstractmethod` have left on the wrapper."""
    marks = {name: mark for name, mark in vars(wrapper).items() if name not in ("__wrapped__", HOOK_MARK)}
    vars(wrapper.__wrapped__).update(marks)
    return wrapper.__wrapped__


def _as_written(function: Any) -> Any:
    """The function without the hook's wrapper, and without the hook's decorators on the functions inside it."""
    if is_wrapper(function) and hasattr(function, HOOK_MARK):
        function = without_wrapper(function)
    if isinstance(function, FunctionType) and any(
        "__import__" in one.co_names for one in nested_code(function.__code__)
    ):
        function.__code__ = _compiled_again(function.__code__)
    return function


def _compiled_again(code: CodeType) -> CodeType:
    with suppress(SyntaxError):  # A notebook's cell may not compile by itself.
        module = compile("".join(linecache.getlines(code.co_filename)), code.co_filename, "exec", dont_inherit=True)
        for one in nested_code(module):
            if (one.co_qualname, one.co_firstlineno) == (code.co_qualname, code.co_firstlineno):
                return one
    return code
