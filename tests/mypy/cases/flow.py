"""Correct code that a careless analysis would report, and the bugs that must still be found beside it."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

import jax
import numpy as np
import torch

from tftypes import Float32, Shape, reveal_shape
from tftypes.axes import B, K, Lead, M, N
from tftypes.numpy import Array

F = Array[Float32, Shape[*Lead]]
Same = TypeVar("Same")

WIDTH = 3
LEVEL = 2
TABLE = np.zeros((2, 3))


def dense(x: F[B, K], w: F[K, N]) -> F[B, N]: ...
def tall(x: F[3, 2]) -> None: ...
def rearrange(x: Same) -> Same: ...
def is_flat(x: Any) -> bool:
    return bool(x.ndim == 1)


def grow(sizes: list[int]) -> None:
    sizes.append(3)


def raise_level() -> None:
    global LEVEL
    LEVEL = 5


def constants() -> None:
    np.zeros(LEVEL) + np.zeros(5)
    TABLE @ np.zeros((WIDTH + 1, 2))  # err constants


def rebound(x: F[2, 3], w: F[3, 4], u: F[4, 5]) -> F[2, 5]:
    y = dense(x, w)
    y = dense(y, u)
    z = x
    z = z.reshape(3, 2)
    tall(z), tall(np.swapaxes(x, 0, 1)), tall(np.rot90(x)), tall(rearrange(x))
    for row in [x]:
        row = row.T
        tall(row)
    tall(y)  # err after reassignment
    return y


def containers(x: F[2, 3], w: F[3, 4]) -> None:
    outputs = [x]
    outputs.append(dense(x, w))
    outputs.append(x.T)
    tall(outputs[-1])
    named = {"x": x}
    named["y"] = dense(x, w)
    named["x"] = x.T
    tall(named["x"])
    declared: list[F[2, 3]] = []
    declared.append(dense(x, w))  # err a declared list


def lists() -> None:
    sizes = [2]
    alias = sizes
    alias.append(3)
    np.zeros(sizes) @ np.zeros((3, 1))
    other = [2, 2]
    other[1] = 3
    np.zeros(other) @ np.zeros((3, 1))
    passed = [2]
    grow(passed)
    np.zeros(passed) @ np.zeros((3, 1))
    captured = [2]

    def extend() -> None:
        captured.append(3)

    extend()
    np.zeros(captured) @ np.zeros((3, 1))


def add_axis(x: torch.Tensor) -> None:
    x.unsqueeze_(0)


def in_place() -> None:
    x = torch.zeros(2, 3)
    alias = x.contiguous()
    alias.t_()
    x @ torch.zeros(2, 1)
    y = np.zeros((4, 3))
    y.shape = (3, 4)
    y @ np.zeros(4)
    z = torch.zeros(5)
    add_axis(z)
    z[0, 0]
    total = np.zeros(3)
    total += np.zeros((2, 3))  # err in place


def branches(x: F[B, K], y: F[M, N], z: F[*Lead], flag: bool, rank: int) -> None:
    v = np.zeros(3)
    if v.ndim == 2:
        v = v[:, 0]
    if len(v.shape) > 1 and v.shape[1] == 4:
        v.sum(axis=1)
    w = np.zeros((2, 3)) if flag else np.zeros((2, 4))
    reveal_shape(w)  # is float64[2, ?]
    x + x.T  # err outside a branch
    if flag:
        x + x.T
        x[1:] + x  # err in a branch
    if not is_flat(v):
        v[0, 0]
    if x.shape[1] == y.shape[0]:
        x @ y
    wide = np.zeros((3, 2))
    if wide.dtype == np.float32:
        tall(wide)  # type: ignore[arg-type, unused-ignore]
    match rank:
        case 1:
            w = np.zeros((1, 7))
    w @ np.zeros(7)


def loops(steps: int) -> None:
    x = np.zeros((2, 1))
    previous = np.zeros(0)
    for step in range(steps):
        if step:
            previous @ np.zeros(2)
        previous = np.zeros(2)
        x = np.concatenate([x, x], axis=1)
    reveal_shape(x)  # is float64[2, ?]
    h = np.zeros((2, 3))
    while steps:
        h = h @ np.zeros((4, 4))  # err on the first pass
    skipped = np.zeros(1)
    for step in range(steps):
        if step == 0:
            skipped = np.zeros((2, 2))
            continue
        skipped[0, 0]
    found = np.zeros(2)
    for step in range(steps):
        if step:
            found = np.zeros(3)
            break
    found + np.zeros(3)


def exceptions(risky: Callable[[], None]) -> None:
    x = np.zeros(2)
    try:
        x = np.zeros(3)
        risky()
        x = np.zeros(2)
    except OSError:
        x + np.zeros(3)
    try:
        np.zeros(2) + np.zeros(3)
    except ValueError:
        print("no")
    with contextlib.suppress(ValueError):
        np.zeros(2) + np.zeros(3)


def closures() -> None:
    x, fixed = np.zeros(2), np.zeros(2)

    def later() -> None:
        x + np.zeros(3)
        fixed + np.zeros(3)  # err in a closure

    x = np.zeros(3)
    y = np.zeros(2)

    def change() -> None:
        nonlocal y
        y = np.zeros(3)

    later(), change(), y + np.zeros(3), (lambda fixed: fixed + np.zeros(3))(x)
    [fixed + np.zeros(3) for fixed in (x, x)]
    [(w := np.zeros(n)) for n in (1, 3)], w + np.zeros(3)


def transformed(x: F[5, 2, 3], w: F[5, 3, 4]) -> None:
    jax.vmap(dense)(x, w)
    batched = jax.vmap(dense)
    batched(x, w)[0, 0, 0]


def implicit(x: F[B, K], y: F[B, M], count: int) -> F[B, N]:
    x.reshape(x.shape[0], 8, 64), x.reshape(count, 4), x - np.ones(3), x[:, :count] + y[:, :count]
    return np.concatenate([x, y], axis=1)


class State:
    def __init__(self, x: F[2, 3]) -> None:
        self.memory = x
        self.cache = np.zeros(2)
        self.weights = np.zeros(2)
        self.sizes = [2]

    def step(self, w: F[3, 4]) -> None:
        self.memory = dense(self.memory, w)
        self.cache = np.zeros(3)
        self.sizes.append(3)

    def read(self) -> None:
        self.cache + np.zeros(3), self.memory @ np.zeros(4), np.zeros(self.sizes)[0, 0]
        self.weights + np.zeros(3)  # err attribute


def runaway(x: F[B]) -> None:
    n = x.shape[0]
    n = (n + 1) ** 8
    n = (n + 1) ** 8
    reveal_shape(np.zeros(n))  # is float64[?]
    reveal_shape(np.zeros(((9**8) ** 8) ** 8))  # is float64[?]


def accumulate(xs: list[F[2, 3]], get: Callable[[], Any], n: int, scale: float) -> None:
    total = 0
    for _ in xs:
        total += get()
    (total * np.ones(1)) @ np.zeros(3)
    (2 * get() * np.ones(1)) @ np.zeros(3)
    (sum(get()) * np.ones(1)) @ np.zeros(3)
    (max(get(), 1) * np.ones(1)) @ np.zeros(3)
    np.zeros((n, 3)).reshape(-1, 2), np.zeros(n)[1:] + np.zeros(n - 1), np.zeros(2 * (n // 2)) + np.zeros(n)


def unequal(x: F[2, 3], y: F[4], flag: bool) -> None:
    for each in (x, y):
        if each.ndim == 2:
            each[0, 0]
    first, second = (x, y) if flag else (y, x)
    first[0, 0] if flag else second[0, 0]
    layers = {"a": x, "b": x}
    layers = {name: value.T for name, value in layers.items()}
    tall(layers["a"])
    x, y = y, x
    y[0, 0]


def optional(x: F[B, K], w: F[K, N] | None = None, axis: int | None = None, keep: bool = False) -> None:
    if w is None:
        w = np.eye(x.shape[1], dtype=np.float32)
    x @ w, x.sum(axis)[0], x.sum(0, keepdims=keep)[0, 0]


def structured(rows: Any, names: list[str]) -> None:
    np.zeros(3, dtype=[("a", "f4", (2,))])["a"][0, 0]
    np.zeros(3, dtype="(2,)f4")[0, 0]
    np.array([rows, rows])[0, 0, 0], np.array([range(3), range(3)])[0, 0]
    np.zeros((2, 3))[[0, 1]][0, 0], np.zeros((2, 3))[np.random.randn(2, 3) > 0] + np.zeros(5)
    np.zeros(2) == None  # noqa: B015, E711


class Base:
    def __init__(self) -> None:
        self.width = 2
        self.table = np.zeros(2)
        self.configure()

    def configure(self) -> None: ...

    def use(self) -> None:
        np.zeros(self.width) + np.zeros(3)


class Derived(Base):
    def __init__(self) -> None:
        super().__init__()
        self.width = 3


def expected(x: F[B, K]) -> F[B, K]:
    np.testing.assert_raises(ValueError, lambda: np.zeros(2) + np.zeros(3))
    if not len(x):
        return np.zeros((0, x.shape[1]), np.float32)
    return x
