"""Quick arithmetic on chunks of weights. numpy is many times slower on 16-bit floats than on their bits."""

import ml_dtypes  # noqa: F401  # It teaches numpy the narrow dtypes, before any thread asks for one.
import numpy as np

from tftypes._frameworks.numpy import NUMPY
from tftypes._types.dtype_table import ConcreteDType
from tftypes._weights.arrays import Array

# Without its sign, a value that is not finite has at least these bits.
_INFINITY_BITS = {"float16": 0x7C00, "bfloat16": 0x7F80}
_SIGN = 0x8000
# A float16's bits, shifted to where a float32 has them, are too small by the difference of the two exponents' biases.
_HALF_SHIFT, _HALF_MASK, _HALF_SCALE = 13, ~0x70000000, np.float32(2.0**112)


def is_inexact(dtype: ConcreteDType) -> bool:
    return dtype.kind in ("float", "complex")


def as_numbers(chunk: "Array | memoryview", dtype: ConcreteDType) -> Array:
    """Raw items as a flat array. Nothing is copied."""
    return np.frombuffer(chunk, NUMPY.native_dtype(dtype))


def all_finite(values: Array, dtype: ConcreteDType) -> bool:
    if not (is_inexact(dtype) and values.size):
        return True
    if limit := _INFINITY_BITS.get(dtype.name):
        return bool(values.view(np.int16).max() < limit and values.view(np.uint16).max() < _SIGN + limit)
    return bool(np.isfinite(values).all())


def widened(values: Array, dtype: ConcreteDType) -> Array:
    """In the narrowest of numpy's quick dtypes that holds them. float32 is not copied."""
    if dtype.name == "float16" and all_finite(values, dtype):
        bits = values.view(np.int16).astype(np.int32)
        bits <<= _HALF_SHIFT
        bits &= _HALF_MASK
        wide = bits.view(np.float32)
        wide *= _HALF_SCALE
        return wide
    if dtype.kind == "complex":
        return values
    return values.astype(np.float32 if dtype.itemsize < 4 or dtype.name == "float32" else np.float64, copy=False)


def gaps_between(first: Array, second: Array) -> Array:
    """How far each element moved. NaN or an infinity that stayed has not moved."""
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = np.abs(second.astype(np.promote_types(second.dtype, np.float64)) - first)
    stayed = (first == second) | (np.isnan(first) & np.isnan(second))
    return np.where(stayed, 0.0, np.where(np.isnan(gaps), np.inf, gaps))
