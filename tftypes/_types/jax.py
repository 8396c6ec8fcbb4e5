"""The types bound to jax, as they run."""

from tftypes._types.bound import BoundTensor


class Array(BoundTensor):
    """A jax array or tracer with a dtype and a shape: `Array[Float32, Shape[B, K]]`."""

    _tftypes_module = "tftypes.jax"
