"""Making what was written survive a crash of the machine."""

import errno
import os
import sys
from pathlib import Path

from tftypes._files.paths import StrPath
from tftypes._types.errors import AccessError


def make_folder(folder: Path) -> None:
    """Make a folder and its missing parents, durably."""
    missing = [path for path in (folder, *folder.parents) if not path.is_dir()]
    for path in reversed(missing):
        try:
            path.mkdir(exist_ok=True)
        except FileExistsError:  # To a caller, that would mean that the target has already been written.
            raise AccessError(f"{path} is in the way: it exists, and is not a folder") from None
        sync(path.parent)


def sync(path: StrPath) -> None:
    """Wait until a file's bytes, or a folder's names, are on the disk."""
    if sys.platform == "win32" and os.path.isdir(path):
        return  # Windows cannot open a folder.
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some network file systems cannot sync a folder.
            raise
    finally:
        os.close(descriptor)
