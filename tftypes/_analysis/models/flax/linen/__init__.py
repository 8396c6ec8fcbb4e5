"""`flax.linen`."""

from tftypes._analysis.models.flax import dicts, functions  # noqa: F401
from tftypes._analysis.models.flax.linen import attention, layers, module, norms, recurrent, running, transforms  # noqa: F401
from tftypes._analysis.models.table import ROWS, Names

_rows = Names("flax.linen")
_rows.alias(
    "activation attention combinators dtypes linear module normalization pooling recurrent spmd stochastic transforms",
    "flax.linen",
)
_rows.alias("meta", "flax.core")
for _name in ("DenyList", "FrozenDict", "Partitioned", "unbox", "with_partitioning"):
    ROWS[f"flax.linen.{_name}"] = ROWS[f"flax.core.{_name}"]
ROWS["flax.linen.LogicallyPartitioned"] = dicts.Partitioned
_rows.set("with_logical_partitioning", dicts.with_partitioning)
Names("flax.linen", "flax.linen.partitioning").set(
    "with_logical_constraint with_sharding_constraint", lambda x, *names, **options: x
)
for _name in ("remat", "scan"):
    ROWS[f"flax.linen.partitioning.{_name}"] = ROWS[f"flax.linen.{_name}"]
