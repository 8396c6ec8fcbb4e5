"""torch's tensors and the functions on them. Importing a module here adds its rows."""

from tftypes._analysis.models.torch import (
    arranging,
    creation,
    homes,
    joining,
    members,
    objects,
    pointwise,
    products,
    reductions,
    repeating,
    runtime,
    selecting,
)

__all__ = [
    "arranging",
    "creation",
    "homes",
    "joining",
    "members",
    "objects",
    "pointwise",
    "products",
    "reductions",
    "repeating",
    "runtime",
    "selecting",
]
