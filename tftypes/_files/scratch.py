"""Folders for work in progress. What a killed writer left beside its target is removed by the next one."""

import os
import re
import shutil
import stat
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tftypes._files.durable import make_folder
from tftypes._files.locks import locked
from tftypes._files.paths import StrPath

_KEPT_NAME_LENGTH = 48  # Of the target's name, so that the hidden name fits even if each character takes four bytes.
_SCRATCH = re.compile(r"(?s)(\..*\.writing-)[0-9a-f]{16}")
_LOCK = "lock"
_STALE_SECONDS = 24 * 3600


@contextmanager
def scratch_folder(target: Path, given: StrPath | None = None, *, is_shared: bool = False) -> Iterator[Path]:
    """A hidden folder beside the target, for the length of the block. Other users can enter it only if it is shared.

    The system's errors about anything in it name the target instead, as it was `given`.
    """
    make_folder(target.parent)
    _remove_abandoned(target)
    scratch = target.with_name(_scratch_stem(target) + os.urandom(8).hex())
    try:
        with ExitStack() as stack:
            while True:
                # On Windows, files would keep a private folder's rights after they have left it.
                scratch.mkdir(0o777 if is_shared or sys.platform == "win32" else 0o700)
                with suppress(FileNotFoundError):  # Until it is locked, another writer may take it for abandoned.
                    stack.enter_context(locked(scratch / _LOCK))
                    break
                scratch = target.with_name(_scratch_stem(target) + os.urandom(8).hex())
            yield scratch
    except OSError as error:
        if any(scratch.name in str(name) for name in (error.filename, error.filename2)):
            named = OSError(error.errno, error.strerror, os.fspath(given or target))
            raise named.with_traceback(error.__traceback__) from None
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def temporary_folder(purpose: str) -> Iterator[Path]:
    """A folder that only this user can enter, for the length of the block, for work that has no target."""
    import tempfile  # Slow to load, and most commands need none.

    with tempfile.TemporaryDirectory(prefix=f"tftypes-{purpose}-") as name:
        yield Path(name)


def _scratch_stem(target: Path) -> str:
    kept, rest = target.name[:_KEPT_NAME_LENGTH], target.name[_KEPT_NAME_LENGTH:]
    return f".{kept}{zlib.crc32(os.fsencode(rest)) or ''}.writing-"


def _remove_abandoned(target: Path) -> None:
    """Another target's scratch must also be stale, or each of many writers would try the locks of all the others."""
    stem = _scratch_stem(target)
    for match in filter(None, map(_SCRATCH.fullmatch, os.listdir(target.parent))):
        scratch = target.with_name(match[0])
        with suppress(OSError):
            status = scratch.lstat()
            if stat.S_ISDIR(status.st_mode) and (match[1] == stem or time.time() - status.st_mtime > _STALE_SECONDS):
                with locked(scratch / _LOCK, wait=False) as is_abandoned:
                    for path in scratch.iterdir() if is_abandoned else ():
                        if path.name != _LOCK:
                            shutil.rmtree(path) if path.is_dir() else path.unlink()
                if is_abandoned:
                    scratch.rmdir()  # Only now, since NFS keeps an open file's folder.
