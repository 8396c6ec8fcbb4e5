"""From protobuf's object graph to `tftypes.objectgraph`'s records."""

from typing import Any, TypeVar, get_args

from tftypes._objects.calls.structures import NamedTupleValue
from tftypes._objects.graph import nodes as records
from tftypes._objects.graph.nodes import ConcreteFunction, FunctionSpec, Node, Slot, VariableNode
from tftypes._schema.dtypes import dtype_from_number
from tftypes._text import quoted
from tftypes._tf_graphs.structures import MAX_NESTING, decode_structure
from tftypes._tf_graphs.tensors import decode_shape
from tftypes._types.errors import FormatError

_T = TypeVar("_T")

# Whatever describes functions spells out each trace for each function that has it. TensorFlow shares a trace between
# two nodes at most, so only a file made to waste time goes over this multiple of its own size.
MAX_TRACE_REUSE = 32
_FREE_REUSE_BYTES = 2**22

_JIT_COMPILE = {1: True, 2: False}
# In the order of their numbers.
_SYNCHRONIZATIONS = dict(enumerate(get_args(records.Synchronization)))
_AGGREGATIONS = dict(enumerate(get_args(records.Aggregation)))


def decode_nodes(graph: Any, unread_types: frozenset[str]) -> list[Node]:
    nodes = []
    for node_id, proto in enumerate(graph.nodes):
        try:
            node = _kind(proto)
        except FormatError as error:
            raise FormatError(f"node {node_id} of the object graph: {error}") from None
        node.children, node.slot_variables = decode_edges(proto.children), decode_slots(proto.slot_variables)
        node.dependencies = decode_edges(proto.dependencies)
        node.registered_name, node.registered_saver = proto.registered_name, proto.registered_saver
        for name, saveable in sorted(proto.saveable_objects.items()):
            node.saveable_objects[name] = records.SaveableObject(saveable.save_function, saveable.restore_function)
        if proto.HasField("serialized_user_proto"):
            state = proto.serialized_user_proto
            is_unread = state.type_url.rpartition("/")[2] in unread_types
            node.user_state = records.UserState(state.type_url, None if is_unread else state.value)
        nodes.append(node)
    return nodes


def decode_edges(references: Any) -> dict[str, int]:
    return {reference.local_name: reference.node_id for reference in references}


def decode_slots(references: Any) -> tuple[Slot, ...]:
    return tuple(Slot(at.original_variable_node_id, at.slot_name, at.slot_variable_node_id) for at in references)


def decode_traces(graph: Any) -> dict[str, ConcreteFunction]:
    _limit_reuse(graph)
    return {name: _trace(name, graph.concrete_functions[name]) for name in sorted(graph.concrete_functions)}


def _limit_reuse(graph: Any) -> None:
    traces = graph.concrete_functions.items()
    sizes = {
        name: one.canonicalized_input_signature.ByteSize() + one.output_signature.ByteSize() for name, one in traces
    }
    spelt_out = 0
    for node in graph.nodes:
        if node.HasField("function"):
            spec_size = node.function.function_spec.ByteSize()
            spelt_out += sum(sizes.get(name, 0) + spec_size for name in set(node.function.concrete_functions))
        elif node.HasField("bare_concrete_function"):
            spelt_out += sizes.get(node.bare_concrete_function.concrete_function_name, 0)
    if spelt_out > _FREE_REUSE_BYTES and spelt_out > MAX_TRACE_REUSE * graph.ByteSize():
        raise FormatError(f"its functions share their traces over the limit of {MAX_TRACE_REUSE} times")


def _trace(name: str, proto: Any) -> ConcreteFunction:
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = {}
    match decode_structure(proto.canonicalized_input_signature):
        case None:  # A function that was made without tracing Python, such as one pruned from a TF1 graph.
            pass
        case [list() | tuple() as positional, dict() as kwargs]:
            args = tuple(positional)
        case _:
            raise FormatError(f"the inputs of the trace {quoted(name)} are not a pair of arguments and keywords")
    outputs = decode_structure(proto.output_signature)
    return ConcreteFunction(args=args, kwargs=kwargs, outputs=outputs, bound_inputs=tuple(proto.bound_inputs))


def _kind(proto: Any) -> Node:
    kind = proto.WhichOneof("kind")
    part: Any = getattr(proto, kind) if kind else None
    match kind:
        case "user_object":
            version = part.version
            decoded = records.Version(version.producer, version.min_consumer, tuple(version.bad_consumers))
            return records.UserObjectNode(identifier=part.identifier, version=decoded, metadata=part.metadata)
        case "asset":
            return records.AssetNode(index=part.asset_file_def_index)
        case "function":
            names = tuple(part.concrete_functions)
            return records.FunctionNode(concrete_functions=names, function_spec=_function_spec(part))
        case "bare_concrete_function":
            return records.BareConcreteFunctionNode(
                concrete_function=part.concrete_function_name,
                argument_keywords=tuple(part.argument_keywords),
                allowed_positional_arguments=part.allowed_positional_arguments,
                function_spec=_function_spec(part),
            )
        case "variable":
            return _variable(part)
        case "constant":
            return records.ConstantNode(operation=part.operation)
        case "resource":
            return records.ResourceNode(device=part.device)
        case "captured_tensor":
            return records.CapturedTensorNode(name=part.name, concrete_function=part.concrete_function)
    return Node()


def _variable(proto: Any, whole: Any = None, depth: int = 0) -> VariableNode:
    """A component of a distributed variable may leave its dtype and shape to the whole."""
    typed = proto if proto.dtype or whole is None else whole
    if depth > MAX_NESTING:
        raise FormatError(f"a variable's components are nested over the limit of {MAX_NESTING} levels")
    if proto.synchronization not in _SYNCHRONIZATIONS or proto.aggregation not in _AGGREGATIONS:
        raise FormatError("a variable has a synchronization or an aggregation that is not known")
    return VariableNode(
        dtype=dtype_from_number(typed.dtype),
        shape=decode_shape(typed.shape),
        trainable=proto.trainable,
        synchronization=_SYNCHRONIZATIONS[proto.synchronization],
        aggregation=_AGGREGATIONS[proto.aggregation],
        name=proto.name,
        device=proto.device,
        components=tuple(_variable(at, typed, depth + 1) for at in proto.experimental_distributed_variable_components),
    )


def _function_spec(function: Any) -> FunctionSpec | None:
    if not function.HasField("function_spec"):
        return None
    proto = function.function_spec
    fields = _expect(decode_structure(proto.fullargspec), NamedTupleValue, NamedTupleValue("", {})).fields
    return FunctionSpec(
        args=_names(fields.get("args")),
        varargs=_expect(fields.get("varargs"), str, "") or None,
        varkw=_expect(fields.get("varkw"), str, "") or None,
        defaults=_items(fields.get("defaults")),
        kwonlyargs=_names(fields.get("kwonlyargs")),
        kwonlydefaults=_expect(fields.get("kwonlydefaults"), dict, {}),
        annotations=_expect(fields.get("annotations"), dict, {}),
        is_method=proto.is_method,
        input_signature=decode_structure(proto.input_signature),
        jit_compile=_JIT_COMPILE.get(proto.jit_compile),
    )


def _names(value: object) -> tuple[str, ...]:
    return tuple(_expect(name, str, "") for name in _items(value))


def _items(value: object) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list) else _expect(value, tuple, ())


def _expect(value: object, cls: type[_T], if_none: _T) -> _T:
    if value is None:
        return if_none
    if not isinstance(value, cls):
        raise FormatError(f"a function's parameters have a {type(value).__name__} where a {cls.__name__} belongs")
    return value
