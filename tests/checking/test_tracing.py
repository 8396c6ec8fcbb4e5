"""Checks under TensorFlow's, Keras's and jax's tracers, where sizes and ranks can be unknown."""

from dataclasses import dataclass
from typing import Generic, NamedTuple

import numpy as np
import pytest

from tests.checking.helpers import F32, refuses, taking, zeros
from tests.support import need
from tftypes import Add, Floating, Int64, Key, MismatchError, Number, Shape, Size, Tensor, Variable, check, checked
from tftypes.axes import B, K, Lead, N

tf, keras, jax, torch = map(need, ["tensorflow", "keras", "jax", "torch"])
jnp = jax.numpy
need("jax.export")  # An older jax does not load it.


@checked
def dense(x: F32[B, K], w: F32[K, N]) -> F32[B, N]:
    return x @ w


@checked
def absolute(x: F32[N], other: Tensor) -> F32[N]:
    if tf.reduce_sum(x) < 0:
        x = -check(x + 0 * tf.reduce_sum(check(other, F32[N])), F32[N])
    return x


@checked
def doubled_until_large(x: F32[N]) -> F32[N]:
    while tf.reduce_sum(x) < 100:
        x = x * 2
    return x


@checked
class Point(NamedTuple, Generic[N]):
    x: F32[N]
    y: F32[N]


@jax.tree_util.register_dataclass
@checked
@dataclass
class State(Generic[N]):
    x: F32[N]
    y: F32[N]


@pytest.mark.parametrize("jit_compile", [False, True])
def test_tf_function_passes_right_calls_and_raises_our_error_for_wrong_ones(jit_compile):
    traced = tf.function(dense, jit_compile=jit_compile)
    assert traced(tf.ones((2, 3)), tf.Variable(tf.ones((3, 4)))).shape == (2, 4)
    with refuses("its axis 0 is K, and K is 3 (axis 1 of x)") as caught:
        traced(tf.ones((2, 3)), tf.ones((4, 5)))
    assert type(caught.value) is MismatchError


def test_autograph_still_converts_the_body(caplog):
    doubled_until_large(tf.ones(1))
    for function in (doubled_until_large, lambda x: doubled_until_large(x)):
        assert tf.function(function)(tf.ones(1)).numpy().tolist() == [128]
    assert tf.function(absolute)(-tf.ones(2), tf.ones(2)).numpy().tolist() == [1, 1]
    with refuses("absolute(): the value is float32[3], but its axis 0 is N, and N is 2"):
        tf.function(absolute)(-tf.ones(2), tf.ones(3))
    assert "AutoGraph" not in caplog.text


def test_checked_above_tf_function_keeps_the_tf_function():
    function = checked(tf.function(doubled_until_large.__wrapped__))
    assert function.get_concrete_function(tf.TensorSpec([1]))(tf.ones(1)).numpy().tolist() == [128]
    with refuses("must have 1 axis"):
        function(tf.ones((1, 1)))


@pytest.mark.parametrize("x", [[None, None], [None, 3], None])
@pytest.mark.parametrize("w", [[3, 4], [None, 4], None])
def test_unknown_sizes_and_ranks_match_anything(x, w):
    tf.function(dense).get_concrete_function(tf.TensorSpec(x), tf.TensorSpec(w))


def test_what_is_known_of_a_partial_shape_is_still_checked():
    function = tf.function(taking(F32[*Lead, N], F32[*Lead, Add[N, 1]], F32[*Lead, 2]), autograph=False)
    for _ in range(2):
        function.get_concrete_function(*map(tf.TensorSpec, [[None, 5, None], [7, None, 4], [7, 5, None]]))
        with refuses("*Lead is [7, 5]"):
            function.get_concrete_function(*map(tf.TensorSpec, [[None, 5, None], [7, None, 4], [8, 5, None]]))
    with refuses("is float32[?, 3], but its axis -1 must be 2"):
        function.get_concrete_function(*map(tf.TensorSpec, [None, None, [None, 3]]))


def test_sizes_that_a_tracer_hides():
    @checked
    def first(x: F32[N], n: Size[N]) -> F32[N]:
        return x

    tf.function(lambda x: (first(x, x.shape[0]), first(x, tf.shape(x)[0]))).get_concrete_function(tf.TensorSpec([None]))
    jax.jit(first)(jnp.ones(3), 3)


def test_keras_functional_models():
    @checked
    def project(x: F32[B, 4]) -> F32[B, 2]:
        return keras.layers.Dense(2)(x)

    inputs = keras.Input((4,))
    assert keras.Model(inputs, project(inputs))(zeros(3, 4)).shape == (3, 2)
    with refuses("x is float32[?, 5], but its axis 1 must be 4"):
        project(keras.Input((5,)))

    class Halve(keras.layers.Layer):
        @checked
        def call(self, x: F32[B, 4], training=False) -> F32[B, 4]:
            return x / 2 if training else x

    model = keras.Model(inputs, keras.layers.Dense(1)(Halve()(inputs)))
    model.compile("sgd", "mse")
    model.fit(zeros(6, 4), zeros(6, 1), batch_size=4, verbose=0)
    with refuses("its axis 1 must be 4"):
        Halve()(keras.Input((5,)))


JAX_TRANSFORMS = {
    "jit": lambda x, w: jax.jit(dense)(x, w),
    "vmap": lambda x, w: jax.vmap(dense, (0, None))(jnp.stack([x, x]), w),
    "grad": lambda x, w: jax.grad(lambda x: dense(x, w).sum())(x),
    "eval_shape": lambda x, w: jax.eval_shape(dense, x, w),
    "checked above jit": lambda x, w: checked(jax.jit(dense.__wrapped__))(x, w),
    "export": lambda x, w: jax.export.export(jax.jit(dense))(
        jax.ShapeDtypeStruct((*jax.export.symbolic_shape("batch"), x.shape[1]), x.dtype), w
    ),
}


@pytest.mark.parametrize("transform", JAX_TRANSFORMS)
def test_jax_transformations(transform):
    JAX_TRANSFORMS[transform](jnp.ones((2, 3)), jnp.ones((3, 4)))
    with refuses("argument w is float32[4, 5], but its axis 0 is K, and K is 3 (axis 1 of x)"):
        JAX_TRANSFORMS[transform](jnp.ones((2, 3)), jnp.ones((4, 5)))


def test_an_exported_symbol_passes_as_a_size():
    @checked
    def grow(x: F32[N], n: Size[N]) -> F32[Add[N, 1]]:
        return jnp.zeros(n + 1)

    jax.export.export(jax.jit(lambda x: grow(x, x.shape[0])))(
        jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), "f4")
    )


@pytest.mark.parametrize("record", [Point, State])
def test_frameworks_may_rebuild_a_checked_record_around_other_leaves(record):
    batched = jax.jit(jax.vmap(lambda x: record(x, x)))
    for _ in range(3):
        assert batched(jnp.ones((5, 2))).x.shape == (5, 2)
    with refuses("argument x is float32[4, 2]"):
        record(jnp.ones((4, 2)), jnp.ones((4, 2)))
    assert jax.vmap(lambda point: point.x, (record(0, 0),))(batched(jnp.ones((5, 2)))).shape == (5, 2)
    jax.tree.map(lambda leaf: leaf.shape, record(jnp.ones(2), jnp.ones(2)))
    tf.nest.map_structure(lambda leaf: leaf[None], Point(tf.ones(2), tf.ones(2)))
    for trace in (jax.jit, tf.function):
        with refuses("argument y is float32[3]"):
            trace(lambda x, y: record(x, y))(zeros(2), zeros(3))


def test_every_real_tensor_gets_a_defined_answer():
    key = jax.random.key(0)
    fitting = [
        (tf.Variable([1.0]), Variable[Floating, Shape[1]]),
        (tf.Variable([1.0], shape=tf.TensorShape(None)), F32[7]),
        (keras.Variable([1.0]), Variable[Floating, Shape[1]]),
        (keras.Input((3,)), F32[9, 3]),
        (np.zeros(1, np.longlong), Tensor[Int64]),
        (np.zeros(1, np.longdouble), Tensor[Floating]),
        (key, Tensor[Key, Shape[()]]),
        (torch.eye(2).to_sparse(), F32[2, 2]),
        (torch.empty(3, device="meta"), F32[3]),
        (need("array_api_strict").zeros(2), Tensor[Floating, Shape[2]]),
    ]
    for value, annotation in fitting:
        function = taking(annotation)
        function(value)
        function(value)
    unusual = {
        "key[]": key,
        "qint8[1]": tf.constant([1], tf.qint8),
        "datetime64[s][1]": np.zeros(1, "datetime64[s]"),
        "bits8[1]": torch.empty(1, dtype=torch.bits8),
    }
    for text, value in unusual.items():
        taking(Tensor)(value)
        with refuses(f"a is {text}, but its dtype must be Number"):
            taking(Tensor[Number])(value)


@pytest.mark.filterwarnings("error::torch.jit.TracerWarning")
def test_torch_jit_trace_is_quiet_and_keeps_sizes_free():
    @checked
    def flatten(x: F32[B, K], w: F32[K, N], rows: Size[B]) -> F32[B, N]:
        return (x @ w).reshape(rows, -1)

    traced = torch.jit.trace(lambda x, w: flatten(x, w, x.shape[0]), (torch.ones(2, 3), torch.ones(3, 4)))
    assert traced(torch.ones(5, 3), torch.ones(3, 4)).shape == (5, 4)


def test_torch_fx_traces_through_checked_code():
    @checked
    def double(x: F32[N], y: F32[N] | None) -> tuple[F32[N], F32[N]]:
        return check(x * 2, F32[N]), y

    traced = torch.fx.symbolic_trace(lambda x: double(x, x)[0])
    assert traced(torch.ones(2)).tolist() == [2, 2]
