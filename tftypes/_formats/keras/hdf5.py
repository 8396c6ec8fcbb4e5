"""The datasets and attributes of an HDF5 file, which may lie inside an archive. Nothing leads to another file."""

import importlib
import math
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

from tftypes._extras import require
from tftypes._formats.locations import Location
from tftypes._formats.model_file import parsing
from tftypes._formats.tensors import Extent, Stored, bytes_for
from tftypes._frameworks.numpy import NUMPY
from tftypes._sizes import shape_text
from tftypes._slices.boxes import Box, region_of, sizes_of
from tftypes._slices.outlines import Outline
from tftypes._types.dtype_table import ConcreteDType, concrete
from tftypes._types.errors import FormatError
from tftypes._weights.arrays import Array
from tftypes._weights.errors import UnsupportedError

# How many times its stored size compressed data may claim to be. Deflate reaches about a thousand.
MAX_EXPANSION = 2048

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_HEAD_BYTES = 128
_HEAP = b"GCOL\x01"
_HEAP_ENTRY = struct.Struct("<H6xQ")  # A number and a size. The heap's own header has its size in the same place.


class Span(NamedTuple):
    """The part of a file that is an HDF5 file. `label` stands for it in messages."""

    location: Location
    start: int
    size: int
    label: str

    @contextmanager
    def opened(self) -> Iterator[Any]:
        require("files", "reading Keras's weights", "h5py")
        h5py = importlib.import_module("h5py")
        if not self.location.read(self.start, _HEAD_BYTES).startswith(_SIGNATURE[: self.size]):
            raise FormatError(f"{self.label} is damaged, or is not an HDF5 file")
        stream = _Guarded(self.location.stream(self.start, self.size))
        with parsing(self.label, OSError, RuntimeError), h5py.File(stream, "r") as file:
            yield file


class _Guarded:
    """A stream that refuses a damaged heap of strings, over which the HDF5 library would loop for ever."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.seek, self.tell = stream.seek, stream.tell

    def read(self, size: int) -> bytes:
        start, content = self.tell(), self._stream.read(size)
        if content.startswith(_HEAP):
            self._check_heap(start)
            self.seek(start + len(content))
        return content.ljust(size, b"\0")

    def _check_heap(self, start: int) -> None:
        """Its entries must lead to its end. Number 0 is the free space, whose size counts its own header."""
        at, end = start + _HEAP_ENTRY.size, start + self._entry(start)[1]
        while at + _HEAP_ENTRY.size <= end:
            number, size = self._entry(at)
            at += _HEAP_ENTRY.size + size + -size % 8 if number else size
            if at > end or not (number or size):
                raise ValueError("its heap of strings is broken")

    def _entry(self, at: int) -> tuple[int, ...]:
        self.seek(at)
        return _HEAP_ENTRY.unpack(self._stream.read(_HEAP_ENTRY.size).ljust(_HEAP_ENTRY.size, b"\0"))


class Contents(NamedTuple):
    """`attributes` are those of the root. `names` has what Keras noted as the name of the layer in a group."""

    datasets: dict[str, Stored]
    attributes: dict[str, str]
    names: dict[str, str]


class _Dataset(NamedTuple):
    """One that only the library can read, since it is compressed, big-endian or made of strings."""

    outline: Outline
    size: int
    span: Span
    path: str

    def read(self, name: str, box: Box) -> Array:
        import numpy as np

        dtype = NUMPY.native_dtype(self.outline.dtype)
        with self.span.opened() as file:
            found = np.asarray(file[self.path][region_of(box)], object if dtype.kind == "O" else None)
        return (found.view(dtype) if found.dtype.kind == "V" else found.astype(dtype)).reshape(sizes_of(box))


def contents_of(span: Span, *, is_shard: bool = False) -> Contents:
    """This uses h5py's lower layer, which takes a third of the time."""
    h5py = importlib.import_module("h5py")
    with span.opened() as file:
        kinds: dict[bytes, int] = {}
        file.id.links.visit(lambda key, link: kinds.update({key: link.type}), info=True)
        found = Contents({}, _texts(file.attrs), {})
        for key, kind in kinds.items():
            path = key.decode()
            if kind != h5py.h5l.TYPE_HARD:
                raise FormatError(f"{span.label}: {path!r} is a link, which could lead outside the file")
            if isinstance(item := h5py.h5o.open(file.id, key), h5py.h5d.DatasetID):
                found.datasets[path] = _stored(span, path, item)
        folders = {path[: slash.end()] for path in found.datasets for slash in re.finditer("/", path)}
        groups = (key.decode() for key in kinds if key.endswith(b"/vars"))
        # Names are slow to read, so only those above a weight are. But that may be in another shard.
        for group in (group for group in groups if is_shard or group.removesuffix("vars") in folders):
            if isinstance(name := file[group].attrs.get("name"), str):
                found.names[group.removesuffix("/vars")] = name
    return found


def _texts(attributes: Any) -> dict[str, str]:
    values = {key: attributes[key] for key in attributes if attributes.get_id(key).shape == ()}
    texts = {key: value.decode() if isinstance(value, bytes) else value for key, value in values.items()}
    return {key: text for key, text in texts.items() if isinstance(text, str)}


def _stored(span: Span, path: str, dataset: Any) -> Stored:
    native, size, offset = dataset.dtype, dataset.get_storage_size(), dataset.get_offset()
    if _is_elsewhere(dataset.get_create_plist()):
        raise FormatError(f"{span.label}: {path!r} keeps its data in another file, which is not followed")
    outline = Outline(tuple(dataset.shape), _dtype(span, path, native))
    wanted = bytes_for(outline)
    if max(wanted, math.prod(outline.shape)) > size * MAX_EXPANSION:
        raise FormatError(f"{span.label}: {path!r} has the shape {shape_text(outline.shape)}, but only {size:,} bytes")
    if offset is None or size != wanted or native.str[0] == ">" or not outline.dtype.itemsize:
        return _Dataset(outline, size, span, path)
    if offset + size > span.size:
        raise FormatError(f"{span.label} is damaged: the data of {path!r} lies past its end")
    return Extent(outline, span.location, span.start + offset)


def _is_elsewhere(settings: Any) -> bool:
    return bool(settings.get_external_count() or settings.get_layout() == importlib.import_module("h5py").h5d.VIRTUAL)


def _dtype(span: Span, path: str, native: Any) -> ConcreteDType:
    if native.kind == "V" and native.itemsize == 2 and not native.names:  # HDF5 lacks it, and Keras stores it raw.
        return concrete("bfloat16")
    if native.kind in "SO" and importlib.import_module("h5py").check_string_dtype(native):
        return concrete("string")
    if native.kind not in "biufc":
        raise UnsupportedError(f"{span.label}: {path!r} has the dtype {native}, which is not that of a tensor")
    return concrete(native.name, native.itemsize)
