"""Linear layers, convolutions and dropout."""

from tftypes._analysis.host import host
from tftypes._analysis.models.flax import rules
from tftypes._analysis.models.flax.functions import promote_together
from tftypes._analysis.models.flax.nnx.module import Module
from tftypes._analysis.models.flax.nnx.randomness import forked
from tftypes._analysis.models.flax.nnx.variables import NNX, LoRAParam, Param, Variable, held
from tftypes._analysis.models.jax_layers.arrays import (
    FLOAT32,
    array,
    as_values,
    common,
    computed_in,
    dense_shape,
    keep,
    must_have_features,
    named,
    new,
    new_weight,
    shape_or,
)
from tftypes._analysis.models.reading import axes, size, sizes
from tftypes._analysis.rules.windows import must_divide
from tftypes._analysis.shapes import Clash, Shape, Unsure, axes_text, broadcast, ranked, tidy
from tftypes._analysis.values import Native, Tensor, Value
from tftypes._sizes import floor_divide, multiply

_DEFAULTS = {
    **dict.fromkeys(("dtype", "precision", "preferred_element_type")),
    "use_bias": True,
    "param_dtype": FLOAT32,
    "promote_dtype": Native(promote_together, "flax.nnx.promote_dtype"),
    "dot_general": named("jax.lax.dot_general"),
}
_DECIDING_DTYPE = ("preferred_element_type", "promote_dtype")


def configure(arguments: dict[str, Value], /, **defaults: Value) -> None:
    """Keep a constructor's `locals()`. What is not among its `options` has these defaults, or the usual ones."""
    keep({**_DEFAULTS, **defaults, **arguments})


def parameter(layer: Module, shape: Shape, is_used: Value = True) -> Value:
    truth, made = host().truth(is_used), Param(new_weight(shape, layer.param_dtype))
    return host().join(made, None) if truth is None else made if truth else None


def result(layer: Module, shape: Shape, x: Value, *weights: Value) -> Tensor:
    if any(vars(layer).get(name, _DEFAULTS[name]) is not _DEFAULTS[name] for name in _DECIDING_DTYPE):
        return new(shape, None)
    return new(shape, computed_in(layer.dtype, x, *[one for one in weights if isinstance(one, Variable)]))


def _kernel(layer: Module, declared: Shape) -> Shape:
    shape = shape_or(layer.kernel, declared)
    if len(shape) != len(declared):
        raise Unsure("a layer that is stacked, outside vmap or scan")
    return shape


@NNX()
class Linear(Module):
    def __init__(self, in_features: Value, out_features: Value, *, rngs: Value, **options: Value) -> None:
        configure(locals())
        self.kernel = parameter(self, (size(in_features), size(out_features)))
        self.bias = parameter(self, (size(out_features),), self.use_bias)

    def __call__(self, inputs: Value, out_sharding: Value = None) -> Tensor:
        features, outputs = ranked(_kernel(self, (size(self.in_features), size(self.out_features))))
        return result(self, dense_shape(array(inputs), features, (outputs,)), inputs, self.kernel, self.bias)


@NNX()
class LinearGeneral(Module):
    axis: Value

    def __init__(self, in_features: Value, out_features: Value, *, rngs: Value, **options: Value) -> None:
        configure(locals(), axis=-1, batch_axis=None)
        inputs, outputs, self.axis = sizes(in_features), sizes(out_features), axes(self.axis)
        if len(ranked(inputs)) != len(self.axis or ()):
            raise Clash(f"it has {len(inputs)} sizes of input for {axes_text(len(self.axis or ()))}")
        batch_sizes = () if self.batch_axis is None else host().call_method(self.batch_axis, "values")
        batch = sizes(tuple(host().iterate(batch_sizes)))
        self.in_features, self.out_features = as_values(inputs), as_values(outputs)
        self.kernel = parameter(self, (*batch, *inputs, *outputs))
        self.bias = parameter(self, (*batch, *outputs), self.use_bias)

    def __call__(self, inputs: Value, out_sharding: Value = None) -> Tensor:
        x = array(inputs)
        for found, wanted in zip(rules.sizes_along(x, self.axis), ranked(sizes(self.in_features)), strict=False):
            must_have_features(x, found, wanted)
        shape = tidy((*rules.without(x, self.axis), *sizes(self.out_features)))
        return result(self, shape, x, self.kernel, self.bias)


@NNX()
class Einsum(Module):
    def __init__(
        self, einsum_str: Value, kernel_shape: Value, bias_shape: Value = None, *, rngs: Value, **options: Value
    ) -> None:
        configure(locals())
        self.kernel = parameter(self, sizes(kernel_shape))
        self.bias = parameter(self, sizes(bias_shape), bias_shape is not None)

    def __call__(self, inputs: Value, einsum_str: Value = None, out_sharding: Value = None) -> Tensor:
        equation = self.einsum_str if einsum_str is None else einsum_str
        kernel = shape_or(self.kernel, sizes(self.kernel_shape))
        if "einsum_op" in vars(self):
            own = host().call(self.einsum_op, equation, inputs, new(kernel, None), precision=self.precision)
            return new(array(own).shape, None)
        shape, _ = rules.einsum(equation, array(inputs), kernel)
        return result(self, shape, inputs, self.kernel, self.bias)


def _make_convolution(layer: Module, kernel: Shape) -> None:
    layer.kernel_size, layer.kernel_shape = as_values(kernel[:-2]), as_values(kernel)
    layer.kernel = parameter(layer, kernel)
    layer.bias = parameter(layer, (size(layer.out_features),), layer.use_bias)


@NNX()
class Conv(Module):
    def __init__(
        self,
        in_features: Value,
        out_features: Value,
        kernel_size: Value,
        strides: Value = 1,
        *,
        rngs: Value,
        **options: Value,
    ) -> None:
        configure(locals(), padding="SAME", input_dilation=1, kernel_dilation=1, feature_group_count=1, mask=None)
        inputs = floor_divide(size(in_features), size(self.feature_group_count))
        _make_convolution(self, (*rules.window_of(kernel_size), inputs, size(out_features)))

    def __call__(self, inputs: Value, out_sharding: Value = None) -> Tensor:
        x, kernel, groups = array(inputs), _kernel(self, sizes(self.kernel_shape)), size(self.feature_group_count)
        *window, seen, outputs = ranked(kernel)
        batch, lengths, channels = rules.image(x, len(window))
        must_divide(size(self.in_features), groups, "input channels", "groups")
        must_divide(outputs, groups, "output channels", "groups")
        wanted = multiply(seen, groups) if isinstance(seen, int) else size(self.in_features)
        must_have_features(x, channels, wanted, "channels on its last axis")
        rules.must_fit_kernel(self.mask, kernel)
        shape = (*batch, *rules.convolved(self, lengths, tuple(window)), outputs)
        return result(self, shape, x, self.kernel, self.bias)


@NNX()
class ConvTranspose(Module):
    def __init__(
        self,
        in_features: Value,
        out_features: Value,
        kernel_size: Value,
        strides: Value = None,
        *,
        rngs: Value,
        **options: Value,
    ) -> None:
        configure(locals(), padding="SAME", kernel_dilation=None, mask=None, transpose_kernel=False)
        window, channels = rules.window_of(kernel_size), (size(in_features), size(out_features))
        _make_convolution(self, rules.transposed_kernel(window, *channels, self.transpose_kernel))

    def __call__(self, inputs: Value) -> Tensor:
        x, window = array(inputs), rules.window_of(self.kernel_size)
        batch, lengths, channels = rules.image(x, len(window))
        must_have_features(x, channels, size(self.in_features), "channels on its last axis")
        rules.must_fit_kernel(self.mask, sizes(self.kernel_shape))
        shape = (*batch, *rules.spread(self, lengths, window), size(self.out_features))
        return result(self, shape, x, self.kernel, self.bias)


@NNX()
class Embed(Module):
    dtype: Value

    def __init__(self, num_embeddings: Value, features: Value, *, rngs: Value, **options: Value) -> None:
        configure(locals())
        self.embedding = parameter(self, (size(num_embeddings), size(features)))
        self.dtype = self.param_dtype if self.dtype is None else self.dtype

    def __call__(self, inputs: Value, out_sharding: Value = None) -> Tensor:
        return rules.look_up(inputs, _table(self)[1], held(self.embedding), self.dtype)

    def attend(self, query: Value, out_sharding: Value = None) -> Tensor:
        rows, width = _table(self)
        return result(self, dense_shape(array(query), width, (rows,)), query, self.embedding)


def _table(embed: Module) -> Value:
    shape = shape_or(embed.embedding, (size(embed.num_embeddings), size(embed.features)))
    if len(shape) != 2:
        raise Unsure
    return shape


@NNX()
class Dropout(Module):
    def __init__(self, rate: Value, *, rngs: Value = None, **options: Value) -> None:
        keep({"broadcast_dims": (), "deterministic": False, "rng_collection": "dropout", **locals()})
        self.rngs = forked(rngs, "dropout")

    def __call__(self, inputs: Value, *, deterministic: Value = None, rngs: Value = None) -> Value:
        return rules.dropped(held(inputs))


@NNX()
class PReLU(Module):
    def __init__(self, negative_slope_init: Value = 0.01, **options: Value) -> None:
        configure(locals())
        self.negative_slope = parameter(self, ())

    def __call__(self, inputs: Value) -> Tensor:
        return new(array(inputs).shape, common(inputs) if common(inputs) == "float32" else None)


@NNX()
class LoRA(Module):
    def __init__(
        self, in_features: Value, lora_rank: Value, out_features: Value, *, rngs: Value, **options: Value
    ) -> None:
        configure(locals(), base_module=None)
        self.lora_a = LoRAParam(new_weight((size(in_features), size(lora_rank)), self.param_dtype))
        self.lora_b = LoRAParam(new_weight((size(lora_rank), size(out_features)), self.param_dtype))

    def __call__(self, x: Value, **keywords: Value) -> Tensor:
        shape = dense_shape(array(x), size(self.in_features), (size(self.out_features),))
        if self.base_module is not None:
            shape = broadcast(shape, array(host().call(self.base_module, x, **keywords)).shape)
        return result(self, shape, x, self.lora_a)


@NNX()
class LoRALinear(Linear):
    def __init__(
        self, in_features: Value, out_features: Value, *, lora_rank: Value, rngs: Value, **options: Value
    ) -> None:
        super().__init__(in_features, out_features, rngs=rngs, **options)
        self.lora = LoRA(in_features, lora_rank, out_features, rngs=rngs)

    def __call__(self, x: Value, out_sharding: Value = None) -> Tensor:
        plain = super().__call__(x)
        return new(plain.shape, common(plain, self.lora.lora_a))
