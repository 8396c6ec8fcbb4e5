"""How far the values of a tensor moved between two files. Both are streamed, side by side."""

import math
from typing import NamedTuple

import numpy as np

from tftypes._types.dtype_table import ConcreteDType
from tftypes._weights.arrays import Array, bytes_of
from tftypes._weights.base import Feed
from tftypes._weights.numbers import all_finite, as_numbers, gaps_between, widened

# Few enough that the several passes over them stay in the cache.
_BLOCK_ELEMENTS = 2**18
_HEAD_BYTES = 64
# Between these, a sum of float32 squares has neither lost its terms nor overflowed.
_SAFE_SQUARES = 1e-30, 1e30


class Drift(NamedTuple):
    """`largest` is the largest absolute change, infinite to or from a value that is not finite. `relative` is the
    norm of the change over that of the old values, or None if those are all 0. A transpose `keeps_first`."""

    is_changed: bool
    largest: float
    relative: float | None
    is_new_finite: bool
    keeps_first: bool


def drift_between(old: Feed, new: Feed, dtype: ConcreteDType) -> Drift:
    """For two tensors of one shape and numeric dtype. Any other bit is a change, even one of size 0."""
    is_changed, is_finite, keeps_first = False, True, None
    largest = moved = size = 0.0
    with np.errstate(all="ignore"):
        for (_, ours), (_, theirs) in zip(old(), new(), strict=True):
            before, after = as_numbers(bytes_of(ours), dtype), as_numbers(bytes_of(theirs), dtype)
            if keeps_first is None:
                keeps_first = _same_bits(before[:1], after[:1])
            for start in range(0, before.size, _BLOCK_ELEMENTS):
                first, second = before[start : start + _BLOCK_ELEMENTS], after[start : start + _BLOCK_ELEMENTS]
                wide = widened(first, dtype)
                size += _squares(wide)
                if _same_bits(first, second):
                    is_finite = is_finite and all_finite(second, dtype)
                    continue
                gaps = widened(second, dtype) - wide
                most = _largest(gaps)
                if not math.isfinite(most):
                    is_finite = is_finite and all_finite(second, dtype)
                    gaps = gaps_between(wide, widened(second, dtype))
                    most = _largest(gaps)
                is_changed, largest, moved = True, max(largest, most), moved + _squares(gaps)
    relative = math.sqrt(moved / size) if size and max(largest, moved, size) < math.inf else None
    return Drift(is_changed, largest, relative, is_finite, bool(keeps_first))


def _same_bits(first: Array, second: Array) -> bool:
    first, second = bytes_of(first), bytes_of(second)
    return first[:_HEAD_BYTES].tobytes() == second[:_HEAD_BYTES].tobytes() and bool((first == second).all())


def _largest(gaps: Array) -> float:
    """NaN if any is."""
    return float(np.abs(gaps).max() if gaps.dtype.kind == "c" else abs(max(gaps.max(), -gaps.min())))


def _squares(values: Array) -> float:
    """The sum, over those that are finite."""
    total = float(np.vdot(values, values).real)
    if _SAFE_SQUARES[0] < total < _SAFE_SQUARES[1] or not values.any():
        return total
    return float(np.square(np.abs(values[np.isfinite(values)]), dtype=np.float64).sum())
