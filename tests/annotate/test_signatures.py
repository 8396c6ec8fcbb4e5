"""Each case is annotated from its one call, and must then take the others, under `@checked` and with real tensors."""

import ast
import re
import textwrap

import pytest

from tests.support import need
from tftypes import MismatchError
from tftypes._analysis.session import Session
from tftypes._instrument.rewrite import AddChecks

need("libcst")

from tftypes import _annotate  # noqa: E402

HEAD = "import numpy as np\nimport torch\nfrom torch import nn, rand\n\n\n"


def annotate(path, text):
    path.write_bytes(text.encode())
    session = Session()
    calls = {place.line: calls for place, calls in session.inspect(str(path)).calls.items()}
    return _annotate.annotate(session, str(path), text, calls)


def run_checked(text, path):
    names = {"__name__": "a"}
    exec(compile(ast.fix_missing_locations(AddChecks().visit(ast.parse(text))), str(path), "exec"), names)
    return names


def layer(settings, made, parameters, body):
    lines = [
        f"def __init__(self{settings}):",
        "    super().__init__()",
        f"    {made}",
        "",
        f"def forward(self, {parameters}):",
    ]
    return "class M(nn.Module):\n" + textwrap.indent("\n".join([*lines, f"    {body}"]), "    ")


def last_signature(text):
    function = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef)][-1]
    signature = f"{ast.unparse(function.args)} -> {function.returns and ast.unparse(function.returns)}"
    signature = re.sub(r"Tensor\[(F|A|I)\w+, Shape\[", r"\1[[", signature.removeprefix("self, "))
    count = 1
    while count:
        signature, count = re.subn(r"\[\[((?:[^][]|\[(?:[^][]|\[[^][]*\])*\])*)\]\]", r"[\1]", signature)
    return signature


# name: (code, the call that is seen, the signature in short, calls that work, calls that must be refused)
CASES = {
    "a number that the code fixes": (
        layer("", "self.a = nn.Linear(6, 2)", "x", "return self.a(x)"),
        "M()(rand(6, 6))",
        "x: F[*Lead, Literal[6]] -> F[*Lead, Literal[2]]",
        ["M()(rand(6))", "M()(rand(2, 3, 6))", "M().double()(rand(1, 6).double())"],
        ["M()(rand(6, 5))"],
    ),
    "settings of the constructor": (
        layer(", dim=4, classes=4", "self.a = nn.Linear(dim, classes)", "x", "return self.a(x.mean(1))"),
        "M(4, 3)(rand(2, 5, 4))",
        "x: F[Batch, XAxis1, *Lead, Dim] -> F[Batch, *Lead, Dynamic]",
        ["M(3, 5)(rand(1, 2, 3))"],
        ["M()(rand(4))", "M(3)(rand(1, 2, 4))"],
    ),
    "a stride that was 1": (
        layer(", stride", "self.a = nn.Conv2d(3, 8, 1, stride)", "x", "return self.a(x)"),
        "M(1)(rand(2, 3, 8, 8))",
        "x: F[*Lead, Literal[3], XAxis2, XAxis3] -> F[*Lead, Literal[8], Dynamic, Dynamic]",
        ["M(2)(rand(1, 3, 9, 4))", "M(1)(rand(3, 9, 4))"],
        ["M(1)(rand(2, 4, 8, 8))"],
    ),
    "a convolution, whose batch may be left out": (
        layer("", "self.a = nn.Conv1d(3, 8, 1)", "x", "return self.a(x).sum()"),
        "M()(rand(2, 3, 8))",
        "x: F[[Dynamic, Literal[3], XAxis2] | Shape[Literal[3], XAxis2]] -> F[()]",
        ["M()(rand(1, 3, 9))", "M()(rand(3, 9))"],
        ["M()(rand(2, 2, 3, 8))", "M()(rand(4, 8))"],
    ),
    "a rank that works only by broadcasting": (
        layer(
            ", dim", "self.w, self.a = rand(1, dim, 1), nn.Conv1d(dim, 2, 1)", "x", "return self.a(x[..., 1:] * self.w)"
        ),
        "M(4)(rand(2, 4, 8))",
        "x: A[[Dynamic, Broadcast[Dim], XAxis2] | Shape[Broadcast[Dim], XAxis2] | Shape[Dynamic]]"
        " -> A[Dynamic, Literal[2], Dynamic]",
        ["M(4)(rand(8))", "M(4)(rand(4, 8))", "M(4)(rand(2, 1, 8))"],
        ["M(4)(rand(2, 5, 8))"],
    ),
    "a parameter that is assigned and returned": (
        layer("", "self.a = nn.Linear(6, 2)", "x", "x = self.a(x); return x"),
        "M()(rand(6, 6))",
        "x: F[*Lead, Literal[6]] -> Opaque[F[*Lead, Literal[2]]]",
        ["M()(rand(6))"],
        ["M()(rand(6, 5))"],
    ),
    "a flag": (
        layer(", wide", "self.a = nn.Linear(8 if wide else 4, 2)", "x", "return self.a(x)"),
        "M(True)(rand(2, 8))",
        "x: F[*Lead, XAxis1] -> F[*Lead, Literal[2]]",
        ["M(False)(rand(3, 4))"],
        [],
    ),
    "sizes that are equal by chance": (
        "def f(a, b):\n    return torch.mm(a, b)",
        "f(rand(3, 3), rand(3, 3))",
        "a: A[Batch, AAxis1], b: A[AAxis1, BAxis1] -> A[Batch, BAxis1]",
        ["f(rand(1, 2), rand(2, 5))"],
        ["f(rand(3, 3), rand(2, 3))"],
    ),
    "broadcasting": (
        "def f(a, b):\n    return a + b",
        "f(rand(3, 4), rand(3, 4))",
        "a, b -> None",
        ["f(rand(1, 4), rand(3, 1))", "f(rand(3, 1), rand(4))"],
        [],
    ),
    "a batch of products": (
        "def f(a, b):\n    return a @ b",
        "f(rand(2, 2, 3, 4), rand(2, 2, 4, 5))",
        "a: A[*AnyAxes, AAxis3], b: A[*AnyAxes, BAxis3] -> None",
        ["f(rand(3, 2), rand(6, 2, 1))", "f(rand(3, 2), rand(2))"],
        [],
    ),
    "a fixed product": (
        layer("", "self.a = nn.Linear(25, 2)", "x", "return self.a(x.flatten(1))"),
        "M()(rand(2, 5, 5))",
        "x: F[Batch, XAxis1, *AnyAxes] -> F[Batch, Literal[2]]",
        ["M()(rand(2, 25, 1))"],
        [],
    ),
    "broadcasting one way": (
        "def f(a, b):\n    return b.expand_as(a)",
        "f(rand(3, 4), rand(3, 4))",
        "a: A[*Lead,], b: Tensor -> A[*Lead,]",
        ["f(rand(3, 4), rand(1, 4))"],
        [],
    ),
    "sums, floors and a tuple": (
        "def f(a, b):\n    return torch.cat([a, b], 1), a[:, ::2]",
        "f(rand(2, 4), rand(2, 4))",
        "a: A[Batch, AAxis1, *Lead], b: A[Batch, BAxis1, *AnyAxes] "
        "-> tuple[A[Batch, Add[AAxis1, BAxis1], *Lead], A[Batch, Dynamic, *Lead]]",
        ["f(rand(1, 5), rand(1, 2))"],
        ["f(rand(2, 4), rand(3, 4))"],
    ),
    "an optional mask": (
        "def f(x, mask=None):\n    return x if mask is None else x[mask]",
        "f(rand(2, 4), rand(2) > 0)",
        "x: Tensor, mask: Tensor | None=None -> None",
        ["f(rand(3, 5))", "f(rand(3, 5), rand(3) > 2)"],
        [],
    ),
    "a mask that has fewer axes only with other sizes": (
        "def f(x, mask=None):\n    b, t = x.shape\n    y = x[:, None] * rand(4, 1)\n"
        "    return y if mask is None else y * mask.unsqueeze(1)",
        "f(rand(2, 6), rand(2, 6) > 0)",
        "x: A[B, Broadcast[T]], mask: A[[*AnyAxes, Dynamic, Broadcast[T]] | Shape[Dynamic]] | None=None -> None",
        ["f(rand(2, 6), rand(1) > 0)", "f(rand(2, 6), rand(4) > 0)", "f(rand(2, 6), rand(3, 4, 6) > 0)"],
        ["f(rand(2, 6), rand(2, 5) > 0)"],
    ),
    "a squeeze": (
        "def f(x):\n    return x.squeeze()",
        "f(rand(2, 4))",
        "x: Tensor -> None",
        ["f(rand(1, 4))"],
        [],
    ),
    "a limit": (
        "def f(x):\n    return x + rand(8)[: len(x)]",
        "f(rand(8))",
        "x: A[*Lead, XAxis0] -> A[*Lead, XAxis0]",
        ["f(rand(5))"],
        [],
    ),
    "a tensor or a number": (
        "def f(x, k):\n    return x * k",
        "f(rand(2), 3), f(rand(2, 2), rand(1))",
        "x: Tensor, k -> None",
        ["f(rand(5), 2.0)"],
        [],
    ),
    "a bare annotation and no caller": (
        "def f(x: torch.Tensor, n: int):\n    b, length, c = x.shape\n    return x.reshape(b, length * c)",
        "pass",
        "x: A[B, Length, C], n: int -> A[B, Mul[C, Length]]",
        ["f(rand(1, 2, 3), 0)"],
        ["f(rand(2, 3), 0)"],
    ),
    "a reduction": (
        "def f(x):\n    return x.sum(-1)",
        "f(rand(2, 3))",
        "x: A[*Lead, XAxis1] -> A[*Lead,]",
        ["f(rand(4))", "f(rand(2, 3, 4).long())"],
        [],
    ),
    "an exact division and a difference": (
        "def f(x):\n    return x.reshape(len(x) // 2, 2), torch.diff(x)",
        "f(rand(6))",
        "x: A[*Lead, XAxis0] -> tuple[A[Dynamic, Literal[2]], A[*Lead, Sub[XAxis0, Literal[1]]]]",
        ["f(rand(10))", "f(rand(2, 1))"],
        [],
    ),
    "a floor that the code makes exact": (
        "def f(x):\n    (n,) = x.shape\n    return x.view(n // 2, 2), x[: n // 3]",
        "f(rand(6))",
        "x: A[N] -> tuple[A[Div[N, Literal[2]], Literal[2]], A[Dynamic]]",
        ["f(rand(10))"],
        ["f(rand(2, 2))"],
    ),
    "a tuple in and a dict out": (
        "def f(pair):\n    a, b = pair\n    return {'both': torch.mm(a, b), 'rows': a.sum(1)}",
        "f((rand(2, 3), rand(3, 4)))",
        "pair: tuple[A[Batch, Pair0Axis1], A[Pair0Axis1, Pair1Axis1]] | list[Any] "
        "-> dict[str, A[Batch, Pair1Axis1] | A[Batch]]",
        ["f((rand(1, 2), rand(2, 2)))", "f([rand(1, 2), rand(2, 2)])"],
        ["f((rand(2, 3), rand(2, 3)))"],
    ),
    "a tuple of any length": (
        "def f(parts):\n    return torch.cat(parts)",
        "f((rand(2), rand(3)))",
        "parts -> None",
        ["f((rand(2), rand(3), rand(1)))", "f([rand(2)])"],
        [],
    ),
    "a dict with other entries": (
        "def f(batch):\n    return batch['x'].relu()",
        "f({'x': rand(2, 3)})",
        "batch: Mapping[str, Any] -> None",
        ["f({'x': rand(2), 'name': 'a'})"],
        [],
    ),
    "a function that cannot be followed": (
        "def f(x):\n    return eval('x.softmax(-1)', {'x': x.clone()})",
        "f(rand(2, 3))",
        "x: Tensor -> None",
        ["f(rand(2, 3, 4))", "f(rand(3))"],
        [],
    ),
    "a setting that may be a tuple": (
        layer(", size", "self.a = nn.LayerNorm(size)", "x", "return self.a(x)"),
        "M(4)(rand(2, 4))",
        "x: F[*Lead, SizeAxis] -> F[*Lead, SizeAxis]",
        ["M((3, 4))(rand(2, 3, 4))", "M([5])(rand(5))"],
        [],
    ),
    "a setting that one of its layers needs as an int": (
        layer(", dim", "self.a = nn.Sequential(nn.LayerNorm(dim), nn.Linear(dim, 2))", "x", "return self.a(x)"),
        "M(4)(rand(2, 4))",
        "x: F[*Lead, Dim] -> F[*Lead, Literal[2]]",
        ["M(5)(rand(5))"],
        ["M(5)(rand(4))"],
    ),
    "a setting that is divided": (
        layer(", dim", "self.a, self.half = nn.LayerNorm(dim), dim // 2", "x", "return self.a(x)"),
        "M(4)(rand(2, 4))",
        "x: F[*Lead, Dim] -> F[*Lead, Dim]",
        ["M(6)(rand(6))"],
        ["M(6)(rand(4))"],
    ),
    "axes that broadcast both ways": (
        "def f(x, mask):\n    b, t, c = x.shape\n    _, _ = mask.shape\n    return x * mask[..., None]",
        "f(rand(2, 3, 4), rand(2, 3))",
        "x: A[Broadcast[B], Broadcast[T], C], mask: A[Broadcast[B], Broadcast[T]] -> A[Broadcast[B], Broadcast[T], C]",
        ["f(rand(1, 3, 4), rand(5, 1))", "f(rand(5, 1, 4), rand(1, 2))", "f(rand(1, 1, 4), rand(1, 1))"],
        ["f(rand(2, 3, 4), rand(5, 3))", "f(rand(2, 3, 4), rand(2, 4))"],
    ),
    "an optional tensor behind a helper": (
        "def exists(value):\n    return value is not None\n\n\n"
        "def f(x, context=None):\n    b, n, d = x.shape\n"
        "    context = torch.cat((x, context), 1) if exists(context) else x\n    return context.sum(1)",
        "f(rand(2, 3, 4), rand(2, 5, 4))",
        "x: A[B, N, D], context: Opaque[A[B, ContextAxis1, D]] | None=None -> A[B, D]",
        ["f(rand(1, 2, 3))", "f(rand(1, 2, 3), rand(1, 7, 3))"],
        ["f(rand(1, 2, 3), rand(1, 2, 4))"],
    ),
    "a caller that may hand on None": (
        "def g(x, mask=None):\n    return f(x, mask)\n\n\n"
        "def f(x, mask):\n    b, n = x.shape\n    return x if mask is None else x.mm(mask)",
        "g(rand(2, 3), rand(3, 3))",
        "x: A[B, N], mask: A[N, MaskAxis1] | None -> A[B, Dynamic]",
        ["g(rand(2, 3))"],
        [],
    ),
    "an optional tensor that a checker would report": (
        "def exists(value):\n    return value is not None\n\n\n"
        "def f(x, mask=None):\n    return x.masked_fill(mask, 0) if exists(mask) else x",
        "f(rand(2, 3), rand(2, 3) > 0)",
        "x, mask: Tensor[Bool] | None=None -> None",
        ["f(rand(3))"],
        ["f(rand(3), rand(3))"],
    ),
    "a setting that counts the axes": (
        layer(", ndim", "self.n = ndim", "x", "assert x.ndim == self.n + 1; return x"),
        "M(2)(rand(2, 3, 4))",
        "x: A[*Lead, XAxis2] -> A[*Lead, XAxis2]",
        ["M(0)(rand(2))", "M(4)(rand(1, 2, 3, 4, 5))"],
        ["M(2)(rand(()))"],
    ),
    "training or not": (
        layer("", "self.a = nn.BatchNorm1d(3)", "x", "return self.a(x) if self.training else self.a(x).mean(0)"),
        "M()(rand(4, 3))",
        "x: F[Batch, Literal[3], *AnyAxes] -> Tensor[Floating]",
        ["M().eval()(rand(1, 3))", "M()(rand(2, 3, 5))"],
        ["M()(rand(4, 2))"],
    ),
    "a weight that broadcasts": (
        layer(
            ", dim, eps=1e-5", "self.g, self.eps = torch.ones(dim), eps", "x", "return x.softmax(1) * self.g + self.eps"
        ),
        "M(4)(rand(2, 4))",
        "x: F[*AnyAxes, XAxis0, Broadcast[Dim]] -> None",
        ["M(3)(rand(2, 1))", "M(3)(rand(2, 5, 3))", "M((2, 3))(rand(2, 3))"],
        [],
    ),
    "a weight that takes any size if it has one value": (
        layer(", dim", "self.g = nn.Parameter(torch.ones(1, dim))", "x", "b, d = x.shape; return x * self.g"),
        "M(4)(rand(2, 4))",
        "x: A[B, Broadcast[Dim]] -> A[B, Dim]",
        ["M(3)(rand(2, 1))", "M(1)(rand(2, 5))"],
        ["M(3)(rand(3))"],
    ),
    "a setting inside a product": (
        layer(
            ", channels, patch",
            "self.a, self.p = nn.Linear(channels * patch, 2), patch",
            "x",
            "b, c, n = x.shape; return self.a(x.view(b, c, -1, self.p).transpose(1, 2).flatten(2))",
        ),
        "M(3, 4)(rand(2, 3, 8))",
        "x: F[B, Channels, N] -> F[B, Dynamic, Literal[2]]",
        ["M(5, 2)(rand(1, 5, 6))"],
        ["M(5, 2)(rand(1, 3, 6))"],
    ),
    "a layer that the caller chooses": (
        layer(", inner", "self.inner = inner", "x", "return self.inner(x)"),
        "M(nn.Linear(3, 2))(rand(2, 3))",
        "x: Tensor -> None",
        ["M(nn.Embedding(3, 2))(rand(2).long())"],
        [],
    ),
    "a helper for any value": (
        "def f(value):\n    return value is not None",
        "f(rand(2, 3))",
        "value -> None",
        ["f('text')"],
        [],
    ),
    "tokens": (
        layer(", dim", "self.a = nn.Embedding(9, dim)", "x", "return self.a(x)"),
        "M(3)(rand(2, 5).long())",
        "x: I[*Lead,] -> A[*Lead, Dynamic]",
        ["M(2)(rand(4).int())"],
        ["M(2)(rand(4))"],
    ),
    "a numpy function that takes lists": (
        "def f(x):\n    return np.trace(x)",
        "f(np.ones((3, 3)))",
        "x: TensorLike[Any, Shape[Batch, XAxis1, *Lead]] -> A[*Lead,]",
        ["f([[1, 2], [3, 4]])"],
        ["f(np.ones(3))"],
    ),
    "labels that may be soft": (
        "def f(scores, labels):\n    return nn.functional.cross_entropy(scores, labels)",
        "f(rand(4, 3), rand(4).long())",
        "scores: I[*AnyAxes, ScoresAxis1], labels: Tensor -> A[()]",
        ["f(rand(4, 3), rand(4, 3))", "f(rand(4, 3, 5), rand(4, 5).long())"],
        [],
    ),
    "heads": (
        "def f(x, heads):\n    b, t, c = x.shape\n    return x.view(b, t, heads, c // heads)",
        "f(rand(2, 3, 8), 2)",
        "x: A[B, T, C], heads -> A[B, T, Heads, Div[C, Heads]]",
        ["f(rand(1, 5, 9), 3)"],
        [],
    ),
    "a state with and without a batch": (
        layer("", "self.a = nn.GRU(4, 5)", "x, state", "return self.a(x, state)[0]"),
        "M()(rand(3, 2, 4), rand(1, 2, 5))",
        "x: F[*Lead, XAxis1, Literal[4]], state: A[Literal[1], *AnyAxes, Literal[5]] -> F[*Lead, XAxis1, Literal[5]]",
        ["M()(rand(3, 4), rand(1, 5))"],
        ["M()(rand(3, 2, 4), rand(1, 2, 6))"],
    ),
    "axes that the constructor chooses": (
        layer(
            ", row_axis, column_axis",
            "self.a, self.b = row_axis, column_axis",
            "x",
            "assert 0 <= self.a < self.b < x.ndim; return x + 1",
        ),
        "M(1, 2)(rand(2, 3, 4))",
        "x: A[*Lead, XAxis1, XAxis2] -> A[*Lead, XAxis1, XAxis2]",
        ["M(0, 1)(rand(3, 2))", "M(0, 4)(rand(1, 1, 1, 1, 2))"],
        ["M(0, 1)(rand(3))"],
    ),
    "an axis that may be None": (
        "class M:\n    def __init__(self, axis):\n        self.axis = axis\n\n"
        "    def f(self, x):\n        return x.sum(self.axis)",
        "M(1).f(np.ones((2, 3)))",
        "x: Tensor -> None",
        ["M(None).f(np.ones(()))", "M((0, 1, 2)).f(np.ones((1, 2, 3)))"],
        [],
    ),
    "a factor that may be a number": (
        "def f(x, scale):\n    a, b = x.unflatten(-1, (2, -1)).unbind(-2)\n    return torch.cat([b, a], -1) * scale",
        "f(rand(2, 4), rand(2, 4))",
        "x: A[*AnyAxes, XAxis1], scale: Opaque[A[[*AnyAxes, Broadcast[XAxis1]] | Shape[()]] | float]"
        " -> A[*AnyAxes, XAxis1]",
        ["f(rand(3, 6), 0.5)", "f(rand(6), 2)", "f(rand(6), rand(()))", "f(rand(6), rand(5, 1))"],
        ["f(rand(3, 6), rand(4))"],
    ),
    "an epsilon without a default": (
        layer(", norm_eps", "self.eps = norm_eps", "x", "return torch.mm(x + self.eps, rand(3, 2))"),
        "M(0.1)(rand(2, 3))",
        "x: A[Batch, Literal[3]] -> A[Batch, Literal[2]]",
        ["M(1e-5)(rand(5, 3))"],
        ["M(0.1)(rand(3))"],
    ),
    "numpy": (
        "def f(x):\n    return x.sum(0)",
        "f(np.ones(3))",
        "x: A[XAxis0, *Lead] -> A[*Lead,]",
        ["f(np.ones(1))"],
        [],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_annotations_are_general(name, tmp_path):
    need("torch")
    code, seen, signature, working, refused = CASES[name]
    path = tmp_path / "a.py"
    text = annotate(path, f"{HEAD}{code}\n\n\n{seen}\n")
    assert last_signature(text) == signature
    assert annotate(path, text) == text
    assert Session().check(str(path)).findings == []
    names = run_checked(text, path)
    for call in working:
        eval(call, names)
    for call in refused:
        with pytest.raises(MismatchError):
            eval(call, names)


CONV = "self.a = nn.Conv2d(cin, 4, 3)"
HOOKED = f"""{layer(", cin", CONV, "x", "return self.a(self.pre(x))")}

    def pre(self, x):
        return x


class Video(M):
    def pre(self, x):
        return x.flatten(0, 1)"""
CHOSEN = f"""{layer("", "self.a = self.kind(3, 4, 1)", "x", "return self.a(x)")}

    kind = nn.Conv2d


class Volume(M):
    kind = nn.Conv3d"""
# name: (code, the call that is seen, a call that is unlike it)
UNSEEN = {
    "a rank that no guess has": ("def f(x: torch.Tensor):\n    return x.repeat(1, 3, 1, 1)", "", "f(rand(2, 1, 8, 8))"),
    "a far rank": (
        "def f(x):\n    return x.sum((2, 3, 4)) if x.dim() == 5 else x.t()",
        "f(rand(2, 3))",
        "f(rand(1, 2, 3, 4, 5))",
    ),
    "a size that is only too small at another rank": (
        layer("", "self.a = nn.Conv2d(1, 4, 3)", "x", "return self.a(x[None, None] if x.dim() == 2 else x).flatten(1)"),
        "M()(rand(2, 1, 8, 8))",
        "M()(rand(8, 8))",
    ),
    "a rank for one channel": (
        layer(", cin", CONV, "x", "return self.a(x.unsqueeze(1) if x.dim() == 3 else x).flatten(1)"),
        "M(3)(rand(2, 3, 8, 8))",
        "M(1)(rand(5, 8, 8))",
    ),
    "a layer that equal widths leave out": (
        layer(", a, b", "self.a = nn.Conv2d(a, b, 1) if a != b else nn.Identity()", "x", "return self.a(x).flatten(1)"),
        "M(3, 4)(rand(2, 3, 8, 8))",
        "M(3, 3)(rand(8, 8)) + M(3, 3)(rand(8, 2, 2, 2).long())",
    ),
    "a list beside an array": (
        "def f(p, y):\n    return p.argmax(1) == y",
        "f(np.ones((2, 3)), np.ones(2))",
        "f(np.ones((2, 3)), [0, 1])",
    ),
    "bytes": (
        "def f(x):\n    return nn.functional.interpolate(x, (4, 4))",
        "f(rand(2, 1, 8, 8))",
        "f(rand(2, 1, 8, 8).byte())",
    ),
    "complex numbers": ("def f(x):\n    return x.mean(1)", "f(rand(2, 3))", "f(rand(2, 3).cfloat())"),
    "a helper that a subclass overrides": (HOOKED, "M(3)(rand(2, 3, 8, 8))", "Video(3)(rand(2, 5, 3, 8, 8))"),
    "a class that a subclass chooses": (CHOSEN, "M()(rand(2, 3, 8, 8))", "Volume()(rand(2, 3, 5, 8, 8))"),
}


@pytest.mark.parametrize("name", UNSEEN)
def test_a_call_unlike_those_seen_is_not_refused(name, tmp_path):
    need("torch")
    code, seen, other = UNSEEN[name]
    bare = f"{HEAD}{code}\n\n\n{seen}\n"
    plain, checked = (run_checked(text, tmp_path / "a.py") for text in (bare, annotate(tmp_path / "a.py", bare)))
    assert eval(other, checked).shape == eval(other, plain).shape


def test_jax_gets_a_dtype(tmp_path):
    code = "def f(x):\n    return lax.add(x.T, jnp.ones(3))\n\n\nf(jnp.ones(3))\n"
    assert "x: Tensor[Floating" in annotate(tmp_path / "a.py", f"import jax.numpy as jnp\nfrom jax import lax\n{code}")


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("lax.scan(g, x, xs)", "c: A[CAxis0, CAxis1], _: Tensor -> None"),
        ("g(x, 0), g(x[0], 0)", "c: A[*AnyAxes, CAxis1], _ -> None"),
        ("g(x, 0), g(x[0, 0], 0)", "c: Tensor, _ -> None"),
        ("g(x, 0), g", "c: Tensor, _ -> None"),
    ],
)
def test_a_nested_function_takes_the_ranks_that_its_calls_give(use, expected, tmp_path):
    code = f"def f(x, xs):\n    n, d = x.shape\n\n    def g(c, _):\n        return c.T.T, None\n\n    return {use}\n"
    path = tmp_path / "a.py"
    text = annotate(path, f"import jax.numpy as jnp\nfrom jax import lax\n{code}\nf(jnp.ones((2, 3)), jnp.ones(4))\n")
    assert last_signature(annotate(path, text)) == expected


def test_a_nested_function_has_the_axes_that_its_caller_needs(tmp_path):
    code = "def f(x):\n    def g(y):\n        return y.exp()\n\n    return g(x).tril()\n\n\nf(rand(2, 3))\n"
    path = tmp_path / "a.py"
    assert last_signature(annotate(path, annotate(path, HEAD + code))) == "y: A[*AnyAxes, YAxis0, YAxis1] -> None"


def test_a_registered_keras_layer_keeps_its_width(tmp_path):
    text = """\
import keras


@keras.saving.register_keras_serializable()
class M(keras.layers.Layer):
    def __init__(self, dim):
        super().__init__()
        self.a = keras.layers.Dense(dim)

    def call(self, x):
        return keras.ops.concatenate([x, self.a(x)], 0)


M(4)(keras.ops.ones((2, 4)))
"""
    assert "dim: Size[Dim]" in annotate(tmp_path / "a.py", text)


def test_the_rest_of_the_file_stays_and_no_name_is_shadowed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = """\
\ufeff'''Words.'''
from torch import Tensor, rand; import torch
Batch = Shape = 8  # Taken.


def f(x: Tensor,  # A comment.
      w=None, *, n: int=1):
    return x.mm(x.T) if w is None else x.mm(w)
f(rand(Batch, 3), rand(3, 4)), Tensor
""".replace("\n", "\r\n")
    expected = """\
\ufeff'''Words.'''
from typing import Any, TypeVar

from torch import Tensor, rand; import torch
from tftypes import Dynamic
from tftypes import Shape as TypedShape
from tftypes.torch import Tensor as TorchTensor

BatchAxis = TypeVar("BatchAxis")
XAxis1 = TypeVar("XAxis1")
WAxis1 = TypeVar("WAxis1")

Batch = Shape = 8  # Taken.


def f(x: ~[BatchAxis, XAxis1]],  # A comment.
      w: ~[XAxis1, WAxis1]] | None = None, *, n: int=1) -> ~[BatchAxis, Dynamic]]:
    return x.mm(x.T) if w is None else x.mm(w)
f(rand(Batch, 3), rand(3, 4)), Tensor
""".replace("~", "TorchTensor[Any, TypedShape")
    assert annotate(tmp_path / "a.py", text) == expected.replace("\n", "\r\n")


def test_torchscript_is_left_alone(tmp_path):
    text = f"{HEAD}@torch.jit.script\ndef f(x):\n    return x + 1\n\n\nf(rand(2))\n"
    assert annotate(tmp_path / "a.py", text) == text
