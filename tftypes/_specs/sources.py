"""Reading the annotations that functions and classes declare, on every Python version."""

import ast
import inspect
import linecache
import re
import sys
import textwrap
from collections.abc import Iterable, Mapping
from functools import lru_cache
from types import CodeType, FrameType, FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from tftypes._specs.checker_only import HOOKED
from tftypes._specs.trees import module_scope, parameter_scope

Scopes = tuple[Mapping[str, Any], ...]

# For a class defined in a function: the local names that its annotations use, read while that function ran.
_class_locals: WeakKeyDictionary[type, dict[str, Any]] = WeakKeyDictionary()


def annotations_of(definition: Any) -> dict[str, Any]:
    """The annotations of a function, or of a class without those of its bases. Some may be strings."""
    if sys.version_info >= (3, 14):
        import annotationlib

        try:
            return annotationlib.get_annotations(definition)
        except Exception:  # Evaluation is deferred, and all or nothing. As text, each fails or waits on its own.
            return annotationlib.get_annotations(definition, format=annotationlib.Format.STRING)
    else:
        return inspect.get_annotations(definition)


def signature_without_evaluating(function: Any) -> inspect.Signature:
    """The function's signature, also where its annotations name things that are not defined yet."""
    if sys.version_info >= (3, 14):
        import annotationlib

        return inspect.signature(function, annotation_format=annotationlib.Format.STRING)
    else:
        return inspect.signature(function)


def function_scopes(function: Any, enclosing: Scopes = ()) -> Scopes:
    """The names that a function's annotations can see, innermost first."""
    enclosed = closure_of(function) | _deferred_locals(function)
    in_module = getattr(function, "__globals__", module_scope(function))
    return (parameter_scope(function), *enclosing, enclosed, in_module, HOOKED.get(function.__module__, {}))


def class_scopes(cls: type) -> Scopes:
    """The names that a class's annotations can see. As in `typing.get_type_hints`, a field hides no global."""
    frames = defining_frames(cls)
    if frames:
        texts = [*annotations_of(cls).values(), *annotations_in_methods(cls).values()]
        _class_locals[cls] = names_used(texts, tuple(frame.f_locals for frame in frames))
    local = (parameter_scope(cls), {cls.__name__: cls}, _class_locals.get(cls, {}), _deferred_locals(cls))
    return (*local, module_scope(cls), HOOKED.get(cls.__module__, {}), vars(cls))


def _deferred_locals(definition: Any) -> dict[str, Any]:
    """The local names that Python 3.14 and later keep for evaluating a definition's annotations."""
    enclosed = closure_of(getattr(definition, "__annotate__", None))
    # A named tuple or a TypedDict wraps the function that the compiler wrote.
    written = (one for one in enclosed.values() if isinstance(one, FunctionType) and one.__name__ == "__annotate__")
    return next(map(closure_of, written), enclosed)


def defining_frames(definition: Any) -> list[FrameType]:
    """The running function and class bodies that enclose a definition, innermost first."""
    qualified = getattr(definition, "__qualname__", "")
    frames: dict[str, FrameType] = {}
    frame = inspect.currentframe() if "." in qualified else None
    while frame is not None:
        name = frame.f_code.co_qualname
        if qualified.startswith(f"{name}.") and frame.f_globals.get("__name__") == definition.__module__:
            frames.setdefault(name, frame)
        frame = frame.f_back
    return list(frames.values())


def names_used(annotations: Iterable[Any], scopes: Scopes) -> dict[str, Any]:
    """What the scopes hold for the names in these annotations, so that nothing else in them need be kept alive."""
    names = {name for annotation in annotations for name in re.findall(r"[^\W\d]\w*", str(annotation))}
    return {name: scope[name] for scope in reversed(scopes) for name in names if name in scope}


def closure_of(function: Any) -> dict[str, Any]:
    """The variables that a function takes from the functions around it."""
    if not isinstance(function, FunctionType):
        return {}
    enclosed = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            enclosed[name] = cell.cell_contents
        except ValueError:  # Not assigned yet.
            continue
    return enclosed


def annotations_in_methods(cls: type) -> dict[str, str]:
    """The annotations written as `self.w: ... = ...` in a class's methods. Python keeps them only in the source."""
    methods = [inspect.unwrap(member) for member in vars(cls).values() if isinstance(member, FunctionType)]
    codes = [method.__code__ for method in methods if isinstance(method, FunctionType) and method.__code__.co_argcount]
    return {
        name: text for code in reversed(codes) for name, text in _annotations_in_body(code, code.co_filename).items()
    }


@lru_cache(maxsize=4096)
def _annotations_in_body(code: CodeType, filename: str) -> dict[str, str]:
    """The file is a parameter for the cache's sake: code objects from two files can be equal."""
    instance = code.co_varnames[0]
    text = "".join(linecache.getlines(filename)[code.co_firstlineno - 1 : last_line(code)])
    if not re.search(rf"^\s*{instance}\.\w+\s*:", text, re.MULTILINE):  # Parsing costs far more than looking.
        return {}
    found: dict[str, str] = {}
    for node in ast.walk(ast.parse("if 1:\n" + textwrap.indent(inspect.getsource(code), " "))):
        match node:
            case ast.AnnAssign(target=ast.Attribute(value=ast.Name(id=name), attr=attribute)) if name == instance:
                found.setdefault(attribute, ast.unparse(node.annotation))
    return found


def last_line(code: CodeType) -> int:
    """The last line of a function's source that does anything."""
    return max((end for _, end, _, _ in code.co_positions() if end is not None), default=code.co_firstlineno)
