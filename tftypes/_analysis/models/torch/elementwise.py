"""What elementwise functions are made of: broadcasting, a rule for the dtype, and computing known elements."""

import math
from collections.abc import Callable
from typing import TypeAlias

from tftypes._analysis.host import host
from tftypes._analysis.models.torch.common import tensor
from tftypes._analysis.models.torch.numbers import held, made
from tftypes._analysis.models.torch.promotion import must_be, result_type
from tftypes._analysis.models.torch.rows import Row
from tftypes._analysis.rules import dtypes, elements, suspicions
from tftypes._analysis.rules.dtypes import boolean
from tftypes._analysis.shapes import UNKNOWN, Shape, Unsure, broadcast
from tftypes._analysis.values import DType, Tensor, Unknown, Value

Typing: TypeAlias = Callable[[DType], DType]
Compute: TypeAlias = Callable[..., Value] | None


def shape_of(operand: Value) -> Shape:
    """That of a tensor or a number."""
    if isinstance(operand, Tensor):
        return operand.shape
    if dtypes.scalar_kind(operand):
        return ()
    if isinstance(operand, Unknown):
        return UNKNOWN
    raise Unsure


def combined(dtype: DType, compute: Compute, *operands: Value, within: DType = None) -> Tensor:
    """The result of an elementwise operation, which computes `within` a dtype if that is not the result's."""
    shape: Shape = ()
    for operand in operands:
        shape = broadcast(shape, shape_of(operand))
        if compute and (operand.values is None if isinstance(operand, Tensor) else isinstance(operand, Unknown)):
            compute = None
    values = None if compute is None else _computed(compute, shape, within or dtype, operands)
    return suspicions.inherit(made(shape, dtype, values, computed=True), *operands)


def _computed(compute: Callable[..., Value], shape: Shape, dtype: DType, operands: tuple[Value, ...]) -> Value:
    converted = []
    for operand in operands:
        source = operand if isinstance(operand, Tensor) else Tensor((), None, "torch", (operand,))
        values = elements.numbers(source)
        if values is None:
            return None
        converted.append(source if source.dtype == dtype else Tensor(source.shape, values=held(values, dtype)))
    host().spend(math.prod(elements.small(shape) or ()) // 8)
    return elements.elementwise(compute, shape, *converted)


def unary(typing: Typing, compute: Compute = None, kinds: str = "") -> Row:
    def row(input: Value) -> Tensor:
        x = tensor(input)
        if kinds:
            must_be(x, kinds)
        return combined(typing(x.dtype), compute, x, within=x.dtype if typing is boolean else None)

    return row


def with_settings(typing: Typing) -> Row:
    """A function of one tensor, whose other arguments do not matter to us."""

    def row(input: Value, *settings: Value, **named_settings: Value) -> Tensor:
        return combined(typing(tensor(input).dtype), None, tensor(input))

    return row


def binary(typing: Typing, compute: Compute = None, kinds: str = "") -> Row:
    def row(input: Value, other: Value) -> Tensor:
        common = result_type(input, other)
        result = combined(typing(common), compute, input, other, within=common if typing is boolean else None)
        if kinds:
            must_be(Tensor(result.shape, common), kinds, "each operand")
        return result

    return row


def operator_row(row: Row, *, reflected: bool = False) -> Row:
    def operate(input: Value, other: Value) -> Tensor:
        if not isinstance(other, (Tensor, Unknown)) and not dtypes.scalar_kind(other):
            return NotImplemented  # type: ignore[no-any-return]
        return row(other, input) if reflected else row(input, other)  # type: ignore[no-any-return]

    return operate
