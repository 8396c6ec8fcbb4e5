"""Turning generated source into functions that debuggers, tracebacks and AutoGraph can read."""

import linecache
from functools import lru_cache
from itertools import count
from types import CodeType, FunctionType
from typing import Any

_serial = count()


@lru_cache(maxsize=4096)
def _compiled(source: str, label: str) -> tuple[CodeType, tuple[Any, ...]]:
    filename = f"<tftypes {label} {next(_serial)}>"
    # An entry with no modification time is never checked against a file.
    return compile(source, filename, "exec"), (len(source), None, source.splitlines(keepends=True), filename)


def define(source: str, name: str, label: str, namespace: dict[str, Any]) -> FunctionType:
    """Run source that defines a function, and give that function. `label` goes into its file name."""
    code, entry = _compiled(source, label)
    linecache.cache[code.co_filename] = entry
    defined: dict[str, FunctionType] = {}
    namespace["__tracebackhide__"] = True  # pytest then shows the caller's line, not ours.
    exec(code, namespace, defined)
    function = defined[name]
    # torch.compile caches by code object, and limits how often it compiles each one.
    function.__code__ = function.__code__.replace()
    return function


def indented(lines: list[str], depth: int) -> str:
    """The lines as one block of source."""
    return "\n".join("    " * depth + line for line in lines)
