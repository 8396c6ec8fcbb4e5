"""Chooses between TensorFlow's two converters: today's, built on MLIR, and the original, TOCO."""

from collections.abc import Sequence
from typing import Literal

from tftypes._text import quoted
from tftypes.lite._flags.enums import EIGHT_BIT, FileFormat, IODataType
from tftypes.lite._flags.message import changed
from tftypes.lite._flags.model import InputArray, ModelFlags
from tftypes.lite._flags.toco import TocoFlags
from tftypes.lite._planning.graph import FAKE_QUANT, Graph
from tftypes.lite._planning.report import Report
from tftypes.lite._wording import shape_text

Engine = Literal["mlir", "toco"]

_TOCO_ONLY = (
    "rnn_states",
    "change_concat_input_ranges",
    "default_int16_ranges_min",
    "default_int16_ranges_max",
    "reorder_across_fake_quant",
    "debug_disable_recurrent_cell_fusion",
    "propagate_fake_quant_num_bits",
    "allow_nudging_weights_to_use_fast_gemm_kernel",
    "dedupe_array_min_size_bytes",
    "split_tflite_lstm_inputs",
    "dump_graphviz_dir",
    "dump_graphviz_include_video",
)


def choose(
    wanted: str | None, model: ModelFlags, toco: TocoFlags, graph: Graph, report: Report
) -> tuple[Engine, list[str]]:
    """The engine, and the flags that only TOCO honours."""
    for_toco = _for_toco(model, toco, graph, report)
    newer = [name for name in changed(toco) if not hasattr(TocoFlags, name)]
    for_mlir = [*newer, *["variable_batch"] * model.variable_batch]
    for_mlir += ["inference_type QUANTIZED_INT8"] * (toco.inference_type is IODataType.QUANTIZED_INT8)
    if wanted not in (None, "mlir", "toco"):
        report.refuse(f"engine must be 'mlir' or 'toco', not {wanted!r}")
    engine: Engine = "toco" if wanted == "toco" or (wanted is None and for_toco) else "mlir"
    if engine == "mlir" and for_toco:
        report.refuse(f"only the toco engine honours {', '.join(for_toco)}, and the mlir engine was asked for")
    elif engine == "toco" and for_mlir:
        why = f"only the toco engine honours {', '.join(for_toco)}" if for_toco else "the toco engine was asked for"
        report.refuse(f"only the mlir engine honours {', '.join(for_mlir)}, and {why}")
    elif newer:
        report.note(f"passed to TensorFlow unchecked: {', '.join(newer)}")
    return engine, for_toco


def with_fixed_sizes(arrays: Sequence[InputArray], report: Report) -> list[InputArray]:
    """TOCO aborts on an unknown size."""
    fixed = []
    for array in arrays:
        shape, subject = array.shape or (), f"input {quoted(array.name)}"
        if -1 in shape[1:]:
            report.refuse(f"{subject} has shape {shape_text(shape)}, but the toco engine needs every size: give them")
        elif -1 in shape:
            report.note(f"{subject} has its batch size fixed at 1, since the toco engine needs every size")
            array = array.replace(shape=(1, *shape[1:]))
        fixed.append(array)
    return fixed


def _for_toco(model: ModelFlags, toco: TocoFlags, graph: Graph, report: Report) -> list[str]:
    quantized, faked = toco.inference_type in EIGHT_BIT, graph.has_op(FAKE_QUANT)
    # Old command lines carry these by habit. Where they have nothing to act on, the better engine can serve.
    idle = {
        "change_concat_input_ranges": "" if quantized and graph.has_op("Concat") else "no concatenation is quantised",
        "reorder_across_fake_quant": "" if faked else "the graph has no FakeQuant node",
        "propagate_fake_quant_num_bits": "" if faked and quantized else "no FakeQuant node is quantised",
        "allow_nudging_weights_to_use_fast_gemm_kernel": "" if quantized else "no weight is quantised to uint8",
    }
    given = changed(model) | changed(toco)
    names = [name for name in _TOCO_ONLY if name in given]
    for name in filter(idle.get, names):
        report.note(f"{name} has nothing to act on: {idle[name]}")
    names = [name for name in names if not idle.get(name)]
    computed = [entry for entry in model.arrays_extra_info.entries if not entry.has("constant_float_value")]
    names += [f"the extra info's {name}" for name in ("data_type", "shape") if any(e.has(name) for e in computed)]
    return names + ["output_format TENSORFLOW_GRAPHDEF"] * (toco.output_format is FileFormat.TENSORFLOW_GRAPHDEF)
