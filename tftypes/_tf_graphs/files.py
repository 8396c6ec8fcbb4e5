"""Finding a model's file, telling what a file is, and parsing it."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.message import DecodeError

from tftypes._files.markers import CHUNKED, CHUNKED_FILE, LFS_POINTER, LFS_START, MODEL_FILES
from tftypes._files.paths import StrPath, local_path, stamp_of
from tftypes._schema import POOL, load
from tftypes._text import shortened
from tftypes._types.errors import FormatError, NotFoundError
from tftypes._weights.errors import UnsupportedError

MAX_FILE_BYTES = 2**31 - 1  # protobuf's own limit.

Kind = Literal["SavedModel", "GraphDef"]

_HEAD_BYTES = 65536
_TEXT_START = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|#[^\n]*\n)*+"
    rb"(?:(?P<model>saved_model_schema_version|meta_graphs)|node|library|versions?|debug_info)\s*[:{<]"
)
FOREIGN = {
    rb"\Z": "empty",
    LFS_START: LFS_POINTER,
    rb"(?s)....TFL3": "a TensorFlow Lite model",
    rb"\x89HDF": "an HDF5 file, as Keras's .h5 models are: load it with Keras and call `export`",
    rb"(?s)PK\x03\x04.{26}(?:metadata|config)\.json": "a .keras archive: load it with Keras and call `export`",
    rb"PK\x03\x04": "a zip archive",
    rb"\x1f\x8b|(?s:.{257})ustar[\0 ]": "a tar or gzip archive: unpack it first",
    rb"\x93NUMPY": "a numpy array",
    rb"\x80[\x02-\x05]": "a pickle",
    rb"\xff\xfe|\xfe\xff": "text in UTF-16: save it as UTF-8",
    rb"(?i)\s*<(?:!doctype|html)": "a web page",
}
_BY_SUFFIX = {
    ".onnx": "an ONNX model",
    ".safetensors": "a safetensors file",
    ".index": "a checkpoint's index",
    ".meta": "the graph of a TF1 checkpoint",
}
_BY_NAME = {"keras_metadata.pb": "Keras's notes on a model", "fingerprint.pb": "a model's fingerprint"}


class Parsed(NamedTuple):
    kind: Kind
    message: Any
    unread_types: frozenset[str] = frozenset()  # Of messages in a text file whose content had to be passed over.
    is_text: bool = False
    stamp: tuple[int, ...] = ()  # Of the file that was parsed, which another may have replaced since.


def locate(path: StrPath) -> Path:
    """The file that a path means: itself, the model in that folder, or the one in its highest numbered folder."""
    given = Path(local_path(path, "a model"))
    if given.is_file():
        return given
    if not given.is_dir():
        raise NotFoundError(f"{given} {'is not a regular file' if given.exists() else 'does not exist'}")
    if found := model_file_in(given):
        return found
    versions = [folder for folder in given.iterdir() if folder.name.isascii() and folder.name.isdigit()]
    for folder in given, *sorted(versions, key=lambda folder: (int(folder.name), folder.name), reverse=True):
        if found := model_file_in(folder):
            return found
        if (folder / CHUNKED_FILE).is_file():  # An older version must not stand in for it.
            raise UnsupportedError(f"{folder} holds {CHUNKED}")
    if (given / "model.weights.h5").exists():
        raise UnsupportedError(f"{given} is an unpacked .keras archive: load it with Keras and call `export`")
    near = sorted([*given.glob("*.pb"), *given.glob("*.pbtxt"), *given.glob("*/saved_model.pb*")])
    hint = next((f"; did you mean {file}?" for file in near if file.name not in _BY_NAME), "")
    raise NotFoundError(f"{given} holds no saved_model.pb or saved_model.pbtxt, nor a numbered folder that does{hint}")


def model_file_in(folder: Path) -> Path | None:
    return next((folder / name for name in MODEL_FILES if (folder / name).is_file()), None)


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Put the file's name before any complaint about its content."""
    try:
        yield
    except FormatError as error:
        raise type(error)(f"{source}: {error}") from None


def parse_file(file: Path) -> Parsed:
    with blaming(file), file.open("rb") as stream:
        _identify(stream.read(_HEAD_BYTES), file.name)  # Before reading all of what may be a huge foreign file.
        status = os.fstat(stream.fileno())
        if status.st_size > MAX_FILE_BYTES:
            raise FormatError(f"it is over the limit of {MAX_FILE_BYTES:,} bytes for a protobuf file")
        stream.seek(0)
        return parse(stream.read(), file.name)._replace(stamp=stamp_of(status))


def parse(content: bytes, name: str = "") -> Parsed:
    """A SavedModel or a GraphDef, binary or text. The content tells which: text is often saved as `.pb`."""
    kind, is_text = _identify(content[:_HEAD_BYTES], name)
    message = getattr(load("saved_model" if kind == "SavedModel" else "graph"), kind)()
    unread: frozenset[str] = frozenset()
    if is_text:
        unread = _parse_text(content, message, kind)
    else:
        try:
            message.ParseFromString(content)
        except (DecodeError, UnicodeDecodeError):
            raise FormatError(f"it starts like a {kind}, but is truncated or damaged") from None
    if not (message.meta_graphs if kind == "SavedModel" else message.node and message.node[0].op):
        raise FormatError(f"it starts like a {kind}, but holds no graph: it is truncated, or of another format")
    return Parsed(kind, message, unread, is_text)


def _identify(head: bytes, name: str) -> tuple[Kind, bool]:
    """The kind of message, and whether it is text."""
    if name.endswith(".cpb"):
        raise UnsupportedError(f"it is {CHUNKED}")
    if text := _TEXT_START.match(head):
        return "SavedModel" if text["model"] else "GraphDef", True
    what = next((what for pattern, what in FOREIGN.items() if re.match(pattern, head)), None)
    if what := what or _BY_NAME.get(name) or _BY_SUFFIX.get(Path(name).suffix):
        raise (UnsupportedError if head else FormatError)(f"not a SavedModel or a frozen graph; it is {what}")
    # The first byte is a field's tag: the schema's version or a graph in a SavedModel, and a node in a GraphDef.
    if head[0] in b"\x08\x12":
        return "SavedModel", False
    if head[0] == 0x0A:
        return "GraphDef", False
    error = FormatError if name in MODEL_FILES else UnsupportedError
    raise error("not a SavedModel or a frozen graph; it is damaged, or of a format that is not known")


def _parse_text(content: bytes, message: Any, kind: Kind) -> frozenset[str]:
    from google.protobuf import text_format

    types = _AnyTypes()
    pool: Any = types
    try:
        # A model's text is copied, never written anew, so a field from a later version is not lost. A graph's would be.
        lenient = kind == "SavedModel"
        text_format.Parse(content.decode("utf-8-sig"), message, allow_unknown_field=lenient, descriptor_pool=pool)
    except RecursionError:
        raise FormatError(f"this text {kind} is nested too deeply") from None
    except (text_format.Error, ValueError, TypeError, OverflowError) as error:
        raise FormatError(f"this text {kind} is truncated or damaged: {shortened(str(error))}") from None
    return frozenset(types.unread)


class _AnyTypes:
    """Finds the type of a message that a text file spells out inside an Any, without importing what the file names."""

    def __init__(self) -> None:
        from google.protobuf import wrappers_pb2  # noqa: F401  (It adds the most usual types to the default pool.)

        self.unread: set[str] = set()

    def FindMessageTypeByName(self, name: str) -> Any:
        for pool in POOL, descriptor_pool.Default():  # type: ignore[no-untyped-call, unused-ignore]
            try:
                return pool.FindMessageTypeByName(name)
            except KeyError:
                continue
        self.unread.add(name)
        package, _, short_name = name.rpartition(".")
        empty = descriptor_pb2.DescriptorProto(name=short_name)
        file = descriptor_pb2.FileDescriptorProto(name="unread", package=package or None, message_type=[empty])
        scratch: Any = descriptor_pool.DescriptorPool()
        return scratch.AddSerializedFile(file.SerializeToString()).message_types_by_name[short_name]
