"""From the tree of a dtype, a shape or an axis to its rule or terms."""

import re
from dataclasses import replace
from types import NoneType
from typing import Annotated, Any, Literal, NewType, TypeVar, TypeVarTuple, Union, Unpack

from tftypes._frameworks import find_dtype
from tftypes._sizes.terms import (
    ANY_SHAPE,
    Axis,
    Broadcastable,
    BroadcastShape,
    Computed,
    EitherShape,
    Named,
    OneOf,
    Term,
    Terms,
    Variadic,
    options_of,
)
from tftypes._specs.dtype_rule import ANY_DTYPE, DTypeRule, either_dtype
from tftypes._specs.trees import ANY, Context, Local, Tree, Unresolved, expanded, module_scope
from tftypes._types.errors import AnnotationError
from tftypes._types.machinery import is_ours, role_of
from tftypes._types.shapes import Dimension


def variable_key(variable: Any) -> str:
    """What identifies a variable or a label. It is text, so that a spec means the same in another process."""
    if isinstance(variable, Local):
        return local_prefix(variable.owner) + variable_key(variable.variable)
    return f"{variable.__module__}.{getattr(variable, '__qualname__', variable.__name__)}"


def local_prefix(owner: type) -> str:
    """How the keys of a record's own variables begin."""
    return f"{variable_key(owner)}/"


def _declared(origin: Any) -> Any:
    return origin.variable if isinstance(origin, Local) else origin


def _refuse(tree: Tree, wanted: str) -> AnnotationError:
    if isinstance(tree.origin, Unresolved) and not tree.origin.__name__.isidentifier():
        return AnnotationError(f"{tree.origin.__name__!r} is not {wanted}")
    if isinstance(tree.origin, Unresolved):
        return AnnotationError(f"the name {tree.origin.__name__!r} is not defined")
    return AnnotationError(f"{tree} is not {wanted}")


def parse_dtype(tree: Tree) -> DTypeRule:
    """The rule for a dtype, a family, a union of them or a variable."""
    origin, arguments = tree = expanded(tree)
    if origin is Any or role_of(origin) == "dynamic":
        return ANY_DTYPE
    if isinstance(_declared(origin), TypeVar):
        return _dtype_variable(origin)
    if origin is Union and arguments:
        rules = [parse_dtype(option) for option in arguments]
        if any(rule.variable for rule in rules):
            raise AnnotationError(f"a union of dtypes cannot hold a variable: {tree}")
        return either_dtype(rules)
    if origin is Annotated and arguments:
        return _own_family(arguments[0], [note.origin for note in arguments[1:]])
    dtype = None if origin in (int, float, complex) else find_dtype(origin)
    if dtype is not None:
        return DTypeRule(frozenset({dtype.name}))
    if role_of(origin) != "dtype":
        raise _refuse(tree, "a dtype, such as Float32 or Floating")
    if not is_ours(origin) and origin._tftypes_kinds is None:
        raise AnnotationError(f"{tree} names no dtypes: write a family as a union, or as Annotated[DType, ...]")
    return DTypeRule(kinds=origin._tftypes_kinds or frozenset())


def _dtype_variable(origin: Any) -> DTypeRule:
    variable = _declared(origin)
    limits = variable.__constraints__ or [Any if variable.__bound__ is None else variable.__bound__]
    context = Context((module_scope(variable),))
    rule = either_dtype([parse_dtype(context.tree(limit)) for limit in limits])
    return replace(rule, variable=Named(variable.__name__, variable_key(origin)))


def _own_family(base: Tree, notes: list[Any]) -> DTypeRule:
    """`Annotated[DType, ...]` with dtype objects and compiled patterns. Other notes belong to other tools."""
    dtypes = [find_dtype(note) for note in notes]
    names = frozenset(dtype.name for dtype in dtypes if dtype is not None)
    rule = DTypeRule(names, patterns=frozenset(note.pattern for note in notes if isinstance(note, re.Pattern)))
    base_rule = parse_dtype(base)
    if not base_rule.takes_any:
        return base_rule
    for note, dtype in zip(notes, dtypes, strict=True):
        if dtype is None and isinstance(note, str):
            raise AnnotationError(f"no dtype is named {note!r}: give a dtype object, or a compiled pattern")
    return rule


def parse_shape(tree: Tree) -> Terms:
    """The terms of whatever stands in a shape's place."""
    origin, arguments = tree = expanded(tree)
    role = role_of(origin)
    if origin is Any or role in ("dynamic", "any_axes"):
        return ANY_SHAPE
    if isinstance(_declared(origin), TypeVar):
        return (Variadic(_declared(origin).__name__, variable_key(origin)),)
    if origin is Union and arguments:
        return (EitherShape(tuple(option for one in arguments for option in options_of(parse_shape(one)))),)
    if role == "broadcasts_to" and arguments:
        targets = [t if _is_whole(t) else (BroadcastShape(t),) for t in options_of(parse_shape(arguments[0]))]
        return targets[0] if len(targets) == 1 else (EitherShape(tuple(targets)),)
    if role != "shape":
        raise _refuse(tree, "a shape, such as Shape[B, K]")
    if arguments is None:
        rank, most = origin._tftypes_arity
        if most is None:
            return ANY_SHAPE
        arguments = (ANY,) * rank
    _, plain = origin._tftypes_plain(arguments)
    terms = tuple(parse_term(axis if isinstance(axis, Tree) else Context().spliced(axis)[0]) for axis in plain)
    if sum(isinstance(term, Variadic) for term in terms) > 1:
        raise AnnotationError(f"{tree} has more than one starred axis")
    return terms


def _is_whole(terms: Terms) -> bool:
    return bool(terms) and isinstance(terms[0], BroadcastShape)


def parse_term(tree: Tree) -> Term:
    """One entry of a shape: an axis, or a starred run of axes."""
    if tree.origin is ...:
        return Variadic()
    if tree.origin is not Unpack or not tree.arguments:
        return parse_axis(tree)
    origin = tree.arguments[0].origin
    if isinstance(_declared(origin), TypeVarTuple):
        return Variadic(_declared(origin).__name__, variable_key(origin))
    if origin is Any or origin is tuple or role_of(origin) == "any_axes":
        return Variadic()
    raise _refuse(tree.arguments[0], "AnyAxes or a TypeVarTuple, so it cannot be starred")


def parse_axis(tree: Tree) -> Axis:
    """One axis."""
    origin, arguments = tree = expanded(tree)
    role = role_of(origin)
    if origin is Any or origin is int or origin is NoneType or role == "dynamic":
        return None
    if isinstance(_declared(origin), TypeVar | NewType):
        return Named(_declared(origin).__name__, variable_key(origin))
    if isinstance(origin, type) and issubclass(origin, Dimension):
        value = getattr(origin, "value", None)
        if value is not None and not _is_plain_size(value):
            raise AnnotationError(f"{origin.__name__}.value must be a size, not {value!r}")
        return None if origin is Dimension else Named(origin.__name__, variable_key(origin), value)
    if _is_plain_size(origin):
        return int(origin)
    if origin in (Literal, Union) and arguments:
        return _choice(tree, [parse_axis(option) for option in arguments])
    if role == "broadcast" and arguments:
        return Broadcastable(parse_axis(arguments[0]))
    if role == "operation" and arguments:
        left, right = map(parse_axis, arguments)
        if isinstance(left, Broadcastable | OneOf) or isinstance(right, Broadcastable | OneOf):
            raise AnnotationError(f"the operands of {tree} must each be one size")
        return Computed(origin.__name__, left, right)
    if role == "any_axes" or isinstance(origin, TypeVarTuple):
        raise AnnotationError(f"{tree} needs a star: *{tree}")
    if isinstance(origin, int) and origin < 0:
        raise AnnotationError(f"{origin} is not a size: write Dynamic for an axis of any size")
    raise _refuse(tree, "an axis: use a TypeVar, a subclass of Dimension, a Literal size or Dynamic")


def _choice(tree: Tree, options: list[Axis]) -> Axis:
    if None in options:
        return None
    sizes: set[int] = set()
    for option in options:
        if not isinstance(option, int | OneOf):
            raise AnnotationError(f"{tree} is not an axis: write a union of whole shapes, or Broadcast[N] for N or 1")
        sizes.update(option.sizes if isinstance(option, OneOf) else [option])
    return min(sizes) if len(sizes) == 1 else OneOf(tuple(sorted(sizes)))


def _is_plain_size(value: Any) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value >= 0
