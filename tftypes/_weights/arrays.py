"""Arrays that hold a box of a tensor. numpy is imported only to make one."""

from typing import TYPE_CHECKING, Any, TypeAlias

from tftypes._slices.boxes import Box, region_of, sizes_of
from tftypes._weights.errors import UnsupportedError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = "NDArray[Any]"


def allocate(name: str, box: Box, dtype: "DTypeLike") -> Array:
    import numpy as np

    try:
        return np.empty(sizes_of(box), dtype)
    except ValueError as error:  # Too many axes, or vast ones beside an empty one.
        raise UnsupportedError(f"tensor {name!r} has a shape that numpy cannot hold: {error}") from None


def view(array: Array, box: Box, within: Box | None = None) -> Array:
    """Part of an array that holds the box `within`. The ellipsis keeps a scalar an array."""
    index: Any = (*region_of(box, within), ...)
    part: Array = array[index]
    return part


def bytes_of(array: Array) -> Array:
    # ml_dtypes' arrays offer no buffer of their own.
    return array.reshape(-1).view("B")
