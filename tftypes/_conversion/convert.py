"""`convert_to_tensor`, for any framework or for one."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar, overload

from tftypes._conversion import protocols
from tftypes._conversion.build import build
from tftypes._conversion.casts import check_kinds, natural_dtypes
from tftypes._conversion.plain import plain_array
from tftypes._conversion.refusal import RefusalError
from tftypes._conversion.routes import route_of
from tftypes._conversion.survey import Survey, Whole
from tftypes._conversion.traced import convert_traced
from tftypes._frameworks import as_dtype, dtype_of, is_tensor, torch_internals
from tftypes._frameworks.base import Framework
from tftypes._frameworks.numpy import NUMPY
from tftypes._frameworks.tensors import FRAMEWORKS
from tftypes._types.compilers import hidden_from_autograph
from tftypes._types.dtype_table import ConcreteDType
from tftypes._types.dtypes import DType, DTypeLike
from tftypes._types.errors import ConversionError
from tftypes._types.tensors import Tensor, TensorLike

if TYPE_CHECKING:
    from tftypes._types.workarounds.conversion import ForeignDType, Nothing

_D = TypeVar("_D", bound=DType)
_S = TypeVar("_S")

_TARGETS = {framework.name: framework for framework in FRAMEWORKS}


@overload
def convert_to_tensor(
    value: TensorLike[_D, _S], dtype: None = None, *, dtype_hint: None = None, name: str | None = None
) -> Tensor[_D, _S]: ...
@overload
def convert_to_tensor(
    value: TensorLike[Any, _S], dtype: type[_D] | Nothing, *, dtype_hint: DTypeLike | None = ..., name: str | None = ...
) -> Tensor[_D, _S]: ...
@overload
def convert_to_tensor(
    value: TensorLike[Any, _S], dtype: ForeignDType, *, dtype_hint: DTypeLike | None = None, name: str | None = None
) -> Tensor[Any, _S]: ...
@overload
def convert_to_tensor(
    value: TensorLike[Any, _S], dtype: None = None, *, dtype_hint: DTypeLike, name: str | None = None
) -> Tensor[Any, _S]: ...
@hidden_from_autograph
def convert_to_tensor(value: Any, dtype: Any = None, *, dtype_hint: Any = None, name: str | None = None) -> Any:
    """Turn a `TensorLike` into a tensor. A tensor stays in its framework, and anything else becomes a numpy array.

    Numbers may be rounded to a float dtype, but nothing wraps, overflows or is truncated.

    Args:
        value: A tensor, a Python scalar or string, a nested sequence, an object with `__tf_tensor__`, `__array__` or
            `__dlpack__`, or an instance of a registered class.
        dtype: The dtype that the result must have. Python's and numpy's values are cast to it; other frameworks'
            tensors must have it already. By default ints become int32 (int64 if they need it) and floats float32.
        dtype_hint: A dtype to use if `dtype` is None and the value converts to it.
        name: What errors call the value. Converters get it too.

    Raises:
        ConversionError: The value cannot become a tensor of that dtype. The message gives the index of the culprit.
    """
    return convert(value, dtype, dtype_hint, name, None)


@hidden_from_autograph
def convert(value: Any, dtype: Any, dtype_hint: Any, name: str | None, framework: str | None) -> Any:
    """`convert_to_tensor`, into the named framework if there is one."""
    torch_internals.watch_compiler()
    if torch_internals.is_compiling():
        is_traceable = framework in (None, "torch") and not torch_internals.must_leave_graph()
        tensor = convert_traced(value, dtype, dtype_hint, framework == "torch") if is_traceable else None
        if tensor is None:
            return torch_internals.outside_graph(convert, value, dtype, dtype_hint, name, framework)
        return tensor
    target = None if framework is None else _TARGETS[framework]
    wanted = None if dtype is None else as_dtype(dtype)
    hint = None if dtype_hint is None else as_dtype(dtype_hint)
    preferred = wanted or hint
    array = plain_array(value, None if preferred is None else preferred.name)
    if array is not None:
        if target in (None, NUMPY) and (preferred is None or array.dtype.type.__name__ == preferred.name):
            return array
        with suppress(RefusalError, ConversionError):  # An error must point into the value as it was given.
            return _convert(array, preferred, name, target)
    if _is_ready(value, preferred, target):
        return value if target is None else target.own(value, name)
    if wanted is None and hint is not None:
        with suppress(RefusalError, ConversionError):
            return _convert(value, hint, name, target)
    try:
        return _convert(value, wanted, name, target)
    except RefusalError as refusal:
        raise refusal.public(name) from refusal.__cause__


def _is_ready(value: Any, dtype: ConcreteDType | None, target: Framework | None) -> bool:
    """Whether the value is a tensor that needs no work."""
    if not is_tensor(value) or (dtype is not None and dtype_of(value) != dtype):
        return False
    return target.owns(type(value)) if target else not has_own_conversion(type(value))


def has_own_conversion(cls: type) -> bool:
    """Whether a class that looks like a tensor has said that it wants converting in some other way."""
    return any(one not in (protocols.by_array, protocols.by_dlpack) for one in route_of(cls).converters)


def _convert(value: Any, wanted: ConcreteDType | None, name: str | None, target: Framework | None) -> Any:
    survey = Survey(value, wanted, name)
    root = survey.root
    if target is None and isinstance(root, Whole) and wanted in (None, root.dtype):
        return root.tensor
    *narrower, dtype = [wanted] if wanted else natural_dtypes(survey)
    check_kinds(survey, dtype)
    target = target or _home(survey)
    for narrow in narrower:
        with suppress(RefusalError):
            return build(survey, narrow, target, name)
    return build(survey, target.stored_dtype(dtype, exactly=wanted is not None), target, name)


def _home(survey: Survey) -> Framework:
    """numpy, unless the value holds a tensor that cannot leave its framework, or would lose its gradient."""
    wholes = [leaf for leaf in survey.leaves if isinstance(leaf, Whole)]
    for leaf in wholes:
        if not leaf.framework.can_leave(leaf.tensor):
            return leaf.framework
    return next((leaf.framework for leaf in wholes if leaf.framework.may_be_taped(leaf.tensor)), NUMPY)
