"""The types bound to numpy, as they run."""

from tftypes._types.bound import BoundTensor


class Array(BoundTensor):
    """A numpy array or scalar with a dtype and a shape: `Array[Float32, Shape[B, K]]`."""

    _tftypes_module = "tftypes.numpy"
