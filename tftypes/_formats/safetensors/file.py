"""safetensors: one file, or shards with their index."""

import base64
import importlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from tftypes._files.markers import LFS_POINTER, LFS_START
from tftypes._files.scratch import temporary_folder
from tftypes._formats.locations import Local, Location
from tftypes._formats.model_file import ModelFile, parsing
from tftypes._formats.safetensors import INDEX_SUFFIX
from tftypes._formats.tensors import Extent, Held, Stored, Tensors
from tftypes._slices.outlines import Outline
from tftypes._text import listed
from tftypes._types.dtype_table import concrete
from tftypes._types.errors import FormatError
from tftypes._weights.coverage import Coverage
from tftypes._weights.errors import UnsupportedError
from tftypes._weights.work import Progress

MAX_HEADER_BYTES = 100_000_000  # The library's own limit, which serves for an index too.

LENGTH_BYTES = 8
# The format has no strings. One such as a checkpoint's object graph is kept in the metadata, under this and its name.
STRING_KEY = "tftypes.string:"
# What Keras calls a tensor is kept there too, under this and the tensor's key.
NAME_KEY = "tftypes.name:"
DTYPES = {
    "BOOL": "bool", "U8": "uint8", "I8": "int8", "U16": "uint16", "I16": "int16", "U32": "uint32", "I32": "int32",
    "U64": "uint64", "I64": "int64", "F16": "float16", "BF16": "bfloat16", "F32": "float32", "F64": "float64",
    "C64": "complex64", "F8_E5M2": "float8_e5m2", "F8_E4M3": "float8_e4m3fn", "F8_E8M0": "float8_e8m0fnu",
    "F8_E5M2FNUZ": "float8_e5m2fnuz", "F8_E4M3FNUZ": "float8_e4m3fnuz", "F4": "float4_e2m1fn",
    "F6_E2M3": "float6_e2m3fn", "F6_E3M2": "float6_e3m2fn",
}  # fmt: skip


class SafetensorsFile(ModelFile):
    kind, noun = "safetensors", "safetensors file"
    suffixes = (".safetensors", INDEX_SUFFIX)
    refuses_extra_weights = True

    @cached_property
    def weights(self) -> Tensors:
        weights, problems = self._read
        if problems:
            raise FormatError(problems[0])
        return weights

    @cached_property
    def names(self) -> Mapping[str, str]:
        weights = self._read[0]
        return {key: weights.metadata[NAME_KEY + key] for key in weights.outlines if NAME_KEY + key in weights.metadata}

    def describe(self) -> dict[str, Any]:
        report = super().describe()
        metadata = {key: text for key, text in report["metadata"].items() if not key.startswith(NAME_KEY)}
        return report | {"metadata": metadata}

    def check_structure(self, progress: Progress | None = None) -> Coverage:
        weights, problems = self._read
        names = [one.name for one in weights.locations]
        note = "checked the header, and that the data is all there and can be read"
        return Coverage(unchecked=names, problems=list(problems), notes=[note])

    def _listable(self) -> tuple[Tensors, list[str]]:
        return self._read

    @cached_property
    def _read(self) -> tuple[Tensors, list[str]]:
        """What is sound, and a line for each shard that is not."""
        index = self.location
        if not index.name.endswith(INDEX_SUFFIX):
            return Tensors([index], *_header(index)), []
        locations, problems = [index], []
        stored: dict[str, Stored] = {}
        metadata: dict[str, str] = {}
        for file, names in shards_in(index).items():
            try:
                shard = index.beside(file)
                if not shard.is_file():
                    raise FormatError(f"{shard}: this shard is missing")
                found, notes = _header(shard)
                if absent := [name for name in names if name not in found]:
                    raise FormatError(f"{shard} lacks {listed(absent)}, which the index says that it holds")
            except UnsupportedError:
                raise
            except FormatError as error:
                problems.append(str(error))
                continue
            locations.append(shard)
            stored = found | stored | {name: found[name] for name in names}
            metadata |= notes
        return Tensors(locations, stored, metadata), problems


def shards_in(index: Location) -> dict[str, list[str]]:
    """The names of the tensors in each file."""
    if index.size > MAX_HEADER_BYTES:
        raise FormatError(f"{index} is past the limit of {MAX_HEADER_BYTES:,} bytes for an index")
    with parsing(index):
        content = json.loads(index.read(0, index.size))
    places = content.get("weight_map") if isinstance(content, dict) else None
    if not isinstance(places, dict) or not all(isinstance(file, str) for file in places.values()):
        raise FormatError(f"{index} has no weight_map from tensors to files")
    shards: dict[str, list[str]] = {}
    for name, file in places.items():
        shards.setdefault(file, []).append(name)
    return dict(sorted(shards.items()))


def _header(file: Location) -> tuple[dict[str, Stored], dict[str, str]]:
    """The library checks that the tensors fill the file, one after another. We read their values ourselves: it gives
    numpy none of the narrow dtypes, and maps the file into memory."""
    library: Any = importlib.import_module("safetensors")
    offset = _data_start(file)
    stored: dict[str, Stored] = {}
    try:
        with _on_disk(file, offset) as path, library.safe_open(path, "numpy") as opened:
            metadata = dict(sorted((opened.metadata() or {}).items()))
            for name in opened.offset_keys():
                entry = opened.get_slice(name)
                if entry.get_dtype() not in DTYPES:
                    raise UnsupportedError(f"{file}: tensor {name!r} has the dtype {entry.get_dtype()}, which is new")
                outline = Outline(tuple(entry.get_shape()), concrete(DTYPES[entry.get_dtype()], 1))
                stored[name] = extent = Extent(outline, file, offset)
                offset += extent.size
    except library.SafetensorError as error:
        raise _refusal(file, str(error).removeprefix("Error while deserializing header: ")) from None
    with parsing(file):
        for key in [key for key in metadata if key.startswith(STRING_KEY)]:
            text = base64.b64decode(metadata.pop(key), validate=True)
            stored.setdefault(key.removeprefix(STRING_KEY), Held(Outline((), concrete("string")), len(text), text))
    return stored, metadata


def _data_start(file: Location) -> int:
    head = file.read(0, len(LFS_START))
    if head == LFS_START:
        raise FormatError(f"{file} is {LFS_POINTER}")
    start = LENGTH_BYTES + int.from_bytes(head[:LENGTH_BYTES], "little")
    if len(head) > LENGTH_BYTES and start - LENGTH_BYTES > MAX_HEADER_BYTES:
        raise FormatError(f"{file} is damaged, or is not safetensors: its header is past {MAX_HEADER_BYTES:,} bytes")
    if start > file.size:
        raise FormatError(f"{file} is cut short: it has {file.size:,} bytes, and ends inside its header")
    return start


@contextmanager
def _on_disk(file: Location, header_bytes: int) -> Iterator[str]:
    """The library reads only from a disk, so for a URL it gets the header and then a hole."""
    if isinstance(file, Local):
        yield file.address
        return
    with temporary_folder("header") as folder:
        with open(folder / "header", "wb") as copy:
            copy.write(file.read(0, header_bytes))
            copy.truncate(file.size)
        yield str(folder / "header")


def _refusal(file: Location, cause: str) -> FormatError:
    """The library has the same words for a file that is too short and for one that is too long."""
    if "unknown variant" in cause:
        cause = cause.partition(", expected")[0].replace("variant", "dtype")
    if "not fully covered" not in cause:
        return FormatError(f"{file} has a damaged header: {cause}")
    start = _data_start(file)
    entries: Mapping[str, Any] = json.loads(file.read(LENGTH_BYTES, start - LENGTH_BYTES))
    end = start + max((one["data_offsets"][1] for name, one in entries.items() if name != "__metadata__"), default=0)
    fault = "is cut short" if file.size < end else "has bytes after its last tensor"
    return FormatError(f"{file} {fault}: it has {file.size:,} bytes, and the data runs to byte {end:,}")
