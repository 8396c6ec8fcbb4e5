"""Containers, records and nests."""

import collections
import queue
import types
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, NotRequired, TypedDict, TypeVar, Unpack

import pytest

import tftypes
from tests.checking.helpers import F32, refuses, taking, zeros
from tftypes import Add, Float32, MismatchError, Nest, Tensor, TensorSpec, checked
from tftypes.axes import B, K, N

Item = TypeVar("Item")


@dataclass
class Pair(Generic[N]):
    x: F32[N]
    y: F32[N]


@dataclass
class Longer(Pair[Add[K, 1]], Generic[K]):
    z: F32[K]


class Point(NamedTuple, Generic[N]):
    x: F32[N]
    y: F32[N]


class Batch(TypedDict, Generic[N]):
    x: F32[N]
    y: NotRequired[F32[N]]


@dataclass
class Box(Generic[Item]):
    item: Item


@dataclass
class Loose:
    x: F32[B]
    y: F32[B]
    next: "Loose | None" = None


@pytest.mark.parametrize(
    ("annotation", "build", "path"),
    [
        (list[F32[N]], lambda a, b: [a, b], "b[1]"),
        (tuple[F32[N], ...], lambda a, b: (a, b), "b[1]"),
        (tuple[F32[N], int, F32[N]], lambda a, b: (a, "any", b), "b[2]"),
        (Sequence[F32[N]], lambda a, b: collections.deque([a, b]), "b[1]"),
        (Iterable[F32[N]], lambda a, b: {1: a, 2: b}.values(), "b[1]"),
        (Iterable[F32[N]], lambda a, b: b[None], "b[0]"),
        (dict[str, list[F32[N]]], lambda a, b: {"image": [a, a, b]}, 'b["image"][2]'),
        (Mapping[int, F32[N]], lambda a, b: types.MappingProxyType({3: b}), "b[3]"),
        (list[F32[N] | None], lambda a, b: [None, b], "b[1]"),
        (Pair[N], Pair, "b.y"),
        (Point[N], Point, "b.y"),
        (Batch[N], lambda a, b: {"x": a, "y": b}, 'b["y"]'),
        (Box[F32[N]], lambda a, b: Box(b), "b.item"),
        (Box[list[Pair[N]]], lambda a, b: Box([Pair(a, b)]), "b.item[0].y"),
        (Nest[F32[N]], lambda a, b: {"p": [Point(a, a), None, (Box(b),)]}, 'b["p"][2][0].item'),
        (Nest[F32[N]], lambda a, b: b, "b"),
        (Nest[tuple[F32[N], int]], lambda a, b: [(a, 1), {"k": (b, 1)}], 'b[1]["k"][0]'),
        (tftypes.Optional[F32[N]], lambda a, b: tftypes.Optional.of(b), "b.get_value()"),
    ],
)
def test_every_element_shares_the_calls_sizes_and_the_error_gives_its_path(annotation, build, path):
    function = taking(F32[N], annotation)
    for _ in range(2):
        function(zeros(2), build(zeros(2), zeros(2)))
        with refuses(f"argument {path} is float32[3], but its axis 0 is N, and N is 2 (axis 0 of a)"):
            function(zeros(2), build(zeros(2), zeros(3)))


def test_the_last_of_many_elements_is_always_checked():
    function = taking(list[F32[N]])
    function([])
    function([zeros(1)] * 1000)
    with refuses("a[1000] is float32[2], but its axis 0 is N, and N is 1 (axis 0 of a[0])"):
        function([zeros(1)] * 1000 + [zeros(2)])


@pytest.mark.parametrize(
    ("annotation", "value", "message"),
    [
        (list[F32[N]], (zeros(1),), "a is a tuple, but it must be list[Tensor[Float32, Shape[N]]]"),
        (tuple[F32[N], F32[N]], (zeros(1),), "a is a tuple of 1"),
        (Pair[N], Point(zeros(1), zeros(1)), "a is a Point, but it must be Pair[N]"),
        (Batch[N], {"y": zeros(1)}, "it lacks 'x', which Batch[N] requires"),
        (Nest[Tensor], {"step": 1}, 'a["step"] is an int'),
        (Callable[[F32[N]], F32[N]], 1, "a is an int"),
        (queue.Queue[F32[N]], [], "a is a list"),
        (tftypes.Optional[F32[N]], None, "a is None"),
        (dict[str, F32[N]], {'a"\n\x1b[2J': 1}, r'a["a\"\n\x1b[2J"] is an int'),
    ],
)
def test_the_wrong_sort_of_container(annotation, value, message):
    with refuses(message):
        taking(annotation)(value)


def test_what_may_be_absent():
    taking(Batch[N])({"x": zeros(1)})
    taking(tftypes.Optional[F32[N]])(tftypes.Optional.empty(TensorSpec([2])))


def test_a_base_class_gets_its_parameters_from_the_subclass():
    function = taking(Longer[N], F32[N])
    function(Longer(zeros(3), zeros(3), zeros(2)), zeros(2))
    with refuses("a.z is float32[3]"):
        function(Longer(zeros(3), zeros(3), zeros(3)), zeros(2))


@pytest.mark.parametrize(("annotation", "build"), [(Loose, Loose), (Pair, Pair)])
def test_variables_that_the_caller_cannot_see_hold_within_each_instance(annotation, build):
    function = taking(annotation, list[annotation], F32[B, N])
    for _ in range(2):
        function(build(zeros(1), zeros(1)), [build(zeros(2), zeros(2)), build(zeros(3), zeros(3))], zeros(4, 5))
        with refuses("b[0].y is float32[3]"):
            function(build(zeros(1), zeros(1)), [build(zeros(2), zeros(3))], zeros(4, 5))


def test_deep_and_cyclic_values_end():
    last = chain = Loose(zeros(1), zeros(1))
    for size in range(3000):
        chain = Loose(zeros(size % 3), zeros(size % 3), chain)
    function = taking(Loose)
    function(chain)
    last.next = chain
    function(chain)
    last.y = zeros(2)
    with pytest.raises(MismatchError) as caught:
        function(chain)
    assert len(str(caught.value)) < 300
    cycle = [zeros(1)]
    cycle.append(cycle)
    taking(Nest[F32[N]])(cycle)


def test_a_one_shot_iterator_is_never_consumed():
    for annotation in (Iterable[F32[N]], Iterator[F32[N]], tftypes.Iterable[F32[N]]):
        iterator = iter([zeros(1), zeros(1)])
        taking(annotation)(iterator)
        assert len(list(iterator)) == 2


def test_unpacked_keywords():
    @checked
    def function(a: F32[N], **batch: Unpack[Batch[N]]): ...

    function(zeros(1), x=zeros(1))
    with refuses('batch["y"]'):
        function(zeros(1), x=zeros(1), y=zeros(2))


def test_a_jax_pytree_node_says_which_parts_are_data(jax):
    @jax.tree_util.register_dataclass
    @dataclass
    class Layer:
        w: object
        name: str = field(default="dense", metadata={"static": True})

    function = taking(Nest[Tensor[Float32]])
    function([Layer(zeros(1))])
    with refuses("a[0].w is int32[1]"):
        function([Layer(zeros(1, dtype="i4"))])


def test_tensorflow_datasets_and_optionals_are_checked_by_their_specs(tf):
    dataset = tf.data.Dataset.from_tensors({"x": zeros(3)}).batch(2)
    function = taking(F32[N], tftypes.Dataset[dict[str, F32[B, N]]])
    function(zeros(3), dataset)
    with refuses('b.element_spec["x"] is float32[?, 3], but its axis 1 is N'):
        function(zeros(4), dataset)
    optional = taking(F32[N], tftypes.Optional[F32[N]])
    tf.function(lambda: optional(tf.zeros(3), tf.experimental.Optional.empty(tf.TensorSpec([3]))))()
    with refuses("b.element_spec is float32[4]"):
        optional(zeros(3), tf.experimental.Optional.from_value(tf.zeros(4)))


def test_a_nest_may_hold_a_dataclass_whose_field_is_not_set_yet():
    @dataclass
    class State:
        weights: object
        momentum: object = field(init=False)

    function, state = taking(Nest[F32[N]]), State(zeros(3))
    for _ in range(3):
        function(state)
    state.momentum = zeros(4)
    with refuses("a.momentum is float32[4]"):
        function(state)
