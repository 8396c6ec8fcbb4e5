"""One of jaxtyping's tensor annotations as a hint."""

import ast
from collections.abc import Callable, Mapping

from tftypes._annotate.hints import ANY_AXES, Group, Hint, TensorHint
from tftypes._annotate.reading import BARE_TENSORS, path_of
from tftypes._sizes.terms import ANY_SHAPE, Axis, Broadcastable, Computed, Named, Terms, Variadic
from tftypes._specs.printing import dtype_annotation
from tftypes._specs.shape_strings import ARGUMENT, PER_LEAF, Stretching, dtype_called, parse_shape_string

_FAMILIES = {"Num": "Number", "Float": "Floating", "Int": "SignedInteger", "UInt": "UnsignedInteger", "Shaped": None}
_SAME_NAME = ("Real", "Inexact", "Complex", "Integer")
_CLASSES = BARE_TENSORS | {
    **dict.fromkeys(["jaxtyping.ArrayLike", "jax.typing.ArrayLike", "numpy.typing.ArrayLike"], "TensorLike"),
    **dict.fromkeys(["torch.nn.Parameter", "torch.FloatTensor", "torch.LongTensor"], "torch.Tensor"),
    **dict.fromkeys(["typing.Any", "mlx.core.array"], "Tensor"),
    "numpy.typing.NDArray": "numpy.Array",
}
_NUMBERS = ("int", "float", "bool", "complex")


class NoEquivalent(Exception):
    """The message says of what."""


class Translator:
    """`definitions` are the file's aliases, by name."""

    def __init__(self, imports: Mapping[str, str], definitions: Mapping[str, ast.expr]) -> None:
        self._imports, self._definitions = imports, definitions

    def is_tensor(self, node: ast.AST) -> bool:
        module, _, name = path_of(getattr(node, "value", None), self._imports).partition(".")
        return isinstance(node, ast.Subscript) and module == "jaxtyping" and dtype_called(name) is not None

    def parts(self, node: ast.Subscript, depth: int = 0) -> tuple[list[str], str | None, Terms]:
        """Our classes for its array types, its dtype, and its shape in jaxtyping's own names."""
        name = path_of(node.value, self._imports).partition(".")[2]
        match node.slice:
            case ast.Tuple([array, written]) if isinstance(spelt := self._resolved(written), ast.Constant):
                shape = parse_shape_string(str(spelt.value))
            case _:
                raise NoEquivalent("a shape that is not a plain string")
        if shape == ANY_SHAPE and str(spelt.value).strip() not in ("...", "*_"):
            raise NoEquivalent(f"the shape {spelt.value!r}")
        rule = dtype_called(name)
        assert rule is not None
        dtype = _FAMILIES.get(name, name if name in _SAME_NAME else dtype_annotation(rule))
        inner = self._resolved(array)
        if not (isinstance(inner, ast.Subscript) and self.is_tensor(inner)) or depth > len(self._definitions):
            return self._classes(inner, len(self._definitions)), dtype, shape
        classes, inner_dtype, last = self.parts(inner, depth + 1)
        if (dtype and inner_dtype and dtype != inner_dtype) or sum(
            isinstance(one, Variadic) for one in shape + last
        ) > 1:
            raise NoEquivalent("an annotation that narrows another")
        return classes, dtype or inner_dtype, shape + last

    def hint(self, node: ast.Subscript, rename: Callable[[Named | Variadic], Named | Variadic | None]) -> Hint:
        classes, dtype, shape = self.parts(node)

        def axis(term: Axis) -> Axis:
            if isinstance(term, Computed):
                if term.operation == "FloorDiv":
                    raise NoEquivalent("`//` in a shape, since Div is exact")
                left, right = axis(term.left), axis(term.right)
                return None if None in (left, right) else Computed(term.operation, left, right)
            if isinstance(term, Broadcastable):
                return (inner := axis(term.axis)) and Broadcastable(inner)
            if isinstance(term, Named) and term.key.startswith(PER_LEAF):
                raise NoEquivalent("an axis with a size for each leaf")
            return (
                named
                if isinstance(term, Named) and isinstance(named := rename(term), Named)
                else (term if isinstance(term, int) else None)
            )

        def run(term: Variadic) -> Variadic:
            if isinstance(term, Stretching):
                raise NoEquivalent(f"`{term}`, which broadcasts in both directions")
            return named if term.key and isinstance(named := rename(term), Variadic) else ANY_AXES

        terms = tuple(run(one) if isinstance(one, Variadic) else axis(one) for one in shape)  # type: ignore[arg-type]
        options = [one if one in _NUMBERS else TensorHint(one, dtype, terms) for one in classes]
        return options[0] if len(options) == 1 else Group("|", tuple(options))

    def _classes(self, node: ast.expr, room: int) -> list[str]:
        match node:
            case ast.BinOp(left, ast.BitOr(), right):
                options = [left, right]
            case ast.Subscript(head, ast.Tuple(options)) if path_of(head, self._imports).endswith("typing.Union"):
                pass
            case ast.Name(name) if name in _NUMBERS:
                return [name]
            case _ if path_of(node, self._imports) in _CLASSES:
                return [_CLASSES[path_of(node, self._imports)]]
            case _:
                options = []
        if not options or room < 0:
            raise NoEquivalent(f"the array type {ast.unparse(node)}")
        return list(dict.fromkeys(name for one in options for name in self._classes(self._resolved(one), room - 1)))

    def _resolved(self, node: ast.expr) -> ast.expr:
        return self._definitions.get(node.id, node) if isinstance(node, ast.Name) else node


def argument_in(name: Named | Variadic) -> str | None:
    """What stands between the braces of an axis such as `{size}`."""
    return name.name[1:-1] if str(name.key).startswith(ARGUMENT) else None
