"""`torch.nn.functional`."""

from tftypes._analysis.models.torch.nn.functional import (  # noqa: F401
    activations,
    attention,
    convolutions,
    linear,
    losses,
    norms,
    pools,
    resizing,
)
