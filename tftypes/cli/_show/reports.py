"""Printing what `ModelFile.describe` gives, for each kind of file."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tftypes._formats.model_file import Quantization
from tftypes._renames import numbered
from tftypes._sizes import shape_text
from tftypes._slices.boxes import box_text
from tftypes._text import counted, shortened
from tftypes.cli._output import format_bytes, print_line, print_table

# Deeper objects say their depth instead, or a long chain would print a quadratic number of spaces.
_MAX_INDENT = 24

_Row = tuple[object, ...]


def print_report(noun: str, report: dict[str, Any], *, tensors_only: bool = False, with_slices: bool = False) -> None:
    if report["kind"] == "checkpoint":
        _print_checkpoint(report, with_slices)
    elif report["kind"] == "saved_model":
        _print_saved(report)
    elif report["kind"] == "frozen_graph":
        _print_frozen(report)
    else:
        _print_file(noun, report, tensors_only)


def _print_file(noun: str, report: dict[str, Any], tensors_only: bool) -> None:
    print_line(f"{noun} {report['path']}", "bold")
    for key, value in report["metadata"].items():
        print_line(f"{shortened(key)}: {shortened(value)}")
    if not tensors_only:
        _print_signatures(report["signatures"])
    print_line()
    if report.get("objects") and not tensors_only:
        _print_tree("layers", report["objects"])
        print_line()
    elif tensors_only or not report["signatures"]:
        tensors = report["tensors"]
        rows = {
            key: [(one["dtype"], shape_text(one["shape"]), format_bytes(one["bytes"]))] for key, one in tensors.items()
        }
        _print_tensors(tensors, ["dtype", "shape", "size"], rows, right=(3,))
        print_line()
    operations = f", {counted(report['operations'], 'operation')}" if "operations" in report else ""
    print_line(f"{counted(len(report['tensors']), 'tensor')}, {format_bytes(report['bytes'])}{operations}")


def _print_checkpoint(report: dict[str, Any], with_slices: bool) -> None:
    rows: dict[str, list[_Row]] = {}
    for key, tensor in report["tensors"].items():
        rows[key] = [
            (tensor["dtype"], shape_text(tensor["shape"]), len(tensor["slices"]), format_bytes(tensor["bytes"]))
        ]
        for piece in tensor["slices"] if with_slices else ():
            rows[key].append(
                (f"  in shard {piece['shard']}", "", box_text(piece["region"]), "", format_bytes(piece["bytes"]))
            )
    _print_tensors(report["tensors"], ["dtype", "shape", "slices", "size"], rows, right=(3, 4))
    print_line()
    tensors, shards = counted(len(report["tensors"]), "tensor"), counted(report["shards"], "shard")
    print_line(f"{tensors}, {format_bytes(report['bytes'])} in {shards}: {report['prefix']}")
    for problem in report["problems"]:
        print_line(problem, "red")


def _print_tensors(
    tensors: Mapping[str, Any], headings: list[str], rows: Mapping[str, Sequence[_Row]], right: tuple[int, ...]
) -> None:
    """A tensor's first row gets its name, and last its key if that is another. Any further rows are whole."""
    names = {key: one.get("name", key) for key, one in tensors.items()}
    has_keys = any(key != name for key, name in names.items())
    table: list[_Row] = []
    for key in sorted(names, key=lambda key: numbered(names[key])) if has_keys else names:
        first, *rest = rows[key]
        table.append((names[key], *first, *[key if key != names[key] else ""] * has_keys))
        table += [(*row, *[""] * has_keys) for row in rest]
    print_table(["name", *headings, *["stored as"] * has_keys], table, right=right)


def _print_frozen(report: dict[str, Any]) -> None:
    print_line(f"Frozen graph {report['path']}", "bold")
    _print_specs("likely inputs", report["inputs"], "likely outputs", report["outputs"])
    print_line()
    print_line(f"{counted(report['operations'], 'operation')}, {format_bytes(report['bytes']['graph'])}")


def _print_saved(report: dict[str, Any]) -> None:
    print_line(f"SavedModel {report['path']}", "bold")
    for graph in report["graphs"]:
        version = f", written by TensorFlow {graph['tensorflow_version']}" if graph["tensorflow_version"] else ""
        print_line(f"tags: {','.join(graph['tags']) or 'none'}{version}")
        _print_signatures(graph["signatures"])
        if graph["objects"]:
            print_line()
            _print_tree("objects", graph["objects"])
        else:
            variables = [f"{name}: {spec['annotation']}" for name, spec in graph["variables"].items()]
            for heading, lines in ("variables", variables), ("assets", graph["assets"]):
                if lines:
                    print_line()
                    print_line(heading, "bold")
                for line in lines:
                    print_line(f"  {line}")
        print_line()
        variables_text = f"{counted(len(graph['variables']), 'variable')} of {counted(graph['elements'], 'element')}"
        print_line(f"{variables_text}, {counted(graph['operations'], 'operation')}")
    print_line("on disk: " + ", ".join(f"{name} {format_bytes(size)}" for name, size in report["bytes"].items()))
    for problem in report["problems"]:
        print_line(problem, "red")


def _print_signatures(signatures: Mapping[str, Any]) -> None:
    for name, signature in signatures.items():
        print_line()
        print_line(f"signature {name}".rstrip(), "bold")
        _print_specs("inputs", signature["inputs"], "outputs", signature["outputs"])


def _print_specs(first: str, inputs: Mapping[str, Any], second: str, outputs: Mapping[str, Any]) -> None:
    for heading, specs in (first, inputs), (second, outputs):
        print_line(f"  {heading}{'' if specs else ': none'}")
        for name, spec in specs.items():
            print_line(f"    {name}: {spec['annotation']}{_remarks(spec)}")


def _remarks(spec: Mapping[str, Any]) -> str:
    remarks = ", optional" if spec.get("optional") else ""
    return f"{remarks}, {Quantization(**spec['quantization'])}" if spec.get("quantization") else remarks


def _print_tree(heading: str, objects: list[dict[str, Any]]) -> None:
    print_line(heading, "bold")
    for line in _tree(objects):
        print_line(f"  {line}")


def _tree(objects: list[dict[str, Any]]) -> Iterator[str]:
    """Each object stands once, at its shortest path. The signatures are already listed above."""
    homes, order = {0: (-1, "root")}, [0]
    for parent in order:
        for name, child in objects[parent]["children"].items():
            if child not in homes and 0 <= child < len(objects):
                homes[child] = parent, name
                order.append(child)

    def is_named_elsewhere(parent: int, name: str, child: int) -> bool:
        return child in homes and homes[child] != (parent, name) and "name" in objects[child]

    stack = [(-1, "root", 0, 0)]
    while stack:
        parent, name, node_id, depth = stack.pop()
        indent = "  " * min(depth, _MAX_INDENT) + (f"(level {depth}) " if depth > _MAX_INDENT else "")
        own = objects[node_id].get("name") if node_id in homes else None
        start = f"{indent}{_child_text(name, own)}: "
        if node_id not in homes:
            yield f"{start}node {node_id}, which does not exist"
            continue
        node = objects[node_id]
        if homes[node_id] != (parent, name):
            yield f"{start}the same as {node['path']}"
            continue
        items = node["children"].items()
        if items and node["label"] == "list" and all(is_named_elsewhere(node_id, *item) for item in items):
            yield f"{start}list, of {counted(len(items), 'variable')} shown elsewhere"
            continue
        yield start + node["label"] + (f", {counted(len(node['slots']), 'slot variable')}" if node["slots"] else "")
        yield from (f"{indent}  {call}" for call in node["calls"])
        if node["label"] != "signatures":
            stack += [(node_id, key, child, depth + 1) for key, child in reversed(items)]


def _child_text(edge: str, name: str | None) -> str:
    """A weight's name stands for its position in a list, and beside an attribute."""
    if name and (edge.isdigit() or edge == name):
        return name
    text = edge if edge.replace("-", "_").isidentifier() or edge.isdigit() else repr(edge)
    return f"{text} ({name})" if name and not edge.startswith(name) else text
