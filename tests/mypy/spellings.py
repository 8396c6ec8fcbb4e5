"""How each framework spells the operations that the generated programs draw from."""

from typing import NamedTuple


class Spelling(NamedTuple):
    """`rule` names the arguments to draw, in `arguments.ARGUMENTS`, and `presets` are facts that the draw needs.

    `parameters` are the framework's, in order, as `theirs:ours` where the draw's name differs. `a|b` are two spellings,
    `*a` gathers the rest, `*` ends the positional ones, and `a:_` has no bearing on the result.
    """

    kind: str
    name: str
    rule: str
    parameters: str
    presets: dict


class Spellings:
    def __init__(self, **modules):
        self.modules = modules
        self.by_kind = {"function": {}, "method": {}, "attribute": {}, "layer": {}}

    def add(self, places, names, rule, parameters, **presets):
        """A place is one of `modules`, or `method` or `attribute`. A `layer` is made, and then called."""
        for place in places.split():
            kind = place if place in self.by_kind else "function"
            for name in names.split():
                path = f"{self.modules[place]}.{name}" if place in self.modules else name
                self.by_kind[kind][path] = Spelling(kind, path, rule, parameters, presets)

    def rows(self):
        return [spelling for named in self.by_kind.values() for spelling in named.values()]


def add_operators(table):
    add = table.add
    add("method", "__add__ __sub__ __mul__ __floordiv__ __mod__ __pow__", "pair", "x y")
    add("method", "__truediv__", "pair", "x y")
    add("method", "__and__ __or__ __xor__", "pair", "x y")
    add("method", "__lt__ __le__ __gt__ __ge__ __eq__ __ne__", "pair", "x y")
    add("method", "__neg__ __invert__", "same", "x")
    add("method", "__abs__", "same", "x")
    add("method", "__matmul__", "matmul", "x y")
    add("method", "__getitem__", "index", "x key")


def add_shared(table):
    """The rows that hold for `numpy` and `jax.numpy` alike."""
    add = table.add
    add("np", "zeros ones empty", "create", "shape dtype")
    add("np", "full", "fill", "shape fill_value:value dtype")
    add("np", "eye", "eye", "N:rows M:columns k:_ dtype")
    add("np", "identity", "eye", "n:rows dtype")
    add("np", "arange", "arange", "start stop step dtype")
    add("np", "linspace", "linspace", "start stop num:count endpoint:_ * dtype")
    add("np", "array asarray zeros_like ones_like empty_like", "same", "a:x dtype")
    add("np", "full_like", "update", "a:x fill_value:y dtype")
    add("np method", "astype", "same", "x dtype")
    add("np method", "copy", "same", "a:x")

    add("np", "exp expm1 log log1p log2 log10 sqrt sin cos tan sinh cosh tanh", "same", "x")
    add("np", "floor ceil", "same", "x")
    add("np", "abs absolute negative square sign nan_to_num", "same", "x")
    add("np method", "round", "same", "a:x decimals:_")
    add("np", "isnan isinf isfinite logical_not", "same", "x")
    add("np", "add subtract multiply maximum minimum power mod floor_divide", "pair", "x y")
    add("np", "divide true_divide arctan2 hypot logaddexp", "pair", "x y")
    add("np", "equal not_equal less less_equal greater greater_equal isclose", "pair", "x y")
    add("np", "logical_and logical_or logical_xor", "pair", "x y")
    add("np method", "clip", "clip", "x min:low max:high")
    add("np", "where", "where", "condition x y")
    add("np", "tril triu", "triangle", "m:x k:_")

    add("np", "matmul", "matmul", "x y")
    add("np method", "dot", "dot", "a:x b:y")
    add("np", "outer", "outer", "a:x b:y")
    add("np", "tensordot", "tensordot", "a:x b:y axes")
    add("np", "einsum", "einsum", "equation *operands optimize:_")

    add("np method", "sum prod", "reduce", "a:x axis dtype out keepdims")
    add("np method", "mean", "reduce", "a:x axis dtype out keepdims")
    add("np method", "std var", "reduce", "a:x axis dtype out ddof:_ keepdims")
    add("np method", "max min", "reduce", "a:x axis out keepdims")
    add("np", "amax amin", "reduce", "a:x axis out keepdims")
    add("np method", "any all", "reduce", "a:x axis out keepdims")
    add("np method", "argmax argmin", "reduce_one", "a:x axis out * keepdims")
    add("linalg", "norm", "reduce", "x ord:_ axis keepdims")
    add("np method", "cumsum cumprod", "scan", "a:x axis dtype")
    add("np", "flip", "along", "m:x axis")
    add("np", "sort", "scan", "a:x axis")
    add("np", "argsort", "scan", "a:x axis")

    add("np", "reshape", "reshape", "a:x shape")
    add("method", "reshape", "reshape", "x *shape")
    add("np method", "ravel", "ravel", "a:x")
    add("method", "flatten", "ravel", "x")
    add("np", "transpose permute_dims", "transpose", "a:x axes:order")
    add("method", "transpose", "transpose", "x *axes:order")
    add("attribute", "T", "transpose", "x")
    add("attribute", "mT", "matrix_transpose", "x")
    add("np", "matrix_transpose", "matrix_transpose", "x")
    add("np method", "swapaxes", "swap", "a:x axis1:first axis2:second")
    add("np", "moveaxis", "move", "a:x source destination")
    add("np method", "squeeze", "squeeze", "a:x axis")
    add("np", "expand_dims", "expand_dims", "a:x axis")
    add("np", "broadcast_to", "broadcast_to", "array:x shape")
    add("np", "tile", "tile", "A:x reps:times")
    add("np method", "repeat", "repeat", "a:x repeats:times axis")
    add("np", "pad", "pad", "array:x pad_width:widths mode:_ * constant_values:_")

    add("np", "concatenate concat", "concat", "parts axis")
    add("np", "stack", "stack", "arrays:parts axis")
    add("np", "vstack", "vstack", "tup:parts")
    add("np", "hstack", "hstack", "tup:parts")
    add("np", "split", "split_at", "ary:x indices_or_sections:sections axis")
    add("np", "unstack", "unstack", "x * axis")
    add("np method", "take", "take", "a:x indices axis")
    add("np", "take_along_axis", "take_along", "arr:x indices axis")


NUMPY = Spellings(np="numpy", linalg="numpy.linalg", random="numpy.random", rng="numpy.random.Generator")
add = NUMPY.add

add_operators(NUMPY)
add_shared(NUMPY)
add("random", "rand randn", "create", "*shape")
add("random", "random standard_normal", "create", "size:shape")
add("random rng", "normal", "create", "loc:_ scale:_ size:shape")
add("random rng", "uniform", "create", "low:_ high:_ size:shape")
add("random", "randint", "create", "low:_ high:_ size:shape dtype")
add("rng", "random standard_normal", "create", "size:shape dtype")
add("rng", "integers", "create", "low:_ high:_ size:shape dtype")

JAX = Spellings(np="jax.numpy", linalg="jax.numpy.linalg", nn="jax.nn", random="jax.random", lax="jax.lax")
add = JAX.add

add_operators(JAX)
add_shared(JAX)
add("random", "normal", "create", "key:_ shape dtype")
add("random", "uniform", "create", "key:_ shape dtype minval:_ maxval:_")
add("random", "truncated_normal", "create", "key:_ lower:_ upper:_ shape dtype")
add("random", "randint", "create", "key:_ shape minval:_ maxval:_ dtype")
add("random", "bernoulli", "create", "key:_ p:_ shape")
add("nn", "relu relu6 sigmoid softplus silu swish tanh log_sigmoid selu elu", "same", "x")
add("nn", "gelu", "same", "x approximate:_")
add("nn", "leaky_relu", "pair", "x negative_slope:y")
add("nn", "softmax log_softmax standardize", "along", "x axis")
add("nn", "logsumexp", "reduce", "a:x axis b keepdims")
add("nn", "one_hot", "one_hot", "x:indices num_classes:depth * dtype axis")
add("lax", "rsqrt stop_gradient erf", "same", "x")

TENSORFLOW = Spellings(
    tf="tensorflow",
    math="tensorflow.math",
    linalg="tensorflow.linalg",
    nn="tensorflow.nn",
    random="tensorflow.random",
    layer="keras.layers",
)
add = TENSORFLOW.add
BOTH = "tf math"
REDUCE = "input_tensor:x axis keepdims"

add_operators(TENSORFLOW)
add("method", "__eq__ __ne__", "compare", "x y")
add("tf", "zeros ones", "create", "shape dtype")
add("tf", "fill", "fill", "dims:shape value")
add("tf", "eye", "eye", "num_rows:rows num_columns:columns batch_shape:batch dtype")
add("tf", "range", "arange", "start limit:stop delta:step dtype")
add("tf", "linspace", "linspace", "start stop num:count")
add("tf", "constant convert_to_tensor", "same", "value:x dtype")
add("tf", "Variable", "same", "initial_value:x trainable:_ * dtype")
add("tf", "zeros_like ones_like", "same", "input:x dtype")
add("tf", "cast", "same", "x dtype")
add("tf", "identity stop_gradient", "same", "input:x")
add("random", "normal truncated_normal", "create", "shape mean:_ stddev:_ dtype")
add("random", "uniform", "create", "shape minval:_ maxval:_ dtype")

add(BOTH, "exp sqrt sin cos tan tanh sigmoid floor round square sign negative", "same", "x")
add("math", "log log1p expm1 rsqrt erf ceil reciprocal", "same", "x")
add(BOTH, "abs", "same", "x")
add("math", "is_nan is_inf is_finite", "same", "x")
add(BOTH, "logical_not", "same", "x")
add(BOTH, "add subtract multiply maximum minimum pow", "pair", "x y")
add(BOTH, "divide", "pair", "x y")
add("math", "squared_difference divide_no_nan floormod", "pair", "x y")
add(BOTH, "equal not_equal less less_equal greater greater_equal", "pair", "x y")
add(BOTH, "logical_and logical_or", "pair", "x y")
add("tf", "clip_by_value", "clip", "t:x clip_value_min:low clip_value_max:high")
add("tf", "where", "where", "condition x y")
add("linalg", "band_part", "triangle", "input:x num_lower:_ num_upper:_")
add("nn", "relu relu6 elu selu silu swish softplus", "same", "features:x")
add("nn", "sigmoid tanh", "same", "x")
add("nn", "gelu", "same", "features:x approximate:_")
add("nn", "leaky_relu", "same", "features:x alpha:_")
add("nn", "dropout", "same", "x rate:_")
add("nn math", "softmax log_softmax", "along", "logits:x axis")
add("nn math", "l2_normalize", "along", "x axis epsilon:_")
add("nn", "sparse_softmax_cross_entropy_with_logits", "class_loss", "labels logits")

add("tf linalg", "matmul", "matmul", "a:x b:y transpose_a:flip_x transpose_b:flip_y")
add("linalg", "matvec", "matvec", "a:x b:y transpose_a:flip_x")
add("tf linalg", "tensordot", "tensordot", "a:x b:y axes")
add("tf linalg", "einsum", "einsum", "equation *operands", stretches=False)

add(BOTH, "reduce_sum reduce_prod reduce_mean reduce_max reduce_min reduce_logsumexp", "reduce", REDUCE)
add("math", "reduce_std reduce_variance", "reduce", REDUCE)
add(BOTH, "reduce_any reduce_all", "reduce", REDUCE)
add(BOTH, "argmax argmin", "reduce_first", "input:x axis output_type:dtype")
add("tf linalg", "norm", "reduce", "tensor:x ord:_ axis keepdims")
add("nn", "moments", "moments", "x axes:axis shift:_ keepdims")
add("nn math", "top_k", "top", "input:x k:count sorted:_")
add(BOTH, "cumsum", "scan", "x axis exclusive:_ reverse:_")

add("tf", "reshape", "reshape", "tensor:x shape")
add("tf", "transpose", "transpose", "a:x perm:order")
add("linalg", "matrix_transpose", "matrix_transpose", "a:x")
add("tf", "squeeze", "squeeze", "input:x axis")
add("tf", "expand_dims", "expand_dims", "input:x axis")
add("tf", "broadcast_to", "broadcast_to", "input:x shape")
add("tf", "tile", "tile", "input:x multiples:times")
add("tf", "repeat", "repeat", "input:x repeats:times axis")
add("tf", "pad", "pad", "tensor:x paddings:widths mode:_ constant_values:_")

add("tf", "concat", "concat", "values:parts axis")
add("tf", "stack", "stack", "values:parts axis")
add("tf", "split", "split_into", "value:x num_or_size_splits:sections axis")
add("tf", "unstack", "unstack", "value:x num:_ axis")
add("tf", "gather", "take", "params:x indices validate_indices:_ axis batch_dims:batch")
add("tf", "one_hot", "one_hot", "indices depth on_value off_value axis dtype")
add("nn", "embedding_lookup", "lookup", "params:table ids:indices")

WEIGHTS = "activation:_ use_bias:_ kernel_initializer:_ bias_initializer:_ kernel_regularizer:_"
add("layer", "Dense", "dense", f"units:outputs {WEIGHTS}")
add("layer", "Embedding", "embed", "input_dim:_ output_dim:width * mask_zero:_")
add("layer", "LayerNormalization BatchNormalization", "same", "axis:_ * epsilon:_")
add("layer", "Dropout", "same", "rate:_")
add("layer", "ReLU Softmax", "same", "")
add("layer", "Flatten", "flatten_samples", "")

CONV = "input:x filters strides|stride:stride padding data_format:layout dilations:dilation"
CONV_LAYER = "filters:outputs kernel_size:window strides:stride padding data_format:layout dilation_rate:dilation"
POOL = "ksize|pool_size:window strides:stride padding data_format:layout"
for n in (1, 2, 3):
    add("nn", f"conv{n}d", "convolve_last", CONV, rank=n)
    add("nn", f"max_pool{n}d avg_pool{n}d", "pool_last", f"input:x {POOL}", rank=n)
    add("layer", f"Conv{n}D", "convolve_last_layer", f"{CONV_LAYER} * {WEIGHTS}", rank=n)
    add("layer", f"MaxPooling{n}D AveragePooling{n}D", "pool_last", POOL, rank=n)

TORCH = Spellings(torch="torch", F="torch.nn.functional", nn="torch.nn", layer="torch.nn")
add = TORCH.add
BOTH = "torch method"
REDUCE = "input:x dim|axis:axis keepdim|keepdims:keepdims"
ATTEND = "query key value attn_mask:mask dropout_p:_ is_causal:_ * scale:_"

add_operators(TORCH)
add("torch", "zeros ones empty rand randn", "create", "*size:shape dtype")
add("torch", "full", "fill", "size:shape fill_value:value * dtype")
add("torch", "randint", "create", "low:_ high:_ size:shape * dtype")
add("torch", "eye", "eye", "n:rows m:columns * dtype")
add("torch", "arange", "arange", "start end:stop step * dtype")
add("torch", "linspace", "linspace", "start end:stop steps:count * dtype")
add("torch", "tensor as_tensor", "same", "data:x * dtype")
add("torch", "from_numpy", "same", "x")
add("torch", "zeros_like ones_like empty_like rand_like randn_like", "same", "input:x * dtype")
add("torch", "full_like", "update", "input:x fill_value:y * dtype")
add("method", "new_zeros new_ones new_empty", "create_like", "x *size:shape dtype")
add("nn", "Parameter", "same", "data:x requires_grad:_")
add("method", "contiguous cpu cuda", "same", "x")
add(BOTH, "clone detach", "same", "input:x")
add("method", "to type_as", "same", "x dtype|other:dtype")
add("method", "float double half bfloat16 int long bool", "same", "x")

add(BOTH, "exp expm1 log log1p log2 sqrt rsqrt sin cos tan tanh sigmoid erf", "same", "input:x")
add(BOTH, "abs neg square sign floor ceil round relu", "same", "input:x")
add(BOTH, "isnan isinf isfinite logical_not", "same", "input:x")
add(BOTH, "add sub", "pair", "input:x other:y * alpha:_")
add(BOTH, "mul maximum minimum remainder", "pair", "input:x other:y")
add(BOTH, "pow", "pair", "input:x exponent:y")
add(BOTH, "div atan2", "pair", "input:x other:y")
add(BOTH, "eq ne lt le gt ge logical_and logical_or logical_xor", "pair", "input:x other:y")
add(BOTH, "clamp clip", "clip", "input:x min:low max:high")
add("torch", "where", "where", "condition input:x other:y")
add(BOTH, "masked_fill", "pair", "input:x mask:y value:_")
add("method", "masked_fill_", "update", "x mask:y value:_")
add("method", "add_ sub_ mul_ div_", "update", "x other:y")
add(BOTH, "tril triu", "triangle", "input:x diagonal:_")
add("F", "relu relu6 silu mish selu elu leaky_relu softplus logsigmoid", "same", "input:x")
add("F", "sigmoid tanh", "same", "input:x")
add("F", "gelu", "same", "input:x * approximate:_")
add("F", "dropout", "same", "input:x p:_ training:_")
add("F torch method", "softmax log_softmax", "along", "input:x dim:axis * dtype")
add("F", "normalize", "along", "input:x p:_ dim:axis eps:_")
add("F", "layer_norm", "normalize", "input:x normalized_shape:shape weight:_ bias:_ eps:_")
add("F", "cross_entropy", "cross_entropy", "input:logits target:labels * reduction ignore_index:_")

add(BOTH, "matmul", "matmul", "input:x other:y")
add(BOTH, "mm", "ranked_matmul", "input:x mat2:y", ranks=(2, 2))
add(BOTH, "bmm", "ranked_matmul", "input:x mat2:y", ranks=(3, 3))
add(BOTH, "mv", "ranked_matmul", "input:x vec:y", ranks=(2, 1))
add(BOTH, "dot", "ranked_matmul", "input:x tensor:y", ranks=(1, 1))
add(BOTH, "outer", "outer", "input:x vec2:y")
add("torch", "tensordot", "tensordot", "a:x b:y dims:axes", stretches=True)
add("torch", "einsum", "einsum", "equation *operands")
add("F", "linear", "linear", "input:x weight bias")
add("F", "scaled_dot_product_attention", "attention", ATTEND)

add(BOTH, "sum", "reduce", f"{REDUCE} * dtype")
add(BOTH, "prod", "reduce_one", f"{REDUCE} * dtype")
add(BOTH, "mean", "reduce", f"{REDUCE} * dtype")
add(BOTH, "logsumexp", "reduce", REDUCE)
add(BOTH, "std var", "reduce", "input:x dim:axis unbiased:_ keepdim:keepdims * correction:_")
add(BOTH, "norm", "reduce", "input:x p:_ dim:axis keepdim:keepdims")
add(BOTH, "amax amin", "reduce", REDUCE)
add(BOTH, "any all", "reduce", REDUCE)
add(BOTH, "argmax argmin", "reduce_one", REDUCE)
add(BOTH, "max min", "reduce_with_indices", REDUCE)
add(BOTH, "topk", "top", "input:x k:count dim:axis largest:_ sorted:_")
add(BOTH, "cumsum cumprod", "scan", "input:x dim:axis * dtype")

add("torch", "reshape", "reshape", "input:x shape")
add("method", "reshape", "reshape", "x *shape")
add("method", "view", "view", "x *size:shape")
add("method", "view_as reshape_as", "like", "x other")
add("method", "expand_as", "like", "x other", stretches=True)
add(BOTH, "flatten", "flatten", "input:x start_dim:start end_dim:end")
add(BOTH, "unflatten", "unflatten", "input:x dim:axis sizes:shape")
add(BOTH, "ravel", "ravel", "input:x")
add("torch", "permute", "transpose", "input:x dims:order")
add("method", "permute", "transpose", "x *dims:order")
add(BOTH, "t", "transpose_matrix", "input:x")
add("attribute", "T", "transpose", "x")
add("attribute", "mT", "matrix_transpose", "x")
add("attribute", "data", "same", "x")
add(BOTH, "transpose swapdims", "swap", "input:x dim0:first dim1:second")
add(BOTH, "swapaxes", "swap", "input:x axis0:first axis1:second")
add(BOTH, "movedim moveaxis", "move", "input:x source destination")
add(BOTH, "squeeze", "squeeze", "input:x dim:axis")
add(BOTH, "unsqueeze", "expand_dims", "input:x dim:axis")
add(BOTH, "broadcast_to", "broadcast_to", "input:x size:shape")
add("method", "expand", "broadcast_to", "x *size:shape")
add("torch", "tile", "tile", "input:x dims:times")
add("method", "tile", "tile", "x *dims:times")
add("method", "repeat", "tile", "x *repeats:times")
add(BOTH, "repeat_interleave", "repeat", "input:x repeats:times dim:axis")
add("F", "pad", "pad_from_end", "input:x pad:widths mode:_ value:_")

add("torch", "cat concat concatenate", "concat", "tensors:parts dim|axis:axis")
add("torch", "stack", "stack", "tensors:parts dim:axis")
add("torch", "vstack", "vstack", "tensors:parts")
add("torch", "hstack", "hstack", "tensors:parts")
add(BOTH, "split", "split_every", "tensor:x split_size_or_sections|split_size:sections dim:axis")
add(BOTH, "chunk", "chunk", "input:x chunks:count dim:axis")
add(BOTH, "unbind", "unstack", "input:x dim:axis")
add(BOTH, "gather", "gather", "input:x dim:axis index:indices")
add(BOTH, "index_select", "select", "input:x dim:axis index:indices")
add(BOTH, "take_along_dim", "take_along", "input:x indices dim:axis")
add("F", "one_hot", "one_hot", "tensor:indices num_classes:depth")
add("F", "embedding", "lookup", "input:indices weight:table")

add("layer", "Linear", "dense", "in_features:inputs out_features:outputs bias:_ * dtype:_")
add("layer", "Embedding", "embed", "num_embeddings:_ embedding_dim:width padding_idx:_")
add("layer", "LayerNorm RMSNorm", "normalize", "normalized_shape:shape eps:_ elementwise_affine:_ * bias:_")
add("layer", "ReLU GELU SiLU Tanh Sigmoid LeakyReLU ELU Softplus Identity", "same", "*settings:_ approximate:_")
add("layer", "Dropout", "same", "p:_ inplace:_")
add("layer", "Softmax LogSoftmax", "along", "dim:axis")
add("layer", "Flatten", "flatten", "start_dim:start end_dim:end")

BATCH_NORM = "num_features:size eps:_ momentum:_ affine:_"
CONV = "in_channels:inputs out_channels:outputs kernel_size:window stride padding dilation groups:_ bias:_"
MAX_POOL = "kernel_size:window stride padding dilation * ceil_mode:rounds_up"
AVG_POOL = "kernel_size:window stride padding ceil_mode:rounds_up count_include_pad:_"
for n in (1, 2, 3):
    add("F", f"conv{n}d", "convolve", "input:x weight bias:_ stride padding dilation groups", rank=n)
    add("F", f"max_pool{n}d", "pool", f"input:x {MAX_POOL}", rank=n)
    add("F", f"avg_pool{n}d", "pool", f"input:x {AVG_POOL}", rank=n)
    add("F", f"adaptive_avg_pool{n}d", "pool_to", "input:x output_size:size", rank=n)
    add("layer", f"Conv{n}d", "convolve_layer", f"{CONV} padding_mode:_", rank=n)
    add("layer", f"MaxPool{n}d", "pool", MAX_POOL, rank=n)
    add("layer", f"AvgPool{n}d", "pool", AVG_POOL, rank=n)
    add("layer", f"AdaptiveAvgPool{n}d", "pool_to", "output_size:size", rank=n)
    add("layer", f"BatchNorm{n}d", "channels", BATCH_NORM, ranks=(2, 3) if n == 1 else (n + 2,))

SPELLINGS = {"numpy": NUMPY.rows(), "tensorflow": TENSORFLOW.rows(), "torch": TORCH.rows(), "jax": JAX.rows()}
