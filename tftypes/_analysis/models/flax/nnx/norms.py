"""Normalisation."""

from contextlib import suppress

from tftypes._analysis.host import host
from tftypes._analysis.models.flax import rules
from tftypes._analysis.models.flax.nnx.layers import configure, parameter, result
from tftypes._analysis.models.flax.nnx.module import Module
from tftypes._analysis.models.flax.nnx.variables import NNX, BatchStat, Variable
from tftypes._analysis.models.jax_layers.arrays import array, as_value, must_have_features, new
from tftypes._analysis.models.reading import size
from tftypes._analysis.shapes import Unsure
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import floor_divide, product_of


def _make(arguments: dict[str, Value], /, **defaults: Value) -> None:
    configure(arguments, use_scale=True, axis_name=None, **defaults)
    norm = arguments["self"]
    norm.scale = parameter(norm, (size(norm.num_features),), norm.use_scale)
    norm.bias = parameter(norm, (size(norm.num_features),), norm.use_bias)


def _normalised(norm: Module, inputs: Value, axes: Value, *, is_sized: bool = False) -> Tensor:
    """Without weights or statistics, the number of features plays no part."""
    x, weights = array(inputs), (norm.scale, norm.bias)
    if is_sized or any(isinstance(one, Variable) for one in weights):
        with suppress(Unsure):  # The shape is kept, wherever the features are.
            must_have_features(x, product_of(rules.sizes_along(x, axes)), size(norm.num_features))
    return result(norm, x.shape, x, *weights)


@NNX()
class BatchNorm(Module):
    def __init__(self, num_features: Value, *, rngs: Value, **options: Value) -> None:
        _make(locals(), use_running_average=False, axis=-1, momentum=0.99, epsilon=1e-5)
        self.mean, self.var = (BatchStat(new((size(num_features),), "float32")) for _ in range(2))

    def __call__(self, x: Value, use_running_average: Value = None, *, mask: Value = None) -> Tensor:
        return _normalised(self, x, self.axis)


@NNX()
class LayerNorm(Module):
    def __init__(self, num_features: Value, *, rngs: Value, **options: Value) -> None:
        _make(locals(), epsilon=1e-6, reduction_axes=-1, feature_axes=-1)

    def __call__(self, x: Value, mask: Value = None) -> Tensor:
        rules.must_have_axes(array(x), self.reduction_axes)
        return _normalised(self, x, self.feature_axes)


@NNX()
class RMSNorm(Module):
    def __init__(self, num_features: Value, *, rngs: Value, **options: Value) -> None:
        _make(locals(), epsilon=1e-6, reduction_axes=-1, feature_axes=-1, use_bias=False)

    __call__ = LayerNorm.__call__


@NNX()
class InstanceNorm(Module):
    def __init__(self, num_features: Value, *, rngs: Value, **options: Value) -> None:
        _make(locals(), epsilon=1e-6, feature_axes=-1)

    def __call__(self, x: Value, *, mask: Value = None) -> Tensor:
        return _normalised(self, x, self.feature_axes)


@NNX()
class GroupNorm(Module):
    def __init__(
        self, num_features: Value, num_groups: Value = 32, group_size: Value = None, *, rngs: Value, **options: Value
    ) -> None:
        _make(locals(), epsilon=1e-6, reduction_axes=None, feature_axis=-1)
        rules.must_group(size(num_features), num_groups, group_size)
        if group_size is None:
            self.group_size = as_value(floor_divide(size(num_features), size(num_groups)))
        else:
            self.num_groups = as_value(floor_divide(size(num_features), size(group_size)))

    def __call__(self, x: Value, *, mask: Value = None) -> Tensor:
        return _normalised(self, x, -1, is_sized=True)


@NNX("WeightNorm SpectralNorm")
class Reweighted(Module):
    def __init__(self, layer_instance: Value, *, rngs: Value, **options: Value) -> None:
        configure(locals())
        self._lost_ = host().unknown("the state of a normalised layer")

    def __call__(self, x: Value, *arguments: Value, update_stats: Value = None, **keywords: Value) -> Value:
        return host().call(self.layer_instance, x, **keywords)
