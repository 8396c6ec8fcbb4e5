"""Changes in graphs, signatures and assets."""

import filecmp
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tftypes._formats.diff.structures import Role, compare, state_changes
from tftypes._formats.model_file import Change
from tftypes._formats.tensorflow.diff.bodies import VARIABLE_OPS
from tftypes._formats.tensorflow.diff.code import code_changes, frozen_code_changes
from tftypes._formats.tensorflow.diff.objects import object_changes
from tftypes._objects.graph.contents import Contents
from tftypes._objects.graph.nodes import UserObjectNode
from tftypes._schema.dtypes import dtype_from_number
from tftypes._specs.tensor_spec import VariableSpec
from tftypes._tf_graphs.assets import asset_names
from tftypes._tf_graphs.frozen import FrozenGraph
from tftypes._tf_graphs.meta_graph import MetaGraph, tags_text
from tftypes._tf_graphs.tensors import decode_shape


def model_changes(old: Sequence[MetaGraph], new: Sequence[MetaGraph], *, interfaces_only: bool) -> list[Change]:
    """Each side is the graphs of one file. Interfaces need no other file."""
    before, after = ({tags_text(model.tags): model for model in side} for side in (old, new))
    changes = [Change(True, f"graph {tags!r}", "removed") for tags in before if tags not in after]
    changes += [Change(False, f"graph {tags!r}", "added") for tags in after if tags not in before]
    for tags in (tags for tags in before if tags in after):
        label = f"graph {tags!r}, " if len(before) + len(after) > 2 else ""
        found = list(_interface_changes(before[tags], after[tags]))
        if not interfaces_only:
            found += [
                *_content_changes(before[tags], after[tags]),
                *code_changes(before[tags], after[tags], bool(found)),
            ]
        changes += [change._replace(place=label + change.place) for change in found]
    return changes


def frozen_changes(old: FrozenGraph, new: FrozenGraph, *, interfaces_only: bool) -> list[Change]:
    """An old output counts as kept if the new graph has it anywhere, since any node can be fetched."""
    kept = {name: new.spec(name) for name in old.outputs if name in new.nodes}
    changes = [
        *_port_changes("input", old.inputs, new.inputs),
        *_port_changes("output", old.outputs, kept | new.outputs),
    ]
    return changes if interfaces_only else changes + frozen_code_changes(old, new, bool(changes))


def _interface_changes(old: MetaGraph, new: MetaGraph) -> Iterator[Change]:
    for name, signature in old.signatures.items():
        place = f"signature {name!r}"
        if name not in new.signatures:
            yield Change(True, place, "removed")
            continue
        defaults = set(new.definitions[name].defaults)
        for lost in sorted((set(old.definitions[name].defaults) - defaults) & new.signatures[name].inputs.keys()):
            yield Change(True, f"{place}, input {lost!r}", "no longer has a default")
        yield from _port_changes("input", signature.inputs, new.signatures[name].inputs, f"{place}, ", defaults)
        yield from _port_changes("output", signature.outputs, new.signatures[name].outputs, f"{place}, ")
    yield from (Change(False, f"signature {name!r}", "added") for name in new.signatures if name not in old.signatures)
    if old.object_graph is not None:
        graphs = old.object_graph, new.object_graph or Contents([UserObjectNode()], {}, {}, (), {}, {})
        yield from object_changes(*graphs, old.constants(), new.constants())
    else:
        yield from _tf1_variable_changes(old, new)


def _content_changes(old: MetaGraph, new: MetaGraph) -> Iterator[Change]:
    stored = old.store.exists, new.store.exists
    if not all(stored) and (any(stored) or old.object_graph is not None):
        yield Change(False, "values", "not compared, since a checkpoint is missing")
    if asset_names(old.proto) != asset_names(new.proto) or not all(map(_is_same_file, old.assets, new.assets)):
        yield Change(False, "assets", "changed")


def _tf1_variable_changes(old: MetaGraph, new: MetaGraph) -> Iterator[Change]:
    """A caller can fetch or feed any of them by its name."""
    before, after = _tf1_variables(old), _tf1_variables(new)
    for name, spec in before.items():
        place = f"variable {name!r}"
        is_public = not any(part.startswith("_") for part in name.split("/"))
        if name in after:
            yield from state_changes(spec, after[name], place, is_public)
        else:
            yield Change(is_public, place, "removed")
    yield from (Change(False, f"variable {name!r}", "added") for name in after if name not in before)


def _tf1_variables(model: MetaGraph) -> dict[str, VariableSpec]:
    return {
        node.name: VariableSpec(decode_shape(node.attr["shape"].shape), dtype_from_number(node.attr["dtype"].type))
        for node in model.proto.graph_def.node
        if node.op in VARIABLE_OPS and "shape" in node.attr and "dtype" in node.attr
    }


def _port_changes(
    role: Role, old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "", optional: Collection[str] = ()
) -> Iterator[Change]:
    for name, spec in old.items():
        place = f"{prefix}{role} {name!r}"
        yield from compare(spec, new[name], role, place) if name in new else [Change(True, place, "removed")]
    for name in (name for name in new if name not in old):
        breaks = role == "input" and name not in optional
        yield Change(breaks, f"{prefix}{role} {name!r}", "added" + ", with a default" * (name in optional))


def _is_same_file(one: Path, other: Path) -> bool:
    return (
        filecmp.cmp(one, other, shallow=False) if one.is_file() and other.is_file() else one.exists() == other.exists()
    )
