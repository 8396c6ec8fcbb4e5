"""Where a file or a folder is, on this machine or at a URL, and the way to a range of its bytes."""

import io
import os
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from tftypes._files.paths import leaves_folder, refuse_outside, stamp_of
from tftypes._text import quoted
from tftypes._types.errors import FormatError

_BUFFER_BYTES = 2**14
_MAX_NAME_BYTES = 255


class Location(ABC):
    """Its `str` is fit for messages, and has no password. `address` opens it again, from any folder."""

    name: str
    address: str

    @property
    @abstractmethod
    def parent(self) -> "Location": ...

    @property
    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def child(self, name: str) -> "Location": ...

    @abstractmethod
    def is_file(self) -> bool: ...

    @abstractmethod
    def is_folder(self) -> bool: ...

    @abstractmethod
    def names(self) -> list[str]:
        """What is in the folder, as far as it can be listed."""

    @abstractmethod
    def read_into(self, offset: int, buffer: Any) -> None:
        """Fill a buffer of bytes, or raise."""

    def beside(self, name: str) -> "Location":
        """A file that this one names, which must lie in its folder."""
        if leaves_folder(name) or not name.isprintable() or max(map(len, name.encode().split(b"/"))) > _MAX_NAME_BYTES:
            raise FormatError(f"{self}: {quoted(name)} does not name a file inside the model's folder")
        return self.parent.child(name)

    def read(self, offset: int, size: int) -> bytes:
        """Up to that many bytes."""
        content = bytearray(max(min(size, self.size - offset), 0))
        self.read_into(offset, content)
        return bytes(content)

    def stream(self, start: int = 0, size: int | None = None) -> BinaryIO:
        """The file, or a range of it, for a library that seeks. It holds nothing that needs closing."""
        return io.BufferedReader(_Window(self, start, self.size - start if size is None else size), _BUFFER_BYTES)


class Local(Location):
    """A file that is replaced after its first use is refused, since old offsets would give wrong values."""

    def __init__(self, path: str) -> None:
        self.given, self.path = path, Path(path).absolute()
        self.name, self.address = self.path.name, str(self.path)

    def __str__(self) -> str:
        return self.given

    @property
    def parent(self) -> "Local":
        return self._moved(os.path.dirname(self.given), self.path.parent)

    @property
    def size(self) -> int:
        return self._stamp[1]

    def child(self, name: str) -> "Local":
        return self._moved(os.path.join(self.given, name), self.path / name)

    def is_file(self) -> bool:
        return os.path.isfile(self.path)

    def is_folder(self) -> bool:
        return os.path.isdir(self.path)

    def names(self) -> list[str]:
        return sorted(os.listdir(self.path))

    def beside(self, name: str) -> Location:
        found = super().beside(name)
        try:
            refuse_outside(Path(found.address), self.path)
        except FormatError as error:
            raise FormatError(f"{self}: {error}") from None
        return found

    def read_into(self, offset: int, buffer: Any) -> None:
        with open(self.path, "rb") as file:
            if stamp_of(os.fstat(file.fileno())) != self._stamp:
                raise FormatError(f"{self} has changed since it was opened: open it again")
            file.seek(offset)
            if file.readinto(buffer) < len(buffer):
                raise FormatError(f"{self} is cut short")

    @cached_property
    def _stamp(self) -> tuple[int, ...]:
        return stamp_of(os.stat(self.path))

    @staticmethod
    def _moved(given: str, path: Path) -> "Local":
        """The working folder may have changed since the first path was given."""
        found = Local(str(path))
        found.given = given
        return found


class _Window(io.RawIOBase):
    def __init__(self, location: Location, start: int, size: int) -> None:
        self._location, self._start, self._size, self._at = location, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        at = offset + (0, self._at, self._size)[whence]
        if at < 0:
            raise OSError("a position before the start of the file")
        self._at = at
        return at

    def readinto(self, buffer: Any) -> int:
        wanted = memoryview(buffer)[: max(self._size - self._at, 0)]
        if wanted:
            self._location.read_into(self._start + self._at, wanted)
            self._at += len(wanted)
        return len(wanted)
