import keras
import numpy as np
from keras.utils import to_categorical

from tftypes import reveal_shape


def classifier(units, loss):
    model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(units)])
    model.compile("sgd", loss)
    return model


_, (_, digits) = keras.datasets.mnist.load_data()
reveal_shape(to_categorical(digits))  # is float64[10000, 10]
digits[digits > 4] = 0
to_categorical(digits) @ np.zeros((5, 2))

x, indices = np.zeros((600, 4)), np.arange(600) % 3
one_hot = to_categorical(indices)
classifier(one_hot.shape[1], "categorical_crossentropy").test_on_batch(x, one_hot)
classifier(3, "categorical_crossentropy").test_on_batch(x, one_hot)
classifier(one_hot.shape[1], "sparse_categorical_crossentropy").test_on_batch(x, indices)
classifier(3, "sparse_categorical_crossentropy").test_on_batch(x, one_hot)  # err
classifier(1, "binary_crossentropy").test_on_batch(x, one_hot)  # err
