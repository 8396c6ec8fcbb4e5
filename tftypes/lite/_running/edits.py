"""Rewrites a frozen GraphDef so that the engines do what the flags say."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from tftypes._frameworks import as_dtype
from tftypes._schema.dtypes import number_of_dtype
from tftypes.lite._flags.ports import Port, tensor_name
from tftypes.lite._planning.graph import FAKE_QUANT, PLACEHOLDERS, VARIABLES, Graph


def cut_inputs(graph_def: Any, inputs: Sequence[Port]) -> list[str]:
    """Make each input a placeholder of the shape asked for. Gives the placeholders' names."""
    graph, names, moved = Graph(graph_def), [], {}
    for port in inputs:
        node = graph.nodes.get(port.tensor)
        if node is None or node.op not in PLACEHOLDERS:
            node = _new_node(graph, port.tensor, "input")
            moved[port.tensor] = node.name
        node.op = "Placeholder"
        node.ClearField("input")
        node.ClearField("attr")
        node.attr["dtype"].type = number_of_dtype(as_dtype(port.dtype or "float32"))
        node.attr["shape"].shape.SetInParent()
        for size in port.shape or ():
            node.attr["shape"].shape.dim.add(size=size)
        names.append(node.name)
    _rewire(graph_def.node, moved)
    for node in graph_def.node:
        node.device = ""
        # Recorded shapes are those of the old inputs, and colocation names nodes that pruning may remove.
        for name in ("_output_shapes", "_class"):
            if name in node.attr:
                del node.attr[name]
    return names


def make_constants(graph_def: Any, constants: Mapping[str, tuple[Sequence[int], float]]) -> None:
    """Replace each tensor by a float32 constant of this shape, filled with this value."""
    graph, moved = Graph(graph_def), {}
    for tensor, (shape, value) in constants.items():
        node = graph.nodes.get(tensor)
        if node is None or node.op not in (*PLACEHOLDERS, "Const", "Identity", *VARIABLES):
            node = _new_node(graph, tensor, "constant")
            moved[tensor] = node.name
        node.op = "Const"
        node.ClearField("input")
        node.ClearField("attr")
        content = node.attr["value"].tensor
        node.attr["dtype"].type = content.dtype = number_of_dtype(as_dtype("float32"))
        content.float_val.append(value)
        for size in shape:
            content.tensor_shape.dim.add(size=size)
    _rewire(graph_def.node, moved)


def drop_fake_quant(graph_def: Any) -> None:
    inner = [node for function in graph_def.library.function for node in function.node_def]
    if any(node.op.startswith(FAKE_QUANT) for node in inner):
        raise ValueError("drop_fake_quant cannot reach the FakeQuant nodes inside a loop or a conditional")
    for node in graph_def.node:
        if node.op.startswith(FAKE_QUANT):
            dtype = node.attr["T"].type if "T" in node.attr else number_of_dtype(as_dtype("float32"))
            node.op = "Identity"
            del node.input[1:]
            node.ClearField("attr")
            node.attr["T"].type = dtype


def add_ranges(graph_def: Any, ranges: Mapping[str, tuple[float, float]]) -> dict[str, str]:
    """Pass each tensor through a FakeQuant node, the one kind of range that MLIR reads. Gives their new names."""
    graph, readers = Graph(graph_def), list(graph_def.node)
    moved = {}
    for tensor, (low, high) in ranges.items():
        node = _new_node(graph, tensor, "range")
        node.op = "FakeQuantWithMinMaxArgs"
        node.input.append(tensor)
        node.attr["min"].f, node.attr["max"].f = low, high
        moved[tensor] = node.name
    _rewire(readers, moved)
    return moved


def pruned(graph_def: Any, outputs: Sequence[str], kept: Collection[str], *, control: bool) -> Any:
    """The graph without the nodes that the outputs do not need. TOCO aborts on some of those."""
    needed = Graph(graph_def).needed(outputs, (), control=control).union(kept)
    result = type(graph_def)(library=graph_def.library, versions=graph_def.versions)
    result.node.extend(node for node in graph_def.node if node.name in needed)
    if not control:
        for node in result.node:
            node.input[:] = [name for name in node.input if not name.startswith("^")]
    return result


def _new_node(graph: Graph, tensor: str, role: str) -> Any:
    name = f"{tensor.replace(':', '/output_')}/{role}"
    while name in graph.nodes:
        name += "_"
    return graph.message.node.add(name=name)


def _rewire(nodes: Any, moved: Mapping[str, str]) -> None:
    for node in nodes:
        for position, name in enumerate(node.input):
            if tensor_name(name) in moved:
                node.input[position] = moved[tensor_name(name)]
            elif name.startswith("^") and name[1:] in moved:
                node.input[position] = f"^{moved[name[1:]]}"
