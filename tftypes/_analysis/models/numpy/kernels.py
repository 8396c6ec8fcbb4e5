"""The elementwise functions: for each, its dtype and how to compute one element."""

import math
import operator
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tftypes import _sizes
from tftypes._analysis.models.numpy.dialect import Dialect
from tftypes._analysis.rules import dtypes, elements
from tftypes._analysis.rules.elements import Elements, on_sizes
from tftypes._analysis.shapes import Clash, Shape
from tftypes._analysis.values import DType, Tensor, Value


class Kernel(NamedTuple):
    """`rule` is the way to its dtype, in `result_dtype`. `compute` takes Python numbers, and may give None."""

    name: str
    inputs: int
    rule: str
    compute: Callable[..., Value] | None


def _power(base: Value, exponent: Value) -> Value:
    if isinstance(exponent, int):
        return base**exponent if 0 <= exponent <= 64 else None
    return math.pow(base, exponent)


def _whole(function: Callable[[Value], int]) -> Callable[[Value], Value]:
    return lambda a: math.copysign(function(a), a) if isinstance(a, float) else a


def _extreme(function: Callable[[Value, Value], Value]) -> Callable[[Value, Value], Value]:
    return lambda a, b: function(a, b) if a == a and b == b else None


add = on_sizes(operator.add, _sizes.add)
multiply = on_sizes(operator.mul, _sizes.multiply)
subtract = on_sizes(operator.sub, _sizes.subtract)
maximum = on_sizes(_extreme(max), lambda a, b: _sizes.extreme("Max", a, b))
minimum = on_sizes(_extreme(min), lambda a, b: _sizes.extreme("Min", a, b))
rint = _whole(round)
_floor_divide = on_sizes(operator.floordiv, _sizes.floor_divide)
_TAKE_SYMBOLS = (add, multiply, subtract, maximum, minimum, _floor_divide)

# (inputs, rule): {names: compute}
_TABLE: dict[tuple[int, str], dict[str, Callable[..., Value] | None]] = {
    (1, "same"): {"floor": _whole(math.floor), "ceil": _whole(math.ceil), "trunc": _whole(math.trunc)},
    (1, "signed"): {"negative": operator.neg, "positive": operator.pos, "sign": None},
    (1, "number"): {"square": lambda a: a * a, "reciprocal": None, "conjugate conj": operator.pos},
    (1, "real"): {"absolute abs": abs},
    (1, "bits"): {"invert bitwise_not bitwise_invert": lambda a: not a if type(a) is bool else ~a},
    (1, "uint8"): {"bitwise_count": None},
    (1, "bool"): {
        "isnan": math.isnan,
        "isinf": math.isinf,
        "isfinite": math.isfinite,
        "signbit": None,
        "logical_not": operator.not_,
    },
    (1, "inexact"): {
        "rint": rint,
        "fabs": abs,
        "sqrt": math.sqrt,
        "exp2": lambda a: 2.0**a,
        **{name: getattr(math, name) for name in ("exp", "log", "log2", "log10", "sin", "cos")},
        **dict.fromkeys(("expm1", "log1p", "cbrt", "tan", "sinh", "cosh", "tanh", "spacing")),
        **{f"arc{name} a{name}": None for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
        **dict.fromkeys(("degrees", "radians", "deg2rad", "rad2deg")),
    },
    (2, "same"): {"add": add, "multiply": multiply, "maximum": maximum, "minimum": minimum, "fmax": None, "fmin": None},
    (2, "signed"): {"subtract": subtract},
    (2, "number"): {"power pow": _power, "floor_divide": _floor_divide, "remainder mod": operator.mod, "fmod": None},
    (2, "quotient"): {"divide true_divide": operator.truediv},
    (2, "wide"): {"float_power": math.pow},
    (2, "first"): {"ldexp": None},
    (2, "bits"): {"bitwise_and": operator.and_, "bitwise_or": operator.or_, "bitwise_xor": operator.xor},
    (2, "integer"): {
        "left_shift bitwise_left_shift": lambda a, b: a << b if b < 64 else None,
        "right_shift bitwise_right_shift": operator.rshift,
        "gcd": math.gcd,
        "lcm": math.lcm,
    },
    (2, "inexact"): dict.fromkeys(
        ("arctan2 atan2", "hypot", "logaddexp", "logaddexp2", "copysign", "nextafter", "heaviside")
    ),
    (2, "bool"): {
        "equal": operator.eq,
        "not_equal": operator.ne,
        "less": operator.lt,
        "less_equal": operator.le,
        "greater": operator.gt,
        "greater_equal": operator.ge,
        "logical_and": lambda a, b: bool(a and b),
        "logical_or": lambda a, b: bool(a or b),
        "logical_xor": lambda a, b: bool(a) != bool(b),
    },
}
# In less than double precision, the others may differ from Python's in the last places.
_ROUNDED_ONCE = frozenset({"add", "subtract", "multiply", "divide", "square", "rint", "fabs", "sqrt"})


def kernels() -> Iterator[tuple[str, Kernel]]:
    """Each with all its names."""
    for (inputs, rule), group in _TABLE.items():
        for names, compute in group.items():
            yield names, Kernel(names.partition(" ")[0], inputs, rule, compute)


def result_dtype(d: Dialect, kernel: Kernel, operands: tuple[Value, ...]) -> DType:
    rule = kernel.rule
    if rule in ("bool", "uint8"):
        return rule
    dtype = d.promote(*operands) if rule != "first" else d.array(operands[0]).dtype
    if rule == "same":
        return dtype
    kind = dtypes.kind(dtype)
    if rule == "signed" and kind == "bool":
        raise Clash(f"{kernel.name} takes no bools: use ~ or ^, or convert them", about_dtype=True)
    if rule in ("bits", "integer") and kind in ("float", "complex"):
        raise Clash(f"{kernel.name} takes integers or bools, but not {dtype}", about_dtype=True)
    if rule in ("number", "integer"):
        return dtypes.mapped(dtype, lambda name: "int8" if name == "bool" else name)
    if rule == "inexact" and all(isinstance(operand, Tensor) for operand in operands) and d.has_scalars:
        return d.common(*[d.inexact(operand.dtype) for operand in operands])
    if rule in ("inexact", "first"):
        return d.inexact(dtype) if isinstance(operands[0], Tensor) or rule != "first" else None
    if rule == "wide":
        return d.common(d.floating(dtype), d.default_float)
    return d.floating(dtype) if rule == "quotient" else dtypes.real_part(dtype) if rule == "real" else dtype


def result_values(d: Dialect, kernel: Kernel, operands: tuple[Value, ...], shape: Shape, dtype: DType) -> Elements:
    """The operands are Python's numbers, or arrays."""
    compute = kernel.compute
    if compute is None or any(isinstance(operand, Tensor) and operand.values is None for operand in operands):
        return None
    if kernel.rule in ("bool", "real"):
        dtype = d.promote(*operands)
    elif dtype in ("float16", "float32") and kernel.name not in _ROUNDED_ONCE and kernel.rule not in ("same", "signed"):
        return None
    converted = [d.new(x.shape, dtype, x.values) for x in d.arrays(*operands)]
    if compute not in _TAKE_SYMBOLS and any(elements.numbers(x) is None for x in converted):
        return None
    return elements.elementwise(compute, shape, *converted)
