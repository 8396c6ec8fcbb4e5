"""torch's classes and constants: tensors, sizes, dtypes and devices."""

import math

from tftypes._analysis.findings import Cause
from tftypes._analysis.host import host
from tftypes._analysis.models import reading
from tftypes._analysis.models.table import Names, lookup
from tftypes._analysis.models.torch.common import default_float
from tftypes._analysis.models.torch.creation import legacy
from tftypes._analysis.models.torch.promotion import to_complex
from tftypes._analysis.rules import dtypes
from tftypes._analysis.shapes import Unsure, element_count
from tftypes._analysis.values import (
    Class,
    DType,
    DTypeObject,
    Instance,
    Native,
    Tensor,
    TorchSize,
    Unknown,
    Value,
    dtype_object,
    size_value,
)

_TORCH, _DTYPE = Names("torch"), Names("torch.dtype")

_TORCH.set("__version__ version.__version__", "2.13.0")
for _name, _constant in {"pi": math.pi, "e": math.e, "inf": math.inf, "nan": math.nan, "newaxis": None}.items():
    _TORCH.set(_name, _constant)

for _names in (
    *("bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16 short", "int32 int", "int64 long", "bfloat16"),
    *("float16 half", "float32 float", "float64 double", "complex32 chalf", "complex64 cfloat", "complex128 cdouble"),
    *("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "qint8", "qint32", "quint8"),
):
    _TORCH.set(_names, dtype_object(_names.split()[0], "torch"))
_TORCH.declare("dtype")


def dtype_value(dtype: DType) -> Value:
    """A dtype as the checked code gets it."""
    return host().unknown("a dtype that is not known") if dtype is None else dtype_object(dtype, "torch")


def is_of_kind(dtype: DType, wanted: str) -> Value:
    kind = dtypes.kind(dtype)
    return kind == wanted if kind else host().unknown("a dtype that is not known", kind="bool")


def is_signed(dtype: DType) -> Value:
    if not isinstance(dtype, str) and dtypes.kind(dtype) != "float":
        raise Unsure
    return not str(dtype).startswith(("uint", "bool"))


def item_size(dtype: DType) -> int:
    return reading.integer(dtypes.bits(dtype)) // 8


_DTYPE.attribute("is_floating_point")(lambda self: is_of_kind(self.dtype, "float"))
_DTYPE.attribute("is_complex")(lambda self: is_of_kind(self.dtype, "complex"))
_DTYPE.attribute("is_signed")(lambda self: is_signed(self.dtype))
_DTYPE.attribute("itemsize")(lambda self: item_size(self.dtype))
_DTYPE.set("to_real", lambda self: dtype_value(dtypes.real_part(self.dtype)))
_DTYPE.set("to_complex", lambda self: dtype_value(to_complex(self.dtype)))
_DTYPE.set("__str__ __repr__", lambda self: f"torch.{reading.text(self.dtype)}")


def _tensor(*arguments: Value, size: Value = None, device: Value = None) -> Tensor:
    is_alias = len(arguments) == 1 and isinstance(arguments[0], Tensor) and arguments[0].framework == "torch"
    is_unknown = len(arguments) == 1 and isinstance(arguments[0], Unknown) and arguments[0].kind != "int"
    return legacy(arguments[0].dtype if is_alias else None if is_unknown else default_float(), arguments, size)


TENSOR = _TORCH.declare("Tensor", _tensor)
LEGACY_NAMES = {
    "float32": "Float",
    "float64": "Double",
    "float16": "Half",
    "bfloat16": "BFloat16",
    "uint8": "Byte",
    "int8": "Char",
    "int16": "Short",
    "int32": "Int",
    "int64": "Long",
    "bool": "Bool",
}


def _is_of_legacy_class(cls: Class, instance: Value) -> Value:
    """That depends on the device as well as the dtype."""
    is_possible = isinstance(instance, Tensor) and not dtypes.differ(instance.dtype, legacy_dtype(cls))
    return of_machine("bool") if is_possible or isinstance(instance, Unknown) else False


_TENSOR_TYPE = Class("tensortype", (lookup("builtins.type"),), {"__instancecheck__": Native(_is_of_legacy_class)})


def _declare_legacy(dtype: str, name: str) -> None:
    def make(*arguments: Value, size: Value = None, device: Value = None) -> Tensor:
        return legacy(dtype, arguments, size)

    for module in ("torch", "torch.cuda"):
        declared = Names(module).declare(f"{name}Tensor", make, TENSOR)
        declared.members["dtype"], declared.metaclass = dtype_object(dtype, "torch"), _TENSOR_TYPE


for _dtype, _name in LEGACY_NAMES.items():
    _declare_legacy(_dtype, _name)


def legacy_dtype(value: Value) -> DType:
    """The dtype of a class such as `torch.FloatTensor`, of its name, or of a dtype object."""
    if isinstance(value, DTypeObject):
        return value.dtype
    path = value.path if isinstance(value, Class) else value
    if not isinstance(path, str):
        return None
    if path == "torch.Tensor":
        return default_float()
    return next((dtype for dtype, name in LEGACY_NAMES.items() if path.endswith(f".{name}Tensor")), None)


def _size(sizes: Value = ()) -> TorchSize:
    items = host().iterate(sizes)
    return TorchSize([size_value(reading.size(item)) if isinstance(item, Tensor) else item for item in items])


_TORCH.declare("Size", _size, lookup("builtins.tuple"))
Names("torch.Size").set("numel", lambda self: size_value(element_count(reading.sizes(self))))


def of_machine(kind: Value = None) -> Unknown:
    return host().unknown("something that depends on the machine", kind=kind, free=True)


@_TORCH("device")
class Device(Instance):
    """Tensors do not keep theirs, so the device of one may be any."""

    type: Value
    index: Value

    def __init__(self, type: Value = None, index: Value = None, *, device: Value = None) -> None:
        given = device if type is None else type
        if isinstance(given, Device):
            self.type, self.index = given.type, given.index
        elif isinstance(given, str):
            self.type, _, number = given.partition(":")
            self.index = int(number) if number.isdecimal() else index
        else:
            self.type, self.index = of_machine("str"), of_machine()

    def __enter__(self) -> "Device":
        return self

    def __exit__(self, *raised: Value) -> None:
        return None

    def __str__(self) -> Value:
        return self.type if self.index is None else of_machine("str")


_TORCH.set("version.cuda version.hip version.xpu", Unknown(Cause("the build of torch"), free=True, harmless=True))
# As rows, these leave the interpreter's own comparisons of the object alone.
Names("torch.device").set("__eq__ __ne__", lambda self, other: of_machine("bool"))


_RESOLUTIONS = {"float16": 1e-3, "bfloat16": 1e-2, "float32": 1e-6, "float64": 1e-15}


@_TORCH("finfo")
class FloatInfo(Instance):
    def __init__(self, type: Value = None) -> None:
        dtype = dtypes.real_part(default_float() if type is None else legacy_dtype(type))
        unknown = host().unknown("a limit of a dtype that is not known", kind="float")
        limits: Value = (*dtypes.float_limits(dtype), _RESOLUTIONS[dtype]) if dtype in _RESOLUTIONS else None
        self.eps, self.max, self.tiny, self.resolution = limits or [unknown] * 4
        self.min, self.smallest_normal = -self.max if limits else unknown, self.tiny
        self.bits = dtypes.bits(dtype) or unknown.derived("int")
        self.dtype = dtype if limits else unknown.derived("str")


@_TORCH("iinfo")
class IntInfo(Instance):
    def __init__(self, type: Value) -> None:
        dtype = legacy_dtype(type)
        unknown = host().unknown("a limit of a dtype that is not known", kind="int")
        limits: Value = dtypes.int_range(dtype) if isinstance(dtype, str) else (unknown, unknown)
        self.min, self.max = limits
        self.bits = dtypes.bits(dtype) or unknown
        self.dtype = dtype if isinstance(dtype, str) else unknown.derived("str")


class Option(Instance):
    """A memory format or a layout, which changes no shape."""


for _name in ("channels_last", "channels_last_3d", "contiguous_format", "preserve_format", "strided", "sparse_coo"):
    _TORCH.set(_name, Option())
