"""The three ways to say how integers stand for real numbers."""

import math
from dataclasses import dataclass
from typing import Self

from tftypes.lite._errors import FlagsError
from tftypes.lite._flags.enums import IODataType

_LIMITS = {
    IODataType.QUANTIZED_UINT8: (0, 255),
    IODataType.QUANTIZED_INT8: (-128, 127),
    IODataType.QUANTIZED_INT16: (-32768, 32767),
}


@dataclass(frozen=True)
class Quantization:
    """A range of real numbers, spread over the values of an integer type.

    `real = (q - mean) / std` exactly, and `real = scale * (q - zero_point)` with the zero point rounded to an integer.

    Attributes:
        min: The real number that the lowest integer stands for. At most 0.
        max: The real number that the highest integer stands for. At least 0.
        data_type: `QUANTIZED_UINT8`, `QUANTIZED_INT8` or `QUANTIZED_INT16`.
        narrow_range: Leave the lowest integer unused.

    Raises:
        FlagsError: The range is inverted, is not finite or does not hold 0.
    """

    min: float
    max: float
    data_type: IODataType = IODataType.QUANTIZED_UINT8
    narrow_range: bool = False

    def __post_init__(self) -> None:
        _limits(self.data_type, self.narrow_range)
        text = f"the range [{self.min:g}, {self.max:g}]"
        if not math.isfinite(self.max - self.min):
            raise FlagsError(f"{text} is not finite")
        if self.min > self.max:
            raise FlagsError(f"{text} is inverted: its min is above its max")
        if not self.min <= 0 <= self.max:
            raise FlagsError(f"{text} must hold 0, which quantised arithmetic has to represent exactly")

    @classmethod
    def from_mean_std(
        cls, mean: float, std: float, data_type: IODataType = IODataType.QUANTIZED_UINT8, narrow_range: bool = False
    ) -> Self:
        """From the converter's `mean_value` and `std_value`. The mean is in the integer type's own units."""
        low, high = _limits(data_type, narrow_range)
        if not 0 < std < math.inf:
            raise FlagsError(f"std must be a finite number above 0, not {std:g}")
        if not low <= mean <= high:
            signed = f"; an unsigned mean of {mean:g} is {mean - 128:g} here" if high == 127 < mean <= 255 else ""
            raise FlagsError(f"mean {mean:g} is outside {IODataType(data_type).name}'s {low} to {high}{signed}")
        return cls((low - mean) / std, (high - mean) / std, data_type, narrow_range)

    @classmethod
    def from_scale(
        cls,
        scale: float,
        zero_point: int,
        data_type: IODataType = IODataType.QUANTIZED_UINT8,
        narrow_range: bool = False,
    ) -> Self:
        """From the scale and zero point that a .tflite file records."""
        low, high = _limits(data_type, narrow_range)
        if not 0 <= scale < math.inf:
            raise FlagsError(f"scale must be a finite number, 0 or above, not {scale:g}")
        if not low <= zero_point <= high:
            raise FlagsError(f"zero point {zero_point} is outside {IODataType(data_type).name}'s {low} to {high}")
        return cls((low - zero_point) * scale, (high - zero_point) * scale, data_type, narrow_range)

    @property
    def scale(self) -> float:
        """The real distance between two neighbouring integers."""
        low, high = _limits(self.data_type, self.narrow_range)
        return (self.max - self.min) / (high - low)

    @property
    def zero_point(self) -> int:
        """The integer that stands for 0. Halves round away from zero, as in the converter."""
        return int(math.copysign(math.floor(abs(self.mean) + 0.5), self.mean)) if self.scale else 0

    @property
    def std(self) -> float:
        """The converter's `std_value`: integers per real unit."""
        low, high = _limits(self.data_type, self.narrow_range)
        return (high - low) / self._width

    @property
    def mean(self) -> float:
        """The converter's `mean_value`: the zero point before rounding."""
        low, high = _limits(self.data_type, self.narrow_range)
        return low + (high - low) * (-self.min / self._width)

    @property
    def _width(self) -> float:
        if self.min == self.max:
            raise FlagsError("the range [0, 0] is empty, so it has no mean or std")
        return self.max - self.min


def _limits(data_type: IODataType, narrow_range: bool) -> tuple[int, int]:
    if data_type not in _LIMITS:
        raise FlagsError(f"only {', '.join(t.name for t in _LIMITS)} have a range, not {data_type!r}")
    low, high = _LIMITS[data_type]
    return low + narrow_range, high
