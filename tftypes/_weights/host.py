"""Taking a value to be stored: with all its digits, with no copy left behind, and by name if it is refused."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tftypes._frameworks import framework_of
from tftypes._types.errors import ConversionError, Error


def exact_dtype(value: Any) -> str | None:
    """The dtype that holds Python's floats or complex numbers, if the value has any. Conversion alone rounds them."""
    if not isinstance(value, float | complex | Sequence) or isinstance(value, str | bytes):
        return None
    from tftypes._conversion.refusal import RefusalError
    from tftypes._conversion.survey import Scalars, Survey

    try:
        classes = {cls for leaf in Survey(value, None).leaves if isinstance(leaf, Scalars) for cls in leaf.classes}
    except RefusalError:  # The conversion will say why.
        return None
    if any(issubclass(cls, complex) for cls in classes):
        return "complex128"
    return "float64" if any(issubclass(cls, float) for cls in classes) else None


def plain(value: Any) -> Any:
    """A tensor in the form to read its elements from: without its gradient, and gathered from a DTensor's devices."""
    framework = framework_of(type(value))
    if framework.name == "torch":
        return value.detach()
    if framework.name == "tensorflow" and "device:CUSTOM" in getattr(value, "device", ""):
        dtensor = sys.modules["tensorflow"].experimental.dtensor
        layout = dtensor.fetch_layout(value)
        return dtensor.relayout(value, dtensor.Layout.replicated(layout.mesh, layout.rank))
    if framework.name == "jax" and not framework.is_traced(value) and value.is_fully_addressable:
        # An array keeps its host copy for as long as it lives, so read from a second one with the same buffers.
        buffers = [shard.data for shard in value.addressable_shards]
        return sys.modules["jax"].make_array_from_single_device_arrays(value.shape, value.sharding, buffers)
    return value


@contextmanager
def naming(subject: str) -> Iterator[None]:
    """Put the subject in any error from reading its value, whichever library raises it."""
    try:
        yield
    except ConversionError as error:
        raise ConversionError(f"{subject}: {error}") from None
    except Error:
        raise
    except (TypeError, ValueError, RuntimeError) as error:
        raise ConversionError(f"{subject}: {error}") from error
    except Exception as error:
        error.add_note(f"while reading {subject}")
        raise
