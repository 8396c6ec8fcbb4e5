"""Whatever stops a write, the old checkpoint or the new one is there, whole."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.checkpoint.support import names_in, stored, summary
from tests.support import run_python
from tftypes import checkpoint
from tftypes.sharding import Layout, Mesh

# Runs a write again and again in forked children, each of which is killed one step later than the last.
KILL_AT_EVERY_STEP = """
import itertools, os, signal, sys
import numpy as np
from tftypes import checkpoint
from tftypes.sharding import Layout, Mesh, plan_save

folder, action, old_shards = sys.argv[1], sys.argv[2], int(sys.argv[3])
old, new = np.arange(8), np.arange(8) + 100
cut = lambda ways: {"w": Layout(["x"], Mesh({"x": ways}))}
plan = plan_save({"w": new}, cut(2))
checkpoint.save(f"{folder}/source", {"w": new})
writes = {
    "save": lambda prefix: checkpoint.save(prefix, {"w": new}, cut(2), overwrite=True),
    "reshard": lambda prefix: checkpoint.reshard(f"{folder}/source", prefix, cut(2), overwrite=True),
    "merge": lambda prefix: checkpoint.merge(prefix, plan, overwrite=True),
}
for step in itertools.count():
    prefix = f"{folder}/{step}/c"
    if old_shards:
        checkpoint.save(prefix, {"w": old}, cut(old_shards))
    for device in plan.devices if action == "merge" else ():
        checkpoint.save_shard(prefix, plan, device, {"w": new[plan.regions(device)["w"]]})
    if os.fork() == 0:
        count = itertools.count()
        def hook(event, arguments):
            if event in ("os.mkdir", "os.rename", "os.link", "os.remove", "os.rmdir") and next(count) == step:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(hook)
        writes[action](prefix)
        os._exit(0)
    status = os.wait()[1]
    try:
        print({tuple(old): "old", tuple(new): "new"}[tuple(checkpoint.open(prefix).read("w"))])
    except FileNotFoundError:
        print("none")
    checkpoint.save(prefix, {"w": old}, cut(2), overwrite=True)
    left = set(os.listdir(f"{folder}/{step}")) - {"c.unmerged"}
    left = {name for name in left if not name.startswith(".") or os.listdir(f"{folder}/{step}/{name}")}
    assert left == {"c.index", "c.data-00000-of-00002", "c.data-00001-of-00002"}, left
    sys.stdout.flush()
    if not os.WIFSIGNALED(status):
        sys.exit(status)
"""


@pytest.mark.parametrize(
    ("action", "old_shards"), [("save", 0), ("save", 1), ("save", 2), ("reshard", 2), ("merge", 2)]
)
def test_a_kill_at_any_step_leaves_the_old_or_the_new(tmp_path, action, old_shards):
    done = run_python("-c", KILL_AT_EVERY_STEP, tmp_path, action, old_shards)
    assert done.returncode == 0, done.stderr
    outcomes, before = done.stdout.split(), "old" if old_shards else "none"
    turn = outcomes.index("new")
    assert turn >= 3
    assert outcomes == [before] * turn + ["new"] * (len(outcomes) - turn)


def test_running_out_of_room_keeps_the_old_checkpoint_and_leaves_no_litter(tmp_path):
    old = {"w": np.arange(3)}
    checkpoint.save(tmp_path / "c", old)
    code = """
import resource, sys, numpy as np
from tftypes import checkpoint
resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))
checkpoint.save(sys.argv[1], {str(n): np.zeros(2**21) for n in range(3)}, overwrite=True)
"""
    assert "File too large" in run_python("-c", code, tmp_path / "c").stderr
    assert stored(tmp_path) == summary(old)
    assert names_in(tmp_path) == ["c.data-00000-of-00001", "c.index"]


def test_an_existing_checkpoint_needs_overwrite(tmp_path):
    old = {"w": np.arange(3)}
    checkpoint.save(tmp_path / "c", old)
    with pytest.raises(FileExistsError, match=r"c\.index already exists"):
        checkpoint.save(tmp_path / "c.index", {"w": 0})
    with pytest.raises(FileExistsError):
        checkpoint.reshard(tmp_path, tmp_path / "c")
    assert stored(tmp_path) == summary(old)


def test_overwriting_spares_the_neighbours(tmp_path):
    for name in ("c", "c-1", "cc", "c.data"):
        checkpoint.save(tmp_path / name, {"w": np.arange(4)})
    checkpoint.save(tmp_path / "c", {"w": np.arange(4)}, {"w": Layout(["x"], Mesh({"x": 2}))}, overwrite=True)
    assert len(names_in(tmp_path)) == 9


def test_overwriting_works_without_hard_links(tf, tmp_path, monkeypatch):
    def refuse(*paths):
        raise OSError(errno.EPERM, "no links here")

    monkeypatch.setattr(os, "link", refuse)
    for value, files in [(1, 2), (2, 3), (3, 2)]:
        checkpoint.save(tmp_path / "c", {"w": value}, overwrite=True)
        assert checkpoint.open(tmp_path).read("w") == value == tf.train.load_variable(str(tmp_path / "c"), "w")
        assert len(names_in(tmp_path)) == files


@pytest.mark.parametrize("overwrite", [False, True])
def test_saves_that_race_leave_one_of_them_whole(tmp_path, overwrite):
    with ThreadPoolExecutor(6) as threads:
        saves = [threads.submit(checkpoint.save, tmp_path / "c", {"w": [n] * 9}, overwrite=overwrite) for n in range(6)]
    winners = [n for n, save in enumerate(saves) if not isinstance(save.exception(), FileExistsError)]
    assert [saves[n].result() for n in winners] == [None] * (6 if overwrite else 1)
    assert checkpoint.open(tmp_path).read("w")[0] in winners
