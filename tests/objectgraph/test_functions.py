"""Annotated methods as signatures, and the choice of a trace."""

from typing import Literal

import numpy as np
import pytest

from tftypes import Error, Float32, Int32, MismatchError, Shape, Tensor, TensorSpec, checked
from tftypes.axes import B, N
from tftypes.objectgraph import Module, capture

Rows = Tensor[Float32, Shape[B, Literal[3]]]


class Model(Module):
    @checked
    def __call__(self, x: Rows, scale: float = 1.0) -> Rows:
        return x * scale

    def add(self, a: Tensor[Int32, Shape[N]], *more: Tensor[Int32, Shape[N]], **named: Tensor[Int32]) -> Tensor:
        return a

    def plain(self, x: int) -> int:
        return x

    def _private(self, x: Tensor) -> Tensor:
        return x


def ints(size):
    return np.zeros(size, np.int32)


def test_public_annotated_methods_become_functions():
    graph = capture(Model())
    assert list(graph.nodes[0].children) == ["__call__", "add"] and graph.validate() == []
    (trace,) = vars(graph.restore())["__call__"].traces
    assert trace.args[0].shape.as_list() == [None, 3] and trace.outputs == trace.args[0]
    assert capture(graph.restore()).concrete_functions == graph.concrete_functions


def test_a_call_that_fits_says_that_running_is_tensorflows_job():
    model = capture(Model()).restore()
    with pytest.raises(RuntimeError, match="TensorFlow's job") as raised:
        model(np.zeros((2, 3), np.float32), scale=2)
    assert isinstance(raised.value, Error)
    with pytest.raises(MismatchError, match=r"x is Tensor\[Float32, Shape\[Literal\[4\]\]\], not"):
        model(np.zeros(4, np.float32))


def test_annotations_that_are_more_than_one_spec():
    def pick(items: list[Tensor[Int32]], mask: Tensor | None = None) -> Tensor:
        return items[0]

    pick = capture(Module(pick=pick)).restore().pick
    assert pick.select([ints(1), ints(2)]) is pick.select([], ints(2))
    with pytest.raises(MismatchError, match="mask is 'all'"):
        pick.select([], "all")


def test_starred_parameters_and_shared_axes():
    add = capture(Model()).restore().add
    assert add.select(ints(2), ints(2), ints(2), extra=ints(5)) is add.traces[0]
    assert add.select(a=[1, 2]) is add.select(TensorSpec([None], Int32))
    with pytest.raises(MismatchError, match="N is 2"):
        add.select(ints(2), ints(3))
    with pytest.raises(MismatchError, match=r"extra is 1\.5"):
        add.select(ints(2), extra=1.5)
    with pytest.raises(MismatchError, match="needs the argument 'a'"):
        add.select()
