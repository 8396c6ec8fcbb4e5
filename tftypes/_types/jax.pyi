"""jax's array, with a dtype and a shape."""

from tftypes._types.workarounds import jax as _jax

Array = _jax.Array
"""`Array[Float32, Shape[B, K]]` is a `jax.Array` of that dtype and shape. An argument that is left out means any.

It has jax's own methods and goes into jax's functions. It fits `tftypes.Tensor`, and refuses other frameworks' tensors.
"""
