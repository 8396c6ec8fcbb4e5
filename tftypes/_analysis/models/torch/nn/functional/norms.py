"""Normalisation."""

from tftypes._analysis.models.reading import size, sizes
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.torch.batches import MAYBE_BATCH
from tftypes._analysis.models.torch.common import operand
from tftypes._analysis.models.torch.nn.operands import (
    ALSO_IN_TORCH,
    FUNCTIONAL,
    floating,
    is_autocasting,
    made,
    must_have_shape,
    takes,
)
from tftypes._analysis.rules import dtypes, windows
from tftypes._analysis.shapes import Clash, Shape, element_count, has_rank, last, ranked, split
from tftypes._analysis.values import DType, Tensor, Value
from tftypes._sizes import Dim, shape_text

_TORCH = Names("torch")


def _dtype(name: str, x: Tensor, *weights: Value) -> DType:
    """Weights are of the input's dtype, or float32 for a narrower one."""
    dtype = floating(name, x)
    for weight in weights:
        is_mixed = isinstance(weight, Tensor) and dtypes.differ(x.dtype, weight.dtype)
        if is_mixed and x.dtype in ("float32", "float64") and not is_autocasting():
            raise Clash(f"{name} has {weight.dtype} weights, but {{input}} is {x}", about_dtype=True)
    return dtype


def _with_channels(name: str, x: Tensor, shape: Shape, *weights: Value) -> Shape:
    """The shape, whose axis 1 must have one weight of each kind for each place."""
    if has_rank(shape) and len(shape) < 2:
        raise Clash(f"{name} takes at least 2 axes, but {{input}} is {x}")
    before = (None, *split(shape)[2]) if shape[0] is MAYBE_BATCH else split(shape)[0]
    if len(before) < 2:
        return shape
    channels = before[1]
    for weight in weights:
        if isinstance(weight, Tensor) and weight.shape != (channels,):
            channels = takes(name, element_count(weight.shape), "channels", x, channels)
    return shape if channels is before[1] else (shape[0], channels, *shape[2:])


def over_batch(name: str, x: Tensor, shape: Shape, training: Value, *weights: Value) -> Tensor:
    shape = _with_channels(name, x, shape, *weights)
    if training is True and shape[0] == 1 and all(one == 1 for one in shape[2:]):
        raise Clash(f"in training {name} needs more than one value for each channel, but {{input}} is {x}")
    return made(shape, _dtype(name, x, *weights))


def over_instance(name: str, x: Tensor, shape: Shape, uses_input: Value, *weights: Value) -> Tensor:
    shape = _with_channels(name, x, shape, *weights)
    if uses_input is True and has_rank(shape) and all(one == 1 for one in shape[2:]):
        raise Clash(f"{name} needs more than one value for each channel of a sample, but {{input}} is {x}")
    return made(shape, _dtype(name, x, *weights[:2]))


def over_groups(name: str, input: Value, groups: Value, weight: Value, bias: Value) -> Tensor:
    x = operand(input)
    shape = _with_channels(name, x, x.shape, weight, bias)
    if len(before := split(shape)[0]) > 1:
        windows.must_divide(before[1], size(groups), "channels", "groups")
        if before[0] == 1 and isinstance(groups, int) and before[1] == groups and all(one == 1 for one in shape[2:]):
            raise Clash(f"{name} needs more than one value for each group, but {{input}} is {x}")
    return made(shape, _dtype(name, x, weight, bias))


def over_last(name: str, input: Value, normalized_shape: Value, weight: Value, bias: Value, mixes: bool) -> Tensor:
    """With `mixes`, the weight may have any dtype."""
    x, wanted = operand(input), sizes(normalized_shape)
    wanted = must_have_shape(name, "a bias", bias, must_have_shape(name, "a weight", weight, wanted))
    shape = x.shape
    if has_rank(wanted) and shape[-len(wanted) :] != wanted:
        lead, found = last(shape, len(wanted), "{input}")
        what = "features" if len(wanted) == 1 else f"on one of its last axes, {shape_text(wanted)}"
        ends: list[Dim] = [takes(name, want, what, x, have) for want, have in zip(ranked(wanted), found, strict=True)]
        shape = (*lead, *ends)
    return made(shape, floating(name, x) if mixes else _dtype(name, x, weight, bias))


@FUNCTIONAL()
def batch_norm(
    input: Value,
    running_mean: Value,
    running_var: Value,
    weight: Value = None,
    bias: Value = None,
    training: Value = False,
    momentum: Value = 0.1,
    eps: Value = 1e-5,
) -> Tensor:
    x = operand(input)
    return over_batch("batch_norm", x, x.shape, training, weight, bias, running_mean, running_var)


@FUNCTIONAL()
def instance_norm(
    input: Value,
    running_mean: Value = None,
    running_var: Value = None,
    weight: Value = None,
    bias: Value = None,
    use_input_stats: Value = True,
    momentum: Value = 0.1,
    eps: Value = 1e-5,
) -> Tensor:
    x = operand(input)
    return over_instance("instance_norm", x, x.shape, use_input_stats, weight, bias, running_mean, running_var)


@_TORCH("batch_norm instance_norm")
def _by_channel(
    input: Value, weight: Value, bias: Value, running_mean: Value, running_var: Value, *settings: Value, **named: Value
) -> Tensor:
    x = operand(input)
    return over_batch("the norm", x, x.shape, False, weight, bias, running_mean, running_var)


@FUNCTIONAL()
def group_norm(input: Value, num_groups: Value, weight: Value = None, bias: Value = None, eps: Value = 1e-5) -> Tensor:
    return over_groups("group_norm", input, num_groups, weight, bias)


@_TORCH("group_norm")
def _group_norm(
    input: Value, num_groups: Value, weight: Value = None, bias: Value = None, *settings: Value, **named: Value
) -> Tensor:
    x = operand(input)
    return over_batch("group_norm", x, x.shape, False, weight, bias)


@ALSO_IN_TORCH()
def layer_norm(
    input: Value,
    normalized_shape: Value,
    weight: Value = None,
    bias: Value = None,
    eps: Value = 1e-5,
    cudnn_enable: Value = True,
) -> Tensor:
    return over_last("layer_norm", input, normalized_shape, weight, bias, False)


@ALSO_IN_TORCH()
def rms_norm(input: Value, normalized_shape: Value, weight: Value = None, eps: Value = None) -> Tensor:
    return over_last("rms_norm", input, normalized_shape, weight, None, True)


@FUNCTIONAL()
def local_response_norm(input: Value, size: Value, alpha: Value = 1e-4, beta: Value = 0.75, k: Value = 1.0) -> Tensor:
    x = operand(input)
    last(x.shape, 3, "{input}")
    return made(x.shape, dtypes.if_float(x.dtype))
