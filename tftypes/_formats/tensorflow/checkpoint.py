"""TensorFlow's checkpoints."""

import re
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

from tftypes._bundle.index import Index, Piece
from tftypes._bundle.keras_names import keras_names
from tftypes._bundle.paths import DATA_SUFFIX, STATE_FILE, data_path, find_prefix, read_state
from tftypes._bundle.reader import Bundle
from tftypes._bundle.streams import size_problems
from tftypes._files.markers import MODEL_FILES
from tftypes._formats.locations import Local, Location
from tftypes._formats.model_file import ModelFile
from tftypes._formats.tensorflow.mirror import Disk, Mirror
from tftypes._slices.boxes import Box
from tftypes._types.errors import NotFoundError
from tftypes._weights.arrays import Array
from tftypes._weights.coverage import Coverage
from tftypes._weights.work import Progress

VARIABLES = "variables/variables"


class CheckpointFile(ModelFile):
    kind, noun = "checkpoint", "TensorFlow checkpoint"

    def __init__(self, location: Location) -> None:
        super().__init__(location)
        self._disk = Disk()
        if isinstance(location, Local):
            self._prefix = find_prefix(location.given or ".")
        else:
            self._disk, self._prefix = _mirrored(location)

    @property
    def path(self) -> str:
        """A folder may hold other checkpoints too, so this is the one that is read."""
        return self._disk.shown(self._prefix)

    @property
    def address(self) -> str:
        return self._prefix if isinstance(self.location, Local) else self.location.address

    @cached_property
    def weights(self) -> Bundle:
        with self._disk.naming():
            return MirroredBundle(self._prefix, self._disk) if isinstance(self._disk, Mirror) else Bundle(self._prefix)

    @cached_property
    def names(self) -> Mapping[str, str]:
        return keras_names(self.weights)

    def check_structure(self, progress: Progress | None = None) -> Coverage:
        """The index is checked with the values."""
        _ = self.weights
        return Coverage()

    def check_values(self, progress: Progress | None = None, skip: Collection[str] = ()) -> Coverage:
        self._disk.fetch_all()
        found = super().check_values(progress, skip)
        found.problems = list(map(self._disk.shown, found.problems))
        return found

    def describe(self) -> dict[str, Any]:
        with self._disk.naming():
            index = self.weights.index
            tensors: dict[str, dict[str, Any]] = {}
            furthest: dict[int, Piece] = {}  # If a shard holds this one, it is long enough for all.
            for name in index.names():
                (shape, dtype), pieces = index.tensor(name)
                for piece in pieces:
                    last = furthest.setdefault(piece.shard, piece)
                    if piece.offset + piece.size > last.offset + last.size:
                        furthest[piece.shard] = piece
                tensors[name] = {
                    "dtype": dtype.name,
                    "shape": shape,
                    "bytes": sum(piece.size for piece in pieces),
                    "slices": [{"region": piece.box, "shard": piece.shard, "bytes": piece.size} for piece in pieces],
                }
        every_piece = (piece for name in tensors for piece in index.tensor(name)[1])
        problems = size_problems(every_piece) if size_problems(furthest.values()) else []
        return {
            "kind": self.kind,
            "prefix": self.path,
            "shards": index.shard_count,
            "bytes": sum(tensor["bytes"] for tensor in tensors.values()),
            "tensors": self._with_names(tensors),
            "problems": list(map(self._disk.shown, problems)),
        }


class MirroredBundle(Bundle):
    """Each piece is fetched when it is first read."""

    def __init__(self, prefix: str, mirror: Mirror) -> None:
        super().__init__(prefix)
        self.prefix, self._mirror = mirror.shown(prefix), mirror

    @property
    def files(self) -> list[Path]:
        return []

    def pieces_to_read(self, name: str, box: Box | None = None) -> list[Piece]:
        with self._mirror.naming():
            pieces = super().pieces_to_read(name, box)
        for piece in pieces:
            self._mirror.fetch(Path(piece.path), piece.offset, piece.size)
        return pieces

    def read(self, name: str, box: Box | None = None) -> Array:
        with self._mirror.naming():
            return super().read(name, box)


def mirror_checkpoint(mirror: Mirror, prefix: str) -> bool:
    """Copy the index, and reserve the data files. Gives whether there is a checkpoint."""
    if is_there := mirror.copy(f"{prefix}.index"):
        with mirror.naming():
            count = Index(str(mirror.path / prefix)).shard_count
        for shard in range(count):
            mirror.reserve(data_path(prefix, shard, count))
    return is_there


def _mirrored(location: Location) -> tuple[Mirror, str]:
    """A URL stands for a checkpoint in the same ways as a path does."""
    mirror, prefix = Mirror(location.parent), re.sub(rf"(\.index|\.meta|{DATA_SUFFIX})$", "", location.name)
    if location.name not in (STATE_FILE, *MODEL_FILES):
        if mirror_checkpoint(mirror, prefix):
            return mirror, str(mirror.path / prefix)
        mirror = Mirror(location)
    if not location.is_file() or location.name in (STATE_FILE, *MODEL_FILES):
        if mirror.copy(STATE_FILE):
            with mirror.naming():
                names = [PureWindowsPath(read_state(str(mirror.path / STATE_FILE)).model_checkpoint_path).name]
        else:
            listed = mirror.folder.names() if mirror.folder.is_folder() else []
            names = [name.removesuffix(".index") for name in listed if name.endswith(".index")]
        for prefix in [VARIABLES, *names * (len(names) == 1)]:
            if mirror_checkpoint(mirror, prefix):
                return mirror, str(mirror.path / prefix)
    raise NotFoundError(f"there is no model, and no single checkpoint, at {location}")
