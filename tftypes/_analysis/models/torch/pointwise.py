"""Elementwise functions and the operators."""

import math
import operator
from collections.abc import Callable

from tftypes._analysis.models.results import named
from tftypes._analysis.models.torch.common import tensor
from tftypes._analysis.models.torch.elementwise import (
    Compute,
    Typing,
    binary,
    combined,
    operator_row,
    shape_of,
    unary,
    with_settings,
)
from tftypes._analysis.models.torch.numbers import number, smooth, stepped
from tftypes._analysis.models.torch.promotion import inexact, must_be, result_type, shared, to_complex, widened
from tftypes._analysis.models.torch.rows import BOTH, METHOD, TORCH, Row, writing
from tftypes._analysis.rules import dtypes, offsets, suspicions
from tftypes._analysis.rules.dtypes import boolean, same
from tftypes._analysis.shapes import Clash, has_rank, must_broadcast_to
from tftypes._analysis.values import Tensor, Value


def _add_each(
    typing: Typing, functions: dict[str, Compute], kinds: str = "", maker: Callable[..., Row] = unary
) -> None:
    for names, compute in functions.items():
        BOTH(names, "_")(maker(typing, compute, kinds))


_SMOOTH: dict[str, Callable[..., Value]] = {
    "exp": math.exp,
    "exp2": lambda value: 2.0**value,
    "log": math.log,
    "log2": math.log2,
    "log10": math.log10,
    "sqrt": math.sqrt,
    "rsqrt": lambda value: 1 / math.sqrt(value),
    "reciprocal": lambda value: 1 / value,
}
_add_each(inexact, {name: smooth(function) for name, function in _SMOOTH.items()})
BOTH(
    "acos acosh arccos arccosh arcsin arcsinh arctan arctanh asin asinh atan atanh cos cosh deg2rad digamma erf erfc "
    "erfinv expm1 i0 lgamma log1p rad2deg sigmoid sin sinc sinh tan tanh",
    "_",
)(unary(inexact))
_add_each(same, {"neg negative": smooth(operator.neg)}, "int float complex")
_add_each(same, {"ceil": stepped(math.ceil), "floor": stepped(math.floor), "fix trunc": stepped(math.trunc)})
_add_each(same, {"sign sgn": lambda value: (value > 0) - (value < 0), "relu": smooth(lambda value: max(value, 0))})
_add_each(same, {"frac conj_physical": None})
_add_each(dtypes.real_part, {"abs absolute": smooth(abs)})
_add_each(boolean, {"logical_not": operator.not_})
BOTH("square", "_")(unary(lambda dtype: "int64" if dtype == "bool" else widened(dtype), smooth(lambda v: v * v)))
BOTH("angle")(unary(lambda dtype: dtypes.real_part(inexact(dtype))))
# Known elements are always finite.
BOTH("isnan isinf isneginf isposinf")(unary(boolean, lambda value: False))
BOTH("isfinite isreal")(unary(boolean, lambda value: True))
BOTH("signbit")(unary(boolean))
BOTH("logit mvlgamma", "_")(with_settings(inexact))
BOTH("nan_to_num", "_")(with_settings(same))
BOTH("hardshrink prelu bernoulli")(with_settings(same))
TORCH("poisson binomial fill threshold")(with_settings(same))
METHOD("polygamma", "_")(with_settings(inexact))
METHOD("__abs__")(unary(dtypes.real_part, smooth(abs)))
METHOD("__neg__")(unary(same, smooth(operator.neg), "int float complex"))


@TORCH()
def polygamma(n: Value, input: Value) -> Tensor:
    return combined(inexact(tensor(input).dtype), None, tensor(input))


@BOTH("round", "_")
def round_(input: Value, *, decimals: Value = 0) -> Tensor:
    return combined(tensor(input).dtype, stepped(round) if decimals == 0 else None, tensor(input))


@BOTH("bitwise_not", "_")
@METHOD("__invert__")
def invert(input: Value) -> Tensor:
    x = tensor(input)
    must_be(x, "bool int")
    return combined(x.dtype, operator.not_ if x.dtype == "bool" else operator.invert, x)


@BOTH()
def frexp(input: Value) -> Value:
    x = tensor(input)
    return named(mantissa=x.like(x.shape), exponent=x.like(x.shape, "int32"))


_ADD, _SUBTRACT, _DIVIDE = smooth(operator.add), smooth(operator.sub), smooth(operator.truediv)


@BOTH("add", "_")
def add(input: Value, other: Value, *, alpha: Value = 1) -> Tensor:
    result = combined(result_type(input, other), _ADD if alpha == 1 else None, input, other)
    return offsets.shifted(result, input, other) if alpha == 1 else result


@BOTH("sub subtract", "_")
def subtract(input: Value, other: Value, *, alpha: Value = 1) -> Tensor:
    for operand in (input, other):
        if isinstance(operand, Tensor) and operand.dtype == "bool":
            raise Clash(f"cannot subtract with {operand}: use ~ or ^ for a mask", about_dtype=True)
    suspicions.difference(input, other)
    result = combined(result_type(input, other), _SUBTRACT if alpha == 1 else None, input, other)
    return offsets.shifted(result, input, other, subtracts=True) if alpha == 1 else result


@TORCH()
def rsub(input: Value, other: Value, *, alpha: Value = 1) -> Tensor:
    return subtract(other, input, alpha=alpha)


def _truncated_quotient(a: Value, b: Value) -> Value:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


@BOTH("div divide true_divide", "_")
def divide(input: Value, other: Value, *, rounding_mode: Value = None) -> Tensor:
    dtype = result_type(input, other)
    if rounding_mode is None:
        return combined(dtype if dtypes.kind(dtype) == "float" else inexact(dtype), _DIVIDE, input, other)
    if not isinstance(rounding_mode, str):
        return combined(None, None, input, other)
    quotient = operator.floordiv if rounding_mode == "floor" else _truncated_quotient
    return combined(dtype, quotient if dtypes.kind(dtype) == "int" else None, input, other)


@BOTH("floor_divide", "_")
def floor_divide(input: Value, other: Value) -> Tensor:
    return divide(input, other, rounding_mode="floor")


def _power(base: Value, exponent: Value) -> Value:
    return base**exponent if abs(exponent) <= 1024 and (exponent >= 0 or isinstance(base, float)) else None


@BOTH("pow", "_")
def power(input: Value, exponent: Value) -> Tensor:
    dtype = result_type(input, exponent)
    compute = smooth(math.pow) if dtypes.kind(dtype) == "float" else _power
    return combined(widened(dtype), compute, input, exponent)


@BOTH("float_power")
def float_power(input: Value, exponent: Value) -> Tensor:
    kind = dtypes.kind(result_type(input, exponent))
    return combined(kind and ("complex128" if kind == "complex" else "float64"), None, input, exponent)


multiply = binary(same, smooth(operator.mul))
remainder = binary(same, lambda a, b: a % b if isinstance(a, int) else None)
maximum, minimum = binary(same, smooth(max)), binary(same, smooth(min))
BOTH("mul multiply", "_")(multiply)
BOTH("remainder", "_")(remainder)
BOTH("maximum fmax")(maximum)
BOTH("minimum fmin")(minimum)
BOTH("fmod heaviside hypot igamma igammac nextafter", "_")(binary(same))
BOTH("logaddexp logaddexp2")(binary(same))
BOTH("atan2 arctan2 copysign xlogy", "_")(binary(inexact))
BOTH("ldexp", "_")(binary(lambda dtype: dtype if dtype in ("float32", "float64") else None))
_add_each(same, {"gcd": math.gcd, "lcm": math.lcm}, "int", binary)

_OPERATORS: dict[str, Row] = {
    "add": add,
    "sub": subtract,
    "mul": multiply,
    "truediv": divide,
    "floordiv": floor_divide,
    "mod": remainder,
    "pow": power,
}
for _name, _function in (("and", operator.and_), ("or", operator.or_), ("xor", operator.xor)):
    _OPERATORS[_name] = BOTH(f"bitwise_{_name}", "_")(binary(same, _function, "bool int"))
    BOTH(f"logical_{_name}", "_")(binary(boolean, lambda a, b, join=_function: join(bool(a), bool(b))))
_OPERATORS["lshift"] = BOTH("bitwise_left_shift", "_")(binary(same, lambda a, b: a << b if b < 31 else None))
_OPERATORS["rshift"] = BOTH("bitwise_right_shift", "_")(binary(same, lambda a, b: a >> b if b < 31 else None))


def _divide_number(input: Value, other: Value) -> Tensor:
    """torch multiplies by the reciprocal, which rounds twice."""
    return multiply(divide(1, other), input)  # type: ignore[no-any-return]


for _name, _row in _OPERATORS.items():
    METHOD.set(f"__{_name}__", operator_row(_row))
    METHOD.set(f"__r{_name}__", operator_row(_divide_number if _row is divide else _row, reflected=True))
    METHOD.set(f"__i{_name}__", writing(_row))


def _comparison(name: str) -> Row:
    compare = binary(boolean, stepped(getattr(operator, name)))

    def row(input: Value, other: Value) -> Tensor:
        if name in ("eq", "ne"):
            suspicions.equality(input, other)
        return compare(input, other)  # type: ignore[no-any-return]

    return row


for _name in ("eq", "ne not_equal", "lt less", "le less_equal", "gt greater", "ge greater_equal"):
    _row = BOTH(_name, "_")(_comparison(_name[:2]))
    METHOD.set(f"__{_name[:2]}__", operator_row(_row))


@BOTH("clamp clip", "_")
def clamp(input: Value, min: Value = None, max: Value = None) -> Tensor:
    x = tensor(input)
    bounds = [bound for bound in (min, max) if bound is not None]

    def clamped(value: Value, *limits: Value) -> Value:
        value = limits[0] if min is not None and value < limits[0] else value
        return limits[-1] if max is not None and value > limits[-1] else value

    return combined(result_type(x, *bounds), smooth(clamped), x, *bounds)


@BOTH("clamp_min", "_")
def clamp_min(input: Value, min: Value) -> Tensor:
    return clamp(input, min)


@BOTH("clamp_max", "_")
def clamp_max(input: Value, max: Value) -> Tensor:
    return clamp(input, None, max)


@BOTH("lerp", "_")
def lerp(input: Value, end: Value, weight: Value) -> Tensor:
    x, y = tensor(input), tensor(end)
    has_axes = all(one.shape and has_rank(one.shape) for one in (x, y))
    return combined(shared(x, y) if has_axes or x.dtype == y.dtype else None, None, x, y, weight)


@BOTH("addcmul addcdiv", "_")
def addcmul(input: Value, tensor1: Value, tensor2: Value, *, value: Value = 1) -> Tensor:
    return combined(result_type(input, tensor1, tensor2), None, input, tensor1, tensor2)


def choose(condition: Value, input: Value, other: Value) -> Tensor:
    test = tensor(condition)
    if test.dtype != "uint8":
        must_be(test, "bool", "the condition")
    dtype = result_type(input, other)
    return combined(dtype, lambda chosen, a, b: a if chosen else b, test, input, other)


@METHOD("where")
def where_method(input: Value, condition: Value, other: Value) -> Tensor:
    return choose(condition, input, other)


@BOTH("masked_fill", "_")
def masked_fill(input: Value, mask: Value, value: Value) -> Tensor:
    x, test = tensor(input), tensor(mask)
    must_be(test, "bool", "the mask")
    if isinstance(value, (int, float)):
        return combined(x.dtype, lambda old, chosen, new: new if chosen else old, x, test, value)
    return combined(x.dtype, None, x, test)


@BOTH("masked_scatter", "_")
def masked_scatter(input: Value, mask: Value, source: Value) -> Tensor:
    must_be(tensor(mask), "bool", "the mask")
    return combined(tensor(input).dtype, None, tensor(input), tensor(mask))


@TORCH("complex polar")
def complex_(real: Value = None, imag: Value = None, *, abs: Value = None, angle: Value = None) -> Tensor:
    a, b = tensor(abs if real is None else real), tensor(angle if imag is None else imag)
    must_be(a, "float")
    return combined(to_complex(shared(a, b)), None, a, b)


@BOTH()
def isclose(input: Value, other: Value, rtol: Value = 0, atol: Value = 0, equal_nan: Value = False) -> Tensor:
    shared(tensor(input), tensor(other))
    return combined("bool", None, tensor(input), tensor(other))


@BOTH()
def allclose(input: Value, other: Value, rtol: Value = 0, atol: Value = 0, equal_nan: Value = False) -> Value:
    return number(isclose(input, other))


@BOTH()
def equal(input: Value, other: Value) -> Value:
    return number(Tensor((), "bool"))


@METHOD("copy_")
def copy(input: Value, other: Value = None, non_blocking: Value = False, *, src: Value = None) -> Tensor:
    x = tensor(input)
    x.overwrite()
    must_broadcast_to(shape_of(src if other is None else other), x.shape)
    return x


def _refill(input: Value, *settings: Value, **named_settings: Value) -> Tensor:
    tensor(input).overwrite()
    return tensor(input)


METHOD.set("map_", lambda input, other, function: copy(input, other))
BOTH.set("fill_ zero_", _refill)
TORCH.set("threshold_", _refill)
METHOD.set(
    "apply_ bernoulli_ cauchy_ exponential_ fill_diagonal_ float_power_ geometric_ log_normal_ normal_ put_ "
    "random_ uniform_",
    _refill,
)
