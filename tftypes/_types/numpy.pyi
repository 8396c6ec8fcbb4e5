"""numpy's array, with a dtype and a shape."""

from tftypes._types.workarounds import numpy as _numpy

Array = _numpy.Array
"""`Array[Float32, Shape[B, K]]` is an `np.ndarray` of that dtype and shape. An argument that is left out means any.

It has numpy's own methods and goes into numpy's functions. It fits `tftypes.Tensor`, and refuses other frameworks'
tensors.
"""
