"""Bugs that people met. `# err` or `# warn` marks the line to report, and `# fix:` the edit that mends it."""

import re

import pytest

from tests.support import ROOT

CASES = sorted((ROOT / "tests" / "analysis" / "cases").glob("*.py"))
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)


@each_case
def test_a_case_gets_its_verdict(case, write, shapes):
    write({"case.py": case.read_text()})
    done = shapes("case.py")
    lines = enumerate(case.read_text().splitlines(), 1)
    marked = {(str(number), mark[1]) for number, line in lines if (mark := re.search(r"# (err|warn)$", line))}
    assert set(re.findall(r"^case.py:(\d+):\d+: (err|warn)", done.out, re.MULTILINE)) == marked != set()
    assert done.status == any(mark == "err" for _, mark in marked)


@each_case
def test_a_mended_case_is_clean_and_wholly_known(case, write, shapes):
    write({"case.py": re.sub(r"(?m)^( *).*  # fix: (.*)", r"\1\2", case.read_text())})
    done = shapes("case.py", "--error-on-warning")
    assert re.fullmatch(r"0 errors and 0 warnings in 1 file. Shapes are known for (\d+) of \1 tensor .*\n", done.out)
    assert done.status == 0
