"""Draws a .tflite model in Graphviz's language: tensors are ovals, operators boxes, and constants grey."""

from tftypes._formats.tflite_schema import indices, text
from tftypes._text import dot_label
from tftypes.lite._running.flatbuffer import Flatbuffer, scale_of, shape_of, type_name
from tftypes.lite._wording import shape_text


def draw(model: Flatbuffer) -> bytes:
    lines = ["digraph model {"]
    for number, graph in enumerate(model.model.subgraphs):
        lines += [f"  subgraph cluster_{number} {{", f"    label={dot_label(text(graph.name))};"]
        for index, tensor in enumerate(graph.tensors):
            facts = [text(tensor.name), type_name(tensor) + shape_text(shape_of(tensor))]
            if scale := scale_of(tensor):
                facts.append(f"scale {scale[0]:.6g}, zero point {scale[1]}")
            style = ", color=gray, fontcolor=gray" if model.is_constant(tensor) else ""
            style += ", style=bold" if index in (*graph.inputs, *graph.outputs) else ""
            lines.append(f"    t{number}_{index} [label={dot_label(*facts)}{style}];")
        for position, operator in enumerate(graph.operators):
            node = f"op{number}_{position}"
            lines.append(f"    {node} [shape=box, label={dot_label(model.name_of(operator))}];")
            lines += [f"    t{number}_{index} -> {node};" for index in indices(operator.inputs)]
            lines += [f"    {node} -> t{number}_{index};" for index in indices(operator.outputs)]
        lines.append("  }")
    return "\n".join([*lines, "}", ""]).encode()
