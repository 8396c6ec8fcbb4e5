"""The interpreter against CPython, on generated programs."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.analysis.models.python.generator import Generator
from tests.analysis.models.python.oracle import analysed, is_known, really

SIZES = [60, pytest.param(500, marks=pytest.mark.slow)]
# One line each, so that the program's lines have the same numbers for CPython.
INPUTS = [
    "import random; yes, no, count = random.random() < 0.5, random.random() < 0.5, random.randint(0, 3)",
    "from not_installed import yes, no, count",
]


def claims(program, first_line="", inputs=({},)):
    """How many results the analyser knew, and how many there are. Each that it knew must be right for every input."""
    ours = analysed(f"{first_line}\n{program}")
    known = {line: text for line, text in ours.items() if is_known(text)}
    for names in inputs:
        real = really(f"\n{program}", **names)
        assert ours.keys() == real.keys(), program
        assert known == {line: real[line] for line in known}, f"{names}\n{program}"
    return len(known), len(ours)


def every_input():
    choices = itertools.product([False, True], [False, True], range(4))
    return [{"yes": yes, "no": no, "count": count} for yes, no, count in choices]


def share_known(examples, check):
    counts = []

    @settings(max_examples=examples, database=None)
    @given(st.randoms(use_true_random=True))
    def run(random):
        counts.append(check(random))

    run()
    known, total = map(sum, zip(*counts, strict=True))
    return known / total


@pytest.mark.parametrize("examples", SIZES)
def test_known_programs_give_what_cpython_gives(examples):
    assert share_known(examples, lambda random: claims(Generator(random).program())) > 0.98


@pytest.mark.parametrize("examples", SIZES)
def test_what_is_claimed_holds_for_every_input(examples):
    def check(random):
        return claims(Generator(random, has_inputs=True).program(), random.choice(INPUTS), every_input())

    assert 0.5 < share_known(examples, check) < 0.98
