"""The analyser's sizes as the axes of an annotation."""

from collections.abc import Callable, Mapping
from functools import partial, reduce

from tftypes._sizes import Atom, Dim, Expr
from tftypes._sizes.terms import Axis, Computed, Named

_MAX_TERMS = 3


def axis_for(size: object, names: Mapping[Atom, Named], is_exact: Callable[[Dim, Dim], bool]) -> Axis:
    """None if it cannot be written. `Div` is exact, so it stands for a floor only if `is_exact` says so."""
    if not isinstance(size, Expr):
        return int(size) if isinstance(size, int) else None
    added: list[Axis] = []
    taken: list[Axis] = []
    for product, factor in size.terms.items():
        atoms = [(_atom(atom, names, is_exact), power) for atom, power in product]
        if any(one is None for one, _ in atoms):
            return None
        above = sorted((one for one, power in atoms for _ in range(power)), key=str)
        below = sorted((one for one, power in atoms for _ in range(-power)), key=str)
        if below and len(size.terms) > 1:  # The sum may be whole though its parts are not.
            return None
        above = [abs(factor), *above] if abs(factor) != 1 or not above else above
        (added if factor > 0 else taken).append(_chain("Div", [_chain("Mul", above), *below]))
    if not added or len(size.terms) > _MAX_TERMS:
        return None
    total = _chain("Sub", [_chain("Add", sorted(added, key=_order)), *sorted(taken, key=_order)])
    return total if size.denominator == 1 else Computed("Div", total, size.denominator)


def _atom(atom: Atom, names: Mapping[Atom, Named], is_exact: Callable[[Dim, Dim], bool]) -> Axis:
    if atom.kind == "floor" and is_exact(*atom.operands):
        operands = [axis_for(one, names, is_exact) for one in atom.operands]
        return None if None in operands else _chain("Div", operands)
    return names.get(atom)


def _chain(operation: str, operands: list[Axis]) -> Axis:
    return reduce(partial(Computed, operation), operands)


def _order(term: Axis) -> tuple[bool, str]:
    return isinstance(term, int), str(term)
