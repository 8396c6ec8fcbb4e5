"""Attention and a convolutional network as people write them. The tests run this file too."""

from typing import Generic

import keras
import tensorflow as tf

from tftypes import Float32, Int32, Shape, Size, reveal_shape
from tftypes.axes import B, D, Lead, S, T
from tftypes.tensorflow import Tensor

F32 = Tensor[Float32, Shape[*Lead]]


def padding_mask(ids: Tensor[Int32, Shape[B, S]]) -> F32[B, 1, 1, S]:
    return tf.cast(tf.math.equal(ids, 0), tf.float32)[:, tf.newaxis, tf.newaxis, :]


class Attention(keras.layers.Layer, Generic[D]):
    def __init__(self, width: Size[D], heads: int) -> None:
        super().__init__()
        self.heads, self.width = heads, width
        self.depth = width // heads
        self.query, self.key = keras.layers.Dense(width), keras.layers.Dense(width)
        self.out = keras.layers.Dense(width, activation="relu")

    def split(self, x, batch):
        return tf.transpose(tf.reshape(x, (batch, -1, self.heads, self.depth)), perm=[0, 2, 1, 3])

    def call(self, x: F32[B, T, D], memory: F32[B, S, D], blocked: F32[B, 1, 1, S] | None = None) -> F32[B, T, D]:
        batch = tf.shape(x)[0]
        q, k = self.split(self.query(x), batch), self.split(self.key(memory), batch)
        logits = tf.matmul(q, k, transpose_b=True) / tf.math.sqrt(tf.cast(tf.shape(k)[-1], tf.float32))
        if blocked is not None:
            logits += blocked * -1e9
        mixed = tf.transpose(tf.nn.softmax(logits, axis=-1) @ k, perm=[0, 2, 1, 3])
        return reveal_shape(x + self.out(tf.reshape(mixed, (batch, -1, self.width))))  # is float32[B, T, D]


class Classifier(tf.Module):
    def __init__(self) -> None:
        super().__init__()
        self.filters = tf.Variable(tf.random.truncated_normal([5, 5, 1, 4], stddev=0.1))
        self.w = tf.Variable(tf.zeros([7 * 7 * 4, 10]))

    @tf.function
    def __call__(self, images: F32[B, 784]) -> F32[B, 10]:
        x = tf.reshape(images, [-1, 28, 28, 1])
        x = tf.nn.relu(tf.nn.conv2d(x, self.filters, strides=[1, 2, 2, 1], padding="SAME"))
        x = tf.nn.max_pool2d(x, 2, 2, "VALID")
        return reveal_shape(tf.reshape(x, [-1, 7 * 7 * 4]) @ self.w)  # is float32[B, 10]


def main() -> None:
    ids = tf.constant([[3, 1, 0], [2, 0, 0]])
    memory = tf.one_hot(ids, 4)
    reveal_shape(Attention(4, 2)(tf.ones((2, 5, 4)), memory, padding_mask(ids)))  # is float32[2, 5, 4]
    model = Classifier()
    with tf.GradientTape() as tape:
        logits = model(tf.ones((2, 784)))
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=ids[:, 0], logits=logits))
    model.w.assign_sub(tape.gradient(loss, model.w))
