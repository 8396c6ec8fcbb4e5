"""`tftypes.tensorflow.function`, against real TensorFlow."""

from typing import Generic, NamedTuple, TypedDict, TypeVar
from typing import Literal as L

import numpy as np
import pytest

from tests.support import need, run_python
from tftypes import (
    Add,
    AnnotationError,
    Broadcast,
    BroadcastsTo,
    Dimension,
    Div,
    Dynamic,
    Float32,
    Float64,
    Floating,
    Int32,
    MismatchError,
    Mul,
    Nest,
    Optional,
    Shape,
    Shape1D,
    Size,
    Tensor,
    TensorSpec,
    Variable,
    check,
    checked,
    signature_of,
)
from tftypes.axes import B, K, Lead, N
from tftypes.tensorflow import function

tf = need("tensorflow")

F = Tensor[Float32, Shape[*Lead]]
Real = TypeVar("Real", bound=Floating)


def traces(traced):
    return traced.experimental_get_tracing_count()


def ones(*shapes):
    return [tf.ones(shape) for shape in shapes]


def test_a_dynamic_batch_traces_once():
    @function
    def total(x: F[Dynamic, L[3]]):
        return tf.reduce_sum(x)

    assert [float(total(tf.ones((rows, 3)))) for rows in (1, 2, 5)] == [3, 6, 15]
    assert (
        float(total([[1, 2, 3]])) == float(total(x=np.float32([[1, 2, 3]]))) == float(total(tf.Variable([[1.0, 2, 3]])))
    )
    assert traces(total) == 1
    assert isinstance(total, tf.types.experimental.PolymorphicFunction)
    assert total.input_signature == (tf.TensorSpec((None, 3)),)
    assert total.__name__ == "total"
    with pytest.raises(MismatchError, match=r"total\(\): argument x is float32\[2, 4\], but its axis 1 must be 3"):
        total(tf.ones((2, 4)))
    with pytest.raises(MismatchError, match=r"argument x\[1\]"):
        total([[1, 2, 3], [1]])


@pytest.mark.parametrize("dtypes", [Float32 | Float64, Floating, Real])
def test_each_dtype_traces_once(dtypes):
    @function
    def double(x: Tensor[dtypes, Shape[B]]):
        return x * 2

    for size in (1, 2, 3):
        for dtype in (tf.float32, tf.float64):
            assert double(tf.ones(size, dtype)).dtype == dtype
    assert double([1, 2]).dtype == tf.float32
    assert traces(double) == 2
    with pytest.raises(MismatchError, match="its dtype must be"):
        double(tf.ones(2, tf.int32))


def test_a_python_number_takes_the_dtype_of_a_variable():
    @function
    def scale(by: Tensor[Real, Shape[()]], x: Tensor[Real, Shape[N]]):
        return by * x

    assert scale(0.5, tf.ones(2, tf.float64)).dtype == tf.float64


def test_the_proposals_example_with_a_local_label():
    class BatchSize(Dimension):
        value = 32

    @function
    def f(x: Tensor[Int32, Shape1D[BatchSize]]):
        if tf.reduce_sum(x) > 0:  # Only AutoGraph can trace this.
            return x
        return -x

    assert f.input_signature == (tf.TensorSpec((32,), tf.int32),)
    assert f(tf.fill([32], -1))[0] == f(tf.fill([32], 1))[0] == 1
    with pytest.raises(MismatchError, match="BatchSize is 32"):
        f(tf.range(31))


@pytest.mark.parametrize("autograph", [True, False])
def test_local_names_leave_closures_defaults_and_check_working(autograph):
    class Width(Dimension): ...

    offset = 2.0

    @function(autograph=autograph)
    def f(x: F[Width], size: Size[N], *, scale=3.0):
        assert "x" in locals()
        check(tf.ones(2), F[N])
        return x * scale + offset

    assert f([1.0], 2)[0] == 5
    with pytest.raises(MismatchError, match="N is 3"):
        f([1.0], 3)


class Dense(tf.Module, Generic[K]):
    w: Variable[Float32, Shape[K, L[2]]]

    def __init__(self, width):
        self.w = tf.Variable(tf.ones((width, 2)))
        self.calls = None

    @function
    def __call__(self, x: F[B, K]) -> F[B, L[2]]:
        return x @ self.w

    @function
    def count(self, x: Tensor[Floating, Shape[B]], step: int = 1):
        if self.calls is None:
            self.calls = tf.Variable(0)
        return self.calls.assign_add(step * tf.size(x))

    @function
    def same(self, x: "Later"):
        return x

    @staticmethod
    @function
    def half(x: F[N]):
        return x / 2


Later = F[N]


def test_methods_trace_once_for_each_instance():
    small, large = Dense(3), Dense(4)
    for rows in (1, 2):
        assert small(tf.ones((rows, 3))).shape == large(tf.ones((rows, 4))).shape == (rows, 2)
        assert small.same(tf.ones(rows)).shape == Dense.half(tf.ones(rows)).shape == (rows,)
    assert traces(small.__call__) == traces(large.__call__) == traces(small.same) == traces(Dense.half) == 1
    with pytest.raises(MismatchError, match=r"self\.w"):
        small(tf.ones((1, 4)))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"axis 1 of x must be K \(axis 0 of self.w\)"):
        small.__call__.get_concrete_function()(tf.ones((1, 4)))


def test_a_method_can_be_called_through_its_class():
    class Wider(Dense):
        @function
        def __call__(self, x: F[B, Dynamic]):
            return Dense.__call__(self, x)

    class Masked(tf.experimental.ExtensionType):
        values: tf.Tensor

        @function
        def plus(self, x: F[N]):
            return self.values + x

    assert Wider(3)(tf.ones((1, 3))).shape == (1, 2)
    assert Masked(tf.ones(2)).plus(tf.ones(2))[0] == 2


def test_our_optionals_become_tensorflows():
    @function
    def total(o: Optional[F[N]]):
        return tf.reduce_sum(o.get_value()) if o.has_value() else 0.0

    given = [Optional.of([1, 2]), Optional.empty(TensorSpec([3])), tf.experimental.Optional.from_value(tf.ones(1))]
    assert [total(one) for one in given] == [3, 0, 1]
    assert traces(total) == 1


def test_a_method_can_create_variables():
    layer = Dense(1)
    assert [int(layer.count(tf.ones(size))) for size in (1, 2, 3)] == [1, 3, 6]
    assert traces(layer.count) == 2  # TensorFlow traces again once the variable exists.


def test_shared_axes_are_asserted_after_saving_and_loading(tmp_path):
    class Model(tf.Module):
        @function
        def add(self, x: F[N], y: F[N]) -> F[N]:
            return x + y

        @function
        def first(self, x: F[N], y: F[N], negate: bool = False):
            return -x if negate else x

    model = Model()
    tf.saved_model.save(model, str(tmp_path), signatures=model.add)
    loaded = tf.saved_model.load(str(tmp_path))
    serve = loaded.signatures["serving_default"]
    assert loaded.add(*ones(3, 3)).shape == loaded.first(*ones(3, 3)).shape == (3,)
    for call in (loaded.add, loaded.first, lambda x, y: serve(x=x, y=y)):
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"axis 0 of y must be N \(axis 0 of x\).*\[1\] \[3\]"):
            call(*ones(3, 1))


IN_GRAPH = {
    "sum": (F[Add[N, L[1]]], F[N], [(3, 2)], [(3, 3)]),
    "two sums": (F[Add[N, L[1]]], F[Add[N, L[2]]], [(3, 4)], [(3, 3), (0, 1)]),
    "product": (F[Mul[N, L[2]]], F[Dynamic], [(4, 1), (0, 1)], [(3, 1)]),
    "quotient": (F[N], F[Div[N, L[2]]], [(4, 2)], [(5, 2), (4, 3)]),
    "unsolved": (F[Mul[N, K]], F[Mul[N, K]], [(6, 6)], [(6, 4)]),
    "choice": (F[L[1, 3]], F[Dynamic], [(1, 2), (3, 2)], [(2, 2)]),
    "broadcast": (F[Broadcast[N]], F[N], [(1, 3), (3, 3)], [(2, 3), (3, 1)]),
    "two broadcasts": (F[Broadcast[N]], F[Broadcast[N]], [(1, 3), (3, 1), (2, 2)], [(2, 3)]),
    "run": (F[*Lead, N], F[*Lead], [((2, 3, 4), (2, 3))], [((2, 3, 4), (3, 2))]),
    "broadcast shape": (
        Tensor[Float32, BroadcastsTo[Shape[*Lead]]],
        F[*Lead],
        [(1, (2, 3)), (3, (2, 3))],
        [(2, (2, 3))],
    ),
}


@pytest.mark.parametrize("case", IN_GRAPH)
def test_the_graph_agrees_with_the_checker(case):
    first, second, good, bad = IN_GRAPH[case]

    def pair(x, y):
        return x

    pair.__annotations__ = {"x": first, "y": second}
    traced = function(pair, autograph=False)
    concrete = traced.get_concrete_function(*ones(*good[0]))
    for shapes in good:
        assert concrete(*ones(*shapes)).shape == traced(*ones(*shapes)).shape
    for shapes in bad:
        with pytest.raises(MismatchError):
            traced(*ones(*shapes))
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"pair\(\)"):
            concrete(*ones(*shapes))
    assert traces(traced) == 1


def test_an_unknown_rank_is_asserted():
    @function(autograph=False)
    def pair(x: F[*Lead, N], y: F[*Lead]):
        return x

    concrete = pair.get_concrete_function(tf.TensorSpec(None), tf.TensorSpec(None))
    assert concrete(*ones((2, 3), 2)).shape == (2, 3)
    for shapes, text in [(((), ()), "its rank is"), (((2, 3), 3), "Lead"), (((2, 2, 3), 2), "Lead")]:
        with pytest.raises(tf.errors.InvalidArgumentError, match=text):
            concrete(*ones(*shapes))


def test_results_are_checked():
    @function
    def positive(x: F[N]) -> dict[str, F[N]]:
        return {"y": x[x > 0]}

    @function
    def grown(x: F[N]) -> F[N]:
        return x[None]

    assert positive([1.0, 2.0])["y"].shape == (2,)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"axis 0 of the result\[.{1,2}y.{1,2}\] must be N"):
        positive([1.0, -2.0])
    with pytest.raises(MismatchError, match="the result"):
        grown([1.0])


def test_a_size_may_be_an_int_or_a_tensor():
    @function
    def head(x: F[K], size: Size[N]) -> F[N]:
        return x[:size]

    for size in (2, tf.constant(2)):
        assert head(tf.ones(3), size).shape == head(tf.ones(4), size).shape == (2,)
        with pytest.raises(tf.errors.InvalidArgumentError, match="the result"):
            head(tf.ones(1), size)
    assert traces(head) == 2


class Pair(NamedTuple, Generic[N]):
    left: F[N]
    right: F[N]


class Batch(TypedDict, Generic[B]):
    image: F[B, L[2]]
    label: Tensor[Int32, Shape[B]]


def test_nests_of_fixed_structure_give_an_input_signature():
    @function
    def mix(pair: Pair[B], batch: Batch[B], both: tuple[F[B], F[()]]):
        return pair.left + batch["image"][:, 0] + both[1]

    def arguments(size, labels):
        return Pair(*ones(size, size)), {"image": tf.ones((size, 2)), "label": [1] * labels}, (tf.ones(size), 1.0)

    assert mix.input_signature[0] == Pair(tf.TensorSpec([None]), tf.TensorSpec([None]))
    assert mix(*arguments(2, 2)).shape == (2,)
    assert mix(*arguments(3, 3)).shape == (3,)
    assert traces(mix) == 1
    with pytest.raises(tf.errors.InvalidArgumentError, match="label"):
        mix.get_concrete_function()(*arguments(2, 3))


def test_a_records_own_variables_do_not_tie_two_records():
    @function(autograph=False)
    def two(a: Pair, b: Pair):
        return a.left

    assert two(Pair(*ones(2, 2)), Pair(*ones(3, 3))).shape == (2,)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"b\.right"):
        two.get_concrete_function()(Pair(*ones(2, 2)), Pair(*ones(3, 4)))


def test_open_nests_trace_once_for_each_structure():
    @function
    def total(rows: list[F[N]], *more: F[N], tree: Nest[F[N]] = (), **named: F[N]):
        return tf.add_n([*rows, *more, *tf.nest.flatten(tree), *named.values()])

    for size in (1, 2, 3):
        a, b = ones(size, size)
        assert total([a, b], a, tree={"k": [b]}, last=a)[0] == 5
    assert traces(total) == 1
    with pytest.raises(MismatchError, match=r"named\["):
        total([a], last=tf.ones(9))


def test_none_defaults_and_plain_parameters_stay_python_values():
    @function
    def masked(x: F[N], mask: F[N] | None = None, scale: F[()] = 2.0, *, training: bool = False):
        return (x if mask is None else x * mask) * scale + int(training)

    for size in (1, 2):
        x = tf.ones(size)
        assert [masked(x)[0], masked(x, [3.0] * size, 1.0)[0], masked(x, training=True)[0]] == [2, 3, 3]
    assert traces(masked) == 3
    with pytest.raises(MismatchError, match="mask"):
        masked(x, tf.ones(5))


def test_a_variable_parameter_stays_a_variable():
    @function
    def bump(v: Variable[Float32, Shape[N]], by: F[N]):
        v.assign_add(by)

    variable = tf.Variable([1.0, 2.0])
    bump(variable, [1.0, 1.0])
    assert variable.numpy().tolist() == [2, 3]
    with pytest.raises(MismatchError):
        bump(tf.ones(2), tf.ones(2))


@pytest.mark.parametrize("dtype", [Float32, Floating])
def test_a_call_from_another_graph_is_checked_when_it_runs(dtype):
    @function
    def inner(x: Tensor[dtype, Shape[N, L[2]]], y: Tensor[dtype, Shape[N]]):
        return x[:, 0] * y

    outer = tf.function(lambda x, y: inner(x, y), input_signature=[tf.TensorSpec(None)] * 2)
    assert outer(*ones((3, 2), 3)).shape == (3,)
    for shapes in [((3, 2), 1), ((3, 4), 3)]:
        with pytest.raises(tf.errors.InvalidArgumentError):
            outer(*ones(*shapes))


def test_gradients_pass_through():
    @function
    def dot(x: Tensor[Floating, Shape[N]], y: Tensor[Floating, Shape[N]]):
        return tf.reduce_sum(x * y)

    variable = tf.Variable([1.0, 2.0])
    with tf.GradientTape() as tape:
        loss = dot(variable, [3.0, 4.0])
    assert tape.gradient(loss, variable).numpy().tolist() == [3, 4]


def test_xla_keeps_the_checks():
    @function(jit_compile=True)
    def add(x: F[N], y: F[N]) -> F[N]:
        return x + y

    @function(jit_compile=True)
    def positives(x: F[N]) -> tuple[F[K], F[K]]:
        return x[x > 0], x[x > 0] * 2

    assert add(*ones(3, 3)).shape == (3,)
    assert positives([1.0, -1.0])[1].numpy().tolist() == [2]
    with pytest.raises(MismatchError):
        add(*ones(3, 1))
    with pytest.raises(tf.errors.InvalidArgumentError, match="axis_0_of_y_must_be_N"):
        add.get_concrete_function()(*ones(3, 1))


def test_an_input_signature_is_merged():
    def body(x: Tensor[Floating, Shape[B, Dynamic]], rows, training=False):
        check(x, Tensor[Floating, Shape[B, L[3]]])
        return x

    given = [tf.TensorSpec((None, 3), tf.float64, "image"), tf.RaggedTensorSpec((None, None), tf.int32)]
    for traced in (function(body, given), function(checked(input_signature=given)(body))):
        assert traced.input_signature == tuple(given)
        assert traced([[1, 2, 3]], tf.ragged.constant([[1], []])).dtype == tf.float64
        assert signature_of(traced).inputs["x"] == TensorSpec((B, 3), Float64, "image")
    with pytest.raises(AnnotationError, match="contradicts"):
        function(body, [TensorSpec((None,)), None])


def test_a_function_without_our_types_is_tensorflows_own():
    assert type(function(lambda x: x)) is type(tf.function(lambda x: x))


def test_importing_the_module_does_not_import_tensorflow():
    code = "import sys; from tftypes.tensorflow import function, to_tf; print('tensorflow' in sys.modules)"
    assert run_python("-c", code).stdout == "False\n"


def test_switching_checks_off_keeps_the_signature(monkeypatch):
    monkeypatch.setenv("TFTYPES_CHECKS", "off")

    @function
    def add(x: F[N], y: F[N]):
        return x + y

    assert add(*ones(3, 1)).shape == (3,)
    assert add.input_signature == (tf.TensorSpec([None]),) * 2
    assert "Assert" not in {op.type for op in add.get_concrete_function().graph.get_operations()}
