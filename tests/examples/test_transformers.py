"""The transformers train under their compilers with checks on, and each planted bug stops in its own function."""

import importlib.util
import sys

import pytest

from tests.examples.planted_bugs import BUGS, FRAMEWORKS, plant, source_of
from tests.support import need
from tftypes import MismatchError


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load_source(framework, source):
        need(framework)
        path = tmp_path / f"{framework}_model.py"
        path.write_text(source)
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, path.stem, module)
        spec.loader.exec_module(module)
        return module

    return load_source


@pytest.mark.parametrize(
    ("framework", "options"),
    [
        ("tensorflow", {}),
        ("jax", {}),
        ("torch", {"backend": "aot_eager"}),
        pytest.param("torch", {"backend": "inductor"}, marks=pytest.mark.slow),
    ],
)
def test_training_under_the_compiler_lowers_the_loss(load, framework, options):
    losses = load(framework, source_of(framework)).train(**options)
    assert losses == sorted(set(losses), reverse=True)
    assert len(losses) == 5


@pytest.mark.parametrize(
    ("framework", "bug"),
    [pytest.param(name, bug, id=f"{name}: {bug.kind}") for name in FRAMEWORKS for bug in BUGS[name]],
)
def test_a_planted_bug_stops_in_the_function_that_has_it(load, framework, bug):
    with pytest.raises(MismatchError, match=rf"^{bug.function}\(\): (the result|self\.w) is "):
        load(framework, plant(framework, bug)).train(steps=1, compiled=False)
