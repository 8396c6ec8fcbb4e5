"""What an index says: each tensor's dtype and shape, and where its pieces lie. Nothing in it is taken on trust."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from tftypes._bundle.encoding import name_key, slice_key
from tftypes._bundle.listing import specs_of_entries
from tftypes._bundle.paths import data_path, index_path
from tftypes._bundle.table import encode_table, read_table
from tftypes._files.markers import LFS_POINTER, is_lfs_pointer
from tftypes._schema import load
from tftypes._schema.dtypes import dtype_from_number, number_of_dtype
from tftypes._sizes import shape_text
from tftypes._slices.boxes import UNCUT, Box, Extents, box_text, sizes_of, volume, whole
from tftypes._slices.mesh import MAX_DEVICES
from tftypes._slices.outlines import MAX_RANK, Outline
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._types.errors import FormatError
from tftypes._weights.base import unknown_tensor
from tftypes._weights.errors import UnsupportedError

MAX_SHARDS = MAX_DEVICES

_BUNDLE = load("bundle")
_SHAPE = load("tensor").TensorShapeProto
_VERSION = 1
_NOT_A_MESSAGE = (DecodeError, UnicodeDecodeError)


class Piece(NamedTuple):
    """The stored bytes of a whole tensor, or of one slice, which has extents."""

    name: str
    box: Box
    extents: Extents | None
    shard: int
    path: str
    offset: int
    size: int
    checksum: int = 0

    def damage(self, cause: str) -> FormatError:
        cause = f"this shard is {LFS_POINTER}" if is_lfs_pointer(self.path) else cause
        return FormatError(f"{self.path}: tensor {self.name!r}{f' {box_text(self.box)}' if self.box else ''}: {cause}")


class Index:
    """An index file in memory. An entry is parsed when it is asked for."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.path = index_path(prefix)
        with open(self.path, "rb") as file:
            try:
                self._keys, self._values = read_table(file)
                self.shard_count = _shard_count(self._record(b""))
            except FormatError as error:
                cause = f"it is {LFS_POINTER}" if is_lfs_pointer(self.path) else error
                raise type(error)(f"{self.path}: {cause}") from None
        self._first_named = bisect_left(self._keys, b"\1")  # Before it come the header and the slices.

    def _record(self, key: bytes) -> bytes | None:
        at = bisect_left(self._keys, key)
        return self._values[at] if at < len(self._keys) and self._keys[at] == key else None

    def names(self) -> list[str]:
        return [key.decode("utf-8", "surrogateescape") for key in self._keys[self._first_named :]]

    def specs(self) -> dict[str, TensorSpec]:
        names, entries = self.names(), self._values[self._first_named :]
        specs = specs_of_entries(entries)
        if specs is None:
            specs = list(map(self._spec, names, entries))
        return dict(zip(names, specs, strict=True))

    def _spec(self, name: str, record: bytes) -> TensorSpec:
        try:
            entry = _BUNDLE.BundleEntryProto.FromString(record)
            return TensorSpec(*_outline(entry.dtype, entry.shape))
        except (*_NOT_A_MESSAGE, FormatError) as error:
            raise self.damage(name, error) from None

    def tensor(self, name: str) -> tuple[Outline, list[Piece]]:
        """A tensor's dtype and shape, and its pieces, whose sizes fit their shapes."""
        try:
            record = self._record(name_key(name)) if isinstance(name, str) and name and name[0] != "\0" else None
        except UnicodeEncodeError:
            record = None
        if record is None:
            raise unknown_tensor(self.path, name, self.names())
        try:
            entry = _BUNDLE.BundleEntryProto.FromString(record)
            outline = _outline(entry.dtype, entry.shape)
            if entry.shape != _SHAPE.FromString(_BUNDLE.BundleEntryOutline.FromString(record).shape):
                raise FormatError("its entry has two shapes")
            if not entry.slices:
                return outline, [self._piece(name, outline, whole(outline.shape), None, entry)]
            pieces: dict[Extents | None, Piece] = {}
            for listed in entry.slices:
                piece = self._slice(name, outline, listed)
                if pieces.setdefault(piece.extents, piece) is not piece:
                    raise FormatError(f"its slices overlap at {box_text(piece.box)}, which is listed twice")
            return outline, list(pieces.values())
        except (*_NOT_A_MESSAGE, FormatError) as error:
            raise self.damage(name, error) from None

    def damage(self, name: str, cause: object) -> FormatError:
        cause = "its entry cannot be parsed" if isinstance(cause, _NOT_A_MESSAGE) else cause
        return FormatError(f"{self.path}: tensor {name!r}: {cause}")

    def _slice(self, name: str, outline: Outline, listed: Any) -> Piece:
        extents = tuple([(axis.start, axis.length if axis.HasField("length") else -1) for axis in listed.extent])
        if len(extents) != len(outline.shape):
            raise FormatError(f"it has rank {len(outline.shape)}, but a slice has rank {len(extents)}")
        axes = list(zip(extents, outline.shape, strict=True))
        box = tuple([(0, size) if extent == UNCUT else (extent[0], sum(extent)) for extent, size in axes])
        if not all(0 <= start <= stop <= size for (start, stop), size in zip(box, outline.shape, strict=True)):
            raise FormatError(f"the slice {box_text(box)} lies outside its shape {shape_text(outline.shape)}")
        record = self._record(slice_key(name, extents))
        if record is None:
            raise FormatError(f"the slice {box_text(box)} is listed, but has no entry")
        entry = _BUNDLE.BundleEntryProto.FromString(record)
        if _outline(entry.dtype, entry.shape) != (sizes_of(box), outline.dtype):
            raise FormatError(f"the slice {box_text(box)} is stored with another dtype or shape")
        return self._piece(name, outline, box, extents, entry)

    def _piece(self, name: str, outline: Outline, box: Box, extents: Extents | None, entry: Any) -> Piece:
        shard, offset, size = entry.shard_id, entry.offset, entry.size
        if not 0 <= shard < self.shard_count or offset < 0:
            raise FormatError(f"{box_text(box)} is said to be at byte {offset} of shard {shard}, which cannot be")
        itemsize = outline.dtype.itemsize
        # A string or a variant takes at least the one byte of its length.
        if size != volume(box) * itemsize if itemsize else size < volume(box):
            raise FormatError(f"{size:,} bytes cannot be the {outline.dtype} elements of {box_text(box)}")
        path = data_path(self.prefix, shard, self.shard_count)
        return Piece(name, box, extents, shard, path, offset, size, entry.crc32c)


def _shard_count(record: bytes | None) -> int:
    if record is None:
        raise FormatError("it has no header")
    try:
        header = _BUNDLE.BundleHeaderProto.FromString(record)
    except _NOT_A_MESSAGE:
        raise FormatError("its header cannot be parsed") from None
    if header.endianness:
        raise UnsupportedError("it was written on a big-endian machine, which is not supported")
    if header.version.min_consumer > _VERSION or _VERSION in header.version.bad_consumers:
        raise UnsupportedError(
            f"it is in version {header.version.producer} of the format; only {_VERSION} is supported"
        )
    if not 1 <= header.num_shards <= MAX_SHARDS:
        raise FormatError(f"its header counts {header.num_shards:,} shards, where 1 to {MAX_SHARDS:,} are possible")
    return int(header.num_shards)


def _outline(dtype: int, shape: Any) -> Outline:
    return Outline(_sizes(shape), dtype_from_number(dtype))


def _sizes(shape: Any) -> tuple[int, ...]:
    sizes = []
    for dim in shape.dim[: MAX_RANK + 1]:  # Without a slice, protobuf would end the loop with a costly IndexError.
        if (size := dim.size) < 0:
            raise FormatError("its shape is not fully known")
        sizes.append(size)
    if len(sizes) > MAX_RANK:
        raise FormatError(f"its rank is past the limit of {MAX_RANK}")
    if shape.unknown_rank:
        raise FormatError("its shape is not fully known")
    return tuple(sizes)


def encode_index(outlines: Mapping[str, Outline], pieces: Iterable[Piece], shard_count: int) -> bytes:
    """The index file for these pieces, byte for byte as TensorFlow writes it."""
    records = {
        b"": _BUNDLE.BundleHeaderProto(num_shards=shard_count, version={"producer": _VERSION}).SerializeToString()
    }
    alike: dict[tuple[str, Box], Any] = {}  # Filling in an entry again is quicker than making another.
    sliced: dict[str, Any] = {}
    for name, box, extents, shard, _, offset, size, checksum in pieces:
        shape, dtype = outlines[name]
        if (entry := alike.get((dtype.name, box))) is None:
            entry = alike[dtype.name, box] = _entry(number_of_dtype(dtype), sizes_of(box))
        entry.shard_id, entry.offset, entry.size, entry.crc32c = shard, offset, size, checksum
        records[name_key(name) if extents is None else slice_key(name, extents)] = entry.SerializeToString()
        if extents is not None:
            if name not in sliced:
                sliced[name] = _entry(entry.dtype, shape)
            listed = sliced[name].slices.add()
            for extent in extents:
                listed.extent.add(start=extent[0], length=None if extent == UNCUT else extent[1])
    records |= {name_key(name): entry.SerializeToString() for name, entry in sliced.items()}
    return encode_table([(key, records[key]) for key in sorted(records)])


def _entry(dtype: int, sizes: Iterable[int]) -> Any:
    entry = _BUNDLE.BundleEntryProto(dtype=dtype)
    entry.shape.SetInParent()
    for size in sizes:
        entry.shape.dim.add(size=size)
    return entry
