"""An attention block in numpy."""

from typing import TypeAlias

import numpy as np

from tftypes import Dimension, Float32, Shape, checked
from tftypes.axes import Lead
from tftypes.numpy import Array

F32: TypeAlias = Array[Float32, Shape[*Lead]]


class Queries(Dimension): ...


class Keys(Dimension): ...


class Depth(Dimension): ...


class Width(Dimension): ...


@checked
def weigh(q: F32[Queries, Depth], k: F32[Keys, Depth]) -> F32[Queries, Keys]:
    scores = np.exp(q @ k.T / q.shape[1] ** 0.5)
    return scores / scores.sum(axis=1, keepdims=True)


@checked
def blend(weights: F32[Queries, Keys], v: F32[Keys, Width]) -> F32[Queries, Width]:
    return weights @ v


@checked
def attention(q: F32[Queries, Depth], k: F32[Keys, Depth], v: F32[Keys, Width]) -> F32[Queries, Width]:
    return blend(weigh(q, k), v)


if __name__ == "__main__":
    random = np.random.default_rng(0)
    queries = random.random((3, 8), np.float32)
    keys = random.random((5, 8), np.float32)
    values = random.random((5, 4), np.float32)
    print("attention gave an array of shape", attention(queries, keys, values).shape)
