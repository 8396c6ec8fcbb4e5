"""Between the analyser's places, in the text that was checked, and the editor's positions, in the text as it is now."""

from difflib import SequenceMatcher
from typing import NamedTuple

from lsprotocol import types

from tftypes._analysis.findings import Place
from tftypes._analysis.program.drafts import shared_length
from tftypes._server.documents import BOM, Document, Page, Units


class _Moves(NamedTuple):
    """Where the lines of the checked text are now."""

    kept: dict[int, int]
    edited: dict[int, int]


class Positions:
    """The two documents differ while code is half typed. They have the same pages."""

    def __init__(self, checked: Document, current: Document, units: Units) -> None:
        self.checked, self.current, self.units = checked, current, units
        pairs = enumerate(zip(checked.pages, current.pages, strict=True))
        self._moves = {at: _moves(old, new) for at, (old, new) in pairs if old.text != new.text}

    @property
    def is_exact(self) -> bool:
        return not self._moves

    def location(self, place: Place) -> types.Location | None:
        """None if its first or last line has been changed."""
        start, end = self.position(place.line, place.column), self.position(place.end_line, place.end_column)
        if start is None or end is None:
            return None
        return types.Location(start[0], types.Range(start[1], end[1]))

    def position(self, line: int, column: int, *, is_lenient: bool = False) -> tuple[str, types.Position] | None:
        """In which page, and where. With `is_lenient`, anything on a line that is being edited is at its end."""
        at, row = self._page_and_row(line)
        if at >= len(self.current.pages):
            return None
        page, moves = self.current.pages[at], self._moves.get(at)
        if moves and row not in moves.kept:
            if not (is_lenient and row in moves.edited):
                return None
            row = moves.edited[row]
            return page.uri, types.Position(row, self.units.count(page.lines[row].rstrip()))
        row = moves.kept[row] if moves else min(row, len(page.lines) - 1)
        text = page.lines[row].rstrip("\r\n")
        if not text.isascii():
            column += len(BOM.encode()) * (row == 0 and text.startswith(BOM))
            text = text.encode(errors="replace")[:column].decode(errors="ignore")
        return page.uri, types.Position(row, self.units.count(text[:column]))

    def line_and_column(self, uri: str, position: types.Position) -> tuple[int, int] | None:
        at = next((at for at, page in enumerate(self.current.pages) if page.uri == uri), None)
        if at is None:
            return None
        row: int | None = position.line
        if moves := self._moves.get(at):
            row = next((old for old, new in moves.kept.items() if new == position.line), None)
        lines, notebook = self.checked.pages[at].lines, self.checked.notebook
        if row is None or row >= len(lines):
            return None
        before = self.units.prefix(lines[row], position.character).removeprefix(BOM)
        return row + 1 + (notebook.starts[at] if notebook else 0), len(before.encode(errors="replace"))

    def _page_and_row(self, line: int) -> tuple[int, int]:
        at, line = self.checked.notebook.locate(line) if self.checked.notebook else (0, line)
        return at, line - 1


def _moves(old: Page, new: Page) -> _Moves:
    before, after = ([line.rstrip() for line in page.lines] for page in (old, new))
    # Most edits are in one spot, and the matcher is slow on all the rest.
    head = shared_length(before, after)
    tail = shared_length(before[head:][::-1], after[head:][::-1])
    kept = {row: row for row in range(head)} | {len(before) - up: len(after) - up for up in range(1, tail + 1)}
    edited: dict[int, int] = {}
    matcher = SequenceMatcher(None, before[head : len(before) - tail], after[head : len(after) - tail])
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        rows = zip(range(head + start, head + end), range(head + new_start, head + new_end), strict=False)
        (kept if kind == "equal" else edited).update(rows)
    return _Moves(kept, edited)
