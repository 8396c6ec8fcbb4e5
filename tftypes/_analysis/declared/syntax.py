"""The second way into the model of an annotation: from syntax to the trees that live objects would give."""

import ast
import builtins
import collections
import re
from collections import abc
from dataclasses import dataclass, field
from importlib import import_module
from types import NoneType
from typing import Annotated, Any, Literal, NamedTuple, NewType, TypeAlias, TypeVar, TypeVarTuple, Union, Unpack

from tftypes._analysis.declared.terms import LABEL
from tftypes._analysis.program.hints import PLAIN_TENSORS, Definition, Hints, Site, parameters_of, quoted, subscripts
from tftypes._analysis.program.index import statements_in
from tftypes._sizes.terms import ANY_SHAPE, compute
from tftypes._specs.dtype_rule import ANY_DTYPE, DTypeRule
from tftypes._specs.forms import DTypeForm, Form, ShapeForm, SizeForm, TensorForm, UnionForm
from tftypes._specs.parse_tensor import parse_axis, parse_dtype, parse_shape, parse_term
from tftypes._specs.parser import Parser
from tftypes._specs.shape_strings import dtype_called, spelt_form
from tftypes._specs.trees import ANY, ANY_AXES, Tree, bind_parameters, subtrees
from tftypes._types.containers import Nest
from tftypes._types.errors import AnnotationError
from tftypes._types.machinery import role_of
from tftypes._types.shapes import Dimension
from tftypes._types.tensors import Tensor, TensorLike

_MAX_PARTS = 2000
_MAX_DEPTH = 40
_OUR_MODULES = {"tftypes": "tftypes", "tftypes.axes": "tftypes.axes"} | {
    f"tftypes.{name}": f"tftypes._types.{name}" for name in ("numpy", "torch", "jax", "tensorflow")
}
_TYPING = ("typing", "typing_extensions", "beartype.typing", "collections", "collections.abc", "dataclasses")
_CONTAINERS: dict[str, Any] = {
    **{one.__name__.title(): one for one in (tuple, list, dict, set)},
    **{name: getattr(abc, name) for name in abc.__all__ if name not in ("Set", "ByteString")},
    **{"OrderedDict": collections.OrderedDict, "deque": collections.deque, "Deque": collections.deque},
}
_WRAPPERS = frozenset({"Final", "Required", "NotRequired", "ReadOnly", "InitVar", "ClassVar"})
_BUILTINS = frozenset({"int", "float", "bool", "complex", "str", "bytes", "tuple", "list", "dict", "set", "frozenset"})
_OPERATIONS = {ast.Add: "Add", ast.Sub: "Sub", ast.Mult: "Mul", ast.FloorDiv: "FloorDiv"}
_NONE = Tree(NoneType)

Variables: TypeAlias = dict[Any, tuple[Tree, ...]]


@dataclass(eq=False)
class InstanceForm(Form):
    """An instance of a class of the checked code, with what is given for the class's variables."""

    cls: Definition
    arguments: Variables


class Outline(NamedTuple):
    """What a class declares: its type variables, and the forms of its attributes."""

    variables: tuple[Any, ...]
    fields: dict[str, Form]


class Signature(NamedTuple):
    """What a function declares. `owner` is the class of a method that takes an instance."""

    parameters: dict[str, Form]
    result: Form | None
    owner: Definition | None
    decorators: frozenset[str]  # Every name in them, and in those of its class.


@dataclass
class _Scope:
    """Where a part of an annotation is written, what the variables of its alias stand for, and those met so far."""

    site: Site
    variables: Variables = field(default_factory=dict)
    met: dict[Any, None] = field(default_factory=dict)
    aliases: tuple[ast.AST, ...] = ()


class Syntax:
    """An annotation that is malformed says nothing here: reporting that is for a type checker, or for `@checked`."""

    def __init__(self, hints: Hints) -> None:
        self._hints, self._parser, self._room = hints, Parser(), 0
        self._forms: dict[ast.AST, Form | None] = {}
        self._stand_ins: dict[ast.AST, Any] = {}
        self._outlines: dict[ast.AST, Outline] = {}

    def form(self, annotation: ast.expr | None, site: Site) -> Form | None:
        if annotation is None:
            return None
        if annotation not in self._forms:
            self._forms[annotation], self._room = None, _MAX_PARTS
            if self._hints.declares(annotation, site):
                try:
                    self._forms[annotation] = self._parser.parse_tree(self._tree(annotation, _Scope(site)))
                except (AnnotationError, RecursionError):
                    return None
        return self._forms[annotation]

    def signature(self, function: ast.FunctionDef | ast.AsyncFunctionDef, site: Site) -> Signature:
        decorators = names_in_decorators(function)
        inner = annotation_site(function, site)
        forms = {one.arg: self.form(one.annotation, inner) for one in parameters_of(function)}
        is_method = bool(site.scopes) and isinstance(site.scopes[-1], ast.ClassDef) and function.name != "__new__"
        has_owner = is_method and bool(forms) and decorators.isdisjoint({"staticmethod", "classmethod"})
        owner = Definition(site.scopes[-1], Site(site.module, site.scopes[:-1])) if has_owner else None
        around = names_in_decorators(site.scopes[-1]) if is_method else frozenset()
        declared = {name: form for name, form in forms.items() if form is not None}
        return Signature(declared, self.form(function.returns, inner), owner, decorators | around)

    def outline(self, cls: Definition) -> Outline:
        if cls.node not in self._outlines:
            site = cls.site.inside(cls.node)
            written = dict(_attributes(cls.node, site))
            forms = {name: self.form(*annotation) for name, annotation in written.items()}
            fields = {name: form for name, form in forms.items() if form is not None}
            self._outlines[cls.node] = Outline(self._class_variables(cls), fields)
        return self._outlines[cls.node]

    def _class_variables(self, cls: Definition) -> tuple[Any, ...]:
        if parameters := getattr(cls.node, "type_params", ()):
            return tuple(self._stand_in(Definition(one, cls.site)) for one in parameters)
        listed = [base for base in cls.node.bases if ast.unparse(base).split("[")[0].endswith(("Generic", "Protocol"))]
        scope, self._room = _Scope(cls.site), max(self._room, _MAX_PARTS // 10)
        for base in listed or cls.node.bases:
            self._trees(subscripts(base)[1] or [], scope)
        return tuple(scope.met)

    def _tree(self, node: ast.expr, scope: _Scope) -> Tree:
        self._room -= 1
        if self._room < 0:
            raise AnnotationError("the annotation has too many parts")
        if isinstance(node, ast.Constant):
            inner = quoted(node)
            return self._tree(inner, scope) if inner else _NONE if node.value is None else Tree(node.value)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            return Tree(Union, (self._tree(node.left, scope), self._tree(node.right, scope)))
        head, given = subscripts(node)
        meaning = self._hints.resolve(head, scope.site)
        if isinstance(meaning, Definition):
            return self._defined(meaning, given, scope)
        return self._imported(meaning, given, scope) if isinstance(meaning, str) else ANY

    def _trees(self, nodes: list[ast.expr], scope: _Scope) -> tuple[Tree, ...]:
        trees: list[Tree] = []
        for written in nodes:
            node = quoted(written) or written
            head, given = subscripts(node)
            if given and getattr(head, "id", getattr(head, "attr", "")) == "Unpack":
                node = ast.Starred(given[0])
            if not isinstance(node, ast.Starred):
                trees.append(self._tree(node, scope))
                continue
            inner = self._tree(node.value, scope)
            if inner.origin is tuple and inner.arguments is not None and Tree(...) not in inner.arguments:
                trees += inner.arguments
            else:
                trees += scope.variables.get(inner.origin, (Tree(Unpack, (inner,)),))
        return tuple(trees)

    def _applied(self, origin: Any, given: list[ast.expr] | None, scope: _Scope) -> Tree:
        if isinstance(origin, (TypeVar, TypeVarTuple)):
            scope.met[origin] = None
            return scope.variables[origin][0] if type(origin) is TypeVar and origin in scope.variables else Tree(origin)
        arguments = None if given is None else self._trees(given, scope)
        fewest, most = origin._tftypes_arity if role_of(origin) else (1, None)
        if arguments is not None and not fewest <= len(arguments) <= (len(arguments) if most is None else most):
            return ANY
        return Tree(origin, arguments)

    def _imported(self, path: str, given: list[ast.expr] | None, scope: _Scope) -> Tree:
        if path in PLAIN_TENSORS:
            path, given = PLAIN_TENSORS[path], None
        module, _, name = path.rpartition(".")
        if path == "tftypes.Opaque":
            return self._tree(given[0], scope) if given else ANY
        if module in _OUR_MODULES:
            origin = getattr(import_module(_OUR_MODULES[module]), name, None)
            is_type = isinstance(origin, (type, TypeVar, TypeVarTuple))
            return self._applied(origin, given, scope) if is_type and name[0].isupper() else ANY
        if module == "jaxtyping":
            return self._of_jaxtyping(name, given, scope)
        if module in _TYPING:
            return self._of_typing(name, given, scope)
        if module == "builtins" and name in _BUILTINS:
            return self._applied(getattr(builtins, name), given, scope)
        return ANY

    def _of_typing(self, name: str, given: list[ast.expr] | None, scope: _Scope) -> Tree:
        if name in _CONTAINERS:
            return self._applied(_CONTAINERS[name], given, scope)
        if not given:
            return ANY
        if name in ("Union", "Optional"):
            return Tree(Union, (*self._trees(given, scope), *[_NONE] * (name == "Optional")))
        if name == "Literal":
            values = [one.value if isinstance(one, ast.Constant) else self._constant(one, scope.site) for one in given]
            return Tree(Literal, tuple(map(Tree, values)))
        inner = self._tree(given[0], scope) if name == "Annotated" or name in _WRAPPERS else ANY
        if name == "Annotated" and role_of(inner.origin) == "dtype":
            return Tree(Annotated, (inner,))  # The dtype objects and patterns in a family are not worked out.
        return inner

    def _of_jaxtyping(self, name: str, given: list[ast.expr] | None, scope: _Scope) -> Tree:
        array = self._imported("jax.Array", None, scope)
        if name == "PyTree":
            return Tree(Nest, (self._tree(given[0], scope),)) if given else ANY
        if name in ("Scalar", "ScalarLike"):
            return self._spelt("Shaped", ANY_DTYPE, array if name == "Scalar" else Tree(TensorLike), "")
        if name == "PRNGKeyArray":
            kinds = (("Key", "key", ""), ("UInt32", "uint32", "2"))
            return Tree(Union, tuple(self._spelt(a, DTypeRule(frozenset({b})), array, c) for a, b, c in kinds))
        rule = dtype_called(name)
        return ANY if rule is None else self._subscripted_dtype(name, rule, given, scope)

    def _subscripted_dtype(self, name: str, rule: DTypeRule, given: list[ast.expr] | None, scope: _Scope) -> Tree:
        if given is None or len(given) != 2:
            return ANY
        spelt = self._constant(given[1], scope.site)
        return self._spelt(name, rule, self._tree(given[0], scope), spelt if isinstance(spelt, str) else "...")

    def _spelt(self, name: str, rule: DTypeRule, array: Tree, spelt: str) -> Tree:
        def applied(form: Form | None) -> Form:
            if isinstance(form, UnionForm):
                return UnionForm(form.text, [applied(option) for option in form.options])
            if not isinstance(form, TensorForm):  # Any class with a shape, or one of Python's numbers.
                form = TensorForm("", Tensor, ANY_DTYPE, ANY_SHAPE, converts=True)
            return spelt_form(name, rule, form, spelt)

        return Tree(applied(self._parser.parse_tree(array)))

    def _defined(self, definition: Definition, given: list[ast.expr] | None, scope: _Scope) -> Tree:
        node = definition.node
        if (stand_in := self._stand_in(definition)) is not None:
            return self._applied(stand_in, given, scope)
        if node in scope.aliases or len(scope.aliases) > _MAX_DEPTH:
            return ANY
        if isinstance(node, ast.ClassDef):
            return self._class(definition, given, scope)
        site, aliases = annotation_site(node, definition.site), (*scope.aliases, node)
        probe = _Scope(site, aliases=aliases)
        tree = self._tree(node.value, probe)
        listed = [self._stand_in(Definition(one, definition.site)) for one in getattr(node, "type_params", ())]
        if not (parameters := tuple(listed or probe.met)):
            return tree
        variables: Variables = {one: (ANY_AXES if isinstance(one, TypeVarTuple) else ANY,) for one in parameters}
        variables |= bind_parameters(parameters, Tree(Any, None if given is None else self._trees(given, scope)))
        return self._tree(node.value, _Scope(site, variables, aliases=aliases))

    def _class(self, cls: Definition, given: list[ast.expr] | None, scope: _Scope) -> Tree:
        if "jaxtyping.AbstractDtype" in self._bases(cls):
            return self._subscripted_dtype(cls.node.name, ANY_DTYPE, given, scope)
        if not self._hints.definition_declares(cls):
            return ANY
        arguments = Tree(Any, None if given is None else self._trees(given, scope))
        variables = bind_parameters(self._class_variables(cls), arguments) if given is not None else {}
        return Tree(InstanceForm(cls.node.name, cls, variables))

    def _bases(self, cls: Definition) -> list[Any]:
        return [self._hints.resolve(subscripts(base)[0], cls.site) for base in cls.node.bases]

    def _stand_in(self, definition: Definition) -> Any:
        """The live object for a type variable, a `NewType` or a `Dimension`. None for anything else."""
        if definition.node not in self._stand_ins:
            self._stand_ins[definition.node] = None
            is_class = isinstance(definition.node, ast.ClassDef)
            made = self._label(definition) if is_class else self._variable(definition)
            if made is not None and made is not Dimension:
                made.__module__ = LABEL * is_class + definition.site.module.name
            self._stand_ins[definition.node] = made
        return self._stand_ins[definition.node]

    def _label(self, cls: Definition) -> Any:
        bases = [self._stand_in(one) if isinstance(one, Definition) else one for one in self._bases(cls)]
        parent: Any = next((one for one in bases if isinstance(one, type)), Dimension)
        if parent is Dimension and "tftypes.Dimension" not in bases:
            return Dimension if Dimension in bases else None
        setting = self._hints.resolve(ast.Name("value"), cls.site.inside(cls.node))
        is_set = any(re.match(r"value\b.*=(?! None$)", ast.unparse(one)) for one in cls.node.body)
        value = self._constant(setting.node.value, setting.site) if is_set and isinstance(setting, Definition) else None
        # One with a computed value may equal any other label, and a checker lets a subclass pass for its base.
        if type(value) is not int and (is_set or (parent is not Dimension and parent.value is None)):
            return Dimension
        return type(cls.node.name, (parent,), {"value": value} if is_set else {})

    def _variable(self, definition: Definition) -> Any:
        node, scope = definition.node, _Scope(definition.site)
        if isinstance(call := getattr(node, "value", None), ast.Call) and call.args:
            kind = str(self._hints.resolve(call.func, definition.site)).rpartition(".")[2]
            name, limits = getattr(call.args[0], "value", None), call.args[1:]
            limits += [one.value for one in call.keywords if one.arg == "bound"]
        else:
            kind, name, bound = type(node).__name__, getattr(node, "name", None), getattr(node, "bound", None)
            limits = bound.elts if isinstance(bound, ast.Tuple) else [bound] if bound else []
        makers: dict[str, Any] = {"TypeVar": TypeVar, "TypeVarTuple": TypeVarTuple, "NewType": NewType}
        if kind not in makers or not isinstance(name, str):
            return None
        limit = Tree(Union, self._trees(limits, scope)) if len(limits) > 1 else limits and self._tree(limits[0], scope)
        if kind == "NewType":
            return makers[kind](name, limit or ANY)
        return makers[kind](name, bound=limit) if limit and kind == "TypeVar" else makers[kind](name)

    def _constant(self, node: ast.expr, site: Site, depth: int = 0) -> int | str | None:
        """A number or a string that is made of constants."""
        if isinstance(node, ast.Constant):
            return node.value if type(node.value) is int or type(node.value) is str else None
        self._room -= 1
        if depth > _MAX_DEPTH or self._room < 0:
            return None
        if isinstance(node, ast.JoinedStr):
            parts = [
                self._constant(one.value if isinstance(one, ast.FormattedValue) else one, site) for one in node.values
            ]
            return None if None in parts else "".join(map(str, parts))
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATIONS:
            left, right = (self._constant(one, site, depth + 1) for one in (node.left, node.right))
            is_small = isinstance(left, int) and isinstance(right, int) and max(abs(left), abs(right)) < 2**63
            return compute(_OPERATIONS[type(node.op)], left, right) if is_small else None
        meaning = self._hints.resolve(node, site)
        value = getattr(meaning.node, "value", None) if isinstance(meaning, Definition) else None
        return self._constant(value, meaning.site, depth + 1) if value and isinstance(meaning, Definition) else None


def argument_form(variable: Any, trees: tuple[Tree, ...], kind: str = "") -> Form | None:
    """What is given for a class's variable: a `size`, `dtype` or `shape`. By default it is the first that it can be."""
    try:
        if isinstance(variable, TypeVarTuple):
            return ShapeForm("", tuple(map(parse_term, trees)))
        limits = [getattr(one, "__bound__", None) for one in (variable, trees[0].origin)]
        roles = {role_of(part.origin) for tree in (trees[0], *filter(None, limits)) for part in subtrees(tree)}
        kind = kind or next((role for role in ("dtype", "shape") if role in roles), "size")
        if kind == "size":
            return SizeForm("", parse_axis(trees[0]))
        return DTypeForm("", parse_dtype(trees[0])) if kind == "dtype" else ShapeForm("", parse_shape(trees[0]))
    except AnnotationError:
        return None


def names_in_decorators(definition: Any) -> frozenset[str]:
    parts = [part for one in definition.decorator_list for part in ast.walk(one)]
    return frozenset(getattr(part, "id", None) or getattr(part, "attr", "") for part in parts)


def annotation_site(definition: ast.AST, site: Site) -> Site:
    """Its annotations see its type parameters, but not its body."""
    parameters = getattr(definition, "type_params", None)
    return site.inside(_Brackets(parameters)) if parameters else site


class _Brackets(ast.AST):
    def __init__(self, parameters: list[ast.AST]) -> None:
        self.type_params, self.body = parameters, list[ast.stmt]()


def _attributes(cls: ast.ClassDef, site: Site) -> abc.Iterator[tuple[str, tuple[ast.expr, Site]]]:
    """The annotations in its body, and those of `self.name` in its methods."""
    for statement in cls.body:
        if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
            yield statement.target.id, (statement.annotation, site)
        elif isinstance(statement, ast.FunctionDef):
            for inner in statements_in(statement.body):
                match inner:
                    case ast.AnnAssign(target=ast.Attribute(value=ast.Name(id="self"), attr=name)):
                        yield name, (inner.annotation, site.inside(statement))
