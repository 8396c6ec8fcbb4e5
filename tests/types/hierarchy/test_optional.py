import pickle
from typing import Literal

import numpy as np
import pytest

import tftypes
from tftypes import Float32, Optional, Shape, Tensor, TensorSpec

Pair = Optional[Tensor[Float32, Shape[Literal[2]]]]


def test_of_holds_the_very_value():
    value = np.zeros(2, "f4")
    assert Optional.of(value).has_value() is True
    assert Optional.of(value).get_value() is value
    assert Optional.of(0).has_value()


def test_empty_keeps_its_spec_and_has_nothing_to_give():
    empty = Optional.empty(TensorSpec([2]))
    assert empty.has_value() is False
    assert empty.element_spec == TensorSpec([2])
    with pytest.raises(tftypes.Error, match="is empty"):
        empty.get_value()


def test_it_is_never_none():
    assert not isinstance(None, Optional)
    with pytest.raises(tftypes.ConversionError, match=r"Optional\.empty"):
        Optional.of(None)


def test_it_pickles():
    assert pickle.loads(pickle.dumps(Optional.of(3))).get_value() == 3
    assert not pickle.loads(pickle.dumps(Optional.empty(TensorSpec([2])))).has_value()


def test_what_it_holds_is_checked():
    assert isinstance(Optional.of(np.zeros(2, "f4")), Pair)
    assert not isinstance(Optional.of(np.zeros(3, "f4")), Pair)
    assert isinstance(Optional.empty(TensorSpec([2])), Pair)


def test_one_function_serves_ours_and_tensorflows(tf):
    @tftypes.checked
    def total(maybe: Pair):
        return float(sum(maybe.get_value())) if maybe.has_value() else 0.0

    theirs = tf.experimental.Optional
    assert total(Optional.of(tf.ones(2))) == total(theirs.from_value(tf.ones(2))) == 2
    assert total(Optional.empty(tf.TensorSpec([2]))) == total(theirs.empty(tf.TensorSpec([2]))) == 0
    for wrong in (Optional.empty(tf.TensorSpec([3])), theirs.empty(tf.TensorSpec([3])), None):
        with pytest.raises(tftypes.MismatchError):
            total(wrong)


def test_empty_takes_whatever_has_a_spec(jax):
    for spec in (Tensor[Float32, Shape[Literal[2]]], jax.ShapeDtypeStruct((2,), "float32"), np.zeros(2, "f4")):
        assert Optional.empty(spec).element_spec == TensorSpec([2])
        assert isinstance(Optional.empty(spec), Pair)
    assert not isinstance(Optional.empty(Tensor[tftypes.Int32]), Pair)
    for wrong in (None, object()):
        with pytest.raises(tftypes.ConversionError):
            Optional.empty(wrong)
