"""Evaluating computed axes, and solving them for a lone unknown.

torch.compile traces this module, with symbols for sizes. So it compares sizes but never hashes or prints them.
"""

from collections.abc import Mapping
from typing import Any, Final

from tftypes._sizes.operations import OPERATIONS
from tftypes._sizes.terms import Axis, Computed, Named, compute, variables_in


class _Outcome:
    """A result that is not a size."""


UNKNOWN: Final = _Outcome()  # It depends on a variable that has no size yet.
IMPOSSIBLE: Final = _Outcome()  # No sizes give it.

Known = Mapping[str, tuple[Any, ...]]


# The class is asked first, because before 2.9 torch.compile cannot compare a symbolic size with `is`.
def is_unknown(result: Any) -> bool:
    return isinstance(result, _Outcome) and result is UNKNOWN


def is_impossible(result: Any) -> bool:
    return isinstance(result, _Outcome) and result is IMPOSSIBLE


def evaluate(term: Axis, known: Known) -> Any:
    """The term's size, `UNKNOWN`, or `IMPOSSIBLE` for a division with a remainder."""
    if isinstance(term, Named):
        if term.value is not None:
            return term.value
        return known[term.key][0] if term.key in known else UNKNOWN
    if not isinstance(term, Computed):
        return term if isinstance(term, int) else UNKNOWN
    left, right = evaluate(term.left, known), evaluate(term.right, known)
    if is_impossible(left) or is_impossible(right):
        return IMPOSSIBLE
    if is_unknown(left) or is_unknown(right):
        return UNKNOWN
    value = compute(term.operation, left, right)
    return IMPOSSIBLE if value is None else value


def solve(term: Axis, size: Any, known: Known) -> Any:
    """For a term that evaluates to `UNKNOWN`: the `(variable, size)` that makes it `size`, `UNKNOWN` or `IMPOSSIBLE`.

    The variable is None where the unknown is `Dynamic`.
    """
    if not isinstance(term, Computed):
        return (term if isinstance(term, Named) else None, size) if size >= 0 else IMPOSSIBLE
    left, right = evaluate(term.left, known), evaluate(term.right, known)
    if is_unknown(left) and is_unknown(right):
        return _solve_repeated(term, size, known)
    is_left = is_unknown(left)
    operand = _operand(term.operation, right if is_left else left, size, is_left)
    if is_unknown(operand) or is_impossible(operand):
        return operand
    return solve(term.left if is_left else term.right, operand, known)


def _operand(name: str, other: Any, size: Any, is_left: bool) -> Any:
    """What one operand must be for the result to be `size`, given the other."""
    operation = OPERATIONS[name]
    inverse = operation.for_left if is_left else operation.for_right
    if inverse is None:
        return UNKNOWN
    operand = compute(*inverse(size, other))
    if operand is not None:
        result = compute(name, operand, other) if is_left else compute(name, other, operand)
        if result is None or result != size:
            return IMPOSSIBLE
    if operation.absorbs is not None and size == other and operation.absorbs(other):
        return UNKNOWN
    return IMPOSSIBLE if operand is None else operand


def _solve_repeated(term: Computed, size: Any, known: Known) -> Any:
    """Solve for one variable on both sides, as in `Mul[N, N]`, where the term can only grow with it."""
    unknown = [one for one in variables_in((term,)) if isinstance(one, Named) and evaluate(one, known) is UNKNOWN]
    if term.has_dynamic or any(one != unknown[0] for one in unknown) or not _only_grows(term):
        return UNKNOWN

    def value_at(candidate: int) -> Any:
        return evaluate(term, {**known, unknown[0].key: (candidate,)})

    if value_at(0) == value_at(1):  # It is multiplied by zero.
        return UNKNOWN if value_at(0) == size else IMPOSSIBLE
    low, high = 0, size
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if value_at(middle) < size else (low, middle)
    return (unknown[0], low) if value_at(low) == size else IMPOSSIBLE


def _only_grows(term: Axis) -> bool:
    if not isinstance(term, Computed):
        return True
    return term.operation in ("Add", "Mul") and _only_grows(term.left) and _only_grows(term.right)
