"""A stored pickle must outlive a move of our private modules, so it names none of the file packages'."""

import pickle
import re
import shutil
from collections import namedtuple

import pytest

from tests.savedmodel.models import GENERATED, path_of
from tftypes import TensorSpec, checkpoint, objectgraph, savedmodel, sharding
from tftypes.objectgraph import Asset, Constant, Module, NamedTupleValue, Optimizer, Variable
from tftypes.sharding import Layout, Mesh, plan_restore, plan_save


def copied(value):
    content = pickle.dumps(value)
    assert re.findall(rb"tftypes\.(?:checkpoint|objectgraph|savedmodel|sharding)\.\w+", content) == []
    return pickle.loads(content)


@pytest.mark.parametrize("package", [checkpoint, objectgraph, savedmodel, sharding], ids=lambda one: one.__name__)
def test_public_classes_belong_to_their_public_module(package):
    classes = [value for name in package.__all__ if isinstance(value := getattr(package, name), type)]
    assert {cls.__module__ for cls in classes} == {package.__name__}


def test_plans():
    mesh = Mesh({"x": 2, "y": 16})
    plan = plan_save({"w": TensorSpec([4, 16]), "b": TensorSpec([], "int8")}, {"w": Layout(["x", "y"], mesh)})
    assert copied(plan) == plan and copied(plan).save_ops(3, "c") == copied(plan.save_ops(3, "c"))
    restore = plan_restore(plan, {"w": Layout([None, "x"], mesh)})
    assert copied(restore).reads(17) == copied(restore.reads(17))


def test_live_objects():
    pair = namedtuple("Pair", "first second")(Variable(1), Constant(2))
    root = Module(pair=pair, file=Asset("a"), optimizer=Optimizer())
    root.optimizer.add_slot(pair.first, "momentum")
    graph = objectgraph.capture(root)
    restored = copied(copied(graph).restore())
    assert (
        restored.pair.second.numpy() == 2 and restored.optimizer.get_slot(restored.pair.first, "momentum") is not None
    )
    assert copied(graph.restore_into(restored)).restored == graph.restore_into(root).restored


@pytest.mark.parametrize("folder", GENERATED, ids=lambda folder: folder.name)
def test_a_models_graph_and_objects(folder):
    model = savedmodel.read(folder / "model", "serve" if folder.name == "tf1_two_graphs" else None)
    assert vars(copied(model.restore())).keys() == vars(model.restore()).keys()
    if graph := model.object_graph:
        assert [node.children for node in copied(graph).nodes] == [node.children for node in graph.nodes]


def test_a_copy_of_a_graph_outlives_its_files(tmp_path):
    graph = savedmodel.read(shutil.copytree(path_of("keras_mlp"), tmp_path / "model")).object_graph
    copy = copied(graph)
    shutil.rmtree(tmp_path / "model")
    assert copy.restore().variables[0].numpy().shape == (4, 8)


def test_equal_named_tuples_hash_alike():
    assert len({NamedTupleValue("T", {"a": 1, "b": 2}), copied(NamedTupleValue("T", {"b": 2, "a": 1}))}) == 1
