"""One run of mypy serves nearly all the quick tests, since reading the frameworks' types is what takes the time."""

import shutil
from types import SimpleNamespace

import pytest

from tests.examples.planted_bugs import BUGS, FRAMEWORKS, plant, source_of
from tests.mypy import running
from tests.static import checkers
from tests.support import ROOT, need

SAMPLE = 40


@pytest.fixture(scope="session")
def checked_files(tmp_path_factory, tf, keras, torch, jax):
    need("mypy")
    checkers.need_frameworks()
    from tests.mypy import programs, proof

    folder = tmp_path_factory.mktemp("plugin")
    for path in running.CASES.glob("*.py"):
        shutil.copy(path, folder / f"case_{path.name}")
    for path in running.static_cases():
        shutil.copy(path, folder)
    shutil.copy(ROOT / "examples" / "attention" / "attention.py", folder)
    for framework in FRAMEWORKS:
        (folder / f"{framework}_model.py").write_text(source_of(framework))
        (folder / f"{framework}_revealed.py").write_text(running.revealing_returns(source_of(framework)))
        for number, bug in enumerate(BUGS[framework]):
            (folder / f"{framework}_bug_{number}.py").write_text(plant(framework, bug))
    generated = {}
    for framework in programs.FRAMEWORKS:
        sample, _ = programs.generate(framework, SAMPLE)
        text, starts = proof.source(framework, sample)
        (folder / f"{framework}_programs.py").write_text(text)
        generated[framework] = (sample, starts)
    return SimpleNamespace(folder=folder, reports=running.mypy(folder, "."), generated=generated)
