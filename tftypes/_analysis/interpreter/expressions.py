"""Expressions, but for conditions and comprehensions."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

from tftypes._analysis.findings import Finding
from tftypes._analysis.interpreter.attributes import member, present
from tftypes._analysis.interpreter.frames import MORE, Scope, Super
from tftypes._analysis.interpreter.operators import Operators
from tftypes._analysis.models.classes import class_named, library_member
from tftypes._analysis.models.python.builtins.mappings import new_set, store
from tftypes._analysis.models.python.builtins.strings import formatted
from tftypes._analysis.values import (
    MAX_ITEMS,
    MISSING,
    Bound,
    Class,
    Dict,
    Either,
    Gap,
    Instance,
    Library,
    List,
    Native,
    Tensor,
    Unknown,
    Value,
    has_gap,
    touch,
)
from tftypes._analysis.values.containers import Perhaps
from tftypes._analysis.values.describing import describe

SYMBOLS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"},
    **{ast.MatMult: "@", ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Is: "is"},
    **{ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in", ast.USub: "-", ast.UAdd: "+", ast.Invert: "~"},
}
HANDLERS: dict[type, Callable[[Any, Any], Any]] = {}
_SIGHTED = frozenset({Tensor, Unknown, Either})


class Expressions(Operators):
    """A method `_Name` evaluates an `ast.Name`, and so on. So for statements."""

    first_callee: ast.expr | None = None  # What the script's statement begins with, as `Net()` in `y = Net()(x)`.

    def __init_subclass__(cls) -> None:
        for ancestor in cls.__mro__:
            found = {
                getattr(ast, name[1:], None): method for name, method in vars(ancestor).items() if name[1].isupper()
            }
            HANDLERS.update({kind: method for kind, method in found.items() if kind})

    def evaluate(self, node: ast.expr) -> Value:
        kind = type(node)
        if kind is ast.Constant:
            return node.value  # type: ignore[attr-defined]
        if kind is ast.Name:
            return self._Name(node)  # type: ignore[arg-type]
        value = HANDLERS[kind](self, node) if kind in HANDLERS else self._unsupported(node)
        module = self.frame.module
        if module.is_checked and type(value) in _SIGHTED:
            self.sightings.see(node, module.source, self.narrowed(value) if self.facts else value)
        return value

    def _unsupported(self, node: ast.expr) -> Value:
        self.frame.node = node
        return self.stranger(f"{type(node).__name__} expressions are not followed")

    def _Name(self, node: ast.Name) -> Value:
        name = node.id
        scope: Scope | None = self.frame.scope
        while scope is not None:
            value = scope.names.get(name, MISSING)
            if value is not MISSING:
                return value if type(value) is not Either else present(value)
            if scope.outward and name in scope.outward and scope.outward[name].closure is None:
                break
            scope = scope.parent
        value = self.frame.module.names.get(name, MISSING)
        if value is MISSING:
            value = self.global_name(self.frame.module, name, self.frame.limit)
        if value is MISSING:
            self.frame.node = node
            return self.stranger(f"the name {name}, which is not bound", "import or define it")
        return value if type(value) is not Either else present(value)

    def enclosing(self, name: str) -> Value:
        scope: Scope | None = self.frame.scope
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return MISSING if scope is None else scope.names[name]

    def mangled(self, name: str) -> str:
        if not name.startswith("__") or name.endswith("__"):
            return name
        owner = self.enclosing("__class_name__")
        return name if owner is MISSING else f"_{owner.lstrip('_')}{name}"

    def _Attribute(self, node: ast.Attribute) -> Value:
        source, name = node.value, node.attr
        owner = self._Name(source) if type(source) is ast.Name else self.evaluate(source)
        if name[0] == "_" and name[-1] != "_":
            name = self.mangled(name)
        # The three usual cases, taken early for speed.
        if type(owner) is Library:
            value = library_member(owner.path, name)
            if type(value) is not Library:
                return value
        if type(owner) is Tensor:
            method = member(cls, name) if (cls := class_named(owner.kind)) else None
            if type(method) is Native and method.binds and not (owner.attributes and name in owner.attributes):
                return Bound(method, owner)
        elif isinstance(owner, Instance):
            value = owner.__dict__.get(name, MISSING)
            if value is not MISSING and type(value) is not Either:
                return value
        self.frame.node = node
        value = self.find_attribute(self.narrowed(owner) if self.facts and name == "shape" else owner, name)
        if value is MISSING:
            if self.attempts:
                self.throw(AttributeError, name)
            if isinstance(owner, (tuple, list)) and not has_gap(owner):
                self._fail_if_taken_for_tensor(owner, name)
            return self.stranger(f"the attribute {name}, which {describe(owner)[:40]} lacks")
        if type(value) is not Either:
            return value
        self.may_raise()
        return present(value)

    def _fail_if_taken_for_tensor(self, items: tuple[Value, ...] | list[Value], name: str) -> None:
        """As with what an LSTM or `max(dim)` gives. The path ends here."""
        first: Value = items[0] if items else None
        while isinstance(first, (tuple, list)) and first:
            first = first[0]
        is_made = isinstance(first, Tensor) and first.origin is not None  # And not assumed from an annotation.
        if is_made and (cls := class_named(first.kind)) and member(cls, name) is not MISSING:
            kind = "list" if isinstance(items, list) else "tuple"
            self.shape_error(f"this is a {kind} of {len(items)}, and no tensor with `{name}`", AttributeError)
            self.throw(AttributeError, name)

    def _Call(self, node: ast.Call) -> Value:
        callee = node.func
        if type(callee) is ast.Name:
            if callee.id == "super" and not node.args:
                return self._super()
            if callee.id == "reveal_shape" and len(node.args) == 1:
                return self._reveal(node)
            function, name = self._Name(callee), callee.id
        elif type(callee) is ast.Attribute:
            if callee.attr == "reveal_shape" and len(node.args) == 1:
                return self._reveal(node)
            function, name = self._Attribute(callee), callee.attr
        elif callee is self.first_callee:
            function, name = self.piece("callee", callee, partial(self.evaluate, callee)), ""
        else:
            function, name = self.evaluate(callee), ""
        if "aises" in name:  # As `pytest.raises(ValueError, f, x)`, whose arguments are meant to fail.
            self.expectations += 1
            return self.stranger(f"{name} is not followed")
        arguments = self.spread(node.args)
        keywords = self.keywords(node.keywords) if node.keywords else {}
        self.frame.node = node
        if keywords and type(function) is Native and type(more := keywords.get(MORE)) is Perhaps:
            return self._with_and_without(function, arguments, keywords, more)
        return self.invoke(function, arguments, keywords)

    def _with_and_without(
        self, row: Native, arguments: tuple[Value, ...], keywords: dict[str, Value], more: Perhaps
    ) -> Value:
        """A row makes nothing of keywords that are not known, so one that may be there is tried both ways."""
        if len(more.entries) != 1 or not isinstance(next(iter(more.entries)), str):
            return self.invoke(row, arguments, keywords)
        sure = {name: value for name, value in keywords.items() if name != MORE}
        ways = [lambda given=given: self.invoke(row, arguments, given) for given in (sure, sure | more.entries)]
        return self.choose(ways, Unknown(more.cause))

    def _super(self) -> Value:
        cls, frame = self.enclosing("__class__"), self.frame
        while frame.code is None and frame.caller is not None:
            frame = frame.caller
        receiver = self.enclosing(frame.code.positional[0]) if frame.code and frame.code.positional else MISSING
        return Super(cls, receiver) if isinstance(cls, Class) and receiver is not MISSING else self.stranger("super()")

    def _reveal(self, node: ast.Call) -> Value:
        value = self.evaluate(node.args[0])
        self.frame.node = node
        if self.frame.module.is_checked:
            self.report(Finding(self.place, "note", None, f'Revealed shape is "{describe(self.narrowed(value))}"'))
        return value

    def spread(self, nodes: list[ast.expr]) -> tuple[Value, ...]:
        items: list[Value] = []
        for node in nodes:
            if type(node) is ast.Constant:
                items.append(node.value)
            elif type(node) is ast.Name:
                items.append(self._Name(node))
            elif type(node) is ast.Starred:
                value = self.evaluate(node.value)
                self.frame.node = node
                items += self.iterate(value)
                self.spend(len(items) // 16)
            else:
                items.append(self.evaluate(node))
        if len(items) > MAX_ITEMS:
            return (Gap(self.unknown("a sequence that is too long to follow")),)
        return tuple(items)

    def keywords(self, nodes: list[ast.keyword]) -> dict[str, Value]:
        keywords = {}
        for node in nodes:
            value = self.evaluate(node.value)
            if node.arg is not None:
                keywords[node.arg] = value
                continue
            pairs, lost = self.entries_of(value := self._as_one_mapping(value))
            for name, item in pairs:
                if not isinstance(name, str) or name in keywords:
                    self.throw(TypeError, "a keyword that is repeated, or is no string")
                keywords[name] = item
            if lost is not None:
                is_alone = type(value) is Dict and type(value._lost_) is Perhaps and MORE not in keywords
                keywords[MORE] = value._lost_ if is_alone else lost
        return keywords

    def _as_one_mapping(self, mapping: Value) -> Value:
        if not isinstance(mapping, Either):
            return mapping
        options = [Dict(*self.entries_of(one)) for one in mapping.options if one is not MISSING and one is not None]
        for other in options[1:]:
            options[0]._merge_(other._save_(), self.join)
        return options[0]

    def entries_of(self, mapping: Value) -> tuple[list[tuple[Value, Value]], Unknown | None]:
        """What `**mapping` gives, and what any other entries would be."""
        mapping = self._as_one_mapping(mapping)
        if isinstance(mapping, Unknown):
            return [], mapping.derived()
        if isinstance(mapping, Dict):
            self.fill_registry(mapping, MISSING)
            return list(dict.items(mapping)), mapping._lost_ and mapping._lost_.derived()
        keys = list(self.iterate(self.call_method(mapping, "keys")))
        lost = next((key.derived() for key in keys if isinstance(key, Unknown)), None)
        return [(key, self.item(mapping, key)) for key in keys if not isinstance(key, Unknown)], lost

    def _BinOp(self, node: ast.BinOp) -> Value:
        left, right = self.evaluate(node.left), self.evaluate(node.right)
        self.frame.node = node
        return self.arithmetic(SYMBOLS[type(node.op)], left, right)

    def _UnaryOp(self, node: ast.UnaryOp) -> Value:
        if type(node.operand) is ast.Constant and type(node.op) is ast.USub and type(node.operand.value) is int:
            return -node.operand.value
        if type(node.op) is ast.Not:
            truth = self.test(node.operand)
            return self.undecided.derived("bool") if truth is None else not truth
        operand = self.evaluate(node.operand)
        self.frame.node = node
        return self.unary(SYMBOLS[type(node.op)], operand)

    def _Subscript(self, node: ast.Subscript) -> Value:
        container, key = self.evaluate(node.value), self.evaluate(node.slice)
        self.frame.node = node
        return self.item(container, key)

    def _Slice(self, node: ast.Slice) -> Value:
        return slice(*[part and self.evaluate(part) for part in (node.lower, node.upper, node.step)])

    def _Tuple(self, node: ast.Tuple) -> Value:
        return self.spread(node.elts)

    def _List(self, node: ast.List) -> Value:
        return List(self.spread(node.elts))

    def _Set(self, node: ast.Set) -> Value:
        return new_set(self.spread(node.elts))

    def _Dict(self, node: ast.Dict) -> Value:
        made = Dict()
        self.steps += len(node.keys) // 4
        for key, value in zip(node.keys, node.values, strict=True):
            if key is not None:
                store(made, self.evaluate(key), self.evaluate(value))
                continue
            pairs, lost = self.entries_of(self.evaluate(value))
            if lost is not None:
                store(made, lost, lost)
            for pair in pairs:
                store(made, *pair)
        return made

    def _JoinedStr(self, node: ast.JoinedStr) -> Value:
        parts = [self.evaluate(part) for part in node.values]
        blanks = [part for part in parts if not isinstance(part, str)]
        if blanks:
            return blanks[0].derived("str")
        return "".join(parts) if sum(map(len, parts)) <= MAX_ITEMS else self.unknown("a long string", kind="str")

    def _FormattedValue(self, node: ast.FormattedValue) -> Value:
        value = self.evaluate(node.value)
        spec = "" if node.format_spec is None else self.evaluate(node.format_spec)
        return formatted(value, spec, "" if node.conversion < 0 else chr(node.conversion))

    def _Lambda(self, node: ast.Lambda) -> Value:
        return self.make_function(node)

    def _NamedExpr(self, node: ast.NamedExpr) -> Value:
        value, inner = self.evaluate(node.value), self.frame.scope
        while "<outer>" in self.frame.scope.names:  # A comprehension binds it in the scope around.
            self.frame.scope = self.frame.scope.names["<outer>"]
        self.assign(node.target, value)
        self.frame.scope = inner
        return value

    def _Await(self, node: ast.Await) -> Value:
        self.evaluate(node.value)
        return self.stranger("an awaited value")

    def _Yield(self, node: ast.Yield) -> Value:
        self._give([None if node.value is None else self.evaluate(node.value)])
        return self.unknown("what is sent to a generator")

    def _YieldFrom(self, node: ast.YieldFrom) -> Value:
        self._give(list(self.iterate(self.evaluate(node.value))))
        return self.unknown("what a generator returns")

    def _give(self, items: list[Value]) -> None:
        yielded = self.frame.yielded
        if yielded is not None:
            touch(yielded)
            yielded += items
