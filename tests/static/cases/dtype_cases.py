import re
from typing import Annotated

import numpy as np
import numpy.typing as npt

from tftypes import (
    BFloat16,
    Bool,
    Complex,
    Complex64,
    Complex128,
    DType,
    Float8E4M3FN,
    Float8E5M2,
    Float32,
    Floating,
    Inexact,
    Int4,
    Int64,
    Integer,
    Key,
    Number,
    QUInt8,
    Real,
    SignedInteger,
    Tensor,
    UInt8,
    UnsignedInteger,
    as_dtype,
)

Narrow = Annotated[DType, np.float16, "bfloat16", re.compile("float8.*")]


def signed(x: Tensor[SignedInteger]) -> None: ...
def unsigned(x: Tensor[UnsignedInteger]) -> None: ...
def integer(x: Tensor[Integer]) -> None: ...
def floating(x: Tensor[Floating]) -> None: ...
def complex_(x: Tensor[Complex]) -> None: ...
def inexact(x: Tensor[Inexact]) -> None: ...
def real(x: Tensor[Real]) -> None: ...
def number(x: Tensor[Number]) -> None: ...
def i64(x: Tensor[Int64]) -> None: ...
def c128(x: Tensor[Complex128]) -> None: ...
def e5m2(x: Tensor[Float8E5M2]) -> None: ...
def mask(x: Tensor[Bool]) -> None: ...
def narrow(x: Tensor[Narrow]) -> None: ...
def dtype(d: DType) -> None: ...
def f32(d: Float32) -> None: ...


def families(
    b: Tensor[Bool],
    i4: Tensor[Int4],
    u8: Tensor[UInt8],
    f8: Tensor[Float8E4M3FN],
    bf: Tensor[BFloat16],
    c: Tensor[Complex64],
    q: Tensor[QUInt8],
    k: Tensor[Key],
    i: Tensor[Integer],
    r: Tensor[Real],
) -> None:
    signed(i4), unsigned(u8), integer(i4), integer(u8)  # ok integers
    floating(f8), inexact(f8), inexact(c), complex_(c)  # ok inexact
    real(i4), real(bf), number(u8), number(c)  # ok wide families
    real(i), number(r)  # ok family in family
    narrow(bf), narrow(f8)  # ok own family
    signed(u8)  # err unsigned as signed
    unsigned(i4)  # err signed as unsigned
    real(c)  # err complex as Real
    inexact(i)  # err Integer as Inexact
    number(b)  # err Bool as Number
    integer(q)  # err quantized as Integer
    number(k)  # err Key as Number
    e5m2(f8)  # err another 8-bit float
    integer(r)  # err Real as Integer


def from_numpy(x: npt.NDArray[np.float32], z: npt.NDArray[np.complex128], u: npt.NDArray[np.uint8]) -> None:
    i64(np.arange(3)), i64(np.argsort(x)), i64(np.zeros(3, np.int64))  # ok default integer
    c128(z), c128(z * 2), c128(np.fft.fft(z))  # ok complex128
    mask(x > 0), real(x), real(u), number(z), unsigned(u)  # ok numpy in families
    real(z)  # err numpy complex as Real
    signed(u)  # err numpy unsigned as signed


def values(o: object, d: np.dtype[np.float32]) -> None:
    dtype(as_dtype("float32")), f32(as_dtype(Float32))  # ok as_dtype
    if isinstance(o, Float32):  # ok isinstance of object
        f32(o)  # ok narrows
    isinstance(d, Floating), isinstance(d, DType)  # ok isinstance of a dtype
