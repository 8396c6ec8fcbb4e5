"""Computed axes, broadcasting, `Size`, unions of shapes, users' dtype families, and `check` in a body."""

import itertools
import re
from typing import Annotated, Literal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.checking.helpers import F32, refuses, taking, zeros
from tftypes import (
    Add,
    AnnotationError,
    Broadcast,
    BroadcastsTo,
    Div,
    DType,
    Dynamic,
    Float32,
    Int8,
    Max,
    Min,
    MismatchError,
    Mul,
    Shape,
    Size,
    Sub,
    Tensor,
    UInt8,
    check,
    checked,
)
from tftypes import check as verify
from tftypes.axes import B, D, H, K, Lead, M, N

OPERATIONS = {
    Add: lambda a, b: a + b,
    Sub: lambda a, b: a - b,
    Mul: lambda a, b: a * b,
    Div: lambda a, b: a // b if b and a % b == 0 else None,
    Min: min,
    Max: max,
}


def passes(function, *arguments):
    try:
        function(*arguments)
    except MismatchError:
        return False
    return True


@pytest.mark.parametrize("operation", OPERATIONS)
def test_each_operation_is_exact_in_every_argument_order(operation):
    annotations = [F32[M], F32[N], F32[operation[M, N]]]
    for order in itertools.permutations(range(3)):
        function = taking(*[annotations[i] for i in order])
        for sizes in itertools.product(range(5), repeat=3):
            expected = OPERATIONS[operation](*sizes[:2]) == sizes[2]
            assert passes(function, *[zeros(sizes[i]) for i in order]) == expected, (order, sizes)


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("unknown_first", [True, False])
def test_a_lone_unknown_passes_exactly_when_some_size_fits(operation, unknown_first):
    function = taking(F32[K], F32[operation[N, K] if unknown_first else operation[K, N]])
    for known, size in itertools.product(range(6), repeat=2):
        pairs = [(n, known) if unknown_first else (known, n) for n in range(40)]
        expected = any(OPERATIONS[operation](*pair) == size for pair in pairs)
        assert passes(function, zeros(known), zeros(size)) == expected, (known, size)


def test_a_solved_axis_holds_for_the_result():
    @checked
    def split(x: F32[B, Mul[H, D]], heads: Size[H], depth: int) -> F32[B, H, D]:
        return zeros(len(x), heads, depth)

    for _ in range(2):
        split(zeros(5, 12), 3, 4)
        with refuses("the result is float32[5, 3, 2], but its axis 2 is D, and D is 4 (axis 1 of x)"):
            split(zeros(5, 12), 3, 2)
        with refuses("its axis 1 is Mul[H, D], which cannot be that size when H is 5 (from argument heads)"):
            split(zeros(5, 12), 5, 2)


def test_messages_of_computed_axes():
    with refuses("b is float32[3], but its axis 0 is Add[N, 1], which is 4 when N is 3 (axis 0 of a)"):
        taking(F32[N], F32[Add[N, Literal[1]]])(zeros(3), zeros(3))
    with refuses("its axis 0 is Div[N, 2], which is not a whole number when N is 3"):
        taking(F32[N], F32[Div[N, 2]])(zeros(3), zeros(1))


@pytest.mark.parametrize(
    ("annotations", "good", "bad"),
    [
        ([F32[Mul[N, N]], F32[N]], (9, 3), (9, 4)),
        ([F32[Mul[N, N]]], (16,), (15,)),
        ([F32[Add[Sub[N, 5], 10]], F32[N]], (7, 2), (7, 3)),
        ([F32[Mul[M, N]], F32[Mul[M, N]]], (6, 6), (6, 8)),
        ([F32[Mul[Dynamic, 8]], F32[Mul[Dynamic, 8]]], (16, 24), (16, 20)),
        ([F32[Broadcast[N]], F32[N]], (1, 4), (3, 4)),
        ([F32[N], F32[Broadcast[N]]], (4, 4), (1, 4)),
        ([F32[Broadcast[N]], F32[Broadcast[N]], F32[Broadcast[N]]], (1, 3, 3), (2, 1, 3)),
        ([F32[Broadcast[Add[N, 1]]], F32[N]], (4, 3), (3, 3)),
    ],
)
def test_harder_constraints(annotations, good, bad):
    function = taking(*annotations)
    for _ in range(2):
        assert passes(function, *map(zeros, good))
        assert not passes(function, *map(zeros, bad))


SHAPES = st.lists(st.integers(0, 3), max_size=3).map(tuple)
BROADCASTS = Tensor[Float32, BroadcastsTo[Shape[*Lead, N]]]
TARGET_FIRST, TARGET_LAST = taking(F32[*Lead, N], BROADCASTS), taking(BROADCASTS, F32[*Lead, N])


@given(SHAPES.filter(len), SHAPES)
def test_broadcasts_to_agrees_with_numpy(target, shape):
    try:
        expected = np.broadcast_to(zeros(*shape), target).shape == target
    except ValueError:
        expected = False
    assert passes(TARGET_FIRST, zeros(*target), zeros(*shape)) == expected
    assert passes(TARGET_LAST, zeros(*shape), zeros(*target)) == expected


def test_two_values_must_broadcast_together_though_nothing_gives_the_target():
    function = taking(BROADCASTS, BROADCASTS)
    function(zeros(2, 1, 4), zeros(3, 1))
    with refuses("b is float32[3, 4], but it and a, float32[2, 4], must both broadcast to Shape[*Lead, N]"):
        function(zeros(2, 4), zeros(3, 4))


def test_size_arguments():
    @checked
    def full(size: Size[N], missing: int = 0) -> F32[N]:
        return zeros(int(size) - missing)

    for size in (10, np.int64(10), np.array(10), 0):
        full(size)
    with refuses("the result is float32[9], but its axis 0 is N, and N is 10 (from argument size)"):
        full(size=10, missing=1)
    for wrong, text in [(1.0, "is a float"), (True, "is a bool"), (-1, "cannot be negative"), (None, "is None")]:
        with refuses(text):
            full(wrong)


@pytest.mark.parametrize("union", [F32[N, 3] | F32[K, N], Tensor[Float32, Shape[N, 3] | Shape[K, N]]])
def test_a_union_branch_that_fails_binds_nothing_and_one_that_fits_is_not_final(union):
    function = taking(union, F32[N])
    function(zeros(2, 4), zeros(4))
    function(zeros(2, 3), zeros(2))
    function(zeros(2, 3), zeros(3))
    assert not passes(function, zeros(2, 3), zeros(4))
    with pytest.raises(MismatchError) as caught:
        function(zeros(2), zeros(2))
    lines = str(caught.value).splitlines()
    assert "a is float32[2], but it fits no branch of" in lines[0]
    assert lines[1:] == ["  it must have 2 axes: Shape[N, 3]", "  it must have 2 axes: Shape[K, N]"]


def test_a_long_list_of_unions_does_not_multiply_the_readings():
    taking(list[F32[N] | F32[K]])([zeros(2), zeros(3)] * 500)
    assert not passes(taking(list[F32[N] | F32[K]]), [zeros(2), zeros(3), zeros(4)])


def test_users_own_families_and_structured_dtypes():
    point = np.dtype([("x", "f4"), ("y", "f4")])
    families = {
        Int8 | UInt8: ("u1", "i2"),
        Annotated[DType, "int8", np.float16]: ("f2", "f4"),
        Annotated[DType, re.compile(r"datetime64.*")]: ("datetime64[s]", "timedelta64[s]"),
        Annotated[DType, point]: (point, [("x", "f4"), ("z", "f4")]),
    }
    for family, (good, bad) in families.items():
        function = taking(Tensor[family])
        assert passes(function, zeros(dtype=good))
        assert not passes(function, zeros(dtype=bad))


def test_a_family_that_names_nothing_is_refused():
    class Mine(DType): ...

    with pytest.raises(AnnotationError, match="Mine names no dtypes"):
        taking(Tensor[Mine])
    with pytest.raises(AnnotationError, match="no dtype is named 'flaot32'"):
        taking(Tensor[Annotated[DType, "flaot32"]])


def test_check_in_a_body_sees_and_adds_to_the_calls_sizes():
    @checked
    def function(x: F32[N], inner: Tensor, result: Tensor) -> F32[K]:
        [verify(one, F32[N, K]) for one in [inner]]
        return result

    for _ in range(2):
        function(zeros(2), zeros(2, 5), zeros(5))
        with refuses("function(): the value is float32[3, 5], but its axis 0 is N, and N is 2 (axis 0 of x)"):
            function(zeros(2), zeros(3, 5), zeros(5))
        with refuses("K is 5 (axis 1 of a value checked earlier)"):
            function(zeros(2), zeros(2, 5), zeros(6))
    check(zeros(7), F32[N])


def test_check_in_a_helper_has_sizes_of_its_own():
    def helper():
        return check(zeros(9), F32[N])

    @checked
    def function(x: F32[N]):
        return check(x, F32[N]), helper()

    assert function(zeros(2))[1].shape == (9,)


def test_a_check_that_fails_binds_nothing():
    @checked
    def function(x: F32[N]) -> F32[K]:
        with pytest.raises(MismatchError):
            check(zeros(4, 9), F32[K, N])
        return x

    function(zeros(2))
