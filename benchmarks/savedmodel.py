"""`tftypes show` beside `saved_model_cli show --all`, as whole processes; and how time grows with an object graph."""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import ROOT, Cost, cost_of, print_table

ROUNDS = 3

_OURS = [sys.executable, "-m", "tftypes"]
_THEIRS = [sys.executable, "-m", "tensorflow.python.tools.saved_model_cli"]
# A graph that is large in its operations, as real ones are, and not in one constant.
_MAKE_LARGE = """
import sys
import tensorflow as tf

class Block(tf.Module):
    def __init__(self):
        self.w, self.b = tf.Variable(tf.ones([8, 8])), tf.Variable(tf.ones([8]))

    @tf.function(input_signature=[tf.TensorSpec([None, 8])], autograph=False)
    def __call__(self, x):
        for _ in range(62):
            x = tf.nn.relu(x @ self.w + self.b)
        return x

model = tf.Module()
model.blocks = [Block() for _ in range(200)]
model.first = tf.function(lambda x: model.blocks[0](x), input_signature=[tf.TensorSpec([None, 8])])
tf.saved_model.save(model, sys.argv[1], model.first)
"""
_MAKE_CHAIN = """
import sys
from tftypes import objectgraph, savedmodel

node = objectgraph.Variable(1.0)
for _ in range(int(sys.argv[2])):
    node = objectgraph.Module(left=node, right=node)
savedmodel.save_variables(sys.argv[1], node)
"""


def best(costs: list[Cost]) -> Cost:
    return Cost(*map(min, zip(*costs, strict=True)))


def against_saved_model_cli(folder: Path) -> None:
    cost_of(sys.executable, "-c", _MAKE_LARGE, folder / "large")
    rows = []
    for model in ROOT / "tests/data/saved_models/keras_mlp/model", folder / "large":
        turns = [
            (cost_of(*_OURS, "show", model), cost_of(*_THEIRS, "show", "--all", "--dir", model)) for _ in range(ROUNDS)
        ]
        ours, theirs = (best(list(costs)) for costs in zip(*turns, strict=True))
        rows.append(
            [
                f"{(model / 'saved_model.pb').stat().st_size / 1e6:.2f} MB",
                *(f"{cost.seconds:.2f} s, {cost.mebibytes:.0f} MiB" for cost in (ours, theirs)),
                f"{theirs.seconds / ours.seconds:.0f}x",
                f"{theirs.cpu_seconds / ours.cpu_seconds:.0f}x",
                f"1/{theirs.mebibytes / ours.mebibytes:.0f}",
            ]
        )
    print_table(["Graph", "tftypes show", "saved_model_cli show --all", "Speed-up", "In CPU time", "Memory"], rows)


def growth(folder: Path) -> None:
    rows = []
    for count in 10_000, 100_000:
        model = folder / str(count)
        costs = [cost_of(sys.executable, "-c", _MAKE_CHAIN, model, count)]
        costs += [cost_of(*_OURS, *words, model) for words in (["show"], ["verify"], ["stubs"], ["diff", model])]
        rows.append([f"{count:,}", *(f"{cost.cpu_seconds:.1f} s, {cost.mebibytes:.0f} MiB" for cost in costs)])
    print_table(["Objects in a chain (CPU time)", "save_variables", "show", "verify", "stubs", "diff"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        against_saved_model_cli(Path(folder))
        growth(Path(folder))


if __name__ == "__main__":
    main()
