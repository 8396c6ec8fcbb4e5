"""Convolutions and pooling."""

from tftypes._analysis.models.equinox.module import Module, layer
from tftypes._analysis.models.equinox.nn.linear import optional
from tftypes._analysis.models.equinox.nn.samples import with_axes
from tftypes._analysis.models.jax_layers import windows
from tftypes._analysis.models.jax_layers.arrays import (
    array,
    as_values,
    keep,
    must_have_features,
    named,
    new,
    new_weight,
    shape_or,
)
from tftypes._analysis.models.jax_layers.windows import Dims
from tftypes._analysis.models.reading import flag, integer, is_size, size, sizes
from tftypes._analysis.rules import dtypes, not_negative
from tftypes._analysis.rules.windows import must_divide
from tftypes._analysis.shapes import Clash, Unsure, ranked, with_rank
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import Dim, add, ceil_divide, floor_divide, multiply, subtract

_STATIC = "num_spatial_dims in_channels out_channels kernel_size stride padding dilation groups use_bias padding_mode"
# In the layers of a fixed rank, the output padding comes before the padding.
_TRANSPOSED = "in_channels out_channels kernel_size stride output_padding padding dilation groups use_bias padding_mode"


def _each(value: Value, rank: int, what: str) -> tuple[Value, ...]:
    return as_values(windows.setting(value, rank, what))


def _pairs(padding: Value, rank: int) -> Value:
    """The padding as a layer keeps it."""
    windows.padding_of(padding, rank)
    if isinstance(padding, str):
        return padding.upper()
    widths = (padding,) * rank if is_size(padding) else padding
    return tuple((one, one) if is_size(one) else one for one in widths) if isinstance(widths, (tuple, list)) else widths


def _make(arguments: dict[str, Value]) -> None:
    self, rank = arguments["self"], integer(arguments["num_spatial_dims"])
    spelt = [name for name in ("kernel_size", "stride", "dilation", "output_padding") if name in arguments]
    settings = {name: _each(arguments[name], rank, name.replace("_", " ")) for name in spelt}
    keep(arguments, **settings, padding=_pairs(arguments["padding"], rank))
    outputs, groups = size(self.out_channels), size(self.groups)
    self.weight = new_weight(
        (outputs, floor_divide(size(self.in_channels), groups), *sizes(self.kernel_size)), self.dtype
    )
    self.bias = optional(self.use_bias, (outputs, *[1] * rank), self.dtype)


def _operands(conv: Module, x: Tensor) -> tuple[Dim, Dims, Dims]:
    """The channels of the result, the spatial sizes of the input, and the window."""
    rank, groups = integer(conv.num_spatial_dims), size(conv.groups)
    declared = (size(conv.out_channels), floor_divide(size(conv.in_channels), groups), *sizes(conv.kernel_size))
    outputs, inputs, *window = with_rank(shape_or(conv.weight, declared), rank + 2, "the weight")
    channels, *lengths = with_axes(x, rank + 1)
    wanted = multiply(inputs, groups) if isinstance(inputs, int) else size(conv.in_channels)
    must_have_features(x, channels, wanted, "channels")
    must_divide(outputs, groups, "output channels", "groups")
    if dtypes.differ(x.dtype, dtype := array(conv.weight).dtype):
        raise Clash(f"its weight is {dtype}, but {{input}} is {x!r}", about_dtype=True)
    return outputs, tuple(lengths), tuple(window)


def _result(conv: Module, x: Tensor, outputs: Dim, lengths: Dims) -> Tensor:
    return new((outputs, *lengths), array(conv.weight).dtype or x.dtype)


@layer("weight bias", _STATIC)
class Conv(Module):
    def __init__(
        self,
        num_spatial_dims: Value,
        in_channels: Value,
        out_channels: Value,
        kernel_size: Value,
        stride: Value = 1,
        padding: Value = 0,
        dilation: Value = 1,
        groups: Value = 1,
        use_bias: Value = True,
        padding_mode: Value = "ZEROS",
        dtype: Value = None,
        *,
        key: Value,
    ) -> None:
        must_divide(size(in_channels), size(groups), "input channels", "groups")
        _make(dict(locals()))

    def __call__(self, x: Value, *, key: Value = None) -> Tensor:
        outputs, lengths, window = _operands(self, array(x))
        return _result(
            self, array(x), outputs, windows.slide(lengths, window, self.stride, self.padding, self.dilation)
        )


@layer("weight bias", f"{_STATIC} output_padding")
class ConvTranspose(Module):
    def __init__(
        self,
        num_spatial_dims: Value,
        in_channels: Value,
        out_channels: Value,
        kernel_size: Value,
        stride: Value = 1,
        padding: Value = 0,
        output_padding: Value = 0,
        dilation: Value = 1,
        groups: Value = 1,
        use_bias: Value = True,
        padding_mode: Value = "ZEROS",
        dtype: Value = None,
        *,
        key: Value,
    ) -> None:
        _make(dict(locals()))
        for step, more in zip(self.stride, self.output_padding, strict=True):
            if isinstance(step, int) and isinstance(more, int) and more >= step:
                raise Clash(f"the output padding is {more}, but it must be less than the stride, {step}", more)

    def __call__(self, x: Value, *, key: Value = None) -> Tensor:
        outputs, lengths, window = _operands(self, array(x))
        strides, padding = ranked(sizes(self.stride)), windows.padding_of(self.padding, len(window))
        if isinstance(padding, str) and padding != "VALID":
            lost = ranked(sizes(self.output_padding))
            return _result(self, array(x), outputs, tuple(map(subtract, map(multiply, lengths, strides), lost)))
        widths = (0,) * len(window) if isinstance(padding, str) else padding
        columns = (lengths, strides, windows.reach(window, self.dilation), widths, ranked(sizes(self.output_padding)))
        grown = [
            add(multiply(subtract(length, 1), step), add(subtract(reach, width), more))
            for length, step, reach, width, more in zip(*columns, strict=True)
        ]
        return _result(self, array(x), outputs, tuple(map(not_negative, grown)))


@layer("init operation", "num_spatial_dims kernel_size stride padding use_ceil")
class Pool(Module):
    def __init__(
        self,
        init: Value,
        operation: Value,
        num_spatial_dims: Value,
        kernel_size: Value,
        stride: Value = 1,
        padding: Value = 0,
        use_ceil: Value = False,
    ) -> None:
        keep(locals())
        rank = integer(num_spatial_dims)
        self.kernel_size, self.stride = ((one,) * rank if is_size(one) else one for one in (kernel_size, stride))
        self.padding = _pairs(padding, rank)

    def __call__(self, x: Value, *, key: Value = None) -> Tensor:
        given, rank = array(x), integer(self.num_spatial_dims)
        channels, *lengths = with_axes(given, rank + 1)
        window, padding = windows.setting(self.kernel_size, rank, "window"), self.padding
        if flag(self.use_ceil):
            steps, widths = windows.setting(self.stride, rank, "stride"), windows.padding_of(padding, rank)
            if isinstance(widths, str):
                raise Unsure
            rooms = [subtract(add(*pair), reach) for *pair, reach in zip(lengths, widths, window, strict=True)]
            places = tuple(add(ceil_divide(room, step), 1) for room, step in zip(rooms, steps, strict=True))
        else:
            places = windows.slide(tuple(lengths), window, self.stride, padding)
        if any(isinstance(count, int) and count < 0 for count in places):
            raise Unsure
        return new((channels, *places), dtypes.if_float(given.dtype))


@layer("operation", "target_shape")
class AdaptivePool(Module):
    def __init__(self, target_shape: Value, num_spatial_dims: Value, operation: Value) -> None:
        self.target_shape = _each(target_shape, integer(num_spatial_dims), "target shape")
        self.operation = operation

    def __call__(self, x: Value, *, key: Value = None) -> Tensor:
        given, target = array(x), ranked(sizes(self.target_shape))
        channels, *lengths = with_axes(given, len(target) + 1)
        for length, wanted in zip(lengths, target, strict=True):
            if isinstance(length, int) and isinstance(wanted, int) and length < wanted:
                raise Clash(f"it cannot pool {length} places into {wanted}, and {{input}} is {given!r}", length, wanted)
        return new((channels, *target), dtypes.if_float(given.dtype))


def _add_layers(rank: int) -> None:
    def add(name: str, base: type[Module], setup: Value) -> None:
        layer()(type(f"{name}{rank}d", (base,), {"__init__": setup}))

    def convolution(self: Conv, /, *arguments: Value, **keywords: Value) -> None:
        Conv.__init__(self, rank, *arguments, **keywords)

    def transposed(self: ConvTranspose, /, *arguments: Value, **keywords: Value) -> None:
        named_by_place = dict(zip(_TRANSPOSED.split(), arguments, strict=False))
        ConvTranspose.__init__(self, rank, **named_by_place, **keywords)

    def pool(self: Pool, /, *arguments: Value, **keywords: Value) -> None:
        Pool.__init__(self, 0, named("jax.lax.add"), rank, *arguments, **keywords)

    def adaptive(self: AdaptivePool, target_shape: Value) -> None:
        AdaptivePool.__init__(self, target_shape, rank, named("jax.numpy.mean"))

    add("Conv", Conv, convolution)
    add("ConvTranspose", ConvTranspose, transposed)
    for kind in ("Avg", "Max"):
        add(f"{kind}Pool", Pool, pool)
        add(f"Adaptive{kind}Pool", AdaptivePool, adaptive)


for _rank in (1, 2, 3):
    _add_layers(_rank)
