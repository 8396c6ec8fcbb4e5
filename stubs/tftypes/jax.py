"""pytype's view of tftypes.jax: the neutral tensor under this module's names."""

from typing import Any

import tftypes

Array = tftypes.Tensor
convert_to_tensor: Any = ...
