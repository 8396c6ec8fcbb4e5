"""The laws of symbolic sizes, with plain integers as the oracle."""

import operator

from hypothesis import given
from hypothesis import strategies as st

from tests.support import run_python
from tftypes.mypy._algebra import sizes

ATOMS = [sizes.Atom("variable", name) for name in "ABC"]
OPERATIONS = {
    sizes.add: operator.add,
    sizes.subtract: operator.sub,
    sizes.multiply: operator.mul,
    sizes.floor_divide: lambda a, b: a // b if b else None,
    lambda a, b: sizes.extreme("Min", a, b): min,
    lambda a, b: sizes.extreme("Max", a, b): max,
}

leaves = st.sampled_from([*ATOMS, 1, 2, 3])
trees = st.recursive(leaves, lambda inner: st.tuples(st.sampled_from(list(OPERATIONS)), inner, inner), max_leaves=6)
assignments = st.fixed_dictionaries(dict.fromkeys(ATOMS, st.integers(1, 9)))


def symbolic(tree):
    if isinstance(tree, tuple):
        return tree[0](symbolic(tree[1]), symbolic(tree[2]))
    return tree if isinstance(tree, int) else sizes.symbol(tree)


def plain(tree, values):
    if not isinstance(tree, tuple):
        return values.get(tree, tree)
    left, right = plain(tree[1], values), plain(tree[2], values)
    return None if left is None or right is None else OPERATIONS[tree[0]](left, right)


def rounds_inside_an_extreme(tree, inside=False):
    if not isinstance(tree, tuple):
        return False
    inside |= OPERATIONS[tree[0]] in (min, max)
    return (inside and tree[0] is sizes.floor_divide) or any(rounds_inside_an_extreme(t, inside) for t in tree[1:])


@given(trees.filter(lambda tree: not rounds_inside_an_extreme(tree)), assignments)
def test_simplifying_keeps_the_value(tree, values):
    expected = plain(tree, values)
    assert expected is None or sizes.substitute(symbolic(tree), values.get) in (expected, None)


@given(trees, trees)
def test_equal_sizes_never_differ(a, b):
    a, b = symbolic(a), symbolic(b)
    assert not sizes.differ(sizes.multiply(a, b), sizes.multiply(b, a))
    assert not sizes.differ(sizes.subtract(sizes.add(a, b), b), a)
    assert sizes.differ(a, b) == sizes.differ(b, a)


def test_the_rules_know_nothing_of_mypy():
    done = run_python("-c", "import sys, tftypes.mypy._tables; print('mypy' in sys.modules)")
    assert done.stdout == "False\n", done.stderr
