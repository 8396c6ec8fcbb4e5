"""Lends our registry to TensorFlow's ops."""

from typing import Any

from tftypes._conversion import registry
from tftypes._conversion.convert import convert
from tftypes._conversion.refusal import RefusalError
from tftypes._conversion.survey import call_converter
from tftypes._frameworks import as_dtype, tensorflow_internals
from tftypes._frameworks.base import imported
from tftypes._frameworks.tensorflow import import_tensorflow

# Ahead of TensorFlow's converters for lists and tuples, and of its default of 100, as in `convert_to_tensor`.
_PRIORITY = 90

_shared: list[type] = []  # TensorFlow cannot unregister, so each class goes in once and stays.


def share_conversions() -> None:
    """Register every class of ours with TensorFlow, now and from now on."""
    import_tensorflow("share_conversions")  # Here, where no lock is held.
    registry.on_change(_share_new_classes)


def _share_new_classes() -> None:
    for cls in registry.registered_classes():
        if cls not in _shared:
            imported("tensorflow").register_tensor_conversion_function(cls, _bridge, _PRIORITY)
            _shared.append(cls)


def _bridge(value: Any, dtype: Any = None, name: str | None = None, as_ref: bool = False) -> Any:
    wanted = None if dtype is None else as_dtype(dtype)
    for converter in registry.registered_converters(type(value)):
        try:
            tensor = call_converter(converter, value, wanted, name, ())
        except RefusalError as refusal:
            raise refusal.public(name) from refusal.__cause__
        if tensor is not NotImplemented:
            return convert(tensor, wanted, None, name, "tensorflow")
    return NotImplemented


tensorflow_internals.OWN_BRIDGES.append(_bridge)
