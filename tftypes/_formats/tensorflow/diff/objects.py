"""Changes in the objects and functions that `tf.saved_model.load` gives."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tftypes._formats.diff.structures import compare, state_changes
from tftypes._formats.model_file import Change
from tftypes._objects.calls.parameters import Call, call_text, calls_of, keyword_for
from tftypes._objects.graph.contents import Contents
from tftypes._objects.graph.nodes import (
    DICT,
    LIST,
    SIGNATURES,
    TUPLE,
    AssetNode,
    CallableNode,
    ConstantNode,
    Node,
    ResourceNode,
    VariableNode,
    identifier_of,
    trace_names,
    visible_children,
)
from tftypes._objects.graph.order import leading_to
from tftypes._objects.graph.pairing import paired_nodes
from tftypes._objects.graph.paths import Paths, edge_text
from tftypes._objects.values import Constant
from tftypes._renames import paired_by_name
from tftypes._specs.tensor_spec import TensorSpec, VariableSpec
from tftypes._weights.keys import is_layer_path, labeller

_STATE = VariableNode | ConstantNode | AssetNode | ResourceNode
# Keras exports each weight in several of these.
_WEIGHT_LISTS = ("variables", "trainable_variables", "non_trainable_variables", "_all_variables")


class _KerasWeights(NamedTuple):
    """The ids of the lists and of what is in them; and each variable by its path."""

    ids: set[int]
    variables: dict[str, VariableNode]

    @property
    def names(self) -> dict[str, str]:
        return {path: str(node.name) for path, node in self.variables.items() if is_layer_path(node.name)}


def object_changes(
    old: Contents, new: Contents, old_constants: Mapping[int, Constant], new_constants: Mapping[int, Constant]
) -> Iterator[Change]:
    """Only a function or a piece of state that callers are meant to use can break them."""
    paths, offering = Paths(old.nodes), _offered(old.nodes)
    maps = [at for at, node in enumerate(old.nodes) if identifier_of(node) == SIGNATURES]
    signatures = {*maps, *(child for at in maps for child in old.nodes[at].children.values())}
    signatures -= offering  # The rest are compared as signatures.
    old_weights, new_weights = _keras_weights(old.nodes), _keras_weights(new.nodes)
    by_name = bool(old_weights.names and new_weights.names)
    if by_name:
        yield from _weight_changes(old_weights, new_weights)
    seen_old: set[int] = set()
    seen_new: set[int] = set()
    for one, other in paired_nodes(old.nodes, new.nodes):
        before, after, place = old.nodes[one], new.nodes[other], paths.text(one)
        if one in signatures or (by_name and one in old_weights.ids and other in new_weights.ids):
            continue
        if isinstance(before, CallableNode) and isinstance(after, CallableNode):
            changes = _function_changes(_calls(old, before), _calls(new, after), place)
            yield from (change._replace(is_breaking=change.is_breaking and one in offering) for change in changes)
        elif isinstance(before, VariableNode) and isinstance(after, VariableNode):
            specs = [VariableSpec(node.shape, node.dtype) for node in (before, after)]
            yield from state_changes(specs[0], specs[1], place, one in offering)
        elif one in old_constants and other in new_constants:
            tensors = [TensorSpec(value.shape, value.dtype) for value in (old_constants[one], new_constants[other])]
            yield from state_changes(tensors[0], tensors[1], place, one in offering)
        elif before.kind != after.kind:
            is_breaking = one in offering and isinstance(before, CallableNode | _STATE)
            yield Change(is_breaking, place, f"changed from {before.kind} to {after.kind}")
        ours, theirs = visible_children(before), visible_children(after)
        for name in ours if one not in seen_old else ():
            if name not in theirs and ours[name] not in signatures:
                is_breaking = one in offering and _is_public(before, name) and ours[name] in offering
                yield Change(is_breaking, place + edge_text(before, name), "removed")
        added = () if other in seen_new else (name for name in theirs if name not in ours)
        yield from (Change(False, place + edge_text(after, name), "added") for name in added)
        seen_old.add(one)
        seen_new.add(other)


def _keras_weights(nodes: Sequence[Node]) -> _KerasWeights:
    found, paths = _KerasWeights(set(), {}), Paths(nodes)
    tops = [at for name, at in nodes[0].children.items() if name in _WEIGHT_LISTS] if nodes else []
    for top in (at for at in tops if 0 <= at < len(nodes) and identifier_of(nodes[at]) == LIST):
        items = {at: nodes[at] for at in nodes[top].children.values() if 0 <= at < len(nodes)}
        variables = {paths.text(at): node for at, node in items.items() if isinstance(node, VariableNode)}
        if len(variables) == len(items):
            found.ids.update([top, *items])
            found.variables.update(variables)
    return found


def _weight_changes(old: _KerasWeights, new: _KerasWeights) -> Iterator[Change]:
    """A layer that is put in moves every later weight in the lists, so they go by their names."""
    pairs = paired_by_name(old.variables, new.variables, old.names, new.names)
    old_label, new_label, kept = labeller(old.names), labeller(new.names), set(pairs.values())
    for path, before in old.variables.items():
        place = f"variable {old_label(path)!r}"
        if path not in pairs:
            yield Change(True, place, "removed")
            continue
        after = new.variables[pairs[path]]
        yield from state_changes(
            VariableSpec(before.shape, before.dtype), VariableSpec(after.shape, after.dtype), place, is_public=True
        )
        if before.trainable != after.trainable:
            yield Change(False, place, "is now trainable" if after.trainable else "is no longer trainable")
    for path in (path for path in new.variables if path not in kept):
        yield Change(False, f"variable {new_label(path)!r}", "added")


def _offered(nodes: Sequence[Node]) -> set[int]:
    """The traced functions and the state that public names lead to, and the objects on the way."""
    order = [0] if nodes else []
    public, edges = set(order), []
    for parent in order:
        for name, child in visible_children(nodes[parent]).items():
            if _is_public(nodes[parent], name) and 0 <= child < len(nodes):
                edges.append((parent, child))
                if child not in public:
                    public.add(child)
                    order.append(child)
    return leading_to((at for at in order if trace_names(nodes[at]) or isinstance(nodes[at], _STATE)), edges)


def _is_public(parent: Node, name: str) -> bool:
    if identifier_of(parent) in (DICT, LIST, TUPLE):
        return True
    is_plain = name.isidentifier() and not name.startswith("_") and name != "keras_api"
    return identifier_of(parent) != SIGNATURES and (is_plain or name == "__call__")


def _calls(graph: Contents, node: Node) -> dict[str, Call]:
    """Each way to call a function, by its text."""
    return {call_text(*call): call for call in calls_of(node, graph.concrete_functions)}


def _function_changes(old: dict[str, Call], new: dict[str, Call], place: str) -> Iterator[Change]:
    # Traces tend to keep their order, so each search starts where the last one ended.
    candidates, used = deque(new), set()

    def covering(call: Call) -> str | None:
        for _ in range(len(candidates)):
            if not any(change.is_breaking for change in _call_changes(call, new[candidates[0]], place)):
                return candidates[0]
            candidates.rotate(-1)
        return None

    for text, call in old.items():
        successor = text if text in new else candidates[0] if len(old) == len(new) == 1 else covering(call)
        if successor is None:
            yield Change(True, place, f"no longer has a trace for {text}")
        else:
            used.add(successor)
            yield from _call_changes(call, new[successor], place)
    yield from (Change(False, place, f"has a new trace for {text}") for text in new if text not in used)


def _call_changes(old: Call, new: Call, place: str) -> Iterator[Change]:
    before, after = (
        {keyword_for(one.name): (at, one) for at, one in enumerate(call.parameters)} for call in (old, new)
    )
    for name, (position, one) in before.items():
        inner = f"{place}, argument {one.name!r}"
        if name not in after:
            yield Change(True, inner, "removed")
            continue
        now, other = after[name]
        if other.passing not in ("either", one.passing) or (one.passing != "keyword" and position != now):
            yield Change(True, inner, "is no longer passed in the same way")
        if one.is_optional and not other.is_optional:
            yield Change(True, inner, "no longer has a default")
        yield from compare(one.value, other.value, "input", inner)
    for name, (_, other) in after.items():
        if name not in before:
            message = "added" + ", with a default" * other.is_optional
            yield Change(not other.is_optional, f"{place}, argument {other.name!r}", message)
    yield from compare(old.outputs, new.outputs, "output", f"{place}, result")
