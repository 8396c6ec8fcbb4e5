"""From its second call on, a checked function runs other code than it began with."""

import inspect
import linecache
import pickle
import sys
import traceback

import pytest

from tests.checking.helpers import F32, zeros
from tests.support import need
from tftypes import MismatchError, check, checked
from tftypes.axes import B, N


def warmed(function, *arguments):
    first = function.__code__
    for _ in range(3):
        function(*arguments)
    assert function.__code__ is not first
    return function


def test_one_frame_stands_between_caller_and_body():
    @checked
    def caller_of(x: F32[N]):
        return sys._getframe(2)

    assert warmed(caller_of, zeros(2))(zeros(2)) is sys._getframe()


def test_a_generator_stays_one():
    @checked
    def rows(x: F32[B, N]):
        yield from x

    assert [len(list(rows(zeros(2, 3)))) for _ in range(4)] == [2] * 4
    assert inspect.isgeneratorfunction(rows)


def test_parameters_keep_their_names_kinds_and_defaults():
    @checked
    def odd(type: F32[N], /, result=1, *len, value0: F32[N] | None = None, row=2, c0=3, **self):
        return result, len, row, c0, self

    before = inspect.signature(odd, follow_wrapped=False)
    warmed(odd, zeros(2))
    assert inspect.signature(odd, follow_wrapped=False) == before
    assert odd(zeros(2)) == (1, (), 2, 3, {})
    assert odd(zeros(2), 4, 5, value0=zeros(2), c0=6, type=7) == (4, (5,), 2, 6, {"type": 7})
    with pytest.raises(MismatchError, match=r"value0 is float32\[3\]"):
        odd(zeros(2), value0=zeros(3))
    with pytest.raises(TypeError, match=r"odd\(\) missing 1 required positional argument: 'type'"):
        odd()


def test_a_traceback_shows_the_line_that_ran():
    @checked
    def inverse(x: F32[N], n: int):
        return 1 / n

    with pytest.raises(ZeroDivisionError) as caught:
        warmed(inverse, zeros(2), 1)(zeros(2), 0)
    [ours] = [one for one in traceback.extract_tb(caught.tb) if one.filename.startswith("<tftypes inverse")]
    assert linecache.getline(ours.filename, ours.lineno).strip().startswith("result = ")


@pytest.mark.parametrize("framework", ["numpy", "torch", "jax.numpy", "tensorflow"])
def test_a_pickled_copy_checks_arguments_the_body_and_the_result(framework):
    ones = need(framework).ones
    dtype = {"dtype": "float32"} if framework == "numpy" else {}

    @checked
    def pick(x: F32[B, N], y, z) -> F32[N]:
        check(y, F32[B])
        return z

    x, two, three = ones((2, 3), **dtype), ones((2,), **dtype), ones((3,), **dtype)
    copy = pickle.loads(need("cloudpickle").dumps(warmed(pick, x, two, three)))
    for _ in range(3):
        assert copy(x, two, three) is three
    for wrong in (two, two, three), (x, three, three), (x, two, two):
        with pytest.raises(MismatchError):
            copy(*wrong)


def test_autograph_still_rewrites_the_body():
    tf = need("tensorflow")

    @checked
    def positive(x: F32[N]) -> F32[N]:
        if tf.reduce_sum(x) < 0:
            x = -x
        return x

    traced = tf.function(warmed(positive, tf.ones(2)))
    assert traced(x=-tf.ones(3)).numpy().tolist() == [1, 1, 1]
    with pytest.raises(MismatchError):
        traced(tf.ones((2, 2)))
