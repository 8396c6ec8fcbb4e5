"""An object graph as plain data, for reports."""

from collections.abc import Mapping, Sequence
from typing import Any

from tftypes._objects.calls.parameters import call_text, calls_of
from tftypes._objects.calls.structures import structure_text
from tftypes._objects.graph.nodes import (
    DICT,
    LIST,
    PLAIN,
    SIGNATURES,
    TUPLE,
    AssetNode,
    ConcreteFunction,
    Node,
    UserObjectNode,
    VariableNode,
    trace_names,
    visible_children,
)
from tftypes._objects.graph.paths import Paths
from tftypes._specs.tensor_spec import VariableSpec
from tftypes._text import shortened
from tftypes._weights.keys import is_layer_path

_SORTS = {PLAIN: "object", LIST: "list", TUPLE: "tuple", DICT: "dict", SIGNATURES: "signatures"}


def listed_objects(
    nodes: Sequence[Node], functions: Mapping[str, ConcreteFunction], assets: list[str]
) -> list[dict[str, Any]]:
    paths = Paths(nodes)
    return [
        {
            "id": node_id,
            "kind": node.kind,
            "path": paths.text(node_id),
            "label": node_label(node, assets),
            "children": visible_children(node),
            "slots": [slot._asdict() for slot in node.slot_variables],
            "calls": [call_text(*call) for call in calls_of(node, functions)],
        }
        | ({"name": node.name} if isinstance(node, VariableNode) and is_layer_path(node.name) else {})
        for node_id, node in enumerate(nodes)
    ]


def node_label(node: Node, assets: list[str]) -> str:
    """A few words on what a node is."""
    label = node.kind.replace("bare_", "").replace("_", " ")
    if isinstance(node, VariableNode):
        label = structure_text(VariableSpec(node.shape, node.dtype)) + ("" if node.trainable else ", not trainable")
    elif isinstance(node, UserObjectNode):
        label = _SORTS.get(node.identifier, shortened(node.identifier.strip("_")) or "object")
    elif isinstance(node, AssetNode) and 0 <= node.index < len(assets):
        label = f"asset {shortened(assets[node.index])}"
    elif node.kind == "function" and not trace_names(node):
        label = "function, never traced"
    notes = {"of class": node.registered_name, "with the saver": node.registered_saver}
    return " ".join([label, *(f"{words} {shortened(name)}" for words, name in notes.items() if name)])
