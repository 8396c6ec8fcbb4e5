"""TensorFlow's operations, and Keras's layers."""

from tftypes.mypy._rules import dtypes, layout, making, parts, products, windows
from tftypes.mypy._tables.neutral import add_operators
from tftypes.mypy._tables.operation import Table

TABLE = Table(
    "tensorflow",
    tf="tensorflow",
    math="tensorflow.math",
    linalg="tensorflow.linalg",
    nn="tensorflow.nn",
    random="tensorflow.random",
    layer="keras.layers",
)
add = TABLE.add
BOTH = "tf math"
REDUCE = "input_tensor:x axis keepdims"

add_operators(TABLE, vectors=False, arrays=False)
add("method", "__eq__ __ne__", making.compare, "x y", dtypes.boolean)
add("tf", "zeros ones", making.create, "shape dtype", dtypes.floating)
add("tf", "fill", making.fill, "dims:shape value")
add("tf", "eye", making.eye, "num_rows:rows num_columns:columns batch_shape:batch dtype", dtypes.floating)
add("tf", "range", making.arange, "start limit:stop delta:step dtype", dtypes.promoted)
add("tf", "linspace", making.linspace, "start stop num:count", dtypes.unknown)
add("tf", "constant convert_to_tensor", making.same, "value:x dtype", dtypes.carried)
add("tf", "Variable", making.same, "initial_value:x trainable:_ * dtype", dtypes.carried)
add("tf", "zeros_like ones_like", making.same, "input:x dtype")
add("tf", "cast", making.same, "x dtype")
add("tf", "identity stop_gradient", making.same, "input:x")
add("random", "normal truncated_normal", making.create, "shape mean:_ stddev:_ dtype", dtypes.floating)
add("random", "uniform", making.create, "shape minval:_ maxval:_ dtype", dtypes.floating)

add(BOTH, "exp sqrt sin cos tan tanh sigmoid floor round square sign negative", making.same, "x")
add("math", "log log1p expm1 rsqrt erf ceil reciprocal", making.same, "x")
add(BOTH, "abs", making.same, "x", dtypes.arithmetic)
add("math", "is_nan is_inf is_finite", making.same, "x", dtypes.boolean)
add(BOTH, "logical_not", making.same, "x", dtypes.boolean)
add(BOTH, "add subtract multiply maximum minimum pow", making.pair, "x y", dtypes.arithmetic)
add(BOTH, "divide", making.pair, "x y", dtypes.inexact)
add("math", "squared_difference divide_no_nan floormod", making.pair, "x y", dtypes.arithmetic)
add(BOTH, "equal not_equal less less_equal greater greater_equal", making.pair, "x y", dtypes.boolean)
add(BOTH, "logical_and logical_or", making.pair, "x y", dtypes.boolean)
add("tf", "clip_by_value", making.clip, "t:x clip_value_min:low clip_value_max:high", grows=False)
add("tf", "where", making.where, "condition x y", dtypes.choices)
add("linalg", "band_part", making.triangle, "input:x num_lower:_ num_upper:_")
add("nn", "relu relu6 elu selu silu swish softplus", making.same, "features:x")
add("nn", "sigmoid tanh", making.same, "x")
add("nn", "gelu", making.same, "features:x approximate:_")
add("nn", "leaky_relu", making.same, "features:x alpha:_", dtypes.inexact)
add("nn", "dropout", making.same, "x rate:_")
add("nn math", "softmax log_softmax", making.along, "logits:x axis")
add("nn math", "l2_normalize", making.along, "x axis epsilon:_")
add("nn", "sparse_softmax_cross_entropy_with_logits", making.class_loss, "labels logits")

add("tf linalg", "matmul", products.matmul, "a:x b:y transpose_a:flip_x transpose_b:flip_y", vectors=False)
add("linalg", "matvec", products.matvec, "a:x b:y transpose_a:flip_x")
add("tf linalg", "tensordot", products.tensordot, "a:x b:y axes")
add("tf linalg", "einsum", products.einsum, "equation *operands", dtypes.promoted, stretches=False)

add(BOTH, "reduce_sum reduce_prod reduce_mean reduce_max reduce_min reduce_logsumexp", making.reduce, REDUCE)
add("math", "reduce_std reduce_variance", making.reduce, REDUCE, dtypes.inexact)
add(BOTH, "reduce_any reduce_all", making.reduce, REDUCE, dtypes.boolean)
add(BOTH, "argmax argmin", making.reduce_first, "input:x axis output_type:dtype", dtypes.always("int64"))
add("tf linalg", "norm", making.reduce, "tensor:x ord:_ axis keepdims", dtypes.inexact)
add("nn", "moments", making.moments, "x axes:axis shift:_ keepdims")
add("nn math", "top_k", making.top, "input:x k:count sorted:_", count=1)
add(BOTH, "cumsum", making.scan, "x axis exclusive:_ reverse:_", axis=0)

add("tf", "reshape", layout.reshape, "tensor:x shape")
add("tf", "transpose", layout.transpose, "a:x perm:order")
add("linalg", "matrix_transpose", layout.matrix_transpose, "a:x")
add("tf", "squeeze", layout.squeeze, "input:x axis")
add("tf", "expand_dims", layout.expand_dims, "input:x axis")
add("tf", "broadcast_to", layout.broadcast_to, "input:x shape")
add("tf", "tile", layout.tile, "input:x multiples:times", fewer=False, more=False)
add("tf", "repeat", layout.repeat, "input:x repeats:times axis")
add("tf", "pad", layout.pad, "tensor:x paddings:widths mode:_ constant_values:_", spreads=False)

add("tf", "concat", parts.concat, "values:parts axis", dtypes.promoted, keeps_one=True)
add("tf", "stack", parts.stack, "values:parts axis", dtypes.promoted)
add("tf", "split", parts.split_into, "value:x num_or_size_splits:sections axis")
add("tf", "unstack", parts.unstack, "value:x num:_ axis")
add("tf", "gather", parts.take, "params:x indices validate_indices:_ axis batch_dims:batch", flattens=False)
add("tf", "one_hot", parts.one_hot, "indices depth on_value off_value axis dtype", dtypes.floating, counts_back=False)
add("nn", "embedding_lookup", parts.lookup, "params:table ids:indices", dtypes.choices)

WEIGHTS = "activation:_ use_bias:_ kernel_initializer:_ bias_initializer:_ kernel_regularizer:_"
add("layer", "Dense", products.dense, f"units:outputs {WEIGHTS}", dtypes.layer_float)
add("layer", "Embedding", parts.embed, "input_dim:_ output_dim:width * mask_zero:_", dtypes.layer_float)
add("layer", "LayerNormalization BatchNormalization", making.same, "axis:_ * epsilon:_", dtypes.layer_float)
add("layer", "Dropout", making.same, "rate:_", dtypes.unknown)
add("layer", "ReLU Softmax", making.same, "", dtypes.unknown)
add("layer", "Flatten", layout.flatten_samples, "", dtypes.unknown)

CONV = "input:x filters strides|stride:stride padding data_format:layout dilations:dilation"
CONV_LAYER = "filters:outputs kernel_size:window strides:stride padding data_format:layout dilation_rate:dilation"
POOL = "ksize|pool_size:window strides:stride padding data_format:layout"
for n in (1, 2, 3):
    add("nn", f"conv{n}d", windows.convolve_last, CONV, rank=n)
    add("nn", f"max_pool{n}d avg_pool{n}d", windows.pool_last, f"input:x {POOL}", rank=n)
    add("layer", f"Conv{n}D", windows.convolve_last_layer, f"{CONV_LAYER} * {WEIGHTS}", dtypes.layer_float, rank=n)
    add("layer", f"MaxPooling{n}D AveragePooling{n}D", windows.pool_last, POOL, dtypes.unknown, rank=n)
