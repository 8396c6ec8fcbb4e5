"""Every input gives a result or one of our errors. TFTYPES_FUZZ_SECONDS sets the length of the slow runs."""

import os
import re
from importlib.util import find_spec

import pytest

from tests.fuzz.harness import TARGETS
from tests.support import run_python, unavailable

QUICK_INPUTS = 2000

if find_spec("atheris") is None:
    unavailable("atheris is not installed")


def inputs_survived(target, folder, *flags, timeout=300):
    done = run_python("-m", "tests.fuzz.harness", target, folder, *flags, env={"PYTHONHASHSEED": "0"}, timeout=timeout)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return int(re.search(r"number_of_executed_units: (\d+)", done.stderr)[1])


@pytest.mark.parametrize("target", TARGETS)
def test_the_findings_and_seeded_inputs(target, tmp_path):
    assert inputs_survived(target, tmp_path, "-seed=1", f"-runs={QUICK_INPUTS}") >= QUICK_INPUTS


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
def test_ten_minutes_of_inputs(target, tmp_path):
    seconds = int(os.environ.get("TFTYPES_FUZZ_SECONDS", 600))
    count = inputs_survived(target, tmp_path, f"-max_total_time={seconds}", timeout=seconds + 300)
    print(f"{target}: {count:,} inputs in {seconds} s")
    assert count > seconds


FAULTY_TARGET = """
import time
from tftypes import FormatError

def seeds():
    return [b"sound"]

def run(data, folder):
    if data != b"sound":
        {}
"""


@pytest.mark.parametrize(
    ("fault", "report"),
    [
        ("[][0]", "IndexError"),
        ("time.sleep(60)", "timeout"),
        ("bytearray(2**31)", "MemoryError"),
        ("try: bytearray(2**31)\n        except MemoryError: raise FormatError('too large') from None", "MemoryError"),
    ],
    ids=["exception", "hang", "allocation", "hidden allocation"],
)
def test_the_harness_finds_a_planted_fault(tmp_path, fault, report):
    (tmp_path / "faulty.py").write_text(FAULTY_TARGET.format(fault))
    code = "import pathlib, tests.fuzz.harness as h; h.fuzz('faulty', pathlib.Path.cwd(), ['-timeout=1', '-runs=9'])"
    done = run_python("-c", code, cwd=tmp_path)
    assert done.returncode != 0
    assert report in done.stdout + done.stderr
    assert [*tmp_path.glob("crash-*"), *tmp_path.glob("timeout-*")]
