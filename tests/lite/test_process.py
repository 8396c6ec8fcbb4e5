"""The child process: the converter's crashes and hangs become errors."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.lite.models import GUESS, UINT8
from tests.support import run_python
from tftypes.lite import ConverterError, InputArray, ModelFlags, TocoFlags, convert
from tftypes.lite._running import process


def run_engine(engine, frozen, std, **toco):
    """Past validation, which would refuse these flags."""
    from tftypes.lite._running import tensorflow

    array = InputArray(name="x", shape=[1, 8, 8, 3], mean_value=1, std_value=std)
    flags = TocoFlags(input_format=1, output_format=2, inference_type=UINT8, inference_input_type=UINT8, **toco)
    model = ModelFlags(input_arrays=[array], output_arrays=["y"])
    process.call(tensorflow.run_engine, engine, model, flags, frozen.read_bytes(), timeout=300)


def test_real_crashes_become_errors_and_spare_the_worker(frozen):
    worker = process.call(os.getppid, timeout=300)
    with pytest.raises(ConverterError, match=r"the converter crashed \((Segmentation fault|Aborted)"):
        run_engine("mlir", frozen, 0, **GUESS)
    with pytest.raises(ConverterError, match=r"crashed \(Aborted.*\): Array hidden.*lacking min/max") as caught:
        run_engine("toco", frozen, 1)
    assert "tooling_util" in caught.value.log
    assert process.call(os.getppid, timeout=300) == worker != os.getpid()


def test_the_time_limit_kills_the_job(frozen):
    worker = process.call(os.getppid, timeout=300)
    started = time.monotonic()
    with pytest.raises(ConverterError, match=r"time limit of 0\.3 s"):
        process.call(time.sleep, 100, timeout=0.3)
    assert time.monotonic() - started < 50
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)
    with pytest.raises(ConverterError, match="time limit"):
        convert(frozen, timeout=0.01)


def test_the_job_runs_in_the_callers_folder(sources, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert process.call(os.getcwd, timeout=300) == os.getcwd()


@pytest.mark.slow
def test_threads_get_workers_of_their_own_which_retire(frozen, monkeypatch):
    process._retire_all()
    monkeypatch.setattr(process, "IDLE_SECONDS", 2)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: convert(frozen).content, range(2))
    assert first == second
    time.sleep(4)
    assert not process._idle[os.getpid()]


@pytest.mark.slow
def test_without_fork_a_worker_serves_one_job(frozen, monkeypatch):
    code = "import sys; from tftypes.lite._running import job, worker; sys.platform = 'darwin'; worker.serve()"
    start = subprocess.Popen
    process._retire_all()
    monkeypatch.setattr(subprocess, "Popen", lambda command, **options: start([command[0], "-c", code], **options))
    assert convert(frozen).content[4:8] == b"TFL3"
    assert not process._idle.get(os.getpid())


@pytest.mark.slow
@pytest.mark.parametrize("start", ["work()", "multiprocessing.get_context('fork').Pool(1).apply(work)"])
def test_a_script_without_a_guard_and_a_daemonic_process_can_convert(frozen, tmp_path, start):
    script = tmp_path / "script.py"
    script.write_text(
        "import multiprocessing, sys\nfrom tftypes.lite import convert\nprint('started', flush=True)\n"
        f"def work(): return convert(sys.argv[1]).content[4:8]\nprint({start})\n"
    )
    assert run_python(script, frozen).stdout == "started\nb'TFL3'\n"
