"""Modules that nothing calls, and programs of which a part is not known."""

import re
import textwrap

import pytest

from tests.analysis.models.flax.scripted import report_of
from tftypes._analysis.session import Session

HEADER = """
import pickle, random, jax, jax.numpy as jnp, flax, flax.linen as nn, equinox as eqx, optax, stranger
from flax import nnx
from jaxtyping import Array, Float
key, loaded = jax.random.key(0), pickle.load(open("file", "rb"))
"""

PROGRAMS = {
    "unknown variables still give the output": """
        model = nn.Sequential([nn.Conv(4, (3, 3), 2), nn.BatchNorm(True), nn.Dense(5)])
        reveal_shape(model.apply(loaded, jnp.ones((2, 8, 8, 3))).shape)  # is (2, 4, 4, 5)
        reveal_shape(model.apply({"params": loaded}, loaded).shape)  # is (..., unknown, unknown, 5)
        start = model.init(key, jnp.ones((8, 8, 3)))
        reveal_shape(model.apply(flax.serialization.from_bytes(start, b""), jnp.ones((8, 8, 1))).shape)  # is (4, 4, 5)
    """,
    "layers that may or may not be made": """
        class Net(nn.Module):
            @nn.compact
            def __call__(self, x):
                x = nn.Dense(4)(x)  # err
                for _ in range(loaded.depth):
                    x = nn.Dense(4)(x)
                if loaded.wide:
                    x = nn.Dense(4)(nn.Dense(9)(x))
                return nn.Dense(2)(x)
        variables = Net().init(key, jnp.ones((1, 3)))
        reveal_shape(variables["params"]["Dense_7"]["bias"])  # is unknown
        reveal_shape(Net().apply(variables, jnp.ones((5, 3))))  # is float32[5, 2]
        Net().apply(variables, jnp.ones((5, 6)))
    """,
    "layers made out of sight": """
        class Net(nn.Module):
            @nn.compact
            def __call__(self, x):
                return nn.Dense(2)(stranger.backbone(self, x))
        variables = Net().init(key, jnp.ones((1, 3)))
        reveal_shape(variables["params"]["Backbone_0"])  # is unknown
        reveal_shape(Net().apply(variables, jnp.ones((5, 3))).shape)  # is (..., 2)
    """,
    "a linen module on its own": """
        class Block(nn.Module):
            width: int
            heads: int = 4
            def setup(self):
                self.up = nn.Dense(2 * self.width)
                self.cache = self.variable("cache", "k", jnp.zeros, (3,))
            def __call__(self, x: Float[Array, "b t d"]):
                reveal_shape(self.cache.value)  # is unknown
                reveal_shape(self.up(x).shape)  # is (b, t, 2 * width)
        class Wrong(nn.Module):
            @nn.compact
            def __call__(self, x, train=False):
                x = nn.Dropout(0.1, deterministic=not train)(nn.Dense(8)(x))
                return x + self.param("bias", nn.initializers.zeros, (7,))  # err
    """,
    "an nnx module on its own": """
        class Wrong(nnx.Module):
            def __init__(self, width: int, hidden: int, rngs: nnx.Rngs):
                self.up, self.down = nnx.Linear(width, hidden, rngs=rngs), nnx.Linear(2 * hidden, width, rngs=rngs)
                self.dropout = nnx.Dropout(0.1, rngs=rngs)
            def __call__(self, x):
                return self.down(self.dropout(self.up(x)))  # warn tensor-names
    """,
    "nnx with a loaded state": """
        model = nnx.Sequential(nnx.Linear(3, 4, rngs=nnx.Rngs(loaded)))
        graph, state = nnx.split(model)
        reveal_shape(nnx.merge(graph, loaded)(jnp.ones((2, 3))).shape)  # is (2, 4)
        reveal_shape(nnx.call((graph, state))(jnp.ones(3))[0])  # is float32[4]
        nnx.update(model, loaded)
        metrics = nnx.MultiMetric(accuracy=nnx.metrics.Accuracy())
        metrics.update(logits=model(jnp.ones((2, 3))), labels=jnp.ones((2, 4), int))  # err
        model(jnp.ones((2, 4)))  # err
    """,
    "an equinox module on its own": """
        class Wrong(eqx.Module):
            up: eqx.nn.Linear
            down: eqx.nn.Linear
            def __init__(self, width, *, key):
                self.up, self.down = eqx.nn.Linear(width, 8, key=key), eqx.nn.Linear(9, 3, key=key)
            def __call__(self, x):
                return self.down(self.up(x))  # err
        class Mixer(eqx.Module):
            mix: eqx.nn.Linear
            def __init__(self, *, key):
                self.mix = eqx.nn.Linear(4, 6, use_bias=False, key=key)
            def __call__(self, x):
                channels, length = self.mix(x).shape
    """,
    "equinox with updates that are not known": """
        model = eqx.nn.MLP(3, 2, 8, 1, key=key)
        for batch in loaded:
            model = eqx.apply_updates(model, stranger.updates(model, batch))
        reveal_shape(jax.vmap(eqx.tree_deserialise_leaves("file", model))(jnp.ones((5, 3))).shape)  # is (5, 2)
        reveal_shape(eqx.combine(loaded, eqx.filter(model, eqx.is_array, inverse=True))(jnp.ones(3)).shape)  # is (2,)
    """,
    "tied weights": """
        class Tied(eqx.Module):
            shared: eqx.nn.Shared
            def __init__(self):
                pair = eqx.nn.Embedding(7, 3, key=key), eqx.nn.Linear(3, 7, key=key)
                self.shared = eqx.nn.Shared(pair, lambda both: both[1].weight, lambda both: both[0].weight)
            def __call__(self, token):
                embedding, linear = self.shared()
                reveal_shape(linear(embedding(token)).shape)  # is (7,)
    """,
    "a module that a dict holds twice": """
        class Pair(nn.Module):
            parts: dict
            def __call__(self, x):
                return self.parts["right"](x) + self.parts["left"](x)
        shared = nn.Dense(2)
        variables = Pair({"right": shared, "left": shared}).init(key, jnp.ones(3))
        reveal_shape(variables["params"]["parts_left"]["kernel"])  # is float32[3, 2]
    """,
    "a box that decides what stacking does": """
        class Summed(flax.struct.PyTreeNode, nn.meta.AxisMetadata):
            value: jax.Array
            def add_axis(self, index, params):
                return self.replace(value=self.value.sum(index))
        class Counter(nn.Module):
            @nn.compact
            def __call__(self, x):
                self.variable("counts", "n", lambda: Summed(jnp.zeros(())))
                return x
        variables = nn.vmap(Counter, variable_axes={"counts": 0})().init(key, jnp.ones((5, 3)))
        assert variables["counts"]["n"].value.shape == ()
    """,
    "hooks of an nnx layer": """
        twice = lambda *operands, **options: jnp.stack([jnp.einsum(*operands)] * 2)
        layer = nnx.Einsum("ab,bc->ac", (3, 4), einsum_op=twice, rngs=nnx.Rngs(0))
        reveal_shape(layer(jnp.ones((5, 3))).shape)  # is (2, 5, 4)
        layer = nnx.Linear(3, 4, dtype=jnp.bfloat16, preferred_element_type=jnp.float32, rngs=nnx.Rngs(0))
        reveal_shape(layer(jnp.ones(3)))  # is ?[4]
    """,
    "a comparison with a description": """
        layer = nnx.eval_shape(lambda: nnx.Linear(2, 3, rngs=nnx.Rngs(0)))
        assert layer.kernel.value == jax.ShapeDtypeStruct((2, 3), jnp.float32)
    """,
    "a size that may be the word scalar": """
        head = eqx.nn.Linear(3, loaded.outputs, key=key)
        jax.grad(head)(jnp.ones(3))
        reveal_shape(eqx.nn.MLP(3, 2, loaded.width, 2, key=key)(jnp.ones(3)).shape)  # is (2,)
        reveal_shape(eqx.nn.Linear(3, int(loaded.outputs), key=key)(jnp.ones(3)).shape)  # is (unknown,)
    """,
    "the ways to import": """
        from flax.core.frozen_dict import FrozenDict
        from flax.linen import partitioning
        from flax.linen.attention import make_causal_mask
        from flax.linen.initializers import lecun_normal, zeros_init
        from flax.nnx.nn.linear import Linear
        class Old(nn.Module):
            @nn.compact
            def __call__(self, x):
                return x @ partitioning.param_with_axes("w", lecun_normal(), (3, 4), axes=("a", "b"))
        reveal_shape(FrozenDict(Old().init(key, jnp.ones(3)))["params"]["w"])  # is float32[3, 4]
        reveal_shape(make_causal_mask(zeros_init()(key, (2, 5))))  # is float32[2, 1, 5, 5]
        reveal_shape(Linear(3, 4, rngs=nnx.Rngs(0)).kernel.shape)  # is (3, 4)
        reveal_shape(nn.GRUCell.initialize_carry(key, (2,), 5))  # is float32[2, 5]
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_every_mark_is_met_and_nothing_else_is_said(name, tmp_path):
    text = HEADER + textwrap.dedent(PROGRAMS[name])
    marks = [(at, re.search(r"# (err|warn|is)\b ?(.*)", line)) for at, line in enumerate(text.splitlines(), 2)]
    findings = report_of(tmp_path, text).findings
    said = [(one.place.line, one.code or one.message.removeprefix('Revealed shape is "')[:-1]) for one in findings]
    assert said == [(at, mark[2] or "tensor-shape") for at, mark in marks if mark], findings


@pytest.mark.parametrize(
    ("call", "names"),
    [
        ("nn.Sequential([nn.Dense(4), nn.Dense(2)])(float32[3])", ["", "layers_0", "layers_1"]),
        ("nn.Sequential([nn.Dense(4), nn.Dense(2)]).init(key, float32[3])", ["", "layers_0", "layers_1"]),
        ("nnx.Sequential(linear(3, 4), linear(4, 2))(float32[3])", ["", "layers.0", "layers.1"]),
        ("eqx.nn.Sequential([affine(3, 4), affine(4, 2)])(float32[3])", ["", "layers.0", "layers.1"]),
    ],
)
def test_the_table_of_layers(call, names, tmp_path):
    path = tmp_path / "model.py"
    makers = "linear = lambda *n: nnx.Linear(*n, rngs=nnx.Rngs(0))\naffine = lambda *n: eqx.nn.Linear(*n, key=key)\n"
    path.write_text(HEADER + makers)
    layers = Session().call(str(path), call).layers
    assert [(one.name, one.parameters) for one in layers] == list(zip(names, ["26", "16", "10"], strict=True))
