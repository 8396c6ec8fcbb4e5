"""`save` and `reshard`, killed at random moments, lose nothing."""

import json

import pytest

from tests.support import run_python

KILLS = 50

# Each child is forked from one warm parent, and writes the next generation over the last.
KILL_AT_RANDOM = """
import collections, json, os, random, signal, sys, time
import numpy as np
from tftypes import checkpoint
from tftypes.sharding import Layout, Mesh

action, kills = sys.argv[1], int(sys.argv[2])
reshard, save, chance = checkpoint.reshard, checkpoint.save, random.Random(0)
base = np.arange(2**20, dtype=np.int64).reshape(-1, 64)
tensors = lambda generation: {"a": base + generation, "b": base - generation, "c": base, "note": str(generation)}
cut = lambda ways: dict.fromkeys("abc", Layout(["x", None], Mesh({"x": ways})))

def generation_in(prefix):
    saved = checkpoint.open(prefix)
    found = saved.read_all()
    generation = int(found.pop("note").item())
    assert saved.verify() == [] and sorted(found) == ["a", "b", "c"]
    assert all(np.array_equal(found[name], tensors(generation)[name]) for name in found)
    return generation

def write(generation, in_place, delay):
    values, layouts = tensors(generation), cut(chance.choice([1, 2, 2, 4]))
    if action == "reshard" and not in_place:
        save("source", values, cut(2), overwrite=True)
    child, began = os.fork(), time.monotonic()
    if child == 0:
        if action == "save":
            save("run/c", values, layouts, overwrite=True)
        else:
            reshard("run/c" if in_place else "source", "run/c", layouts, overwrite=True)
        os._exit(0)
    if delay is not None:
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0, time.monotonic() - began

save("run/c", tensors(0))
current, span, outcomes = 0, write(0, False, None)[1], collections.Counter()
while outcomes.total() < kills:
    in_place = action == "reshard" and chance.random() < 0.3
    wanted, before = current + (not in_place), set(os.listdir("run"))
    killed, _ = write(wanted, in_place, chance.uniform(0, span))
    found = generation_in("run/c")
    assert found == wanted or (killed and found == current)
    assert action == "save" or in_place or generation_in("source") == wanted
    if killed:
        outcomes["new" if found > current else "under way" if set(os.listdir("run")) - before else "untouched"] += 1
    span *= 1.05 if killed else 0.9  # Follows the machine's speed, so that the kills reach the end of a write too.
    current = found
write(current, False, None)
left = {name for name in os.listdir("run") if not name.startswith(".") or os.listdir(f"run/{name}")}
assert left == {file.name for file in checkpoint.open("run/c").files}, left
print(json.dumps(outcomes))
"""


@pytest.mark.slow
@pytest.mark.parametrize("action", ["save", "reshard"])
def test_a_kill_at_a_random_moment_leaves_the_old_or_the_new(tmp_path, action):
    done = run_python("-c", KILL_AT_RANDOM, action, KILLS, cwd=tmp_path, timeout=900)
    assert done.returncode == 0, done.stderr
    outcomes = json.loads(done.stdout)
    print(action, outcomes)
    assert sum(outcomes.values()) == KILLS
    assert outcomes["under way"] >= KILLS // 5
