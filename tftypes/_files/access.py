"""Who may read a new file: nobody who could not read the one that it replaces or copies."""

import os
import stat
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from tftypes._files.paths import StrPath

_OPEN_TO_OTHERS = stat.S_IRWXG | stat.S_IRWXO
_ACL = "system.posix_acl_access"


def inherit_access(files: Iterable[StrPath], replaced: Iterable[StrPath]) -> None:
    """Give new files the mode, owners and ACL of those that they replace: of the least open, if those differ."""
    statuses = {path: os.stat(path) for path in replaced if os.path.exists(path)}
    if not statuses:
        return
    strictest = min(statuses, key=lambda path: (statuses[path].st_mode & _OPEN_TO_OTHERS).bit_count())
    old = statuses[strictest]
    for file in files:
        mode = stat.S_IMODE(old.st_mode)
        if not _take_owners(file, old):  # What was granted to one group must not go to another.
            mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
        elif sys.platform == "linux":
            with suppress(OSError):
                os.setxattr(file, _ACL, os.getxattr(strictest, _ACL))
        if mode != stat.S_IMODE(os.stat(file).st_mode):
            os.chmod(file, mode)


def inherit_access_throughout(new: Path, old: Path, outer_files: Sequence[Path] = ()) -> None:
    """A file with a new name, such as one shard more, follows the old files nearest to it."""
    files = ([path for path in old.iterdir() if path.is_file()] if old.is_dir() else []) or outer_files
    newcomers = []
    for path in new.iterdir():
        if path.is_dir():
            inherit_access_throughout(path, old / path.name, files)
        elif (old / path.name).is_file():
            inherit_access([path], [old / path.name])
        else:
            newcomers.append(path)
    inherit_access(newcomers, files)
    if old.is_dir():
        inherit_access([new], [old])


def restrict_access(copies: Iterable[StrPath], originals: Iterable[StrPath]) -> None:
    """Take from copies whatever right an original denies to other users."""
    denied = 0
    for original in originals:
        with suppress(FileNotFoundError):
            denied |= ~os.stat(original).st_mode & _OPEN_TO_OTHERS
    for copy in copies:
        if (mode := stat.S_IMODE(os.stat(copy).st_mode)) & denied:
            with suppress(PermissionError):  # From a file system whose modes are fixed, such as FAT.
                os.chmod(copy, mode & ~denied)


def _take_owners(file: StrPath, old: os.stat_result) -> bool:
    """Gives whether the file now has the old group. Only root can give it the old user too."""
    new = os.stat(file)
    if sys.platform != "win32" and (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        for user in old.st_uid, -1:
            with suppress(OSError):
                os.chown(file, user, old.st_gid)
                return True
    return new.st_gid == old.st_gid
