"""Convolutions, and the patches that they see."""

from tftypes._analysis.models.reading import size
from tftypes._analysis.models.torch.batches import perhaps_batched
from tftypes._analysis.models.torch.common import operand, tensor
from tftypes._analysis.models.torch.nn.operands import (
    ALSO_IN_TORCH,
    FUNCTIONAL,
    made,
    must_have_rank,
    must_have_shape,
    setting,
    shared_dtype,
    takes,
)
from tftypes._analysis.rules import windows
from tftypes._analysis.shapes import Shape, last, with_rank
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import Dim, floor_divide, multiply, product_of, shape_text


def _must_fit(name: str, rank: int, x: Tensor, channels: Dim) -> None:
    takes(name, channels, "channels", x, last(must_have_rank(name, x, rank + 1, rank + 2), rank + 1)[1][0])


def _finished(name: str, rank: int, shape: Shape, x: Tensor, weight: Value, bias: Value) -> Tensor:
    must_have_shape(name, "a bias", bias, (shape[-rank - 1],))
    return made(perhaps_batched(shape, rank + 1), shared_dtype(name, x, weight))


def convolve(name: str, rank: int, input: Value, weight: Value, bias: Value, groups: Value, *settings: Value) -> Tensor:
    """The settings are the stride, the padding and the dilation."""
    stride, padding, dilation = settings
    x, kernel, parts = operand(input), with_rank(tensor(weight).shape, rank + 2, "the weight"), size(groups)
    _must_fit(name, rank, x, multiply(kernel[1], parts))
    widths = padding if isinstance(padding, str) else setting(padding)
    shape = windows.convolve(x.shape, kernel, setting(stride), widths, setting(dilation), parts, rank=rank)
    return _finished(name, rank, shape, x, weight, bias)


def convolve_transposed(
    name: str, rank: int, input: Value, weight: Value, bias: Value, groups: Value, *settings: Value
) -> Tensor:
    """The settings are the stride, the padding, the output padding and the dilation."""
    x, kernel = operand(input), with_rank(tensor(weight).shape, rank + 2, "the weight")
    _must_fit(name, rank, x, kernel[0])
    stride, padding, extra, dilation = map(setting, settings)
    shape = windows.convolve_transposed(x.shape, kernel, stride, padding, extra, dilation, size(groups), rank=rank)
    return _finished(name, rank, shape, x, weight, bias)


def _add(rank: int) -> None:
    @ALSO_IN_TORCH(f"conv{rank}d")
    def conv(
        input: Value,
        weight: Value,
        bias: Value = None,
        stride: Value = 1,
        padding: Value = 0,
        dilation: Value = 1,
        groups: Value = 1,
    ) -> Tensor:
        return convolve(f"conv{rank}d", rank, input, weight, bias, groups, stride, padding, dilation)

    @ALSO_IN_TORCH(f"conv_transpose{rank}d")
    def conv_transpose(
        input: Value,
        weight: Value,
        bias: Value = None,
        stride: Value = 1,
        padding: Value = 0,
        output_padding: Value = 0,
        groups: Value = 1,
        dilation: Value = 1,
    ) -> Tensor:
        name = f"conv_transpose{rank}d"
        return convolve_transposed(name, rank, input, weight, bias, groups, stride, padding, output_padding, dilation)


for _rank in (1, 2, 3):
    _add(_rank)


@ALSO_IN_TORCH()
def conv_tbc(input: Value, weight: Value, bias: Value, pad: Value = 0) -> Tensor:
    x = operand(input)
    time, batch, channels = with_rank(x.shape, 3, "{input}")
    window, inputs, outputs = with_rank(tensor(weight).shape, 3, "the weight")
    takes("conv_tbc", inputs, "channels", x, channels)
    must_have_shape("conv_tbc", "a bias", bias, (outputs,))
    steps = windows.slide((time,), (window,), (1,), setting(pad), (1,), overhangs=True)
    return made((*steps, batch, outputs), shared_dtype("conv_tbc", x, weight))


@FUNCTIONAL()
def unfold(input: Value, kernel_size: Value, dilation: Value = 1, padding: Value = 0, stride: Value = 1) -> Tensor:
    x, window = operand(input), windows.each(setting(kernel_size), 2)
    batch, channels, sizes = windows.channels_first(x.shape, 2)
    places = windows.slide(sizes, window, setting(stride), setting(padding), setting(dilation))
    return x.like((*batch, product_of((channels, *window)), product_of(places)))


@FUNCTIONAL()
def fold(
    input: Value, output_size: Value, kernel_size: Value, dilation: Value = 1, padding: Value = 0, stride: Value = 1
) -> Tensor:
    x, window, sizes = operand(input), windows.each(setting(kernel_size), 2), windows.each(setting(output_size), 2)
    batch, features, (patches,) = windows.channels_first(x.shape, 1)
    windows.must_divide(features, product_of(window), "features", "places of the kernel")
    places = windows.slide(sizes, window, setting(stride), setting(padding), setting(dilation))
    takes("fold", product_of(places), f"patches for an output of {shape_text(sizes)}", x, patches)
    return x.like((*batch, floor_divide(features, product_of(window)), *sizes))
