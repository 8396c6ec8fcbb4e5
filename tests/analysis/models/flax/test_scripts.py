"""Whole programs, right and with a bug, and modules that nothing calls."""

from pathlib import Path

import pytest

from tests.analysis.models.flax.scripted import first_error, marks, planted, really, really_raises, said
from tests.support import need

SCRIPTS = {path.stem: path.read_text() for path in sorted((Path(__file__).parent / "scripts").glob("*.txt"))}
# The script, an edit, and what is said of it.
BUGS = [
    (
        "linen_classifier",
        "(16, 28, 28, 1)",
        "(16, 32, 32, 1)",
        "Dense_0/kernel was initialised as [392, 10], but must be [512, 10] for x, which is float32[16, 512]",
    ),
    ("linen_classifier", "(16, 28, 28, 1)", "(16, 1, 28, 28)", "Conv_0/kernel was initialised as [3, 3, 1, 4]"),
    ("linen_classifier", "(1, 1), self.strides, name", "(1, 1), name", "cannot broadcast"),
    ("linen_transformer", "heads: int = 4", "heads: int = 3", "16 features do not divide into 3 heads"),
    (
        "linen_transformer",
        "make_causal_mask(tokens)",
        "make_causal_mask(tokens[:, 1:])",
        "the mask is float32[1, 1, 11, 11]",
    ),
    ("linen_transformer", "(2, 9)", "(2, 13)", "cannot broadcast"),
    ("nnx_classifier", "Linear(784", "Linear(196", "takes 196 features, but x is float32[8, 784]"),
    ("nnx_classifier", "Linear(4, 4", "Linear(4, 5", "the carries of scan differ"),
]


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_is_followed(name, tmp_path):
    assert said(tmp_path, SCRIPTS[name]) == marks(SCRIPTS[name])


@pytest.mark.parametrize(("name", "old", "new", "message"), BUGS)
def test_a_bug_is_found(name, old, new, message, tmp_path):
    assert message in first_error(tmp_path, planted(SCRIPTS[name], old, new))


@pytest.mark.slow
@pytest.mark.parametrize("name", SCRIPTS)
def test_the_marks_and_the_bugs_are_real(name):
    need("flax")
    assert really(SCRIPTS[name]) == marks(SCRIPTS[name])
    for _, old, new, _ in [bug for bug in BUGS if bug[0] == name]:
        really_raises(planted(SCRIPTS[name], old, new))
