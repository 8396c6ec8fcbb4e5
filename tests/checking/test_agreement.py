"""The generated code and the general checker give the same verdict, in the same words, on every call."""

from dataclasses import dataclass
from typing import Generic, Literal, NotRequired, TypedDict, TypeVar

from hypothesis import event, given, settings
from hypothesis import strategies as st

from tests.checking.helpers import zeros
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
    Shape,
    Size,
    Sub,
    Tensor,
    checked,
)
from tftypes._checking.wrapper import call_of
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
tensors = st.builds(lambda d, s: Tensor[d, s], st.sampled_from([Float32, Floating, Float32 | Int32, D]), shapes)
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
)


def spoil(data, value):
    """The value with one small change."""
    if isinstance(value, dict):
        key = data.draw(st.sampled_from([*value]))
        return {**value, key: spoil(data, value[key])}
    if isinstance(value, list | tuple) and value:
        at = data.draw(st.integers(0, len(value) - 1))
        return type(value)([*value[:at], spoil(data, value[at]), *value[at + 1 :]])
    if isinstance(value, Pair):
        return Pair(*spoil(data, (value.x, value.y)))
    if not hasattr(value, "shape"):
        return data.draw(st.sampled_from([-1, 0, 1, 2, 3, None, 1.0, zeros(1)]))
    shape = list(value.shape)
    at = data.draw(st.integers(0, len(shape)))
    shape[at : at + data.draw(st.integers(0, 1))] = data.draw(st.lists(st.integers(0, 3), max_size=1))
    return zeros(*shape, dtype=data.draw(st.sampled_from([value.dtype, value.dtype, "f8", "i4"])))


def verdict(run):
    try:
        run()
    except MismatchError as error:
        return str(error)
    return "passes"


@settings(max_examples=300)
@given(st.lists(annotations, min_size=3, max_size=3), st.data())
def test_the_generated_code_agrees_with_the_general_checker(chosen, data):
    def function(a, b, result):
        return result

    function.__annotations__ = dict(zip(["a", "b", "result"], chosen, strict=True))
    right = data.draw(arguments(function, min_size=0, max_size=3))
    function.__annotations__["return"] = function.__annotations__.pop("result")
    fast = checked(function)
    call = call_of(fast)
    for _ in range(2):
        fast(**right)
    event("generated" if call.fast_enter != call.enter else "general only")
    for name in [*right] * 2:
        values = {**right, name: spoil(data, right[name])}
        general = verdict(lambda v=values: call.leave(call.enter(*v.values()), v["result"]))
        assert verdict(lambda v=values: fast(**v)) == general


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
    monkeypatch.delattr("tftypes._checking.matcher.Matcher.match")
    assert function(*values)[1] == 1
    assert Weights(4, {"a": zeros(4), "b": zeros(4)}).size == 4
