"""TensorFlow's and Keras's tensors, variables and dtypes."""

import sys
from contextlib import suppress
from typing import Any

from tftypes._frameworks.base import (
    DLPACK_CPU,
    DLPACK_CUDA,
    Framework,
    Read,
    Sizes,
    derives,
    import_numpy,
    imported,
    known_sizes,
    loaded,
)
from tftypes._frameworks.numpy import in_native_order, text_as_bytes
from tftypes._frameworks.tensorflow_internals import eager_reads, internal, quick_shape
from tftypes._types.dtype_table import ConcreteDType, concrete

_ALIGNMENT = 64
_IN_DLPACK = frozenset(
    [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
    + ["bool", "bfloat16", "float16", "float32", "float64", "complex64", "complex128"]
)


class TensorFlow(Framework):
    name = "tensorflow"

    def owns(self, cls: type) -> bool:
        own = (loaded("tensorflow", "Tensor"), loaded("tensorflow", "Variable"))
        return derives(cls, *own, loaded("keras", "KerasTensor"), loaded("keras", "Variable"))

    def decides_by_instance(self, cls: type) -> bool:
        return issubclass(cls, loaded("keras", "KerasTensor"))

    def is_dense(self, tensor: Any) -> bool:
        return not (tensor.sparse or getattr(tensor, "ragged", False))

    def dtype(self, candidate: Any) -> ConcreteDType | None:
        if not isinstance(candidate, loaded("tensorflow", "DType")):
            return None
        return concrete(candidate.base_dtype.name, candidate.size)

    def shape(self, tensor: Any) -> Sizes | None:
        if isinstance(tensor, loaded("tensorflow", "Tensor")):
            return quick_shape(tensor)
        return known_sizes(tensor.shape)

    def quick_reads(self, cls: Any) -> tuple[Read, Read] | None:
        if self.decides_by_instance(cls):
            return None
        return (issubclass(cls, loaded("tensorflow", "Tensor")) and eager_reads(cls)) or ("dtype", _listed_shape)

    def native_dtype(self, dtype: ConcreteDType) -> Any:
        """TensorFlow's dtype for one of ours."""
        return imported("tensorflow").as_dtype(dtype.name)

    def is_composite(self, tensor: Any) -> bool:
        return self.decides_by_instance(type(tensor)) and not self.is_dense(tensor)

    def is_traced_class(self, cls: type) -> bool:
        return issubclass(cls, (internal("SymbolicTensor"), loaded("keras", "KerasTensor")))

    def is_traced(self, tensor: Any) -> bool:
        tf = sys.modules.get("tensorflow")
        if tf is None or isinstance(tensor, (tf.Tensor, loaded("keras", "KerasTensor"))):
            return super().is_traced(tensor)
        return not tf.executing_eagerly()  # Reading a variable then gives a symbol.

    def may_be_taped(self, tensor: Any) -> bool:
        is_recording = internal("could_possibly_record")
        return bool(is_recording and is_recording()) and any(kind in str(tensor.dtype) for kind in ("float", "complex"))

    def can_lend(self, tensor: Any) -> bool:
        return super().can_lend(tensor) and tensor.dtype.name in _IN_DLPACK

    def to_numpy(self, tensor: Any) -> Any:
        numpy = import_numpy()
        if isinstance(tensor, loaded("tensorflow", "Variable")):
            tensor = self.own(tensor, None)
        is_plain = isinstance(tensor, loaded("tensorflow", "Tensor")) and tensor.dtype.name in _IN_DLPACK
        if is_plain and tensor.dtype.name != "bfloat16" and "CPU" in tensor.device:
            # `tensor.numpy()` would copy. This view is read-only, as TensorFlow's tensors are.
            return numpy.asarray(memoryview(tensor).toreadonly())
        if getattr(tensor.dtype, "name", None) in ("resource", "variant"):
            raise TypeError("only TensorFlow can hold such a tensor")
        array = tensor.numpy()
        if getattr(tensor.dtype, "is_quantized", False):
            return numpy.asarray(array).view(tensor.dtype.as_numpy_dtype)
        return numpy.asarray(array, object if isinstance(array, bytes) else None)

    def own(self, tensor: Any, name: str | None) -> Any:
        if isinstance(tensor, (loaded("tensorflow", "Tensor"), loaded("keras", "KerasTensor"))):
            return tensor
        return imported("tensorflow").convert_to_tensor(tensor, name=name)

    def from_numpy(self, array: Any, name: str | None) -> Any:
        array = text_as_bytes(array) if array.dtype.kind in "UT" else in_native_order(array)
        if array.flags.c_contiguous and array.flags.writeable and array.dtype.isbuiltin != 2:
            with suppress(BufferError):
                return _view(array, array.ctypes.data)
        return imported("tensorflow").constant(array, name=name or "Const")

    def can_borrow(self, device: int, number: int) -> bool:
        if device != DLPACK_CUDA:
            return device == DLPACK_CPU
        # TensorFlow takes the capsule's number for that of its own GPU, and crashes if it has none such.
        config = imported("tensorflow").config
        visible = config.get_visible_devices("GPU")
        is_same = number < len(visible) and visible[number].name.endswith(f":{number}")
        return is_same and len(config.list_logical_devices("GPU")) == len(visible)

    def from_dlpack(self, tensor: Any) -> Any:
        if not isinstance(tensor, loaded("torch", "Tensor")):
            return _view(tensor, tensor.unsafe_buffer_pointer())
        if not tensor.is_contiguous():
            raise BufferError("TensorFlow has no strides")
        return _view(tensor, tensor.data_ptr())

    def stack(self, tensors: list[Any], name: str | None) -> Any:
        if any(isinstance(tensor, loaded("keras", "KerasTensor")) for tensor in tensors):
            return sys.modules["keras"].ops.stack(tensors)
        return imported("tensorflow").stack(tensors, name=name or "stack")


def import_tensorflow(feature: str) -> Any:
    """TensorFlow itself, or an error that names the extra."""
    from tftypes._extras import require

    require("tensorflow", feature)
    return imported("tensorflow")


def _view(tensor: Any, address: int) -> Any:
    """An eager tensor in another framework's contiguous memory."""
    tf = imported("tensorflow")
    # It would accept memory at any address, and then abort the process in the first kernel to read it.
    is_usable = address and address % _ALIGNMENT == 0 and str(tensor.dtype).removeprefix("torch.") in _IN_DLPACK
    if not (is_usable and tf.executing_eagerly()):
        raise BufferError("TensorFlow cannot use this memory as it is")
    return tf.experimental.dlpack.from_dlpack(tensor.__dlpack__())


def _listed_shape(tensor: Any) -> Sizes:
    shape = tensor.shape
    return tuple(shape.as_list() if hasattr(shape, "as_list") else shape)


TENSORFLOW = TensorFlow()
