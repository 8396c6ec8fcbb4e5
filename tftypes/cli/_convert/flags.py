"""The flags of `toco` and `tflite_convert`, in their own spellings, as `ModelFlags` and `TocoFlags`."""

import argparse
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from tftypes._text import quoted, suggestion
from tftypes.lite import (
    ArraysExtraInfo,
    FlagsError,
    InputArray,
    IODataType,
    ModelCheck,
    ModelFlags,
    RnnState,
    TocoFlags,
)

T = TypeVar("T")

_MODEL_SWITCHES = {
    "variable_batch": "take any batch size",
    "allow_nonexistent_arrays": "leave out names that the graph lacks",
    "allow_nonascii_arrays": "allow names outside printable ASCII",
    "change_concat_input_ranges": "let a concatenation give its inputs one range",
}
_TOCO_SWITCHES = {
    "post_training_quantize": "store a float model's weights in 8 bits",
    "quantize_to_float16": "with --post_training_quantize, store them as float16",
    "quantize_weights": "the old name of --post_training_quantize",
    "allow_custom_ops": "write unknown operators as custom ones",
    "enable_select_tf_ops": "use TensorFlow's kernels for operators that TensorFlow Lite lacks",
    "force_select_tf_ops": "use TensorFlow's kernels for every operator",
    "drop_fake_quant": "remove FakeQuant nodes",
    "drop_control_dependency": "remove the edges that only order nodes",
    "reorder_across_fake_quant": "let rewrites cross FakeQuant nodes",
    "propagate_fake_quant_num_bits": "take the width of arrays from FakeQuant nodes",
    "allow_nudging_weights_to_use_fast_gemm_kernel": "move uint8 weights of 0 to 1",
    "debug_disable_recurrent_cell_fusion": "do not fuse LSTM cells",
    "split_tflite_lstm_inputs": "write LSTM cells in their many-input form",
    "allow_dynamic_tensors": "allow shapes that are only known at run time",
    "unfold_batchmatmul": "write a batched product as several plain ones",
    "allow_bfloat16": "record that the model may run in bfloat16",
}
_TOCO_VALUES: dict[str, tuple[Callable[[str], Any], str]] = {
    "input_format": (str.upper, "TENSORFLOW_GRAPHDEF or TFLITE; found from the file by default"),
    "output_format": (str.upper, "TFLITE (the default), GRAPHVIZ_DOT or TENSORFLOW_GRAPHDEF"),
    "default_ranges_min": (float, "with --default_ranges_max, a guess at every missing range"),
    "default_ranges_max": (float, "see --default_ranges_min"),
    "default_int16_ranges_min": (float, "the same for 16-bit arrays"),
    "default_int16_ranges_max": (float, "see --default_int16_ranges_min"),
    "dedupe_array_min_size_bytes": (int, "store equal constants of at least this size once"),
    "accumulation_type": (str.upper, "record the type in which float16 kernels may accumulate"),
    "conversion_summary_dir": (str, "refused: TensorFlow no longer writes the summary"),
}
# On a command line INT8 and UINT8 have always meant the quantised types.
_TYPE_NAMES = {"INT8": "QUANTIZED_INT8", "UINT8": "QUANTIZED_UINT8", "FLOAT32": "FLOAT"}
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the model's arrays").add_argument
    add("--input_arrays", "--input_array", metavar="A,B", help="the inputs; found when unambiguous")
    add("--output_arrays", "--output_array", metavar="A,B", help="the outputs; found when unambiguous")
    add("--input_shapes", "--input_shape", metavar="1,8,8,3:1,4", help="-1 is unknown, and an empty shape a scalar")
    add("--input_range", metavar="0,1:-1,1", help="the real range of each quantised input")
    add("--mean_values", "--mean_value", metavar="M,M", help="with --std_values, in place of --input_range")
    add("--std_values", "--std_value", "--std_dev_values", metavar="S,S", help="real = (quantised - mean) / std")
    add("--input_data_types", "--input_data_type", metavar="T,T", help="the inputs' types in the original graph")
    add("--batch_size", type=int, metavar="N", help="the size of every input's first axis")
    add("--rnn_states", metavar="{...},...", help="such as {state_array:h,back_edge_source_array:next,size:4}")
    add("--model_checks", metavar="{...},...", help="such as {count_type:Conv,count_min:1,count_max:2}")
    add("--arrays_extra_info_file", metavar="FILE", help="an ArraysExtraInfo message, text or binary")
    add("--model_flags_file", metavar="FILE", help="a ModelFlags message, which other flags override")
    add("--saved_model_tag_set", "--savedmodel_tagset", metavar="A,B", help="which graph of a SavedModel")
    add("--saved_model_signature_key", metavar="KEY", help="which signature of a SavedModel")
    for name, summary in _MODEL_SWITCHES.items():
        add_switch(add, f"--{name}", help=summary)

    add = parser.add_argument_group("the conversion").add_argument
    add("--inference_type", metavar="TYPE", help="FLOAT (the default), QUANTIZED_UINT8 or QUANTIZED_INT8")
    add("--inference_input_type", "--input_type", "--input_types", metavar="TYPE", help="the same, for the inputs")
    add("--inference_output_type", metavar="TYPE", help="only checked: the outputs' type follows from the two above")
    for name, (kind, summary) in _TOCO_VALUES.items():
        add(f"--{name}", type=kind, metavar="VALUE", help=summary)
    for name, summary in _TOCO_SWITCHES.items():
        add_switch(add, f"--{name}", help=summary)
    add("--target_ops", metavar="A,B", help="TFLITE_BUILTINS, SELECT_TF_OPS or TFLITE_BUILTINS_INT8")
    add("--experimental_select_user_tf_ops", metavar="A,B", help="your own TensorFlow ops, for SELECT_TF_OPS")
    add("--custom_opdefs", metavar="TEXT", action="append", help="an OpDef for a custom operator")
    add("--dump_graphviz_dir", "--dump_graphviz", metavar="FOLDER", help="draw the graph at each stage")
    add_switch(add, "--dump_graphviz_video", "--dump_graphviz_include_video", help="draw it after every rewrite too")
    add("--toco_flags_file", metavar="FILE", help="a TocoFlags message, which other flags override")


def add_switch(add: Callable[..., argparse.Action], *spellings: str, help: str) -> None:
    """`--flag` and `--flag=false`, as both old commands take them, and absl's `--noflag`."""
    dest = add(*spellings, nargs="?", const=True, type=_truth, metavar="BOOL", help=help).dest
    add(*[f"--no{one[2:]}" for one in spellings], dest=dest, nargs=0, const=False, help=argparse.SUPPRESS)


def toco_flags(arguments: argparse.Namespace) -> TocoFlags:
    fields = {name: getattr(arguments, name) for name in (*_TOCO_SWITCHES, *_TOCO_VALUES)}
    for name in ("inference_type", "inference_input_type"):
        kinds = set(_items(arguments, name, _data_type) or ())
        if len(kinds) > 1:
            raise FlagsError(f"--{name} takes one type for all inputs")
        fields[name] = kinds.pop() if kinds else None
    fields |= {
        "dump_graphviz_dir": arguments.dump_graphviz_dir,
        "dump_graphviz_include_video": arguments.dump_graphviz_video,
        "select_user_tf_ops": _items(arguments, "experimental_select_user_tf_ops", str),
        "custom_opdefs": arguments.custom_opdefs,
    }
    flags = TocoFlags.from_file(arguments.toco_flags_file) if arguments.toco_flags_file else TocoFlags()
    flags = flags.replace(**_given(fields))
    _check_output_type(flags, _items(arguments, "inference_output_type", _data_type) or ())
    return _with_target_ops(flags, set(_items(arguments, "target_ops", str.upper) or ()))


def model_flags(arguments: argparse.Namespace, toco: TocoFlags) -> ModelFlags:
    flags = ModelFlags.from_file(arguments.model_flags_file) if arguments.model_flags_file else ModelFlags()
    extra_info = arguments.arrays_extra_info_file
    fields = {name: getattr(arguments, name) for name in _MODEL_SWITCHES} | {
        "input_arrays": _input_arrays(arguments, flags.input_arrays, toco),
        "output_arrays": _items(arguments, "output_arrays", str),
        "rnn_states": _records(arguments, "rnn_states", RnnState),
        "model_checks": _records(arguments, "model_checks", ModelCheck),
        "arrays_extra_info": ArraysExtraInfo.from_file(extra_info) if extra_info else None,
        "saved_model_tags": _items(arguments, "saved_model_tag_set", str),
        "saved_model_exported_names": _items(arguments, "saved_model_signature_key", str),
    }
    return flags.replace(**_given(fields))


def _input_arrays(arguments: argparse.Namespace, from_file: Sequence[InputArray], toco: TocoFlags) -> list[InputArray]:
    columns: dict[str, list[Any]] = _given(
        {
            "input_shapes": _items(arguments, "input_shapes", _shape, ":"),
            "input_range": _items(arguments, "input_range", _range, ":"),
            "mean_values": _items(arguments, "mean_values", float),
            "std_values": _items(arguments, "std_values", float),
            "input_data_types": _items(arguments, "input_data_types", _data_type),
        }
    )
    if "input_range" in columns and ("mean_values" in columns or "std_values" in columns):
        raise FlagsError("--input_range takes the place of --mean_values and --std_values: give one or the other")
    saved = {array.name: array for array in from_file}
    arrays = [saved.get(name, InputArray(name=name)) for name in _items(arguments, "input_arrays", str) or ()]
    arrays = arrays or list(from_file) or [InputArray()] * max(map(len, columns.values()), default=0)
    if uneven := {name: len(values) for name, values in columns.items() if len(values) != len(arrays)}:
        wanted = f"one value for each input array, so {len(arrays)}"
        raise FlagsError(*(f"--{name} takes {wanted}, not {count}" for name, count in uneven.items()))
    fields = {
        "input_shapes": "shape",
        "mean_values": "mean_value",
        "std_values": "std_value",
        "input_data_types": "data_type",
    }
    for flag, field in fields.items():
        if flag in columns:
            arrays = [array.replace(**{field: value}) for array, value in zip(arrays, columns[flag], strict=True)]
    input_type = toco.inference_input_type or toco.inference_type
    if "input_range" in columns and input_type not in (IODataType.QUANTIZED_UINT8, IODataType.QUANTIZED_INT8):
        raise FlagsError("--input_range needs a quantised input: set --inference_type or --inference_input_type")
    for position, ends in enumerate(columns.get("input_range", ())):
        arrays[position] = arrays[position].with_range(ends[0], ends[1], input_type) if ends else arrays[position]
    return arrays


def _check_output_type(flags: TocoFlags, wanted: Sequence[IODataType]) -> None:
    """An attribute of TensorFlow's Python converter, which many old command lines carry as a flag."""
    is_float = flags.inference_input_type is IODataType.FLOAT or not flags.inference_type
    actual = IODataType.FLOAT if is_float else flags.inference_type
    if any(kind is not actual for kind in wanted):
        raise FlagsError(
            f"--inference_output_type can only be {actual.name} here: outputs have the inference_type, "
            "or are FLOAT when the inputs are"
        )


def _with_target_ops(flags: TocoFlags, targets: set[str]) -> TocoFlags:
    known = ["TFLITE_BUILTINS", "SELECT_TF_OPS", "TFLITE_BUILTINS_INT8"]
    if unknown := sorted(targets.difference(known)):
        raise FlagsError(f"--target_ops cannot be {quoted(unknown[0])}: choose from {', '.join(known)}")
    if "TFLITE_BUILTINS_INT8" in targets and flags.inference_type is not IODataType.QUANTIZED_INT8:
        raise FlagsError("--target_ops TFLITE_BUILTINS_INT8 needs --inference_type QUANTIZED_INT8")
    if "SELECT_TF_OPS" in targets:
        return flags.replace(enable_select_tf_ops=True, force_select_tf_ops=len(targets) == 1 or None)
    if targets and (flags.enable_select_tf_ops or flags.force_select_tf_ops):
        raise FlagsError("--target_ops leaves out SELECT_TF_OPS, which another flag turns on")
    return flags


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _items(arguments: argparse.Namespace, name: str, read: Callable[[str], T], separator: str = ",") -> list[T] | None:
    text = getattr(arguments, name)
    if text is None:
        return None
    parts = [part.strip(" ") for part in text.split(separator)]
    try:
        return [read(part) for part in parts if part or separator == ":"]
    except ValueError as error:
        raise FlagsError(f"--{name} cannot be {quoted(text)}: {error}") from None


def _truth(text: str) -> bool:
    if text.lower() not in _TRUTH:
        raise argparse.ArgumentTypeError(f"takes true or false, not {quoted(text)}; put the model's path first")
    return _TRUTH[text.lower()]


def _data_type(text: str) -> IODataType:
    name = _TYPE_NAMES.get(text.upper(), text.upper())
    if name not in IODataType.__members__:
        raise ValueError(f"there is no such type{suggestion(name, list(IODataType.__members__))}")
    return IODataType[name]


def _shape(text: str) -> list[int]:
    sizes = [size.strip() for size in text.strip("[]()").removesuffix(",").split(",")] if text.strip("[]()") else []
    if not all(re.fullmatch(r"-?[0-9]+|None|\?", size) for size in sizes):
        raise ValueError("a shape is whole numbers between commas, with -1 for an unknown size")
    return [-1 if size in ("None", "?") else int(size) for size in sizes]


def _range(text: str) -> list[float]:
    ends = [float(end) for end in text.split(",")] if text else []
    if len(ends) not in (0, 2):
        raise ValueError("a range is MIN,MAX, with a colon between the ranges of two inputs")
    return ends


def _records(arguments: argparse.Namespace, name: str, kind: type[RnnState | ModelCheck]) -> list[Any] | None:
    """`{key:value,key:value},{...}`."""
    text = getattr(arguments, name)
    if text is None:
        return None
    if re.sub(r"\{[^{}]*\}|[,\s]", "", text):
        raise FlagsError(f"--{name} cannot be {quoted(text)}: write {{key:value,key:value}}, quoted for the shell")
    records = []
    for body in re.findall(r"\{([^{}]*)\}", text):
        record = kind()
        for key, _, value in (pair.partition(":") for pair in body.split(",") if pair.strip()):
            key, value = key.strip(), value.strip()
            record.has(key)  # Refuses an unknown key.
            readers: dict[type, Callable[[str], Any]] = {bool: _truth, int: int, str: lambda text: text.strip("\"'")}
            try:
                record = record.replace(**{key: readers[type(getattr(record, key))](value)})
            except (ValueError, argparse.ArgumentTypeError):
                raise FlagsError(f"--{name}: {key} cannot be {quoted(value)}") from None
        records.append(record)
    return records
