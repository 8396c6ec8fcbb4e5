"""Annotations as objects."""

import copy
import pickle
import typing
from typing import Any, Literal

import pytest

import tftypes
import tftypes.torch
from tests.checking.helpers import F32
from tests.support import ROOT, need, run_python
from tftypes import AnnotationError, AnyAxes, Dimension, EndsWith, Float32, Shape, Shape2D, Tensor, axes
from tftypes.axes import B, D, K, N


class Time(Dimension): ...


NAMES = {**vars(axes), **{name: getattr(tftypes, name) for name in tftypes.__all__}}
NAMES |= {"Literal": Literal, "Any": Any, "Time": Time, "tftypes": tftypes}
WRITTEN = [
    "tftypes.Tensor",
    "tftypes.Float32",
    "Tensor[Float32]",
    "Tensor[Float32, Shape[()]]",
    "Tensor[Float32 | Float64, Shape[B, Literal[3], 4, Time, Dynamic]]",
    "Tensor[Any, Shape[*AnyAxes, N]]",
    "Variable[D, Shape[*Lead, Add[N, Literal[1]], Broadcast[K]]]",
    "TensorLike[Floating, EndsWith[N]]",
    "Tensor[Int32, Shape2D[B, K] | Shape1D[B]]",
    "Tensor[Bool, BroadcastsTo[Shape[*Lead, N]]] | None",
    "tftypes.torch.Tensor[Float32, Shape[B]]",
    "tftypes.Optional[Nest[Tensor[Float32]]]",
    "Size[N]",
]


@pytest.mark.parametrize("text", WRITTEN)
def test_an_annotation_prints_as_written_and_survives_hashing_copying_and_pickling(text):
    annotation = eval(text, NAMES)
    for twin in (eval(text, NAMES), pickle.loads(pickle.dumps(annotation)), copy.deepcopy(annotation)):
        assert (twin, hash(twin)) == (annotation, hash(annotation))
        assert repr(twin) == text
    assert [other for other in WRITTEN if eval(other, NAMES) == annotation] == [text]


def test_opaque_is_what_it_holds():
    assert tftypes.Opaque[F32[B] | None] == F32[B] | None
    with pytest.raises(AnnotationError, match="one annotation"):
        tftypes.Opaque[F32[B], F32[K]]


def test_typing_can_take_annotations_apart():
    annotation = Tensor[Float32, Shape[B, K]]
    assert (typing.get_origin(annotation), typing.get_args(annotation)) == (Tensor, (Float32, Shape[B, K]))
    assert typing.get_args(None | annotation | Tensor) == (type(None), annotation, Tensor)

    def function(x: F32[*AnyAxes, N], y: "list[F32[N]]"): ...

    assert typing.get_type_hints(function) == {"x": F32[*AnyAxes, N], "y": list[F32[N]]}


def test_generic_aliases():
    assert F32[B, K] == Tensor[Float32, Shape[B, K]]
    assert F32[()] == Tensor[Float32, Shape[()]]
    assert Tensor[D, Shape[N, N]][Float32, Time] == F32[Time, Time]
    assert (F32[N] | None)[K] == F32[K] | None
    assert repr(Tensor[D, EndsWith[N]][Float32, K]) == "Tensor[Float32, EndsWith[K]]"


def test_shorthands_equal_what_they_stand_for():
    assert {Shape2D[B, K], EndsWith[N]} == {Shape[B, K], Shape[*AnyAxes, N]}


@pytest.mark.parametrize("text", ["Tensor[Float32, B, K]", "Shape2D[B]", "Add[N]"])
def test_the_wrong_number_of_parameters(text):
    with pytest.raises(AnnotationError, match=r"takes .* parameters?, not \d"):
        eval(text, NAMES)


def test_a_dtype_subscripted_as_in_jaxtyping_says_what_to_write():
    with pytest.raises(AnnotationError, match=r"write Tensor\[Float32, Shape"):
        Float32[Tensor, "b k"]


def test_errors_keep_their_class_and_public_name():
    error = pickle.loads(pickle.dumps(tftypes.MismatchError("text")))
    assert (type(error), type(error).__module__, str(error)) == (tftypes.MismatchError, "tftypes", "text")


IMPORTS = """
import sys
before = set(sys.modules)
{}
loaded = {{name.partition(".")[0] for name in set(sys.modules) - before}}
print(sorted(loaded - sys.stdlib_module_names - {{"tftypes", "_missing_stdlib_info"}}))  # 3.15 does not list that one.
"""


def test_the_core_imports_only_the_standard_library():
    core = "from tftypes import *; import tftypes.numpy, tftypes.jax, tftypes.torch, tftypes.tensorflow, tftypes.axes\n"
    core += "import tftypes.sharding, tftypes.objectgraph, tftypes.pipeline\n"
    core += "def f(x: tftypes.torch.Tensor[Float32] | None): ...\nchecked(f)(None); isinstance([], Tensor)"
    assert run_python("-c", IMPORTS.format(core)).stdout == "[]\n"
    assert "numpy" in run_python("-c", IMPORTS.format("import numpy")).stdout


def test_default_ruff_finds_nothing_in_annotated_code():
    need("ruff")
    done = run_python("-m", "ruff", "check", "--isolated", "--no-cache", ROOT / "examples" / "transformers")
    assert done.returncode == 0, done.stdout + done.stderr
