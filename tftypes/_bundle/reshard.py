"""Writing the tensors of any file as a checkpoint, in the slices of a plan."""

from concurrent.futures import Executor
from pathlib import Path

from tftypes._bundle.commit import commit
from tftypes._bundle.copying import Move, read_back, run_moves
from tftypes._bundle.draft import Draft
from tftypes._bundle.index import Piece
from tftypes._bundle.ragged import check_variants
from tftypes._bundle.reader import Bundle
from tftypes._bundle.streams import OpenFiles, read_bytes
from tftypes._files.scratch import scratch_folder
from tftypes._slices.boxes import Part
from tftypes._weights.arrays import view
from tftypes._weights.base import Weights
from tftypes._weights.errors import UnsupportedError
from tftypes._weights.work import Progress
from tftypes.sharding import SavePlan


def write_bundle(
    source: Weights,
    prefix: str,
    plan: SavePlan,
    *,
    overwrite: bool,
    executor: Executor | None,
    progress: Progress | None,
) -> None:
    outlines = source.outlines
    with scratch_folder(Path(prefix), is_shared=executor is not None) as scratch:
        draft = Draft(scratch, plan.devices)
        pieces, moves = [], []
        for name, outline in outlines.items():
            if itemsize := outline.dtype.itemsize:
                moves.append(Move(source.feed(name), [draft.place(name, part, itemsize) for part in plan._parts[name]]))
            else:
                pieces += _move_ragged(source, name, draft, plan._parts[name])
        pieces += run_moves(moves, executor, progress)
        draft.sync()
        if executor is not None:
            read_back(pieces, outlines, executor)
        originals = list(map(str, source.files))
        # A copy of one of a folder's own checkpoints may be of an old one.
        is_newest = not (originals and Path(originals[0]).parent.samefile(Path(prefix).parent))
        commit(prefix, draft.shards, outlines, pieces, overwrite=overwrite, is_newest=is_newest, originals=originals)


def _move_ragged(source: Weights, name: str, draft: Draft, parts: tuple[Part, ...]) -> list[Piece]:
    dtype = source.outline(name).dtype
    if dtype.name == "string":
        strings = source.read(name)
        return [draft.append_strings(name, part, view(strings, part.box)) for part in parts]
    if dtype.name != "variant" or not isinstance(source, Bundle):
        raise UnsupportedError(f"tensor {name!r} is a {dtype}, which has no stored form")
    pieces = source.pieces_to_read(name)
    with OpenFiles() as files:
        for piece in pieces:
            check_variants(piece, read_bytes(piece, files))
        return [draft.copy(piece, parts[0].device, files) for piece in pieces]
