"""Between stored pieces and numpy arrays."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tftypes._schema.dtypes import numpy_dtype
from tftypes._types.dtype_table import ConcreteDType
from tftypes.checkpoint._errors import UnsupportedError
from tftypes.checkpoint._index import Piece
from tftypes.checkpoint._ragged import decode_strings
from tftypes.checkpoint._streams import CHUNK_BYTES, OpenFiles, Sink, Source, read_bytes
from tftypes.sharding._boxes import Box, intersection, region_of, runs, sizes_of, whole

Array = NDArray[Any]


def allocate(name: str, box: Box, dtype: np.dtype[Any]) -> Array:
    try:
        return np.empty(sizes_of(box), dtype)
    except ValueError as error:  # Too many axes, or vast ones beside an empty one.
        raise UnsupportedError(f"tensor {name!r} has a shape that numpy cannot hold: {error}") from None


def view(array: Array, box: Box, within: Box | None = None) -> Array:
    """Part of an array that holds the box `within`. The ellipsis keeps a scalar an array."""
    index: Any = (*region_of(box, within), ...)
    part: Array = array[index]
    return part


def fill(target: Array, source: Source) -> None:
    """Read the next elements of a piece into an array, directly if its memory allows."""
    if target.flags.c_contiguous:
        source.read_into(_bytes_of(target))
    else:
        scratch = np.empty(target.shape, target.dtype)
        source.read_into(_bytes_of(scratch))
        target[...] = scratch


def drain(array: Array, sink: Sink) -> None:
    """Write an array in C order and this machine's byte order, copying no more than a chunk at a time."""
    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder()
    for run in runs(whole(array.shape), CHUNK_BYTES // array.itemsize):
        sink.write(_bytes_of(np.ascontiguousarray(view(array, run), dtype)))


def assemble(name: str, dtype: ConcreteDType, box: Box, pieces: Iterable[Piece]) -> Array:
    """A box of a tensor, from pieces that cover it once. Each is read to its end, since only then is it checked."""
    result = allocate(name, box, numpy_dtype(dtype))
    with OpenFiles() as files:
        for piece in pieces:
            if dtype.name == "string":
                strings = allocate(name, piece.box, result.dtype)
                strings.reshape(-1)[:] = decode_strings(piece, read_bytes(piece, files))
                _copy_shared(strings, piece.box, result, box)
                continue
            source = Source(piece, files)
            for run in runs(piece.box, CHUNK_BYTES // dtype.itemsize):
                if intersection(run, box) == run:
                    fill(view(result, run, box), source)
                else:
                    scratch = allocate(name, run, result.dtype)
                    fill(scratch, source)
                    _copy_shared(scratch, run, result, box)
            source.finish()
    return result


def _copy_shared(source: Array, source_box: Box, target: Array, target_box: Box) -> None:
    shared = intersection(source_box, target_box)
    if shared is not None:
        view(target, shared, target_box)[...] = view(source, shared, source_box)


def _bytes_of(array: Array) -> Array:
    # ml_dtypes' arrays offer no buffer of their own.
    return array.reshape(-1).view(np.uint8)
