"""What few models call: quantized and sparse tensors, copies of views, and operations on lists of tensors."""

from tftypes._analysis.host import host
from tftypes._analysis.models import reading
from tftypes._analysis.models.table import lookup
from tftypes._analysis.models.torch.common import asked_dtype, tensor
from tftypes._analysis.models.torch.creation import filled, from_data
from tftypes._analysis.models.torch.elementwise import shape_of
from tftypes._analysis.models.torch.homes import COPIES, LIST_WRITERS
from tftypes._analysis.models.torch.numbers import made
from tftypes._analysis.models.torch.promotion import inexact, summed
from tftypes._analysis.models.torch.reductions import norm
from tftypes._analysis.models.torch.rows import BOTH, METHOD, TORCH, Row
from tftypes._analysis.models.torch.selecting import patched
from tftypes._analysis.rules import dtypes, layout, parts
from tftypes._analysis.shapes import Unsure, locate, must_broadcast_to, ranked, with_rank
from tftypes._analysis.values import Gap, Tensor, Value, has_gap

TORCH("fake_quantize_per_tensor_affine fake_quantize_per_channel_affine")(patched)


@TORCH()
def quantize_per_tensor(input: Value, scale: Value, zero_point: Value, dtype: Value) -> Tensor:
    return made(tensor(input).shape, asked_dtype(dtype, None))


@BOTH()
def dequantize(tensors: Value) -> Tensor:
    return made(tensor(tensors).shape, "float32")


@TORCH()
def sparse_coo_tensor(indices: Value, values: Value, size: Value, *, dtype: Value = None, **options: Value) -> Tensor:
    return made(reading.sizes(size), asked_dtype(dtype, from_data(values).dtype))


@METHOD()
def new_empty_strided(input: Value, size: Value, stride: Value, *, dtype: Value = None, **options: Value) -> Tensor:
    return filled(reading.sizes(size), asked_dtype(dtype, tensor(input).dtype))


@TORCH()
def embedding(weight: Value, indices: Value, *settings: Value, **named_settings: Value) -> Tensor:
    return tensor(weight).like(parts.take(with_rank(tensor(weight).shape, 2, "the weight"), tensor(indices).shape, 0))


@TORCH()
def vander(x: Value, N: Value = None, increasing: Value = False) -> Tensor:
    (length,) = with_rank(tensor(x).shape, 1)
    return made((length, length if N is None else reading.size(N)), summed(tensor(x).dtype))


@TORCH()
def gradient(input: Value, *, spacing: Value = None, dim: Value = None, edge_order: Value = 1) -> Value:
    x = tensor(input)
    dtype = inexact(x.dtype) if spacing is None or isinstance(spacing, (int, float)) else None
    return tuple(made(x.shape, dtype) for _ in (ranked(x.shape) if dim is None else reading.axes(dim) or ()))


@TORCH("frobenius_norm")
def frobenius_norm(input: Value, dim: Value, keepdim: Value = False) -> Tensor:
    return norm(input, 2, dim, keepdim)


@TORCH()
def norm_except_dim(v: Value, pow: Value = 2, dim: Value = 0) -> Tensor:
    x, axis = tensor(v), reading.integer(dim)
    if not x.shape:
        raise Unsure
    kept = locate(x.shape, axis)
    if axis < -1:
        raise Unsure
    shape = layout.only_axis(ranked(x.shape), kept)
    return made(() if axis == -1 else shape, dtypes.real_part(x.dtype))


@BOTH()
def is_same_size(input: Value, other: Value) -> Value:
    return host().operate("==", *[host().attribute(one, "shape") for one in (input, other)])


def _copy_of(method: str) -> Row:
    def copy(input: Value, *arguments: Value, **keywords: Value) -> Value:
        x = tensor(input)
        return lookup(f"torch.Tensor.{method}").function(x.like(x.shape), *arguments, **keywords)

    return copy


for _name in COPIES.split():
    TORCH(_name)(_copy_of(_name.removesuffix("_copy")))


def _write_to_each(tensors: Value, *arguments: Value, **keywords: Value) -> Value:
    for item in host().iterate(tensors):
        tensor(item.item if type(item) is Gap else item).overwrite()
    for others in arguments:
        if isinstance(others, (tuple, list)) and not has_gap((*others, *host().iterate(tensors))):
            for x, other in zip(host().iterate(tensors), others, strict=False):
                must_broadcast_to(shape_of(other), tensor(x).shape)
    return tensors


TORCH.set(LIST_WRITERS, _write_to_each)
