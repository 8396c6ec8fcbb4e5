"""What a user of the example library writes. It is only ever read, by the checkers."""

from typing import Literal

import numpy as np
import tensorflow as tf
from tensor_addons import image, layers, losses

import tftypes
from tftypes import Dimension, Float32, Int32, Shape
from tftypes.tensorflow import Tensor, Variable


class Batch(Dimension): ...


class Classes(Dimension): ...


class Side(Dimension): ...


class Point:
    def __tf_tensor__(self, dtype: object = None, name: object = None) -> tf.Tensor:
        return tf.constant(0.5)


class Plain: ...


def log(loss: Tensor[Float32, Shape[Batch]]) -> None: ...
def pool(maps: Tensor[Float32, Shape[Batch, Side, Side, Classes]]) -> None: ...
def show(images: Tensor[Float32, Shape[Batch, Side, Side, Literal[3]]]) -> None: ...


def use_losses(
    logits: Tensor[Float32, Shape[Batch, Classes]],
    flipped: Tensor[Float32, Shape[Classes, Batch]],
    ids: Tensor[Int32, Shape[Batch, Classes]],
    boxes: Tensor[Float32, Shape[Batch, Literal[4]]],
    corners: Tensor[Float32, Shape[Batch, Literal[2]]],
    neutral: tftypes.Tensor[Float32, Shape[Batch, Classes]],
    each: Tensor[Float32, Shape[Batch]],
    weights: tftypes.Optional[Tensor[Float32, Shape[Batch]]],
    theirs: tf.experimental.Optional[tf.Tensor],
    counts: tftypes.Optional[Tensor[Int32, Shape[Batch]]],
) -> None:
    losses.focal_loss(logits, logits)  # ok annotated
    losses.focal_loss(neutral, logits)  # ok neutral
    losses.focal_loss([[0, 1]], ((0.5, 2.0),))  # ok sequences
    losses.focal_loss(np.zeros((2, 3), np.float32), tf.zeros((2, 3)))  # ok real arrays
    losses.focal_loss(np.eye(3), tf.Variable(tf.zeros((3, 3))))  # ok float64 array and variable
    losses.focal_loss(None, logits)  # err None
    losses.focal_loss({"labels": logits}, logits)  # err dict
    losses.focal_loss(Plain(), logits)  # err object
    losses.focal_loss(ids, logits)  # err dtype
    losses.focal_loss(each, logits)  # err rank
    losses.focal_loss(flipped, logits)  # err swapped axes
    losses.focal_loss(logits, logits, gamma="2")  # err plain parameter
    log(losses.focal_loss(logits, logits))  # ok result
    log(losses.focal_loss([[0, 1]], np.zeros((1, 2))))  # ok result of real values
    log(losses.focal_loss(flipped, flipped))  # err result's axis
    tf.reduce_sum(losses.focal_loss(logits, logits)).numpy()  # ok result into TensorFlow
    losses.giou_loss(boxes, boxes)  # ok fixed size
    losses.giou_loss(corners, boxes)  # err fixed size
    losses.weighted_mean(each, weights)  # ok Optional
    losses.weighted_mean(each, tftypes.Optional.of(each))  # ok Optional.of
    losses.weighted_mean(each, tftypes.Optional.empty(tftypes.TensorSpec([None])))  # ok Optional.empty
    losses.weighted_mean(each, theirs)  # ok TensorFlow's Optional
    losses.weighted_mean(each, None)  # err None as Optional
    losses.weighted_mean(each, [1.0])  # err list as Optional
    losses.weighted_mean(each, counts)  # err Optional's dtype


def use_images(
    rgb: Tensor[Float32, Shape[Batch, Side, Side, Literal[3]]],
    one: Tensor[Float32, Shape[Side, Side, Literal[3]]],
    three: Variable[Float32, Shape[Literal[3]]],
    steps: Variable[Int32, Shape[Literal[3]]],
    layer: layers.FilterResponseNormalization[Literal[3]],
    labelled: layers.FilterResponseNormalization[Classes],
    maps: Tensor[Float32, Shape[Batch, Side, Side, Classes]],
) -> None:
    show(image.mean_filter(image.blend(rgb, rgb, 0.5)))  # ok chain
    image.blend(rgb, rgb, Point())  # ok convertible object
    image.blend(rgb, rgb, np.float32(0.5))  # ok numpy scalar
    image.mean_filter(one)  # err no batch axis
    gray = image.to_grayscale(rgb)  # ok grayscale
    show(gray)  # err result's size
    image.to_grayscale(gray)  # err grayscale twice
    layers.FilterResponseNormalization(three, three)(rgb)  # ok layer
    layers.FilterResponseNormalization(tf.Variable(tf.ones(3)), tf.Variable(tf.zeros(3)))(rgb)  # ok real variables
    layers.FilterResponseNormalization([1.0], three)  # err list as Variable
    layers.FilterResponseNormalization(steps, three)  # err Variable's dtype
    show(layer(rgb))  # ok layer's result
    pool(labelled(maps))  # ok labelled layer's result
    layer(gray)  # err layer's channels
    layer.scale.assign([1.0, 1.0, 1.0])  # ok assign
