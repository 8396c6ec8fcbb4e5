"""Every model against what TensorFlow recorded of it."""

import hashlib
import math

import numpy as np
import pytest

from tests.savedmodel.models import FROZEN, every_model, expected_of, path_of
from tests.support import PUBLIC_DATA
from tftypes import (
    OptionalSpec,
    RaggedTensorSpec,
    SparseTensorSpec,
    TensorShape,
    TensorSpec,
    VariableSpec,
    as_dtype,
    savedmodel,
)
from tftypes import objectgraph as og
from tftypes._schema import load
from tftypes._schema.dtypes import dtype_from_number
from tftypes._tf_graphs.frozen import read_graph
from tftypes._tf_graphs.tensors import decode_array


def digest(tensor):
    array = np.asarray(tensor)
    strings = (len(item).to_bytes(8, "little") + item for item in array.flat)
    content = b"".join(strings) if array.dtype == object else array.tobytes()
    return {
        "dtype": as_dtype(array.dtype).name,
        "shape": list(array.shape),
        "sha256": hashlib.sha256(content).hexdigest(),
    }


def recorded_digest(tensor):
    return {key: tensor[key] for key in ("dtype", "shape", "sha256")}


def sizes(shape):
    return None if shape.rank is None else shape.as_list()


def tagged(value):
    """A structure in the form of the records, without the values of tensors."""
    if isinstance(value, float):
        return {"float": value if math.isfinite(value) else repr(value)}
    if isinstance(value, TensorSpec):
        return {"TensorSpec": {"dtype": value.dtype.name, "shape": sizes(value.shape), "name": value.name}}
    if isinstance(value, og.BoundedTensorSpec):
        bounds = {"minimum": value.minimum.numpy().tolist(), "maximum": value.maximum.numpy().tolist()}
        return {"BoundedTensorSpec": tagged(value.spec)["TensorSpec"] | bounds}
    if isinstance(value, og.OpaqueSpec):
        return {"TypeSpec": value.class_name.removeprefix("tftypes."), "state": tagged(value.state)}
    if isinstance(value, RaggedTensorSpec | SparseTensorSpec | OptionalSpec | VariableSpec):
        alias = (0,) if isinstance(value, VariableSpec) else ()
        return {"TypeSpec": type(value).__name__, "state": tagged(value.arguments() + alias)}
    if isinstance(value, TensorShape):
        return {"TensorShape": sizes(value)}
    if isinstance(value, type(as_dtype("bool"))):
        return {"DType": value.name}
    if isinstance(value, og.Constant):
        return digest(value)
    if isinstance(value, og.NamedTupleValue):
        return {"namedtuple": value.name, "fields": [[key, tagged(part)] for key, part in value.fields.items()]}
    if isinstance(value, dict):
        return {"dict": {key: tagged(part) for key, part in value.items()}}
    return {type(value).__name__: list(map(tagged, value))} if isinstance(value, list | tuple) else value


def digested(record):
    if isinstance(record, dict):
        if record.keys() in ({"Tensor"}, {"ndarray"}):
            return recorded_digest(*record.values())
        return {key: digested(part) for key, part in record.items()}
    return list(map(digested, record)) if isinstance(record, list) else record


def graphs_of(folder):
    return [(savedmodel.read(folder / "model", one["tags"]), one) for one in expected_of(folder)["meta_graphs"]]


@every_model
def test_tags_signatures_and_assets(folder):
    for model, record in graphs_of(folder):
        assert (model.tags, model.tensorflow_version) == (set(record["tags"]), record["tensorflow_version"])
        assert len(model.tag_sets) == len(expected_of(folder)["meta_graphs"])
        assert model.verify() == []
        assert all(path.is_file() for path in model.assets)
        if "saved_model_assets" in record["collections"]:
            assert model.assets
        else:
            assert [path.name for path in model.assets] == [asset["filename"] for asset in record["assets"]]
        definitions = {name: one for name, one in record["signature_defs"].items() if not name.startswith("__saved")}
        assert model.signatures.keys() == definitions.keys()
        for name, definition in definitions.items():
            for side in "inputs", "outputs":
                specs = getattr(model.signatures[name], side)
                assert specs.keys() == definition.get(side, {}).keys()
                for key, info in definition.get(side, {}).items():
                    if "composite_tensor" in info:
                        assert tagged(specs[key]) == record["signatures"][name][side]["dict"][key]
                        continue
                    assert isinstance(specs[key], SparseTensorSpec if "coo_sparse" in info else TensorSpec)
                    number = load("tensor").DataType.Value(info.get("dtype", "DT_INVALID"))
                    assert specs[key].dtype == (dtype_from_number(number) if number else None)
                    shape = info.get("tensor_shape", {"unknown_rank": True})
                    dims = [
                        None if dim.get("size") == "-1" else int(dim.get("size", 0)) for dim in shape.get("dim", [])
                    ]
                    assert sizes(specs[key].shape) == (None if shape.get("unknown_rank") else dims)


@every_model
def test_nodes_traces_and_values(folder):
    for model, record in graphs_of(folder):
        graph = model.object_graph
        assert (graph is not None) == record["has_object_graph"]
        if graph is None:
            tensors = expected_of(folder).get("checkpoint", {"tensors": {}})["tensors"]
            assert {name: digest(one) for name, one in model.variables.items()} == {
                name: recorded_digest(one) for name, one in tensors.items()
            }
            continue
        assert graph.validate() == []
        for node, expected in zip(graph.nodes, record["nodes"], strict=True):
            assert node.kind == expected["kind"]
            assert graph.path(expected["id"]) == (None if expected["path"] is None else tuple(expected["path"]))
            assert_same_links(node, expected)
            assert_same_kind(node, expected[node.kind])
            if "value" in expected:
                assert digest(graph.values[expected["id"]]) == recorded_digest(expected["value"])
            if "asset_path" in expected:
                assert graph.assets[node.index] == model.path / expected["asset_path"]
        assert {
            name: {
                "bound_inputs": list(trace.bound_inputs),
                "inputs": tagged((trace.args, trace.kwargs)),
                "outputs": tagged(trace.outputs),
            }
            for name, trace in graph.concrete_functions.items()
        } == digested(record["concrete_functions"])


def assert_same_links(node, expected):
    for edges in "children", "dependencies":
        assert list(map(list, getattr(node, edges).items())) == expected.get(edges, [])
    assert list(node.slot_variables) == [
        (slot["original_variable_node_id"], slot["slot_name"], slot["slot_variable_node_id"])
        for slot in expected.get("slot_variables", [])
    ]
    assert {name: one._asdict() for name, one in node.saveable_objects.items()} == expected.get("saveable_objects", {})
    assert (node.registered_name, node.registered_saver) == tuple(
        expected.get(key, "") for key in ("registered_name", "registered_saver")
    )
    state = expected.get("serialized_user_proto")
    assert (node.user_state is None) == (state is None)
    if state:
        assert node.user_state.type_url == state["@type"] and node.user_state.value[2:].decode() == state["value"]


def assert_same_kind(node, fields):
    """Each recorded field is compared, so one that the model lacked would fail here."""
    for key, value in fields.items():
        match key:
            case "version":
                assert node.version == og.Version(**value)
            case "function_spec":
                assert_same_spec(node.function_spec, digested(value))
            case "shape":
                assert sizes(node.shape) == value
            case "synchronization" | "aggregation":
                assert f"VARIABLE_{key}_{getattr(node, key)}".upper() == value
            case "experimental_distributed_variable_components":
                assert [{"device": one.device, "name": one.name} for one in node.components] == value
            case _:
                renamed = {"asset_file_def_index": "index", "concrete_function_name": "concrete_function"}
                ours = getattr(node, renamed.get(key, key))
                assert list(ours) == value if isinstance(value, list) else str(ours) == str(value)
    if node.kind == "variable":
        assert node.trainable == fields.get("trainable", False)


def assert_same_spec(spec, record):
    assert (spec.is_method, tagged(spec.input_signature)) == (record["is_method"], record["input_signature"])
    assert spec.jit_compile == {"DEFAULT": None, "ON": True, "OFF": False}[record["jit_compile"]]
    for name, value in record["fullargspec"]["fields"]:
        ours = tagged(getattr(spec, name))
        if isinstance(ours, dict):  # A list is kept as a tuple, and None as an empty container.
            (ours,), value = ours.values(), next(iter((value or {"": None}).values()))
        assert (ours or None) == (value or None)


@every_model
def test_our_load_order_and_tensorflows_obey_the_same_rules(folder):
    for model, record in graphs_of(folder):
        if (graph := model.object_graph) is None:
            assert "load_order" not in record
            continue
        needs = []
        for at, node in enumerate(graph.nodes):
            names = getattr(node, "concrete_functions", ())
            names = [node.concrete_function] if node.kind == "bare_concrete_function" else names
            needs += [(at, bound) for name in names for bound in graph.concrete_functions[name].bound_inputs]
            needs += [(at, needed) for needed in node.dependencies.values()]
            needs += [(at, node.children["_create_resource"])] if node.kind == "resource" else []
            needs += [(slot.slot_variable, needed) for slot in node.slot_variables for needed in (at, slot.variable)]
        for order in graph.load_order(), record["load_order"]:
            assert sorted(order) == list(range(len(graph.nodes)))
            assert all(order.index(needed) < order.index(at) for at, needed in needs)


@every_model
def test_restored_objects_hold_the_values_at_their_paths(folder):
    for model, record in graphs_of(folder):
        root = model.restore()
        assert root.signatures.keys() == model.signatures.keys()
        for node in record.get("nodes", ()):
            if (
                "value" in node
                and node["path"]
                and not any(name.startswith(("trace_", "capture_")) for name in node["path"])
            ):
                found = root
                for name in node["path"]:
                    is_item = isinstance(found, list | tuple) and name.isdigit()
                    found = found[int(name)] if is_item else (found if isinstance(found, dict) else vars(found))[name]
                assert digest(found) == recorded_digest(node["value"])


def test_a_registered_class_and_saver_read_what_tensorflows_wrote():
    class Packed:
        pass

    def restore(objects, tensors):
        for key, packed in objects.items():
            packed.unpacked = tensors[f"{key}/packed"] / 2

    og.register_saver("tftypes.PackedSaver", predicate=lambda _: False, save=dict, restore=restore)
    og.register_class("tftypes.Packed", Packed)
    og.register_class("tftypes.Labelled", tuple, from_state=lambda state, needs: (state[2:].decode(), needs["weight"]))
    try:
        root = savedmodel.read(path_of("registered_saver")).restore()
        label, weight = savedmodel.read(path_of("tf2_pbtxt")).restore().größe
    finally:
        for name in "PackedSaver", "Packed", "Labelled":
            og.unregister(f"tftypes.{name}")
    assert type(root.b) is Packed and root.b.unpacked.tolist() == root.b.store.numpy().tolist() == [0.75, 1.0]
    assert (label, weight.numpy().tolist()) == ('quote " and é', [0.25, 0.5])


@pytest.mark.parametrize(
    "file",
    [FROZEN / "frozen.pb", FROZEN / "frozen.pbtxt", PUBLIC_DATA / "onnx_regression_frozen" / "frozen.pb"],
    ids=["binary", "text", "public"],
)
def test_frozen_graphs(file):
    if file.is_relative_to(PUBLIC_DATA) and not file.exists():
        pytest.skip("the public models are absent")
    graph, record = read_graph(file), expected_of(file.parent)
    assert list(graph.nodes) == [node["name"] for node in record["nodes"]]
    inputs = {name: {"dtype": spec.dtype.name, "shape": sizes(spec.shape)} for name, spec in graph.inputs.items()}
    assert inputs == record["placeholders"]
    assert [f"{name}:0" for name in graph.outputs] == record.get("outputs", ["pred:0"])
    for name, constant in record["constants"].items():
        assert digest(decode_array(graph.nodes[name].attr["value"].tensor)) == recorded_digest(constant)
