"""The rules of a graph, and the order in which its nodes load."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import run_python
from tftypes import FormatError, TensorShape, as_dtype
from tftypes import objectgraph as og
from tftypes.objectgraph import ObjectGraph, UserObjectNode


def variable(**fields):
    return og.VariableNode(dtype=as_dtype("float32"), shape=TensorShape([2]), **fields)


def under_root(node, *others, **fields):
    return ObjectGraph([UserObjectNode(children={"part": 1}), node, *others], **fields)


BOUND_TO_ROOT = {"concrete_functions": {"f": og.ConcreteFunction(bound_inputs=(0,))}}
BROKEN = {
    "child 'x' is node 7, out of range": under_root(UserObjectNode(children={"x": 7})),
    "child 'x' is node -1, out of range": under_root(UserObjectNode(children={"x": -1})),
    "dependency 'x' is node 2, out of range": under_root(UserObjectNode(dependencies={"x": 2})),
    "dependency cycle": under_root(UserObjectNode(dependencies={"x": 1})),
    "a constant cannot have children": under_root(og.ConstantNode(children={"x": 0})),
    "only a user_object can have slot": under_root(
        og.ResourceNode(slot_variables=(og.Slot(2, "m", 3),)), variable(), variable()
    ),
    "slot 'm' is node 9, out of range": under_root(UserObjectNode(slot_variables=(og.Slot(2, "m", 9),)), variable()),
    "slot 'm' must be a variable": under_root(
        UserObjectNode(slot_variables=(og.Slot(2, "m", 3),)), variable(), og.ConstantNode()
    ),
    "both saveable objects and a registered saver": under_root(
        UserObjectNode(saveable_objects={"t": og.SaveableObject(2, 2)}, registered_saver="s"), og.FunctionNode()
    ),
    "restore function of 't' must be a function": under_root(
        UserObjectNode(saveable_objects={"t": og.SaveableObject(2, 0)}), og.FunctionNode()
    ),
    "concrete function 'f' is missing": under_root(og.FunctionNode(concrete_functions=("f",))),
    "concrete function 'g' is missing": under_root(og.BareConcreteFunctionNode(concrete_function="g")),
    "concrete function 'h' is missing": under_root(og.CapturedTensorNode(name="x", concrete_function="h")),
    "has no value as a tensor": under_root(og.FunctionNode(concrete_functions=("f",)), **BOUND_TO_ROOT),
    "is asset 0, out of range": under_root(og.AssetNode()),
    "no known kind": under_root(og.Node()),
    "is a list, but has the child 'x'": under_root(
        UserObjectNode(identifier="trackable_list_wrapper", children={"x": 0})
    ),
}


@pytest.mark.parametrize("words", BROKEN)
def test_each_broken_rule_is_reported_with_its_path(words):
    (problem,) = BROKEN[words].validate()
    assert (problem.node_id, problem.path) == (1, "root.part")
    assert words in problem.message
    with pytest.raises(FormatError, match=r"root\.part"):
        BROKEN[words].restore()


def test_every_problem_is_reported_and_not_just_the_first():
    graph = under_root(og.ConstantNode(children={"a": 5, "b": 6}, dependencies={"c": 1}))
    assert len(graph.validate()) == 4
    assert [str(problem) for problem in ObjectGraph([]).validate()] == ["root: the graph has no nodes"]


def test_children_may_form_cycles_but_what_creation_needs_may_not():
    assert under_root(UserObjectNode(children={"up": 0, "self": 1})).validate() == []
    table = og.ResourceNode(children={"_create_resource": 2})
    uses_table = {"f": og.ConcreteFunction(bound_inputs=(1,))}
    graph = under_root(table, og.FunctionNode(concrete_functions=("f",)), concrete_functions=uses_table)
    assert "dependency cycle" in str(graph.validate()[0])
    with pytest.raises(FormatError, match="cycle"):
        graph.load_order()


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=12))
def test_an_order_exists_exactly_when_there_is_no_cycle(edges):
    import graphlib

    needs = {at: {needed for node, needed in edges if node == at} for at in range(8)}
    graph = ObjectGraph([UserObjectNode(dependencies={str(at): at for at in needs[node]}) for node in range(8)])
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError:
        assert graph.validate()
    else:
        order = graph.load_order()
        assert graph.validate() == [] and sorted(order) == list(range(8))
        assert all(order.index(needed) < order.index(node) for node, needed in edges)


def test_a_long_chain_needs_no_recursion_and_keeps_its_messages_short():
    count = 100_000
    graph = ObjectGraph([UserObjectNode(children={"n": at + 1}, dependencies={"n": at + 1}) for at in range(count)])
    problems = graph.validate()
    assert [problem.node_id for problem in problems] == [count - 1] * 2
    assert len(str(problems[0])) < 200
    assert graph.load_order() == list(reversed(range(count)))
    assert graph.path(count - 1) == ("n",) * (count - 1)


def test_a_trace_that_many_functions_share_is_looked_at_once():
    count = 10_000  # Each function against each bound input would be 10 ** 8 steps.
    nodes = [UserObjectNode(), *[variable()] * count, *[og.FunctionNode(concrete_functions=("f",))] * count]
    graph = ObjectGraph(nodes, {"f": og.ConcreteFunction(bound_inputs=tuple(range(1, count + 1)))})
    assert graph.validate() == []
    assert graph.load_order() == list(range(len(nodes)))


def test_it_works_with_the_standard_library_alone():
    code = """
import sys
from tftypes import Variable, objectgraph

class Cell(Variable):
    shape, dtype = (), "float32"
    def __init__(self, number): self.number = number
    def assign(self, other): self.number = other.number

root = objectgraph.Module(cells=[Cell(1.5)])
graph = objectgraph.capture(root)
root.cells[0].number = 0
report = graph.restore_into(root)
print(root.cells[0].number, report.is_complete, graph.restore().cells[0].read_value().number, "numpy" in sys.modules)
"""
    done = run_python("-S", "-c", code)
    assert done.stdout == "1.5 True 1.5 False\n", done.stderr
