"""The rules that flags must meet whatever the model: values in range, and flags that need or exclude each other."""

import math
from collections.abc import Iterator

from tftypes._text import quoted
from tftypes.lite._errors import FlagsError
from tftypes.lite._flags.enums import EIGHT_BIT, FileFormat, IODataType
from tftypes.lite._flags.message import Message, changed, unknown_numbers
from tftypes.lite._flags.model import ArraysExtraInfo, ModelFlags
from tftypes.lite._flags.quantization import Quantization
from tftypes.lite._flags.toco import TocoFlags
from tftypes.lite._planning.patterns import compiled
from tftypes.lite._wording import shape_text

ENTRY_FACTS = ("min", "max", "data_type", "shape", "constant_float_value")

_NO_HLO = "HLO is not a source that tftypes converts"
_REFUSED = {
    "allow_dynamic_tensors": "neither engine plans memory ahead of time, which false asks for",
    "control_output_arrays": "only arrays that have a value can be outputs",
    "use_hlo_import": _NO_HLO,
    "hlo_file_type": _NO_HLO,
    "enable_hlo_to_tf_conversion": _NO_HLO,
    "conversion_summary_dir": "TensorFlow no longer writes the summary",
    "convert_to_stablehlo": "a StableHLO model cannot be checked against the request",
    "use_buffer_offset": "a model with its weights outside the flatbuffer cannot be checked against the request",
}
_INSTEAD = {
    IODataType.FLOAT16: "for float16 weights, set post_training_quantize and quantize_to_float16",
    IODataType.UINT8: "write QUANTIZED_UINT8",
    IODataType.PLAIN_INT8: "write QUANTIZED_INT8",
    IODataType.QUANTIZED_INT16: "neither engine gives a 16-bit model that runs",
}


def problems_of(model: ModelFlags, toco: TocoFlags) -> Iterator[str]:
    for flags in (model, toco):
        yield from (f"{name} cannot be honoured: {_REFUSED[name]}" for name in changed(flags) if name in _REFUSED)
        yield from (f"{name} is newer than this tftypes, so its effect is unknown" for name in unknown_numbers(flags))
    yield from _types(toco)
    yield from _dependencies(model, toco)
    for array in model.input_arrays:
        yield from _sizes(f"input {quoted(array.name)}", array.shape)
    for entry in model.arrays_extra_info.entries:
        yield from _entry(entry, toco)
    for state in model.rnn_states:
        if not state.state_array or not state.back_edge_source_array:
            yield "an RNN state needs both state_array and back_edge_source_array"
        if state.size <= 0 or state.num_dims < 0:
            yield f"RNN state {quoted(state.state_array)} needs a size above 0, and num_dims cannot be negative"
    if len(model.saved_model_exported_names) > 1:
        yield "saved_model_exported_names: one signature is converted at a time"
    if toco.dedupe_array_min_size_bytes < 0:
        yield "dedupe_array_min_size_bytes cannot be negative"


def asks_for_float(toco: TocoFlags) -> bool:
    """Old command lines keep their ranges when switched to FLOAT. Ranges with no type at all are likelier a slip."""
    return toco.inference_type is IODataType.FLOAT


def entry_subject(entry: ArraysExtraInfo.Entry) -> str:
    return f"the extra info for {quoted(entry.name or entry.name_regexp)}"


def _types(toco: TocoFlags) -> Iterator[str]:
    for name in ("inference_type", "inference_input_type"):
        given = getattr(toco, name)
        if given and given not in (IODataType.FLOAT, *EIGHT_BIT):
            instead = _INSTEAD.get(given, "it is about real numbers: FLOAT, QUANTIZED_UINT8 or QUANTIZED_INT8")
            yield f"{name} cannot be {given.name}: {instead}"
    if toco.input_format is FileFormat.GRAPHVIZ_DOT:
        yield "input_format cannot be GRAPHVIZ_DOT, which is only written"


def _dependencies(model: ModelFlags, toco: TocoFlags) -> Iterator[str]:
    quantized = toco.inference_type in EIGHT_BIT
    shrunk = toco.post_training_quantize or toco.quantize_weights
    if quantized and shrunk:
        yield (
            f"post_training_quantize shrinks the weights of a float model, and inference_type "
            f"{toco.inference_type.name} quantises all of it: choose one"
        )
    if toco.quantize_to_float16 and not shrunk:
        yield "quantize_to_float16 needs post_training_quantize"
    for prefix in ("default_ranges_", "default_int16_ranges_"):
        yield from _range(f"{prefix}min and {prefix}max", toco, prefix)
        if toco.has(f"{prefix}min") and not quantized and not asks_for_float(toco):
            yield f"{prefix}min and {prefix}max need inference_type QUANTIZED_UINT8 or QUANTIZED_INT8"
    has_int16 = any(entry.data_type is IODataType.QUANTIZED_INT16 for entry in model.arrays_extra_info.entries)
    if toco.has("default_int16_ranges_min") and not (has_int16 or toco.propagate_fake_quant_num_bits):
        yield "default_int16_ranges need 16-bit arrays, from propagate_fake_quant_num_bits or an entry's data_type"
    if toco.dump_graphviz_include_video and not toco.dump_graphviz_dir:
        yield "dump_graphviz_include_video needs dump_graphviz_dir"
    if "\0" in toco.dump_graphviz_dir:
        yield "dump_graphviz_dir holds U+0000, which no path can"
    if toco.drop_fake_quant:
        pair = ("reorder_across_fake_quant", "propagate_fake_quant_num_bits")
        yield from (f"{name} needs the nodes that drop_fake_quant removes" for name in pair if getattr(toco, name))
    select = toco.enable_select_tf_ops or toco.force_select_tf_ops
    if toco.force_select_tf_ops and (quantized or shrunk):
        yield "force_select_tf_ops leaves no operator that could be quantised"
    if "select_user_tf_ops" in changed(toco) and not select:
        yield "select_user_tf_ops needs enable_select_tf_ops"
    if toco.output_format is FileFormat.TENSORFLOW_GRAPHDEF:
        for_tflite = {
            "quantisation": quantized or shrunk or toco.inference_input_type in EIGHT_BIT,
            "enable_select_tf_ops": select,
            "model_checks": bool(model.model_checks),
            "split_tflite_lstm_inputs": not toco.split_tflite_lstm_inputs,
        }
        yield from (f"{name} applies to a .tflite model, not to a GraphDef" for name, on in for_tflite.items() if on)


def _range(subject: str, flags: Message, prefix: str) -> Iterator[str]:
    has_min, has_max = flags.has(f"{prefix}min"), flags.has(f"{prefix}max")
    if has_min != has_max:
        yield f"{subject}: {prefix}{'max' if has_min else 'min'} is missing, and a range needs both ends"
    elif has_min:
        try:
            _ = Quantization(getattr(flags, f"{prefix}min"), getattr(flags, f"{prefix}max")).std
        except FlagsError as error:
            yield f"{subject}: {error}"


def _sizes(subject: str, shape: tuple[int, ...] | None) -> Iterator[str]:
    if shape and min(shape) < -1:
        yield f"{subject} has shape {shape_text(shape)}: the only negative size is -1, for unknown"


def _entry(entry: ArraysExtraInfo.Entry, toco: TocoFlags) -> Iterator[str]:
    subject = entry_subject(entry)
    if not entry.name and not entry.name_regexp:
        yield "an entry of the extra info has neither name nor name_regexp"
    if entry.name_regexp and not compiled(entry.name_regexp):
        yield f"{subject}: name_regexp is not a regular expression in Python's syntax"
    if not any(map(entry.has, ENTRY_FACTS)):
        yield f"{subject} says nothing about it"
    yield from _range(subject, entry, "")
    if entry.has("min") and toco.inference_type not in EIGHT_BIT and toco.inference_input_type not in EIGHT_BIT:
        yield f"{subject}: a range needs inference_type QUANTIZED_UINT8 or QUANTIZED_INT8"
    if entry.data_type and toco.inference_type not in EIGHT_BIT:
        yield f"{subject}: data_type needs a quantised inference_type"
    if entry.data_type and not entry.data_type.name.startswith("QUANTIZED_"):
        yield f"{subject}: data_type must be a quantised type, not {entry.data_type.name}"
    if entry.shape and min(entry.shape) < 1:
        yield f"{subject}: every size of {shape_text(entry.shape)} must be known, and above 0"
    if entry.has("constant_float_value") and (entry.shape is None or not math.isfinite(entry.constant_float_value)):
        yield f"{subject}: constant_float_value must be finite, and needs a shape"
    if entry.has("constant_float_value") and (entry.has("min") or entry.data_type):
        yield f"{subject}: a constant is quantised by its value, so it takes no range or data_type"
