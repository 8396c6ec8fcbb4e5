"""Makes the tensor for a surveyed value, once its dtype is settled."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tftypes._conversion.casts import array_misfit, first_misfit, plain_numbers, python_items
from tftypes._conversion.limits import INTEGER_RANGES, NUMERIC
from tftypes._conversion.refusal import RefusalError
from tftypes._conversion.survey import Part, Scalars, Stack, Survey, Whole
from tftypes._frameworks import dtype_of
from tftypes._frameworks.base import Framework, import_numpy
from tftypes._frameworks.numpy import NUMPY
from tftypes._sizes import shape_text
from tftypes._types.dtype_table import ConcreteDType

# What frameworks raise for a dtype, a layout or a device that they do not take.
_DECLINED = (TypeError, ValueError, RuntimeError, BufferError)
_STORAGE = {"float": "float64", "complex": "complex128"}
_NUMPY_1_AXES = 32
_MANY = 256  # From this many numbers on, numpy finds the extremes faster than Python does.


def build(survey: Survey, dtype: ConcreteDType, target: Framework, name: str | None) -> Any:
    """The target's tensor. Tensors that are already its own are stacked there, and so keep their gradients."""
    root = survey.root
    if not isinstance(root, Whole) and len(root.shape or ()) > _NUMPY_1_AXES and import_numpy().__version__[:2] == "1.":
        raise RefusalError((), "a sequence", f"before numpy 2, sequences can nest only {_NUMPY_1_AXES} deep")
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
        if NUMPY not in (part.framework, target) and (view := _borrowed(part, target)) is not None:
            return view
    return _from_numpy(_cast(part, dtype, target), part, dtype, target, name)


def _borrowed(whole: Whole, target: Framework) -> Any:
    """The target's view of another framework's tensor, or None if its values must go through the host."""
    with suppress(*_DECLINED):
        if whole.framework.can_lend(whole.tensor) and target.can_borrow(*whole.tensor.__dlpack_device__()):
            view = target.from_dlpack(whole.tensor)
            return view if dtype_of(view) == whole.dtype else None  # torch exports its uint4 as uint8.
    return None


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
    with import_numpy().errstate(under="ignore"):  # That is rounding, even in a program that has numpy raise for it.
        return plain_numbers(array).astype(NUMPY.native_dtype(dtype), copy=False)


def _array_of(scalars: Scalars, dtype: ConcreteDType) -> Any:
    # numpy would wrap its own integer scalars, where it refuses Python's.
    items = scalars.items if dtype.kind in _STORAGE else python_items(scalars)
    # Before version 2 it wrapped any negative number into uint64.
    if dtype.name in NUMERIC and dtype.name != "uint64" and len(items) >= _MANY:
        with suppress(OverflowError):
            wide = _widely_stored(items, scalars.shape, dtype)
            if array_misfit(wide, scalars, dtype) is None:
                return _as_dtype(wide, dtype)
    if refusal := first_misfit(scalars, dtype):
        raise refusal
    if dtype.name == "string":
        # As objects, since numpy's own string dtypes would drop trailing zero bytes.
        items = [item.encode() if isinstance(item, str) else bytes(item) for item in items]
    return _as_dtype(_widely_stored(items, scalars.shape, dtype), dtype)


def _widely_stored(items: Sequence[Any], shape: tuple[int, ...], dtype: ConcreteDType) -> Any:
    """The items in the widest dtype of this one's kind, which takes Python's scalars exactly or raises."""
    if dtype.name in INTEGER_RANGES:
        storage = "uint64" if dtype.name == "uint64" else "int64"
    else:
        storage = _STORAGE.get(dtype.kind) or NUMPY.native_dtype(dtype)
    return import_numpy().fromiter(items, storage, len(items)).reshape(shape)
