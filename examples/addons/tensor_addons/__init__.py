"""Losses, image operations and a layer for TensorFlow, in float32. TensorFlow is imported by the first call."""

from tensor_addons import image, layers, losses

__all__ = ["image", "layers", "losses"]
