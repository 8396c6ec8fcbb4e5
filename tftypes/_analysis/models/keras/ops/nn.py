"""`keras.ops.nn`."""

from collections.abc import Callable

from tftypes._analysis.models.keras.ops.dialect import KERAS, under
from tftypes._analysis.models.keras.settings import is_channels_first
from tftypes._analysis.models.reading import axes, integer, size, text
from tftypes._analysis.models.tensorflow import windows
from tftypes._analysis.models.tensorflow.dynamic import shape_given
from tftypes._analysis.models.tensorflow.reductions import reduced
from tftypes._analysis.models.tensorflow.windows import Images
from tftypes._analysis.rules import dtypes, making, parts, suspicions
from tftypes._analysis.shapes import (
    Clash,
    Shape,
    Unsure,
    agree,
    broadcast,
    has_rank,
    locate,
    ranked,
    replaced,
    same_shape,
    size_at,
    with_rank,
)
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import divide, is_fraction, shape_text

nn = under("nn")


def floats(x: Value) -> Tensor:
    """The result of a function of each element. Backends differ on what they make of integers."""
    given = KERAS.array(x)
    return KERAS.new(given.shape, dtypes.if_float(given.dtype))


@nn("relu relu6 sigmoid sparse_sigmoid softplus softsign sparse_plus silu swish log_sigmoid hard_sigmoid hard_silu")
@nn("hard_swish selu tanh_shrink hard_tanh soft_shrink hard_shrink squareplus leaky_relu elu celu gelu threshold")
def activation(x: Value, *settings: Value, **options: Value) -> Tensor:
    return floats(x)


@nn("softmax log_softmax sparsemax")
def softmax(x: Value, axis: Value = -1) -> Tensor:
    made = floats(x)
    if isinstance(axis, int):
        suspicions.softmax(KERAS.array(x), axis)
    return made.like(making.along(made.shape, axes(axis)))


@nn()
def glu(x: Value, axis: Value = -1) -> Tensor:
    made = floats(x)
    return made.like(parts.split_into(made.shape, 2, integer(axis))[0])


@nn()
def normalize(x: Value, axis: Value = -1, order: Value = 2, epsilon: Value = None) -> Tensor:
    made = floats(x)
    return made.like(making.along(made.shape, axes(axis)))


nn.set("rms_normalization", lambda x, scale=None, axis=-1, epsilon=None: normalize(x, axis))
nn.set("layer_normalization", lambda x, gamma=None, beta=None, axis=-1, epsilon=None, **options: normalize(x, axis))


@nn()
def batch_normalization(
    x: Value,
    mean: Value,
    variance: Value,
    axis: Value,
    offset: Value = None,
    scale: Value = None,
    epsilon: Value = None,
) -> Tensor:
    made = floats(x)
    channels = size_at(made.shape, locate(made.shape, integer(axis)))
    for vector in (mean, variance, offset, scale):
        if isinstance(vector, Tensor) and len(vector.shape) == 1:
            broadcast(vector.shape, (channels,), f"{vector!r} does not fit axis {axis} of {shape_text(made.shape)}")
    return made


@nn()
def moments(x: Value, axes: Value, keepdims: Value = False, synchronized: Value = False) -> Value:
    made = floats(x)
    return tuple(made.like(reduced(made.shape, axes, keepdims)) for _ in range(2))


@nn()
def one_hot(x: Value, num_classes: Value, axis: Value = -1, dtype: Value = None, sparse: Value = False) -> Tensor:
    shape = parts.one_hot(KERAS.array(x).shape, size(num_classes), integer(axis))
    return KERAS.new(shape, KERAS.asked(dtype, KERAS.default_float))


@nn()
def multi_hot(
    inputs: Value, num_classes: Value = None, axis: Value = -1, dtype: Value = None, sparse: Value = False
) -> Tensor:
    each = one_hot(inputs, num_classes, axis, dtype)
    return each.like(making.reduce(each.shape, (int(len(ranked(each.shape)) > 2),)))


def _compared(target: Value, output: Value) -> Tensor:
    truth, guess = KERAS.array(target), floats(output)
    return guess.like(same_shape(guess.shape, truth.shape, f"the target is {truth!r}, but the output is {guess!r}"))


@nn()
def binary_crossentropy(target: Value, output: Value, from_logits: Value = False) -> Tensor:
    return _compared(target, output)


@nn()
def categorical_crossentropy(target: Value, output: Value, from_logits: Value = False, axis: Value = -1) -> Tensor:
    each = _compared(target, output)
    return each.like(making.reduce(each.shape, (integer(axis),)))


@nn()
def sparse_categorical_crossentropy(
    target: Value, output: Value, from_logits: Value = False, axis: Value = -1
) -> Tensor:
    labels, scores = KERAS.array(target).shape, floats(output)
    wanted = replaced(scores.shape, locate(scores.shape, integer(axis)))
    if not has_rank(labels) or not has_rank(wanted) or (len(labels) > len(wanted) and not isinstance(labels[-1], int)):
        return scores.like(wanted)
    if len(labels) == len(scores.shape) and labels[-1] == 1:
        labels = labels[:-1]
    return scores.like(same_shape(wanted, labels, f"labels {shape_text(labels)} do not fit {scores!r}"))


@nn()
def ctc_loss(target: Value, output: Value, target_length: Value, output_length: Value, mask_index: Value = 0) -> Tensor:
    scores = floats(output)
    return scores.like(with_rank(scores.shape, 3, "the output")[:1])


@nn()
def psnr(x1: Value, x2: Value, max_val: Value) -> Tensor:
    return _compared(x1, x2).like(())


@nn()
def dot_product_attention(
    query: Value, key: Value, value: Value, bias: Value = None, mask: Value = None, *settings: Value, **options: Value
) -> Tensor:
    q, k, v = KERAS.arrays(query, key, value)
    batch, length, heads, width = with_rank(q.shape, 4, "the query")
    other_batch, places, groups, other_width = with_rank(k.shape, 4, "the key")
    complaint = f"the query {q!r} does not fit the key {k!r}"
    agree(width, other_width, complaint)
    (batch,) = ranked(broadcast((batch,), (other_batch,), complaint))
    if heads != 1 and is_fraction(divide(heads, groups)):
        raise Clash(complaint, heads, groups)
    _, value_places, _, value_width = with_rank(v.shape, 4, "the value")
    agree(places, value_places, f"the key {k!r} does not fit the value {v!r}")
    for extra in (bias, mask):
        if isinstance(extra, Tensor):
            complaint = f"{extra!r} does not fit the scores of {q!r} and {k!r}"
            if len(broadcast(extra.shape, (batch, None, length, places), complaint)) > 4 + (not has_rank(extra.shape)):
                raise Clash(complaint)
    return floats(q).like((batch, length, heads, value_width))


def _images(inputs: Value, data_format: Value, kernel: Value = None) -> Images:
    shape = KERAS.array(inputs).shape
    rank = len(shape if has_rank(shape) else ranked(KERAS.array(kernel).shape)) - 2
    if rank < 1:
        raise Clash(f"{{input}} is {shape_text(shape)}, but it must have a batch, places and channels")
    return windows.images(shape, rank, is_channels_first(data_format))


def _convolution(rule: Callable[..., Shape]) -> Callable[..., Tensor]:
    def convolve(
        inputs: Value,
        kernel: Value,
        strides: Value = 1,
        padding: Value = "valid",
        data_format: Value = None,
        dilation_rate: Value = 1,
    ) -> Tensor:
        x, settings = (
            _images(inputs, data_format, kernel),
            (shape_given(strides), text(padding), shape_given(dilation_rate)),
        )
        return floats(inputs).like(rule(x, KERAS.array(kernel).shape, *settings))

    return convolve


nn.set("conv", _conv := _convolution(windows.convolved))
nn.set("depthwise_conv", _depthwise := _convolution(windows.depthwise))


@nn()
def separable_conv(
    inputs: Value,
    depthwise_kernel: Value,
    pointwise_kernel: Value,
    strides: Value = 1,
    padding: Value = "valid",
    data_format: Value = None,
    dilation_rate: Value = 1,
) -> Tensor:
    spread = _depthwise(inputs, depthwise_kernel, strides, padding, data_format, dilation_rate)
    return _conv(spread, pointwise_kernel, 1, "valid", data_format)


@nn()
def conv_transpose(
    inputs: Value,
    kernel: Value,
    strides: Value = 1,
    padding: Value = "valid",
    output_padding: Value = None,
    data_format: Value = None,
    dilation_rate: Value = 1,
) -> Tensor:
    if output_padding is not None:
        raise Unsure
    return _convolution(windows.transposed)(inputs, kernel, strides, padding, data_format, dilation_rate)


@nn("max_pool average_pool")
def pool(
    inputs: Value, pool_size: Value, strides: Value = None, padding: Value = "valid", data_format: Value = None
) -> Tensor:
    x, window = _images(inputs, data_format), shape_given(pool_size)
    sizes = windows.slid(x, window, window if strides is None else shape_given(strides), text(padding))
    return KERAS.array(inputs).like(x.shaped(sizes, x.channels))


@nn("adaptive_max_pool adaptive_average_pool")
def adaptive_pool(inputs: Value, output_size: Value, data_format: Value = None) -> Tensor:
    x = _images(inputs, data_format)
    return KERAS.array(inputs).like(x.shaped(x.setting(shape_given(output_size)), x.channels))


@nn()
def depth_to_space(x: Value, block_size: Value, data_format: Value = "channels_last") -> Tensor:
    given = KERAS.array(x)
    return given.like(
        windows.to_space(windows.images(given.shape, 2, is_channels_first(data_format)), size(block_size))
    )


@nn()
def space_to_depth(x: Value, block_size: Value, data_format: Value = "channels_last") -> Tensor:
    given = KERAS.array(x)
    return given.like(
        windows.to_depth(windows.images(given.shape, 2, is_channels_first(data_format)), size(block_size))
    )
