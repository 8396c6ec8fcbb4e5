"""Operands and their common dtype, with no rules of promotion: wherever frameworks differ, a dtype is unknown."""

from tftypes._analysis.rules import count_of, dtypes
from tftypes._analysis.shapes import UNKNOWN, Shape, tidy
from tftypes._analysis.values import DType, Gap, Tensor, Value

_MAX_DEPTH = 32


def shape_of(value: Value, depth: int = 0) -> Shape:
    """The shape that the value has as a tensor."""
    if isinstance(value, Tensor):
        return value.shape
    if not isinstance(value, (tuple, list)) or depth > _MAX_DEPTH:
        return () if dtypes.scalar_kind(value) else UNKNOWN
    inner = {shape_of(item, depth + 1) for item in distinct_items(value)} or {()}
    length = count_of(value)
    return tidy((length, *inner.pop())) if len(inner) == 1 else UNKNOWN


def distinct_items(items: tuple[Value, ...] | list[Value]) -> list[Value]:
    return list({id(item): item.item if type(item) is Gap else item for item in items}.values())


def common(*operands: Value) -> DType:
    """The dtype that the tensors share, if the Python numbers among them take it on."""
    shared = {operand.dtype for operand in operands if isinstance(operand, Tensor)}
    if len(shared) != 1 or len({operand.framework for operand in operands if isinstance(operand, Tensor)}) != 1:
        return None
    dtype = shared.pop()
    kind = dtypes.kind(dtype)
    absorbed = dtypes.KINDS[: dtypes.KINDS.index(kind) + 1] if kind in dtypes.KINDS else ()
    return dtype if all(isinstance(one, Tensor) or dtypes.scalar_kind(one) in absorbed for one in operands) else None


def real(*operands: Value) -> DType:
    """The common dtype, if that is a real number."""
    dtype = common(*operands)
    return dtype if dtypes.kind(dtype) in ("int", "float") else None


def inexact(*operands: Value) -> DType:
    """The common dtype, if that is a float."""
    return dtypes.if_float(common(*operands))
