"""The rows that jax takes from numpy, against jax itself."""

import random

import pytest

from tests.analysis.models.numpy.drawing import Words
from tests.analysis.models.numpy.test_rows import names_in, templates_of
from tests.analysis.oracle import compare
from tftypes._analysis.models.table import lookup
from tftypes._analysis.values import MISSING

HEADER = """
import copy, io, math, operator, os
import jax, jax.numpy as np
def narrowed(result):
    arrays = [x for x in jax.tree.leaves(result) if isinstance(x, jax.Array)]
    return [x * np.ones((), "int8" if x.dtype == "int32" else "bfloat16") for x in arrays]
"""
NAMESPACES = {
    "numpy": "jax.numpy",
    "numpy.ndarray": "jax.Array",
    "numpy.linalg": "jax.numpy.linalg",
    "numpy.fft": "jax.numpy.fft",
}


class WeakWords(Words):
    """Its arrays are weakly typed, which shows in the dtype of a result's product with a narrow number."""

    def _array(self, sizes, dtype=None, pool=None):
        value = {"bool": True, "int64": pool[-1] if pool else 1}.get(dtype or self.chance.choice(["int64", ""]), 1.0)
        return f"np.full({sizes}, {value})"

    def fill(self, template):
        return f"narrowed(({super().fill(template)}))" if ";" not in template and "\n" not in template else "0"


def lines_of(words, seed):
    """Each row has its own seed, so that its call does not depend on the others."""
    return [
        words(chance := random.Random(f"{seed} {ours}.{name}")).fill(chance.choice(templates_of(namespace, name)))
        for namespace, ours in NAMESPACES.items()
        for name in names_in(namespace)
        if lookup(f"{ours}.{name}") is not MISSING
    ]


@pytest.mark.slow
@pytest.mark.parametrize("words", [Words, WeakWords])
def test_numpys_rows_agree_with_jax(words, jax):
    lines = lines_of(words, 0)
    outcome = compare(HEADER, lines)
    assert outcome.wrong == []
    assert len(outcome.known) > len(lines) / 2
