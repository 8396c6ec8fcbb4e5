"""How commands print: lines, tables and JSON."""

import json
import math
import os
import sys
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from tftypes._text import escaped

_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "magenta": 35, "cyan": 36}


def styled(text: str, style: str) -> str:
    """Safe text in a colour, `bold` or `dim`, if the output is a terminal and `NO_COLOR` is not set."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not sys.stdout.isatty():
        return escaped(text)
    return f"\x1b[{_STYLES[style]}m{escaped(text)}\x1b[0m"


def print_line(text: object = "", style: str | None = None) -> None:
    """Print one line, safely."""
    write_lines([styled(str(text), style) if style else escaped(str(text))])


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], *, right: Collection[int] = (), indent: int = 0
) -> None:
    """Print safe, aligned columns that are never cut short. `right` lists the columns to align on the right."""
    cells = [[escaped(str(cell)) for cell in row] for row in ([headings, *rows] if headings else rows)]
    widths = [max(map(display_width, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        gaps = [" " * (width - display_width(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = [gaps[at] + cell if at in right else cell + gaps[at] for at, cell in enumerate(row)]
        lines.append(" " * indent + "  ".join(padded).rstrip())
    if headings:
        lines[0] = styled(lines[0], "bold")
    write_lines(lines)


def print_json(report: object) -> None:
    """Print a report as one JSON document, in ASCII."""
    write_lines([json.dumps(report, indent=2 if sys.stdout.isatty() else None, allow_nan=False)])


def json_number(value: float | None) -> float | str | None:
    """JSON has no infinity."""
    return "inf" if value == math.inf else value


def format_bytes(count: int) -> str:
    """Such as `512 B` or `1.5 GiB`."""
    power = min(max(count.bit_length() - 1, 0) // 10, 6)
    if count >= 1024**7:  # Only a damaged file claims it, and it may be past a float's range.
        return "over 1,024 EiB"
    return f"{count / 1024**power:.1f} {' KMGTPE'[power]}iB" if power else f"{count} B"


def display_width(text: str) -> int:
    """The columns that safe text takes on a terminal."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def write_lines(lines: Iterable[str]) -> None:
    """Print lines that are already safe."""
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write("".join(f"{line}\n" for line in lines).encode(encoding, "backslashreplace").decode(encoding))
