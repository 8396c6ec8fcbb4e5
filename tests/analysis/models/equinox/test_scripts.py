"""Whole programs, right and with a bug, and modules that nothing calls."""

from pathlib import Path

import pytest

from tests.analysis.models.flax.scripted import first_error, marks, planted, really, really_raises, said
from tests.support import need

SCRIPTS = {path.stem: path.read_text() for path in sorted((Path(__file__).parent / "scripts").glob("*.txt"))}
# The script, an edit, and what is said of it.
BUGS = [
    (
        "classifier",
        "jax.vmap(model)(x)",
        "model(x)",
        "takes 3 axes, but x is float32[8, 1, 28, 28]: a layer takes one sample",
    ),
    ("classifier", "kernel_size=2)", "kernel_size=2, stride=2)", "takes 1728 features, but x is float32[432]"),
    (
        "sequences",
        "jax.vmap(self.norm)(x)",
        "self.norm(x)",
        "takes [8], but x is float32[7, 8]: a layer takes one sample",
    ),
    ("sequences", "jax.vmap(self.mlp)(x)", "self.mlp(x)", "jax.vmap"),
    ("sequences", "jax.vmap(self.embed)(tokens)", "self.embed(tokens)", "jax.vmap"),
    ("sequences", "self.cell(one, h)", "self.cell(h, one)", "takes [8], but h is float32[5]"),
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
    need("equinox")
    assert really(SCRIPTS[name]) == marks(SCRIPTS[name])
    for _, old, new, _ in [bug for bug in BUGS if bug[0] == name]:
        really_raises(planted(SCRIPTS[name], old, new))
