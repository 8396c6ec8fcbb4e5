"""Terms as polynomials. These hash their sizes, so code that torch.compile traces must not come here."""

from collections.abc import Callable
from typing import Any

from tftypes._sizes.equations import IMPOSSIBLE, UNKNOWN, Known
from tftypes._sizes.operations import OPERATIONS
from tftypes._sizes.polynomials.expressions import Atom, Dim, Expr, fixed, is_fraction, names_in, symbol
from tftypes._sizes.polynomials.ordering import compare
from tftypes._sizes.polynomials.solving import solve
from tftypes._sizes.terms import Axis, Computed, Named, Term, variables_in


def polynomial(term: Term, lookup: Callable[[Named], Dim]) -> Dim:
    """The size of one axis, given those of its names. None if it has no one size."""
    if isinstance(term, Named):
        return lookup(term) if term.value is None else fixed(Atom("label", term.key), term.value)
    if isinstance(term, Computed):
        left, right = polynomial(term.left, lookup), polynomial(term.right, lookup)
        return OPERATIONS[term.operation].on_polynomials(left, right)
    return term if isinstance(term, int) else None


def always_differ(first: Term, second: Term) -> bool:
    """Whether no whole numbers make the two equal, as with `N` and `N + 1`, or `2 * N` and `2 * M + 1`."""
    return compare("==", polynomial(first, _any_number), polynomial(second, _any_number)) is False


def solve_simplified(term: Computed, size: Any, known: Known) -> Any:
    """As `equations.solve`, for what only the normal form shows: `Sub[Mul[3, N], N]` is `2 * N`."""
    given = [size, *[known[one.key][0] for one in variables_in((term,)) if one.key and one.key in known]]
    if any(type(one) is not int for one in given):  # A framework's symbol.
        return UNKNOWN
    form = polynomial(
        _with_dynamic_named(term), lambda name: known[name.key][0] if name.key in known else _any_number(name)
    )
    if compare("==", form, size) is False:
        return IMPOSSIBLE
    if not isinstance(form, Expr) or len(unknowns := names_in(form)) != 1:
        return UNKNOWN
    [unknown] = unknowns
    value = solve(form, unknown, size, symbol)
    if not isinstance(value, int):
        return IMPOSSIBLE if is_fraction(value) else UNKNOWN
    variable = next((one for one in variables_in((term,)) if one.key == unknown.name), None)
    return IMPOSSIBLE if value < 0 else (variable, value)


def _with_dynamic_named(term: Axis, place: str = "?") -> Axis:
    """Each `Dynamic` is a variable of its own."""
    if not isinstance(term, Computed):
        return Named(place, place) if term is None else term
    left, right = _with_dynamic_named(term.left, f"{place}<"), _with_dynamic_named(term.right, f"{place}>")
    return Computed(term.operation, left, right)


def _any_number(name: Named) -> Dim:
    return symbol(Atom("opaque", name.key))
