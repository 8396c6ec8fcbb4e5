"""Which of two sizes is the larger, where that holds for every value of their names."""

import operator
from collections.abc import Callable
from math import gcd
from typing import Literal

from tftypes._sizes.polynomials.arithmetic import multiply, subtract
from tftypes._sizes.polynomials.expressions import ONE, Atom, Dim, Expr, from_terms, symbol
from tftypes._sizes.polynomials.signs import divisors_in, is_at_least

_TESTS: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
}


def compare(symbol: str, a: Dim, b: Dim) -> bool | None:
    """The outcome of `a < b` or one of its kin, if it is the same for every value of the names.

    The name of an axis is at least 1. An inferred or opaque name can be any int.
    """
    test = _TESTS[symbol]
    if isinstance(a, int) and isinstance(b, int):
        return test(a, b)
    gap = subtract(a, b)
    if isinstance(gap, Expr):
        gap = from_terms(gap.terms)  # The denominator is positive.
    if not isinstance(gap, Expr):
        return None if gap is None else test(gap, 0)
    outcomes = {test(sign, 0) for sign in _signs(gap)}
    return outcomes.pop() if len(outcomes) == 1 else None


def is_natural(size: Dim) -> bool:
    """Whether it cannot be negative, taking an inferred name for a size."""
    if isinstance(size, Expr):
        return is_at_least(size, 0, inferred_is_natural=True)
    return size is not None and size >= 0


def extreme(kind: Literal["Min", "Max"], a: Dim, b: Dim) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        return min(a, b) if kind == "Min" else max(b, a)
    if a is None or b is None:
        return None
    for small, large in ((a, b), (b, a)):
        if is_natural(subtract(large, small)):
            return small if kind == "Min" else large
    return from_terms(symbol(Atom(kind, operands=tuple(sorted((a, b), key=str)))).terms)


def _signs(gap: Expr) -> list[int]:
    """Those that it may have."""
    signs = [-1, 0, 1]
    for sign, size in ((-1, gap), (1, multiply(gap, -1))):
        if isinstance(size, Expr) and is_at_least(size, 0):
            signs.remove(sign)
            if 0 in signs and is_at_least(size, 1):
                signs.remove(0)
    step = gcd(*[factor for product, factor in gap.terms.items() if product])
    if 0 in signs and gap.terms.get(ONE, 0) % step and _is_whole(gap):
        signs.remove(0)
    return signs


def _is_whole(size: Dim) -> bool:
    if not isinstance(size, Expr):
        return True
    operands = [each for product in size.terms for atom, _ in product if atom.kind != "floor" for each in atom.operands]
    return size.denominator == 1 and not divisors_in(size.terms) and all(map(_is_whole, operands))
