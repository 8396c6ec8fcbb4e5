"""flax: linen, nnx, and what stands around both."""

from tftypes._analysis.models.table import add_homes

_HOMES = {
    "dicts": "core traverse_util",
    "linen": "linen core.Variable core.broadcast",
    "nnx": "nnx",
    "records": "struct",
    "training": "training jax_utils serialization",
}
add_homes(_HOMES, "flax.", "flax.")
