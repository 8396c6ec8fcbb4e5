"""The keys under which TensorFlow stores an object's tensors."""

from collections.abc import Sequence

from tftypes._objects.graph.nodes import Node
from tftypes._objects.graph.paths import Paths

# Readers take keys from the stored graph, so any will do. Whole paths would take quadratic space on a long chain.
MAX_KEY_LENGTH = 1024


def object_keys(nodes: Sequence[Node]) -> dict[int, str]:
    """A key for each node that a child edge or a slot leads to: its path, joined by slashes."""
    paths = Paths(nodes)
    keys = {0: ""}
    for node_id in paths.order[1:]:
        parent, name = paths.parents[node_id]
        keys[node_id] = _bounded(f"{keys[parent]}/{_escaped(name)}" if parent else _escaped(name), node_id)
    for node_id in paths.order:
        for variable, name, slot in nodes[node_id].slot_variables:
            key = f"{keys.get(variable, variable)}/.OPTIMIZER_SLOT/{keys[node_id]}/{_escaped(name)}"
            keys.setdefault(slot, _bounded(key, slot))
    return keys


def _escaped(name: str) -> str:
    return name.replace(".", "..").replace("/", ".S")


def _bounded(key: str, node_id: int) -> str:
    return key if len(key) <= MAX_KEY_LENGTH else f".NODE_{node_id}"  # No escaped name starts with a lone dot and an N.
