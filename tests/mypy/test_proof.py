"""The frameworks are the oracle: generated programs are run for real, and the plugin must agree with them."""

import importlib.util
import shutil
from pathlib import Path

import pytest

from tests.mypy import programs, proof, running
from tests.mypy.arguments import ARGUMENTS
from tests.mypy.programs import FRAMEWORKS, Program
from tests.mypy.running import Report, of_file
from tests.mypy.spellings import SPELLINGS
from tests.support import ROOT

FULL = 500


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_sample_of_programs(checked_files, framework):
    score = proof.score(*checked_files.generated[framework], of_file(checked_files.reports, f"{framework}_programs.py"))
    assert score.false_errors == []
    assert score.wrong == []
    assert score.known >= 0.95 * score.results
    assert score.failing >= 5 and len(score.missed) <= 1, score.missed


def test_every_rule_can_be_generated():
    assert {row.rule for framework in FRAMEWORKS for row in SPELLINGS[framework]} == set(ARGUMENTS)


def test_the_score_notices_each_kind_of_fault():
    program = Program(["a", "b", "c"], [([("float32", (2, 3))], False)] * 2, failure="no")
    notes = [Report("f", line, 'Revealed shape is "float32[2, 4]"', "", False) for line in (1, 2, 3)]
    score = proof.score([program], [1], [*notes, Report("f", 1, "clash", "tensor-shape", True)])
    assert (len(score.false_errors), len(score.wrong), len(score.missed)) == (1, 1, 1)


@pytest.mark.slow
@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_the_full_proof(tmp_path, framework, tf, keras, torch, jax):
    generated, _ = programs.generate(framework, FULL)
    text, starts = proof.source(framework, generated)
    (tmp_path / "programs.py").write_text(text)
    score = proof.score(generated, starts, running.mypy(tmp_path, "programs.py"))
    assert score.false_errors == []
    assert score.wrong == []
    assert len(score.missed) <= 0.05 * score.failing, score.missed
    assert score.row(framework) in (ROOT / "docs/reference/proof.md").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("package", ["keras", "torch.nn"])
def test_large_installed_code_gets_no_new_error(tmp_path, package):
    """A copy is checked, since mypy keeps silent about what lies in site-packages."""
    top, *inner = package.split(".")
    folder = Path(importlib.util.find_spec(top).origin).parent.joinpath(*inner)
    shutil.copytree(folder, tmp_path / folder.name, ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "canary.py").write_text("import numpy as np\nimport tftypes\nnp.zeros(2) + np.zeros(3)\n")
    without, found = (set(running.mypy(tmp_path, ".", plugin=on, cache=tmp_path / f".{on}")) for on in (False, True))
    assert [report for report in found - without if report.is_error and report.file != "canary.py"] == []
    assert running.errors_of(found - without, "canary.py")
