"""A frozen graph, and a guess at its inputs and outputs, which the format does not record."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from tftypes._files.paths import StrPath
from tftypes._schema.dtypes import dtype_from_number
from tftypes._specs.shape import TensorShape
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._text import quoted
from tftypes._tf_graphs.files import locate, parse, parse_file
from tftypes._tf_graphs.tensors import decode_shape
from tftypes._types.dtype_table import ConcreteDType, concrete
from tftypes._types.errors import FormatError
from tftypes._weights.errors import UnsupportedError


def _ops(names: str) -> frozenset[str]:
    return frozenset(names.split())


_PLACEHOLDERS = _ops("Placeholder PlaceholderV2")
_NEVER_OUTPUTS = _PLACEHOLDERS | _ops(
    "Const NoOp Assert PlaceholderWithDefault Variable VariableV2 VarHandleOp VarIsInitializedOp IsVariableInitialized"
    " Assign AssignVariableOp Save SaveV2 Restore RestoreV2 MergeV2Checkpoints HashTableV2 InitializeTableV2"
    " InitializeTableFromTextFileV2 LookupTableImportV2"
)
_KEEP_SHAPE = _ops(
    "Identity StopGradient Cast Relu Relu6 LeakyRelu Elu Selu Softmax LogSoftmax Sigmoid Tanh Softplus Exp Log Neg Abs"
    " Sqrt Rsqrt Square Floor Ceil Round"
)
_KEEP_DTYPE = _KEEP_SHAPE | _ops(
    "Add AddV2 AddN Sub Mul RealDiv Pow Maximum Minimum BiasAdd MatMul BatchMatMul BatchMatMulV2 Einsum Conv2D Conv3D"
    " DepthwiseConv2dNative MaxPool AvgPool Mean Sum Max Min Prod Reshape Squeeze ExpandDims Transpose ConcatV2 Pack"
    " Unpack Split SplitV Slice StridedSlice Tile Pad Select SelectV2"
)
_GIVE_BOOL = _ops("Equal NotEqual Less LessEqual Greater GreaterEqual LogicalAnd LogicalOr LogicalNot All Any IsNan")
_DTYPE_ATTRIBUTES = {
    "Cast": "DstT", "ArgMax": "output_type", "ArgMin": "output_type", "Shape": "out_type", "GatherV2": "Tparams",
    **dict.fromkeys(["Const", "PlaceholderWithDefault", "ReadVariableOp", *_PLACEHOLDERS], "dtype"),
}  # fmt: skip
# So that many outputs at the end of one long chain take linear time.
_MAX_FOLLOWED_OPS = 32
# Until this version, a placeholder's empty shape meant an unknown one.
_FIRST_VERSION_WITH_SCALAR_PLACEHOLDERS = 22


class FrozenGraph:
    """A parsed GraphDef. A spec's dtype is None, or its shape unknown, where the file alone does not tell."""

    def __init__(self, message: Any) -> None:
        self.message = message

    @cached_property
    def nodes(self) -> Mapping[str, Any]:
        """Each NodeDef, by name."""
        return {node.name: node for node in self.message.node}

    @cached_property
    def inputs(self) -> dict[str, TensorSpec]:
        """The placeholders that have no default, by the node's name."""
        return {name: self.spec(name) for name, node in self.nodes.items() if node.op in _PLACEHOLDERS}

    @cached_property
    def outputs(self) -> dict[str, TensorSpec]:
        """The computed nodes that no other uses, by name."""
        used = {node_name(tensor) for node in self.nodes.values() for tensor in node.input}
        unused = (name for name, node in self.nodes.items() if name not in used and node.op not in _NEVER_OUTPUTS)
        return {name: self.spec(name) for name in unused}

    def spec(self, tensor: str) -> TensorSpec:
        """What is known of `node` or `node:output`."""
        node, output = self._find(tensor)
        if node is None:
            raise FormatError(f"the graph has no tensor {tensor!r}")
        return TensorSpec(self._shape(node, output), _dtype(node), tensor)

    def faults(self) -> list[str]:
        """One line for each name that is used twice, and for each input that is not in the graph."""
        seen: set[str] = set()
        found = []
        for node in self.message.node:
            if node.name in seen:
                found.append(f"two nodes of the graph are called {node.name!r}")
            seen.add(node.name)
            missing = (tensor for tensor in node.input if node_name(tensor) not in self.nodes)
            found += [f"the node {quoted(node.name)} takes {tensor!r}, which is not in the graph" for tensor in missing]
        return found

    def _find(self, tensor: str) -> tuple[Any, int]:
        name, _, output = tensor.partition(":")
        is_number = output.isascii() and output.isdigit() and len(output) < 10
        return self.nodes.get(name) if is_number or not output else None, int(output) if is_number else 0

    def _shape(self, node: Any, output: int) -> TensorShape:
        for _ in range(_MAX_FOLLOWED_OPS):
            if node is None:
                break
            if (node.op in _PLACEHOLDERS or node.op == "PlaceholderWithDefault") and "shape" in node.attr:
                shape = decode_shape(node.attr["shape"].shape)
                is_old = node.op == "Placeholder" and self._producer < _FIRST_VERSION_WITH_SCALAR_PLACEHOLDERS
                return TensorShape(None) if is_old and shape.rank == 0 else shape
            if "_output_shapes" in node.attr and output < len(shapes := node.attr["_output_shapes"].list.shape):
                return decode_shape(shapes[output])
            if node.op == "Const" and "value" in node.attr:
                return decode_shape(node.attr["value"].tensor.tensor_shape)
            if node.op not in _KEEP_SHAPE or not node.input:
                break
            node, output = self._find(node.input[0])
        return TensorShape(None)

    @property
    def _producer(self) -> int:
        return int(self.message.versions.producer)


def read_graph(source: StrPath | bytes) -> FrozenGraph:
    """Read a GraphDef, binary or text, from a file or from its content."""
    parsed = parse(source) if isinstance(source, bytes) else parse_file(locate(source))
    if parsed.kind != "GraphDef":
        raise UnsupportedError(f"{'this' if isinstance(source, bytes) else source} is a SavedModel, not a frozen graph")
    return FrozenGraph(parsed.message)


def node_name(tensor: str) -> str:
    """The node in `node`, `node:1` or `^node`."""
    return tensor.removeprefix("^").partition(":")[0]


def _dtype(node: Any) -> ConcreteDType | None:
    if node.op in _GIVE_BOOL:
        return concrete("bool")
    attribute = _DTYPE_ATTRIBUTES.get(node.op, "T" if node.op in _KEEP_DTYPE else "")
    # Looking up an absent key would add it to the message.
    return dtype_from_number(node.attr[attribute].type) if attribute and attribute in node.attr else None
