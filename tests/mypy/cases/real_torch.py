"""A language model and a convolutional network as people write them. The tests run this file too."""

import math
from dataclasses import dataclass
from typing import Generic

import torch
import torch.nn.functional as F
from torch import nn

from tftypes import Add, Bool, Dynamic, Float32, Int64, Shape, Size, reveal_shape
from tftypes.axes import B, C, D, H, Lead, S, T, V, W
from tftypes.torch import Tensor

F32 = Tensor[Float32, Shape[*Lead]]
Ids = Tensor[Int64, Shape[*Lead]]


@dataclass
class Config:
    heads: int = 2
    block: int = 16
    layers: int = 2


def rotate(x: F32[*Lead, T, D]) -> F32[*Lead, T, D]:
    t, d = x.shape[-2:]
    angles = torch.outer(torch.arange(t).float(), 1.0 / 10000 ** (torch.arange(0, d, 2) / d))
    angles = torch.cat((angles, angles), dim=-1)
    left, right = x[..., : d // 2], x[..., d // 2 :]
    return x * angles.cos() + torch.cat((-right, left), dim=-1) * angles.sin()


def attend(
    q: F32[B, H, T, D], k: F32[B, H, S, D], v: F32[B, H, S, D], mask: Tensor[Bool, Shape[B, S]] | None = None
) -> F32[B, H, T, D]:
    scores = q @ k.transpose(-2, -1) / math.sqrt(q.size(-1))
    if mask is not None:
        scores = scores.masked_fill(~mask[:, None, None, :], float("-inf"))
    if q.size(2) == k.size(2):
        scores = scores + torch.full((q.size(2), q.size(2)), -1e9).triu(1)
    return F.softmax(scores, dim=-1) @ v


class Block(nn.Module, Generic[C]):
    def __init__(self, width: Size[C], config: Config) -> None:
        super().__init__()
        assert width % config.heads == 0
        self.heads = config.heads
        self.qkv = nn.Linear(width, 3 * width, bias=False)
        self.norm = nn.LayerNorm(width)
        self.mlp = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width), nn.Dropout(0.1))

    def forward(self, x: F32[B, T, C]) -> F32[B, T, C]:
        b, t, c = x.size()
        q, k, v = self.qkv(self.norm(x)).split(c, dim=2)
        q, k, v = (part.view(b, t, self.heads, c // self.heads).transpose(1, 2) for part in (q, k, v))
        y = attend(rotate(q), rotate(k), v)
        y = y.transpose(1, 2).contiguous().view(b, t, -1)
        x = x + y
        x = x + self.mlp(x)
        return reveal_shape(x)  # is float32[B, T, C]


class Model(nn.Module, Generic[V, C]):
    def __init__(self, vocabulary: Size[V], width: Size[C], config: Config) -> None:
        super().__init__()
        self.config = config
        self.tokens = nn.Embedding(vocabulary, width)
        self.positions = nn.Parameter(torch.zeros(1, config.block, width))
        self.blocks = nn.ModuleList([Block(width, config) for _ in range(config.layers)])
        self.head = nn.Linear(width, vocabulary)

    def forward(self, ids: Ids[B, T]) -> F32[B, T, V]:
        x = self.tokens(ids) + self.positions[:, : ids.shape[1]]
        for block in self.blocks:
            x = block(x)
        return reveal_shape(self.head(x))  # is float32[B, T, V]

    def loss(self, ids: Ids[B, Add[T, 1]]) -> F32[()]:
        logits = self(ids[:, :-1])
        return F.cross_entropy(logits.view(-1, logits.size(-1)), ids[:, 1:].reshape(-1))

    @torch.no_grad()
    def generate(self, ids: Ids[B, T], count: int, top: int | None = None) -> Ids[B, Dynamic]:
        for _ in range(count):
            recent = ids if ids.size(1) <= self.config.block else ids[:, -self.config.block :]
            logits = self(recent)[:, -1, :]
            if top is not None:
                best, _ = torch.topk(logits, min(top, logits.size(-1)))
                logits[logits < best[:, [-1]]] = -float("inf")
            ids = torch.cat((ids, torch.multinomial(F.softmax(logits, dim=-1), 1)), dim=1)
        return ids


class Residual(nn.Module, Generic[C, D]):
    def __init__(self, inputs: Size[C], outputs: Size[D]) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, padding=1)
        self.norm = nn.BatchNorm2d(outputs)
        self.shortcut = nn.Conv2d(inputs, outputs, 1) if inputs != outputs else None

    def forward(self, x: F32[B, C, H, W]) -> F32[B, D, H, W]:
        out = self.norm(self.conv(x))
        if self.shortcut is None:
            out += x
        else:
            out += self.shortcut(x)
        return F.relu(out)


class Classifier(nn.Module):
    def __init__(self, classes: int = 10) -> None:
        super().__init__()
        self.stem = Residual(1, 4)
        self.conv = nn.Conv2d(4, 8, 5)
        self.out = nn.Linear(8 * 5 * 5, classes)

    def forward(self, x: F32[B, 1, 28, 28]) -> F32[B, Dynamic]:
        x = F.max_pool2d(self.stem(x), 2)
        x = F.max_pool2d(F.relu(self.conv(x)), 2)
        x = reveal_shape(x.view(x.size(0), -1))  # is float32[B, 200]
        return F.log_softmax(self.out(x), dim=1)


def main() -> None:
    model = Model(11, 8, Config())
    ids = torch.randint(0, 11, (3, 7))
    total = 0.0
    for batch in ids.split(2):
        total += model.loss(batch).item()
    model.generate(ids, 2, top=3)
    predicted = Classifier()(torch.randn(2, 1, 28, 28)).argmax(dim=1, keepdim=True)
    predicted.eq(torch.tensor([1, 2]).view_as(predicted)).sum()
