"""An image classifier in four stages: numpy, a Keras SavedModel, a .tflite head, and numpy again.

The last stage needs a tensor from the first, and gets it from a memory. Run this file to build two small untrained
models and compare the pipeline with the same calls chained by hand, also from eight threads.
"""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from tftypes import Float32, Int64, Shape, UInt8
from tftypes.axes import B, C, H, W
from tftypes.numpy import Array
from tftypes.pipeline import GraphRunner, Memory, Pipeline, recall
from tftypes.runners import from_saved_model, from_tflite

SIDE, FEATURES, CLASSES = 16, 8, 5
TOO_DARK = 0.1
Rgb = Literal[3]


def preprocess(
    photos: Array[UInt8, Shape[B, H, W, Rgb]],
) -> tuple[Array[Float32, Shape[B, H, W, Rgb]], Array[Float32, Shape[B]]]:
    """Centre each photo, and note how bright it was."""
    scaled = photos.astype(np.float32) / 255
    brightness = scaled.mean(axis=(1, 2, 3))
    return scaled - brightness[:, None, None, None], brightness


def postprocess(
    scores: Array[Float32, Shape[B, C]], brightness: Array[Float32, Shape[B]]
) -> tuple[Array[Int64, Shape[B]], Array[Float32, Shape[B]]]:
    """The best class and its score, or class -1 for a photo too dark to judge."""
    return np.where(brightness < TOO_DARK, -1, scores.argmax(axis=1)), scores.max(axis=1)


class Models(NamedTuple):
    backbone: Path
    head: Path


def export_models(folder: Path) -> Models:
    """Write a Keras backbone as a SavedModel, and a head as a .tflite file."""
    models = Models(folder / "backbone", folder / "head.tflite")
    image = keras.Input((SIDE, SIDE, 3), name="image")
    convolution = keras.layers.Conv2D(FEATURES, 3, kernel_initializer=keras.initializers.HeNormal(seed=0))
    keras.Model(image, keras.layers.GlobalMaxPooling2D()(convolution(image))).export(models.backbone, verbose=False)

    weights = np.random.default_rng(0).normal(size=(FEATURES, CLASSES)).astype(np.float32)
    head = tf.function(lambda features: {"scores": tf.nn.softmax(features @ tf.constant(weights))}, autograph=False)
    traced = head.get_concrete_function(tf.TensorSpec([None, FEATURES]))
    models.head.write_bytes(tf.lite.TFLiteConverter.from_concrete_functions([traced], tf.Module()).convert())
    return models


def build(models: Models) -> Pipeline:
    """Every `|` here checks names, dtypes and shapes, before there is any photo."""
    memory = Memory()
    return (
        GraphRunner(preprocess, fetches=["image", "brightness"])
        | memory
        | from_saved_model(models.backbone)
        | from_tflite(models.head)
        | recall(memory, "brightness")
        | GraphRunner(postprocess, fetches=["label", "confidence"])
    )


def by_hand(models: Models, batches: list[Any]) -> list[dict[str, Any]]:
    """The same without a pipeline."""
    backbone = tf.saved_model.load(str(models.backbone))
    head = Interpreter(str(models.head)).get_signature_runner()
    results = []
    for photos in batches:
        image, brightness = preprocess(photos)
        features = backbone.signatures["serving_default"](image=tf.constant(image))["output_0"]
        label, confidence = postprocess(head(features=features.numpy())["scores"], brightness)
        results.append({"label": label, "confidence": confidence})
    return results


def main() -> None:
    random = np.random.default_rng(0)
    batches = [random.integers(4 * n, size=(1 + n % 4, SIDE, SIDE, 3), dtype=np.uint8) for n in range(1, 65)]
    with tempfile.TemporaryDirectory() as folder:
        models = export_models(Path(folder))
        expected = by_hand(models, batches)
        with build(models) as pipeline, ThreadPoolExecutor(8) as threads:
            print(pipeline, pipeline.signature, sep="\n")
            feeds = [{"photos": photos} for photos in batches]
            np.testing.assert_equal([pipeline(one) for one in feeds], expected)
            np.testing.assert_equal(list(threads.map(pipeline, feeds)), expected)
    print(f"{len(batches)} batches equal the hand-chained results, from one thread and from eight")


if __name__ == "__main__":
    main()
