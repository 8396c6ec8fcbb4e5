"""Annotated functions and classes, at their calls and at their returns."""

from typing import Generic, TypeVar, assert_type
from typing import Literal as L

import keras
import numpy as np
import tensorflow as tf
import torch

import tftypes
import tftypes.tensorflow
import tftypes.torch
from tftypes import (
    Add,
    Broadcast,
    BroadcastsTo,
    Dimension,
    Div,
    Float32,
    Floating,
    Int32,
    Max,
    Min,
    Mul,
    Shape,
    Size,
    Sub,
    check,
    reveal_shape,
)
from tftypes.axes import B, D, H, K, Lead, M, N, T
from tftypes.numpy import Array

F = Array[Float32, Shape[*Lead]]
P = tftypes.torch.Tensor[Float32, Shape[*Lead]]
G = tftypes.tensorflow.Tensor[Float32, Shape[*Lead]]
Real = TypeVar("Real", bound=Floating)


class Time(Dimension): ...


class Batch(Dimension): ...


class Width(Dimension):
    value = 32


class Depth(Dimension):
    value = 4 * 8


class One(Dimension):
    value = 1


def dense(x: F[B, K], w: F[K, N]) -> F[B, N]:
    return x @ w


def mix(x: Array[Real, Shape[N]], y: Array[Real, Shape[N]]) -> Array[Real, Shape[N]]: ...
def wide(x: Array[Float32, Shape[32]]) -> None: ...
def series(x: F[Batch, Time]) -> F[Time]: ...
def computed(x: F[M, N]) -> F[Sub[M, N], Div[M, 2], Min[M, N], Max[M, N]]: ...
def unpad(x: F[Add[N, 1]]) -> F[N]: ...
def bias(x: F[N], y: F[Broadcast[N]]) -> F[N]: ...
def masked(mask: Array[Float32, BroadcastsTo[Shape[B, K]]], x: F[B, K]) -> F[B, K]:
    return reveal_shape(x * mask)  # is float32[B, K]


def load() -> F[N, 3]: ...


def unify(x: F[2, 3], w: F[3, 4], bad: F[4, 5], v: F[3], one: F[1]) -> None:
    reveal_shape(dense(x, w))  # is float32[2, 4]
    dense(x, bad)  # err "dense": axis 0 of w is 4, but K is 3 (axis 1 of x)
    dense(w=x @ w, x=x)  # err "dense": axis 0 of w is 2, but K is 3 (axis 1 of x)
    dense(v, w)  # err "dense": x is float32[3], but it must have 2 axes: [B, K]
    dense(x.astype(np.int32), w)  # err "dense": the dtype of x is int32, but it must be float32
    mix(v, np.zeros(3))  # err "mix": the dtype of y is float64, but Real is float32 (from x)
    reveal_shape(computed(np.zeros((6, 2), np.float32)))  # is float32[4, 3, 2, 6]
    computed(np.zeros((5, 2), np.float32))  # err "computed": M / 2 is not a whole number when M is 5 (axis 0 of x)
    reveal_shape(unpad(v))  # is float32[2]
    bias(v, one), bias(v, v)
    bias(v, v[1:])  # err "bias": axis 0 of y is 2, but N is 3 (axis 0 of x)
    masked(v, x), masked(x[:, :1], x)
    masked(x.T, x)  # err "masked": mask is float32[3, 2], but it must broadcast to [2, 3]: 2 is not 3
    data = load()
    reveal_shape(data)  # is float32[?, 3]
    reveal_shape(check(np.load("seven.npy"), F[7]))  # is float32[7]
    dense(x, x @ w)  # type: ignore[tensor-shape]
    dense(x.astype(np.int32), w)  # type: ignore[tensor-dtype]


def labels(x: F[Batch, Time], w: F[Width], d: F[Depth], one: F[One], t: F[Time]) -> F[Depth]:
    series(x), series(np.zeros((2, 5), np.float32)), wide(w), w + d, x + one, t + np.zeros(9)
    series(x.T)  # err "series": axis 0 of x is Time, but it must be Batch
    x + x.T  # err swapped labels
    w + t  # err names
    w + np.zeros(31)  # err a label with a value
    reveal_shape(np.zeros(Width.value))  # is float64[32]
    return w


def swapped(x: F[B, K]) -> F[B, K]:
    return x.T  # err axis 0 of the result is K, but it must be B


def kept(x: F[*Lead, K]) -> F[*Lead]:
    return x.sum(-1, keepdims=True)  # err the result is float32[*Lead, 1], but it must be [*Lead]


def widened(x: F[B]) -> F[B]:
    return x + np.ones(x.shape)  # err the dtype of the result is float64, but it must be float32


def both(x: F[B, K]) -> tuple[F[B], F[K]]:
    return x.sum(1), x.sum(1)  # err axis 0 of the result[1] is B, but it must be K


def heads(x: F[*Lead, Mul[H, D]], count: Size[H]) -> F[*Lead, H, D]:
    *lead, width = x.shape
    reveal_shape(x.reshape(*lead, count, width // count))  # is float32[*Lead, H, D]
    return reveal_shape(x.reshape((*x.shape[:-1], count, -1)))  # is float32[*Lead, H, D]


def neutral(x: tftypes.Tensor[Float32, Shape[B, K]], w: tftypes.Tensor[Float32, Shape[K, N]]) -> None:
    reveal_shape(torch.relu(x @ w).T)  # is float32[N, B]
    torch.relu(x)
    w @ x  # err neutral


class Filter(Generic[M, N]):
    def __init__(self, rows: Size[M], columns: Size[N]) -> None: ...
    def apply(self, x: F[M]) -> F[N]: ...


def filters(v: F[4], flag: bool) -> None:
    assert_type(Filter(4, 2), Filter[L[4], L[2]])
    first = Filter(4, 2)
    assert_type(first, Filter[4, 2])
    first.apply(first.apply(v))  # err "Filter.apply": axis 0 of x is 2, but M is 4 (from this Filter)
    second = Filter(4, 2)
    second = Filter(4, 3)
    reveal_shape(second.apply(v))  # is float32[3]
    for each in [Filter(4, 2), Filter(4, 1), second]:
        each.apply(v)


class Net(torch.nn.Module, Generic[K, N]):
    def __init__(self, inputs: Size[K], outputs: Size[N]) -> None:
        super().__init__()
        self.table = torch.nn.Embedding(100, inputs)
        self.first = torch.nn.Linear(inputs, 16)
        self.second = torch.nn.Linear(16, outputs)

    def forward(self, x: P[B, K]) -> P[B, N]:
        self.second(x.new_zeros(3, 15))  # err a layer of another width
        return reveal_shape(self.second(self.first(x)))  # is float32[B, N]

    def embed(self, ids: tftypes.torch.Tensor[Int32, Shape[B, T]]) -> P[B, T, N]:
        return self.table(ids)  # err axis 2 of the result is K, but it must be N


def modules() -> None:
    net = Net(3, 2).eval()
    reveal_shape(net(torch.zeros(5, 3)))  # is float32[5, 2]
    net(torch.zeros(5, 4))  # err "Net.forward": axis 1 of x is 4, but K is 3 (from this Net)
    net(torch.zeros(5, 3), 1)  # err too many arguments


class Head(keras.layers.Layer, Generic[N]):
    def __init__(self, units: Size[N]) -> None:
        super().__init__()
        self.dense = keras.layers.Dense(units)

    def call(self, x: G[B, 8]) -> G[B, N]:
        return reveal_shape(self.dense(x))  # is float32[B, N]


class Stubbed(tf.keras.layers.Layer[tf.Tensor, tf.Tensor]):
    def call(self, x: G[B, 8]) -> G[B]: ...


def layers() -> None:
    head = Head(2)
    reveal_shape(head(tf.zeros((4, 8), tf.float64), training=True))  # is float32[4, 2]
    head(tf.zeros((4, 7)))  # err "Head.call": axis 1 of x is 7, but it must be 8
    Stubbed()(tf.zeros((4, 8)), training=False)
    Stubbed()(tf.zeros((4, 7)))  # err a layer that has stubs


def row_sums(x: F[*Lead, N]) -> F[*Lead]:
    return x.sum(-1)


def over_two_shapes(row: F[Time], rows: F[Batch, Time], w: F[Width, Time]) -> None:
    for one in (row, rows):
        row_sums(one)
    dense(rows, w)  # err a variable that two arguments share
