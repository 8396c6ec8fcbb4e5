"""Which arrays have a range to be quantised over, and which need one."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from tftypes._text import listed, quoted, suggestion
from tftypes._tf_graphs.frozen import node_name
from tftypes.lite._errors import FlagsError
from tftypes.lite._flags.enums import EIGHT_BIT, IODataType
from tftypes.lite._flags.model import ArraysExtraInfo, InputArray
from tftypes.lite._flags.ports import Port, fits, tensor_name
from tftypes.lite._flags.quantization import Quantization
from tftypes.lite._flags.toco import TocoFlags
from tftypes.lite._planning.graph import FAKE_QUANT, Graph
from tftypes.lite._planning.patterns import compiled
from tftypes.lite._planning.report import Report
from tftypes.lite._planning.rules import ENTRY_FACTS, asks_for_float, entry_subject
from tftypes.lite._wording import shape_text

Entry = ArraysExtraInfo.Entry

HOW_TO_GIVE_RANGES = (
    "give samples to calibrate QUANTIZED_INT8 from, ranges in arrays_extra_info, "
    "or default_ranges_min and default_ranges_max for a rough trial"
)

_WEIGHTED = ("Conv2D", "DepthwiseConv2dNative", "MatMul", "BatchMatMul")
_FUSED = ("BiasAdd", "Relu", "FusedBatchNorm", "Identity")
_FUSED_WITH_A_CONSTANT = ("Add", "AddV2", "Sub", "Mul")
_KEEPS_RANGE = ("Identity", "Reshape", "Squeeze", "ExpandDims", "MaxPool", "AvgPool", "Transpose", "StopGradient")
_FIXED_RANGE = ("Softmax", "LogSoftmax", "Sigmoid", "Tanh")


def has_statistics(array: InputArray) -> bool:
    return array.has("mean_value") or array.has("std_value")


def ranged_input(
    array: InputArray, port: Port, entries: Sequence[Entry], toco: TocoFlags, calibrates: bool, report: Report
) -> InputArray:
    """The input with both mean and std if it is quantised from a range, and with neither if it is not."""
    subject = f"input {quoted(array.name)}"
    names, input_type = (port.key, port.tensor), toco.inference_input_type or toco.inference_type
    reaching = [entry for entry in entries if entry.has("min") and any(_names(entry, name) for name in names)]
    is_real = array.data_type in (IODataType.FLOAT, IODataType.IO_DATA_TYPE_UNKNOWN)
    if input_type not in EIGHT_BIT or not is_real:
        normalises = (array.mean_value, array.std_value) != (0, 1)
        if normalises and is_real and asks_for_float(toco):
            report.note(
                f"{subject} is FLOAT, so its mean and std have nothing to act on: the model does not normalise it, "
                "unless inference_input_type is QUANTIZED_UINT8"
            )
        elif normalises:
            why = "is not quantised" if is_real else f"is {port.dtype}, not real numbers"
            fix = "set inference_input_type to QUANTIZED_UINT8, or drop them" if is_real else "give it 0 and 1"
            report.refuse(f"{subject} {why}, so its mean and std would do nothing: {fix}")
        return array.replace(mean_value=None, std_value=None)
    try:
        if not has_statistics(array) and reaching:
            return array.with_range(reaching[-1].min, reaching[-1].max, input_type)
        if array.has("mean_value") != array.has("std_value"):
            report.refuse(f"{subject} needs both mean_value and std_value, or its range in their place")
        if has_statistics(array):
            Quantization.from_mean_std(array.mean_value, array.std_value, input_type)
        elif not calibrates:
            report.refuse(
                f"{subject} is quantised, so it needs the range of its real values: "
                "--input_range 0,1 or InputArray.with_range(0, 1), say, or else mean_value and std_value"
            )
    except FlagsError as error:
        report.refuse(f"{subject}: {error}")
    if has_statistics(array) and any(tensor_name(entry.name) in names for entry in reaching):
        report.refuse(f"{subject} has both a mean and std, and a range in the extra info: keep one")
    return array


def resolve_entries(
    graph: Graph, entries: Iterable[Entry], inputs: Sequence[Port], outputs: Sequence[Port], report: Report
) -> tuple[dict[str, Entry], set[str]]:
    """One merged entry for each tensor that the entries reach, and the tensors whose range was given by name."""
    aliases = {port.key: port.tensor for port in (*outputs, *inputs)}
    fed = {port.tensor for port in inputs}
    used = graph.needed([port.tensor for port in outputs], fed, control=False)
    active = graph.downstream(fed) & used
    merged: dict[str, Entry] = {}
    named = set()
    for entry in entries:
        facts = {name: getattr(entry, name) for name in ENTRY_FACTS if entry.has(name)}
        pattern = compiled(entry.name_regexp)
        # A pattern's range is for activations. Weights have their own.
        among = active if entry.has("min") else used
        targets = [name for name in graph.nodes if name in among and pattern.fullmatch(name)] if pattern else []
        targets = [name for name in targets if not entry.has("min") or graph.dtype(name) == "float32"]
        targets += [tensor for key, tensor in aliases.items() if pattern and pattern.fullmatch(key)]
        if pattern and not targets and not graph.has_calls:
            report.refuse(f"{entry_subject(entry)} matches no {'activation' if entry.has('min') else 'array'}")
        if entry.name:
            tensor = aliases.get(entry.name, tensor_name(entry.name))
            if tensor in fed or (tensor in graph and node_name(tensor) in used):
                targets.append(tensor)
                named |= {tensor} if entry.has("min") else set()
            elif tensor in graph:
                report.refuse(f"{entry_subject(entry)}: no output depends on that array")
            elif not graph.has_calls:
                report.refuse(f"{entry_subject(entry)}: there is no such array{suggestion(tensor, used)}")
        for tensor in targets:
            known = graph.port(tensor, tensor).shape if entry.shape is not None else None
            if entry.shape is not None and known is not None and not fits(entry.shape, known):
                report.refuse(f"{entry_subject(entry)} has shape {shape_text(entry.shape)}, not {shape_text(known)}")
            if tensor in fed and entry.has("constant_float_value"):
                report.refuse(f"{entry_subject(entry)} makes a constant of an input")
            merged[tensor] = merged.get(tensor, Entry(name=tensor)).replace(**facts)
    ranged = {tensor for tensor, entry in merged.items() if entry.has("min")}
    kept = _worth_a_range(graph, ranged | fed, named | fed, active, {port.tensor for port in outputs}) - fed
    for tensor in ranged - kept:
        merged[tensor] = merged[tensor].replace(min=None, max=None)
    return {t: entry for t, entry in merged.items() if any(map(entry.has, ENTRY_FACTS))}, named - fed


def missing_ranges(
    graph: Graph, ranged: Collection[str], inputs: Sequence[Port], outputs: Sequence[Port]
) -> Iterator[str]:
    """The layers that certainly lack a range. Whether the rest have one shows only in the converted model."""
    if graph.has_calls:
        if not ranged and not graph.has_op(FAKE_QUANT) and graph.has_op(_WEIGHTED):
            yield f"the model records no ranges for its activations: {HOW_TO_GIVE_RANGES}"
        return
    fed, wanted = {port.tensor for port in inputs}, {port.tensor for port in outputs}
    active = graph.downstream(fed) & graph.needed(wanted, fed, control=False)
    # Ranges can travel backwards, so a layer counts as covered by any range between it and the next layer.
    waiting = [name for name in active if name in ranged or graph.nodes[name].op.startswith(FAKE_QUANT)]
    waiting += [node_name(tensor) for tensor in ranged]
    covered = set()
    while waiting:
        name = waiting.pop()
        if name in active and name not in covered:
            covered.add(name)
            if not graph.nodes[name].op.startswith(_WEIGHTED):
                waiting += map(node_name, graph.data_inputs(graph.nodes[name]))
    layers = (name for name, node in graph.nodes.items() if node.op.startswith(_WEIGHTED) and name in active - covered)
    ends = [_fused_chain(graph, name, active, wanted)[-1] for name in layers if graph.dtype(name) in ("float32", None)]
    if bare := [name for name in ends if graph.nodes[name].op != "Relu6"]:
        yield f"there is no range to quantise {listed(bare)} over: {HOW_TO_GIVE_RANGES}"


def _names(entry: Entry, name: str) -> bool:
    pattern = compiled(entry.name_regexp)
    return tensor_name(entry.name) == name or bool(pattern and pattern.fullmatch(name))


def _worth_a_range(graph: Graph, ranged: set[str], named: set[str], active: set[str], outputs: set[str]) -> set[str]:
    """Of a pattern's matches, those that survive conversion. A range inside a fused layer would split the layer."""
    ends = {t for t in ranged if t in named or ranged.isdisjoint(_fused_chain(graph, t, active, outputs)[1:])}
    return {tensor for tensor in ends if tensor in named or not _inherits_range(graph, tensor, ends)}


def _fused_chain(graph: Graph, tensor: str, active: set[str], outputs: set[str]) -> list[str]:
    """The tensor, and those after it that the converter folds into the same operator."""
    chain = {tensor: None}
    while tensor not in outputs:
        readers = [node for node in graph.consumers.get(tensor, ()) if node.name in active]
        if len(readers) != 1 or not _is_fused(graph, readers[0], active) or readers[0].name in chain:
            break
        tensor = readers[0].name
        chain[tensor] = None
    return list(chain)


def _is_fused(graph: Graph, node: Any, active: set[str]) -> bool:
    with_constant = any(node_name(name) not in active for name in graph.data_inputs(node))
    return bool(node.op.startswith(_FUSED)) or (node.op in _FUSED_WITH_A_CONSTANT and with_constant)


def _inherits_range(graph: Graph, tensor: str, ranged: set[str]) -> bool:
    seen = set()
    while (node := graph.nodes.get(tensor)) is not None and tensor not in seen:
        seen.add(tensor)
        if node.op not in _KEEPS_RANGE or not graph.data_inputs(node):
            return node.op in _FIXED_RANGE
        tensor = graph.data_inputs(node)[0]
        if tensor in ranged:
            return True
    return False
