import keras
import numpy as np
import tensorflow as tf
from keras.layers import LSTM, Dense
from keras.models import Sequential

from tftypes import reveal_shape


def windows():
    while True:
        yield np.zeros((4, 6, 3)), np.zeros(4)


readings = np.random.rand(30, 2)
model = Sequential()
model.add(LSTM(4, input_shape=(6, 2)))
model.add(Dense(1))
model.compile("adam", "mse")
series = keras.utils.timeseries_dataset_from_array(readings, readings[6:, 0], sequence_length=6, batch_size=8)
model.evaluate(series, verbose=0)
for x, _ in series.take(1):
    reveal_shape(model(x)[0])  # is float32[1]
model.evaluate(tf.data.Dataset.from_tensor_slices((np.zeros((5, 6, 2)), np.zeros(5))), verbose=0)  # err
model.evaluate(windows(), steps=1, verbose=0)  # err
model.predict(readings, verbose=0)  # err

forgetful = Sequential([keras.Input((6, 2)), LSTM(4, return_sequences=True), Dense(1)])
forgetful.compile("adam", "mse")
forgetful.test_on_batch(np.zeros((5, 6, 2)), np.zeros(5))  # warn tensor-broadcast
Sequential([keras.Input((6, 2)), LSTM(4), LSTM(4)])  # err

reveal_shape(next(iter(keras.utils.timeseries_dataset_from_array(readings, None, 6, 2, 3))))  # is float64[8, 6, 2]
stateful = Sequential([keras.Input(batch_shape=(4, 6, 2)), LSTM(3, stateful=True)])
stateful.predict(np.zeros((8, 6, 2)), verbose=0)  # err
