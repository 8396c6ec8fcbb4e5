"""However an instance is built or copied, its fields are checked and its sizes hold."""

import copy
import dataclasses
import functools
import inspect
import pickle
from dataclasses import InitVar, dataclass
from typing import Generic, Literal, NamedTuple, TypeVar, overload

import pytest

from tests.checking.helpers import F32, refuses, taking, zeros
from tests.support import need
from tftypes import Mul, Size, checked, signature_of
from tftypes.axes import C, D, H, Lead, N, V

In, Out = TypeVar("In"), TypeVar("Out")
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
ORDERS = [lambda make, cls: checked(make(cls)), lambda make, cls: make(checked(cls))]


@pytest.mark.parametrize("wrong", [3, None, zeros(2)])
@pytest.mark.parametrize("order", ORDERS)
def test_a_plain_dataclass_is_never_excused(order, wrong, jax):
    class Plain:
        x: F32[3]

    cls = order(dataclass, Plain)
    for build in (
        cls,
        lambda x: dataclasses.replace(cls(zeros(3)), x=x),
        lambda x: jax.tree.map(cls, [x], is_leaf=_leaf),
    ):
        with refuses("x is"):
            build(wrong)


def _leaf(value):
    return not isinstance(value, list)


@pytest.mark.parametrize("slots", [False, True])
@pytest.mark.parametrize("order", ORDERS)
def test_the_children_of_a_dataclass(order, slots):
    make, calls = dataclass(slots=slots), []

    class Parent:
        x: F32[N]

    parent = order(make, Parent)

    class Mixin:
        def __post_init__(self):
            calls.append("mixin")

    @make
    class Child(parent):
        y: F32[N]

    @make
    class Mixed(Child, Mixin): ...

    @make
    class Own(Child):
        def __post_init__(self):
            calls.append("own")

    for cls in (Child, Mixed, Own):
        cls(zeros(2), zeros(2))
        with refuses("self.x is float32[2, 2]"):
            cls(zeros(2, 2), zeros(2))
        with refuses("self.y is float32[3]"):
            cls(zeros(2), zeros(3))
    assert calls == ["mixin"] * 3 + ["own"] * 3


def test_replacing_a_field_of_a_named_tuple():
    @checked
    class Pair(NamedTuple):
        x: F32[N]
        y: F32[N]

    pair = Pair(zeros(2), zeros(2))
    assert pair._replace(x=zeros(1), y=zeros(1)).x.shape == (1,)
    for replace in (Pair._replace, getattr(copy, "replace", Pair._replace)):
        with refuses("argument y is float32[3]"):
            replace(pair, y=zeros(3))


def test_a_partial_method_and_a_descriptor_that_we_do_not_know():
    @checked
    class Model:
        def scale(self, x: F32[N], y: F32[N], by): ...

        double = functools.partialmethod(scale, by=2)

    Model().double(zeros(2), zeros(2))
    with refuses("N is 2"):
        Model().double(zeros(2), zeros(3))

    class Lazy:
        def __init__(self, function):
            self.function = function

        def __get__(self, instance, owner):
            return self.function(instance)

    with pytest.warns(RuntimeWarning, match="another decorator holds it"):

        @checked
        class Held:
            @Lazy
            def value(self) -> F32[N]: ...


def test_an_inherited_constructor_and_one_that_is_only_new():
    class Base:
        def __init__(self, x, other: F32[N] | None = None):
            self.x = x

    @checked
    class Inherits(Base):
        x: F32[3]

    @checked
    class New:
        x: F32[3]

        def __new__(cls, x):
            self = super().__new__(cls)
            self.x = x
            return self

    @dataclass
    @checked
    class Generated(Base):
        first: int
        x: F32[3]

    for build in (Inherits, New, functools.partial(Generated, 0)):
        assert build(zeros(3)).x.shape == (3,)
        with refuses("self.x is float32[2]"):
            build(zeros(2))
    assert list(inspect.signature(Inherits).parameters) == ["x", "other"]
    assert list(signature_of(Inherits).inputs) == ["other"]


class Holder:
    def __init__(self, x):
        self.x = x


def test_an_inherited_constructor_where_checked_is_called_by_hand():
    def define():
        return type("Inherits", (Holder,), {"__annotations__": {"x": F32[3]}})

    def helper(cls):
        return checked(cls)

    in_place = define()
    checked(in_place)
    returned = helper(define())
    rebound = checked(define())
    for cls in (rebound, in_place, returned):
        assert cls(zeros(3)).x.shape == (3,)
        with refuses("self.x is float32[2]"):
            cls(zeros(2))


@pytest.mark.parametrize("maker", ["dataclass", "frozen", "slots", "attrs"])
def test_a_constructor_may_still_be_generated_after_that(maker):
    class Later(Holder):
        first: int
        x: F32[3]
        last: int = 7

    Later = checked(Later)
    options = {} if maker == "dataclass" else {maker: True}
    Later = need("attrs").define(Later) if maker == "attrs" else dataclass(**options)(Later)
    built = Later(1, x=zeros(3))
    assert (built.first, built.last) == (1, 7)
    with refuses("self.x is float32[2]"):
        Later(1, zeros(2))


def test_a_metaclass_that_builds_the_instance():
    class Builder(type):
        def __call__(cls, **fields):
            instance = object.__new__(cls)
            vars(instance).update(fields)
            return instance

    @checked
    class Built(metaclass=Builder):
        x: F32[3]

    class Child(Built):
        y: F32[1]

    assert isinstance(Built, Builder) and Child(x=zeros(3), y=zeros(1)).y.shape == (1,)
    for cls, fields in ((Built, {"x": zeros(2)}), (Child, {"x": zeros(2)}), (Child, {"y": zeros(2)})):
        with refuses("is float32[2]"):
            cls(**fields)


@pytest.mark.parametrize("order", ORDERS)
def test_attrs(order):
    attrs = need("attrs")

    class Sample:
        x: F32[N]
        y: F32[N] = attrs.field(converter=lambda size: zeros(size))

    cls = order(attrs.define, Sample)

    @attrs.define
    class Child(cls):
        z: int = 0

    for build in (cls, Child):
        build(zeros(2), 2)
        with refuses("self.y is float32[3]"):
            build(zeros(2), 3)


def test_pydantic():
    pydantic = need("pydantic")

    @checked
    class Model(pydantic.BaseModel):
        x: F32[N]
        y: F32[N]
        _private: int = 7

    class Child(Model): ...

    @checked
    @pydantic.dataclasses.dataclass
    class Data:
        x: F32[N]
        y: F32[N]

    for build in (Model, Child, Data, lambda **fields: Model.model_validate(fields)):
        assert getattr(build(x=zeros(2), y=zeros(2)), "_private", 7) == 7
        with refuses("y is float32[3]"):
            build(x=zeros(2), y=zeros(3))


def test_msgspec():
    msgspec = need("msgspec")

    with pytest.warns(RuntimeWarning, match="Packed's fields are not checked when it is built"):

        @checked
        class Packed(msgspec.Struct):
            x: F32[3]


@checked
class Dense(Generic[In, Out]):
    w: F32[In, Out]

    def __init__(self, inputs: Size[In], outputs: Size[Out], has_weights=True):
        self.w = zeros(inputs, outputs) if has_weights else None

    def __call__(self, x: F32[In]): ...


def test_an_attribute_as_it_is_now_overrules_the_constructor():
    @checked
    class Outer(Dense[N, Literal[2]]):
        def run(self, x: F32[N]): ...

    layer = Outer(4, 2)
    calls = [layer, layer.run, lambda x: taking(F32[N], Dense[N, Out])(x, layer)]
    for weights, right, wrong in ((zeros(4, 2), 4, 5), (zeros(5, 2), 5, 4), (None, 4, 5)):
        layer.w = weights
        for call in calls * 2:
            call(zeros(right))
            with refuses(str(wrong)):
                call(zeros(wrong))
    layer.w = zeros(5, 2)
    taking(Dense[Literal[5], Out])(layer)


def test_a_product_does_not_overrule_its_factors():
    @checked
    class Heads(Generic[H, D]):
        w: F32[Mul[H, D]]

        def __init__(self, heads: Size[H], depth: Size[D]):
            self.w = zeros(heads * depth)

        def __call__(self, x: F32[H, D]): ...

    for _ in range(2):
        Heads(2, 3)(zeros(2, 3))
        with refuses("H is 2"):
            Heads(2, 3)(zeros(3, 2))


@dataclass
class Config(Generic[V, C]):
    vocabulary: Size[V]
    channels: Size[C]


@pytest.mark.parametrize("make", [lambda cls: cls, dataclass(init=False)])
def test_sizes_from_a_configuration_that_is_not_stored(make):
    @checked
    @make
    class Head(Generic[In, Out]):
        def __init__(self, cfg: Config[Out, In]): ...

        def __call__(self, x: F32[In], size) -> F32[Out]:
            return zeros(size)

    for _ in range(2):
        head = Head(Config(7, 3))
        head(zeros(3), 7)
        with refuses("In is 3"):
            head(zeros(4), 7)
        with refuses("Out is 7"):
            head(zeros(3), 8)


def test_a_size_that_a_dataclass_is_only_told():
    @checked
    @dataclass
    class Counter(Generic[N]):
        size: InitVar[Size[N]]

        def add(self, x: F32[N]): ...

    with refuses("N is 2"):
        Counter(2).add(zeros(3))


def test_sibling_bases_of_one_name_have_their_own_sizes():
    def define():
        @checked
        class Block(Generic[N, *Lead]):
            def __init__(self, size: Size[N], like: F32[*Lead]): ...

            def run(self, x: F32[N], like: F32[*Lead]): ...

        return Block

    left, right = define(), define()

    class Both(left, right):
        def __init__(self):
            left.__init__(self, 2, zeros(4))
            right.__init__(self, 3, zeros(5, 6))

    for both in (Both(), Both(), copy.deepcopy(Both())):  # The second takes the generated code.
        left.run(both, zeros(2), zeros(4))
        right.run(both, zeros(3), zeros(5, 6))
        with refuses("N is 2"):
            left.run(both, zeros(3), zeros(4))
        with refuses("N is 3"):
            right.run(both, zeros(2), zeros(5, 6))
        with refuses("argument like"):
            right.run(both, zeros(3), zeros(4))


def test_a_subclass_with_its_parents_name_has_its_own_sizes():
    def define(base, make):
        class Block(base, Generic[N]):
            def __init__(self, size: Size[N]):
                super().__init__(size + 1)

            def run(self, x: F32[N]): ...

        return make(Block)

    class Root:
        def __init__(self, size): ...

    def by_method(cls):
        cls.__init__, cls.run = checked(cls.__init__), checked(cls.run)
        return cls

    for make in (checked, by_method):
        parent = define(Root, make)
        block = define(parent, make)(2)
        block.run(zeros(2))
        parent.run(block, zeros(3))
        with refuses("N is 3"):
            parent.run(block, zeros(2))


@checked
class OwnState(Generic[N]):
    def __init__(self, size: Size[N] | None = None):
        self.name = "layer"

    def __getstate__(self):
        return {"name": self.name}

    def __setstate__(self, state):
        self.__dict__ = state

    def run(self, x: F32[N]): ...


class OwnReduce(OwnState):
    def __reduce__(self):
        return OwnReduce, ()


@checked
class OwnCopy(Generic[N]):
    def __init__(self, size: Size[N] | None = None):
        self.name = "layer"

    def __setstate__(self, state):
        self.name = state["name"]

    def __deepcopy__(self, memo=None):
        return OwnCopy()

    __copy__ = __deepcopy__

    def run(self, x: F32[N]): ...


@pytest.mark.parametrize("cls", [OwnState, OwnReduce, OwnCopy])
@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))])
def test_a_class_that_copies_itself_keeps_its_sizes(cls, clone):
    twin = clone(clone(cls(2)))
    twin.run(zeros(2))
    assert twin.name == "layer"
    with refuses("N is 2"):
        twin.run(zeros(3))


def test_an_ordinary_pickle_names_nothing_of_ours():
    data = pickle.dumps(Dense(4, 2, has_weights=False))
    assert b"tftypes." not in data and b"_tftypes_Dense_In" in data


def test_overloads_over_a_bare_implementation_are_reported():
    @overload
    def scale(x: F32[N]) -> F32[N]: ...
    @overload
    def scale(x: float) -> float: ...
    def scale(x):
        return x

    with pytest.warns(RuntimeWarning, match="only its overloads have our types"):
        checked(scale)
