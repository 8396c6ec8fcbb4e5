"""jaxtyping's annotations, in which mypy itself sees no shape, and code without annotations between them."""

import torch
from jaxtyping import Float
from torch import Tensor


def pool(x: Float[Tensor, "batch time width"]) -> Float[Tensor, "batch width"]:
    return x.mean(2)  # err axis 1 of the result is time, but it must be width


def flat(x):
    return x.flatten(1)


def main() -> None:
    pool(torch.ones(2, 3, 3))
    pool(flat(torch.ones(2, 3, 3)))  # err "pool": x is float32[2, 9], but it must have 3 axes: [batch, time, width]
