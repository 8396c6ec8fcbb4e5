"""Changes in what a model computes, as opposed to how it is called. None of them breaks a caller."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tftypes._formats.model_file import Change
from tftypes._formats.tensorflow.diff.bodies import Bodies
from tftypes._objects.calls.parameters import call_forms, call_text
from tftypes._objects.graph.contents import Contents
from tftypes._objects.graph.nodes import SIGNATURES, ConstantNode, identifier_of, trace_names
from tftypes._objects.graph.pairing import paired_nodes
from tftypes._objects.graph.paths import Paths
from tftypes._tf_graphs.frozen import FrozenGraph, node_name
from tftypes._tf_graphs.meta_graph import MetaGraph
from tftypes._tf_graphs.structures import tensor_names

_BODY = "its body changed"


def code_changes(old: MetaGraph, new: MetaGraph, is_known_to_differ: bool) -> list[Change]:
    bodies = _bodies(old), _bodies(new)
    changes = [
        Change(False, f"signature {name!r}", _BODY)
        for name, definition in old.definitions.items()
        if name in new.definitions and _outputs_differ(definition, new.definitions[name], bodies)
    ]
    if old.object_graph is not None and new.object_graph is not None:
        changes += _object_changes(old.object_graph, new.object_graph, bodies)
    graphs = old.proto.graph_def, new.proto.graph_def
    return _completed(list(dict.fromkeys(changes)), graphs, bodies, is_known_to_differ)


def frozen_code_changes(old: FrozenGraph, new: FrozenGraph, is_known_to_differ: bool) -> list[Change]:
    before, after = bodies = Bodies(old.message, named=True), Bodies(new.message, named=True)
    changes = [
        Change(False, f"output {name!r}", "is computed differently")
        for name in old.outputs
        if name in new.nodes and before.tensor(name) != after.tensor(name)
    ]
    return _completed(changes, (old.message, new.message), bodies, is_known_to_differ)


def _completed(
    changes: list[Change], graphs: Sequence[Any], bodies: Sequence[Bodies], is_known_to_differ: bool
) -> list[Change]:
    """With the counts of operations, and a last line so that graphs which differ never pass as equal."""
    before, after = (
        Counter(node.op for nodes in (graph.node, *(one.node_def for one in graph.library.function)) for node in nodes)
        for graph in graphs
    )
    if before != after:
        fresh = sorted(after.keys() - before.keys())
        message = f"{before.total():,} became {after.total():,}" + (f", now using {', '.join(fresh)}" if fresh else "")
        return [*changes, Change(False, "operations", message)]
    if not changes and not is_known_to_differ and bodies[0].whole() != bodies[1].whole():
        return [Change(False, "graph", "a constant, an attribute or the wiring changed, apart from what callers run")]
    return changes


def _bodies(model: MetaGraph) -> Bodies:
    meta_graph = model.proto
    aliases = {
        node_name(tensor): f"{name}, {key}, {part}"
        for name, definition in reversed(model.definitions.items())
        for key in sorted(definition.inputs)
        for part, tensor in enumerate(tensor_names(definition.inputs[key]))
    }
    blank = []
    if model.object_graph is not None:
        # Its saver is given a copy of the checkpoint's object graph, which holds the variables' numbered names.
        saving = FrozenGraph(meta_graph.graph_def).nodes.get(node_name(meta_graph.saver_def.save_tensor_name))
        blank = [] if saving is None else list(map(node_name, saving.input[-1:]))
    return Bodies(meta_graph.graph_def, named=model.object_graph is None, aliases=aliases, blank=blank)


def _outputs_differ(old: Any, new: Any, bodies: Sequence[Bodies]) -> bool:
    def results(definition: Any, side: Bodies) -> list[object]:
        outputs = [definition.outputs[key] for key in sorted(set(old.outputs) & set(new.outputs))]
        defaults = [definition.defaults[key] for key in sorted(set(old.defaults) & set(new.defaults))]
        return [*(side.tensor(tensor) for info in outputs for tensor in tensor_names(info)), *defaults]

    return results(old, bodies[0]) != results(new, bodies[1])


def _object_changes(old: Contents, new: Contents, bodies: Sequence[Bodies]) -> Iterator[Change]:
    pairs, paths = paired_nodes(old.nodes, new.nodes), Paths(old.nodes)
    # What a trace is bound to goes by its id in the old graph, so that two variables that swap places are seen.
    old_ids = {other: one for one, other in reversed(pairs)}
    identities = {one: old_ids[other] for one, other in reversed(pairs)}, old_ids
    maps = (node for node in old.nodes if identifier_of(node) == SIGNATURES)
    signatures = {child: f"signature {name!r}" for node in maps for name, child in node.children.items()}
    for one, other in pairs:
        ours, theirs = old.nodes[one], new.nodes[other]
        if isinstance(ours, ConstantNode) and isinstance(theirs, ConstantNode):
            if bodies[0].tensor(ours.operation) != bodies[1].tensor(theirs.operation):
                yield Change(False, paths.text(one), "its value changed")
        elif trace_names(ours) and trace_names(theirs):
            before, after = _traces(old, one, bodies[0], identities[0]), _traces(new, other, bodies[1], identities[1])
            if len(before) == len(after) == 1:
                differs = list(before.values()) != list(after.values())
            else:
                differs = any(before[call] != after[call] for call in before.keys() & after.keys())
            if differs:
                yield Change(False, signatures.get(one) or paths.text(one), _BODY)


def _traces(graph: Contents, node_id: int, bodies: Bodies, identities: Mapping[int, int]) -> dict[str, object]:
    """What each of a function's traces runs, by the text of its call."""

    def bound(at: int) -> object:
        node = graph.nodes[at] if 0 <= at < len(graph.nodes) else None
        return bodies.tensor(node.operation) if isinstance(node, ConstantNode) else identities.get(at)

    found: dict[str, object] = {}
    for name in trace_names(graph.nodes[node_id]):
        if (trace := graph.concrete_functions.get(name)) is not None:
            for form in call_forms(graph.nodes[node_id], trace)[:1]:
                found[call_text(form, trace.outputs)] = bodies.function(name), list(map(bound, trace.bound_inputs))
    return found
