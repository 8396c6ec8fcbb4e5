"""The dtypes and their families, as they run."""

from typing import Any

from tftypes._types.dtype_table import BY_NAME, CLASSES, FAMILIES, ConcreteDType
from tftypes._types.hooks import hook
from tftypes._types.machinery import Type, TypeClass


class DType(Type, metaclass=TypeClass):
    """The type of any framework's dtype objects."""

    _tftypes_role = "dtype"
    _tftypes_name: str | None = None
    _tftypes_kinds: frozenset[str] | None = None

    def __init_subclass__(cls, name: str = "", itemsize: int = 0, kinds: str = "", **options: Any) -> None:
        super().__init_subclass__(**options)
        if name:
            cls._tftypes_name = name
            CLASSES[name], BY_NAME[name] = cls, ConcreteDType(name, itemsize)
        elif kinds:
            cls._tftypes_kinds = frozenset(kinds.split())
            FAMILIES[cls._tftypes_kinds] = cls

    @classmethod
    def _tftypes_holds(cls, value: object) -> bool:
        dtype = hook("recognise_dtype")(value)
        if dtype is None:
            return False
        if cls._tftypes_name:
            return bool(dtype.name == cls._tftypes_name)
        return cls._tftypes_kinds is None or dtype.kind in cls._tftypes_kinds


DTypeLike = DType | type | str


class Number(DType, kinds="signed unsigned float complex"):
    """Any integer, floating or complex dtype."""


class Real(Number, kinds="signed unsigned float"):
    """Any integer or floating dtype."""


class Inexact(Number, kinds="float complex"):
    """Any floating or complex dtype."""


class Integer(Real, kinds="signed unsigned"):
    """Any integer dtype."""


class SignedInteger(Integer, kinds="signed"):
    """Any signed integer dtype."""


class UnsignedInteger(Integer, kinds="unsigned"):
    """Any unsigned integer dtype."""


class Floating(Real, Inexact, kinds="float"):
    """Any real floating dtype."""


class Complex(Inexact, kinds="complex"):
    """Any complex dtype."""


class Bool(DType, name="bool", itemsize=1):
    """True or false. It belongs to no family."""


class Int2(SignedInteger, name="int2", itemsize=1):
    """A signed integer of 2 bits."""


class Int4(SignedInteger, name="int4", itemsize=1):
    """A signed integer of 4 bits."""


class Int8(SignedInteger, name="int8", itemsize=1):
    """A signed integer of 8 bits."""


class Int16(SignedInteger, name="int16", itemsize=2):
    """A signed integer of 16 bits."""


class Int32(SignedInteger, name="int32", itemsize=4):
    """A signed integer of 32 bits."""


class Int64(SignedInteger, name="int64", itemsize=8):
    """A signed integer of 64 bits."""


class UInt2(UnsignedInteger, name="uint2", itemsize=1):
    """An unsigned integer of 2 bits."""


class UInt4(UnsignedInteger, name="uint4", itemsize=1):
    """An unsigned integer of 4 bits."""


class UInt8(UnsignedInteger, name="uint8", itemsize=1):
    """An unsigned integer of 8 bits."""


class UInt16(UnsignedInteger, name="uint16", itemsize=2):
    """An unsigned integer of 16 bits."""


class UInt32(UnsignedInteger, name="uint32", itemsize=4):
    """An unsigned integer of 32 bits."""


class UInt64(UnsignedInteger, name="uint64", itemsize=8):
    """An unsigned integer of 64 bits."""


class Float8E4M3FN(Floating, name="float8_e4m3fn", itemsize=1):
    """An 8-bit float with 4 exponent bits and no infinity."""


class Float8E4M3FNUZ(Floating, name="float8_e4m3fnuz", itemsize=1):
    """An 8-bit float with 4 exponent bits, no infinity and one zero."""


class Float8E4M3B11FNUZ(Floating, name="float8_e4m3b11fnuz", itemsize=1):
    """`Float8E4M3FNUZ` with an exponent bias of 11."""


class Float8E5M2(Floating, name="float8_e5m2", itemsize=1):
    """An 8-bit float with 5 exponent bits."""


class Float8E5M2FNUZ(Floating, name="float8_e5m2fnuz", itemsize=1):
    """An 8-bit float with 5 exponent bits, no infinity and one zero."""


class BFloat16(Floating, name="bfloat16", itemsize=2):
    """The upper half of a `Float32`."""


class Float16(Floating, name="float16", itemsize=2):
    """IEEE half precision."""


class Float32(Floating, name="float32", itemsize=4):
    """IEEE single precision."""


class Float64(Floating, name="float64", itemsize=8):
    """IEEE double precision."""


class Complex64(Complex, name="complex64", itemsize=8):
    """A pair of `Float32`."""


class Complex128(Complex, name="complex128", itemsize=16):
    """A pair of `Float64`."""


class QInt8(DType, name="qint8", itemsize=1):
    """A quantised signed integer of 8 bits."""


class QInt16(DType, name="qint16", itemsize=2):
    """A quantised signed integer of 16 bits."""


class QInt32(DType, name="qint32", itemsize=4):
    """A quantised signed integer of 32 bits."""


class QUInt8(DType, name="quint8", itemsize=1):
    """A quantised unsigned integer of 8 bits."""


class QUInt16(DType, name="quint16", itemsize=2):
    """A quantised unsigned integer of 16 bits."""


class String(DType, name="string"):
    """Text or bytes. An array of objects counts if all of them are strings."""


class Key(DType, name="key"):
    """A jax random key."""


class Resource(DType, name="resource"):
    """TensorFlow's handle to a mutable resource."""


class Variant(DType, name="variant"):
    """TensorFlow's dtype for values of any type."""
