"""The data files of a checkpoint that is being written, and what goes in them."""

from collections.abc import Iterable
from pathlib import Path

from tftypes._bundle.encoding import extend_crc, masked
from tftypes._bundle.index import Piece
from tftypes._bundle.ragged import encode_strings
from tftypes._bundle.streams import OpenFiles, Sink, Source
from tftypes._files.durable import sync
from tftypes._slices.boxes import Part, volume
from tftypes._types.errors import ConversionError
from tftypes._weights.arrays import Array
from tftypes._weights.base import CHUNK_BYTES


class Draft:
    """One file for each device that has work, in which places are set aside so that any worker can fill them."""

    def __init__(self, folder: Path, devices: Iterable[int]) -> None:
        self._shard_of = {device: shard for shard, device in enumerate(devices)}
        self.shards = [folder / f"shard-{shard}" for shard in range(len(self._shard_of) or 1)]
        self._paths = list(map(str, self.shards))
        self._ends = [0] * len(self.shards)
        self._gathered: dict[int, bytearray] = {}  # By shard, its last bytes, which are yet to be written.
        for path in self.shards:
            path.touch()

    def place(self, name: str, part: Part, itemsize: int) -> Piece:
        """Set aside room for elements of a fixed size."""
        return self._reserve(name, part, volume(part.box) * itemsize)

    def append_small(self, name: str, part: Part, content: bytes) -> Piece:
        """Gather elements of a fixed size, for `flush` to write with their neighbours."""
        shard = self._shard_of[part.device]
        offset, size = self._ends[shard], len(content)
        self._ends[shard] = offset + size
        if shard not in self._gathered:
            self.flush()
            self._gathered[shard] = bytearray()
        self._gathered[shard] += content
        if len(self._gathered[shard]) >= CHUNK_BYTES:
            self.flush()
        checksum = masked(extend_crc(0, content))
        return Piece._make((name, part.box, part.extents, shard, self._paths[shard], offset, size, checksum))

    def append_strings(self, name: str, part: Part, strings: Array) -> Piece:
        content, checksum = encode_strings([_as_bytes(name, item) for item in strings.ravel().tolist()])
        return self._append(self._reserve(name, part, len(content)), [content], checksum)

    def copy(self, piece: Piece, device: int, files: OpenFiles) -> Piece:
        """Write another checkpoint's piece as it is stored. It keeps its checksum, so any damage is still found."""
        place = self._reserve(piece.name, Part(device, piece.box, piece.extents), piece.size)
        return self._append(place, Source(piece, files).chunks(), piece.checksum)

    def sync(self) -> None:
        for path in self.shards:
            sync(path)

    def flush(self) -> None:
        """Write what `append_small` has gathered."""
        while self._gathered:
            shard, content = self._gathered.popitem()
            offset = self._ends[shard] - len(content)
            self._append(Piece("", (), None, shard, self._paths[shard], offset, len(content)), [content], 0)

    def _append(self, place: Piece, chunks: Iterable[bytes | bytearray | memoryview], checksum: int) -> Piece:
        with OpenFiles("r+") as files:
            sink = Sink(place, files)
            for chunk in chunks:
                sink.write(chunk)
        return place._replace(checksum=checksum)

    def _reserve(self, name: str, part: Part, size: int) -> Piece:
        self.flush()
        shard = self._shard_of[part.device]
        offset = self._ends[shard]
        self._ends[shard] += size
        return Piece(name, part.box, part.extents, shard, self._paths[shard], offset, size)


def _as_bytes(name: str, item: object) -> bytes:
    if isinstance(item, bytes):
        return item
    if not isinstance(item, str):
        raise ConversionError(f"tensor {name!r}: an object array must hold bytes or str, not {type(item).__name__}")
    try:
        return item.encode()
    except UnicodeEncodeError as error:
        raise ConversionError(f"tensor {name!r} holds text that has no UTF-8 form: {error}") from None
