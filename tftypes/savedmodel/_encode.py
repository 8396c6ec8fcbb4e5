"""From a captured graph of variables, constants and assets to the two messages that TensorFlow loads it from."""

from collections.abc import Mapping, Sequence
from typing import Any

from tftypes._objects.graph.contents import Contents
from tftypes._objects.graph.nodes import AssetNode, ConstantNode, Node, UserObjectNode, VariableNode
from tftypes._objects.graph.paths import Paths
from tftypes._schema import load
from tftypes._schema.dtypes import number_of_dtype
from tftypes._tf_graphs.tensors import encode_array, encode_shape
from tftypes._weights.host import naming
from tftypes._weights.keys import VALUE_NAME


def encode_model(graph: Contents, asset_names: Sequence[str]) -> Any:
    model = load("saved_model").SavedModel(saved_model_schema_version=1)
    meta = model.meta_graphs.add(meta_info_def={"tags": ["serve"]})
    for name in asset_names:
        meta.asset_file_def.add(filename=name)
    paths = Paths(graph.nodes)
    for node_id, node in enumerate(graph.nodes):
        with naming(paths.text(node_id)):
            kind = _kind(node)
        proto = meta.object_graph_def.nodes.add(
            **_links(node),
            **kind,
            dependencies=_edges(node.dependencies),
            registered_name=node.registered_name,
            registered_saver=node.registered_saver,
        )
        if node.user_state:
            proto.serialized_user_proto.type_url, proto.serialized_user_proto.value = node.user_state
        if isinstance(node, ConstantNode):
            value = graph.values[node_id]
            operation = meta.graph_def.node.add(name=node.operation, op="Const")
            with naming(paths.text(node_id)):
                operation.attr["dtype"].type = number_of_dtype(value.dtype)
                tensor = load("tensor").TensorProto(**encode_array(value.__array__(), value.dtype))
            operation.attr["value"].tensor.CopyFrom(tensor)
    return model


def encode_checkpoint_graph(graph: Contents, keys: Mapping[int, str]) -> bytes:
    """`keys` has the checkpoint key of each variable."""
    stored = load("object_graph").TrackableObjectGraph()
    for node_id, node in enumerate(graph.nodes):
        proto = stored.nodes.add(**_links(node))
        if isinstance(node, VariableNode):
            proto.attributes.add(name=VALUE_NAME, full_name=node.name, checkpoint_key=keys[node_id])
        if node.registered_saver:
            proto.registered_saver.name = node.registered_saver
            proto.registered_saver.object_name = graph.saver_keys[node_id]
    return bytes(stored.SerializeToString())


def _links(node: Node) -> dict[str, Any]:
    slots = [
        {"original_variable_node_id": variable, "slot_name": name, "slot_variable_node_id": slot}
        for variable, name, slot in node.slot_variables
    ]
    return {"children": _edges(node.children), "slot_variables": slots}


def _edges(edges: Mapping[str, int]) -> list[dict[str, Any]]:
    return [{"local_name": name, "node_id": node_id} for name, node_id in edges.items()]


def _kind(node: Node) -> dict[str, Any]:
    fields: dict[str, Any]
    if isinstance(node, VariableNode):
        shape, dtype = encode_shape(node.shape), number_of_dtype(node.dtype)
        fields = {"dtype": dtype, "shape": shape, "trainable": node.trainable, "name": node.name}
    elif isinstance(node, AssetNode):
        fields = {"asset_file_def_index": node.index}
    elif isinstance(node, ConstantNode):
        fields = {"operation": node.operation}
    else:
        assert isinstance(node, UserObjectNode)
        fields = {"identifier": node.identifier, "version": node.version._asdict()}
    return {node.kind: fields}
