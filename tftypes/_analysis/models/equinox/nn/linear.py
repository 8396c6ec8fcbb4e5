"""Linear layers, embeddings, recurrent cells, and the layers that keep their input's shape."""

from tftypes._analysis.host import host
from tftypes._analysis.models.equinox.module import Module, layer
from tftypes._analysis.models.equinox.nn.samples import USE_VMAP, must_be
from tftypes._analysis.models.jax.dialect import JAX
from tftypes._analysis.models.jax_layers.arrays import (
    ACTIVATION,
    array,
    as_value,
    common,
    keep,
    must_have_features,
    new,
    new_weight,
    pair_of_states,
    shape_or,
)
from tftypes._analysis.models.reading import size
from tftypes._analysis.rules import dtypes, products
from tftypes._analysis.shapes import UNKNOWN, Clash, Shape, Unsure, broadcast, has_rank, last, size_at
from tftypes._analysis.values import Tensor, Unknown, Value
from tftypes._analysis.values.joining import kind_of
from tftypes._sizes import Dim, differ, multiply

_MAX_DEPTH = 256


def optional(is_used: Value, shape: Shape, dtype: Value) -> Value:
    """A weight such as a bias, or None."""
    truth, made = host().truth(is_used), new_weight(shape, dtype)
    return host().join(made, None) if truth is None else made if truth else None


def _is_scalar(features: Value) -> bool:
    """No other text is allowed."""
    return kind_of(features) == "str"


def _count(features: Value) -> Dim:
    return 1 if _is_scalar(features) else size(features)


def _width(features: Value) -> Value:
    """That of a hidden layer is a number."""
    return features.derived("int") if isinstance(features, Unknown) else features


def _affine(weight: Shape, bias: Value, x: Tensor) -> Shape:
    """`weight @ x + bias`. A matrix passes too, if its columns are samples or its sizes happen to fit."""
    outputs, inputs = last(weight, 2, "the weight")[1]
    is_biased = isinstance(bias, Tensor) and len(bias.shape) == 1 and outputs != 1
    if not has_rank(x.shape):
        found = last(x.shape, 1)[1][0]
        if is_biased and found != 1 and differ(found, outputs):
            must_have_features(x, found, inputs)
        return (*UNKNOWN, outputs) if is_biased else UNKNOWN
    if not x.shape:
        raise Clash(f"it takes a vector, but {{input}} is {x!r}")
    if len(x.shape) == 1 and len(weight) == 2:
        must_have_features(x, size_at(x.shape, 0), inputs)
        return broadcast((outputs,), bias.shape) if isinstance(bias, Tensor) and bias.is_known else (outputs,)
    try:
        shape = products.matmul(weight, x.shape)
        return broadcast(shape, bias.shape) if isinstance(bias, Tensor) else shape
    except Clash as clash:
        if len(weight) > 2:
            raise
        raise Clash(f"it takes [{inputs or '?'}], but {{input}} is {x!r}{USE_VMAP}", *clash.sizes) from None


def _dtype(x: Value, weight: Value, bias: Value) -> Value:
    return common(x, weight, bias if isinstance(bias, Tensor) else None)


@layer("weight bias", "in_features out_features use_bias")
class Linear(Module):
    def __init__(
        self, in_features: Value, out_features: Value, use_bias: Value = True, dtype: Value = None, *, key: Value
    ) -> None:
        outputs = _count(out_features)
        self.in_features, self.out_features, self.use_bias = in_features, out_features, use_bias
        self.weight = new_weight((outputs, _count(in_features)), dtype)
        self.bias = optional(use_bias, (outputs,), dtype)

    def __call__(self, x: Value, *, key: Value = None) -> Tensor:
        given = array(x)
        if _is_scalar(self.in_features) or (not given.shape and kind_of(self.in_features) is None):
            given = new((*must_be(given, ()), 1), given.dtype)
        weight = shape_or(self.weight, (_count(self.out_features), _count(self.in_features)))
        shape = _affine(weight, self.bias, given)
        if _is_scalar(self.out_features):
            if has_rank(shape) and len(shape) != 1:
                raise Clash(f"it takes a vector, but {{input}} is {given!r}{USE_VMAP}")
            shape = ()
        elif kind_of(self.out_features) is None and shape == (None,):  # It may have been "scalar".
            shape = UNKNOWN
        return new(shape, _dtype(given, self.weight, self.bias))


def applied(module: Value, x: Value) -> Value:
    """Call a layer inside another. A fault in one of equinox's own is reported as the outer one's."""
    return module(x) if type(module) is Linear and module._cls_ is None else host().call(module, x)


@layer("layers activation final_activation", "use_bias use_final_bias in_size out_size width_size depth scan")
class MLP(Module):
    def __init__(
        self,
        in_size: Value,
        out_size: Value,
        width_size: Value,
        depth: Value,
        activation: Value = ACTIVATION,
        final_activation: Value = ACTIVATION,
        use_bias: Value = True,
        use_final_bias: Value = True,
        dtype: Value = None,
        *,
        scan: Value = False,
        key: Value,
    ) -> None:
        keep(locals())
        self.layers: Value = host().unknown("the layers of an MLP whose depth is not known")
        if scan is False and isinstance(depth, int) and 0 <= depth <= _MAX_DEPTH:
            widths = [in_size, *[_width(width_size)] * depth, out_size]
            self.layers = tuple(
                Linear(widths[at], widths[at + 1], use_bias if at < depth else use_final_bias, dtype, key=key)
                for at in range(depth + 1)
            )

    def __call__(self, x: Value, *, key: Value = None) -> Tensor:
        if not isinstance(self.layers, tuple):
            if len(array(x).shape) > 1 and has_rank(array(x).shape):
                raise Unsure
            return Linear(self.in_size, self.out_size, True, self.dtype, key=key)(x)
        for at, one in enumerate(self.layers, 1):
            x = array(applied(one, x))
            if len(self.layers) > 1:
                x = _activated(self.activation if at < len(self.layers) else self.final_activation, x)
        return array(x)


def _activated(activation: Value, x: Tensor) -> Tensor:
    """An MLP applies it to each element alone."""
    if activation is ACTIVATION or len(x.shape) > 1:
        return x
    made = array(host().call(activation, new((), x.dtype)))
    return new((*x.shape, *made.shape) if has_rank(made.shape) else x.shape, made.dtype)


@layer()
class Identity(Module):
    def __init__(self, *arguments: Value, **keywords: Value) -> None:
        pass

    def __call__(self, x: Value, *, key: Value = None) -> Value:
        return x


@layer("fn")
class Lambda(Module):
    def __init__(self, fn: Value) -> None:
        self.fn = fn

    def __call__(self, x: Value, *, key: Value = None) -> Value:
        return host().call(self.fn, x)


@layer("p inference")
class Dropout(Module):
    def __init__(self, p: Value = 0.5, inference: Value = False, *, deterministic: Value = None) -> None:
        self.p, self.inference = p, inference if deterministic is None else deterministic

    def __call__(self, x: Value, *, key: Value = None, inference: Value = None, deterministic: Value = None) -> Tensor:
        given = array(x)
        return new(given.shape, dtypes.if_float(given.dtype))

    @property
    def deterministic(self) -> Value:
        return self.inference


@layer("negative_slope")
class PReLU(Module):
    def __init__(self, init_alpha: Value = 0.25) -> None:
        self.negative_slope = array(init_alpha)

    def __call__(self, x: Value) -> Tensor:
        return new(broadcast(array(x).shape, shape_or(self.negative_slope, ())), common(x, self.negative_slope))


@layer("weight", "num_embeddings embedding_size")
class Embedding(Module):
    def __init__(
        self,
        num_embeddings: Value = None,
        embedding_size: Value = None,
        weight: Value = None,
        dtype: Value = None,
        *,
        key: Value = None,
    ) -> None:
        shape: Shape = (size(num_embeddings), size(embedding_size))
        if weight is not None:
            shape = must_be(array(weight), shape, "the weight")
        self.weight = new_weight(shape, dtype) if weight is None else new(shape, array(weight).dtype)
        self.num_embeddings = as_value(size_at(shape, 0)) if num_embeddings is None else num_embeddings
        self.embedding_size = as_value(size_at(shape, 1)) if embedding_size is None else embedding_size

    def __call__(self, x: Value, *, key: Value = None) -> Tensor:
        index = array(x)
        if len(index.shape) > (not has_rank(index.shape)):
            raise Clash(f"it takes one index, but {{input}} is {index!r}{USE_VMAP}")
        if dtypes.kind(index.dtype) == "float":
            raise Clash(f"the index must be an integer, but {{input}} is {index!r}", about_dtype=True)
        if dtypes.kind(index.dtype) == "bool":
            raise Unsure
        return new(shape_or(self.weight, (None, size(self.embedding_size)))[1:], array(self.weight).dtype)


def _make_cell(cell: Module, gates: int, input_size: Value, hidden_size: Value, use_bias: Value, dtype: Value) -> None:
    cell.input_size, cell.hidden_size, cell.use_bias = input_size, hidden_size, use_bias
    width = multiply(size(hidden_size), gates)
    cell.weight_ih = new_weight((width, size(input_size)), dtype)
    cell.weight_hh = new_weight((width, size(hidden_size)), dtype)
    cell.bias = optional(use_bias, (width,), dtype)


def _next_state(cell: Module, inputs: Value, *states: Value) -> Tensor:
    x, state, width = array(inputs), array(states[0]), size(cell.hidden_size)
    for given, wanted, what in ((x, size(cell.input_size), "{input}"), (state, width, "the state")):
        if len(given.shape) > 1 and has_rank(given.shape) and not differ(size_at(given.shape, -2), wanted):
            raise Unsure  # It is multiplied as a matrix.
        must_be(given, (wanted,), what)
    shape: Shape = (width,)
    for memory in map(array, states[1:]):
        shape = broadcast(shape, shape_or(memory, shape), f"the memory is {memory!r}, but the state is {state!r}")
    return new(shape, JAX.floating(common(x, cell.weight_ih, *states)))


@layer("weight_ih weight_hh bias bias_n", "input_size hidden_size use_bias")
class GRUCell(Module):
    def __init__(
        self, input_size: Value, hidden_size: Value, use_bias: Value = True, dtype: Value = None, *, key: Value
    ) -> None:
        _make_cell(self, 3, input_size, hidden_size, use_bias, dtype)
        self.bias_n = optional(use_bias, (size(hidden_size),), dtype)

    def __call__(self, input: Value, hidden: Value, *, key: Value = None) -> Tensor:
        return _next_state(self, input, hidden)


@layer("weight_ih weight_hh bias", "input_size hidden_size use_bias")
class LSTMCell(Module):
    def __init__(
        self, input_size: Value, hidden_size: Value, use_bias: Value = True, dtype: Value = None, *, key: Value
    ) -> None:
        _make_cell(self, 4, input_size, hidden_size, use_bias, dtype)

    def __call__(self, input: Value, hidden: Value, *, key: Value = None) -> tuple[Tensor, Tensor]:
        state = _next_state(self, input, *pair_of_states(hidden))
        return state, state.like(state.shape)
