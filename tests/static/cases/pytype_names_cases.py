"""The names beyond the core, as pytype sees them."""

from typing import Any

import tftypes
import tftypes.cli
import tftypes.torch
from tftypes import Complex64, Dimension, Float32, Int4, Nest, Opaque, Real, Shape, Tensor, cli
from tftypes.axes import B, K, Lead, N
from tftypes.cli import main
from tftypes.numpy import Array


class Time(Dimension):
    value = 4


class Width(Dimension): ...


class Box:
    def has_value(self) -> bool:
        return True

    def get_value(self) -> int:
        return 1


def real(x: Tensor[Real, Any]) -> object: ...
def series(x: Array[Float32, Shape[Time, Width]]) -> object: ...
def other(x: tftypes.torch.Tensor[Float32, Shape[Time, Width]]) -> object: ...
def square(x: Tensor[Float32, Shape[Time, Time]]) -> object: ...
def pool(tree: Nest[Tensor]) -> object: ...  # ok declare Nest
def hidden(x: Opaque[Tensor]) -> object: ...  # ok declare Opaque
def rows(data: tftypes.Dataset[Tensor]) -> object: ...  # ok declare Dataset
def maybe(x: tftypes.Optional[int]) -> object: ...
def last(x: Tensor[Float32, Shape[*Lead, N]]) -> object: ...  # ok declare Lead
def dense(x: Tensor[Float32, Shape[B, K]], w: Tensor[Float32, Shape[K, N]]) -> Tensor[Float32, Shape[B, N]]:
    return x @ w  # ok ready-made axes


def t(
    i: Tensor[Int4, Any],
    c: Tensor[Complex64, Any],
    x: Array[Float32, Shape[Time, Width]],
    swapped: Array[Float32, Shape[Width, Time]],
) -> None:
    real(i)  # ok family
    real(c)  # err family
    series(x), other(x)  # ok bound type
    series(swapped)  # err bound type
    dense(x, swapped)  # ok call with ready-made axes
    held: Tensor[Float32, Shape[Time, Time]] = dense(x, swapped)  # ok annotated result
    square(held)  # ok its use
    last(x)  # ok call with Lead
    series(1 - x), (x == 0).any()  # ok operators
    pool([x, {"a": x}])  # ok Nest
    hidden(x)  # ok Opaque
    maybe(Box())  # ok own Optional
    maybe(tftypes.Optional.of(1))  # ok Optional.of
    main([]), cli.main([]), tftypes.cli.main([])  # ok another submodule
    tftypes.Tesnor  # err misspelt name
