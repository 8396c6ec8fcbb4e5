"""Files at a URL, read a range at a time through fsspec."""

import importlib
import posixpath
import tempfile
import threading
import urllib.parse
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from tftypes._files.urls import WEB, url_label, url_parts
from tftypes._formats.locations import Location
from tftypes._frameworks.base import loaded
from tftypes._text import shortened
from tftypes._types.errors import AccessError, BadValueError, Error, FormatError

_WEB_OPTIONS = {"client_kwargs": {"trust_env": True}}  # The usual proxy variables apply.
_UNAUTHORIZED = 401
_NOT_FOUND = 404
_DROPPED = ("ClientPayloadError", "ServerDisconnectedError")


class Remote(Location):
    def __init__(self, url: str) -> None:
        self._parts = parts = url_parts(url, BadValueError)
        self._is_web = parts.scheme in WEB
        self.address = url
        name = posixpath.basename(parts.path.rstrip("/"))
        self.name = urllib.parse.unquote(name) if self._is_web else name
        self._lock = threading.Lock()

    def __str__(self) -> str:
        return url_label(self.address).rstrip("/")

    def __reduce__(self) -> tuple[Any, ...]:
        return Remote, (self.address,)

    @property
    def parent(self) -> "Remote":
        return self._at(self._parts.path.rstrip("/").rpartition("/")[0])

    @property
    def size(self) -> int:
        if self._info.get("size") is None:
            raise AccessError(f"cannot read {self}: {'its size is not told' if self._info else 'it does not exist'}")
        return int(self._info["size"])

    def child(self, name: str) -> "Remote":
        return self._at(f"{self._parts.path.rstrip('/')}/{urllib.parse.quote(name) if self._is_web else name}")

    def is_file(self) -> bool:
        return self._info.get("type") == "file" and not self._is_page

    def is_folder(self) -> bool:
        """A web server need not admit to a folder whose files it serves."""
        return not self.is_file() if self._is_web else self._info.get("type") == "directory"

    def names(self) -> list[str]:
        if self._is_web and not self._is_page:
            return []
        with self._failures():
            system, path = self._system
            found = system.ls(path.rstrip("/") + "/", detail=False)
        names = {posixpath.basename(one.rstrip("/")) for one in found}
        return sorted(map(urllib.parse.unquote, names) if self._is_web else names)

    def read_into(self, offset: int, buffer: Any) -> None:
        view = memoryview(buffer)
        with self._lock, self._failures():
            try:
                content = _read(self._file, offset, len(view))
            except ValueError:  # The server sends only whole files, as `python -m http.server` does.
                self._file = self._downloaded()
                content = _read(self._file, offset, len(view))
        if len(content) != len(view):
            raise FormatError(f"{self} is cut short, or has changed since it was opened")
        view[:] = content

    @property
    def _is_page(self) -> bool:
        return self._info.get("mimetype") == "text/html"

    @cached_property
    def _system(self) -> tuple[Any, str]:
        """fsspec's file system, and the path within it."""
        try:
            found = importlib.import_module("fsspec").url_to_fs(self.address, **_WEB_OPTIONS if self._is_web else {})
        except (ImportError, ValueError) as error:  # fsspec names the package that the scheme needs.
            raise AccessError(f"cannot read {self}: {self._cause(error)}") from None
        return found[0], found[1]

    @cached_property
    def _info(self) -> dict[str, Any]:
        """Empty if there is nothing at the URL."""
        with self._failures():
            system, path = self._system
            try:
                return dict(system.info(path))
            except FileNotFoundError as error:
                # Over HTTP, fsspec raises this for every failure.
                if self._is_web and error.__cause__ and getattr(error.__cause__, "status", None) != _NOT_FOUND:
                    raise error.__cause__ from None
                return {}

    @cached_property
    def _file(self) -> Any:
        system, path = self._system
        return system.open(path, "rb", cache_type="none", size=self.size)

    def _downloaded(self) -> Any:
        system, path = self._system
        self._scratch = tempfile.TemporaryDirectory(prefix="tftypes-download-")
        copy = posixpath.join(self._scratch.name, "file")
        system.get_file(path, copy)
        return open(copy, "rb")

    def _at(self, path: str) -> "Remote":
        """The query is kept, since it may be what grants access."""
        parts = self._parts
        return Remote(f"{parts.scheme}://{parts.netloc}{path}{'?' * bool(parts.query)}{parts.query}")

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except Error:
            raise
        except Exception as error:  # Each store's client has errors of its own.
            raise AccessError(f"cannot read {self}: {self._cause(error)}") from None

    def _cause(self, error: Exception) -> str:
        if isinstance(status := getattr(error, "status", None), int):
            return f"the server answered {status}" + ", so it wants a password or a token" * (status == _UNAUTHORIZED)
        if isinstance(error, (ConnectionResetError, *(loaded("aiohttp", name) for name in _DROPPED))):
            return "the connection was closed before the answer was complete"
        text = str(error) or type(error).__name__
        for secret in filter(None, (self._parts.query, self._parts.password)):
            text = text.replace(secret, "...")
        return shortened(text)


def _read(file: Any, offset: int, size: int) -> bytes:
    file.seek(offset)
    return bytes(file.read(size))
