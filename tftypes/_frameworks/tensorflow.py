"""TensorFlow's and Keras's tensors, variables and dtypes."""

from typing import Any

from tftypes._frameworks.base import Framework, ShapeReader, Sizes, known_sizes, loaded
from tftypes._types.dtype_table import ConcreteDType, concrete


class TensorFlow(Framework):
    name = "tensorflow"

    def owns(self, cls: type) -> bool:
        own = (loaded("tensorflow", "Tensor"), loaded("tensorflow", "Variable"))
        return issubclass(cls, (own, loaded("keras", "KerasTensor"), loaded("keras", "Variable")))

    def decides_by_instance(self, cls: type) -> bool:
        return issubclass(cls, loaded("keras", "KerasTensor"))

    def is_dense(self, tensor: Any) -> bool:
        return not (tensor.sparse or getattr(tensor, "ragged", False))

    def dtype(self, candidate: Any) -> ConcreteDType | None:
        if not isinstance(candidate, loaded("tensorflow", "DType")):
            return None
        return concrete(candidate.base_dtype.name, candidate.size)

    def shape(self, tensor: Any) -> Sizes | None:
        if isinstance(tensor, loaded("tensorflow", "Tensor")) and hasattr(tensor, "_shape_tuple"):
            sizes: Sizes | None = tensor._shape_tuple()  # Private, but seven times as fast as `shape`.
            return sizes
        return known_sizes(tensor.shape)

    def shape_reader(self, cls: type) -> ShapeReader | None:
        if self.decides_by_instance(cls):
            return None
        is_eager = issubclass(cls, loaded("tensorflow", "Tensor")) and hasattr(cls, "numpy")
        return getattr(cls, "_shape_tuple", _listed_shape) if is_eager else _listed_shape


def _listed_shape(tensor: Any) -> Sizes:
    shape = tensor.shape
    return tuple(shape.as_list() if hasattr(shape, "as_list") else shape)


TENSORFLOW = TensorFlow()
