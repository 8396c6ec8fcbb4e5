"""linen's layers and modules against the real ones. The variables are compared as well as the outputs."""

import pytest

from tests.analysis.models.flax.traced import agree
from tests.support import need

HEADER = """
import flax, flax.linen as nn
from flax import struct, traverse_util
def run(module, *arguments, **keywords): return module.init_with_output(key, *arguments, **keywords)
def again(module, first, second): return module.apply(module.init(key, first), second)
"""

LAYERS = {
    "dense": """
        run(nn.Dense(5), x(2, 3))
        run(nn.Dense(5, use_bias=False, dtype=jnp.bfloat16), ints(3))
        run(nn.Dense(5, param_dtype=jnp.float16), x(2, 3, dtype="float16"))
        run(nn.Dense(5, kernel_init=nn.with_partitioning(nn.initializers.zeros_init(), (None, "a"))), x(2, 3))
        run(nn.DenseGeneral((4, 5), axis=(1, -1)), x(2, 3, 6, 7))
        run(nn.DenseGeneral(4, batch_dims=(0,)), x(2, 3, 6))
        run(nn.Einsum((3, 4, 5), "bd,dhk->bkh"), x(2, 3))
        run(nn.Embed(10, 4), ints(2, 3))
        run(nn.Embed(10, 4), x(2, 4), method="attend")
        run(nn.PReLU(), x(2, 3)), run(nn.Dropout(0.5, deterministic=False), x(2, 3))
        run(nn.Sequential([nn.Dense(4), nn.relu, lambda a: (a, a), jnp.add, nn.Dense(2)]), x(2, 3))
        again(nn.Dense(5), x(2, 3), x(7, 8, 3))
        raises:
        again(nn.Dense(5), x(2, 3), x(2, 4))
        run(nn.Dense(5), x())
        run(nn.Einsum((3, 4), "bd,dh->bh"), x(2, 5))
        run(nn.Embed(10, 4), x(2, 3))
        run(nn.Embed(10, 4), x(2, 5), method="attend")
    """,
    "convolutions": """
        run(nn.Conv(4, (3, 3)), x(2, 9, 8, 3))
        run(nn.Conv(4, 3, 2), x(9, 3))
        run(nn.Conv(4, (3, 2), (2, 3), "VALID", kernel_dilation=2), x(2, 5, 9, 8, 3))
        run(nn.Conv(4, (3, 3), padding=[(1, 2), 3], input_dilation=2), x(2, 9, 8, 3))
        run(nn.Conv(4, (4, 3), 2, "CIRCULAR", feature_group_count=2), x(2, 9, 8, 6))
        run(nn.Conv(4, (4,), 2, "CAUSAL"), x(2, 9, 6))
        run(nn.Conv(4, (7, 7), padding=0), x(2, 3, 8, 3))
        run(nn.ConvLocal(4, (3, 3), padding="VALID"), x(2, 5, 6, 3))
        run(nn.ConvTranspose(4, (3, 3), (2, 3)), x(2, 5, 6, 3))
        run(nn.ConvTranspose(4, (4, 2), (2, 3), "VALID", transpose_kernel=True), x(2, 5, 6, 3))
        run(nn.ConvTranspose(4, (3, 3), 2, ((1, 2), (0, 0)), 2), x(5, 6, 3))
        run(nn.ConvTranspose(4, (3,), 2, "CIRCULAR"), x(2, 5, 3))
        nn.max_pool(x(2, 9, 8, 3), (2, 2)), nn.avg_pool(ints(9, 8, 3), (3, 2), (2, 2), "SAME")
        nn.max_pool(x(2, 9, 8, 3), (3, 3), (2, 2), ((1, 1), (0, 1))), nn.avg_pool(x(2, 4, 9, 3), (2,), (2,))
        raises:
        again(nn.Conv(4, (3, 3)), x(1, 8, 8, 3), x(1, 8, 8, 1))
        run(nn.Conv(4, (3, 3)), x(8, 3))
        run(nn.Conv(4, (3, 3), (2,)), x(2, 9, 8, 3))
        run(nn.Conv(4, (3, 3), feature_group_count=2), x(2, 9, 8, 3))
        run(nn.Conv(3, (3, 3), feature_group_count=2), x(2, 9, 8, 4))
        run(nn.Conv(4, (3, 3), padding="CAUSAL"), x(2, 9, 8, 3))
        run(nn.Conv(4, (3, 3), mask=x(3, 3)), x(2, 9, 8, 3))
        nn.max_pool(x(8, 3), (2, 2))
        nn.max_pool(x(2, 8, 8, 3), (2, 2), (2,))
    """,
    "norms": """
        run(nn.BatchNorm(False), x(2, 5, 3)), run(nn.BatchNorm(True, axis=1, use_bias=False), x(2, 5, 3))
        run(nn.LayerNorm(), x(2, 3, dtype="bfloat16")), run(nn.LayerNorm(feature_axes=(1, 2)), x(2, 5, 3))
        run(nn.RMSNorm(dtype=jnp.float16), x(2, 3)), run(nn.InstanceNorm(), x(2, 5, 3))
        run(nn.GroupNorm(2), x(2, 5, 6)), run(nn.GroupNorm(None, 3), x(2, 6))
        run(nn.WeightNorm(nn.Dense(3)), x(2, 5))[0], run(nn.SpectralNorm(nn.Dense(3)), x(2, 5), update_stats=True)[0]
        raises:
        again(nn.LayerNorm(), x(2, 3), x(2, 4))
        again(nn.BatchNorm(True), x(2, 3), x(2, 4))
        run(nn.GroupNorm(), x(2, 5, 48))
        run(nn.GroupNorm(None, 4), x(2, 6))
        run(nn.InstanceNorm(), x(3))
    """,
    "attention": """
        run(nn.MultiHeadDotProductAttention(2), x(3, 5, 8))
        run(nn.MultiHeadAttention(2, qkv_features=6, out_features=7, normalize_qk=True), x(5, 8), x(4, 3))
        run(nn.SelfAttention(2), x(3, 5, 8), nn.make_causal_mask(ints(3, 5)))
        run(nn.SelfAttention(2, attention_fn=lambda q, k, v, mask: q[..., :1]), x(3, 5, 8))
        m = nn.MultiHeadAttention(2, decode=True); m.apply(m.init(key, x(3, 5, 8)), x(3, 1, 8), mutable=["cache"])
        nn.combine_masks(nn.make_attention_mask(ints(3, 5), ints(3, 4)), None, x(1, 2, 5, 4), dtype=bool)
        nn.dot_product_attention(x(5, 2, 4), x(6, 2, 4), x(6, 2, 3), mask=x(5, 6))
        nn.dot_product_attention_weights(x(7, 5, 2, 4), x(7, 6, 2, 4))
        raises:
        run(nn.MultiHeadAttention(3), x(3, 5, 8))
        run(nn.MultiHeadAttention(2), x(3, 5, 8), x(4, 5, 8))
        run(nn.MultiHeadAttention(2), x(3, 5, 8), x(3, 5, 8), x(3, 4, 8))
        run(nn.MultiHeadAttention(2), x(3, 5, 8), mask=x(3, 5, 5))
        again(nn.MultiHeadAttention(2), x(3, 5, 8), x(3, 5, 6))
        m = nn.MultiHeadAttention(2, decode=True); m.apply(m.init(key, x(3, 5, 8)), x(3, 2, 8), mutable=["cache"])
        nn.combine_masks(x(3, 1, 5, 5), x(5, 5))
        nn.dot_product_attention(x(5, 2, 4), x(6, 2, 3), x(6, 2, 3))
    """,
    "recurrent": """
        c = nn.LSTMCell(4); run(c, c.initialize_carry(key, (2, 3)), x(2, 3))
        c = nn.GRUCell(4); run(c, c.initialize_carry(key, (3,)), x(3))
        run(nn.MGUCell(4), x(2, 4), x(2, 3)), run(nn.SimpleCell(4), x(2, 4), x(2, 3))
        run(nn.RNN(nn.OptimizedLSTMCell(4), return_carry=True), x(2, 7, 3))
        run(nn.RNN(nn.ConvLSTMCell(4, (3, 3)), time_major=True), x(7, 2, 5, 5, 3))
        run(nn.Bidirectional(nn.RNN(nn.GRUCell(4)), nn.RNN(nn.SimpleCell(5))), x(2, 7, 3))
        raises:
        run(nn.GRUCell(4), x(3, 4), x(2, 3))
        run(nn.LSTMCell(4), (x(2, 4), x(2, 5)), x(2, 3))
        run(nn.RNN(nn.GRUCell(4)), x(2, 7, 3), initial_carry=x(4))
    """,
}

MODULES = """
class Block(nn.Module):
    width: int
    act: object = nn.relu
    @nn.compact
    def __call__(self, a, train=False):
        a = nn.BatchNorm(not train)(nn.Dense(self.width)(a))
        self.sow("intermediates", "hidden", a)
        return self.helper(self.act(a)) * self.param("gain", nn.initializers.ones, (a.shape[-1],))
    def helper(self, a): return nn.Dense(self.width, name="last")(a)
class Pair(nn.Module):
    inner: nn.Module
    def setup(self):
        self.parts = [nn.Dense(n) for n in (3, 4)]
        self.named = {"a": nn.Sequential([nn.Dense(2)])}
    def __call__(self, a): return self.named["a"](self.encode(a))
    def encode(self, a): return self.parts[1](self.parts[0](self.inner(a)))
class Counter(nn.Module):
    @nn.compact
    def __call__(self, a):
        total = self.variable("stats", "total", jnp.zeros, a.shape[1:])
        if not self.is_initializing(): total.value += a.sum(0)
        return total.value
class Twice(nn.Module):
    @nn.compact
    def __call__(self, a, b):
        shared = nn.Dense(3)
        return shared(a), shared(b)
class Step(nn.Module):
    width: int
    @nn.compact
    def __call__(self, carry, _): return nn.Dense(self.width)(carry), carry.sum(-1)
class Wide(nn.Dense):
    extra: int = 2
    def __call__(self, a): return jnp.tile(super().__call__(a), self.extra)
class Inline(nn.Module):
    body: object
    @nn.compact
    def __call__(self, *arguments): return self.body(self, *arguments)
stack = partial(nn.scan, variable_axes={"params": 0}, split_rngs={"params": True})
ensemble = partial(nn.vmap, variable_axes={"params": 0}, split_rngs={"params": True})
class Point(struct.PyTreeNode):
    at: object
    label: str = struct.field(pytree_node=False, default="p")
"""

PROGRAMS = {
    "modules": """
        run(Block(4), x(2, 3))
        m = Block(4); m.apply(m.init(key, x(2, 3)), x(5, 3), True, mutable=["batch_stats", "intermediates"])
        run(Pair(Block(5)), x(2, 3))
        m = Pair(nn.Dense(5)); m.apply(m.init(key, x(2, 3)), x(3), method=m.encode)
        m = Pair(nn.Dense(5)); m.bind(m.init(key, x(2, 3))).parts[0](x(7, 5))
        m = Counter(); m.apply(m.init(key, x(2, 3)), x(7, 3), mutable="stats")
        run(Twice(), x(2, 4), x(5, 4)), run(Wide(3, extra=4), x(2, 5)), run(Block(4).clone(width=6), x(2, 3))
        d = nn.Dense(3); run(nn.Sequential([d, d]), x(3))
        nn.init(lambda m, a: m.encode(a), Pair(nn.Dense(5)))(key, x(3))
        raises:
        again(Block(4), x(2, 3), x(2, 5))
        Block(5).apply(Block(4).init(key, x(2, 3)), x(2, 3))
        run(Twice(), x(2, 4), x(2, 5))
        m = Counter(); m.apply(m.init(key, x(2, 3)), x(7, 4), mutable="stats")
        m = Pair(nn.Dense(5)); m.bind(m.init(key, x(2, 3))).parts[0](x(7, 6))
    """,
    "lifted": """
        m = stack(Step, length=6)(4); v = m.init(key, x(2, 4), None); v, m.apply(v, x(3, 4), None)
        m = ensemble(nn.Dense, in_axes=None, out_axes=1, axis_size=6)(4);
            m.init(key, x(2, 3)), again(m, x(2, 3), x(5, 3))
        s = nn.scan(nn.GRUCell, variable_broadcast="params", split_rngs={"params": False}, in_axes=1, out_axes=1);
            run(s(4), x(2, 4), x(2, 7, 3))
        run(Inline(lambda m, a: nn.remat(Block)(4)(a)), x(2, 3))
        run(Inline(lambda m, a: stack(lambda s, c, _: s(c, None), length=5)(Step(3), a, None)), x(2, 3))
        run(Inline(lambda m, a: ensemble(stack(Step, length=5), in_axes=(0, None))(3)(a, None)), x(2, 3))
        run(Inline(lambda m, a: nn.cond(a[0] > 0, lambda m: nn.Dense(2)(a), lambda m: nn.Dense(2, name="Dense_0")(a),
            m)), x(3))
        run(nn.remat_scan(nn.Dense, lengths=(2, 5))(3), x(3))
        raises:
        run(stack(Step, length=6)(5), x(2, 4), None)
        run(ensemble(Twice)(), x(2, 4), x(3, 4))
        again(ensemble(nn.Dense)(4), x(2, 3), x(5, 3))
    """,
    "trees": """
        jax.vmap(lambda p: p.replace(at=p.at.sum()))(Point(x(2, 3)))
        flat = traverse_util.flatten_dict(Block(4).init(key, x(3)), sep="/");
            flat["params/last/bias"], traverse_util.unflatten_dict(flat, "/")
        rest, params = flax.core.freeze(Block(4).init(key, x(3))).pop("params");
            rest, params.copy({"b": x(9)}).unfreeze()
        m = Block(4); jax.grad(lambda v: m.apply(v, x(2, 3)).sum())(m.init(key, x(3)))
        m = nn.Dense(4);
            jax.vmap(m.apply, (0, None))(jax.vmap(m.init, (0, None))(jax.random.split(key, 5), x(3)), x(2, 3))
        raises:
        m = nn.Dense(4); m.apply(jax.vmap(m.init, (0, None))(jax.random.split(key, 5), x(3)), x(2, 3))
    """,
}


@pytest.mark.parametrize("group", LAYERS)
def test_layers(group):
    need("flax")
    agree(HEADER, LAYERS[group])


@pytest.mark.parametrize("group", PROGRAMS)
def test_modules(group):
    need("flax")
    agree(HEADER + MODULES, PROGRAMS[group])
