"""Convolutions."""

from tftypes._analysis.models.keras import activations
from tftypes._analysis.models.keras.layers.defining import (
    built_size,
    computed,
    define,
    demand,
    each,
    for_ranks,
    keep,
    tensor,
    weight,
)
from tftypes._analysis.models.keras.settings import is_channels_first
from tftypes._analysis.models.keras.specs import InputSpec, must_have_rank
from tftypes._analysis.models.reading import size, text
from tftypes._analysis.models.tensorflow.windows import Images, images
from tftypes._analysis.rules import windows
from tftypes._analysis.shapes import Clash
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import Dim, add, floor_divide, multiply, subtract

_Dims = tuple[Dim, ...]


def apart(layer: Value, x: Tensor, rank: int) -> Images:
    must_have_rank(layer, x, rank + 2)
    return images(x.shape, rank, is_channels_first(layer.data_format))


def slid(layer: Value, x: Tensor, sides: _Dims, window: Value, dilation: Value = 1) -> _Dims:
    rank = len(sides)
    if not isinstance(layer.padding, str):
        return (None,) * rank
    settings = each(window, rank), each(layer.strides, rank), layer.padding, each(dilation, rank)
    try:
        return windows.slide(sides, *settings)
    except Clash as clash:
        raise Clash(f"{clash}, in {x!r}", *clash.sizes) from None


def spelt_out(rank: int, **settings: Value) -> dict[str, Value]:
    """Keras stores a setting that was given as one int as a tuple."""
    return {name: (value,) * rank if isinstance(value, int) else value for name, value in settings.items()}


def _set_up(arguments: dict[str, Value], rank: int) -> None:
    sizes = spelt_out(rank, **{name: arguments[name] for name in ("kernel_size", "strides", "dilation_rate")})
    activation = activations.get(arguments["activation"])
    keep(arguments, **sizes, rank=rank, activation=activation, input_spec=InputSpec(min_ndim=rank + 2))


def _channels(layer: Value, input_shape: Value, rank: int) -> Dim:
    axis = 1 if is_channels_first(layer.data_format) else -1
    channels = built_size(input_shape, axis)
    demand(layer, axis, channels, min_ndim=rank + 2)
    return channels


def _grown(layer: Value, sides: _Dims) -> _Dims:
    """The sizes after a transposed convolution."""
    rank, is_same = len(sides), text(layer.padding).lower() == "same"
    extras = [None] * rank if layer.output_padding is None else each(layer.output_padding, rank)
    settings = [each(one, rank) for one in (layer.kernel_size, layer.strides, layer.dilation_rate)]
    result = []
    for side, length, step, gap, extra in zip(sides, *settings, extras, strict=True):
        reach = windows.reach_of(length, gap)
        if layer.output_padding is None:
            result.append(windows.upsampled(side, reach, step, is_same=is_same))
        else:
            cut = multiply(floor_divide(reach, 2), 2) if is_same else 0
            result.append(add(add(multiply(subtract(side, 1), step), subtract(reach, cut)), extra))
    return tuple(result)


@for_ranks
def _add_convolutions(rank: int) -> None:
    def init(
        self: Value,
        filters: Value,
        kernel_size: Value,
        strides: Value = 1,
        padding: Value = "valid",
        data_format: Value = None,
        dilation_rate: Value = 1,
        groups: Value = 1,
        activation: Value = None,
        use_bias: Value = True,
        *rest: Value,
        **kwargs: Value,
    ) -> None:
        _set_up(locals(), rank)
        windows.must_divide(size(filters), size(groups), "filters", "groups")

    def build(self: Value, input_shape: Value = None) -> None:
        channels, groups = _channels(self, input_shape, rank), size(self.groups)
        windows.must_divide(channels, groups, "input channels", "groups")
        window = each(self.kernel_size, rank)
        self.kernel = self._kernel = weight(self, *window, floor_divide(channels, groups), size(self.filters))
        self.bias = weight(self, size(self.filters), present=self.use_bias)

    def call(self: Value, inputs: Value, **kwargs: Value) -> Tensor:
        image = apart(self, x := tensor(inputs), rank)
        sides = slid(self, x, image.sizes, self.kernel_size, self.dilation_rate)
        return activations.applied(self, computed(self, image.shaped(sides, size(self.filters))))

    define(f"Conv{rank}D Convolution{rank}D", __init__=init, build=build, call=call)

    def init_separable(
        self: Value,
        filters: Value,
        kernel_size: Value,
        strides: Value = 1,
        padding: Value = "valid",
        data_format: Value = None,
        dilation_rate: Value = 1,
        depth_multiplier: Value = 1,
        activation: Value = None,
        use_bias: Value = True,
        *rest: Value,
        **kwargs: Value,
    ) -> None:
        _set_up(locals(), rank)

    def build_separable(self: Value, input_shape: Value = None) -> None:
        channels, times = _channels(self, input_shape, rank), size(self.depth_multiplier)
        self.depthwise_kernel = weight(self, *each(self.kernel_size, rank), channels, times)
        self.pointwise_kernel = weight(self, *[1] * rank, multiply(channels, times), size(self.filters))
        self.bias = weight(self, size(self.filters), present=self.use_bias)

    if rank < 3:
        names = f"SeparableConv{rank}D SeparableConvolution{rank}D"
        define(names, __init__=init_separable, build=build_separable, call=call)


def _add_depthwise(rank: int) -> None:
    def init(
        self: Value,
        kernel_size: Value,
        strides: Value = 1,
        padding: Value = "valid",
        depth_multiplier: Value = 1,
        data_format: Value = None,
        dilation_rate: Value = 1,
        activation: Value = None,
        use_bias: Value = True,
        *rest: Value,
        **kwargs: Value,
    ) -> None:
        _set_up(locals(), rank)

    def build(self: Value, input_shape: Value = None) -> None:
        channels, times = _channels(self, input_shape, rank), size(self.depth_multiplier)
        self.kernel = weight(self, *each(self.kernel_size, rank), channels, times)
        self.bias = weight(self, multiply(channels, times), present=self.use_bias)

    def call(self: Value, inputs: Value, **kwargs: Value) -> Tensor:
        image = apart(self, x := tensor(inputs), rank)
        sides = slid(self, x, image.sizes, self.kernel_size, self.dilation_rate)
        shape = image.shaped(sides, multiply(image.channels, size(self.depth_multiplier)))
        return activations.applied(self, computed(self, shape))

    define(f"DepthwiseConv{rank}D", __init__=init, build=build, call=call)


_add_depthwise(1)
_add_depthwise(2)


@for_ranks
def _add_transposed(rank: int) -> None:
    def init(
        self: Value,
        filters: Value,
        kernel_size: Value,
        strides: Value = 1,
        padding: Value = "valid",
        output_padding: Value = None,
        data_format: Value = None,
        dilation_rate: Value = 1,
        activation: Value = None,
        use_bias: Value = True,
        *rest: Value,
        **kwargs: Value,
    ) -> None:
        _set_up(locals(), rank)

    def build(self: Value, input_shape: Value = None) -> None:
        channels = _channels(self, input_shape, rank)
        self.kernel = weight(self, *each(self.kernel_size, rank), size(self.filters), channels)
        self.bias = weight(self, size(self.filters), present=self.use_bias)

    def call(self: Value, inputs: Value, **kwargs: Value) -> Tensor:
        image = apart(self, tensor(inputs), rank)
        return activations.applied(self, computed(self, image.shaped(_grown(self, image.sizes), size(self.filters))))

    define(f"Conv{rank}DTranspose Convolution{rank}DTranspose", __init__=init, build=build, call=call)
