"""The annotated attributes of a class, with its type parameters filled in through every base."""

import dataclasses
import inspect
import typing
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from types import FunctionType
from typing import Any, ClassVar, Generic, NamedTuple, TypeVarTuple, Unpack

from tftypes._specs.sources import annotations_in_methods, annotations_of, class_scopes, function_scopes
from tftypes._specs.trees import Context, Tree, bind_parameters, subtrees
from tftypes._types.compilers import run_while_compiling
from tftypes._types.errors import AnnotationError
from tftypes._types.machinery import is_ours, role_of
from tftypes._types.shapes import Shape, Size

Variables = Mapping[Any, tuple[Tree, ...]]

FORWARDS = "_tftypes_forwards"  # Marks an `__init__` of ours that only passes its arguments on.


class Attribute(NamedTuple):
    """One annotated attribute or key."""

    name: str
    tree: Tree
    required: bool
    label: str = ""
    is_inherited: bool = False
    giver: type | None = None  # For a size that a constructor kept: that constructor's class.


def is_typed_dict(cls: object) -> bool:
    """Whether the class is a TypedDict, of `typing` or of `typing_extensions`."""
    return isinstance(cls, type) and issubclass(cls, dict) and hasattr(cls, "__required_keys__")


def is_record(cls: object) -> bool:
    """Whether the class is a dataclass, a named tuple or a TypedDict."""
    if not isinstance(cls, type):
        return False
    return dataclasses.is_dataclass(cls) or is_typed_dict(cls) or (issubclass(cls, tuple) and hasattr(cls, "_fields"))


def parameters_of(cls: object) -> tuple[Any, ...]:
    """The type variables that a class is generic in."""
    parameters = vars(cls).get("__parameters__", ()) if isinstance(cls, type) else ()
    return parameters if isinstance(parameters, tuple) else ()


def own_variables(cls: type) -> Variables:
    """A class's parameters, each standing for itself, as its own methods see them."""
    return {p: (Tree(Unpack, (Tree(p),)) if isinstance(p, TypeVarTuple) else Tree(p),) for p in parameters_of(cls)}


def stored_name(cls: type, parameter: Any) -> str:
    """The attribute in which a checked constructor keeps the size that it was given for a class's parameter."""
    namesakes = sum(base.__name__ == cls.__name__ for base in cls.__mro__[1:])
    return f"_tftypes_{cls.__name__}_{parameter.__name__}" + (f"_{namesakes}" if namesakes else "")


@dataclasses.dataclass(frozen=True)
class SizesByClass:
    """What is kept in the place of a size where sibling bases of one name share its attribute. Pickles name this."""

    pairs: tuple[tuple[type, Any], ...]


def keep_size(instance: Any, cls: type, name: str, size: Any) -> None:
    """Store a size that the constructor of `cls` was given, without harm to that of a sibling of the same name."""
    if is_shared(type(instance), name):
        others = getattr(vars(instance).get(name), "pairs", ())
        size = SizesByClass((*[pair for pair in others if pair[0] is not cls], (cls, size)))
    vars(instance)[name] = size  # Past `__setattr__`, which frozen classes and layers guard.


def kept_size(instance: Any, cls: type | None, name: str) -> Any:
    """The size that the constructor of `cls` stored, or None if only a sibling's did."""
    size = getattr(instance, name)
    return next((one for giver, one in size.pairs if giver is cls), None) if isinstance(size, SizesByClass) else size


@run_while_compiling
def is_shared(cls: type, name: str) -> bool:
    """Whether several bases of the class would keep a size in this attribute."""
    return sum(stored_name(base, one) == name for base in cls.__mro__ for one in parameters_of(base)) > 1


def is_generated(function: Any) -> bool:
    """Whether Python wrote this function, as it does the constructor of a dataclass or a named tuple."""
    return getattr(getattr(function, "__code__", None), "co_filename", "") == "<string>"


def is_computed(cls: type, name: str) -> bool:
    """Whether the attribute is a property. A check that read it could call that very check again."""
    return isinstance(getattr(cls, name, None), (property, cached_property))


def converted_names(cls: type) -> set[str]:
    """The fields that equinox passes through a converter once `__init__` has returned."""
    fields = getattr(cls, "__dataclass_fields__", {})
    return {name for name, field in fields.items() if field.metadata.get("converter") is not None}


def attributes_of(cls: type, variables: Variables, with_init_only: bool = False) -> list[Attribute]:
    """Every annotated attribute of an instance. Variables that `variables` lacks are local to the instance."""
    required = _required_names(cls)
    found: dict[tuple[str, type | None], Attribute] = {}
    for base, context in reversed(list(_lineage(cls, variables, cls))):
        for name, annotation in _declared(base).items():
            tree = context.tree(annotation)
            if tree.origin is not ClassVar and (with_init_only or not _is_init_only(cls, name)):
                found[name, None] = Attribute(name, tree, name in required, is_inherited=base is not cls)
        given = _constructor_trees(base) if parameters_of(base) else []
        for name, parameter, tree in _axes_in(given, base, context):
            label = f"the {parameter.__name__} given to {base.__name__}()"
            found[name, base] = Attribute(name, tree, False, label, giver=base)
    return sorted(found.values(), key=lambda attribute: attribute.giver is not None)


def _declared(cls: type) -> dict[str, Any]:
    in_methods = annotations_in_methods(cls) if parameters_of(cls) and not is_record(cls) else {}
    return in_methods | annotations_of(cls)


def _lineage(cls: type, variables: Variables, owner: type) -> Iterator[tuple[type, Context]]:
    """The class and its bases, each with what its own parameters stand for."""
    context = Context(class_scopes(cls), variables, owner)
    yield cls, context
    written_bases = {typing.get_origin(base): base for base in vars(cls).get("__orig_bases__", ())}
    # A TypedDict copies its bases' annotations and does not keep them in `__bases__`.
    bases = [base for base in written_bases if is_typed_dict(base)] if is_typed_dict(cls) else cls.__bases__
    for base in bases:
        if base not in (object, Generic) and not is_ours(base):
            tree = context.tree(written_bases.get(base, base))
            yield from _lineage(base, bind_parameters(parameters_of(base), tree), owner)


def _required_names(cls: Any) -> frozenset[str]:
    if is_typed_dict(cls):
        # Under postponed annotations `__required_keys__` does not see NotRequired.
        optional = {name for name, annotation in annotations_of(cls).items() if "NotRequired[" in repr(annotation)}
        return frozenset(cls.__required_keys__ - optional)
    if dataclasses.is_dataclass(cls):
        return frozenset(field.name for field in dataclasses.fields(cls) if field.init and field.default is not None)
    return frozenset(getattr(cls, "_fields", ()) if is_record(cls) else ())


def _is_init_only(cls: Any, name: str) -> bool:
    fields = getattr(cls, "__dataclass_fields__", {})
    return name in fields and fields[name] not in dataclasses.fields(cls)


def built_sizes(cls: type, method: Any) -> list[Attribute]:
    """Where a layer can keep the class's axes that this method has."""
    given = _trees(annotations_of(method).values(), Context(function_scopes(method, class_scopes(cls))))
    return [
        Attribute(name, tree, False, f"what this {cls.__name__} was built for")
        for name, _, tree in _axes_in(given, cls, Context(variables=own_variables(cls)))
    ]


def _axes_in(given: list[Tree], cls: type, context: Context) -> Iterator[tuple[str, Any, Tree]]:
    """Each of the class's parameters that is an axis there, between the name and the tree of its kept size."""
    for parameter in parameters_of(cls):
        standing_for = context.spliced(typing.cast(Any, Unpack)[parameter] if _is_starred(parameter) else parameter)
        tree = Tree(Shape if _is_starred(parameter) else Size, standing_for)
        if any(_has_axis(one, parameter, set()) for one in given):
            yield stored_name(cls, parameter), parameter, tree


def _is_starred(parameter: Any) -> bool:
    return isinstance(parameter, TypeVarTuple)


def _constructor_trees(cls: type) -> list[Tree]:
    """The annotations of what a class's own constructor is given, apart from a record's fields."""
    outer = vars(cls).get("__init__")
    if not isinstance(outer, FunctionType) or hasattr(outer, FORWARDS):
        return []
    constructor = inspect.unwrap(outer)
    if is_record(cls) and is_generated(constructor):
        init_only = [one for name, one in annotations_of(cls).items() if _is_init_only(cls, name)]
        return [tree for tree in _trees(init_only, Context(class_scopes(cls))) if tree.origin is not ClassVar]
    return _trees(annotations_of(constructor).values(), Context(function_scopes(constructor, class_scopes(cls))))


def _trees(annotations: Iterable[Any], context: Context) -> list[Tree]:
    try:
        return [context.tree(annotation) for annotation in annotations]
    except AnnotationError:  # Reported where the annotation itself is checked.
        return []


def _has_axis(tree: Tree, parameter: Any, seen: set[tuple[type, Any]]) -> bool:
    """Whether the parameter is an axis in the tree, also by way of a generic class, as in `Config[V, C]`."""
    for inner in subtrees(tree):
        if role_of(inner.origin) in ("shape", "size") and Tree(parameter) in subtrees(inner):
            return True
        for theirs, given in bind_parameters(parameters_of(inner.origin), inner).items():
            if any(Tree(parameter) in subtrees(one) for one in given) and _is_axis_of(inner.origin, theirs, seen):
                return True
    return False


def _is_axis_of(cls: type, parameter: Any, seen: set[tuple[type, Any]]) -> bool:
    if (cls, parameter) in seen:
        return False
    seen.add((cls, parameter))
    declared = _trees([*_declared(cls).values(), *vars(cls).get("__orig_bases__", ())], Context(class_scopes(cls)))
    return any(_has_axis(tree, parameter, seen) for tree in (*declared, *_constructor_trees(cls)))
