"""Lines of source, and turning them into functions that debuggers, tracebacks and AutoGraph can read."""

import linecache
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from types import CodeType, FunctionType
from typing import Any

from tftypes._frameworks import torch_internals
from tftypes._types.compilers import hidden_from_autograph

GIVE_UP = "raise LookupError"

_MAX_DEPTH = 16  # Python allows 20 blocks inside each other.

PREFIX = "_tftypes_"  # Of our names in a function that has the user's parameters.
KEPT = f"{PREFIX}kept"

_serial = count()


class TooComplexError(Exception):
    """The forms need the general checker."""


class Kept:
    """Holds constants that may not pickle. cloudpickle takes a function's globals along, and gives None for this."""

    def __reduce__(self) -> tuple[Any, ...]:
        return next, (iter([None]),)


class Source:
    """Statements that raise, with any exception, where they are not sure."""

    def __init__(self) -> None:
        self.namespace: dict[str, Any] = {}
        self._constants: dict[int, str] = {}
        self._lines: list[str] = []
        self._failure = GIVE_UP  # In a branch of a union, `break` leads to the next one.
        self._depth = 0
        self._locals = count()

    def emit(self, line: str) -> None:
        self._lines.append("    " * self._depth + line)

    def require(self, condition: str) -> None:
        self.emit(f"if not ({condition}): {self._failure}")

    def local(self, expression: str | None = None) -> str:
        """A new variable."""
        name = f"v{next(self._locals)}"
        if expression is not None:
            self.emit(f"{name} = {expression}")
        return name

    def constant(self, value: object, pickles: bool = False) -> str:
        """Code for an object. Where the namespace has a `Kept`, that holds all but those that are known to pickle."""
        name = self._constants.setdefault(id(value), f"c{len(self._constants)}")
        if KEPT in self.namespace and not pickles:
            setattr(self.namespace[KEPT], name, value)
            return f"{KEPT}.{name}"
        self.namespace[name] = value
        return name

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        if self._depth == _MAX_DEPTH:
            raise TooComplexError
        self.emit(header)
        self._depth += 1
        start = len(self._lines)
        yield
        if len(self._lines) == start:
            self.emit("pass")
        self._depth -= 1

    def start_over(self) -> None:
        """Drop the statements that have not been taken."""
        self._lines, self._depth = [], 0

    def take(self, depth: int) -> str:
        """The statements that were written since the last call, indented."""
        lines, self._lines = self._lines or ["pass"], []
        return indented(lines, depth)

    def function(self, source: str, label: str) -> FunctionType:
        """The function that the source defines, which sees the constants. Compilers leave it as it is."""
        function = define(source, label, self.namespace)
        torch_internals.never_compile_alone(function)
        return hidden_from_autograph(function)


def indented(lines: list[str], depth: int) -> str:
    """The lines as one block of source."""
    return "\n".join("    " * depth + line for line in lines)


def tuple_of(expressions: list[str]) -> str:
    """Code for a tuple of any length."""
    return f"({''.join(f'{one}, ' for one in expressions)})"


@lru_cache(maxsize=4096)
def _compiled(source: str, shown: str, label: str) -> tuple[CodeType, tuple[Any, ...]]:
    filename = f"<tftypes {label} {next(_serial)}>"
    # An entry with no modification time is never checked against a file.
    return compile(source, filename, "exec"), (len(shown), None, shown.splitlines(keepends=True), filename)


def define(source: str, label: str, namespace: dict[str, Any], shown: str = "") -> FunctionType:
    """Run source that defines one function, and give that. `label` goes into its file name.

    Whoever asks for its source gets `shown`, if that is given.
    """
    code, entry = _compiled(source, shown or source, label)
    linecache.cache[code.co_filename] = entry
    defined: dict[str, FunctionType] = {}
    namespace["__tracebackhide__"] = True  # pytest then shows the caller's line, not ours.
    exec(code, namespace, defined)
    [function] = defined.values()
    # torch.compile caches by code object, and limits how often it compiles each one.
    function.__code__ = function.__code__.replace()
    return function
