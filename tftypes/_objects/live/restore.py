"""From a graph to new live objects: create each, connect them, then let the savers fill theirs."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NoReturn

from tftypes._objects.calls.functions import RestoredFunction
from tftypes._objects.graph.contents import Contents
from tftypes._objects.graph.nodes import (
    DICT,
    LIST,
    SIGNATURES,
    TUPLE,
    AssetNode,
    CallableNode,
    CapturedTensorNode,
    ConstantNode,
    Node,
    ResourceNode,
    UserObjectNode,
    VariableNode,
    identifier_of,
    position_of,
    visible_children,
)
from tftypes._objects.graph.order import postorder
from tftypes._objects.graph.paths import Paths
from tftypes._objects.graph.rules import value_fault
from tftypes._objects.live.modules import CallableModule, Module, Optimizer, Record, Resource, Unfilled
from tftypes._objects.live.registry import CLASSES, SAVERS, RegisteredClass
from tftypes._objects.values import Asset, Constant, Variable, own_copy
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._types.errors import BadValueError, FormatError

# An item that was not saved comes back as None, so one large index could ask for any amount of memory.
MAX_LIST_GAPS = 10_000_000


def restore(graph: Contents, ready: Mapping[int, Any]) -> Any:
    """The root. `ready` has objects to use for some of the ids."""
    if problems := graph.validate():
        more = f" (and {len(problems) - 1:,} more)" if problems[1:] else ""
        raise FormatError(f"the object graph is broken: {problems[0]}{more}")
    require_savers(graph, (at for at, node in enumerate(graph.nodes) if not _can_wait_for_saver(node)))
    builder = _Builder(graph)
    for node_id in builder.order():
        is_ready = node_id in ready and graph.nodes[node_id].registered_name not in CLASSES
        builder.objects[node_id] = ready[node_id] if is_ready else builder.create(node_id)
    for node_id in range(len(graph.nodes)):
        builder.connect(node_id)
    run_savers(graph, builder.objects)
    return builder.objects[0]


def require_savers(graph: Contents, node_ids: Iterable[int]) -> None:
    for node_id in node_ids:
        if _lacks_saver(graph.nodes[node_id]):
            raise BadValueError(_why_unfilled(graph.nodes[node_id], Paths(graph.nodes).text(node_id)))


def _lacks_saver(node: Node) -> bool:
    return bool(node.registered_saver) and node.registered_saver not in SAVERS


def _can_wait_for_saver(node: Node) -> bool:
    """Whether the object is of a class of ours that can raise later. Any other would lack its values in silence."""
    is_container = identifier_of(node) in (LIST, TUPLE, DICT, SIGNATURES)
    is_plain = isinstance(node, UserObjectNode) and not (is_container or node.slot_variables)
    return (is_plain or isinstance(node, VariableNode | ResourceNode)) and node.registered_name not in CLASSES


def _why_unfilled(node: Node, path: str) -> str:
    fault = "is not registered: see objectgraph.register_saver" if _lacks_saver(node) else "did not assign them"
    return f"the values of {path} were stored by the saver {node.registered_saver!r}, which {fault}"


def run_savers(graph: Contents, objects: Mapping[int, Any]) -> None:
    by_saver: dict[str, dict[str, Any]] = {}
    for node_id, value in objects.items():
        if (name := graph.nodes[node_id].registered_saver) in SAVERS:
            if node_id not in graph.saver_keys:
                raise FormatError(f"{Paths(graph.nodes).text(node_id)} has a saver, but nothing was stored for it")
            by_saver.setdefault(name, {})[graph.saver_keys[node_id]] = value
    for name, keyed in by_saver.items():
        SAVERS[name].restore(keyed, _Arrays(graph.saver_tensors))


class _Arrays(Mapping[str, Any]):
    """Reads only the tensors that a saver asks for."""

    def __init__(self, tensors: Mapping[str, Constant]) -> None:
        self._tensors = tensors

    def __getitem__(self, key: str) -> Any:
        return own_copy(self._tensors[key])

    def __iter__(self) -> Iterator[str]:
        return iter(self._tensors)

    def __len__(self) -> int:
        return len(self._tensors)


class _Builder:
    def __init__(self, graph: Contents) -> None:
        self._graph = graph
        self._paths = Paths(graph.nodes)
        self._gaps = 0
        self.objects: dict[int, Any] = {}

    def order(self) -> list[int]:
        """Unlike in TensorFlow, functions and slots need nothing here to be created, while a tuple needs its items."""
        needs = [
            [*node.dependencies.values(), *(node.children.values() if _is_tuple(node) else ())]
            for node in self._graph.nodes
        ]
        order, cycles = postorder(needs)
        if cycles:
            raise FormatError(f"{self._paths.text(cycles[0][0])} needs a tuple that cannot be made without it")
        return order

    def create(self, node_id: int) -> Any:
        node = self._graph.nodes[node_id]
        if registered := CLASSES.get(node.registered_name):
            return self._registered(node_id, registered)
        if isinstance(node, VariableNode):
            is_awaited = node.registered_saver and node_id not in self._graph.values
            value = self._awaited(node_id, node) if is_awaited else self._value(node_id)
            return Variable(value, name=node.name, trainable=node.trainable, shape=node.shape)
        if isinstance(node, ConstantNode):
            return self._value(node_id)
        if isinstance(node, AssetNode):
            return Asset(self._graph.assets[node.index])
        if isinstance(node, CallableNode):
            return RestoredFunction(node, self._graph.concrete_functions, self._paths.text(node_id))
        if isinstance(node, CapturedTensorNode):
            return TensorSpec(None, None, node.name)
        if isinstance(node, ResourceNode):
            return Resource()
        if _lacks_saver(node):
            unfilled = Unfilled()
            unfilled._unfilled_because = _why_unfilled(node, self._paths.text(node_id))
            return unfilled
        return self._tuple(node_id) if _is_tuple(node) else _empty_object(node)

    def connect(self, node_id: int) -> None:
        node, value = self._graph.nodes[node_id], self.objects[node_id]
        children = {name: self.objects[child] for name, child in visible_children(node).items()}
        if isinstance(value, list):
            value[:] = self._items(node_id)
        elif isinstance(value, dict):
            value.update(children)
        elif node.registered_name in CLASSES:
            if not isinstance(value, tuple):
                _attach(value, children)
        elif children and not isinstance(value, tuple):
            vars(value).update(children)  # Not setattr: a child may be called `__class__`.
        for variable, name, slot in node.slot_variables:
            if isinstance(value, Optimizer):
                Optimizer.add_slot(value, self.objects[variable], name, self.objects[slot])
            elif hasattr(type(value), "add_slot"):
                value.add_slot(self.objects[variable], name).assign(own_copy(self._value(slot)))
            else:
                raise BadValueError(f"{self._paths.text(node_id)} has slot variables, but no method add_slot")

    def _registered(self, node_id: int, registered: RegisteredClass) -> Any:
        node = self._graph.nodes[node_id]
        if registered.from_state is None:
            return registered.cls()
        type_url, state = node.user_state or ("", b"")
        if state is None:
            raise FormatError(
                f"the state of {self._paths.text(node_id)} is a {type_url!r} in text form: "
                "import that message's module before reading the model"
            )
        if missing := [name for name in registered.dependencies if name not in node.dependencies]:
            raise FormatError(f"{self._paths.text(node_id)} was saved without the dependency {missing[0]!r}")
        return registered.from_state(state, {name: self.objects[at] for name, at in node.dependencies.items()})

    def _value(self, node_id: int) -> Constant:
        node, value = self._graph.nodes[node_id], self._graph.values.get(node_id)
        if value is None:
            raise FormatError(f"no value was saved for {self._paths.text(node_id)}")
        if isinstance(node, VariableNode) and (fault := value_fault(node, value)):
            raise FormatError(f"{self._paths.text(node_id)}: {fault}")
        return value

    def _awaited(self, node_id: int, node: VariableNode) -> Constant:
        """Stands in until the variable's saver assigns to it."""
        reason = _why_unfilled(node, self._paths.text(node_id))

        def refuse() -> NoReturn:
            raise BadValueError(reason)

        return Constant._deferred(node.dtype, tuple(node.shape.as_list()) if node.shape.rank else (), refuse)

    def _tuple(self, node_id: int) -> tuple[Any, ...]:
        children = self._graph.nodes[node_id].children
        fields = {name: self.objects[child] for name, child in children.items() if position_of(name) is None}
        if not fields:
            return tuple(self._items(node_id))
        record = Record(self._items(node_id))
        vars(record).update(fields, _fields=tuple(fields))
        return record

    def _items(self, node_id: int) -> list[Any]:
        children = self._graph.nodes[node_id].children
        placed = {at: self.objects[child] for name, child in children.items() if (at := position_of(name)) is not None}
        length = max(placed, default=-1) + 1
        self._gaps += length - len(placed)
        if self._gaps > MAX_LIST_GAPS:
            raise FormatError(f"{self._paths.text(node_id)} is over the limit of {MAX_LIST_GAPS:,} unsaved list items")
        return [placed.get(at) for at in range(length)]


def _is_tuple(node: Node) -> bool:
    return identifier_of(node) == TUPLE and node.registered_name not in CLASSES


def _empty_object(node: Node) -> Any:
    if node.slot_variables:
        return Optimizer()
    if identifier_of(node) == LIST:
        return []
    if identifier_of(node) in (DICT, SIGNATURES):
        return {}
    return CallableModule() if "__call__" in node.children else Module()


def _attach(instance: object, children: Mapping[str, Any]) -> None:
    """Give a registered class's object its children. It keeps its own methods, and a file cannot set `__class__`."""
    for name, child in children.items():
        is_method = isinstance(child, RestoredFunction) and hasattr(type(instance), name)
        if not (is_method or (name.startswith("__") and name.endswith("__"))):
            try:
                setattr(instance, name, child)
            except AttributeError:  # A frozen dataclass.
                object.__setattr__(instance, name, child)
