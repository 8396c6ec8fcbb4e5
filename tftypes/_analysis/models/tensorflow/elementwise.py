"""Functions of each element, and the operators that stand for them."""

import math
import operator
from collections.abc import Callable
from functools import reduce

from tftypes import _sizes
from tftypes._analysis.models.tensorflow.datatypes import complex_of
from tftypes._analysis.models.tensorflow.operands import (
    INEXACT,
    NUMBERS,
    dtype_among,
    from_data,
    is_strict,
    like,
    listed,
    matched,
    must_hold,
    new,
    shape_of,
    tensor,
)
from tftypes._analysis.models.tensorflow.operations import Operations, tf, under
from tftypes._analysis.rules import dtypes, elements, suspicions
from tftypes._analysis.rules.dtypes import boolean, same
from tftypes._analysis.rules.elements import on_sizes
from tftypes._analysis.shapes import Clash, broadcast, has_rank, must_broadcast_to, same_shape
from tftypes._analysis.values import DType, Gap, Instance, Tensor, Unknown, Value
from tftypes._sizes import shape_text

_Compute = Callable[..., Value] | None
_BOOL, _ANY = ("bool",), (*dtypes.KINDS, "other")
top_and_math, math_only, bitwise = under("", "math"), under("math"), under("bitwise")


def _comparison(symbol: str, plain: Callable[[Value, Value], Value]) -> _Compute:
    return on_sizes(plain, lambda a, b: _sizes.compare(symbol, a, b))


def _quotient(dtype: DType) -> DType:
    def divided(name: str) -> DType:
        if dtypes.kind(name) != "int":
            return name
        return None if not is_strict() else "float32" if (dtypes.bits(name) or 0) < 32 else "float64"

    return dtypes.mapped(dtype, divided)


def _add_unary(
    place: Operations,
    names: str,
    kinds: tuple[str, ...],
    result: Callable[[DType], DType] = same,
    compute: _Compute = None,
) -> Callable[[Value], Tensor]:
    @place(names)
    def row(x: Value) -> Tensor:
        given = tensor(x)
        values = compute and elements.numbers(given) and elements.elementwise(compute, given.shape, given)
        return suspicions.inherit(new(given.shape, result(dtype_among(kinds, x)), values or None), x)

    return row


def _add_binary(
    place: Operations,
    names: str,
    kinds: tuple[str, ...],
    result: Callable[[DType], DType] = same,
    compute: _Compute = None,
) -> Callable[[Value, Value], Tensor]:
    @place(names)
    def row(x: Value, y: Value) -> Tensor:
        a, b = tensor(x), tensor(y)
        dtype = dtype_among(kinds, x, y)
        shape = broadcast(a.shape, b.shape)
        if names == "subtract":
            suspicions.difference(a, b)
        elif names in ("equal", "not_equal"):
            suspicions.equality(a, b)
        values = None
        if compute and a.values is not None and b.values is not None and Unknown not in map(type, a.values + b.values):
            values = elements.elementwise(compute, shape, new(a.shape, dtype, a.values), new(b.shape, dtype, b.values))
        return suspicions.inherit(new(shape, result(dtype), values), x, y)

    return row


_add_unary(top_and_math, "exp sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh sigmoid", INEXACT)
_add_unary(top_and_math, "sqrt", INEXACT, compute=math.sqrt)
_add_unary(top_and_math, "floor", ("float",), compute=math.floor)
_add_unary(math_only, "ceil", ("float",), compute=math.ceil)
_add_unary(top_and_math, "round sign", NUMBERS)
_add_unary(top_and_math, "square", NUMBERS, compute=lambda a: a * a)
_add_unary(math_only, "log log1p expm1 rsqrt erf erfc erfinv erfcinv ndtri lgamma digamma rint log_sigmoid", INEXACT)
_add_unary(math_only, "bessel_i0 bessel_i0e bessel_i1 bessel_i1e reciprocal_no_nan", INEXACT)
_add_unary(math_only, "reciprocal conj", NUMBERS)
_add_unary(math_only, "is_nan is_inf is_finite", ("float",), boolean)
_add_unary(under("nn"), "sigmoid tanh", INEXACT)
negative = _add_unary(top_and_math, "negative", NUMBERS, compute=operator.neg)
absolute = _add_unary(top_and_math, "abs", NUMBERS, dtypes.real_part, abs)
logical_not = _add_unary(top_and_math, "logical_not", _BOOL, compute=operator.not_)
_add_unary(bitwise, "invert", ("int",))

add = _add_binary(top_and_math, "add", (*NUMBERS, "other"), compute=on_sizes(operator.add, _sizes.add))
subtract = _add_binary(top_and_math, "subtract", NUMBERS, compute=on_sizes(operator.sub, _sizes.subtract))
multiply = _add_binary(top_and_math, "multiply", NUMBERS, compute=on_sizes(operator.mul, _sizes.multiply))
divide = _add_binary(top_and_math, "divide truediv", _ANY, _quotient, operator.truediv)
floor_divide = _add_binary(math_only, "floordiv", NUMBERS, compute=on_sizes(operator.floordiv, _sizes.floor_divide))
modulo = _add_binary(math_only, "floormod mod", NUMBERS, compute=on_sizes(operator.mod, _sizes.modulo))
power = _add_binary(top_and_math, "pow", NUMBERS, compute=lambda a, b: a**b if 0 <= b <= 64 else None)
_add_binary(top_and_math, "maximum", NUMBERS, compute=on_sizes(max, lambda a, b: _sizes.extreme("Max", a, b)))
_add_binary(top_and_math, "minimum", NUMBERS, compute=on_sizes(min, lambda a, b: _sizes.extreme("Min", a, b)))
_add_binary(top_and_math, "atan2", INEXACT)
_add_binary(tf, "realdiv truncatediv truncatemod", NUMBERS)
_add_binary(math_only, "squared_difference multiply_no_nan xlogy xlog1py xdivy", NUMBERS)
_add_binary(math_only, "divide_no_nan", NUMBERS, _quotient)
_add_binary(bitwise, "left_shift right_shift", ("int",))
_add_binary(bitwise, "bitwise_and bitwise_or bitwise_xor", ("int",))
_add_binary(top_and_math, "logical_and", _BOOL, boolean, operator.and_)
_add_binary(top_and_math, "logical_or", _BOOL, boolean, operator.or_)
_add_binary(math_only, "logical_xor", _BOOL, boolean, operator.xor)
equal = _add_binary(top_and_math, "equal", _ANY, boolean, _comparison("==", operator.eq))
not_equal = _add_binary(top_and_math, "not_equal", _ANY, boolean, _comparison("!=", operator.ne))
_ORDERINGS = {
    "lt": _add_binary(top_and_math, "less", _ANY, boolean, _comparison("<", operator.lt)),
    "le": _add_binary(top_and_math, "less_equal", _ANY, boolean, _comparison("<=", operator.le)),
    "gt": _add_binary(top_and_math, "greater", _ANY, boolean, _comparison(">", operator.gt)),
    "ge": _add_binary(top_and_math, "greater_equal", _ANY, boolean, _comparison(">=", operator.ge)),
}


def _bits(x: Value, y: Value) -> Tensor:
    return new(broadcast(shape_of(x), shape_of(y)), dtype_among(("bool", "int"), x, y))


def _product(x: Value, y: Value) -> Tensor:
    if any(isinstance(one, Tensor) and one.dtype == "bool" for one in (x, y)):
        return new(broadcast(shape_of(x), shape_of(y)), None)  # It is a bool in new versions, and raises in old ones.
    return multiply(x, y)


def _equality(compare: Callable[[Value, Value], Tensor], *, is_negated: bool) -> Callable[[Value, Value], Value]:
    def row(x: Value, y: Value) -> Value:
        if y is None:
            return is_negated
        try:
            broadcast(shape_of(x), shape_of(y))
        except Clash:
            return new((), "bool", (is_negated,))  # Tensors that do not broadcast are simply unequal.
        return compare(x, y)

    return row


# By the name of each operator's method. The first have reflected forms too.
ARITHMETIC: dict[str, Callable[[Value, Value], Value]] = {
    "add": add,
    "sub": subtract,
    "mul": _product,
    "truediv": divide,
    "floordiv": floor_divide,
    "mod": modulo,
    "pow": power,
    **dict.fromkeys(("and", "or", "xor"), _bits),
}
COMPARISONS: dict[str, Callable[[Value, Value], Value]] = {
    "eq": _equality(equal, is_negated=False),
    "ne": _equality(not_equal, is_negated=True),
    **_ORDERINGS,
}
UNARY: dict[str, Callable[[Value], Value]] = {
    "neg": negative,
    "abs": absolute,
    "pos": lambda x: like(x, x.shape, x.values),
    "invert": lambda x: logical_not(x) if x.dtype == "bool" else like(x, x.shape),
}


def add_operator(method: Operations, name: str, apply: Callable[[Value, Value], Value], *, reflects: bool) -> None:
    def row(self: Tensor, other: Value) -> Value:
        return NotImplemented if isinstance(other, Instance) else apply(self, other)

    # A tensor never changes, so `x += y` must not be taken for a write to it.
    method.set(f"__{name}__ __i{name}__" if reflects else f"__{name}__", row)
    if reflects:
        method.set(
            f"__r{name}__", lambda self, other: NotImplemented if isinstance(other, Instance) else apply(other, self)
        )


@under("math")("real imag angle")
def part(input: Value) -> Tensor:
    x = tensor(input)
    return new(x.shape, dtypes.real_part(x.dtype))


@under("", "dtypes")("complex")
def to_complex(real: Value, imag: Value) -> Tensor:
    return new(broadcast(shape_of(real), shape_of(imag)), complex_of(matched(real, imag)))


@top_and_math()
def scalar_mul(scalar: Value, x: Value) -> Tensor:
    return like(tensor(x), shape_of(x))


@top_and_math("add_n")
@math_only("accumulate_n")
def add_n(inputs: Value) -> Tensor:
    items = listed(inputs)
    sure = [shape_of(item) for item in items if type(item) is not Gap] or [shape_of(items[0].item)]
    shape = reduce(lambda a, b: same_shape(a, b, f"cannot add {shape_text(a)} to {shape_text(b)}"), sure)
    return new(shape, matched(*[item.item if type(item) is Gap else item for item in items]))


@tf()
def clip_by_value(t: Value, clip_value_min: Value, clip_value_max: Value) -> Tensor:
    for bound in (clip_value_min, clip_value_max):
        must_broadcast_to(shape_of(bound), shape_of(t))
    return new(shape_of(t), matched(tensor(t), clip_value_min, clip_value_max))


@tf()
def clip_by_norm(t: Value, clip_norm: Value, axes: Value = None) -> Tensor:
    return like(tensor(t), shape_of(t))


@tf()
def clip_by_global_norm(t_list: Value, clip_norm: Value, use_norm: Value = None) -> Value:
    return t_list, new((), None)


@tf()
def where(condition: Value, x: Value = None, y: Value = None) -> Tensor:
    test = tensor(condition)
    if x is None and y is None:
        return from_data(
            new((None, len(test.shape) if has_rank(test.shape) else None), "int64"), "the number of true elements"
        )
    if test is condition and test.framework != "numpy":
        must_hold(test.dtype, _BOOL, "the condition")
    return new(broadcast(broadcast(test.shape, shape_of(x)), shape_of(y)), matched(x, y))
