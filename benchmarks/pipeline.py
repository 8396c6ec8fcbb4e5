"""What a pipeline costs: a stage beside a `@checked` call, and TensorFlow stages beside calls chained by hand."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import best_seconds, print_table
from tftypes import Float32, Shape, Tensor, checked
from tftypes.axes import B, K, N
from tftypes.numpy import Array
from tftypes.pipeline import GraphRunner, Pipeline
from tftypes.runners import from_saved_model, fuse

CHAIN = 10


def one(x: Tensor[Float32, Shape[B, K]]) -> Tensor[Float32, Shape[B, K]]:
    return x


def bound(x: Array[Float32, Shape[B, K]]) -> Array[Float32, Shape[B, K]]:
    return x


def two(
    x: Tensor[Float32, Shape[B, K]], w: Tensor[Float32, Shape[K, N]]
) -> tuple[Tensor[Float32, Shape[B, K]], Tensor[Float32, Shape[K, N]]]:
    return x, w


def stage_rows() -> list[list[str]]:
    """The functions do nothing, so that all the time is overhead."""
    rows = []
    for label, function, names in [("1 tensor", one, "x"), ("1 numpy array", bound, "x"), ("2 tensors", two, "xw")]:
        stage = GraphRunner(function, list(names))
        feeds = {name: np.ones((4, 4), np.float32) for name in names}
        scope = {"checked": checked(function), "stage": stage, "chain": Pipeline(*[stage] * CHAIN), "feeds": feeds}
        rivals = {"checked": f"checked({', '.join(names)})", "alone": "stage(feeds)", "chain": "chain(feeds)"}
        best = best_seconds(rivals, 20, 1500, scope | feeds)
        times = [best["alone"], best["chain"] / CHAIN]
        figures = [f"{time * 1e6:.2f} µs ({time / best['checked']:.1f}x)" for time in times]
        rows.append([label, f"{best['checked'] * 1e6:.2f} µs", *figures])
    return rows


def tensorflow_rows(folder: Path) -> list[list[str]]:
    import tensorflow as tf

    def save(path: str) -> str:
        module: Any = tf.Module()
        module.w = tf.Variable(tf.eye(4))
        serve = tf.function(lambda x: {"y": x @ module.w}, [tf.TensorSpec([None, 4])], autograph=False)
        tf.saved_model.save(module, path, serve)
        return path

    paths = [save(str(folder / name)) for name in "abc"]
    models = [tf.saved_model.load(path) for path in paths]
    a, b, c = (model.signatures["serving_default"] for model in models)
    x = tf.ones((1, 4))
    pipeline = Pipeline(*map(from_saved_model, paths))
    with fuse(pipeline) as fused:
        rivals = {
            "chained by hand": lambda: c(x=b(x=a(x=x)["y"])["y"]),
            "pipeline": lambda: pipeline({"x": x}),
            "fused": lambda: fused({"x": x}),
        }
        best = best_seconds(rivals, 1, 3000)
    return [[name, f"{time * 1e6:.0f} µs", f"{time / best['chained by hand']:.2f}"] for name, time in best.items()]


def main() -> None:
    print_table(["Feeds", "`@checked` call", "Stage called alone", f"Each stage of {CHAIN}"], stage_rows())
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Three SavedModels", "Time", "Ratio"], tensorflow_rows(Path(folder)))


if __name__ == "__main__":
    main()
