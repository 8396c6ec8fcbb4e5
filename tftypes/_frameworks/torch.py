"""torch's tensors and dtypes."""

import sys
from typing import Any

from tftypes._frameworks import torch_internals
from tftypes._frameworks.base import (
    DLPACK_CPU,
    DLPACK_CUDA,
    Framework,
    Read,
    Sizes,
    imported,
    known_sizes,
    loaded,
)
from tftypes._frameworks.numpy import NUMPY, in_native_order
from tftypes._types.dtype_table import ConcreteDType, concrete


class Torch(Framework):
    name = "torch"

    def owns(self, cls: type) -> bool:
        return issubclass(cls, loaded("torch", "Tensor"))

    def dtype(self, candidate: Any) -> ConcreteDType | None:
        if not isinstance(candidate, loaded("torch", "dtype")):
            return None
        # Before 2.1 a dtype has no itemsize, and complex32 is the only one that we do not know by name.
        return concrete(str(candidate).removeprefix("torch."), getattr(candidate, "itemsize", 4))

    def shape(self, tensor: Any) -> Sizes | None:
        try:
            return known_sizes(tensor.shape)
        except RuntimeError:  # A lazy module's parameter, or a nested tensor, has no shape to give.
            return None

    def quick_reads(self, cls: type) -> tuple[Read, Read] | None:
        # Subclasses include the fake tensors of torch.export, where comparing a size would fix it.
        is_plain = cls in (sys.modules["torch"].Tensor, loaded("torch.nn", "Parameter"))
        return ("dtype", "shape") if is_plain else None

    def is_composite(self, tensor: Any) -> bool:
        return bool(tensor.is_nested or tensor.layout != sys.modules["torch"].strided)

    def is_traced_class(self, cls: type) -> bool:
        return torch_internals.is_fake_class(cls)

    def is_traced(self, tensor: Any) -> bool:
        # torch.compile promises eager behaviour, and gives a real tensor to code that reads its elements.
        if torch_internals.is_compiling():
            return False
        return bool(tensor.is_meta or super().is_traced(tensor) or torch_internals.is_transformed(tensor))

    def tracks_gradient(self, tensor: Any) -> bool:
        return bool(tensor.requires_grad and sys.modules["torch"].is_grad_enabled())

    def can_lend(self, tensor: Any) -> bool:
        is_flagged = tensor.is_neg() or tensor.is_conj()  # DLPack has no such flags.
        return super().can_lend(tensor) and not (is_flagged or self.is_composite(tensor)) and _owns_memory(tensor)

    def can_borrow(self, device: int, number: int) -> bool:
        if device == DLPACK_CUDA:
            return bool(number < imported("torch").cuda.device_count())
        return device == DLPACK_CPU

    def to_numpy(self, tensor: Any) -> Any:
        if _is_wrapper(tensor):
            if hasattr(tensor, "full_tensor"):  # A DTensor.
                tensor = tensor.full_tensor()
            if hasattr(tensor, "trigger_wait"):  # The result of a collective that may still be running.
                tensor = tensor.trigger_wait()
        elif not (self.is_composite(tensor) or torch_internals.is_implicit_zeros(tensor) or _owns_memory(tensor)):
            raise ValueError("its memory has been freed")
        dtype = self.dtype(tensor.dtype)
        if dtype is None or not dtype.name.startswith(_NOT_IN_NUMPY):
            return tensor.numpy(force=True)
        bits = tensor.detach().view(getattr(sys.modules["torch"], f"int{8 * dtype.itemsize}"))
        return bits.numpy(force=True).view(NUMPY.native_dtype(dtype))

    def from_numpy(self, array: Any, name: str | None) -> Any:
        torch = imported("torch")
        array = in_native_order(array)
        # torch has no read-only tensors, and counts strides in whole elements, forward.
        if not array.flags.writeable or any(step < 0 or step % (array.itemsize or 1) for step in array.strides):
            array = array.copy()
        if array.dtype.isbuiltin == 2 and array.dtype.name.startswith(_NOT_IN_NUMPY):
            if not hasattr(torch, array.dtype.name):
                raise TypeError("it has no such dtype")
            return torch.from_numpy(array.view(f"int{8 * array.itemsize}")).view(getattr(torch, array.dtype.name))
        if array.dtype.kind not in "biufc":
            raise TypeError("it has no such dtype")
        return torch.from_numpy(array.view(array.dtype.name))  # The view turns np.ulonglong into the uint64 it knows.

    def from_dlpack(self, tensor: Any) -> Any:
        return imported("torch").from_dlpack(tensor)

    def stack(self, tensors: list[Any], name: str | None) -> Any:
        torch = sys.modules["torch"]
        # Scalars in the sequence were built on the CPU.
        device = next((tensor.device for tensor in tensors if not tensor.is_cpu), None)
        return torch.stack([tensor.to(device) if device and tensor.is_cpu else tensor for tensor in tensors])


_NOT_IN_NUMPY = ("bfloat16", "float8")


def _is_wrapper(tensor: Any) -> bool:
    """Whether a subclass computes the tensor's values, so that its own storage need not hold them."""
    return type(tensor).__torch_dispatch__ is not sys.modules["torch"].Tensor.__torch_dispatch__


def _owns_memory(tensor: Any) -> bool:
    """torch would export a null pointer for a wrapper, or for a parameter whose storage FSDP has freed."""
    if _is_wrapper(tensor):
        return False
    try:
        return not tensor.numel() or bool(tensor.untyped_storage().data_ptr())
    except RuntimeError:  # It has no storage to ask.
        return False


TORCH = Torch()
