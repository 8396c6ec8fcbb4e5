"""Types for code that uses TensorFlow alone. Importing this module does not import the framework."""

from tftypes._types.tensorflow import Tensor, Variable

__all__ = ["Tensor", "Variable"]
