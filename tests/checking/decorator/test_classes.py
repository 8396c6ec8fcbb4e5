"""`@checked` on classes, whose type variables hold for the instance."""

import copy
import functools
import pickle
from collections.abc import Sequence
from dataclasses import InitVar, dataclass, field, replace
from typing import Generic, Literal, NamedTuple, Protocol, TypedDict, TypeVar

import numpy as np
import pytest

from tests.checking.helpers import F32, refuses, taking, zeros
from tests.support import need
from tftypes import AnnotationError, Floating, Shape, Size, Tensor, TensorSpec, checked
from tftypes.axes import B, Lead, N

In, Out = TypeVar("In"), TypeVar("Out")
tf, keras, torch = need("tensorflow"), need("keras"), need("torch")


@checked
class Dense(Generic[In, Out]):
    w: F32[In, Out]
    b: F32[Out]

    def __init__(self, w, b):
        self.w, self.b = w, b

    def __call__(self, x: F32[*Lead, In]) -> F32[*Lead, Out]:
        return x @ self.w + self.b


@checked
class Inline(Generic[In, Out]):
    def __init__(self, w, b):
        self.w: F32[In, Out] = w

    def __call__(self, x: F32[*Lead, In]) -> F32[*Lead, Out]:
        return x @ self.w


class OnlyTheMethod(Generic[In, Out]):
    w: F32[In, Out]

    def __init__(self, w, b):
        self.w = w

    @checked
    def __call__(self, x: F32[*Lead, In]) -> F32[*Lead, Out]:
        return x @ self.w


@checked
@dataclass(frozen=True, slots=True)
class Frozen(Generic[In, Out]):
    w: F32[In, Out]
    b: F32[Out]

    def __call__(self, x: F32[*Lead, In]) -> F32[*Lead, Out]:
        return x @ self.w


@checked
class Tupled(NamedTuple, Generic[In, Out]):
    w: F32[In, Out]
    b: F32[Out]

    def __call__(self, x: F32[*Lead, In]) -> F32[*Lead, Out]:
        return x @ self.w


@checked
class TensorFlowDense(tf.Module, Generic[In, Out]):
    w: F32[In, Out]

    def __init__(self, w, b):
        super().__init__()
        self.w = tf.Variable(w)

    def __call__(self, x: F32[*Lead, In]) -> F32[*Lead, Out]:
        return x @ self.w


@checked
class TorchDense(torch.nn.Module, Generic[In, Out]):
    w: F32[In, Out]

    def __init__(self, w, b):
        super().__init__()
        self.w = torch.nn.Parameter(torch.from_numpy(w))

    def forward(self, x: F32[*Lead, In]) -> F32[*Lead, Out]:
        return torch.as_tensor(x) @ self.w


@keras.saving.register_keras_serializable("tests")
@checked
class KerasDense(keras.layers.Layer, Generic[In, Out]):
    w: F32[In, Out]

    def __init__(self, units: Size[Out], **options):
        super().__init__(**options)
        self.units = units

    def build(self, shape):
        self.w = self.add_weight((shape[-1], self.units))

    def call(self, x: F32[*Lead, In]) -> F32[*Lead, Out]:
        return x @ self.w


@checked
class Block(torch.nn.Module, Generic[In, Out]):
    def __init__(self, inputs: Size[In], outputs: Size[Out], actual: int):
        super().__init__()
        self.linear = torch.nn.Linear(inputs, actual)

    def forward(self, x: F32[B, In]) -> F32[B, Out]:
        return self.linear(x)


@pytest.mark.parametrize("cls", [Dense, Inline, OnlyTheMethod, Frozen, Tupled, TensorFlowDense, TorchDense])
def test_the_instance_fixes_its_classs_variables_also_after_pickling(cls):
    layer, other = cls(zeros(4, 2), zeros(2)), cls(zeros(5, 3), zeros(3))
    for one in (layer, pickle.loads(pickle.dumps(layer)), copy.deepcopy(layer)):
        assert tuple(one(zeros(7, 4)).shape) == (7, 2)
        assert tuple(other(zeros(7, 5)).shape) == (7, 3)
        with refuses("argument x is float32[7, 5], but its axis -1 is In, and In is 4 (axis 0 of self.w)"):
            one(zeros(7, 5))


def test_a_keras_layer_is_checked_once_built_and_can_be_saved(tmp_path):
    model = keras.Sequential([keras.Input((4,)), KerasDense(2)])
    model.save(tmp_path / "model.keras")
    for layer in (model.layers[0], keras.saving.load_model(tmp_path / "model.keras").layers[0]):
        assert layer(zeros(7, 4)).shape == (7, 2)
        with refuses("In is 4 (axis 0 of self.w)"):
            layer(zeros(7, 5))
    assert pickle.loads(pickle.dumps(model))(zeros(1, 4)).shape == (1, 2)


@keras.saving.register_keras_serializable("tests")
@checked
class Lazy(keras.layers.Layer, Generic[*Lead, In]):
    def __init__(self, **options):
        super().__init__(**options)
        self.inner = keras.layers.Dense(2)

    def call(self, x: F32[N, *Lead, In]) -> F32[N, *Lead, Literal[2]]:
        return self.inner(x)


@pytest.mark.filterwarnings("ignore:`build..` was called")
def test_a_keras_layer_keeps_the_width_and_rank_that_it_was_built_for(tmp_path, monkeypatch):
    model = keras.Sequential([keras.Input((None, 4)), Lazy()])
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras").layers[0]
    for layer, width, inner in (model.layers[0], 4, (3,)), (loaded, 4, (3,)), (Lazy(), 5, ()), (Lazy(), 6, (2, 2)):
        for batch in (1, 2, 3):
            layer(zeros(batch, *[batch * size for size in inner], width))
            with refuses(f"its axis -1 is In, and In is {width} (from what this Lazy was built for)"):
                layer(zeros(batch, *inner, 9))
            with refuses("from what this Lazy was built for"):
                layer(zeros(batch, 1, *inner, width))
    monkeypatch.setattr("tftypes._checking.decorator.call.Call.enter", None)  # Generated code does it all by now.
    layer(zeros(7, 8, 9, width))


def test_a_keras_layer_keeps_no_size_that_it_was_not_built_for():
    @checked
    class Same(keras.layers.Layer, Generic[In]):
        def build(self, shape): ...

        def call(self, x: F32[B, In]):
            return x

    layer, other = Same(), Same()
    layer.build((None, None))
    for width in (2, 3, 4):
        layer(zeros(1, width))
    other.build((None, 4))
    with refuses("argument x"):
        other(zeros(1, 2, 3))
    other(zeros(1, 4))
    with refuses("In is 4"):
        other(zeros(1, 3))


def test_size_arguments_of_the_constructor_hold_for_a_module_of_sublayers():
    block = pickle.loads(pickle.dumps(Block(4, 2, 2)))
    for _ in range(2):
        block(torch.zeros(7, 4))
        with refuses(
            "Block.forward(): argument x is float32[7, 5], but its axis 1 is In, and In is 4 (from the In given"
        ):
            block(torch.zeros(7, 5))
        with refuses("the result is float32[7, 3], but its axis 1 is Out"):
            Block(4, 2, 3)(torch.zeros(7, 4))
    assert list(block.state_dict()) == ["linear.weight", "linear.bias"]


def test_the_constructor_checks_the_attributes_that_it_set():
    Dense(zeros(4, 2), zeros(2))
    with refuses("Dense(): self.b is float32[3], but its axis 0 is Out, and Out is 2 (axis 1 of self.w)"):
        Dense(zeros(4, 2), zeros(3))
    for cls in (Frozen, Tupled):
        with refuses(f"{cls.__name__}(): argument b is float32[3]"):
            cls(zeros(4, 2), zeros(3))
    with refuses("argument b"):
        replace(Frozen(zeros(4, 2), zeros(2)), b=zeros(3))


def test_replacing_the_weights_changes_the_sizes():
    layer = Dense(zeros(4, 2), zeros(2))
    layer(zeros(4))
    layer.w = zeros(6, 2)
    assert layer(zeros(6)).shape == (2,)


def test_an_instance_as_an_argument_or_an_attribute_gives_its_sizes():
    @checked
    class Outer(Generic[N]):
        inner: Block[N, N]

        def __init__(self, inner):
            self.inner = inner

        def run(self, x: F32[N]): ...

    Outer(Block(3, 3, 3)).run(zeros(3))
    with refuses("N is 3"):
        Outer(Block(3, 3, 3)).run(zeros(4))
    with refuses("In is 4 (axis 0 of a.w)"):
        taking(Dense[In, Out], F32[In])(Dense(zeros(4, 2), zeros(2)), zeros(5))


def test_a_subclass_renames_or_fixes_the_variables():
    @checked
    class Square(Dense[N, N]):
        def twice(self, x: F32[N]) -> F32[N]:
            return self(self(x))

    @checked
    class Narrow(Dense[In, Literal[1]]):
        def __init__(self, w):
            super().__init__(w, zeros(w.shape[1]))

    with refuses("N is 2 (axis 0 of self.w)"):
        Square(zeros(2, 2), zeros(2)).twice(zeros(3))
    Narrow(zeros(3, 1))
    with refuses("Narrow(): self.w is float32[3, 2], but its axis 1 must be 1"):
        Narrow(zeros(3, 2))


def test_other_variables_in_attributes_are_not_the_methods():
    D = TypeVar("D", bound=Floating)

    @checked
    @dataclass
    class Cache(Generic[D, N]):
        rows: Tensor[D, Shape[B, N]]

        def score(self, x: Tensor[D, Shape[B, N]]): ...

    cache = Cache(zeros(100, 3))
    for _ in range(2):
        cache.score(zeros(2, 3))
        with refuses("D is float32 (from self.rows)"):
            cache.score(zeros(2, 3, dtype="f8"))


@pytest.mark.parametrize("decorate", [lambda cls: checked(dataclass(cls)), lambda cls: dataclass(checked(cls))])
def test_dataclass_fields_in_either_order_of_decorators(decorate):
    @decorate
    class Sample:
        x: F32[N]
        y: F32[N] = field(default_factory=lambda: zeros(2))
        mask: F32[N] | None = None
        seed: InitVar[F32[N] | None] = None

    Sample(zeros(2))
    with refuses("Sample(): self.y is float32[2]"):
        Sample(zeros(3))
    with refuses("mask is float32[3]"):
        Sample(zeros(2), mask=zeros(3))
    if hasattr(Sample.__init__, "__wrapped__"):  # Above `@checked`, a dataclass keeps no trace of it to check.
        with refuses("seed is float32[3]"):
            Sample(zeros(2), seed=zeros(3))


def test_properties_and_every_kind_of_method_are_covered():
    @checked
    class Model(Generic[N]):
        x: F32[N] = zeros(2)

        @property
        def scale(self) -> F32[N]:
            return zeros(3)

        @scale.setter
        def scale(self, value: F32[N]): ...

        @functools.cached_property
        def cached(self) -> F32[N]:
            return zeros(3)

        @classmethod
        def of(cls, x: F32[N], y: F32[N]): ...

        @staticmethod
        def static(x: F32[N], y: F32[N]): ...

        def plain(self, x: int): ...

    model = Model()
    model.scale = zeros(2)
    Model.of(zeros(5), zeros(5))
    model.static(zeros(5), zeros(5))
    for wrong in (
        lambda: model.scale,
        lambda: model.cached,
        lambda: setattr(model, "scale", zeros(3)),
        lambda: Model.of(zeros(2), zeros(3)),
        lambda: model.static(zeros(2), zeros(3)),
    ):
        with refuses("is float32[3]"):
            wrong()
    assert not hasattr(Model.plain, "__wrapped__")


def test_a_tf_function_method_stays_one(tmp_path):
    @checked
    class Model(tf.Module):
        @tf.function
        def double(self, x: F32[2]) -> F32[2]:
            return x * 2

    model = Model()
    model.double.get_concrete_function(tf.TensorSpec([2]))
    tf.saved_model.save(model, str(tmp_path))
    assert tf.saved_model.load(str(tmp_path)).double(tf.ones(2)).numpy().tolist() == [2, 2]
    with refuses("its axis 0 must be 2"):
        model.double(tf.ones(3))


def test_what_cannot_be_checked_is_reported():
    with pytest.warns(RuntimeWarning, match="another decorator holds it"):

        @checked
        class Cached:
            @functools.lru_cache  # noqa: B019
            def method(self, n: Size[N]): ...

    class UncheckedConstructor(Generic[N]):
        def __init__(self, n: Size[N]): ...

        @checked
        def method(self, x: F32[N]): ...

    with pytest.warns(RuntimeWarning, match="N is given only to a constructor that is not checked"):
        UncheckedConstructor(2).method(zeros(3))
    with pytest.raises(AnnotationError, match="has no constructor"):
        checked(TypedDict("Options", {"x": F32[N]}))


def test_a_lazy_torch_parameter_has_no_sizes_yet():
    layer = TorchDense(zeros(4, 2), None)
    layer.w = torch.nn.UninitializedParameter()
    taking(TorchDense[In, Out], F32[In])(layer, np.ones(9, "f4"))


def test_a_subclass_with_no_constructor_is_held_to_the_sizes_that_it_fixes():
    @checked
    class Fixed(Dense[Literal[4], Out]): ...

    Fixed(zeros(4, 2), b=zeros(2))
    with refuses("self.w is float32[5, 2], but its axis 0 must be 4"):
        Fixed(zeros(5, 2), zeros(2))


def test_a_module_may_come_wrapped_or_in_one_of_torchs_containers():
    function = taking(Sequence[Block[N, N]], F32[N])
    function([torch.nn.DataParallel(Block(3, 3, 3))], zeros(3))
    function(torch.nn.ModuleList([Block(3, 3, 3)]), zeros(3))
    with refuses("N is 3"):
        function(torch.nn.ModuleList([Block(3, 3, 3)]), zeros(4))


def test_a_generic_protocol_gives_its_sizes():
    class Weighted(Protocol[In, Out]):
        w: F32[In, Out]

    function = taking(Weighted[In, Out], F32[In])
    for _ in range(2):
        function(Dense(zeros(4, 2), zeros(2)), zeros(4))
        with refuses("In is 4"):
            function(Dense(zeros(4, 2), zeros(2)), zeros(5))


def test_cached_properties_and_dispatched_methods():
    @checked
    class Model(Generic[N]):
        x: F32[N] = zeros(2)
        lazy: F32[N]

        @functools.cached_property
        def lazy(self) -> F32[N]:
            return zeros(2)

        @functools.singledispatchmethod
        def apply(self, mode, y: F32[N]): ...

    Model().apply("any", Model().lazy)
    with refuses("N is 2"):
        Model().apply("any", zeros(3))


def test_a_batched_named_tuple_can_be_pickled():
    batch = torch.utils.data.default_collate([Tupled(zeros(4, 2), zeros(2))] * 3)
    assert pickle.loads(pickle.dumps(batch)).w.shape == (3, 4, 2)


def test_a_bound_method_keeps_its_instance_axes():
    class Scale(Generic[In]):
        w: F32[In]

        def apply(self, x: F32[B, In]):
            return len(x)

        @classmethod
        def count(cls, x: F32[B]):
            return len(x)

    layer = Scale()
    layer.w = zeros(4)
    assert checked(layer.apply)(zeros(2, 4)) == checked(Scale.count)(zeros(2)) == 2
    with refuses("In is 4"):
        checked(layer.apply)(zeros(2, 7))
    with refuses("must have 1 axis"):
        checked(Scale.count)(zeros(2, 7))
    narrowed = checked(layer.apply, input_signature=[TensorSpec([2, None])])
    assert narrowed(zeros(2, 4)) == 2
    with refuses("must be 2"):
        narrowed(zeros(3, 4))


def test_a_keras_subclass_with_no_constructor_records_its_arguments():
    @checked
    class Narrow(KerasDense[In, Literal[1]]): ...

    assert Narrow.from_config(Narrow(1).get_config()).units == 1
