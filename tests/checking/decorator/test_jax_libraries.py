"""Checked classes of equinox, flax and chex: the user's calls are checked, and jax may still rebuild them."""

from typing import Generic, TypeVar

import pytest

import tftypes.jax
from tests.checking.helpers import F32, refuses, taking
from tests.support import need
from tftypes import Float32, Shape, Size, checked
from tftypes.axes import N

jax, eqx, chex, linen, nnx, struct = map(need, ["jax", "equinox", "chex", "flax.linen", "flax.nnx", "flax.struct"])
ones = jax.numpy.ones
In, Out = TypeVar("In"), TypeVar("Out")
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


@checked
class Equinox(eqx.Module):
    x: F32[3]


@checked
class Converted(eqx.Module):
    x: F32[3] = eqx.field(converter=jax.numpy.asarray)


@checked
class Handwritten(eqx.Module):
    x: F32[3] = eqx.field(converter=jax.numpy.asarray)

    def __init__(self, x):
        self.x = list(x)


class EquinoxChild(Equinox):
    y: int = eqx.field(static=True, default=0)


class HandwrittenChild(Handwritten): ...


@checked
@struct.dataclass
class Struct:
    x: F32[3]


@struct.dataclass
@checked
class StructBeneath:
    x: F32[3]


@checked
class Node(struct.PyTreeNode):
    x: F32[3]


class NodeChild(Node):
    y: int = struct.field(pytree_node=False, default=0)


@checked
@chex.dataclass
class Chex:
    x: F32[3]


@chex.dataclass
@checked
class ChexBeneath:
    x: F32[3]


@checked
class Nnx(nnx.Module):
    x: F32[3]

    def __init__(self, x):
        self.x = nnx.Param(x)


@checked
class Custom:
    x: F32[3]

    def __init__(self, x):
        self.x = x


jax.tree_util.register_pytree_node(Custom, lambda one: ([one.x], None), lambda _, parts: Custom(*parts))

PYTREES = [Equinox, Converted, Handwritten, EquinoxChild, HandwrittenChild, Struct, StructBeneath, Node, NodeChild]
PYTREES += [Chex, ChexBeneath, Nnx, Custom]


@pytest.mark.parametrize("cls", PYTREES)
def test_the_user_is_checked_and_jax_is_excused(cls):
    def build(x):
        return cls(x=x)

    batched = jax.jit(jax.vmap(build))
    for _ in range(3):
        assert batched(ones((5, 3))).x.shape == (5, 3)
    jax.tree.map(lambda leaf: None, build(ones(3)))
    for wrong in (build, jax.jit(build), lambda x: jax.vmap(cls)(x=x[None])):
        with refuses("x is float32[2], but its axis 0 must be 3"):
            wrong(ones(2))


def test_a_converter_may_be_given_what_the_field_does_not_hold():
    assert Converted([1.0, 2.0, 3.0]).x.shape == (3,)
    with refuses("Converted(): self.x is float32[2]"):
        Converted([1.0, 2.0])


@pytest.mark.parametrize("cls", [Equinox, Struct, StructBeneath, Chex])
def test_a_pytree_of_axes(cls):
    batch = jax.vmap(lambda x: cls(x=x))(ones((5, 3)))
    assert jax.vmap(lambda one: one.x, (cls(x=0),))(batch).shape == (5, 3)


def test_replacing_a_field_and_building_from_a_dict():
    for cls in (Struct, Node, Chex):
        with refuses("x is float32[2]"):
            cls(x=ones(3)).replace(x=ones(2))
    assert Chex({"x": ones(3)}).x.shape == Chex.from_tuple((ones(3),)).x.shape == (3,)
    with refuses("x is float32[2]"):
        Chex.from_tuple((ones(2),))
    batch = jax.vmap(Struct)(ones((5, 3)))
    serialization = need("flax.serialization")
    assert serialization.from_bytes(batch, serialization.to_bytes(batch)).x.shape == (5, 3)


def test_a_linen_module():
    @checked
    class Shift(linen.Module, Generic[N]):
        by: F32[N]

        @linen.compact
        def __call__(self, x: F32[N]) -> F32[N]:
            return x + self.by * self.param("scale", lambda key: ones(()))

    variables = Shift(ones(3)).init(jax.random.key(0), ones(3))
    with refuses("N is 3"):
        Shift(ones(3)).apply(variables, ones(1))
    with refuses("by is float32[3, 3]"):
        Shift(ones((3, 3)))


def test_a_flax_variable_is_a_tensor_if_it_holds_one():
    @checked
    class Linear(nnx.Module, Generic[In, Out]):
        w: tftypes.jax.Array[Float32, Shape[In, Out]]

        def __init__(self, inputs: Size[In], outputs: Size[Out]):
            self.w = nnx.Param(ones((inputs, outputs)))

        def __call__(self, x: F32[In]) -> F32[Out]:
            return x @ self.w

    layer = Linear(4, 2)
    for call in (Linear.__call__, Linear.__call__, nnx.jit(lambda layer, x: layer(x))):
        assert call(layer, ones(4)).shape == (2,)
        with refuses("In is 4 (axis 0 of self.w)"):
            call(layer, ones(5))
    assert isinstance(tftypes.jax.convert_to_tensor(layer.w), jax.Array)
    assert tftypes.convert_to_tensor([layer.w]).shape == (1, 4, 2)
    with refuses("a is a Param"):
        taking(F32[N])(nnx.Param({"not": "an array"}))


def test_a_size_that_jax_would_drop_is_reported():
    @checked
    class Told(eqx.Module, Generic[N]):
        def __init__(self, size: Size[N]): ...

    with pytest.warns(RuntimeWarning, match="jax rebuilds the instance from its fields, so its methods cannot know N"):
        Told(2)
