"""Holds docs/reference/lite-flags.md true: every flag is in it, and meets the fate that it is given there."""

import re

import numpy as np
import pytest

from tests.lite.helpers import operators, problems, run
from tests.lite.models import graph_of, network
from tests.support import ROOT
from tftypes.lite import (
    ArraysExtraInfo,
    ConverterError,
    FlagsError,
    InputArray,
    ModelCheck,
    ModelFlags,
    RnnState,
    TocoFlags,
    convert,
    validate,
)
from tftypes.lite._running.flatbuffer import Flatbuffer
from tftypes.runners import from_tflite

KINDS = {k.__qualname__: k for k in (ModelFlags, InputArray, ArraysExtraInfo.Entry, ModelCheck, RnnState, TocoFlags)}


def documented():
    fates = {}
    for section in (ROOT / "docs/reference/lite-flags.md").read_text().split("\n## ")[1:]:
        kind = section.partition("\n")[0]
        for names, fate in re.findall(r"(?m)^\| (`.+?`) \| (\w+) \|", section) if kind in KINDS else ():
            fates |= {f"{kind}.{name}": fate for name in re.findall(r"\w+", names)}
    return fates


FATES = documented()


def having(fate):
    return [flag for flag, found in FATES.items() if found == fate]


X = 'input_arrays { name: "x" mean_value: 128 std_value: 128 } '
UINT8 = "inference_type: QUANTIZED_UINT8 "
GUESS = UINT8 + "default_ranges_min: -6 default_ranges_max: 6 "
INT16 = "default_int16_ranges_min: -1 default_int16_ranges_max: 1"
STATE = 'rnn_states { state_array: "h" back_edge_source_array: "y" size: 4 num_dims: 2 } '
CELL = 'output_arrays: "y" rnn_states { state_array: "c" back_edge_source_array: "state" size: 4 num_dims: 2 } '


def entry(fields):
    return f"arrays_extra_info {{ entries {{ {fields} }} }} "


def check(fields):
    return f"model_checks {{ {fields} }}"


# flag: (source, model flags, converter flags). `<a|b>` is the flag's part: `a` without the flag, `b` with it.
TRIALS = {
    "ModelFlags.input_arrays": ("net", '<|input_arrays { name: "hidden" }>', ""),
    "ModelFlags.output_arrays": ("net", '<|output_arrays: "hidden">', ""),
    "ModelFlags.variable_batch": ("net", "<|variable_batch: true>", ""),
    "ModelFlags.rnn_states": ("cell", f"<|{CELL}{STATE}>", ""),
    "ModelFlags.model_checks": ("net", "<" + check('count_type: "Total" count_max: 1') + "|>", ""),
    "ModelFlags.allow_nonexistent_arrays": ("net", 'output_arrays: ["y", "z"] <|allow_nonexistent_arrays: true>', ""),
    "ModelFlags.allow_nonascii_arrays": ("accented", 'output_arrays: "é" <|allow_nonascii_arrays: true>', ""),
    "ModelFlags.arrays_extra_info": ("net", X + "<|" + entry('name: "y" min: -1 max: 1') + ">", GUESS),
    "ModelFlags.change_concat_input_ranges": ("joined", X + "<|change_concat_input_ranges: false>", GUESS),
    "ModelFlags.saved_model_tags": ("tf1", 'saved_model_tags: "<gpu|serve>"', ""),
    "ModelFlags.saved_model_exported_names": ("two", 'saved_model_exported_names: "<double|triple>"', ""),
    "InputArray.name": ("net", 'input_arrays { name: "<x|hidden>" }', ""),
    "InputArray.shape": ("tf1", "input_arrays { <|shape { dims: [2, 8, 8, 3] }> }", ""),
    "InputArray.mean_value": ("net", "input_arrays { mean_value: <1|2> std_value: 9 }", GUESS),
    "InputArray.std_value": ("net", "input_arrays { mean_value: 1 std_value: <8|9> }", GUESS),
    "InputArray.data_type": ("net", "input_arrays { data_type: <INT32|FLOAT> }", ""),
    "ArraysExtraInfo.Entry.name": ("net", X + entry('name: "<y|hidden>" min: 0 max: 1'), GUESS),
    "ArraysExtraInfo.Entry.name_regexp": ("net", X + entry('name_regexp: "<y|h.*>" min: 0 max: 1'), GUESS),
    "ArraysExtraInfo.Entry.min": ("net", X + entry('name: "y" min: <0|-1> max: 1'), GUESS),
    "ArraysExtraInfo.Entry.max": ("net", X + entry('name: "y" min: 0 max: <1|2>'), GUESS),
    "ArraysExtraInfo.Entry.data_type": (
        "net",
        X + entry('name: "y" min: -8 max: 8 <|data_type: QUANTIZED_INT16>'),
        GUESS,
    ),
    "ArraysExtraInfo.Entry.shape": ("erf", entry('name: "Erf" shape { dims: <4|[1, 4]> }'), "allow_custom_ops: true"),
    "ArraysExtraInfo.Entry.constant_float_value": (
        "recurrent",
        entry('name: "h" shape { dims: [1, 4] } constant_float_value: <1|2>'),
        "",
    ),
    "ModelCheck.count_type": ("net", check('count_type: "<Total|Conv>" count_min: 1'), ""),
    "ModelCheck.count_min": ("net", check('count_type: "Conv" count_min: <2|1>'), ""),
    "ModelCheck.count_max": ("net", check('count_type: "Conv" count_max: <0|1>'), ""),
    "RnnState.state_array": ("cell", CELL + STATE.replace('"h"', '"<y|h>"'), ""),
    "RnnState.back_edge_source_array": ("cell", CELL + STATE.replace('source_array: "y"', 'source_array: "<z|y>"'), ""),
    "RnnState.size": ("cell", CELL + STATE.replace("4", "<0|4>"), ""),
    "RnnState.num_dims": ("cell", CELL + STATE.replace("2", "<-1|2>"), ""),
    "RnnState.discardable": (
        "net",
        'rnn_states { state_array: "a" back_edge_source_array: "b" size: 1 <|discardable: true> }',
        "",
    ),
    "TocoFlags.input_format": ("net", "", "input_format: <TFLITE|TENSORFLOW_GRAPHDEF>"),
    "TocoFlags.output_format": ("net", "", "<|output_format: GRAPHVIZ_DOT>"),
    "TocoFlags.inference_type": ("net", f"<|{X}>", f"<|{GUESS}>"),
    "TocoFlags.inference_input_type": ("net", f"<|{X}>", "<|inference_input_type: QUANTIZED_UINT8>"),
    "TocoFlags.default_ranges_min": ("net", X, UINT8 + "default_ranges_min: <-1|-2> default_ranges_max: 6"),
    "TocoFlags.default_ranges_max": ("net", X, UINT8 + "default_ranges_min: -1 default_ranges_max: <5|6>"),
    "TocoFlags.default_int16_ranges_min": (
        "net",
        X + entry('name: "y" data_type: QUANTIZED_INT16'),
        GUESS + INT16.replace("-1", "<-2|-1>"),
    ),
    "TocoFlags.default_int16_ranges_max": (
        "net",
        X + entry('name: "y" data_type: QUANTIZED_INT16'),
        GUESS + INT16.replace(": 1", ": <2|1>"),
    ),
    "TocoFlags.drop_fake_quant": ("trained", "", "<|drop_fake_quant: true>"),
    "TocoFlags.reorder_across_fake_quant": ("trained", X, GUESS + "<|reorder_across_fake_quant: true>"),
    "TocoFlags.allow_custom_ops": ("erf", "", "<|allow_custom_ops: true>"),
    "TocoFlags.drop_control_dependency": ("printing", "", "drop_control_dependency: <false|true>"),
    "TocoFlags.debug_disable_recurrent_cell_fusion": (
        "cell",
        'output_arrays: ["y", "state"]',
        "<|debug_disable_recurrent_cell_fusion: true>",
    ),
    "TocoFlags.propagate_fake_quant_num_bits": ("wide", X, GUESS + "<|propagate_fake_quant_num_bits: true>"),
    "TocoFlags.allow_nudging_weights_to_use_fast_gemm_kernel": (
        "lowest",
        X + entry('name: "MatMul" min: -6 max: 6'),
        UINT8 + "<|allow_nudging_weights_to_use_fast_gemm_kernel: true>",
    ),
    "TocoFlags.dedupe_array_min_size_bytes": ("twins", "", "<|dedupe_array_min_size_bytes: 1>"),
    "TocoFlags.split_tflite_lstm_inputs": (
        "cell",
        'output_arrays: ["y", "state"]',
        "split_tflite_lstm_inputs: <true|false>",
    ),
    "TocoFlags.quantize_weights": ("net", "", "<|quantize_weights: true>"),
    "TocoFlags.post_training_quantize": ("net", "", "<|post_training_quantize: true>"),
    "TocoFlags.quantize_to_float16": ("net", "", "post_training_quantize: true <|quantize_to_float16: true>"),
    "TocoFlags.dump_graphviz_dir": ("net", "", '<|dump_graphviz_dir: "drawings">'),
    "TocoFlags.dump_graphviz_include_video": ("net", "", 'dump_graphviz_dir: "d" <|dump_graphviz_include_video: true>'),
    "TocoFlags.enable_select_tf_ops": ("erf", "", "<|enable_select_tf_ops: true>"),
    "TocoFlags.force_select_tf_ops": ("net", "", "<|force_select_tf_ops: true>"),
}


@pytest.fixture(scope="module")
def models(tf, sources, tmp_path_factory):
    fake = tf.quantization.fake_quant_with_min_max_args
    square = np.random.default_rng(0).normal(size=(4, 4)).astype(np.float32)

    def printing(x):
        with tf.control_dependencies([tf.raw_ops.PrintV2(input=tf.strings.as_string(x[0]))]):
            tf.exp(x, name="y")

    def cell(x, h, c):
        weights = np.random.default_rng(0).normal(size=(8, 16)).astype(np.float32)
        i, j, f, o = tf.split(tf.nn.bias_add(tf.matmul(tf.concat([x, h], 1), weights), np.ones(16, np.float32)), 4, 1)
        state = tf.raw_ops.Add(x=c * tf.sigmoid(f), y=tf.sigmoid(i) * tf.tanh(j), name="state")
        tf.multiply(tf.tanh(state), tf.sigmoid(o), name="y")

    module, two = tf.Module(), tmp_path_factory.mktemp("two")
    scaled = {
        name: tf.function(lambda x, k=k: x * k, autograph=False).get_concrete_function(tf.TensorSpec([1]))
        for name, k in (("double", 2), ("triple", 3))
    }
    tf.saved_model.save(module, two, scaled)
    row = [1, 4]
    return {
        "net": graph_of(tf, lambda x: network(tf, x), x=[1, 8, 8, 3]),
        "tf1": sources["tf1"],
        "two": two,
        "accented": tf.function(lambda x: {"é": x + 1}, input_signature=[tf.TensorSpec([1])], autograph=False),
        "recurrent": graph_of(tf, lambda x, h: tf.add(x, h, name="y"), x=row, h=row),
        "joined": graph_of(tf, lambda x: tf.concat([fake(x + x, -1, 1), fake(x * x, 0, 4)], 1), x=row),
        "trained": graph_of(tf, lambda x: tf.nn.relu(fake(tf.matmul(x, square), -2, 2) + square[0]), x=row),
        "wide": graph_of(tf, lambda x: tf.tanh(fake(tf.matmul(x, square), -8, 8 - 2**-12, num_bits=16)), x=row),
        "lowest": graph_of(tf, lambda x: tf.matmul(x, np.tile(square.clip(0, 1), (8, 1))), x=[1, 32]),
        "twins": graph_of(tf, lambda x: tf.exp(x + square[0]) * square[0], x=row),
        "erf": graph_of(tf, tf.math.erf, x=row),
        "printing": graph_of(tf, printing, x=[1]),
        "cell": graph_of(tf, cell, x=row, h=row, c=row),
    }


def flags_of(flag, side):
    _, model, toco = TRIALS[flag]
    texts = (re.sub(r"<([^|]*)\|([^>]*)>", rf"\{side}", text) for text in (model, toco))
    return [kind.from_text(text) for kind, text in zip((ModelFlags, TocoFlags), texts, strict=True)]


def test_every_flag_has_a_fate():
    assert set(FATES) == {
        f"{name}.{field.name}" for name, kind in KINDS.items() for field in kind._kind.DESCRIPTOR.fields
    }
    assert set(FATES.values()) == {"applied", "toco", "passed", "refused"}
    assert set(TRIALS) == {*having("applied"), *having("toco")}


@pytest.mark.parametrize("flag", TRIALS)
def test_a_flag_changes_the_outcome(flag, models, tmp_path, monkeypatch):
    source, engine = models[TRIALS[flag][0]], "toco" if FATES[flag] == "toco" else "mlir"
    monkeypatch.chdir(tmp_path)
    try:
        without = convert(source, *flags_of(flag, 1), engine=engine).content, len(list(tmp_path.rglob("*.dot")))
    except (ValueError, ConverterError):
        without = None
    result = convert(source, *flags_of(flag, 2))
    assert result.plan.engine == engine
    assert (result.content, len(list(tmp_path.rglob("*.dot")))) != without
    if engine == "toco":
        assert "only the toco engine honours" in problems(source, *flags_of(flag, 2), engine="mlir")


def set_to_something(flag):
    kind, _, name = flag.partition(".")
    field = KINDS[kind]._kind.DESCRIPTOR.fields_by_name[name]
    values = {field.TYPE_STRING: '"text"', field.TYPE_BOOL: str(not field.default_value), field.TYPE_MESSAGE: "{}"}
    return KINDS[kind].from_text(f"{name}: {values.get(field.type, 2)}"), name


@pytest.mark.parametrize("flag", having("refused"))
def test_a_refused_flag_is_named(flag, sources):
    flags, name = set_to_something(flag)
    arguments = (flags, None) if isinstance(flags, ModelFlags) else (None, flags)
    assert problems(sources["tf1"], *arguments).startswith(name)


@pytest.mark.parametrize("flag", having("passed"))
def test_a_passed_flag_is_noted(flag, frozen):
    flags, name = set_to_something(flag)
    flags = flags.replace(enable_select_tf_ops=True)
    plan = validate(frozen, None, flags)
    assert plan.toco_flags.has(name) and plan.notes == (f"passed to TensorFlow unchecked: {name}",)
    with pytest.raises(FlagsError, match=f"only the mlir engine honours {name}"):
        validate(frozen, None, flags, engine="toco")


def test_a_passed_flag_reaches_the_engine(frozen):
    def scales(flags):
        tensors = Flatbuffer(convert(frozen, None, flags).content).tensors()
        return max(len(t.quantization.scale) for t in tensors if t.quantization and t.quantization.scale is not None)

    flags = TocoFlags(post_training_quantize=True)
    assert (scales(flags), scales(flags.replace(disable_per_channel_quantization=True))) == (10, 1)


def test_a_flag_with_nothing_to_act_on_is_noted(frozen):
    result = convert(frozen, ModelFlags(change_concat_input_ranges=False))
    assert result.plan.engine == "mlir" and "change_concat_input_ranges has nothing to act on" in result.notes[0]
    assert "CONV_2D" in operators(result)


def test_a_graph_def_can_be_written(tf, frozen):
    result = convert(frozen, None, TocoFlags(output_format="TENSORFLOW_GRAPHDEF"))
    assert {"x", "y"} <= {node.name for node in tf.compat.v1.GraphDef.FromString(result.content).node}


def test_rnn_states_are_carried_or_refused(models):
    cell = from_tflite(convert(models["cell"], ModelFlags.from_text(CELL + STATE)).content)
    step = from_tflite(convert(models["cell"], ModelFlags(output_arrays=["y", "state"])).content)
    x, h, c = np.ones((1, 4), np.float32), np.zeros((1, 4), np.float32), np.zeros((1, 4), np.float32)
    for _ in range(3):
        stepped = step({"x": x, "h": h, "c": c})
        h, c = stepped["y"], stepped["state"]
        np.testing.assert_allclose(cell({"x": x})["y"], h, atol=1e-5)
    with pytest.raises(ConverterError, match="only inside a fused LSTM cell"):
        convert(models["recurrent"], ModelFlags.from_text(STATE))


def test_a_constant_is_part_of_the_original_too(models):
    flags = ModelFlags.from_text(entry('name: "h" shape { dims: [1, 4] } constant_float_value: 3'))
    result = convert(models["recurrent"], flags, samples=[[1, 2, 3, 4]])
    assert result.max_error == 0 and run(result.content, x=np.ones((1, 4)))["y"].tolist() == [[4] * 4]
