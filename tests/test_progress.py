"""The one progress bar."""

import io
import sys

import pytest

from tftypes._progress import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def drawn(monkeypatch, label, *arguments, counts=(), **options):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with progress(label, *arguments, **options) as update:
        for count in counts:
            update(*count)
    return [line for line in terminal.getvalue().split("\r") if line]


@pytest.mark.parametrize(
    ("unit", "count", "line"),
    [
        ("", (1, 4), "Work [######                  ] 25% "),
        ("files", (2000, 4000), "Work [############            ] 50% 2,000 of 4,000 files"),
        ("bytes", (7, 0), "Work 7 bytes"),
    ],
)
def test_it_is_drawn_and_then_erased(monkeypatch, unit, count, line):
    monkeypatch.setenv("COLUMNS", "80")
    assert drawn(monkeypatch, "Work", unit, counts=[count]) == ["Work...", line, " " * len(line)]


def test_short_work_shows_nothing(monkeypatch):
    assert drawn(monkeypatch, "Work", counts=[(1, 2)], quiet_seconds=1000) == []


def test_a_label_neither_drives_the_terminal_nor_wraps(monkeypatch):
    monkeypatch.setenv("COLUMNS", "12")
    assert drawn(monkeypatch, "\x1b[2J" + "long" * 9)[0] == "\\x1b[2Jlong"
