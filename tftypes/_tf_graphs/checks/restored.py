"""The keys that a graph's own code reads from its checkpoint, where constants give them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tftypes._objects.graph.nodes import Node, trace_names
from tftypes._tf_graphs.frozen import FrozenGraph, node_name
from tftypes._tf_graphs.library import called_by, functions_in

_LONGEST_KEY = 4096  # So that many endings of one key take linear time.


def restored_keys(meta_graph: Any) -> Iterator[str]:
    """Only its saver's: a graph may keep others, for checkpoints that it was warm-started from."""
    nodes, functions = FrozenGraph(meta_graph.graph_def).nodes, functions_in(meta_graph.graph_def)
    pending, seen = [node_name(meta_graph.saver_def.restore_op_name)], set()
    lists: list[str] = []
    for name in pending:
        if name in seen or (node := nodes.get(name)) is None:
            continue
        seen.add(name)
        if node.op == "RestoreV2":
            lists += map(node_name, node.input[1:2])
            continue
        pending += map(node_name, node.input)
        if node.op == "StatefulPartitionedCall":
            for called in called_by(node):
                if called in functions:
                    yield from _keys_in(functions.pop(called))
    for name in dict.fromkeys(lists):
        yield from _strings(nodes.get(name))


def saveable_keys(meta_graph: Any, nodes: Sequence[Node], records: Mapping[int, Any]) -> Iterator[str]:
    """Those of tables and their kin, whose save functions add endings such as `-keys` to the key in their record."""
    functions, traces = functions_in(meta_graph.graph_def), [trace_names(node)[:1] for node in nodes]
    for node_id, record in records.items():
        saveables = meta_graph.object_graph_def.nodes[node_id].saveable_objects
        for attribute in record.attributes:
            if attribute.name in saveables and 0 <= (at := saveables[attribute.name].save_function) < len(nodes):
                for trace in traces[at]:
                    if trace in functions and len(key := attribute.checkpoint_key) <= _LONGEST_KEY:
                        yield from (key + ending for ending in _endings(functions.pop(trace)))


def _keys_in(function: Any) -> Iterator[str]:
    """What it reads from the path that it is given. A registered saver's code, which may read any file, is deeper."""
    nodes, path = {node.name: node for node in function.node_def}, _first_argument(function)
    reads = (node for node in nodes.values() if node.op == "RestoreV2" and len(node.input) > 1)
    for name in dict.fromkeys(node_name(node.input[1]) for node in reads if node.input[0] == path):
        yield from _strings(nodes.get(name))


def _endings(function: Any) -> Iterator[str]:
    """The constants that it adds to the key that it is given, and returns."""
    nodes, key = {node.name: node for node in function.node_def}, _first_argument(function)
    results = {node_name(tensor) for tensor in function.ret.values()}
    returned = {node_name(node.input[0]) for name, node in nodes.items() if name in results and node.input}
    sums = (node for name, node in nodes.items() if name in returned and node.op in ("Add", "AddV2"))
    for name in dict.fromkeys(node_name(node.input[1]) for node in sums if node.input[:-1] == [key]):
        yield from _strings(nodes.get(name))


def _first_argument(function: Any) -> str | None:
    return next((argument.name for argument in function.signature.input_arg), None)


def _strings(node: Any) -> list[str]:
    if node is None or node.op != "Const" or "value" not in node.attr:
        return []
    return [text.decode(errors="surrogateescape") for text in node.attr["value"].tensor.string_val]
