"""Turning finished data files into the checkpoint at a prefix, so that a kill leaves the old one or the new one.

The index is what makes a checkpoint, and one rename replaces it. Until then no file that the old index names changes.
"""

import itertools
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tftypes._files import locked, publish, refuse_existing, sync
from tftypes.checkpoint._index import Piece, encode_index
from tftypes.checkpoint._paths import DATA_SUFFIX, data_path, index_path
from tftypes.sharding._inputs import Outline


def commit(
    prefix: str, shards: Sequence[Path], outlines: Mapping[str, Outline], pieces: Sequence[Piece], *, overwrite: bool
) -> None:
    """Publish synced data files, which lie in a scratch folder beside the prefix, and an index of their pieces."""
    scratch, folder, count = shards[0].parent, Path(prefix).parent, len(shards)

    def draft_index(shard_count: int) -> Path:
        path = scratch / f"index-{shard_count}"
        path.write_bytes(encode_index(outlines, pieces, shard_count))
        sync(path)
        return path

    def switch_to(files: Sequence[Path], index: Path) -> None:
        for file, path in zip(files, _data_paths(prefix, len(files)), strict=True):
            os.replace(file, path)
        sync(folder)
        publish(index, Path(index_path(prefix)), overwrite=overwrite)

    final_index = draft_index(count)
    with locked(folder):
        refuse_existing(index_path(prefix), overwrite)
        if os.path.exists(index_path(prefix)) and _is_taken(prefix, count):
            # The old index may name the very files that we need. Step aside to another shard count first.
            spare = next(other for other in itertools.count(count + 1) if not _is_taken(prefix, other))
            padding = [scratch / f"empty-{number}" for number in range(count, spare)]
            for path in padding:
                path.touch()
            twins = _second_names(shards)
            switch_to([*shards, *padding], draft_index(spare))
            if twins:
                switch_to(twins, final_index)
            else:
                count = spare
        else:
            switch_to(shards, final_index)
        _remove_other_shards(prefix, count)


def _data_paths(prefix: str, count: int) -> Iterable[str]:
    return (data_path(prefix, shard, count) for shard in range(count))


def _is_taken(prefix: str, count: int) -> bool:
    return any(map(os.path.lexists, _data_paths(prefix, count)))


def _second_names(shards: Sequence[Path]) -> list[Path] | None:
    """Hard links to the files, or None on a file system that has none."""
    twins = [shard.with_suffix(".twin") for shard in shards]
    try:
        for shard, twin in zip(shards, twins, strict=True):
            os.link(shard, twin)
    except OSError:
        return None
    return twins


def _remove_other_shards(prefix: str, count: int) -> None:
    folder, stem = os.path.split(prefix)
    kept = set(_data_paths(stem, count))
    for name in filter(re.compile(re.escape(stem) + DATA_SUFFIX).fullmatch, os.listdir(folder)):
        if name not in kept:
            os.unlink(os.path.join(folder, name))
