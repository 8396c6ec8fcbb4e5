"""`fullgraph=True` turns any graph break into an error, so passing here means that there is none."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, TypedDict, TypeVar

import pytest

import tftypes.torch
from tests.checking.helpers import F32
from tests.support import need
from tftypes import (
    Add,
    Broadcast,
    BroadcastsTo,
    Float32,
    Floating,
    Mul,
    Nest,
    Shape,
    Size,
    Tensor,
    check,
    checked,
    is_tensor,
)
from tftypes.axes import B, D, H, K, Lead, N

torch = need("torch")
if torch.__version__ < "2.1":
    pytest.skip("this torch cannot compile on our Pythons", allow_module_level=True)
whole_graph = pytest.mark.skipif(torch.__version__ < "2.7", reason="before torch 2.7 a check breaks the graph")
DT = TypeVar("DT", bound=Floating)


@dataclass
class Pair(Generic[N]):
    x: F32[N]
    y: F32[N]


class Point(NamedTuple, Generic[N]):
    x: F32[N]


@checked
class Span(NamedTuple):
    start: F32[N]
    end: F32[N]


class Batch(TypedDict, Generic[N]):
    x: F32[N]


@checked
class Dense(torch.nn.Module, Generic[K, N]):
    w: F32[K, N]

    def __init__(self, inputs: Size[K], outputs: Size[N]):
        super().__init__()
        self.w = torch.nn.Parameter(torch.ones(inputs, outputs))

    def forward(self, x: F32[*Lead, K]) -> F32[*Lead, N]:
        return x @ self.w


@checked
def dense(x: F32[B, K], w: tftypes.torch.Tensor[Float32, Shape[K, N]]) -> F32[B, N]:
    return x @ w


@checked
def arithmetic(x: F32[B, Mul[H, D]], heads: Size[H], y: F32[Add[D, Literal[1]]]) -> F32[B, H, D]:
    return x.reshape(x.shape[0], heads, -1)


@checked
def broadcasting(
    x: Tensor[DT, Shape[*Lead, N]], y: Tensor[DT, BroadcastsTo[Shape[*Lead, N]]], z: F32[Broadcast[N]] | None = None
) -> Tensor[DT, Shape[*Lead, N]]:
    return x + y


@checked
def union(x: F32[N] | F32[N, N], y: Tensor[Float32, Shape[N] | Shape[()]]) -> F32[N]:
    return y + 1


@checked
def structures(xs: list[F32[N]], named: dict[str, F32[N]], nest: Nest[F32[N]]) -> tuple[F32[N], int]:
    return xs[0] + 1, 2


@checked
def records(pair: Pair[N], point: Point[N], batch: Batch[N]) -> F32[N]:
    return pair.x + 1


# torch.compile can subscript an alias, but can neither subscript a class nor star a variable.
EndsWithK = Tensor[Floating, Shape[*Lead, Add[K, Literal[0]]]]


@checked
def inner_check(x: F32[B, K], w: Tensor) -> Tensor:
    check(x, EndsWithK)
    return check(x @ w, F32[B, K]) + helper(w)


def helper(w):
    return check(w[0], F32[B]).sum()


@checked
def rows(x: F32[B, K]) -> Iterator[F32[K]]:
    yield x[0]
    yield x[:, 0]


@checked
def total(parts: Iterator[F32[N]]) -> F32[N]:
    return next(parts) + next(parts)


@checked
def postponed(x: "F32[N]", later: "Later") -> "F32[N]":
    return x + 1


Later = F32[N]


def ones(*shape):
    return torch.ones(shape)


LAYER = Dense(3, 4)
CASES = {
    "matmul": (dense, (ones(2, 3), ones(3, 4)), (ones(2, 3), ones(4, 5)), "and K is 3 (axis 1 of x)"),
    "dtype": (dense, (ones(2, 3), ones(3, 4)), (ones(2, 3).double(), ones(3, 4)), "its dtype must be float32"),
    "not a tensor": (dense, (ones(2, 3), ones(3, 4)), ([1.0], ones(3, 4)), "argument x is a list"),
    "instance": (LAYER, (ones(2, 6, 3),), (ones(2, 6, 5),), "K is 3 (axis 0 of self.w)"),
    "arithmetic": (arithmetic, (ones(5, 6), 2, ones(4)), (ones(5, 6), 2, ones(7)), "which is 4"),
    "broadcast": (broadcasting, (ones(2, 3), ones(1, 3), ones(1)), (ones(2, 3), ones(4, 3)), "must broadcast to"),
    "union": (union, (ones(3, 3), ones(3)), (ones(3, 3), ones(4)), "fits no branch"),
    "structures": (
        lambda a, b: structures([a, a], {"k": a}, {"p": [a, (b,)]}),
        (ones(3), ones(3)),
        (ones(3), ones(4)),
        'nest["p"][1][0] is float32[4]',
    ),
    "records": (
        lambda a, b: records(Pair(a, a), Point(a), {"x": b}),
        (ones(3), ones(3)),
        (ones(3), ones(4)),
        'batch["x"] is float32[4]',
    ),
    "check": (inner_check, (ones(2, 3), ones(3, 3)), (ones(2, 3), ones(3, 4)), "K is 3 (axis 1 of x)"),
    "generator": (lambda x: next(each := rows(x)) + next(each).sum(), (ones(3, 3),), (ones(2, 3),), "yielded value 1"),
    "iterator": (lambda a, b: total(iter([a, b])), (ones(3), ones(3)), (ones(3), ones(1)), "parts[1] is float32[1]"),
    "named tuple": (lambda a, b: Span(a, a)._replace(end=b).end, (ones(3), ones(3)), (ones(3), ones(4)), "N is 3"),
    "postponed": (postponed, (ones(3), ones(3)), (ones(3), ones(4)), "N is 3 (axis 0 of x)"),
}


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


def fails_to_compile(message):
    """Only the newer torch passes our message on."""
    is_passed_on = torch.__version__ >= "2.13"
    return pytest.raises(Exception, match=re.escape(message) if is_passed_on else "Observed exception")


@whole_graph
@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_right_calls_compile_and_wrong_ones_fail(case, dynamic):
    function, right, wrong, message = CASES[case]
    compiled = torch.compile(function, fullgraph=True, dynamic=dynamic, backend="eager")
    torch.testing.assert_close(compiled(*right), function(*right))
    if case != "named tuple" or torch.__version__ >= "2.13":  # An older torch builds one without its constructor.
        with fails_to_compile(message):
            compiled(*wrong)


@pytest.mark.parametrize("case", [case for case in CASES if case == "check" or torch.__version__ < "2.13"])
def test_where_the_graph_may_break_a_mismatch_is_our_own_error(case):
    function, right, wrong, message = CASES[case]
    compiled = torch.compile(function, backend="eager")
    torch.testing.assert_close(compiled(*right), function(*right))
    if case != "named tuple":
        with pytest.raises(tftypes.MismatchError, match=re.escape(message)):
            compiled(*wrong)


@pytest.mark.parametrize("breaks", [False, True])
@pytest.mark.parametrize("is_inner", [False, True])
def test_a_function_that_has_run_eagerly_is_compiled_with_its_checks(breaks, is_inner):
    graphs = []

    @checked
    def doubled(x: F32[N], y: F32[N]) -> F32[N]:
        if breaks:
            torch._dynamo.graph_break()
        return x * 2 + y

    for _ in range(3):
        doubled(ones(2), ones(2))
    function = (lambda x, y: doubled(x, y=y)) if is_inner else doubled
    compiled = torch.compile(function, backend=lambda graph, inputs: graphs.append(graph) or graph)
    assert compiled(ones(3), ones(3)).tolist() == [3, 3, 3]
    assert any("* 2" in graph.code for graph in graphs)
    with pytest.raises(tftypes.MismatchError, match="N is 3"):
        compiled(ones(3), ones(1))


def test_check_after_a_graph_break_with_dynamic_sizes():
    @checked
    def shifted(x: F32[N], y) -> F32[N]:
        if x.sum() > 0:
            x = x + 1
        return x + check(y, F32[N])

    compiled = torch.compile(shifted, backend="eager", dynamic=True)
    for size in 2, 3:
        assert compiled(ones(size), ones(size)).tolist() == [3] * size
    with pytest.raises(tftypes.MismatchError, match="N is 3"):
        compiled(ones(3), ones(1))


def test_many_checked_functions_in_one_compiled_call():
    functions = [checked(dense.__wrapped__) for _ in range(12)]

    def chain(x, w):
        for function in functions:
            x = function(x, w)
        return x

    compiled = torch.compile(chain, backend="eager")
    assert compiled(ones(2, 1), ones(1, 1)).shape == (2, 1)
    with pytest.raises(tftypes.MismatchError, match="K is 2"):
        compiled(ones(2, 1), ones(1, 2))


@whole_graph
@pytest.mark.parametrize("eager_calls_before", [0, 1, 3])
def test_dynamic_sizes_stay_dynamic_and_eager_calls_cause_no_recompilation(eager_calls_before):
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    @checked
    def matmul(x: F32[B, K], w: F32[K, N]) -> F32[B, N]:
        return x @ w

    for _ in range(eager_calls_before):
        matmul(ones(2, 3), ones(3, 4))
    compiled = torch.compile(matmul, fullgraph=True, dynamic=True, backend=backend)
    for batch, inner in [(2, 3), (5, 6), (9, 7)]:
        assert compiled(ones(batch, inner), ones(inner, 11)).shape == (batch, 11)
        matmul(ones(batch, inner), ones(inner, 11))
    assert len(graphs) == 1


@whole_graph
def test_a_size_that_depends_on_data_matches_anything():
    @checked
    def positives(x: F32[N]) -> F32[N]:
        return x[x > 0]

    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        assert torch.compile(positives, fullgraph=True, backend="eager")(ones(3)).shape == (3,)


@whole_graph
def test_is_tensor_and_abstract_classes_are_traced():
    @checked
    def bump(x: F32[N] | Sequence[int], rows: Iterable[F32[N]]):
        return x + is_tensor(x) + is_tensor([x])

    assert torch.compile(bump, fullgraph=True, backend="eager")(ones(1), ones(2, 1)) == 2


@whole_graph
@pytest.mark.skipif(torch.__version__ >= "2.14", reason="torch breaks the graph rather than ask a metaclass")
def test_isinstance_is_traced():
    def bump(x, other):
        return x + isinstance(x, Tensor) + is_tensor(x) + isinstance(other, Tensor) + isinstance([x], Tensor)

    assert torch.compile(bump, fullgraph=True, backend="eager")(torch.zeros(()), Pair(None, None)) == 2


def test_a_graph_break_in_the_body_keeps_the_checks():
    @checked
    def broken(x: F32[N], y: Tensor) -> F32[N]:
        torch._dynamo.graph_break()
        return check(y + 1, F32[N])

    compiled = torch.compile(broken, backend="eager")
    assert compiled(ones(3), ones(3)).shape == (3,)
    with pytest.raises(tftypes.MismatchError, match="the value is float32"):
        compiled(ones(3), ones(4))


@whole_graph
def test_export_keeps_a_dynamic_batch():
    batch = torch.export.Dim("batch")
    program = torch.export.export(LAYER, (ones(2, 3),), dynamic_shapes=({0: batch},), strict=False)
    assert program.module()(ones(7, 3)).shape == (7, 4)
    with pytest.raises(tftypes.MismatchError):
        torch.export.export(LAYER, (ones(2, 5),), dynamic_shapes=({0: batch},), strict=False)


def test_a_graph_break_between_arguments_and_result_keeps_the_sizes():
    @checked
    def broken(x: F32[N] | F32[N, N], y: Tensor) -> F32[N]:
        torch._dynamo.graph_break()
        return y + 1

    @checked
    def outer(x: F32[N], y: Tensor) -> F32[N]:
        return broken(x * 2, y) * 2

    compiled = torch.compile(outer, backend="eager")
    for size in (3, 4, 5):
        assert compiled(ones(size), ones(size)).shape == (size,)
    with pytest.raises(tftypes.MismatchError, match=r"broken\(\): the result is float32\[4\]"):
        compiled(ones(3), ones(4))


@pytest.mark.skipif(torch.__version__ < "2.8", reason="torch lets no state change there")
def test_check_inside_activation_checkpointing():
    from torch.utils.checkpoint import checkpoint

    compiled = torch.compile(
        lambda *a: checkpoint(inner_check, *a, use_reentrant=False), fullgraph=True, backend="eager"
    )
    assert compiled(ones(2, 3), ones(3, 3)).shape == (2, 3)


@whole_graph
def test_checked_above_torch_compile_is_not_skipped_by_an_outer_compile():
    inner = checked(torch.compile(dense.__wrapped__, backend="eager"))
    with fails_to_compile("its dtype must be float32"):
        torch.compile(lambda x: inner(x, x), fullgraph=True, backend="eager")(ones(2, 2).double())


class Duck:
    """A tensor of no framework, whose class shows neither its shape nor its dtype."""

    def __init__(self, tensor, dtype=None):
        self.tensor, self.shape, self.dtype = tensor, tensor.shape, dtype or tensor.dtype

    def __array__(self, dtype=None, copy=None):
        return self.tensor.numpy()

    def assign(self, tensor):
        self.tensor = tensor


@whole_graph
@pytest.mark.parametrize("is_made_inside", [False, True])
@pytest.mark.parametrize(
    ("annotation", "dtype"),
    [
        (F32[N], None),
        (F32[N], "library.float32"),
        (F32[N] | None, None),
        (Nest[F32[N]], None),
        (tftypes.Variable[Float32, Shape[N]], None),
        (tftypes.TensorLike[Float32, Shape[N]], torch.float64),
    ],
)
def test_a_duck_tensor_is_checked_as_in_eager_code(annotation, dtype, is_made_inside):
    @checked
    def add(duck: annotation, y: F32[N]):
        return y + is_tensor(duck)

    def call(x, y):
        if is_made_inside:
            return torch.compile(lambda x, y: add(Duck(x, dtype), y), fullgraph=True, backend="eager")(x, y)
        return torch.compile(add, fullgraph=True, backend="eager")(Duck(x, dtype), y)

    assert call(ones(3), ones(3)).tolist() == add(Duck(ones(3), dtype), ones(3)).tolist() == [2, 2, 2]
    with fails_to_compile("N is 4 (axis 0 of duck)"):
        call(ones(4), ones(3))


class Holder:
    def __init__(self, x):
        self.x = x


@checked
class Inherits(Holder):
    x: F32[N]


@dataclass
@checked
class Beneath:
    x: F32[N]


@dataclass
class Child(Beneath):
    count: int = 0


@whole_graph
@pytest.mark.parametrize("cls", [Inherits, Beneath, Child])
def test_a_class_that_gained_a_method_of_ours_is_built_in_the_graph(cls):
    def build(x):
        return cls(x).x + 1

    torch.compiler.reset()
    assert torch.compile(build, backend="eager", fullgraph=True)(torch.ones(2)).tolist() == [2, 2]
    with pytest.raises(tftypes.MismatchError, match="must have 1 axis"):
        torch.compile(build, backend="eager")(torch.ones(2, 2))
