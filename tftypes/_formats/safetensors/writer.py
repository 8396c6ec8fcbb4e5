"""Writing the tensors of any file as safetensors, so that a kill leaves the old weights or the new ones.

A reader takes `NAME.safetensors` if it is there, and otherwise the shards that `NAME.safetensors.index.json` lists. So
one rename or removal of those two is the switch, and until then no file that the old weights need is changed.
"""

import base64
import json
import os
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from pathlib import Path

from tftypes._bundle.commit import FOLDER_LOCK, second_names
from tftypes._bundle.copying import Move, read_back, run_moves
from tftypes._bundle.index import Piece
from tftypes._files.access import inherit_access, restrict_access
from tftypes._files.atomic import publish, refuse_existing
from tftypes._files.durable import sync
from tftypes._files.locks import locked
from tftypes._files.scratch import scratch_folder
from tftypes._formats.safetensors import INDEX_SUFFIX
from tftypes._formats.safetensors.file import DTYPES, LENGTH_BYTES, MAX_HEADER_BYTES, NAME_KEY, STRING_KEY
from tftypes._formats.tensors import bytes_for, is_packed
from tftypes._slices.boxes import whole
from tftypes._slices.outlines import Outline
from tftypes._types.errors import ConversionError, ExistsError
from tftypes._weights.base import Weights
from tftypes._weights.work import Progress

_SUFFIX = ".safetensors"
_CODES = {name: code for code, name in DTYPES.items()}
_METADATA = "__metadata__"


def is_target(path: str) -> bool:
    return path.endswith((_SUFFIX, _SUFFIX + INDEX_SUFFIX))


def storable(outlines: Mapping[str, Outline]) -> dict[str, Outline]:
    """Those that are written as tensors. Single strings go into the metadata, and anything else is refused."""
    tensors = {name: one for name, one in outlines.items() if one.shape or one.dtype.name != "string"}
    for name, outline in tensors.items():
        if outline.dtype.name not in _CODES or is_packed(outline):
            raise ConversionError(f"tensor {name!r} is {outline}, which safetensors lacks")
    for name in outlines:
        if name == _METADATA or re.search("[\ud800-\udfff]", name):
            raise ConversionError(f"{name!r} cannot name a tensor in safetensors")
    return tensors


def by_size(outlines: Mapping[str, Outline], most_bytes: int) -> list[list[str]]:
    """Shards that keep the order of the names. A tensor that is larger than `most_bytes` has one to itself."""
    shards: list[list[str]] = []
    room = -1
    for name, outline in outlines.items():
        if bytes_for(outline) > room:
            shards.append([])
            room = most_bytes
        shards[-1].append(name)
        room -= bytes_for(outline)
    return shards


class Target:
    """The files of one name in a folder. Whatever else is there, such as `config.json`, is left alone."""

    def __init__(self, path: str, overwrite: bool) -> None:
        self._wants_index, self._overwrite = path.endswith(INDEX_SUFFIX), overwrite
        self.single = Path(path.removesuffix(INDEX_SUFFIX)).absolute()
        self.index = self.single.with_name(self.single.name + INDEX_SUFFIX)
        self._stem = self.single.name.removesuffix(_SUFFIX)
        self._refuse_existing()

    def write(
        self,
        source: Weights,
        known_as: Mapping[str, str],
        shards: Sequence[Sequence[str]],
        executor: Executor | None,
        progress: Progress | None,
    ) -> None:
        """`known_as` has what Keras calls the tensors."""
        outlines = source.outlines
        metadata = {"format": "pt"}  # transformers before version 5 needs the format.
        metadata |= {key: text for key, text in source.metadata.items() if not key.startswith(NAME_KEY)}
        once = {NAME_KEY + key: name for key, name in known_as.items() if name != key} | {
            STRING_KEY + name: base64.b64encode(source.read(name).item()).decode()
            for name, outline in outlines.items()
            if outline.dtype.name == "string"
        }
        with scratch_folder(self.single, is_shared=executor is not None) as scratch:
            drafts = {scratch / f"shard-{at}": names for at, names in enumerate(shards or [[]])}
            places = [
                place
                for at, (draft, names) in enumerate(drafts.items())
                for place in _start(draft, {name: outlines[name] for name in names}, metadata | ({} if at else once))
            ]
            written = run_moves([Move(source.feed(place.name), [place]) for place in places], executor, progress)
            for draft in drafts:
                sync(draft)
            if executor is not None:
                read_back(written, outlines, executor)
            with locked(self.single.with_name(FOLDER_LOCK)):
                self._commit(drafts, sum(place.size for place in places), source.files)

    def _commit(self, drafts: Mapping[Path, Sequence[str]], total: int, originals: Sequence[Path]) -> None:
        self._refuse_existing()
        old_shards, files = self._shards(), list(drafts)
        replaced = [self.single, *old_shards]
        restrict_access(files, originals)
        inherit_access(files, replaced)

        def switch_to(shards: Sequence[Path], tag: str) -> list[Path]:
            names = [f"{self._stem}-{at + 1:05}-of-{len(shards):05}{tag}{_SUFFIX}" for at in range(len(shards))]
            places = {tensor: name for name, held in zip(names, drafts.values(), strict=True) for tensor in held}
            index = files[0].with_name(f"index{tag}")
            index.write_text(json.dumps({"metadata": {"total_size": total}, "weight_map": places}, indent=2) + "\n")
            sync(index)
            restrict_access([index], originals)
            inherit_access([index], replaced)
            paths = list(map(self.single.with_name, names))
            for shard, path in zip(shards, paths, strict=True):
                os.replace(shard, path)
            sync(self.single.parent)
            publish(index, self.index, overwrite=self._overwrite)
            return paths

        if len(files) == 1 and not (self._wants_index and drafts[files[0]]):
            publish(files[0], self.single, overwrite=self._overwrite)
            stale = [self.index, *old_shards]
        else:
            if self.index.exists() and any(f"-of-{len(files):05}" in path.name for path in old_shards):
                # The old index may name the very files that we need. Step aside to other names first.
                twins = second_names(files)
                aside = switch_to(files, f".{os.urandom(4).hex()}")
                kept = switch_to(twins, "") if twins else aside
            else:
                kept = switch_to(files, "")
            stale = [self.single, *(path for path in self._shards() if path not in kept)]
        for path in stale:
            with suppress(FileNotFoundError):
                path.unlink()
                sync(path.parent)

    def _shards(self) -> list[Path]:
        pattern = re.compile(rf"{re.escape(self._stem)}-\d{{5,}}-of-\d{{5,}}(\.[0-9a-f]{{8}})?\{_SUFFIX}")
        return [self.single.with_name(name) for name in filter(pattern.fullmatch, os.listdir(self.single.parent))]

    def _refuse_existing(self) -> None:
        for path in self.single, self.index, *(self._shards() if self.single.parent.is_dir() else ()):
            refuse_existing(path, self._overwrite)
            if path.is_dir():
                raise ExistsError(f"{path} exists and is not a regular file")


def _start(draft: Path, outlines: Mapping[str, Outline], metadata: Mapping[str, str]) -> list[Piece]:
    """Write a file's header, and give the places of its tensors. The widest dtypes come first, so all are aligned."""
    entries: dict[str, object] = {_METADATA: metadata}
    spans, end = {}, 0
    for name, outline in sorted(outlines.items(), key=lambda item: -item[1].dtype.itemsize):
        spans[name] = (end, end := end + bytes_for(outline))
        entries[name] = {"dtype": _CODES[outline.dtype.name], "shape": outline.shape, "data_offsets": spans[name]}
    header = json.dumps(entries, separators=(",", ":")).encode()
    header += b" " * (-len(header) % LENGTH_BYTES)
    if len(header) > MAX_HEADER_BYTES:
        raise ConversionError(f"a header would be past safetensors' limit of {MAX_HEADER_BYTES:,} bytes")
    start = draft.write_bytes(len(header).to_bytes(LENGTH_BYTES, "little") + header)
    return [
        Piece(name, whole(outlines[name].shape), None, 0, str(draft), start + first, last - first)
        for name, (first, last) in spans.items()
    ]
