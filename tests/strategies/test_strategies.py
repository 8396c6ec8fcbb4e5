"""What the strategies draw fits the annotation, in each framework."""

import importlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Generic, Literal, TypedDict, TypeVar

import numpy as np
import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

import tftypes
from tests.checking.helpers import F32, refuses
from tests.support import need
from tftypes import (
    Add,
    AnnotationError,
    BFloat16,
    Bool,
    Broadcast,
    BroadcastsTo,
    Div,
    DType,
    Error,
    Floating,
    Key,
    Nest,
    Number,
    Shape,
    Size,
    String,
    Sub,
    Tensor,
    check,
    checked,
)
from tftypes.axes import B, H, K, Lead, N
from tftypes.strategies import arguments, exercise, tensors

D = TypeVar("D", bound=Floating)


@dataclass
class Sample(Generic[N]):
    x: F32[N]
    label: int
    weight: float = 1.0


class Batch(TypedDict, Generic[N]):
    x: F32[N]


@checked
def everything(
    x: Tensor[D, Shape[*Lead, N]],
    y: Tensor[D, BroadcastsTo[Shape[*Lead, N]]],
    heads: Size[H],
    shorter: Tensor[Number, Shape[Sub[N, K], Broadcast[K]]],
    mask: Tensor[Bool, Shape[N] | Shape[N, N]] | None,
    rest: list[Tensor[BFloat16, Shape[Div[N, H]]]],
    pair: tuple[F32[B], int],
    sample: Sample[Add[B, 1]],
    batches: dict[str, Batch[B]],
    nest: Nest[F32[K]],
    scale: float,
    name="default",
): ...


@pytest.mark.parametrize("framework", ["numpy", "tensorflow", "torch", "jax"])
def test_arguments_are_consistent_in_each_framework(framework):
    need(framework)
    front = importlib.import_module(f"tftypes.{framework}")

    @settings(max_examples=20)
    @given(arguments(everything, framework=framework))
    def run(keywords):
        assert isinstance(keywords["x"], getattr(front, "Array", None) or front.Tensor)
        assert "name" not in keywords
        everything(**keywords)

    run()


@pytest.mark.parametrize(
    "annotation",
    [
        lambda: Tensor,
        lambda: Tensor[String, Shape[2]],
        lambda: Tensor[Annotated[DType, np.dtype([("x", "f4")])]],
        lambda: Iterator[F32[N]],
        lambda: tftypes.Optional[F32[N]],
        lambda: importlib.import_module("tftypes.jax").Array[Key, Shape[N]],
        lambda: importlib.import_module("tftypes.torch").Tensor[Floating],
        lambda: importlib.import_module("tftypes.tensorflow").Variable[Floating, Shape[N, N]],
    ],
)
def test_tensors_fit(annotation, tf, torch, jax):
    @settings(max_examples=10)
    @given(tensors(annotation()))
    def run(value):
        assert check(value, annotation()) is value

    run()


def test_free_axes_vary_within_the_limits():
    strategy = tensors(F32[B, N], min_size=0, max_size=7)
    assert find(strategy, lambda x: x.shape[1] > 6).shape == (0, 7)


def test_one_line_finds_a_function_that_breaks_its_signature():
    def right(x: F32[B, K], /, w: F32[K, N]) -> F32[B, N]:
        return x @ w

    def wrong(x: F32[B, K], w: F32[K, N]) -> F32[B, N]:
        return (x @ w).T

    class Module:
        def forward(self, x: F32[B, K]) -> F32[K, B]:
            return x

    exercise(right)
    with refuses("Module.forward(): the result"):
        exercise(Module())
    with refuses("wrong(): the result"):
        exercise(wrong)


def test_arguments_agree_with_the_instance_and_with_overrides():
    @dataclass
    class Layer(Generic[K]):
        w: F32[K]

        def apply(self, x: F32[B, K], rows: Size[B]): ...

    keywords = find(arguments(Layer(np.zeros(9, "f4")).apply, overrides={"rows": st.just(11)}), bool)
    assert keywords["x"].shape == (11, 9)


def test_wrong_requests():
    with pytest.raises(Error, match="framework must be one of"):
        tensors(Tensor, framework="mxnet")
    with pytest.raises(Error, match="has no parameter 'z'"):
        arguments(everything, overrides={"z": st.none()})
    with pytest.raises(AnnotationError, match="x has no annotation"):
        arguments(lambda x: x)
    with pytest.raises(AnnotationError, match="no value can be drawn for Dataset"):
        find(tensors(tftypes.Dataset[F32[N]]), bool)


@dataclass
class Tagged:
    x: F32[N]
    split: Literal["train", "test"]
    label: int | None
    box: tuple[int, int]


@settings(max_examples=10)
@given(tensors(tuple[Tagged, Literal[1, 2]]))
def test_the_types_beside_ours_keep_their_parameters(drawn):
    tagged, number = drawn
    assert number in (1, 2) and tagged.split in ("train", "test") and isinstance(tagged.label, int | None)
    assert list(map(type, tagged.box)) == [int, int]
