"""Weights that are each stored whole, as in every format but TensorFlow's. numpy is imported only to read values."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from tftypes._formats.locations import Local, Location
from tftypes._frameworks.numpy import NUMPY
from tftypes._slices.boxes import Box, runs, sizes_of, volume, whole
from tftypes._slices.outlines import MAX_RANK, Outline
from tftypes._types.errors import FormatError
from tftypes._weights.arrays import Array, allocate, bytes_of, view
from tftypes._weights.base import CHUNK_BYTES, Feed, Weights, unknown_tensor
from tftypes._weights.errors import UnsupportedError

_PACKED_BITS = {
    "int2": 2, "uint2": 2, "int4": 4, "uint4": 4, "float4_e2m1fn": 4, "float6_e2m3fn": 6, "float6_e3m2fn": 6,
}  # fmt: skip


class Stored(Protocol):
    """One tensor, in a form that can be sent to another process."""

    @property
    def outline(self) -> Outline: ...

    @property
    def size(self) -> int:
        """Its bytes in the file."""

    def read(self, name: str, box: Box) -> Array: ...


def is_packed(outline: Outline) -> bool:
    """Whether files keep its elements in less than a byte each."""
    return outline.dtype.name in _PACKED_BITS


def bytes_for(outline: Outline) -> int:
    return -(-math.prod(outline.shape) * _PACKED_BITS.get(outline.dtype.name, 8 * outline.dtype.itemsize) // 8)


class Extent(NamedTuple):
    """Little-endian elements in C order, from an offset on."""

    outline: Outline
    location: Location
    offset: int

    @property
    def size(self) -> int:
        return bytes_for(self.outline)

    def require_inside(self, name: str) -> None:
        if not 0 <= self.offset <= self.location.size - self.size:
            cause = f"it has {self.location.size:,} bytes, and tensor {name!r} runs to byte {self.offset + self.size:,}"
            raise FormatError(f"{self.location} is cut short: {cause}")

    def read(self, name: str, box: Box) -> Array:
        shape = self.outline.shape
        result = allocate(name, box, NUMPY.native_dtype(self.outline.dtype))
        for stretch in _stretches(shape, box, CHUNK_BYTES // result.itemsize):
            first = sum(start * math.prod(shape[axis + 1 :]) for axis, (start, _) in enumerate(stretch))
            part = tuple((max(a, c), min(b, d)) for (a, b), (c, d) in zip(stretch, box, strict=True))
            if part == stretch:
                self._fill(name, view(result, part, box), first)
            else:
                scratch = allocate(name, stretch, result.dtype)
                self._fill(name, scratch, first)
                view(result, part, box)[...] = view(scratch, part, stretch)
        return result

    def _fill(self, name: str, target: Array, first: int) -> None:
        """Read into a contiguous array, from the element with that number on."""
        import numpy as np

        bits = _PACKED_BITS.get(self.outline.dtype.name)
        if bits is None:
            self.location.read_into(self.offset + first * target.itemsize, bytes_of(target))
            return
        if 8 % bits:
            raise UnsupportedError(f"tensor {name!r} is a {self.outline.dtype}, whose values are not read")
        start, skipped = divmod(first, 8 // bits)
        packed = np.frombuffer(self.location.read(self.offset + start, -(-(skipped + target.size) * bits // 8)), "u1")
        codes = packed[:, None] >> np.arange(0, 8, bits, dtype="u1") & (1 << bits) - 1  # The first is the lowest.
        bytes_of(target)[:] = codes.reshape(-1)[skipped : skipped + target.size]


def _stretches(shape: tuple[int, ...], box: Box, most: int) -> Iterator[Box]:
    """Boxes of whole rows that cover the box, each one stretch of the file and of at most `most` elements."""
    if not volume(box):
        return
    if not shape:
        yield ()
        return
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= most)
    while axis + 1 < len(shape) and sizes_of(box)[axis] == 1:  # Of a single row, only a part need be read.
        axis += 1
    step, (start, stop) = most // math.prod(shape[axis + 1 :]), box[axis]
    for lead in itertools.product(*(range(*span) for span in box[:axis])):
        for at in range(start, stop, step):
            yield (*((index, index + 1) for index in lead), (at, min(at + step, stop)), *whole(shape[axis + 1 :]))


class Held(NamedTuple):
    """A value that came with the header, as anything of which numpy makes that array."""

    outline: Outline
    size: int
    value: Any

    def read(self, name: str, box: Box) -> Array:
        import numpy as np

        return view(np.asarray(self.value, NUMPY.native_dtype(self.outline.dtype)), box).copy()


class Tensors(Weights):
    """`locations` are the files, with the one that names the others first."""

    def __init__(
        self, locations: Sequence[Location], stored: Mapping[str, Stored], metadata: Mapping[str, str]
    ) -> None:
        self.locations, self.metadata = locations, metadata
        self._stored = dict(sorted(stored.items()))
        self.prefix = locations[0].address if isinstance(locations[0], Local) else str(locations[0])
        for name, one in stored.items():
            if len(one.outline.shape) > MAX_RANK or min(one.outline.shape, default=0) < 0:
                raise FormatError(f"{locations[0]}: tensor {name!r} has a negative size, or over {MAX_RANK} axes")
            if isinstance(one, Extent):
                one.require_inside(name)

    @property
    def files(self) -> list[Path]:
        return [one.path for one in self.locations if isinstance(one, Local)]

    @cached_property
    def outlines(self) -> Mapping[str, Outline]:
        return {name: one.outline for name, one in self._stored.items()}

    def stored_bytes(self, name: str) -> int:
        return self._find(name).size

    def read(self, name: str, box: Box | None = None) -> Array:
        stored = self._find(name)
        return stored.read(name, whole(stored.outline.shape) if box is None else box)

    def feed(self, name: str) -> Feed:
        return partial(_chunks, name, self._find(name))

    def _find(self, name: str) -> Stored:
        if name not in self._stored:
            raise unknown_tensor(str(self.locations[0]), name, self._stored)
        return self._stored[name]


def _chunks(name: str, stored: Stored) -> Iterator[tuple[Box, Array]]:
    shape, dtype = stored.outline
    for run in runs(whole(shape), CHUNK_BYTES // dtype.itemsize):
        yield run, stored.read(name, run).view(f"V{dtype.itemsize}")
