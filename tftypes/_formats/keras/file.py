"""Keras's files: a `.keras` archive or its folder, `.weights.h5` whole or in shards, and the legacy `.h5`."""

import json
import lzma
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from tftypes._formats.keras.config import Layer, interface_of, model_in, steps_of
from tftypes._formats.keras.hdf5 import MAX_EXPANSION, Contents, Span, contents_of
from tftypes._formats.keras.names import weight_names
from tftypes._formats.locations import Local, Location
from tftypes._formats.model_file import ONLY, Interface, ModelFile, Step, parsing
from tftypes._formats.tensors import Stored, Tensors
from tftypes._objects.graph.nodes import Node, UserObjectNode, VariableNode
from tftypes._renames import numbered
from tftypes._specs.shape import TensorShape
from tftypes._types.errors import FormatError
from tftypes._weights.base import CHUNK_BYTES
from tftypes._weights.coverage import Coverage
from tftypes._weights.errors import UnsupportedError
from tftypes._weights.work import Progress

MAX_JSON_BYTES = 2**26

_CONFIG, _METADATA, _WEIGHTS = "config.json", "metadata.json", "model.weights.h5"
_ASSETS = "assets/"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, struct.error)
# The end of a member's own header has the lengths of its name and of its extra field. Its data follows those.
_MEMBER_HEADER = struct.Struct("<26xHH")


class _Parts(NamedTuple):
    locations: list[Location]
    contents: Contents
    config: str | bytes | None
    metadata: Mapping[str, Any]


class KerasFile(ModelFile):
    """Weights with no archive around them. A tensor has the key under which Keras stores and finds it."""

    kind, noun = "keras", "Keras file"
    suffixes: ClassVar[tuple[str, ...]] = (".h5", ".hdf5", ".weights.json")

    @cached_property
    def weights(self) -> Tensors:
        parts = self._parts
        metadata = {key: str(value) for key, value in parts.metadata.items()}
        return Tensors(parts.locations, self._datasets, metadata)

    @cached_property
    def names(self) -> Mapping[str, str]:
        with parsing(self._config_label):
            settings = {folder: layer.settings for _, folder, layer in self._layers if not layer.layers}
        by_folder = defaultdict(list)
        for key in sorted(self._datasets, key=numbered):
            folder, is_weight, number = key.rpartition("/vars/")
            if is_weight and number.isdigit() and folder in self._layer_names:
                by_folder[folder].append(key)
        found: dict[str, str] = {}
        for folder, keys in by_folder.items():
            outlines = [self._datasets[key].outline for key in keys]
            own = weight_names(folder, self._layer_names[folder], settings.get(folder, {}), outlines)
            found |= {key: "/".join([*self._homes[key], name]) for key, name in zip(keys, own, strict=True)}
        return found

    @property
    def is_program(self) -> bool:
        return self._model is not None

    @cached_property
    def interfaces(self) -> Mapping[str, Interface]:
        with parsing(self._config_label):
            found = self._model and interface_of(self._model)
        return {} if found is None else {ONLY: found}

    @cached_property
    def steps(self) -> Sequence[Step]:
        with parsing(self._config_label):
            return () if self._model is None else steps_of(self._model)

    @cached_property
    def asset_sums(self) -> Mapping[str, int]:
        folder = self.location.parent
        if not (isinstance(folder, Local) and self.location.name.startswith("model.weights.")):
            return {}
        names = [path.relative_to(folder.path).as_posix() for path in folder.path.glob(f"{_ASSETS}**/*")]
        files = {name: self.location.beside(name) for name in names}
        return {name: zlib.crc32(file.read(0, file.size)) for name, file in files.items() if file.is_file()}

    @cached_property
    def _nodes(self) -> list[Node]:
        """The layers by their names, each with its weights under theirs."""
        kinds = {(): self._model.kind if self._model else "weights"} | {path: one.kind for path, _, one in self._layers}
        children: dict[tuple[str, ...], dict[str, int]] = {}
        nodes: list[Node] = []

        def children_of(path: tuple[str, ...]) -> dict[str, int]:
            if path not in children:
                if path:
                    attach(path[:-1], path[-1])
                children[path] = {}
                nodes.append(UserObjectNode(identifier=kinds.get(path, "object"), children=children[path]))
            return children[path]

        def attach(parent: tuple[str, ...], name: str) -> None:
            """Make the next node a child."""
            siblings = children_of(parent)
            siblings[name] = len(nodes)

        for path in kinds:
            children_of(path)
        for key, (shape, dtype) in sorted(self.weights.outlines.items(), key=lambda item: numbered(item[0])):
            attach(self._homes[key], self.label(key))
            nodes.append(VariableNode(dtype=dtype, shape=TensorShape(shape), name=self.names.get(key, key)))
        return nodes

    def describe(self) -> dict[str, Any]:
        from tftypes._formats.objects import listed_objects

        with parsing(self.path):
            return super().describe() | {"objects": listed_objects(self._nodes, {}, [])}

    def check_structure(self, progress: Progress | None = None) -> Coverage:
        _ = self.weights, self.interfaces, self.steps
        note = "checked the structure, and that the data is all there and can be read"
        return Coverage(unchecked=[one.name for one in self._parts.locations], notes=[note])

    @cached_property
    def _parts(self) -> _Parts:
        file, folder = self.location, self.location.parent
        shards = [file.beside(name) for name in _shard_names(file)] if file.name.endswith(".json") else []
        merged = Contents({}, {}, {})
        for shard in shards or [file]:
            if not shard.is_file():
                raise FormatError(f"{shard}: this shard is missing")
            contents = contents_of(Span(shard, 0, shard.size, str(shard)), is_shard=bool(shards))
            for ours, found in zip(merged, contents, strict=True):
                ours.update(found)  # type: ignore[attr-defined]
        if file.name.startswith("model.weights.") and all(folder.child(one).is_file() for one in (_CONFIG, _METADATA)):
            config, notes = folder.child(_CONFIG), folder.child(_METADATA)
            with parsing(notes):
                metadata = dict(json.loads(_json_text(notes)))
            return _Parts([file, *shards, config, notes], merged, _json_text(config), metadata)
        attributes = merged.attributes
        metadata = {key: attributes[key] for key in ("keras_version", "backend") if key in attributes}
        return _Parts([file, *shards], merged, attributes.get("model_config"), metadata)

    @property
    def _datasets(self) -> Mapping[str, Stored]:
        return self._parts.contents.datasets

    @property
    def _config_label(self) -> str:
        return f"{self.path}: the model's configuration"

    @cached_property
    def _model(self) -> Layer | None:
        config = self._parts.config
        with parsing(self._config_label):
            return None if config is None else model_in(config)

    @cached_property
    def _layers(self) -> list[tuple[tuple[str, ...], str | None, Layer]]:
        """Every layer that the configuration lists, with the names that lead to it, and the folder of its weights."""

        def below(layer: Layer, path: tuple[str, ...], start: str) -> Iterator[tuple[Any, ...]]:
            for inner in layer.layers:
                yield (*path, inner.name), inner.folder and start + inner.folder, inner
                yield from below(inner, (*path, inner.name), f"{start}{inner.folder}/")

        with parsing(self._config_label):
            return list(below(self._model, (), "")) if self._model else []

    @cached_property
    def _layer_names(self) -> dict[str, str]:
        """By folder. Where Keras noted none, the configuration tells."""
        return {folder: layer.name for _, folder, layer in self._layers if folder} | self._parts.contents.names

    @cached_property
    def _homes(self) -> dict[str, tuple[str, ...]]:
        """The names that lead to each tensor's layer."""
        names, homes = self._layer_names, {}
        for name in self._datasets:
            parts = name.split("/")
            folders = ("/".join(parts[:end]) for end in range(1, len(parts) - 1))
            homes[name] = tuple(names[folder] for folder in folders if folder in names)
        return homes


class _Legacy(KerasFile):
    """Keras 2's format, which names its tensors, as in `head/kernel`."""

    kind, noun = "keras_legacy", "legacy Keras file"

    @cached_property
    def names(self) -> Mapping[str, str]:
        return {key: key for key in self._datasets}

    @cached_property
    def _datasets(self) -> Mapping[str, Stored]:
        datasets = self._parts.contents.datasets
        short = {_short_name(path): one for path, one in datasets.items()}
        return short if len(short) == len(datasets) else datasets

    @cached_property
    def _homes(self) -> dict[str, tuple[str, ...]]:
        return {name: tuple(name.removeprefix("model_weights/").split("/")[:-1]) for name in self._datasets}


class _Archive(KerasFile):
    suffixes = (".keras",)
    has_file_checksums = True

    @cached_property
    def asset_sums(self) -> Mapping[str, int]:
        with self._opened() as archive:
            members = (one for one in archive.infolist() if one.filename.startswith(_ASSETS) and not one.is_dir())
            return {member.filename: member.CRC for member in members}

    def check_structure(self, progress: Progress | None = None) -> Coverage:
        found, done = Coverage(), 0
        with self._opened() as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            total = sum(member.file_size for member in members)
            self._refuse_bomb(total)
            for member in members:
                found.checked.append(member.filename)
                try:
                    with archive.open(member) as stream:
                        while chunk := stream.read(CHUNK_BYTES):
                            done += len(chunk)
                            if progress:
                                progress(done, total)
                except zipfile.BadZipFile as error:
                    cause = "does not match its checksum" if "CRC" in str(error) else f"is damaged: {error}"
                    found.problems.append(f"{self.path}: {member.filename} {cause}")
        if not found.problems:
            _ = self.weights, self.interfaces, self.steps
        return found

    @cached_property
    def _parts(self) -> _Parts:
        with self._opened() as archive:
            members = {member.filename: member for member in archive.infolist()}
            if "model.weights.npz" in members:
                raise UnsupportedError(f"{self.path} keeps its weights as npz: save it again with Keras's defaults")
            if absent := [name for name in (_CONFIG, _WEIGHTS) if name not in members]:
                raise FormatError(f"{self.path} is a zip archive, but not a whole Keras model: it has no {absent[0]}")
            if any(members[name].file_size > MAX_JSON_BYTES for name in members.keys() & {_CONFIG, _METADATA}):
                raise FormatError(f"{self.path} has JSON past the limit of {MAX_JSON_BYTES:,} bytes")
            metadata = dict(json.loads(archive.read(_METADATA))) if _METADATA in members else {}
            config, span = archive.read(_CONFIG), self._span_of(archive, members[_WEIGHTS])
        return _Parts([self.location], contents_of(span), config, metadata)

    @contextmanager
    def _opened(self) -> Iterator[zipfile.ZipFile]:
        with parsing(self.path, *_ZIP_ERRORS):
            stream = self.location.stream()
            if not zipfile.is_zipfile(stream):
                raise FormatError(f"{self.path} is cut short or damaged: the list at the end of its archive is missing")
            with zipfile.ZipFile(stream) as archive:
                yield archive

    def _span_of(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Span:
        """Keras stores its weights uncompressed, so they are read where they lie."""
        label = f"{self.path}: {member.filename}"
        with archive.open(member) as stream:  # This checks the member's own header.
            if member.compress_type == zipfile.ZIP_STORED:
                lengths = _MEMBER_HEADER.unpack(self.location.read(member.header_offset, _MEMBER_HEADER.size))
                start = member.header_offset + _MEMBER_HEADER.size + sum(lengths)
                return Span(self.location, start, member.file_size, label)
            self._refuse_bomb(member.file_size)
            self._scratch = tempfile.TemporaryDirectory(prefix="tftypes-keras-")
            with (unpacked := Path(self._scratch.name, _WEIGHTS)).open("wb") as copy:
                shutil.copyfileobj(stream, copy, CHUNK_BYTES)
        return Span(Local(str(unpacked)), 0, member.file_size, label)

    def _refuse_bomb(self, size: int) -> None:
        if size > self.location.size * MAX_EXPANSION:
            raise FormatError(f"{self.path} claims to unpack to over {MAX_EXPANSION:,} times its size")


def open_file(location: Location) -> KerasFile:
    head = location.read(0, 4)
    if head.startswith(b"PK") or (location.name.endswith(".keras") and head != b"\x89HDF"):
        return _Archive(location)
    file = KerasFile(location)
    paths = file._parts.contents.datasets
    if "keras_version" not in file._parts.contents.attributes and all("vars" in path.split("/") for path in paths):
        return file
    legacy = _Legacy(location)
    legacy._parts = file._parts
    return legacy


def _short_name(path: str) -> str:
    """`model_weights/head/sequential/head/kernel:0` is `head/kernel`."""
    layer, *rest = path.removeprefix("model_weights/").removesuffix(":0").split("/")
    return "/".join([layer, *(rest[rest.index(layer) + 1 :] if layer in rest[:-1] else rest)])


def _json_text(file: Location) -> bytes:
    if file.size > MAX_JSON_BYTES:
        raise FormatError(f"{file} is past the limit of {MAX_JSON_BYTES:,} bytes")
    return file.read(0, file.size)


def _shard_names(index: Location) -> list[str]:
    with parsing(index):
        places = json.loads(_json_text(index))["weight_map"].values()
        return sorted({str(name) for files in places for name in ([files] if isinstance(files, str) else files)})
