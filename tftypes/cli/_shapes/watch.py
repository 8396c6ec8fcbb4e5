"""`--watch`: check again whenever a file changes."""

import os
import sys
import time
from collections.abc import Callable
from typing import NoReturn

from tftypes._project.files import SUFFIXES
from tftypes._project.stamps import Stamps
from tftypes._text import escaped
from tftypes._types.errors import Error

_SECONDS_BETWEEN_LOOKS = 0.2
_CLEAR_SCREEN = "\x1b[H\x1b[2J"


class Watched:
    """What a run has read: files, and the folders in which it looked for them."""

    def __init__(self) -> None:
        self._stamps = Stamps()
        self._listings: dict[str, set[str]] = {}

    def add(self, paths: list[str]) -> None:
        self._stamps.add(paths)
        self._listings |= {path: _listing(path) for path in paths if path not in self._listings and os.path.isdir(path)}

    def has_changed(self) -> bool:
        """A new log or checkpoint in a folder is no change."""
        changed = self._stamps.changed()
        return any(path not in self._listings or self._listings[path] != _listing(path) for path in changed)

    def catch_up(self) -> None:
        self._stamps.changed()
        self._listings = {path: _listing(path) for path in self._listings}


def watch(check: Callable[[Watched], object]) -> NoReturn:
    """Only the first run may end it: later, a file may be gone or a setting wrong for just a moment."""
    watched = Watched()
    check(watched)
    while True:
        sys.stdout.flush()
        print("Waiting for a change; Ctrl-C ends it.", file=sys.stderr, flush=True)
        while not watched.has_changed():
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        time.sleep(_SECONDS_BETWEEN_LOOKS)  # An editor may save in several steps.
        watched.catch_up()
        if sys.stdout.isatty():
            print(_CLEAR_SCREEN, end="", flush=True)
        try:
            check(watched)
        except Error as error:
            print(f"tftypes shapes: {escaped(str(error))}", file=sys.stderr)


def _listing(folder: str) -> set[str]:
    try:
        with os.scandir(folder) as entries:
            return {
                one.name for one in entries if one.name.endswith(SUFFIXES) or (one.is_dir() and one.name[0] not in "._")
            }
    except OSError:
        return set()
