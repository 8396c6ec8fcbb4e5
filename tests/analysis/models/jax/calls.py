"""Calls of jax's rows, a line each. Those under `WRONG` raise, and the others do not."""

# ruff: noqa: E501 (a case is one line)

HEADER = """
import functools, dataclasses, collections, operator
import numpy as np, jax, jax.numpy as jnp, optax, chex, einops
from jax import lax, nn, random, tree, tree_util, vmap, grad, jit
from jax.scipy import linalg, signal, special, stats
def f(*shape): return vague(jnp.asarray(np.ones(shape, "float32")))
def i(*shape): return vague(jnp.asarray(np.zeros(shape, "int32")))
def h(*shape): return vague(jnp.asarray(np.ones(shape, jnp.bfloat16)))
def eye(n): return vague(jnp.asarray(np.eye(n, dtype="float32")))
key, raw = random.key(0), random.PRNGKey(0)
Pair = collections.namedtuple("Pair", "a b")
NHWC = ("NHWC", "HWIO", "NHWC")
"""

RIGHT = {
    "numpy": """
        jnp.zeros((2, 3)), jnp.ones(2, int), jnp.arange(3), jnp.arange(3.0), jnp.zeros(2, jnp.float64)
        jnp.asarray(np.ones((2, 3))), np.ones(3) + f(2, 3), f(2, 3) @ np.ones(3), np.asarray(f(2)), np.mean(f(2))
        x = np.ones(3, int); x += jnp.ones((2, 3)); x, nn.relu(i(2)), nn.relu6(i(2)), nn.hard_tanh(i(2))
        isinstance(jnp.float32, type), isinstance(jnp.float32, jnp.dtype), jnp.int8.__name__, jnp.split(f(5), [2, 2, 5])
        jnp.float32(2), jnp.int8([1, 2]), jnp.bfloat16(f(2)), f(2).astype(bool), jnp.float32.dtype
        f(2).dtype == jnp.float32, jnp.float32 == f(2).dtype, h(2).dtype in (jnp.float16, jnp.bfloat16)
        jnp.issubdtype(h(1).dtype, jnp.floating), jnp.issubdtype(i(1).dtype, jnp.inexact), isinstance(f(1), jnp.ndarray)
        jnp.result_type(h(1), 2.0), jnp.promote_types(jnp.int8, jnp.uint8), jnp.result_type(float)
        jnp.where(i(2) > 0, h(2), jnp.finfo(jnp.bfloat16).min), jnp.finfo(jnp.float32).eps * f(2), jnp.iinfo(jnp.int32).max
        jnp.dot(h(2, 3), h(3), preferred_element_type=jnp.float32), jnp.matmul(f(2, 3), f(3, 4), precision="highest")
        jnp.einsum("...ij,jk->...ik", f(5, 2, 3), f(3, 4), optimize=True, precision=lax.Precision.HIGHEST)
        jnp.nonzero(f(2, 3), size=4), jnp.where(f(5) > 0, size=2), jnp.argwhere(f(2, 3), size=4)
        jnp.unique(i(6), size=3, return_inverse=True, return_counts=True), jnp.bincount(i(5), length=7)
        jnp.repeat(f(2, 3), i(2) + 2, 0, total_repeat_length=4), jnp.take(f(4, 3), i(2, 2), axis=0, mode="clip")
        jnp.sort(jnp.array([1, 3, 2]), descending=True), f(2, 3).sort(0), jnp.clip(f(3), max=1), f(3).clip(0, 1)
        jnp.ones(jnp.prod(jnp.array((2, 3)))), jnp.cumsum(i(3).astype("int8")), jnp.sum(f(2, 3), where=None)
        f(2, 3).view(jnp.int32), f(2, 3).view("uint8"), f(2).block_until_ready(), round(f(2))
        jnp.r_[f(2), 1], jnp.c_[f(2), f(2)], jnp.mgrid[:2, :3], jnp.zeros_like(h(2), shape=(3, 1))
        f(3)[7], f(4, 3)[i(2), :, None], f(4, 3)[i()], jnp.take_along_axis(f(4, 3), i(4, 1), -1, mode="clip")
        f(4, 3).at[0].set(1), f(4, 3).at[:, i(2)].add(f(4, 2)), f(4, 3).at[9, 1:].get(), i(3).at[0].divide(2)
        h(4, 3).at[1:3].multiply(h(3)), f(4).at[i(2)].max(0.0, mode="drop"), f(2).at[0].apply(jnp.sin)
        jnp.linalg.eigh(eye(3)), jnp.linalg.norm(f(2, 3), axis=1), jnp.linalg.eigvals(eye(2)), jnp.fft.rfft(f(2, 8))
        jnp.vectorize(jnp.dot, signature="(n,m),(m)->(n)")(f(5, 2, 3), f(3)), jnp.vectorize(jnp.add)(f(2, 1), f(3))
        einops.rearrange(f(2, 6), "b (h d) -> b h d", h=2).at[0].set(0), einops.reduce(f(2, 6), "b c -> b", "mean")
    """,
    "weak types": """
        h(2) * 2.0, h(2) * jnp.array(2.0), h(2) * jnp.array([2.0]), h(2) * jnp.float32(2), h(2) * np.float32(2)
        h(2) / jnp.sqrt(4), h(2) / jnp.sqrt(4.0), h(2) / np.sqrt(4), h(2) * jnp.full(2, 1.0), h(2) * (i(2) * 0.5)
        h(2) * jnp.where(i(2) > 0, 1.0, 0.0), h(2) + i(2), h(2) * (i(2) / 2), h(2) * jnp.exp(i(2)), h(2) + f(2)
        h(2) + jnp.zeros_like(jnp.array(1.0)), h(2) + jnp.zeros((), jnp.array(1.0).dtype), h(2) + jnp.arange(2.0)
        h(2) + jnp.linspace(0.0, 1.0, 2), h(2) + jnp.array(1.0).astype(float), h(2) + jnp.array([1.0, jnp.array(1.0)])
        i(2).astype("uint8") + 1, i(2).astype("uint8") + i(2).astype("int8"), i(2).astype(bool) + 1, h(2) * 1j
        h(2) + f(2).astype("float16"), jnp.uint32(1) + jnp.int32(1), jit(lambda s: s * h(2))(2.0)
    """,
    "random": """
        key, raw, random.split(key), random.split(raw, 3), random.split(key, (2, 3)), random.fold_in(raw, 1)
        a, b, *c = random.split(raw, 4); random.normal(a, (2, 3)), random.uniform(c[1], (2,), jnp.bfloat16), b
        random.key_data(random.split(key)), random.wrap_key_data(raw), random.clone(key), random.bits(key, (2,))
        random.randint(key, (2, 3), 0, i(3) + 5), random.bernoulli(key, f(2)), random.bernoulli(key, shape=(3,))
        random.truncated_normal(key, -1, f(3)), random.gumbel(key, shape=(2,)), random.rademacher(key, (2,))
        random.categorical(key, f(4, 3)), random.categorical(key, f(4, 3), 0, (5, 3)), random.lognormal(key, f(2))
        random.permutation(key, 5), random.permutation(key, f(4, 3)), random.choice(key, f(4, 3), (2,), False)
        random.choice(key, 4, p=f(4) / 4), random.multivariate_normal(key, f(2), eye(2), (5,))
        jax.eval_shape(lambda: (random.dirichlet(key, f(3), (2,)), random.beta(key, f(2), 1), random.poisson(key, f(3))))
        jax.eval_shape(lambda: (random.orthogonal(key, 2, (3,)), random.ball(key, 2), random.t(key, 3, (2,))))
        vmap(lambda k: random.normal(k, (2,)))(random.split(raw, 3)), vmap(random.key)(i(3))
    """,
    "nn": """
        nn.relu(h(2)), nn.gelu(f(2), False), nn.sigmoid(f(2)), nn.leaky_relu(h(2)), nn.elu(f(2)), nn.squareplus(f(2))
        nn.softmax(f(2, 3), 0), nn.log_softmax(h(2, 3), where=f(3) > 0), nn.standardize(f(2, 3)), nn.glu(f(2, 6))
        nn.one_hot(i(4), 3), nn.one_hot(i(4, 2), 3, dtype=int, axis=0), nn.logsumexp(f(2, 3), 1, keepdims=True)
        nn.dot_product_attention(f(2, 5, 4, 3), f(2, 6, 2, 3), f(2, 6, 2, 3), mask=f(1, 1, 5, 6) > 0)
        nn.initializers.zeros(key, (2, 3)), nn.initializers.he_normal()(key, (2, 3), jnp.bfloat16)
        nn.initializers.normal(0.1, jnp.float16)(key, (2,)), nn.initializers.constant(1)(key, (2,))
    """,
    "lax": """
        lax.add(f(2, 1), f(1, 3)), lax.mul(f(2), 2.0), lax.rsqrt(h(2)), lax.lt(i(2), 1), lax.pow(f(2), 2), lax.abs(i(2))
        lax.select(f(2) > 0, f(2), f(2)), lax.clamp(0.0, f(2), 1.0), lax.stop_gradient({"a": f(2)})["a"]
        lax.convert_element_type(f(2), jnp.int8), lax.bitcast_convert_type(f(2), "uint8"), lax.complex(f(2), f(2))
        lax.iota(int, 3), lax.broadcasted_iota("int32", (2, 3), 1), lax.broadcast(f(2), (3,)), lax.full((2,), 1.0)
        lax.broadcast_in_dim(f(3, 1), (2, 3, 4), (1, 2)), lax.reshape(f(2, 3), (6,)), lax.collapse(f(2, 3, 4), 1)
        lax.transpose(f(2, 3), permutation=(1, 0)), lax.rev(f(2), (0,)), lax.squeeze(f(1, 2), (0,))
        lax.dot_general(f(5, 2, 3), f(3, 5, 4), (((2,), (0,)), ((0,), (1,)))), lax.dot(f(2, 3), f(3))
        lax.concatenate([f(2, 3), f(1, 3)], 0), lax.cumsum(f(2, 3), 1), lax.argmax(f(2, 3), 1, "int32")
        lax.top_k(f(2, 5), 3), lax.sort((f(3), i(3))), lax.reduce(f(2, 3), 0.0, lax.add, (1,)), lax.split(f(5), (2, 3))
        lax.dynamic_slice(f(4, 5), (i(), 1), (2, 3)), lax.dynamic_slice_in_dim(f(4, 5), i(), 2, 1)
        lax.dynamic_update_slice(f(4, 5), f(1, 5), (i(), 0)), lax.dynamic_update_index_in_dim(f(4, 5), f(4), 1, 1)
        lax.slice(f(4, 5), (1, 0), (3, 5), (1, 2)), lax.slice_in_dim(f(4, 5), 1, -1, axis=1), lax.index_in_dim(f(4), 1)
        lax.pad(f(2, 3), 0.0, [(1, 2, 0), (-1, 0, 2)]), jax.ops.segment_sum(f(4, 3), i(4), 2)
        lax.conv_general_dilated(f(2, 9, 8, 4), f(3, 2, 2, 6), (2, 1), "VALID", None, (2, 1), NHWC, 2)
        lax.conv(f(2, 3, 9), f(4, 3, 2), (2,), "SAME"), lax.conv(f(2, 3, 2), f(4, 3, 5), (1,), "VALID")
        n = lax.conv_dimension_numbers((1, 5, 5, 2), (3, 3, 2, 4), NHWC); lax.conv_general_dilated(f(1, 5, 5, 2), f(3, 3, 2, 4), (1, 1), [(2, 2), (0, 1)], (2, 1), None, n)
        lax.conv_transpose(f(1, 4, 5, 2), f(3, 2, 2, 6), (2, 3), "VALID"), lax.conv_transpose(f(1, 4, 2), f(3, 6, 2), (2,), "SAME", transpose_kernel=True)
        lax.conv_general_dilated_patches(f(1, 6, 6, 3), (2, 3), (2, 1), "VALID", dimension_numbers=NHWC)
        lax.approx_max_k(f(2, 5), 3), lax.ragged_dot(f(4, 3), f(2, 3, 5), i(2) + 2), lax.stack([f(2), f(2)]), lax.tile(f(2), (3,))
        jnp.ones(lax.conv_general_shape_tuple((2, 9, 8, 4), (3, 2, 4, 6), (2, 1), "VALID", NHWC)), lax.padtype_to_pads((7, 8), (3, 2), (2, 3), "SAME")
        jnp.ones(lax.conv_transpose_shape_tuple((2, 9, 8, 4), (3, 2, 4, 6), (2, 1), "VALID", NHWC)), lax.padtype_to_pads((7,), (4,), (1,), "SAME_LOWER")
        lax.reduce_window(f(2, 7, 7, 3), -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "SAME")
        vmap(lambda x: (lax.psum(x, "b"), lax.pmean(x, "b"), lax.all_gather(x, "b"), jnp.ones(lax.psum(1, "b"))), axis_name="b")(f(3, 2))
        vmap(lambda x: (lax.all_gather(x, "b", tiled=True), lax.axis_index("b"), lax.pmax(x, "b")), axis_name="b")(f(3, 2))
    """,
    "loops": """
        lax.scan(lambda c, x: (c + x, (c.sum(), x)), f(3), f(5, 3))
        lax.scan(lambda c, x: (c + x["a"], None), 0, {"a": h(5)}), lax.scan(lambda c, _: (c + 1, c), 0, length=4)
        lax.scan(lambda c, x: (Pair(c.a @ x, c.b + 1), 1.0), Pair(f(2), 0), f(4, 2, 2), reverse=True)
        lax.cond(f() > 0, lambda x: (x, 1), lambda x: (-x, i()), f(2)), lax.cond(True, lambda: 1.0, lambda: f())
        d = {"a": f(2)}; lax.cond(True, lambda d: d.pop("a"), lambda d: d["a"], d), jit(lambda d: d.pop("a"))(d), d["a"]
        lax.switch(i(), [jnp.sin, jnp.cos, lambda x: x * 2], f(2, 3))
        lax.while_loop(lambda c: c[0] < 3, lambda c: (c[0] + 1, c[1] * 2), (0, f(2)))
        lax.fori_loop(0, 3, lambda n, c: c.at[n].set(n), f(3)), lax.fori_loop(0, 3, lambda n, c: c + f(3)[n], 0)
        lax.map(lambda x: x.sum(0), f(4, 2, 3)), lax.associative_scan(jnp.matmul, f(4, 2, 2))
        lax.associative_scan(lambda a, b: (a[0] * b[0], b[0] * a[1] + b[1]), (f(2, 4, 3), f(2, 4, 3)), axis=1)
    """,
    "transformations": """
        jit(lambda x, n: jnp.ones(n) * x.ndim, static_argnums=1)(2.0, 3), jit(lambda x: x.at[0].set(0))(np.ones(2))
        functools.partial(jit, static_argnames=["n"])(lambda x, n: x.reshape(n, -1))(f(6), 2), jit(lambda: 1)()
        n = jnp.array(2); jit(lambda m: jnp.ones(n) * m)(n), jnp.ones(jit(lambda m: m + 1)(2)).ndim, jax.disable_jit()(jit(jnp.ones))(2).ndim
        jit(lambda n: (lax.dynamic_slice(f(4), (n,), (2,)), jnp.unravel_index(3, (n, n)), jnp.roll(f(3), n), f(3)[n], jnp.linspace(0, n, 3)))(2)
        vmap(jnp.dot, (None, 1), 1)(f(2, 3), f(3, 5)), vmap(vmap(jnp.outer))(f(4, 5, 2), f(4, 5, 3))
        vmap(lambda d: d["a"] + d["b"], ({"a": 0, "b": None},))({"a": f(4, 2), "b": f(2)}), vmap(lambda x: 1.0)(f(2))
        vmap(lambda x, y: (x, y), [-1, None], (-1, None))(f(2, 3), f(4)), vmap(lambda: f(2), axis_size=3)()
        vmap(lambda x, *, y: x + y)(f(3, 2), y=f(3)), jax.pmap(lambda x, n: x * f(n), static_broadcasted_argnums=1)(f(1), 2)
        grad(lambda p, x: (p["w"] @ x).sum())({"w": f(2, 3)}, f(3))["w"], grad(jnp.sin)(1.0), grad(jnp.vdot, (0, 1))(f(2), h(2))
        jax.value_and_grad(lambda x: (x.sum(), x), has_aux=True)(f(2)), vmap(grad(lambda w, x: w @ x), (None, 0))(f(3), f(5, 3))
        jax.jacfwd(lambda x: f(4, 3) @ x)(f(3)), jax.jacrev(jnp.outer, 1)(f(2), f(3)), jax.hessian(jnp.sum)(f(2, 3))
        jax.jvp(jnp.sum, (f(2),), (f(2),)), jax.vjp(jnp.dot, f(2, 3), f(3))[1](f(2)), jax.linearize(jnp.sum, f(2))[1](f(2))
        g = jax.custom_vjp(lambda x: x.sum()); g.defvjp(lambda x: (g(x), x), lambda r, t: (r,)); grad(jax.checkpoint(g))(f(2))
        s = jax.eval_shape(jnp.dot, jax.ShapeDtypeStruct((2, 3), "float32"), f(3)); jnp.zeros(s.shape, s.dtype)
        jax.device_put(np.ones(2)), jax.device_get([f(2)]), jax.block_until_ready(f(2)), jax.named_scope("a")(jnp.sum)(f(2))
        m = jax.make_mesh((1,), ("d",)); jax.device_put(f(2), jax.sharding.NamedSharding(m, jax.sharding.PartitionSpec()))
        jax.pure_callback(np.sin, jax.ShapeDtypeStruct((2,), "float32"), f(2)), jax.enable_x64()(jnp.ones)(2), jnp.ones(2)
    """,
    "trees": """
        tree.map(lambda a, b: a @ b, [f(2, 3), (None, Pair(f(1, 3), f(3)))], [f(3), (None, Pair(f(3), f(3)))])
        tree.leaves({"b": f(1), "a": [f(2), None]}), tree.leaves(collections.OrderedDict(b=f(1), a=f(2)))
        leaves, form = tree.flatten([f(2), (f(3),)]); tree.unflatten(form, leaves[::-1]), form.num_leaves
        tree.map(lambda *xs: jnp.stack(xs), *[(f(2), i())] * 3), tree.map(jnp.ones, [(2, 3)], is_leaf=lambda x: isinstance(x, tuple))
        tree.reduce(operator.add, [f(2, 1), f(3)]), tree_util.tree_map_with_path(lambda p, x: jnp.ones(p[0].idx + 1), [1, 2])
        tree.transpose(tree.structure([0, 0]), None, [(f(1), f(2)), (f(3), f(4))]), tree.leaves(tree_util.Partial(jnp.add, f(2)))
        from jax.flatten_util import ravel_pytree; v, back = ravel_pytree((f(2, 3), f(4))); v, back(v * 2)
    """,
    "scipy": """
        special.expit(f(2)), special.xlogy(f(2, 1), f(3)), special.logsumexp(f(2, 3), 0), stats.norm.logpdf(f(3), scale=f(2, 1))
        stats.multivariate_normal.logpdf(f(5, 2), f(2), eye(2)), linalg.cho_solve(linalg.cho_factor(eye(2)), f(2, 3))
        linalg.solve_triangular(eye(2), f(2), lower=True), linalg.block_diag(f(2, 3), f(2)), signal.convolve(f(5), f(2), "valid")
        linalg.lu_solve(linalg.lu_factor(eye(2)), f(2)), linalg.qr(f(3, 2)), linalg.svd(f(3, 2), False), linalg.eigh(eye(2))
        from jax.experimental.ode import odeint; jax.eval_shape(lambda: odeint(lambda y, t, a: a * y, f(2), f(5), 2.0))
        jax.image.resize(i(4, 4, 3), (8, 2, 3), "bilinear"), jax.image.resize(i(4), (8,), "nearest")
        jax.scipy.ndimage.map_coordinates(f(4, 4), [f(3), f(3)], 1)
    """,
    "optax and chex": """
        optax.softmax_cross_entropy(f(4, 3), f(4, 3)), optax.softmax_cross_entropy_with_integer_labels(f(4, 5, 3), i(4, 5))
        optax.l2_loss(f(4), f(4)), optax.losses.huber_loss(f(4, 2), f(2)), optax.sigmoid_binary_cross_entropy(h(4), i(4))
        optax.cosine_distance(f(4, 3), f(3)), optax.kl_divergence(f(4, 3), f(4, 3)), optax.smooth_labels(f(4, 3), 0.1)
        optax.hinge_loss(f(4), i(4)), optax.global_norm([f(2), f(3)]), optax.incremental_update([f(2)], [f(2)], 0.1)
        jax.eval_shape(lambda: (optax.ntxent(f(4, 3), i(4)), optax.ctc_loss(f(2, 5, 3), f(2, 5), i(2, 4), f(2, 4))))
        tx, p = optax.chain(optax.clip(1), optax.sgd(optax.linear_schedule(1, 0, 9))), [f(2)]; optax.apply_updates(p, tx.update(p, tx.init(p))[0])
        tx = optax.MultiSteps(optax.sgd(0.1), 2); tx.update([f(2)], tx.init([f(2)]))[0], optax.tree.add([f(2)], optax.tree.scale(2, [f(3, 1)]))
        x = f(2, 3); chex.assert_shape([x, x], (None, 3)); chex.assert_shape(x, [..., {3, 4}]); chex.assert_rank([x, 1], [{1, 2}, 0]); x
        x = f(2, 3); chex.assert_equal_shape([x, f(2, 4)], dims=0); chex.assert_type(x, float); chex.assert_axis_dimension(x, -1, 3); x
    """,
}

WRONG = """
    f(2, 3) + f(2)
    f(4, 3).at[0].set(f(4))
    f(4, 3).at[0].set(f(2, 3))
    f(4, 3).at[0, 0, 0].add(1)
    f(4)[f(2)]
    jnp.split(f(2, 3), [48, 54])
    jnp.split(f(5), [3, 1])
    lax.conv_general_dilated(f(1, 1, 4), f(1, 1, 2), (1,), "SAME", (2,))
    jnp.take(f(4), f(2))
    jnp.vectorize(jnp.dot, signature="(n,m),(m)->(n)")(f(2, 3), f(4))
    random.normal(random.split(key), (2,))
    random.split(random.split(raw))
    random.normal(raw[0])
    random.uniform(key, (2,), maxval=f(3))
    random.categorical(key, f(4, 3), shape=(3,))
    random.choice(key, 4, p=f(3))
    random.choice(key, 4, (5,), replace=False)
    random.multivariate_normal(key, f(3), eye(2))
    nn.softmax(f(2), 1)
    nn.glu(f(3))
    nn.softmax(f())
    jnp.sum(f(), -1)
    nn.dot_product_attention(f(2, 5, 4, 3), f(2, 6, 4, 2), f(2, 6, 4, 2))
    nn.dot_product_attention(f(2, 5, 4, 3), f(2, 6, 3, 3), f(2, 6, 3, 3))
    lax.add(f(2), i(2))
    lax.add(f(2, 3), f(3))
    lax.select(f(2) > 0, f(2), f())
    lax.dot_general(f(2, 3), f(4, 2), (((1,), (0,)), ((), ())))
    lax.top_k(f(3), 4)
    lax.dynamic_slice(f(4, 5), (0,), (2,))
    lax.dynamic_slice(f(4, 5), (0, 0), (5, 1))
    lax.dynamic_update_slice(f(4, 5), f(5), (0, 0))
    lax.dynamic_update_slice(f(4), h(2), (0,))
    lax.slice(f(4), (0,), (5,))
    lax.conv(f(2, 9, 9, 3), f(3, 3, 3, 4), (1, 1), "SAME")
    lax.conv(f(2, 3, 9), h(4, 3, 2), (1,), "SAME")
    lax.conv_general_dilated(f(9, 9, 3), f(3, 3, 3, 4), (1, 1), "SAME", dimension_numbers=NHWC)
    lax.reduce_window(f(2, 7, 7, 3), 0.0, lax.add, (2, 2), (2, 2), "VALID")
    jax.ops.segment_sum(f(4, 3), i(5), 2)
    lax.scan(lambda c, x: (c + x, None), 0.0, f(5, 3))
    lax.scan(lambda c, x: (c + x, None), i(), f(5))
    lax.scan(lambda c, x: c + x, f(3), f(5, 3))
    lax.scan(lambda c, x: ([c[0]], x), (f(3),), f(5))
    lax.scan(lambda c, x: (c, x), 0, (f(5), f(4)))
    lax.scan(lambda c, x: (c, x), 0, f(5), length=4)
    lax.cond(True, lambda x: x, lambda x: x[0], f(2))
    lax.cond(True, lambda: 0, lambda: f())
    lax.cond(f(2) > 0, lambda: 0, lambda: 1)
    lax.switch(0, [jnp.sin, jnp.sum], f(2))
    lax.while_loop(lambda c: c < 0, lambda c: c, f(2))
    lax.fori_loop(0, 3, lambda n, c: jnp.append(c, 1.0), f(2))
    jit(lambda n: jnp.ones((2, n + 1)))(2)
    jit(lambda x, n: x.reshape(n, -1))(f(6), n=2)
    jit(lambda n: jnp.arange(n))(2)
    jit(lambda n: random.split(key, n))(2)
    lax.fori_loop(0, 2, lambda n, c: c + f(4)[n : n + 2], f(2))
    lax.scan(lambda c, n: (c, f(4).at[:n].set(0)), 0, i(3))
    vmap(jnp.add)(f(2), f(3))
    vmap(jnp.add)(f(2), 1.0)
    vmap(jnp.add, (0,))(f(2), f(2))
    vmap(jnp.sin, 1)(f(2))
    vmap(jnp.sin, out_axes=2)(f(2))
    vmap(jnp.dot)(f(4, 3), f(4, 2))
    grad(jnp.sin)(f(1))
    grad(jnp.sum)(i(2))
    grad(lambda x: (x.sum(), x))(f(2))
    grad(jnp.sum, has_aux=True)(f(2))
    jax.jvp(jnp.sin, (f(2),), (f(3),))
    jax.vjp(jnp.sin, f(2))[1](1.0)
    tree.map(jnp.add, {"a": f(2)}, {"b": f(2)})
    tree.unflatten(tree.structure([0, 0]), [1])
    jax.image.resize(f(4, 4, 3), (8, 8), "nearest")
    optax.softmax_cross_entropy(f(4, 3), i(4))
    optax.softmax_cross_entropy_with_integer_labels(f(4, 3), i(4, 3))
    optax.softmax_cross_entropy_with_integer_labels(f(4, 3), i(5))
    optax.softmax_cross_entropy_with_integer_labels(f(4, 3), f(4))
    optax.l2_loss(f(4, 1), f(4))
    optax.apply_updates([f(2)], [f(3)])
    chex.assert_shape(f(2, 3), (3, None))
    chex.assert_rank(f(2, 3), 1)
    chex.assert_equal_shape([f(2), f(3)])
    chex.assert_type(f(2), int)
    chex.assert_trees_all_equal_shapes([f(2)], [f(3)])
"""


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]
