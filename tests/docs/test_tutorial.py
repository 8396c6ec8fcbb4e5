"""The tutorial's files are saved and its commands are run, and each prints what the page shows. `...` is any lines."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, need

DOCS = ROOT / "docs"


def sessions(text):
    blocks = re.findall(r"(?ms)^```console\n(.*?)^```$", text)
    return [found for block in blocks for found in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block)]


def replay(command, shown, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        command, shell=True, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    pattern = "".join("(?:.*\n)*" if line == "...\n" else re.escape(line) for line in shown.splitlines(keepends=True))
    assert re.fullmatch(pattern, done.stdout), f"$ {command}\n{done.stdout}"
    assert done.returncode == bool(re.search(r"error: |Error: |^breaking", shown, re.MULTILINE)), command


@pytest.mark.parametrize("with_mypy", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_tutorial_shows_what_happens(tmp_path, torch, with_mypy):
    """mypy takes most of a minute to read torch, so only the slow run has that one command."""
    for module in "libcst", "safetensors", "mypy":
        need(module)
    text = (DOCS / "tutorial.md").read_text()
    files = re.findall(r"(?ms)^```python\n(# (\S+)\n.*?)^```$", text)
    assert len(files) == text.count("```python") > 0
    for source, name in files:
        (tmp_path / name).write_text(source)
    assert len(sessions(text)) == text.count("\n$ ") > 0
    for command, shown in sessions(text):
        if with_mypy or not command.startswith("tftypes check"):
            replay(command, shown, tmp_path)


def test_each_axis_of_the_tutorials_result_is_bound_by_an_argument():
    [(parameters, result)] = re.findall(r"(?m)^\+ +def forward\((.*)\) -> (.*):$", (DOCS / "tutorial.md").read_text())
    assert set(re.findall(r"[A-Z]\w+", result)) - {"Literal"} <= set(re.findall(r"[A-Z]\w+", parameters))


def test_the_guide_draws_the_real_plan(tmp_path):
    need("google.protobuf")
    [(command, shown)] = sessions((DOCS / "guides/models/checkpoints.md").read_text())
    replay(command, shown, tmp_path)


def test_the_guide_shows_what_the_checker_says(tmp_path):
    need("mypy")
    text = (DOCS / "guides/code/static-checking.md").read_text()
    (tmp_path / "model.py").write_text(text.partition("```python\n")[2].partition("```")[0])
    [(command, shown)] = sessions(text)
    replay(command, shown, tmp_path)
