"""The one algebra of sizes. Annotations and specs hold `terms`, whose normal form is a polynomial.

The analyser computes with polynomials alone, so only those are gathered here: it loads the terms once it meets one.
"""

from tftypes._sizes.polynomials.arithmetic import (
    add,
    ceil_divide,
    divide,
    floor_divide,
    modulo,
    multiply,
    product_of,
    subtract,
)
from tftypes._sizes.polynomials.expressions import (
    MAX_SIZE,
    Atom,
    Dim,
    Expr,
    as_written,
    is_fraction,
    label_of,
    lone_atom,
    names_in,
    size_text,
    symbol,
)
from tftypes._sizes.polynomials.ordering import compare, extreme, is_natural
from tftypes._sizes.polynomials.solving import best, differ, is_axis, is_rigid, or_one, solve, substitute
from tftypes._sizes.printing import shape_text, tensor_text

__all__ = [
    "MAX_SIZE",
    "Atom",
    "Dim",
    "Expr",
    "add",
    "as_written",
    "best",
    "ceil_divide",
    "compare",
    "differ",
    "divide",
    "extreme",
    "floor_divide",
    "is_axis",
    "is_fraction",
    "is_natural",
    "is_rigid",
    "label_of",
    "lone_atom",
    "modulo",
    "multiply",
    "names_in",
    "or_one",
    "product_of",
    "shape_text",
    "size_text",
    "solve",
    "substitute",
    "subtract",
    "symbol",
    "tensor_text",
]
