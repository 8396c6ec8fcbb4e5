"""numpy's arrays, scalars and dtypes."""

import sys
from operator import attrgetter
from typing import Any

from tftypes._frameworks.base import Framework, ShapeReader, loaded
from tftypes._types.dtype_table import BY_NAME, ConcreteDType, concrete

_TEXT_KINDS = "SUTO"  # Bytes, str, StringDType, and the objects that TensorFlow's strings become.


class Numpy(Framework):
    name = "numpy"

    def owns(self, cls: type) -> bool:
        return issubclass(cls, (loaded("numpy", "ndarray"), loaded("numpy", "generic")))

    def dtype(self, candidate: Any) -> ConcreteDType | None:
        if not isinstance(candidate, loaded("numpy", "dtype")):
            return None
        if candidate.kind in _TEXT_KINDS:
            return BY_NAME["string"]
        fields = candidate.names
        if fields is None:
            return concrete(candidate.name, candidate.itemsize)
        # TensorFlow spells a quantised dtype as a record with one field of that name.
        is_quantised = len(fields) == 1 and fields[0].startswith("q") and fields[0] in BY_NAME
        return concrete(fields[0] if is_quantised else str(candidate.descr), candidate.itemsize)

    def scalar_dtype(self, cls: type) -> ConcreteDType | None:
        """The dtype of a scalar class such as `np.float32` or `jnp.float32`, or None for another class."""
        if not issubclass(cls, loaded("numpy", "generic")):
            return self.dtype(getattr(cls, "dtype", None))
        numpy = sys.modules["numpy"]
        abstract = (numpy.generic, numpy.number, numpy.integer, numpy.signedinteger, numpy.unsignedinteger)
        abstract_too = (numpy.inexact, numpy.floating, numpy.complexfloating, numpy.flexible, numpy.character)
        return None if cls in abstract + abstract_too else self.dtype(numpy.dtype(cls))

    def shape_reader(self, cls: type) -> ShapeReader | None:
        return attrgetter("shape")


NUMPY = Numpy()
