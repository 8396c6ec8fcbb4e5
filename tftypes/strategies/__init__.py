"""Hypothesis strategies that draw values for annotations. They need the `hypothesis` extra."""

from tftypes._extras import require as _require

_require("hypothesis", "tftypes.strategies")

from tftypes.strategies._public import arguments, exercise, tensors  # noqa: E402

__all__ = ["arguments", "exercise", "tensors"]
