"""Checking a model: its graph's rules, that its parts agree, and its checksums."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from tftypes._bundle.keras_names import keras_names
from tftypes._files.markers import LFS_POINTER, is_lfs_pointer
from tftypes._objects.graph.nodes import ConstantNode, VariableNode, trace_names
from tftypes._objects.graph.paths import Paths
from tftypes._objects.graph.rules import value_fault
from tftypes._schema.dtypes import OPAQUE_DTYPES, dtype_from_number
from tftypes._sizes import shape_text
from tftypes._text import listed, quoted
from tftypes._tf_graphs.checks.checksums import coverage_of, manifest_problems, present_sums
from tftypes._tf_graphs.checks.restored import restored_keys, saveable_keys
from tftypes._tf_graphs.constants import GraphConstants
from tftypes._tf_graphs.frozen import FrozenGraph, node_name
from tftypes._tf_graphs.library import library_problems
from tftypes._tf_graphs.meta_graph import MetaGraph, tags_text
from tftypes._tf_graphs.structures import tensor_names
from tftypes._tf_graphs.tensors import decode_array, decode_shape
from tftypes._types.errors import FormatError
from tftypes._weights.coverage import Coverage
from tftypes._weights.keys import labeller
from tftypes._weights.soundness import checked_values
from tftypes._weights.work import Progress

_INIT_OP = "__saved_model_init_op"


def problems_of(models: Sequence[MetaGraph], progress: Progress | None) -> list[str]:
    return (checked_structure(models) + checked_tensors(models, progress)).problems


def checked_structure(models: Sequence[MetaGraph]) -> Coverage:
    """All but the tensors, and which files had a checksum. The models are graphs of one file."""
    found = coverage_of(models[0])
    found.problems[:0] = _content_problems(models)
    return found


def checked_tensors(models: Sequence[MetaGraph], progress: Progress | None, skip: Collection[str] = ()) -> Coverage:
    """The checkpoint that the graphs share, and their constants."""
    found, store = Coverage(), models[0].store
    if store.exists:
        try:
            label = labeller(keras_names(store.checkpoint))
            found = checked_values(store.checkpoint, label, progress=progress, skip=skip)
        except FormatError as error:
            found.problems.append(str(error))
    return sum((GraphConstants(one.proto.graph_def, str(one.path)).checked() for one in models), found)


def loading_problems(models: Sequence[MetaGraph]) -> list[str]:
    """Those in the files that TensorFlow needs. A fingerprint does not count: editing a graph leaves it stale."""

    def altered() -> Iterator[str]:
        needed = {models[0].file, *(path for model in models for path in model.assets)}
        return manifest_problems(models[0], present_sums(models[0]), needed)

    return _content_problems(models) or _lines(altered)


def _content_problems(models: Sequence[MetaGraph]) -> list[str]:
    found = []
    for model in models:
        label = f"graph {tags_text(model.tags)!r}: " if len(models) > 1 else ""
        for check in _objects, _dataflow, _assets, _object_values, _tf1_values:
            found += [label + line for line in _lines(partial(check, model))]
    return list(dict.fromkeys(found))


def _lines(check: Callable[[], Iterable[str]]) -> list[str]:
    """What a check finds, and what stops it."""
    found: list[str] = []
    try:
        for line in check():
            found.append(line)
    except FormatError as error:
        found.append(str(error))
    return found


def _objects(model: MetaGraph) -> Iterator[str]:
    graph = model.object_graph
    if graph is None:
        return
    yield from map(str, graph.validate())
    paths, constants = Paths(graph.nodes), model.constants()
    defined = {function.signature.name for function in model.proto.graph_def.library.function}
    for node_id, node in enumerate(graph.nodes):
        for name in trace_names(node):
            if name in graph.concrete_functions and name not in defined:
                yield f"{paths.text(node_id)}: the graph has no code for its trace {name!r}"
        if isinstance(node, ConstantNode) and node_id not in constants:
            yield f"{paths.text(node_id)}: the graph has no constant {node.operation!r}"


def _dataflow(model: MetaGraph) -> Iterator[str]:
    meta_graph = model.proto
    graph, saver = FrozenGraph(meta_graph.graph_def), meta_graph.saver_def
    yield from graph_problems(graph, meta_graph.meta_info_def.stripped_op_list.op)
    run_on_loading = [saver.filename_tensor_name, saver.restore_op_name] if model.store.exists else []
    if _INIT_OP in meta_graph.signature_def:
        run_on_loading += sorted(info.name for info in meta_graph.signature_def[_INIT_OP].outputs.values())
    for tensor in run_on_loading:
        if tensor and node_name(tensor) not in graph.nodes:
            yield f"loading needs {quoted(tensor)}, which is not in the graph"
    for name in model.signatures:
        definition = model.definitions[name]
        for info in *definition.inputs.values(), *definition.outputs.values():
            for tensor in tensor_names(info):
                if node_name(tensor) not in graph.nodes:
                    yield f"the signature {quoted(name)} names the tensor {tensor!r}, which is not in the graph"


def graph_problems(graph: FrozenGraph, operations: Iterable[Any] = ()) -> Iterator[str]:
    """Missing and repeated nodes, missing functions, and constants whose bytes do not fill their shapes."""
    yield from graph.faults()
    yield from library_problems(graph.message, operations)
    for name, node in graph.nodes.items():
        if node.op == "Const" and "value" in node.attr and (tensor := node.attr["value"].tensor).tensor_content:
            try:
                if dtype_from_number(tensor.dtype).name not in OPAQUE_DTYPES:
                    decode_array(tensor)
            except FormatError as error:
                yield f"the node {name!r}: {error}"


def _assets(model: MetaGraph) -> Iterator[str]:
    for index in range(len(model.assets)):
        try:
            if not (path := model.assets[index]).exists():
                yield f"the asset {path} is missing"
            elif is_lfs_pointer(path):
                yield f"the asset {path} is {LFS_POINTER}"
        except (FormatError, OSError) as error:
            yield str(error)


def _object_values(model: MetaGraph) -> Iterator[str]:
    nodes, store = model.nodes, model.store
    if nodes is None:
        return
    if not store.exists:
        raise FormatError(f"{store.prefix}.index is missing")  # TensorFlow needs it even with no variables.
    paths, savers = Paths(nodes), store.saver_keys()
    for node_id, node in enumerate(nodes):
        key = store.keys.get(node_id)
        if isinstance(node, VariableNode):
            if key is None or key not in store.tensors:
                fault = "the checkpoint has no value for it" + ("" if key is None else f" under the key {key!r}")
                if not node.registered_saver:
                    yield f"{paths.text(node_id)}: {fault}"
            elif unfit := value_fault(node, store.tensors[key]):
                yield f"{paths.text(node_id)}: {unfit}"
        elif node.registered_saver and store.tensors and node_id not in savers:
            yield f"{paths.text(node_id)}: the checkpoint has nothing from its saver {node.registered_saver!r}"
    keys = list(saveable_keys(model.proto, nodes, store.records))
    # TensorFlow lists a variable's usual key even when a registered saver has stored it under another.
    if not any(node.registered_saver for node in nodes):
        keys += restored_keys(model.proto)
    known = {*store.checkpoint.specs, *store.keys.values()}  # A variable's has been reported above.
    if missing := [key for key in dict.fromkeys(keys) if key not in known]:
        yield f"the graph restores {listed(missing)}, which the checkpoint lacks"


def _tf1_values(model: MetaGraph) -> Iterator[str]:
    """A TF1 graph restores its own variables, so its RestoreV2 operations say what the checkpoint must hold."""
    if model.nodes is not None:
        return
    graph, store = FrozenGraph(model.proto.graph_def), model.store
    for key in restored_keys(model.proto):
        if not store.exists:
            raise FormatError(f"{store.prefix}.index is missing")
        value, node = store.tensors.get(key), graph.nodes.get(key)
        if value is None:
            if key not in store.checkpoint.specs:
                yield f"the checkpoint has no value for the variable {key!r}"
        elif node is not None and node.op in ("VariableV2", "VarHandleOp") and "shape" in node.attr:
            shape = decode_shape(node.attr["shape"].shape)
            if shape.rank and not shape.is_compatible_with(value.shape):
                declared = shape_text(shape.as_list())
                yield f"the variable {key!r} has the shape {declared}, but its saved value {shape_text(value.shape)}"
