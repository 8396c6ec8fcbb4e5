"""Arithmetic on sizes. Results are kept in a normal form, so that equal sizes compare equal."""

from collections.abc import Iterable
from functools import lru_cache
from math import gcd

from tftypes._sizes.polynomials.expressions import (
    MAX_SIZE,
    ONE,
    Atom,
    Dim,
    Expr,
    Product,
    Terms,
    from_terms,
    joined,
    plus,
    product_order,
    sole_atom,
    terms_of,
    times,
)
from tftypes._sizes.polynomials.signs import divisors_in, is_at_least


class _TooLargeError(Exception):
    pass


def add(a: Dim, b: Dim) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        total = a + b
        return total if -MAX_SIZE <= total <= MAX_SIZE else None
    return None if a is None or b is None else _sum(a, b, 1)


def subtract(a: Dim, b: Dim) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        total = a - b
        return total if -MAX_SIZE <= total <= MAX_SIZE else None
    return None if a is None or b is None else _sum(a, b, -1)


def multiply(a: Dim, b: Dim) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        total = a * b
        return total if -MAX_SIZE <= total <= MAX_SIZE else None
    if a is None or b is None:
        return None
    return from_terms(times(terms_of(a), terms_of(b)), a.denominator * b.denominator)


def product_of(sizes: Iterable[Dim]) -> Dim:
    number = 1
    symbolic: Dim = 1
    for size in sizes:
        if isinstance(size, int):
            number *= size
            if not -MAX_SIZE <= number <= MAX_SIZE:
                return None
        else:
            symbolic = multiply(symbolic, size)
    return (
        number if type(symbolic) is int and symbolic == 1 else multiply(symbolic, number) if number != 1 else symbolic
    )


def divide(a: Dim, b: Dim) -> Dim:
    """The quotient of a division that must leave nothing over. If it does, that is a fraction."""
    if a is None or b is None or b == 0:
        return None
    if isinstance(a, int) and isinstance(b, int) and a % b == 0:
        return a // b
    above, below = plus({}, terms_of(a), b.denominator), terms_of(b)
    if len(below) == 1:
        ((product, factor),) = below.items()
        return from_terms({joined(term, product, -1): n for term, n in above.items()}, a.denominator * factor)
    quotient = _long_division(above, below)
    return quotient and from_terms(quotient[0], quotient[1] * a.denominator)


def floor_divide(a: Dim, b: Dim) -> Dim:
    if a is None or b is None or b == 0:
        return None
    if isinstance(a, int) and isinstance(b, int):
        return a // b
    above, below = plus({}, terms_of(a), b.denominator), plus({}, terms_of(b), a.denominator)
    if divisors := divisors_in(above | below):
        above, below = times(above, {divisors: 1}), times(below, {divisors: 1})
    try:
        return from_terms(_with_halves_joined(_floor(above, below)))
    except _TooLargeError:
        return None


def ceil_divide(a: Dim, b: Dim) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        return -(-a // b) if b else None
    return multiply(floor_divide(multiply(a, -1), b), -1)


def modulo(a: Dim, b: Dim) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        return a % b if b else None
    return subtract(a, multiply(b, floor_divide(a, b)))


def _sum(a: int | Expr, b: int | Expr, sign: int) -> Dim:
    if a.denominator == b.denominator == 1:
        terms = plus(terms_of(a), terms_of(b), sign)
        return from_terms(terms if isinstance(a, int) or isinstance(b, int) else _with_halves_joined(terms))
    terms = plus(plus({}, terms_of(a), b.denominator), terms_of(b), sign * a.denominator)
    return from_terms(terms, a.denominator * b.denominator)


def _with_halves_joined(terms: Terms) -> Terms:
    """Use `n // 2 + (n + 1) // 2 == n` wherever that shortens the sum."""
    if len(terms) < 2:
        return terms
    halves = [(term, atom) for term in terms for atom, power in term if power == 1 and _divisor_of(atom) == 2]
    for product, atom in sorted(halves, key=lambda half: (product_order(half[0]), str(half[1]))):
        if product in terms:
            others = {joined(product, frozenset({(atom, 1)}), -1): terms[product]}
            shorter = plus(plus(terms, {product: terms[product]}, -1), times(others, _by_other_half(atom)))
            if len(shorter) - (ONE in shorter) < len(terms) - (ONE in terms):
                terms = shorter
    return terms


@lru_cache(maxsize=256)
def _by_other_half(half: Atom) -> Terms:
    whole = terms_of(half.operands[0])
    try:
        return plus(whole, _floor_by_number(plus(whole, {ONE: 1}), 2), -1)
    except _TooLargeError:
        return {frozenset({(half, 1)}): 1}


def _divisor_of(atom: Atom) -> Dim:
    return atom.operands[1] if atom.kind == "floor" else None


def _floor(above: Terms, below: Terms) -> Terms:
    if not above:
        return above
    if common := _common_product([*above, *below]):
        above, below = ({joined(term, common, -1): n for term, n in terms.items()} for terms in (above, below))
    if below[min(below, key=lambda product: (not product, product_order(product)))] < 0:
        above, below = plus({}, above, -1), plus({}, below, -1)
    if below.keys() == {ONE}:
        return _floor_by_number(above, below[ONE])
    shared = gcd(*above.values(), *below.values())
    above, below = ({term: n // shared for term, n in terms.items()} for terms in (above, below))
    if len(below) > 1:
        quotient = _long_division(above, below)
        if quotient and quotient[1] == 1 and not divisors_in(quotient[0]):
            return quotient[0]
    else:
        ((product, factor),) = below.items()
        quotients = {joined(term, product, -1): n // factor for term, n in above.items() if n % factor == 0}
        if whole := {term: n for term, n in quotients.items() if all(power > 0 for _, power in term)}:
            return plus(whole, _floor(plus(above, times(whole, below), -1), below))
    inner = _inner_floor({term: n for term, n in above.items() if n == 1})
    if inner and is_at_least(Expr(below), 0):
        return _folded(above, below, *inner)
    return _floor_atom(above, below)


def _floor_by_number(above: Terms, divisor: int) -> Terms:
    """Whole multiples come out, and each coefficient that stays lies between 0 and the divisor."""
    shared = gcd(divisor, *[n for term, n in above.items() if term])
    if shared > 1:
        above, divisor = {term: n // shared for term, n in above.items() if n // shared}, divisor // shared
    whole = {term: n // divisor for term, n in above.items() if n // divisor}
    left = {term: n % divisor for term, n in above.items() if n % divisor}
    if left.keys() <= {ONE}:
        return whole
    if inner := _inner_floor({term: n for term, n in left.items() if n == 1}):
        return plus(whole, _folded(left, {ONE: divisor}, *inner))
    # `n // d` is also `-((d - 1 - n) // d)`. Keep the one that folds, or else whose first coefficient is smaller.
    first = min([term for term, n in left.items() if term and 2 * n != divisor], key=product_order, default=None)
    folds = _inner_floor({term: n for term, n in left.items() if n == divisor - 1})
    if folds or (first is not None and 2 * left[first] > divisor):
        return plus(whole, _floor_by_number(plus({ONE: divisor - 1}, left, -1), divisor), -1)
    return plus(whole, _floor_atom(left, {ONE: divisor}))


def _inner_floor(terms: Terms) -> tuple[Product, Atom] | None:
    floors = [(term, atom) for term in terms if (atom := sole_atom(term)) and atom.kind == "floor"]
    return min(floors, key=lambda floor: product_order(floor[0])) if len(floors) > 1 else floors[0] if floors else None


def _folded(above: Terms, below: Terms, term: Product, inner: Atom) -> Terms:
    """`(a // m + rest) // d` is `(a + m * rest) // (m * d)`, for a positive d."""
    dividend, divisor = map(terms_of, inner.operands)
    rest = {other: n for other, n in above.items() if other != term}
    return _floor(plus(dividend, times(divisor, rest)), times(divisor, below))


def _floor_atom(above: Terms, below: Terms) -> Terms:
    operands = from_terms(above), from_terms(below)
    if None in operands:
        raise _TooLargeError
    return {frozenset({(Atom("floor", operands=operands), 1)}): 1}


def _common_product(products: list[Product]) -> Product:
    common = dict(products[0])
    for product in products[1:]:
        common = {atom: min(power, common[atom]) for atom, power in product if atom in common}
    return frozenset(common.items())


def _long_division(above: Terms, below: Terms) -> tuple[Terms, int] | None:
    """The quotient's terms and denominator, if nothing is left over."""
    atoms = sorted({atom for term in (*above, *below) for atom, _ in term}, key=lambda a: (str(a), a.name, a.kind))

    def degrees(product: Product) -> list[int]:
        powers = dict(product)
        return [powers.get(atom, 0) for atom in atoms]

    leading = max(below, key=degrees)
    quotient: Terms = {}
    denominator = 1
    for _ in range(2 * len(above) + 2):
        if not above:
            return quotient, denominator
        term = max(above, key=degrees)
        scale = abs(below[leading]) // gcd(above[term], below[leading])
        above, quotient, denominator = plus({}, above, scale), plus({}, quotient, scale), denominator * scale
        step = {joined(term, leading, -1): above[term] // below[leading]}
        above, quotient = plus(above, times(step, below), -1), plus(quotient, step)
    return None
