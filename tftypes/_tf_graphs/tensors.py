"""Between protobuf's shapes and tensors and ours. Only a tensor's values need numpy."""

import math
from typing import TYPE_CHECKING, Any

from tftypes._schema.dtypes import dtype_from_number, number_of_dtype, numpy_dtype
from tftypes._schema.varints import read_varint
from tftypes._slices.outlines import MAX_RANK
from tftypes._specs.shape import TensorShape
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._types.dtype_table import ConcreteDType
from tftypes._types.errors import FormatError

if TYPE_CHECKING:
    import numpy as np

MAX_ELEMENTS = 2**63 - 1  # TensorFlow's own limit.
# A few bytes can stand for a tensor of any size, by leaving out the elements that repeat.
MAX_EXPANDED_BYTES = 2**28

_LISTS = {
    "float32": "float_val", "float64": "double_val", "int64": "int64_val", "uint32": "uint32_val",
    "uint64": "uint64_val", "bool": "bool_val", "string": "string_val", "float16": "half_val", "bfloat16": "half_val",
    "complex64": "scomplex_val", "complex128": "dcomplex_val",
}  # fmt: skip


def decode_shape(proto: Any) -> TensorShape:
    if proto.unknown_rank:
        return TensorShape(None)
    if len(proto.dim) > MAX_RANK:
        raise FormatError(f"a shape has {len(proto.dim):,} axes, over the limit of {MAX_RANK}")
    sizes = [None if dim.size < 0 else dim.size for dim in proto.dim]
    if math.prod(size or 0 for size in sizes) > MAX_ELEMENTS:
        raise FormatError(f"a shape has over the limit of {MAX_ELEMENTS:,} elements")
    return TensorShape(sizes)


def encode_shape(shape: TensorShape) -> dict[str, Any]:
    if shape.rank is None:
        return {"unknown_rank": True}
    return {"dim": [{"size": -1 if size is None else size} for size in shape.as_list()]}


def decode_spec(shape: Any, dtype: int, name: str = "") -> TensorSpec:
    return TensorSpec(decode_shape(shape), dtype_from_number(dtype), name or None)


def decode_array(proto: Any) -> "np.ndarray[Any, Any]":
    """The value of a TensorProto. It may be read-only."""
    import numpy as np

    dtype = dtype_from_number(proto.dtype)
    sizes = [dim.size for dim in proto.tensor_shape.dim]
    count, stored = math.prod(sizes[:MAX_RANK]), numpy_dtype(dtype)
    try:
        if proto.tensor_shape.unknown_rank or min(sizes, default=0) < 0:
            raise ValueError("its shape is not fully known")
        if content := proto.tensor_content:
            flat = _strings(content, count) if dtype.name == "string" else np.frombuffer(content, stored)
            return flat.reshape(sizes)
        flat = _listed(proto, dtype)
        if len(flat) < count:
            if count * stored.itemsize > MAX_EXPANDED_BYTES:
                raise ValueError(f"its repeated last element would fill over the limit of {MAX_EXPANDED_BYTES:,} bytes")
            blank = np.array([b""], object) if dtype.name == "string" else np.zeros(1, stored)
            flat = np.concatenate([flat, (flat[-1:] if len(flat) else blank).repeat(count - len(flat))])
        return flat.reshape(sizes)
    except (ValueError, OverflowError) as error:
        raise FormatError(f"a constant of dtype {dtype} cannot be read: {error}") from None


def _listed(proto: Any, dtype: ConcreteDType) -> "np.ndarray[Any, Any]":
    import numpy as np

    stored = numpy_dtype(dtype)
    if dtype.name.startswith(("float8", "float4")):
        return np.frombuffer(proto.float8_val, stored)
    field = _LISTS.get(dtype.name, "int_val")
    values = list(getattr(proto, field))
    if field == "half_val":
        return np.array(values).astype(np.uint16).view(stored)
    if dtype.kind == "complex":
        return np.array(values, f"f{stored.itemsize // 2}").view(stored)
    return np.array(values, np.int32).astype(stored) if field == "int_val" else np.array(values, stored)


def _strings(content: bytes, count: int) -> "np.ndarray[Any, Any]":
    """A varint for the length of each string, then all their bytes."""
    import numpy as np

    lengths, at = [], 0
    for _ in range(min(count, len(content))):
        length, at = read_varint(content, at)
        lengths.append(length)
    if len(lengths) < count or at + sum(lengths) != len(content):
        raise ValueError("the lengths of its strings do not add up")
    strings = np.empty(count, object)
    for position, length in enumerate(lengths):
        strings[position] = content[at : at + length]
        at += length
    return strings


def encode_array(array: "np.ndarray[Any, Any]", dtype: ConcreteDType) -> dict[str, Any]:
    """The fields of a TensorProto."""
    fields = {"dtype": number_of_dtype(dtype), "tensor_shape": encode_shape(TensorShape(array.shape))}
    if dtype.name == "string":
        return {**fields, "string_val": [item.encode() if isinstance(item, str) else item for item in array.flat]}
    return {**fields, "tensor_content": array.astype(numpy_dtype(dtype), copy=False).tobytes()}
