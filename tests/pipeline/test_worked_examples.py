"""Small arithmetic pipelines with known results, with each framework inside the stages."""

import importlib

import pytest

from tests.support import need
from tftypes import Int32, Int64, MismatchError, Shape
from tftypes.pipeline import GraphRunner, Memory, enrich, recall, rename


@pytest.fixture(params=["numpy.Array", "torch.Tensor", "jax.Array", "tensorflow.Tensor"])
def scalar(request):
    framework, name = request.param.split(".")
    need(framework)
    dtype = Int64 if framework == "numpy" else Int32  # numpy 1 widens an int32 scalar times a Python int.
    return getattr(importlib.import_module(f"tftypes.{framework}"), name)[dtype, Shape[()]]


def affine(scalar, feed, fetch, times=1, plus=0, **options):
    def function(x: scalar) -> scalar:
        return x * times + plus

    return GraphRunner(function, fetch, feeds=feed, name=f"make_{fetch}", **options)


def adder(scalar, feeds, fetch):
    def add(a: scalar, b: scalar) -> scalar:
        return a + b

    return GraphRunner(add, fetch, feeds=feeds)


def test_one_stage_doubles(scalar):
    result = affine(scalar, "x1", "y1", times=2)({"x1": 666})
    assert list(result) == ["y1"]
    assert int(result["y1"]) == 1332
    assert isinstance(result["y1"], scalar)


def test_two_stages_bind_their_single_entries(scalar):
    with affine(scalar, "x1", "y1", times=2) as first, affine(scalar, "x2", "y2", plus=20) as second:
        assert int(first.and_then(second)({"x": 10})["y2"]) == 40


def test_without_autobinding_even_one_entry_needs_a_rename(scalar):
    first, second = affine(scalar, "x1", "y1", times=2), affine(scalar, "x2", "y2", plus=20, autobind=False)
    with pytest.raises(MismatchError, match="'make_y2' needs 'x2', but stage 'make_y1' gives 'y1'"):
        first | second
    assert int((first | rename(y1="x2") | second)({"x": 10})["y2"]) == 40


def test_several_outputs_are_renamed_to_several_inputs(scalar):
    def spread(x1: scalar) -> tuple[scalar, scalar]:
        return x1 * 2, x1 * 3

    first = GraphRunner(spread, fetches=["y11", "y12"])
    pipeline = first.and_then(rename({"y11": "x21", "y12": "x22"})).and_then(adder(scalar, ["x21", "x22"], "y2"))
    assert int(pipeline({"x": 10})["y2"]) == 50


def test_a_memory_holds_the_tensors_between_until_it_is_closed(scalar):
    first, second = affine(scalar, "x1", "y1", times=2), affine(scalar, "x2", "y2", plus=20)
    with Memory() as memory:
        assert int((first | memory | second | memory)({"x": 10})["y2"]) == 40
        assert {name: int(value) for name, value in memory.items()} == {"y1": 20, "y2": 40}
    assert len(memory) == 0


def test_enrich_adds_a_parameter(scalar):
    pipeline = affine(scalar, "x1", "y1", times=2) | enrich(newParam=7) | adder(scalar, ["y1", "newParam"], "y2")
    assert int(pipeline({"x": 10})["y2"]) == 27


def test_recall_brings_back_an_earlier_result(scalar):
    memory = Memory()
    pipeline = (
        affine(scalar, "x1", "y1", times=10)
        | memory
        | affine(scalar, "x2", "y2", times=200)
        | memory
        | recall(memory, "y1")
        | rename({"y1": "x31", "y2": "x32"})
        | adder(scalar, ["x31", "x32"], "y3")
        | memory
    )
    assert int(pipeline({"x": 10})["y3"]) == 20100
