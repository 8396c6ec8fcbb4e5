"""Datasets and optionals whose elements are more than dense tensors."""

from typing import Literal

import pytest

from tests.support import need
from tftypes import Composite, Dataset, Float32, Int64, Nest, Optional, RaggedTensorSpec, Shape, Tensor

tf = need("tensorflow")

Pair = Tensor[Float32, Shape[Literal[2]]]
Triple = Tensor[Float32, Shape[Literal[3]]]


class Masked(tf.experimental.ExtensionType):
    values: tf.Tensor


def ragged():
    return tf.ragged.constant([[1.0], [2.0, 3.0]])


@pytest.mark.parametrize(
    ("make", "right", "wrong"),
    [
        (ragged, Composite, Tensor),
        (ragged, tf.RaggedTensor | Tensor, tf.SparseTensor | Tensor),
        (lambda: {"a": ragged(), "b": tf.ones(2)}, Nest[Pair | Composite], Nest[Triple | Composite]),
        (lambda: tf.sparse.from_dense([1, 0]), Composite, Tensor),
        (lambda: Masked(tf.ones(2)), Masked | Tensor, Tensor),
        (lambda: (tf.ones(2), None), tuple[Pair, Pair | None], tuple[Pair, Pair]),
        (lambda: tf.data.Dataset.range(2), Dataset[Tensor[Int64]], Dataset[Pair]),
        (lambda: tf.experimental.Optional.from_value(tf.ones(2)), Optional[Pair], Optional[Triple]),
    ],
)
def test_an_element_is_judged_as_its_value_would_be(make, right, wrong):
    for holder, kind in ((tf.data.Dataset.from_tensors(make()), Dataset), (Optional.empty(make()), Optional)):
        assert isinstance(holder, kind[right])
        assert not isinstance(holder, kind[wrong])


def test_elements_are_judged_inside_a_trace():
    @tf.function(autograph=False)
    def fits(rows):
        return isinstance(rows, Dataset[Composite]), isinstance(rows, Dataset[Tensor])

    assert list(fits(tf.data.Dataset.from_tensors(tf.ragged.constant([[[1]], []])))) == [True, False]
    assert isinstance(Optional.empty(RaggedTensorSpec([None, None])), Optional[Composite])


def test_a_distributed_element_is_what_one_replica_gets():
    from tensorflow.python.distribute.values import PerReplicaSpec

    holder = Optional.empty(PerReplicaSpec(tf.TensorSpec([2]), tf.TensorSpec([2])))
    assert isinstance(holder, Optional[Pair])
    assert not isinstance(holder, Optional[Triple])
