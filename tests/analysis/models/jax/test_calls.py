"""jax's own rows, optax's and chex's, against the libraries themselves."""

import random

import pytest

from tests.analysis.models.jax.calls import HEADER, RIGHT, WRONG, lines
from tests.analysis.oracle import analysed, compare
from tests.support import need
from tftypes._analysis.shapes import ANY_AXES
from tftypes._analysis.values import Tensor, Unknown
from tftypes._sizes import Atom, symbol

QUICK = {"weak types", "loops", "transformations", "trees"}
GROUPS = [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in RIGHT]


@pytest.fixture
def libraries():
    return need("optax"), need("chex"), need("einops")


def blurred(chance):
    """Forgets some of what is known of an array."""

    def blur(x):
        shapes = [
            x.shape,
            tuple(None if chance.random() < 0.5 else size for size in x.shape),
            (ANY_AXES, *x.shape[chance.randint(0, len(x.shape)) :]),
            tuple(symbol(Atom("inferred", f"n{size}")) if size in (3, 4) else size for size in x.shape),
        ]
        made = Tensor(chance.choice(shapes), None if chance.random() < 0.15 else x.dtype, "jax")
        return Unknown() if chance.random() < 0.15 else made

    return blur


@pytest.mark.parametrize("group", GROUPS)
def test_right_calls_are_known(group, libraries):
    outcome = compare(HEADER, lines(RIGHT[group]))
    assert outcome.wrong == outcome.missed == outcome.unknown == outcome.caught == outcome.warned == []


@pytest.mark.parametrize("group", GROUPS)
def test_rows_are_right_about_arrays_that_are_known_in_part(group, libraries):
    assert compare(HEADER, lines(RIGHT[group]) * 3, vague=blurred(random.Random(group))).wrong == []


@pytest.mark.parametrize("setting", ["bool(np.random.rand() > 2)", pytest.param("True", marks=pytest.mark.slow)])
def test_dtypes_are_right_with_64_bits_or_without_knowing(setting, libraries, jax):
    header = f"{HEADER}jax.config.update('jax_enable_x64', {setting})"
    try:
        assert compare(header, lines(RIGHT["weak types"]) + lines(RIGHT["loops"])).wrong == []
    finally:
        jax.config.update("jax_enable_x64", False)


def test_wrong_calls_are_errors(libraries):
    assert [entry[0] for entry in compare(HEADER, lines(WRONG)).caught] == lines(WRONG)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "vmap(jnp.add)(f(2), f(3, 4))",
            "add: vmap maps over axes of different sizes, axis 0 of float32[2] and axis 0 of float32[3, 4]: 2 is not 3",
        ),
        (
            "lax.scan(lambda c, x: ({'h': c['h'] + x}, None), {'h': i()}, f(5))",
            "the carries of scan differ at ['h']: a step takes int32[], and gives float32[]",
        ),
        ("grad(jnp.sin)(f(1))", "sin: grad takes a function that gives a scalar, but it gives float32[1]"),
    ],
)
def test_a_message_names_both_sides(line, message):
    assert [finding.message for finding in analysed(HEADER, line)[1].findings] == [message]
