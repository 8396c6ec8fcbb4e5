"""Writing a file or a folder: all of it or none of it, and on the disk on return.

Work happens under a hidden name beside the target, and a rename publishes it.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from tftypes._files.access import inherit_access, inherit_access_throughout
from tftypes._files.durable import sync
from tftypes._files.paths import StrPath, local_path
from tftypes._files.scratch import scratch_folder
from tftypes._types.errors import ExistsError

_EXCHANGE = 2  # The same flag on Linux and macOS.


def refuse_existing(path: StrPath, overwrite: bool) -> None:
    """Raise if there is something at the path that may not be replaced."""
    if not overwrite and os.path.lexists(path):
        raise ExistsError(
            f"{os.fspath(path)} already exists; choose another path, or pass overwrite=True (--overwrite)"
        )


def write_file(path: StrPath, content: bytes, *, overwrite: bool = False) -> None:
    """`atomic_file`, for content that is at hand."""
    with atomic_file(path, overwrite=overwrite) as file:
        file.write(content)


@contextmanager
def atomic_file(path: StrPath, *, overwrite: bool = False) -> Iterator[BinaryIO]:
    """An open file that appears at the path when the block ends well. Missing folders are made."""
    refuse_existing(local_path(path, "a file"), overwrite)
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise ExistsError(f"{os.fspath(path)} exists and is not a regular file")
    with scratch_folder(target, path) as scratch:
        with open(scratch / "new", "xb") as file:
            yield file
        sync(scratch / "new")
        publish(scratch / "new", target, overwrite=overwrite)


@contextmanager
def atomic_folder(path: StrPath, *, overwrite: bool = False) -> Iterator[Path]:
    """An empty folder that appears at the path, with all that was put in it, when the block ends well.

    An empty folder at the path counts as nothing. With `overwrite`, whatever the old folder held is deleted.
    """
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_dir():
        raise ExistsError(f"{os.fspath(path)} exists and is not a folder")
    if _has_content(target):
        refuse_existing(path, overwrite)
    with scratch_folder(target, path) as scratch:
        new = scratch / "new"
        new.mkdir()
        yield new
        for written in [*new.rglob("*"), new]:
            if not written.is_symlink():
                sync(written)
        if target.exists():
            inherit_access_throughout(new, target)
        if _has_content(target):
            refuse_existing(path, overwrite)
            _replace_folder(new, target)
        else:
            with suppress(FileNotFoundError):
                target.rmdir()
            new.rename(target)
        sync(target.parent)


def publish(source: Path, target: Path, *, overwrite: bool) -> None:
    """Move a finished, synced file into place in one step, and make that last."""
    refuse_existing(target, overwrite)
    if overwrite:
        inherit_access([source], [target])
        os.replace(source, target)
    else:
        try:
            os.link(source, target)  # Unlike a rename, this fails if another writer got there first.
        except OSError:  # That, or the file system has no links.
            refuse_existing(target, overwrite)
            os.replace(source, target)
        source.unlink(missing_ok=True)
    sync(target.parent)


def _has_content(folder: Path) -> bool:
    return folder.is_dir() and any(folder.iterdir())


def _replace_folder(new: Path, target: Path) -> None:
    if _exchange(new, target):
        return
    # A kill between these two renames leaves the old folder whole, under a name that is easy to find.
    old = target.with_name(f"{target.name}.old-{os.urandom(4).hex()}")
    target.rename(old)
    try:
        new.rename(target)
    except BaseException:
        old.rename(target)
        raise
    sync(target.parent)
    shutil.rmtree(old)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders, given by absolute paths, in one step, where the system and the file system can."""
    if sys.platform == "win32":
        return False
    import ctypes

    system = ctypes.CDLL(None)
    swap = getattr(system, "renameat2", None) or getattr(system, "renameatx_np", None)
    return swap is not None and bool(swap(0, bytes(first), 0, bytes(second), _EXCHANGE) == 0)
