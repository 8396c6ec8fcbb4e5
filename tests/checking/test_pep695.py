"""Python 3.12's syntax. The module that uses it runs in a second interpreter, with no package installed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import run_python, unavailable


def newer_python():
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    candidates = [
        sys.executable,
        *filter(None, [shutil.which("python3.12")]),
        *pyenv.glob("versions/3.12*/bin/python"),
    ]
    for candidate in candidates:
        if subprocess.run([candidate, "-c", "type X = int"], capture_output=True).returncode == 0:
            return candidate
    unavailable("Python 3.12 is not installed")


@pytest.mark.parametrize("prefix", ["", "from __future__ import annotations\n"])
def test_type_parameters_and_type_aliases(prefix, tmp_path):
    (tmp_path / "program.py").write_text(prefix + Path(__file__).with_name("pep695_program.py").read_text())
    done = run_python("-S", "-W", "error", tmp_path / "program.py", python=newer_python())
    assert (done.stdout, done.stderr) == ("9 wrong calls refused\n", "")
