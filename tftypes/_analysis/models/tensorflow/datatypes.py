"""TensorFlow's dtypes, and the ways to name one."""

from collections.abc import Callable

from tftypes._analysis.host import host
from tftypes._analysis.models.table import Names, lookup
from tftypes._analysis.rules import dtypes
from tftypes._analysis.shapes import Unsure
from tftypes._analysis.values import Class, DType, DTypeObject, Unknown, Value, dtype_object

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_NAMES = ["bool", "string", "bfloat16", "float16", "float32", "float64", "complex64", "complex128", *_INTEGERS]
_SPELLINGS = {name: name for name in _NAMES} | {"half": "float16", "double": "float64"}
_PYTHONS = {"float": "float32", "int": "int32", "bool_": "bool", "str": "string"}

_both = Names("tensorflow", "tensorflow.dtypes")
member = Names("tensorflow.dtype")

for _name, _dtype in _SPELLINGS.items():
    _both.set(_name, dtype_object(_dtype, "tensorflow"))


def read_dtype(value: Value) -> DType:
    """The dtype that an argument names, or None if that is not known."""
    if isinstance(value, DTypeObject):
        return value.dtype
    if isinstance(value, Class) and value.path:  # One of numpy's or of Python's.
        value = value.path.rpartition(".")[2]
    if value == "int":
        return None  # TensorFlow, Keras and numpy each have their own width for it.
    return _SPELLINGS.get(value) or _PYTHONS.get(value) if isinstance(value, str) else None


def asked(value: Value, default: DType) -> DType:
    """What a `dtype=` argument asks for."""
    return default if value is None else read_dtype(value)


def dtype_value(dtype: DType) -> Value:
    return host().unknown("a dtype that is not known") if dtype is None else dtype_object(dtype, "tensorflow")


@_both()
def as_dtype(type_value: Value) -> Value:
    return dtype_value(read_dtype(type_value))


_both.declare("dtype DType", as_dtype)


def _undecided() -> Unknown:
    return host().unknown("a test of a dtype that is not known", "", "bool")


@member("__eq__ is_compatible_with")
def equal(self: DTypeObject, other: Value) -> Value:
    theirs = read_dtype(other)
    if other is None or dtypes.differ(self.dtype, theirs):
        return False
    return True if isinstance(theirs, str) and theirs == self.dtype else _undecided()


@member("__ne__")
def unequal(self: DTypeObject, other: Value) -> Value:
    same = equal(self, other)
    return not same if type(same) is bool else same


def _fact(self: DTypeObject, fact: Callable[[str], Value]) -> Value:
    """What holds for all that the dtype may be."""
    found = {fact(name) for name in dtypes.names(self.dtype) or ()}
    return found.pop() if len(found) == 1 else host().unknown("a dtype that is not known")


def _limit(name: str, end: int) -> Value:
    return dtypes.int_range(name)[end] if dtypes.kind(name) == "int" else host().unknown("a dtype's limit", "", "float")


def _numpy_class(name: str) -> Value:
    if name in ("string", "bfloat16"):
        raise Unsure
    return lookup(f"numpy.{name}")


def _add_fact(names: str, fact: Callable[[str], Value]) -> None:
    member.attribute(names)(lambda self: _fact(self, fact))


_add_fact("name", str)
_add_fact("is_bool", lambda name: name == "bool")
_add_fact("is_integer", lambda name: dtypes.kind(name) == "int")
_add_fact("is_floating", lambda name: dtypes.kind(name) == "float")
_add_fact("is_complex", lambda name: dtypes.kind(name) == "complex")
_add_fact("is_unsigned", lambda name: name.startswith("uint"))
_add_fact("size", lambda name: (dtypes.bits(name) or 0) // 8)
_add_fact("min", lambda name: _limit(name, 0))
_add_fact("max", lambda name: _limit(name, 1))
_add_fact("as_numpy_dtype", _numpy_class)
member.attribute("base_dtype")(lambda self: self)
member.attribute("real_dtype")(lambda self: dtype_value(dtypes.real_part(self.dtype)))
# Keras has strings for dtypes where we may have this object, and code tests them with `"float" in dtype`.
member.set("__contains__", lambda self, part: _fact(self, lambda name: host().operate("in", part, name)))
member.set("startswith", lambda self, part: _fact(self, lambda name: host().call_method(name, "startswith", part)))


def complex_of(dtype: DType) -> DType:
    return dtypes.mapped(dtypes.real_part(dtype), {"float32": "complex64", "float64": "complex128"}.get)
