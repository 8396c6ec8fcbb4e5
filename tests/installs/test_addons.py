"""The example library computes what it says, and keeps to its annotations, in real TensorFlow."""

import importlib

import numpy as np
import pytest

import tftypes
from tests.support import ROOT, run_python
from tftypes import MismatchError

LIBRARY = ROOT / "examples" / "addons"
IMAGES = np.random.default_rng(0).random((2, 4, 5, 3), np.float32)


@pytest.fixture
def addons(monkeypatch, tf):
    monkeypatch.syspath_prepend(LIBRARY)
    return importlib.import_module("tensor_addons")


def test_tensorflow_is_imported_by_the_first_call_and_not_before(tf):
    code = """
import sys, tensor_addons
print(sorted({"tensorflow", "keras", "numpy"} & sys.modules.keys()))
tensor_addons.image.to_grayscale([[[[0, 0, 0]]]])
print("tensorflow" in sys.modules)
"""
    done = run_python("-c", code, cwd=LIBRARY)
    assert done.stdout == "[]\nTrue\n", done.stderr


def test_focal_loss_agrees_with_keras(addons, tf):
    labels, logits = [[0, 1, 1], [1, 0, 0]], np.array([[-2.0, 0.5, 9.0], [-1.0, 3.0, 0.0]])
    mean = tf.keras.losses.binary_focal_crossentropy(labels, logits, apply_class_balancing=True, from_logits=True)
    np.testing.assert_allclose(addons.losses.focal_loss(labels, logits), mean * 3, rtol=1e-5)


def test_giou_loss_of_equal_overlapping_distant_and_empty_boxes(addons):
    true = [[0, 0, 2, 2], [0, 0, 2, 2], [0, 0, 1, 1], [0, 0, 0, 0]]
    found = [[0, 0, 2, 2], [1, 1, 3, 3], [2, 2, 3, 3], [0, 0, 0, 0]]
    np.testing.assert_allclose(addons.losses.giou_loss(true, found), [0, 1 - 1 / 7 + 2 / 9, 1 + 7 / 9, 1], rtol=1e-6)


def test_one_trace_of_the_mean_serves_both_kinds_of_optional(addons, tf):
    mean, spec, weights = addons.losses.weighted_mean, tf.TensorSpec([2]), tf.constant([3.0, 1.0])
    assert (mean([1, 5], tftypes.Optional.of(weights)), mean([1, 5], tftypes.Optional.empty(spec))) == (2, 3)
    traced, theirs = tf.function(mean), tf.experimental.Optional
    assert [traced(tf.constant([1.0, 5.0]), one) for one in (theirs.from_value(weights), theirs.empty(spec))] == [2, 3]
    assert traced.experimental_get_tracing_count() == 1


def test_image_operations(addons):
    np.testing.assert_allclose(addons.image.blend(IMAGES, IMAGES * 3, 0.25), IMAGES * 1.5, rtol=1e-6)
    np.testing.assert_allclose(addons.image.to_grayscale(IMAGES)[..., 0], IMAGES @ [0.299, 0.587, 0.114], rtol=1e-5)
    smooth = addons.image.mean_filter(IMAGES)
    np.testing.assert_allclose(smooth[:, 1, 2], IMAGES[:, :3, 1:4].mean((1, 2)), rtol=1e-5)
    np.testing.assert_allclose(smooth[:, 0, 0], IMAGES[:, :2, :2].mean((1, 2)), rtol=1e-5)


@pytest.mark.parametrize("maker", ["tf", "keras"])
def test_the_layer_normalises_and_passes_gradients(addons, tf, maker, request):
    variable = request.getfixturevalue(maker).Variable
    layer = addons.layers.FilterResponseNormalization(variable(np.full(3, 2, "f4")), variable(np.ones(3, "f4")))
    with tf.GradientTape() as tape:
        result = layer(IMAGES)
    np.testing.assert_allclose(np.mean((result - 1) ** 2, (1, 2)), 4, rtol=1e-4)
    np.testing.assert_allclose(tape.gradient(result, layer.shift), [40, 40, 40])


def test_wrong_calls_are_refused(addons, tf):
    three, new_layer = tf.Variable(tf.ones(3)), addons.layers.FilterResponseNormalization
    calls = {
        "argument logits .* C is 2": lambda: addons.losses.focal_loss([[0, 1]], [[0.0]]),
        "argument weights.* B is 1": lambda: addons.losses.weighted_mean([1], tftypes.Optional.of(tf.ones(2))),
        "argument images": lambda: addons.image.to_grayscale(IMAGES[..., :2]),
        "argument scale": lambda: new_layer(tf.ones(3), three),
        "argument images .* C is 3": lambda: new_layer(three, three)(IMAGES[..., :1]),
    }
    for message, call in calls.items():
        with pytest.raises(MismatchError, match=message):
            call()
