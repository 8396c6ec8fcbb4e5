"""The second step of parsing: from an annotation's tree to the form that values must have."""

import collections
import typing
from collections import abc
from dataclasses import replace
from types import NoneType
from typing import Any, Literal, NewType, Union, Unpack
from weakref import WeakSet

from tftypes._sizes.terms import ANY_SHAPE
from tftypes._specs.dtype_rule import ANY_DTYPE
from tftypes._specs.forms import (
    ClassForm,
    DTypeForm,
    EachForm,
    Field,
    Form,
    MappingForm,
    NestForm,
    OptionalForm,
    OtherForm,
    RecordForm,
    ShapeForm,
    SizeForm,
    StreamForm,
    TensorForm,
    TupleForm,
    UnionForm,
    keys_in,
)
from tftypes._specs.parse_tensor import local_prefix, parse_axis, parse_dtype, parse_shape
from tftypes._specs.records import (
    Attribute,
    attributes_of,
    is_computed,
    is_record,
    is_typed_dict,
    own_variables,
    parameters_of,
)
from tftypes._specs.trees import (
    Context,
    Local,
    Tree,
    Unresolved,
    bind_parameters,
    expand,
    expanded,
    module_scope,
    subtrees,
)
from tftypes._types.errors import AnnotationError
from tftypes._types.machinery import is_ours, role_of

_MAPPINGS = (dict, abc.Mapping, abc.MutableMapping, collections.OrderedDict, collections.defaultdict)
_COLLECTIONS = (list, set, frozenset, collections.deque, abc.Sequence, abc.MutableSequence, abc.Set, abc.MutableSet)
_ITERABLES = (abc.Collection, abc.Iterable, abc.Reversible, abc.ValuesView)
_STREAMS: dict[Any, tuple[str, ...]] = {
    abc.Iterator: ("yields",),
    abc.Generator: ("yields", "receives", "returns"),
    abc.AsyncIterable: ("yields",),
    abc.AsyncIterator: ("yields",),
    abc.AsyncGenerator: ("yields", "receives"),
    abc.Awaitable: ("returns",),
    abc.Coroutine: ("", "", "returns"),
}
_PROMOTIONS: dict[type, tuple[type, ...]] = {float: (float, int), complex: (complex, float, int)}

# Records known to hold none of our types. A library's can reach thousands of others, too many to search each time.
_without_our_types: WeakSet[type] = WeakSet()


class Parser:
    """Parses annotations, and collects the names in them that it could not resolve."""

    def __init__(self) -> None:
        self.unresolved: list[str] = []
        self._forms: dict[Tree, Form] = {}
        self._attributes: dict[Tree, list[Attribute]] = {}

    def parse(self, annotation: Any, context: Context) -> Form | None:
        """The form of an annotation, or None if it holds none of our types."""
        try:
            return self.parse_tree(annotation if isinstance(annotation, Tree) else context.spliced(annotation)[0])
        except RecursionError:
            raise AnnotationError("the annotation is nested without end") from None

    def parse_tree(self, tree: Tree) -> Form | None:
        """`parse`, for an annotation that is already a tree."""
        self.unresolved += [part.origin.__name__ for part in subtrees(tree) if isinstance(part.origin, Unresolved)]
        return self._form(tree)

    def _is_ours(self, tree: Tree) -> bool:
        reached = []
        for part in subtrees(tree, self._inside):
            if is_ours(part.origin) or (role_of(part.origin) and part.arguments) or isinstance(part.origin, Form):
                return True
            reached.append(part)
        classes = [part.origin for part in reached if part.arguments is None and is_record(part.origin)]
        if all(map(_is_final, classes)) or not any(isinstance(part.origin, Unresolved) for part in reached):
            _without_our_types.update(classes)
        return False

    def _inside(self, tree: Tree) -> list[Tree]:
        if tree.arguments is None and is_record(tree.origin) and tree.origin in _without_our_types:
            return []
        return [*[attribute.tree for attribute in self._attributes_of(tree)], *filter(None, [_upper_bound(tree)])]

    def _attributes_of(self, tree: Tree) -> list[Attribute]:
        cls = tree.origin
        if tree not in self._attributes:
            has_fields = is_record(cls) or bool(tree.arguments and parameters_of(cls))
            variables = bind_parameters(parameters_of(cls), tree) if has_fields else {}
            self._attributes[tree] = attributes_of(cls, variables) if has_fields else []
        return self._attributes[tree]

    def _form(self, tree: Tree) -> Form | None:
        if tree not in self._forms and self._is_ours(tree):
            self._forms[tree] = self._build(tree)
        return self._forms.get(tree)

    def _form_or_class(self, tree: Tree) -> Form:
        return self._form(tree) or _foreign(tree)

    def _build(self, tree: Tree) -> Form:
        if isinstance(tree.origin, Form):
            return tree.origin
        origin, arguments, text = tree.origin, tree.arguments or (), str(tree)
        bound = _upper_bound(tree)
        if bound is not None and role_of(expanded(bound).origin) == "dtype" and not isinstance(origin, NewType):
            return DTypeForm(text, parse_dtype(tree))
        meaning = expand(tree) or bound
        if meaning is not None:
            # The alias is registered before its meaning is parsed, because that may refer back to it.
            alias = self._forms[tree] = UnionForm(text, [])
            alias.options.append(self._form_or_class(meaning))
            return alias.options[0]
        if is_ours(origin) or (role_of(origin).startswith("tensor") and not self._attributes_of(tree)):
            return self._own_type(tree)
        if origin is Union:
            return self._union(tree)
        if origin is tuple:
            return self._tuple(tree)
        if origin is Unpack:
            return replace(self._form_or_class(arguments[0]), text=text)
        if origin in _MAPPINGS and len(arguments) == 2 and self._form(arguments[1]):
            return MappingForm(text, self._form_or_class(arguments[1]), origin, arguments[0].origin)
        if origin in _COLLECTIONS + _ITERABLES:
            return EachForm(text, self._form_or_class(arguments[0]), origin)
        if origin in _STREAMS:
            parts = {part: self._form(one) for part, one in zip(_STREAMS[origin], arguments, strict=False) if part}
            return StreamForm(text, origin, **parts)
        if isinstance(origin, Unresolved):
            raise AnnotationError(f"the name {origin.__name__!r} is not defined")
        return self._record(tree) if self._attributes_of(tree) else _foreign(tree)

    def _own_type(self, tree: Tree) -> Form:
        origin, arguments, text = tree.origin, tree.arguments or (), str(tree)
        role = role_of(origin)
        if role in ("tensor", "tensor_like"):
            dtype, shape = (*_tensor_arguments(tree), None, None)[:2]
            rule, terms = parse_dtype(dtype) if dtype else ANY_DTYPE, parse_shape(shape) if shape else ANY_SHAPE
            return TensorForm(text, origin, rule, terms, converts=role == "tensor_like" and is_ours(origin))
        if role == "size":
            return SizeForm(text, parse_axis(arguments[0]) if arguments else None)
        if role in ("shape", "broadcasts_to"):
            return ShapeForm(text, parse_shape(tree))
        if role == "dtype":
            return DTypeForm(text, parse_dtype(tree))
        if role in ("dynamic", "any_axes", "operation", "broadcast"):
            raise AnnotationError(f"{tree} is an axis, and belongs in Shape[...] or Size[...]")
        if role == "nest" and arguments:
            return NestForm(text, self._form_or_class(arguments[0]))
        item = self._form(arguments[0]) if arguments else None
        if role == "optional" and item:
            return OptionalForm(text, item)
        if role == "iterable" and item:
            return EachForm(text, item, origin)
        return ClassForm(text, (origin,))

    def _union(self, tree: Tree) -> Form:
        options = [self._form_or_class(option) for option in tree.arguments or ()]
        flat = [one for option in options for one in (isinstance(option, UnionForm) and option.options) or [option]]
        return UnionForm(str(tree), flat)

    def _tuple(self, tree: Tree) -> Form:
        arguments = tree.arguments or ()
        if arguments[-1].origin is ...:
            return EachForm(str(tree), self._form_or_class(arguments[0]), tuple)
        if any(argument.origin is Unpack for argument in arguments):
            raise AnnotationError(f"{tree} has a starred part: write tuple[X, ...] or list every part")
        items = [self._form(argument) for argument in arguments]
        return TupleForm(str(tree), items, tuple(one for one in arguments if self._form(one) is None))

    def _record(self, tree: Tree) -> Form:
        cls = tree.origin
        record = self._forms[tree] = RecordForm(str(tree), cls, is_typed_dict(cls), is_nominal=is_record(cls))
        record.fields = self.fields(cls, self._attributes_of(tree))
        record.local_keys = tuple(sorted(key for key in keys_in(record) if key.startswith(local_prefix(cls))))
        return record

    def fields(self, cls: type, attributes: list[Attribute]) -> list[Field]:
        """Those of a class's attributes that hold our types."""
        fields = []
        for name, tree, required, label, is_inherited, giver in attributes:
            if is_inherited and not is_record(cls) and not self._is_ours(tree):
                continue  # A library's base class may well have annotations that cannot be resolved.
            try:
                form = self.parse_tree(tree)
            except AnnotationError as error:
                raise AnnotationError(f"{cls.__name__}.{name}: {error}") from None
            if form is not None:
                yields_to = self._overruling(name, giver, cls) if giver else ()
                fields.append(Field(name, form, required, label, yields_to, giver))
        return fields

    def _overruling(self, stored: str, giver: type, cls: type) -> tuple[tuple[RecordForm, frozenset[str]], ...]:
        """What a kept size yields to. Each class speaks of it in its own variables, whatever the caller's are."""
        found, seen = [], {stored}
        for owner in dict.fromkeys((giver, cls)):
            attributes = attributes_of(owner, own_variables(owner))
            own = {one.name: one._replace(is_inherited=True) for one in attributes if one.giver in (None, giver)}
            names = [name for name in own if name not in seen and not own[name].giver and not is_computed(cls, name)]
            fields = [one._replace(required=False) for one in self.fields(owner, [own[name] for name in names])]
            keys = keys_in(self._form_or_class(own[stored].tree))
            found.append((RecordForm(owner.__name__, object, fields=fields), frozenset(keys)))
            seen |= own.keys()
        return tuple(found)


def _is_final(cls: type) -> bool:
    """Whether no more names will be defined for a class's annotations."""
    spec = module_scope(cls).get("__spec__")
    is_imported = spec is not None and cls.__module__ != "__main__" and not getattr(spec, "_initializing", False)
    return is_imported and "<locals>" not in cls.__qualname__


def _upper_bound(tree: Tree) -> Tree | None:
    """What a value of a `NewType`, or of a bounded or constrained type variable, must at least be."""
    origin = tree.origin.variable if isinstance(tree.origin, Local) else tree.origin
    if isinstance(origin, NewType):
        limits = [origin.__supertype__]
    elif isinstance(origin, typing.TypeVar):
        try:
            limits = [*origin.__constraints__, *filter(None, [origin.__bound__])]
        except NameError:  # A bound in brackets is evaluated on first use.
            return None
    else:
        return None
    trees = tuple(Context((module_scope(origin),)).tree(limit) for limit in limits)
    return Tree(Union, trees) if len(trees) > 1 else next(iter(trees), None)


def _tensor_arguments(tree: Tree) -> tuple[Tree, ...]:
    """The dtype and shape in a subscripted tensor type, traced through a user's subclass to ours."""
    for base in () if is_ours(tree.origin) else vars(tree.origin).get("__orig_bases__", ()):
        if role_of(typing.get_origin(base)):
            variables = bind_parameters(parameters_of(tree.origin) or base.__parameters__, tree)
            return _tensor_arguments(Context(variables=variables).tree(base))
    return tree.arguments or ()


def _foreign(tree: Tree) -> Form:
    """How to recognise a value of another library's type, which we need where a union offers it beside ours."""
    origin, arguments = expanded(tree)
    if origin is Any or isinstance(origin, Unresolved | typing.TypeVar):
        return ClassForm(str(tree), (object,))
    if origin is Union:
        return UnionForm(str(tree), [_foreign(option) for option in arguments or ()])
    if origin is Literal:
        return ClassForm(str(tree), tuple({type(value.origin) for value in arguments or ()}))
    if isinstance(origin, NewType):
        return _foreign(Context().tree(origin.__supertype__))
    if is_typed_dict(origin):
        return ClassForm(str(tree), (abc.Mapping,))
    if origin is NoneType or (isinstance(origin, type) and not getattr(origin, "_is_protocol", False)):
        return ClassForm(str(tree), _PROMOTIONS.get(origin, (origin,)))
    return OtherForm(str(tree))
