"""Scripts in the style of TensorFlow's tutorials. Each runs for real, and so does each planted bug, until it raises."""

import re
import runpy
from pathlib import Path

import pytest

from tests.analysis import oracle
from tests.support import need
from tftypes._analysis.session import Session

PROGRAMS = sorted((Path(__file__).parent / "programs").glob("*.txt"))
BUG = re.compile(r"  # bug: (.+) -> (.*)$")


def mutants(text):
    """A comment `# bug: old -> new` plants a bug in its line."""
    lines = text.splitlines()
    for at, line in enumerate(lines):
        if bug := BUG.search(line):
            code = line[: bug.start()]
            assert bug[1] in code
            yield bug[0].strip(), "\n".join([*lines[:at], code.replace(bug[1], bug[2], 1), *lines[at + 1 :]])


def errors_in(text, folder):
    report = Session().check(str(folder / "main.py"), text.encode())
    assert report.unfinished == []
    return [(one.place.line, one.message) for one in report.findings if one.severity != "note"]


def run(text, folder):
    """From a file, since AutoGraph reads the source."""
    path = folder / f"main{abs(hash(text))}.py"
    path.write_text(text)
    return runpy.run_path(str(path))


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_a_correct_program_is_clean_and_each_bug_is_found(path, tmp_path):
    text = path.read_text()
    assert errors_in(text, tmp_path) == []
    assert [bug for bug, mutant in mutants(text) if not errors_in(mutant, tmp_path)] == []


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_the_results_are_those_of_a_real_run(path, tmp_path):
    need("tensorflow")
    text = path.read_text()
    real = run(text, tmp_path)["results"]
    ours = oracle.analysed(text, "results")[0][-1]
    assert [(x.dtype, x.shape) for x in ours] == [(x.dtype.name, tuple(x.shape)) for x in real]


@pytest.mark.slow
@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_each_bug_really_raises(path, tmp_path):
    tf = need("tensorflow")
    for _, mutant in mutants(path.read_text()):
        with pytest.raises((ValueError, TypeError, tf.errors.InvalidArgumentError)):
            run(mutant, tmp_path)
