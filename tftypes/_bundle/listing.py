"""The specs of all an index's entries at once. protobuf does the looping, which takes Python twice as long.

It rests on one rule of protobuf's: where a field that holds one message comes many times, the messages are merged,
and their repeated fields are joined.
"""

import re
from operator import itemgetter

from google.protobuf.message import DecodeError

from tftypes._schema import load
from tftypes._schema.dtypes import dtype_from_number
from tftypes._slices.outlines import MAX_RANK
from tftypes._specs.tensor_spec import TensorSpec, with_shapes
from tftypes._types.errors import FormatError

_LISTING = load("listing")
_FIRST_TAGS = [{0x08}, {0x12}]  # The dtype's, and after its one byte the shape's.
_LAST_AXIS = _LISTING.ShapeColumns(dim={"size": [-1]}).SerializeToString()  # It marks where one shape ends.
# protobuf leaves out a size of 0. It writes a zero byte for nothing but such an axis, so that can be spelt out.
_EMPTY_AXIS = _LISTING.ShapeColumns(dim={}).SerializeToString()
_AXIS_OF_ZERO = _LISTING.ShapeColumns(dim={"size": [0]}).SerializeToString()
# Axes that have nothing but a size, of up to nine bytes, and the marks. No axis that is cut short can swallow a mark.
_SIZES = (rb"\x%02x\x08%b[\x01-\x7f]" % (more + 2, rb"[\x80-\xff]" * more) for more in range(9))
_PLAIN_AXES = rb"(?:\x12(?:\x00|%b|%b))*+" % (b"|".join(_SIZES), re.escape(_LAST_AXIS[1:]))


def specs_of_entries(entries: list[bytes]) -> list[TensorSpec] | None:
    """A spec for each. None if one is damaged, or is not spelt as TensorFlow spells it."""
    try:
        columns = _LISTING.EntryColumns.FromString(_LISTING.Records(record=entries).SerializeToString()).record
        dtypes, stored = columns.dtype[:], columns.shape[:]
        models = {number: TensorSpec((), dtype_from_number(number)) for number in set(dtypes)}
        # If each starts with a dtype and a shape, and there are no more of those than entries, none has a second.
        tags = [set(map(itemgetter(at), entries)) for at in (0, 2)]
        if tags != _FIRST_TAGS or not len(dtypes) == len(stored) == len(entries):
            return None
    except (DecodeError, FormatError, IndexError):
        return None
    distinct = unordered if len(unordered := set(stored)) < len(stored) else stored
    shapes = _shapes(_LAST_AXIS.join([*distinct, b""]))
    if len(shapes) != len(distinct) or max(map(len, shapes)) > MAX_RANK:  # An unknown size ends its shape too soon.
        return None
    if len(distinct) < len(stored):
        shapes = list(map(dict(zip(distinct, shapes, strict=True)).__getitem__, stored))
    return with_shapes(map(models.__getitem__, dtypes), shapes)


def _shapes(axes: bytes) -> list[tuple[int, ...]]:
    shapes, sizes = [], []
    if re.fullmatch(_PLAIN_AXES, axes):
        for size in _LISTING.ShapeColumns.FromString(axes.replace(_EMPTY_AXIS, _AXIS_OF_ZERO)).dim.size[:]:
            if size >= 0:
                sizes.append(size)
            else:
                shapes.append(tuple(sizes))
                sizes = []
    return shapes
