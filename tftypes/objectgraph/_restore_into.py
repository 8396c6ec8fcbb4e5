"""Putting a graph's values into objects that already exist."""

import filecmp
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tftypes._frameworks.base import import_numpy
from tftypes._objects.graph.contents import Contents
from tftypes._objects.graph.nodes import AssetNode, ConstantNode, Node, VariableNode
from tftypes._objects.graph.pairing import paired_nodes
from tftypes._objects.graph.paths import Paths
from tftypes._objects.graph.rules import Problem, value_fault
from tftypes._objects.live.restore import require_savers, run_savers
from tftypes._objects.live.survey import Survey
from tftypes._objects.values import Constant, Variable, asset_path_of, constant_of, own_copy
from tftypes._types.errors import MismatchError


@dataclass(frozen=True)
class RestoreReport:
    """What `ObjectGraph.restore_into` did and did not do. Each entry is a path, such as `root.layers[0].kernel`."""

    restored: tuple[str, ...]
    """The variables, and the objects with savers, that got their values."""
    unused: tuple[str, ...]
    """Saved values for which there is no live object."""
    unrestored: tuple[str, ...]
    """Live variables, and objects with savers, for which nothing was saved."""
    mismatched: tuple[Problem, ...]
    """Objects that are on both sides but differ in kind, dtype or shape, or in state that cannot be assigned."""

    @property
    def is_complete(self) -> bool:
        """Whether every saved value found its place, and every live variable its value."""
        return not (self.unused or self.unrestored or self.mismatched)

    def assert_complete(self) -> None:
        """Raise `MismatchError`, listing what did not match, unless `is_complete`."""
        lines = [
            *map(str, self.mismatched),
            *(f"{path}: saved, but there is no such live object" for path in self.unused),
            *(f"{path}: nothing was saved for it" for path in self.unrestored),
        ]
        if lines:
            raise MismatchError("\n  ".join(["the restore is incomplete:", *lines]))


def restore_into(graph: Contents, root: object) -> RestoreReport:
    live = Survey(root)
    pairs = paired_nodes(graph.nodes, live.nodes)
    require_savers(graph, (saved for saved, _ in pairs))
    if _create_slots(graph, live, dict(pairs)):
        live = Survey(root)
        pairs = paired_nodes(graph.nodes, live.nodes)

    paths, live_paths = Paths(graph.nodes), Paths(live.nodes)
    mismatched: list[Problem] = []
    accepted: dict[int, int] = {}  # Live id to saved id.
    for saved, found in pairs:
        fault = _fault(graph, saved, live.nodes[found], live.objects[found])
        if not fault and found in accepted and _is_assignable(graph.nodes[saved]):
            fault = f"saved apart from {paths.text(accepted[found])}, but the two are now one object"
        if fault:
            mismatched.append(Problem(saved, paths.text(saved), fault))
        else:
            accepted.setdefault(found, saved)

    # Everything is read before anything is assigned, so that a damaged file changes nothing.
    variables = {
        found: saved
        for found, saved in accepted.items()
        if isinstance(graph.nodes[saved], VariableNode) and saved in graph.values
    }
    for saved in variables.values():
        graph.values[saved].read_value()
    for found, saved in variables.items():
        variable, value = live.objects[found], graph.values[saved]
        variable.assign(value if isinstance(variable, Variable) else own_copy(value))
    run_savers(graph, {saved: live.objects[found] for found, saved in accepted.items()})

    used, filled = {saved for saved, _ in pairs}, {found for _, found in pairs}
    return RestoreReport(
        restored=tuple(live_paths.text(found) for found in accepted if _is_assignable(live.nodes[found])),
        unused=tuple(paths.text(at) for at, node in enumerate(graph.nodes) if at not in used and _is_assignable(node)),
        unrestored=tuple(
            live_paths.text(at) for at, node in enumerate(live.nodes) if at not in filled and _is_assignable(node)
        ),
        mismatched=tuple(mismatched),
    )


def _is_assignable(node: Node) -> bool:
    return isinstance(node, VariableNode) or bool(node.registered_saver or node.saveable_objects)


def _create_slots(graph: Contents, live: Survey, partner: dict[int, int]) -> bool:
    """A new optimizer has no slots until its first step. Gives whether any were made."""
    made = False
    for saved, found in partner.items():
        for variable, name, slot in graph.nodes[saved].slot_variables:
            optimizer = live.objects[found]
            has_variable = variable in partner and isinstance(live.nodes[partner[variable]], VariableNode)
            if has_variable and slot not in partner and hasattr(type(optimizer), "add_slot"):
                optimizer.add_slot(live.objects[partner[variable]], name)
                made = True
    return made


def _fault(graph: Contents, node_id: int, live_node: Node, value: Any) -> str | None:
    node, saved = graph.nodes[node_id], graph.values.get(node_id)
    if node.kind != live_node.kind:
        return f"saved as {node.kind}, but the live object is of kind {live_node.kind}"
    if node.registered_saver != live_node.registered_saver:
        return f"its saver was {node.registered_saver or None!r}, but is now {live_node.registered_saver or None!r}"
    if isinstance(node, VariableNode | ConstantNode) and saved is None and not node.registered_saver:
        return "no value was saved for it"
    if isinstance(live_node, VariableNode) and saved is not None:
        return value_fault(live_node, saved)
    if isinstance(node, ConstantNode) and saved is not None and not _are_equal(saved, constant_of(value)):
        return "it differs from the saved constant, and only variables can be assigned"
    if isinstance(node, AssetNode) and (fault := _asset_fault(graph, node, asset_path_of(value))):
        return fault
    if node.saveable_objects:
        return "only TensorFlow can restore its state"
    if node.user_state and live_node.user_state and node.user_state.value != live_node.user_state.value:
        return "its own state differs from the saved one, which only a new object can take"
    return None


def _asset_fault(graph: Contents, node: AssetNode, live: Path) -> str | None:
    if not 0 <= node.index < len(graph.assets):
        return "no file was saved for it"
    saved = graph.assets[node.index]
    if missing := [path for path in (saved, live) if not os.path.exists(path)]:
        return f"{missing[0]} is missing"
    return None if filecmp.cmp(saved, live, shallow=False) else "its file differs from the saved asset"


def _are_equal(one: Constant, other: Constant) -> bool:
    if (one.dtype, one.shape) != (other.dtype, other.shape):
        return False
    return bool(import_numpy().array_equal(one, other, equal_nan=one.dtype.kind in ("float", "complex")))
