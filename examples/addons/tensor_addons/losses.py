"""Losses that give one value an example, and a mean over them."""

from typing import Literal

import tftypes
from tftypes import Float32, Shape, TensorLike, checked
from tftypes.axes import B, C
from tftypes.tensorflow import Tensor, convert_to_tensor

__all__ = ["focal_loss", "giou_loss", "weighted_mean"]


@checked
def focal_loss(
    labels: TensorLike[Float32, Shape[B, C]],
    logits: TensorLike[Float32, Shape[B, C]],
    alpha: float = 0.25,
    gamma: float = 2.0,
) -> Tensor[Float32, Shape[B]]:
    """Sigmoid cross-entropy that counts easy classes for less, summed over the classes."""
    import tensorflow as tf

    truth, scores = convert_to_tensor(labels, Float32), convert_to_tensor(logits, Float32)
    entropy = tf.nn.sigmoid_cross_entropy_with_logits(truth, scores)
    doubt = truth * tf.sigmoid(-scores) + (1 - truth) * tf.sigmoid(scores)
    balance = truth * alpha + (1 - truth) * (1 - alpha)
    return tf.reduce_sum(balance * doubt**gamma * entropy, axis=1)


@checked
def giou_loss(
    true_boxes: TensorLike[Float32, Shape[B, Literal[4]]], boxes: TensorLike[Float32, Shape[B, Literal[4]]]
) -> Tensor[Float32, Shape[B]]:
    """One minus the generalised intersection over union, for boxes given as `[top, left, bottom, right]`."""
    import tensorflow as tf

    a, b = convert_to_tensor(true_boxes, Float32), convert_to_tensor(boxes, Float32)
    overlap = _area(tf.maximum(a[:, :2], b[:, :2]), tf.minimum(a[:, 2:], b[:, 2:]))
    hull = _area(tf.minimum(a[:, :2], b[:, :2]), tf.maximum(a[:, 2:], b[:, 2:]))
    union = _area(a[:, :2], a[:, 2:]) + _area(b[:, :2], b[:, 2:]) - overlap
    return 1 - tf.math.divide_no_nan(overlap, union) + tf.math.divide_no_nan(hull - union, hull)


@checked
def weighted_mean(
    losses: TensorLike[Float32, Shape[B]], weights: tftypes.Optional[Tensor[Float32, Shape[B]]]
) -> Tensor[Float32, Shape[()]]:
    """The mean of the losses, weighted if there are weights. One trace serves batches with and without them."""
    import tensorflow as tf

    values = convert_to_tensor(losses, Float32)
    present = weights.has_value()
    if isinstance(present, bool):
        scale = weights.get_value() if present else tf.ones_like(values)
    else:
        scale = tf.cond(present, weights.get_value, lambda: tf.ones_like(values))
    return tf.math.divide_no_nan(tf.reduce_sum(values * scale), tf.reduce_sum(scale))


def _area(
    low: Tensor[Float32, Shape[B, Literal[2]]], high: Tensor[Float32, Shape[B, Literal[2]]]
) -> Tensor[Float32, Shape[B]]:
    import tensorflow as tf

    return tf.reduce_prod(tf.maximum(high - low, 0.0), axis=1)
