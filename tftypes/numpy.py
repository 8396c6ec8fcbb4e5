"""Types for code that uses numpy alone. Importing this module does not import the framework."""

from tftypes._types.numpy import Array

__all__ = ["Array"]
