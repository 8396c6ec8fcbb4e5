"""How far one output of a model is from that of another, over many runs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tftypes._weights.numbers import gaps_between

# Past this share, of an output's range or of its whole numbers, a converted model is taken for useless.
USELESS_SHARE = 0.25
_ROUNDING = 1e-6  # For an output that is always 0, and so has no range.


@dataclass
class OutputError:
    """Errors are absolute. Strings that differ are infinitely far apart, and so is a number from NaN.

    Attributes:
        low: With `high`, the range of the old finite values, widened to take in 0.
        new_nans: How often the new value is NaN where the old is not.
    """

    name: str
    largest: float = 0.0
    low: float = 0.0
    high: float = 0.0
    new_nans: int = 0
    _is_exact: bool = False
    _sum: float = 0.0
    _values: int = 0
    _choices: int = 0
    _agreed: int = 0

    @property
    def mean(self) -> float:
        return self._sum / (self._values or 1)

    @property
    def agreement(self) -> float | None:
        """The share of top classes that are the same. None if the output cannot be of classes."""
        is_single_score = self._choices == self._values and not self._is_exact
        if not self._choices or (is_single_score and not 0 <= self.low <= self.high <= 1):
            return None
        return self._agreed / self._choices

    def add(self, old: Any, new: Any) -> None:
        """Take in one run's arrays, which have one shape."""
        self._is_exact = old.dtype.kind in "biuOSU"
        if old.dtype.kind in "OSU" or new.dtype.kind in "OSU":
            gaps = np.where(old.astype(object) == new.astype(object), 0.0, np.inf)
        else:
            wide = np.complex128 if "c" in (old.dtype.kind, new.dtype.kind) else np.float64
            old, new = old.astype(wide), new.astype(wide)
            gaps = gaps_between(old, new)
            self.new_nans += int(np.count_nonzero(np.isnan(new) & ~np.isnan(old)))
            finite = old[np.isfinite(old)]
            finite = np.abs(finite) if wide is np.complex128 else finite
            self.low, self.high = float(finite.min(initial=self.low)), float(finite.max(initial=self.high))
        self.largest = max(self.largest, float(gaps.max(initial=0.0)))
        self._sum += float(gaps.sum())
        self._values += gaps.size
        if self._is_exact:  # These are classes already.
            self._count(gaps == 0)
        elif old.dtype.kind == "f" and old.ndim and old.size:
            has_classes = old.ndim > 1 and old.shape[-1] > 1
            self._count(old.argmax(-1) == new.argmax(-1) if has_classes else (old > 0.5) == (new > 0.5))

    def excess(self, max_error: float) -> str | None:
        """What to say if it is past that bound."""
        return f"its largest error, {self.largest:.3g}, is over {max_error:g}" if self.largest > max_error else None

    def uselessness(self) -> str | None:
        """What to say if the new output is too far off for any purpose."""
        if self.largest <= max(USELESS_SHARE * (self.high - self.low), _ROUNDING):
            return None
        if self._is_exact:  # One class that flips is as far off as can be, so they are counted.
            share = 1 - self._agreed / self._choices
            return f"{share:.0%} of its values differ" if share > USELESS_SHARE else None
        span = f"{self.low:.3g} to {self.high:.3g}"
        return f"its largest error, {self.largest:.3g}, is over {USELESS_SHARE:.0%} of the original's range, {span}"

    def _count(self, agreed: Any) -> None:
        self._choices += np.size(agreed)
        self._agreed += int(np.count_nonzero(agreed))
