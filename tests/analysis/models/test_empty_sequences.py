"""A sequence of unknown length may be empty, and then gives another dtype than its items would."""

import pytest

from tests.analysis.oracle import analysed, compare
from tests.support import need
from tftypes._analysis.values import Unknown

LIBRARIES = {
    "torch": "import torch as xp; from torch import tensor as array, cat as join",
    "numpy": "import numpy as xp; from numpy import array, concatenate as join",
    "jax": "import jax.numpy as xp; from jax.numpy import array, concatenate as join",
}
LINES = [
    "array([1 for _ in range(n)])",
    "array([True for _ in range(n)])",
    "array([1, *[0.5 for _ in range(n)]])",
    "array([*[1 for _ in range(n)], *[0.5 for _ in range(2 - n)]])",
    "array([[1 for _ in range(n)]])",
    "join([array([1]), *[array([0.5]) for _ in range(n)]])",
    "xp.stack([array([1]), *[array([0.5]) for _ in range(n)]])",
]


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("length", [0, 2])
def test_the_dtype_holds_at_any_length(library, length):
    need(library)
    lines = [f"n = vague({length}); {line}" for line in LINES]
    outcome = compare(LIBRARIES[library], lines, vague=lambda value: Unknown(kind="int"))
    assert outcome.wrong == outcome.caught == outcome.missed == []


@pytest.mark.parametrize(("library", "name"), [("torch", "int64"), ("numpy", "int64"), ("jax", "int32")])
def test_it_is_shown_as_that_of_the_items(library, name):
    line = "(array([1 for _ in range(n)]), array([1, *[2 for _ in range(n)]]))"
    [(perhaps_empty, never_empty)], _ = analysed(
        f"{LIBRARIES[library]}\nn = vague(2)", line, lambda value: Unknown(kind="int")
    )
    assert str(perhaps_empty.dtype) == never_empty.dtype == name
