"""jaxtyping's annotations, `Float[Array, "batch n+1"]`, as forms. Nothing in a shape string is ever evaluated."""

import ast
import re
from dataclasses import dataclass, replace

from tftypes._sizes.terms import ANY_SHAPE, Axis, Broadcastable, Computed, Named, Term, Terms, Variadic
from tftypes._specs.dtype_rule import ANY_DTYPE, DTypeRule
from tftypes._specs.forms import TensorForm
from tftypes._types.dtype_table import BY_NAME

# How the keys of its names begin. One that goes on with `{` is a Python expression in the call's arguments, and one
# that goes on with `?` has a size for each leaf of a tree.
NAME = "jaxtyping."
ARGUMENT = NAME + "{"
PER_LEAF = NAME + "?"

_FAMILIES = {
    "Num": "signed unsigned float complex",
    "Real": "signed unsigned float",
    "Inexact": "float complex",
    "Float": "float",
    "Complex": "complex",
    "Integer": "signed unsigned",
    "Int": "signed",
    "UInt": "unsigned",
}
_OPERATIONS = {ast.Add: "Add", ast.Sub: "Sub", ast.Mult: "Mul", ast.Div: "Div", ast.FloorDiv: "FloorDiv"}
_WORD = re.compile(r"([#*?_]*)(?:[^=]*=([#*?_]*))?([^=]*)")
_BRACES = re.compile(r"\{([^{}]*)\}")
_LONGEST_WORD = 200


@dataclass(eq=False)
class SpeltForm(TensorForm):
    """A tensor whose shape is written as a string. Its names hold for one call, and often nothing enforces them."""


class Stretching(Variadic):
    """`*#name`: any axes that broadcast with the others of that name."""

    __slots__ = ()

    def __str__(self) -> str:
        return f"*#{self.name}"


def dtype_called(name: str) -> DTypeRule | None:
    """The rule for one of jaxtyping's dtypes or families, or None if it has none of that name."""
    if name in _FAMILIES:
        return DTypeRule(kinds=frozenset(_FAMILIES[name].split()))
    ours = name.lower().replace("float8", "float8_")
    return DTypeRule(frozenset({ours})) if ours in BY_NAME else ANY_DTYPE if name == "Shaped" else None


def spelt_form(name: str, dtype: DTypeRule, array: TensorForm, spelt: str) -> SpeltForm:
    """`name[array, spelt]`. If the array is such an annotation too, its axes come last and both dtypes hold."""
    shape = parse_shape_string(spelt)
    if isinstance(array, SpeltForm):
        shape = _with_one_run((*shape, *array.shape))
        name = array.text.partition("[")[0] if dtype.takes_any else name
        dtype = _both(dtype, array.dtype)
    return SpeltForm(f"{name}[{spelt!r}]", array.kind, dtype, shape, array.converts)


def parse_shape_string(spelt: str) -> Terms:
    """Any shape, if jaxtyping would refuse the string."""
    try:
        return _with_one_run(tuple(map(_term, spelt.split())))
    except (SyntaxError, ValueError):
        return ANY_SHAPE


def _with_one_run(terms: Terms) -> Terms:
    return terms if sum(isinstance(term, Variadic) for term in terms) < 2 else ANY_SHAPE


def _both(outer: DTypeRule, inner: DTypeRule) -> DTypeRule:
    if outer.takes_any or inner.takes_any:
        return inner if outer.takes_any else outer
    names = frozenset(name for name in outer.names | inner.names if outer.accepts(name) and inner.accepts(name))
    return replace(outer, names=names, kinds=outer.kinds & inner.kinds)


def _term(word: str) -> Term:
    if word == "...":
        return Variadic()
    match = _WORD.fullmatch(word)
    if not match or "..." in word or ("," in word and "(" not in word) or len(word) > _LONGEST_WORD:
        raise ValueError(word)
    marks, body = match[1] + (match[2] or ""), match[3]
    key = (PER_LEAF if "?" in marks else NAME) + body
    if "*" in marks:
        if body and not body.isidentifier():
            raise ValueError(word)
        return Variadic() if "_" in marks or not body else (Stretching if "#" in marks else Variadic)(body, key)
    if "_" in marks or not body:
        return None
    axis = Named(body, key) if body.isidentifier() else _expression(body)
    return Broadcastable(axis) if "#" in marks else axis


def _expression(text: str) -> Axis:
    arguments: dict[str, Named] = {}

    def set_aside(match: re.Match[str]) -> str:
        name = f"_{len(arguments)}"
        arguments[name] = Named(match[0], NAME + match[0])
        return name

    def read(node: ast.expr) -> Axis:
        match node:
            case ast.Constant(value=int(size)):
                return size
            case ast.Name(id=name):
                return arguments.get(name) or Named(name, NAME + name)
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATIONS:
                return Computed(_OPERATIONS[type(operator)], read(left), read(right))
            case ast.BinOp(left, ast.Pow(), ast.Constant(value=2)):
                return Computed("Mul", read(left), read(left))
            case ast.Call(ast.Name(id="min" | "max" as name), [left, right]):
                return Computed(name.title(), read(left), read(right))
        return None

    return read(ast.parse(_BRACES.sub(set_aside, text), mode="eval").body)
