"""From live objects to the nodes of a graph."""

import dataclasses
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from tftypes._frameworks import dtype_of, is_tensor
from tftypes._objects.calls.functions import RestoredFunction
from tftypes._objects.graph.contents import Contents
from tftypes._objects.graph.keys import object_keys
from tftypes._objects.graph.nodes import (
    DICT,
    LIST,
    PLAIN,
    TUPLE,
    AssetNode,
    ConcreteFunction,
    ConstantNode,
    FunctionNode,
    Node,
    ResourceNode,
    Slot,
    UserObjectNode,
    VariableNode,
)
from tftypes._objects.graph.order import leading_to
from tftypes._objects.graph.paths import Paths
from tftypes._objects.live.modules import Module, Resource, Unfilled
from tftypes._objects.live.registry import CLASSES, SAVERS
from tftypes._objects.live.walk import edges_of, is_asset, is_leaf, is_passed_over, is_variable, slots_of
from tftypes._objects.values import Constant, asset_path_of, constant_of, declared_shape
from tftypes._types.errors import BadValueError
from tftypes._weights.host import exact_dtype, naming

_SORTS: dict[str, Any] = {TUPLE: tuple, LIST: (list, deque), DICT: (dict, Mapping)}


class Survey:
    """The nodes for some live objects, and the object that each stands for.

    Functions are left out, unless `methods_of` names a class's candidates and `traced` gives their traces.
    """

    def __init__(
        self,
        root: object,
        methods_of: Callable[[type], Iterable[str]] = lambda cls: (),
        traced: Callable[[Any], RestoredFunction | None] = lambda function: None,
    ) -> None:
        if is_passed_over(root):
            what = f"the class {root.__name__}" if isinstance(root, type) else f"of type {type(root).__name__}"
            raise BadValueError(f"the root is {what}, which holds no variables: give an object, a list or a dict")
        self._methods_of: Callable[[type], Iterable[str]] = cache(methods_of)
        self._traced = traced
        self._classes = {registered.cls: registered for registered in CLASSES.values()}
        self._found: list[Any] = []
        self._positions: dict[int, int] = {}
        self._edges: list[list[tuple[str | None, int]]] = []
        self._functions: dict[int, RestoredFunction] = {}
        self._savers: dict[int, str] = {}

        self.objects: list[Any] = []
        self.nodes: list[Node] = []
        self.traces: dict[str, ConcreteFunction] = {}
        self._ids: dict[int, int] = {}
        self._asset_count = 0

        self._discover(root)
        stateful = [at for at, value in enumerate(self._found) if self._has_state(at, value)]
        self._kept = leading_to(stateful, ((at, part) for at, edges in enumerate(self._edges) for _, part in edges))
        self._number()
        self._add_slots()
        self._refuse_unnamed()

    def graph(self, copied: tuple[type[Node], ...] = (VariableNode, ConstantNode)) -> Contents:
        """The whole graph, with a copy of the value of each node of these kinds."""
        if unfilled := [value for value in self.objects if isinstance(value, Unfilled)]:
            raise BadValueError(unfilled[0]._unfilled_because)  # Or the new graph would lack its values in silence.
        pairs = list(enumerate(zip(self.nodes, self.objects, strict=True)))
        values, paths = {}, Paths(self.nodes)
        for at, (node, value) in pairs:
            if isinstance(node, copied):
                with naming(paths.text(at)):
                    values[at] = constant_of(value)
        assets = [asset_path_of(value) for _, (node, value) in pairs if isinstance(node, AssetNode)]
        saved = [at for at, (node, _) in pairs if node.registered_saver]
        keys = object_keys(self.nodes) if saved else {}
        tensors: dict[str, Constant] = {}
        for name, saver in SAVERS.items():
            if objects := {keys[at]: self.objects[at] for at in saved if self.nodes[at].registered_saver == name}:
                for key, tensor in saver.save(objects).items():
                    if key in tensors:
                        raise BadValueError(f"the saver {name!r} uses the key {key!r}, which another has taken")
                    with naming(f"tensor {key!r} of the saver {name!r}"):
                        tensors[key] = constant_of(tensor, exact_dtype(tensor))
        return Contents(self.nodes, self.traces, values, assets, {at: keys[at] for at in saved}, tensors)

    def _discover(self, root: object) -> None:
        self._position(root)
        for value in self._found:
            parts = list(edges_of(value))
            if not is_leaf(value) and (methods := self._methods_of(type(value))):
                own = {name for name, _ in parts}
                parts += [(name, getattr(value, name)) for name in methods if name not in own]
            self._edges.append([(name, self._position(part)) for name, part in parts])

    def _position(self, value: object) -> int:
        if id(value) not in self._positions:
            self._positions[id(value)] = len(self._found)
            self._found.append(value)
        return self._positions[id(value)]

    def _has_state(self, at: int, value: Any) -> bool:
        if is_leaf(value) and not (is_tensor(value) or is_asset(value)):
            if function := self._traced(value):
                self._functions[at] = function
            return at in self._functions
        if saver := next((saver for saver in reversed(SAVERS.values()) if saver.predicate(value)), None):
            self._savers[at] = saver.name
            return True
        is_special = type(value) in self._classes or _is_resource(value) or hasattr(type(value), "get_slot_names")
        return is_special or is_leaf(value) or isinstance(value, Module)

    def _number(self) -> None:
        """Breadth first, as TensorFlow numbers them."""
        self._ids[0] = 0
        order = [0]
        for at in order:
            node = self._node(at, self._found[at])
            for name, part in self._edges[at]:
                if name is not None and (part in self._kept or _is_empty(self._found[part])):
                    if part not in self._ids:
                        self._ids[part] = len(order)
                        order.append(part)
                    node.children[name] = self._ids[part]
            self._register(node, self._found[at])
            node.registered_saver = self._savers.get(at, "")
            self.nodes.append(node)
            self.objects.append(self._found[at])

    def _node(self, at: int, value: Any) -> Node:
        if is_variable(value):
            return _variable_node(value)
        if is_tensor(value):
            return ConstantNode(operation=f"Const_{len(self.nodes)}")
        if is_asset(value):
            self._asset_count += 1
            return AssetNode(index=self._asset_count - 1)
        if function := self._functions.get(at):
            names = tuple(f"function_{len(self.nodes)}_{position}" for position in range(len(function.traces)))
            # The ids that a restored trace is bound to are those of another graph.
            unbound = (dataclasses.replace(trace, bound_inputs=()) for trace in function.traces)
            self.traces.update(zip(names, unbound, strict=True))
            return FunctionNode(concrete_functions=names, function_spec=function.function_spec)
        if _is_resource(value):
            return ResourceNode()
        return UserObjectNode(identifier=next((key for key, sort in _SORTS.items() if isinstance(value, sort)), PLAIN))

    def _register(self, node: Node, value: Any) -> None:
        if registered := self._classes.get(type(value)):
            node.registered_name, node.user_state = registered.name, registered.state_of(value)
            for name in registered.dependencies:
                if name not in node.children:
                    raise BadValueError(f"the class {registered.name!r} depends on {name!r}, but has no such child")
                node.dependencies[name] = node.children[name]

    def _add_slots(self) -> None:
        ids = {id(value): node_id for node_id, value in enumerate(self.objects)}
        variables = [value for value, node in zip(self.objects, self.nodes, strict=True) if node.kind == "variable"]
        for optimizer, node in list(zip(self.objects, self.nodes, strict=True)):
            slots = []
            for variable, name, slot in slots_of(optimizer, variables):
                if id(slot) not in ids:
                    ids[id(slot)] = len(self.nodes)
                    self.nodes.append(_variable_node(slot))
                    self.objects.append(slot)
                slots.append(Slot(ids[id(variable)], name, ids[id(slot)]))
            node.slot_variables = tuple(slots)

    def _refuse_unnamed(self) -> None:
        """A set or an odd key is harmless if its tensors are also reached another way."""
        numbered = set(map(id, self.objects))
        lost = [at for at, value in enumerate(self._found) if is_tensor(value) and id(value) not in numbered]
        if lost:
            edges = [(at, part) for at, edges in enumerate(self._edges) for _, part in edges if part not in self._ids]
            holder = min(self._ids[at] for at in leading_to(lost, edges) if at in self._ids)
            raise BadValueError(
                f"{Paths(self.nodes).text(holder)} holds tensors that have no path: "
                "keep them in a list, or in a dict whose keys are strings"
            )


def _variable_node(variable: Any) -> VariableNode:
    name = getattr(variable, "name", "")
    return VariableNode(
        dtype=dtype_of(variable),
        shape=declared_shape(variable),
        trainable=bool(getattr(variable, "trainable", True)),
        name=name.removesuffix(":0") if isinstance(name, str) else "",
    )


def _is_resource(value: object) -> bool:
    return isinstance(value, Resource) or hasattr(type(value), "resource_handle")


def _is_empty(value: object) -> bool:
    return isinstance(value, list | tuple | dict) and not value
