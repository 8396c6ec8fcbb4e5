"""Proofs that a sum of terms is never negative. They are sound, and give up early."""

from functools import lru_cache

from tftypes._sizes.polynomials.expressions import (
    ONE,
    Atom,
    Expr,
    Product,
    Terms,
    joined,
    plus,
    product_order,
    terms_of,
    times,
)

_AXES = ("variable", "label", "run", "dynamic")
_MAX_STEPS = 60
_MAX_TERMS = 256


@lru_cache(maxsize=4096)
def is_at_least(size: Expr, bound: int, *, inferred_is_natural: bool = False) -> bool:
    """Whether that holds for all values of the names. An axis is at least 1, and any other name is any int."""
    proof = _Proof(inferred_is_natural)
    terms = plus(size.terms, {ONE: size.denominator}, -bound)
    return proof.holds(terms)


def divisors_in(terms: Terms) -> Product:
    """The least product that clears every negative power."""
    powers: dict[Atom, int] = {}
    for product in terms:
        for atom, power in product:
            if power < 0:
                powers[atom] = max(powers.get(atom, 0), -power)
    return frozenset(powers.items())


class _Proof:
    def __init__(self, inferred_is_natural: bool) -> None:
        self.inferred_is_natural = inferred_is_natural
        self.not_zero: set[Atom] = set()  # Something is divided by them.
        self.steps = 0

    def holds(self, terms: Terms) -> bool:
        """Whether `terms >= 0`."""
        self.steps += 1
        if self.steps > _MAX_STEPS or len(terms) > _MAX_TERMS:
            return False
        if divisors := divisors_in(terms):
            self.not_zero.update([atom for atom, _ in divisors])
            return all(self.holds(_alone(atom)) for atom, _ in divisors) and self.holds(times(terms, {divisors: 1}))
        compound = [atom for product in terms for atom, _ in product if atom.operands]
        if not compound:
            return self._holds_of_names(terms)
        atom = max(compound, key=lambda atom: (atom.weight, product_order(frozenset({(atom, 1)}))))
        # terms = slope * atom + rest
        single = frozenset({(atom, 1)})
        rest = {product: factor for product, factor in terms.items() if atom not in dict(product)}
        slope = {joined(product, single, -1): factor for product, factor in terms.items() if product not in rest}
        if any(isinstance(operand, Expr) and operand.denominator != 1 for operand in atom.operands):
            return False
        operands = [terms_of(operand) for operand in atom.operands]
        if atom.kind == "floor":
            return self._holds_of_floor(slope, operands[0], operands[1], rest)
        options = [*operands, {ONE: 1}] if atom.kind == "Broadcast" else operands
        # A maximum is at least each operand, and a minimum at most. Otherwise it is just one of them.
        is_bound = atom.kind != "Broadcast" and self.holds(plus({}, slope, 1 if atom.kind == "Max" else -1))
        return (any if is_bound else all)(self.holds(plus(times(slope, option), rest)) for option in options)

    def _holds_of_floor(self, slope: Terms, above: Terms, below: Terms, rest: Terms) -> bool:
        if divisors_in(above) or divisors_in(below):
            return False
        if len(below) == 1:
            self.not_zero.update([atom for product in below for atom, _ in product])
        if not self.holds(below):
            return False
        spare = plus(below, {ONE: -1})
        # The sum is whole, so it is enough that it is above -1. All is multiplied by the divisor.
        scaled_rest = plus(times(below, rest), spare)
        if self.holds(slope):
            return (self.holds(above) and self.holds(rest)) or self.holds(
                plus(times(slope, plus(above, spare, -1)), scaled_rest)
            )
        return self.holds(plus({}, slope, -1)) and self.holds(plus(times(slope, above), scaled_rest))

    def _holds_of_names(self, terms: Terms) -> bool:
        """Count each name from its least value. Then no term may be able to go below 0."""
        shifted: Terms = {}
        for product, factor in terms.items():
            term = {ONE: factor}
            for atom, power in product:
                is_natural = atom.kind == "inferred" and self.inferred_is_natural
                if atom.kind in _AXES or (is_natural and atom in self.not_zero):
                    base = {**_alone(atom), ONE: 1}
                elif is_natural or power % 2 == 0:
                    base = _alone(atom)
                else:
                    return False
                for _ in range(power):
                    term = times(term, base)
                    if len(term) > _MAX_TERMS:
                        return False
            shifted = plus(shifted, term)
        return all(factor > 0 for factor in shifted.values())


def _alone(atom: Atom) -> Terms:
    return {frozenset({(atom, 1)}): 1}
