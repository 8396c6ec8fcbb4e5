import os
from functools import partial

import numpy as np
import pytest

from tests.checkpoint.support import MESH, names_in, stored, summary
from tests.support import need, run_python
from tftypes import Error, FormatError, MismatchError, TensorSpec, checkpoint
from tftypes.checkpoint import _shards as shards
from tftypes.sharding import Layout, Mesh, plan_save

OLD = {"w": np.arange(32.0).reshape(4, 8), "b": np.arange(3)}
NEW = {name: array + 100 for name, array in OLD.items()}
LAYOUTS = {"w": Layout(["y", None], MESH)}
PLAN = plan_save(OLD, LAYOUTS)

save_shard, merge = partial(checkpoint.save_shard, save_id=1), partial(checkpoint.merge, save_id=1)


def save_shards(prefix, tensors, devices, plan=PLAN, **options):
    for device in devices:
        pieces = {name: tensors[name][region] for name, region in plan.regions(device).items()}
        save_shard(prefix, plan, device, pieces, **options)


def test_merged_shards_are_the_files_of_a_plain_save(tmp_path):
    for device in range(8):  # Each passes all that it holds, and four are idle.
        pieces = {"w": OLD["w"][LAYOUTS["w"].region((4, 8), device)], "b": OLD["b"]}
        save_shard(tmp_path / "merged/c", PLAN, device, pieces)
    with pytest.raises(FileNotFoundError):
        checkpoint.open(tmp_path / "merged")
    merge(tmp_path / "merged/c", plan_save(dict(reversed(OLD.items())), LAYOUTS))
    checkpoint.save(tmp_path / "plain/c", OLD, LAYOUTS)
    merged, plain = ({p.name: p.read_bytes() for p in (tmp_path / side).iterdir()} for side in ("merged", "plain"))
    assert merged == plain


def test_a_merge_that_comes_too_early_can_be_repeated(tmp_path):
    checkpoint.save(tmp_path / "c", OLD)
    save_shards(tmp_path / "c", NEW, [0, 2])
    with pytest.raises(FormatError, match=r"no shard has been saved.* by device 1, 3"):
        merge(tmp_path / "c", PLAN, overwrite=True)
    save_shards(tmp_path / "c", NEW, [1, 3])
    with pytest.raises(FileExistsError):
        merge(tmp_path / "c", PLAN)
    assert stored(tmp_path) == summary(OLD)
    merge(tmp_path / "c", PLAN, overwrite=True)
    assert stored(tmp_path) == summary(NEW)


@pytest.mark.parametrize(
    "earlier", [{"save_id": 0}, {"plan": plan_save(OLD, {"w": Layout([None, "y"], MESH)})}], ids=["id", "plan"]
)
def test_leftovers_never_stand_in_for_a_missing_shard(tmp_path, earlier):
    save_shards(tmp_path / "c", OLD, [2], **earlier)
    save_shards(tmp_path / "c", NEW, [0, 1, 3])
    with pytest.raises(FormatError, match=r"no shard has been saved.* by device 2"):
        merge(tmp_path / "c", PLAN)
    save_shards(tmp_path / "c", NEW, [2])
    merge(tmp_path / "c", PLAN)
    assert stored(tmp_path) == summary(NEW)


def test_a_save_without_an_id_is_refused(tmp_path):
    with pytest.raises(Error, match="a save_id that all processes agree on"):
        checkpoint.save_shard(tmp_path / "c", PLAN, 1, {"w": OLD["w"][1:2]})
    with pytest.raises(Error, match="a save_id that all processes agree on"):
        checkpoint.merge(tmp_path / "c", PLAN)


def test_a_python_float_takes_the_plans_dtype(tmp_path):
    plan = plan_save({"rate": TensorSpec([]), "time": TensorSpec([], "float64")}, {})
    save_shard(tmp_path / "c", plan, 0, {"rate": 0.1, "time": 1735689600.25})
    merge(tmp_path / "c", plan)
    assert stored(tmp_path) == summary({"rate": np.float32(0.1), "time": np.float64(1735689600.25)})


@pytest.mark.parametrize("piece", [np.zeros(5), np.ma.masked_all((1, 8))], ids=["refused at once", "while writing"])
def test_an_old_shard_does_not_stand_in_for_a_save_that_failed(tmp_path, piece):
    save_shards(tmp_path / "c", OLD, [2])
    save_shards(tmp_path / "c", NEW, [0, 1, 3])
    with pytest.raises(Error):
        save_shard(tmp_path / "c", PLAN, 2, {"w": piece})
    with pytest.raises(FormatError, match=r"no shard has been saved.* by device 2"):
        merge(tmp_path / "c", PLAN)
    save_shards(tmp_path / "c", NEW, [2])
    save_shards(tmp_path / "c", NEW, [0, 1, 3])
    merge(tmp_path / "c", PLAN)
    assert stored(tmp_path) == summary(NEW)


def test_shards_that_a_merge_could_not_remove_are_not_merged_again(tmp_path, monkeypatch):
    save_shards(tmp_path / "c", OLD, range(4))
    monkeypatch.setattr(shards.shutil, "rmtree", lambda *arguments, **options: None)
    merge(tmp_path / "c", PLAN)
    with pytest.raises(FormatError, match=r"no shard has been saved.* by device 0, 1, 2, 3"):
        merge(tmp_path / "c", PLAN, overwrite=True)


def test_a_save_that_begins_during_a_merge_stops_it(tmp_path, monkeypatch):
    save_shards(tmp_path / "c", OLD, range(4))
    folder = next(tmp_path.glob("c.unmerged/*/dev-2-of-8"))
    monkeypatch.setattr(shards, "_warn_of_unjoinable", lambda plan: shards._withdraw(folder))
    with pytest.raises(FormatError, match="device 2 saved again during the merge"):
        merge(tmp_path / "c", PLAN)


def test_a_job_that_crashed_half_way_can_be_restarted(tmp_path):
    save_shards(tmp_path / "c", OLD, [1], save_id="abandoned")
    os.utime(next(tmp_path.glob("c.unmerged/*")), (0, 0))
    save_shards(tmp_path / "c", NEW, range(4))
    merge(tmp_path / "c", PLAN)
    assert stored(tmp_path) == summary(NEW)
    assert len(names_in(tmp_path)) == 5


def test_a_shard_that_is_cut_short_is_not_merged(tmp_path):
    save_shards(tmp_path / "c", OLD, range(4))
    next(tmp_path.glob("c.unmerged/*/dev-2-of-8/*.data*")).write_bytes(b"")
    with pytest.raises(FormatError, match=r"dev-2-of-8.*'w' \[2:3, 0:8\]: the file is cut short"):
        merge(tmp_path / "c", PLAN)


@pytest.mark.parametrize(
    ("pieces", "error", "cause"),
    [
        (OLD, MismatchError, r"\[1:2, 0:8\] of 'w', which is float64\[1, 8\], but was given float64\[4, 8\]"),
        ({"w": np.zeros((1, 8), np.float32)}, MismatchError, "given float32"),
        ({}, MismatchError, "no such piece"),
        ({"typo": 1}, Error, "no tensor named 'typo'"),
    ],
)
def test_a_wrong_piece_is_refused(tmp_path, pieces, error, cause):
    with pytest.raises(error, match=cause):
        save_shard(tmp_path / "c", PLAN, 1, pieces)


def test_slices_that_tensorflow_cannot_join_bring_a_warning(tmp_path):
    tensors = {"half": np.arange(4, dtype=np.float16), "text": np.array([b"a", b"bc"], object)}
    plan = plan_save(tensors, dict.fromkeys(tensors, Layout(["x"], Mesh({"x": 2}))))
    with pytest.warns(UserWarning, match="cannot join slices of float16, string, so it will need a reshard"):
        save_shards(tmp_path / "c", tensors, [0, 1], plan)
    with pytest.warns(UserWarning, match="reshard"):
        merge(tmp_path / "c", plan)
    assert stored(tmp_path) == summary(tensors)


GLOO_JOB = """
import os, sys, torch, torch.distributed as dist
from tftypes import TensorSpec, checkpoint
from tftypes.sharding import Layout, Mesh, plan_save

folder, child = sys.argv[1], os.fork()
rank = int(child == 0)
dist.init_process_group("gloo", init_method=f"file://{folder}/meeting", rank=rank, world_size=2)
specs = {"w": TensorSpec([4, 8]), "b": TensorSpec([3])}
plan = plan_save(specs, {"w": Layout(["x", "y"], Mesh({"x": 2, "y": 2}))}, balance=True)
chosen = torch.tensor(os.getpid())
dist.broadcast(chosen, src=0)
for device in (2 * rank, 2 * rank + 1):
    pieces = {"w": torch.full((2, 4), float(device)), "b": torch.ones(3)}
    checkpoint.save_shard(f"{folder}/c", plan, device, pieces, save_id=int(chosen))
dist.barrier()
if rank == 0:
    checkpoint.merge(f"{folder}/c", plan, save_id=int(chosen))
dist.barrier()
assert checkpoint.open(f"{folder}/c").read("w")[-1, -1] == 3
dist.destroy_process_group()
sys.exit(child and os.waitstatus_to_exitcode(os.wait()[1]))
"""


def test_two_torch_processes_save_a_checkpoint_that_tensorflow_restores(tf, torch, tmp_path):
    loopback = next(name for _, name in need("socket").if_nameindex() if name in ("lo", "lo0"))
    done = run_python("-c", GLOO_JOB, tmp_path, env={"GLOO_SOCKET_IFNAME": loopback})
    assert done.returncode == 0, done.stderr
    expected = np.kron([[0, 1], [2, 3]], np.ones((2, 4)))
    np.testing.assert_array_equal(tf.train.load_variable(str(tmp_path / "c"), "w"), expected)


DASK_JOB = """
import os, sys
from distributed import Client, Nanny, Scheduler, SpecCluster
from tftypes import FormatError, checkpoint
from tftypes.sharding import Layout, Mesh

def stay_on_loopback(event, arguments):
    if event in ("socket.bind", "socket.connect") and isinstance(arguments[1], tuple):
        assert arguments[1][0] == "127.0.0.1", arguments[1]

sys.addaudithook(stay_on_loopback)  # The workers import this file too.
if __name__ == "__main__":
    local = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    workers = {n: {"cls": Nanny, "options": {**local, "nthreads": 1, "local_directory": "dask"}} for n in range(2)}
    with SpecCluster(workers, {"cls": Scheduler, "options": local}) as cluster, Client(cluster) as client:
        layouts = dict.fromkeys(checkpoint.open("a").specs, Layout([None, "z"], Mesh({"z": 4})))
        checkpoint.reshard("a", "b", layouts, executor=client.get_executor())
        print(any(client.run(lambda: "tftypes._bundle.copying" in sys.modules).values()))
        with open("a.data-00000-of-00002", "r+b") as file:
            file.write(b"damage")
        try:
            checkpoint.reshard("a", "c", layouts, executor=client.get_executor())
        except FormatError as error:
            print(os.path.basename(str(error)))
"""


def test_a_dask_cluster_reshards_and_reports_damage(tmp_path):
    need("distributed")
    tensors = {f"w{n}": np.random.default_rng(n).random((2048, 1024)) for n in range(3)}
    checkpoint.save(tmp_path / "a", tensors, dict.fromkeys(tensors, Layout(["x", None], MESH)))
    (tmp_path / "job.py").write_text(DASK_JOB)
    done = run_python("job.py", cwd=tmp_path)
    damage = "a.data-00000-of-00002: tensor 'w0' [0:1024, 0:1024]: the data does not match its checksum"
    assert done.stdout.splitlines() == ["True", damage], done.stderr
    assert stored(tmp_path / "b") == summary(tensors)
    assert len(checkpoint.open(tmp_path / "b").files) == 5
    assert not list(tmp_path.glob("*c.*"))
