"""Quantised models that take floats, Keras's own files, and inputs that share an axis."""

import shutil

import numpy as np
import pytest

from tests.support import need
from tftypes import ConversionError, Error, Float32, FormatError, MismatchError, Shape, TensorSpec, checkpoint
from tftypes._formats import open_model
from tftypes._formats.model_file import ONLY, Quantization
from tftypes.axes import B
from tftypes.numpy import Array
from tftypes.pipeline import GraphRunner
from tftypes.runners import SourceError, from_keras, from_onnx, from_saved_model, from_tflite, fuse
from tftypes.runners._quantized import to_codes, to_reals
from tftypes.sharding import Layout, Mesh

RANDOM = np.random.default_rng(0)
FEEDS = {"a": RANDOM.uniform(-2, 4, (64, 3)).astype("f4"), "b": RANDOM.uniform(0, 2, (64, 3)).astype("f4")}


@pytest.fixture(scope="module")
def adder(tf, tmp_path_factory):
    module, rows = tf.Module(), tf.TensorSpec([None, 3])
    module.add = tf.function(lambda a, b: {"sum": a + b}, [rows, rows], autograph=False)
    path = tmp_path_factory.mktemp("adder") / "model"
    tf.saved_model.save(module, str(path), module.add)
    return path


@pytest.fixture(scope="module", params=["int8", "uint8"])
def quantised(tf, adder, request):
    need("ai_edge_litert")
    converter = tf.lite.TFLiteConverter.from_saved_model(str(adder))
    converter.optimizations, converter.representative_dataset = [tf.lite.Optimize.DEFAULT], lambda: [FEEDS]
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.as_dtype(request.param)
    return converter.convert(), np.dtype(request.param)


def test_floats_are_quantised_and_given_back_when_asked(quantised):
    content, dtype = quantised
    raw, real = from_tflite(content), from_tflite(content, dequantize=True)
    codes = {}
    for name, ((scale,), (zero_point,), _) in raw.input_quantization.items():
        limits = np.iinfo(dtype)
        codes[name] = np.clip(np.round(FEEDS[name] / scale) + zero_point, limits.min, limits.max).astype(dtype)
    result = raw(codes)["sum"]
    assert result.dtype == dtype
    np.testing.assert_array_equal(raw(FEEDS)["sum"], result)
    np.testing.assert_array_equal(raw({"a": list(codes["a"]), "b": FEEDS["b"].astype(">f8")})["sum"], result)

    (scale,), (zero_point,), _ = real.output_quantization["sum"]
    floats = real(FEEDS)["sum"]
    assert floats.dtype == np.float32 and real.signature.outputs["sum"].dtype == Float32
    np.testing.assert_allclose(floats, (result.astype(int) - zero_point) * scale, rtol=1e-6)
    np.testing.assert_allclose(floats, FEEDS["a"] + FEEDS["b"], atol=2 * scale)


def test_whole_numbers_are_never_taken_for_codes(quantised):
    stage = from_tflite(quantised[0], dequantize=True)
    np.testing.assert_allclose(stage({"a": [[1, 2, 3]], "b": ((0, 1, 1),)})["sum"], [[1, 3, 4]], atol=0.1)
    with pytest.raises(MismatchError, match="feed a is int64"):
        stage({"a": np.ones((1, 3), np.int64), "b": [[0, 0, 0]]})
    with pytest.raises(ConversionError, match=f"feed b holds NaN, for which {quantised[1]} has no code"):
        stage({"a": [[1, 2, 3]], "b": [[0, np.nan, 0]]})


def test_a_float_stage_feeds_a_quantised_one(quantised):
    def halve(a: Array[Float32, Shape[B, 3]]) -> Array[Float32, Shape[B, 3]]:
        return a / 2

    pipeline = GraphRunner(halve, "a", keep_unused=True) | from_tflite(quantised[0], dequantize=True)
    np.testing.assert_allclose(pipeline({"a": [[2, 4, 6]], "b": [[1, 1, 1]]})["sum"], [[2, 3, 4]], atol=0.1)


def test_codes_saturate_and_follow_their_axis():
    per_row = Quantization((0.5, 2.0), (0, 10), axis=0)
    codes = to_codes(np.array([[1, 1e300, -np.inf], [4, 1e3, -1e3]]), per_row, "int8", "x")
    assert codes.tolist() == [[2, 127, -128], [12, 127, -128]]
    assert to_reals(codes, per_row).tolist() == [[1, 63.5, -64], [4, 234, -276]]
    assert to_codes(np.array(1.0), Quantization((0.5,), (3,)), "int16", "x").tolist() == 5
    assert to_codes(np.array([1e30, -1e30]), Quantization((1.0,), (0,)), "int32", "x").tolist() == [2**31 - 1, -(2**31)]


def test_whole_numbers_are_no_codes_of_int32_either(tf):
    schema = need("ai_edge_litert.schema_py_generated")
    flatten = tf.function(lambda x: {"y": tf.reshape(x, [2])}, [tf.TensorSpec([1, 2], tf.int32)], autograph=False)
    from tftypes.lite._running.flatbuffer import Flatbuffer

    model = Flatbuffer(tf.lite.TFLiteConverter.from_concrete_functions([flatten.get_concrete_function()]).convert())
    for tensor in *model.inputs, *model.outputs:
        tensor.quantization = schema.QuantizationParametersT()
        tensor.quantization.scale, tensor.quantization.zeroPoint = [0.5], [0]
    stage = from_tflite(model.to_bytes())
    row = np.array([1, 2], np.int32)
    for given, codes in ([[1, 2]], [2, 4]), ([range(1, 3)], [2, 4]), ([row], [1, 2]), (row[None], [1, 2]):
        assert stage({"x": given})[stage.fetches[0]].tolist() == codes


def test_unknown_axes_can_be_one_size(adder, quantised):
    shapes, uneven = {"a": [B, None], "b": [B, 3]}, {"a": FEEDS["a"][:2], "b": FEEDS["b"][:3]}
    for stage in (from_saved_model(adder, shapes=shapes), from_tflite(quantised[0], shapes=shapes)):
        assert stage.signature.inputs["a"].shape == TensorSpec([B, 3]).shape
        assert stage(FEEDS)["sum"].shape == (64, 3)
        with pytest.raises(MismatchError, match=r"but its axis 0 is B, and B is"):
            stage(uneven)


def test_model_stages_pass_entries_on_also_when_fused(adder):
    add = from_saved_model(adder, keep_unused=True)
    fused = fuse(add | GraphRunner(lambda sum, c: sum * c), inputs={"c": TensorSpec([])}, keep_unused=True)
    result = fused({**FEEDS, "c": 2, "id": "first"})
    assert list(result) == ["id", "output"]
    np.testing.assert_allclose(result["output"], 2 * (FEEDS["a"] + FEEDS["b"]))


@pytest.fixture(scope="module")
def keras(tf):
    return need("keras")


@pytest.mark.parametrize("wiring", ["lists", "dicts", "sequential"])
def test_a_keras_file_runs_under_the_names_that_show_gives(keras, tmp_path, wiring):
    a, b, dense = keras.Input([3], name="a"), keras.Input([3], name="b"), keras.layers.Dense(2, name="head")
    if wiring == "sequential":
        model, given = keras.Sequential([a, keras.layers.Dropout(0.5), dense]), FEEDS["a"]
    elif wiring == "lists":
        model = keras.Model([b, a], [keras.layers.Subtract(name="less")([a, b]), dense(a)])
        given = [FEEDS["b"], FEEDS["a"]]
    else:
        model, given = keras.Model({"b": b, "a": a}, {"z": dense(a), "y": dense(b)}), FEEDS
    model.save(tmp_path / "net.keras")
    stage, interface = from_keras(tmp_path / "net.keras"), open_model(tmp_path / "net.keras").interfaces[ONLY]
    assert (stage.feeds, stage.fetches) == (tuple(interface.inputs), tuple(interface.outputs))
    result, expected = stage(FEEDS), model(given)
    expected = expected if wiring == "dicts" else dict(zip(stage.fetches, keras.tree.flatten(expected), strict=True))
    for name, values in result.items():
        np.testing.assert_array_equal(values, np.asarray(expected[name]), strict=True)
    with pytest.raises(MismatchError, match="its axis 1 must be 3"):
        stage({**FEEDS, "a": np.ones((64, 4), "f4")})


def test_a_keras_model_comes_from_any_source(keras, tmp_path):
    model = keras.Sequential([keras.Input([3]), keras.layers.Dense(2, name="head")])
    (tmp_path / "in").mkdir()
    model.save(tmp_path / "in/net.keras")
    model.save(tmp_path / "old.h5")
    model.save(tmp_path / "folder", zipped=False)
    archive = shutil.make_archive(tmp_path / "models", "zip", tmp_path / "in")
    for source in ((tmp_path / "in/net.keras").read_bytes(), archive, tmp_path / "old.h5", tmp_path / "folder"):
        np.testing.assert_array_equal(from_keras(source)({"x": FEEDS["a"]})["head"], model(FEEDS["a"]))
    with pytest.raises(FormatError, match="is not a Keras model"):
        from_keras(b"something else")


def test_a_keras_weight_is_read_and_resharded_by_its_name(keras, tmp_path):
    x, head = keras.Input([3]), keras.layers.Dense(2, name="head")
    keras.Model(x, head(x)).save(tmp_path / "net.keras")
    saved = checkpoint.open(tmp_path / "net.keras")
    assert "head/kernel" not in saved.specs
    np.testing.assert_array_equal(saved.read_all(["head/kernel"])["head/kernel"], head.kernel)
    checkpoint.reshard(tmp_path / "net.keras", tmp_path / "c", {"head/kernel": Layout(["x", None], Mesh({"x": 3}))})
    assert len(checkpoint.open(tmp_path / "c").files) == 1 + 3


def test_code_comes_only_from_the_caller(keras, tmp_path):
    class Twice(keras.Model):
        def call(self, x):
            return 2 * x

    model = Twice()
    model(FEEDS["a"])
    model.save(tmp_path / "twice.keras")
    with pytest.raises(FormatError, match="Could not locate class 'Twice'"):
        from_keras(tmp_path / "twice.keras")
    stage = from_keras(tmp_path / "twice.keras", custom_objects={"Twice": Twice})
    assert stage({"x": [[1.0, 2, 3]]})["output"].tolist() == [[2, 4, 6]]

    keras.Sequential([keras.Input([3]), keras.layers.Lambda(lambda x: x)]).save(tmp_path / "lambda.keras")
    with pytest.raises(FormatError, match="Lambda"):
        from_keras(tmp_path / "lambda.keras")


def test_a_folder_stands_for_its_only_model(quantised, tmp_path):
    (tmp_path / "net.tflite").write_bytes(quantised[0])
    assert from_tflite(tmp_path).fetches == ("sum",)
    (tmp_path / "old.tflite").touch()
    with pytest.raises(SourceError, match=r"it holds several: 'net\.tflite', 'old\.tflite'"):
        from_tflite(tmp_path)


def test_onnxruntime_neither_falls_back_nor_logs_unasked(capfd):
    onnx, _ = need("onnx"), need("onnxruntime")
    text = '<ir_version: 8, opset_import: ["": 17]> g (float[?] x, int64[?] i) => (float[?] y) { y = Gather(x, i) }'
    model = onnx.parser.parse_model(text).SerializeToString()
    for providers in (["cuda", "CPUExecutionProvider"], ["CANNExecutionProvider"]):
        with pytest.raises(Error, match=f"no provider '{providers[0]}'; it has .*CPUExecutionProvider"):
            from_onnx(model, providers=providers)
    with pytest.raises(Exception, match="out of data bounds"):
        from_onnx(model)({"x": [1], "i": [5]})
    assert capfd.readouterr().err == ""
    with pytest.raises(MismatchError, match="needs 'x', 'i', but it is given nothing"):
        from_onnx(model)({})
    with pytest.raises(MismatchError, match="axis 0 is B"):
        from_onnx(model, shapes={"x": [B], "i": [B]})({"x": [1], "i": [0, 0]})


def test_weights_alone_are_named_for_what_they_are(tmp_path):
    torch, _ = need("torch"), need("onnxruntime")
    torch.save({}, tmp_path / "net.pt")
    with pytest.raises(FormatError, match=r"is a pickle, as torch\.save writes"):
        from_onnx(tmp_path / "net.pt")
    with pytest.raises(FormatError, match="it is a safetensors file"):
        from_onnx(need("safetensors.numpy").save({"w": FEEDS["a"]}))
