"""Digests of what a graph computes. They follow constants, attributes and wiring, but not the names of one export."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from tftypes._objects.graph.order import postorder
from tftypes._tf_graphs.frozen import node_name
from tftypes._tf_graphs.library import functions_in

VARIABLE_OPS = ("Variable", "VariableV2", "VarHandleOp")

_INPUT_OPS = ("Placeholder", "PlaceholderV2", "PlaceholderWithDefault")
_LOOP_OPS = ("NextIteration", "RefNextIteration")
# They tell of the exporting machine, or hold a name with a counter in it.
_UNCOMPARED = ("config_proto", "debug_name", "frame_name", "shared_name")
_COMPARED_HINTS = ("_XlaMustCompile",)
_TEMPORARY_NAME = re.compile(rb"_temp_[0-9a-f]{32}")  # In a TF1 saver.


def digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()


class Bodies:
    """A GraphDef's digests.

    Inputs differ by name, or by the name that `aliases` has for them. So do variables, if they are `named`: in an
    object graph their names mean nothing. The values of the `blank` nodes do not count.
    """

    def __init__(
        self, graph: Any, *, named: bool, aliases: Mapping[str, str] | None = None, blank: Collection[str] = ()
    ) -> None:
        self._graph = graph
        self._named_ops = (*_INPUT_OPS, *(VARIABLE_OPS if named else ()))
        self._aliases = aliases or {}
        self._blank = blank
        library = list(functions_in(graph).values())
        places = {function.signature.name: at for at, function in enumerate(library)}
        needs = [[places[name] for name in _names_used(function) if name in places] for function in library]
        self._functions = dict.fromkeys(places, "a recursive call")
        for at in postorder(needs)[0]:
            self._functions[library[at].signature.name] = self._function(library[at])

    def function(self, name: str) -> str | None:
        return self._functions.get(name)

    def tensor(self, name: str) -> str:
        """Of all that leads to `node` or `node:output`."""
        return _edge(name, self._nodes)

    def whole(self) -> str:
        """Of everything, used or not. Variables without names differ here by their order."""
        handles = (node.name for node in self._graph.node if node.op in VARIABLE_OPS and node.op not in self._named_ops)
        order = {name: at for at, name in enumerate(handles)}
        nodes = [
            (self._nodes[node.name], [order[name] for name in map(node_name, node.input) if name in order])
            for node in self._graph.node
        ]
        return digest(sorted(nodes), sorted(set(self._functions.values())))

    @cached_property
    def _nodes(self) -> dict[str, str]:
        def label(node: Any) -> str:
            name = self._aliases.get(node.name, node.name) if node.op in self._named_ops else None
            return "blank" if node.name in self._blank else digest(name, self._label(node))

        return _wired(self._graph.node, list(map(label, self._graph.node)), {})

    def _function(self, function: Any) -> str:
        signature = function.signature
        arguments = {one.name: digest(at, one.type) for at, one in enumerate(signature.input_arg)}
        nodes = _wired(function.node_def, list(map(self._label, function.node_def)), arguments)
        results = [_edge(function.ret.get(one.name, ""), nodes) for one in signature.output_arg]
        effects = sorted(_edge(name, nodes) for name in function.control_ret.values())
        return digest(results, effects, sorted(nodes.values()), self._attributes(function.attr))

    def _label(self, node: Any) -> str:
        return digest(self._functions.get(node.op, node.op), node.device, self._attributes(node.attr))

    def _attributes(self, attributes: Any) -> list[tuple[str, object]]:
        keys = (key for key in attributes if key in _COMPARED_HINTS or not (key.startswith("_") or key in _UNCOMPARED))
        return [(key, self._value(attributes[key])) for key in sorted(keys)]

    def _value(self, value: Any) -> object:
        if called := _functions_in(value):
            return [(self._functions.get(one.name, one.name), self._attributes(one.attr)) for one in called]
        content = value.SerializeToString(deterministic=True)
        if value.tensor.string_val:
            content = _TEMPORARY_NAME.sub(b"", content)
        return hashlib.blake2b(content, digest_size=16).digest()


def _functions_in(value: Any) -> Sequence[Any]:
    return [value.func] if value.HasField("func") else list(value.list.func)


def _names_used(function: Any) -> Iterator[str]:
    for node in function.node_def:
        yield node.op
        yield from (one.name for key in sorted(node.attr) for one in _functions_in(node.attr[key]))


def _wired(nodes: Sequence[Any], labels: Sequence[str], arguments: Mapping[str, str]) -> dict[str, str]:
    """By name, a digest of each node's label and of all that leads to it."""
    places = {node.name: at for at, node in enumerate(nodes)}
    loop_ends = [node.name for node in nodes if node.op in _LOOP_OPS]
    followed = places.keys() - loop_ends
    needs = [[places[name] for name in map(node_name, node.input) if name in followed] for node in nodes]
    order = postorder(needs)[0]
    # A TF1 loop is cut where it turns back. In the second round, that edge stands for what the first found there.
    found = dict.fromkeys(loop_ends, "")
    for _ in range(2 if loop_ends else 1):
        known = {**arguments, **{name: found[name] for name in loop_ends}}
        found = dict(arguments)
        for at in order:
            node = nodes[at]
            found[node.name] = digest(labels[at], *_inputs(node.input, known))
            if node.name in followed:
                known[node.name] = found[node.name]
    return found


def _inputs(tensors: Iterable[str], known: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """The data inputs in order, and those that only order the node, whose own order means nothing."""
    edges = [(tensor.startswith("^"), _edge(tensor, known)) for tensor in tensors]
    return [edge for orders, edge in edges if not orders], sorted(edge for orders, edge in edges if orders)


def _edge(tensor: str, known: Mapping[str, str]) -> str:
    return f"{known.get(node_name(tensor))}:{tensor.partition(':')[2] or 0}"
