"""One module a framework: its tensors, its dtypes and how to read a shape. No framework is imported to find out."""

from tftypes._frameworks.dtypes import as_dtype, dtype_of, find_dtype, recognise_dtype
from tftypes._frameworks.tensors import (
    framework_of,
    is_bound_tensor,
    is_bound_tensor_class,
    is_shape,
    is_size,
    is_tensor,
    is_tensor_class,
    shape_of,
)

__all__ = [
    "as_dtype",
    "dtype_of",
    "find_dtype",
    "framework_of",
    "is_bound_tensor",
    "is_bound_tensor_class",
    "is_shape",
    "is_size",
    "is_tensor",
    "is_tensor_class",
    "recognise_dtype",
    "shape_of",
]
