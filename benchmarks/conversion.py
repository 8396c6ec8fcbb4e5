"""What `isinstance(x, TensorLike)` and `convert_to_tensor` cost, beside a plain class and `np.asarray`."""

import importlib
import random
import sys
from functools import partial
from typing import Any

from benchmarks.harness import best_seconds, print_table
from tftypes import TensorLike, convert_to_tensor, register_conversion

MILLION = 10**6


class Plain:
    pass


class Registered:
    pass


def isinstance_rows(state: str) -> list[list[str]]:
    """A hit is measured against a plain class's hit, and a miss against its miss."""
    names = {"Plain": Plain, "TensorLike": TensorLike, "plain": Plain(), "registered": Registered(), "row": [1.0]}
    cases = {
        "a list": ("isinstance(row, TensorLike)", "isinstance(plain, Plain)"),
        "a registered class": ("isinstance(registered, TensorLike)", "isinstance(plain, Plain)"),
        "a miss": ("isinstance(plain, TensorLike)", "isinstance(registered, Plain)"),
    }
    rows = []
    for case, (ours, plain) in cases.items():
        best = best_seconds({"ours": ours, "plain": plain}, 20_000, rounds=100, names=names)
        times = [f"{best[side] * 1e9:.0f} ns" for side in ("ours", "plain")]
        rows.append([f"{case}, {state}", *times, f"{best['ours'] / best['plain']:.1f}"])
    return rows


def conversion_rows() -> list[list[str]]:
    numpy = importlib.import_module("numpy")
    generator = random.Random(0)
    floats = [generator.random() for _ in range(MILLION)]
    cases: dict[str, list[Any]] = {
        "a million floats": floats,
        "1,000 rows of 1,000 floats": [floats[start : start + 1000] for start in range(0, MILLION, 1000)],
        "250,000 rows of 4 floats": [floats[start : start + 4] for start in range(0, MILLION, 4)],
        "a million ints": list(range(MILLION)),
        "10,000 arrays of 100 floats": list(numpy.reshape(floats, (-1, 100))),
        "three floats": floats[:3],
    }
    rows = []
    for case, value in cases.items():
        rivals = {"ours": partial(convert_to_tensor, value), "numpy": partial(numpy.asarray, value)}
        best = best_seconds(rivals, 1 if len(value) > 3 else 200, rounds=12)
        times = [f"{best[side] * 1e3:.3g} ms" for side in rivals]
        rows.append([case, *times, f"{best['ours'] / best['numpy']:.1f}"])
    return rows


def main() -> None:
    register_conversion(Registered, lambda value, dtype, name: convert_to_tensor(0, dtype))
    print_table(["convert_to_tensor of", "tftypes", "np.asarray", "Ratio"], conversion_rows())
    rows = isinstance_rows("without TensorFlow")
    if "--no-tensorflow" not in sys.argv:
        importlib.import_module("tensorflow")
        rows += isinstance_rows("with TensorFlow")
    print_table(["isinstance(x, TensorLike)", "tftypes", "Plain class", "Ratio"], rows)


if __name__ == "__main__":
    main()
