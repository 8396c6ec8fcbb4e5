import keras
import numpy as np
from keras.layers import Dense

from tftypes import reveal_shape

start = keras.Input((4,), name="state")
trunk = keras.Sequential([Dense(3)], name="trunk")
online = keras.Model({"state": start}, Dense(2, name="head")(trunk(start) * 2))
target = keras.models.clone_model(online)
target.get_layer("trunk").trainable = False
reveal_shape(np.zeros((len(online.trainable_weights), len(target.trainable_weights))))  # is float64[4, 2]
reveal_shape(target({"state": np.zeros((5, 4))}))  # is float32[5, 2]
target({"state": np.zeros((5, 3))})  # err

unbuilt = keras.Sequential([Dense(3)])
twin = keras.models.clone_model(unbuilt)
unbuilt(np.zeros((2, 4)))
reveal_shape(twin(np.zeros((2, 5))))  # is float32[2, 3]
