"""The table's rows as values: models as classes, and dotted names as library objects."""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import TypeVar, cast

from tftypes._analysis.findings import Cause
from tftypes._analysis.models.table import ALIASES, MODEL_PATHS, OBJECT, lookup
from tftypes._analysis.values import (
    MISSING,
    Class,
    ClassMethod,
    Instance,
    Library,
    Native,
    Property,
    StaticMethod,
    Value,
)

_F = TypeVar("_F", bound=Callable[..., object])
_PYTHONS_OWN = frozenset(
    {"__module__", "__doc__", "__dict__", "__weakref__", "__slots__", "__annotations__", "__firstlineno__"}
    | {"__static_attributes__", "__annotate_func__", "__annotations_cache__", "_save_", "_restore_", "_merge_"}
    | {"_forward_", "_framework_", "_layers_", "_weights_", "_listing_", "_fill_"}
)


def by_class(function: _F) -> _F:
    """`functools.cache`, to which mypy will not pass a class."""
    return cast("_F", cache(function))


@by_class
def class_for(model: type) -> Class:
    if model is Instance:
        return OBJECT
    bases = tuple(class_for(base) for base in model.__bases__ if issubclass(base, Instance))
    members = {
        name: _member(member, f"{model.__name__}.{name}")
        for name, member in vars(model).items()
        if name not in _PYTHONS_OWN and name not in vars(model).get("__slots__", ())
    }
    path = MODEL_PATHS.get(model, model.__name__)
    made = Class(path.rpartition(".")[2], bases, members, path=path, model=model)
    made._stamp_ = 0
    return made


def _member(member: Value, name: str) -> Value:
    if isinstance(member, FunctionType):
        return Native(member, name)
    if isinstance(member, property):
        return Property(*[one and Native(one, name) for one in (member.fget, member.fset, member.fdel)])
    if isinstance(member, staticmethod):
        return StaticMethod(Native(member.__func__, name))
    if isinstance(member, classmethod):
        function = member.__func__
        return ClassMethod(Native(lambda cls, /, *given, **named: function(cls.model, *given, **named), name))
    return as_value(member)


def as_value(row: Value) -> Value:
    return class_for(row) if isinstance(row, type) and issubclass(row, Instance) else row


@cache
def row_of(path: str, name: str) -> Value:
    """A member of a library's class or module, or MISSING."""
    return as_value(lookup(f"{path}.{name}"))


@cache
def class_named(path: str) -> Class | None:
    found = as_value(lookup(path))
    return found if isinstance(found, Class) else None


@cache
def library(path: str) -> Library:
    lookup(f"{path}.")  # Its home may say that it is an alias.
    if path in ALIASES:
        return library(ALIASES[path])
    made = Library(Cause(f"{path} is not modelled"), harmless=True)
    made.path = path
    return made


def library_member(path: str, name: str) -> Value:
    found = row_of(path, name)
    return library(f"{path}.{name}") if found is MISSING else found


@by_class
def exception_class(kind: type[BaseException]) -> Class:
    """One of Python's own. Its members are rows under `builtins.BaseException`."""
    bases = tuple(exception_class(base) for base in kind.__bases__ if issubclass(base, BaseException))
    made = Class(kind.__name__, bases or (OBJECT,), {}, path=f"builtins.{kind.__name__}")
    made._stamp_ = 0
    return made
