"""The command as a process of its own: its workers, what it imports, and the demo."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from tests.cli.shapes.programs import ERROR, MODEL
from tests.support import ROOT, run_python

WORKERS = """
import os, signal, sys
from tftypes._project.results import Outcome
from tftypes.cli._shapes.workers import check_all

parent = os.getpid()

def check(name):
    if name == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if name == "exits":
        os._exit(3)
    return Outcome([name * 100_000, os.getpid() != parent], {}, [], [], [])

def refuse():
    raise BlockingIOError

if sys.argv[1] == "no fork":
    os.fork = refuse
for name, outcome in check_all(check, sys.argv[2:], 2):
    print(outcome.fault.message if outcome.fault else (outcome.findings[0] == name * 100_000, outcome.findings[1]))
"""


def test_the_output_is_the_same_whatever_the_number_of_workers(write):
    write({"model.py": MODEL, "bad.py": "1 +"})
    write({f"train_{n}.py": f"import torch, model\nmodel.Net(2)(torch.rand(1, 3, {n}, 8))\n" for n in range(6, 12)})
    write({case.name: case.read_text() for case in (ROOT / "tests" / "analysis" / "cases").glob("*.py")})
    one, three = (
        run_python("-m", "tftypes", "shapes", "--show", "--unknown", f"--jobs={n}", env={"PYTHONHASHSEED": str(n)})
        for n in (1, 3)
    )
    assert (one.returncode, one.stdout, one.stderr) == (three.returncode, three.stdout, "")
    assert "in 13 files. 1 file could not be checked." in one.stdout


def test_a_workers_death_costs_only_the_file_that_it_was_checking():
    done = run_python("-c", WORKERS, "fork", "a", "killed", "b", "c", "exits", "d", timeout=60)
    well, lost = "(True, True)", "the process that was checking it"
    expected = [well, f"{lost} was ended by signal 9", well, well, f"{lost} exited with status 3", well]
    assert done.stdout.splitlines() == expected, done.stderr


def test_without_workers_the_files_are_still_checked():
    assert run_python("-c", WORKERS, "no fork", "a", "b", timeout=60).stdout == "(True, False)\n" * 2


def test_it_needs_no_package_and_loads_nothing_slow(write):
    write({"a.py": ERROR, "model.py": MODEL})
    done = run_python("-S", "-X", "importtime", "-m", "tftypes", "shapes", "a.py", "model.py")
    assert done.returncode == 1 and done.stdout.startswith("a.py:3:5: error: ")
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "tftypes._analysis.session" in loaded
    assert loaded & {"dataclasses", "inspect", "fractions", "subprocess", "pickle", "tomllib", "difflib"} == set()


def test_a_closed_pipe_ends_it_quietly(write):
    write({"a.py": ERROR})
    reading, writing = os.pipe()
    os.close(reading)
    command, variables = [sys.executable, "-m", "tftypes", "shapes"], {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, env=variables, timeout=60)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_the_demo_finds_its_bug():
    done = run_python(ROOT / "examples" / "classifier" / "demo.py")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", ["README.md", "docs/guides/code/shapes.md"])
def test_the_manual_shows_what_the_command_prints(page, write, shapes):
    write({"model.py": (ROOT / "examples" / "classifier" / "model.py").read_text()})
    write({"train.py": 'import torch\nfrom model import Net\n\nimages = torch.load("images.pt")\nNet(10)(images)\n'})
    sessions = re.findall(r"(?s)```console\n\$ tftypes shapes (.*?)\n(.*?)```", (ROOT / page).read_text())
    assert sessions
    for words, shown in sessions:
        assert re.fullmatch(re.escape(shown).replace("\\.\\.\\.\\\n", "(?:.*\n)*"), shapes(*shlex.split(words)).out), (
            words
        )
