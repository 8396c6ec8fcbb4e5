"""`tftypes.tensorflow.function` in whole programs: exporting, distributing, and calls with loose values."""

import gc
import weakref
from typing import Generic, TypeVar

import numpy as np
import pytest

from tests.support import need, run_python
from tftypes import (
    AnnotationError,
    ConversionError,
    Float32,
    Floating,
    MismatchError,
    Shape,
    Symbol,
    Tensor,
    TensorLike,
    TensorSpec,
    Variable,
    checked,
    signature_of,
)
from tftypes.axes import B, K
from tftypes.tensorflow import function

tf = need("tensorflow")

Row = Tensor[Float32, Shape[B]]
D = TypeVar("D")


def add(x: Row, y: Row) -> Row:
    return x + y


def add_if(x: Row, y: Row, wanted=True) -> Row:
    return x + y if wanted else x


@pytest.mark.parametrize("body", [add, add_if])
def test_get_concrete_function_takes_our_specs_and_refuses_wrong_ones(body):
    traced = function(body)
    assert traced.get_concrete_function(TensorSpec([None]), y=TensorSpec([None]))(tf.ones(2), tf.ones(2)).shape == [2]
    assert traced.get_concrete_function(tf.TensorSpec([None])) is traced.get_concrete_function()
    with pytest.raises(MismatchError, match=r"y is float32\[3\], but its axis 0 is B, and B is 2"):
        traced.get_concrete_function(tf.TensorSpec([2]), TensorSpec([3]))


def test_a_given_signature_fixes_sizes_and_names():
    traced = function(add, input_signature=[TensorSpec([2], name="left"), TensorSpec([2])])
    assert traced.get_concrete_function().structured_input_signature[0][0] == tf.TensorSpec([2], name="left")


def test_loose_values_agree_on_a_dtype_variable():
    @function
    def scale(by: TensorLike[D], x: Tensor[D]) -> Tensor[D]:
        return x * by

    assert scale(2, [1.5]).dtype == scale(0.5, [1, 2]).dtype == tf.float32
    assert scale(2, [1]).dtype == tf.int32
    assert scale(2**40, [1]).dtype == tf.int64
    assert scale(np.float64(0.5), tf.ones(1)).dtype == tf.float32
    with pytest.raises(MismatchError):
        scale("a", [1.5])


def test_a_parameter_can_be_a_symbol():
    @function
    def first(x: Symbol[Float32, Shape[B]]):
        return x[0]

    assert first(tf.ones(2)) == first([1]) == 1
    with pytest.raises((MismatchError, TypeError)):
        first(tf.ones((2, 2)))


def test_what_does_not_convert_is_named(torch):
    traced = function(add)
    with pytest.raises(MismatchError, match=r"argument x\[1\] is a str"):
        traced((1, "a"), [1, 2])
    with pytest.raises(MismatchError, match=r"argument x\[0\] .* too large for float32"):
        traced(np.array([1e300]), [1])
    with pytest.raises(ConversionError, match=r"add\(\): argument y is float32\[1\], but its gradient"):
        traced([1], torch.ones(1, requires_grad=True))


def test_a_misplaced_decorator_says_what_to_write():
    with pytest.raises(AnnotationError, match=r"takes the place of @tf\.function"):
        function(tf.function(add))
    with pytest.raises(AnnotationError, match="input_signature="):
        function([TensorSpec([2])])


def test_a_loaded_function_has_the_signature_of_its_traces(tmp_path):
    def same(x: Tensor[Floating, Shape[B]]):
        return x

    model = tf.Module()
    model.add, model.same = function(add), function(same)
    for dtype in (tf.float32, tf.float64):
        model.same(tf.ones(1, dtype))
    tf.saved_model.save(model, str(tmp_path))
    loaded = tf.saved_model.load(str(tmp_path))
    assert signature_of(loaded.add).inputs == {name: TensorSpec([None], name=name) for name in "xy"}
    with pytest.raises(AnnotationError, match="2 traces"):
        signature_of(loaded.same)


@pytest.mark.parametrize("decorator", [function, tf.function])
def test_an_instance_of_a_local_class_is_freed(decorator):
    def use():
        @checked
        class Scaler(tf.Module, Generic[K]):
            w: Variable[Float32, Shape[K]]

            def __init__(self):
                self.w = tf.Variable([1.0, 2.0])

            @decorator
            def scale(self, x: Tensor[Float32, Shape[K]], other: "Scaler | None" = None):
                return x * self.w

        scaler = Scaler()
        scaler.scale(tf.ones(2))
        return Scaler, weakref.ref(scaler)

    _cls, instance = use()
    gc.collect()
    assert instance() is None


TWO_REPLICAS = """
import tensorflow as tf
from tftypes import Float32, MismatchError, Shape, Tensor
from tftypes.axes import B, K
from tftypes.tensorflow import function

cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
batches = strategy.experimental_distribute_dataset(tf.data.Dataset.from_tensor_slices(tf.ones((8, 3))).batch(4))
batch = next(iter(batches))

class Model(tf.Module):
    @function
    def step(self, x: Tensor[Float32, Shape[B, K]], by: Tensor[Float32, Shape[()]]) -> Tensor[Float32, Shape[B]]:
        return x[:, 0] * by

model = Model()

def total(batch, by):
    return strategy.reduce("sum", strategy.run(model.step, args=(batch, by)), axis=0)

assert total(batch, 2) == tf.function(total)(batch, 2) == 8
for wrong, message in ((lambda: total(batch, batch), "argument by is"), (lambda: model.step(batch, 2), "PerReplica")):
    try:
        wrong()
    except MismatchError as error:
        assert message in str(error), error
    else:
        raise AssertionError(message)
"""


def test_it_runs_on_two_replicas(tmp_path):
    script = tmp_path / "replicas.py"  # AutoGraph needs the source.
    script.write_text(TWO_REPLICAS)
    done = run_python(script)
    assert done.returncode == 0, done.stderr
