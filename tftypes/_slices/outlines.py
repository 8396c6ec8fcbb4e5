"""The shape and dtype of each tensor that a caller passes, checked and in one form."""

import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

from tftypes._frameworks import dtype_of, find_dtype, is_tensor, shape_of
from tftypes._sizes import tensor_text
from tftypes._slices.mesh import LayoutError
from tftypes._types.dtype_table import BY_NAME, ConcreteDType

MAX_RANK = 254  # TensorFlow's own limit.


class Outline(NamedTuple):
    """A tensor without its values."""

    shape: tuple[int, ...]
    dtype: ConcreteDType

    def __str__(self) -> str:
        return tensor_text(self.dtype, self.shape)


def outlines_of(tensors: Mapping[str, Any]) -> dict[str, Outline]:
    if not isinstance(tensors, Mapping):
        raise LayoutError(f"expected a mapping from names to tensors, not {type(tensors).__name__}")
    outlines = {}
    for name, tensor in tensors.items():
        try:
            outlines[name] = _outline(tensor)
        except LayoutError as error:
            raise LayoutError(f"tensor {name!r}: {error}") from None
    return outlines


def _outline(tensor: Any) -> Outline:
    if isinstance(tensor, Outline):
        return tensor
    if isinstance(tensor, bytes | str):
        return Outline((), BY_NAME["string"])
    if is_tensor(tensor):
        return Outline(known_sizes(shape_of(tensor)), dtype_of(tensor))
    if not hasattr(tensor, "shape") or not hasattr(tensor, "dtype"):
        raise LayoutError(f"expected a tensor or a TensorSpec, not {type(tensor).__name__}")
    dtype = find_dtype(tensor.dtype)
    if dtype is None:
        raise LayoutError(f"its dtype must be one concrete dtype, not {tensor.dtype!r}")
    return Outline(known_sizes(tensor.shape), dtype)


def known_sizes(shape: Any) -> tuple[int, ...]:
    if shape is None or getattr(shape, "rank", 0) is None:
        raise LayoutError("its rank is unknown, and slices need every size")
    sizes = []
    for axis, size in enumerate(shape.as_list() if hasattr(shape, "as_list") else shape):
        if not hasattr(size, "__index__") or size < 0:
            raise LayoutError(f"the size of axis {axis} is unknown, and slices need every size")
        sizes.append(operator.index(size))
    return tuple(sizes)
