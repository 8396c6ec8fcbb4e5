"""The models of the standard library against the real one. `oracle.spelled_out` explains `?` and `!` in a program."""

from pathlib import Path

import pytest

from tests.analysis.models.python.oracle import analysed, by_source, really, spelled_out

PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*.txt"))


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_gives_what_cpython_gives(program):
    source = spelled_out(program.read_text())
    assert by_source(source, analysed(source)) == by_source(source, really(source))
