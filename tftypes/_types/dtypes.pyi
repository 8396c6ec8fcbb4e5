"""Dtypes and their families.

Each class is the type of the dtype objects of that name, in any framework, and the first argument of `Tensor`:
`isinstance(np.dtype("f4"), Float32)` holds. Write your own family as a union, `Float32 | Float64`, or as
`Annotated[DType, ...]` with numpy dtypes, names or regular expressions, which checkers read as any dtype.

`DTypeOf[scalar, name]` gives numpy's scalar type, or Any where its stubs have none, and the dtype's name.
"""

from typing import Any, Literal, Protocol, TypeAlias, runtime_checkable

import numpy as np  # type: ignore[import-not-found, unused-ignore]

from tftypes._types.workarounds.core import DTypeOf, NumpyComplex128, NumpyFloat64

_Signed: TypeAlias = Literal["int2", "int4", "int8", "int16", "int32", "int64"]
_Unsigned: TypeAlias = Literal["uint2", "uint4", "uint8", "uint16", "uint32", "uint64"]
_Float8: TypeAlias = Literal["float8_e4m3fn", "float8_e4m3fnuz", "float8_e4m3b11fnuz", "float8_e5m2", "float8_e5m2fnuz"]
_Floating: TypeAlias = Literal[_Float8, "bfloat16", "float16", "float32", "float64"]
_Complex: TypeAlias = Literal["complex64", "complex128"]

@runtime_checkable
class DType(DTypeOf[Any, str], Protocol):
    """Any dtype: numpy's, TensorFlow's, torch's, jax's, or the result of `as_dtype`."""

DTypeLike: TypeAlias = DType | type[Any] | str
"""What names a dtype: a dtype object, a class such as `Float32`, `np.float32` or `float`, or a string."""

# Families

@runtime_checkable
class SignedInteger(DTypeOf[np.signedinteger[Any], _Signed], Protocol):
    """`Int2` to `Int64`."""

@runtime_checkable
class UnsignedInteger(DTypeOf[np.unsignedinteger[Any], _Unsigned], Protocol):
    """`UInt2` to `UInt64`."""

@runtime_checkable
class Integer(DTypeOf[np.integer[Any], _Signed | _Unsigned], Protocol):
    """A signed or unsigned integer. `Bool` and the quantized dtypes are in no family."""

@runtime_checkable
class Floating(DTypeOf[np.floating[Any], _Floating], Protocol):
    """A real floating-point dtype, from the 8-bit floats to `Float64`."""

@runtime_checkable
class Complex(DTypeOf[np.complexfloating[Any, Any], _Complex], Protocol):
    """`Complex64` or `Complex128`."""

@runtime_checkable
class Inexact(DTypeOf[np.inexact[Any], _Floating | _Complex], Protocol):
    """`Floating` or `Complex`."""

@runtime_checkable
class Real(DTypeOf[np.integer[Any] | np.floating[Any], _Signed | _Unsigned | _Floating], Protocol):
    """`Integer` or `Floating`."""

@runtime_checkable
class Number(DTypeOf[np.number[Any], _Signed | _Unsigned | _Floating | _Complex], Protocol):
    """`Real` or `Complex`."""

# Booleans and integers

@runtime_checkable
class Bool(DTypeOf[np.bool_, Literal["bool"]], Protocol):
    """True or false."""

@runtime_checkable
class Int2(DTypeOf[Any, Literal["int2"]], Protocol):
    """A signed 2-bit integer."""

@runtime_checkable
class Int4(DTypeOf[Any, Literal["int4"]], Protocol):
    """A signed 4-bit integer."""

@runtime_checkable
class Int8(DTypeOf[np.int8, Literal["int8"]], Protocol):
    """A signed 8-bit integer."""

@runtime_checkable
class Int16(DTypeOf[np.int16, Literal["int16"]], Protocol):
    """A signed 16-bit integer."""

@runtime_checkable
class Int32(DTypeOf[np.int32, Literal["int32"]], Protocol):
    """A signed 32-bit integer."""

@runtime_checkable
class Int64(DTypeOf[np.int64 | np.intp, Literal["int64"]], Protocol):
    """A signed 64-bit integer."""

@runtime_checkable
class UInt2(DTypeOf[Any, Literal["uint2"]], Protocol):
    """An unsigned 2-bit integer."""

@runtime_checkable
class UInt4(DTypeOf[Any, Literal["uint4"]], Protocol):
    """An unsigned 4-bit integer."""

@runtime_checkable
class UInt8(DTypeOf[np.uint8, Literal["uint8"]], Protocol):
    """An unsigned 8-bit integer."""

@runtime_checkable
class UInt16(DTypeOf[np.uint16, Literal["uint16"]], Protocol):
    """An unsigned 16-bit integer."""

@runtime_checkable
class UInt32(DTypeOf[np.uint32, Literal["uint32"]], Protocol):
    """An unsigned 32-bit integer."""

@runtime_checkable
class UInt64(DTypeOf[np.uint64 | np.uintp, Literal["uint64"]], Protocol):
    """An unsigned 64-bit integer."""

# Floating-point and complex numbers

@runtime_checkable
class Float8E4M3FN(DTypeOf[Any, Literal["float8_e4m3fn"]], Protocol):
    """An 8-bit float with 4 exponent bits and no infinities."""

@runtime_checkable
class Float8E4M3FNUZ(DTypeOf[Any, Literal["float8_e4m3fnuz"]], Protocol):
    """An 8-bit float with 4 exponent bits, no infinities and no negative zero."""

@runtime_checkable
class Float8E4M3B11FNUZ(DTypeOf[Any, Literal["float8_e4m3b11fnuz"]], Protocol):
    """Like `Float8E4M3FNUZ`, with an exponent bias of 11."""

@runtime_checkable
class Float8E5M2(DTypeOf[Any, Literal["float8_e5m2"]], Protocol):
    """An 8-bit float with 5 exponent bits."""

@runtime_checkable
class Float8E5M2FNUZ(DTypeOf[Any, Literal["float8_e5m2fnuz"]], Protocol):
    """An 8-bit float with 5 exponent bits, no infinities and no negative zero."""

@runtime_checkable
class BFloat16(DTypeOf[Any, Literal["bfloat16"]], Protocol):
    """A 16-bit float with the exponent range of `Float32`."""

@runtime_checkable
class Float16(DTypeOf[np.float16, Literal["float16"]], Protocol):
    """An IEEE 754 half-precision float."""

@runtime_checkable
class Float32(DTypeOf[np.float32, Literal["float32"]], Protocol):
    """An IEEE 754 single-precision float."""

@runtime_checkable
class Float64(DTypeOf[NumpyFloat64, Literal["float64"]], Protocol):
    """An IEEE 754 double-precision float."""

@runtime_checkable
class Complex64(DTypeOf[np.complex64, Literal["complex64"]], Protocol):
    """A complex number made of two `Float32`."""

@runtime_checkable
class Complex128(DTypeOf[NumpyComplex128, Literal["complex128"]], Protocol):
    """A complex number made of two `Float64`."""

# Quantized integers

@runtime_checkable
class QInt8(DTypeOf[Any, Literal["qint8"]], Protocol):
    """A quantized signed 8-bit integer."""

@runtime_checkable
class QUInt8(DTypeOf[Any, Literal["quint8"]], Protocol):
    """A quantized unsigned 8-bit integer."""

@runtime_checkable
class QInt16(DTypeOf[Any, Literal["qint16"]], Protocol):
    """A quantized signed 16-bit integer."""

@runtime_checkable
class QUInt16(DTypeOf[Any, Literal["quint16"]], Protocol):
    """A quantized unsigned 16-bit integer."""

@runtime_checkable
class QInt32(DTypeOf[Any, Literal["qint32"]], Protocol):
    """A quantized signed 32-bit integer."""

# The rest

@runtime_checkable
class String(DTypeOf[Any, Literal["string"]], Protocol):
    """Text or bytes."""

@runtime_checkable
class Key(DTypeOf[Any, Literal["key"]], Protocol):
    """A jax random key."""

@runtime_checkable
class Resource(DTypeOf[Any, Literal["resource"]], Protocol):
    """A handle to a TensorFlow resource, such as a variable or a table."""

@runtime_checkable
class Variant(DTypeOf[Any, Literal["variant"]], Protocol):
    """An opaque TensorFlow value, such as a dataset or a tensor list."""
