"""Every rule, against a real graph. None of these starts the converter."""

import itertools

import numpy as np
import pytest

from tests.lite.helpers import problems
from tests.lite.models import GUESS, INT8, MODES, SAMPLES, UINT8, graph_of, network, ranged
from tests.support import run_python
from tftypes import FormatError
from tftypes.lite import FlagsError, InputArray, ModelFlags, TocoFlags, validate

QUANTIZED = "inference_type: QUANTIZED_UINT8 default_ranges_min: -6 default_ranges_max: 6"
X = 'input_arrays { name: "x" mean_value: 128 std_value: 128 }'


def x(fields):
    return f'input_arrays {{ name: "x" {fields} }}'


def entry(fields):
    return f"{X} arrays_extra_info {{ entries {{ {fields} }} }}"


@pytest.mark.parametrize(
    ("model", "toco", "message"),
    [
        ('output_arrays: "hiden"', "", "output 'hiden' is not in the model; did you mean 'hidden'?"),
        ('input_arrays { name: "import/x" }', "", "did you mean 'x'?"),
        ('input_arrays { name: "picture" }', "", "its likely inputs are 'x'"),
        ('output_arrays: "y\u200b"', "", "holds U+200B ZERO WIDTH SPACE; did you mean 'y'?"),
        ('output_arrays: "y:a"', "", "only digits may follow the colon"),
        ('output_arrays: "y:1"', "", "the MatMul node 'y' has no such output"),
        ('output_arrays: ["y", "y"]', "", "output 'y' is given twice"),
        (x("") + 'input_arrays { name: "x:0" }', "", "input 'x' is given twice"),
        (x("") + 'output_arrays: "x:0"', "", "both an input and an output"),
        ('output_arrays: "x"', "", "both an input and an output"),
        (x("") + 'input_arrays { name: "hidden" }', "", "no output depends on input 'x'"),
        ('input_arrays { name: "BiasAdd/bias" }', "", "the outputs also depend on 'x'"),
        ("input_arrays { } input_arrays { }", "", "name the input arrays"),
        (x("data_type: QUANTIZED_UINT8"), "", "the model's is float32; the type in the converted model is inference_"),
        (x("shape { dims: [1, 9, 8, 3] }"), "", "has shape [1, 9, 8, 3], but the model's is [1, 8, 8, 3]"),
        (x("shape { dims: [2, 8, 8, 3] }"), "", "variable_batch frees the first axis"),
        (x("shape { }"), "", "has shape [], but"),
        (x("shape { dims: [-2, 8, 8, 3] }"), "", "the only negative size is -1"),
        (x("mean_value: 1 std_value: 0"), QUANTIZED, "std must be a finite number above 0, not 0"),
        (x("mean_value: 1 std_value: -2"), QUANTIZED, "above 0, not -2"),
        (x("mean_value: 300 std_value: 2"), QUANTIZED, "mean 300 is outside QUANTIZED_UINT8's 0 to 255"),
        (x("mean_value: 128"), QUANTIZED, "needs both mean_value and std_value"),
        (X, QUANTIZED.replace("UINT8", "INT8"), "an unsigned mean of 128 is 0 here"),
        (X, "", "is not quantised, so its mean and std would do nothing"),
        ("", QUANTIZED, "needs the range of its real values"),
        (X, "inference_type: QUANTIZED_UINT8", "there is no range to quantise 'hidden', 'y' over"),
        (entry('name: "y" min: -1 max: 1'), "inference_type: QUANTIZED_UINT8", "no range to quantise 'hidden' over"),
        (X, "inference_type: QUANTIZED_UINT8 default_ranges_max: 6", "default_ranges_min is missing"),
        (X, "inference_type: QUANTIZED_UINT8 default_ranges_min: 6 default_ranges_max: -6", "inverted"),
        (X, "inference_type: QUANTIZED_UINT8 default_ranges_min: 1 default_ranges_max: 6", "must hold 0"),
        ("", "default_ranges_min: 0 default_ranges_max: 6", "need inference_type QUANTIZED_UINT8"),
        (X, QUANTIZED + " default_int16_ranges_min: 0 default_int16_ranges_max: 6", "need 16-bit arrays"),
        (X, QUANTIZED + " post_training_quantize: true", "choose one"),
        ("", QUANTIZED + " inference_input_type: FLOAT", "cannot take FLOAT inputs"),
        ("", "quantize_to_float16: true", "needs post_training_quantize"),
        ("", "inference_type: FLOAT16", "for float16 weights"),
        ("", "inference_type: QUANTIZED_INT16", "16-bit"),
        ("", "inference_type: 18", "write QUANTIZED_INT8"),
        ("", "inference_input_type: STRING", "it is about real numbers"),
        ("", "input_format: GRAPHVIZ_DOT", "only written"),
        ("", "input_format: TFLITE", "the source is not a .tflite"),
        ("", "dump_graphviz_include_video: true", "needs dump_graphviz_dir"),
        ("", "drop_fake_quant: true reorder_across_fake_quant: true", "needs the nodes that drop_fake_quant removes"),
        ("", "force_select_tf_ops: true post_training_quantize: true", "no operator that could be quantised"),
        ("", "output_format: TENSORFLOW_GRAPHDEF quantize_weights: true", "not to a GraphDef"),
        ("variable_batch: true", 'dump_graphviz_dir: "d"', "only the mlir engine honours variable_batch, and only the"),
        ('saved_model_tags: "serve"', "", "the source is not a SavedModel"),
        (entry('name: "hiden" min: 0 max: 1'), QUANTIZED, "no such array; did you mean 'hidden'?"),
        (entry('name_regexp: "hid" min: 0 max: 1'), QUANTIZED, "matches no activation"),
        (entry('name_regexp: "(" min: 0 max: 1'), QUANTIZED, "not a regular expression"),
        (entry('name: "y" min: 0'), QUANTIZED, "max is missing"),
        (entry('name: "y" min: 1 max: 0'), QUANTIZED, "inverted"),
        (entry("min: 0 max: 1"), QUANTIZED, "neither name nor name_regexp"),
        (entry('name: "y"'), QUANTIZED, "says nothing"),
        (entry('name: "x" min: 0 max: 1'), QUANTIZED, "keep one"),
        (entry('name: "y" min: 0 max: 1'), "", "a range needs inference_type"),
        (entry('name: "y" min: 0 max: 1'), "inference_input_type: QUANTIZED_UINT8", "only the inputs are quantised"),
        (entry('name: "y" data_type: QUANTIZED_INT16'), "", "data_type needs a quantised inference_type"),
        (entry('name: "y" constant_float_value: 1'), "", "needs a shape"),
        ('model_checks { count_type: "Cnov" count_min: 1 }', "", "no such operator; did you mean 'Conv'?"),
        ('model_checks { count_type: "Total" }', "", "neither count_min nor count_max"),
        ("model_checks { count_min: 1 }", "", "no count_type"),
        ('rnn_states { state_array: "y" back_edge_source_array: "y" size: 1 }', "", "no op reads the RNN state 'y'"),
        ('rnn_states { state_array: "x" back_edge_source_array: "z" size: 1 }', "", "no op produces"),
        ('rnn_states { state_array: "x" }', "", "needs both state_array and back_edge_source_array"),
    ],
)
def test_rule(frozen, model, toco, message):
    assert message in problems(frozen, ModelFlags.from_text(model), TocoFlags.from_text(toco))


def test_problems_are_reported_together(frozen):
    model = ModelFlags.from_text(x("shape { dims: 3 } mean_value: 0 std_value: 0") + 'output_arrays: "why"')
    with pytest.raises(FlagsError, match=r"^4 problems with the flags:\n- "):
        validate(frozen, model, TocoFlags.from_text(QUANTIZED + " quantize_to_float16: true"))


def test_endless_problems_are_cut_short(frozen):
    assert problems(frozen, ModelFlags(output_arrays=map(str, range(10_000)))).endswith("stops after 50 problems")


def test_a_field_that_we_do_not_know_is_not_ignored(frozen):
    assert "field 74 of TocoFlags is newer" in problems(frozen, None, TocoFlags.from_bytes(b"\xd0\x04\x01"))
    assert "field 4 of TocoFlags is newer" in problems(frozen, None, TocoFlags.from_bytes(b"\x20\x63"))


@pytest.mark.parametrize("kind", ["frozen", "tf1", "tf2"])
@pytest.mark.parametrize("mode", MODES)
def test_resolved_flags_resolve_to_themselves(sources, kind, mode):
    plan = validate(sources[kind], *MODES[mode][:2], samples=SAMPLES)
    assert plan.mode == mode and plan.toco_flags.has("inference_input_type")
    assert plan.model_flags.input_arrays[0].shape[1:] == (8, 8, 3)
    assert validate(sources[kind], plan.model_flags, plan.toco_flags, samples=SAMPLES) == plan


def test_ambiguous_outputs_are_listed(tf):
    graph = graph_of(tf, lambda a, b: (tf.abs(a, name="left"), tf.exp(b, name="right")), a=[1], b=[1])
    assert "the likely ones are 'left', 'right'" in problems(graph)
    assert validate(graph, ModelFlags(input_arrays=[InputArray(name="b")])).model_flags.output_arrays == ("right",)
    assert validate(graph, ModelFlags(output_arrays=["left"])).model_flags.input_arrays[0].name == "a"


def test_a_graph_must_be_frozen_shaped_and_whole(tf, frozen):
    graph = graph_of(tf, lambda x: tf.add(x, tf.compat.v1.Variable([1.0], name="w"), name="y"), x=None)
    found = problems(graph, ModelFlags(output_arrays=["y"]))
    assert "the graph is not frozen: it lacks the values of 'w'" in found and "input 'x' has no shape" in found
    broken = tf.compat.v1.GraphDef.FromString(frozen.read_bytes())
    del broken.node[1]
    with pytest.raises(FormatError, match="the graph is damaged"):
        validate(broken)


def test_a_saved_model_is_checked_by_key_or_by_tensor(sources):
    for name in ("x", "image", "image:0"):
        flags = ModelFlags(input_arrays=[InputArray(name=name, shape=[1, 8, 8, 1])])
        assert "the model's is [?, 8, 8, 3]" in problems(sources["tf1"], flags)
    for key, advice in [("serving", "did you mean"), ("predict", "choose from")]:
        assert f"{advice} 'serving_default'" in problems(sources["tf2"], ModelFlags(saved_model_exported_names=[key]))
    assert "records no ranges" in problems(sources["tf2"], ranged(), TocoFlags(inference_type=UINT8))


def test_the_wrong_engine_is_refused(tf, frozen):
    assert "mlir engine was asked for" in problems(frozen, None, TocoFlags(dump_graphviz_dir="d"), engine="mlir")
    assert "only the mlir" in problems(frozen, ranged(INT8), TocoFlags(inference_type=INT8, **GUESS), engine="toco")
    assert "engine must be" in problems(frozen, engine="new")
    assert "needs every size" in problems(graph_of(tf, lambda x: network(tf, x), x=[1, None, None, 3]), engine="toco")
    assert "ModelFlags and then" in problems(frozen, TocoFlags())
    assert "timeout must be" in problems(frozen, timeout=0)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ([], "not none"),
        (3, "must be an iterable"),
        (itertools.repeat(SAMPLES[0]), "not more"),
        (SAMPLES[:, :4], "sample 0: input 'x' has shape [4, 8, 3], not [1, 8, 8, 3]"),
        ({"z": SAMPLES}, "the samples have 'z', but the inputs are 'x'"),
        ([SAMPLES[0], SAMPLES[0] * np.nan], "sample 1: input 'x' holds values that are not finite"),
        (SAMPLES.astype(np.complex64), "is complex64, not float32"),
    ],
)
def test_wrong_samples(frozen, samples, message):
    assert message in problems(frozen, samples=samples)


@pytest.mark.parametrize("pattern", ["(.*)*!", "(.|.)*!", ".*" * 30 + "!", ".?" * 60 + "!"])
@pytest.mark.parametrize("facts", ["min: 0 max: 1", "constant_float_value: 1 shape { }"])
def test_a_pattern_cannot_hang_validation(tf, monkeypatch, pattern, facts):
    monkeypatch.setattr("tftypes.lite._planning.patterns.MAX_MATCH_SECONDS", 0.3)
    graph = graph_of(tf, lambda x: tf.exp(x, name="long" * 15), x=[1])
    flags = ModelFlags.from_text(
        entry(f'name_regexp: "(long)+" min: 0 max: 1 }} entries {{ name_regexp: "{pattern}" {facts}')
    )
    assert f"name_regexp {pattern!r} takes over 0.3 seconds" in problems(graph, flags, TocoFlags.from_text(QUANTIZED))


def test_a_pattern_with_groups_is_accepted(frozen):
    flags = ModelFlags.from_text(entry('name_regexp: "(?!conv)(hid.*|y)+" min: -1 max: 1'))
    assert validate(frozen, flags, TocoFlags(inference_type="QUANTIZED_UINT8")).mode == "uint8"


def test_samples_for_uint8_lead_to_what_they_can_calibrate(frozen):
    found = problems(frozen, None, TocoFlags(inference_type="QUANTIZED_UINT8"), samples=SAMPLES)
    assert found.endswith("set inference_type QUANTIZED_INT8 and inference_input_type QUANTIZED_UINT8")


def test_a_dry_run_imports_nothing_heavy(sources):
    code = (
        "import sys; from tftypes.cli import main; status = main(['convert', sys.argv[1], '--dry-run']);"
        "print(status, {'tensorflow', 'numpy', 'rich', 'ai_edge_litert', 'google.protobuf'} & set(sys.modules))"
    )
    assert run_python("-c", code, sources["tf2"]).stdout.endswith("0 {'google.protobuf'}\n")


def test_a_function_needs_annotations(tf):
    assert problems(lambda x, scale=2: x * scale) == "the function's 'x' must be annotated with a dtype and a shape"


@pytest.mark.parametrize("timeout", [None, "60", 0, float("nan")])
def test_a_timeout_is_a_positive_number(frozen, timeout):
    assert "timeout must be above 0" in problems(frozen, timeout=timeout)


@pytest.mark.parametrize("pattern", ["a{1000000000}", "(?:(?:ab){60000}){60000}", "(" * 40 + "q" + ")+" * 40])
def test_a_pattern_with_vast_repeats_is_not_unrolled(frozen, pattern):
    flags = ModelFlags.from_text(entry(f'name_regexp: "{pattern}" min: 0 max: 1'))
    assert "matches no activation" in problems(frozen, flags, TocoFlags.from_text(QUANTIZED))
