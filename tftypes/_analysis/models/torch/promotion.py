"""torch's rules for the dtype of a result, and the dtypes that it refuses."""

from functools import cache, reduce
from itertools import combinations

from tftypes._analysis.host import host
from tftypes._analysis.models.torch.common import default_float
from tftypes._analysis.rules import dtypes
from tftypes._analysis.rules.dtypes import KINDS, bits, kind, mapped, names, scalar_kind
from tftypes._analysis.shapes import Clash, Run
from tftypes._analysis.values import DType, DTypeObject, Family, Tensor, Value

FLOATS = frozenset(dtypes.FLOATS)
ANY_FLOAT = Family("?", FLOATS)
_COMPLEX = {"float16": "complex32", "bfloat16": "complex64", "float32": "complex64", "float64": "complex128"}
_ORDINARY = {"bool", "uint8", "int8", "int16", "int32", "int64", *FLOATS, *_COMPLEX.values()}
_EXAMPLES: dict[str | None, Value] = {"int": 0, "float": 0.0}


@cache
def promote(a: DType, b: DType) -> DType:
    """`torch.promote_types`."""
    if a == b:
        return a
    return mapped(a, lambda one: mapped(b, lambda other: _promote_names(one, other)))


def promote_all(*given: DType) -> DType:
    return reduce(promote, given)


def _promote_names(a: str, b: str) -> DType:
    if a == b or a not in _ORDINARY or b not in _ORDINARY:
        return a if a == b else None
    low, high = sorted((a, b), key=lambda name: (KINDS.index(kind(name) or ""), bits(name)))
    if kind(high) == "complex" and kind(low) == "float":
        return to_complex(promote(low, dtypes.real_part(high)))
    if kind(low) == kind(high) and bits(low) == bits(high):
        return "int16" if kind(low) == "int" else "float32"
    return high


def to_complex(dtype: DType) -> DType:
    return mapped(dtype, lambda name: name if kind(name) == "complex" else _COMPLEX.get(name))


def scalar_dtype(value: Value) -> DType:
    """What torch makes of a Python number."""
    found = scalar_kind(value)
    if found == "float" or found == "complex":
        return default_float() if found == "float" else to_complex(default_float())
    return "int64" if found == "int" else found


def result_type(*operands: Value) -> DType:
    """Tensors with axes count most, then those without, then numbers: the lesser only by being of a higher kind."""
    first = operands[0]
    if isinstance(first, Tensor) and first.framework == "torch":
        dtype = first.dtype
        absorbs = kind(dtype) == "float"
        for other in operands[1:]:
            if isinstance(other, Tensor):
                if other.dtype != dtype:
                    break
            elif not absorbs or scalar_kind(other) in (None, "complex"):
                break
        else:
            return dtype
    # Each tensor of unknown rank may be in either tier.
    open_dtypes = {one.dtype for one in operands if isinstance(one, Tensor) and _may_lack_axes(one)}
    choices = [chosen for count in range(len(open_dtypes) + 1) for chosen in combinations(open_dtypes, count)]
    results = {_tiered(operands, chosen) for chosen in choices}
    return results.pop() if len(results) == 1 else None


def _may_lack_axes(x: Tensor) -> bool:
    return len(x.shape) == 1 and type(x.shape[0]) is Run


def _tiered(operands: tuple[Value, ...], without_axes: tuple[DType, ...]) -> DType:
    tiers: dict[int, DType] = {}
    for operand in operands:
        if not isinstance(operand, Tensor):
            tier, dtype = 2, scalar_dtype(operand)
        elif operand.framework in ("torch", None):
            dtype = operand.dtype
            tier = int(not operand.shape or (dtype in without_axes and _may_lack_axes(operand)))
        elif operand.shape == () and (found := kind(operand.dtype)) in _EXAMPLES:
            tier, dtype = 2, scalar_dtype(_EXAMPLES[found])  # One of numpy's scalars counts as a number.
        else:
            return None
        tiers[tier] = promote(tiers.get(tier, dtype), dtype)
    result, *others = [tiers[tier] for tier in sorted(tiers, reverse=True)]
    for higher in others:
        result = _outranked(higher, result)
    return result


def _outranked(higher: DType, lower: DType) -> DType:
    ours, theirs = kind(higher), kind(lower)
    if ours not in KINDS or theirs not in KINDS:
        return None
    if KINDS.index(theirs) <= KINDS.index(ours):
        return higher
    return to_complex(higher) if ours == "float" else lower


def inexact(dtype: DType) -> DType:
    """Integers and bools give the default float."""
    if kind(dtype) in ("float", "complex"):
        return widened(dtype)
    return mapped(dtype, lambda name: default_float() if kind(name) in ("bool", "int") else name)


def summed(dtype: DType) -> DType:
    """Integers and bools give int64."""
    return widened(mapped(dtype, lambda name: "int64" if kind(name) in ("bool", "int") else name))


def widened(dtype: DType) -> DType:
    """Under autocast, many operations on half floats run in float32. Which ones depends on the device."""
    return ANY_FLOAT if dtype in ("float16", "bfloat16") and is_autocast() else dtype


def is_autocast() -> bool:
    return host().settings.get("torch.autocast") is not None


def product_dtype(*operands: Tensor) -> DType:
    """That of a matrix product, whose operands must share one. Under autocast they need not."""
    mode = host().settings.get("torch.autocast")
    if mode is None:
        return shared(*operands)
    low = mode.dtype if isinstance(mode, DTypeObject) else ANY_FLOAT
    casts = {mapped(x.dtype, lambda name: low if name in FLOATS and name != "float64" else name) for x in operands}
    return casts.pop() if len(casts) == 1 else None


def shared(first: Tensor, *others: Tensor) -> DType:
    """The one dtype that all must have."""
    dtype = first.dtype
    for other in others:
        if other.dtype != dtype:
            if dtypes.differ(dtype, other.dtype):
                if _autocast_may_mend(dtype, other.dtype):
                    return None
                raise Clash(f"the operands must have one dtype, but are {first} and {other}", about_dtype=True)
            dtype = dtypes.best(dtype, other.dtype)
    return dtype


def _autocast_may_mend(a: DType, b: DType) -> bool:
    if is_autocast():
        return True
    return not host().sees_whole_program and all((names(one) or FLOATS) & (FLOATS - {"float64"}) for one in (a, b))


def must_be(x: Tensor, kinds: str, what: str = "the input") -> None:
    """`kinds` are those of `dtypes.KINDS` that the operation takes, with spaces between."""
    found = kind(x.dtype)
    if found in KINDS and found not in kinds and 0 not in x.shape:  # Without elements, no kernel may run.
        wanted = " or ".join([dtypes.NOUNS[one] for one in kinds.split()])
        raise Clash(f"{what} must hold {wanted}, but it is {x}", about_dtype=True)


def must_cast(result: DType, target: DType) -> None:
    if can_cast(result, target) is False:
        raise Clash(f"a result of {result} cannot be stored in place in a tensor of {target}", about_dtype=True)


def can_cast(source: DType, target: DType) -> bool | None:
    ours, theirs = kind(source), kind(target)
    return KINDS.index(ours) <= KINDS.index(theirs) if ours in KINDS and theirs in KINDS else None
