"""Every form has generated code, and the general checker can take over from it in the middle of a call."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

import pytest

from tests.checking.helpers import F32, refuses, taking, zeros
from tests.support import need, run_python
from tftypes import (
    Add,
    AnnotationError,
    Broadcast,
    Div,
    Float32,
    Floating,
    Int32,
    Mul,
    Nest,
    Optional,
    Shape,
    Size,
    Tensor,
    TensorLike,
    check,
    checked,
)
from tftypes._checking.general.matcher import Matcher
from tftypes.axes import B, H, K, N

D = TypeVar("D", bound=Floating)


@pytest.fixture
def is_generated(monkeypatch):
    """Tells whether a call, once it has been made a few times, does without the general checker."""

    def run(call):
        for _ in range(4):
            call()
        walks, walk = [], Matcher._walk
        monkeypatch.setattr(Matcher, "_walk", lambda *given: walks.append(given) or walk(*given))
        call()
        return not walks

    return run


@pytest.mark.parametrize(
    ("first", "a", "second", "b"),
    [
        (F32[N, K] | F32[K, N], zeros(2, 3), F32[N], zeros(3)),
        (Tensor[Float32, Shape[N, K] | Shape[K, N]], zeros(2, 3), F32[N], zeros(3)),
        (F32[N] | Tensor[Int32, Shape[N]], zeros(3, dtype="i4"), F32[N] | list[F32[N]], [zeros(3)]),
        (F32[N] | None, zeros(3), F32[N] | None, zeros(3)),
        (F32[N] | None, None, F32[Add[N, Literal[1]]] | None, zeros(4)),
        (list[F32[N]], [], Mapping[str, F32[N]], OrderedDict(a=zeros(3))),
        (Sequence[F32[N] | None], (None, zeros(3)), Iterable[F32[N]], [zeros(3)]),
        (Nest[F32[N]], {"a": [zeros(3), None]}, Optional[F32[N]], Optional.of(zeros(3))),
        (F32[Broadcast[N]], zeros(1), F32[Broadcast[N]], zeros(3)),
        (F32[Mul[N, H]], zeros(6), F32[Div[K, Literal[2]]], zeros(4)),
        (F32[Mul[N, N]], zeros(9), Shape[N, K], (3, 1)),
        (TensorLike[D], 0.5, Tensor[D], zeros()),
        (TensorLike[Float32, Shape[N]], [1, 2, 3.5], Floating, "float16"),
    ],
)
def test_each_form(first, a, second, b, is_generated):
    @checked
    def function(a: first, b: second, result) -> F32[N]:
        return result

    assert is_generated(lambda: function(a, b, zeros(3)))
    if first != TensorLike[D]:
        with refuses("the result is float32[5]" if "H" not in str(first) else "argument a is float32[6]"):
            function(a, b, zeros(5))


def test_check_yields_and_iterators(is_generated):
    @checked
    def checking(x: F32[B, K], size) -> F32[N]:
        [check(x[0], F32[K] | None) for _ in range(2)]
        check(zeros(3), F32[N])
        return zeros(size)

    @checked
    def doubling(rows: Iterator[F32[N]]) -> Iterator[tuple[F32[N], F32[N]]]:
        for row in rows:
            yield row, row

    assert is_generated(lambda: checking(zeros(1, 2), 3))
    with refuses("N is 3 (axis 0 of a value checked earlier)"):
        checking(zeros(1, 2), 4)
    assert is_generated(lambda: list(doubling(map(zeros, [2, 2]))))
    with refuses("rows[2] is float32[1], but its axis 0 is N, and N is 3 (axis 0 of rows[0])"):
        list(doubling(map(zeros, [3, 3, 1])))
    assert is_generated(lambda: isinstance(zeros(2, 2), F32[N, N]))


def test_classes(is_generated):
    @checked
    @dataclass
    class Record:
        x: F32[N]
        y: F32[N] | None

    @checked
    class Layer(Generic[H, K]):
        w: F32[Mul[H, K]]
        bias: F32[K] | None = None

        def __init__(self, heads: Size[H], size: Size[K]):
            self.w = zeros(heads * size)

        def __call__(self, x: F32[H, K]): ...

    assert is_generated(lambda: Record(zeros(2), zeros(2)))
    assert is_generated(lambda: Layer(2, 3)(zeros(2, 3)))


def test_the_general_checker_takes_over_with_what_was_seen_before_the_body_ran():
    @checked
    def drain(xs: list[F32[N] | None], size) -> F32[N]:
        xs.pop().resize(9, refcheck=False)
        return zeros(size)

    for _ in range(3):
        drain([None, zeros(2)], 2)
        with refuses("N is 2 (axis 0 of xs[1])"):
            drain([None, zeros(2)], 9)


def test_a_stand_in_goes_on_after_an_element_that_does_not_fit():
    @checked
    def skipping(rows: Iterator[F32[2]]):
        with refuses("rows[0]"):
            rows.__next__()
        return len(list(rows))

    assert [skipping(map(zeros, [1, 2, 2])) for _ in range(3)] == [2, 2, 2]


def test_subscripting_again_tells_equal_parameters_apart():
    taking(F32[1])
    with pytest.raises(AnnotationError, match="True is not an axis"):
        taking(F32[True])


def test_compilers_see_a_function_that_eager_calls_have_warmed(torch, jax, tf):
    @checked
    def scale(x: F32[N, K] | F32[K, N], by: F32[N] | None, rows: list[F32[N]]) -> F32[N]:
        return check(rows[0] * by, F32[N])

    for ones, trace in (
        (torch.ones, lambda f: torch.compile(f, fullgraph=torch.__version__ >= "2.7", backend="eager")),
        (jax.numpy.ones, jax.jit),
        (tf.ones, tf.function),
    ):
        for function in (scale, scale, scale, trace(scale)):
            assert function(ones((2, 3)), ones(3), [ones(3)]).shape == (3,)
        with pytest.raises(Exception, match=r"rows\[0\] is float32\[2\]|Observed exception"):
            trace(scale)(ones((2, 3)), ones(3), [ones(2)])


def test_compiled_code_can_take_from_a_stand_in(torch):
    @checked
    def outer(rows: Iterator[F32[N]]):
        return torch.compile(lambda rows: next(rows) + sum(row for row in rows), backend="eager")(rows)

    for _ in range(3):
        assert outer(map(torch.ones, [2, 2])).tolist() == [2, 2]
    with refuses("rows[1] is float32[1]"):
        outer(map(torch.ones, [2, 1]))


@pytest.mark.slow
def test_check_is_traced_though_it_was_imported_before_torch():
    need("torch")
    script = """
from tftypes import Float32, Tensor, check
import torch
Floats = Tensor[Float32]
print(torch.compile(lambda x: check(x, Floats) + 1, fullgraph=True, backend="eager")(torch.ones(())).item())
"""
    done = run_python("-c", script)
    assert done.stdout == "2.0\n", done.stderr
