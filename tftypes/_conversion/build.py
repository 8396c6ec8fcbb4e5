"""Makes the tensor for a surveyed value, once its dtype is settled."""

from contextlib import suppress
from typing import Any

from tftypes._conversion.casts import array_misfit, first_misfit, python_items
from tftypes._conversion.limits import INTEGER_RANGES
from tftypes._conversion.refusal import RefusalError, shape_text
from tftypes._conversion.survey import Part, Scalars, Stack, Survey, Whole
from tftypes._frameworks.base import Framework, import_numpy
from tftypes._frameworks.numpy import NUMPY
from tftypes._types.dtype_table import ConcreteDType

# What frameworks raise for a dtype, a layout or a device that they do not take.
_DECLINED = (TypeError, ValueError, RuntimeError, BufferError)


def build(survey: Survey, dtype: ConcreteDType, target: Framework, name: str | None) -> Any:
    """The target's tensor. Tensors that are already its own are stacked there, and so keep their gradients."""
    root = survey.root
    if isinstance(root, Stack) and not any(getattr(leaf, "framework", None) is target for leaf in survey.leaves):
        return _from_numpy(_build(root, dtype, NUMPY, None), root, dtype, target, name)
    return _build(root, dtype, target, name)


def _build(part: Part, dtype: ConcreteDType, target: Framework, name: str | None) -> Any:
    if isinstance(part, Stack):
        return target.stack([_build(inner, dtype, target, None) for inner in part.parts], name)
    if isinstance(part, Scalars):
        return _from_numpy(_array_of(part, dtype), part, dtype, target, name)
    if part.dtype == dtype:
        if part.framework is target:
            return target.own(part.tensor, name)
        if NUMPY not in (part.framework, target) and part.framework.can_lend(part.tensor):
            with suppress(*_DECLINED):
                return target.from_dlpack(part.tensor)
    return _from_numpy(_cast(part, dtype, target), part, dtype, target, name)


def _from_numpy(array: Any, part: Part, dtype: ConcreteDType, target: Framework, name: str | None) -> Any:
    try:
        return target.from_numpy(array, name)
    except _DECLINED as error:
        index = () if isinstance(part, Stack) else part.index
        raise RefusalError(index, f"{dtype}{shape_text(part.shape)}", f"{target.name} does not take it") from error


def _cast(whole: Whole, dtype: ConcreteDType, target: Framework) -> Any:
    """A tensor's values as a numpy array of the dtype."""
    if whole.framework.is_traced(whole.tensor):
        raise whole.refusal(f"it is a symbol of {whole.framework.name}, with no values to give to {target.name}")
    if whole.framework.tracks_gradient(whole.tensor):
        raise whole.refusal(f"its gradient would be lost outside {whole.framework.name}: detach it first")
    try:
        array = whole.framework.to_numpy(whole.tensor)
    except _DECLINED as error:
        raise whole.refusal(f"it cannot be read into {target.name}") from error
    if whole.dtype == dtype:
        return array
    if refusal := array_misfit(array, whole, dtype):
        raise refusal
    return _as_dtype(array, dtype)


def _as_dtype(array: Any, dtype: ConcreteDType) -> Any:
    native = NUMPY.native_dtype(dtype)
    if not import_numpy().can_cast(array.dtype, native, "unsafe") or array.dtype.isbuiltin == 2:
        array = array.astype("float32")  # ml_dtypes lacks casts between some of its own dtypes.
    return array.astype(native, copy=False)


def _array_of(scalars: Scalars, dtype: ConcreteDType) -> Any:
    numpy = import_numpy()
    items = python_items(scalars)
    if dtype.kind in ("float", "complex"):
        # Here numpy finds the extremes, much faster than Python would.
        with suppress(OverflowError):
            wide = numpy.fromiter(items, "complex128" if dtype.kind == "complex" else "float64", len(items))
            wide = wide.reshape(scalars.shape)
            if array_misfit(wide, scalars, dtype) is None:
                return _as_dtype(wide, dtype)
    if refusal := first_misfit(scalars, dtype):
        raise refusal
    if dtype.name == "string":
        # numpy's own string dtypes would drop trailing zero bytes.
        items = [item.encode() if isinstance(item, str) else bytes(item) for item in items]
    is_signed = INTEGER_RANGES.get(dtype.name, (0,))[0] < 0
    is_integer = dtype.name in INTEGER_RANGES
    storage = ("int64" if is_signed else "uint64") if is_integer else NUMPY.native_dtype(dtype)
    return _as_dtype(numpy.fromiter(items, storage, len(items)).reshape(scalars.shape), dtype)
