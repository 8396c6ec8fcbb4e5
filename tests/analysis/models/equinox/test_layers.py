"""equinox against the real one. A layer's arrays are compared as well as its output."""

import pytest

from tests.analysis.models.flax.traced import agree
from tests.support import need

HEADER = """
import equinox as eqx
from equinox import nn
def run(layer, *given, **named): return layer(*given, **named), eqx.filter(layer, eqx.is_array)
class Base(eqx.Module):
    width: eqx.AbstractVar[int]
class Scaled(Base):
    gain: jax.Array = eqx.field(converter=jnp.asarray)
    width: int = eqx.field(static=True, default=2)
    def __call__(self, a): return jnp.tile(a * self.gain, self.width)
class Net(eqx.Module):
    layers: list
    drop: nn.Dropout
    def __init__(self, a, b, key):
        self.layers, self.drop = [nn.Linear(a, b, key=key), jax.nn.relu], nn.Dropout()
    def __call__(self, a):
        for layer in self.layers: a = layer(a)
        return a
def normed(): return nn.Sequential([nn.Conv1d(3, 4, 1, key=key), nn.BatchNorm(4, "batch", mode="batch")])
def batched(model, a, state): return jax.vmap(model, (0, None), (0, None), "batch")(a, state)
"""

GROUPS = {
    "linear": """
        run(nn.Linear(3, 5, key=key), x(3)), run(nn.Linear("scalar", "scalar", False, key=key), x())
        nn.Linear(3, 5, key=key)(x(3, 5)), nn.Linear(3, 5, key=key)(x(3, 1)), nn.Linear(3, 5, False, key=key)(x(2, 3,
            7))
        run(nn.MLP(3, "scalar", 8, 2, key=key), ints(3)), run(nn.MLP(3, 2, 8, 0, key=key), x(3))
        nn.MLP(3, 2, 8, 3, scan=True, key=key)(x(3))
        run(nn.Embedding(10, 4, key=key), ints()), nn.Embedding(weight=x(7, 2))(3)
        run(nn.GRUCell(3, 4, key=key), x(3), x(4)), run(nn.LSTMCell(3, 4, key=key), x(3), (x(4), x(4)))
        run(nn.PReLU(), x(2, 3)), nn.Dropout()(x(2, 3), key=key), nn.Identity()(x(2))
        nn.Sequential([nn.Linear(3, 4, key=key), nn.Lambda(jnp.tanh), nn.Linear(4, 2, key=key)])[:2](x(3))
        nn.WeightNorm(nn.Linear(3, 4, key=key))(x(3))
        raises:
        nn.Linear(3, 5, key=key)(x(4))
        nn.Linear(3, 5, key=key)(x(8, 3))
        nn.Linear(3, 5, key=key)(x(3, 3))
        nn.Linear(3, 5, key=key)(x())
        nn.Linear("scalar", 5, key=key)(x(1))
        nn.MLP(3, 2, 8, 1, key=key)(x(8, 3))
        nn.MLP(3, 2, 8, 1, final_activation=lambda a: a[:1], key=key)(x(3))
        nn.Embedding(10, 4, key=key)(ints(5))
        nn.Embedding(10, 4, key=key)(x())
        nn.GRUCell(3, 4, key=key)(x(2, 3), x(2, 4))
        nn.LSTMCell(3, 4, key=key)(x(3), (x(4), x(5)))
    """,
    "windows": """
        run(nn.Conv2d(3, 4, 3, key=key), x(3, 9, 8)), run(nn.Conv1d(6, 4, 4, 2, "same", groups=2, key=key), x(6, 9))
        run(nn.Conv(2, 3, 4, (3, 2), (2, 3), ((1, 2), (0, 3)), 2, padding_mode="CIRCULAR", key=key), x(3, 9, 8))
        run(nn.ConvTranspose2d(3, 4, 3, 2, 1, (0, 1), key=key), x(3, 5, 6))
        run(nn.ConvTranspose(1, 4, 6, 3, 2, "VALID", dilation=2, groups=2, key=key), x(4, 5))
        nn.ConvTranspose1d(3, 4, 4, 2, padding="SAME", key=key)(x(3, 5))
        nn.ConvTranspose1d(3, 4, 3, 2, 1, "SAME", key=key)(x(3, 5))
        nn.ConvTranspose1d(3, 4, 1, 3, 1, "SAME_LOWER", key=key)(x(3, 5))
        nn.MaxPool2d(2)(x(3, 9, 8)), nn.AvgPool2d(3, 2, 1)(x(3, 9, 8)), nn.MaxPool2d((3, 2), 2, use_ceil=True)(x(3, 8,
            8))
        nn.AdaptiveAvgPool2d(1)(x(3, 9, 8)), nn.AdaptiveMaxPool1d(4)(x(3, 9))
        raises:
        nn.Conv2d(3, 4, 3, key=key)(x(2, 3, 9, 8))
        nn.Conv2d(3, 4, 3, key=key)(x(9, 8, 3))
        nn.Conv2d(3, 4, 3, key=key)(ints(3, 9, 8))
        nn.Conv2d(3, 4, (3,), key=key)
        nn.Conv2d(3, 4, 3, groups=2, key=key)
        nn.ConvTranspose1d(3, 4, 3, 2, 2, key=key)
        nn.MaxPool2d(2)(x(2, 3, 9, 8))
        nn.AdaptiveAvgPool1d(4)(x(3, 2))
    """,
    "norms and attention": """
        run(nn.LayerNorm(3), x(3)), run(nn.RMSNorm((2, 3), use_bias=False), x(2, 3, dtype="bfloat16"))
        run(nn.GroupNorm(2, 6), x(6, 5)), nn.GroupNorm(2, channelwise_affine=False)(x(4, 5, 5))
        model, state = nn.make_with_state(normed)();
            batched(model, x(2, 3, 5), state)[0], eqx.filter(model, eqx.is_array)
        run(nn.MultiheadAttention(2, 8, key=key), x(5, 8), x(6, 8), x(6, 8), x(5, 6) > 0)
        run(nn.MultiheadAttention(3, 8, 4, 5, 7, vo_size=6, key=key), x(5, 8), x(6, 4), x(6, 5), x(3, 5, 6) > 0)
        nn.RotaryPositionalEmbedding(4)(x(5, 4))
        raises:
        nn.LayerNorm(3)(x(2, 3))
        nn.RMSNorm(3)(x(4))
        nn.GroupNorm(4, 6)
        nn.GroupNorm(2, 6)(x(4, 6, 5))
        model, state = nn.make_with_state(nn.BatchNorm)(4, "batch"); batched(model, x(2, 5), state)
        nn.MultiheadAttention(2, 8, key=key)(x(3, 5, 8), x(3, 5, 8), x(3, 5, 8))
        nn.MultiheadAttention(2, 8, key=key)(x(5, 8), x(6, 8), x(5, 8))
        nn.MultiheadAttention(2, 8, key=key)(x(5, 8), x(5, 4), x(5, 8))
        nn.MultiheadAttention(2, 8, key=key)(x(5, 8), x(5, 8), x(5, 8), x(1, 5) > 0)
        nn.RotaryPositionalEmbedding(4)(x(5, 6))
    """,
    "trees": """
        run(Scaled([1.0, 2.0, 3.0]), x(3)), jax.vmap(Net(3, 4, key))(x(8, 3))
        eqx.combine(*eqx.partition(eqx.nn.inference_mode(Net(3, 4, key)), eqx.is_inexact_array))(x(3))
        m = Net(3, 4, key);
            eqx.filter_jit(eqx.apply_updates(m, eqx.filter_grad(lambda m: m(x(3)).sum())(m)))(np.zeros(3))
        eqx.filter_value_and_grad(lambda m, a: (m(a).sum(), a), has_aux=True)(Net(3, 4, key), x(3))
        eqx.tree_at(lambda m: m.layers[0], Net(3, 4, key), nn.Linear(5, 2, key=key))(x(5))
        eqx.tree_at(lambda m: (m.weight, m.bias), nn.Linear(3, 4, key=key), replace_fn=lambda a: a[:2])(x(3))
        eqx.tree_at(lambda m: m.bias, nn.Linear(3, 4, False, key=key), x(4), is_leaf=lambda a: a is None).bias
        m = eqx.filter_vmap(lambda k: Net(3, 4, k))(jax.random.split(key, 5));
            eqx.filter_vmap(run, in_axes=(eqx.if_array(0), None))(m, x(3))
        eqx.filter_vmap(lambda a, b: a + b, in_axes={"b": None}, out_axes=1)(x(5, 3), x(3))
        p, rest = eqx.partition(eqx.filter_vmap(lambda k: Net(3, 3, k))(jax.random.split(key, 5)), eqx.is_array);
            jax.lax.scan(lambda a, p: (eqx.combine(p, rest)(a), a), x(3), p)
        i = nn.StateIndex(x(3)); nn.State(i).set(i, x(3) + 1).get(i)
        nn.Shared((nn.Embedding(7, 3, key=key), nn.Linear(3, 7, key=key)), lambda p: p[1].weight,
            lambda p: p[0].weight)()[1](x(3))
        raises:
        Scaled([1.0, 2.0])(x(3))
        Net(3, 4, key)(x(8, 3))
        eqx.filter_grad(lambda m: m(x(3)))(Net(3, 4, key))
        eqx.filter_vmap(jnp.add)(x(5, 3), x(4, 3))
        eqx.tree_at(lambda m: m.weight, nn.Linear(3, 4, key=key), x(3, 4))(x(3))
        i = nn.StateIndex(x(3)); nn.State(i).set(i, x(4))
    """,
}


@pytest.mark.parametrize("group", GROUPS)
def test_equinox(group):
    need("equinox")
    agree(HEADER, GROUPS[group])
