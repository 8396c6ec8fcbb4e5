"""Parsing an ONNX file without its weights, which lie in the middle of its one message."""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO

from tftypes._schema.varints import read_varint
from tftypes._types.errors import FormatError

# The numbers of ModelProto.graph, GraphProto.initializer and TensorProto.raw_data.
_GRAPH, _INITIALIZER, _RAW_DATA = 7, 5, 9
_VARINT, _SIZED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}
_LONGEST_START = 20  # A tag, and a length or a value.


def parse_without_data(stream: BinaryIO, model: Any) -> dict[int, tuple[int, int]]:
    """Fill a ModelProto. Gives the offset and the size of each initializer's raw data, by its position."""
    ranges = {}
    for graph in _merge_all_but(_GRAPH, model, stream, 0, stream.seek(0, io.SEEK_END)):
        model.graph.SetInParent()
        for initializer in _merge_all_but(_INITIALIZER, model.graph, stream, *graph):
            for start, end in _merge_all_but(_RAW_DATA, model.graph.initializer.add(), stream, *initializer):
                ranges[len(model.graph.initializer) - 1] = start, end - start
    return ranges


def _merge_all_but(skipped: int, message: Any, stream: BinaryIO, at: int, end: int) -> Iterator[tuple[int, int]]:
    """Give protobuf the fields in a range, but for those of one number. Of these, give where the content lies."""
    kept = bytearray()
    while at < end:
        stream.seek(at)
        head = stream.read(min(_LONGEST_START, end - at))
        tag, used = read_varint(head, 0)
        number, kind = divmod(tag, 8)
        size = _FIXED_BYTES.get(kind, 0)
        if kind in (_VARINT, _SIZED):
            value, used = read_varint(head, used)
            size = value if kind == _SIZED else 0
        elif not size:
            raise FormatError(f"it is not a protobuf message at byte {at:,}")
        if at + used + size > end:
            raise FormatError(f"a field at byte {at:,} runs to byte {at + used + size:,}, past the end at {end:,}")
        if (number, kind) == (skipped, _SIZED):
            yield at + used, at + used + size
        else:
            stream.seek(at)
            kept += stream.read(used + size)
        at += used + size
    message.MergeFromString(bytes(kept))
