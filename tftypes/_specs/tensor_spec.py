"""`TensorSpec`: a tensor's dtype and shape, without its values."""

from collections.abc import Iterable
from typing import Any

from tftypes._frameworks import as_dtype
from tftypes._specs.shape import TensorShape
from tftypes._types.dtypes import DTypeLike, Float32


class TensorSpec:
    """Describes a dense tensor."""

    __module__ = "tftypes"

    def __init__(self, shape: Iterable[Any] | None, dtype: DTypeLike = Float32, name: str | None = None) -> None:
        self.shape = TensorShape(shape)
        self.dtype = as_dtype(dtype)
        self.name = name
