"""jax's arrays, tracers and random keys, and flax's variables. Its other dtypes are numpy's.

All that we use of jax's private names is here.
"""

import sys
from typing import Any

from tftypes._frameworks.base import Framework, Read, derives, imported, loaded
from tftypes._frameworks.numpy import TEXT_KINDS, in_native_order
from tftypes._types.dtype_table import BY_NAME, ConcreteDType
from tftypes._types.errors import ConversionError

# The function that wraps each transformation to filter tracebacks, and what its closure calls the wrapped one.
BOUNDARY, BEHIND_BOUNDARY = "api_boundary", "fun"
_WITHOUT_X64 = {"int64": "int32", "uint64": "uint32", "float64": "float32", "complex128": "complex64"}


class Jax(Framework):
    name = "jax"

    def owns(self, cls: type) -> bool:
        return derives(cls, loaded("jax", "Array"), loaded("jax.core", "Tracer")) or _is_variable(cls)

    def decides_by_instance(self, cls: type) -> bool:
        return _is_variable(cls)

    def is_dense(self, tensor: Any) -> bool:
        arrays = (loaded("jax", "Array"), loaded("numpy", "ndarray"), loaded("numpy", "generic"))
        return isinstance(_held(tensor), arrays)

    def dtype(self, candidate: Any) -> ConcreteDType | None:
        if not type(candidate).__module__.startswith("jax.") or not hasattr(candidate, "itemsize"):
            return None
        dtypes = sys.modules["jax.dtypes"]
        return BY_NAME["key"] if getattr(candidate, "type", None) is dtypes.prng_key else None

    def quick_reads(self, cls: type) -> tuple[Read, Read] | None:
        if self.is_traced_class(cls) or _is_variable(cls):  # A tracer's sizes can be symbols.
            return None
        # An ordinary array's properties only pass these on, at twice the cost.
        return ("aval.dtype", "aval.shape") if cls.__name__ == "ArrayImpl" else ("dtype", "shape")

    def is_traced_class(self, cls: type) -> bool:
        return issubclass(cls, loaded("jax.core", "Tracer"))

    def is_traced(self, tensor: Any) -> bool:
        return super().is_traced(_held(tensor))

    def to_numpy(self, tensor: Any) -> Any:
        return super().to_numpy(_held(tensor))

    def own(self, tensor: Any, name: str | None) -> Any:
        return imported("jax.numpy").asarray(_held(tensor)) if _is_variable(type(tensor)) else tensor

    def stored_dtype(self, dtype: ConcreteDType, *, exactly: bool) -> ConcreteDType:
        if dtype.name not in _WITHOUT_X64 or imported("jax").config.jax_enable_x64:
            return dtype
        if exactly:
            raise ConversionError(f"jax has no {dtype} unless jax_enable_x64 is set")
        return BY_NAME[_WITHOUT_X64[dtype.name]]

    def from_numpy(self, array: Any, name: str | None) -> Any:
        if array.dtype.kind in TEXT_KINDS:  # jax's own message would print them.
            raise TypeError("it has no strings")
        return imported("jax").device_put(in_native_order(array))

    def can_borrow(self, device: int, number: int) -> bool:
        return True  # jax looks the device up itself, and raises if it has none such.

    def from_dlpack(self, tensor: Any) -> Any:
        if isinstance(tensor, loaded("torch", "Tensor")) and not tensor.is_contiguous():
            raise BufferError("jax 0.5 would take such strides, and then fail to compute with them")
        return imported("jax.dlpack").from_dlpack(tensor)

    def stack(self, tensors: list[Any], name: str | None) -> Any:
        return imported("jax.numpy").stack(tensors)


def unflatteners() -> list[Any]:
    """The functions that rebuild the classes which are registered as pytrees."""
    return [entry.from_iter for entry in dict(loaded("jax._src.tree_util", "_registry")).values()]


def _is_variable(cls: type) -> bool:
    """Whether this is one of flax's boxes, such as `nnx.Param`. It may hold an array, or anything else."""
    return loaded("flax.nnx", "Variable") in cls.__mro__


def _held(tensor: Any) -> Any:
    return tensor.__jax_array__() if _is_variable(type(tensor)) else tensor


JAX = Jax()
