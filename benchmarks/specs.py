"""The cost of making a spec and of calling a traced function, beside TensorFlow's own."""

import timeit
from collections.abc import Callable
from time import process_time
from typing import Any

import tensorflow as tf

from tftypes import Float32, Floating, Shape, Tensor, TensorSpec
from tftypes.axes import B, K
from tftypes.tensorflow import function

ROUNDS = 7


def _one_dtype(x: Tensor[Float32, Shape[B, K]], y: Tensor[Float32, Shape[B, K]]) -> Any:
    return x + y


def _any_float(x: Tensor[Floating, Shape[B, K]], y: Tensor[Floating, Shape[B, K]]) -> Any:
    return x + y


def _row(label: str, ours: Callable[[], object], theirs: Callable[[], object], calls: int) -> str:
    ours(), theirs()
    rounds = [[timeit.timeit(one, timer=process_time, number=calls) for one in (ours, theirs)] for _ in range(ROUNDS)]
    mine, peer = (min(times) / calls * 1e6 for times in zip(*rounds, strict=True))
    return f"| {label} | {mine:.1f} | {peer:.1f} | {mine / peer:.2f} |"


def main() -> None:
    """Print the table."""
    x = tf.ones((4, 8))
    plain = tf.function(_one_dtype, input_signature=[tf.TensorSpec((None, None))] * 2)
    fixed, open_ended = function(_one_dtype), function(_any_float)
    print("| Case | tftypes, µs | TensorFlow, µs | Ratio |\n|---|---|---|---|")
    print(_row("Make a `TensorSpec`", lambda: TensorSpec((4, 8), Float32), lambda: tf.TensorSpec((4, 8)), 20_000))
    print(_row("Call a `function` with one dtype", lambda: fixed(x, x), lambda: plain(x, x), 200))
    print(_row("Call a `function` with a dtype family", lambda: open_ended(x, x), lambda: plain(x, x), 200))


if __name__ == "__main__":
    main()
