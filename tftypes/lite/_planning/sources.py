"""Each kind of source as a graph, with the inputs and outputs that it declares."""

import inspect
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tftypes._frameworks.tensorflow import import_tensorflow
from tftypes._frameworks.tensorflow_internals import freeze_function, is_composite
from tftypes._runtime.litert import is_tflite
from tftypes._runtime.signatures import DEFAULT_SIGNATURE
from tftypes._specs.spec_of import spec_of
from tftypes._specs.structure import flatten
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._text import listed, quoted, suggestion
from tftypes._tf_graphs.files import locate, parse_file
from tftypes._tf_graphs.frozen import read_graph
from tftypes._tf_graphs.meta_graph import MetaGraph, read_model
from tftypes._types.errors import FormatError
from tftypes.lite._errors import FlagsError
from tftypes.lite._flags.model import ModelFlags
from tftypes.lite._flags.ports import Port, array_name, arrays_of, port_of, tensor_name
from tftypes.lite._planning.graph import Graph
from tftypes.savedmodel import SavedModel
from tftypes.tensorflow import function as typed_function


class SavedSignature(NamedTuple):
    folder: str
    tags: list[str]
    key: str
    inputs: Sequence[Port]
    outputs: Sequence[Port]


class Source(NamedTuple):
    graph: Graph
    inputs: Sequence[Port] = ()
    outputs: Sequence[Port] = ()
    saved_model: SavedSignature | None = None
    notes: Sequence[str] = ()


def is_keras_file(source: object) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    return Path(source).suffix in (".keras", ".h5", ".hdf5") and Path(source).is_file()


def open_source(source: Any, flags: ModelFlags) -> Source | bytes:
    """A .tflite model is given back as its bytes."""
    if isinstance(source, bytes):
        return source if is_tflite(source) else _from_graph(read_graph(source).message)
    if isinstance(source, SavedModel):
        return _from_saved_model(source._graph, flags)
    if isinstance(source, str | os.PathLike):
        return _from_file(locate(source), flags)
    if callable(source):
        return _from_function(source)
    if hasattr(source, "SerializeToString"):
        return open_source(source.SerializeToString(), flags)
    raise FlagsError(f"the source must be a path, a graph's bytes or a function, not {type(source).__name__}")


def open_keras_export(folder: Path, flags: ModelFlags, order: Sequence[str]) -> Source:
    """`order` names the Keras model's inputs."""
    source = _from_saved_model(read_model(folder), flags)
    ports = {port.key: port for port in source.inputs}
    return source._replace(inputs=[ports[key] for key in order]) if sorted(order) == sorted(ports) else source


def damaged_weights(source: Source) -> list[str]:
    """What `verify` says of them. Quantising gives NaN a code like any other, and then nothing shows it."""
    from tftypes._formats import open_model
    from tftypes._tf_graphs.constants import GraphConstants

    if saved := source.saved_model:
        return open_model(saved.folder, ",".join(saved.tags) or None).check_values().problems
    return GraphConstants(source.graph.message, "the graph").checked(()).problems


def _from_file(file: Path, flags: ModelFlags) -> Source | bytes:
    with file.open("rb") as stream:
        if is_tflite(stream.read(8)):
            return file.read_bytes()
    parsed = parse_file(file)
    if parsed.kind == "GraphDef":
        return _from_graph(parsed.message)
    tags = flags.saved_model_tags
    is_served = any(list(graph.meta_info_def.tags) == ["serve"] for graph in parsed.message.meta_graphs)
    return _from_saved_model(read_model(file, tags or (["serve"] if is_served else None)), flags)


def _from_graph(message: Any) -> Source:
    graph = Graph(message)
    if faults := graph.faults():
        raise FormatError(f"the graph is damaged: {faults[0]}")
    return Source(graph)


def _from_saved_model(model: MetaGraph, flags: ModelFlags) -> Source:
    keys = list(model.signatures)
    if flags.saved_model_tags and set(flags.saved_model_tags) != model.tags:
        raise FlagsError(f"saved_model_tags differ from the tags that the model was read with, {listed(model.tags)}")
    key = next(iter(flags.saved_model_exported_names), keys[0] if len(keys) == 1 else DEFAULT_SIGNATURE)
    inputs: list[Port] = []
    outputs: list[Port] = []
    if key in keys:
        definition = model.definitions[key]
        inputs, outputs = map(_ports, arrays_of(model.signatures[key]), (definition.inputs, definition.outputs))
    elif flags.saved_model_exported_names or not flags.output_arrays:
        choice = f"choose from {listed(keys)}" if keys else "name its output_arrays, or save it with a signature"
        raise FlagsError(f"the model has no signature {quoted(key)}{suggestion(key, keys) or f': {choice}'}")
    others = [] if flags.saved_model_exported_names else [other for other in keys if other != key]
    if others == ["serve"] and key == DEFAULT_SIGNATURE:  # Keras exports its one endpoint under both names.
        others = []
    notes = [f"the model's other signatures are left out: {listed(others)}"] * bool(others)
    saved = SavedSignature(os.fspath(model.path), sorted(model.tags), key, inputs, outputs)
    return Source(Graph(model.proto.graph_def), inputs, outputs, saved, notes)


def _ports(specs: Mapping[str, TensorSpec], tensors: Any) -> list[Port]:
    """A signature records no order. This one puts `output_2` before `output_10`."""
    keys = sorted(specs, key=lambda key: (key.rstrip("0123456789"), len(key), key))
    return [port_of(key, specs[key])._replace(tensor=tensor_name(tensors[key].name)) for key in keys]


def _from_function(function: Any) -> Source:
    """Traces and freezes it in this process, where it and its variables live."""
    tf = import_tensorflow("converting a function")
    concrete = _traced(function, tf)
    if stateful := Graph(concrete.graph.as_graph_def()).stateful_ops():
        raise FlagsError(f"the function keeps state ({listed(stateful)}): save it as a SavedModel, and convert that")
    frozen, graph_def = freeze_function(concrete)
    arguments, keywords = _as_ports(tf, concrete.structured_input_signature, frozen.inputs)
    parameters = dict(zip(concrete.function_type.parameters, arguments, strict=False)) | keywords
    return Source(
        Graph(graph_def), _named(parameters), _named(_as_ports(tf, concrete.structured_outputs, frozen.outputs))
    )


def _traced(function: Any, tf: Any) -> Any:
    from tftypes import signature_of

    if isinstance(function, tf.types.experimental.ConcreteFunction):
        return function
    if hasattr(function, "export") and hasattr(function, "layers"):
        raise FlagsError("a Keras model is converted from its file: call `export` or `save`, and give that path")
    if getattr(function, "input_signature", None) is None:
        plain = getattr(function, "python_function", function)
        parameters = inspect.signature(plain).parameters.values()
        required = [
            p.name for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        ]
        annotated = signature_of(plain).inputs
        if bare := [name for name in required if name not in annotated]:
            raise FlagsError(f"the function's {listed(bare)} must be annotated with a dtype and a shape")
        function = typed_function(plain)
    return function.get_concrete_function()


def _as_ports(tf: Any, nest: Any, tensors: Sequence[Any]) -> Any:
    """The nest, with a port in place of each tensor. The graph lists its tensors in the order of `tf.nest`."""
    remaining = iter(tensors)

    def port(leaf: Any) -> Port | None:
        if isinstance(leaf, tf.TensorSpec | tf.Tensor):
            return port_of("", spec_of(leaf))._replace(tensor=tensor_name(next(remaining).name))
        if isinstance(leaf, tf.TypeSpec) or is_composite(leaf):
            raise FlagsError(f"the converter takes only dense tensors, not {type(leaf).__name__}")
        return None

    return tf.nest.map_structure(port, nest)


def _named(ports: Any) -> list[Port]:
    leaves = flatten(ports, is_leaf=lambda node: isinstance(node, Port))
    return [port._replace(key=array_name([key for key, _ in path])) for path, port in leaves if port]
