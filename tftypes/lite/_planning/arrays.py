"""Resolves the input and output arrays against the graph."""

from collections import Counter
from collections.abc import Collection, Iterator

from tftypes._text import listed, quoted, suggestion
from tftypes._tf_graphs.frozen import node_name
from tftypes.lite._flags.enums import DATA_TYPES, IODataType, dtype_name
from tftypes.lite._flags.model import InputArray, ModelFlags, contradictions
from tftypes.lite._flags.ports import Port, find_port, fits, tensor_name
from tftypes.lite._planning.graph import PLACEHOLDERS, REQUIRED_PLACEHOLDERS, VARIABLES, Graph
from tftypes.lite._planning.report import Report
from tftypes.lite._planning.sources import Source
from tftypes.lite._wording import code_points


def resolve_arrays(
    source: Source, flags: ModelFlags, supplied: Collection[str], control: bool, report: Report
) -> tuple[list[InputArray], list[Port], list[Port]]:
    """The completed input arrays, their ports, and the outputs' ports. `supplied` are tensors that need no feeding."""
    graph = source.graph
    stated = [(array, _find("input", array.name, source, flags, report)) for array in flags.input_arrays if array.name]
    found = [_find("output", name, source, flags, report) for name in flags.output_arrays]
    all_found = flags.allow_nonexistent_arrays or (all(found) and all(port for _, port in stated))
    inputs = [(array, port) for array, port in stated if port]
    outputs = [port for port in found if port]
    if not outputs and all_found:
        outputs = list(source.outputs) or _only_output(source, [port.tensor for _, port in inputs], report)
    if not inputs and outputs and all_found:
        ports = _needed_inputs(source, outputs, supplied, control)
        unnamed = [array for array in flags.input_arrays if not array.name]
        inputs = _matched(unnamed, ports, report)
    elif any(not array.name for array in flags.input_arrays) and stated:
        report.refuse("some input arrays have names and some do not: name all of them")
    for array, port in inputs:
        report.refuse(*contradictions(array, port, flags.variable_batch))
    completed = [_completed(array, port, flags.variable_batch, report) for array, port in inputs]
    input_ports = [
        port._replace(shape=a.shape, dtype=port.dtype or _stated(a))
        for a, (_, port) in zip(completed, inputs, strict=True)
    ]
    report.refuse(*_clashes(graph, input_ports, outputs))
    if outputs and all_found:
        report.refuse(*_gaps(source, input_ports, outputs, supplied, control))
    return completed, input_ports, outputs


def _stated(array: InputArray) -> str | None:
    return dtype_name(array.data_type) if array.data_type else None


def _find(role: str, name: str, source: Source, flags: ModelFlags, report: Report) -> Port | None:
    strange = [character for character in name if not " " <= character <= "~"]
    own = source.inputs if role == "input" else source.outputs
    tensor = tensor_name(name)
    port = find_port(name, own) or (source.graph.port(name, tensor) if tensor in source.graph else None)
    if strange and not flags.allow_nonascii_arrays:
        visible = "".join(character for character in name if character not in strange).strip()
        known = [*(one.key for one in own), *source.graph.nodes]
        fix = "; allow_nonascii_arrays permits that" if port else suggestion(visible, known)
        report.refuse(f"{role} {quoted(name)} holds {code_points(strange)}{fix}")
    elif port is None and flags.allow_nonexistent_arrays:
        report.note(f"{role} {quoted(name)} is left out: the model has no such array")
    elif port is None:
        report.refuse(f"{role} {quoted(name)} {_why_absent(role, name, source)}")
    return port and port._replace(key=name)


def _why_absent(role: str, name: str, source: Source) -> str:
    node, colon, index = name.partition(":")
    if colon and not (index.isascii() and index.isdigit()):
        return "is not a tensor's name: only digits may follow the colon"
    if node in source.graph.nodes:
        return f"does not exist: the {source.graph.nodes[node].op} node {quoted(node)} has no such output"
    own = [port.key for port in (source.inputs if role == "input" else source.outputs)]
    likely = own or list(source.graph.inputs if role == "input" else source.graph.outputs)
    close = suggestion(node, likely) or suggestion(node, source.graph.nodes)
    return f"is not in the model{close or (f'; its likely {role}s are {listed(likely)}' if likely else '')}"


def _only_output(source: Source, fed: list[str], report: Report) -> list[Port]:
    likely = list(source.graph.outputs)
    if fed:
        reached = source.graph.downstream(fed)
        likely = [name for name in likely if node_name(name) in reached]
    if len(likely) == 1:
        return [source.graph.port(likely[0], likely[0])]
    report.refuse(
        f"name at least one output in output_arrays{f'; the likely ones are {listed(likely)}' * bool(likely)}"
    )
    return []


def _needed_inputs(source: Source, outputs: list[Port], supplied: Collection[str], control: bool) -> list[Port]:
    if source.inputs and {port.tensor for port in outputs} == {port.tensor for port in source.outputs}:
        return list(source.inputs)
    needed = source.graph.needed([port.tensor for port in outputs], supplied, control=control)
    own = {port.tensor: port for port in source.inputs}
    return [
        own.get(name) or source.graph.port(name, name)
        for name, node in source.graph.nodes.items()
        if name in needed and (name in own or node.op in REQUIRED_PLACEHOLDERS)
    ]


def _matched(unnamed: list[InputArray], ports: list[Port], report: Report) -> list[tuple[InputArray, Port]]:
    """Facts given without a name can only be about a model's sole input."""
    if len(unnamed) == 1 == len(ports):
        return [(unnamed[0].replace(name=ports[0].key), ports[0])]
    if unnamed:
        report.refuse(f"name the input arrays, to say which is which: the model has {listed(p.key for p in ports)}")
    return [(InputArray(name=port.key), port) for port in ports]


def _completed(array: InputArray, port: Port, variable_batch: bool, report: Report) -> InputArray:
    """The engines take a missing shape for a scalar's, so whatever the graph knows is written out."""
    shape = port.shape if array.shape is None else array.shape
    if shape is not None and port.shape is not None and fits(shape, port.shape):
        shape = tuple(map(max, shape, port.shape))
    if variable_batch and shape:
        shape = (-1, *shape[1:])
    if port.dtype and port.dtype not in DATA_TYPES:
        report.refuse(f"input {quoted(array.name)} is {port.dtype}, which the converter does not take")
    if shape and max(shape) >= 2**31:
        report.refuse(f"input {quoted(array.name)} has the size {max(shape)}, which a .tflite file cannot hold")
        shape = None
    data_type: IODataType | None = DATA_TYPES.get(port.dtype or "") or array.data_type or None
    return array.replace(shape=shape, data_type=data_type)


def _clashes(graph: Graph, inputs: list[Port], outputs: list[Port]) -> Iterator[str]:
    for role, names in (("input", [port.tensor for port in inputs]), ("output", [port.key for port in outputs])):
        yield from (f"{role} {quoted(name)} is given twice" for name, count in Counter(names).items() if count > 1)
    fed = {port.tensor for port in inputs}
    for port in outputs:
        if port.tensor in fed:
            yield f"{quoted(port.key)} is both an input and an output"
        elif port.tensor in graph.nodes and graph.nodes[port.tensor].op in REQUIRED_PLACEHOLDERS:
            yield f"output {quoted(port.key)} is a placeholder: no op produces it"


def _gaps(
    source: Source, inputs: list[Port], outputs: list[Port], supplied: Collection[str], control: bool
) -> Iterator[str]:
    graph, wanted = source.graph, [port.tensor for port in outputs]
    needed = graph.needed(wanted, {*supplied, *(port.tensor for port in inputs)}, control=control)
    nodes = [node for name, node in graph.nodes.items() if name in needed]
    keys = {port.tensor: port.key for port in source.inputs}
    if unfed := [keys.get(n.name, n.name) for n in nodes if n.op in REQUIRED_PLACEHOLDERS and n.name not in wanted]:
        yield f"the outputs also depend on {listed(unfed)}: add to input_arrays"
    if source.saved_model is None and (variables := [node.name for node in nodes if node.op in VARIABLES]):
        yield f"the graph is not frozen: it lacks the values of {listed(variables)}; convert its SavedModel instead"
    for port in inputs:
        is_read = any(node.name in needed for node in graph.consumers.get(port.tensor, ()))
        if not is_read and port.tensor not in keys and port.tensor not in wanted:
            yield f"no output depends on input {quoted(port.key)}"
        if port.shape is None and port.tensor in graph.nodes and graph.nodes[port.tensor].op in PLACEHOLDERS:
            yield f"input {quoted(port.key)} has no shape in the model: give one, with -1 for sizes that vary"
