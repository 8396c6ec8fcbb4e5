"""The specs of all an index's entries at once. protobuf does the looping, which takes Python twice as long.

It rests on one rule of protobuf's: where a field that holds one message comes many times, the messages are merged,
and their repeated fields are joined.
"""

from google.protobuf.message import DecodeError

from tftypes._schema import load
from tftypes._schema.dtypes import dtype_from_number
from tftypes._slices.outlines import MAX_RANK
from tftypes._specs.tensor_spec import TensorSpec, with_shapes
from tftypes._types.errors import FormatError

_LISTING = load("listing")
_END = -1  # As a last size, it marks where one shape ends.
_LAST_AXIS = _LISTING.Kinds.Shape(dim=[{"size": _END}]).SerializeToString()
# protobuf leaves out a size of 0. It writes a zero byte for nothing but such an axis, so that can be spelt out.
_EMPTY_AXIS = _LISTING.Kinds.Shape(dim=[{}]).SerializeToString()
_AXIS_OF_ZERO = _LISTING.ShapeColumns(dim={"size": [0]}).SerializeToString()


def specs_of_entries(entries: list[bytes]) -> list[TensorSpec] | None:
    """A spec for each, shared by those of one dtype and shape. None if an entry is damaged, or has no shape."""
    try:
        parsed = _LISTING.Kinds.FromString(_LISTING.Records(record=entries).SerializeToString())
        parsed.DiscardUnknownFields()
        kinds = _LISTING.Records.FromString(parsed.SerializeToString()).record[:]
        distinct = list(dict.fromkeys(kinds))
        specs = _specs_of_kinds(distinct)
    except (DecodeError, FormatError):
        return None
    if specs is None or len(distinct) == len(kinds):
        return specs
    return list(map(dict(zip(distinct, specs, strict=True)).__getitem__, kinds))


def _specs_of_kinds(kinds: list[bytes]) -> list[TensorSpec] | None:
    """Each kind is as protobuf wrote it, so it has at most one dtype and one shape, and each axis at most one size."""
    columns = _LISTING.KindColumns.FromString(b"".join(kinds))
    dtypes = columns.dtype[:]
    axes = _LAST_AXIS.join([*columns.shape[:], b""]).replace(_EMPTY_AXIS, _AXIS_OF_ZERO)
    joined = _LISTING.ShapeColumns.FromString(axes)
    sizes = joined.dim.size[:]
    if joined.unknown_rank or min(sizes, default=0) < _END or not len(dtypes) == len(columns.shape) == len(kinds):
        return None
    unread = iter(sizes)
    next_size = unread.__next__
    shapes = [tuple(iter(next_size, _END)) for _ in kinds]
    if list(unread) or max(map(len, shapes), default=0) > MAX_RANK:  # An unknown size ends its shape too soon.
        return None
    models = {number: TensorSpec((), dtype_from_number(number)) for number in set(dtypes)}
    return with_shapes(map(models.__getitem__, dtypes), shapes)
