import numpy as np
import tensorflow as tf
from tensorflow.keras import backend
from tensorflow.keras.preprocessing.sequence import TimeseriesGenerator, pad_sequences
from tensorflow.keras.preprocessing.text import Tokenizer

from tftypes import reveal_shape

x = tf.ones((2, 3, 4))
kernel = backend.variable(np.zeros((4, 5)))
reveal_shape(backend.bias_add(backend.dot(x, kernel), backend.constant(0, shape=(5,))))  # is float32[2, 3, 5]
reveal_shape(backend.repeat(backend.batch_flatten(x), 6))  # is float32[2, 6, 12]
reveal_shape(backend.eval(backend.l2_normalize(backend.reverse(x, axes=1), axis=1)))  # is float32[2, 3, 4]
reveal_shape(backend.binary_crossentropy(x, backend.dropout(x, 0.1)))  # is float32[2, 3, 4]
reveal_shape(backend.categorical_crossentropy(x, backend.cumsum(x)))  # is float32[2, 3]
reveal_shape(backend.gather(kernel, backend.arange(2)))  # is float32[2, 5]
backend.repeat(x, 6)  # err

texts, tokenizer = ["one two", "three", "two three four"], Tokenizer(num_words=20)
tokenizer.fit_on_texts(texts)
reveal_shape(pad_sequences(tokenizer.texts_to_sequences(texts), maxlen=7))  # is int32[3, 7]
reveal_shape(tokenizer.texts_to_matrix(texts))  # is float64[3, 20]

windows, _ = TimeseriesGenerator(np.zeros((30, 2)), np.zeros(30), length=5, sampling_rate=2)[0]
reveal_shape(windows[0])  # is float64[3, 2]
