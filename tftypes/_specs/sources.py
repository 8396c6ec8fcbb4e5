"""Reading the annotations that functions and classes declare, on every Python version."""

import ast
import inspect
import re
import sys
import textwrap
from collections.abc import Iterable, Mapping
from types import FrameType, FunctionType
from typing import Any
from weakref import WeakKeyDictionary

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
        except NameError:  # Evaluation is deferred, and all or nothing.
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
    enclosed = closure_of(function) | closure_of(getattr(function, "__annotate__", None))
    return (parameter_scope(function), *enclosing, enclosed, getattr(function, "__globals__", module_scope(function)))


def class_scopes(cls: type) -> Scopes:
    """The names that a class's annotations can see. As in `typing.get_type_hints`, a field hides no global."""
    frames = defining_frames(cls)
    if frames:
        texts = [*annotations_of(cls).values(), *annotations_in_methods(cls).values()]
        _class_locals[cls] = names_used(texts, tuple(frame.f_locals for frame in frames))
    return (parameter_scope(cls), {cls.__name__: cls}, _class_locals.get(cls, {}), module_scope(cls), vars(cls))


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
    found: dict[str, str] = {}
    for member in vars(cls).values():
        method = inspect.unwrap(member) if isinstance(member, FunctionType) else None
        if not isinstance(method, FunctionType) or not method.__code__.co_argcount:
            continue
        try:
            body = ast.parse("if 1:\n" + textwrap.indent(inspect.getsource(method), " "))
        except (OSError, SyntaxError):  # No source, as for generated methods; or a lambda's part of a line.
            continue
        instance = method.__code__.co_varnames[0]
        for node in ast.walk(body):
            match node:
                case ast.AnnAssign(target=ast.Attribute(value=ast.Name(id=name), attr=attribute)) if name == instance:
                    found.setdefault(attribute, ast.unparse(node.annotation))
    return found
