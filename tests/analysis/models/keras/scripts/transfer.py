import keras
import numpy as np
from keras import layers

from tftypes import reveal_shape

base = keras.applications.MobileNet(weights=None, include_top=False, alpha=0.25, input_shape=(64, 64, 3))
base.trainable = False
inputs = keras.Input((64, 64, 3))
x = keras.applications.mobilenet.preprocess_input(layers.RandomFlip()(inputs))
x = layers.GlobalAveragePooling2D()(base(x, training=False))
model = keras.Model(inputs, layers.Dense(2)(x))
reveal_shape(model.trainable_weights[0])  # is float32[256, 2]
early = keras.Model(base.input, base.get_layer("conv_pw_1_relu").output)
reveal_shape(early(np.zeros((1, 64, 64, 3))))  # is float32[1, 32, 32, 16]
model(np.zeros((64, 64, 3)))  # err
keras.applications.VGG16(weights=None, include_top=False, input_shape=(28, 28, 3))  # err

keras.config.set_image_data_format("channels_first")
pooled = layers.GlobalMaxPooling2D()(np.zeros((2, 3, 8, 8)))
keras.config.set_image_data_format("channels_last")
reveal_shape(pooled)  # is float32[2, 3]
keras.mixed_precision.set_global_policy("mixed_float16")
half = layers.Dense(4)(pooled)
keras.mixed_precision.set_global_policy("float32")
reveal_shape(half)  # is float16[2, 4]
