"""Stages that run a part of a TensorFlow graph, between any of its tensors."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tftypes._extras import require
from tftypes._files.paths import StrPath
from tftypes._frameworks import as_dtype, shape_of
from tftypes._frameworks.tensorflow import import_tensorflow
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._stages.names import canonical, given_names
from tftypes._text import listed, suggestion
from tftypes._types.errors import FormatError, MismatchError
from tftypes.pipeline import GraphRunner
from tftypes.runners._download import DEFAULT_TIMEOUT
from tftypes.runners._model_stage import ModelStage, Names, Part, Shapes
from tftypes.runners._sources import GRAPH_DEF, Source, located

REFERENCE_VARIABLES = ("Variable", "VariableV2")

_PLACEHOLDERS = ("Placeholder", "PlaceholderV2")


def load_failures(tf: Any) -> tuple[type[Exception], ...]:
    """What TensorFlow raises for a model that it cannot load."""
    return (ValueError, KeyError, IndexError, TypeError, OSError, RuntimeError, AssertionError, tf.errors.OpError)


def from_graph_def(
    source: Source,
    *,
    feeds: Names = None,
    fetches: Names = None,
    shapes: Shapes = None,
    name: str | None = None,
    autobind: bool = True,
    keep_unused: bool = False,
    sha256: str | None = None,
    cache_dir: StrPath | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> GraphRunner:
    """A stage that runs a frozen GraphDef, binary or text, on TensorFlow's tensors.

    The module describes the arguments that are not listed here.

    Args:
        source: A path, URI or bytes. In an archive, `#member` or else the first `.pb` file.
        feeds: Any of the graph's tensors. By default, the placeholders that the fetches need.
        fetches: Any of the graph's tensors. By default, the computed ones that no other node uses.

    Raises:
        SourceError: The model cannot be found or downloaded.
        FormatError: It is damaged, or is not a GraphDef.
        MismatchError: It lacks one of the names, or the fetches need a placeholder that is not fed.
    """
    require("tensorflow", "from_graph_def")
    require("files", "from_graph_def")
    from tftypes._tf_graphs.frozen import read_graph

    feeds, fetches = given_names(feeds, "feeds"), given_names(fetches, "fetches")
    with located(source, GRAPH_DEF, sha256, cache_dir, timeout) as file:
        try:
            frozen = read_graph(file.read())
        except FormatError as error:
            raise FormatError(f"cannot read {file.label}: {error}") from None
    tf = import_tensorflow("from_graph_def")
    try:
        graph_def = tf.compat.v1.GraphDef.FromString(frozen.message.SerializeToString())
        wrapped = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(graph_def, name=""), [])
    except load_failures(tf) as error:
        raise FormatError(f"TensorFlow cannot load {file.label}: {error}") from None
    if fetches is None:
        operations = [wrapped.graph.get_operation_by_name(node) for node in frozen.outputs]
        fetches = [canonical(tensor.name) for operation in operations for tensor in operation.outputs]
        if not fetches:
            raise MismatchError(f"{file.label} has no evident outputs: list the fetches")
    part = pruned(wrapped, feeds, fetches, file.label)
    return ModelStage(name or file.name or "graph", part, "tensorflow", shapes, autobind, keep_unused)


def pruned(
    whole: Any,
    feeds: Sequence[str] | None,
    fetches: Sequence[str],
    label: str,
    input_keys: Mapping[str, str] | None = None,
    output_keys: Mapping[str, str] | None = None,
) -> Part:
    """The part of `whole.graph` between these tensors. A signature's keys, with their tensors, are names too."""
    graph, input_keys, output_keys = whole.graph, input_keys or {}, output_keys or {}
    outputs = {name: _tensor(graph, name, output_keys, label) for name in fetches}
    inputs = {name: _tensor(graph, name, input_keys, label) for name in feeds or ()}
    fed = {tensor.name for tensor in inputs.values()}
    if len(fed) < len(inputs):
        raise MismatchError(f"two of the feeds {listed(inputs)} are one tensor of {label}")
    keys = {tensor: key for key, tensor in input_keys.items()}
    stops = fed | {tensor.name for tensor in graph.internal_captures}  # A variable's handle is a placeholder too.
    needed = _needed(graph, list(outputs.values()), stops)
    placeholders = [operation.outputs[0] for operation in needed if operation.type in _PLACEHOLDERS]
    unfed = {keys.get(one.name, canonical(one.name)): one for one in placeholders if one.name not in stops}
    if unfed and feeds is not None:
        raise MismatchError(f"to give {listed(fetches)}, {label} also needs {listed(unfed)} among the feeds")
    inputs |= unfed
    function = _runner(whole, list(inputs.values()), list(outputs.values()), _plain_reads(needed))
    return Part(specs_of(inputs), specs_of(outputs), function)


def specs_of(tensors: Mapping[str, Any]) -> dict[str, TensorSpec]:
    """The specs of a graph's tensors."""
    return {name: TensorSpec(shape_of(tensor), as_dtype(tensor.dtype)) for name, tensor in tensors.items()}


def _tensor(graph: Any, name: str, keys: Mapping[str, str], label: str) -> Any:
    try:
        # A name without an index would be the operation, and fetching that gives None.
        return graph.get_tensor_by_name(keys.get(name) or (name if ":" in name else f"{name}:0"))
    except (KeyError, ValueError):
        if canonical(name) in keys:
            return graph.get_tensor_by_name(keys[canonical(name)])
        names = [canonical(tensor.name) for operation in graph.get_operations() for tensor in operation.outputs]
        raise MismatchError(f"{label} has no tensor {name!r}{suggestion(name, [*keys, *names])}") from None


def _needed(graph: Any, fetched: list[Any], stops: set[str]) -> list[Any]:
    """The operations that the fetched tensors depend on, in the graph's order, but not through the named tensors."""
    stack = [tensor.op for tensor in fetched if tensor.name not in stops]
    reached = set(stack)
    while stack:
        operation = stack.pop()
        inputs = [tensor.op for tensor in operation.inputs if tensor.name not in stops]
        fresh = {*inputs, *operation.control_inputs} - reached
        reached |= fresh
        stack += fresh
    return [operation for operation in graph.get_operations() if operation in reached]


def _plain_reads(operations: list[Any]) -> list[Any]:
    """The tensors that read a TF1 reference variable, if these operations do nothing else with it."""
    needed, reads = set(operations), []
    for variable in (one for one in operations if one.type in REFERENCE_VARIABLES):
        users = [one for one in variable.outputs[0].consumers() if one in needed]
        if all(one.type == "Identity" for one in users):
            reads += [one.outputs[0] for one in users]
    return reads


def _runner(whole: Any, inputs: list[Any], outputs: list[Any], reads: list[Any]) -> Callable[..., tuple[Any, ...]]:
    function = whole.prune(inputs, outputs)
    tf = import_tensorflow("running a graph")

    def run(*tensors: Any) -> tuple[Any, ...]:
        if not (reads and tf.inside_function()):
            return tuple(function(*tensors))
        # TensorFlow would save the trace without its reference variables' values, so they go in as constants.
        with tf.init_scope():
            values, with_values = whole.prune([], reads)(), whole.prune([*inputs, *reads], outputs)
        return tuple(with_values(*tensors, *values))

    return run
