"""The one progress bar. `tftypes shapes` has no extra and forks, so the bar needs no package and no thread."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tftypes._text import escaped

_BAR_WIDTH = 24
_SECONDS_BETWEEN_DRAWINGS = 0.1


@contextmanager
def progress(label: str, unit: str = "", *, quiet_seconds: float = 0) -> Iterator[Callable[[int, int], None]]:
    """A bar on stderr for the length of the block, if that is a terminal.

    Call what it gives with what is done and the total, or 0 for an unknown one. With a `unit`, it shows both counts.
    """
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from shutil import get_terminal_size  # Slow to load.

    shown, due = "", time.monotonic() + quiet_seconds

    def draw(line: str) -> None:
        nonlocal shown
        line = line[: get_terminal_size().columns - 1]  # A line that wraps could not be drawn over.
        print(f"\r{line:{len(shown)}}\r", end="", file=sys.stderr, flush=True)
        shown = line

    def update(done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_DRAWINGS
            bar = f"[{'#' * (_BAR_WIDTH * done // total):{_BAR_WIDTH}}] {100 * done // total}% " if total else ""
            counts = f"{done:,}{f' of {total:,}' * bool(total)} {unit}" if unit else ""
            draw(f"{escaped(label)} {bar}{counts}")

    if not quiet_seconds:
        draw(f"{escaped(label)}...")
    try:
        yield update
    finally:
        if shown:
            draw("")
