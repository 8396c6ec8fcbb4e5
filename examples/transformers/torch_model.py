"""A small transformer in torch that forecasts the last value of a series, trained under `torch.compile`."""

from typing import Generic, Literal, TypeAlias, TypeVar

import torch

from tftypes import Add, Float32, Mul, Shape, Size, checked
from tftypes.axes import B, D, E, H, Lead, T
from tftypes.torch import Tensor

F32: TypeAlias = Tensor[Float32, Shape[*Lead]]
In = TypeVar("In")
Out = TypeVar("Out")


@checked
def context(series: F32[B, Add[T, Literal[1]]]) -> F32[B, T]:
    return series[:, :-1]


@checked
def with_positions(values: F32[B, T]) -> F32[B, T, Literal[2]]:
    positions = torch.ones_like(values) * torch.arange(values.shape[1], dtype=torch.float32) / 10
    return torch.cat([values[:, :, None], positions[:, :, None]], dim=2)


@checked
def token_mean(x: F32[B, T, E]) -> F32[B, T, Literal[1]]:
    return x.mean(dim=-1, keepdim=True)


@checked
def normalise(x: F32[B, T, E]) -> F32[B, T, E]:
    centred = x - token_mean(x)
    return centred / torch.sqrt(token_mean(centred * centred) + 1e-5)


@checked
def split_heads(x: F32[B, T, Mul[H, D]], heads: Size[H]) -> F32[B, H, T, D]:
    b, t, _ = x.shape
    return x.reshape(b, t, heads, -1).transpose(1, 2)


@checked
def attention_weights(q: F32[B, H, T, D], k: F32[B, H, T, D]) -> F32[B, H, T, T]:
    return torch.softmax(q @ k.transpose(2, 3) / q.shape[3] ** 0.5, dim=-1)


@checked
def merge_heads(x: F32[B, H, T, D]) -> F32[B, T, Mul[H, D]]:
    b, h, t, d = x.shape
    return x.transpose(1, 2).reshape(b, t, h * d)


@checked
def pool(x: F32[B, T, E]) -> F32[B, E]:
    return x.mean(dim=1)


@checked
def squared_errors(forecast: F32[B, Literal[1]], target: F32[B]) -> F32[B]:
    return (forecast[:, 0] - target) ** 2


@checked
class Dense(torch.nn.Module, Generic[In, Out]):
    w: F32[In, Out]

    def __init__(self, inputs: Size[In], outputs: Size[Out]) -> None:
        super().__init__()
        self.w = torch.nn.Parameter(torch.randn(inputs, outputs) * 0.2)

    def forward(self, x: F32[*Lead, In]) -> F32[*Lead, Out]:
        return x @ self.w


@checked
class Transformer(torch.nn.Module, Generic[H, D]):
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

    def forward(self, values: F32[B, T]) -> F32[B, Literal[1]]:
        x = self.embed(with_positions(values))
        attended = x + self.attend(normalise(x))
        mixed = attended + torch.relu(self.mix(normalise(attended)))
        return self.head(pool(mixed))


@checked
def loss(model: Transformer[H, D], series: F32[B, Add[T, Literal[1]]]) -> F32[()]:
    errors = squared_errors(model(context(series)), series[:, -1])
    return errors.mean()


def train(steps: int = 5, compiled: bool = True, backend: str = "inductor") -> list[float]:
    """The loss at each step."""
    torch.manual_seed(0)
    model = Transformer(2, 3)
    series = torch.sin(torch.arange(40.0).reshape(5, 8))
    optimiser = torch.optim.SGD(model.parameters(), lr=0.02)
    step = torch.compile(loss, fullgraph=True, backend=backend, disable=not compiled)
    losses = []
    for _ in range(steps):
        optimiser.zero_grad()
        value = step(model, series)
        torch.autograd.backward(value)
        optimiser.step()
        losses.append(value.item())
    return losses


if __name__ == "__main__":
    print(train())
