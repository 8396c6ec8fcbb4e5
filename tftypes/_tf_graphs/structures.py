"""From protobuf's structured values and signatures to Python values and specs."""

from functools import partial
from typing import Any

from tftypes._objects.calls.structures import BoundedTensorSpec, NamedTupleValue, OpaqueSpec
from tftypes._objects.values import Constant
from tftypes._schema.dtypes import dtype_from_number
from tftypes._specs.shape import TensorShape
from tftypes._specs.structure import flatten
from tftypes._specs.tensor_spec import OptionalSpec, RaggedTensorSpec, SparseTensorSpec, TensorSpec, VariableSpec
from tftypes._specs.type_spec import TypeSpec
from tftypes._tf_graphs.tensors import decode_array, decode_shape, decode_spec
from tftypes._types.dtype_table import ConcreteDType
from tftypes._types.errors import ConversionError, FormatError

MAX_NESTING = 48  # protobuf itself stops at 100 messages, and each level of a structure takes two.

# Older files give only the number.
_SPEC_CLASSES = {
    1: "SparseTensorSpec", 2: "IndexedSlicesSpec", 3: "RaggedTensorSpec", 4: "TensorArraySpec", 5: "DatasetSpec",
    6: "IteratorSpec", 7: "OptionalSpec", 8: "PerReplicaSpec", 9: "VariableSpec", 10: "RowPartitionSpec",
}  # fmt: skip


def decode_structure(proto: Any, depth: int = 0) -> Any:
    if depth > MAX_NESTING:
        raise FormatError(f"a structure is nested over the limit of {MAX_NESTING} levels")
    kind = proto.WhichOneof("kind")
    part: Any = getattr(proto, kind) if kind else None
    match kind:
        case None | "none_value":
            return None
        case "list_value":
            return [decode_structure(item, depth + 1) for item in part.values]
        case "tuple_value":
            return tuple([decode_structure(item, depth + 1) for item in part.values])
        case "dict_value":
            return {key: decode_structure(part.fields[key], depth + 1) for key in sorted(part.fields)}
        case "named_tuple_value":
            return NamedTupleValue(part.name, {at.key: decode_structure(at.value, depth + 1) for at in part.values})
        case "tensor_shape_value":
            return decode_shape(part)
        case "tensor_dtype_value":
            return dtype_from_number(part)
        case "tensor_spec_value":
            return decode_spec(part.shape, part.dtype, part.name)
        case "bounded_tensor_spec_value":
            spec = decode_spec(part.shape, part.dtype, part.name)
            return BoundedTensorSpec(spec, decode_constant(part.minimum), decode_constant(part.maximum))
        case "type_spec_value":
            return _type_spec(part, depth)
        case "tensor_value" | "numpy_value":
            return decode_constant(part)
    return part


def decode_constant(proto: Any) -> Constant:
    sizes = tuple(decode_shape(proto.tensor_shape).as_list()) if not proto.tensor_shape.unknown_rank else ()
    return Constant._deferred(dtype_from_number(proto.dtype), sizes, partial(decode_array, proto))


def _type_spec(proto: Any, depth: int) -> TypeSpec:
    name = _SPEC_CLASSES.get(proto.type_spec_class) or proto.type_spec_class_name or "TypeSpec"
    state = decode_structure(proto.type_state, depth + 1)
    try:
        match name, state:
            case "SparseTensorSpec", (TensorShape() as shape, ConcreteDType() as dtype):
                return SparseTensorSpec(shape, dtype)
            case "RaggedTensorSpec", (TensorShape() as shape, ConcreteDType() as dtype, int(rank), ConcreteDType()):
                return RaggedTensorSpec(shape, dtype, rank, state[3])
            case "VariableSpec", (TensorShape() as shape, ConcreteDType() as dtype, bool(trainable), *_):
                return VariableSpec(shape, dtype, trainable)
            case "OptionalSpec", (element,) if all(isinstance(leaf, TypeSpec) for _, leaf in flatten(element)):
                return OptionalSpec(element)
    except ConversionError as error:
        raise FormatError(f"a {name} is not valid: {error}") from None
    return OpaqueSpec(name, state)


def decode_tensor_info(proto: Any) -> TypeSpec:
    """The spec of one input or output of a signature."""
    if proto.HasField("composite_tensor"):
        return _type_spec(proto.composite_tensor.type_spec, 0)
    # Signatures that were put together by hand often name a tensor and say no more.
    shape = decode_shape(proto.tensor_shape) if proto.HasField("tensor_shape") else None
    dtype = dtype_from_number(proto.dtype) if proto.dtype else None
    return SparseTensorSpec(shape, dtype) if proto.HasField("coo_sparse") else TensorSpec(shape, dtype)


def tensor_names(proto: Any) -> list[str]:
    """The tensors of the graph that make up one input or output of a signature."""
    names, pending = [], [proto]
    for info in pending:
        if info.HasField("composite_tensor"):
            pending += info.composite_tensor.components
        elif info.HasField("coo_sparse"):
            sparse = info.coo_sparse
            names += [sparse.indices_tensor_name, sparse.values_tensor_name, sparse.dense_shape_tensor_name]
        else:
            names.append(info.name)
    return names


def flat_inputs(definition: Any) -> dict[str, Any]:
    """The dense tensors that a loaded TF1 signature takes, under the keywords that TensorFlow gives them."""
    found: dict[str, Any] = {}
    for name in sorted(definition.inputs):
        info = definition.inputs[name]
        spec = decode_tensor_info(info)
        if isinstance(spec, SparseTensorSpec):
            found[f"{name}_indices"] = TensorSpec((None, spec.shape.rank), "int64")
            found[f"{name}_values"] = TensorSpec((None,), spec.dtype)
            found[f"{name}_dense_shape"] = TensorSpec((spec.shape.rank,), "int64")
        elif info.HasField("composite_tensor"):
            parts = enumerate(info.composite_tensor.components)
            found |= {f"{name}_component_{at}": decode_tensor_info(part) for at, part in parts}
        else:
            found[name] = spec
    return found
