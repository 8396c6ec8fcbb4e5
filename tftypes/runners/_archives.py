"""Unpacking tar and zip archives that may be damaged or hostile."""

import bz2
import errno
import gzip
import lzma
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from tftypes._types.errors import FormatError

MAX_MEMBERS = 10_000
MAX_UNPACKED_BYTES = 8 << 30
# What a tar file may hold between two members, or after the last: headers, long names and padding.
MAX_TAR_HEADER_BYTES = 4 << 20

_CHUNK = 1 << 20
# Formats are told by how a file starts. A name can mislead, and a .tflite with metadata ends in a zip archive.
_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ\0": lzma.open}
# zipfile raises RuntimeError for a password or an unknown method; gzip and bz2 raise OSError for damage.
_FAILURES = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError)
_MACHINE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EACCES, errno.EMFILE, errno.EROFS)


def is_packed(file: IO[bytes]) -> bool:
    """Whether the file is an archive, or is compressed."""
    start = _start_of(file)
    return start.startswith((*_ZIP_STARTS, *_DECOMPRESSORS)) or _is_tar(start)


def unpack(file: IO[bytes], folder: Path, label: str, wanted: Callable[[str], bool]) -> list[str] | Path:
    """Check every member, and write the wanted ones under the folder.

    Gives the names of all the files, in order. For a lone compressed file, which has no name, gives where it now is.
    """
    unpacker = _Unpacker(folder, label, wanted)
    start = _start_of(file)
    try:
        if start.startswith(_ZIP_STARTS):
            return unpacker.zip(file)
        stream = next((opener(file) for magic, opener in _DECOMPRESSORS.items() if start.startswith(magic)), file)
        return unpacker.tar(stream) if _is_tar(_start_of(stream)) else unpacker.lone_file(stream)
    except (*_FAILURES, ValueError, OverflowError) as error:
        # A full disk is no fault of the archive.
        if isinstance(error, FormatError) or getattr(error, "errno", None) in _MACHINE_FAULTS:
            raise
        raise FormatError(f"{label} cannot be unpacked: {error}") from None


def plain_name(name: str) -> str:
    """A member's name with forward slashes, and without `./`."""
    return "/".join(part for part in re.split(r"[/\\]", name) if part not in ("", "."))


def leaves_folder(name: str) -> bool:
    """Whether the name could lead out of the folder that it is joined to, on any system."""
    parts = plain_name(name).split("/")
    return name.startswith(("/", "\\")) or any(part == ".." or re.match(r"[A-Za-z]:", part) for part in parts)


def _start_of(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(tarfile.BLOCKSIZE)
    file.seek(0)
    return start


def _is_tar(start: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(start, "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return False
    return True


class _Metered:
    """A stream that refuses to be read past its allowance."""

    def __init__(self, stream: IO[bytes], allowance: int, refusal: str) -> None:
        self.allowance = allowance
        self._stream = stream
        self._refusal = refusal
        self._position = 0

    def read(self, size: int = _CHUNK, /) -> bytes:
        data = self._stream.read(size)
        self._position += len(data)
        if self._position > self.allowance:
            raise FormatError(self._refusal)
        return data


class _Unpacker:
    """Writes regular files only, and makes their folders itself, so no member can redirect another."""

    def __init__(self, folder: Path, label: str, wanted: Callable[[str], bool]) -> None:
        self._folder = folder
        self._label = label
        self._wanted = wanted
        self._files: dict[str, None] = {}
        self._count = 0
        self._bytes = 0
        self._too_large = f"{label} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes"

    def zip(self, file: IO[bytes]) -> list[str]:
        with zipfile.ZipFile(file) as archive:
            members = [(one, self._admit(one.filename, one.file_size, _zip_kind(one))) for one in archive.infolist()]
            for member, target in members:
                if target is not None:
                    with archive.open(member) as content:
                        _write(content, target)
        return list(self._files)

    def tar(self, stream: IO[bytes]) -> list[str]:
        refusal = f"{self._label} has headers or padding past the limit of {MAX_TAR_HEADER_BYTES:,} bytes"
        metered: Any = _Metered(stream, MAX_TAR_HEADER_BYTES, refusal)
        with tarfile.open(fileobj=metered, mode="r|", bufsize=1 << 16) as archive:
            for member in archive:
                target = self._admit(member.name, member.size, _tar_kind(member))
                metered.allowance = member.offset_data + member.size + MAX_TAR_HEADER_BYTES
                if target is not None:
                    _write(archive.extractfile(member), target)
        while metered.read():  # The checksum comes last.
            pass
        return list(self._files)

    def lone_file(self, stream: IO[bytes]) -> Path:
        _write(_Metered(stream, MAX_UNPACKED_BYTES, self._too_large), self._folder / "model")
        return self._folder / "model"

    def _admit(self, written: str, size: int, kind: str) -> Path | None:
        """Where the member goes, or None if it is not wanted."""
        self._count += 1
        self._bytes += size
        if self._count > MAX_MEMBERS:
            raise FormatError(f"{self._label} has more than the limit of {MAX_MEMBERS:,} members")
        if self._bytes > MAX_UNPACKED_BYTES or size < 0:
            raise FormatError(self._too_large)
        if leaves_folder(written) or "\0" in written:
            raise FormatError(f"{self._label} is refused: its member {written!r} would leave the folder")
        if kind not in ("file", "folder"):
            raise FormatError(f"{self._label} is refused: its member {written!r} is a {kind}")
        name = plain_name(written)
        # macOS adds a `._model.pb` of attributes before each `model.pb`.
        if kind == "folder" or name.rpartition("/")[2].startswith("._"):
            return None
        self._files[name] = None
        return self._folder / name if self._wanted(name) else None


def _write(content: Any, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as file:
        shutil.copyfileobj(content, file, _CHUNK)


def _zip_kind(member: zipfile.ZipInfo) -> str:
    if stat.S_ISLNK(member.external_attr >> 16):
        return "link"
    return "folder" if member.filename.endswith(("/", "\\")) else "file"


def _tar_kind(member: tarfile.TarInfo) -> str:
    if member.issym() or member.islnk():
        return "link"
    return "file" if member.isreg() else "folder" if member.isdir() else "special file"
