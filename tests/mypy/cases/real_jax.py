"""A perceptron and a recurrent network as people write them. The tests run this file too."""

from typing import Generic, NamedTuple

import jax
import jax.numpy as jnp

from tftypes import Float32, Int32, Shape, Size, reveal_shape
from tftypes.axes import B, D, H, Lead, N, T
from tftypes.jax import Array

F32 = Array[Float32, Shape[*Lead]]


class Cell(NamedTuple, Generic[D, H]):
    wx: F32[D, H]
    wh: F32[H, H]


def new_cell(key: jax.Array, inputs: Size[D], hidden: Size[H]) -> Cell[D, H]:
    first, second = jax.random.split(key)
    return Cell(
        jax.random.normal(first, (inputs, hidden)) / jnp.sqrt(inputs), jax.random.normal(second, (hidden, hidden))
    )


def unroll(cell: Cell[D, H], xs: F32[T, D]) -> F32[T, H]:
    def step(h: F32[H], x: F32[D]) -> tuple[F32[H], F32[H]]:
        h = jnp.tanh(x @ cell.wx + h @ cell.wh)
        return h, reveal_shape(h)  # is float32[H]

    _, hs = jax.lax.scan(step, jnp.zeros(cell.wh.shape[0]), xs)
    return hs


def predict(layers: list[tuple[jax.Array, jax.Array]], x: F32[D]) -> F32[N]:
    for w, b in layers[:-1]:
        x = jax.nn.relu(jnp.dot(w, x) + b)
    w, b = layers[-1]
    logits = jnp.dot(w, x) + b
    return logits - jax.nn.logsumexp(logits)


@jax.jit
def loss(layers: list[tuple[jax.Array, jax.Array]], x: F32[B, D], y: Array[Int32, Shape[B]]) -> F32[()]:
    logits = jax.vmap(predict, in_axes=(None, 0))(layers, x)
    return -jnp.mean(jnp.sum(logits * jax.nn.one_hot(y, logits.shape[1]), axis=1))


def causal(q: F32[B, T, H, D], k: F32[B, T, H, D]) -> F32[B, H, T, T]:
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) * q.shape[-1] ** -0.5
    mask = jnp.tril(jnp.ones(scores.shape[-2:], dtype=bool))
    return reveal_shape(jax.nn.softmax(jnp.where(mask, scores, -jnp.inf)))  # is float32[B, H, T, T]


def main() -> None:
    key = jax.random.key(0)
    layers = [(jax.random.normal(key, (n, m)), jnp.zeros(n)) for m, n in [(3, 4), (4, 2)]]
    x, y = jnp.ones((5, 3)), jnp.arange(5) % 2
    gradients = jax.grad(loss)(layers, x, y)
    layers = jax.tree.map(lambda p, g: p - 0.1 * g, layers, gradients)
    x = x.at[0].set(0.0)
    states = reveal_shape(unroll(new_cell(key, 3, 4), x))  # is float32[5, 4]
    causal(states.reshape(1, 5, 2, 2), states.reshape(1, 5, 2, 2))
