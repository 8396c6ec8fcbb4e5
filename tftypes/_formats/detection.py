"""Telling which format a path or a URL holds. A file's first bytes decide, and failing that its name."""

import glob
import re
from collections.abc import Callable

from tftypes._extras import require
from tftypes._files.markers import CHUNKED_FILE, LFS_POINTER, LFS_START, MODEL_FILES
from tftypes._files.paths import StrPath, local_path
from tftypes._formats.locations import Local, Location
from tftypes._formats.model_file import ModelFile
from tftypes._formats.safetensors import INDEX_SUFFIX
from tftypes._text import listed
from tftypes._types.errors import BadValueError, FormatError, NotFoundError
from tftypes._weights.errors import UnsupportedError

_CHECKPOINT, _SAVED_MODEL = "checkpoint", "saved_model"
_SAFETENSORS, _KERAS, _ONNX, _TFLITE = "safetensors", "keras", "onnx", "tflite"

_URL = re.compile(r"\s*[A-Za-z][A-Za-z0-9+.-]+://")
_FILE_URL = re.compile(r"(?i)\s*(?:file|local)://(?:localhost)?")
_HEAD_BYTES = 256
_BY_CONTENT = {
    rb"(?s)....\0\0\0\0\{\s*[\"}]": _SAFETENSORS,
    rb"\x89HDF|(?s:PK\x03\x04.{26})(?:metadata\.json|config\.json|model\.weights)": _KERAS,
    rb"(?s)....TFL3": _TFLITE,
}
_BY_SUFFIX = {
    ".safetensors": _SAFETENSORS, f".safetensors{INDEX_SUFFIX}": _SAFETENSORS,
    ".keras": _KERAS, ".h5": _KERAS, ".hdf5": _KERAS, ".weights.json": _KERAS,
    ".onnx": _ONNX, ".tflite": _TFLITE, ".pb": _SAVED_MODEL, ".pbtxt": _SAVED_MODEL, ".cpb": _SAVED_MODEL,
}  # fmt: skip
# In the order in which transformers and Keras look.
_USUAL_FILES = ("model.safetensors", f"model.safetensors{INDEX_SUFFIX}", "model.weights.h5", "model.weights.json")
_PART_OF_CHECKPOINT = re.compile(r"(?s).*\.(index|meta|data-\d+-of-\d+)|checkpoint")
_TRACES = (".data-*", ".meta", ".unmerged", "*.index", "*/*.index", "*/variables/variables.index")
_SHARD = re.compile(r"(?s).*(-\d+-of-\d+(\.\w+)?\.safetensors|_\d{5}\.weights\.h5)")
_PICKLE = re.compile(rb"(?s)\x80[\x02-\x05]|PK\x03\x04.{26}[^\0]*/data\.pkl")
_PICKLE_SUFFIXES = (".pt", ".pth", ".bin", ".ckpt", ".bin.index.json")
# Its version, from 3 on, and the tag of a later field. In that place a SavedModel has 1.
_ONNX_START = re.compile(rb"\x08[\x03-\x1f][\x12\x1a\x22\x28\x32\x3a]")
_TEXT_SUFFIXES = (".json", ".txt", ".md", ".py", ".yaml", ".yml")
_OTHER_SUFFIXES = (".pt", ".pth", ".bin", ".npz", ".npy", ".gguf", ".safetensor", ".pkl")


def open_model(path: StrPath, tags: str | None = None) -> ModelFile:
    """Whatever is there. `tags` chooses among the graphs of a SavedModel, and means nothing to other formats."""
    found, location = _detect(locate(path))
    if found != _SAVED_MODEL:
        return _opener(found)(location)
    from tftypes._formats.tensorflow.model import open_file

    return open_file(location if isinstance(location, Local) else _latest(location), tags)


def open_weights(path: StrPath) -> ModelFile:
    """The same, but a SavedModel stands for its checkpoint, and its graph is not read."""
    found, location = _detect(locate(path))
    return _opener(found)(_latest(location) if found == _SAVED_MODEL else location)


def _latest(model: Location) -> Location:
    """For a folder of numbered versions of a SavedModel, the highest."""
    return next(iter(_versions(model)), model) if model.is_folder() else model


def _opener(found: str) -> Callable[[Location], ModelFile]:
    if found == _SAFETENSORS:
        from tftypes._formats.safetensors.file import SafetensorsFile

        return SafetensorsFile
    if found == _KERAS:
        from tftypes._formats.keras.file import open_file

        return open_file
    if found == _ONNX:
        from tftypes._formats.onnx.file import OnnxFile

        return OnnxFile
    if found == _TFLITE:
        from tftypes._formats.tflite import LiteFile

        return LiteFile
    from tftypes._formats.tensorflow.checkpoint import CheckpointFile

    return CheckpointFile


def _detect(location: Location) -> tuple[str, Location]:
    """Whatever is not recognised is taken for a checkpoint, whose reader says what is missing."""
    if isinstance(location, Local) and _has(location.parent, f"{location.name}.index"):
        return _CHECKPOINT, location
    if location.is_file():
        return _format_of(location), location
    named = format_named(location.name)
    if named == _SAFETENSORS and _has(location.parent, location.name + INDEX_SUFFIX):
        return named, location.parent.child(location.name + INDEX_SUFFIX)
    if location.is_folder() and (found := _in_folder(location)):
        return found
    if named and not (isinstance(location, Local) and location.is_folder()):
        is_special = isinstance(location, Local) and location.path.exists()
        raise NotFoundError(f"{location} {'is not a regular file' if is_special else 'does not exist'}")
    if isinstance(location, Local) and not _has_traces(location):
        raise NotFoundError(f"{location} does not exist")
    return _CHECKPOINT, location


def _has_traces(location: Local) -> bool:
    """Whether it is there, or something is that the reader of checkpoints would explain or suggest."""
    if location.path.exists() or _PART_OF_CHECKPOINT.fullmatch(location.name):
        return True
    return any(glob.glob(glob.escape(location.address) + ending) for ending in _TRACES)


def _format_of(file: Location) -> str:
    if _PART_OF_CHECKPOINT.fullmatch(file.name):
        return _CHECKPOINT
    head, named = file.read(0, _HEAD_BYTES), format_named(file.name)
    if found := next((named for pattern, named in _BY_CONTENT.items() if re.match(pattern, head)), None):
        return found
    if _ONNX_START.match(head) and file.name not in MODEL_FILES:
        return _ONNX
    if named == _SAVED_MODEL:
        return named
    if _PICKLE.match(head) or file.name.endswith(_PICKLE_SUFFIXES[-1]):
        raise _refused_pickle(file)
    if named and (not head or head.startswith(LFS_START)):
        raise FormatError(f"{file} is {LFS_POINTER if head else 'empty'}")
    if named and re.match(rb"(?i)\s*<(?:!doctype|html)", head):
        raise FormatError(f"{file} is a web page, which was saved in place of the model")
    if not named and file.name.endswith(_TEXT_SUFFIXES):
        raise UnsupportedError(f"{file} is not a model, and not part of a checkpoint: give one of those, or its folder")
    return named or _CHECKPOINT


def _in_folder(folder: Location) -> tuple[str, Location] | None:
    if _holds_model(folder):
        return _SAVED_MODEL, folder
    names = folder.names()
    if any(name.endswith(".index") for name in names):
        return None
    if _has(folder, "variables/variables.index") or _versions(folder):
        return _SAVED_MODEL, folder
    usual = next((name for name in _USUAL_FILES if _has(folder, name)), None)
    if usual is None and _has(folder, "checkpoint"):
        return None
    models = [name for name in names if format_named(name) not in (None, _SAVED_MODEL) and not name.startswith(".")]
    whole = [usual] if usual else [name for name in models if not _SHARD.fullmatch(name) and _has(folder, name)]
    if len(whole) > 1:
        raise BadValueError(f"{folder} holds {len(whole)} models ({listed(whole)}); name one")
    if whole:
        return _format_of(file := folder.child(whole[0])), file
    if shards := list(filter(_SHARD.fullmatch, models)):
        raise NotFoundError(f"{folder} holds shards, such as {shards[0]}, but their index is missing")
    for file in (folder.child(name) for name in names if name.endswith(_PICKLE_SUFFIXES)):
        if file.is_file() and _PICKLE.match(file.read(0, _HEAD_BYTES)):
            raise _refused_pickle(file)
    return None


def _versions(folder: Location) -> list[Location]:
    if _holds_model(folder):
        return []
    numbers = sorted((name for name in folder.names() if name.isascii() and name.isdigit()), key=int, reverse=True)
    return [version for version in map(folder.child, numbers) if _holds_model(version)]


def _holds_model(folder: Location) -> bool:
    return any(_has(folder, name) for name in (*MODEL_FILES, CHUNKED_FILE))


def _has(folder: Location, name: str) -> bool:
    return folder.child(name).is_file()


def format_named(name: str) -> str | None:
    """The format of a file with such an ending."""
    return next((named for suffix, named in _BY_SUFFIX.items() if name.lower().endswith(suffix)), None)


def is_file_name(name: str) -> bool:
    """Whether its ending promises one file in some format, which a checkpoint's prefix would belie."""
    return bool(format_named(name)) or name.lower().endswith(_OTHER_SUFFIXES)


def misnaming(file: ModelFile) -> str | None:
    """What to say of a file whose name has the ending of another format."""
    name = file.location.name.lower()
    if not file.suffixes or name.endswith(file.suffixes) or not format_named(name):
        return None
    return (
        f"despite its name, its format is that of {file.suffixes[0]}, and a loader that goes by the name will refuse it"
    )


def _refused_pickle(file: Location) -> UnsupportedError:
    return UnsupportedError(
        f"{file} is a pickle, as torch.save writes, which could run code and so is not read; convert it with "
        "safetensors.torch.save_file(torch.load(PATH, weights_only=True), 'model.safetensors')"
    )


def locate(path: StrPath) -> Location:
    if isinstance(path, str) and (local := _FILE_URL.match(path)):
        from urllib.request import url2pathname

        path = url2pathname(path[local.end() :])
    if isinstance(path, str) and _URL.match(path):
        require("remote", "reading a URL")
        from tftypes._formats.remote import Remote

        return Remote(path.strip())
    return Local(local_path(path, "a checkpoint or a model"))
