"""A .tflite model, opened for reading and editing through LiteRT's schema."""

import copy
import importlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from tftypes._formats.tflite_schema import DTYPES, indices, integers, operator_name, schema, text
from tftypes._runtime.litert import IDENTIFIER
from tftypes.lite._flags.enums import EIGHT_BIT, QUANTIZED_TYPES
from tftypes.lite._flags.quantization import Quantization


class Flatbuffer:
    """`graph` is the main graph. `inputs` and `outputs` are its tensors, in order."""

    def __init__(self, content: bytes) -> None:
        self.model = schema.ModelT.InitFromPackedBuf(content, 0)
        signatures = self.model.signatureDefs or ()
        self._main = signatures[0].subgraphIndex if signatures else 0
        self.graph = self.model.subgraphs[self._main]
        for graph in self.model.subgraphs:
            graph.inputs, graph.outputs = indices(graph.inputs), indices(graph.outputs)
            graph.operators, graph.tensors = graph.operators or [], graph.tensors or []

    def to_bytes(self) -> bytes:
        builder = importlib.import_module("flatbuffers").Builder(1024)
        builder.Finish(self.model.Pack(builder), file_identifier=IDENTIFIER)
        return bytes(builder.Output())

    @property
    def inputs(self) -> list[Any]:
        return [self.graph.tensors[index] for index in self.graph.inputs]

    @property
    def outputs(self) -> list[Any]:
        return [self.graph.tensors[index] for index in self.graph.outputs]

    def tensors(self) -> list[Any]:
        return [tensor for graph in self.model.subgraphs for tensor in graph.tensors]

    def operator_names(self) -> list[str]:
        return [self.name_of(operator) for graph in self.model.subgraphs for operator in graph.operators]

    def custom_names(self) -> list[str]:
        return sorted({text(code.customCode) for code in self.model.operatorCodes or () if code.customCode})

    def name_of(self, operator: Any) -> str:
        return operator_name(self.model, operator)

    def is_constant(self, tensor: Any) -> bool:
        data = self.model.buffers[tensor.buffer].data
        return data is not None and len(data) > 0

    def order_by_signature(self, input_keys: Sequence[str], output_keys: Sequence[str]) -> None:
        (signature,) = self.model.signatureDefs
        inputs, outputs = (
            {text(entry.name): entry.tensorIndex for entry in entries or ()}
            for entries in (signature.inputs, signature.outputs)
        )
        self.graph.inputs = [inputs[key] for key in input_keys]
        self.graph.outputs = [outputs[key] for key in output_keys]

    def sign(self, key: str, input_names: Sequence[str], output_names: Sequence[str]) -> None:
        """Give the inputs and outputs these names, both as tensors and in a signature."""
        signature = schema.SignatureDefT()
        signature.signatureKey, signature.subgraphIndex = key, self._main
        signature.outputs = self._named(output_names, self.graph.outputs)
        signature.inputs = self._named(input_names, self.graph.inputs)
        self.model.signatureDefs = [signature]

    def quantization_of_input(self, position: int) -> Quantization:
        tensor = self.inputs[position]
        scale, zero_point = scale_of(tensor) or (1.0, 0)
        return Quantization.from_scale(scale, zero_point, QUANTIZED_TYPES.get(type_name(tensor), EIGHT_BIT[0]))

    def retype_input(self, position: int, quantization: Quantization) -> None:
        """Take the input in another type, and convert it in a new first operator."""
        inner_index = self.graph.inputs[position]
        inner = self.graph.tensors[inner_index]
        outer = copy.copy(inner)
        outer.type = getattr(schema.TensorType, quantization.data_type.name.removeprefix("QUANTIZED_"))
        outer.quantization = schema.QuantizationParametersT()
        outer.quantization.scale = np.array([quantization.scale], np.float32)
        outer.quantization.zeroPoint = np.array([quantization.zero_point], np.int64)
        outer.buffer = 0
        inner.name = f"{text(inner.name)}/converted"
        self.graph.inputs[position] = len(self.graph.tensors)
        self.graph.tensors.append(outer)

        code = schema.OperatorCodeT()
        is_float = type_name(inner) == "float32"
        code.builtinCode = getattr(schema.BuiltinOperator, "DEQUANTIZE" if is_float else "QUANTIZE")
        code.deprecatedBuiltinCode = code.builtinCode
        code.version = 2 if is_float and type_name(outer) == "int8" else 1
        self.model.operatorCodes = [*(self.model.operatorCodes or ()), code]
        operator = schema.OperatorT()
        operator.opcodeIndex = len(self.model.operatorCodes) - 1
        operator.inputs, operator.outputs = [self.graph.inputs[position]], [inner_index]
        self.graph.operators.insert(0, operator)

    def _named(self, names: Sequence[str], positions: Sequence[int]) -> list[Any]:
        entries = []
        for name, index in zip(names, positions, strict=True):
            entry = schema.TensorMapT()
            entry.name, entry.tensorIndex = name, index
            self.graph.tensors[index].name = name
            entries.append(entry)
        return entries


def type_name(tensor: Any) -> str:
    return DTYPES.get(tensor.type, f"type {tensor.type}")


def shape_of(tensor: Any) -> tuple[int, ...]:
    return tuple(integers(tensor.shapeSignature) or integers(tensor.shape))


def scale_of(tensor: Any) -> tuple[float, int] | None:
    """The scale and zero point of a tensor that has one of each."""
    found = tensor.quantization
    if found is None or found.scale is None or not len(found.scale) == len(integers(found.zeroPoint)) == 1:
        return None
    return float(found.scale[0]), int(found.zeroPoint[0])
