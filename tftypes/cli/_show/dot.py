"""A model as a picture, in Graphviz's DOT: its objects if it has any, and otherwise its operations."""

from collections.abc import Iterator, Sequence

from tftypes._formats.model_file import ModelFile, Step
from tftypes._formats.objects import node_label
from tftypes._formats.tensorflow.model import FrozenFile, SavedModelFile
from tftypes._objects.graph.contents import Contents
from tftypes._objects.graph.nodes import visible_children
from tftypes._text import dot_label
from tftypes._tf_graphs.assets import asset_names
from tftypes._tf_graphs.frozen import FrozenGraph, node_name
from tftypes._tf_graphs.meta_graph import MetaGraph, tags_text
from tftypes.cli._output import print_line


def print_dot(file: ModelFile) -> None:
    if isinstance(file, SavedModelFile):
        lines = list(_graphs(file.graphs))
    else:
        lines = list(_operations(file.graph, "n") if isinstance(file, FrozenFile) else _steps(file.steps))
    print_line("digraph model {")
    print_line("  rankdir=LR;")
    print_line("  node [shape=box];")
    for line in lines:
        print_line(f"  {line}")
    print_line("}")


def _steps(steps: Sequence[Step]) -> Iterator[str]:
    for number, step in enumerate(steps):
        yield f"n{number} [label={dot_label(step.name, step.operation)}];"
        yield from (f"n{source} -> n{number};" for source in step.sources)


def _graphs(models: list[MetaGraph]) -> Iterator[str]:
    for number, model in enumerate(models):
        yield f"subgraph cluster_{number} {{"
        yield f"  label={dot_label(tags_text(model.tags))};"
        if model.object_graph is None:
            lines = _operations(FrozenGraph(model.proto.graph_def), f"g{number}n")
        else:
            lines = _objects(model.object_graph, asset_names(model.proto), f"g{number}n")
        yield from (f"  {line}" for line in lines)
        yield "}"


def _objects(graph: Contents, assets: list[str], prefix: str) -> Iterator[str]:
    order = [0] if graph.nodes else []
    seen = set(order)
    for node_id in order:
        node = graph.nodes[node_id]
        yield f"{prefix}{node_id} [label={dot_label(node_label(node, assets))}];"
        edges = [(name, child, "solid") for name, child in visible_children(node).items()]
        edges += [(slot.name, slot.slot_variable, "dashed") for slot in node.slot_variables]
        for name, child, style in edges:
            if 0 <= child < len(graph.nodes):
                yield f"{prefix}{node_id} -> {prefix}{child} [label={dot_label(name)}, style={style}];"
                if child not in seen:
                    seen.add(child)
                    order.append(child)


def _operations(graph: FrozenGraph, prefix: str) -> Iterator[str]:
    numbers = {name: number for number, name in enumerate(graph.nodes)}
    for name, node in graph.nodes.items():
        yield f"{prefix}{numbers[name]} [label={dot_label(name, node.op)}];"
        for tensor in node.input:
            if (source := numbers.get(node_name(tensor))) is not None:
                yield f"{prefix}{source} -> {prefix}{numbers[name]}{' [style=dashed]' * tensor.startswith('^')};"
