"""Ordinary slips get one of our errors, which says what to do."""

import os
import sys

import numpy as np
import pytest

from tests.checkpoint.support import DATA
from tests.support import run_python
from tftypes import Error, checkpoint
from tftypes._types.errors import AccessError
from tftypes.cli import main
from tftypes.sharding import plan_restore, plan_save

TENSORS = {"w": np.arange(4), "ww": np.arange(2)}
PLAN = plan_save(TENSORS)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda saved: saved.read_all("ww"), r"a list of names, such as \['ww'\]"),
        (lambda saved: plan_restore(saved, names="ww"), r"a list of names, such as \['ww'\]"),
        (lambda saved: plan_restore(saved.prefix), "an open checkpoint or a SavePlan, not str"),
        (lambda saved: checkpoint.save(TENSORS, "other"), "a checkpoint's path, not dict"),
        (lambda saved: checkpoint.save("a\0b", TENSORS), "holds a NUL"),
        (lambda saved: checkpoint.save(saved.prefix, TENSORS), r"overwrite=True \(--overwrite\)"),
        (lambda saved: checkpoint.reshard(saved, "other"), "not Checkpoint; give its prefix"),
        (lambda saved: checkpoint.reshard(saved.prefix, "other", executor=4), "Executor, not int"),
        (lambda saved: checkpoint.save_shard("other", 0, PLAN, TENSORS), "the plan that plan_save gives, not int"),
        (lambda saved: checkpoint.merge("other", TENSORS), "the plan that plan_save gives, not dict"),
        (lambda saved: checkpoint.open("run/ckpt"), r"did you mean 'run/ckpt-3'\?"),
        (lambda saved: checkpoint.open("."), r"did you mean '\./run/ckpt-3'\?"),
        (lambda saved: checkpoint.open(DATA / "checkpoints/legacy_v1_format"), "older single-file"),
    ],
)
def test_a_wrong_call_is_explained(tmp_path, monkeypatch, call, cause):
    monkeypatch.chdir(tmp_path)
    checkpoint.save("run/ckpt-3", TENSORS)
    with pytest.raises(Error, match=cause):
        call(checkpoint.open("run"))


def test_a_forgotten_merge_is_named(tmp_path):
    checkpoint.save_shard(tmp_path / "c", PLAN, 0, TENSORS, save_id=1)
    for path in (tmp_path, tmp_path / "c"):
        with pytest.raises(FileNotFoundError, match=r"c\.unmerged have not been merged"):
            checkpoint.open(path)


def test_a_file_in_place_of_the_folder_does_not_pass_for_a_saved_checkpoint(tmp_path):
    (tmp_path / "run").touch()
    with pytest.raises(AccessError, match="run is in the way"):
        checkpoint.save(tmp_path / "run/deep/c", TENSORS)


@pytest.mark.parametrize("shape", [None, [None]])
def test_a_variable_that_may_change_shape_is_saved_as_it_now_is(tf, tmp_path, shape):
    variable = tf.Variable([1, 2], shape=tf.TensorShape(shape))
    variable.assign([3, 4, 5])
    checkpoint.save(tmp_path / "c", {"v": variable})
    assert checkpoint.open(tmp_path).read("v").tolist() == [3, 4, 5]


@pytest.mark.parametrize("value", [1735689600.25, [[1, 0.1]], (1e300,), 0.1 + 1e-60j])
def test_pythons_numbers_keep_their_digits(value, tmp_path):
    checkpoint.save(tmp_path / "c", {"v": value, "single": [np.float32(1)], "step": 1})
    saved = checkpoint.open(tmp_path).read_all()
    assert saved["v"].tolist() == np.array(value).tolist()
    assert (saved["single"].dtype, saved["step"].dtype) == (np.float32, np.int32)


def test_a_tensor_is_named_whoever_refuses_it(torch, tmp_path):
    with pytest.raises(Error, match=r"^tensor 'lazy': .*uninitialized"):
        checkpoint.save(tmp_path / "c", {"lazy": torch.nn.UninitializedParameter()})


def test_saving_a_sharded_jax_array_leaves_no_host_copy(jax, tmp_path):
    code = """
import jax, numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from tftypes import checkpoint, objectgraph
array = jax.device_put(np.arange(8), NamedSharding(Mesh(jax.devices("cpu"), ["x"]), PartitionSpec("x")))
checkpoint.save("c", {"w": array})
objectgraph.capture([array])
print(array._npy_value, np.asarray(array), array._npy_value)
"""
    done = run_python("-c", code, cwd=tmp_path, env={"XLA_FLAGS": "--xla_force_host_platform_device_count=2"})
    assert done.stdout == f"None {np.arange(8)} {np.arange(8)}\n", done.stderr
    assert checkpoint.open(tmp_path).read("w").tolist() == list(range(8))


@pytest.mark.parametrize(("redirection", "status"), [(">&-", 0), (">&- 2>&-", 0), (">/dev/full", 2)])
def test_output_that_has_nowhere_to_go_gives_no_traceback(redirection, status, tmp_path):
    if redirection == ">/dev/full" and not os.path.exists("/dev/full"):
        pytest.skip("there is no /dev/full")
    checkpoint.save(tmp_path / "c", {"w": 1})
    script = f'"$0" -m tftypes verify "$1" {redirection}'
    done = run_python("-c", script, sys.executable, tmp_path, python="sh")
    assert (done.returncode, done.stderr.count("\n")) == (status, bool(status))


def test_a_plan_of_an_absurd_shape_is_refused(capsys):
    assert main(["plan", "--mesh", "x=2", "--tensor", f"w=float32{[10**17] * 30}"]) == 2
    assert "tensor 'w' has more than" in capsys.readouterr().err


def test_a_name_of_another_format_is_no_prefix(tmp_path):
    with pytest.raises(Error, match="names another format"):
        checkpoint.save(tmp_path / "model.safetensors", {"w": [1]})
    assert list(tmp_path.iterdir()) == []
