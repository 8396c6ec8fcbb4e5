"""From what a user names as a model, to a file or folder on this machine."""

import importlib.resources
import io
import os
import re
import urllib.parse
import urllib.request
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, TypeAlias

from tftypes._files.markers import CHUNKED, CHUNKED_FILE
from tftypes._files.paths import StrPath, local_path
from tftypes._files.scratch import temporary_folder
from tftypes._files.urls import url_label, url_parts
from tftypes._text import escaped, listed, suggestion
from tftypes._types.errors import Error, FormatError
from tftypes.runners._archives import is_packed, leaves_folder, plain_name, unpack
from tftypes.runners._download import DEFAULT_TIMEOUT, SourceError, downloaded, verify

Source: TypeAlias = StrPath | bytes | bytearray | memoryview

_HEAD_BYTES = 1024
_OTHER_FORMATS = {
    rb'(?s)....\0\0\0\0\{\s*["}]': "a safetensors file, which holds weights and no model to run",
    rb"\x08\x01\x12": "a saved_model.pb alone: from_saved_model needs its whole folder, or an archive of that",
    rb"(?s)\x0a.{1,5}\x0a.{2,200}\x12": "probably a frozen graph, which from_graph_def runs",
}


class Kind(NamedTuple):
    """What is looked for in an archive when no member is named: the first file with the first ending that any has."""

    endings: tuple[str, ...]
    is_folder: bool = False  # The model is the folder that holds such a file.
    has_companions: bool = False  # It may name other files beside it.
    own_member: str = ""  # The model is itself a zip archive or a folder, which has this file at its top.


GRAPH_DEF = Kind((".pb", ".pbtxt"))
TFLITE = Kind((".tflite",))
ONNX = Kind((".onnx",), has_companions=True)
KERAS = Kind((".keras", ".h5"), own_member="config.json")
SAVED_MODEL = Kind(("/saved_model.pb", "/saved_model.pbtxt"), is_folder=True)


class Located(NamedTuple):
    """A model that can be read."""

    content: Path | IO[bytes]  # A folder is always a path.
    label: str  # For messages.
    name: str  # Short, for the stage. Empty if the source has none.
    scratch: ExitStack  # Removes what was unpacked. `pop_all` keeps that beyond the block.
    origin: Path | None = None  # The user's own file, if that is what `content` has open.

    def read(self) -> bytes:
        """The whole file."""
        if isinstance(self.content, Path):
            return self.content.read_bytes()
        self.content.seek(0)
        return self.content.read()


@contextmanager
def located(
    source: Source,
    kind: Kind,
    sha256: str | None = None,
    cache_dir: StrPath | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Iterator[Located]:
    """The model, downloaded, verified and unpacked as far as it needs, for the length of the block."""
    if sha256 is not None:
        sha256 = sha256.strip().lower() if isinstance(sha256, str) else ""
        if not re.fullmatch("[0-9a-f]{64}", sha256):
            raise Error("sha256 must be a string of 64 hexadecimal digits")
    if not isinstance(timeout, int | float) or not 0 < timeout < float("inf"):
        raise Error(f"timeout must be a positive number of seconds, not {timeout!r}")
    with ExitStack() as files, ExitStack() as scratch:
        if isinstance(source, bytes | bytearray | memoryview):
            model, member = Located(io.BytesIO(source), "the given data", "", scratch), ""
        else:
            place, member = _split(source)
            if re.match("(?i)https?://", place):
                file = files.enter_context(downloaded(place, sha256, cache_dir, timeout))
                model, sha256 = _named(file, url_label(place), scratch), None  # Verified on the way.
            else:
                model, member = _local(place, member, kind, scratch)
        if isinstance(model.content, Path) and model.content.is_dir():
            if sha256 is not None:
                raise Error(f"{model.label} is a folder, which has no SHA-256: pack it, or leave sha256 out")
            yield model
            return
        file = _open(model.content, files) if isinstance(model.content, Path) else model.content
        verify(file, sha256, model.label)
        if is_packed(file) and not (kind.own_member and not member and _is_own_zip(file, kind)):
            yield _unpacked(file, model, member, kind)
        elif member or kind.is_folder:
            file.seek(0)
            what = what_it_is(file.read(_HEAD_BYTES))
            raise FormatError(f"{model.label} is not a folder, a tar archive or a zip archive{what}")
        else:
            yield model._replace(content=file, origin=model.content if isinstance(model.content, Path) else None)


def what_it_is(content: bytes) -> str:
    """The end of a message about a file of the wrong format, if the format is a known one."""
    from tftypes._tf_graphs.files import FOREIGN

    head = content[:_HEAD_BYTES]
    known = (what for pattern, what in {**FOREIGN, **_OTHER_FORMATS}.items() if re.match(pattern, head))
    return next((f"; it is {what}" for what in known), "")


def _is_own_zip(file: IO[bytes], kind: Kind) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):  # Unpacking says what is wrong with it.
        return False
    return kind.own_member in names and not any(name.endswith(kind.endings[0]) for name in names)


def _named(content: Path | IO[bytes], place: str, scratch: ExitStack) -> Located:
    return Located(content, escaped(place), PurePosixPath(plain_name(place)).name, scratch)


def _open(path: Path, files: ExitStack) -> IO[bytes]:
    try:
        return files.enter_context(path.open("rb"))
    except OSError as error:
        raise SourceError(f"cannot read {escaped(str(path))}: {error.strerror}") from None


def _split(source: object) -> tuple[str, str]:
    """The place, and the member after `#`."""
    text = os.fspath(source) if isinstance(source, os.PathLike) else source
    if not isinstance(text, str) or not text:
        raise Error(f"a model's source is a path, a URI or bytes, not {'empty text' if text == '' else type(source)}")
    if _scheme(text):
        parts = url_parts(text.strip(), SourceError)
        if parts.scheme in ("file", "package") and "@" in parts.netloc:
            raise SourceError(f"a {parts.scheme}:// URI takes no user or password")
        place, _, member = text.strip().partition("#")
        member = urllib.parse.unquote(member)
    elif "#" in text and not os.path.exists(os.path.expanduser(text)):
        place, _, member = text.rpartition("#")
    else:
        place, member = text, ""
    if leaves_folder(member):
        raise SourceError(f"the member {member!r} would be outside its archive")
    return place, plain_name(member)


def _scheme(text: str) -> str:
    match = re.match(r"\s*([A-Za-z][\w+.-]+)://|\s*(file):/", text)
    return (match[1] or match[2]).lower() if match else ""


def _local(place: str, member: str, kind: Kind, scratch: ExitStack) -> tuple[Located, str]:
    """The file or folder, and the member that is still to be taken from it."""
    scheme = _scheme(place)
    if scheme == "file":
        parts = urllib.parse.urlsplit(place)
        if parts.netloc not in ("", "localhost"):
            raise SourceError(f"{escaped(place)} names the host {parts.netloc!r}: write file:///absolute/path")
        path = Path(urllib.request.url2pathname(parts.path))
    elif scheme == "package":
        path = _resource(place, scratch)
    elif scheme:
        raise SourceError(f"cannot read {scheme}://; use a path, file://, http://, https:// or package://")
    else:
        if re.match(r"(?i)https?:[/\\]", place):
            raise SourceError("a URL needs two slashes after its scheme: give it as a str, since Path drops one")
        path = Path(os.path.expanduser(local_path(place, "a model")))
    if member and os.path.isdir(path):
        path, place, member = path / member, f"{place}#{member}", ""
    if not os.path.exists(path):
        raise SourceError(f"{escaped(place)} does not exist")
    if kind.is_folder and f"/{path.name}" in kind.endings:
        path = path.parent
    if path.is_dir() and not (kind.is_folder or (kind.own_member and (path / kind.own_member).is_file())):
        path = _only_model(path, kind, escaped(place))
        place = os.path.join(place, path.name)
    return Located(path, escaped(place), os.path.basename(os.path.abspath(path)), scratch), member


def _only_model(folder: Path, kind: Kind, label: str) -> Path:
    """As for the commands, a folder stands for its one model."""
    refusal = f"{label} is a folder, not a {kind.endings[0]} file"
    if any(folder.glob("saved_model.pb*")):
        raise SourceError(f"{refusal}; it is a SavedModel, which from_saved_model runs")
    names = sorted(file.name for ending in kind.endings for file in folder.glob(f"[!.]*{ending}") if file.is_file())
    if len(names) != 1:
        raise SourceError(f"{refusal}, and it holds {f'several: {listed(names)}' if names else 'none'}")
    return folder / names[0]


def _resource(place: str, scratch: ExitStack) -> Path:
    package, _, inside = urllib.parse.unquote(place.partition("://")[2]).partition("/")
    if leaves_folder(inside) or not all(part.isidentifier() for part in package.split(".")):
        raise SourceError(f"{escaped(place)} is not of the form package://name.of.package/path/inside")
    try:
        resource = importlib.resources.files(package).joinpath(plain_name(inside))
    except (ModuleNotFoundError, TypeError) as error:
        raise SourceError(f"cannot read {escaped(place)}: {error}") from None
    if not (resource.is_file() or resource.is_dir()):
        raise SourceError(f"{escaped(place)} does not exist")
    try:
        return scratch.enter_context(importlib.resources.as_file(resource))
    except IsADirectoryError:  # Before Python 3.12.
        raise SourceError(f"{escaped(place)} is a folder in a zipped package: ship it as an archive") from None


def _unpacked(file: IO[bytes], archive: Located, member: str, kind: Kind) -> Located:
    folder = archive.scratch.enter_context(temporary_folder("archive"))
    endings = _endings(member, kind)
    needs_all = kind.is_folder or kind.has_companions
    names = unpack(file, folder, archive.label, lambda name: needs_all or f"/{name}".endswith(endings))
    if isinstance(names, Path):
        if member or kind.is_folder:
            raise FormatError(f"{archive.label} is one compressed file, not an archive")
        return archive._replace(content=names)
    chosen = PurePosixPath(_choose(names, member, kind, archive.label))
    if kind.is_folder:
        chosen = chosen.parent
    if not chosen.name:
        return archive._replace(content=folder)
    return Located(folder / chosen, f"{archive.label}#{escaped(str(chosen))}", chosen.name, archive.scratch)


def _endings(member: str, kind: Kind) -> tuple[str, ...]:
    """How the name of the file that is looked for may end, when a slash is put before it."""
    if not member:
        return kind.endings
    if kind.is_folder and not f"/{member}".endswith(kind.endings):
        return tuple(f"/{member}{ending}" for ending in kind.endings)
    return (f"/{member}",)


def _choose(names: list[str], member: str, kind: Kind, label: str) -> str:
    for ending in _endings(member, kind):
        matches = [name for name in names if f"/{name}".endswith(ending)]
        if member and ending[1:] in matches:
            return ending[1:]
        if member and len(matches) > 1:
            raise SourceError(f"#{escaped(member)} is ambiguous in {label}: it could be {listed(matches)}")
        if matches:
            return matches[0]
    if any(f"/{name}".endswith(f"/{CHUNKED_FILE}") for name in names):
        raise FormatError(f"{label} holds {CHUNKED}")
    if "model.weights.h5" in names:
        raise FormatError(f"{label} is a .keras archive, which from_keras runs")
    if not member and any(name.endswith("/data.pkl") for name in names):
        raise FormatError(f"{label} is a pickle, as torch.save writes: export the model with torch.onnx.export")
    wanted = repr(member) if member else f"{kind.endings[0].lstrip('/')} file"
    near = suggestion(member, [*names, *[name.rpartition("/")[2] for name in names]]) if member else ""
    raise SourceError(f"{label} holds no {wanted}; it holds {listed(names)}{near}")
