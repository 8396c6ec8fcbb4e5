"""All that we use of TensorFlow's private names. Check this module when TensorFlow is upgraded."""

import weakref
from collections.abc import Callable
from importlib import import_module
from typing import Any

from tftypes._frameworks.base import Read, Sizes, derives, known_sizes, loaded

CONVERSIONS = "tensorflow.python.framework.tensor_conversion_registry"
AUTOGRAPH = "tensorflow.python.autograph."
# The member by which a composite value gives its spec.
COMPOSITE_MARK = "_type_spec"

OWN_BRIDGES: list[Callable[..., Any]] = []
"""What `share_conversions` has put in TensorFlow's registry: it only leads back to ours."""

_FUNCTIONS = "tensorflow.python.eager.polymorphic_function"
_HOMES = {
    "ConcreteFunction": "tensorflow.python.types.core",
    "could_possibly_record": "tensorflow.python.eager.record",
    "Function": f"{_FUNCTIONS}.polymorphic_function",
    "GraphOrParentsInXlaContext": "tensorflow.python.ops.control_flow_util",
    "make_function_context": f"{_FUNCTIONS}.function_context",
    "PerReplicaSpec": "tensorflow.python.distribute.values",
    "PolymorphicFunction": "tensorflow.python.types.core",
    "RestoredFunction": "tensorflow.python.saved_model.function_deserialization",
    "SymbolicTensor": "tensorflow.python.framework.ops",
    "TfMethodTarget": f"{_FUNCTIONS}.tf_method_target",
    "VariableSpec": "tensorflow.python.ops.resource_variable_ops",
}
# TensorFlow registers these for Python values, which we convert ourselves, and to catch whatever is left.
_CATCH_ALL = (object, list, tuple, range)


def internal(name: str) -> Any:
    """A class or a function of TensorFlow's, or as with `loaded` an empty tuple until TensorFlow is imported."""
    return loaded(_HOMES[name], name)


def quick_shape(tensor: Any) -> Sizes | None:
    """A `tf.Tensor`'s sizes, seven times as fast as by `shape`."""
    return tensor._shape_tuple() if hasattr(tensor, "_shape_tuple") else known_sizes(tensor.shape)


def eager_reads(cls: Any) -> tuple[Read, Read] | None:
    """The quickest reads of a dtype and a shape, if this class of `tf.Tensor` is the eager one."""
    return (cls._datatype_enum, cls._shape_tuple) if hasattr(cls, "_datatype_enum") else None


def is_composite(value: object) -> bool:
    return hasattr(type(value), COMPOSITE_MARK)


def native_spec(thing: Any) -> Any:
    """A composite value's spec. Anything else stays as it is."""
    return getattr(thing, COMPOSITE_MARK, thing)


def element_spec(optional_spec: Any) -> Any:
    return optional_spec._element_spec


def replica_specs(per_replica_spec: Any) -> Any:
    return per_replica_spec._value_specs


def stored_state(spec: Any) -> Any:
    """What a SavedModel keeps of a spec, or None for anything else."""
    return spec._serialize() if hasattr(spec, "_serialize") else None


def is_trackable(value: object) -> bool:
    return hasattr(type(value), "_trackable_children")


def tracked_children(trackable: Any) -> Any:
    return trackable._trackable_children()


def decorate_in_place(function: Any, decorator: Callable[[Any], Any]) -> None:
    """Wrap the Python function of a `tf.function`, which stays one that can be traced and saved."""
    function._decorate(decorator)


class _Tripwire:
    """Lies in the cache that TensorFlow empties at each registration, and so ends with the next one."""


def watch_conversions(report: Callable[[], None]) -> bool:
    """Have `report` called during TensorFlow's next registration. False if its registry is not there to be watched."""
    cache = loaded(CONVERSIONS, "_tensor_conversion_func_cache")
    if not isinstance(cache, dict):
        return False
    if _Tripwire not in cache:
        tripwire = _Tripwire()
        weakref.finalize(tripwire, report)
        cache.setdefault(_Tripwire, tripwire)
    return True


def has_conversion(cls: type) -> bool:
    """Whether TensorFlow has a conversion for the class or one of its bases."""
    by_priority = dict(loaded(CONVERSIONS, "_tensor_conversion_func_registry"))
    return any(
        base not in _CATCH_ALL and derives(cls, base)
        for entries in by_priority.values()
        for bases, function in entries
        if function not in OWN_BRIDGES
        for base in (bases if isinstance(bases, tuple) else (bases,))
    )


def freeze_function(concrete: Any) -> Any:
    """The function with constants for its variables, and its GraphDef."""
    freezing = import_module("tensorflow.python.framework.convert_to_constants")
    return freezing.convert_variables_to_constants_v2_as_graph(concrete, lower_control_flow=False)


def freeze_session(session: Any, inputs: list[Any], outputs: list[Any]) -> Any:
    """The session's GraphDef, with its functions inlined and its variables made constants."""
    return import_module("tensorflow.lite.python.util").freeze_graph(session, inputs, outputs)


def lite_engine(name: str) -> Any:
    """The converter `toco` or `mlir`, which takes a ModelFlags, a TocoFlags and a GraphDef."""
    if name == "toco":
        return import_module("tensorflow.python._pywrap_toco_api").TocoConvert
    convert = import_module("tensorflow.compiler.mlir.lite.python.wrap_converter").wrapped_convert
    return lambda *messages: convert(*messages, None)


def lite_calibrated(model: bytes, samples: Callable[[], Any]) -> bytes:
    """A float .tflite model, with the range that each of its tensors has on the samples."""
    calibrator = import_module("tensorflow.lite.python.optimize.calibrator")
    return bytes(calibrator.Calibrator(calibrator.add_intermediate_tensors(model)).calibrate(samples))


def lite_quantized(calibrated: bytes, **options: Any) -> bytes:
    return bytes(import_module("tensorflow.lite.python.convert").mlir_quantize(calibrated, **options))
