"""TensorFlow's tensor and variable, with a dtype and a shape."""

from tftypes._types.workarounds import tensorflow as _tensorflow

Tensor = _tensorflow.Tensor
"""`Tensor[Float32, Shape[B, K]]` is a `tf.Tensor` of that dtype and shape. An argument that is left out means any.

It has TensorFlow's own methods and goes into TensorFlow's functions. It takes variables and Keras tensors too, fits
`tftypes.Tensor`, and refuses other frameworks' tensors.
"""

Variable = _tensorflow.Variable
"""`Variable[Float32, Shape[K, N]]` is a `tf.Variable` of that dtype and shape. It fits `Tensor`."""
