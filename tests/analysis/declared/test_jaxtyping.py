"""jaxtyping's annotations: bodies, calls and results, and agreement with jaxtyping itself."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.analysis.interpreter.marked import check, holds, write
from tests.support import need
from tftypes._analysis.session import Session

HEAD = "from jaxtyping import *; from torch import Tensor; from typing import Optional, Union\n"
PROGRAMS = {
    "a body against its result": """
        def pool(x: Float[Tensor, "b t d"]) -> Float[Tensor, "b d"]:
            return x.mean(2)  # err
        def kept(x: Float[Tensor, "b d"]) -> Float[Tensor, "b d"]:
            return x.sum(1, keepdim=True)  # err
        def ids(x: Float[Tensor, "b d"]) -> Float[Tensor, "b"]:
            return x.argmax(1)  # err tensor-dtype
        def pair(x: Float[Tensor, "*batch d"]) -> tuple[Float[Tensor, "*batch"], Float[Tensor, "*batch 2*d"]]:
            return x.sum(-1), torch.cat([x, x], -1)
        def shorter(x: Float[Tensor, "n"]) -> Float[Tensor, "n-1"]:
            return x[2:]  # err
        def merged(x: Float[Tensor, "b h t d"]) -> "Float[Tensor, 'b t h*d']":
            return x.transpose(1, 2).flatten(2)
        def fixed_width(x: Float[Tensor, "b d"]) -> Float[Tensor, "b d"]:
            return x + nn.Linear(8, 8)(x)
    """,
    "a call against its parameters": """
        def dense(x: Float[Tensor, "b k"], w: Float[Tensor, "k n"], bias: Optional[Float[Tensor, "#n"]] = None):
            return x @ w
        dense(torch.ones(2, 3), torch.ones(3, 4), torch.ones(1))
        dense(torch.ones(2, 3), torch.ones(3, 4), torch.ones(3))  # err
        dense(torch.ones(5, 2, 3), torch.ones(3, 4))  # err
        dense(torch.ones(2, 3).long(), torch.ones(3, 4))  # err tensor-dtype
        try:
            dense(torch.ones(3), torch.ones(3, 4))
        except TypeError:
            pass
    """,
    "a declared result brings back a shape": """
        import somewhere
        def embed(ids: Int[Tensor, "b t"], width: int) -> Float32[Tensor, "b t {width}"]:
            return somewhere.compiled(ids)
        y = embed(torch.ones(2, 5).long(), 7)
        reveal_shape(y)  # is float32[2, 5, 7]
        y @ torch.ones(5, 1)  # err
        z: Float32[Tensor, "n 3"] = somewhere.load()
        reveal_shape(z.T)  # is float32[3, n]
        wrong: Float32[Tensor, "n 3"] = torch.ones(3)  # err
    """,
    "a parameter brings back a shape": """
        import somewhere
        def rgb(x: Float32[Tensor, "h w 3"]):
            return x.permute(2, 0, 1)
        reveal_shape(rgb(somewhere.load()))  # is float32[3, ?, ?]
    """,
    "nested annotations, aliases and constants": """
        WIDTH = 4
        Image = Float32[Tensor, f"c h {WIDTH}"]
        def f(x: Shaped[Image, "b"], y: Union[Float[Tensor, "b"], Float[Tensor, "b 1"]], s: Float32[Tensor, ""]):
            reveal_shape(x)  # is float32[b, c, h, 4]
            reveal_shape(s)  # is float32[]
        f(torch.ones(2, 3, 5, 4), torch.ones(2, 1), torch.tensor(1.0))
        f(torch.ones(2, 3, 5, 4), torch.ones(3), torch.tensor(1.0))  # err
    """,
    "trees, scalars and keys": """
        import jax
        def add(a: PyTree[Float[Array, "?n"], "T"], b: PyTree[Float[Array, "?n"], "T"]): ...
        def rows(a: PyTree[Float[Array, "n"]]): ...
        def scale(by: Scalar, also: ScalarLike, key: PRNGKeyArray): ...
        two, three = jax.numpy.ones(2), jax.numpy.ones(3)
        add({"w": two, "b": [three]}, {"w": two, "b": [three]})
        add({"w": two, "b": [three]}, {"w": two, "b": [two]})  # err
        rows((two, [two]))
        rows((two, [three]))  # err
        scale(two[0], 1.0, jax.random.key(0)), scale(two[0], two[0], jax.random.PRNGKey(0))
        scale(two, 1.0, jax.random.key(0))  # err
        scale(two[0], 1.0, jax.random.split(jax.random.key(0)))  # err
    """,
    "a layer's sizes under other names": """
        class Mlp(nn.Module):
            def __init__(self, width, hidden, cfg):
                super().__init__()
                self.up, self.down = nn.Linear(width, hidden), nn.Linear(hidden, cfg.d_model)
            def forward(self, x: Float[Tensor, "b t d"]) -> Float[Tensor, "b t d"]:
                return x + self.down(self.up(x))
            def pooled(self, x: Float[Tensor, "b t d"]) -> Float[Tensor, "b d"]:
                return self.down(self.up(x))  # err
    """,
    "a constructor's sizes under the same names": """
        class Mlp(nn.Module):
            def __init__(self, d_in, d_out, width):
                super().__init__()
                self.layer, self.hidden = nn.Linear(d_in, d_out), nn.Linear(d_in, width)
            def forward(self, x: Float[Tensor, "b d_in"]) -> Float[Tensor, "b d_out"]:
                return self.layer(self.layer(x))  # err
            def unchanged(self, x: Float[Tensor, "b d_in"]) -> Float[Tensor, "b d_in"]:
                return self.hidden(x)  # warn tensor-annotation
            def other(self, x: Float[Tensor, "b features"]) -> Float[Tensor, "b classes"]:
                return self.layer(x)
    """,
    "names hold for one call": """
        class Filter:
            def __init__(self, w: Float[Tensor, "rows columns"]):
                self.w = w
            def apply(self, x: Float[Tensor, "n"]) -> Float[Tensor, "m"]:
                return x @ self.w
        def outer(x: Float[Tensor, "a b"]):
            def inner(y: Float[Tensor, "a b"]) -> Float[Tensor, "a"]:
                return y.sum(1)
            return inner(x.T)
    """,
    "a share of one size may be another that is declared apart": """
        def rotary(x: Float[Tensor, "b t c"], angles: Float[Tensor, "t d"], gains: Float[Tensor, "h"]):
            b, t, c = x.shape
            q = x.view(b, t, len(gains), c // len(gains)).transpose(1, 2)
            q * angles, x[..., ::2] * angles
            q @ q  # err
    """,
    "conditions": """
        def f(y: Float[Tensor, "b out"], skip: Float[Tensor, "b in"] | None, flag: bool = False):
            if flag:
                y.sum(2)  # err
            return y if skip is None else y + skip
        def masked(scores: Float[Tensor, "b t s"], mask: Bool[Tensor, "b s"] = None):
            if mask is not None:
                scores.masked_fill(mask[:, None, :], 0)
                scores.masked_fill(mask[:, :, None], 0)  # err
        def checked_first(x: Float[Tensor, "n"], y: Float[Tensor, "m"], same: bool):
            assert same
            return x + y
    """,
    "fields": """
        from dataclasses import dataclass
        @dataclass
        class Batch:
            x: Float32[Tensor, "b d"]
            y: Int64[Tensor, "b"]
        Batch(torch.ones(2, 3), torch.ones(2).long())
        Batch(torch.ones(2, 3), torch.ones(3).long())  # err
        def loss(batch: Batch, w: Float32[Tensor, "width classes"]):
            reveal_shape(batch.x @ w)  # is float32[b, classes]
            batch.y[:, 0]  # err
    """,
    "a name that is used again for a resized axis": """
        class Down(nn.Module):
            def __init__(self):
                super().__init__()
                self.conv = nn.Conv2d(3, 8, 3, 2)
            def forward(self, x: Float[Tensor, "c h w"]) -> Float[Tensor, "c h w"]:
                return self.conv(x)  # warn tensor-annotation
            @jaxtyped(typechecker=None)
            def enforced(self, x: Float[Tensor, "c h w"]) -> Float[Tensor, "c h w"]:
                return self.conv(x)  # err
        y = Down()(torch.ones(3, 9, 9))
        reveal_shape(y)  # is float32[8, 4, 4]
        def slip(x: Float[Tensor, "a b"]) -> Float[Tensor, "a b"]:
            return x.T  # err
        slip(torch.ones(2, 3))
    """,
    "a record may be batched, and a subclass may declare a field again": """
        import jax
        from dataclasses import dataclass
        @dataclass
        class Base:
            done: Bool[Array, ""]
            place: Float[Array, "2"]
        @dataclass
        class State(Base):
            done: jax.Array
        State(jax.numpy.zeros(3, bool), jax.numpy.zeros(2))
        Base(jax.numpy.zeros(3, bool), jax.numpy.zeros((3, 2)))  # warn tensor-annotation
        Base(jax.numpy.zeros(()), jax.numpy.zeros(2))  # warn tensor-annotation
        State(jax.numpy.zeros(3, bool), jax.numpy.zeros(3))  # err
        def first(state: State, batch: Base):
            state.done[0], batch.done[0], batch.place[0, 0]
            batch.place + jax.numpy.zeros(3)  # err
    """,
    "what is malformed says nothing": """
        def f(x: Float[Tensor, "b, t"], y: Float[Tensor, "(h d) *a *b"], z: Float[Tensor], w: "Float[", v: Float[3, 4]):
            return x + y + z + w + v
        f(*[torch.ones(2)] * 5)
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_gets_its_marks(tmp_path, name):
    holds(tmp_path, HEAD + textwrap.dedent(PROGRAMS[name]))


def test_a_librarys_shape_strings_bind_its_callers_only_where_it_enforces_them(tmp_path):
    library = """
        import torch
        from jaxtyping import Float, jaxtyped
        def loose(x: Float[torch.Tensor, "n"]) -> Float[torch.Tensor, "n"]:
            return x.sum()
        @jaxtyped(typechecker=None)
        def strict(x: Float[torch.Tensor, "n"]): ...
    """
    write(tmp_path, {"site-packages/library.py": library})
    program = """
        from library import loose, strict
        reveal_shape(loose(torch.ones(2, 3)))  # is float32[]
        reveal_shape(loose(torch.ones(2)))  # is float32[]
        strict(torch.ones(2, 3))  # err
    """
    holds(tmp_path, program, [tmp_path / "site-packages"])
    [finding] = Session().check(str(tmp_path / "site-packages" / "library.py")).findings
    assert (finding.place.line, finding.severity, finding.code) == (5, "warning", "tensor-annotation")


AXES = st.sampled_from(["a", "b", "#a", "#b", "2", "#2", "_", "_a", "rows=3", "cols=b", "{size}", "{size}+1"])
COMPUTED = st.sampled_from(["c+1", "2*c", "c-1", "c//2", "min(c,2)", "#c+1"])
RUNS = st.sampled_from(["", "", "...", "*r", "*#r", "#*r", "*_"])
SHAPES = st.lists(st.integers(1, 3), max_size=3).map(tuple)


@st.composite
def shape_strings(draw):
    words = draw(st.lists(AXES | COMPUTED, max_size=2))
    words.insert(draw(st.integers(0, len(words))), draw(RUNS))
    return " ".join(words)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.tuples(shape_strings(), SHAPES), min_size=1, max_size=3))
def test_a_call_is_refused_exactly_when_jaxtyping_refuses_it(tmp_path_factory, arguments):
    jaxtyping, np = need("jaxtyping"), need("numpy")
    arguments = [("c", (2,)), *arguments]

    @jaxtyping.jaxtyped(typechecker=None)
    def fits(size):
        return all(isinstance(np.ones(shape), jaxtyping.Float[np.ndarray, spelt]) for spelt, shape in arguments)

    parameters = ", ".join(f"x{at}: Float[np.ndarray, {spelt!r}]" for at, (spelt, _) in enumerate(arguments))
    values = ", ".join(f"np.ones({shape})" for _, shape in arguments)
    report = check(tmp_path_factory.getbasetemp(), f"{HEAD}def f(size, {parameters}): ...\nf(2, {values})\n")
    assert (report.findings == [], report.unfinished) == (fits(2), [])
