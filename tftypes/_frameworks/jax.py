"""jax's arrays, tracers and random keys. Its other dtypes are numpy's."""

import sys
from operator import attrgetter
from typing import Any

from tftypes._frameworks.base import Framework, ShapeReader, loaded
from tftypes._types.dtype_table import BY_NAME, ConcreteDType


class Jax(Framework):
    name = "jax"

    def owns(self, cls: type) -> bool:
        return issubclass(cls, (loaded("jax", "Array"), loaded("jax.core", "Tracer")))

    def dtype(self, candidate: Any) -> ConcreteDType | None:
        if not type(candidate).__module__.startswith("jax.") or not hasattr(candidate, "itemsize"):
            return None
        dtypes = sys.modules["jax.dtypes"]
        return BY_NAME["key"] if getattr(candidate, "type", None) is dtypes.prng_key else None

    def shape_reader(self, cls: type) -> ShapeReader | None:
        # A tracer's sizes can be symbols.
        return None if issubclass(cls, loaded("jax.core", "Tracer")) else attrgetter("shape")


JAX = Jax()
