"""A file in which mypy finds no call that it has a type for, and so consults no plugin."""

import keras

layer = keras.layers.Dense(3)
layer(keras.ops.zeros(()))  # err no hook runs
