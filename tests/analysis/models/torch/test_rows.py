"""Each row of torch's table against torch itself."""

import re
from pathlib import Path
from random import Random

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.analysis.models.torch.drawing import blurring, drawn, named
from tests.analysis.models.torch.spellings import spellings
from tests.analysis.oracle import compare
from tests.support import need
from tftypes._analysis.models.table import ROWS
from tftypes._analysis.shapes import UNKNOWN
from tftypes._analysis.values import Class, Native, Property

torch = need("torch")

SPELLINGS = spellings()
ALL = [spelling for ways in SPELLINGS.values() for spelling in ways]
EFFORTS = pytest.mark.parametrize("rounds", [1, pytest.param(12, marks=pytest.mark.slow)])
ABOUT_SHAPES = re.compile(
    r"must match the size|shapes cannot be multiplied|is invalid for input of size|Sizes of tensors must match"
    r"|stack expects each|too many indices|doesn't match the broadcast shape|does not broadcast with|split_sizes to sum"
    r"|Dimension out of range|must match the existing size|does not match the shape of the indexed|repeat dims"
    r"|same number of dimensions as|must be batches of square|Expected size for first two|inconsistent tensor size"
    r"|inconsistent with step sign"
)
HAS_NO_ELEMENTS = re.compile(r"(rand|reshape|expand)\(\*?\[[^]]*\b0\b")


def assert_none(entries):
    assert not entries, "\n".join(f"{line}\n    {matter}" for line, matter in entries)


def for_each_seed(rounds, check):
    @settings(max_examples=rounds, derandomize=True, deadline=None, phases=[Phase.generate])
    @given(st.integers(0, 2**32))
    def run(seed):
        torch.manual_seed(seed)
        check(Random(seed))

    run()


@EFFORTS
def test_drawn_calls_agree_and_their_shape_failures_are_reported(rounds):
    def check(random):
        outcome = compare("import torch", [drawn(spelling, random) for spelling in ALL])
        assert_none(outcome.wrong)
        assert sum(bool(ABOUT_SHAPES.search(error)) for _, error in outcome.caught) > 20
        missed = [(line, error) for line, error in outcome.missed if ABOUT_SHAPES.search(error)]
        # Tensors without axes or elements have rules of their own, which are left unknown.
        assert_none([one for one in missed if "([])" not in one[0] and not HAS_NO_ELEMENTS.search(one[0])])

    for_each_seed(rounds, check)


@EFFORTS
@pytest.mark.parametrize("is_symbolic", [False, True])
def test_knowing_less_makes_nothing_wrong(rounds, is_symbolic):
    def check(random):
        lines = [drawn(spelling, random, is_plain=random.random() < 0.3) for spelling in ALL if random.random() < 0.5]
        outcome = compare("import torch", lines, vague=named if is_symbolic else blurring(random))
        # An axis of unknown size is taken to be long enough for what is cut from it.
        assumed = re.compile(r"chunk\(|is really .*\w\[[^]]*\b0\b[^]]*\]\[\]")
        wrong = [one for one in outcome.wrong if not HAS_NO_ELEMENTS.search(one[0])]
        assert_none([one for one in wrong if not assumed.search(" ".join(one))])
        assert len(outcome.known) > 100

    for_each_seed(rounds, check)


def test_a_tensor_without_axes_counts_less_for_the_dtype_only_where_torch_says_so():
    given = "x, y = torch.ones(3).half(), torch.ones(()).double(); "
    calls = ["block_diag(x, y)", "block_diag(y, x, x.int())", "hstack([x, y])", "column_stack([x[:1], y])"]
    outcome = compare("import torch", [f"{given}torch.{call}" for call in calls])
    assert_none(outcome.wrong)
    assert len(outcome.known) == len(calls)


def test_a_scan_that_has_nothing_to_do_refuses_nothing():
    working = [f"torch.ones(()).bool().{name}(-1)" for name in ("cumsum_", "cumprod_")] + [
        "torch.ones(0, 2).cummax(5)[0]"
    ]
    failing = ["torch.ones(2).bool().cumsum_(0)", "torch.ones(2).cummin(5)"]
    outcome = compare("import torch", working + failing)
    assert_none(outcome.wrong)
    assert (len(outcome.known), len(outcome.caught)) == (len(working), len(failing))


def test_two_tensors_of_unknown_rank_need_not_both_have_axes():
    lines = ["x = vague(torch.ones(2)); y = vague(torch.ones(()).double()); x * y"]
    assert_none(compare("import torch", lines, vague=lambda x: x.like(UNKNOWN)).wrong)


def test_vecdot_of_two_vectors_takes_any_axis():
    assert compare("import torch", ["torch.linalg.vecdot(torch.ones(3), torch.ones(3), dim=1)"]).known


def test_each_row_knows_the_result_of_a_plain_call():
    random, unknown = Random(0), []
    for name, ways in SPELLINGS.items():
        lines = (drawn(way, random, is_plain=True) for _ in range(8) for way in ways)
        if not any(compare("import torch", [line]).known for line in lines):
            unknown.append(name)
    assert unknown == ["torch.linalg.lstsq"]  # The shapes of its other results depend on the driver.


def test_no_row_is_left_untested():
    """Those that compute nothing are named in the other tests here."""
    others = Path(__file__).with_name("test_runtime.py").read_text(encoding="utf-8")
    words = set(re.findall(r"\w+", " ".join([*ALL, others])))
    ours = [path for path, row in ROWS.items() if path.startswith("torch.") and is_ours(row)]
    assert len(ours) > 1100
    assert [path for path in ours if not is_named(path, words)] == []


def is_ours(row):
    function = row.fget.function if isinstance(row, Property) else row.function if isinstance(row, Native) else None
    module = getattr(row.make if isinstance(row, Class) else function or row, "__module__", "")
    package, _, name = module.rpartition(".")
    return package == "tftypes._analysis.models.torch" and name != "nn"


def is_named(path, words):
    name = path.rpartition(".")[2]
    return name in words or name.startswith("__")  # Operators are spelt with their signs.


@pytest.mark.slow
def test_torchs_own_samples_agree():
    from tests.analysis.models.torch.samples import operations

    wrong, known, ran = [], 0, 0
    for _, good, bad in operations([torch.float32, torch.int32], 40):
        outcome = compare("import torch\nfrom math import inf, nan", good + bad)
        wrong += outcome.wrong
        known, ran = known + len(outcome.known), ran + len(outcome.known) + len(outcome.unknown)
    assert_none(wrong)
    assert known > 0.95 * ran > 5000
