"""The false errors that the manual lists and no other file has, and what it says to write instead."""

from collections import deque
from typing import Any
from typing import Literal as L

import numpy as np
import numpy.typing as npt
import torch

import tftypes.torch
from tftypes import Dynamic, Shape, Tensor, TensorLike
from tftypes import Float32 as F
from tftypes.axes import Lead, N
from tftypes.numpy import Array


def three(x: Tensor[F, Shape[L[3]]]) -> None: ...
def matrix(x: Tensor[F, Shape[L[3], L[3]]]) -> None: ...
def own(x: Array[F]) -> None: ...
def like(x: TensorLike) -> None: ...
def unique(x: Tensor[F]) -> Tensor[F, Shape[N]]:
    raise NotImplementedError


def distinct(x: Tensor[F]) -> Tensor[F, Shape[Dynamic]]:
    raise NotImplementedError


class Exported:
    shape = (3,)
    dtype: Any

    def __dlpack__(self) -> Any: ...


class Declared(Tensor):
    def __dlpack__(self) -> Any: ...


def neutral(x: Tensor[F, Shape[L[3]]], n: npt.NDArray[Any], words: npt.NDArray[np.str_], d: deque[float]) -> None:
    three(x * 2), (-x + 1).shape  # ok number on the right
    y = unique(x)  # ok variable only in the result
    z = distinct(x)  # ok Dynamic in the result
    three(np.round(n))  # ok guessed dtype
    own(np.round(n))  # ok guessed dtype as an Array
    like(np.float32(1)), like(words)  # ok scalar and strings as TensorLike
    like(d)  # ok deque
    like(list(d))  # ok list of a deque
    three(Exported())  # ok no __array__
    three(Declared())  # ok subclass with no __array__
    matrix(x)  # err vector as matrix


def few(x: Tensor[F, Shape[L[1, 3]]]) -> None: ...
def either(x: Tensor[F, Shape[L[1]]] | Tensor[F, Shape[L[3]]]) -> None: ...
def total(x: Array[F, Shape[*Lead, N]]) -> Array[F, Shape[*Lead]]:
    raise NotImplementedError


def mono(x: TensorLike[F, Shape[*Lead, L[3]]]) -> Array[F, Shape[*Lead]]:
    raise NotImplementedError


def mixed(x: Array[F, Shape[L[3]]], w: Array[F, Shape[L[3], L[3]]], ws: list[Array[F, Shape[L[3], L[3]]]]) -> None:
    few(x)  # ok one of two sizes
    either(x)  # ok one of two tensors
    rows: list[Tensor[F, Shape[L[3]]]] = [mono(one) for one in ws]  # ok variadic result in a comprehension
    each = [mono(one) for one in ws]
    three(each[0])  # ok comprehension with a name of its own
    for one in (x, w):
        total(one)  # ok loop over two shapes
    both: list[Array[F]] = [x, w]
    for other in both:
        total(other)  # ok loop over any shapes


def bound(
    x: tftypes.torch.Tensor[F, Shape[L[2], L[3]]], w: tftypes.torch.Tensor[F, Shape[L[3], L[4]]]
) -> tftypes.torch.Tensor[F, Shape[L[2], L[4]]]:
    rows: list[torch.Tensor] = [x, x]
    torch.stack(rows)  # ok annotated list
    x = x @ w
    return x  # ok reassigned parameter
