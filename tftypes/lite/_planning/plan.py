"""Validation: from a source and flags to all that a conversion needs, without TensorFlow."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tftypes._text import quoted, suggestion
from tftypes.lite._flags.enums import EIGHT_BIT, FileFormat, IODataType
from tftypes.lite._flags.message import changed
from tftypes.lite._flags.model import ModelFlags
from tftypes.lite._flags.ports import Port, tensor_name
from tftypes.lite._flags.toco import TocoFlags
from tftypes.lite._planning import counts, engines, patterns, ranges, rules
from tftypes.lite._planning.arrays import resolve_arrays
from tftypes.lite._planning.engines import Engine
from tftypes.lite._planning.graph import FAKE_QUANT, Graph
from tftypes.lite._planning.report import Report
from tftypes.lite._planning.sources import SavedSignature, Source

Mode = Literal["float", "float16", "dynamic_range", "uint8", "int8", "calibrated_int8"]


@dataclass(frozen=True)
class Plan:
    """What a conversion will do.

    Attributes:
        model_flags: The model's flags, with every name, shape and type that was found written out.
        toco_flags: The converter's flags, with the formats and types written out.
        mode: `float`, `float16`, `dynamic_range`, `uint8`, `int8` or `calibrated_int8`.
        engine: `mlir`, or `toco` for the original converter.
        notes: What the user should know that is no reason to stop.
    """

    model_flags: ModelFlags
    toco_flags: TocoFlags
    mode: Mode
    engine: Engine
    notes: tuple[str, ...]


class Route(NamedTuple):
    """A plan, and how its arrays are found in the source."""

    plan: Plan
    inputs: list[Port]
    outputs: list[Port]
    saved_model: SavedSignature | None
    freezes: bool
    for_toco: list[str]


def route_of(source: Source, model: ModelFlags, toco: TocoFlags, has_samples: bool, wanted_engine: str | None) -> Route:
    """Raises `FlagsError` with every problem."""
    report, graph = Report(), source.graph
    report.notes += source.notes
    report.refuse(*rules.problems_of(model, toco), *_source_problems(source, model, toco, has_samples))
    keeps_ops = toco.allow_custom_ops or toco.enable_select_tf_ops or toco.force_select_tf_ops
    report.refuse(*counts.problems_of(model.model_checks, graph.ops if keeps_ops else ()))
    engine, for_toco = engines.choose(wanted_engine, model, toco, graph, report)
    mode = _mode(model, toco, graph, has_samples)
    resolved = _resolved(toco, graph)
    if mode in ("uint8", "int8") and resolved.inference_input_type is IODataType.FLOAT:
        report.refuse("a model quantised from ranges cannot take FLOAT inputs; one calibrated from samples can")
    if toco.drop_fake_quant and not graph.has_op(FAKE_QUANT):
        report.note("drop_fake_quant has nothing to act on: the graph has no FakeQuant node")
    if rules.asks_for_float(toco):
        for name in ("default_ranges", "default_int16_ranges"):
            if toco.has(f"{name}_min"):
                report.note(f"{name}_min and {name}_max have nothing to act on: inference_type is FLOAT")
                resolved = resolved.replace(**{f"{name}_min": None, f"{name}_max": None})

    entries = model.arrays_extra_info.entries
    _stop_at_a_slow_pattern(source, model, report)
    supplied = supplied_tensors(model, graph)
    arrays, inputs, outputs = resolve_arrays(source, model, supplied, not resolved.drop_control_dependency, report)
    report.refuse(*_state_problems(model, graph))
    if model.variable_batch and arrays and all(array.shape == () for array in arrays):
        report.refuse("variable_batch needs an input with at least one axis")
    if engine == "toco" and not model.variable_batch:
        arrays = engines.with_fixed_sizes(arrays, report)
        inputs = [port._replace(shape=array.shape) for array, port in zip(arrays, inputs, strict=True)]
    arrays = [
        ranges.ranged_input(array, port, entries, toco, mode == "calibrated_int8", report)
        for array, port in zip(arrays, inputs, strict=True)
    ]
    if toco.inference_input_type in EIGHT_BIT and inputs and all(p.dtype not in ("float32", None) for p in inputs):
        report.note("inference_input_type has nothing to act on: no input is float32")
    if inputs and outputs:
        _check_ranges(graph, model, resolved, mode, inputs, outputs, report)
    if mode == "uint8" and has_samples and any(ranges.HOW_TO_GIVE_RANGES in p for p in report.problems):
        report.refuse(
            "samples do not calibrate QUANTIZED_UINT8: to feed bytes to a calibrated model, "
            "set inference_type QUANTIZED_INT8 and inference_input_type QUANTIZED_UINT8"
        )
    report.raise_problems()

    # Given a SavedModel, the engine drops shapes and ranges; but only then does it keep state and tables.
    edited = engine == "toco" or mode in ("uint8", "int8") or toco.drop_fake_quant or toco.drop_control_dependency
    freezes = source.saved_model is None or edited or not _is_whole_signature(source, inputs, outputs)
    if not freezes:
        resolved = resolved.replace(drop_control_dependency=False)
    model = model.replace(input_arrays=arrays, output_arrays=[port.key for port in outputs])
    plan = Plan(model, resolved, mode, engine, tuple(report.notes))
    return Route(plan, inputs, outputs, source.saved_model, freezes, for_toco)


def drawing_plan(model: ModelFlags, toco: TocoFlags, has_samples: bool, engine: str | None) -> Plan:
    """The plan for a source that is a .tflite model already."""
    report = Report()
    if toco.output_format is not FileFormat.GRAPHVIZ_DOT:
        report.refuse(
            "a .tflite model can only be drawn, with output_format GRAPHVIZ_DOT: convert its original instead"
        )
    if toco.input_format and toco.input_format is not FileFormat.TFLITE:
        report.refuse(f"input_format is {toco.input_format.name}, but the source is a .tflite model")
    others = [name for name in (*changed(model), *changed(toco)) if name not in ("input_format", "output_format")]
    if others := [*others, *["samples"] * has_samples, *["engine"] * bool(engine)]:
        report.refuse(f"a .tflite model is drawn as it is, so {', '.join(others)} would do nothing")
    report.raise_problems()
    return Plan(model, toco.replace(input_format=FileFormat.TFLITE), "float", "mlir", ())


def supplied_tensors(model: ModelFlags, graph: Graph) -> set[str]:
    """The tensors that get their values from the flags."""
    supplied = {tensor_name(state.state_array) for state in model.rnn_states}
    for entry in model.arrays_extra_info.entries:
        if entry.has("constant_float_value"):
            pattern = patterns.compiled(entry.name_regexp)
            supplied |= {tensor_name(entry.name), *(filter(pattern.fullmatch, graph.nodes) if pattern else ())}
    return supplied


def _stop_at_a_slow_pattern(source: Source, model: ModelFlags, report: Report) -> None:
    keys = [port.key for port in (*source.inputs, *source.outputs)]
    names = [*source.graph.nodes, *keys, *(array.name for array in model.input_arrays), *model.output_arrays]
    if slow := patterns.too_slow((entry.name_regexp for entry in model.arrays_extra_info.entries), names):
        report.refuse(
            f"name_regexp {quoted(slow)} takes over {patterns.MAX_MATCH_SECONDS} seconds to match: "
            "avoid a repeat inside a repeat, as in (.*)*"
        )
        report.raise_problems()


def _mode(model: ModelFlags, toco: TocoFlags, graph: Graph, has_samples: bool) -> Mode:
    if toco.inference_type is IODataType.QUANTIZED_UINT8:
        return "uint8"
    if toco.inference_type is IODataType.QUANTIZED_INT8:
        trained = graph.has_op(FAKE_QUANT) and not toco.drop_fake_quant
        trained = trained and any(map(ranges.has_statistics, model.input_arrays))
        stated = toco.has("default_ranges_min") or any(entry.has("min") for entry in model.arrays_extra_info.entries)
        return "calibrated_int8" if has_samples and not stated and not trained else "int8"
    if toco.post_training_quantize or toco.quantize_weights:
        return "float16" if toco.quantize_to_float16 else "dynamic_range"
    return "float"


def _resolved(toco: TocoFlags, graph: Graph) -> TocoFlags:
    body = toco.inference_type or IODataType.FLOAT
    # TF1's conditionals and loops depend on their control edges.
    keeps_control = toco.output_format is FileFormat.TENSORFLOW_GRAPHDEF or "Switch" in graph.ops
    drops_control = toco.drop_control_dependency if toco.has("drop_control_dependency") else not keeps_control
    return toco.replace(
        input_format=FileFormat.TENSORFLOW_GRAPHDEF,
        output_format=toco.output_format or FileFormat.TFLITE,
        inference_type=body,
        # Left unset, today's engine does not default this to inference_type.
        inference_input_type=toco.inference_input_type or body,
        post_training_quantize=toco.post_training_quantize or toco.quantize_weights or None,
        quantize_weights=None,
        enable_select_tf_ops=toco.enable_select_tf_ops or toco.force_select_tf_ops or None,
        drop_control_dependency=drops_control,
    )


def _source_problems(source: Source, model: ModelFlags, toco: TocoFlags, has_samples: bool) -> Iterator[str]:
    if toco.input_format is FileFormat.TFLITE:
        yield "input_format is TFLITE, but the source is not a .tflite model"
    if has_samples and toco.output_format is FileFormat.TENSORFLOW_GRAPHDEF:
        yield "samples are run through a .tflite model, and output_format is TENSORFLOW_GRAPHDEF"
    if has_samples and model.rnn_states:
        yield "samples cannot be measured with rnn_states, since the original graph does not carry the state"
    given = changed(model)
    if source.saved_model is None:
        yield from (f"{name} is set, but the source is not a SavedModel" for name in given if "saved_model" in name)
    elif "saved_model_dir" in given:
        folder = model.saved_model_dir
        if "\0" in folder or os.path.realpath(folder) != os.path.realpath(source.saved_model.folder):
            yield f"saved_model_dir is {quoted(folder)}, which is not the source"
    if given.get("saved_model_version", 1) != 1:
        yield "saved_model_version must be 1, which reads the signatures of TF1 and TF2 models alike"


def _state_problems(model: ModelFlags, graph: Graph) -> Iterator[str]:
    for state in model.rnn_states:
        if not state.discardable:
            array, source = tensor_name(state.state_array), tensor_name(state.back_edge_source_array)
            if array and array not in graph.consumers:
                yield f"no op reads the RNN state {quoted(array)}{suggestion(array, graph.consumers)}"
            if source and source not in graph:
                yield f"no op produces the RNN state's source {quoted(source)}{suggestion(source, graph.nodes)}"


def _check_ranges(
    graph: Graph,
    model: ModelFlags,
    toco: TocoFlags,
    mode: Mode,
    inputs: list[Port],
    outputs: list[Port],
    report: Report,
) -> None:
    entries = model.arrays_extra_info.entries
    merged = ranges.resolve_entries(graph, entries, inputs, outputs, report)[0] if entries else {}
    ranged = [tensor for tensor, entry in merged.items() if entry.has("min")]
    if entries and graph.has_calls:
        report.note("the model's arrays are inside functions, so the extra info's names are checked during conversion")
        ranged = [entry.name for entry in entries if entry.has("min")]
    if mode not in ("uint8", "int8"):
        if ranged and toco.inference_input_type in EIGHT_BIT and not graph.has_calls:
            report.refuse(f"the extra info gives {quoted(ranged[0])} a range, but only the inputs are quantised")
    elif not toco.has("default_ranges_min"):
        report.refuse(*ranges.missing_ranges(graph, ranged, inputs, outputs))


def _is_whole_signature(source: Source, inputs: list[Port], outputs: list[Port]) -> bool:
    same_inputs = {(port.tensor, port.shape) for port in inputs} == {(p.tensor, p.shape) for p in source.inputs}
    return same_inputs and sorted(port.tensor for port in outputs) == sorted(port.tensor for port in source.outputs)
