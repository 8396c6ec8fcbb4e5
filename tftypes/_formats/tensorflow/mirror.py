"""TensorFlow's formats are read from a disk. For a URL, a temporary folder gets just the parts that are needed."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tftypes._files.paths import leaves_folder
from tftypes._formats.locations import Location
from tftypes._types.errors import Error
from tftypes._weights.base import CHUNK_BYTES


class Disk:
    """Files that are on this machine already."""

    def fetch_all(self) -> None:
        """Make every file whole."""

    def shown(self, text: str) -> str:
        """Text about the files on the disk, as it should read to the user."""
        return text

    @contextmanager
    def naming(self) -> Iterator[None]:
        """Apply `shown` to any error."""
        try:
            yield
        except Error as error:
            error.args = (self.shown(str(error)),)
            raise


class Mirror(Disk):
    """Each file starts as a hole of the right size. The copy is removed with this object."""

    def __init__(self, folder: Location) -> None:
        self.folder = folder
        self._scratch = tempfile.TemporaryDirectory(prefix="tftypes-mirror-")
        self.path = Path(os.path.realpath(self._scratch.name))
        self._originals: dict[Path, Location] = {}
        self._fetched: set[tuple[Path, int, int]] = set()

    def reserve(self, name: str) -> bool:
        """Gives whether there is such a file."""
        path = self.path / name
        if path not in self._originals:
            if leaves_folder(name) or not (original := self.folder.child(name)).is_file():
                return False
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                file.truncate(original.size)
            self._originals[path] = original
        return True

    def copy(self, name: str) -> bool:
        """Gives whether there is such a file."""
        if is_there := self.reserve(name):
            self.fetch(self.path / name, 0, self._originals[self.path / name].size)
        return is_there

    def fetch(self, path: Path, offset: int, size: int) -> None:
        original = self._originals[path]
        if {(path, offset, size), (path, 0, original.size)}.isdisjoint(self._fetched):
            with path.open("r+b") as file:
                file.seek(offset)
                for at in range(offset, offset + size, CHUNK_BYTES):
                    file.write(original.read(at, min(CHUNK_BYTES, offset + size - at)))
            self._fetched.add((path, offset, size))

    def fetch_all(self) -> None:
        for path, original in self._originals.items():
            self.fetch(path, 0, original.size)

    def shown(self, text: str) -> str:
        return text.replace(str(self.path), str(self.folder))
