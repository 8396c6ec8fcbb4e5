"""numpy as programs use it: widths computed with arrays, shared memory, what is not modelled, and the warning."""

import pytest

from tests.analysis.oracle import analysed, compare
from tests.support import need
from tftypes._analysis.values import Unknown

need("numpy")

HEADER = "import math\nimport numpy as np"


@pytest.mark.parametrize(
    "line",
    [
        "np.ones(np.prod((2, 3, 4)))",
        "np.ones(int(np.ceil(7 / 2)))",
        "np.ones(round(np.sqrt(16)))",
        "np.ones(int(np.log2(32)))",
        "np.ones(np.cumsum([1, 2, 3]))",
        "np.ones(np.linspace(2, 7, 3).astype(int).tolist())",
        "np.ones(len([0] * np.int64(3)))",
        "np.ones(np.unique(np.round(np.power(1.5, np.arange(6) // 2)), return_counts=True)[1])",
        "np.ones(np.array([4, 6, 8])[np.array([1, 2, 3]) > 1] // 2)",
    ],
)
def test_sizes_are_computed_with_arrays(line):
    assert [entry[0] for entry in compare(HEADER, [line]).known] == [line]


@pytest.mark.parametrize(
    "write",
    [
        "a[1:].reshape(-1)[0] = 9",
        "b = a.T; b += 1",
        "np.split(a, 2)[0].fill(9)",
        "a[vague(0)][0] = 9",
        "np.swapaxes(a, 0, vague(1))[0] = 9",
        "np.einsum('ii->i', a)[0] = 9",
        "np.ma.array(a)[0] = 9",
        "np.exp(a, a)",
        "np.ones((2, 2, 1)).sum(vague(2), out=a)",
        "next(iter(a))[0] = 9",
    ],
)
def test_a_write_is_seen_through_every_view(write):
    line = f"a = np.array([[1.0, 2.0], [3.0, 4.0]]); {write}; a"
    assert [entry[0] for entry in compare(HEADER, [line], vague=lambda value: Unknown()).known] == [line]


@pytest.mark.parametrize(
    "line",
    [
        "np.array([[1], [1, 2]], dtype=object)[1][1]",
        "a = np.empty(2, object); a[0] = np.ones(3); a[0][2]",
        "a = np.empty(2, vague(object)); a[0] = np.ones(3); a[0][2]",
        "np.array([(1, 2.0)], [('a', int), ('b', float)]).reshape(1)",
        "np.array([(1, 2.0) for _ in range(3)], vague('i4,f4')).reshape(3)",
        "np.array(['ab', 'c'])[0][1]",
        "np.ones((2, 3)) * np.matrix(np.ones((3, 4)))",
        "np.ones((2, 3)).view(np.matrix).sum(0)[0, 1]",
        "np.reshape(np.matrix([[1, 2]]), -1)[0, 1]",
        "np.ndarray.tolist(vague(np.ones(2)))",
        "rows = []; vague(lambda f: f())(lambda: rows.append([1, 2])); np.array(rows)[:, 0]",
        "np.ma.masked_less(np.arange(4), 2).compressed() + np.ones(2)",
    ],
)
def test_what_is_not_modelled_is_never_wrong(line):
    outcome = compare(HEADER, [line], vague=lambda value: Unknown())
    assert outcome.wrong == outcome.missed == outcome.caught == []


@pytest.mark.parametrize(
    ("expression", "codes"),
    [
        ("x @ w - y", ["tensor-broadcast"]),
        ("np.subtract(y, x.dot(w) + 1)", ["tensor-broadcast"]),
        ("(x @ w).ravel() - y", []),
        ("y[:, None] - y", []),
        ("2 * y.reshape(-1, 1) - y", []),
        ("x.sum(1, keepdims=True) - y", []),
        ("x @ w * y", []),
    ],
)
def test_a_column_minus_a_row_is_a_warning_unless_it_was_made_for_that(expression, codes):
    _, report = analysed(f"{HEADER}\nx, w, y = np.random.rand(8, 3), np.ones((3, 1)), np.random.rand(8)", expression)
    assert [finding.code for finding in report.findings] == codes
