"""Reading from a value what the checker needs: whether it is the right sort of thing, its dtype and its sizes."""

import sys
from collections import abc
from operator import index
from typing import Any, cast

from tftypes._checking.general.clash import Path, Site
from tftypes._frameworks import (
    dtype_of,
    find_dtype,
    framework_of,
    is_shape,
    is_size,
    is_tensor,
    shape_of,
    torch_internals,
)
from tftypes._frameworks.base import known_sizes, loaded
from tftypes._frameworks.dtypes import canonical_dtype
from tftypes._specs import forms
from tftypes._text import instance_text
from tftypes._types.compilers import run_while_compiling
from tftypes._types.containers import Optional
from tftypes._types.dtype_table import kind_of
from tftypes._types.tensors import Tensor, Variable


class Described:
    """Stands in for a tensor that cannot be looked at, such as a dataset's element."""

    def __init__(self, dtype: str, shape: tuple[Any, ...] | None) -> None:
        self.dtype_name = dtype
        self.sizes = shape


def admits(form: forms.Form, value: Any) -> bool:
    """Whether the value is the right sort of thing for the form, whatever it holds."""
    is_traced = torch_internals.is_compiling()
    is_a = torch_internals.traced_isinstance if is_traced else isinstance
    if isinstance(form, forms.TensorForm):
        return is_a(value, (form.kind, Described)) or (is_traced and _is_duck(form, value))
    if isinstance(form, forms.SizeForm):
        return is_size(value) or _is_traced_size(value)
    if isinstance(form, forms.ClassForm):
        return is_a(value, form.classes)
    if isinstance(form, forms.RecordForm):
        if form.is_nominal:
            return is_a(value, abc.Mapping if form.by_key else form.cls)
        # A module may come wrapped, as by torch.compile or DataParallel, and the class may be a protocol.
        return value is not None and (not is_tensor(value) or form.cls in type(value).__mro__)
    if isinstance(form, (forms.TupleForm, forms.EachForm, forms.MappingForm, forms.StreamForm)):
        return is_a(value, form.container) or torch_internals.is_container(value, form.container)
    if isinstance(form, forms.OptionalForm):
        return is_a(value, Optional)
    if isinstance(form, forms.ShapeForm):
        return is_shape(value) or _is_integer_tensor(value, rank=1)
    if isinstance(form, forms.DTypeForm):
        return find_dtype(value) is not None
    if isinstance(form, forms.UnionForm):
        return any(admits(option, value) for option in form.options)
    return True


def _is_duck(form: forms.TensorForm, value: Any) -> bool:
    """Whether the form takes a tensor that `isinstance` misses under torch.compile."""
    return (form.kind is Tensor or (form.kind is Variable and hasattr(type(value), "assign"))) and is_tensor(value)


def _is_traced_size(value: Any) -> bool:
    """A size reaches a traced function as a scalar tensor, or from TensorFlow's `shape` as None."""
    if value is None:
        return bool(loaded("tensorflow", "inside_function")) and not sys.modules["tensorflow"].executing_eagerly()
    return _is_integer_tensor(value, rank=0)


def _is_integer_tensor(value: Any, rank: int) -> bool:
    if not is_tensor(value):
        return False
    site = tensor_site((None, "", False), value)
    return (site.shape is None or len(site.shape) == rank) and kind_of(site.dtype) in ("signed", "unsigned")


def tensor_site(path: Path, tensor: Any) -> Site:
    """The dtype and shape of a tensor."""
    if isinstance(tensor, Described):
        return Site(path, "tensor", tensor.sizes, tensor.dtype_name)
    if torch_internals.is_compiling():
        return Site(path, "tensor", torch_internals.traced_sizes(tensor.shape), _dtype_name(tensor.dtype))
    return Site(path, "tensor", shape_of(tensor), dtype_of(tensor).name)


@run_while_compiling
def _dtype_name(dtype: Any) -> str:
    return canonical_dtype(dtype).name


@run_while_compiling
def owner_name(cls: type) -> str:
    """The name of the framework whose tensor class this is, if any."""
    return framework_of(cls).name


def size_site(path: Path, value: Any) -> Site:
    """The size that an argument gives, or None where a tracer hides it."""
    if torch_internals.is_compiling():
        return Site(path, "size", None if is_tensor(value) else torch_internals.traced_sizes((value,))[0])
    if not is_tensor(value):
        return Site(path, "size", (known_sizes((value,)) or (None,))[0])
    if torch_internals.is_recording():
        return Site(path, "size", None)
    try:
        return Site(path, "size", index(cast(Any, value)))
    except Exception:  # Each framework's traced tensors refuse with an error of their own.
        return Site(path, "size", None)


def shape_site(path: Path, value: Any) -> Site:
    """The sizes in a shape object. A tensor, as `tf.shape` gives, may show only how many there are."""
    if is_tensor(value):
        [count] = tensor_site(path, value).shape or [None]
        return Site(
            path, "shape", None if count is None else tuple([size_site(path, value[i]).shape for i in range(count)])
        )
    return Site(
        path, "shape", torch_internals.traced_sizes(value) if torch_internals.is_compiling() else known_sizes(value)
    )


def dtype_site(path: Path, value: Any) -> Site:
    """The dtype that a dtype object, class or name stands for."""
    return Site(path, "dtype", None, _dtype_name(value))


def any_site(path: Path, value: Any) -> Site:
    """A value of any sort, with nothing of its contents."""
    if isinstance(value, Described) or (is_tensor(value) and not isinstance(value, (str, bytes))):
        return tensor_site(path, value)
    return Site(path, _instance_text(type(value)))


@run_while_compiling
def _instance_text(cls: type) -> str:
    return instance_text(cls)
