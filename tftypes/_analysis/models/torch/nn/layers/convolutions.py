"""Convolutional layers."""

from tftypes._analysis.host import host
from tftypes._analysis.models.reading import flag, size
from tftypes._analysis.models.torch.common import extent, tensor
from tftypes._analysis.models.torch.nn.functional import convolutions, pools, resizing
from tftypes._analysis.models.torch.nn.layers.defining import keep, layer, nothing, reset
from tftypes._analysis.models.torch.nn.members import overrides
from tftypes._analysis.models.torch.nn.module import NN, Module
from tftypes._analysis.models.torch.nn.operands import int_value, repeated, setting
from tftypes._analysis.models.torch.nn.parameters import only_if, parameter, weights_dtype
from tftypes._analysis.rules import making, windows
from tftypes._analysis.shapes import Clash, Shape, has_rank, last, ranked
from tftypes._analysis.values import List, Tensor, Unknown, Value, has_gap
from tftypes._sizes import add, floor_divide, multiply, shape_text, subtract

CONVOLUTIONS: dict[str, type[Module]] = {}


def weight_shape(self: Module, rank: int | None) -> Shape:
    inputs, outputs, groups = extent(self.in_channels), extent(self.out_channels), size(self.groups)
    windows.must_divide(inputs, groups, "input channels", "groups")
    windows.must_divide(outputs, groups, "output channels", "groups")
    whole, shared = (inputs, outputs) if flag(self.transposed) else (outputs, inputs)
    window = setting(self.kernel_size)
    if rank and not has_rank(window):
        window = (None,) * rank
    return making.create((whole, shared if groups == 1 else floor_divide(shared, groups), *window))


def _widths(self: Module) -> Value:
    """The padding as `pad` takes it."""
    padding = self.padding
    if isinstance(padding, tuple) and not has_gap(padding):
        return List([width for width in padding[::-1] for _ in range(2)])
    window, dilation = setting(self.kernel_size), setting(self.dilation)
    if not (isinstance(padding, str) and has_rank(window) and has_rank(dilation)):
        return Unknown()
    widths = []
    for length, gap in zip(ranked(window)[::-1], windows.each(dilation, len(window))[::-1], strict=True):
        both = multiply(subtract(length, 1), gap) if padding == "same" else 0
        widths += [floor_divide(both, 2), floor_divide(add(both, 1), 2)]
    return List(map(int_value, widths))


def _set_up(arguments: dict[str, Value], rank: int | None = None) -> None:
    self, bias, dtype = arguments["self"], arguments.pop("bias"), weights_dtype(arguments.pop("dtype"))
    del arguments["device"]
    keep(arguments)
    shape = weight_shape(self, rank)
    self.__dict__.update(
        _reversed_padding_repeated_twice=_widths(self),
        weight=parameter(shape, dtype),
        bias=only_if(bias, parameter((size(self.out_channels),), dtype)),
    )
    reset(self)


@NN()
class _ConvNd(Module):
    reset_parameters = nothing

    def __init__(
        self,
        in_channels: Value,
        out_channels: Value,
        kernel_size: Value,
        stride: Value,
        padding: Value,
        dilation: Value,
        transposed: Value,
        output_padding: Value,
        groups: Value,
        bias: Value,
        padding_mode: Value,
        device: Value = None,
        dtype: Value = None,
    ) -> None:
        _set_up(dict(locals()))


def _output_padding(
    self: Module,
    input: Value,
    output_size: Value,
    stride: Value,
    padding: Value,
    kernel_size: Value,
    num_spatial_dims: Value,
    dilation: Value = None,
) -> Value:
    if output_size is None:
        return self.output_padding
    x, rank = tensor(input), int(num_spatial_dims)
    target = pools.asked_sizes(output_size, rank, (len(x.shape),) if has_rank(x.shape) else (rank + 1, rank + 2))
    settings = setting(kernel_size), setting(stride), setting(padding), setting(dilation) or (1,)
    least = windows.spread(last(x.shape, rank, "{input}")[1], *settings)
    extra = [subtract(want, have) for want, have in zip(target, least, strict=True)]
    for more, step in zip(extra, windows.each(settings[1], rank), strict=True):
        if isinstance(more, int) and isinstance(step, int) and not 0 <= more < step:
            raise Clash(f"an output of {shape_text(target)} is too far from {shape_text(least)}, which {x} gives")
    return List(map(int_value, extra))


_TRANSPOSED = layer("_ConvTransposeNd", None, None, _ConvNd, _output_padding=_output_padding)


def _spread_settings(arguments: dict[str, Value], rank: int, transposed: bool) -> None:
    arguments = {"output_padding": 0, **arguments, "transposed": transposed}
    arguments.pop("rank", None)
    for name in ("kernel_size", "stride", "padding", "dilation", "output_padding"):
        if not isinstance(arguments[name], str):
            arguments[name] = repeated(arguments[name], rank)
    _set_up(arguments, rank)


def _add(rank: int) -> None:
    def set_up(
        self: Module,
        in_channels: Value,
        out_channels: Value,
        kernel_size: Value,
        stride: Value = 1,
        padding: Value = 0,
        dilation: Value = 1,
        groups: Value = 1,
        bias: Value = True,
        padding_mode: Value = "zeros",
        device: Value = None,
        dtype: Value = None,
    ) -> None:
        _spread_settings(locals(), rank, False)

    def convolve(self: Module, input: Value, weight: Value, bias: Value) -> Tensor:
        if self.padding_mode in ("reflect", "circular"):
            resizing.pad(input, self._reversed_padding_repeated_twice, self.padding_mode)
        settings = self.groups, self.stride, self.padding, self.dilation
        return convolutions.convolve(f"Conv{rank}d", rank, input, weight, bias, *settings)

    def forward(self: Module, input: Value) -> Value:
        if overrides(self, "_conv_forward"):
            return host().call_method(self, "_conv_forward", input, self.weight, self.bias)
        return convolve(self, input, self.weight, self.bias)

    def set_up_transposed(
        self: Module,
        in_channels: Value,
        out_channels: Value,
        kernel_size: Value,
        stride: Value = 1,
        padding: Value = 0,
        output_padding: Value = 0,
        groups: Value = 1,
        bias: Value = True,
        dilation: Value = 1,
        padding_mode: Value = "zeros",
        device: Value = None,
        dtype: Value = None,
    ) -> None:
        _spread_settings(locals(), rank, True)

    def forward_transposed(self: Module, input: Value, output_size: Value = None) -> Tensor:
        extra = _output_padding(
            self, input, output_size, self.stride, self.padding, self.kernel_size, rank, self.dilation
        )
        settings = self.groups, self.stride, self.padding, extra, self.dilation
        return convolutions.convolve_transposed(f"ConvTranspose{rank}d", rank, input, self.weight, self.bias, *settings)

    for model in (
        layer(f"Conv{rank}d", set_up, forward, _ConvNd, _conv_forward=convolve),
        layer(f"ConvTranspose{rank}d", set_up_transposed, forward_transposed, _TRANSPOSED),
    ):
        CONVOLUTIONS[model.__name__] = model


for _rank in (1, 2, 3):
    _add(_rank)
