"""torch's tensor, with a dtype and a shape."""

from tftypes._types.workarounds import torch as _torch

Tensor = _torch.Tensor
"""`Tensor[Float32, Shape[B, K]]` is a `torch.Tensor` of that dtype and shape. An argument that is left out means any.

It has torch's own methods and goes into torch's functions. It fits `tftypes.Tensor`, and refuses other frameworks'
tensors.
"""
