"""What `@checked` does with each kind of thing that it can stand on."""

import functools
import inspect
from collections.abc import Iterator, Sequence
from types import CodeType, FunctionType
from typing import Any

from tftypes._checking import check
from tftypes._checking.call import Call
from tftypes._checking.callers import body_of
from tftypes._checking.wrapper import call_of, is_wrapper, wrap
from tftypes._frameworks.base import loaded
from tftypes._specs.functions import AnnotatedFunction, FunctionForms, UndefinedNameError
from tftypes._specs.parser import Parser
from tftypes._specs.records import attributes_of, is_typed_dict, own_variables
from tftypes._types.errors import AnnotationError


def decorate(target: Any, input_signature: Sequence[Any] | None = None, owner: type | None = None) -> Any:
    """The checked form of the target. A function that has nothing to check comes back as it is."""
    if getattr(target, "__no_type_check__", False):
        return target
    if isinstance(target, type):
        if input_signature is not None:
            raise AnnotationError(f"input_signature is for functions, and {target.__name__} is a class")
        return _decorate_class(target)
    if isinstance(target, (staticmethod, classmethod)):
        inner = decorate(target.__func__, input_signature, owner)
        return target if inner is target.__func__ else type(target)(inner)
    if isinstance(target, property):
        return _decorate_property(target, owner)
    if isinstance(target, functools.cached_property):
        target.func = decorate(target.func, None, owner)
        return target
    if _is_tf_function(target):
        # In place, so that it stays a tf.function that can be traced and saved.
        if decorate(target.python_function, input_signature, owner) is not target.python_function:
            target._decorate(lambda function: decorate(function, input_signature, owner))
        return target
    if not callable(target) or not hasattr(inspect.unwrap(target), "__code__"):
        raise AnnotationError(f"@checked needs a function or a class, not {type(target).__name__}")
    return _decorate_function(target, input_signature, owner)


def _is_tf_function(target: Any) -> bool:
    return isinstance(target, loaded("tensorflow.python.eager.polymorphic_function.polymorphic_function", "Function"))


def _decorate_function(target: Any, input_signature: Sequence[Any] | None, owner: type | None) -> Any:
    if is_wrapper(target) and input_signature is None:
        function = call_of(target).function
        function.owner = function.owner or owner
        return target
    function = AnnotatedFunction(target, owner)
    parsed = _parse_early(function)
    uses_check = _uses_check(function.inner)
    has_attributes = owner is not None and function.inner.__name__ != "__new__" and function.is_constructor
    is_needed = uses_check or input_signature is not None or (has_attributes and owner and _has_our_attributes(owner))
    if parsed is not None and parsed.is_empty and not is_needed:
        return target
    call = Call(function, parsed, input_signature, body_of(function.inner.__code__) if uses_check else None)
    if parsed is not None:
        call.signature_forms(parsed)
    return wrap(target, call)


def _parse_early(function: AnnotatedFunction) -> FunctionForms | None:
    """The forms, or None if they use a name that may be defined by the first call."""
    try:
        parsed = function.parse()
    except UndefinedNameError:
        return None
    if parsed.unresolved:
        return None
    function.release_frames()
    return parsed


def _uses_check(function: Any) -> bool:
    """Whether the body names `check`, under any alias. Only such a body pays for sharing its sizes."""
    names = {name for code in _nested_code(function.__code__) for name in code.co_names}
    if "check" in names or any(function.__globals__.get(name) is check for name in names):
        return True
    return any(_holds(cell, check) for cell in function.__closure__ or ())


def _holds(cell: Any, value: object) -> bool:
    try:
        return cell.cell_contents is value
    except ValueError:  # Not assigned yet.
        return False


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)


def _decorate_property(target: property, owner: type | None) -> property:
    for accessor, replace in (("fget", "getter"), ("fset", "setter"), ("fdel", "deleter")):
        function = getattr(target, accessor)
        if isinstance(function, FunctionType) and (wrapper := decorate(function, None, owner)) is not function:
            target = getattr(target, replace)(wrapper)
    return target


def _decorate_class(cls: type) -> type:
    if is_typed_dict(cls):
        raise AnnotationError(
            f"{cls.__name__} is a TypedDict, which has no constructor: it is checked where it is used"
        )
    if "__init__" not in vars(cls) and not issubclass(cls, tuple) and _has_our_attributes(cls):
        _prepare_for_dataclass(cls)
    for name, member in list(vars(cls).items()):
        if _is_method(member):
            replacement = decorate(member, None, cls)
            if replacement is not member:
                setattr(cls, name, replacement)
        elif isinstance(getattr(member, "__dict__", {}).get("__wrapped__"), FunctionType):
            _warn_if_unchecked(member, cls)
    return cls


def _is_method(member: Any) -> bool:
    if isinstance(member, (staticmethod, classmethod)):
        return isinstance(member.__func__, FunctionType)
    if isinstance(member, FunctionType):
        return member.__name__ != "__annotate__" and hasattr(inspect.unwrap(member), "__code__")
    return isinstance(member, (property, functools.cached_property)) or _is_tf_function(member)


def _warn_if_unchecked(member: Any, cls: type) -> None:
    """A method under a decorator such as `jax.jit` is an object that we cannot replace without losing its features."""
    function = AnnotatedFunction(member, cls)
    parsed = _parse_early(function)
    is_checked = is_wrapper(inspect.unwrap(member, stop=is_wrapper))
    if not is_checked and parsed is not None and not parsed.is_empty:
        function.warn("the class's @checked cannot reach this method; put @checked beneath its other decorator")


def _has_our_attributes(cls: type) -> bool:
    parser = Parser()
    try:
        return bool(parser.fields(cls, attributes_of(cls, own_variables(cls))) or parser.unresolved)
    except AnnotationError:
        if parser.unresolved:
            return True
        raise


def _prepare_for_dataclass(cls: Any) -> None:
    """With `@dataclass` above `@checked` there is no constructor yet, but it will call `__post_init__`."""
    if "__post_init__" in vars(cls):
        return
    inherited = getattr(cls, "__post_init__", None)

    def __post_init__(self: Any, *init_only: Any) -> None:
        if inherited is not None:
            inherited(self, *init_only)

    __post_init__.__qualname__ = f"{cls.__qualname__}.__post_init__"
    cls.__post_init__ = __post_init__
