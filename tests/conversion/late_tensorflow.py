"""Run by test_objects.py: TensorFlow arrives, and is registered with, after refusals were cached."""

import sys

import numpy as np
import pytest

import tftypes
from tftypes import TensorLike, convert_to_tensor
from tftypes.tensorflow import share_conversions

Early, Later, Ours, Latest = (type(name, (), {}) for name in ("Early", "Later", "Ours", "Latest"))
received = []


class Own:
    def __tf_tensor__(self, dtype=None, name=None):
        received.append(dtype)
        return np.ones(2, "f4")


def refused(cls):
    with pytest.raises(tftypes.ConversionError):
        convert_to_tensor(cls())
    return not any(isinstance(cls(), TensorLike) for _ in range(3))


def seven(value, dtype=None, name=None, as_ref=False):
    return tf.constant(7, dtype)


assert refused(Early) and refused(Later)
convert_to_tensor(Own(), "float32")
assert received[0] is tftypes.as_dtype("float32")
assert not {"tensorflow", "torch", "jax"} & sys.modules.keys()

import tensorflow as tf  # noqa: E402

for cls in (Early, Later):
    tf.register_tensor_conversion_function(cls, seven)
    assert isinstance(cls(), TensorLike) and isinstance(type("Derived", (cls,), {})(), TensorLike)
    assert convert_to_tensor(cls(), "int64").dtype is tf.int64
    assert convert_to_tensor([cls(), 1]).tolist() == [7, 1]
    assert refused(Ours) and (cls is Later or refused(Later))

tftypes.register_conversion(Ours, lambda value, dtype, name: np.array([1.0, 2.0]), priority=500)
with pytest.raises((TypeError, ValueError)):
    tf.add(Ours(), 1.0)
share_conversions()
share_conversions()
assert tf.add(Ours(), 1.0).numpy().tolist() == [2, 3]
assert tf.add(tf.ones(2), Ours()).dtype is (tf.ones(2) * Ours()).dtype is tf.float32
assert tf.function(lambda x: tf.add(x, Ours()), autograph=False)(tf.ones(2)).numpy().tolist() == [2, 3]

tftypes.register_conversion(Latest, lambda value, dtype, name: np.int32(5))
assert int(tf.add(Latest(), Latest())) == 10
tftypes.unregister_conversion(Latest)
assert refused(Latest)
with pytest.raises((TypeError, ValueError)):
    tf.add(Latest(), 1)
print("done")
