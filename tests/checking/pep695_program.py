"""Run by test_pep695.py. It needs nothing but tftypes."""

from dataclasses import dataclass
from typing import Annotated, Literal

from tftypes import Add, Float32, Floating, MismatchError, Shape, Size, Tensor, checked


class Array(Tensor):
    def __init__(self, *shape, dtype="float32"):
        self.shape, self.dtype = shape, dtype


type Vector[N] = Tensor[Float32, Shape[N]]
type F32[*Axes] = Annotated[Tensor[Float32, Shape[*Axes]], "a note"]
type Half = Floating
type Longer[N] = Add[N, Literal[1]]
type Tree[N] = Vector[N] | list[Tree[N]]


@checked
def matmul[D: Half, M, K, N](a: Tensor[D, Shape[M, K]], b: Tensor[D, Shape[K, N]]): ...


@checked
def pad[N](x: Vector[N], size: int) -> Vector[Longer[N]]:
    return Array(size)


@checked
def leaves[N](tree: Tree[N], unrelated: Vector, anything: F32): ...


@checked
class Dense[In, Out]:
    w: F32[In, Out]

    def __init__(self, w: F32[In, Out]):
        self.w = w

    def __call__[*Batch](self, x: F32[*Batch, In], y: F32[*Batch, Out]): ...


@checked
class Sized[N]:
    def __init__(self, n: Size[N]): ...

    def take(self, x: Vector[N]): ...


@dataclass
class Pair[N]:
    x: Vector[N]
    y: Vector[N]


class Plain[N]:
    x: Vector[N] = Array(2)

    @checked
    def take[K](self, pair: Pair[N], other: Pair[K]): ...


layer = Dense(Array(4, 2))
for _ in range(2):
    matmul(Array(2, 3), Array(3, 4))
    pad(Array(2), 3)
    leaves([Array(2), [Array(2)]], Array(9), Array(1, 2, 3))
    layer(Array(5, 4), Array(5, 2))
    Sized(3).take(Array(3))
    Plain().take(Pair(Array(2), Array(2)), Pair(Array(7), Array(7)))

WRONG = {
    "K is 3": lambda: matmul(Array(2, 3), Array(4, 4)),
    "D is float32": lambda: matmul(Array(2, 3), Array(3, 4, dtype="float16")),
    "must be Floating": lambda: matmul(Array(2, 3, dtype="int8"), Array(3, 4, dtype="int8")),
    "Add[N, 1], which is 3": lambda: pad(Array(2), 2),
    "tree[1][0] is float32[3]": lambda: leaves([Array(2), [Array(3)]], Array(9), Array()),
    "In is 4 (axis 0 of self.w)": lambda: layer(Array(5, 5), Array(5, 2)),
    "*Batch is [5]": lambda: layer(Array(5, 4), Array(6, 2)),
    "the N given to Sized()": lambda: Sized(3).take(Array(4)),
    "N is 2 (axis 0 of self.x)": lambda: Plain().take(Pair(Array(3), Array(3)), Pair(Array(7), Array(7))),
}
refused = 0
for text, call in WRONG.items():
    try:
        call()
    except MismatchError as error:
        assert text in str(error), error
        refused += 1
print(refused, "wrong calls refused")
