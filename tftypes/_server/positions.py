"""Between the analyser's places, in the text that was checked, and the editor's positions, in the text as it is now."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple, TypeAlias

from lsprotocol import types

from tftypes._analysis.findings import Place
from tftypes._analysis.program.drafts import shared_length
from tftypes._server.documents import BOM, Document, Page, Units

# How much of a changed line must be left for it to count as the same one.
_LEAST_LIKENESS = 0.6
_MAX_LINES_COMPARED = 20


# What becomes of a position on a line that is being edited.
IfEdited: TypeAlias = Literal["lost", "at the end", "kept before the edit"]


class _Moves(NamedTuple):
    """Where the lines of the checked text are now."""

    kept: dict[int, int]
    edited: dict[int, int]  # Those that are still like what they were.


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

    def position(self, line: int, column: int, if_edited: IfEdited = "lost") -> tuple[str, types.Position] | None:
        """In which page, and where."""
        at, row = self._page_and_row(line)
        if at >= len(self.current.pages):
            return None
        page, moves = self.current.pages[at], self._moves.get(at)
        if moves and row not in moves.kept:
            if if_edited == "lost" or row not in moves.edited:
                return None
            before, row = self.checked.pages[at].lines[row].encode(errors="replace")[:column], moves.edited[row]
            if if_edited == "at the end":
                return page.uri, types.Position(row, self.units.count(page.lines[row].rstrip()))
            if not page.lines[row].encode(errors="replace").startswith(before):
                return None
        else:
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
    before, after = ([line.strip() for line in page.lines] for page in (old, new))
    # Most edits are in one spot, and the matcher is slow on all the rest.
    head = shared_length(before, after)
    tail = shared_length(before[head:][::-1], after[head:][::-1])
    rows = {row: row for row in range(head)} | {len(before) - up: len(after) - up for up in range(1, tail + 1)}
    matcher = SequenceMatcher(None, before[head : len(before) - tail], after[head : len(after) - tail])
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        ours, theirs = range(head + start, head + end), range(head + new_start, head + new_end)
        rows.update(zip(ours, theirs, strict=True) if kind == "equal" else _alike(before, ours, after, theirs))
    kept = {row: now for row, now in rows.items() if old.lines[row].rstrip() == new.lines[now].rstrip()}
    return _Moves(kept, {row: now for row, now in rows.items() if row not in kept})


def _alike(before: list[str], ours: range, after: list[str], theirs: range) -> Iterator[tuple[int, int]]:
    """Pair the changed lines of code, in order."""
    left = [row for row in theirs[:_MAX_LINES_COMPARED] if after[row][:1] not in ("", "#")]
    for row in ours[:_MAX_LINES_COMPARED]:
        likeness = {now: _likeness(before[row], after[now]) for now in left}
        if likeness and likeness[best := max(likeness, key=likeness.__getitem__)] >= _LEAST_LIKENESS:
            yield row, best
            left = left[left.index(best) + 1 :]


def _likeness(a: str, b: str) -> float:
    """The share of the shorter that stands at the start or the end of the longer. Typing changes a line in one spot."""
    head = shared_length(a, b)
    return (head + shared_length(a[head:][::-1], b[head:][::-1])) / (min(len(a), len(b)) or 1)
