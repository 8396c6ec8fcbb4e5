"""Checking that each name in a graph's functions, and each function that is called, exists."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from tftypes._text import quoted

# An attribute may name one of TensorFlow's own operations in place of a function, and those are not in the file.
_BUILT_IN = re.compile(r"(?:_?[A-Z][A-Za-z0-9>]*)?")
# A node's operation may be a function too. Only these are surely not TensorFlow's own.
_TRACED = ("__inference_", "__forward_", "__backward_")


def functions_in(graph_def: Any) -> dict[str, Any]:
    """Each FunctionDef, by name."""
    return {function.signature.name: function for function in graph_def.library.function}


def library_problems(graph_def: Any, operations: Iterable[Any]) -> Iterator[str]:
    """`operations` has the OpDefs that the file lists, which tell what their outputs are called."""
    functions = functions_in(graph_def)
    definitions = [*operations, *(function.signature for function in functions.values())]
    outputs = {one.name: {output.name for output in one.output_arg} for one in definitions}
    yield from _missing_functions(graph_def.node, functions)
    for name, function in functions.items():
        for line in *_missing_functions(function.node_def, functions), *_missing_names(function, outputs):
            yield f"the function {quoted(name)}: {line}"


def called_by(node: Any) -> Iterator[str]:
    """The functions that a node surely needs. An attribute that starts with an underscore is only a hint."""
    if node.op.startswith(_TRACED):
        yield node.op
    attributes = node.attr
    for key in sorted(attributes):
        if not key.startswith("_") and (kind := attributes[key].WhichOneof("value")) in ("func", "list"):
            named = [attributes[key].func] if kind == "func" else attributes[key].list.func
            yield from (one.name for one in named if not _BUILT_IN.fullmatch(one.name))


def _missing_functions(nodes: Iterable[Any], functions: Collection[str]) -> Iterator[str]:
    for node in nodes:
        for name in called_by(node):
            if name not in functions:
                yield f"the node {quoted(node.name)} calls {quoted(name)}, which is not among the graph's functions"


def _missing_names(function: Any, outputs: Mapping[str, Collection[str]]) -> Iterator[str]:
    signature = function.signature
    arguments = {argument.name for argument in signature.input_arg}
    operations: dict[str, str] = {}
    for node in function.node_def:
        if node.name in operations:
            yield f"two nodes are called {quoted(node.name)}"
        operations[node.name] = node.op

    def exists(tensor: str) -> bool:
        """In a function, a tensor is `argument`, `node:output` or `node:output:0`, and `^node` orders alone."""
        name, _, rest = tensor.removeprefix("^").partition(":")
        if name in arguments or name not in operations:
            return name in arguments
        output, known = rest.partition(":")[0], outputs.get(operations[name])
        return known is None or not output or output.isdigit() or output in known

    for node in function.node_def:
        for tensor in node.input:
            if not exists(tensor):
                yield f"the node {quoted(node.name)} takes {quoted(tensor)}, which is not in the function"
    for noun, names, sources in (
        ("result", [output.name for output in signature.output_arg], function.ret),
        ("control result", signature.control_output, function.control_ret),
    ):
        for name in dict.fromkeys(names):
            if name not in sources:
                yield f"nothing gives its {noun} {quoted(name)}"
            elif not exists(sources[name]):
                yield f"its {noun} {quoted(name)} is {quoted(sources[name])}, which is not in the function"
