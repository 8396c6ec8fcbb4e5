"""What a checkpoint can hold, and which tensors may be stored in slices."""

from collections.abc import Mapping
from typing import Any

from tftypes._bundle.encoding import name_key
from tftypes._frameworks.numpy import OBJECT
from tftypes._schema.dtypes import OPAQUE_DTYPES, number_of_dtype
from tftypes._slices.layout import fitted_layouts
from tftypes._slices.outlines import Outline
from tftypes._slices.placed import placements_of
from tftypes._types.errors import BadValueError, ConversionError
from tftypes.sharding import Layout, SavePlan, plan_save

# The dtypes that TensorFlow can put together from slices. It reads any other only exactly as it was stored.
JOINABLE_DTYPES = frozenset({
    "bool", "int4", "int8", "int16", "int32", "int64", "uint4", "uint8", "qint8", "qint32", "quint8",
    "bfloat16", "float32", "float64", "complex64", "complex128",
})  # fmt: skip


def storage_plan(
    outlines: Mapping[str, Outline],
    layouts: Mapping[str, Any] | None,
    balance: bool,
    uneven: bool,
    slice_all: bool,
    placed: Mapping[str, Any] = {},
) -> SavePlan:
    """The plan for a writer that has every tensor whole, and so need not slice what TensorFlow could not join.

    The `placed` tensors that have no layout are sliced as they lie.
    """
    fitted = fitted_layouts(outlines, layouts, uneven)
    for name in kept_whole(outlines, fitted, slice_all):
        fitted[name] = Layout([None] * fitted[name].rank, fitted[name].mesh)
    sliceable = {
        name: tensor
        for name, tensor in placed.items()
        if name not in (layouts or ()) and (slice_all or outlines[name].dtype.name in JOINABLE_DTYPES)
    }
    return plan_save(outlines, {**fitted, **placements_of(sliceable)}, balance=balance, uneven=uneven)


def kept_whole(outlines: Mapping[str, Outline], layouts: Mapping[str, Layout], slice_all: bool) -> list[str]:
    """The tensors that are stored whole although their layouts cut them."""
    cut = {name: outlines[name].dtype.name for name, layout in layouts.items() if not layout.is_replicated}
    return [
        name for name, dtype in cut.items() if dtype in OPAQUE_DTYPES or not (slice_all or dtype in JOINABLE_DTYPES)
    ]


def check_storable(outlines: Mapping[str, Outline]) -> None:
    """Raise for a name or a dtype that cannot be saved."""
    storable = set()
    for name, (_, dtype) in outlines.items():
        if not (isinstance(name, str) and name and name[0] != "\0" and (name.isascii() or _survives_encoding(name))):
            raise BadValueError(f"{name!r} cannot name a tensor: a name is text, not empty, and starts with no NUL")
        if dtype.name not in storable:
            try:
                if dtype == OBJECT:
                    raise ConversionError("an object array must hold only bytes or str")
                number_of_dtype(dtype)
                if dtype.name in OPAQUE_DTYPES:
                    raise ConversionError(f"only TensorFlow can save a {dtype}")
            except ConversionError as error:
                raise ConversionError(f"tensor {name!r}: {error}") from None
            storable.add(dtype.name)


def _survives_encoding(name: str) -> bool:
    try:
        return name_key(name).decode("utf-8", "surrogateescape") == name
    except UnicodeEncodeError:
        return False
