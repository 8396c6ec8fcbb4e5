"""Correct code in which two names stand for one size, and the bugs beside it. The tests run this file's `main` too."""

from dataclasses import dataclass
from typing import Generic

import jax
import numpy as np
import tensorflow as tf
import torch
from torch import nn

import tftypes.jax
import tftypes.tensorflow
from tftypes import Add, Bool, Float32, Int32, Shape, Size, String, TensorLike, reveal_shape
from tftypes.axes import B, D, Lead, M, N, S, T
from tftypes.torch import Tensor

F32 = Tensor[Float32, Shape[*Lead]]
J32 = tftypes.jax.Array[Float32, Shape[*Lead]]
TF32 = tftypes.tensorflow.Tensor[Float32, Shape[*Lead]]


def extend(k: F32[T, D], past: F32[S, D] | None = None) -> F32[Add[S, T], D]:
    if past is None:
        return k
    return torch.cat([past, k])


def attend(x: F32[T, D], memory: F32[S, D] | None = None, mask: Tensor[Bool, Shape[T, S]] | None = None) -> F32[T, S]:
    if memory is None and mask is not None:
        return (x @ x.T).masked_fill(mask, 0)
    if memory is None:
        memory = x
    return x @ memory.T


def wrong_with_a_memory(x: F32[T, D], memory: F32[S, D] | None) -> None:
    x + x.T  # err required axes still count
    if memory is not None:
        x + memory
    memory.sum()  # err may be None
    if memory is None:
        return
    x @ memory  # err given, after a return


def pad(x: F32[N], size: Size[M]) -> F32[M]:
    missing = size - len(x)
    if missing:
        return torch.cat([x, torch.zeros(missing)])
    return x


def pad_or_trim(x: F32[N], size: Size[M]) -> F32[M]:
    if len(x) > size:
        return x[:size]
    if len(x) < size:
        return torch.cat([x, torch.zeros(size - len(x))])
    return x


def wrong_beside_a_bound(x: F32[T, D], limit: Size[M]) -> None:
    assert len(x) <= limit
    x + x.T  # err only the two that are compared may be equal


def similarity(a: F32[N, D], b: F32[M, D]) -> F32[N, M]:
    return a @ b.T - torch.eye(len(a)) if a is b else a @ b.T


def asserted(x: TF32[N], y: TF32[M], z: TF32[B]) -> None:
    tf.debugging.assert_equal(tf.shape(x), tf.shape(y))
    z.set_shape(x.shape)
    x + y, x + z


def rotate(x: F32[T, D]) -> F32[T, D]:
    even, odd = x[:, ::2], x[:, 1::2]
    return torch.stack([even - odd, even + odd], -1).reshape(x.shape)


def wrong_half(x: F32[T, D]) -> F32[T, D]:
    return x[:, ::2]  # err no rounding accounts for it


class Strided(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv1d(1, 1, 1)
        self.conv.stride = (2,)
        self.tokens, self.head = nn.Embedding(5, 4), nn.Linear(4, 5)
        self.head.weight = self.tokens.weight

    def forward(self, x: F32[1, 8]) -> F32[1, 5]:
        return reveal_shape(self.head(self.conv(x)))  # is float32[1, 5]


def rewired() -> None:
    pruned = nn.Linear(8, 4, bias=False)
    pruned.weight = nn.Parameter(torch.ones(3, 8))
    pruned(torch.ones(8)) + torch.ones(3)


def mixed_precision(x: F32[N, D]) -> None:
    with torch.autocast("cpu"):
        reveal_shape(x @ x.T)  # is bfloat16[N, N]
    reveal_shape(x @ x.T)  # is float32[N, N]


def beyond_the_stubs() -> None:
    x = tf.ones((2, 3))
    reveal_shape(x[..., tf.newaxis])  # is float32[2, 3, 1]
    for step in tf.range(3):
        x[:, step]


def converts(x: TensorLike[Float32, Shape[N, M]]) -> None: ...


def counts(x: TensorLike[Int32, Shape[N]]) -> None: ...


def words(x: TensorLike[String, Shape[N]]) -> None: ...


def wrong_conversions() -> None:
    words(np.zeros(2))  # err a number is not cast to a string
    counts(np.zeros(2, np.int64))
    counts(np.zeros(2))  # err a float is not cast to an int
    converts(torch.zeros(2, 2, dtype=torch.float64))  # err nor is another framework's tensor


def self_or_cross(x: F32[T, D], memory: F32[S, D] | None = None) -> F32[T, D]:
    memory = x if memory is None else memory
    return x @ memory.T @ memory


def by_rank(x: F32[*Lead, D]) -> F32[*Lead, D]:
    if x.ndim == 1:
        return x.reshape(1, -1)[0]
    return x


@dataclass
class State(Generic[T]):
    history: F32[T]


def grow(state: State[T]) -> F32[Add[T, 1]]:
    state.history = torch.cat([state.history, torch.ones(1)])
    return state.history


class Memory(Generic[T, D]):
    def __init__(self, length: Size[T], width: Size[D]) -> None:
        self.rows: F32[T, D] = torch.zeros(length, width)
        self.latest: F32[D] | None = None
        self.anything: Tensor[Float32] = torch.zeros(2)

    def keep(self, row: F32[D]) -> None:
        self.rows, self.latest = torch.cat([self.rows[1:], row[None]]), row
        self.anything = self.rows
        reveal_shape(self.rows)  # is float32[T, D]

    def wrong_stores(self) -> None:
        self.columns: F32[D, T] = self.rows  # err annotated here
        self.rows = self.rows.T  # err annotated in the constructor


@jax.jit
def jitted(x: J32[B, D], w: J32[D]) -> J32[B]:
    return x @ w


@tf.function
def traced(x: TF32[B, D], w: TF32[D, N]) -> TF32[B, N]:
    return x @ w


class Traced(tf.Module):
    @tf.function
    def total(self, x: TF32[B, 3]) -> TF32[B]:
        return tf.reduce_sum(x, 1)


def compiled() -> None:
    reveal_shape(jitted(jax.numpy.ones((2, 3)), jax.numpy.ones(3)))  # is float32[2]
    reveal_shape(traced(tf.ones((2, 3)), tf.ones((3, 4))))  # is float32[2, 4]
    reveal_shape(Traced().total(tf.ones((2, 3))))  # is float32[2]


def wrong_compiled() -> None:
    jitted(jax.numpy.ones((2, 3)), jax.numpy.ones(2))  # err under jit
    traced(tf.ones((2, 3)), tf.ones((2, 4)))  # err under tf.function
    Traced().total(tf.ones((2, 4)))  # err a traced method


def main() -> None:
    compiled(), self_or_cross(torch.ones(2, 3)), by_rank(torch.ones(3)), grow(State(torch.ones(2)))
    x, v = torch.ones(3, 4), tf.ones(3)
    Memory(3, 4).keep(x[0])
    extend(x), extend(x, x), attend(x), attend(x, x[:2]), attend(x, mask=torch.eye(3) > 0)
    pad(x[0], 4), pad_or_trim(x[0], 4), similarity(x, x), asserted(v, v, v), rotate(x)
    Strided()(torch.ones(1, 8)), rewired(), mixed_precision(x), beyond_the_stubs(), converts(np.eye(3))
