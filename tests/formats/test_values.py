"""NaN, infinities, and the size of each change, in every format."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formats.support import KERNEL, onnx_model, save_onnx
from tests.support import need
from tftypes import as_dtype, checkpoint, savedmodel
from tftypes._formats.diff.drift import drift_between
from tftypes._schema import load
from tftypes._weights.numbers import all_finite, widened
from tftypes.objectgraph import Module, Variable
from tftypes.sharding import Layout, Mesh

ml_dtypes = need("ml_dtypes")
FORMATS = ["ckpt", "sliced", "saved", "m.safetensors", "m.weights.h5", "m.onnx", "node.onnx", "frozen.pb"]


def frozen(path, value, operation="Mul"):
    graph = load("graph").GraphDef()
    graph.node.add(name="x", op="Placeholder").attr["dtype"].type = 1
    tensor = graph.node.add(name="w", op="Const").attr["value"].tensor
    tensor.dtype, tensor.tensor_content = 1, value.tobytes()
    for size in value.shape:
        tensor.tensor_shape.dim.add(size=size)
    graph.node.add(name="y", op=operation, input=["x", "w"])
    path.write_bytes(graph.SerializeToString())


@pytest.fixture
def write(tmp_path):
    def write_as(kind, side, w):
        (path := tmp_path / side / kind).parent.mkdir(exist_ok=True)
        if kind in ("ckpt", "sliced"):
            checkpoint.save(path, {"w": w}, {"w": Layout(["x", None], Mesh({"x": 2}))} if kind == "sliced" else None)
        elif kind == "saved":
            savedmodel.save_variables(path, Module(w=Variable(w)))
        elif kind == "m.safetensors":
            need("safetensors.numpy").save_file({"w": w}, path)
        elif kind == "m.weights.h5":
            with need("h5py").File(path, "w") as file:
                file["vars/w"] = w
        elif kind == "m.onnx":
            save_onnx(path, onnx_model(w=w))
        elif kind == "node.onnx":
            onnx, model = need("onnx"), onnx_model(unused=KERNEL)
            model.graph.node.insert(
                0, onnx.helper.make_node("Constant", [], ["w"], value=onnx.numpy_helper.from_array(w))
            )
            save_onnx(path, model)
        else:
            frozen(path, w)
        return path

    return write_as


def with_value(value, dtype="f4"):
    changed = KERNEL.astype(dtype)
    changed[3, 1] = value
    return changed


@pytest.mark.parametrize("kind", FORMATS)
def test_nan_is_damage_and_an_infinity_is_reported(run, write, kind):
    old, nan, inf = (write(kind, str(value), with_value(value)) for value in (10, np.nan, -np.inf))
    for done in run("verify", nan), run("diff", old, nan), run("diff", nan, nan):
        assert done.status == 1 and "w' holds NaN: 1 of 12 values" in done.out and "safe " not in done.out
    for done in run("verify", inf), run("diff", old, inf):
        assert done.status == 0 and "w' holds infinities: 1 of 12 values" in done.out
    assert run("diff", nan, old).status == run("diff", old, nan, "--interfaces").status == 0
    assert "infinities" not in run("verify", old).out


@pytest.mark.parametrize("kind", [kind for kind in FORMATS if kind != "node.onnx"])
def test_the_size_of_a_change(run, write, kind):
    old, new = write(kind, "old", KERNEL), write(kind, "new", with_value(7.5))
    (found,) = run("diff", old, new, "--json").json["values"]
    assert (found["max_change"], found["relative_change"]) == (2.5, pytest.approx(2.5 / np.linalg.norm(KERNEL)))
    assert run("diff", old, write(kind, "inf", with_value(np.inf)), "--json").json["values"][0]["max_change"] == "inf"


@pytest.mark.parametrize("dtype", ["f2", "f8", "c8", ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn])
def test_nan_in_each_dtype_and_from_python(write, dtype):
    assert checkpoint.open(write("ckpt", "good", with_value(1, dtype))).verify() == []
    expected = ["tensor 'w' holds NaN: 1 of 12 values"]
    assert checkpoint.open(write("ckpt", "bad", with_value(-np.nan, dtype))).verify() == expected
    assert savedmodel.read(write("saved", "bad", with_value(np.nan, dtype))).verify() == expected


def test_nan_in_keras_files_their_export_and_their_conversion(run, tf, small_model, written, tmp_path):
    (model := small_model()).get_layer("head").bias.assign([0, np.nan, 0])
    for name in "m.keras", "m.h5":
        model.save(tmp_path / name)
    model.export(tmp_path / "exported", verbose=False)
    (tmp_path / "m.tflite").write_bytes(tf.lite.TFLiteConverter.from_saved_model(str(tmp_path / "exported")).convert())
    for name in "m.keras", "m.h5", "exported", "m.tflite":
        for done in run("verify", tmp_path / name), run("diff", written / "exported", tmp_path / name):
            assert done.status == 1 and f"{'' if 'lite' in name else 'head/bias'}' holds NaN: 1 of 3" in done.out
    assert run("reshard", tmp_path / "m.keras", tmp_path / "to_debug.safetensors").status == 0


def test_nan_that_a_graph_fills_in_is_no_damage(run, tf, tmp_path):
    module = tf.Module()
    module.f = tf.function(lambda x: tf.where(x > 0, x, np.nan), [tf.TensorSpec([3])], autograph=False)
    tf.saved_model.save(module, str(tmp_path / "saved"), module.f)
    (tmp_path / "m.tflite").write_bytes(tf.lite.TFLiteConverter.from_saved_model(str(tmp_path / "saved")).convert())
    frozen(tmp_path / "frozen.pb", KERNEL * np.nan, "SelectV2")
    save_onnx(tmp_path / "m.onnx", onnx_model(body="c = IsNaN(x)\ny = Where(c, x, w)", w=KERNEL * np.nan))
    for name in "saved", "m.tflite", "frozen.pb", "m.onnx":
        done = run("verify", tmp_path / name)
        assert done.status == 0 and "NaN that the graph fills in" in done.out
    module.f = tf.function(lambda x: x * [1, np.nan, 1], [tf.TensorSpec([3])], autograph=False)
    tf.saved_model.save(module, str(tmp_path / "frozen_in"), module.f)
    assert run("verify", tmp_path / "frozen_in").status == 1


def test_changes_are_listed_largest_first_and_counters_last(run, tmp_path):
    sizes = {f"w{at:02}": (at * 7) % 25 + 1 for at in range(25)}
    checkpoint.save(tmp_path / "old", dict.fromkeys(sizes, KERNEL) | {"step": 0, "word": "a"})
    checkpoint.save(tmp_path / "new", {name: KERNEL - size for name, size in sizes.items()} | {"step": 99, "word": "b"})
    values = run("diff", tmp_path / "old", tmp_path / "new", "--json").json["values"]
    assert [one["max_change"] for one in values] == [*range(25, 0, -1), None, 99]
    assert "and 7 smaller, which --json lists" in run("diff", tmp_path / "old", tmp_path / "new").out


def test_damage_in_a_changed_tensor_is_the_new_files_verdict_or_the_old_ones_error(run, write):
    good, bad = write("ckpt", "good", KERNEL), write("ckpt", "bad", -KERNEL)
    checkpoint.open(bad).files[1].write_bytes(bytes(KERNEL.nbytes))
    forward, back = run("diff", good, bad), run("diff", bad, good)
    assert (forward.status, back.status) == (1, 2) and "checksum" in forward.out and "checksum" in back.err


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_every_16_bit_float_is_told_and_widened_as_numpy_does(dtype):
    values, ours = np.arange(2**16, dtype="u2").view(dtype), as_dtype(np.dtype(dtype))
    with np.errstate(invalid="ignore"):
        is_finite = np.isfinite(values)
    assert all_finite(values[is_finite], ours)
    assert not any(all_finite(one, ours) for one in values[~is_finite, None])
    assert widened(values[is_finite], ours).tobytes() == values[is_finite].astype("f4").tobytes()


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    st.sampled_from(["f2", "f4", "f8", "c8", "i1", "u1", "i8", "?"]),
    st.sampled_from([1, 7, 300_000]),
    st.sampled_from([1e-25, 1, 1e25]),
)
def test_drift_agrees_with_plain_arithmetic(dtype, size, scale):
    scale = scale if dtype in ("f4", "f8", "c8") else 1
    old, new = (np.random.default_rng(size).uniform(1, 100, (2, size)) * scale).astype(dtype)
    new[: size // 2] = old[: size // 2]
    feeds = [lambda array=array: (((), part) for part in np.array_split(array, 1 + (size > 1))) for array in (old, new)]
    found, gaps = drift_between(*feeds, as_dtype(old.dtype)), np.abs(new.astype("c16") - old.astype("c16"))
    assert found.is_changed == gaps.any() and math.isclose(found.largest, gaps.max(), rel_tol=1e-6)
    assert math.isclose(found.relative, np.linalg.norm(gaps) / np.linalg.norm(old.astype("c16")), rel_tol=1e-3)
