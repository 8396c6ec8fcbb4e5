"""CPU time and peak memory of a whole process, start-up included, at a usual size and at ten times that.

The object graph's growth is under SavedModels, and a large reshard under Checkpoints.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import cost_of, print_table

_PRELUDE = """
import sys
import numpy as np
from tftypes import *
from tftypes.axes import N
n, folder = int(sys.argv[1]), sys.argv[2]
V = Tensor[Float32, Shape[N]]
"""
_SAVE = """
from tftypes import checkpoint
checkpoint.save(f"{folder}/{n}/ckpt", {f"layer/{i}": np.zeros(64, np.float32) for i in range(n)})
"""
_VERIFY = """
from tftypes import checkpoint
with checkpoint.open(f"{folder}/{n}") as saved:
    assert len(saved.specs) == n and not saved.verify()
"""
_CHECK = """
@checked
def f(tree: Nest[V]): ...
f({str(i): [np.zeros(3, np.float32)] for i in range(n)})
"""
_COMPOSE = """
from tftypes.pipeline import GraphRunner
def step(x: V) -> V: return x
pipeline = GraphRunner(step, fetches=["x"])
for _ in range(n):
    pipeline = pipeline | GraphRunner(step, fetches=["x"])
pipeline({"x": np.zeros(3, np.float32)})
"""
_FLAGS = """
from tftypes.lite import ModelFlags
ModelFlags.from_text("".join(f'input_arrays {{ name: "x{i}" shape {{ dims: 1 }} }}\\n' for i in range(n)))
"""
CASES = {
    "Checking a nest of n tensors": (10_000, _CHECK),
    "Converting a list of n floats": (1_000_000, "convert_to_tensor([float(i) for i in range(n)])"),
    "Saving n tensors": (10_000, _SAVE),
    "Listing and verifying them": (10_000, _VERIFY),
    "Composing and calling n stages": (10, _COMPOSE),
    "Reading flags for n inputs": (1_000, _FLAGS),
}


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for label, (usual, code) in CASES.items():
            costs = [cost_of(sys.executable, "-c", _PRELUDE + code, n, Path(folder)) for n in (usual, usual * 10)]
            rows.append([label, f"{usual:,}", *[f"{one.cpu_seconds:.1f} s, {one.mebibytes:.0f} MiB" for one in costs]])
    print_table(["Work", "Usual n", "At n", "At 10 n"], rows)


if __name__ == "__main__":
    main()
