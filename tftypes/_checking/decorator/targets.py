"""What `@checked` does with each kind of thing that it can stand on."""

import functools
import inspect
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from types import CodeType, FunctionType, MethodType
from typing import Any, get_overloads

from tftypes._checking.decorator.call import Call
from tftypes._checking.decorator.classes import check_fields_when_built, has_our_attributes
from tftypes._checking.decorator.copies import adapt_named_tuple, keep_sizes_in_copies
from tftypes._checking.decorator.wrapper import call_of, is_wrapper, wrap
from tftypes._checking.values import check
from tftypes._frameworks.tensorflow_internals import decorate_in_place, internal
from tftypes._specs.checker_only import worth_reporting
from tftypes._specs.functions import AnnotatedFunction, FunctionForms, UndefinedNameError, has_code
from tftypes._specs.records import attributes_of, is_record, is_typed_dict, own_variables, parameters_of
from tftypes._specs.sources import closure_of
from tftypes._types.errors import AnnotationError

# What can hold a function, and in which attribute.
_HOLDERS = (((staticmethod, classmethod), "__func__"), (property, "fget"), (functools.cached_property, "func"))
_HELD = "another decorator holds it; put @checked beneath that one"


def decorate(target: Any, input_signature: Sequence[Any] | None = None, owner: type | None = None) -> Any:
    """The checked form of the target. A function that has nothing to check comes back as it is."""
    if getattr(target, "__no_type_check__", False):
        return target
    if isinstance(target, type):
        if input_signature is not None:
            raise AnnotationError(f"input_signature is for functions, and {target.__name__} is a class")
        if is_typed_dict(target):
            raise AnnotationError(
                f"{target.__name__} is a TypedDict, which has no constructor: it is checked where used"
            )
        return _decorate_class(target)
    if isinstance(target, (staticmethod, classmethod)):
        inner = decorate(target.__func__, input_signature, owner)
        return target if inner is target.__func__ else type(target)(inner)
    if isinstance(target, MethodType) and _is_method(target.__func__):
        inner = decorate(target.__func__, input_signature, owner)  # Bound afterwards, so that the checks see `self`.
        return target if inner is target.__func__ else MethodType(inner, target.__self__)
    if isinstance(target, property):
        return _decorate_property(target, owner)
    if isinstance(target, (functools.cached_property, functools.partialmethod)):
        target.func = decorate(target.func, None, owner) if _is_method(target.func) else target.func
        return target
    if isinstance(target, functools.singledispatchmethod):
        for cls, method in list(target.dispatcher.registry.items()):
            target.dispatcher.register(cls, decorate(method, None, owner) if _is_method(method) else method)
        return target
    if isinstance(target, internal("Function")):
        if decorate(target.python_function, input_signature, owner) is not target.python_function:
            decorate_in_place(target, lambda function: decorate(function, input_signature, owner))
        return target
    if not callable(target) or not has_code(target):
        raise AnnotationError(f"@checked needs a function or a class, not {type(target).__name__}")
    return _decorate_function(target, input_signature, owner)


def _decorate_function(target: Any, input_signature: Sequence[Any] | None, owner: type | None) -> Any:
    innermost = inspect.unwrap(target, stop=is_wrapper)
    if is_wrapper(innermost) and input_signature is None:
        function = call_of(innermost).function
        function.owner = function.owner or owner
        return target
    function = AnnotatedFunction(target, owner)
    parsed = _parse_early(function)
    if parsed is not None and input_signature is None and not _needs_checks(function, parsed):
        for overload in get_overloads(function.inner) if isinstance(function.inner, FunctionType) else ():
            warn_if_annotated(overload, owner, "only its overloads have our types; annotate the implementation")
        return target
    call = Call(function, parsed, input_signature, _uses_check(function.inner))
    if parsed is not None:
        call.signature_forms(parsed)
    return wrap(target, call)


def _needs_checks(function: AnnotatedFunction, parsed: FunctionForms) -> bool:
    if not parsed.is_empty or _uses_check(function.inner):
        return True
    sets_attributes = function.is_constructor and function.inner.__name__ != "__new__"
    return sets_attributes and function.owner is not None and has_our_attributes(function.owner)


def has_nothing_to_check(wrapper: Any) -> bool:
    """Whether a function that was wrapped while some names were undefined has none of our types after all."""
    call = call_of(wrapper)
    try:
        parsed = call.function.parse()
    except AnnotationError:
        return False
    is_resolved = not worth_reporting(wrapper.__module__, parsed.unresolved)
    return is_resolved and call.input_signature is None and not _needs_checks(call.function, parsed)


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
    names = {name for code in nested_code(function.__code__) for name in code.co_names}
    values = [*[_loaded_if_ours(function.__globals__.get(name)) for name in names], *closure_of(function).values()]
    if any(value is check for value in values):
        return True
    return "check" in names and ("tftypes" in names or any(value is sys.modules["tftypes"] for value in values))


def _loaded_if_ours(value: Any) -> Any:
    """What Python 3.15's `lazy import` of one of our names stands for. Other libraries stay unloaded."""
    is_lazy = type(value).__name__ == "lazy_import"
    return value.resolve() if is_lazy and repr(value).split("'")[1] in ("tftypes", "tftypes.check") else value


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of every function and class inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def _decorate_property(target: property, owner: type | None) -> property:
    for accessor, replace in (("fget", "getter"), ("fset", "setter"), ("fdel", "deleter")):
        function = getattr(target, accessor)
        if (
            isinstance(function, FunctionType)
            and _is_method(function)
            and (wrapper := decorate(function, None, owner)) is not function
        ):
            target = getattr(target, replace)(wrapper)
    return target


def _decorate_method(method: Any, owner: type) -> Any:
    return decorate(method, None, owner)


def _decorate_class(cls: type) -> type:
    """Check the fields, methods and properties of a class, in place."""
    with _unless_sealed(cls, "__init__"):
        check_fields_when_built(cls, _decorate_method)
    for name, member in list(vars(cls).items()):
        replacement = decorate(member, None, cls) if _is_method(member) else member
        if replacement is not member:
            with _unless_sealed(cls, name):
                setattr(cls, name, replacement)
        warn_if_unreachable(member, cls)
    if issubclass(cls, tuple) and is_record(cls) and is_wrapper(cls.__new__):
        adapt_named_tuple(cls)
    elif is_wrapper(vars(cls).get("__init__")) and _may_keep_sizes(cls):
        keep_sizes_in_copies(cls)
    return cls


def _may_keep_sizes(cls: type) -> bool:
    if not parameters_of(cls):
        return False
    is_resolved = call_of(vars(cls)["__init__"]).parsed is not None
    return not is_resolved or any(one.giver is cls for one in attributes_of(cls, own_variables(cls)))


@contextmanager
def _unless_sealed(cls: type, name: str) -> Iterator[None]:
    try:
        yield
    except AnnotationError:
        raise
    except (AttributeError, TypeError):
        message = f"{cls.__name__}.{name} is not checked: its class does not let it be replaced"
        warnings.warn(message, RuntimeWarning, stacklevel=2)


def _is_method(member: Any) -> bool:
    if isinstance(member, (staticmethod, classmethod)):
        return isinstance(member.__func__, FunctionType) and _is_method(member.__func__)
    if isinstance(member, FunctionType):
        return member.__name__ != "__annotate__" and has_code(member)
    holders = (property, functools.cached_property, functools.partialmethod, functools.singledispatchmethod)
    return isinstance(member, (*holders, internal("Function")))


def warn_if_unreachable(member: Any, owner: type | None) -> None:
    """A decorator such as `jax.jit` gives an object that we cannot replace without losing its features."""
    for holder, attribute in _HOLDERS:
        member = getattr(member, attribute) if issubclass(type(member), holder) else member
    if isinstance(member, (type, FunctionType)) or _is_method(member):
        return
    # Asking an unknown object for an attribute could run any code.
    if callable(inspect.getattr_static(member, "__wrapped__", None)):
        warn_if_annotated(inspect.unwrap(member, stop=is_wrapper), owner)
    elif owner is not None and hasattr(type(member), "__get__") and type(member).__dictoffset__:
        for held in object.__getattribute__(member, "__dict__").values():
            if isinstance(held, FunctionType) and held.__qualname__.startswith(f"{owner.__qualname__}."):
                warn_if_annotated(held, owner)


def warn_if_annotated(inner: Any, owner: type | None, why: str = _HELD) -> None:
    """Say that a function which has our types is not checked."""
    if not isinstance(inner, FunctionType) or is_wrapper(inner) or getattr(inner, "__no_type_check__", False):
        return
    function = AnnotatedFunction(inner, owner)
    with suppress(UndefinedNameError):
        if function.parse().is_empty:
            return
    function.warn(f"it is not checked, because {why}")
