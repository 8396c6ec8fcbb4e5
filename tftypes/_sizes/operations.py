"""The operations that an axis can be computed by, each with its inverses."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from tftypes._sizes.polynomials.arithmetic import add, divide, floor_divide, multiply, subtract
from tftypes._sizes.polynomials.expressions import Dim
from tftypes._sizes.polynomials.ordering import extreme

# From the result and the other operand, the operation and operands that give this one. What it gives is the only
# candidate, and must still be tried: no `x` has `Min[x, 3]` equal to 5.
Inverse: TypeAlias = Callable[[Any, Any], tuple[str, Any, Any]]


@dataclass(frozen=True, slots=True)
class Operation:
    on_numbers: Callable[[Any, Any], Any]  # None where there is no result.
    on_polynomials: Callable[[Dim, Dim], Dim]
    infix: str = ""  # Python's operator, where that means the same.
    for_left: Inverse | None = None
    for_right: Inverse | None = None
    # Whether the result, where it equals this operand, says too little of the other: as in `0 * x`.
    absorbs: Callable[[Any], Any] | None = None


def _exact_quotient(left: Any, right: Any) -> Any:
    return left // right if right != 0 and left % right == 0 else None


def _floored_quotient(left: Any, right: Any) -> Any:
    return left // right if right != 0 else None


def _undone_by(operation: str) -> Inverse:
    return lambda result, other: (operation, result, other)


def _swapped(operation: str) -> Inverse:
    return lambda result, other: (operation, other, result)


def _is_zero(operand: Any) -> Any:
    return operand == 0


def _always(operand: Any) -> bool:
    return True


OPERATIONS = {
    "Add": Operation(operator.add, add, "+", _undone_by("Sub"), _undone_by("Sub")),
    "Sub": Operation(operator.sub, subtract, "-", _undone_by("Add"), _swapped("Sub")),
    "Mul": Operation(operator.mul, multiply, "*", _undone_by("Div"), _undone_by("Div"), _is_zero),
    "Div": Operation(_exact_quotient, divide, "", _undone_by("Mul"), _swapped("Div"), _is_zero),
    "Min": Operation(min, partial(extreme, "Min"), "", _undone_by("Min"), _undone_by("Min"), _always),
    "Max": Operation(max, partial(extreme, "Max"), "", _undone_by("Max"), _undone_by("Max"), _always),
    "FloorDiv": Operation(_floored_quotient, floor_divide, "//"),  # Only in jaxtyping's shapes.
}
