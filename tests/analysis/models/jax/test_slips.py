"""The usual slips of those who are new to jax, each beside the correct code that looks most like it."""

import pytest

from tests.analysis.interpreter.marked import holds, write
from tests.analysis.oracle import compare
from tests.support import need

HEADER = """
import jax, jax.numpy as jnp, numpy as np, equinox as eqx, flax.linen as nn
from flax import nnx
from jax import jit, lax, vmap
key, x, y = jax.random.key(0), jnp.ones((6, 4)), jnp.arange(6)
"""

# name: (what raises, what runs)
KINDS = {
    "a size that depends on traced elements": (
        [
            "jit(lambda x: x[x > 0])(x)",
            "jit(lambda batch: batch['x'][batch['y'] != -100])({'x': x, 'y': y})",
            "jit(lambda x: x.at[x[:, 0] > 0].set(0.0))(x)",
            "lax.scan(lambda total, row: (total + row[row > 0].sum(), None), 0.0, x)[0]",
            "nnx.jit(lambda x, mask: x[mask])(x, y > 2)",
            "nnx.jit(lambda x, n: x[:n])(x, 2)",
            "eqx.filter_jit(lambda x: x[x > 0])(x)",
            "jit(lambda y: jnp.where(y > 2))(y)",
            "jit(jnp.nonzero)(y)",
            "jit(jnp.unique)(y)",
            "jit(jnp.bincount)(y)",
        ],
        [
            "jit(lambda x: x[np.arange(6) > 2])(x)",
            "mask = y > 2; jit(lambda x: x[mask])(x)",
            "x[jit(lambda y: y > 2)(y)].sum()",
            "jax.grad(lambda x: x[x > 0].sum())(x)",
            "jit(lambda x: jnp.where(x > 0, x, 0))(x)",
            "jit(lambda y: jnp.where(y > 2, size=3))(y)",
            "jit(lambda y: jnp.unique(y, size=3))(y)",
            "jit(lambda y: jnp.bincount(y, length=3))(y)",
            "eqx.filter_jit(lambda x, n: x[:n])(x, 2)",
            "nnx.jit(lambda x, n: x[:n], static_argnums=1)(x, 2)",
        ],
    ),
    "arguments that are not gathered": (
        [f"{m}.{call}" for m in ("np", "jnp") for call in ("zeros(3, 4)", "concatenate(x, x)", "stack(x, x)")]
        + ["x.view(4, 6)", "x.view(-1)"],
        ["np.zeros(3, int)", "jnp.ones(3, 'f2')", "jnp.concatenate(x, 0)", "x.view(jnp.int32)"],
    ),
    "an initialiser that counts inputs and outputs": (
        [
            "nn.initializers.he_normal()(key, (4,))",
            "nn.Dense(2, bias_init=nn.initializers.xavier_normal()).init(key, x)",
        ],
        ["nn.initializers.he_normal()(key, (4, 2))", "nn.initializers.normal()(key, (4,))"],
    ),
    "a choice between scalars": (
        ["lax.select(y > 2, 0, 1)", "vmap(lambda row: lax.select(row > 0, row, 0.0))(x)"],
        ["vmap(lambda row: lax.select(row > 0, 0, 1))(x)"],
    ),
    "compiling ahead of time": (
        ["jit(lambda x: x @ x).lower(x)"],
        [
            "jit(lambda x: x.T).lower(jax.ShapeDtypeStruct((6, 4), 'f4')).compile()(x)",
            "jnp.zeros(jax.typeof(x).shape)",
        ],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", KINDS)
def test_a_slip_is_found_and_its_correct_neighbour_is_followed(name):
    need("flax"), need("equinox")
    slips, correct = KINDS[name]
    outcome = compare(HEADER, slips + correct)
    assert outcome.wrong + outcome.missed + outcome.unknown + outcome.warned == []
    assert [line for line, _ in outcome.caught] == slips


def test_a_python_number_leaves_a_declared_family_of_dtypes(tmp_path):
    holds(
        tmp_path,
        """
        from jaxtyping import Array, Float, Int
        from tftypes import reveal_shape
        def scaled(x: Float[Array, "b d"], n: Int[Array, "b"]):
            reveal_shape((x**2 / 3, 0.5 * x, n + 1))  # is (Float[b, d], Float[b, d], Int[b])
        """,
    )


def test_64_bits_may_be_turned_on_by_an_imported_module(tmp_path):
    write(tmp_path, {"precise.py": "import jax\njax.config.update('jax_enable_x64', True)\n"})
    holds(
        tmp_path,
        """
        import precise, jax.numpy as jnp
        from tftypes import reveal_shape
        reveal_shape(jnp.ones(4, "float64").view("int16").shape)  # is (unknown,)
        """,
    )


def test_an_object_is_asked_for_its_array(tmp_path):
    holds(
        tmp_path,
        """
        import jax.numpy as jnp
        from tftypes import reveal_shape
        class Frames:
            def __array__(self, dtype=None, copy=None):
                return np.zeros((4, 8), "uint8")
        reveal_shape((np.stack([Frames(), Frames()]), jnp.asarray(Frames())))  # is (uint8[2, 4, 8], uint8[4, 8])
        """,
    )


def test_a_learning_rate_is_a_scalar(tmp_path):
    holds(
        tmp_path,
        """
        import optax, jax.numpy as jnp
        from tftypes import reveal_shape
        reveal_shape((optax.linear_schedule(1.0, 0.0, 10)(3) * jnp.ones((2, 3))).shape)  # is (2, 3)
        """,
    )
