"""Keras layers are annotated from one call. No second call that works after any first may then be refused."""

import ast
import textwrap
from itertools import product

import numpy as np
import pytest

from tests.annotate.test_signatures import annotate, last_signature
from tests.support import need
from tftypes import MismatchError
from tftypes._instrument.rewrite import AddChecks

need("keras")

SHAPES = [(), (4,), (2, 4), (2, 1), (2, 8), (2, 3, 4), (1, 5, 4), (2, 3, 1), (2, 3, 2), (2, 3, 8), (2, 2, 3, 4)]
# name: (the constructor's body, that of `build`, that of `call`, the signature in short)
CASES = {
    "a layer that it holds": (
        "self.a = L.Dense(2)",
        None,
        "return self.a(x)",
        "x: A[*Lead, XAxis1, Width] -> A[*Lead, XAxis1, Literal[2]]",
    ),
    "a weight that broadcasts": (
        "pass",
        "self.w = self.add_weight((shape[-1],))",
        "x = ops.cast(x, 'float32'); return x * self.w",
        "x: Opaque[A[[*AnyAxes, Broadcast[Width]] | Shape[()]]] -> None",
    ),
    "a weight that is cut to size": (
        "pass",
        "self.w = self.add_weight((shape[-1],))",
        "return x * self.w[: x.shape[-1]]",
        "x: A[*Lead, XAxis2] -> A[*Lead, XAxis2]",
    ),
    "a rank that only build asks for": (
        "pass",
        "_, _, width = shape; self.w = self.add_weight((width, 2))",
        "return x @ self.w",
        "x: A[*Lead, Width] -> A[*Lead, Literal[2]]",
    ),
    "attention": (
        "self.a = L.MultiHeadAttention(2, 2)",
        None,
        "return x + self.a(x, x)",
        "x: A[*BuiltAxes, XAxis0, XAxis1, Broadcast[Width]] -> A[*BuiltAxes, XAxis0, XAxis1, Broadcast[Width]]",
    ),
    "a result that is wider than its input": (
        "self.a = L.PReLU()",
        None,
        "return self.a(x)",
        "x: A[*BuiltAxes,] -> None",
    ),
    "a product of sizes": (
        "self.a, self.b = L.Flatten(), L.Dense(2)",
        None,
        "return self.b(self.a(x))",
        "x: A[Batch, *AnyAxes] -> A[Batch, Literal[2]]",
    ),
    "sizes that pool to the same": (
        "self.a, self.b, self.c = L.MaxPool1D(3), L.Flatten(), L.Dense(2)",
        None,
        "return self.c(self.b(self.a(x)))",
        "x: A[Batch, XAxis1, XAxis2] -> A[Batch, Literal[2]]",
    ),
    "a result of the size that it was built for": (
        "pass",
        "self.a = L.Dense(shape[1])",
        "return self.a(x)",
        "x: A[Batch, *AnyAxes, Width] -> A[Batch, *AnyAxes]",
    ),
}


def source(made, built, body, parameters="x"):
    lines = ["def __init__(self):", "    super().__init__()", f"    {made}"]
    lines += ["def build(self, shape):", f"    {built}"] if built else []
    lines += [f"def call(self, {parameters}):", textwrap.indent(body, "    ")]
    head = "import keras\nfrom keras import layers as L, ops\n\n\nclass M(keras.Layer):\n"
    return head + textwrap.indent("\n".join(lines), "    ") + "\n"


def layer_in(text):
    names = {"__name__": "a"}
    exec(compile(ast.fix_missing_locations(AddChecks().visit(ast.parse(text))), "a.py", "exec"), names)
    return names["M"]


def outcome(layer, *shapes):
    try:
        layer(*[np.ones(shape, "float32") for shape in shapes])
    except Exception as error:
        return "refused" if isinstance(error, MismatchError) else "raises"
    return "works"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CASES)
def test_what_a_layer_is_built_for(name, tmp_path):
    *parts, signature = CASES[name]
    text = annotate(tmp_path / "a.py", f"{source(*parts)}\n\nM()(ops.ones((2, 3, 4)))\n")
    bare, typed = layer_in(source(*parts)), layer_in(text)
    for first in SHAPES:
        old, new = bare(), typed()
        if outcome(old, first) == "works":
            for shape in first, *SHAPES:
                assert (outcome(old, shape) == "works") == (outcome(new, shape) == "works"), (first, shape, text)
    assert last_signature(text) == signature
    assert annotate(tmp_path / "a.py", text) == text


def test_no_backend_is_assumed(tmp_path):
    code = source("self.a = L.Dense(4)", None, "return x + self.a(x)")
    text = annotate(tmp_path / "a.py", f"import tensorflow\n{code}\n\nM()(ops.ones((2, 3, 4)))\n")
    assert last_signature(text).startswith("x: A[")  # On torch and jax it takes integers.


def test_a_wrong_width_or_rank_is_stopped(tmp_path):
    text = f"{source(*CASES['attention'][:3])}\n\nM()(ops.ones((2, 3, 4)))\n"
    layer = layer_in(annotate(tmp_path / "a.py", text))()
    shapes = [(2, 3, 8), (5, 7, 8), (2, 3, 4), (2, 2, 3, 8)]
    assert [outcome(layer, shape) for shape in shapes] == ["works", "works", "refused", "refused"]


@pytest.mark.filterwarnings("ignore")
def test_a_mask_is_tied_to_the_input_whatever_the_masks_that_no_call_gave(tmp_path):
    body = """\
if other is not None:
    assert len(other.shape) == 2
    mask = other if mask is None else ops.minimum(mask, other)
batch, length = x.shape
return x if mask is None else x * mask"""
    code = source("pass", None, body, "x, mask=None, other=None")
    text = annotate(tmp_path / "a.py", f"{code}\n\nM()(ops.ones((2, 3)), ops.ones((2, 3)))\n")
    old, new = layer_in(code)(), layer_in(text)()
    for shapes in product([(2, 3), (1, 1)], [(), (3,), (1, 3), (2, 1), (4, 2, 3)], [(2, 3), (1, 1)]):
        assert outcome(old, *shapes) == outcome(new, *shapes) == outcome(new, *shapes[:2]) == "works"
    assert outcome(new, (2, 3), (5, 3)) == outcome(new, (2, 3), (2, 4)) == "refused"


def test_attention_with_a_flag_keeps_the_rank_that_build_spells(tmp_path):
    built = "self.a = L.MultiHeadAttention(2, 2, use_bias=self.bias); self.a.build((None, None, 4), (None, None, 4))"
    code = source("self.bias = bias", built, "return self.a(x, x)").replace("(self):", "(self, bias=True):")
    layer = layer_in(annotate(tmp_path / "a.py", f"{code}\n\nM()(ops.ones((2, 3, 4)))\n"))
    assert [outcome(layer(False), shape) for shape in [(2, 2, 3, 4), (1, 5, 4)]] == ["refused", "works"]


def test_a_second_input_that_must_fit_the_built_width_costs_no_other_name(tmp_path):
    built = "self.a = L.EinsumDense('abc,cd->abd', (None, 2)); self.a.build(shape)"
    code = source("pass", built, "return self.a(x) + self.a(y)", "x, y")
    text = annotate(tmp_path / "a.py", f"{code}\n\nM()(ops.ones((2, 3, 4)), ops.ones((2, 3, 4)))\n")
    pairs = [(2, 3, 4), (1, 3, 4)], [(2, 3, 4), (5, 3, 4)], [(2, 3, 8), (2, 3, 4)]
    layer = layer_in(text)()
    assert [outcome(layer, *pair) for pair in pairs] == ["works", "refused", "refused"]
