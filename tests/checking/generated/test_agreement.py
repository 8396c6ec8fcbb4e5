"""The generated code and the general checker give the same verdict, in the same words, on every call."""

import re
from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Generic, Literal, NamedTuple, NotRequired, TypedDict, TypeVar
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

from tests.checking.helpers import F32, refuses, zeros
from tftypes import (
    Add,
    AnyAxes,
    Broadcast,
    BroadcastsTo,
    Dimension,
    Div,
    Dynamic,
    Float32,
    Floating,
    Int32,
    Max,
    Min,
    MismatchError,
    Mul,
    Nest,
    Optional,
    Shape,
    Size,
    Sub,
    Tensor,
    TensorLike,
    check,
    checked,
)
from tftypes._checking.decorator.wrapper import call_of
from tftypes._checking.general.matcher import Matcher
from tftypes._checking.generated.probes import Probe
from tftypes.axes import K, Lead, M, N
from tftypes.strategies import arguments


class Two(Dimension):
    value = 2


@dataclass
class Pair(Generic[N]):
    x: Tensor[Float32, Shape[N]]
    y: Tensor[Float32, Shape[N, M]]


class Batch(TypedDict, Generic[N]):
    x: Tensor[Float32, Shape[N]]
    y: NotRequired[Tensor[Float32, Shape[N]]]


class Point(NamedTuple, Generic[N]):
    x: Tensor[Float32, Shape[N]] | None
    y: Tensor[Float32, Shape[Add[M, Literal[1]], M]]


D = TypeVar("D")
simple_axes = st.sampled_from([K, M, N, K, M, N, Two, Literal[1], Literal[2], Dynamic])
computed_axes = st.builds(
    lambda operation, a, b: operation[a, b], st.sampled_from([Add, Sub, Mul, Div, Min, Max]), simple_axes, simple_axes
)
axes = st.one_of(
    simple_axes, simple_axes, computed_axes, simple_axes.map(lambda a: Broadcast[a]), st.just(Literal[1, 3])
)
plain_shapes = st.builds(
    lambda listed, star, at: Shape[(*listed[:at], *star, *listed[at:])],
    st.lists(axes, max_size=2),
    st.sampled_from([(), (), (*Lead,), (*AnyAxes,)]),
    st.integers(0, 2),
)
shapes = st.one_of(plain_shapes, plain_shapes, plain_shapes, plain_shapes.map(lambda shape: BroadcastsTo[shape]))
dtypes = st.sampled_from([Float32, Floating, Float32 | Int32, D])
closed_shapes = st.lists(st.one_of(simple_axes, axes), max_size=2).map(lambda listed: Shape[tuple(listed)])
unions = st.one_of(
    st.builds(lambda d, e, a, b: Tensor[d, a] | Tensor[e, b], dtypes, dtypes, closed_shapes, closed_shapes),
    st.builds(lambda d, a, b: Tensor[d, a | b], dtypes, closed_shapes, closed_shapes),
    st.builds(lambda a, b: Tensor[Float32, a] | Tensor[Int32, b], plain_shapes, plain_shapes),
    st.builds(lambda a, b: F32[a, b] | F32[b, a], simple_axes, simple_axes),
)
single_tensors = st.builds(lambda d, s: Tensor[d, s], dtypes, shapes)
tensors = st.booleans().flatmap(lambda is_union: unions if is_union else single_tensors)
annotations = st.one_of(
    tensors,
    tensors,
    tensors.map(lambda tensor: tensor | None),
    tensors.map(lambda tensor: list[tensor]),
    st.builds(lambda a, b: tuple[a, b | None], tensors, tensors),
    axes.map(lambda axis: Size[axis]),
    simple_axes.map(lambda axis: Pair[axis]),
    simple_axes.map(lambda axis: Batch[axis]),
    tensors.map(lambda tensor: dict[str, tensor]),
    tensors.map(lambda tensor: Nest[tensor]),
    tensors.map(lambda tensor: Sequence[tensor | None] | None),
    tensors.map(lambda tensor: Mapping[str, tuple[tensor, ...]]),
    tensors.map(lambda tensor: Optional[tensor]),
    st.builds(lambda a, b: a | list[b], tensors, tensors),
    st.builds(lambda a, b: list[a] | list[b], tensors, tensors),
    st.builds(lambda a, b: tuple[a, b] | tuple[b], tensors, tensors),
    st.builds(lambda a, b: list[Point[a]] | Pair[b], simple_axes, simple_axes),
    st.builds(lambda d, s: TensorLike[d, s], dtypes, closed_shapes),
    plain_shapes,
    st.just(Floating),
)


def spoil(data, value):
    """The value with one small change."""
    if isinstance(value, dict | list) and data.draw(st.integers(0, 4)) == 0:
        return data.draw(st.sampled_from([type(value)(), OrderedDict(value) if type(value) is dict else deque(value)]))
    if isinstance(value, dict) and value:
        key = data.draw(st.sampled_from([*value]))
        return {**value, key: spoil(data, value[key])}
    if isinstance(value, list | tuple) and value:
        at = data.draw(st.integers(0, len(value) - 1))
        return getattr(value, "_make", type(value))([*value[:at], spoil(data, value[at]), *value[at + 1 :]])
    if isinstance(value, Pair):
        return Pair(*spoil(data, (value.x, value.y)))
    if isinstance(value, Optional) and value.has_value():
        return Optional.of(zeros(2) if (inner := spoil(data, value.get_value())) is None else inner)
    if not isinstance(value, np.ndarray):
        return data.draw(st.sampled_from([-1, 0, 1, 2, 3, None, 1.0, "int32", zeros(1)]))
    if data.draw(st.integers(0, 7)) == 0:
        return data.draw(st.sampled_from([None, value.tolist()]))
    shape = list(value.shape)
    at = data.draw(st.integers(0, len(shape)))
    shape[at : at + data.draw(st.integers(0, 1))] = data.draw(st.lists(st.integers(0, 3), max_size=1))
    return zeros(*shape, dtype=data.draw(st.sampled_from([value.dtype, value.dtype, "f8", "i4"])))


def plain(first, second, last):
    def function(a: first, b: second, c) -> last:
        return c

    return checked(function), lambda f, *values: f(*values)


def in_halves(first, second, last):
    """As coroutines and the stages of a pipeline are called."""

    def use(function, *values):
        call = call_of(function)
        sizes = call.fast_enter(*values)
        call.fast_leave(sizes, values[2])

    return plain(first, second, last)[0], use


def checking(first, second, last):
    def function(a: first, b, c) -> last:
        check(b, second)
        check(a, first)
        return c

    return checked(function), lambda f, *values: f(*values)


def yielding(first, second, last):
    def function(a: first, b: second, c) -> Iterator[last]:
        yield from c

    return checked(function), lambda f, a, b, c: list(f(a, b, [c, c]))


def iterating(first, second, last):
    def function(a: first, b: Iterable[second], c) -> last:
        list(b)
        return c

    return checked(function), lambda f, a, b, c: (f(a, iter([b, b]), c), f(a, [b], c))


def as_a_method(first, second, last):
    @checked
    class Holder(Generic[K, N]):
        held: first

        def method(self, b: second, c) -> last:
            return c

    def use(function, a, b, c):
        holder = object.__new__(Holder)
        holder.held = a
        function(holder, b, c)

    return Holder.method, use


def alone(first, second, last):
    return None, lambda _, *values: check(values, tuple[first, second, last])


def verdict(use, function, values):
    try:
        use(function, *values)
    except MismatchError as error:
        return str(error)
    return "passes"


def general_verdict(style, chosen, values):
    """A function's first call is the general checker's. Only a probe may have been used before."""
    never = property(lambda probe: lambda *_: False, lambda probe, passes: None)
    with patch.object(Probe, "passes", never, create=True), patch.object(Probe, "taker", lambda *given: given[2]):
        function, use = style(*chosen)
        return verdict(use, function, values)


def agree(style, chosen, data):
    def sample(a, b, c): ...

    sample.__annotations__ = dict(zip("abc", chosen, strict=True))
    right, other = (list(data.draw(arguments(sample, min_size=0, max_size=3)).values()) for _ in range(2))
    function, use = style(*chosen)
    for values in (other, right, right, other):
        verdict(use, function, values)
    with patch.object(Matcher, "_walk", autospec=True, side_effect=Matcher._walk) as walk:
        verdict(use, function, right)
    event("general" if walk.called else "generated")
    for at, value in [*[(at, spoil(data, right[at])) for at in [0, 1, 2] * 2], *enumerate(other), (0, right[0])]:
        values = [*right[:at], value, *right[at + 1 :]]
        generated, general = verdict(use, function, values), general_verdict(style, chosen, values)
        if re.search(r"\] \| (list|tuple|\S*Pair)\[", str(chosen)):
            # Such a union may be checked last, so that a later argument is named as the source of a size.
            generated, general = generated == "passes", general == "passes"
        assert generated == general


STYLES = [plain, in_halves, checking, yielding, iterating, as_a_method, alone]
signatures = st.lists(annotations, min_size=3, max_size=3)


@pytest.mark.parametrize("style", STYLES)
@settings(max_examples=50)
@given(signatures, st.data())
def test_the_generated_code_agrees_with_the_general_checker(style, chosen, data):
    agree(style, chosen, data)


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
@settings(max_examples=200)
@given(signatures, st.data())
def test_it_agrees_on_many_more_signatures(style, chosen, data):
    agree(style, chosen, data)


def test_the_usual_signatures_do_not_reach_the_general_checker(monkeypatch):
    """Without this, the test above would pass if nothing were ever generated."""

    @checked
    def function(
        x: Tensor[D, Shape[*Lead, Mul[K, N]]],
        heads: Size[K],
        pair: Pair[N],
        rest: list[Tensor[Floating, Shape[Broadcast[N]]]],
        mask: Tensor[D, BroadcastsTo[Shape[*Lead, N]]] | None,
    ) -> tuple[Tensor[D, Shape[*Lead, Add[N, Literal[1]]]], int]:
        return zeros(5, 4), 1

    @checked
    class Weights(Generic[N]):
        size: Size[N]
        tree: Nest[Tensor[Float32, Shape[N]]]

        def __init__(self, size: Size[N], named: dict[str, Tensor[Float32, Shape[N]]]):
            self.size, self.tree = size, [named]

    values = zeros(5, 6), 2, Pair(zeros(3), zeros(3, 9)), [zeros(1), zeros(3)], zeros(1, 3)
    function(*values)
    Weights(3, {"a": zeros(3)})
    monkeypatch.delattr("tftypes._checking.general.matcher.Matcher.match")
    assert function(*values)[1] == 1
    assert Weights(4, {"a": zeros(4), "b": zeros(4)}).size == 4


def test_unions_of_ranks_do_not_reach_the_general_checker(monkeypatch):
    @checked
    def function(
        x: F32[N] | F32[M, N], y: Tensor[Float32, Shape[()] | Shape[N]] | None, result
    ) -> F32[N] | F32[K, N] | None:
        return result

    calls = list(product([zeros(3), zeros(2, 3)], [zeros(), zeros(3), None], [zeros(3), zeros(5, 3), None]))
    for values in calls:
        function(*values)
    monkeypatch.delattr("tftypes._checking.general.matcher.Matcher.match")
    assert all(function(*values) is values[2] for values in calls)


def test_a_result_is_checked_with_the_sizes_of_the_branch_that_fitted():
    @checked
    def function(x: F32[N, K] | F32[K, N, Literal[1]], result) -> F32[N]:
        return result

    for _ in range(3):
        for x in (zeros(2, 3), zeros(3, 2, 1)):
            function(x, zeros(2))
            with refuses("N is 2"):
                function(x, zeros(3))


def test_branches_of_one_rank_both_stay_open():
    @checked
    def function(x: F32[N, K] | F32[K, N], result) -> F32[N]:
        return result

    for size in (2, 3, 2, 3):
        assert function(zeros(2, 3), zeros(size)).shape == (size,)
