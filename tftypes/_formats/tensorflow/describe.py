"""What a model holds, as plain data that can be printed as text, JSON or a picture."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tftypes._formats.objects import listed_objects
from tftypes._objects.calls.structures import structure_text
from tftypes._objects.graph.nodes import VariableNode
from tftypes._objects.graph.paths import Paths
from tftypes._specs.tensor_spec import ArraySpec, VariableSpec
from tftypes._tf_graphs.assets import asset_names
from tftypes._tf_graphs.frozen import FrozenGraph
from tftypes._tf_graphs.meta_graph import MetaGraph
from tftypes._tf_graphs.variables import prefix_in


def describe_frozen(file: Path, graph: FrozenGraph) -> dict[str, Any]:
    return {
        "kind": "frozen_graph",
        "path": str(file),
        "operations": len(graph.nodes),
        "inputs": _specs(graph.inputs),
        "outputs": _specs(graph.outputs),
        "bytes": {"graph": file.stat().st_size},
    }


def describe_model(file: Path, models: list[MetaGraph]) -> dict[str, Any]:
    sizes = {"graph": file.stat().st_size, **{name: _bytes_in(file.parent / name) for name in ("variables", "assets")}}
    return {
        "kind": "saved_model",
        "path": str(file.parent),
        "graphs": list(map(_graph, models)),
        "bytes": sizes,
        "problems": list(_missing_files(prefix_in(file.parent), any(model.nodes is not None for model in models))),
    }


def _missing_files(prefix: Path, is_needed: bool) -> Iterator[str]:
    """This goes by the files' names alone, since opening the checkpoint would slow `show`."""
    names = [path.name for path in prefix.parent.glob("variables.*") if os.path.isfile(path)]
    shards = Counter(int(match[1]) for name in names if (match := re.fullmatch(r"variables\.data-\d+-of-(\d+)", name)))
    if "variables.index" not in names:
        if is_needed or shards:
            yield f"{prefix}.index is missing"
    elif all(present < count for count, present in shards.items()):
        yield f"{prefix}: a shard is missing"


def _graph(model: MetaGraph) -> dict[str, Any]:
    graph, code = model.object_graph, model.proto.graph_def
    assets = asset_names(model.proto)
    signatures = model.signatures.items()
    report = {
        "tags": sorted(model.tags),
        "tensorflow_version": model.tensorflow_version,
        "operations": len(code.node) + sum(len(function.node_def) for function in code.library.function),
        "signatures": {
            name: {"inputs": _specs(one.inputs), "outputs": _specs(one.outputs)} for name, one in signatures
        },
        "assets": assets,
        "objects": None if graph is None else listed_objects(graph.nodes, graph.concrete_functions, assets),
    }
    if graph is None:
        variables = {name: VariableSpec(one.shape, one.dtype) for name, one in model.store.tensors.items()}
    else:
        paths = Paths(graph.nodes)
        nodes = [(at, node) for at, node in enumerate(graph.nodes) if isinstance(node, VariableNode)]
        variables = {_unique(paths.text(at), at): VariableSpec(node.shape, node.dtype) for at, node in nodes}
    elements = sum(spec.shape.num_elements() or 0 for spec in variables.values())
    return report | {"variables": _specs(variables), "elements": elements}


def _unique(path: str, node_id: int) -> str:
    """Long names are cut short, and two optimizers' slots may have one name."""
    return f"{path} (node {node_id})" if "..." in path or path.startswith("slot") else path


def _specs(specs: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _spec(spec) for name, spec in specs.items()}


def _spec(spec: Any) -> dict[str, Any]:
    is_array = isinstance(spec, ArraySpec)
    return {
        "annotation": structure_text(spec),
        "dtype": spec.dtype.name if is_array and spec.dtype is not None else None,
        "shape": spec.shape.as_list() if is_array and spec.shape.rank is not None else None,
    }


def _bytes_in(folder: Path) -> int:
    files = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sum(os.path.getsize(file) for file in files if os.path.isfile(file))
