"""`@checked`, pipelines and the analyser give one verdict on the same signature and concrete shapes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tftypes import MismatchError, checked
from tftypes._analysis.session import Session
from tftypes.pipeline import GraphRunner

HEAD = """
from typing import Literal
import numpy as np
from tftypes import *
from tftypes.axes import K, Lead, M, N

class Two(Dimension):
    value = 2
"""

simple = st.sampled_from(["M", "N", "K", "M", "N", "N", "Two", "Literal[1]", "Literal[2]", "Literal[3]", "Dynamic"])
operations = st.sampled_from(["Add", "Sub", "Mul", "Div", "Min", "Max"])
formulas = st.recursive(simple, lambda inner: st.builds("{}[{}, {}]".format, operations, inner, inner), max_leaves=3)
axes = st.one_of(simple, formulas, formulas, simple.map("Broadcast[{}]".format), st.just("Literal[1, 3]"))


@st.composite
def parameters(draw):
    """An annotation's shape, and sizes that mostly have its rank."""
    listed = draw(st.lists(axes, max_size=2))
    rank = len(listed) + draw(st.sampled_from([0] * 9 + [1]))
    if star := draw(st.sampled_from(["", "", "", "*Lead", "*AnyAxes"])):
        listed.insert(draw(st.integers(0, len(listed))), star)
        rank += draw(st.integers(0, 1))
    shape = f"Shape[{', '.join(listed) or '()'}]"
    sizes = draw(st.lists(st.sampled_from([1, 2, 2, 3, 4, 6, 0]), min_size=rank, max_size=rank))
    return draw(st.sampled_from([shape] * 5 + [f"BroadcastsTo[{shape}]"])), tuple(sizes)


def literal(sizes):
    return f"Tensor[Float32, Shape[{', '.join(f'Literal[{size}]' for size in sizes) or '()'}]]"


def accepts(action):
    try:
        action()
    except MismatchError:
        return False
    return True


def verdicts(folder, pairs):
    named = {f"x{at}": pair for at, pair in enumerate(pairs)}
    signature = ", ".join(f"{name}: Tensor[Float32, {shape}]" for name, (shape, _) in named.items())
    program = f"{HEAD}\ndef f({signature}) -> Tensor:\n    return x0\n"
    (path := folder / "main.py").write_text(
        f"{program}f({', '.join(f'np.zeros({s}, np.float32)' for _, s in pairs)})\n"
    )
    report = Session([]).check(str(path))
    assert report.unfinished == []

    scope = {"__name__": __name__}
    exec(f"{program}def source() -> tuple[{', '.join(literal(sizes) for _, sizes in pairs)}]: ...", scope)
    first = GraphRunner(scope["source"], list(named))
    return {
        "checked": accepts(lambda: checked(scope["f"])(*[np.zeros(sizes, np.float32) for _, sizes in pairs])),
        "pipeline": accepts(lambda: first | GraphRunner(scope["f"], ["y"])),
        "analyser": not any(finding.severity == "error" for finding in report.findings),
    }


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("verdicts")


@pytest.mark.parametrize("examples", [400, pytest.param(20_000, marks=pytest.mark.slow)])
def test_drawn_signatures(folder, examples):
    seen = set()

    @settings(max_examples=examples, derandomize=True, deadline=None)
    @given(st.lists(parameters(), min_size=1, max_size=3))
    def agree(pairs):
        found = verdicts(folder, pairs)
        assert len(set(found.values())) == 1, found
        seen.update(found.values())

    agree()
    assert seen == {True, False}


@pytest.mark.parametrize(
    ("shape", "sizes", "fits"),
    [
        ("Shape[Sub[Mul[Literal[3], N], N]]", (5,), False),
        ("Shape[Sub[Mul[Literal[3], N], N], N]", (6, 3), True),
        ("Shape[Add[Mul[Two, N], Mul[Two, M]]]", (5,), False),
        ("Shape[Mul[N, N]]", (8,), False),
        ("Shape[Mul[Two, Div[N, Two]], N]", (5, 5), False),
        ("Shape[Add[N, M], Add[N, M]]", (2, 1), False),
        ("Shape[Min[N, Two]]", (3,), False),
        ("Shape[N, Min[M, Min[N, Dynamic]]]", (1, 2), False),
        ("Shape[Div[Literal[6], N]]", (4,), False),
        ("BroadcastsTo[Shape[Mul[N, Two]]]", (3,), False),
        ("BroadcastsTo[Shape[Sub[Literal[1], Literal[3]]]]", (1,), True),
    ],
)
def test_the_verdict_is_the_right_one(folder, shape, sizes, fits):
    assert set(verdicts(folder, [(shape, sizes)]).values()) == {fits}
