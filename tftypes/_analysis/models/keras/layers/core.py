"""Inputs, dense layers, embeddings, and the layers that keep their input's shape."""

from tftypes._analysis.host import host
from tftypes._analysis.models.keras import activations, graphs
from tftypes._analysis.models.keras.calling import graph_shape, passed_on, seen_shape, tensors_of_shapes
from tftypes._analysis.models.keras.layer import Layer
from tftypes._analysis.models.keras.layers.defining import (
    built_shape,
    built_size,
    computed,
    define,
    demand,
    for_ranks,
    keep,
    layers,
    moved,
    must_match,
    plain_init,
    tensor,
    unchanged,
    weight,
)
from tftypes._analysis.models.keras.settings import open_size, policy_dtype
from tftypes._analysis.models.keras.specs import InputSpec, conflict
from tftypes._analysis.models.keras.tensors import eager, floatx, is_symbolic, symbolic
from tftypes._analysis.models.keras.trees import flat, is_shape, rebuilt, tensors_in, with_tensors
from tftypes._analysis.models.reading import axes, flag, is_size, size, text
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.tensorflow.datatypes import read_dtype
from tftypes._analysis.models.tensorflow.dynamic import is_dynamic
from tftypes._analysis.rules import dtypes, products
from tftypes._analysis.shapes import Clash, Shape, Unsure, broadcast, has_rank, last, locate_all, ranked
from tftypes._analysis.values import Dict, Gap, Tensor, Unknown, Value, size_value
from tftypes._sizes import Dim, shape_text


@layers()
class InputLayer(Layer):
    def __init__(
        self,
        shape: Value = None,
        batch_size: Value = None,
        dtype: Value = None,
        sparse: Value = None,
        ragged: Value = None,
        batch_shape: Value = None,
        **kwargs: Value,
    ) -> None:
        Layer.__init__(self, name=kwargs.get("name"))
        shape = kwargs.get("input_shape", shape)
        batch_shape = kwargs.get("batch_input_shape", batch_shape)
        given = kwargs.get("input_tensor", kwargs.get("tensor"))
        if given is not None:
            batch_shape, dtype = seen_shape(given), tensor(given).dtype or host().unknown("the dtype of a tensor")
        elif batch_shape is None:
            rest = shape if isinstance(shape, (tuple, list)) else (shape,) if is_size(shape) else (Gap(Unknown()),)
            batch_shape = (batch_size, *rest)
        made = symbolic(graph_shape(batch_shape), floatx() if dtype is None else read_dtype(dtype))
        made.attributes = {"name": self.name}
        self.built, self.batch_shape, self.optional = True, seen_shape(made), kwargs.get("optional", False)
        graphs.record_call(self, (), {}, made)


@Names("keras.layers", "keras")()
def Input(shape: Value = None, batch_size: Value = None, *args: Value, **kwargs: Value) -> Value:
    named = dict(zip(("dtype", "sparse", "ragged", "batch_shape", "name"), args, strict=False))
    return InputLayer(shape, batch_size, **named, **kwargs).output


@layers()
class Dense(Layer):
    supports_masking = True

    def __init__(self, units: Value, activation: Value = None, use_bias: Value = True, *rest: Value, **kwargs: Value):
        keep(locals(), activation=activations.get(activation), input_spec=InputSpec(min_ndim=2))
        if units == 1 and activation == "softmax":
            host().warn("tensor-softmax", "a softmax over the one unit of this Dense always gives 1")

    def build(self, input_shape: Value = None) -> None:
        features = built_size(input_shape, -1)
        demand(self, -1, features, min_ndim=2)
        self.kernel = self._kernel = weight(self, features, size(self.units))
        self.bias = weight(self, size(self.units), present=self.use_bias)

    def call(self, inputs: Value, **kwargs: Value) -> Tensor:
        return activations.applied(self, computed(self, (*last(tensor(inputs).shape, 1)[0], size(self.units))))


@layers()
class EinsumDense(Layer):
    def __init__(
        self,
        equation: Value,
        output_shape: Value,
        activation: Value = None,
        bias_axes: Value = None,
        *rest: Value,
        **kwargs: Value,
    ) -> None:
        output_shape = tuple(output_shape) if isinstance(output_shape, list) else output_shape
        keep(locals(), activation=activations.get(activation), partial_output_shape=output_shape)

    def build(self, input_shape: Value = None) -> None:
        shape = ranked(built_shape(input_shape))
        _, letters = _einsum_sizes(self, shape)
        _, kernel, output = _terms(self)
        demand(self, ndim=len(shape))
        self.kernel = self._kernel = weight(self, *[letters.get(letter) for letter in kernel])
        self.bias = None
        if self.bias_axes is not None:
            output, biased = output.strip("."), text(self.bias_axes)
            first = min(map(output.find, biased), default=0)
            self.bias = weight(self, *[letters.get(letter) if letter in biased else 1 for letter in output[first:]])

    def call(self, inputs: Value, **kwargs: Value) -> Tensor:
        x, kernel = tensor(inputs), vars(self).get("kernel")
        if isinstance(kernel, Tensor) and not is_symbolic(x):
            return activations.applied(
                self, computed(self, products.einsum(text(self.equation), (x.shape, kernel.shape)))
            )
        shape = _einsum_sizes(self, ranked(x.shape))[0]
        return computed(self, _as_declared(self, shape) if is_symbolic(x) else shape)


def _as_declared(layer: Value, shape: Shape) -> Shape:
    """In a graph, a size that was declared as None stays None, and Keras mixes up the axes of a leading `...`."""
    declared = layer.partial_output_shape if isinstance(layer.partial_output_shape, tuple) else (0,)
    if _terms(layer)[0].endswith("."):
        return shape
    between, own = shape[1 : len(shape) - len(declared)], shape[len(shape) - len(declared) :]
    own = tuple(
        open_size() if said is None and not is_dynamic(one) else one for said, one in zip(declared, own, strict=True)
    )
    return (shape[0], *(between if between == between[::-1] else [None] * len(between)), *own)


def _terms(layer: Value) -> list[str]:
    terms = text(layer.equation).replace(" ", "").replace("...", ".").replace("->", ",").split(",")
    if len(terms) != 3:
        raise Unsure
    return terms


def _einsum_sizes(layer: Value, shape: tuple[Dim, ...]) -> tuple[Shape, dict[str, Dim]]:
    """The shape of the result, and the size of each letter."""
    source, _, target = _terms(layer)
    declared, own, wanted = ranked(built_shape(layer.partial_output_shape)), source.strip("."), target.strip(".")
    spare = len(shape) - len(own)
    if spare < 0 or (spare and "." not in source):
        raise Clash(f"EinsumDense takes {source.replace('.', '...')!r}, but {{input}} is {shape_text(shape)}")
    leads = source.startswith(".")
    letters = dict(zip(own, shape[spare:] if leads else shape, strict=False))
    declared = declared if leads and spare else (shape[0], *declared)
    if len(declared) != len(wanted):
        raise Unsure
    for letter, said in zip(wanted, declared, strict=True):
        if conflict(letters.setdefault(letter, said), said):
            complaint = f"EinsumDense declares {said} for {letter!r}, but {{input}} is {shape_text(shape)}"
            raise Clash(complaint, said, letters[letter])
    result = tuple(letters[letter] for letter in wanted)
    return (*shape[:spare], *result) if leads else (*result, *shape[len(own) :]), letters


@layers()
class Embedding(Layer):
    supports_masking = True

    def __init__(self, input_dim: Value, output_dim: Value, *rest: Value, mask_zero: Value = False, **kwargs: Value):
        keep(locals(), autocast=False)
        if isinstance(kwargs.get("weights"), (Tensor, list, tuple)):
            Embedding.build(self)
            Layer.set_weights(self, flat(kwargs["weights"]))

    def build(self, input_shape: Value = None) -> None:
        if vars(self).get("built") is not True:
            self.embeddings = self._embeddings = weight(self, size(self.input_dim), size(self.output_dim))
            self.built = True

    def call(self, inputs: Value, **kwargs: Value) -> Tensor:
        return computed(self, (*tensor(inputs).shape, size(self.output_dim)))

    def compute_mask(self, inputs: Value, mask: Value = None) -> Value:
        if not flag(self.mask_zero):
            return None
        return (symbolic if is_symbolic(inputs) else eager)(tensor(inputs).shape, "bool")


@layers()
class ReversibleEmbedding(Embedding):
    def __init__(
        self,
        input_dim: Value,
        output_dim: Value,
        tie_weights: Value = True,
        *rest: Value,
        mask_zero: Value = False,
        reverse_dtype: Value = None,
        logit_soft_cap: Value = None,
        **kwargs: Value,
    ) -> None:
        keep(locals(), autocast=False)

    def build(self, inputs_shape: Value = None) -> None:
        if vars(self).get("built") is not True:
            Embedding.build(self)
            if not flag(self.tie_weights):
                self.reverse_embeddings = weight(self, size(self.output_dim), size(self.input_dim))

    def call(self, inputs: Value, reverse: Value = False, **kwargs: Value) -> Tensor:
        if not flag(reverse):
            return Embedding.call(self, inputs)
        x = tensor(inputs)
        must_match(self, x, -1, vars(self).get("embeddings"), 1)
        dtype = policy_dtype(self) if self.reverse_dtype is None else None
        return eager((*last(x.shape, 1)[0], size(self.input_dim)), dtype)


@layers()
class Lambda(Layer):
    def __init__(
        self, function: Value, output_shape: Value = None, mask: Value = None, arguments: Value = None, **kwargs: Value
    ) -> None:
        keep(locals(), _output_shape=output_shape)

    def call(self, inputs: Value, mask: Value = None, training: Value = None) -> Value:
        declared, tensors = self._output_shape, tensors_in(inputs)
        if declared is not None and is_symbolic(*tensors):
            if not isinstance(declared, (tuple, list, Dict, Unknown)):
                return tensors_of_shapes(self, host().call(declared, rebuilt(seen_shape, inputs)))
            batch = seen_shape(tensors[0])[:1]
            shapes = rebuilt(lambda one: (*batch, *one) if is_shape(one) else one, declared, is_shape)
            return tensors_of_shapes(self, shapes)
        keywords = Dict() if self.arguments is None else self.arguments
        if not isinstance(keywords, Dict) or keywords._lost_ is not None:
            raise Unsure
        names = [one.name for one in host().parameters(self.function) or ()] if training is not None else []
        keywords = {**keywords, **({"training": training} if "training" in names else {})}
        result = host().call(self.function, with_tensors(lambda x: _traced(self, x), inputs), **keywords)
        return with_tensors(lambda x: _declared(self, x), result) if is_symbolic(*tensors) else result


def _declared(layer: Value, x: Tensor) -> Tensor:
    """Keras 3 declares floats for whatever a Lambda gives, and Keras 2 its real dtype."""
    return computed(layer, x.shape) if dtypes.kind(x.dtype) == "float" else eager(x.shape, None)


def _traced(layer: Value, x: Tensor) -> Tensor:
    return passed_on(x, x.shape, moved(layer, x, x.shape, declares_floats=False).dtype)


@layers()
class Activation(Layer):
    supports_masking = True

    def __init__(self, activation: Value, **kwargs: Value) -> None:
        keep(locals(), activation=activations.get(activation), built=True)

    def call(self, inputs: Value, **kwargs: Value) -> Tensor:
        return activations.applied(self, unchanged(self, inputs), is_traced=not is_symbolic(inputs))


@layers()
class Softmax(Layer):
    supports_masking = True

    def __init__(self, axis: Value = -1, **kwargs: Value) -> None:
        keep(locals(), built=True)

    def call(self, inputs: Value, mask: Value = None, **kwargs: Value) -> Tensor:
        x = tensor(inputs)
        if not is_symbolic(x):
            locate_all(x.shape, axes(self.axis) or ())
            if mask is not None:
                return computed(self, broadcast(x.shape, tensor(mask).shape, "the mask does not fit the scores"))
        return computed(self, x.shape)


@layers()
class PReLU(Layer):
    supports_masking = True

    def __init__(self, *rest: Value, shared_axes: Value = None, **kwargs: Value) -> None:
        keep(locals())

    def build(self, input_shape: Value = None) -> None:
        shape, shared = ranked(built_shape(input_shape)), axes(self.shared_axes) or ()
        own = {at: one for at, one in enumerate(shape) if at and at not in shared}
        self.alpha = weight(self, *[own.get(at, 1) for at in range(1, len(shape))])
        demand(self, ndim=len(shape))
        if shared:
            self.input_spec.axes.update({at: size_value(one) for at, one in own.items()})

    def call(self, inputs: Value, **kwargs: Value) -> Tensor:
        x, alpha = tensor(inputs), tensor(vars(self).get("alpha"))
        is_stretched = 1 in x.shape and has_rank(alpha.shape) and not is_symbolic(x)
        return moved(self, x, broadcast(x.shape, alpha.shape) if is_stretched else x.shape)


@layers()
class Identity(Layer):
    supports_masking = True
    __init__ = plain_init

    def call(self, inputs: Value, **kwargs: Value) -> Value:
        return with_tensors(lambda x: moved(self, x, x.shape, declares_floats=False), inputs)


@layers()
class Masking(Layer):
    supports_masking = True
    __init__, call = plain_init, unchanged

    def compute_mask(self, inputs: Value, mask: Value = None) -> Value:
        return eager(last(tensor(inputs).shape, 1)[0], "bool")


@layers()
class Dropout(Layer):
    supports_masking = True

    def __init__(self, rate: Value, noise_shape: Value = None, seed: Value = None, **kwargs: Value) -> None:
        keep(locals(), built=True)

    call = unchanged


@for_ranks
def _add_spatial_dropout(rank: int) -> None:
    def init(self: Value, rate: Value, *rest: Value, **kwargs: Value) -> None:
        keep(locals(), built=True, input_spec=InputSpec(ndim=rank + 2))

    define(f"SpatialDropout{rank}D", Dropout, __init__=init)


for _name in (
    *("ReLU", "LeakyReLU", "ELU", "ThresholdedReLU"),
    *("AlphaDropout", "GaussianDropout", "GaussianNoise", "ActivityRegularization"),
):
    define(_name, __init__=plain_init, call=unchanged, supports_masking=True)
