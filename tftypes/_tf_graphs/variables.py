"""A model's checkpoint: which key holds each variable, and the values, read on demand."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from google.protobuf.message import DecodeError

from tftypes._objects.graph.nodes import Node, VariableNode
from tftypes._objects.graph.pairing import paired_nodes
from tftypes._objects.graph.rules import value_fault
from tftypes._objects.values import Constant, Variable
from tftypes._schema import load
from tftypes._tf_graphs.objects import decode_edges, decode_slots
from tftypes._types.errors import FormatError
from tftypes._weights.keys import GRAPH_KEY, VALUE_NAME, VALUE_SUFFIX

if TYPE_CHECKING:
    from tftypes._bundle.reader import Bundle

_K = TypeVar("_K")
_V = TypeVar("_V")


def prefix_in(folder: Path) -> Path:
    return folder / "variables" / "variables"


class Deferred(Mapping[_K, _V]):
    """A mapping that is worked out when it is first used."""

    def __init__(self, make: Callable[[], Mapping[_K, _V]]) -> None:
        self._make = make

    @cached_property
    def _made(self) -> Mapping[_K, _V]:
        return self._make()

    def __getitem__(self, key: _K) -> _V:
        return self._made[key]

    def __iter__(self) -> Iterator[_K]:
        return iter(self._made)

    def __len__(self) -> int:
        return len(self._made)


class Store:
    """`nodes` is None for a model without an object graph. `guard` raises if the model's files have been replaced."""

    def __init__(self, folder: Path, nodes: Sequence[Node] | None, guard: Callable[[], None]) -> None:
        self.prefix = prefix_in(folder)
        self._nodes = nodes
        self._guard = guard
        self._opened: Bundle | None = None

    @property
    def exists(self) -> bool:
        return self._opened is not None or os.path.lexists(f"{self.prefix}.index")

    @property
    def checkpoint(self) -> "Bundle":
        if self._opened is None:
            from tftypes._bundle.reader import Bundle

            self._guard()
            if not self.exists:
                raise FormatError(f"{self.prefix}.index is missing")
            opened = Bundle(str(self.prefix))
            self._guard()  # Again, or this could be the index of a model that has just replaced ours.
            self._opened = opened
        return self._opened

    def reopen(self) -> None:
        """After the model has written itself over its own folder."""
        self._opened = None
        if "tensors" in vars(self):
            self.tensors.update(self.changes())

    @cached_property
    def tensors(self) -> dict[str, Constant]:
        """Everything that is stored, by key. None of it is read yet."""
        if not self.exists and not any(isinstance(node, VariableNode) for node in self._nodes or ()):
            return {}
        return {
            key: Constant._deferred(spec.dtype, tuple(spec.shape.as_list()), partial(self._read, key))
            for key, spec in self.checkpoint.specs.items()
            if key != GRAPH_KEY
        }

    def _read(self, key: str) -> Any:
        self._guard()
        return self.checkpoint.read(key)

    @cached_property
    def records(self) -> dict[int, Any]:
        """What the checkpoint's own graph says of each node. That graph may be shorter, or numbered otherwise."""
        if self._nodes is None or not self.tensors:
            return {}
        spec = self.checkpoint.specs.get(GRAPH_KEY)
        if spec is None or spec.dtype.name != "string" or spec.shape.rank != 0:
            raise FormatError(f"{self.prefix} has no object graph, so its tensors cannot be matched to the model's")
        try:
            stored = load("object_graph").TrackableObjectGraph.FromString(self._read(GRAPH_KEY).item()).nodes
        except (DecodeError, UnicodeDecodeError):
            raise FormatError(f"the object graph in {self.prefix} is damaged") from None
        nodes = [
            Node(children=decode_edges(at.children), slot_variables=decode_slots(at.slot_variables)) for at in stored
        ]
        return {ours: stored[theirs] for ours, theirs in reversed(paired_nodes(self._nodes, nodes))}

    @cached_property
    def keys(self) -> dict[int, str]:
        """The key of each variable that the checkpoint's graph gives one."""
        found = {}
        for node_id, node in enumerate(self._nodes or ()):
            if isinstance(node, VariableNode) and node_id in self.records:
                named = {each.name: each.checkpoint_key for each in self.records[node_id].attributes}
                if VALUE_NAME in named or len(named) == 1:
                    found[node_id] = named.get(VALUE_NAME, min(named.values()))
        return found

    def saver_keys(self) -> dict[int, str]:
        records = self.records.items()
        return {at: record.registered_saver.object_name for at, record in records if record.registered_saver.name}

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """The model's own variables, by key. One whose value is missing or unfit is left to `verify` to report."""
        if self._nodes is None:
            return {key: Variable(value, name=key) for key, value in self.tensors.items()}
        found = {}
        for node_id, key in self.keys.items():
            node, value = self._nodes[node_id], self.tensors.get(key)
            assert isinstance(node, VariableNode)
            if value is not None and not value_fault(node, value):
                found[key] = Variable(value, name=node.name, trainable=node.trainable, shape=node.shape)
        return found

    def by_id(self) -> dict[int, Variable]:
        return {node_id: self.variables[key] for node_id, key in self.keys.items() if key in self.variables}

    def by_name(self) -> dict[str, Variable]:
        suffix = "" if self._nodes is None else VALUE_SUFFIX
        return {key.removesuffix(suffix): variable for key, variable in self.variables.items()}

    def changes(self) -> dict[str, Constant]:
        """The values that have been assigned, by key."""
        variables: dict[str, Variable] = vars(self).get("variables", {})  # Nothing can have changed before they exist.
        return {key: one._value for key, one in variables.items() if one._value is not self.tensors[key]}
