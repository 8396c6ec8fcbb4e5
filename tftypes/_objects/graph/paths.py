"""Where each node is: the first path to it that a breadth-first walk from the root finds."""

from collections.abc import Sequence

from tftypes._objects.graph.nodes import DICT, LIST, SIGNATURES, TUPLE, Node, identifier_of, position_of
from tftypes._specs.nests import step_text

# Of a longer path only the end is shown, so that describing every node of a chain takes linear time.
MAX_SHOWN_STEPS = 12
_MAX_ATTRIBUTE_TEXT = 60


class Paths:
    """Edges that lead out of range are passed over, so this works on a broken graph too."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._nodes = nodes
        self.parents: dict[int, tuple[int, str]] = {}
        self.order = [0] if nodes else []
        for parent in self.order:
            for name, child in nodes[parent].children.items():
                if 0 < child < len(nodes) and child not in self.parents:
                    self.parents[child] = parent, name
                    self.order.append(child)
        self._slots = {slot.slot_variable: slot for node in nodes for slot in node.slot_variables}

    def reaches(self, node_id: int) -> bool:
        return node_id == 0 or node_id in self.parents

    def names(self, node_id: int) -> tuple[str, ...] | None:
        """The name of each edge from the root, or None if no edge leads to the node."""
        if not self.reaches(node_id):
            return None
        names = []
        while node_id:
            node_id, name = self.parents[node_id]
            names.append(name)
        return tuple(reversed(names))

    def text(self, node_id: int) -> str:
        """One short line, such as `root.layers[0].kernel`."""
        if not self.reaches(node_id):
            slot = self._slots.get(node_id)
            if slot and self.reaches(slot.variable):
                return f"slot {slot.name[:_MAX_ATTRIBUTE_TEXT]!r} of {self.text(slot.variable)}"
            return f"node {node_id}"
        steps: list[str] = []
        at = node_id
        while at and len(steps) < MAX_SHOWN_STEPS:
            at, name = self.parents[at]
            steps.append(edge_text(self._nodes[at], name))
        return (f"(node {at})" if at else "root") + "".join(reversed(steps))


def edge_text(parent: Node, name: str) -> str:
    """The step to a child as Python writes it: `.kernel`, `[0]` or `["key"]`."""
    identifier = identifier_of(parent)
    if identifier in (LIST, TUPLE) and (position := position_of(name)) is not None:
        return step_text(position, False)
    is_plain = name.isidentifier() and name.isprintable() and len(name) <= _MAX_ATTRIBUTE_TEXT
    return step_text(name, is_plain and identifier not in (DICT, SIGNATURES))
