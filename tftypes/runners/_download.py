"""Fetching a file over HTTP, and the cache that keeps it."""

import base64
import hashlib
import http.client
import os
import ssl
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Any, cast

from tftypes._files.atomic import publish
from tftypes._files.durable import sync
from tftypes._files.paths import StrPath
from tftypes._files.scratch import scratch_folder
from tftypes._files.urls import url_label
from tftypes._progress import progress
from tftypes._types.errors import Error, FormatError

MAX_DOWNLOAD_BYTES = 8 << 30
DEFAULT_TIMEOUT = 60.0

_CHUNK = 1 << 18


class SourceError(Error, OSError):
    """A model cannot be found or downloaded."""

    __module__ = "tftypes.runners"


def sha256_of(file: IO[bytes]) -> str:
    """The file's SHA-256, in hexadecimal."""
    file.seek(0)
    return hashlib.file_digest(cast(BufferedIOBase, file), "sha256").hexdigest()


def verify(file: IO[bytes], sha256: str | None, label: str) -> None:
    """Raise unless the file has that SHA-256, if one is given."""
    if sha256 is not None and (actual := sha256_of(file)) != sha256:
        raise FormatError(f"the SHA-256 of {label} is {actual}, not {sha256}")


@contextmanager
def downloaded(url: str, sha256: str | None, cache_dir: StrPath | None, timeout: float) -> Iterator[IO[bytes]]:
    """The URL's content, from the cache if it is there. If the block finds it damaged, it leaves the cache."""
    entry = _cache_folder(cache_dir) / hashlib.sha256(url.encode(errors="surrogateescape")).hexdigest()
    with _cached(entry, sha256) or _fetch(url, entry, sha256, timeout) as file:
        try:
            yield file
        except FormatError:  # Such as an error page that came with status 200.
            file.close()  # Windows cannot remove an open file.
            with suppress(OSError):
                entry.unlink()
            raise


def _cache_folder(given: StrPath | None) -> Path:
    chosen = given or os.environ.get("TFTYPES_CACHE_DIR")
    return Path(chosen or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "tftypes")).expanduser()


def _cached(entry: Path, sha256: str | None) -> IO[bytes] | None:
    try:
        file = entry.open("rb")
    except OSError:
        return None
    if sha256 is None or sha256_of(file) == sha256:
        return file
    file.close()
    return None


@contextmanager
def _fetch(url: str, entry: Path, sha256: str | None, timeout: float) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        try:
            path = stack.enter_context(scratch_folder(entry)) / "download"
        except OSError as error:
            why = f"{error.strerror or error}; choose another folder with cache_dir or TFTYPES_CACHE_DIR"
            raise SourceError(f"cannot write to the cache {entry.parent}: {why}") from None
        with path.open("w+b") as file:
            is_whole = _receive(url, file, timeout)
            verify(file, sha256, url_label(url))
        if is_whole or sha256 is not None:
            sync(path)
            publish(path, entry, overwrite=True)
            path = entry
        with path.open("rb") as content:
            yield content


def _receive(url: str, file: IO[bytes], timeout: float) -> bool:
    """Write the response's body. False if the server marks its end only by hanging up, as a cut would too."""
    label = url_label(url)
    try:
        with _opener().open(_request(url), timeout=timeout) as response:
            total, received = response.length, 0
            with progress(label.rpartition("/")[2], "bytes") as update:
                while max(total or 0, received) <= MAX_DOWNLOAD_BYTES and (chunk := response.read1(_CHUNK)):
                    received += file.write(chunk)
                    update(received, total or 0)
    except (OSError, http.client.HTTPException, ValueError) as error:
        raise SourceError(f"cannot download {label}: {_cause(error, timeout)}") from None
    if max(total or 0, received) > MAX_DOWNLOAD_BYTES:
        raise SourceError(f"cannot download {label}: it is larger than the limit of {MAX_DOWNLOAD_BYTES:,} bytes")
    if total is not None and received != total:
        raise SourceError(f"cannot download {label}: the connection was cut after {received:,} of {total:,} bytes")
    return total is not None or bool(response.chunked)


def _request(url: str) -> urllib.request.Request:
    """A user and password move from the URL, where urllib takes them for part of the host, into a header."""
    parts = urllib.parse.urlsplit(url)
    user, _, host = parts.netloc.rpartition("@")
    bare = url.replace(parts.netloc, host, 1)
    request = urllib.request.Request(urllib.parse.quote(bare, safe="%/:=&?~+!$,;'@()*[]"))
    if user:
        token = base64.b64encode(urllib.parse.unquote_to_bytes(user if ":" in user else f"{user}:"))
        request.add_unredirected_header("Authorization", f"Basic {token.decode()}")
    return request


def _cause(error: Exception, timeout: float) -> str:
    if isinstance(error, urllib.error.HTTPError):
        error.close()
        return f"the server answered {error.code} {http.client.responses.get(error.code, '')}".rstrip()
    cause = error.reason if isinstance(error, urllib.error.URLError) else error
    if isinstance(cause, TimeoutError):
        return f"timed out after {timeout:g} seconds without data"
    if isinstance(cause, http.client.IncompleteRead):
        return "the connection was cut"
    if isinstance(cause, http.client.InvalidURL | ValueError) and not isinstance(cause, ssl.SSLError):
        return "its address, a redirect's or the proxy's is malformed"  # The error's own text would quote it.
    return "the reply is not HTTP" if type(cause) is http.client.BadStatusLine else str(cause)


class _SafeRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, req: Any, fp: Any, code: int, msg: str, headers: Any, newurl: str) -> Any:
        if urllib.parse.urlsplit(newurl).scheme not in ("https", req.type):
            fp.close()
            raise urllib.error.URLError(f"it redirects from {req.type} to {url_label(newurl)}")
        request: Any = super().redirect_request(req, fp, code, msg, headers, newurl)
        if "@" in urllib.parse.urlsplit(newurl).netloc:
            return _request(newurl)
        is_same_server = urllib.parse.urlsplit(newurl)[:2] == urllib.parse.urlsplit(req.full_url)[:2]
        if is_same_server and (credentials := req.get_header("Authorization")):
            request.add_unredirected_header("Authorization", credentials)
        return request


def _opener() -> urllib.request.OpenerDirector:
    # A context of our own, because some libraries switch verification off in the process's default.
    return urllib.request.build_opener(
        _SafeRedirects, urllib.request.HTTPSHandler(context=ssl.create_default_context())
    )
