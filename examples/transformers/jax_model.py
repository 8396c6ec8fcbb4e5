"""A small transformer in jax that forecasts the last value of a series, trained under `jax.jit`."""

from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar

import jax
import jax.numpy as jnp

from tftypes import Add, Float32, Key, Mul, Shape, Size, checked
from tftypes.axes import B, D, E, H, Lead, T
from tftypes.jax import Array

F32: TypeAlias = Array[Float32, Shape[*Lead]]
In = TypeVar("In")
Out = TypeVar("Out")


@checked
def context(series: F32[B, Add[T, Literal[1]]]) -> F32[B, T]:
    return series[:, :-1]


@checked
def with_positions(values: F32[B, T]) -> F32[B, T, Literal[2]]:
    positions = jnp.ones_like(values) * jnp.arange(values.shape[1], dtype=jnp.float32) / 10
    return jnp.concatenate([values[:, :, None], positions[:, :, None]], axis=2)


@checked
def token_mean(x: F32[B, T, E]) -> F32[B, T, Literal[1]]:
    return x.mean(axis=-1, keepdims=True)


@checked
def normalise(x: F32[B, T, E]) -> F32[B, T, E]:
    centred = x - token_mean(x)
    return centred / jnp.sqrt(token_mean(centred * centred) + 1e-5)


@checked
def split_heads(x: F32[B, T, Mul[H, D]], heads: Size[H]) -> F32[B, H, T, D]:
    b, t, _ = x.shape
    return x.reshape(b, t, heads, -1).swapaxes(1, 2)


@checked
def attention_weights(q: F32[B, H, T, D], k: F32[B, H, T, D]) -> F32[B, H, T, T]:
    return jax.nn.softmax(q @ k.swapaxes(2, 3) / q.shape[3] ** 0.5, axis=-1)


@checked
def merge_heads(x: F32[B, H, T, D]) -> F32[B, T, Mul[H, D]]:
    b, h, t, d = x.shape
    return x.swapaxes(1, 2).reshape(b, t, h * d)


@checked
def pool(x: F32[B, T, E]) -> F32[B, E]:
    return x.mean(axis=1)


@checked
def squared_errors(forecast: F32[B, Literal[1]], target: F32[B]) -> F32[B]:
    return (forecast[:, 0] - target) ** 2


class Parameters(NamedTuple, Generic[E]):
    embed: F32[Literal[2], E]
    query: F32[E, E]
    key: F32[E, E]
    value: F32[E, E]
    mix: F32[E, E]
    head: F32[E, Literal[1]]


@checked
def weights(key: Array[Key, Shape[()]], inputs: Size[In], outputs: Size[Out]) -> F32[In, Out]:
    return jax.random.normal(key, (inputs, outputs)) * 0.2


@checked
def initialise(key: Array[Key, Shape[()]], width: Size[E]) -> Parameters[E]:
    keys = jax.random.split(key, 6)
    return Parameters(
        embed=weights(keys[0], 2, width),
        query=weights(keys[1], width, width),
        key=weights(keys[2], width, width),
        value=weights(keys[3], width, width),
        mix=weights(keys[4], width, width),
        head=weights(keys[5], width, 1),
    )


@checked
def attend(parameters: Parameters[Mul[H, D]], x: F32[B, T, Mul[H, D]], heads: Size[H]) -> F32[B, T, Mul[H, D]]:
    q = split_heads(x @ parameters.query, heads)
    k = split_heads(x @ parameters.key, heads)
    v = split_heads(x @ parameters.value, heads)
    return merge_heads(attention_weights(q, k) @ v)


@checked
def forecast(parameters: Parameters[Mul[H, D]], values: F32[B, T], heads: Size[H]) -> F32[B, Literal[1]]:
    x = with_positions(values) @ parameters.embed
    attended = x + attend(parameters, normalise(x), heads)
    mixed = attended + jax.nn.relu(normalise(attended) @ parameters.mix)
    return pool(mixed) @ parameters.head


@checked
def loss(parameters: Parameters[Mul[H, D]], series: F32[B, Add[T, Literal[1]]], heads: Size[H]) -> F32[()]:
    errors = squared_errors(forecast(parameters, context(series), heads), series[:, -1])
    return errors.mean()


def train(steps: int = 5, compiled: bool = True) -> list[float]:
    """The loss at each step."""
    parameters = initialise(jax.random.key(0), 6)
    series = jnp.sin(jnp.arange(40.0).reshape(5, 8))
    step = jax.value_and_grad(loss)
    if compiled:
        step = jax.jit(step, static_argnums=2)
    losses = []
    for _ in range(steps):
        value, gradients = step(parameters, series, 2)
        parameters = jax.tree.map(lambda weight, gradient: weight - 0.02 * gradient, parameters, gradients)
        losses.append(float(value))
    return losses


if __name__ == "__main__":
    print(train())
