"""Residual blocks and attention, where a condition stands for two axes being equal. The tests run `main` too."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import keras
import tensorflow as tf
import torch
import torch.nn.functional as F
from torch import nn

import tftypes.tensorflow
from tftypes import Add, Bool, Dynamic, Float32, Mul, Shape, Size, reveal_shape
from tftypes.axes import B, D, E, G, H, Lead, S, T, V, W
from tftypes.torch import Tensor

F32 = Tensor[Float32, Shape[*Lead]]
TF32 = tftypes.tensorflow.Tensor[Float32, Shape[*Lead]]
In = TypeVar("In")
Out = TypeVar("Out")


@dataclass
class Config:
    inputs: int = 4
    outputs: int = 4
    skip: str = "add"
    tied: bool = True


class Skips(nn.Module, Generic[In, Out]):
    """The constructor never compares the two sizes: its caller does."""

    def __init__(self, inputs: Size[In], outputs: Size[Out], residual: bool, config: Config) -> None:
        super().__init__()
        self.residual, self.config = residual, config
        self.in_features, self.out_features = config.inputs, config.outputs
        self.linear = nn.Linear(inputs, outputs)
        self.project = None if residual else nn.Linear(inputs, outputs)
        self.gain = nn.Parameter(torch.ones(inputs)) if residual else None

    def expression(self, x: F32[B, In]) -> F32[B, Out]:
        y = self.linear(x)
        return x + y if self.residual else y

    def equal_settings(self, x: F32[B, In]) -> F32[B, Out]:
        y = self.linear(x)
        if self.in_features == self.out_features:
            y += x
        return y

    def no_projection(self, x: F32[B, In]) -> F32[B, Out]:
        if self.project is None:
            return x
        return self.project(x)

    def after_a_return(self, x: F32[B, In]) -> F32[B, Out]:
        if self.project is not None:
            return self.project(x) + self.linear(x)
        return x + self.linear(x)

    def after_an_inner_return(self, x: F32[B, In]) -> F32[B, Out]:
        y = self.linear(x)
        if self.config.skip == "add":
            y = y.relu()
            if not self.residual:
                return y
        elif self.in_features != self.out_features:
            return y
        return x + y

    def after_a_continue(self, x: F32[B, In]) -> None:
        for _ in range(2):
            if not self.residual:
                continue
            x + self.linear(x)

    def chosen(self, x: F32[B, In]) -> F32[B, Out]:
        match self.config.skip:
            case "none":
                return self.linear(x)
            case "gate":
                return x * self.linear(x)
        return x + self.linear(x)

    def asserted(self, x: F32[B, In]) -> F32[B, Out]:
        assert self.config.inputs == self.config.outputs
        return x + self.linear(x)

    def only_case(self, x: F32[B, In]) -> F32[B, Out]:
        match self.config.skip:
            case "add":
                y = self.linear(x)
            case _:
                raise ValueError(self.config.skip)
        return x + y

    def refused(self, x: F32[B, In]) -> F32[B, Out]:
        if not self.residual:
            raise ValueError("this needs a square layer")
        return self.linear(self.linear(x))

    def small_forms(self, x: F32[B, In]) -> None:
        y = self.linear(x)
        print(self.residual and (x - y).abs().max(), not self.residual or torch.dist(x - y, y))
        print([x + y for _ in range(2) if self.residual])
        if not isinstance(self.project, nn.Linear):
            x + y
        if self.gain is not None:
            y * self.gain

    def closures(self, x: F32[B, In]) -> None:
        y = self.linear(x)
        late: Callable[[], object] = (lambda: x + y) if self.residual else (lambda: y)
        if self.residual:

            def both() -> F32[B, Out]:
                return x + y

            both(), late()

    def wrong(self, x: F32[B, In], rate: float, mask: F32[B, In] | None, pairs: F32[In, Out] | None) -> None:
        y = self.linear(x)
        x + y  # err unconditional
        if self.residual:
            torch.ones(3) + torch.ones(4)  # err literal sizes
            x[1:] + x  # err no condition makes B - 1 equal to B
            torch.cat([x, x], 1) + x  # err nor 2 * In to In
            x.sum(2)  # err nor adds an axis
        else:
            print("no skip")
        x + y  # err after the paths have met
        print(x if self.residual else y, self.residual and x, [x for _ in range(2) if self.residual])
        x + y  # err after the small forms
        match self.config.skip:
            case "add":
                print("add")
            case _:
                print("other")
        x + y  # err after a match
        for _ in range(2):
            if self.residual:
                break
        x + y  # err after a loop
        assert self.gain is not None and self.in_features % 2 == 0 and x.device == y.device
        if rate < 0 or not isinstance(rate, float):
            raise ValueError(rate)
        x + y  # err after checks that say nothing of sizes
        checks = True
        if checks and len(x) > 100:
            x + y  # err under a test of another axis
        print(y * mask if mask is not None else y)
        if pairs is not None:
            pairs + pairs.T  # err whether a tensor is given says nothing of its own axes


class BasicBlock(nn.Module, Generic[In, Out]):
    def __init__(self, inputs: Size[In], outputs: Size[Out], stride: int = 1, downsample: nn.Module | None = None):
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        self.downsample, self.stride = downsample, stride
        self.shortcut = nn.Sequential()
        self.skip: nn.Module = nn.Identity()
        if stride != 1:
            self.shortcut = nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs))
            self.skip = nn.Conv2d(inputs, outputs, 1, stride)

    def forward(self, x: F32[B, In, H, W]) -> F32[B, Out, Dynamic, Dynamic]:
        identity = x
        out = self.norm(self.conv(x))
        if self.downsample is not None:
            identity = self.downsample(x)
        out += identity
        return F.relu(out + self.shortcut(x) + self.skip(x))

    def by_stride(self, x: F32[B, In, H, W]) -> F32[B, Out, Dynamic, Dynamic]:
        out = self.conv(x)
        if self.stride == 1:
            return out + x
        return out

    def padded(self, x: F32[B, In, H, W]) -> F32[B, Out, Dynamic, Dynamic]:
        out = self.conv(x)
        return out + F.pad(x[:, :, :: self.stride, :: self.stride], (0, 0, 0, 0, 0, out.size(1) - x.size(1)))


class Unit(keras.layers.Layer, Generic[In, Out]):
    def __init__(self, inputs: Size[In], outputs: Size[Out], use_skip: bool) -> None:
        super().__init__()
        self.dense, self.use_skip = keras.layers.Dense(outputs), use_skip

    def call(self, x: TF32[B, In]) -> TF32[B, Out]:
        y = self.dense(x)
        if self.use_skip:
            y = tf.add(x, y)
        return y


def functional(x: F32[B, In], w: F32[In, Out], projection: F32[In, Out] | None = None) -> F32[B, Out]:
    if projection is None:
        return x + x @ w
    return x @ projection + x @ w


def skipping(y: F32[B, Out], skip: F32[B, In] | None = None, same: F32[B, Out] | None = None) -> F32[B, Out]:
    y = y if same is None else y + same
    return y if skip is None else y + skip


def stacked(x: F32[B, In], inputs: Size[In], outputs: Size[Out], depth: int) -> F32[B, Out]:
    width = inputs
    for layer in range(depth):
        y = nn.Linear(width, outputs)(x)
        x = x + y if layer else y
        width = outputs
    return x


def later_passes(x: F32[B, In], y: F32[B, Out], limit: int) -> None:
    count = 0
    for _ in range(limit):
        if count > 0:
            x + y  # err a second iteration gets here
        count = count + 1


def add(a: F32[B, D], b: F32[B, D]) -> F32[B, D]:
    return a + b


def through_a_call(x: F32[B, In], y: F32[B, Out], stride: int) -> F32[B, Out]:
    if stride > 1:
        return y
    total: F32[B, Out] = add(x, y)
    return total


def score(x: F32[B, D], w: F32[D, Out], binary: bool) -> F32[B, Out]:
    if binary:
        return x.sum(1, keepdim=True)
    return x @ w


def attend(q: F32[B, H, T, D], k: F32[B, G, S, D], v: F32[B, G, S, E], causal: bool, groups: int) -> F32[B, H, T, E]:
    if groups > 1:
        k, v = k.repeat_interleave(groups, dim=1), v.repeat_interleave(groups, dim=1)
    scores = q @ k.transpose(-1, -2)
    if causal:
        t = q.size(2)
        scores = scores.masked_fill(torch.ones(t, t, dtype=torch.bool).triu(1), float("-inf"))
    return scores.softmax(-1) @ v


def share_heads(k: F32[B, G, S, D], heads: Size[H], copies: int) -> F32[B, H, S, D]:
    b, g, s, d = k.shape
    if copies == 1:
        return k
    return k[:, :, None].expand(b, g, copies, s, d).reshape(b, g * copies, s, d)


def grouped(q: F32[B, H, T, D], k: F32[B, G, S, D]) -> F32[B, H, T, S]:
    return q @ k.repeat_interleave(q.size(1) // k.size(1), dim=1).mT


def cached(k: F32[B, T, D], past: F32[B, S, D], use_cache: bool) -> F32[B, Add[S, T], D]:
    return torch.cat([past, k], 1) if use_cache else k


def positions(x: F32[B, T, D], table: F32[S, D], causal: Tensor[Bool, Shape[S, S]], start: int) -> F32[B, T, D]:
    t = x.size(1)
    x = x + table[:t] + table[start : start + t] + table[None, -t:]
    return (x @ x.mT).masked_fill(causal[:t, :t], 0) @ x


def heads(x: F32[B, T, E], count: Size[H], depth: Size[D]) -> F32[B, T, Mul[H, D]]:
    b, t, _ = x.shape
    return x.view(b, t, count, depth).transpose(1, 2).transpose(1, 2).flatten(2)


def split_by_count(x: F32[B, T, E], count: Size[H]) -> F32[B, T, E]:
    b, t, e = x.shape
    y = x.view(b, t, count, e // count).transpose(1, 2).reshape(b * count, t, -1)
    return y.view(b, count, t, -1).transpose(1, 2).reshape(b, t, e)


def patches(x: F32[B, 3, H, W], size: Size[S], token: F32[1, 1, Dynamic]) -> F32[B, Dynamic, Dynamic]:
    b, c, h, w = x.shape
    x = x.reshape(b, c, h // size, size, w // size, size).permute(0, 2, 4, 1, 3, 5).flatten(3).flatten(1, 2)
    return torch.cat([token.expand(b, -1, -1), x], 1)


def down_and_up(x: F32[B, D, H, W]) -> F32[B, D, H, W]:
    return x + F.max_pool2d(x, 2).repeat_interleave(2, 2).repeat_interleave(2, 3)


def gated(x: F32[B, T, D], w: F32[D, Mul[2, E]]) -> F32[B, T, E]:
    value, gate = (x @ w).chunk(2, -1)
    return value * F.silu(gate)


class Head(nn.Module, Generic[V, E, D]):
    def __init__(self, words: Size[V], embedded: Size[E], hidden: Size[D], config: Config) -> None:
        super().__init__()
        self.config = config
        self.table: F32[V, E] = nn.Parameter(torch.ones(words, embedded))
        self.out: F32[V, D] = self.table if config.tied else nn.Parameter(torch.ones(words, hidden))
        self.back: F32[V, D]
        if config.tied:
            self.back = self.table
        else:
            self.back = self.out

    def forward(self, x: F32[B, D]) -> F32[B, V]:
        logits = F.linear(x, self.table) if self.config.tied else F.linear(x, self.out)
        reveal_shape(x @ self.back.T)  # is float32[B, V]
        return logits


def main() -> None:
    x, image, q = torch.ones(2, 4), torch.ones(2, 4, 6, 6), torch.ones(2, 4, 3, 5)
    square, wide = Skips(4, 4, True, Config()), Skips(4, 6, False, Config(4, 6, "none"))
    square.asserted(x), square.refused(x), square.only_case(x), stacked(x, 4, 6, 3), later_passes(x, x, 3)
    for one in (square, wide):
        one.expression(x), one.equal_settings(x), one.no_projection(x), one.after_a_return(x), one.chosen(x)
        one.after_an_inner_return(x), one.after_a_continue(x), one.small_forms(x), one.closures(x)
    for block in (BasicBlock(4, 4), BasicBlock(4, 8, 2, nn.Conv2d(4, 8, 1, 2))):
        block(image), block.by_stride(image), block.padded(image)
    Unit(4, 4, True)(tf.ones((2, 4))), Unit(4, 6, False)(tf.ones((2, 4)))
    functional(x, torch.eye(4)), functional(x, torch.ones(4, 6), torch.ones(4, 6))
    skipping(x), skipping(x, x, x), through_a_call(x, x, 1), score(x, torch.ones(4, 1), True)
    attend(q, q, q, True, 1), attend(q, q[:, :2, :2], q[:, :2, :2], False, 2), grouped(q, q[:, :2])
    share_heads(q, 4, 1), share_heads(q, 8, 2), cached(q[0], q[0, :, :0], False)
    positions(q[0], torch.ones(9, 5), torch.eye(9) > 0, 1), heads(image[0], 2, 3), split_by_count(image[0], 2)
    patches(image[:, :3], 2, torch.ones(1, 1, 12)), down_and_up(image), gated(q[0], torch.ones(5, 8))
    Head(7, 4, 4, Config())(x), Head(7, 3, 4, Config(tied=False))(x)
