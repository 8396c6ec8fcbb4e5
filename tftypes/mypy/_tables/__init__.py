"""Each framework's names and parameters, mapped onto the shape rules."""

from tftypes.mypy._tables import jax, neutral, numpy, tensorflow, torch

TABLES = {table.framework: table for table in (numpy.TABLE, tensorflow.TABLE, torch.TABLE, jax.TABLE, neutral.TABLE)}
FUNCTIONS = {path: operation for table in TABLES.values() for path, operation in table.functions.items()}
LAYERS = {path: operation for table in TABLES.values() for path, operation in table.layers.items()}
