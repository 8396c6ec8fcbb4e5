"""Attention."""

from tftypes._analysis.host import host
from tftypes._analysis.models.keras.calling import seen_shape
from tftypes._analysis.models.keras.layer import Layer
from tftypes._analysis.models.keras.layers.core import Dropout, EinsumDense, Softmax
from tftypes._analysis.models.keras.layers.defining import (
    built_shape,
    built_size,
    computed,
    demand,
    keep,
    layers,
    must_match,
    tensor,
    weight,
)
from tftypes._analysis.models.keras.members import own_method, run
from tftypes._analysis.models.keras.specs import class_name, conflict, must_have_rank, size_along
from tftypes._analysis.models.keras.tensors import is_symbolic
from tftypes._analysis.models.keras.trees import flat
from tftypes._analysis.models.reading import flag, sequence, size, sizes
from tftypes._analysis.rules import windows
from tftypes._analysis.shapes import UNKNOWN, Clash, Shape, Unsure, broadcast, has_rank, last, ranked, tidy
from tftypes._analysis.values import Tensor, Unknown, Value, size_value
from tftypes._sizes import Dim


def _must_agree(layer: Value, what: str, a: Tensor, b: Tensor, axis: int) -> None:
    ours, theirs = size_along(a.shape, axis), size_along(b.shape, axis)
    if conflict(ours, theirs):
        raise Clash(f"{class_name(layer)} needs {what}, but they are {a!r} and {b!r}", ours, theirs)


def _project(layer: Value, name: str, shape: Shape, inputs: str, outputs: tuple[Dim, ...]) -> None:
    """Add the dense layer that subclasses know by that name. `inputs` has a letter for each axis that it takes in."""
    letters = "wxyz"[: len(outputs)]
    equation, sizes_out = f"...{inputs},{inputs}{letters}->...{letters}", tuple(map(size_value, outputs))
    bias = layer.use_bias if isinstance(layer.use_bias, Unknown) else letters if flag(layer.use_bias) else None
    dense = EinsumDense(equation, sizes_out, bias_axes=bias, name=name, dtype=layer.dtype_policy)
    setattr(layer, f"_{name}_dense", dense)
    try:
        dense.build(tuple(map(size_value, (None, *last(shape, len(inputs))[1]))))
    except Unsure:  # The other parts are built all the same.
        dense.built = "kernel" in vars(dense)
    demand(dense, ndim=len(shape) if has_rank(shape) and name != "output" else None)


def _build_projections(layer: Value, shapes: tuple[Value, ...], heads: list[tuple[Dim, Dim]], outputs: Shape) -> None:
    query, value, key = (built_shape(shapes[1] if one is None else one) for one in shapes)
    for name, shape, split in zip(("query", "key", "value"), (query, key, value), heads, strict=True):
        _project(layer, name, shape, "a", split)
    _project(layer, "output", (heads[0][0], heads[2][1]), "ab", ranked(outputs) or (size_along(query, -1),))
    layer.built = True


def _scores(layer: Value, query: Tensor, key: Tensor, heads: Dim, mask: Value) -> Shape:
    shape = (query.shape[0], heads, query.shape[1], key.shape[1])
    if isinstance(mask, Tensor) and has_rank(mask.shape) and len(mask.shape) > 1 and not is_symbolic(query, mask):
        wanted = shape if len(mask.shape) > 3 else (shape[0], *shape[2:])
        broadcast(mask.shape, wanted, f"the attention mask is {mask!r}, for {query!r} and {key!r}")
    return shape


def _is_over_one_axis(layer: Value, rank: int, *tensors: Tensor) -> bool:
    is_usual = vars(layer).get("attention_axes") is None
    return is_usual and all(has_rank(x.shape) and len(x.shape) == rank for x in tensors)


def _must_have_places(layer: Value, query: Tensor, count: int, mask: Value) -> None:
    """By default it attends over all `count` axes after the batch. A mask has them twice."""
    if vars(layer).get("attention_axes") is None and has_rank(query.shape) and not is_symbolic(query):
        if count < 1:
            raise Clash(f"{class_name(layer)} takes a batch, places and features, but the query is {query!r}")
        if isinstance(mask, Tensor) and has_rank(mask.shape) and len(mask.shape) < 2 * count > 2:
            raise Clash(f"{class_name(layer)} attends over {count} axes of {query!r}, but the mask is {mask!r}")


def _attend(layer: Value, given: tuple[Value, ...], heads: Dim, features: Shape, keywords: dict[str, Value]) -> Value:
    query, value, key = tensor(given[0]), tensor(given[1]), tensor(given[1] if given[2] is None else given[2])
    for name, x in (("query", query), ("value", value), ("key", key)):
        dense = vars(layer).get(f"_{name}_dense")
        if isinstance(dense, EinsumDense) and not is_symbolic(x):
            kernel = tensor(vars(dense).get("kernel"))
            if 1 not in (size_along(x.shape, -1), size_along(kernel.shape, 0)):  # An einsum broadcasts.
                must_match(layer, x, -1, kernel, 0)
            if isinstance(rank := getattr(dense.input_spec, "ndim", None), int):
                must_have_rank(layer, x, rank)
    _must_have_places(layer, query, len(query.shape) - 2, keywords.get("attention_mask"))
    scores = UNKNOWN
    if _is_over_one_axis(layer, 3, query, value, key):
        _must_agree(layer, "a key and a value of one length", key, value, -2)
        # In a graph, Keras declares square scores.
        scores = _scores(layer, query, query if is_symbolic(query) else key, heads, keywords.get("attention_mask"))
    result = computed(layer, tidy((*last(query.shape, 1)[0], *features)))
    return (result, computed(layer, scores)) if flag(keywords.get("return_attention_scores", False)) else result


def _alias(name: str) -> property:
    return property(lambda self: getattr(self, f"_{name}_dense"))


@layers()
class MultiHeadAttention(Layer):
    supports_masking = True

    def __init__(
        self,
        num_heads: Value,
        key_dim: Value,
        value_dim: Value = None,
        dropout: Value = 0.0,
        use_bias: Value = True,
        output_shape: Value = None,
        attention_axes: Value = None,
        *rest: Value,
        **kwargs: Value,
    ) -> None:
        value_dim = key_dim if value_dim is None else value_dim
        keep(locals(), _output_shape=output_shape, _num_heads=num_heads, _key_dim=key_dim, _value_dim=value_dim)
        self._use_bias, self._dropout, self._attention_axes = use_bias, dropout, attention_axes
        self._inverse_sqrt_key_dim = host().unknown("the scale of attention scores", kind="float")

    def build(self, query_shape: Value = None, value_shape: Value = None, key_shape: Value = None) -> None:
        keys, values = ((size(self.num_heads), size(width)) for width in (self.key_dim, self.value_dim))
        outputs = () if self._output_shape is None else sizes(self._output_shape)
        _build_projections(self, (query_shape, value_shape, key_shape), [keys, keys, values], outputs)
        shape = built_shape(query_shape)
        run(self, "_build_attention", len(shape) + 1 if has_rank(shape) else host().unknown("a rank", kind="int"))

    # What subclasses use of its parts.

    def _build_from_signature(self, query: Value, value: Value, key: Value = None) -> None:
        """As Keras 2 calls `build`, with tensors or shapes."""
        MultiHeadAttention.build(self, *[seen_shape(x) if isinstance(x, Tensor) else x for x in (query, value, key)])

    def _build_attention(self, rank: Value) -> None:
        self._dropout_layer = Dropout(self._dropout, dtype=self.dtype_policy)
        if rank == 4 and self._attention_axes is None:
            self._softmax = Softmax(dtype=self.dtype_policy)
            self._dot_product_equation, self._combine_equation = "aecd,abcd->acbe", "acbe,aecd->abcd"
            self._attention_axes = (1,)

    def _get_common_kwargs_for_sublayer(self) -> Value:
        return {"dtype": self.dtype_policy}

    def _masked_softmax(self, attention_scores: Value, attention_mask: Value = None) -> Tensor:
        return computed(self, tensor(attention_scores).shape)

    query_dense, key_dense, value_dense, output_dense = map(_alias, ("query", "key", "value", "output"))

    def _compute_attention(
        self, query: Value, key: Value, value: Value, attention_mask: Value = None, *rest: Value, **kwargs: Value
    ) -> Value:
        """The part between the projections. The scores are None when a fused kernel is used."""
        query = tensor(query)
        key, value = (x if has_rank(x.shape) else x.like((None,) * 4) for x in map(tensor, (key, value)))
        _must_have_places(self, query, len(query.shape) - 3, attention_mask)
        is_flat = (
            isinstance(attention_mask, Tensor) and has_rank(attention_mask.shape) and len(attention_mask.shape) < 2
        )
        if is_flat and own_method(self, "_masked_softmax") is None:
            raise Clash(f"{class_name(self)} takes a mask of queries by keys, but it is {attention_mask!r}")
        if not _is_over_one_axis(self, 4, query, key, value):
            raise Unsure
        _must_agree(self, "a key and a value of one length", key, value, 1)
        scores = computed(self, _scores(self, query, key, size_along(query.shape, 2), attention_mask))
        is_asked = kwargs.get("return_attention_scores") is True
        result = computed(self, (*query.shape[:3], value.shape[3]))
        return result, scores if is_asked else host().unknown("attention scores that were not asked for")

    def call(self, query: Value, value: Value, key: Value = None, **kwargs: Value) -> Value:
        features = (size_along(tensor(query).shape, -1),) if self._output_shape is None else sizes(self._output_shape)
        return _attend(self, (query, value, key), size(self.num_heads), features, kwargs)

    def compute_mask(self, inputs: Value, mask: Value = None) -> Value:
        return flat(mask)[0]


@layers("GroupedQueryAttention GroupQueryAttention")
class GroupedQueryAttention(Layer):
    supports_masking = True

    def __init__(
        self,
        head_dim: Value,
        num_query_heads: Value,
        num_key_value_heads: Value,
        dropout: Value = 0.0,
        use_bias: Value = True,
        *rest: Value,
        **kwargs: Value,
    ) -> None:
        keep(locals())
        windows.must_divide(size(num_query_heads), size(num_key_value_heads), "query heads", "groups")

    def build(self, query_shape: Value = None, value_shape: Value = None, key_shape: Value = None) -> None:
        queries, shared = (
            (size(heads), size(self.head_dim)) for heads in (self.num_query_heads, self.num_key_value_heads)
        )
        _build_projections(self, (query_shape, value_shape, key_shape), [queries, shared, shared], ())

    def call(self, query: Value, value: Value, key: Value = None, **kwargs: Value) -> Value:
        features = (size_along(tensor(query).shape, -1),)
        return _attend(self, (query, value, key), size(self.num_query_heads), features, kwargs)


@layers()
class Attention(Layer):
    supports_masking = True

    def __init__(self, use_scale: Value = False, score_mode: Value = "dot", *rest: Value, **kwargs: Value) -> None:
        keep(locals())

    def build(self, input_shape: Value = None) -> None:
        self.scale = weight(self, present=self.use_scale)
        self.concat_score_weight = weight(self, present=self.score_mode == "concat")
        self.built = True

    def call(self, inputs: Value, mask: Value = None, **kwargs: Value) -> Value:
        parts = [] if isinstance(inputs, Tensor) else [tensor(one) for one in sequence(inputs)]
        if len(parts) not in (2, 3):
            raise Clash(f"{class_name(self)} takes a list of a query, a value and perhaps a key")
        query, value, key = parts[0], parts[1], parts[-1]
        ranks = {len(one.shape) for one in parts if has_rank(one.shape)}
        if len(ranks) > 1 or min(ranks, default=2) < 2:
            raise Unsure
        if not is_symbolic(*parts) and 1 not in (query.shape[-1], key.shape[-1]):
            _must_agree(self, "a query and a key with the same features", query, key, -1)
            _must_agree(self, "a key and a value of one length", key, value, -2)
        leading = last(query.shape, 1)[0]
        result = computed(self, (*leading, size_along(value.shape, -1)))
        if flag(kwargs.get("return_attention_scores", False)):
            return result, computed(self, (*leading, size_along(key.shape, -2)))
        return result

    def compute_mask(self, inputs: Value, mask: Value = None) -> Value:
        return flat(mask)[0]


@layers()
class AdditiveAttention(Attention):
    def __init__(self, use_scale: Value = True, *rest: Value, **kwargs: Value) -> None:
        keep(locals())

    def build(self, input_shape: Value = None) -> None:
        self.scale = weight(self, built_size(sequence(input_shape)[0], -1), present=self.use_scale)
        self.built = True
