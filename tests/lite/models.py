"""One small convolutional network as every kind of source, and the flags for every mode."""

from typing import Literal

import numpy as np

from tftypes import Dynamic, Float32, Shape, Tensor
from tftypes.lite import InputArray, IODataType, ModelFlags, TocoFlags

_random = np.random.default_rng(0)
KERNEL = _random.normal(0, 0.1, (3, 3, 3, 8)).astype(np.float32)
BIAS = _random.normal(0, 0.1, 8).astype(np.float32)
DENSE = _random.normal(0, 0.02, (512, 10)).astype(np.float32)
SAMPLES = _random.uniform(-1, 1, (20, 8, 8, 3)).astype(np.float32)

UINT8, INT8 = IODataType.QUANTIZED_UINT8, IODataType.QUANTIZED_INT8
GUESS = {"default_ranges_min": -6, "default_ranges_max": 6}


def ranged(data_type=UINT8, **fields):
    return ModelFlags(input_arrays=[InputArray(name="x").with_range(-1, 1, data_type)], **fields)


# mode: (model flags, converter flags, the largest error allowed)
MODES = {
    "float": (None, None, 6e-7),
    "float16": (None, TocoFlags(post_training_quantize=True, quantize_to_float16=True), 4e-4),
    "dynamic_range": (None, TocoFlags(post_training_quantize=True), 1.2e-2),
    "uint8": (ranged(), TocoFlags(inference_type=UINT8, **GUESS), 0.046),
    "int8": (ranged(INT8), TocoFlags(inference_type=INT8, **GUESS), 0.046),
    "calibrated_int8": (None, TocoFlags(inference_type=INT8), 8e-3),
}


def network(tf, x, weights=(KERNEL, BIAS, DENSE)):
    kernel, bias, dense = weights
    hidden = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, kernel, 1, "SAME", name="conv"), bias), name="hidden")
    return tf.matmul(tf.reshape(hidden, [-1, 512]), dense, name="y")


def expected(batch):
    """The network in numpy alone."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(batch, [(0, 0), (1, 1), (1, 1), (0, 0)]), (3, 3), (1, 2))
    hidden = np.maximum(np.einsum("bhwcij,ijco->bhwo", windows.astype(np.float64), KERNEL) + BIAS, 0)
    return hidden.reshape(len(batch), -1) @ DENSE


def graph_of(tf, build, **shapes):
    """The bytes of a frozen graph. `build` is given a float32 placeholder for each shape."""
    with tf.Graph().as_default() as graph:
        build(*(tf.compat.v1.placeholder(tf.float32, shape, name) for name, shape in shapes.items()))
    return graph.as_graph_def().SerializeToString()


def make_sources(tf, folder):
    (folder / "frozen.pb").write_bytes(graph_of(tf, lambda x: network(tf, x), x=[1, 8, 8, 3]))

    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        x = tf.compat.v1.placeholder(tf.float32, [None, 8, 8, 3], "image")
        y = network(tf, x, [tf.compat.v1.Variable(value, use_resource=False) for value in (KERNEL, BIAS, DENSE)])
        session.run(tf.compat.v1.global_variables_initializer())
        tf.compat.v1.saved_model.simple_save(session, str(folder / "tf1"), {"x": x}, {"y": y})

    module = tf.Module()
    module.weights = [tf.Variable(value) for value in (KERNEL, BIAS, DENSE)]

    def function(x: Tensor[Float32, Shape[Dynamic, Literal[8], Literal[8], Literal[3]]]):
        return {"y": network(tf, x, module.weights)}

    served = tf.function(function, input_signature=[tf.TensorSpec([None, 8, 8, 3], name="x")], autograph=False)
    tf.saved_model.save(module, str(folder / "tf2"), served)
    return {"frozen": folder / "frozen.pb", "tf1": folder / "tf1", "tf2": folder / "tf2", "function": function}
