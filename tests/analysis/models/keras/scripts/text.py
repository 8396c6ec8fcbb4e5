import numpy as np
import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import layers

from tftypes import reveal_shape


class Pooling(layers.Layer):
    def build(self, input_shape):
        self.w = self.add_weight(shape=(input_shape[-1], 1), name="w")

    def call(self, x, mask=None):
        scores = tf.squeeze(tf.matmul(x, self.w), -1) - 1e9 * (1 - tf.cast(mask, x.dtype))
        return tf.reduce_sum(x * tf.nn.softmax(scores)[..., None], axis=1)

    def compute_mask(self, inputs, mask=None):
        return None


class Batches(keras.utils.PyDataset):
    def __init__(self, classes):
        super().__init__()
        self.classes = classes

    def __len__(self):
        return 2

    def __getitem__(self, index):
        inputs = {"words": np.ones((4, 7), "int32"), "tags": np.zeros((4, 3))}
        return inputs, {"urgent": np.zeros(4), "team": np.zeros((4, self.classes))}


class Losses(keras.callbacks.Callback):
    def __init__(self):
        super().__init__()
        self.seen = []

    def on_epoch_end(self, epoch, logs=None):
        self.seen.append(logs["loss"])


words, tags = keras.Input((None,), dtype="int32", name="words"), keras.Input((3,), name="tags")
x = layers.Embedding(50, 8, mask_zero=True)(words)
x = layers.MultiHeadAttention(2, 4)(x, x)
x = layers.concatenate([Pooling()(x), tags])
model = keras.Model([words, tags], [layers.Dense(1, name="urgent")(x), layers.Dense(5, name="team")(x)])
model.compile("adam", {"urgent": keras.losses.BinaryCrossentropy(from_logits=True), "team": "categorical_crossentropy"})
losses = Losses()
model.fit(Batches(5), callbacks=[losses], verbose=0)
np.array(losses.seen).reshape(1, 1)
reveal_shape(model([np.ones((2, 9)), np.ones((2, 3))])[1])  # is float32[2, 5]
model.evaluate(Batches(4), verbose=0)  # err
model.predict(np.ones((2, 9)), verbose=0)  # err
