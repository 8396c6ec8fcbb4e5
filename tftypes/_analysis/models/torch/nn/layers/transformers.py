"""Attention with several heads, and the transformer's parts."""

from tftypes._analysis.host import host
from tftypes._analysis.models.reading import size
from tftypes._analysis.models.table import lookup
from tftypes._analysis.models.torch.common import asked_dtype, default_float, tensor
from tftypes._analysis.models.torch.nn.containers import ModuleList, chain
from tftypes._analysis.models.torch.nn.functional import attention
from tftypes._analysis.models.torch.nn.layers.defining import keep, nothing
from tftypes._analysis.models.torch.nn.layers.linear import OUTPUT_PROJECTION, Linear
from tftypes._analysis.models.torch.nn.layers.norms import LayerNorm
from tftypes._analysis.models.torch.nn.members import invoke
from tftypes._analysis.models.torch.nn.module import NN, Module
from tftypes._analysis.models.torch.nn.operands import int_value, made, truth
from tftypes._analysis.models.torch.nn.parameters import only_if, parameter, weights_dtype
from tftypes._analysis.rules import windows
from tftypes._analysis.shapes import Unsure, with_rank
from tftypes._analysis.values import MISSING, Gap, Native, StaticMethod, Tensor, Unknown, Value
from tftypes._sizes import add, floor_divide, multiply

_MAX_LAYERS = 256


@NN()
class MultiheadAttention(Module):
    _reset_parameters = nothing

    def __init__(
        self,
        embed_dim: Value,
        num_heads: Value,
        dropout: Value = 0.0,
        bias: Value = True,
        add_bias_kv: Value = False,
        add_zero_attn: Value = False,
        kdim: Value = None,
        vdim: Value = None,
        batch_first: Value = False,
        device: Value = None,
        dtype: Value = None,
    ) -> None:
        width, kind = size(embed_dim), weights_dtype(dtype)
        windows.must_divide(width, size(num_heads), "features", "heads")
        keep({"self": self}, embed_dim=embed_dim, num_heads=num_heads, dropout=dropout, batch_first=batch_first)
        self.kdim, self.vdim = (embed_dim if one is None else one for one in (kdim, vdim))
        self.head_dim = int_value(floor_divide(width, size(num_heads)), embed_dim, num_heads)
        is_joint = all(one is None or (width is not None and size(one) == width) for one in (kdim, vdim))
        self._qkv_same_embed_dim, self.add_zero_attn = is_joint, add_zero_attn
        self.q_proj_weight, self.k_proj_weight, self.v_proj_weight = (
            None if is_joint else parameter((width, size(one)), kind) for one in (embed_dim, self.kdim, self.vdim)
        )
        self.in_proj_weight = parameter((multiply(3, width), width), kind) if is_joint else None
        self.in_proj_bias = only_if(bias, parameter((multiply(3, width),), kind))
        self.out_proj: Value = OUTPUT_PROJECTION(embed_dim, embed_dim, bias, device, dtype)
        self.bias_k, self.bias_v = (only_if(add_bias_kv, parameter((1, 1, width), kind)) for _ in range(2))

    def forward(
        self,
        query: Value,
        key: Value,
        value: Value,
        key_padding_mask: Value = None,
        need_weights: Value = True,
        attn_mask: Value = None,
        average_attn_weights: Value = True,
        is_causal: Value = False,
    ) -> Value:
        weight = self.out_proj.weight if isinstance(self.out_proj, Linear) else Unknown()
        return attention.attend(
            (query, key, value),
            (size(self.embed_dim), size(self.kdim), size(self.vdim)),
            size(self.num_heads),
            weight,
            with_rank(tensor(weight).shape, 2, "the weight")[0],
            batch_first=truth(self.batch_first),
            extra_keys=add(attention.count_if(self.bias_k), attention.count_if(self.add_zero_attn)),
            key_padding_mask=key_padding_mask,
            # The hint lets torch skip the mask.
            attn_mask=attn_mask if is_causal is False or need_weights is True else None,
            need_weights=need_weights,
            average=average_attn_weights,
        )


def _residual(self: Module, x: Value, norm: Value, block: str, *arguments: Value) -> Value:
    current = host()
    if truth(self.norm_first):
        return current.operate("+", x, invoke(self, block, current.call(norm, x), *arguments))
    return current.call(norm, current.operate("+", x, invoke(self, block, x, *arguments)))


def _attended(part: Value, x: Value, memory: Value, mask: Value, padding: Value, is_causal: Value) -> Value:
    settings = {"attn_mask": mask, "key_padding_mask": padding, "need_weights": False, "is_causal": is_causal}
    return host().item(host().call(part, x, memory, memory, **settings), 0)


def _self_attention(
    self: Module, x: Value, attn_mask: Value, key_padding_mask: Value, is_causal: Value = False
) -> Value:
    return _attended(self.self_attn, x, x, attn_mask, key_padding_mask, is_causal)


def _feed_forward(self: Module, x: Value) -> Value:
    return chain((self.linear1, self.activation, self.dropout, self.linear2), x, host().call)


def _layer_constructor(*attentions: str) -> Value:
    def set_up(
        self: Module,
        d_model: Value,
        nhead: Value,
        dim_feedforward: Value = 2048,
        dropout: Value = 0.1,
        activation: Value = "relu",
        layer_norm_eps: Value = 1e-5,
        batch_first: Value = False,
        norm_first: Value = False,
        bias: Value = True,
        device: Value = None,
        dtype: Value = None,
    ) -> None:
        shared, drop = {"bias": bias, "device": device, "dtype": dtype}, lookup("torch.nn.Dropout")
        keep({"self": self}, norm_first=norm_first)
        for name in attentions:
            setattr(self, name, MultiheadAttention(d_model, nhead, dropout, batch_first=batch_first, **shared))
        self.linear1 = Linear(d_model, dim_feedforward, **shared)
        self.dropout = drop(dropout)
        self.linear2 = Linear(dim_feedforward, d_model, **shared)
        steps = range(1, len(attentions) + 2)
        self.__dict__.update({f"norm{step}": LayerNorm(d_model, layer_norm_eps, **shared) for step in steps})
        self.__dict__.update({f"dropout{step}": drop(dropout) for step in steps})
        self.activation = _get_activation_fn(activation) if activation in ("relu", "gelu") else activation

    return set_up


@NN()
class TransformerEncoderLayer(Module):
    __init__, _sa_block, _ff_block = _layer_constructor("self_attn"), _self_attention, _feed_forward

    @property
    def activation_relu_or_gelu(self) -> Value:
        return host().unknown("the kind of a layer's activation", kind="int")

    def forward(
        self, src: Value, src_mask: Value = None, src_key_padding_mask: Value = None, is_causal: Value = False
    ) -> Value:
        x = _residual(self, src, self.norm1, "_sa_block", src_mask, src_key_padding_mask, is_causal)
        return _residual(self, x, self.norm2, "_ff_block")


@NN()
class TransformerDecoderLayer(Module):
    __init__, _sa_block, _ff_block = _layer_constructor("self_attn", "multihead_attn"), _self_attention, _feed_forward

    def _mha_block(
        self, x: Value, mem: Value, attn_mask: Value, key_padding_mask: Value, is_causal: Value = False
    ) -> Value:
        return _attended(self.multihead_attn, x, mem, attn_mask, key_padding_mask, is_causal)

    def forward(
        self,
        tgt: Value,
        memory: Value,
        tgt_mask: Value = None,
        memory_mask: Value = None,
        tgt_key_padding_mask: Value = None,
        memory_key_padding_mask: Value = None,
        tgt_is_causal: Value = False,
        memory_is_causal: Value = False,
    ) -> Value:
        x = _residual(self, tgt, self.norm1, "_sa_block", tgt_mask, tgt_key_padding_mask, tgt_is_causal)
        x = _residual(self, x, self.norm2, "_mha_block", memory, memory_mask, memory_key_padding_mask, memory_is_causal)
        return _residual(self, x, self.norm3, "_ff_block")


@NN()
def _get_clones(module: Value, N: Value) -> Value:
    copy = lookup("copy.deepcopy")
    if copy is MISSING:
        raise Unsure
    if isinstance(N, int) and N <= _MAX_LAYERS:
        return ModuleList([host().call(copy, module) for _ in range(N)])
    return ModuleList([Gap(host().call(copy, module), size(N))])


@NN()
def _get_activation_fn(activation: Value) -> Value:
    return lookup(f"torch.nn.functional.{'gelu' if activation == 'gelu' else 'relu'}")


def _through(self: Module, x: Value, *arguments: Value, **keywords: Value) -> Value:
    current = host()
    x = chain(current.iterate(self.layers), x, lambda part, before: current.call(part, before, *arguments, **keywords))
    return x if self.norm is None else current.call(self.norm, x)


@NN()
class TransformerEncoder(Module):
    def __init__(
        self,
        encoder_layer: Value,
        num_layers: Value,
        norm: Value = None,
        enable_nested_tensor: Value = True,
        mask_check: Value = True,
    ) -> None:
        keep({"self": self}, layers=_get_clones(encoder_layer, num_layers), num_layers=num_layers, norm=norm)
        self.enable_nested_tensor, self.mask_check = enable_nested_tensor, mask_check
        self.use_nested_tensor = host().unknown("whether an encoder uses nested tensors", kind="bool")

    def forward(
        self, src: Value, mask: Value = None, src_key_padding_mask: Value = None, is_causal: Value = None
    ) -> Value:
        return _through(
            self, src, src_mask=mask, is_causal=is_causal or False, src_key_padding_mask=src_key_padding_mask
        )


@NN()
class TransformerDecoder(Module):
    def __init__(self, decoder_layer: Value, num_layers: Value, norm: Value = None) -> None:
        keep({"self": self}, layers=_get_clones(decoder_layer, num_layers), num_layers=num_layers, norm=norm)

    def forward(
        self,
        tgt: Value,
        memory: Value,
        tgt_mask: Value = None,
        memory_mask: Value = None,
        tgt_key_padding_mask: Value = None,
        memory_key_padding_mask: Value = None,
        tgt_is_causal: Value = None,
        memory_is_causal: Value = False,
    ) -> Value:
        masks = {name: one for name, one in locals().items() if name.endswith("mask")}
        return _through(
            self, tgt, memory, **masks, tgt_is_causal=tgt_is_causal or False, memory_is_causal=memory_is_causal
        )


@NN("_generate_square_subsequent_mask")
def _causal_mask(sz: Value, device: Value = None, dtype: Value = None) -> Tensor:
    return made((size(sz), size(sz)), asked_dtype(dtype, default_float()))


@NN()
class Transformer(Module):
    _reset_parameters = nothing
    generate_square_subsequent_mask = StaticMethod(Native(_causal_mask, "torch.nn.generate_square_subsequent_mask"))

    def __init__(
        self,
        d_model: Value = 512,
        nhead: Value = 8,
        num_encoder_layers: Value = 6,
        num_decoder_layers: Value = 6,
        dim_feedforward: Value = 2048,
        dropout: Value = 0.1,
        activation: Value = "relu",
        custom_encoder: Value = None,
        custom_decoder: Value = None,
        layer_norm_eps: Value = 1e-5,
        batch_first: Value = False,
        norm_first: Value = False,
        bias: Value = True,
        device: Value = None,
        dtype: Value = None,
    ) -> None:
        def stack(whole: type[Module], part: type[Module], count: Value) -> Module:
            settings = dim_feedforward, dropout, activation, layer_norm_eps, batch_first, norm_first
            norm = LayerNorm(d_model, layer_norm_eps, True, bias, device, dtype)
            return whole(part(d_model, nhead, *settings, bias, device, dtype), count, norm)

        if custom_encoder is None:
            custom_encoder = stack(TransformerEncoder, TransformerEncoderLayer, num_encoder_layers)
        if custom_decoder is None:
            custom_decoder = stack(TransformerDecoder, TransformerDecoderLayer, num_decoder_layers)
        keep({"self": self}, d_model=d_model, nhead=nhead, batch_first=batch_first)
        self.encoder, self.decoder = custom_encoder, custom_decoder

    def forward(
        self,
        src: Value,
        tgt: Value,
        src_mask: Value = None,
        tgt_mask: Value = None,
        memory_mask: Value = None,
        src_key_padding_mask: Value = None,
        tgt_key_padding_mask: Value = None,
        memory_key_padding_mask: Value = None,
        src_is_causal: Value = None,
        tgt_is_causal: Value = None,
        memory_is_causal: Value = False,
    ) -> Value:
        rest = {name: one for name, one in locals().items() if name.startswith(("tgt_", "memory_"))}
        masks = {"mask": src_mask, "src_key_padding_mask": src_key_padding_mask, "is_causal": src_is_causal}
        return host().call(self.decoder, tgt, host().call(self.encoder, src, **masks), **rest)
