"""Turning finished data files into the checkpoint at a prefix, so that a kill leaves the old one or the new one.

The index is what makes a checkpoint, and one rename replaces it. Until then no file that the old index names changes.
"""

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tftypes._bundle.index import Piece, encode_index
from tftypes._bundle.paths import data_files, data_path, index_path
from tftypes._bundle.references import updated_references
from tftypes._files.access import inherit_access, restrict_access
from tftypes._files.atomic import publish, refuse_existing
from tftypes._files.durable import sync
from tftypes._files.locks import locked
from tftypes._files.scratch import scratch_folder
from tftypes._slices.outlines import Outline

FOLDER_LOCK = ".tftypes.lock"


def commit(
    prefix: str,
    shards: Sequence[Path],
    outlines: Mapping[str, Outline],
    pieces: Sequence[Piece],
    *,
    overwrite: bool,
    is_newest: bool = True,
    originals: Sequence[str] = (),
) -> None:
    """Publish synced data files, which lie in a scratch folder beside the prefix, and an index of their pieces.

    The folder's state file names it if it is the newest. A copy is open to no more users than its `originals`.
    """
    scratch, folder, count = shards[0].parent, Path(prefix).parent, len(shards)

    def draft_index(shard_count: int) -> Path:
        path = scratch / f"index-{shard_count}"
        path.write_bytes(encode_index(outlines, pieces, shard_count))
        sync(path)
        return path

    def switch_to(files: Sequence[Path], index: Path) -> None:
        restrict_access([*files, index], originals)
        inherit_access(files, replaced)
        for file, path in zip(files, _data_paths(prefix, len(files)), strict=True):
            os.replace(file, path)
        sync(folder)
        publish(index, Path(index_path(prefix)), overwrite=overwrite)

    final_index = draft_index(count)
    with locked(folder / FOLDER_LOCK):
        refuse_existing(index_path(prefix), overwrite)
        replaced = data_files(prefix)
        references = updated_references(Path(prefix), final_index, is_newest=is_newest)
        if os.path.exists(index_path(prefix)) and _is_taken(prefix, count):
            # The old index may name the very files that we need. Step aside to another shard count first.
            spare = next(other for other in itertools.count(count + 1) if not _is_taken(prefix, other))
            padding = [scratch / f"empty-{number}" for number in range(count, spare)]
            for path in padding:
                path.touch()
            twins = second_names(shards)
            switch_to([*shards, *padding], draft_index(spare))
            if twins:
                switch_to(twins, final_index)
            else:
                count = spare
                references = updated_references(Path(prefix), Path(index_path(prefix)), is_newest=is_newest)
        else:
            switch_to(shards, final_index)
        for path, content in references.items():
            _replace(path, content)
        for stale in set(data_files(prefix)).difference(_data_paths(prefix, count)):
            os.unlink(stale)


def _replace(path: Path, content: bytes) -> None:
    """Unlike `write_file`, this replaces a link, whose target another folder may share."""
    with scratch_folder(path) as scratch:
        (scratch / "new").write_bytes(content)
        sync(scratch / "new")
        publish(scratch / "new", path, overwrite=True)


def _data_paths(prefix: str, count: int) -> Iterable[str]:
    return (data_path(prefix, shard, count) for shard in range(count))


def _is_taken(prefix: str, count: int) -> bool:
    return any(map(os.path.lexists, _data_paths(prefix, count)))


def second_names(shards: Sequence[Path]) -> list[Path] | None:
    """Hard links to the files, or None on a file system that has none."""
    twins = [shard.with_suffix(".twin") for shard in shards]
    try:
        for shard, twin in zip(shards, twins, strict=True):
            os.link(shard, twin)
    except OSError:
        return None
    return twins
