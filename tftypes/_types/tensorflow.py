"""The types bound to TensorFlow, as they run."""

from tftypes._types.bound import BoundTensor


class Tensor(BoundTensor):
    """A TensorFlow or Keras tensor or variable with a dtype and a shape: `Tensor[Float32, Shape[B, K]]`."""

    _tftypes_module = "tftypes.tensorflow"


class Variable(Tensor):
    """A TensorFlow or Keras variable with a dtype and a shape."""

    _tftypes_module = "tftypes.tensorflow"
    _tftypes_members = ("assign",)
