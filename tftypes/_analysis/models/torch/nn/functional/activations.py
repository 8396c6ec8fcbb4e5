"""Activations and dropout."""

from collections.abc import Callable

from tftypes._analysis.models.reading import integer
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.torch.common import asked_dtype, default_float, operand, tensor
from tftypes._analysis.models.torch.nn.operands import (
    ALSO_IN_TORCH,
    FUNCTIONAL,
    floating,
    made,
    must_have_rank,
    shared_dtype,
    takes,
)
from tftypes._analysis.rules import dtypes, suspicions
from tftypes._analysis.shapes import Clash, element_count, has_rank, locate, replaced, size_at, split
from tftypes._analysis.values import DType, Tensor, Value
from tftypes._sizes import floor_divide


def keeping(input: Value, inplace: Value = False) -> Tensor:
    """An elementwise function of any dtype."""
    x = operand(input)
    if inplace is True:
        x.overwrite()
        return x
    return suspicions.inherit(made(x.shape, x.dtype), x)


def of_floats(name: str, input: Value, inplace: Value = False) -> Tensor:
    x = operand(input)
    dtype = floating(name, x)
    return keeping(x, inplace) if dtype == x.dtype or name != "softplus" else made(x.shape, dtype)


def to_floats(input: Value) -> Tensor:
    x = operand(input)
    dtype = dtypes.mapped(x.dtype, lambda name: default_float() if dtypes.kind(name) in ("int", "bool") else name)
    return suspicions.inherit(made(x.shape, dtype), x)


def _add(names: str, row: Callable[..., Tensor], table: Names = FUNCTIONAL) -> None:
    row.__annotations__["return"] = Tensor
    table.set(names, row)


_add("relu relu6", lambda input, inplace=False: keeping(input, inplace))
_add("threshold", lambda input, threshold, value, inplace=False: keeping(input, inplace))
_add("hardtanh", lambda input, min_val=-1.0, max_val=1.0, inplace=False: keeping(input, inplace))
_add("elu", lambda input, alpha=1.0, inplace=False: of_floats("elu", input, inplace))
_add("celu", lambda input, alpha=1.0, inplace=False: of_floats("celu", input, inplace), ALSO_IN_TORCH)
_add("selu", lambda input, inplace=False: of_floats("selu", input, inplace), ALSO_IN_TORCH)
_add("silu", lambda input, inplace=False: of_floats("silu", input, inplace))
_add("mish", lambda input, inplace=False: of_floats("mish", input, inplace))
_add("hardswish", lambda input, inplace=False: of_floats("hardswish", input, inplace))
_add("hardsigmoid", lambda input, inplace=False: of_floats("hardsigmoid", input, inplace))
_add("leaky_relu", lambda input, negative_slope=0.01, inplace=False: of_floats("leaky_relu", input, inplace))
_add("gelu", lambda input, approximate="none": of_floats("gelu", input))
_add("logsigmoid", lambda input: of_floats("logsigmoid", input))
_add("softplus", lambda input, beta=1, threshold=20: of_floats("softplus", input))
_add("hardshrink", lambda input, lambd=0.5: of_floats("hardshrink", input))
_add("softshrink", lambda input, lambd=0.5: of_floats("softshrink", input))
_add("tanh sigmoid softsign tanhshrink", lambda input: to_floats(input))
_add("relu_", lambda input: keeping(input, True))
_add("threshold_", lambda input, threshold, value: keeping(input, True))
_add("hardtanh_", lambda input, min_val=-1.0, max_val=1.0: keeping(input, True))
_add("elu_", lambda input, alpha=1.0: of_floats("elu", input, True))
_add("celu_", lambda input, alpha=1.0: of_floats("celu", input, True), ALSO_IN_TORCH)
_add("selu_", lambda input: of_floats("selu", input, True), ALSO_IN_TORCH)
_add("leaky_relu_", lambda input, negative_slope=0.01: of_floats("leaky_relu", input, True))
_add("dropout dropout2d dropout3d", lambda input, p=0.5, training=True, inplace=False: keeping(input, inplace))
_add("alpha_dropout feature_alpha_dropout", lambda input, p=0.5, training=False, inplace=False: keeping(input, inplace))
_add(
    "dropout alpha_dropout feature_dropout feature_alpha_dropout",
    lambda input, p, train: keeping(input),
    Names("torch"),
)


@ALSO_IN_TORCH("rrelu rrelu_")
def rrelu(
    input: Value, lower: Value = 1 / 8, upper: Value = 1 / 3, training: Value = False, inplace: Value = False
) -> Tensor:
    return of_floats("rrelu", input, inplace)


@FUNCTIONAL()
def dropout1d(input: Value, p: Value = 0.5, training: Value = True, inplace: Value = False) -> Tensor:
    must_have_rank("dropout1d", operand(input), 2, 3)
    return keeping(input, inplace)


@FUNCTIONAL()
def prelu(input: Value, weight: Value) -> Tensor:
    x, slopes = operand(input), element_count(tensor(weight).shape)
    floating("PReLU", x)
    if isinstance(slopes, int) and slopes != 1 and (has_rank(x.shape) or len(split(x.shape)[0]) > 1):
        takes("PReLU", slopes, "channels", x, size_at(x.shape, 1) if len(x.shape) > 1 else 1)
    return made(x.shape, shared_dtype("PReLU", x, weight))


@FUNCTIONAL()
def glu(input: Value, dim: Value = -1) -> Tensor:
    x = operand(input)
    place = locate(x.shape, integer(dim))
    size = size_at(x.shape, place)
    if isinstance(size, int) and size % 2:
        raise Clash(f"glu halves axis {dim}, but {{input}} is {x}", size)
    floating("glu", x)
    return x.like(replaced(x.shape, place, floor_divide(size, 2)))


def must_have_axis(x: Tensor, dim: Value) -> None:
    """A scalar counts as a vector here."""
    if isinstance(dim, int) and has_rank(x.shape):
        locate(x.shape or (1,), dim)


@FUNCTIONAL("softmax log_softmax softmin")
def softmax(input: Value, dim: Value = None, _stacklevel: Value = 3, dtype: Value = None) -> Tensor:
    x = operand(input)
    must_have_axis(x, dim)
    result: DType = floating("softmax", x) if dtype is None else asked_dtype(dtype, None)
    axis = (0 if len(x.shape) in (0, 1, 3) else 1) if dim is None else dim
    if isinstance(axis, int):
        suspicions.softmax(x, axis)
    return made(x.shape, result)


@FUNCTIONAL()
def gumbel_softmax(logits: Value, tau: Value = 1, hard: Value = False, eps: Value = 1e-10, dim: Value = -1) -> Tensor:
    return softmax(logits, dim)


@FUNCTIONAL()
def normalize(input: Value, p: Value = 2.0, dim: Value = 1, eps: Value = 1e-12, out: Value = None) -> Tensor:
    x = operand(input)
    for axis in dim if isinstance(dim, (tuple, list)) else (dim,):
        must_have_axis(x, axis)
    return made(x.shape, floating("normalize", x))


FUNCTIONAL.set("has_torch_function has_torch_function_unary has_torch_function_variadic", lambda *arguments: False)
