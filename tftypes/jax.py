"""Types for code that uses jax alone. Importing this module does not import the framework."""

from tftypes._types.jax import Array

__all__ = ["Array"]
