"""Whenever a write is killed, the old model or the new one is there, whole, and the next write clears up."""

from collections import Counter

import pytest

from tests.support import run_python

KILLS = 50

# Each write runs in a child of one warm parent. A child that finishes before its kill is not counted.
KILL_AT_RANDOM = """
import os, random, shutil, signal, sys, time
from pathlib import Path
import numpy as np
from tests.savedmodel.models import files_in
from tftypes import savedmodel
from tftypes.objectgraph import Asset, Module, Variable
from tftypes.sharding import Layout, Mesh

os.chdir(sys.argv[1])
case, kills, target = sys.argv[2], int(sys.argv[3]), Path("place/model")
Path("words.txt").write_text("a b")
root = Module(w=Variable(np.arange(2**18)), b=Variable(np.ones(2**16)), words=Asset("words.txt"))
savedmodel.save_variables("source", root, {"w": Layout(["x"], Mesh({"x": 4}))})

def start():
    model = savedmodel.read(target if case == "itself" else "source")
    model.variables["w"].assign(-np.arange(2**18))
    return lambda: model.write(target, overwrite=case != "new")

def reset():
    shutil.rmtree(target, ignore_errors=True)
    if case != "new":
        shutil.copytree("source", target)

def run(delay):
    reset()
    write, began = start(), time.perf_counter()
    if (child := os.fork()) == 0:
        write()
        os._exit(0)
    if delay is not None:
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
    status = os.waitpid(child, 0)[1]
    assert status in (0, signal.SIGKILL)
    return bool(status), time.perf_counter() - began

reset()
source, old = files_in(Path("source")), files_in(target)
start()()
new = files_in(target)
assert new != old and savedmodel.read(target).verify() == []
span, moments = max(run(None)[1] for _ in range(3)), random.Random(0)
while kills:
    was_killed, _ = run(moments.uniform(0, span))
    found = files_in(target)
    assert found in (old, new) and files_in(Path("source")) == source
    assert found == new or was_killed
    if was_killed:
        kills -= 1
        has_begun = len(files_in(target.parent)) > len(old)
        print("new" if found == new else "begun" if has_begun else "old")
    reset()
    start()()
    assert files_in(target.parent) == {f"model/{name}": content for name, content in new.items()}
"""


@pytest.mark.slow
@pytest.mark.parametrize("case", ["new", "another", "itself"])
def test_a_kill_at_a_random_moment_loses_nothing(case, tmp_path):
    done = run_python("-c", KILL_AT_RANDOM, tmp_path, case, KILLS, env={"OPENBLAS_NUM_THREADS": "1"}, timeout=900)
    assert done.returncode == 0, done.stderr
    outcomes = Counter(done.stdout.split())
    print(case, dict(outcomes))
    assert outcomes.total() == KILLS and outcomes["begun"] >= 5  # Or the kills missed the work.
