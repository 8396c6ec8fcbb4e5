"""The annotated attributes of a class, with its type parameters filled in through every base."""

import dataclasses
import inspect
import typing
from collections.abc import Iterator, Mapping
from types import FunctionType
from typing import Any, ClassVar, Generic, NamedTuple, TypeVarTuple, Unpack

from tftypes._specs.sources import annotations_in_methods, annotations_of, class_scopes, function_scopes
from tftypes._specs.trees import Context, Tree, bind_parameters, subtrees
from tftypes._types.errors import AnnotationError
from tftypes._types.machinery import is_ours, role_of
from tftypes._types.shapes import Shape, Size

Variables = Mapping[Any, tuple[Tree, ...]]


class Attribute(NamedTuple):
    """One annotated attribute or key."""

    name: str
    tree: Tree
    required: bool
    label: str = ""
    is_inherited: bool = False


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
    return f"_tftypes_{cls.__name__}_{parameter.__name__}"


def attributes_of(cls: type, variables: Variables, with_init_only: bool = False) -> list[Attribute]:
    """Every annotated attribute of an instance. Variables that `variables` lacks are local to the instance."""
    required = _required_names(cls)
    found: dict[str, Attribute] = {}
    for base, context in reversed(list(_lineage(cls, variables, cls))):
        declared = annotations_of(base)
        if parameters_of(base) and not is_record(base):
            declared = annotations_in_methods(base) | declared
        for name, annotation in declared.items():
            tree = context.tree(annotation)
            if tree.origin is not ClassVar and (with_init_only or not _is_init_only(cls, name)):
                found[name] = Attribute(name, tree, name in required, is_inherited=base is not cls)
        found |= {attribute.name: attribute for attribute in _stored_sizes(base, context)}
    return list(found.values())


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


def _stored_sizes(cls: type, context: Context) -> Iterator[Attribute]:
    for parameter in parameters_of(cls):
        standing_for = context.spliced(typing.cast(Any, Unpack)[parameter] if _is_starred(parameter) else parameter)
        tree = Tree(Shape if _is_starred(parameter) else Size, standing_for)
        if _constructor_binds(cls, parameter):
            yield Attribute(
                stored_name(cls, parameter), tree, False, f"the {parameter.__name__} given to {cls.__name__}()"
            )


def _is_starred(parameter: Any) -> bool:
    return isinstance(parameter, TypeVarTuple)


def _constructor_binds(cls: type, parameter: Any) -> bool:
    """Whether the parameter is an axis in one of the constructor's annotations."""
    constructor = vars(cls).get("__init__")
    constructor = inspect.unwrap(constructor) if isinstance(constructor, FunctionType) else None
    if constructor is None or is_record(cls):
        return False
    context = Context(function_scopes(constructor, class_scopes(cls)))
    try:
        return any(_has_axis(context.tree(one), parameter) for one in annotations_of(constructor).values())
    except AnnotationError:  # Reported where the constructor itself is checked.
        return False


def _has_axis(tree: Tree, parameter: Any) -> bool:
    axes = (inner for inner in subtrees(tree) if role_of(inner.origin) in ("shape", "size"))
    return any(Tree(parameter) in subtrees(inner) for inner in axes)
