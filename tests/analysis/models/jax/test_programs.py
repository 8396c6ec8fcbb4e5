"""Programs in the style of jax's tutorials. Each runs for real, and its slips are found where they raise."""

import textwrap
from pathlib import Path

import pytest

from tests.analysis.interpreter.marked import holds
from tests.analysis.oracle import compare
from tests.support import need

HEADER = """
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple
import chex, jax, jax.numpy as jnp, numpy as np, optax
from jax import lax, random
"""

# name: (the program, which ends with its result; edits after which it raises)
PROGRAMS = {
    "a perceptron": (
        """
        def layer(m, n, key):
            w_key, b_key = random.split(key)
            return 0.01 * random.normal(w_key, (n, m)), random.normal(b_key, (n,))
        sizes = [12, 8, 3]
        params = [layer(m, n, k) for m, n, k in zip(sizes[:-1], sizes[1:], random.split(random.PRNGKey(0), 3))]
        def predict(params, x):
            for w, b in params[:-1]:
                x = jnp.maximum(0, jnp.dot(w, x) + b)
            logits = jnp.dot(params[-1][0], x) + params[-1][1]
            return logits - jax.scipy.special.logsumexp(logits)
        batched = jax.vmap(predict, in_axes=(None, 0))
        def loss(params, x, y):
            return -jnp.mean(batched(params, x) * jnp.array(y[:, None] == jnp.arange(3), jnp.float32))
        @jax.jit
        def update(params, x, y):
            grads = jax.grad(loss)(params, x, y)
            return [(w - 0.1 * dw, b - 0.1 * db) for (w, b), (dw, db) in zip(params, grads)]
        for epoch in range(200):
            params = update(params, np.ones((5, 12)), np.zeros(5, int))
        params, batched(params, jnp.ones((7, 12)))
        """,
        [("(None, 0)", "(0, 0)"), ("-jnp.mean(", "-jnp.abs("), ("arange(3)", "arange(4)")],
    ),
    "a recurrent net under optax": (
        """
        class Params(NamedTuple):
            embed: jax.Array
            cell: dict
        keys = iter(random.split(random.key(0), 4))
        init = jax.nn.initializers.glorot_uniform()
        params = Params(init(next(keys), (11, 4)), {"w": init(next(keys), (10, 6)), "out": init(next(keys), (6, 11))})
        def run(params, tokens):
            def step(state, x):
                state = jnp.tanh(jnp.concatenate([state, x]) @ params.cell["w"])
                return state, state @ params.cell["out"]
            return lax.scan(step, jnp.zeros(6), params.embed[tokens])[1]
        def loss(params, batch):
            logits = jax.vmap(partial(run, params))(batch[:, :-1])
            return optax.softmax_cross_entropy_with_integer_labels(logits, batch[:, 1:]).mean(), logits
        tx = optax.chain(optax.clip_by_global_norm(1.0), optax.sgd(0.1, momentum=0.9))
        def train(carry, batch):
            params, state = carry
            (value, logits), grads = jax.value_and_grad(loss, has_aux=True)(params, batch)
            updates, state = tx.update(grads, state, params)
            return (optax.apply_updates(params, updates), state), (value, logits)
        (params, _), history = lax.scan(train, (params, tx.init(params)), jnp.zeros((2, 3, 8), int))
        params.embed, params.cell["w"], history
        """,
        [("batch[:, 1:]", "batch"), (", has_aux=True", ""), ("return state, state @", "return state[:5], state @")],
    ),
    "attention with a cache": (
        """
        @jax.tree_util.register_dataclass
        @dataclass
        class Cache:
            keys: jax.Array
            at: int
            heads: int = field(default=2, metadata=dict(static=True))
        @partial(jax.jit, static_argnames="steps")
        def decode(x, cache, steps):
            def body(n, carry):
                x, cache = carry
                q = x.reshape(x.shape[0], 1, cache.heads, -1)
                keys = lax.dynamic_update_slice(cache.keys, q, (0, cache.at, 0, 0))
                scores = jnp.einsum("bqhd,bkhd->bhqk", q, keys) / jnp.sqrt(q.shape[-1])
                scores = jnp.where(jnp.arange(steps) <= n, scores, -1e9)
                mixed = jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores), keys)
                return mixed.reshape(x.shape), Cache(keys, cache.at + 1)
            return lax.fori_loop(0, steps, body, (x, cache))
        x, cache = decode(jnp.ones((3, 8), jnp.bfloat16), Cache(jnp.zeros((3, 5, 2, 4), jnp.bfloat16), 0), 5)
        x, cache.keys, cache.at
        """,
        [("jnp.sqrt(q", "np.sqrt(q"), ("0), 5)", "0), 6)"), ("mixed.reshape(x.shape)", "mixed")],
    ),
    "registered classes": (
        """
        @jax.tree_util.register_pytree_node_class
        class Linear:
            def __init__(self, w, name):
                self.w, self.name = w, name
            def tree_flatten(self):
                return (self.w,), self.name
            @classmethod
            def tree_unflatten(cls, name, children):
                return cls(*children, name)
            @jax.jit
            def __call__(self, x):
                return x @ self.w
        @chex.dataclass(frozen=True)
        class State:
            layer: Linear
            x: chex.Array
        states = jax.vmap(lambda k: State(layer=Linear(random.normal(k, (3, 2)), "a"), x=jnp.ones(3)))(
            random.split(random.key(0), 4)
        )
        first = jax.tree.map(lambda a: a[0], states).replace(x=jnp.ones((5, 3)))
        jax.vmap(lambda s: s.layer(s.x))(states), jax.grad(lambda s: s.layer(s.x).sum())(first).layer.w
        """,
        [("x=jnp.ones(3)", "x=jnp.ones(2)"), ("a[0]", "a[:, 0, None].T")],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_is_followed_and_its_slips_are_found(name):
    need("optax"), need("chex")
    source, edits = PROGRAMS[name]
    program = textwrap.dedent(source)
    outcome = compare(HEADER, [program, *[program.replace(*edit) for edit in edits]])
    assert [entry[1] for entry in outcome.wrong + outcome.missed + outcome.unknown + outcome.warned] == []
    assert (len(outcome.known), len(outcome.caught)) == (1, len(edits))


@pytest.mark.parametrize(
    "switch",
    [
        'jax.config.update("jax_enable_x64", True)',
        'from jax import config; config.update("jax_enable_x64", True)',
        'import os; os.environ["JAX_ENABLE_X64"] = "True"',
    ],
)
def test_64_bits_can_be_turned_on(switch, tmp_path):
    holds(
        tmp_path,
        f"""
        import jax, jax.numpy as jnp
        from tftypes import reveal_shape
        {switch}
        reveal_shape((jnp.ones(2), jnp.arange(2), jnp.ones(2, "f4") * 2.0))  # is (float64[2], int64[2], float32[2])
        """,
    )


def test_chex_tells_what_an_array_is(tmp_path):
    holds(
        tmp_path,
        """
        import chex, jax.numpy as jnp
        from tftypes import reveal_shape
        x, y = jnp.asarray(np.load("x.npy"), "float32"), jnp.asarray(np.load("y.npy"), "int32")
        chex.assert_shape(x, (None, 3))
        chex.assert_equal_shape([x, y])
        reveal_shape(y)  # is int32[?, 3]
        x @ jnp.ones(4)  # err
        """,
    )


def test_losses_warn_of_what_broadcasts(tmp_path):
    holds(
        tmp_path,
        """
        import optax, jax.numpy as jnp
        optax.sigmoid_binary_cross_entropy(jnp.ones((4, 1)), jnp.ones(4))  # warn tensor-broadcast
        optax.huber_loss(jnp.ones((4, 1)), jnp.ones(4))  # warn tensor-broadcast
        optax.softmax_cross_entropy_with_integer_labels(jnp.ones((4, 1)), jnp.ones(4, int))  # warn tensor-softmax
        """,
    )


def test_what_is_unknown_passes_through_the_transformations(tmp_path):
    holds(
        tmp_path,
        """
        import jax, jax.numpy as jnp, pickle
        from tftypes import reveal_shape
        params, key = pickle.load(open("saved", "rb"))
        def step(carry, x):
            return (carry[0], carry[1] + x), jax.random.normal(key, (2,))
        (params, total), noise = jax.lax.scan(step, (params, jnp.zeros(3)), jnp.ones((5, 3)))
        reveal_shape((total, noise))  # is (float32[3], float32[5, 2])
        reveal_shape(jax.vmap(lambda p, x: x.T)(params, jnp.ones((5, 3, 2))))  # is float32[5, 2, 3]
        reveal_shape(jax.value_and_grad(lambda p: p["loss"])(params)[0])  # is ?[]
        first, second = jax.random.split(key)
        reveal_shape(jax.random.uniform(first, (4,)))  # is float32[4]
        """,
    )


def test_the_example_libraries_are_followed(tmp_path):
    holds(
        tmp_path,
        """
        import jax, jax.numpy as jnp
        from jax.example_libraries import optimizers, stax
        from tftypes import reveal_shape
        layers = stax.Conv(4, (3, 3)), stax.BatchNorm(), stax.Relu, stax.MaxPool((2, 2), (2, 2)), stax.Flatten
        init, apply = stax.serial(*layers, stax.Dense(5), stax.LogSoftmax)
        shape, params = init(jax.random.PRNGKey(0), (-1, 8, 8, 1))
        start, update, current = optimizers.momentum(0.1, 0.9)
        x = jnp.ones((2, 8, 8, 1))
        state = update(0, jax.grad(lambda p: apply(p, x).sum())(params), start(params))
        reveal_shape(apply(current(state), x))  # is float32[2, 5]
        apply(params, jnp.ones((2, 10, 10, 1)))  # err
        """,
        [Path(need("jax").__file__).parents[1]],
    )
