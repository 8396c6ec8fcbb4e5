"""The time that checks add to `f(x[B,K], w[K,N], b[N]) -> [B,N]` with an empty body, best of 150 interleaved rounds.

The floor is a wrapper that reads each tensor's class, dtype and shape in the cheapest way, and compares nothing. "By
hand" adds the comparisons, for one class and dtype and no compiler. Both show in brackets how many times less than the
peer they cost. The other forms change that signature, on numpy arrays; beartype looks at one element of a list, and we
at all four. The training step is the median of 600 shuffled rounds on one thread, and the import the best of 100 runs
under `python -S`.
"""

import abc
import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from compileall import compile_dir
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, TypedDict

import jax
import numpy as np
import tensorflow as tf
import torch
from beartype import beartype
from jaxtyping import Float32 as Peer
from jaxtyping import PyTree, jaxtyped

import tftypes
from benchmarks.by_hand import checked_dense, floor
from benchmarks.harness import best_seconds, print_table
from benchmarks.training import print_training_step
from tftypes import Add, Broadcast, BroadcastsTo, Float32, Mul, Nest, Shape, Size, Tensor, TensorLike, check, checked
from tftypes.axes import B, D, H, K, Lead, N

F32 = Tensor[Float32, Shape[*Lead]]
peer_checked = jaxtyped(typechecker=beartype)

FRAMEWORKS: dict[str, tuple[type, Callable[..., Any]]] = {
    "numpy": (np.ndarray, lambda *shape: np.zeros(shape, np.float32)),
    "torch": (torch.Tensor, lambda *shape: torch.zeros(shape)),
    "jax": (jax.Array, lambda *shape: jax.numpy.zeros(shape)),
    "TensorFlow eager": (tf.Tensor, lambda *shape: tf.zeros(shape)),
}
PLAIN_TARGETS = {"numpy": 80, "torch": 50, "jax": 50, "TensorFlow eager": 30}
ELEMENTS = 100


def annotated(result: object, **annotations: object) -> Callable[..., object]:
    """A fresh `f(x, w, b)` that does nothing, so that only the checks are timed."""

    def f(x: object, w: object, b: object) -> object:
        return result

    f.__annotations__ = {name.removesuffix("_"): annotation for name, annotation in annotations.items()}
    return f


def ours(result: object, *shapes: Any) -> Callable[..., object]:
    x, w, b, returned = (F32[shape] for shape in shapes)
    return checked(annotated(result, x=x, w=w, b=b, return_=returned))


def theirs(result: object, array: type, *shapes: str) -> Callable[..., object]:
    x, w, b, returned = (Peer[array, shape] for shape in shapes)
    return peer_checked(annotated(result, x=x, w=w, b=b, return_=returned))


def overheads(rivals: dict[str, Any], arguments: tuple[object, ...], call: str = "{}(x, w, b)") -> dict[str, float]:
    """The seconds that each rival takes beyond the one named `bare`."""
    names = {**rivals, **dict(zip("xwb", arguments, strict=False))}
    runs = {name: 10 if name == "theirs" else 200 for name in rivals}
    best = best_seconds({name: call.format(name) for name in rivals}, runs, rounds=150, names=names)
    return {name: seconds - best["bare"] for name, seconds in best.items()}


def overhead_row(label: str, added: dict[str, float], target: int = 15) -> list[object]:
    own, peer = added["ours"], added["theirs"]
    least = [
        f"{added[one] * 1e6:.2f} µs ({peer / added[one]:.0f})" if one in added else "" for one in ("hand", "floor")
    ]
    return [label, f"{own * 1e6:.2f} µs", f"{peer * 1e6:.0f} µs", f"{peer / own:.0f}", target, *least]


def function_rows(name: str) -> list[list[object]]:
    array, zeros = FRAMEWORKS[name]
    x, w, b, y = zeros(2, 3), zeros(3, 4), zeros(4), zeros(2, 4)
    signatures = {
        "plain": (y, [(B, K), (K, N), (N,), (B, N)], ["b k", "k n", "n", "b n"]),
        "variadic": (y, [(*Lead, K), (K, N), (N,), (*Lead, N)], ["*b k", "k n", "n", "*b n"]),
        "arithmetic": (zeros(2, 5), [(B, K), (K, N), (N,), (B, Add[N, Literal[1]])], ["b k", "k n", "n", "b n+1"]),
    }
    rows = []
    for label, (result, own, other) in signatures.items():
        rivals = {"bare": annotated(result), "ours": ours(result, *own), "theirs": theirs(result, array, *other)}
        if label == "plain":
            rivals["hand"] = checked_dense(annotated(result), name, x)
            rivals["floor"] = floor(annotated(result), name, type(x), ["x", "w", "b"])
        added = overheads(rivals, (x, w, b))
        rows.append(overhead_row(f"{name}, {label}", added, PLAIN_TARGETS[name] if label == "plain" else 15))
    return [*rows, instance_row(name)]


def peer(shape: str) -> Any:
    return Peer[np.ndarray, shape]


def form_rows() -> list[list[object]]:
    """Each case gives what differs from the plain signature: our annotation, theirs, and the value."""
    zeros = FRAMEWORKS["numpy"][1]
    x, w, b, y = zeros(2, 3), zeros(3, 4), zeros(4), zeros(2, 4)
    plain = {
        "x": (F32[B, K], peer("b k"), x),
        "w": (F32[K, N], peer("k n"), w),
        "b": (F32[N], peer("n"), b),
        "return_": (F32[B, N], peer("b n"), y),
    }
    cases: dict[str, dict[str, tuple[Any, Any, Any]]] = {
        "a union of two ranks": {"x": (F32[K] | F32[B, K], peer("k") | peer("b k"), x)},
        "a union of one rank": {"x": (F32[B, K] | F32[K, B], peer("b k") | peer("k b"), x)},
        "a tensor or a list": {"b": (F32[N] | list[F32[N]], peer("n") | list[peer("n")], [b])},
        "an optional that gives B": {"x": (F32[B, K] | None, peer("b k") | None, x)},
        "an optional that is None": {"b": (F32[N] | None, peer("n") | None, None)},
        "a tuple for a result": {"return_": (tuple[F32[B, N], F32[N]], tuple[peer("b n"), peer("n")], (y, b))},
        "a list of four": {"x": (list[F32[B, K]], list[peer("b k")], [x] * 4)},
        "an empty list": {"x": (list[F32[B, K]], list[peer("b k")], [])},
        "a dict of four": {"x": (dict[str, F32[B, K]], dict[str, peer("b k")], dict.fromkeys("abcd", x))},
        "a nest of four": {"x": (Nest[F32[B, K]], PyTree[peer("b k")], {"a": [x, x], "b": (x, {"c": x})})},
        "a broadcast axis": {"x": (F32[Broadcast[B], K], peer("#b k"), x)},
        "a broadcast shape": {"b": (Tensor[Float32, BroadcastsTo[Shape[B, N]]], peer("#n"), b)},
        "a size": {"b": (Size[N], int, 4)},
        "a number for a TensorLike": {"b": (TensorLike[Float32, Shape[()]], peer("") | float, 0.5)},
    }
    rows = []
    for label, changed in cases.items():
        own, other, values = ({name: one[at] for name, one in (plain | changed).items()} for at in range(3))
        result = values.pop("return_")
        rivals = {"ours": checked(annotated(result, **own)), "theirs": peer_checked(annotated(result, **other))}
        rows.append(overhead_row(label, overheads({"bare": annotated(result), **rivals}, tuple(values.values()))))
    return [*rows, check_row(x, w, b, y), dataclass_row(x, w, b)]


def check_row(x: object, w: object, b: object, y: object) -> list[object]:
    @checked
    def own(x: F32[B, K], w: F32[K, N], b: F32[N]) -> F32[B, N]:
        return check(y, F32[B, N])

    @peer_checked
    def other(x: peer("b k"), w: peer("k n"), b: peer("n")) -> peer("b n"):
        assert isinstance(y, Peer[np.ndarray, "b n"])
        return y

    return overhead_row(
        "`check` in the body", overheads({"bare": annotated(y), "ours": own, "theirs": other}, (x, w, b))
    )


def dataclass_row(*arguments: object) -> list[object]:
    def record(*fields: object) -> type:
        return dataclass(type("Record", (), {"__annotations__": dict(zip("xwb", fields, strict=True))}))

    own, other = record(F32[B, K], F32[K, N], F32[N]), record(peer("b k"), peer("k n"), peer("n"))
    rivals = {"bare": record(object, object, object), "ours": checked(own), "theirs": peer_checked(other)}
    return overhead_row("building a dataclass", overheads(rivals, arguments))


def unmatched_rows() -> list[list[object]]:
    """What jaxtyping cannot check, by the tensor, beside the plain signature."""
    zeros = FRAMEWORKS["numpy"][1]
    x, w, b, y = zeros(2, 3), zeros(3, 4), zeros(4), zeros(2, 4)
    many = [x] * ELEMENTS

    @dataclass
    class Data(Generic[B, K]):
        x: F32[B, K]
        y: F32[K]

    class Named(NamedTuple, Generic[B, K]):
        x: F32[B, K]
        y: F32[K]

    class Typed(TypedDict, Generic[B, K]):
        x: F32[B, K]
        y: F32[K]

    def with_first(annotation: object, value: object, tensors: int) -> tuple[Any, ...]:
        return annotated(y, x=annotation, w=F32[K, N], b=F32[N], return_=F32[B, N]), value, tensors + 3, "{}(x, w, b)"

    def yielding(x: F32[B, K], w: F32[K, N], b: F32[N]) -> Iterator[F32[B, K]]:
        yield from many

    def taking(x: Iterator[F32[B, K]], w: F32[K, N], b: F32[N]) -> None:
        for _ in x:
            pass

    heads = annotated(zeros(2, 3, 4), x=F32[B, Mul[H, D]], w=F32[K, N], b=F32[N], return_=F32[B, H, D])
    cases = {
        "the plain signature": with_first(F32[B, K], x, 1),
        "a dataclass's fields": with_first(Data[B, K], Data(x, zeros(3)), 2),
        "a named tuple's fields": with_first(Named[B, K], Named(x, zeros(3)), 2),
        "a TypedDict's values": with_first(Typed[B, K], {"x": x, "y": zeros(3)}, 2),
        f"each of a list of {ELEMENTS}": with_first(list[F32[B, K]], many, ELEMENTS),
        "a lone unknown, solved": with_first(F32[Add[B, Literal[1]], K], zeros(3, 3), 1),
        "two unknowns, which the result gives": (heads, zeros(2, 12), 4, "{}(x, w, b)"),
        f"each of {ELEMENTS} yields": (yielding, x, ELEMENTS + 3, "for _ in {}(x, w, b): pass"),
        f"each of {ELEMENTS} from an iterator": (taking, many, ELEMENTS + 2, "{}(iter(x), w, b)"),
    }
    names: dict[str, Any] = {"w": w, "b": b}
    statements, runs = {}, {}
    for number, (function, value, tensors, call) in enumerate(cases.values()):
        names |= {f"x{number}": value, f"bare{number}": function, f"ours{number}": checked(function)}
        for side in (f"bare{number}", f"ours{number}"):
            statements[side], runs[side] = call.replace("(x", f"(x{number}").format(side), 1000 // tensors
    best = best_seconds(statements, runs, rounds=150, names=names)
    each = [(best[f"ours{at}"] - best[f"bare{at}"]) / case[2] for at, case in enumerate(cases.values())]
    return [[label, f"{cost * 1e9:.0f} ns", f"{cost / each[0]:.1f}"] for label, cost in zip(cases, each, strict=True)]


def instance_row(name: str) -> list[object]:
    """jaxtyping has no instance axes. Its nearest equal reads the sizes from `self` in the annotation."""
    array, zeros = FRAMEWORKS[name]
    weights, y = zeros(3, 4), zeros(2, 4)

    class Bare:
        def __call__(self, x: object) -> object:
            return y

    @checked
    class Ours(Generic[K, N]):
        w: F32[K, N] = weights

        def __call__(self, x: F32[B, K]) -> F32[B, N]:
            return y

    class Theirs:
        w = weights

        @peer_checked
        def __call__(self, x: Peer[array, "b {self.w.shape[0]}"]) -> Peer[array, "b {self.w.shape[1]}"]:  # noqa: F722
            return y

    rivals = {"bare": Bare().__call__, "ours": Ours().__call__, "theirs": Theirs().__call__}
    return overhead_row(f"{name}, instance axes", overheads(rivals, (zeros(2, 3),), "{}(x)"))


def isinstance_rows() -> list[list[object]]:
    class Plain: ...

    class Abstract(abc.ABC): ...  # noqa: B024

    Abstract.register(np.ndarray)
    names = {"plain": Plain(), "array": np.zeros(3), "Plain": Plain, "Abstract": Abstract, "Tensor": Tensor}
    statements = {"plain": "plain, Plain", "abc": "array, Abstract", "ours": "array, Tensor"}
    best = best_seconds({name: f"isinstance({text})" for name, text in statements.items()}, 20_000, 60, names)
    figure = f"{best['ours'] / best['plain']:.1f}x a plain class; an ABC takes {best['abc'] / best['plain']:.0f}x"
    return [["`isinstance(ndarray, Tensor)`", figure, "at most 5x, and below an ABC"]]


def decoration_rows() -> list[list[object]]:
    zeros = FRAMEWORKS["numpy"][1]
    y, arguments = zeros(2, 4), (zeros(2, 3), zeros(3, 4), zeros(4))
    serial = iter(range(10**9))

    def fresh(annotations: dict[str, Any]) -> Callable[..., object]:
        function = annotated(y, **annotations)
        function.__qualname__ = function.__name__ = f"f{next(serial)}"  # So that nothing compiled before is reused.
        return function

    own = {"x": F32[B, K], "w": F32[K, N], "b": F32[N], "return_": F32[B, N]}
    other = {name: peer(shape) for name, shape in zip(own, ["b k", "k n", "n", "b n"], strict=True)}
    rivals: dict[str, str | Callable[[], object]] = {
        "ours": lambda: checked(fresh(own)),
        "theirs": lambda: peer_checked(fresh(other)),
        "ours called": lambda: checked(fresh(own))(*arguments),
        "theirs called": lambda: peer_checked(fresh(other))(*arguments),
    }
    best = best_seconds(rivals, number=10)
    return [
        ["Decorating the function", f"{best['ours'] / best['theirs']:.2f}x jaxtyping's time", "at most 0.5x"],
        ["Decorating it and calling it once", f"{best['ours called'] / best['theirs called']:.2f}x", ""],
    ]


def import_rows() -> list[list[object]]:
    package = Path(tftypes.__file__).parent
    compile_dir(package, quiet=1)
    best = {"import typing": float("inf"), "from tftypes import Tensor, checked": float("inf")}
    for statement in [*best] * 100:
        start = time.perf_counter()
        subprocess.run([sys.executable, "-S", "-c", statement], env={}, cwd=package.parent, check=True)
        best[statement] = min(best[statement], time.perf_counter() - start)
    baseline, own = best.values()
    return [["`from tftypes import Tensor, checked`, whole process", f"{own / baseline:.2f}x `import typing`", "1.25x"]]


def growth_rows() -> list[list[object]]:
    @checked
    def stack(xs: list[F32[N]]) -> None: ...

    zeros = FRAMEWORKS["numpy"][1]
    short, long = ([zeros(3) for _ in range(length)] for length in (1_000, 100_000))
    best = best_seconds({"short": lambda: stack(short), "long": lambda: stack(long)}, number=1)
    function = ours(zeros(2, 4), (B, K), (K, N), (N,), (B, N))
    arguments = zeros(2, 3), zeros(3, 4), zeros(4)
    function(*arguments), function(*arguments)
    tracemalloc.start()
    for _ in range(1_000_000):
        function(*arguments)
    grown, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return [
        ["A list 100 times as long", f"{best['long'] / best['short']:.0f}x the time", "linear"],
        ["Memory kept by a million calls", f"{grown} bytes", "under 1 MB"],
    ]


def main() -> None:
    os.environ.pop("TFTYPES_CHECKS", None)
    header = ["tftypes", "jaxtyping + beartype", "Times less", "Target"]
    calls = [row for name in FRAMEWORKS for row in function_rows(name)]
    print_table(["Overhead of a call", *header, "By hand", "Floor"], calls)
    print_table(["With", *header], [row[:-2] for row in form_rows()])
    print_table(["What jaxtyping does not check", "A tensor", "Times the plain cost (target: 3)"], unmatched_rows())
    print_training_step()
    print_table(["What", "Measured", "Target"], isinstance_rows() + decoration_rows() + import_rows() + growth_rows())


if __name__ == "__main__":
    main()
