"""torch's tensors and the functions on them. Importing a module here adds its rows."""

from tftypes._analysis.models.torch import (  # noqa: F401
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
