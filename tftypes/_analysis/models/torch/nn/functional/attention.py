"""Attention."""

from tftypes._analysis.host import host
from tftypes._analysis.models.reading import flag, size
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.torch.common import tensor
from tftypes._analysis.models.torch.nn.operands import (
    FUNCTIONAL,
    floating,
    made,
    must_have_rank,
    must_have_shape,
    shared_dtype,
    takes,
    truth,
)
from tftypes._analysis.models.torch.nn.parameters import only_if
from tftypes._analysis.rules import dtypes, windows
from tftypes._analysis.shapes import (
    ANY_AXES,
    UNKNOWN,
    Clash,
    Shape,
    broadcast,
    has_rank,
    last,
    must_broadcast_to,
    with_rank,
)
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import Dim, add, multiply, shape_text

_SDPA = "scaled_dot_product_attention"
_HEADS = "MultiheadAttention"


def _must_be_mask(name: str, mask: Value, query: Tensor) -> None:
    if isinstance(mask, Tensor) and dtypes.kind(mask.dtype) == "int":
        raise Clash(f"{name} takes a mask of bools or floats, but got {mask}", about_dtype=True)
    # An encoder or a decoder drops a mask whose values it finds causal, whatever its dtype.
    if name == _SDPA and isinstance(mask, Tensor) and (mask.dtype, query.dtype) == ("float64", "float32"):
        raise Clash(f"{name} is given the mask {mask}, but the query is {query}", about_dtype=True)


def _with_heads_of(query: Shape, lead: Shape) -> Shape:
    """Each head of the keys serves a group of the queries' heads."""
    rest, (heads,) = last(lead, 1, "the keys' leading axes")
    wanted = last(query, 1, "the queries' leading axes")[1][0]
    windows.must_divide(wanted, heads, "query heads", "groups")
    return (*rest, wanted)


@FUNCTIONAL()
def scaled_dot_product_attention(
    query: Value,
    key: Value,
    value: Value,
    attn_mask: Value = None,
    dropout_p: Value = 0.0,
    is_causal: Value = False,
    scale: Value = None,
    enable_gqa: Value = False,
) -> Tensor:
    q, k, v = tensor(query), tensor(key), tensor(value)
    q_lead, (length, width) = last(q.shape, 2, "the query")
    k_lead, (source, k_width) = last(k.shape, 2, "the key")
    v_lead, (v_source, v_width) = last(v.shape, 2, "the value")
    takes(_SDPA, width, "features, as in the query", k, k_width, "the key")
    source = takes(_SDPA, source, "positions, as in the key", v, v_source, "the value")
    grouped = truth(enable_gqa)
    if grouped:
        k_lead, v_lead = _with_heads_of(q_lead, k_lead), _with_heads_of(q_lead, v_lead)
    elif grouped is None:
        k_lead, v_lead = [(*lead[:-1], None) if lead and has_rank(lead) else lead for lead in (k_lead, v_lead)]
    complaint = f"the leading axes of the query {q}, the key {k} and the value {v} do not broadcast"
    lead = broadcast(q_lead, k_lead, complaint)
    if isinstance(attn_mask, Tensor):
        scores = (*lead, length, source)
        must_broadcast_to(attn_mask.shape, scores, f"the mask {attn_mask} does not fit scores of {shape_text(scores)}")
        _must_be_mask(_SDPA, attn_mask, q)
    floating(_SDPA, q)
    dtype = shared_dtype(_SDPA, q, k, v, what="keys or values")
    return made((*broadcast(lead, v_lead, complaint), length, v_width), dtype)


def attend(
    inputs: tuple[Value, Value, Value],
    widths: tuple[Dim, Dim, Dim],
    heads: Dim,
    weight: Value,
    outputs: Dim,
    *,
    batch_first: bool | None,
    extra_keys: Dim,
    key_padding_mask: Value,
    attn_mask: Value,
    need_weights: Value,
    average: Value,
) -> tuple[Value, Value]:
    """Attention with several heads, between projections. `widths` are those of the queries, keys and values."""
    q, k, v = tensors = tuple(map(tensor, inputs))
    names = ("the query", "the key", "the value")
    shapes = [must_have_rank(_HEADS, x, 2, 3, called=name) for x, name in zip(tensors, names, strict=True)]
    for x, name, width in zip(tensors, names, widths, strict=True):
        takes(_HEADS, width, "features", x, last(x.shape, 1)[1][0], name)
        shared_dtype(_HEADS, x, weight)
    dtype = shared_dtype(_HEADS, q, weight)
    _must_be_mask(_HEADS, attn_mask, q)
    _must_be_mask(_HEADS, key_padding_mask, q)
    rank = next((len(shape) for shape in shapes if has_rank(shape)), None)
    if rank is None or (batch_first is None and rank == 3):
        return made((*last(q.shape, 1)[0], outputs), dtype), only_if(need_weights, made(UNKNOWN, dtype))
    q_sizes, k_sizes, v_sizes = [with_rank(x.shape, rank, name) for x, name in zip(tensors, names, strict=True)]
    time = int(rank == 3 and bool(batch_first))
    source = takes(_HEADS, k_sizes[time], "positions, as in the key", v, v_sizes[time], "the value")
    batch: tuple[Dim, ...] = ()
    if rank == 3:
        count = takes(_HEADS, q_sizes[1 - time], "samples, as in the query", k, k_sizes[1 - time], "the key")
        batch = (takes(_HEADS, count, "samples, as in the query", v, v_sizes[1 - time], "the value"),)
    length = q_sizes[time]
    must_have_shape(_HEADS, "a key_padding_mask", key_padding_mask, (*batch, source))
    if isinstance(attn_mask, Tensor) and has_rank(shape := must_have_rank(_HEADS, attn_mask, 2, 3, called="the mask")):
        stacked = (multiply(batch[0] if batch else 1, heads),) if len(shape) == 3 else ()
        must_have_shape(_HEADS, "an attn_mask", attn_mask, (*stacked, length, source))
    middle: Shape = {True: (), False: (heads,), None: (ANY_AXES,)}[truth(average)]
    scores = made((*batch, *middle, length, add(source, extra_keys)), dtype)
    lead = (*batch, length) if time else (length, *batch)
    return made((*lead, outputs), dtype), only_if(need_weights, scores)


def count_if(condition: Value) -> Dim:
    """1 for a tensor or a true value."""
    holds = True if isinstance(condition, Tensor) else truth(condition)
    return None if holds is None else int(holds)


def columns(weight: Value) -> Dim:
    return with_rank(tensor(weight).shape, 2, "the weight")[1]


@FUNCTIONAL()
def multi_head_attention_forward(
    query: Value,
    key: Value,
    value: Value,
    embed_dim_to_check: Value,
    num_heads: Value,
    in_proj_weight: Value,
    in_proj_bias: Value,
    bias_k: Value,
    bias_v: Value,
    add_zero_attn: Value,
    dropout_p: Value,
    out_proj_weight: Value,
    out_proj_bias: Value,
    training: Value = True,
    key_padding_mask: Value = None,
    need_weights: Value = True,
    attn_mask: Value = None,
    use_separate_proj_weight: Value = False,
    q_proj_weight: Value = None,
    k_proj_weight: Value = None,
    v_proj_weight: Value = None,
    static_k: Value = None,
    static_v: Value = None,
    average_attn_weights: Value = True,
    is_causal: Value = False,
) -> Value:
    width, separate = size(embed_dim_to_check), truth(use_separate_proj_weight)
    windows.must_divide(width, size(num_heads), "features", "heads")
    others = (width, width) if separate is False else (None, None)
    if separate:
        others = columns(k_proj_weight), columns(v_proj_weight)
    is_static = static_k is not None or static_v is not None
    return attend(
        (query, key, value),
        (width, *others),
        size(num_heads),
        out_proj_weight,
        with_rank(tensor(out_proj_weight).shape, 2, "the weight")[0],
        batch_first=False,
        extra_keys=None if is_static else add(count_if(bias_k), count_if(add_zero_attn)),
        key_padding_mask=None if is_static else key_padding_mask,
        attn_mask=None if is_static else attn_mask,
        need_weights=need_weights,
        average=average_attn_weights,
    )


@Names("torch.nn.attention.flex_attention")()
def flex_attention(
    query: Value,
    key: Value,
    value: Value,
    score_mod: Value = None,
    block_mask: Value = None,
    scale: Value = None,
    enable_gqa: Value = False,
    return_lse: Value = False,
    kernel_options: Value = None,
) -> Value:
    for one in (query, key, value):
        must_have_rank("flex_attention", tensor(one), 4, called="an input")
    output = scaled_dot_product_attention(query, key, value, enable_gqa=enable_gqa)
    return (output, made(output.shape[:-1], None)) if flag(return_lse) else output


@Names("torch.nn.attention.flex_attention")("create_block_mask create_mask")
def create_block_mask(mask_mod: Value, *sizes: Value, **options: Value) -> Value:
    """It maps the function over all positions, so that sees single indices."""
    host().call(mask_mod, *[Tensor((), "int64", "torch") for _ in range(4)])
    return host().unknown("a mask of flex_attention")
