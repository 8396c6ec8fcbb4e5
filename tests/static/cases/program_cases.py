"""Lines of the kind that whole programs have, in code for any framework."""

from dataclasses import dataclass
from typing import Any
from typing import Literal as L

import numpy as np
import numpy.typing as npt

import tftypes
from tftypes import BroadcastsTo, Dimension, Nest, Opaque, Shape, Shape5D, SupportsTensor, Tensor, TensorLike, Variable
from tftypes import Float32 as F
from tftypes.axes import B, K, Lead, N

F32 = Tensor[F, Shape[*Lead]]


class Time(Dimension): ...


class Heads(Dimension):
    value = 8


width: int = Heads.value * 64  # ok use a Dimension's value


def dense(x: F32[B, K], w: F32[K, N]) -> F32[B, N]:
    return x @ w  # ok return an operator's result


def first(x: F32[B, K]) -> F32[K]:
    return -(x[0] + 1) * 2  # ok return a chain of operators


def total(x: F32[B, K]) -> F32[B]:
    return x.sum(1)  # ok return a method's result


def masked(x: F32[B, K], mask: Tensor[F, BroadcastsTo[Shape[B, K]]]) -> F32[B, K]:
    return x * mask  # ok use of BroadcastsTo


def spread(mask: Tensor[F, BroadcastsTo[Shape[B, K]]]) -> F32[B, K]:
    raise NotImplementedError


def video(x: Tensor[F, Shape5D[B, Time, N, N, L[3]]]) -> None: ...
def three(x: F32[Time, L[3]]) -> None: ...
def like(x: TensorLike) -> None: ...
def supports(x: SupportsTensor) -> None: ...


def results(x: F32[Time, L[3]], w: F32[L[3], L[3]], v: F32[L[3]], n: npt.NDArray[np.float32], sizes: list[int]) -> None:
    three(dense(x, w))  # ok variadic alias
    three(dense(w, w))  # err variadic alias
    video(x)  # err Shape5D
    three(2 * x), (1.0 - x).shape  # ok number on the left
    y = x @ w
    y = dense(y, w)  # ok reassign a result to a tensor
    y = np.exp(y)  # ok reassign a result to an ndarray
    three(np.mean(x + 1, axis=0)), three(np.where(x > 0, x + 1, 0)), three(np.stack([x + 1, x]))  # ok result to numpy
    sizes[v[0]], range(v[0]), max(v[0], 1.0), sum([x + 1, x + 2]), len(x[0]), f"{v[0]:.1f}"  # ok result to builtins
    a, b, c = v * 2  # ok unpack a result
    three(2 * (x @ w)), three((x @ w) / 2), three(a + b + c), x.reshape(-1).sum().item(), [1.0] * x.ndim  # ok chains
    x.requires_grad = True  # ok set an attribute
    x += 1  # ok in place
    three(masked(x, v)), three(masked(x, n)), three(masked(x, x))  # ok BroadcastsTo
    z = spread(v)  # ok variable only inside BroadcastsTo
    three(z)  # ok its result


@dataclass
class Batch:
    image: F32[Time, L[3]]


def pool(tree: Nest[F32[B, K]]) -> F32[K]:
    tree["a"][0], tree.image, tree.items(), len(tree), [leaf for leaf in tree], tree + 1  # ok use a Nest
    if isinstance(tree, dict):
        return pool(tree["a"])  # ok narrow a Nest
    return first(tree)  # ok Nest as a leaf


def nests(x: F32[Time, L[3]], n: npt.NDArray[np.float32], mixed: dict[str, object], other: Nest[Tensor]) -> None:
    pool(x), pool(n), pool(other)  # ok leaf
    pool([x, (x, {"a": [n]})]), pool({}), pool(mixed), pool(Batch(x))  # ok nests
    pooled = pool([x])  # ok variable only inside Nest
    like(pooled)  # ok its result


def squeezed(x: Opaque[F32[B, K]], mask: Opaque[F32[B]]) -> Opaque[F32[B]]:  # ok declare Opaque
    x = mask * x.sum(1)  # ok use an Opaque
    return x  # ok Opaque as a result


def opaque(x: F32[Time, L[3]]) -> None:
    like(squeezed(x, x[:, 0]))  # ok variable only inside Opaque


class Full:
    def __tf_tensor__(self, dtype: Any, name: str | None) -> Any: ...


class Bare:
    def __tf_tensor__(self) -> Any: ...


class Capsule:
    def __dlpack__(self, *, stream: Any = None) -> Any: ...


class Mine(Tensor):  # ok subclass
    @property
    def shape(self) -> tuple[int, ...]:  # ok override shape
        return (3,)

    @property
    def dtype(self) -> np.dtype[np.float64]:  # ok override dtype
        return np.dtype(np.float64)

    def __array__(self, dtype: Any = None, copy: Any = None) -> npt.NDArray[np.float32]:  # ok override __array__
        return np.zeros(3, np.float32)

    def __len__(self) -> int:  # ok override __len__
        return 3


def protocols(o: object, x: F32[Time, L[3]], s: tuple[int, ...]) -> None:
    supports(Full()), supports(Bare())  # ok SupportsTensor
    supports(1.0)  # err SupportsTensor
    like(Full()), like(Bare()), like(Capsule())  # ok TensorLike
    three(Mine())  # ok instance of a subclass
    isinstance(o, Variable), isinstance(o, SupportsTensor), isinstance(o, tftypes.Optional)  # ok isinstance
    isinstance(s, Shape)  # ok isinstance Shape
    three(tftypes.Optional.of(x).get_value())  # ok Optional.of
    video(tftypes.Optional.of(x).get_value())  # err Optional.of
    three(tftypes.Optional.empty(tftypes.TensorSpec((None, 3))).get_value())  # ok Optional.empty
