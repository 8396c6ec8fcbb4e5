"""`tf.nn`."""

from collections.abc import Callable

from tftypes._analysis.models.reading import flag, integer, sequence, size, text
from tftypes._analysis.models.tensorflow import windows
from tftypes._analysis.models.tensorflow.dynamic import shape_given
from tftypes._analysis.models.tensorflow.operands import (
    NUMBERS,
    indices,
    like,
    matched,
    must_hold,
    new,
    shape_of,
    sizes,
    tensor,
)
from tftypes._analysis.models.tensorflow.operations import under
from tftypes._analysis.models.tensorflow.windows import Images
from tftypes._analysis.rules import Sizes, dtypes, layout, making, suspicions
from tftypes._analysis.shapes import (
    Shape,
    Unsure,
    agree,
    broadcast,
    has_rank,
    last,
    locate,
    ranked,
    replaced,
    same_shape,
    size_at,
    with_rank,
)
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import shape_text

nn, nn_and_math = under("nn"), under("nn", "math")
_FLOATS = ("float",)


@nn("relu relu6")
def relu(features: Value) -> Tensor:
    x = tensor(features)
    return new(x.shape, must_hold(x.dtype, NUMBERS))


@nn("elu selu")
@nn_and_math("softplus softsign")
def elu(features: Value) -> Tensor:
    x = tensor(features)
    return new(x.shape, must_hold(x.dtype, _FLOATS))


nn.set("silu swish", lambda features, beta=1.0: elu(features))
nn.set("gelu", lambda features, approximate=False: elu(features))
nn.set("dropout", lambda x, rate, noise_shape=None, seed=None: elu(x))
nn.set("local_response_normalization lrn", lambda input, *settings, **options: elu(input))


@nn()
def leaky_relu(features: Value, alpha: Value = 0.2) -> Tensor:
    x = tensor(features)
    return new(x.shape, "float32" if dtypes.kind(x.dtype) == "int" else x.dtype)


@nn()
def crelu(features: Value, axis: Value = -1) -> Tensor:
    return like(tensor(features), layout.stretch(shape_of(features), integer(axis), 2))


@nn_and_math("softmax log_softmax")
def softmax(logits: Value, axis: Value = None) -> Tensor:
    x, place = elu(logits), -1 if axis is None else integer(axis)
    suspicions.softmax(tensor(logits), place)
    return like(x, making.along(x.shape, (place,)))


@nn()
def bias_add(value: Value, bias: Value, data_format: Value = None) -> Tensor:
    shape = shape_of(value)
    channels = size_at(shape, locate(shape, 1)) if _is_channels_first(data_format) else last(shape, 1)[1][0]
    (length,) = with_rank(shape_of(bias), 1, "the bias")
    agree(length, channels, f"the bias does not fit the channels of {shape_text(shape)}")
    return new(shape, matched(value, bias))


@nn()
def batch_normalization(
    x: Value, mean: Value, variance: Value, offset: Value, scale: Value, variance_epsilon: Value
) -> Tensor:
    shape = shape_of(x)
    for other in (mean, variance, offset, scale):
        shape = shape if other is None else broadcast(shape, shape_of(other))
    return like(tensor(x), shape)


@nn()
def l2_loss(t: Value) -> Tensor:
    return like(elu(t), ())


def _labels_against(labels: Value, logits: Value) -> str:
    return f"labels {shape_text(shape_of(labels))} do not fit logits {shape_text(shape_of(logits))}"


@nn()
def softmax_cross_entropy_with_logits(labels: Value, logits: Value, axis: Value = -1) -> Tensor:
    x, given = tensor(logits), shape_of(labels)
    place = locate(x.shape, integer(axis))
    # Both are flattened to matrices, which then broadcast.
    if place == len(x.shape) - 1 and given:
        classes = last(given, 1)[1]
        broadcast(classes, x.shape[-1:], _labels_against(labels, logits))
        if has_rank(given) and has_rank(x.shape):
            rows = (layout.ravel(given[:-1]), layout.ravel(x.shape[:-1]))
            broadcast(*rows, _labels_against(labels, logits))
    return like(x, replaced(x.shape, place))


@nn()
def sparse_softmax_cross_entropy_with_logits(labels: Value, logits: Value) -> Tensor:
    return like(elu(logits), making.class_loss(shape_of(logits), indices(labels).shape))


@nn()
def sigmoid_cross_entropy_with_logits(labels: Value = None, logits: Value = None) -> Tensor:
    shape = same_shape(shape_of(labels), shape_of(logits), _labels_against(labels, logits))
    return new(shape, matched(logits, labels))


@nn()
def weighted_cross_entropy_with_logits(labels: Value, logits: Value, pos_weight: Value) -> Tensor:
    each = sigmoid_cross_entropy_with_logits(labels, logits)
    return like(each, broadcast(each.shape, shape_of(pos_weight)))


@nn()
def compute_average_loss(
    per_example_loss: Value, sample_weight: Value = None, global_batch_size: Value = None
) -> Tensor:
    return new((), dtypes.if_float(tensor(per_example_loss).dtype))


@nn("nce_loss sampled_softmax_loss")
def sampled_loss(
    weights: Value, biases: Value, labels: Value, inputs: Value, *settings: Value, **options: Value
) -> Tensor:
    batch, width = with_rank(shape_of(inputs), 2, "the inputs")
    if isinstance(weights, Tensor):
        agree(last(weights.shape, 1)[1][0], width, f"the weights {weights!r} do not fit the inputs")
    return like(tensor(inputs), (batch,))


def _is_channels_first(data_format: Value) -> bool:
    return data_format is not None and text(data_format).startswith("NC")


def _setting(value: Value) -> Sizes:
    return (1,) if value is None else shape_given(value)


def _padded(input: Value, rank: int, padding: Value, data_format: Value) -> tuple[Images, str]:
    """The images with the widths added that the padding may list, and the padding that is left to do."""
    shape = shape_of(input)
    if not isinstance(padding, str):
        shape = layout.pad(with_rank(shape, rank + 2), [sizes(pair) for pair in sequence(padding)])
        padding = "VALID"
    return windows.images(shape, rank, _is_channels_first(data_format)), padding


def _convolution(rank: int | None, rule: Callable[..., Shape] = windows.convolved) -> Callable[..., Tensor]:
    def convolve(
        input: Value,
        filters: Value = None,
        strides: Value = None,
        padding: Value = "VALID",
        data_format: Value = None,
        dilations: Value = None,
        *,
        filter: Value = None,
        stride: Value = None,
    ) -> Tensor:
        kernel, shape = filter if filters is None else filters, shape_of(input)
        count = rank or len(ranked(shape_of(kernel))) - 2
        if rule is windows.convolved and (not has_rank(shape) or len(shape) > count + 2):
            raise Unsure  # It may have several batch axes.
        x, mode = _padded(input, count, padding, data_format)
        steps = _setting(stride if strides is None else strides)
        return new(rule(x, shape_of(kernel), steps, mode, _setting(dilations)), matched(input, kernel))

    return convolve


def _pooling(rank: int | None) -> Callable[..., Tensor]:
    def pooled(
        input: Value = None,
        ksize: Value = None,
        strides: Value = None,
        padding: Value = None,
        data_format: Value = None,
        *,
        value: Value = None,
    ) -> Tensor:
        given = tensor(value if input is None else input)
        x, mode = _padded(given, rank or len(ranked(given.shape)) - 2, padding, data_format)
        return like(given, x.shaped(windows.slid(x, shape_given(ksize), _setting(strides), mode), x.channels))

    return pooled


def _transposed(rank: int) -> Callable[..., Tensor]:
    def convolve(
        input: Value,
        filters: Value,
        output_shape: Value,
        strides: Value,
        padding: Value = "SAME",
        data_format: Value = None,
        dilations: Value = None,
    ) -> Tensor:
        wanted = sizes(output_shape)
        if has_rank(wanted) and len(wanted) != rank + 2:
            raise Unsure
        wanted = tuple(None if one == -1 else one for one in with_rank(wanted, rank + 2))
        x, mode = _padded(new(wanted, None), rank, padding, data_format)
        source = windows.convolved(x, shape_of(filters), _setting(strides), mode, _setting(dilations))
        given = shape_of(input)
        complaint = f"an output of {shape_text(wanted)} comes from {shape_text(source)}, not {shape_text(given)}"
        return new((same_shape(source, given, complaint)[0], *wanted[1:]), matched(input, filters))

    return convolve


for _rank in (1, 2, 3):
    nn.set(f"conv{_rank}d", _convolution(_rank))
    nn.set(f"conv{_rank}d_transpose", _transposed(_rank))
    nn.set(f"max_pool{_rank}d avg_pool{_rank}d", _pooling(_rank))
nn.set("convolution", _convolution(None))
nn.set("max_pool avg_pool", _pooling(None))
nn.set("depthwise_conv2d", _depthwise := _convolution(2, windows.depthwise))


@nn()
def separable_conv2d(
    input: Value,
    depthwise_filter: Value,
    pointwise_filter: Value,
    strides: Value,
    padding: Value,
    data_format: Value = None,
    dilations: Value = None,
) -> Tensor:
    spread = _depthwise(input, depthwise_filter, strides, padding, data_format, dilations)
    return _convolution(2)(spread, pointwise_filter, 1, "VALID", data_format)


@nn()
def conv_transpose(input: Value, filters: Value, *settings: Value, **options: Value) -> Tensor:
    return _transposed(len(ranked(shape_of(filters))) - 2)(input, filters, *settings, **options)


@nn()
def pool(
    input: Value,
    window_shape: Value,
    pooling_type: Value,
    strides: Value = None,
    padding: Value = "VALID",
    data_format: Value = None,
    dilations: Value = None,
) -> Tensor:
    window = ranked(shape_given(window_shape))
    x, mode = _padded(input, len(window), padding, data_format)
    places = windows.slid(x, window, _setting(strides), mode, _setting(dilations))
    return like(tensor(input), x.shaped(places, x.channels))


@nn()
def ctc_loss(
    labels: Value,
    logits: Value,
    label_length: Value,
    logit_length: Value,
    logits_time_major: Value = True,
    **options: Value,
) -> Tensor:
    x = tensor(logits)
    return like(x, (with_rank(x.shape, 3, "the logits")[flag(logits_time_major)],))


@nn()
def atrous_conv2d(value: Value, filters: Value, rate: Value, padding: Value) -> Tensor:
    return _convolution(2)(value, filters, 1, padding, None, rate)


@nn()
def depth_to_space(input: Value, block_size: Value, data_format: Value = None) -> Tensor:
    x = windows.images(shape_of(input), 2, _is_channels_first(data_format))
    return like(tensor(input), windows.to_space(x, size(block_size)))


@nn()
def space_to_depth(input: Value, block_size: Value, data_format: Value = None) -> Tensor:
    x = windows.images(shape_of(input), 2, _is_channels_first(data_format))
    return like(tensor(input), windows.to_depth(x, size(block_size)))
