"""The rows that stand for many names each: every name against the library, which only traces it."""

import pytest

from tests.analysis.models.jax.calls import HEADER
from tests.analysis.oracle import compare
from tests.support import need
from tftypes._analysis.models.table import ROWS, lookup

# A name of each family: a call that suits them all. `F` is the name.
FAMILIES = {
    "jax.nn.sigmoid": ["F(h(2, 3))"],
    "jax.nn.relu": ["F(i(2, 3))"],
    "jax.nn.initializers.he_normal": ["F()(key, (2, 3))"],
    "jax.lax.exp": ["F(h(2, 3))", "F(i(2, 3))"],
    "jax.lax.add": ["F(f(2, 1), f(1, 3))", "F(i(2), 1)"],
    "jax.lax.lt": ["F(f(2), f(2))"],
    "jax.lax.cumsum": ["F(h(2, 3), 1)"],
    "jax.lax.reduce_sum": ["F(i(2, 3), (1,))"],
    "jax.ops.segment_sum": ["F(h(4, 3), i(4), 2)"],
    "jax.random.normal": ["F(key, (2, 3))", "F(raw, dtype=jnp.bfloat16)"],
    "jax.random.gamma": ["F(key, f(3), (2, 3))"],
    "jax.random.t": ["F(key, f(3), (2, 3))"],
    "jax.scipy.special.expit": ["F(f(2, 3))", "F(f(2, 1), i(3))", "F(f(2, 1), f(3), f(3))"],
    "jax.scipy.signal.convolve": ["F(f(5, 4), i(2, 3), 'same')", "F(f(5, 4), f(2, 3))"],
    "optax.adam": ["(lambda t, p: t.update(p, t.init(p), p)[0])(F(0.1), [f(2, 3)])"],
}


def siblings(path):
    row = lookup(path).function
    return [other for other, one in list(ROWS.items()) if getattr(one, "function", None) is row]


@pytest.mark.slow
@pytest.mark.parametrize("path", FAMILIES)
def test_each_name_of_a_family_is_right(path):
    need("optax"), need("chex")
    names = siblings(path)
    lines = [f"jax.eval_shape(lambda: {call.replace('F', name)})" for name in names for call in FAMILIES[path]]
    outcome = compare(HEADER, lines)
    assert outcome.wrong == outcome.unknown == []
    assert len(outcome.known) >= len(names) / 2
