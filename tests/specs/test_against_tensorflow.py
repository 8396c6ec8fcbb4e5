"""Shapes and specs give TensorFlow's answers, but for the differences that docs/guides/code/specs.md lists."""

from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import need
from tftypes import (
    ConversionError,
    Float32,
    Floating,
    Int32,
    Key,
    MismatchError,
    OptionalSpec,
    RaggedTensorSpec,
    Shape,
    SparseTensorSpec,
    Tensor,
    TensorShape,
    TensorSpec,
    VariableSpec,
    spec_of,
)
from tftypes.axes import B
from tftypes.tensorflow import to_tf

tf = need("tensorflow")
variables = need("tensorflow.python.ops.resource_variable_ops")

KINDS = ("shape", "tensor", "variable", "sparse", "ragged", "optional")


def make_pair(random, kind, rank):
    """Ours and TensorFlow's, made from the same arguments. The choices lean towards pairs that are related."""
    rank = random.choice([rank] * 6 + [None, random.randrange(4)])
    shape = None if rank is None else [random.choice([None, None, 2, 2, 0]) for _ in range(rank)]
    dtype = random.choice(["float32"] * 7 + ["int32"])
    if kind == "shape":
        return TensorShape(shape), tf.TensorShape(shape)
    if kind == "variable":
        trainable = random.random() < 0.9
        return VariableSpec(shape, dtype, trainable), variables.VariableSpec(shape, dtype, trainable)
    if kind == "sparse":
        return SparseTensorSpec(shape, dtype), tf.SparseTensorSpec(shape, dtype)
    if kind == "ragged":
        shape = shape and [None, None, *shape]
        options = (random.choice([1] * 7 + [2]), random.choice(["int64"] * 7 + ["int32"]))
        return RaggedTensorSpec(shape or None, dtype, *options), tf.RaggedTensorSpec(shape or None, dtype, *options)
    if kind == "optional":
        (a, tf_a), (b, tf_b) = make_pair(random, "sparse", rank or 0), make_pair(random, "sparse", 1)
        key = random.choice("aaaaaaab")
        return OptionalSpec({key: (a, b)}), tf.OptionalSpec({key: (tf_a, tf_b)})
    name = random.choice([None] * 5 + ["x", "x", "y"])
    return TensorSpec(shape, dtype, name), tf.TensorSpec(shape, dtype, name)


@settings(max_examples=2000)
@given(st.integers(0, 2**32))
def test_the_algebra_is_tensorflows(seed):
    random = Random(seed)
    kind, rank = random.choice(KINDS), random.randrange(4)
    other_kind = kind if kind == "shape" or random.random() < 0.9 else random.choice(KINDS[1:])
    (a, tf_a), (b, tf_b), (c, tf_c) = (make_pair(random, one, rank) for one in (kind, other_kind, kind))
    assert to_tf(a) == tf_a
    assert (a == b) == (tf_a == tf_b)
    assert a.is_subtype_of(b) == tf_a.is_subtype_of(tf_b)
    assert a.is_compatible_with(b) == tf_a.is_compatible_with(tf_b)
    for others, tf_others in [([], []), ([b], [tf_b]), ([b, c], [tf_b, tf_c])]:
        common, expected = a.most_specific_common_supertype(others), tf_a.most_specific_common_supertype(tf_others)
        assert common is None if expected is None else to_tf(common) == expected
    if not tf_a.is_compatible_with(tf_b):
        with pytest.raises(MismatchError):
            a.merge_with(b)
    elif kind == "shape":
        assert to_tf(a.merge_with(b)) == tf_a.merge_with(tf_b)
    elif kind != "optional":  # TensorFlow merges only shapes.
        assert to_tf(a.merge_with(b).shape) == tf_a.shape.merge_with(tf_b.shape)
    if kind == "shape":
        assert (a.rank, bool(a), str(a), a.num_elements()) == (tf_a.rank, bool(tf_a), str(tf_a), tf_a.num_elements())
        assert (a.is_fully_defined(), a + b, a[1:]) == (tf_a.is_fully_defined(), tf_a + tf_b, tf_a[1:])
    else:
        assert spec_of(tf_a) == a


def test_ours_takes_the_values_that_tensorflow_refuses():
    for value in (np.zeros(2, "f4"), tf.Variable([1.0, 2.0])):
        assert TensorSpec([None]).is_compatible_with(value)
        assert not tf.TensorSpec([None]).is_compatible_with(value)


def test_a_ragged_spec_of_rank_zero_is_not_dense():
    assert tf.RaggedTensorSpec([2], ragged_rank=0).is_compatible_with(tf.TensorSpec([2]))
    assert not RaggedTensorSpec([2], ragged_rank=0).is_compatible_with(TensorSpec([2]))


def test_specs_of_tensorflows_values(keras):
    ragged = tf.ragged.constant([[1], []])
    assert spec_of(ragged) == RaggedTensorSpec((2, None), Int32)
    assert spec_of(tf.sparse.from_dense([1.0, 0.0])) == SparseTensorSpec((2,))
    assert spec_of(tf.Variable(1.0, trainable=False)) == VariableSpec((), trainable=False)
    assert spec_of(keras.Variable(np.zeros(2, "f4"))) == VariableSpec((2,))
    assert spec_of(tf.experimental.Optional.from_value({"a": 1})) == OptionalSpec({"a": TensorSpec((), Int32)})
    assert spec_of(keras.Input((3,))) == TensorSpec((None, 3))
    assert spec_of(keras.Input((3,), sparse=True)) == SparseTensorSpec((None, 3))
    assert spec_of(keras.InputSpec(min_ndim=2, axes={-1: 4})) == TensorSpec((..., None, 4), None)


def test_specs_without_a_twin_are_carried_whole():
    class Masked(tf.experimental.ExtensionType):
        values: tf.Tensor

    for value in (tf.data.Dataset.range(3), tf.TensorArray(tf.float32, 2), Masked(tf.ones(2))):
        spec = spec_of(value)
        assert to_tf(spec) == tf.type_spec_from_value(value)
        assert spec == spec_of(to_tf(spec)) == spec.most_specific_common_supertype([spec])
        assert spec.is_compatible_with(value)
        assert not spec.is_compatible_with(tf.data.Dataset.range(3).batch(2))


def test_to_tf_takes_nests_and_annotations():
    assert to_tf({"x": [Tensor[Float32, Shape[B, 3]], None]}) == {"x": [tf.TensorSpec((None, 3)), None]}


@pytest.mark.parametrize("dtype", [Floating, Float32 | Int32, None, B, Key])
def test_to_tf_refuses_a_dtype_that_is_not_one_of_tensorflows(dtype):
    with pytest.raises(ConversionError, match=r'spec\["x"\]: TensorFlow'):
        to_tf({"x": TensorSpec((), dtype)})
