"""pytype's view of tftypes.torch: the neutral tensor under this module's names."""

from typing import Any

import tftypes

Tensor = tftypes.Tensor
convert_to_tensor: Any = ...
