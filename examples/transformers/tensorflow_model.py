"""A small transformer in TensorFlow that forecasts the last value of a series, trained under `tf.function`."""

from typing import Generic, Literal, TypeAlias, TypeVar

import tensorflow as tf

from tftypes import Add, Float32, Mul, Shape, Size, checked
from tftypes.axes import B, D, E, H, Lead, T
from tftypes.tensorflow import Tensor, Variable

F32: TypeAlias = Tensor[Float32, Shape[*Lead]]
In = TypeVar("In")
Out = TypeVar("Out")


@checked
def context(series: F32[B, Add[T, Literal[1]]]) -> F32[B, T]:
    return series[:, :-1]


@checked
def with_positions(values: F32[B, T]) -> F32[B, T, Literal[2]]:
    positions = tf.cumsum(tf.ones_like(values), axis=1) / 10
    return tf.concat([values[:, :, None], positions[:, :, None]], axis=2)


@checked
def token_mean(x: F32[B, T, E]) -> F32[B, T, Literal[1]]:
    return tf.reduce_mean(x, axis=-1, keepdims=True)


@checked
def normalise(x: F32[B, T, E]) -> F32[B, T, E]:
    centred = x - token_mean(x)
    return centred / tf.sqrt(token_mean(centred * centred) + 1e-5)


@checked
def split_heads(x: F32[B, T, Mul[H, D]], heads: Size[H]) -> F32[B, H, T, D]:
    b, t, _ = x.shape
    return tf.transpose(tf.reshape(x, (b, t, heads, -1)), (0, 2, 1, 3))


@checked
def attention_weights(q: F32[B, H, T, D], k: F32[B, H, T, D]) -> F32[B, H, T, T]:
    return tf.nn.softmax(tf.matmul(q, k, transpose_b=True) / tf.sqrt(tf.cast(tf.shape(q)[3], tf.float32)))


@checked
def merge_heads(x: F32[B, H, T, D]) -> F32[B, T, Mul[H, D]]:
    b, h, t, d = x.shape
    return tf.reshape(tf.transpose(x, (0, 2, 1, 3)), (b, t, h * d))


@checked
def pool(x: F32[B, T, E]) -> F32[B, E]:
    return tf.reduce_mean(x, axis=1)


@checked
def squared_errors(forecast: F32[B, Literal[1]], target: F32[B]) -> F32[B]:
    return (forecast[:, 0] - target) ** 2


@checked
class Dense(tf.Module, Generic[In, Out]):
    w: Variable[Float32, Shape[In, Out]]

    def __init__(self, inputs: Size[In], outputs: Size[Out]) -> None:
        super().__init__()
        self.w = tf.Variable(tf.random.normal((inputs, outputs)) * 0.2)

    def __call__(self, x: F32[*Lead, In]) -> F32[*Lead, Out]:
        return x @ self.w


@checked
class Transformer(tf.Module, Generic[H, D]):
    heads: Size[H]
    embed: Dense[Literal[2], Mul[H, D]]
    query: Dense[Mul[H, D], Mul[H, D]]
    key: Dense[Mul[H, D], Mul[H, D]]
    value: Dense[Mul[H, D], Mul[H, D]]
    mix: Dense[Mul[H, D], Mul[H, D]]
    head: Dense[Mul[H, D], Literal[1]]

    def __init__(self, heads: Size[H], depth: Size[D]) -> None:
        super().__init__()
        width = heads * depth
        self.heads = heads
        self.embed = Dense(2, width)
        self.query = Dense(width, width)
        self.key = Dense(width, width)
        self.value = Dense(width, width)
        self.mix = Dense(width, width)
        self.head = Dense(width, 1)

    def attend(self, x: F32[B, T, Mul[H, D]]) -> F32[B, T, Mul[H, D]]:
        q = split_heads(self.query(x), self.heads)
        k = split_heads(self.key(x), self.heads)
        v = split_heads(self.value(x), self.heads)
        return merge_heads(attention_weights(q, k) @ v)

    def __call__(self, values: F32[B, T]) -> F32[B, Literal[1]]:
        x = self.embed(with_positions(values))
        attended = x + self.attend(normalise(x))
        mixed = attended + tf.nn.relu(self.mix(normalise(attended)))
        return self.head(pool(mixed))


@checked
def loss(model: Transformer[H, D], series: F32[B, Add[T, Literal[1]]]) -> F32[()]:
    errors = squared_errors(model(context(series)), series[:, -1])
    return tf.reduce_mean(errors)


def train(steps: int = 5, compiled: bool = True) -> list[float]:
    """The loss at each step."""
    tf.random.set_seed(0)
    model = Transformer(2, 3)
    series = tf.sin(tf.reshape(tf.range(40, dtype=tf.float32), (5, 8)))

    def step() -> tf.Tensor:
        with tf.GradientTape() as tape:
            value = loss(model, series)
        variables = list(model.trainable_variables)
        for variable, gradient in zip(variables, tape.gradient(value, variables), strict=True):
            variable.assign_sub(0.02 * tf.convert_to_tensor(gradient))
        return value

    run = tf.function(step, jit_compile=True) if compiled else step
    return [float(run()) for _ in range(steps)]


if __name__ == "__main__":
    print(train())
