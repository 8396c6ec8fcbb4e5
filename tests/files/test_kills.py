"""Whenever a write is killed, the old files or the new ones are there, whole, and the next write clears up."""

from collections import Counter

import pytest

from tests.kills import KILLS
from tests.support import run_python

CASES = [
    *("save onto nothing", "save onto one", "save onto two", "reshard onto two", "reshard onto itself"),
    *("write onto nothing", "write onto another", "write onto itself"),
    *("shard onto nothing", "shard onto one", "shard onto two", "join onto itself"),
]


def left_by_kills(when, case, folder):
    done = run_python("-m", "tests.kills", when, case, cwd=folder, env={"OPENBLAS_NUM_THREADS": "1"}, timeout=900)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("case", [*CASES, "merge onto two"])
def test_a_kill_at_any_step_leaves_the_old_until_it_leaves_the_new(case, tmp_path):
    left = left_by_kills("steps", case, tmp_path)
    turn = left.index("new")
    assert turn >= (2 if case.startswith("join") else 3)  # One file takes just a folder and a rename.
    assert left == ["old"] * turn + ["new"] * (len(left) - turn)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_a_kill_at_a_random_moment_loses_nothing(case, tmp_path):
    left = Counter(left_by_kills("random", case, tmp_path))
    print(case, dict(left))
    assert left.total() == KILLS
    assert left["old"] >= KILLS // 5  # Or the kills met only the clearing up.
