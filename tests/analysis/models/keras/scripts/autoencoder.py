import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from tftypes import reveal_shape


class Sampling(layers.Layer):
    def call(self, inputs):
        mean, log_var = inputs
        noise = keras.random.normal(shape=(ops.shape(mean)[0], ops.shape(mean)[1]), seed=1)
        return mean + ops.exp(0.5 * log_var) * noise


class VAE(keras.Model):
    def __init__(self, encoder, decoder, **kwargs):
        super().__init__(**kwargs)
        self.encoder, self.decoder = encoder, decoder
        self.tracker = keras.metrics.Mean(name="loss")

    def train_step(self, data):
        with tf.GradientTape() as tape:
            _, _, z = self.encoder(data)
            errors = keras.losses.binary_crossentropy(data, self.decoder(z))
            loss = ops.mean(ops.sum(errors, axis=(1, 2)))
        self.optimizer.apply_gradients(zip(tape.gradient(loss, self.trainable_weights), self.trainable_weights))  # noqa: B905
        self.tracker.update_state(loss)
        return {"loss": self.tracker.result()}


images = keras.Input(shape=(12, 12, 1))
x = layers.Flatten()(layers.Conv2D(4, 3, strides=2, padding="same")(images))
mean, log_var = layers.Dense(2, name="mean")(x), layers.Dense(2)(x)
encoder = keras.Model(images, [mean, log_var, Sampling()([mean, log_var])], name="encoder")

latent = keras.Input(shape=(2,))
x = layers.Reshape((6, 6, 4))(layers.Dense(6 * 6 * 4)(latent))
decoder = keras.Model(latent, layers.Conv2DTranspose(1, 3, strides=2, padding="same", activation="sigmoid")(x))

vae = VAE(encoder, decoder)
vae.compile(optimizer=keras.optimizers.Adam())
data = np.random.rand(10, 12, 12, 1)
vae.fit(data, batch_size=4, verbose=0)
reveal_shape(encoder.predict(data, verbose=0)[2])  # is float32[10, 2]
reveal_shape(decoder(np.zeros((1, 2))))  # is float32[1, 12, 12, 1]
decoder(np.zeros((1, 3)))  # err
