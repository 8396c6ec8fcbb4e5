"""TensorFlow Lite models, through the reader that is generated from their schema. LiteRT's runtime is not loaded."""

import math
import mmap
import struct
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tftypes._formats.locations import Local, Location
from tftypes._formats.model_file import ONLY, Interface, ModelFile, Port, Quantization, Step, parsing
from tftypes._formats.tensors import Extent, Stored, Tensors, bytes_for
from tftypes._formats.tflite_schema import DTYPES, indices, integers, operator_name, schema, text
from tftypes._slices.outlines import Outline
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._text import quoted
from tftypes._types.dtype_table import ConcreteDType, concrete
from tftypes._types.errors import FormatError
from tftypes._weights.coverage import Coverage
from tftypes._weights.errors import UnsupportedError
from tftypes._weights.soundness import checked_values
from tftypes._weights.work import Progress


class LiteFile(ModelFile):
    kind, noun = "tflite", "TensorFlow Lite model"
    suffixes = (".tflite",)
    has_public_weights = False

    def __init__(self, location: Location) -> None:
        super().__init__(location)
        if location.read(4, 4) != b"TFL3":
            raise FormatError(f"{location} is cut short or damaged, or is not a .tflite model")
        content = _content(location)
        self._base = np.frombuffer(content, np.uint8).ctypes.data
        try:
            self._model = schema.ModelT.InitFromPackedBuf(content, 0)
        except (struct.error, ValueError, TypeError, IndexError, OverflowError):
            raise FormatError(
                f"{location} is cut short or damaged: it points past its {len(content):,} bytes"
            ) from None
        self._graphs = self._model.subgraphs or []
        with parsing(location):
            if fault := next(self._bad_references(), None):
                raise FormatError(f"{location} is damaged: {fault}")

    @property
    def is_program(self) -> bool:
        return True

    @cached_property
    def interfaces(self) -> Mapping[str, Interface]:
        found = {}
        for signature in self._model.signatureDefs or ():
            tensors = self._graphs[signature.subgraphIndex].tensors
            inputs, outputs = (
                {text(entry.name): self._port(tensors[entry.tensorIndex]) for entry in entries or ()}
                for entries in (signature.inputs, signature.outputs)
            )
            found[text(signature.signatureKey)] = Interface(inputs, outputs)
        if found:
            return found
        main = self._graphs[0]
        inputs, outputs = (
            {text(main.tensors[at].name): self._port(main.tensors[at]) for at in indices(ends)}
            for ends in (main.inputs, main.outputs)
        )
        return {ONLY: Interface(inputs, outputs, takes_by_position=True, gives_by_position=True)}

    @cached_property
    def weights(self) -> Tensors:
        """The constants, as they are stored. A sparse one, or one of strings, is given as its bytes."""
        stored: dict[str, Stored] = {name: extent for name, (extent, _) in self._constants.items()}
        description = text(self._model.description)
        return Tensors([self.location], stored, {"description": description} if description else {})

    @cached_property
    def _constants(self) -> dict[str, tuple[Extent, set[str]]]:
        """Each with the operations that use it."""
        found: dict[str, tuple[Extent, set[str]]] = {}
        for number, graph in enumerate(self._graphs):
            readers = defaultdict(set)
            for operator in graph.operators or ():
                for at in indices(operator.inputs):
                    readers[at].add(operator_name(self._model, operator))
            for at, tensor in enumerate(graph.tensors or ()):
                if extent := self._extent(tensor):
                    name = text(tensor.name)
                    found[f"{name}#{number}.{at}" if name in found or not name else name] = extent, readers[at]
        return found

    @cached_property
    def steps(self) -> Sequence[Step]:
        steps: list[Step] = []
        for graph in self._graphs:
            makers = {}
            for at in indices(graph.inputs):
                makers[at] = len(steps)
                steps.append(Step(text(graph.tensors[at].name), "input", (), {}))
            for operator in graph.operators or ():
                inputs, outputs = indices(operator.inputs), indices(operator.outputs)
                options = {"custom": operator.customOptions}
                for table in filter(None, (operator.builtinOptions, operator.builtinOptions2)):
                    options |= vars(table)
                settings = {key: str(np.asarray(value).tolist()) for key, value in options.items()}
                scales = [_quantization(graph.tensors[at]) for at in inputs + outputs]
                constants = [graph.tensors[at] for at in inputs if at not in makers]
                settings["constants"] = ", ".join(text(tensor.name) for tensor in constants)
                settings["quantisation"] = "; ".join(str(one) for one in scales if one) or "none"
                name = "".join(text(graph.tensors[at].name) for at in outputs[:1])
                sources = tuple(makers[at] for at in inputs if at in makers)
                makers |= dict.fromkeys(outputs, len(steps))
                steps.append(Step(name, operator_name(self._model, operator), sources, settings))
        return steps

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"operations": sum(len(graph.operators or ()) for graph in self._graphs)}

    def check_structure(self, progress: Progress | None = None) -> Coverage:
        _ = self.interfaces, self.weights
        note = "checked the graph's wiring, and that the data is all there and can be read"
        return Coverage(unchecked=[self.location.name], notes=[note])

    def check_values(self, progress: Progress | None = None, skip: Collection[str] = ()) -> Coverage:
        found = checked_values(self.weights, progress=progress, skip=skip, readers=lambda key: self._constants[key][1])
        for tensor in (tensor for graph in self._graphs for tensor in graph.tensors or ()):
            if (quantization := _quantization(tensor)) and any(map(math.isnan, quantization.scales)):
                found.problems.append(f"tensor {quoted(text(tensor.name))} has NaN for a scale")
        return found

    def _bad_references(self) -> Iterator[str]:
        model, graphs = self._model, self._graphs
        if not graphs:
            yield "it has no graph"
        for graph in graphs:
            used = [*indices(graph.inputs), *indices(graph.outputs)]
            for operator in graph.operators or ():
                used += [*indices(operator.inputs), *indices(operator.outputs)]
                if operator.opcodeIndex >= len(model.operatorCodes or ()):
                    yield f"it has no operator {operator.opcodeIndex}"
            yield from (f"a graph has no tensor {at}" for at in used if not 0 <= at < len(graph.tensors or ()))
            for tensor in graph.tensors or ():
                if tensor.buffer and tensor.buffer >= len(model.buffers or ()):
                    yield f"tensor {quoted(text(tensor.name))} has no buffer"
        for one in model.signatureDefs or ():
            count = len(graphs[one.subgraphIndex].tensors or ()) if one.subgraphIndex < len(graphs) else -1
            if max((entry.tensorIndex for entry in (*(one.inputs or ()), *(one.outputs or ()))), default=-1) >= count:
                yield f"the signature {quoted(text(one.signatureKey))} names a tensor that is not there"

    def _extent(self, tensor: Any) -> Extent | None:
        if not tensor.buffer:
            return None
        buffer = self._model.buffers[tensor.buffer]
        if buffer.data is not None and len(buffer.data):
            offset, size = buffer.data.ctypes.data - self._base, len(buffer.data)
        elif buffer.offset > 1 and buffer.size:  # A model over 2 GB keeps its data after the flatbuffer.
            offset, size = buffer.offset, buffer.size
        else:
            return None
        outline = Outline(tuple(integers(tensor.shape)), self._dtype(tensor))
        if tensor.sparsity is not None or not outline.dtype.itemsize:
            outline = Outline((size,), concrete("uint8"))
        if size < bytes_for(outline):
            raise FormatError(f"{self.path}: tensor {quoted(text(tensor.name))}: {size:,} bytes cannot be {outline}")
        return Extent(outline, self.location, offset)

    def _port(self, tensor: Any) -> Port:
        sizes = integers(tensor.shapeSignature) or integers(tensor.shape)
        shape = [size if size >= 0 else None for size in sizes] if sizes or tensor.hasRank else None
        return Port(TensorSpec(shape, self._dtype(tensor)), _quantization(tensor))

    def _dtype(self, tensor: Any) -> ConcreteDType:
        if tensor.type not in DTYPES:
            raise UnsupportedError(f"{self.path} has the dtype {tensor.type}: it is damaged, or newer than LiteRT")
        return concrete(DTYPES[tensor.type], 1)


def _content(location: Location) -> Any:
    """Its tables are spread all over it. Mapped, only their pages are read."""
    if not isinstance(location, Local):
        return location.read(0, location.size)
    with location.path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _quantization(tensor: Any) -> Quantization | None:
    found = tensor.quantization
    if found is None or found.scale is None or not len(found.scale):
        return None
    return Quantization(tuple(map(float, found.scale)), tuple(integers(found.zeroPoint)), found.quantizedDimension)
