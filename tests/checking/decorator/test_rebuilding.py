"""A library may rebuild a checked record around any leaves. What the user builds is checked, under its calls too."""

from dataclasses import dataclass
from functools import partial, wraps
from typing import NamedTuple

import numpy as np
import pytest

from tests.checking.helpers import F32, refuses, zeros
from tests.support import need
from tftypes import checked

jax, eqx, struct, optree = map(need, ["jax", "equinox", "flax.struct", "optree"])
ones, stack = jax.numpy.ones, jax.numpy.stack


def named_tuple():
    @checked
    class Record(NamedTuple):
        x: F32[3]

    return Record


def data_class(make=dataclass):
    return checked(make(type("Record", (), {"__annotations__": {"x": F32[3]}})))


def with_a_lambda():
    cls = data_class()
    jax.tree_util.register_pytree_node(cls, lambda one: ([one.x], None), lambda _, parts: cls(*parts))
    return cls


@pytest.fixture(
    params=[
        named_tuple,
        lambda: jax.tree_util.register_dataclass(data_class()),
        lambda: data_class(struct.dataclass),
        with_a_lambda,
    ],
    ids=["named tuple", "dataclass", "flax", "lambda"],
)
def cls(request):
    """A class that jax has never rebuilt."""
    return request.param()


def batched(cls):
    return jax.vmap(lambda x: cls(x))


def stacked(cls, stack):
    leaves, structure = jax.tree.flatten(cls(ones(3)))
    return structure.unflatten([stack([leaf] * 5) for leaf in leaves])


# Each gives a function, since jax takes another way from a compiled function's second call on.
REBUILDS = {
    "vmap": lambda cls: partial(jax.vmap(cls), ones((5, 3))),
    "jit": lambda cls: partial(jax.jit(batched(cls)), ones((5, 3))),
    "compiled ahead": lambda cls: partial(jax.jit(batched(cls)).lower(ones((5, 3))).compile(), ones((5, 3))),
    "passed through": lambda cls: partial(jax.jit(lambda one: one), batched(cls)(ones((5, 3)))),
    "numpy passed through": lambda cls: partial(jax.jit(lambda one: one), stacked(cls, np.stack)),
    "equinox": lambda cls: partial(eqx.filter_jit(eqx.filter_vmap(cls)), ones((5, 3))),
    "scan": lambda cls: lambda: jax.lax.scan(lambda _, x: (None, cls(x)), None, ones((5, 3)))[1],
    "map": lambda cls: lambda: jax.tree.map(lambda *leaves: stack(leaves), *[cls(ones(3))] * 5),
    "shapes": lambda cls: partial(jax.eval_shape, batched(cls), ones((5, 3))),
    "unflatten": lambda cls: partial(stacked, cls, stack),
    "unflatten numpy": lambda cls: partial(stacked, cls, np.stack),
}
BUILDS = {
    "by hand": lambda cls: cls,
    "jit": jax.jit,
    "jit of a function": lambda cls: jax.jit(lambda x: cls(x)),
    "jit of a partial": lambda cls: jax.jit(partial(cls)),
    "vmap": lambda cls: lambda x: jax.vmap(cls)(x[None]),
    "vmap of a function": lambda cls: lambda x: batched(cls)(x[None]),
    "grad": lambda cls: jax.grad(lambda x: cls(x).x.sum()),
    "map": lambda cls: partial(jax.tree.map, cls),
    "map of a function": lambda cls: partial(jax.tree.map, lambda x: cls(x)),
}


@pytest.mark.parametrize("way", REBUILDS)
def test_jax_may_rebuild_it(cls, way):
    rebuild = REBUILDS[way](cls)
    for _ in range(3):
        assert rebuild().x.shape == (5, 3)


@pytest.mark.parametrize("way", BUILDS)
def test_the_user_is_still_checked_afterwards(cls, way):
    jax.jit(batched(cls))(ones((5, 3)))
    for wrong in (ones(2), ones((4, 3))):
        with refuses("x is float32["):
            BUILDS[way](cls)(wrong)


def test_only_concrete_jax_arrays_pass_for_a_compiled_functions_result(cls):
    jax.jit(batched(cls))(ones((5, 3)))
    for build in (cls, jax.jit(lambda x: cls(x))):
        with refuses("x is float32[5, 3]"):
            build(zeros(5, 3))


def test_a_compiled_function_may_return_other_leaves_and_several_shapes(cls):
    cast = jax.jit(partial(jax.tree.map, lambda leaf: leaf.astype("int32")))
    build = jax.jit(batched(cls))
    for rows in (1, 2, 1, 2):
        assert cast(build(ones((rows, 3)))).x.shape == (rows, 3)


def test_a_decorator_on_the_registered_function_excuses_nothing_else():
    def logged(function):
        return wraps(function)(lambda *arguments: function(*arguments))

    cls = data_class()
    jax.tree_util.register_pytree_node(cls, lambda one: ([one.x], None), logged(lambda _, parts: cls(*parts)))
    assert batched(cls)(ones((5, 3))).x.shape == (5, 3)
    with refuses("x is float32[2]"):
        logged(lambda x: cls(x))(ones(2))


def test_torch(torch):
    trees, registered, with_lambdas = need("torch.utils._pytree"), data_class(), data_class()
    torch.export.register_dataclass(registered)
    trees.register_pytree_node(with_lambdas, lambda one: ([one.x], None), lambda parts, _: with_lambdas(*parts))
    for cls in (named_tuple(), registered, with_lambdas):
        assert trees.tree_map(lambda leaf: leaf[None], cls(torch.ones(3))).x.shape == (1, 3)
        assert torch.vmap(lambda x, cls=cls: cls(x))(torch.ones(5, 3)).x.shape == (5, 3)
        with refuses("x is float32[2]"):
            trees.tree_map(lambda x, cls=cls: cls(x), [torch.ones(2)])
        with refuses("x is float32[2, 3]"):
            cls(torch.ones(6).unflatten(0, (2, 3)))


def test_optree_and_tensorflow(tf):
    cls = data_class()
    optree.register_pytree_node(cls, lambda one: ([one.x], None), lambda _, parts: cls(*parts), namespace="tests")
    for record in (cls(zeros(3)), named_tuple()(zeros(3))):
        assert optree.tree_map(lambda leaf: leaf[None], record, namespace="tests").x.shape == (1, 3)
    cls = named_tuple()
    [batch] = tf.data.Dataset.from_tensor_slices(tf.ones((5, 3))).map(lambda x: cls(x)).batch(5)
    assert tf.nest.map_structure(lambda leaf: leaf[None], batch).x.shape == (1, 5, 3)
