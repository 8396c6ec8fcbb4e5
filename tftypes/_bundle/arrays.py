"""Between stored pieces and numpy arrays."""

from collections.abc import Iterable, Iterator

import numpy as np

from tftypes._bundle.index import Piece
from tftypes._bundle.ragged import decode_strings
from tftypes._bundle.streams import OpenFiles, Sink, Source, read_bytes
from tftypes._schema.dtypes import numpy_dtype
from tftypes._slices.boxes import Box, BoxTree, intersection, runs, whole
from tftypes._slices.outlines import Outline
from tftypes._types.dtype_table import ConcreteDType
from tftypes._weights.arrays import Array, allocate, bytes_of, view
from tftypes._weights.base import CHUNK_BYTES


def fill(target: Array, source: Source) -> None:
    """Read the next elements of a piece into an array, directly if its memory allows."""
    if target.flags.c_contiguous:
        source.read_into(bytes_of(target))
    else:
        scratch = np.empty(target.shape, target.dtype)
        source.read_into(bytes_of(scratch))
        target[...] = scratch


def drain(array: Array, sink: Sink) -> None:
    """Write an array in C order and this machine's byte order, copying no more than a chunk at a time."""
    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder()
    for run in runs(whole(array.shape), CHUNK_BYTES // array.itemsize):
        sink.write(bytes_of(np.ascontiguousarray(view(array, run), dtype)))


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


def chunks_of(name: str, outline: Outline, pieces: list[Piece]) -> Iterator[tuple[Box, Array]]:
    """Walk a whole tensor in C order, which also walks each of its slices from first byte to last."""
    itemsize, tree = outline.dtype.itemsize, BoxTree([piece.box for piece in pieces])
    with OpenFiles() as files:
        sources = [Source(piece, files) for piece in pieces]
        for run in runs(whole(outline.shape), CHUNK_BYTES // itemsize):
            chunk = allocate(name, run, np.dtype(f"V{itemsize}"))
            for at, part in tree.touching(run):
                fill(view(chunk, part, run), sources[at])
            yield run, chunk
    for source in sources:
        source.finish()


def _copy_shared(source: Array, source_box: Box, target: Array, target_box: Box) -> None:
    shared = intersection(source_box, target_box)
    if shared is not None:
        view(target, shared, target_box)[...] = view(source, shared, source_box)
