"""Fetching a file over HTTP with fsspec, and the cache that keeps it."""

import hashlib
import http.client
import os
import ssl
import urllib.parse
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Any, cast

from tftypes._extras import require
from tftypes._files.atomic import publish
from tftypes._files.durable import sync
from tftypes._files.paths import StrPath
from tftypes._files.scratch import scratch_folder
from tftypes._files.urls import url_label
from tftypes._progress import progress
from tftypes._types.errors import Error, FormatError

MAX_DOWNLOAD_BYTES = 8 << 30
DEFAULT_TIMEOUT = 60.0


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
    require("remote", "downloading a model")
    import aiohttp
    from fsspec.callbacks import Callback  # type: ignore[import-untyped]
    from fsspec.implementations.http import HTTPFileSystem  # type: ignore[import-untyped]

    label, headers = url_label(url), {}

    async def note_headers(session: Any, context: Any, end: Any) -> None:
        headers.update({name.lower(): value for name, value in end.response.headers.items()})

    def meter(size: int | None, value: int) -> None:
        if max(size or 0, value) > MAX_DOWNLOAD_BYTES:
            raise OSError(f"it is larger than the limit of {MAX_DOWNLOAD_BYTES:,} bytes")
        if value:
            update(value, size or 0)

    trace = aiohttp.TraceConfig()
    trace.on_request_end.append(note_headers)
    trace.on_request_redirect.append(_refuse_plain_redirect)
    client = {
        "trust_env": True,
        "auto_decompress": False,  # The hash is that of the file as it is stored.
        "headers": {"Accept-Encoding": "identity"},
        "timeout": aiohttp.ClientTimeout(sock_connect=timeout, sock_read=timeout),
        "trace_configs": [trace],
    }
    # A context of our own, because aiohttp reads SSL_CERT_FILE only once.
    system = HTTPFileSystem(client_kwargs=client, ssl=ssl.create_default_context(), skip_instance_cache=True)
    try:
        with progress(label.rpartition("/")[2], "bytes") as update:
            system.get_file(url, file, callback=Callback(hooks={"meter": meter}))
    except (OSError, ValueError, aiohttp.ClientError) as error:
        raise SourceError(f"cannot download {label}: {_cause(error, timeout)}") from None
    return "content-length" in headers or headers.get("transfer-encoding") == "chunked"


async def _refuse_plain_redirect(session: Any, context: Any, redirect: Any) -> None:
    target = urllib.parse.urljoin(str(redirect.url), redirect.response.headers.get("Location", ""))
    if urllib.parse.urlsplit(target).scheme not in ("https", redirect.url.scheme):
        redirect.response.close()
        raise OSError(f"it redirects from {redirect.url.scheme} to {url_label(target)}")


def _cause(error: Exception, timeout: float) -> str:
    import aiohttp

    if status := 404 if isinstance(error, FileNotFoundError) else getattr(error, "status", None):
        return f"the server answered {status} {http.client.responses.get(status, '')}".rstrip()
    if isinstance(error, TimeoutError):
        return f"timed out after {timeout:g} seconds without data"
    if isinstance(error, aiohttp.ClientPayloadError):
        return "the connection was cut"
    if isinstance(error, ValueError) and not isinstance(error, ssl.SSLError):
        return "its address, a redirect's or the proxy's is malformed"  # The error's own text would quote it.
    return str(error)
