"""Copying a checkpoint with some of its values replaced."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tftypes._bundle.commit import commit
from tftypes._bundle.draft import Draft
from tftypes._bundle.index import Index
from tftypes._bundle.paths import data_files
from tftypes._bundle.save import Held, write_tensors
from tftypes._bundle.streams import OpenFiles, check_sizes
from tftypes._files.scratch import scratch_folder
from tftypes._slices.boxes import Part, whole
from tftypes._slices.outlines import outlines_of


def rewrite(source: Path, target: Path, changes: Mapping[str, Any]) -> None:
    """Slices stay as they are. What has not changed keeps its bytes and its checksum, so variants survive too."""
    index = Index(str(source))
    stored = {name: index.tensor(name) for name in index.names()}
    pieces = [piece for _, of_tensor in stored.values() for piece in of_tensor]
    check_sizes(pieces)
    outlines = {name: outline for name, (outline, _) in stored.items()} | outlines_of(changes)
    shards = sorted({piece.shard for piece in pieces})
    held = []
    for name, value in changes.items():
        (old, old_pieces), shape = stored[name], outlines[name].shape
        parts = [Part(piece.shard, piece.box, piece.extents) for piece in old_pieces]
        if old.shape != shape:
            parts = [Part(shards[0], whole(shape), None)]
        held.append(Held(name, value, whole(shape), parts))
    with scratch_folder(target) as scratch, OpenFiles() as files:
        draft = Draft(scratch, shards)
        written = [draft.copy(piece, piece.shard, files) for piece in pieces if piece.name not in changes]
        written += write_tensors(draft, outlines, held)
        draft.sync()
        originals = [index.path, *data_files(index.prefix)]
        commit(str(target), draft.shards, outlines, written, overwrite=False, originals=originals)
