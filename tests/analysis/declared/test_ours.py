"""Our annotations as the analyser reads them, and agreement with what `@checked` makes of the live objects."""

import sys
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tftypes
from tests.analysis.interpreter.marked import check, holds, write
from tests.support import need, run_python

HEAD = """
from typing import *
from tftypes import *
from tftypes.axes import B, D, H, K, Lead, M, N
from tftypes.numpy import Array
A = Array[Float64, Shape[*Lead]]
class Time(Dimension): ...
class Two(Dimension):
    value = 2
"""
PROGRAMS = {
    "what is hidden from type checkers": """
        def f(x: Opaque[A[N, K]], bare: Opaque):
            reveal_shape(x)  # is float64[N, K]
    """,
    "every kind of axis": """
        def f(x: A[Time, Two, Dynamic, Literal[3], Add[N, 1]], y: Tensor[Floating, EndsWith[K]]):
            reveal_shape(x)  # is float64[Time, Two=2, ?, 3, N + 1]
            reveal_shape(y)  # is Floating[..., K]
        def quoted(z: "A[Unpack[Lead], 'N']"):
            reveal_shape(z)  # is float64[*Lead, N]
        def g(x: Tensor[Float32 | Float64, Shape2D[M, N] | Shape1D[N]], shape: Shape[B, K], size: Size[H]):
            reveal_shape(x)  # is float32 | float64[..., N]
            reveal_shape(np.zeros((*shape, size)))  # is float64[B, K, H]
    """,
    "every framework's type": """
        import tftypes.jax, tftypes.tensorflow, tftypes.torch
        def f(a: tftypes.jax.Array[Int32, Shape[N]], b: tftypes.tensorflow.Variable[Bool, Shape[N]]):
            reveal_shape(a[:, None])  # is int32[N, 1]
            reveal_shape(b.shape[0])  # is N
        def g(c: tftypes.torch.Tensor[Float32, Shape[N]]):
            if isinstance(c, Tensor) and isinstance(c, tftypes.torch.Tensor) and not isinstance(c, Array):
                reveal_shape(c.unsqueeze(0))  # is float32[1, N]
    """,
    "dtype variables": """
        Real = TypeVar("Real", bound=Floating)
        def same(x: Array[Real, Shape[N]], dtype: Real) -> Array[Real, Shape[N]]: ...
        reveal_shape(same(np.zeros(2, np.float16), np.dtype("float16")))  # is float16[2]
        same(np.zeros(2), np.dtype("float16"))  # err tensor-dtype
        same(np.zeros(2, int), np.dtype(int))  # err tensor-dtype
    """,
    "containers": """
        def f(rows: list[A[N]], named: dict[str, A[N]], *more: A[N], **rest: Nest[A[N]]) -> A[N]:
            for row in rows:
                row[0, 0]  # err
            return named["x"]
        two, three = np.zeros(2), np.zeros(3)
        f([], {"x": two}, two, tree=[two, (two,)])
        f([two, three], {})  # err
        f([two], {"x": three})  # err
        f([two], {}, three)  # err
        f([], {"x": two}, tree=[two, (three,)])  # err
    """,
    "generic classes": """
        class Dense(Generic[M, N]):
            def __init__(self, w: A[M, N]):
                self.w: A[M, N] = w
            def __call__(self, x: A[*Lead, M]) -> A[*Lead, N]:
                return x @ self.w
            def flip(self) -> None:
                self.w = self.w.T  # err
        class Pair(NamedTuple, Generic[N]):
            left: A[N]
            right: A[N]
        def twice(layer: Dense[M, N], pair: Pair[M]):
            layer(layer(pair.left))  # err
        Dense(np.zeros((2, 3)))(np.zeros(3))  # err
        Pair(np.zeros(2), np.zeros(3))  # err
        twice(Dense(np.zeros((2, 2))), Pair(np.zeros(3), np.zeros(3)))  # err
    """,
    "a fixed size for an axis that the caller chooses": """
        def fixed(x: A[N]) -> A[N]:
            return np.zeros(3)  # err
        def forced(x: A[N]) -> A[N]:
            return x + np.zeros(3)
    """,
    "check and cast": """
        def f(data, x: A[B, K]):
            reveal_shape(check(data.x, A[K, 2]))  # is float64[K, 2]
            reveal_shape(cast("A[B]", data.y))  # is float64[B]
            check(x, A[K, B])  # err
    """,
    "inner and asynchronous functions": """
        def outer(x: A[M, N]):
            def never_called(y: A[N]) -> A[M]:
                return x.T @ y  # err
            return x
        async def later(x: A[M, N]) -> A[N, M]:
            return x  # err
        @no_type_check
        def exempt(x: A[M, N]) -> A[N, M]:
            return x
    """,
    "a test in a loop may rule out the first iteration": """
        def f(x: A[N], steps: int):
            previous = np.zeros(0)
            for step in range(steps):
                if step:
                    previous @ np.zeros(2)
                previous = np.zeros(2)
    """,
    "aliases without end": """
        Loop = Union[A[N], list["Loop"]]
        X0 = A[N]
    """
    + "".join(f"    X{at + 1} = tuple[X{at}, X{at}, X{at}]\n    " for at in range(30))
    + """
        def f(x: Loop, y: X30): ...
        f(np.zeros(2), 1)
        f(np.zeros((2, 2)), 1)  # err
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_gets_its_marks(tmp_path, name):
    holds(tmp_path, HEAD + textwrap.dedent(PROGRAMS[name]))


@pytest.mark.skipif(sys.version_info < (3, 12), reason="type parameters came in Python 3.12")
def test_type_parameters_in_brackets(tmp_path):
    program = """
        type Rows[R, *Rest] = Array[Float64, Shape[R, *Rest]]
        class Box[W]:
            def __init__(self, width: Size[W]): ...
            def put[R](self, x: Rows[R, W]) -> Rows[W, R]:
                return x  # err
        Box(2).put(np.zeros((5, 3)))  # err
    """
    holds(tmp_path, HEAD + textwrap.dedent(program))


def test_aliases_and_functions_come_from_other_files(tmp_path):
    files = {
        "package/__init__.py": "from .hints import *\nfrom . import layers\n",
        "package/hints.py": HEAD,
        "package/layers.py": """
            from __future__ import annotations
            import typing
            if typing.TYPE_CHECKING:
                from . import hints
            def total(x: hints.A[hints.Time, 3]) -> hints.A[3]: ...
        """,
    }
    write(tmp_path, files)
    program = """
        from package import A, layers
        def f(x: A[5, 3]):
            reveal_shape(layers.total(x))  # is float64[3]
            layers.total(x.T)  # err
    """
    holds(tmp_path, program)


def test_plain_annotations_do_not_load_the_model_of_an_annotation(tmp_path):
    (tmp_path / "plain.py").write_text("import torch\ndef f(x: torch.Tensor, n: int) -> list[int]:\n    y: int = n\n")
    (tmp_path / "ours.py").write_text(HEAD + "def f(x: A[N]): ...\n")
    script = """
        import sys
        from tftypes._analysis.session import Session
        for path in sys.argv[1:]:
            Session().check(path)
            print("tftypes._specs.forms" in sys.modules)
    """
    done = run_python("-c", textwrap.dedent(script), tmp_path / "plain.py", tmp_path / "ours.py")
    assert done.stdout.split() == ["False", "True"], done.stderr


AXES = st.sampled_from(
    "M N Time Two Dynamic 2 Literal[1,3] Broadcast[N] Add[N,1] Sub[M,N] Mul[2,N] Div[N,2] Max[M,N]".split()  # noqa: SIM905
)


@st.composite
def shapes(draw):
    axes = draw(st.lists(AXES, max_size=2))
    axes[:0] = draw(st.sampled_from([[], [], ["*Lead"], ["*AnyAxes"]]))
    shape = f"Shape[{', '.join(axes) or '()'}]"
    return draw(st.sampled_from([shape, shape, f"{shape} | Shape[M]"]))


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.tuples(shapes(), st.lists(st.integers(1, 4), max_size=3).map(tuple)), min_size=1, max_size=2))
def test_a_call_is_refused_only_if_checked_refuses_it(tmp_path_factory, arguments):
    """And always then, once every name has a size and there is no union to choose from."""
    np = need("numpy")
    arguments = [("Shape[M, N]", (3, 2)), *arguments]
    parameters = ", ".join(f"x{at}: Array[Float64, {shape}]" for at, (shape, _) in enumerate(arguments))
    program = f"{HEAD}@checked\ndef f({parameters}): ...\nf({', '.join(f'np.ones({one})' for _, one in arguments)})\n"
    try:
        exec(program, {"np": np, "__name__": "program"})
        is_refused = False
    except tftypes.MismatchError:
        is_refused = True
    report = check(tmp_path_factory.getbasetemp(), program)
    assert report.unfinished == []
    assert bool(report.findings) == is_refused or (is_refused and "|" in parameters)
