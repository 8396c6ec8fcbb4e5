import keras
import numpy as np
from keras import layers

from tftypes import reveal_shape

(x_train, y_train), (x_test, y_test) = keras.datasets.mnist.load_data()
x_train, y_train = x_train[:40].astype("float32") / 255, y_train[:40]
model = keras.Sequential(
    [
        keras.Input(shape=(28, 28, 1)),
        layers.Conv2D(4, kernel_size=(3, 3), activation="relu"),
        layers.MaxPooling2D(pool_size=(2, 2)),
        layers.Flatten(),
        layers.Dropout(0.5),
        layers.Dense(10, activation="softmax"),
    ]
)
model.compile(loss="categorical_crossentropy", optimizer="adam", metrics=["accuracy"])
one_hot = keras.utils.to_categorical(y_train, 10)
model.fit(x_train, one_hot, batch_size=16, validation_split=0.2, verbose=0)
reveal_shape(model.predict(np.expand_dims(x_train, -1), verbose=0))  # is float32[40, 10]
model.fit(x_train, y_train, verbose=0)  # err
model.evaluate(x_test[:30], one_hot, verbose=0)  # err
model.predict(x_train.reshape(40, 784), verbose=0)  # err
model.fit(x_train, one_hot, validation_data=(x_test[:8], y_test[:8]), verbose=0)  # err
