"""Capturing live objects, and restoring them as new ones or into old ones."""

import collections
import copy
import dataclasses
import logging

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tftypes
from tftypes import ConversionError, Error, FormatError, MismatchError
from tftypes import objectgraph as og
from tftypes.objectgraph import Module, Variable, capture

Point = collections.namedtuple("Point", "x y")


@pytest.fixture
def registry():
    """Tests add the names that they register."""
    names = []
    yield names
    for name in names:
        og.unregister(name)


def test_the_reference_classes_fit_the_protocols():
    variable = Variable([1.0, 2.0])
    assert isinstance(variable, tftypes.Variable[tftypes.Float32, tftypes.Shape[2]])
    assert isinstance(og.Constant(1), tftypes.Tensor) and not isinstance(og.Constant(1), tftypes.Variable)
    module = Module(a=[variable], b=Variable(1, trainable=False), again=variable)
    assert isinstance(module, tftypes.Module)
    assert module.variables == (module.b, variable) and module.trainable_variables == (variable,)


def test_a_variable_keeps_its_dtype_and_shape_and_owns_its_value():
    source = np.zeros(2, np.float32)
    variable = Variable(source, name="w")
    source += 1
    variable.numpy()[0] = 5
    assert variable.numpy().tolist() == [0, 0]
    with pytest.raises(ValueError, match="read-only"):
        variable.read_value()[0] = 5
    with pytest.raises(MismatchError, match=r"'w' has the shape \[2\], not \[3\]"):
        variable.assign([1, 2, 3])
    with pytest.raises(ConversionError):
        variable.assign(["a", "b"])
    assert variable.assign([3, 4]).numpy().dtype == np.float32
    assert Variable([1], shape=[None]).assign([1, 2]).shape == (2,)


def test_structure_sharing_and_cycles_come_back(tmp_path):
    shared = Variable([1.0], name="shared", trainable=False)
    root = Module(shared=shared, number=7, logger=logging.getLogger(), empty=[], asset=og.Asset(tmp_path / "f"))
    root.child = Module(parent=root, same=shared, table=np.arange(3))
    root.items = [shared, "left out", {"a/b": (Variable(2), root.child)}, Point(shared, Variable(3))]
    root.loop = ([],)
    root.loop[0].append((root.loop, shared))
    graph = capture(root)
    shared.assign([9.0])
    assert graph.validate() == [] and graph.nodes[0].kind == "user_object"

    new = graph.restore()
    assert new.shared.numpy() == [1.0] and (new.shared.name, new.shared.trainable) == ("shared", False)
    assert new.child.parent is new and new.child.same is new.shared is new.items[0] is new.items[3].x
    assert new.items[1] is None and new.items[2]["a/b"][1] is new.child and new.items[3][1].numpy() == 3
    assert type(new.loop) is tuple and new.loop[0][0][0] is new.loop
    assert new.child.table.numpy().tolist() == [0, 1, 2] and new.asset.asset_path == tmp_path / "f"
    assert new.empty == [] and not hasattr(new, "number") and not hasattr(new, "logger")
    assert capture(new).nodes == graph.nodes


@given(st.lists(st.tuples(st.integers(0, 5), st.text(max_size=3), st.integers(0, 8)), max_size=20))
def test_any_tangle_round_trips(edges):
    objects = [Module(), {}, [], Module(), {}, [], Variable(0), Variable(1.0), og.Constant("a")]
    for parent, name, child in edges:
        holder = objects[parent]
        if isinstance(holder, list):
            holder.append(objects[child])
        else:
            (holder if isinstance(holder, dict) else vars(holder))[name] = objects[child]
    graph = capture(objects[0])
    assert capture(graph.restore()).nodes == graph.nodes
    assert graph.restore_into(objects[0]).is_complete


def test_plain_classes_slots_and_dataclasses_are_walked_but_properties_are_not_run():
    @dataclasses.dataclass(slots=True)
    class Inner:
        weight: Variable

        @property
        def trap(self):
            raise AssertionError

    class Outer:
        def __init__(self):
            self.inner = Inner(Variable(4))

    assert capture(Outer()).restore().inner.weight.numpy() == 4


@pytest.mark.parametrize("holder", [lambda v: {1: v}, lambda v: {v}], ids=["key", "set"])
def test_state_without_a_path_is_refused_unless_it_has_another(holder):
    variable = Variable(1)
    with pytest.raises(Error, match=r"root\.odd holds tensors that have no path"):
        capture(Module(odd=holder(variable)))
    assert capture(Module(odd=holder(variable), v=variable)).restore().v.numpy() == 1


def test_restoring_into_reports_all_that_does_not_match():
    one = Variable(0)
    saved = Module(good=Variable(1), wide=Variable([1, 2]), kind=Variable(1), gone=Variable(1), fixed=np.zeros(1))
    live = Module(good=Variable(0), wide=Variable([0]), kind=Module(), fresh=Variable(0), fixed=np.ones(1))
    saved.a, saved.b, live.a, live.b = Variable(5), Variable(6), one, one
    report = capture(saved).restore_into(live)
    assert (live.good.numpy(), live.wide.numpy(), one.numpy()) == (1, [0], 5)
    assert (report.restored, report.unused) == (("root.good", "root.a"), ("root.gone",))
    assert report.unrestored == ("root.fresh",)
    assert [problem.path for problem in report.mismatched] == ["root.wide", "root.kind", "root.fixed", "root.b"]
    with pytest.raises(MismatchError, match=r"root\.wide: the variable is int32\[1\], but its saved value is int32\[2"):
        report.assert_complete()


def test_slots_come_back_and_a_new_optimizer_is_given_them():
    root = Module(w=Variable([1.0]), optimizer=og.Optimizer())
    root.optimizer.add_slot(root.w, "m").assign([0.5])
    graph = capture(root)
    assert graph.nodes[2].slot_variables == (og.Slot(1, "m", 3),) and graph.path(3) is None
    fresh = Module(w=Variable([0.0]), optimizer=og.Optimizer())
    assert graph.restore_into(fresh).is_complete
    for each in graph.restore(), fresh, copy.deepcopy(root):
        assert each.optimizer.get_slot(each.w, "m").numpy() == [0.5]


def test_tensorflows_modules_variables_and_slots(tf):
    from tensorflow.python.keras.optimizer_v2 import adam

    def make(start):
        module = tf.Module()
        module.layers = [tf.Variable([start, 2.0]), {"deep": tf.Variable("text")}]
        module.optimizer = adam.Adam()
        return module

    trained, fresh = make(1.0), make(7.0)
    trained.optimizer.apply_gradients([(tf.ones(2), trained.layers[0])])
    graph = capture(trained)
    assert list(graph.nodes[0].children) == ["layers", "optimizer"]
    assert graph.restore().layers[1]["deep"].numpy() == b"text"
    assert graph.restore_into(fresh).mismatched == ()
    assert np.array_equal(fresh.layers[0], trained.layers[0])
    assert np.array_equal(*(each.optimizer.get_slot(each.layers[0], "v") for each in (fresh, trained)))


def test_keras_models(keras):
    one, other = (keras.Sequential([keras.Input([3]), keras.layers.Dense(2)]) for _ in range(2))
    capture(one).restore_into(other).assert_complete()
    assert all(map(np.array_equal, one.get_weights(), other.get_weights()))


def test_torch_parameters_are_constants_since_they_have_no_assign(torch):
    layer = torch.nn.Sequential(torch.nn.Linear(3, 2))
    graph = capture(layer)
    assert np.array_equal(getattr(graph.restore(), "0").weight, layer[0].weight.detach())
    assert len(graph.restore_into(torch.nn.Sequential(torch.nn.Linear(3, 2))).mismatched) == 2


class Labelled:
    def __init__(self, label, weight):
        self.label, self.weight = label, weight


def test_a_registered_class_keeps_its_state_and_an_unknown_one_is_plain():
    og.register_class(
        "tests.Labelled",
        Labelled,
        to_state=lambda self: self.label.encode(),
        from_state=lambda state, needs: Labelled(state.decode(), needs["weight"]),
        dependencies=["weight"],
    )
    try:
        with pytest.raises(Error, match="already registered"):
            og.register_class("tests.Labelled", Labelled)
        graph = capture([Labelled("é", Variable(3))])
        graph.nodes[1].children["__class__"] = 0
        (new,) = graph.restore()
        assert (type(new), new.label, new.weight.numpy()) == (Labelled, "é", 3)
        assert graph.load_order().index(2) < graph.load_order().index(1)
        assert "own state differs" in str(graph.restore_into([Labelled("x", Variable(0))]).mismatched)
    finally:
        og.unregister("tests.Labelled")
    assert type(graph.restore()[0]) is Module


def test_a_saver_keeps_its_tensors_and_an_unknown_one_is_an_error_when_needed(registry):
    class Counter:
        count = 0

    def restore(objects, tensors):
        for key, counter in objects.items():
            counter.count = int(tensors[f"{key}/count"])

    og.register_class("tests.Counter", Counter)
    og.register_saver(
        "tests.Saver",
        predicate=lambda value: isinstance(value, Counter),
        save=lambda objects: {f"{key}/count": counter.count for key, counter in objects.items()},
        restore=restore,
    )
    registry.append("tests.Counter")
    root = Module(counter=Counter(), w=Variable(1))
    root.counter.count = 12
    graph, fresh = capture(root), Module(counter=Counter(), w=Variable(0))
    assert graph.restore().counter.count == 12
    assert graph.restore_into(fresh).is_complete and fresh.counter.count == 12

    og.unregister("tests.Saver")
    with pytest.raises(Error, match=r"root\.counter were stored by the saver 'tests\.Saver'"):
        graph.restore()
    assert graph.restore_into(Module(w=Variable(0))).unused == ("root.counter",)


def test_names_in_a_graph_are_only_data():
    names = ["__class__", "__dict__", "variables", "__getattr__", "__del__"]
    root = og.UserObjectNode(children=dict.fromkeys(names, 1), registered_name="os.system", identifier="os.system")
    restored = og.ObjectGraph([root, og.UserObjectNode()]).restore()
    assert type(restored) is Module and list(vars(restored)) == names


def test_graphs_that_cannot_become_objects_are_refused():
    sparse = og.UserObjectNode(identifier="trackable_list_wrapper", children={"9" * 15: 0})
    with pytest.raises(FormatError, match="over the limit"):
        og.ObjectGraph([sparse]).restore()
    with pytest.raises(FormatError, match="tuple"):
        og.ObjectGraph([og.UserObjectNode(identifier="trackable_tuple_wrapper", children={"0": 0})]).restore()


@pytest.mark.parametrize("count", [10_000, pytest.param(100_000, marks=pytest.mark.slow)])
def test_a_long_chain_and_heavy_sharing(count):
    chain = diamond = Variable(1)
    for at in range(count):
        chain = (chain,) if at % 2 else Module(next=chain)
    for _ in range(200):
        diamond = [diamond, diamond]
    graph = capture(Module(chain=chain, diamond=diamond))
    assert len(graph.nodes) == count + 202
    new = graph.restore()
    assert new.diamond[0] is new.diamond[1] and len(new.variables) == 1
