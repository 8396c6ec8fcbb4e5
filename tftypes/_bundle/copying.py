"""Streaming tensors into the places that were set aside for them, on threads or on a caller's executor."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import NamedTuple

from tftypes._bundle.arrays import drain
from tftypes._bundle.index import Piece
from tftypes._bundle.reader import damage_in
from tftypes._bundle.streams import OpenFiles, Sink
from tftypes._files.durable import sync
from tftypes._slices.boxes import BoxTree
from tftypes._slices.outlines import Outline
from tftypes._types.errors import FormatError
from tftypes._weights.arrays import view
from tftypes._weights.base import Feed
from tftypes._weights.work import Progress, run_batches


class Move(NamedTuple):
    """All that a worker needs to move one tensor."""

    feed: Feed
    targets: list[Piece]


def run_moves(moves: Sequence[Move], executor: Executor | None, progress: Progress | None) -> list[Piece]:
    """The pieces that were written, with their checksums."""
    jobs = [(move, sum(place.size for place in move.targets)) for move in moves]
    return run_batches(_move_batch if executor is None else _move_batch_and_sync, jobs, executor, progress)


def read_back(pieces: Sequence[Piece], outlines: Mapping[str, Outline], executor: Executor) -> None:
    """Not every network file system keeps writes to one file from several machines apart."""
    written = [((outlines[piece.name].dtype.name, piece), piece.size) for piece in pieces]
    if problems := run_batches(damage_in, written, executor):
        raise FormatError(f"the file system did not keep what the workers wrote: {problems[0]}")


def _move_batch(moves: list[Move]) -> list[Piece]:
    with OpenFiles("r+") as outputs:
        return [piece for move in moves for piece in _move(move, outputs)]


def _move_batch_and_sync(moves: list[Move]) -> list[Piece]:
    """A worker's writes may still be in its own machine's memory, where the caller's sync does not reach."""
    written = _move_batch(moves)
    for path in {piece.path for piece in written}:
        sync(path)
    return written


def _move(move: Move, outputs: OpenFiles) -> list[Piece]:
    """A tensor comes in C order, which also walks each new slice from its first byte to its last."""
    sinks = [Sink(piece, outputs) for piece in move.targets]
    tree = BoxTree([piece.box for piece in move.targets])
    for run, chunk in move.feed():
        for at, part in tree.touching(run):
            drain(view(chunk, part, run), sinks[at])
    return [sink.finish() for sink in sinks]
