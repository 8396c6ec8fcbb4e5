"""A lock between processes that write to one place."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl


@contextmanager
def locked(file: Path, *, wait: bool = True) -> Iterator[bool]:
    """Hold an advisory lock, which a kill releases. Gives False if it is taken or there are no locks.

    The file lasts as long as the lock. It must be a regular one, open for writing, for NFS to tell other hosts.
    """
    if sys.platform == "win32":
        yield False
        return
    while True:
        with ExitStack() as stack:
            descriptor = _open_lock(file)
            stack.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                is_held = True
            except OSError:
                is_held = False
            if is_held and not _is_at(descriptor, file):
                continue  # The last holder has removed it.
            try:
                yield is_held
            finally:
                if is_held or wait:
                    with suppress(OSError):
                        file.unlink()
            return


def _open_lock(file: Path) -> int:
    try:
        return os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
    except PermissionError:  # It is another user's.
        return os.open(file, os.O_RDONLY | os.O_CREAT, 0o666)


def _is_at(descriptor: int, file: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), file.stat())
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ESTALE):
            return False
        raise
