"""Whose packages are followed."""

import os
import site
import sys

import pytest

from tests.cli.shapes.programs import GOOD
from tftypes._project.environment import search_path

SITE = "lib/python3.12/site-packages"
USER = "from made import x\nx @ x\n"


def environment(name, files=None):
    inside = {f"{name}/{SITE}/{path}": text for path, text in (files or {"made.py": GOOD}).items()}
    return {f"{name}/pyvenv.cfg": "version = 3.12.1\n", f"{name}/bin/python": "not a program"} | inside


def test_the_active_environment_comes_before_dot_venv_and_that_before_our_own(write, monkeypatch, tmp_path):
    def first():
        return search_path(None, str(tmp_path))[0]

    assert first() in [*site.getsitepackages(), site.getusersitepackages()]
    write(environment(".venv") | environment("active") | {f"conda/{SITE}/a.py": ""})
    assert first() == f"{tmp_path}/.venv/{SITE}"
    monkeypatch.setenv("CONDA_PREFIX", f"{tmp_path}/conda")
    monkeypatch.setenv("CONDA_DEFAULT_ENV", "base")
    assert first() == f"{tmp_path}/.venv/{SITE}"
    monkeypatch.setenv("CONDA_DEFAULT_ENV", "work")
    assert first() == f"{tmp_path}/conda/{SITE}"
    monkeypatch.setenv("VIRTUAL_ENV", f"{tmp_path}/active")
    assert first() == f"{tmp_path}/active/{SITE}"


@pytest.mark.parametrize("python", ["env", "env/bin/python"])
def test_an_environment_is_read_without_being_started(python, write, shapes):
    write(environment("env") | {"a.py": USER})
    assert shapes().places == []
    assert shapes("--python", python).places == ["a.py:2:1"]


def test_another_interpreter_is_asked(write):
    found = search_path(os.path.realpath(sys.executable), ".")
    assert any(folder.startswith(sys.base_prefix) and folder.endswith("-packages") for folder in found)


def test_the_systems_packages_come_last_if_they_are_included(write, tmp_path):
    write(environment("env") | {f"base/{SITE}/a.py": "", "base/lib/python3.9/site-packages/a.py": ""})
    write({"env/pyvenv.cfg": f"home = {tmp_path}/base/bin\ninclude-system-site-packages = true\nversion = 3.12.1"})
    found = [folder for folder in search_path("env", ".") if folder.startswith(str(tmp_path))]
    assert found == [f"{tmp_path}/env/{SITE}", f"{tmp_path}/base/{SITE}"]


@pytest.mark.parametrize(
    "files",
    [
        {"a.pth": "# comment\n../../../../work\n"},
        {"a.pth": "import finder; finder.install()", "finder.py": "MAPPING: dict = {'made': 'HERE/work/made'}"},
        {"a.pth": "import finder; finder.install()", "finder.py": "MAPPING = {'made': 'HERE/other/renamed'}"},
        {"a.pth": "import finder", "finder.py": "F.map_module('made', 'HERE/other/renamed/__init__.py')"},
    ],
)
def test_editable_installs_are_followed_and_nothing_is_run(files, write, shapes, tmp_path):
    trace = f"\nopen({str(tmp_path / 'ran')!r}, 'w')\n"
    files = {name: text.replace("HERE", str(tmp_path)) + trace * name.endswith(".py") for name, text in files.items()}
    write(environment(".venv", files | {"b.pth": f"import os; {trace.strip()}"}))
    write({"work/made.py": GOOD + trace, "other/renamed/__init__.py": GOOD + trace, "a.py": trace + USER})
    assert shapes("a.py").places == ["a.py:4:1"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("python", "message"),
    [(".", "is not an environment"), ("no-such-python", "there is no environment"), ("a.py", "does not answer")],
)
def test_a_wrong_environment_is_refused(python, message, write, shapes):
    write({"a.py": GOOD})
    done = shapes("--python", python)
    assert done.status == 2 and message in done.err
