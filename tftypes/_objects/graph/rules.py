"""The rules that a well-formed object graph keeps."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tftypes._objects.graph.nodes import (
    LIST,
    AssetNode,
    BareConcreteFunctionNode,
    CallableNode,
    CapturedTensorNode,
    ConcreteFunction,
    ConstantNode,
    Node,
    UserObjectNode,
    VariableNode,
    identifier_of,
    position_of,
    trace_names,
)
from tftypes._objects.graph.order import creation_order
from tftypes._objects.graph.paths import Paths
from tftypes._objects.values import Constant
from tftypes._sizes import tensor_text
from tftypes._text import quoted


class Problem(NamedTuple):
    """Something wrong at one node. As text it is the path, then the message."""

    node_id: int | None
    """None where no node is to blame."""
    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"


def broken_rules(nodes: Sequence[Node], functions: Mapping[str, ConcreteFunction], asset_count: int) -> list[Problem]:
    if not nodes:
        return [Problem(None, "root", "the graph has no nodes")]
    paths = Paths(nodes)
    found = [
        (node_id, message)
        for node_id, node in enumerate(nodes)
        for message in (*_edge_faults(node, nodes), *_kind_faults(node, functions, asset_count))
    ]
    for node_id, needed in creation_order(nodes, functions)[1]:
        through = "" if needed == node_id else f", through {paths.text(needed)}"
        found.append((node_id, f"a dependency cycle: it must be created before itself{through}"))
    problems = [Problem(node_id, paths.text(node_id), message) for node_id, message in found]

    users = {name: at for at in reversed(range(len(nodes))) for name in trace_names(nodes[at])}
    for name, function in functions.items():
        for fault in _binding_faults(function, nodes):
            user = users.get(name)
            place = "the graph" if user is None else paths.text(user)
            problems.append(Problem(user, place, f"the trace {quoted(name)} {fault}"))
    return problems


def value_fault(node: VariableNode, value: Constant) -> str | None:
    """Why a value does not suit its variable, if it does not."""
    if value.dtype == node.dtype and node.shape.is_compatible_with(value.shape):
        return None
    declared = tensor_text(node.dtype, None if node.shape.rank is None else node.shape.as_list())
    return f"the variable is {declared}, but its saved value is {tensor_text(value.dtype, value.shape)}"


def _edge_faults(node: Node, nodes: Sequence[Node]) -> Iterator[str]:
    def fault(role: str, target: int, wanted: str = "", fits: object = Node) -> Iterator[str]:
        if not 0 <= target < len(nodes):
            yield f"{role} is node {target}, out of range: the ids end at {len(nodes) - 1}"
        elif not isinstance(nodes[target], fits):  # type: ignore[arg-type]
            yield f"{role} must be {wanted}, but node {target} is of kind {nodes[target].kind}"

    for role, edges in ("child", node.children), ("dependency", node.dependencies):
        for name, target in edges.items():
            if not 0 <= target < len(nodes):
                yield from fault(f"its {role} {name!r}", target)
    for slot in node.slot_variables:
        variable = VariableNode | UserObjectNode  # A sharded variable is a user object.
        yield from fault(f"the variable of its slot {slot.name!r}", slot.variable, "a variable", variable)
        yield from fault(f"its slot {slot.name!r}", slot.slot_variable, "a variable", variable)
    for name, saveable in node.saveable_objects.items():
        for role, target in zip(("save", "restore"), saveable, strict=True):
            yield from fault(f"the {role} function of {name!r}", target, "a function", CallableNode)


def _kind_faults(node: Node, functions: Mapping[str, ConcreteFunction], asset_count: int) -> Iterator[str]:
    if type(node) is Node:
        yield "it is of no known kind"
    if node.children and isinstance(node, ConstantNode | CapturedTensorNode):
        yield f"a {node.kind} cannot have children"
    if node.slot_variables and not isinstance(node, UserObjectNode):
        yield f"only a user_object can have slot variables, and this is of kind {node.kind}"
    if node.saveable_objects and node.registered_saver:
        yield "it has both saveable objects and a registered saver"
    for name in (node.concrete_function,) if isinstance(node, CapturedTensorNode) else trace_names(node):
        if name not in functions:
            yield f"its concrete function {name!r} is missing"
    if isinstance(node, AssetNode) and not 0 <= node.index < asset_count:
        yield f"it is asset {node.index}, out of range: there are {asset_count}"
    if isinstance(node, BareConcreteFunctionNode):
        keywords = node.argument_keywords
        if len(set(keywords)) < len(keywords):
            yield "its argument keywords are not unique"
        if not 0 <= node.allowed_positional_arguments <= len(keywords):
            yield f"it allows {node.allowed_positional_arguments} positional arguments, but has {len(keywords)}"
    if identifier_of(node) == LIST:
        yield from (f"it is a list, but has the child {name!r}" for name in node.children if position_of(name) is None)


def _binding_faults(function: ConcreteFunction, nodes: Sequence[Node]) -> Iterator[str]:
    for target in function.bound_inputs:
        if not 0 <= target < len(nodes):
            yield f"is bound to node {target}, out of range: the ids end at {len(nodes) - 1}"
        elif isinstance(bound := nodes[target], UserObjectNode | CallableNode) and not bound.registered_name:
            yield f"is bound to node {target}, a {bound.kind}, which has no value as a tensor"
