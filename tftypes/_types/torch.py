"""The types bound to torch, as they run."""

from tftypes._types.bound import BoundTensor


class Tensor(BoundTensor):
    """A torch tensor with a dtype and a shape: `Tensor[Float32, Shape[B, K]]`."""

    _tftypes_module = "tftypes.torch"
