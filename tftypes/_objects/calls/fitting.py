"""Whether a value fits the structure that a trace was made for."""

from typing import Any, Literal

from tftypes._frameworks import dtype_of, find_dtype, framework_of, is_shape, is_tensor, shape_of
from tftypes._frameworks.tensorflow_internals import native_spec, stored_state
from tftypes._objects.calls.structures import NamedTupleValue, OpaqueSpec, parts_of, structure_text, unbounded
from tftypes._objects.values import Constant
from tftypes._specs.nests import step_text
from tftypes._specs.shape import TensorShape
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._specs.type_spec import TypeSpec
from tftypes._types.dtype_table import ConcreteDType
from tftypes._types.errors import ConversionError

# What may be turned into a tensor: nothing, Python's values, or those and numpy's arrays of another dtype.
Conversion = Literal["nothing", "python", "numpy"]

_MAX_VALUE_TEXT = 60


def misfit(expected: Any, value: Any, place: str, conversion: Conversion = "nothing") -> str | None:
    """Why the value does not fit, or None if it does."""
    expected = unbounded(expected)
    wanted = parts_of(expected)
    if wanted is None:
        fits = _leaf_fits(expected, value, conversion)
        return None if fits else f"{place} is {_described(value)}, not {structure_text(expected)}"
    given = parts_of(value)
    if given is None or given[0] is not wanted[0] or given[1].keys() != wanted[1].keys():
        return f"{place} is {_described(value)}, without the structure {structure_text(expected)}"
    for key, part in wanted[1].items():
        if reason := misfit(part, given[1][key], place + step_text(key, wanted[0] is NamedTupleValue), conversion):
            return reason
    return None


def _leaf_fits(expected: Any, value: Any, conversion: Conversion) -> bool:
    if expected is Any or expected is value:
        return True
    if isinstance(expected, TensorSpec):
        return _tensor_fits(expected, unbounded(value), conversion)
    if isinstance(expected, OpaqueSpec) and not isinstance(value, OpaqueSpec):
        native = native_spec(value)
        state = stored_state(native) if expected.class_name.endswith(type(native).__name__) else None
        return state is not None and misfit(expected.state, state, "") is None
    if hasattr(expected, "form") and not isinstance(value, TypeSpec):  # An annotation that no spec class can say.
        from tftypes._checking.general.clash import root
        from tftypes._checking.general.matcher import Matcher

        return Matcher().match(expected.form, value, root("the value")) is None
    if isinstance(expected, TypeSpec):
        return expected.is_compatible_with(value)
    if isinstance(expected, TensorShape):
        return is_shape(value) and expected.is_compatible_with(value)
    if isinstance(expected, ConcreteDType):
        return value is not None and not is_tensor(value) and find_dtype(value) == expected
    if isinstance(expected, Constant):
        return is_tensor(value) and _tensor_fits(TensorSpec(expected.shape, expected.dtype), value, "nothing")
    if isinstance(value, bytes) and isinstance(expected, str):
        return expected.encode() == value
    is_plain = value is None or isinstance(value, int | float | str)
    return is_plain and bool(expected == value or (expected != expected and value != value))  # NaN fits NaN.


def _tensor_fits(expected: TensorSpec, value: Any, conversion: Conversion) -> bool:
    if is_tensor(value):
        if expected.is_compatible_with(TensorSpec(shape_of(value), dtype_of(value))):
            return True
        if conversion != "numpy" or framework_of(type(value)).name != "numpy":
            return False
    elif isinstance(value, TypeSpec) or hasattr(value, "is_compatible_with"):
        return expected.is_compatible_with(value)
    if conversion == "nothing" or value is None:
        return False
    from tftypes._conversion.convert import convert_to_tensor

    hint = expected.dtype if isinstance(expected.dtype, ConcreteDType) else None
    try:
        return _tensor_fits(expected, convert_to_tensor(value, dtype_hint=hint), "nothing")
    except ConversionError:
        return False


def _described(value: Any) -> str:
    if is_tensor(value):
        return structure_text(TensorSpec(shape_of(value), dtype_of(value)))
    if isinstance(value, TypeSpec):
        return structure_text(value)
    if value is None or isinstance(value, float | bool):
        return repr(value)
    if isinstance(value, str) or (isinstance(value, int) and value.bit_length() < 128):
        return repr(value)[:_MAX_VALUE_TEXT]
    return f"of type {type(value).__name__}"
