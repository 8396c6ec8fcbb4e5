"""Lets AutoGraph convert a function whose annotations use names that are local to where it was defined."""

import ast
import builtins
import inspect
import textwrap
from types import CellType, FunctionType
from typing import Any

import tensorflow as tf

from tftypes._specs.sources import annotations_of
from tftypes._specs.trees import Unresolved


def converted_if_needed(function: Any, features: Any) -> Any:
    """The function as it is, or already converted if AutoGraph would miss a name in its annotations.

    AutoGraph runs the `def` again, with the function's globals and closure alone, and gives up on a NameError.
    """
    if not isinstance(function, FunctionType) or hasattr(function, "__wrapped__") or "." not in function.__qualname__:
        return function
    code = function.__code__
    visible = {*function.__globals__, *vars(builtins), *code.co_freevars, *code.co_varnames, *code.co_cellvars}
    missing = sorted(_names_in_annotations(function) - visible)
    if not missing or hasattr(function, "autograph_info__"):  # As under `do_not_convert`.
        return function
    # The twin is only for AutoGraph to read. It must never run: its bytecode does not load the added cells.
    closure = (*(function.__closure__ or ()), *[CellType(Unresolved(name, (), {})) for name in missing])
    code = code.replace(co_freevars=(*code.co_freevars, *missing))
    twin = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, closure)
    twin.__kwdefaults__ = function.__kwdefaults__
    autograph: Any = tf.autograph
    try:
        return autograph.to_graph(twin, experimental_optional_features=features)
    except Exception:  # AutoGraph's error has no public class. It will try the function itself, and warn.
        return function


def _names_in_annotations(function: FunctionType) -> set[str]:
    if all(isinstance(annotation, str) for annotation in annotations_of(function).values()):
        return set()
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except (OSError, SyntaxError):  # AutoGraph will say that it has no source.
        return set()
    if not isinstance(definition, ast.FunctionDef):
        return set()
    written = [node.annotation for node in ast.walk(definition.args) if isinstance(node, ast.arg)]
    nodes = [node for annotation in (*written, definition.returns) if annotation for node in ast.walk(annotation)]
    return {node.id for node in nodes if isinstance(node, ast.Name)}
