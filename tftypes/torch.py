"""Types for code that uses torch alone. Importing this module does not import the framework."""

from tftypes._types.torch import Tensor

__all__ = ["Tensor"]
