"""The laws of symbolic sizes, with plain integers as the oracle."""

import operator
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import run_python
from tftypes import _sizes as sizes
from tftypes._analysis.session import Session

NAMES = {name: sizes.Atom("variable", name) for name in "BCHTW"}
NAMES |= {"n": sizes.Atom("inferred", "n"), "k": sizes.Atom("opaque", "k")}
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
}


class Size:
    """A size with Python's operators, so that one text can be evaluated both ways."""

    def __init__(self, size):
        self.size = size


def lifted(function):
    return lambda *operands: Size(function(*[getattr(operand, "size", operand) for operand in operands]))


for _name, _function in {
    "add": sizes.add,
    "sub": sizes.subtract,
    "mul": sizes.multiply,
    "floordiv": sizes.floor_divide,
    "truediv": sizes.divide,
    "mod": sizes.modulo,
}.items():
    setattr(Size, f"__{_name}__", lifted(_function))
    setattr(Size, f"__r{_name}__", lifted(lambda a, b, function=_function: function(b, a)))
Size.__neg__ = lambda self: self * -1

SYMBOLS = {name: Size(sizes.symbol(atom)) for name, atom in NAMES.items()}
SYMBOLS |= {"ceil": lifted(sizes.ceil_divide)}
SYMBOLS |= {kind.lower(): lifted(lambda a, b, kind=kind: sizes.extreme(kind, a, b)) for kind in ("Min", "Max")}


def symbolic(text):
    try:
        size = eval(text, SYMBOLS.copy())
    except ZeroDivisionError:
        return None
    return getattr(size, "size", size)


def plain(text, values):
    try:
        return eval(text, {"ceil": lambda a, b: -(-a // b), **values})
    except ZeroDivisionError:
        return None


def texts(leaves, forms):
    def grown(inner):
        operand = inner | st.sampled_from("23467")
        return st.builds(str.format, st.sampled_from(forms), inner, operand)

    return st.recursive(st.sampled_from(leaves), grown, max_leaves=7)


FORMS = ["({} + {})", "({} - {})", "({} * {})", "({} // {})", "({} // {})", "({} % {})", "ceil({}, {})"]
# `min` and `max` take an inferred name for a size, so the two are drawn apart.
expressions = texts([*"HWnk123", "-2"], FORMS) | texts([*"HWk123"], [*FORMS, "min({}, {})", "max({}, {})"])
axis, number = st.integers(1, 30), st.integers(-30, 30)
assignments = st.lists(st.fixed_dictionaries({"H": axis, "W": axis, "n": number, "k": number}), min_size=4, max_size=4)
thorough = settings(max_examples=300, derandomize=True, deadline=None)


@thorough
@given(expressions, assignments)
def test_the_normal_form_and_its_text_keep_the_value(text, assignments):
    size = symbolic(text)
    for values in assignments:
        expected = plain(text, values)
        if expected is not None and size is not None:
            assert sizes.substitute(size, lambda atom, values=values: values[atom.name]) == expected
            assert plain(str(size), values) == expected


@thorough
@given(expressions, expressions, assignments)
def test_a_decided_comparison_holds_for_all_values(left, right, assignments):
    for symbol, test in COMPARISONS.items():
        decided = sizes.compare(symbol, symbolic(left), symbolic(right))
        for values in [*assignments, {"H": 1, "W": 1, "n": 0, "k": -1}]:
            a, b = plain(left, values), plain(right, values)
            assert None in (decided, a, b) or test(a, b) == decided


@thorough
@given(expressions, expressions)
def test_equal_sizes_never_differ(a, b):
    a, b = symbolic(a), symbolic(b)
    assert sizes.multiply(a, b) == sizes.multiply(b, a)
    assert not sizes.differ(sizes.subtract(sizes.add(a, b), b), a)
    assert sizes.differ(a, b) == sizes.differ(b, a)


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("H // 2 // 2", "H // 4"),
        ("((H + 1) // 2 + 1) // 2", "(H + 3) // 4"),
        ("(H + 2 - 3) // 2 + 1", "(H + 1) // 2"),
        ("(H - 3) // 2 + 1", "(H - 1) // 2"),
        ("(H - 2) // 2", "H // 2 - 1"),
        ("(2 * H + 1) // 4", "H // 2"),
        ("(4 * H + W) // 2", "2 * H + W // 2"),
        ("-(-H // 4)", "(H + 3) // 4"),
        ("ceil(ceil(H, 2), 3)", "(H + 5) // 6"),
        ("H - H // 2", "(H + 1) // 2"),
        ("H // 2 + (H + 1) // 2", "H"),
        ("H + (7 - H % 7) % 7", "7 * ((H + 6) // 7)"),
        ("C * 8 // 3", "8 * C // 3"),
        ("T * B * 2", "2 * B * T"),
        ("H // 2 * B", "B * (H // 2)"),
        ("B * C // (B * H)", "C // H"),
        ("C // H // 2", "C // (2 * H)"),
        ("C // 2 // H", "C // (2 * H)"),
        ("(H * W - H - W + 1) // (W - 1)", "H - 1"),
        ("(H * W - H - W + 1) / (W - 1)", "H - 1"),
        ("3 * C / H / 2", "3 * C / H / 2"),
        ("6 * H % 3", "0"),
        ("min(H, 2 * (H // 2))", "2 * (H // 2)"),
        ("min(n, n // 2)", "n // 2"),
        ("min(T, 512)", "min(512, T)"),
    ],
)
def test_equal_sizes_have_one_form(written, printed):
    assert str(symbolic(written)) == printed
    assert symbolic(written) == symbolic(printed)
    assert hash(symbolic(written)) == hash(symbolic(printed))


@pytest.mark.parametrize(
    ("left", "symbol", "right", "outcome"),
    [
        ("H", ">", "0", True),
        ("H", ">", "1", None),
        ("H", "==", "0", False),
        ("H", "==", "W", None),
        ("n", ">=", "0", None),
        ("k", "<", "k + 1", True),
        ("B * T", ">=", "T", True),
        ("n * T", ">=", "n", None),
        ("H // 2", "<", "H", True),
        ("H // 2", ">", "0", None),
        ("(H + 3) // 4 * ((W + 3) // 4)", ">", "0", True),
        ("H // 4 * (W // 4)", ">=", "0", True),
        ("C // H", "<=", "C", True),
        ("C % H", "<", "H", True),
        ("n % 8", ">=", "0", True),
        ("n % 8", "==", "8", False),
        ("n % 8", "==", "0", None),
        ("2 * n", "!=", "2 * k + 1", True),
        ("min(T, 512)", "<=", "512", True),
        ("max(k, 1)", ">", "0", True),
        ("C / H", ">=", "0", True),
    ],
)
def test_comparisons(left, symbol, right, outcome):
    assert sizes.compare(symbol, symbolic(left), symbolic(right)) is outcome


@pytest.mark.parametrize(
    ("left", "right", "conflict"),
    [
        ("H", "W", True),
        ("H", "H + 1", True),
        ("H", "H // 2", True),
        ("H", "8", False),
        ("T", "H * W", False),
        ("T", "C // H", True),
        ("T", "C / H", True),
        ("T", "C // n", False),
        ("T", "B * C // H", False),
        ("H", "2 * (H // 2)", False),
        ("B * H", "B * 7 * ceil(H, 7)", False),
        ("B * C", "B * H * ceil(C, H)", False),
    ],
)
def test_conflicts(left, right, conflict):
    assert sizes.differ(symbolic(left), symbolic(right)) is conflict


def test_200_strided_convolutions_are_one_floor():
    size = symbolic("H")
    for _ in range(200):
        size = sizes.add(sizes.floor_divide(sizes.subtract(sizes.add(size, 2), 3), 2), 1)
    assert str(size) == f"(H + {2**200 - 1}) // {2**200}"
    assert sizes.substitute(size, lambda atom: 224) == 1


@pytest.mark.parametrize("start", ["3", "H + W", "2 * H"])
def test_a_size_that_grows_without_end_is_unknown(start):
    size = symbolic(start)
    for _ in range(12):
        size = sizes.multiply(size, size)
    assert size is None


def test_a_size_is_the_same_in_another_process():
    check = "import pickle, sys; from tftypes._sizes import *; h = symbol(Atom('variable', 'H'));"
    check += "print(pickle.loads(bytes.fromhex(sys.argv[1])) == floor_divide(h, 2), 'fractions' in sys.modules)"
    assert run_python("-c", check, pickle.dumps(symbolic("H // 2")).hex()).stdout == "True False\n"


def test_200_strided_layers_are_followed_to_the_end(tmp_path):
    loop = "for _ in range(200): x = nn.Conv1d(3, 3, 3, 2, 1)(x)"
    (tmp_path / "deep.py").write_text(f"from torch import nn\ndef deep(x):\n    {loop}\n    return x")
    report = Session().call(str(tmp_path / "deep.py"), "deep(float32[B, 3, T])")
    assert report.findings[0].message == f'Revealed shape is "float32[B, 3, (T + {2**200 - 1}) // {2**200}]"'
