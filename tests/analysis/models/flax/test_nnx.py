"""nnx against the real one. A layer's state is compared as well as its output."""

import pytest

from tests.analysis.models.flax.traced import agree
from tests.support import need

HEADER = """
from flax import nnx
def run(cls, *settings, **options):
    layer = cls(*settings, rngs=nnx.Rngs(0), **options)
    return lambda *given, **named: (layer(*given, **named), nnx.state(layer, (nnx.Param, nnx.BatchStat)))
def make(cls, *settings, **options): return cls(*settings, rngs=nnx.Rngs(0), **options)
class Net(nnx.Module):
    def __init__(self, a, b, *, rngs):
        self.layers = nnx.List([nnx.Linear(a, b, rngs=rngs), nnx.BatchNorm(b, rngs=rngs), nnx.Dropout(0.1, rngs=rngs)])
        self.gain = nnx.Param(jax.random.normal(rngs.params(), (b,)))
    def __call__(self, a):
        for layer in self.layers: a = layer(a)
        return a * self.gain
def stack(count, a, b):
    return nnx.split_rngs(splits=count)(nnx.vmap(lambda rngs: Net(a, b, rngs=rngs)))(nnx.Rngs(0))
"""

GROUPS = {
    "layers": """
        run(nnx.Linear, 3, 5)(x(2, 3)), run(nnx.Linear, 3, 5, use_bias=False, dtype=jnp.bfloat16)(ints(3))
        run(nnx.LinearGeneral, (3, 7), (4, 5), axis=(1, -1))(x(2, 3, 6, 7))
        run(nnx.Einsum, "bd,dhk->bhk", (3, 4, 5), (4, 5))(x(2, 3))
        run(nnx.Conv, 6, 4, (3, 2), 2, padding="VALID", feature_group_count=2)(x(2, 9, 8, 6))
        run(nnx.ConvTranspose, 3, 4, 3, 2)(x(9, 3))
        run(nnx.Embed, 10, 4)(ints(2, 3)), make(nnx.Embed, 10, 4).attend(x(2, 4))
        run(nnx.BatchNorm, 3)(x(2, 5, 3)), run(nnx.LayerNorm, 3, use_bias=False)(x(2, 3)), run(nnx.RMSNorm, 3)(x(3))
        run(nnx.GroupNorm, 6, 2)(x(2, 5, 6)), run(nnx.InstanceNorm, 3)(x(2, 5, 3))
        run(nnx.LayerNorm, 4, use_bias=False, use_scale=False)(x(2, 3))
        run(nnx.LoRALinear, 3, 5, lora_rank=2)(x(2, 3)), nnx.PReLU()(x(2, 3))
        nnx.Sequential(make(nnx.Linear, 3, 4), nnx.gelu, make(nnx.Linear, 4, 2))(x(5, 3))
        raises:
        run(nnx.Linear, 3, 5)(x(2, 4))
        run(nnx.LinearGeneral, (3, 7), 4, axis=(1, -1))(x(2, 3, 6, 8))
        run(nnx.Conv, 3, 4, (3, 3))(x(2, 3, 8, 8))
        run(nnx.ConvTranspose, 3, 4, (3, 3))(x(2, 8, 8, 4))
        run(nnx.Embed, 10, 4)(x(2, 3))
        run(nnx.BatchNorm, 3)(x(2, 4))
        run(nnx.LayerNorm, 3)(x(2, 4))
        run(nnx.GroupNorm, 6, 4)(x(2, 6))
        run(nnx.GroupNorm, 6, 2)(x(2, 8))
    """,
    "sequences": """
        run(nnx.MultiHeadAttention, 2, 8, decode=False)(x(3, 5, 8), mask=nnx.make_causal_mask(ints(3, 5)))
        run(nnx.MultiHeadAttention, 4, 8, 12, 7, 2, 3)(x(3, 5, 8), x(3, 6, 3), decode=False)
        m = make(nnx.MultiHeadAttention, 2, 8, decode=True); m.init_cache((3, 9, 8)); m(x(3, 1, 8)), m.cached_key[...]
        c = make(nnx.LSTMCell, 3, 4); c(c.initialize_carry((2, 3), nnx.Rngs(0)), x(2, 3)), nnx.state(c, nnx.Param)
        run(nnx.GRUCell, 3, 4)(x(2, 4), x(2, 3)), run(nnx.SimpleCell, 3, 4)(x(2, 4), x(2, 3))
        nnx.RNN(make(nnx.OptimizedLSTMCell, 3, 4), return_carry=True)(x(2, 7, 3))
        nnx.Bidirectional(nnx.RNN(make(nnx.GRUCell, 3, 4)), nnx.RNN(make(nnx.GRUCell, 3, 5)))(x(2, 7, 3))
        raises:
        make(nnx.MultiHeadAttention, 3, 8)
        run(nnx.MultiHeadAttention, 2, 8, decode=False)(x(3, 5, 6))
        run(nnx.MultiHeadAttention, 2, 8, decode=False)(x(3, 5, 8), mask=x(3, 1, 4, 4))
        m = make(nnx.MultiHeadAttention, 2, 8, decode=True); m.init_cache((3, 9, 8)); m(x(3, 2, 8))
        run(nnx.GRUCell, 3, 4)(x(2, 5), x(2, 3))
        nnx.RNN(make(nnx.LSTMCell, 3, 4))(x(2, 7, 5))
    """,
    "graphs": """
        p = nnx.Param(x(3, 4));
            x(2, 3) @ p, p.T, p[0], p.value, -p + 1, jnp.concatenate([p[...], x(1, 4)]), jnp.sum(p, 0)
        r = nnx.Rngs(0, noise=1); r.normal((2, 3)), r.noise.uniform((4,)), jax.random.normal(r(), (5,))
        graph, params, rest = nnx.split(make(Net, 3, 4), nnx.Param, ...);
            nnx.merge(graph, params, rest)(x(2, 3)), params
        m = make(Net, 3, 4); nnx.update(m, nnx.state(make(Net, 5, 4))); m.eval(); m(x(2, 5))
        m = make(Net, 3, 4); nnx.value_and_grad(lambda m, a: (m(a).sum(), a), has_aux=True)(m, x(2, 3))
        m = make(Net, 3, 4);
            nnx.jit(lambda m, a: m(a))(m, np.zeros((2, 3))), nnx.to_pure_dict(nnx.state(m, nnx.BatchStat))
        m = stack(5, 3, 4); nnx.state(m, nnx.Param), nnx.vmap(lambda m, a: m(a), in_axes=(0, None))(m, x(2, 3))
        nnx.scan(lambda a, m: m(a), in_axes=(nnx.Carry, 0), out_axes=nnx.Carry)(x(2, 3), stack(5, 3, 3))
        nnx.scan(lambda m, c, a: (m(a), c), in_axes=(None, nnx.Carry, 1), out_axes=(1, nnx.Carry))(make(nnx.Linear, 3,
            4), x(9), x(2, 7, 3))
        m = nnx.vmap(lambda k: nnx.Linear(3, 4, rngs=nnx.Rngs(k)))(jax.random.split(key, 5));
            nnx.vmap(lambda m: m(x(3)), in_axes=(nnx.StateAxes({nnx.Param: 0}),))(m)
        graph, state = nnx.split(stack(5, 3, 3));
            jax.lax.scan(lambda a, s: (nnx.merge(graph, s)(a), None), x(2, 3), state)
        m = make(nnx.Linear, 3, 4); m.kernel.value = x(5, 4); jax.jit(lambda m: m(x(5)))(m)
        raises:
        x(2, 4) @ nnx.Param(x(3, 4))
        nnx.merge(*nnx.split(make(Net, 3, 4)))(x(2, 4))
        nnx.grad(lambda m: m(x(2, 3)))(make(Net, 3, 4))
        nnx.vmap(lambda m, a: m(a))(stack(5, 3, 4), x(6, 2, 3))
        nnx.scan(lambda a, m: m(a), in_axes=(nnx.Carry, 0), out_axes=nnx.Carry)(x(2, 3), stack(5, 3, 4))
    """,
}


@pytest.mark.parametrize("group", GROUPS)
def test_nnx(group):
    need("flax")
    agree(HEADER, GROUPS[group])
