"""Stand-ins for what a dataset, an iterator or an optional holds, made from its `element_spec`."""

import sys
from functools import lru_cache
from typing import Any

from tftypes._checking.general.observe import Described
from tftypes._frameworks import dtype_of, find_dtype, tensorflow_internals
from tftypes._frameworks.base import known_sizes, loaded
from tftypes._specs.native import to_tf
from tftypes._specs.optional import Absent
from tftypes._specs.structure import map_nest
from tftypes._specs.tensor_spec import OptionalSpec, TensorSpec
from tftypes._specs.type_spec import TypeSpec
from tftypes._types.errors import ConversionError


def stand_ins(element_spec: Any) -> Any:
    """The nest with something that the checker can read for each spec, or None if a spec leaves too much open."""
    try:
        return map_nest(_stand_in, element_spec)
    except ConversionError:
        return None


def _stand_in(path: Any, spec: Any) -> Any:
    if isinstance(spec, (TensorSpec, loaded("tensorflow", "TensorSpec"))):
        if find_dtype(spec.dtype) is None:
            raise ConversionError("the spec allows several dtypes")
        return Described(dtype_of(spec).name, known_sizes(spec.shape))
    if isinstance(spec, OptionalSpec):
        return Absent(spec.element_spec)
    if isinstance(spec, TypeSpec):
        if "tensorflow" not in sys.modules:
            raise ConversionError("only TensorFlow has values of this spec")
        spec = to_tf(spec)
    if not isinstance(spec, loaded("tensorflow", "TypeSpec")):
        return spec
    if spec.value_type is type(None):
        return None
    if isinstance(spec, loaded("tensorflow", "OptionalSpec")):
        return Absent(tensorflow_internals.element_spec(spec))
    if isinstance(spec, tensorflow_internals.internal("PerReplicaSpec")):
        # What one replica gets, so that an annotation holds for any number of them.
        first, *others = tensorflow_internals.replica_specs(spec)
        return _stand_in(path, first.most_specific_common_supertype(others) or first)
    return _symbolic_value(spec)


@lru_cache(maxsize=64)
def _symbolic_value(spec: Any) -> Any:
    """A real ragged tensor, dataset or the like, in a graph of its own that never runs."""
    tf = sys.modules["tensorflow"]
    values = []
    with tf.init_scope():
        tf.function(lambda value: values.append(value), autograph=False).get_concrete_function(spec)
    return values[0]
