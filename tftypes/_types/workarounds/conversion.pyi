"""Checker workarounds for `convert_to_tensor`.

Where one overload's result does not suit the place it is used in, mypy goes on to the next. So no two of them may take
the same call, or a wrong dtype would pass as an unknown one.
"""

from typing import TypeAlias

import numpy as np  # type: ignore[import-not-found, unused-ignore]

from tftypes._types.dtypes import DType
from tftypes._types.workarounds.core import _Nothing as Nothing

__all__ = ["ForeignDType", "Nothing"]

ForeignDType: TypeAlias = DType | type[np.generic | complex | str | bytes] | str
"""`DTypeLike` without our own classes."""
