"""The plugin's error codes. Making them is what lets mypy's configuration name them."""

from mypy.errorcodes import ErrorCode

SHAPE = ErrorCode("tensor-shape", "Check the shapes of tensors", "tftypes")
DTYPE = ErrorCode("tensor-dtype", "Check the dtypes of tensors", "tftypes")
