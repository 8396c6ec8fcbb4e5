"""What a tensor says about itself, and its conversions to other dtypes, devices and Python's own values."""

from tftypes._analysis.host import host
from tftypes._analysis.models import reading
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.torch import strides
from tftypes._analysis.models.torch.common import tensor
from tftypes._analysis.models.torch.creation import sharing
from tftypes._analysis.models.torch.measuring import first_size, sizes_of
from tftypes._analysis.models.torch.numbers import exact, held, made, number
from tftypes._analysis.models.torch.objects import (
    LEGACY_NAMES,
    Device,
    Option,
    dtype_value,
    is_of_kind,
    is_signed,
    item_size,
    legacy_dtype,
    of_machine,
)
from tftypes._analysis.models.torch.promotion import must_be
from tftypes._analysis.models.torch.rows import BOTH, METHOD, Row
from tftypes._analysis.rules import dtypes, elements, offsets, suspicions
from tftypes._analysis.shapes import UNKNOWN, Clash, Run, Shape, Unsure, element_count, has_rank, locate
from tftypes._analysis.values import (
    MAX_VALUES,
    DType,
    DTypeObject,
    Either,
    Gap,
    List,
    Tensor,
    Unknown,
    Value,
    size_value,
)
from tftypes._sizes import multiply

# These rows make no view, so one that is unsure need not forget the elements.
_OWN, _EITHER = Names("torch.Tensor"), Names("torch", "torch.Tensor")

_OWN.attribute("shape")(sizes_of)
_OWN.attribute("dtype")(lambda self: dtype_value(self.dtype))
_OWN.attribute("device")(lambda self: Device())
_OWN.attribute("is_cuda is_cpu is_meta is_mps is_xpu is_xla")(lambda self: of_machine("bool"))
_OWN.attribute("is_nested is_quantized is_mkldnn")(lambda self: False)
_OWN.attribute("itemsize")(lambda self: item_size(self.dtype))
_OWN.attribute("nbytes")(lambda self: size_value(multiply(element_count(self.shape), item_size(self.dtype))))
_OWN.set("element_size", lambda self: item_size(self.dtype))
_EITHER.set("is_floating_point", lambda input: is_of_kind(tensor(input).dtype, "float"))
_EITHER.set("is_complex", lambda input: is_of_kind(tensor(input).dtype, "complex"))
_EITHER.set("is_signed", lambda input: is_signed(tensor(input).dtype))


def _untracked(kind: Value) -> Row:
    return lambda *arguments, **keywords: host().unknown("a tensor's storage or gradient", kind=kind)


_OWN.attribute("is_sparse is_sparse_csr is_leaf retains_grad")(_untracked("bool"))
_OWN.attribute("grad_fn layout _base _version")(_untracked(None))
_OWN.set("is_pinned is_shared is_conj is_neg is_inference is_coalesced is_set_to", _untracked("bool"))
_OWN.set("data_ptr storage_offset get_device", _untracked("int"))
_OWN.set("storage untyped_storage register_hook register_post_accumulate_grad_hook", _untracked(None))
_OWN.set("retain_grad record_stream", lambda self, *arguments: None)


def _stored(name: str, kind: Value) -> None:
    def get(self: Tensor) -> Value:
        return self.attributes[name] if name in (self.attributes or ()) and self.attributes else _untracked(kind)()

    _OWN.attribute(name, lambda self, value: self.store(name, value))(get)


_stored("requires_grad", "bool")
_stored("grad", None)


@_OWN()
def requires_grad_(self: Value, requires_grad: Value = True) -> Tensor:
    x = tensor(self)
    if requires_grad is True:
        must_be(x, "float complex", "a tensor that requires a gradient")
    x.overwrite()  # An optimizer may change it.
    x.store("requires_grad", requires_grad)
    return x


@_OWN()
def backward(self: Value, gradient: Value = None, *settings: Value, **named_settings: Value) -> None:
    count = element_count(tensor(self).shape)
    if gradient is None and isinstance(count, int) and count != 1:
        raise Clash(f"backward() needs one number or a gradient, but {{input}} is {self}")


@_OWN()
def size(self: Value, dim: Value = None) -> Value:
    x = tensor(self)
    if dim is None:
        return sizes_of(x)
    try:
        return sizes_of(x)[locate(x.shape, reading.integer(dim))]
    except Unsure:
        return first_size(x) if dim == 0 else size_value(None, x.cause)


@_OWN("dim ndimension")
@_OWN.attribute("ndim")
def dim(self: Value) -> Value:
    x = tensor(self)
    return size_value(len(x.shape) if has_rank(x.shape) else None, x.cause)


@_EITHER("numel")
@_OWN("nelement")
def numel(input: Value) -> Value:
    return size_value(element_count(tensor(input).shape), tensor(input).cause)


def _forget_layout(x: Tensor) -> None:
    """Code that asks about it may be guarding a view."""
    if strides.order_of(x) is not None and not strides.is_contiguous(x):
        x.overwrite()


@_OWN()
def is_contiguous(self: Value, memory_format: Value = None) -> Value:
    _forget_layout(tensor(self))
    return _untracked("bool")()


@_OWN()
def stride(self: Value, dim: Value = None) -> Value:
    size(self, dim)
    _forget_layout(tensor(self))
    step = _untracked("int")()
    return step if dim is not None else tuple(Gap(step) if type(axis) is Run else step for axis in tensor(self).shape)


@_OWN("__len__")
def length(self: Tensor) -> Value:
    if not self.shape:
        raise Clash(f"{self} has no axes, and so no length")
    return size(self, 0)


def converted(x: Tensor, dtype: DType) -> Tensor:
    """The tensor in a dtype. That may be no copy."""
    result = made(x.shape, dtype, x.values) if dtype != x.dtype else Tensor(x.shape, dtype, "torch", x.values)
    return suspicions.inherit(result if dtypes.differ(dtype, x.dtype) else sharing(result, x), x)


@BOTH("detach conj resolve_conj resolve_neg positive")
@METHOD("cpu cuda xpu pin_memory coalesce to_dense to_sparse as_subclass __pos__")
def alias(input: Value, *settings: Value, **named_settings: Value) -> Tensor:
    return converted(tensor(input), tensor(input).dtype)


@METHOD()
def contiguous(input: Value, memory_format: Value = None) -> Tensor:
    return strides.contiguous(alias(input)) if memory_format is None else alias(input)


@BOTH()
@METHOD("__deepcopy__")
def clone(input: Value, memo: Value = None, *, memory_format: Value = None) -> Tensor:
    x = tensor(input)
    return suspicions.inherit(Tensor(x.shape, x.dtype, "torch", x.values), x)


_EITHER.set("detach_", tensor)
_OWN.set("share_memory_", tensor)


def _set_data(self: Tensor, value: Value) -> None:
    source = value if isinstance(value, Tensor) else Tensor()
    self.overwrite()
    source.overwrite()
    self.become(source.shape, source.dtype)


_OWN.attribute("data", _set_data)(lambda self: alias(self))


@_OWN()
def set_(self: Tensor, source: Value = None, *layout: Value, **named_layout: Value) -> Tensor:
    is_whole = isinstance(source, Tensor) and not layout and not named_layout
    _set_data(self, source if is_whole else self.like(UNKNOWN))
    return self


@_OWN.attribute("real")
def _real(input: Value) -> Tensor:
    return converted(tensor(input), dtypes.real_part(tensor(input).dtype))


@_OWN.attribute("imag")
def _imaginary(input: Value) -> Tensor:
    must_be(tensor(input), "complex")
    return _real(input)


Names("torch").set("real", _real)
Names("torch").set("imag", _imaginary)


def _is_place(value: Value) -> bool:
    """Whether it is surely no dtype."""
    if isinstance(value, Either):
        return all(map(_is_place, value.options))
    if isinstance(value, Unknown):
        return value.kind in ("str", "int", "bool")
    return value is None or isinstance(value, (str, int, Device, Option))


@METHOD()
def to(input: Value, *targets: Value, dtype: Value = None, other: Value = None, **options: Value) -> Tensor:
    x = tensor(input)
    given = [target for target in (dtype, other, *targets[:2]) if not _is_place(target)]
    chosen = next((target for target in given if isinstance(target, (DTypeObject, Tensor))), None)
    return converted(x, chosen.dtype if chosen is not None else None if given else x.dtype)


@METHOD()
def type_as(input: Value, other: Value) -> Tensor:
    return converted(tensor(input), tensor(other).dtype)


@METHOD("type")
def type_(input: Value, dtype: Value = None, non_blocking: Value = False) -> Value:
    return of_machine("str") if dtype is None else converted(tensor(input), legacy_dtype(dtype))


def _converter(dtype: str) -> Row:
    def convert(input: Value, *, memory_format: Value = None) -> Tensor:
        return converted(tensor(input), dtype)

    return convert


for _dtype, _name in {**LEGACY_NAMES, "complex64": "cfloat", "complex128": "cdouble", "complex32": "chalf"}.items():
    METHOD(_name.lower())(_converter(_dtype))


@METHOD("numpy __array__")
def numpy(input: Value, dtype: Value = None, *, force: Value = False) -> Tensor:
    x = tensor(input)
    if x.dtype == "bfloat16":
        raise Clash(f"numpy has no bfloat16, but {{input}} is {x}", about_dtype=True)
    if dtype is not None:
        return Tensor(x.shape, None, "numpy")
    return Tensor(x.shape, x.dtype, "numpy", exact(x), view_of=x)


def _only_element(x: Tensor) -> Value:
    count = element_count(x.shape)
    if isinstance(count, int) and count != 1:
        raise Clash(f"only a tensor of one element is a number, but this one is {x}")
    return x.values[0] if x.values else None


@_OWN()
def item(self: Value) -> Value:
    return number(tensor(self), _only_element(tensor(self)))


def _as_number(dtype: str) -> Row:
    def convert(self: Value) -> Value:
        value = _only_element(tensor(self))
        values = None if value is None else held((value,), dtype)
        return number(Tensor((), dtype), values[0] if values else None)

    return convert


_OWN.set("__bool__", _as_number("bool"))
_EITHER.set("is_nonzero", _as_number("bool"))
_OWN.set("__int__ __index__", _as_number("int64"))
_OWN.set("__float__", _as_number("float64"))
_OWN.set("__contains__", lambda self, element: number(Tensor((), "bool")))
_OWN.set("__repr__ __str__", lambda self: host().unknown("the text of a tensor", kind="str", free=True))


@_OWN()
def tolist(self: Value) -> Value:
    x = tensor(self)
    if x.values is not None and (sizes := elements.small(x.shape)) is not None:
        return elements.nested([number(x, value) for value in x.values], sizes)
    return _unknown_items(x, x.shape)


def _unknown_items(x: Tensor, shape: Shape) -> Value:
    if not shape:
        return number(x)
    first, count = shape[0], element_count(shape)
    if isinstance(first, Run):
        return number(Tensor())
    if isinstance(first, int) and isinstance(count, int) and max(first, count) <= MAX_VALUES:
        return List([_unknown_items(x, shape[1:]) for _ in range(first)])
    return List([Gap(offsets.several(_unknown_items(x, shape[1:])), first)])
