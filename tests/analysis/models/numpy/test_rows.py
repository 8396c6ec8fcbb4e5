"""Each of numpy's rows against numpy itself."""

import re
from types import FunctionType

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.analysis.models.numpy.calls import NAMESPACES
from tests.analysis.models.numpy.drawing import Words
from tests.analysis.oracle import compare
from tests.support import need
from tftypes._analysis.models.table import ROWS, lookup
from tftypes._analysis.shapes import ANY_AXES
from tftypes._analysis.values import Tensor, Unknown
from tftypes._sizes import Atom, symbol

need("numpy")

HEADER = "import copy, io, math, operator, os\nimport numpy as np"
# Gone from the numpy that is installed.
OLD = {"trapz"}
ABOUT_SHAPES = re.compile("broadcast|shape|axis|axes|dimension|aligned|too many indices|out of bounds")


def names_in(namespace):
    found = lookup(namespace)
    if isinstance(found, type):
        return [name for name, member in vars(found).items() if isinstance(member, FunctionType)]
    lookup(f"{namespace}.")
    names = [path.rpartition(".")[2] for path in ROWS if path.rpartition(".")[0] == namespace]
    return [name for name in names if name not in OLD and name != "_AnyResult"]


def templates_of(namespace, name):
    calls, prefix = NAMESPACES[namespace]
    templates = [one for names, group in calls.items() if name in names.split() for one in group]
    return [re.sub(r"\bF\b(?!')", prefix + name, template) for template in templates]


def drawn(namespace, template, chance):
    """The line also asks whether its result is an array, or a scalar."""
    line = Words(chance, namespace == "numpy.generic").fill(template)
    before, result = re.fullmatch(r"(.*[;\n] ?|)(.*)", line, re.DOTALL).groups()
    return f"{before}r = {result}; r, isinstance(r, np.ndarray)"


def lines_of(namespace, chance):
    """One call of each row."""
    return [drawn(namespace, chance.choice(templates_of(namespace, name)), chance) for name in names_in(namespace)]


def blurred(chance):
    """Forgets the values of an array, and some of what else is known of it."""

    def blur(x):
        if not isinstance(x, Tensor):
            return x
        way = chance.randrange(7)
        shape = x.shape
        if way == 1:
            shape = tuple(None if chance.random() < 0.5 else size for size in shape)
        elif way == 2:
            shape = (ANY_AXES, *shape[chance.randint(0, len(shape)) :])
        elif way == 3:
            shape = tuple(symbol(Atom("inferred", f"n{size}")) if size in (3, 4) else size for size in shape)
        x.overwrite()
        return Unknown() if way == 4 else Tensor(shape, None if way == 5 else x.dtype, "numpy", kind=x.kind)

    return blur


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None, phases=[Phase.generate])


def check(namespace, examples, is_blurred):
    outcomes = []

    @seeded(examples)
    @given(st.randoms(use_true_random=True))
    def run(chance):
        outcomes.append(compare(HEADER, lines_of(namespace, chance), vague=blurred(chance) if is_blurred else None))
        assert outcomes[-1].wrong == []

    run()
    return [
        [entry for one in outcomes for entry in getattr(one, kind)] for kind in ("known", "unknown", "caught", "missed")
    ]


@pytest.mark.parametrize("examples", [3, pytest.param(12, marks=pytest.mark.slow)])
@pytest.mark.parametrize("namespace", NAMESPACES)
def test_rows_agree_with_numpy(namespace, examples):
    known, unknown, caught, missed = check(namespace, examples, is_blurred=False)
    missed = [entry for entry in missed if ABOUT_SHAPES.search(entry[1])]
    assert len(unknown) <= len(known) / 4, unknown
    assert len(missed) <= max(3, len(caught) / 2), missed


@pytest.mark.parametrize("examples", [2, pytest.param(12, marks=pytest.mark.slow)])
@pytest.mark.parametrize("namespace", NAMESPACES)
def test_rows_are_right_about_arrays_that_are_known_in_part(namespace, examples):
    check(namespace, examples, is_blurred=True)


def test_no_row_is_left_untested():
    rows = [(namespace, name) for namespace in NAMESPACES for name in names_in(namespace)]
    assert [row for row in rows if not templates_of(*row)] == []
    homes = {path.rpartition(".")[0] for path in ROWS if path.startswith("numpy.")}
    assert homes - NAMESPACES.keys() == {"numpy.random.mtrand"}
