"""Real conversions, run in LiteRT."""

import numpy as np
import pytest

from tests.lite.helpers import operators, problems, run
from tests.lite.models import GUESS, INT8, MODES, SAMPLES, UINT8, expected, graph_of, network, ranged
from tftypes import FormatError
from tftypes._types.errors import AccessError
from tftypes.lite import (
    ArraysExtraInfo,
    ConverterError,
    FlagsError,
    InputArray,
    ModelCheck,
    ModelFlags,
    TocoFlags,
    convert,
)
from tftypes.lite._running.flatbuffer import Flatbuffer, type_name
from tftypes.lite._wording import gist

Entry = ArraysExtraInfo.Entry
WEIGHTS = {"float": "float32", "float16": "float16", "uint8": "uint8"}
INTERFACE = {"uint8": "uint8", "int8": "int8", "calibrated_int8": "int8"}


def true_error(result):
    return max(np.abs(run(result.content, x=one[None])["y"] - expected(one[None])).max() for one in SAMPLES)


def extra(*entries):
    return ArraysExtraInfo(entries=entries)


@pytest.mark.parametrize(
    ("kind", "mode", "engine"),
    [(kind, mode, "mlir") for kind in ("frozen", "tf1", "tf2", "function") for mode in MODES]
    + [("frozen", mode, "toco") for mode in list(MODES)[:4]]
    + [(kind, "uint8", "toco") for kind in ("tf1", "tf2", "function")],
)
def test_every_mode_from_every_source(sources, kind, mode, engine):
    model, toco, allowed = MODES[mode]
    result = convert(sources[kind], model, toco, samples=SAMPLES, engine=engine)
    assert (result.plan.mode, result.plan.engine) == (mode, engine)
    assert (
        result.signature.inputs["x"].dtype.name
        == result.signature.outputs["y"].dtype.name
        == INTERFACE.get(mode, "float32")
    )
    opened = Flatbuffer(result.content)
    assert {
        type_name(t)
        for t in opened.tensors()
        if t.shape is not None and list(t.shape) == [10, 512] and opened.is_constant(t)
    } == {WEIGHTS.get(mode, "int8")}
    assert true_error(result) <= allowed
    assert result.max_error == pytest.approx(true_error(result), abs=6e-7)


def test_a_saved_model_keeps_its_shape_and_statistics(sources):
    array = InputArray(name="x", shape=[2, 8, 8, 3], mean_value=100, std_value=50)
    result = convert(sources["tf2"], ModelFlags(input_arrays=[array]), MODES["uint8"][1])
    assert result.signature.inputs["x"].shape == [2, 8, 8, 3]
    found = result.input_quantization["x"]
    assert (found.scale, found.zero_point, result.max_error) == (pytest.approx(0.02), 100, None)


@pytest.mark.parametrize(
    ("model", "toco", "types", "allowed"),
    [
        (ranged(), TocoFlags(inference_input_type=UINT8), ("uint8", "float32"), 0.004),
        (ranged(INT8), TocoFlags(inference_input_type=INT8, quantize_weights=True), ("int8", "float32"), 0.012),
        (ranged(), TocoFlags(inference_type=INT8, inference_input_type=UINT8, **GUESS), ("uint8", "int8"), 0.046),
        (ranged(INT8), TocoFlags(inference_type=UINT8, inference_input_type=INT8, **GUESS), ("int8", "uint8"), 0.046),
        (None, TocoFlags(inference_type=INT8, inference_input_type=UINT8), ("uint8", "int8"), 0.008),
        (None, TocoFlags(inference_type=INT8, inference_input_type="FLOAT"), ("float32", "float32"), 0.008),
    ],
)
def test_the_input_type_is_the_inputs_alone(frozen, model, toco, types, allowed):
    result = convert(frozen, model, toco, samples=SAMPLES)
    assert (result.signature.inputs["x"].dtype.name, result.signature.outputs["y"].dtype.name) == types
    assert true_error(result) <= allowed


def test_calibration_keeps_a_stated_input_range(frozen):
    model = ModelFlags(input_arrays=[InputArray().with_range(0, 4, INT8)])
    arguments, samples = (frozen, model, TocoFlags(inference_type=INT8)), lambda: ([one[None]] for one in SAMPLES)
    with pytest.raises(ConverterError, match=r"is useless on the samples: .* go outside the range of input 'x'"):
        convert(*arguments, samples=samples)
    result = convert(*arguments, samples=samples, max_error=1)
    assert (result.plan.mode, result.input_quantization["x"].max) == ("calibrated_int8", pytest.approx(4))
    assert result.notes == ("the samples go outside the range of input 'x'",)


@pytest.mark.parametrize(
    ("kind", "engine", "data_type", "entries"),
    [
        ("frozen", "mlir", UINT8, [Entry(name="hidden", min=0, max=1.5), Entry(name="y:0", min=-0.5, max=0.5)]),
        ("frozen", "toco", UINT8, [Entry(name_regexp=".*", min=-1.5, max=1.5), Entry(name="y", min=-0.5, max=0.5)]),
        ("tf2", "mlir", INT8, [Entry(name_regexp=".*", min=-1.5, max=1.5), Entry(name="y", min=-0.5, max=0.5)]),
    ],
)
def test_ranges_for_single_arrays(sources, kind, engine, data_type, entries):
    model = ranged(data_type, arrays_extra_info=extra(*entries))
    result = convert(sources[kind], model, TocoFlags(inference_type=data_type), engine=engine)
    assert result.output_quantization["y"].scale == pytest.approx(1 / 255)
    assert result.input_quantization["x"].scale == pytest.approx(2 / 255)
    assert set(operators(result)) <= {"CONV_2D", "RESHAPE", "FULLY_CONNECTED"}
    assert true_error(result) <= 0.016


def test_names_inside_a_saved_models_functions_are_checked_too(sources):
    model = ranged(arrays_extra_info=extra(Entry(name="hidden", min=0, max=2)))
    with pytest.raises(FlagsError, match=r"did you mean '\S+/hidden'"):
        convert(sources["tf2"], model, MODES["uint8"][1])


def test_a_range_that_the_engine_drops_is_an_error(frozen):
    model = ranged(arrays_extra_info=extra(Entry(name="conv", min=-2, max=3)))
    with pytest.raises(ConverterError, match="the range of 'conv' was lost"):
        convert(frozen, model, MODES["uint8"][1], engine="toco")


def test_a_model_that_stays_float_is_an_error(tf):
    graph = graph_of(tf, lambda x: tf.sin(x * x, name="y"), x=[1, 4])
    with pytest.raises(ConverterError, match=r"not what was asked for: .*'y' stayed float"):
        convert(graph, ranged(), TocoFlags(inference_type=UINT8))
    with pytest.raises(ConverterError, match="no weight was quantised"):
        convert(graph, None, MODES["dynamic_range"][1])


@pytest.mark.parametrize("kind", ["frozen", "tf2"])
def test_variable_batch(sources, kind):
    result = convert(sources[kind], ModelFlags(variable_batch=True), samples=[SAMPLES[:5]])
    assert result.signature.inputs["x"].shape == [None, 8, 8, 3] and result.max_error < 6e-7
    np.testing.assert_allclose(run(result.content, x=SAMPLES)["y"], expected(SAMPLES), atol=6e-7)


@pytest.mark.parametrize("target", [[1, 4], [1, -1]])
def test_a_graph_that_fixes_its_batch_is_an_error(tf, target):
    graph = graph_of(tf, lambda x: tf.exp(tf.reshape(x, target)), x=[1, 2, 2])
    with pytest.raises(ConverterError, match="the graph fixes the batch size"):
        convert(graph, ModelFlags(variable_batch=True))


def test_model_checks(frozen):
    def checks(*rows):
        return ModelFlags(
            model_checks=[ModelCheck(count_type=t, count_min=low, count_max=high) for t, low, high in rows]
        )

    passing = [
        ("Conv", 1, None),
        ("FULLY_CONNECTED", 1, 1),
        ("Total", 2, 3),
        ("Softmax", 0, None),
        ("Arrays", None, 99),
    ]
    assert convert(frozen, checks(*passing)).content
    with pytest.raises(ConverterError) as caught:
        convert(frozen, checks(("Total", 2, None), ("FullyConnected", None, 0), ("Conv", 2, 5)))
    for wanted in ("exactly 2, but the count is 3", "at most 0, but the count is 1", "2 to 5, but the count is 1"):
        assert wanted in str(caught.value)


def test_a_graph_is_cut_at_inner_arrays(tf, sources):
    flags = ModelFlags(input_arrays=[InputArray(name="BiasAdd")], output_arrays=["hidden"])
    for kind in ("frozen", "tf1"):
        result = convert(sources[kind], flags, samples=[np.ones((8, 8, 8))])
        assert (operators(result), result.max_error) == (["RELU"], 0)
    graph = graph_of(tf, lambda x: tf.exp(tf.split(x, 2, name="halves")[1], name="y"), x=[4])
    result = convert(graph, ModelFlags(input_arrays=[InputArray(name="halves:1")]))
    assert result.signature.inputs["halves:1"].shape == [2]


def test_toco_is_spared_what_it_aborts_on(tf):
    def build(x):
        tf.debugging.Assert(tf.reduce_all(x > 0), [x])
        network(tf, x)

    flags = ModelFlags(input_arrays=[InputArray(name="x:0")], output_arrays=["y:0"])
    result = convert(graph_of(tf, build, x=[None, 8, 8, 3]), flags, engine="toco", samples=SAMPLES)
    assert result.max_error < 6e-7 and "batch size fixed at 1" in result.notes[0]


def test_drawing(tf, tmp_path):
    def function(x):
        return {'a"];\n\\N <b>': tf.exp(x)}

    dot = TocoFlags(output_format="GRAPHVIZ_DOT")
    concrete = tf.function(function, autograph=False).get_concrete_function(tf.TensorSpec([2]))
    drawing = convert(concrete, None, dot).content.decode()
    assert drawing.startswith("digraph") and 'op0_0 [shape=box, label="EXP"]' in drawing
    assert r'label="a\"];\\n\\N <b>\nfloat32[2]"' in drawing
    result = convert(concrete)
    result.write(tmp_path / "m.tflite")
    with pytest.raises(FileExistsError):
        result.write(tmp_path / "m.tflite")
    assert convert(tmp_path / "m.tflite", None, dot).content.decode() == drawing
    assert "can only be drawn" in problems(result.content)
    with pytest.raises(FormatError):
        convert(result.content[:100], None, dot)


def test_operators_that_lite_lacks(tf):
    graph = graph_of(tf, lambda x: tf.math.zeta(x, x, name="y"), x=[2])
    with pytest.raises(ConverterError, match=r"no kernel for Zeta.*(enable_select_tf_ops|allow_custom_ops)"):
        convert(graph)
    graph = graph_of(tf, lambda x: tf.math.erf(x, name="y"), x=[2])
    select = TocoFlags(enable_select_tf_ops=True)
    assert "LiteRT cannot run 'FlexErf' without the Flex delegate" in convert(graph, None, select).notes[0]
    with pytest.raises(ConverterError, match="the samples cannot be measured"):
        convert(graph, None, select, samples=[[1, 2]])


def test_state_is_kept_or_refused(tf, tmp_path):
    module = tf.Module()
    module.total = tf.Variable([0.0])
    add = tf.function(lambda x: module.total.assign_add(x) * 2, input_signature=[tf.TensorSpec([1])], autograph=False)
    tf.saved_model.save(module, tmp_path, add)
    assert convert(tmp_path, samples=[[1], [2], [3]]).max_error == 0
    with pytest.raises(ConverterError, match="keeps state"):
        convert(tmp_path, ranged(), MODES["uint8"][1])
    assert "the function keeps state" in problems(add)


def test_control_flow_and_integers(tf):
    def function(x, steps):
        for _ in tf.range(steps):
            x = x * 2
        return x, steps > 2

    traced = tf.function(function, input_signature=[tf.TensorSpec([2]), tf.TensorSpec([], tf.int32)])
    result = convert(traced, samples=[([1, 2], 3), {"x": [3, 4], "steps": 0}])
    assert result.max_error == 0 and run(result.content, x=[1, 2], steps=4)["output_0"].tolist() == [16, 32]


def test_a_keras_file(keras, sources, tmp_path):
    model = keras.Sequential([keras.Input((4,), name="features"), keras.layers.Dense(2)])
    model.save(tmp_path / "model.keras")
    ones = np.ones((1, 4), np.float32)
    found = run(convert(tmp_path / "model.keras").content, features=ones)["output_0"]
    np.testing.assert_allclose(found, model(ones), atol=1e-6)


def test_a_keras_file_keeps_the_order_of_its_inputs(keras, sources, tmp_path):
    inputs = [keras.Input((2,), name=name) for name in ("minuend", "amount")]
    keras.Model(inputs, keras.layers.Subtract()(inputs)).save(tmp_path / "model.keras")
    result = convert(tmp_path / "model.keras")
    assert list(result.signature.inputs) == ["minuend", "amount"] and result.notes == ()
    assert run(result.content, minuend=[[5, 7]], amount=[[1, 2]])["output_0"].tolist() == [[4, 5]]


def test_a_keras_file_that_holds_no_model(keras, sources, tmp_path):
    keras.Sequential([keras.Input((4,)), keras.layers.Dense(2)]).save_weights(tmp_path / "only.weights.h5")
    (tmp_path / "cut.keras").write_bytes(b"PK")
    for name, message in (("only.weights.h5", "call its `export`"), ("cut.keras", "no zip archive")):
        with pytest.raises(FormatError, match=message):
            convert(tmp_path / name)


def test_a_recurrent_layer_converts_at_a_batch_size_of_one(keras, sources, tmp_path):
    model = keras.Sequential([keras.Input((5, 3), name="steps"), keras.layers.LSTM(4)])
    model.export(tmp_path, verbose=False)
    with pytest.raises(ConverterError, match="--batch_size 1"):
        convert(tmp_path)
    steps = np.random.default_rng(0).normal(size=(1, 5, 3)).astype(np.float32)
    result = convert(tmp_path, ModelFlags(input_arrays=[InputArray(shape=steps.shape)]))
    np.testing.assert_allclose(run(result.content, steps=steps)["output_0"], model(steps), atol=1e-5)


def test_the_engines_locations_are_left_out_of_a_message():
    error = Exception('loc(callsite(fused["A:", "a@f"] at callsite(fused["B:", "b"] at fused["C:", "c"]))): the cause')
    assert gist(error) == "the cause"


def test_a_detection_model_ends_in_an_operator_that_tensorflow_lacks(tf):
    def build(x):
        tf.sigmoid(tf.reshape(x, [1, 2, 4], name="boxes"), name="classes")
        tf.ones([2, 4], name="anchors")

    graph = tf.compat.v1.GraphDef.FromString(graph_of(tf, build, x=[1, 8]))
    node = graph.node.add(name="detect", op="TFLite_Detection_PostProcess", input=["boxes", "classes", "anchors"])
    for name in ("max_detections", "max_classes_per_detection", "num_classes", "detections_per_class"):
        node.attr[name].i = 3 if name == "num_classes" else 1
    for name in ("nms_score_threshold", "nms_iou_threshold", "y_scale", "x_scale", "h_scale", "w_scale"):
        node.attr[name].f = 0.5
    node.attr["use_regular_nms"].b = False
    outputs = ["detect", "detect:1", "detect:2", "detect:3"]
    result = convert(graph, ModelFlags(output_arrays=outputs), TocoFlags(allow_custom_ops=True))
    assert list(run(result.content, x=np.ones((1, 8)))) == outputs and not result.notes


def test_a_file_in_the_way_of_the_drawings_is_named(frozen, tmp_path):
    (tmp_path / "drawings").write_text("mine")
    with pytest.raises(AccessError, match="drawings is in the way"):
        convert(frozen, None, TocoFlags(dump_graphviz_dir=str(tmp_path / "drawings")))


def test_a_weight_that_is_nan_is_not_quantised_away(tf, tmp_path):
    weights = np.ones((64, 32), np.float32)
    weights[1, 1] = np.nan
    module = tf.Module()
    module.w = tf.Variable(weights)
    module.serve = tf.function(lambda x: {"y": x @ module.w}, [tf.TensorSpec([1, 64])], autograph=False)
    tf.saved_model.save(module, str(tmp_path), module.serve)
    for source in tmp_path, module.serve:
        with pytest.raises(ConverterError, match=r"the model is damaged.* holds NaN: 1 of 2,048 values"):
            convert(source, None, TocoFlags(post_training_quantize=True))


def test_nan_in_the_outputs_is_a_failure_and_an_equal_infinity_is_not(tf):
    log = tf.function(lambda x: {"y": tf.math.log(x)}, [tf.TensorSpec([2])], autograph=False)
    assert convert(log, samples=[[0.0, 1.0]]).max_error == 0
    with pytest.raises(ConverterError, match="on sample 1, output 'y' of the original model holds NaN"):
        convert(log, samples=[[1.0, 1.0], [1.0, -1.0]])
