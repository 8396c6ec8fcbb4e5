"""Pickles that released versions wrote still load. Never write these files again: add a version's folder."""

import pickle

import ml_dtypes
import pytest

import tftypes
from tests.support import ROOT
from tftypes import Float32, Floating, Shape, Tensor, TensorSpec, objectgraph
from tftypes.axes import B, Lead
from tftypes.lite import InputArray, ModelFlags, Quantization
from tftypes.pipeline import enrich, rename
from tftypes.sharding import Layout, Mesh, plan_save

LAYOUT = Layout(["x", None], Mesh({"x": 2, "y": 4}))
SPEC = TensorSpec([4, 8], name="w")
VALUES = {
    "dtypes": [Float32, tftypes.as_dtype("bfloat16"), tftypes.as_dtype(ml_dtypes.float8_e3m4)],
    "specs": [
        SPEC,
        tftypes.TensorShape([None, 3]),
        tftypes.spec_of(Tensor[Floating, Shape[*Lead, B]]),
        tftypes.VariableSpec([2], trainable=False),
        tftypes.RaggedTensorSpec([2, None]),
        tftypes.SparseTensorSpec([2, 2]),
        tftypes.OptionalSpec(SPEC),
        tftypes.Signature({"w": SPEC}, [SPEC]),
    ],
    "layout": LAYOUT,
    "flags": [ModelFlags(input_arrays=[InputArray(name="x", shape=[1, 8])]), Quantization(-1, 1)],
}
# name: (how to make the object, what it must still do, the result)
OBJECTS = {
    "plan": (lambda: plan_save({"w": SPEC}, {"w": LAYOUT}), lambda plan: plan.specs(0), {"w": ["4 8 0,2:-"]}),
    "optional": (lambda: tftypes.Optional.of(3), lambda optional: optional.get_value(), 3),
    "pipeline": (lambda: enrich(a=1) | rename(a="b"), lambda pipeline: pipeline({}), {"b": 1}),
    "graph": (
        lambda: objectgraph.capture(objectgraph.Module(w=objectgraph.Variable([1.0, 2.0]))),
        lambda graph: graph.restore().w.numpy().tolist(),
        [1.0, 2.0],
    ),
}


def released(name):
    return pickle.loads((ROOT / "tests/data/released/0.1/pickles" / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", VALUES)
def test_a_value_loads_equal(name):
    assert released(name) == VALUES[name]


@pytest.mark.parametrize("name", OBJECTS)
def test_an_object_loads_and_works(name):
    make, use, result = OBJECTS[name]
    assert use(released(name)) == use(make()) == result
