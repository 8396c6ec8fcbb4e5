"""Who is calling: the running checked bodies whose sizes `check` may share."""

import os
import sys
import threading
from types import CodeType, FrameType
from typing import Any

from tftypes._checking.generated.evidence import SharedSizes
from tftypes._frameworks import torch_internals
from tftypes._frameworks.tensorflow_internals import AUTOGRAPH
from tftypes._specs.sources import last_line
from tftypes._types.compilers import hidden_from_autograph, run_while_compiling

_TRANSPARENT_MODULES = ("tftypes.", AUTOGRAPH, torch_internals.DYNAMO)

# Where a function's body is: its file, first and last lines, and name; and its code's `id`.
Body = tuple[str, int, int, str, int]


class _Stack:
    def __init__(self) -> None:
        # Linked: `(function name, body, sizes, rest)`. torch.compile 2.8 would read a class's default.
        self.top: Any = None


class _Running(threading.local):
    """Not a ContextVar, which breaks torch.compile's graph. Compiled code would lose a write to the local itself."""

    def __init__(self) -> None:
        self.stack = _Stack()


running = _Running()


def body_of(code: CodeType) -> Body:
    """Where a function's body is."""
    return code.co_filename, code.co_firstlineno, last_line(code), code.co_name, id(code)


@hidden_from_autograph
def push(name: str, body: Body, sizes: SharedSizes | None) -> None:
    """Note that a checked body starts to run, or resumes."""
    if torch_internals.is_compiling():
        torch_internals.set_attribute(running.stack, "top", (name, body, sizes, running.stack.top))
    else:
        running.stack.top = (name, body, sizes, running.stack.top)


@hidden_from_autograph
def pop() -> None:
    """Note that the innermost checked body has ended, or is suspended."""
    if torch_internals.is_compiling():
        torch_internals.set_attribute(running.stack, "top", running.stack.top[3])
    else:
        running.stack.top = running.stack.top[3]


def enclosing_call() -> tuple[str, SharedSizes | None]:
    """The name and sizes of the checked call in whose body `check` was written. A helper's variables are its own."""
    entry = running.stack.top
    while entry is not None:
        name, body, sizes, entry = entry
        if _traced_caller_is_in(body) if torch_internals.is_compiling() else _caller_is_in(body):
            return ("check", None) if sizes is None else (name, sizes)
    return "check", None


def _caller_is_in(body: Body) -> bool:
    filename, first, last, name, _ = body
    frame = calling_frame()
    code = frame.f_code
    if "__autograph_generated_file" in code.co_filename:
        return f"tf__{name}" in code.co_qualname.split(".")
    return code.co_filename == filename and first <= frame.f_lineno <= last


@run_while_compiling
def _traced_caller_is_in(body: Body) -> bool:
    filename, line = torch_internals.traced_caller(
        outside=__file__.removesuffix(os.path.join("generated", "callers.py"))
    )
    return filename == body[0] and body[1] <= line <= body[2]


def calling_frame(start: FrameType | None = None) -> FrameType:
    """The nearest frame that is neither ours nor a compiler's."""
    frame = start or sys._getframe(1)
    while frame.f_back is not None and _is_transparent(frame):
        frame = frame.f_back
    return frame


def _is_transparent(frame: FrameType) -> bool:
    code = frame.f_code
    is_wrapper = code.co_filename.startswith("<tftypes ") or "tf__checked_" in code.co_qualname
    return is_wrapper or module_of(frame).startswith(_TRANSPARENT_MODULES)


def module_of(frame: FrameType) -> str:
    """The name of the module whose code a frame runs."""
    return str(frame.f_globals.get("__name__", ""))
