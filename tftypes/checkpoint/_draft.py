"""The data files of a checkpoint that is being written, and what goes in them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tftypes._files import sync
from tftypes._schema.dtypes import number_of_dtype
from tftypes._types.errors import ConversionError
from tftypes.checkpoint._arrays import Array
from tftypes.checkpoint._encoding import name_key
from tftypes.checkpoint._errors import RequestError
from tftypes.checkpoint._index import Piece
from tftypes.checkpoint._ragged import encode_strings
from tftypes.checkpoint._reader import OPAQUE_DTYPES
from tftypes.checkpoint._streams import OpenFiles, Sink
from tftypes.sharding import Layout, SavePlan, plan_save
from tftypes.sharding._boxes import volume
from tftypes.sharding._inputs import Outline, fitted_layouts
from tftypes.sharding._save_plan import Part

# The dtypes that TensorFlow can put together from slices. It reads any other only exactly as it was stored.
JOINABLE_DTYPES = frozenset({
    "bool", "int4", "int8", "int16", "int32", "int64", "uint4", "uint8", "qint8", "qint32", "quint8",
    "bfloat16", "float32", "float64", "complex64", "complex128",
})  # fmt: skip


def storage_plan(
    outlines: Mapping[str, Outline], layouts: Mapping[str, Any] | None, balance: bool, uneven: bool, slice_all: bool
) -> SavePlan:
    """The plan for a writer that has every tensor whole, and so need not slice what TensorFlow could not join."""
    fitted = fitted_layouts(outlines, layouts, uneven)
    for name, layout in fitted.items():
        dtype = outlines[name].dtype.name
        if dtype in OPAQUE_DTYPES or not (slice_all or dtype in JOINABLE_DTYPES):
            fitted[name] = Layout([None] * layout.rank, layout.mesh)
    return plan_save(outlines, fitted, balance=balance, uneven=uneven)


def check_storable(outlines: Mapping[str, Outline]) -> None:
    """Raise for a name or a dtype that cannot be saved."""
    for name, outline in outlines.items():
        try:
            is_key = isinstance(name, str) and name_key(name).decode("utf-8", "surrogateescape") == name
        except UnicodeEncodeError:
            is_key = False
        if not is_key or not name or name.startswith("\0"):
            raise RequestError(f"{name!r} cannot name a tensor: a name is text, not empty, and starts with no NUL")
        try:
            number_of_dtype(outline.dtype)
            if outline.dtype.name in OPAQUE_DTYPES:
                raise ConversionError(f"only TensorFlow can save a {outline.dtype}")
        except ConversionError as error:
            raise ConversionError(f"tensor {name!r}: {error}") from None


class Draft:
    """One file for each device that has work, in which places are set aside so that any worker can fill them."""

    def __init__(self, folder: Path, devices: Iterable[int]) -> None:
        self._shard_of = {device: shard for shard, device in enumerate(devices)}
        self.shards = [folder / f"shard-{shard}" for shard in range(len(self._shard_of) or 1)]
        self._paths = list(map(str, self.shards))
        self._ends = [0] * len(self.shards)
        for path in self.shards:
            path.touch()

    def place(self, name: str, part: Part, itemsize: int) -> Piece:
        """Set aside room for elements of a fixed size."""
        return self._reserve(name, part, volume(part.box) * itemsize)

    def append(self, name: str, part: Part, content: bytes, checksum: int) -> Piece:
        """Write elements that are already in their stored form."""
        piece = self._reserve(name, part, len(content))
        with OpenFiles("r+") as files:
            Sink(piece, files).write(content)
        return piece._replace(checksum=checksum)

    def append_strings(self, name: str, part: Part, strings: Array) -> Piece:
        return self.append(name, part, *encode_strings([_as_bytes(name, item) for item in strings.ravel().tolist()]))

    def sync(self) -> None:
        for path in self.shards:
            sync(path)

    def _reserve(self, name: str, part: Part, size: int) -> Piece:
        shard = self._shard_of[part.device]
        offset = self._ends[shard]
        self._ends[shard] += size
        return Piece(name, part.box, part.extents, shard, self._paths[shard], offset, size)


def _as_bytes(name: str, item: object) -> bytes:
    if isinstance(item, bytes):
        return item
    if not isinstance(item, str):
        raise ConversionError(f"tensor {name!r} holds a {type(item).__name__}; an object array must hold bytes or str")
    try:
        return item.encode()
    except UnicodeEncodeError as error:
        raise ConversionError(f"tensor {name!r} holds text that has no UTF-8 form: {error}") from None
