"""What can be told about a GraphDef's tensors without TensorFlow."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

from tftypes._tf_graphs.frozen import FrozenGraph, node_name
from tftypes.lite._flags.ports import Port, port_of, tensor_name

REQUIRED_PLACEHOLDERS = ("Placeholder", "PlaceholderV2")
PLACEHOLDERS = (*REQUIRED_PLACEHOLDERS, "PlaceholderWithDefault")
FAKE_QUANT = ("FakeQuantWithMinMax", "QuantizeAndDequantize")
VARIABLES = ("Variable", "VariableV2", "VarHandleOp")

_STATE_CHANGES = ("Assign", "ResourceApply", "ResourceScatter", "ResourceStridedSliceAssign", "LookupTable")
_ONE_OUTPUT = (*PLACEHOLDERS, "Const", "Identity", "Conv2D", "MatMul", "BiasAdd", "Relu", "Reshape", "Softmax")
_GIVE_FLOATS = ("FakeQuantWithMinMax", "FusedBatchNorm", "ResizeBilinear", "Conv2DBackpropInput")


class Graph(FrozenGraph):
    """Adds the questions that converting asks of a graph."""

    @cached_property
    def ops(self) -> set[str]:
        """Every kind of op, those inside functions included."""
        inner = (node.op for function in self.message.library.function for node in function.node_def)
        return {node.op for node in self.message.node}.union(inner)

    @cached_property
    def consumers(self) -> dict[str, list[Any]]:
        found = defaultdict(list)
        for node in self.message.node:
            for name in self.data_inputs(node):
                found[name].append(node)
        return dict(found)

    @cached_property
    def has_calls(self) -> bool:
        """Whether some nodes are hidden inside functions, and get their names only when those are inlined."""
        return any(node.op.endswith("PartitionedCall") for node in self.message.node)

    def has_op(self, prefixes: str | tuple[str, ...]) -> bool:
        return any(op.startswith(prefixes) for op in self.ops)

    def stateful_ops(self) -> list[str]:
        return sorted(op for op in self.ops if op.startswith(_STATE_CHANGES))

    def data_inputs(self, node: Any) -> list[str]:
        return [tensor_name(name) for name in node.input if not name.startswith("^")]

    def __contains__(self, tensor: str) -> bool:
        node, index = self._find(tensor)
        if node is None or node.op == "NoOp" or tensor.endswith(":"):
            return False
        count = self._output_count(node)
        return count is None or index < count

    def port(self, key: str, tensor: str) -> Port:
        port = port_of(key, self.spec(tensor))
        return port._replace(dtype="float32") if self.nodes[node_name(tensor)].op.startswith(_GIVE_FLOATS) else port

    def dtype(self, tensor: str) -> str | None:
        return self.port(tensor, tensor).dtype

    def needed(self, outputs: Iterable[str], fed: Collection[str], *, control: bool) -> set[str]:
        """The nodes that must run to give the outputs, when the `fed` tensors are supplied."""
        seen: set[str] = set()
        waiting = list(outputs)
        while waiting:
            tensor = waiting.pop()
            name = node_name(tensor)
            if tensor_name(tensor.removeprefix("^")) not in fed and name not in seen and name in self.nodes:
                seen.add(name)
                waiting += [edge for edge in self.nodes[name].input if control or not edge.startswith("^")]
        return seen

    def downstream(self, tensors: Iterable[str]) -> set[str]:
        """The nodes whose values depend on these tensors."""
        readers: defaultdict[str, list[Any]] = defaultdict(list)
        for tensor, nodes in self.consumers.items():
            readers[node_name(tensor)] += nodes
        seen: set[str] = set()
        waiting = [node for tensor in tensors for node in self.consumers.get(tensor, ())]
        while waiting:
            name = waiting.pop().name
            if name not in seen:
                seen.add(name)
                waiting += readers[name]
        return seen

    def _output_count(self, node: Any) -> int | None:
        if node.op in _ONE_OUTPUT:
            return 1
        if "Tout" in node.attr:
            return len(node.attr["Tout"].list.type)
        return node.attr["num_split"].i if "num_split" in node.attr else None
