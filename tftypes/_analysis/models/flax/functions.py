"""The functions that linen and nnx both have: activations, pooling and the masks of attention."""

from tftypes._analysis.host import host
from tftypes._analysis.models.flax import rules
from tftypes._analysis.models.jax.dialect import JAX
from tftypes._analysis.models.jax_layers import windows
from tftypes._analysis.models.jax_layers.arrays import FLOAT32, array, computed_in, named, new
from tftypes._analysis.models.reading import integer, sequence
from tftypes._analysis.models.table import ROWS, Names
from tftypes._analysis.shapes import Clash, Shape, Unsure, broadcast, has_rank, last
from tftypes._analysis.values import Tensor, Unknown, Value, has_gap

both = Names("flax.linen", "flax.nnx")
_ACTIVATIONS = """
    celu elu gelu glu hard_sigmoid hard_silu hard_swish hard_tanh identity leaky_relu log_sigmoid log_softmax logsumexp
    one_hot relu relu6 selu sigmoid silu soft_sign softmax softplus standardize swish tanh
"""

for _prefix in both.prefixes:
    ROWS.update({f"{_prefix}.{name}": named(f"jax.nn.{name}") for name in _ACTIVATIONS.split()})
ROWS["flax.linen.normalize"] = named("jax.nn.standardize")
for _name in ("zeros", "ones"):
    _initialiser = named(f"jax.nn.initializers.{_name}")
    ROWS[f"flax.linen.{_name}"] = _initialiser
    Names("flax.linen", "jax.nn.initializers").set(f"{_name}_init", lambda made=_initialiser: made)
both.alias("initializers", "jax.nn.initializers")


def _pooled(x: Tensor, window_shape: Value, strides: Value, padding: Value) -> Shape:
    window = rules.window_of(window_shape)
    batch, lengths, channels = rules.image(x, len(window))
    return (*batch, *windows.slide(lengths, window, None if strides == () else strides, padding), channels)


@both("max_pool min_pool")
def extreme_pool(inputs: Value, window_shape: Value, strides: Value = None, padding: Value = "VALID") -> Tensor:
    x = array(inputs)
    return new(_pooled(x, window_shape, strides, padding), x.dtype)


@both()
def avg_pool(
    inputs: Value, window_shape: Value, strides: Value = None, padding: Value = "VALID", count_include_pad: Value = True
) -> Tensor:
    x = array(inputs)
    dtype = JAX.floating(x.dtype) if count_include_pad is True else JAX.common(x.dtype, JAX.default_float)
    return new(_pooled(x, window_shape, strides, padding), dtype)


@both()
def pool(inputs: Value, init: Value, reduce_fn: Value, window_shape: Value, strides: Value, padding: Value) -> Tensor:
    return extreme_pool(inputs, window_shape, strides, padding)


@both()
def make_attention_mask(
    query_input: Value, key_input: Value, pairwise_fn: Value = None, extra_batch_dims: Value = 0, dtype: Value = FLOAT32
) -> Tensor:
    query, key = array(query_input), array(key_input)
    rows, columns = query.like((*query.shape, 1)), key.like(_with_axis_before_last(key.shape, 1))
    if pairwise_fn is None or isinstance(pairwise_fn, Unknown):
        pairs = broadcast(rows.shape, columns.shape, f"the queries are {query!r}, but the keys are {key!r}")
    else:
        pairs = array(host().call(pairwise_fn, rows, columns)).shape
    return new((*[1] * integer(extra_batch_dims), *_with_axis_before_last(pairs, 2)), JAX.asked(dtype, None))


def _with_axis_before_last(shape: Shape, count: int) -> Shape:
    lead, rest = last(shape, count, "the input")
    return (*lead, 1, *rest)


@both()
def make_causal_mask(x: Value, extra_batch_dims: Value = 0, dtype: Value = FLOAT32) -> Tensor:
    batch, (length,) = last(array(x).shape, 1, "{input}")
    return new((*[1] * integer(extra_batch_dims), *batch, 1, length, length), JAX.asked(dtype, None))


@both()
def combine_masks(*masks: Value, dtype: Value = FLOAT32) -> Value:
    given = [mask for mask in masks if mask is not None]
    if any(isinstance(mask, Unknown) for mask in given):
        raise Unsure
    if not given:
        return None
    first, *rest = map(array, given)
    shape = first.shape
    for other in rest:
        if has_rank(shape) and has_rank(other.shape) and len(shape) != len(other.shape):
            raise Clash(f"the masks must have one rank, but they are {first!r} and {other!r}")
        shape = broadcast(shape, other.shape)
    return new(shape, JAX.asked(dtype, None))


def _dtype_among(more: tuple[Value, ...], options: dict[str, Value]) -> Value:
    """It follows the four settings of dropout."""
    return more[4] if len(more) > 4 else options.get("dtype")


@Names("flax.linen")()
def dot_product_attention_weights(
    query: Value, key: Value, bias: Value = None, mask: Value = None, *more: Value, **options: Value
) -> Tensor:
    dtype = None if options.get("force_fp32_for_softmax") else computed_in(_dtype_among(more, options), query, key)
    return new(rules.attention_scores(array(query), array(key), bias, mask), dtype)


@Names("flax.linen")()
def dot_product_attention(
    query: Value, key: Value, value: Value, bias: Value = None, mask: Value = None, *more: Value, **options: Value
) -> Tensor:
    dtype = computed_in(_dtype_among(more, options), query, key, value)
    if options.get("force_fp32_for_softmax", False) is not False:
        dtype = dtype if dtype == "float32" else None
    return rules.attended(rules.attention_scores(array(query), array(key), bias, mask), array(key), array(value), dtype)


@Names("flax.nnx")("dot_product_attention")
def grouped_attention(
    query: Value, key: Value, value: Value, bias: Value = None, mask: Value = None, *more: Value, **options: Value
) -> Tensor:
    scores = rules.attention_scores(array(query), array(key), bias, mask, shares_heads=True)
    dtype = computed_in(_dtype_among(more, options), query, key, value)
    return rules.attended(scores, array(key), array(value), dtype)


@Names("flax.linen")()
def promote_dtype(*args: Value, dtype: Value = None, inexact: Value = True) -> list[Value]:
    if has_gap(args):
        raise Unsure
    promoted = computed_in(dtype, *args) if inexact is True or dtype is not None else None
    return [None if one is None else new(array(one).shape, promoted) for one in args]


@Names("flax.nnx")("promote_dtype")
def promote_together(args: Value, /, *, dtype: Value = None, inexact: Value = True) -> tuple[Value, ...]:
    return tuple(promote_dtype(*sequence(args), dtype=dtype, inexact=inexact))


@both()
def flip_sequences(inputs: Value, seq_lengths: Value, num_batch_dims: Value, time_major: Value) -> Tensor:
    x = array(inputs)
    return new(x.shape, x.dtype)
