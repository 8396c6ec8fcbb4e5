"""ONNX models, with their weights inside or in files beside them."""

import hashlib
import importlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, BinaryIO

from google.protobuf.message import DecodeError

from tftypes._extras import require
from tftypes._files.markers import LFS_POINTER, LFS_START
from tftypes._formats.locations import Location
from tftypes._formats.model_file import ONLY, Interface, ModelFile, Port, Step, parsing
from tftypes._formats.onnx.wire import parse_without_data
from tftypes._formats.tensors import Extent, Held, Stored, Tensors, bytes_for
from tftypes._sizes.terms import Named
from tftypes._slices.outlines import Outline
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._text import quoted, shortened
from tftypes._types.dtype_table import ConcreteDType, concrete
from tftypes._types.errors import FormatError
from tftypes._weights.coverage import Coverage
from tftypes._weights.errors import UnsupportedError
from tftypes._weights.soundness import checked_values
from tftypes._weights.work import Progress

require("onnx", "reading an ONNX model")
_onnx: Any = importlib.import_module("onnx")

# Exporters give these to axes that have nothing in common.
_NOT_NAMES = re.compile(r"(?i)none|null|unk|unknown|dyn|dynamic|_+")
_LONGEST_SETTING = 60


class OnnxFile(ModelFile):
    kind, noun = "onnx", "ONNX model"
    suffixes = (".onnx", ".pb")
    has_public_weights = False

    def __init__(self, location: Location) -> None:
        super().__init__(location)
        self.model, self._ranges = read_model(location.stream(), self.path)
        self._companions: dict[str, Location] = {}

    @property
    def is_program(self) -> bool:
        return True

    @cached_property
    def interfaces(self) -> Mapping[str, Interface]:
        return {ONLY: interface_of(self.model, self.path)}

    @cached_property
    def weights(self) -> Tensors:
        """The main graph's initializers. Opening them shows that every file of external data is there, and whole."""
        with parsing(self.path):
            listed = enumerate(self.model.graph.initializer)
            stored = {str(tensor.name): self._stored(tensor, self._ranges.get(at)) for at, tensor in listed}
            for tensor in filter(_is_external, tensors_in(self.model)):
                self._external(tensor).require_inside(tensor.name)
            return Tensors([self.location, *self._companions.values()], stored, self._metadata())

    @cached_property
    def steps(self) -> Sequence[Step]:
        graph = self.model.graph
        given = [one.name for one in graph.input if one.name in self.interfaces[ONLY].inputs]
        steps = [Step(str(name), "input", (), {}) for name in given]
        makers = {name: (at, 0) for at, name in enumerate(given)}
        makers |= {
            name: (at, n) for at, node in enumerate(graph.node, len(steps)) for n, name in enumerate(node.output)
        }
        for node in graph.node:
            settings = {str(attribute.name): _setting(attribute) for attribute in node.attribute}
            settings["inputs"] = str([makers.get(name, name) for name in node.input])
            sources = tuple(makers[name][0] for name in node.input if name in makers)
            steps.append(
                Step(str(node.name or "".join(map(str, node.output[:1]))), str(node.op_type), sources, settings)
            )
        for one in graph.output:
            steps.append(Step(str(one.name), "output", makers.get(one.name, ())[:1], {}))
        return steps + [Step(str(one.name), "function", (), {"body": _digest(one)}) for one in self.model.functions]

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"operations": len(self.model.graph.node)}

    def _listable(self) -> tuple[Tensors, list[str]]:
        """The signature needs no external data."""
        try:
            return self.weights, []
        except FormatError as error:
            return Tensors([self.location], {}, self._metadata()), [str(error)]

    def check_structure(self, progress: Progress | None = None) -> Coverage:
        _ = self.interfaces, self.weights
        problems = [f"{self.path}: {line}" for line in _loose_ends(self.model.graph, set())]
        notes = ["checked the graph's wiring, and that the data is all there and can be read"]
        if not problems and (complaint := self._checkers_complaint()):
            # Runtimes take much that it does not: their own operators, newer versions, and nodes in any order.
            notes.append(f"onnx's checker objects, though a runtime may not: {complaint}")
        return Coverage(unchecked=[one.name for one in self.weights.locations], problems=problems, notes=notes)

    def check_values(self, progress: Progress | None = None, skip: Collection[str] = ()) -> Coverage:
        """Some exporters keep weights in Constant nodes, and a branch or a loop has initializers of its own."""
        graphs = list(_graphs_in(self.model.graph))
        nodes = [node for body in (*graphs, *self.model.functions) for node in body.node]
        inner = {tensor.name: tensor for graph in graphs[1:] for tensor in graph.initializer}
        for node in (node for node in nodes if node.op_type == "Constant" and node.output):
            inner.update((node.output[0], attribute.t) for attribute in node.attribute if attribute.HasField("t"))
        with parsing(self.path):
            others = Tensors([self.location], {str(name): self._stored(one, None) for name, one in inner.items()}, {})

        def readers(name: str) -> set[str]:
            return {str(node.op_type) for node in nodes if name in node.input}

        found = checked_values(self.weights, progress=progress, skip=skip, readers=readers)
        return found + checked_values(others, readers=readers)

    def _checkers_complaint(self) -> str:
        """It sees every tensor as empty, since we have checked their data, and it would open their files."""
        bare = _onnx.ModelProto()
        bare.CopyFrom(self.model)
        for tensor in tensors_in(bare):
            tensor.CopyFrom(_onnx.TensorProto(name=tensor.name, data_type=tensor.data_type, dims=[0]))
        try:
            _onnx.checker.check_model(bare)
        except (_onnx.checker.ValidationError, ValueError) as error:
            return shortened(" ".join(str(error).split()))
        return ""

    def _metadata(self) -> dict[str, str]:
        model = self.model
        opsets = ", ".join(f"{one.domain or 'ai.onnx'} {one.version}" for one in model.opset_import)
        own = {"producer": f"{model.producer_name} {model.producer_version}".strip(), "opsets": opsets}
        return {str(one.key): str(one.value) for one in model.metadata_props} | {k: v for k, v in own.items() if v}

    def _stored(self, tensor: Any, inline: tuple[int, int] | None) -> Stored:
        outline = _outline(tensor, self.path)
        if _is_external(tensor):
            return self._external(tensor)
        if inline is not None:
            return self._extent(tensor, self.location, *inline)
        if outline.dtype.name == "string":
            import numpy as np

            value = np.array(list(tensor.string_data), object).reshape(outline.shape)
            return Held(outline, sum(map(len, tensor.string_data)), value)
        return Held(outline, bytes_for(outline), _onnx.numpy_helper.to_array(tensor))

    def _external(self, tensor: Any) -> Extent:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        name = entries.get("location", "")
        if name not in self._companions:
            file = self.location.beside(name)
            if not file.is_file():
                raise FormatError(f"{file} is missing, and {self.location.name} keeps its weights there")
            if file.read(0, len(LFS_START)) == LFS_START:
                raise FormatError(f"{file} is {LFS_POINTER}")
            self._companions[name] = file
        size = int(entries["length"]) if "length" in entries else None
        return self._extent(tensor, self._companions[name], int(entries.get("offset", 0)), size)

    def _extent(self, tensor: Any, file: Location, offset: int, size: int | None) -> Extent:
        extent = Extent(_outline(tensor, self.path), file, offset)
        if size not in (None, extent.size) or not extent.outline.dtype.itemsize:
            raise FormatError(f"{self.path}: tensor {quoted(tensor.name)}: its bytes cannot be {extent.outline}")
        return extent


def read_model(stream: BinaryIO, label: str) -> tuple[Any, dict[int, tuple[int, int]]]:
    """The ModelProto without the raw data of its initializers, and where that lies."""
    model = _onnx.ModelProto()
    try:
        ranges = parse_without_data(stream, model)
    except (FormatError, DecodeError) as error:
        raise FormatError(f"{label} is truncated or damaged, or is not an ONNX model: {error}") from None
    if not model.HasField("graph") or not (model.opset_import or model.ir_version in (1, 2)):
        part = "list of operator sets" if model.HasField("graph") else "graph"
        raise FormatError(f"{label} is truncated, or is not an ONNX model: it has no {part}")
    return model, ranges


def interface_of(model: Any, label: str) -> Interface:
    """An input that has an initializer is a weight, which older exporters list too."""
    graph = model.graph
    weights = {tensor.name for tensor in graph.initializer} | {one.values.name for one in graph.sparse_initializer}
    with parsing(label):
        inputs = {str(one.name): _port(one, label) for one in graph.input if one.name not in weights}
        return Interface(inputs, {str(one.name): _port(one, label) for one in graph.output})


def has_external_data(model: Any) -> bool:
    return any(map(_is_external, tensors_in(model)))


def tensors_in(message: Any) -> Iterator[Any]:
    """Every TensorProto at any depth: in graphs, attributes and functions."""
    for field, value in message.ListFields():
        if field.message_type is not None and field.message_type.name != "ValueInfoProto":
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from [inner] if field.message_type.name == "TensorProto" else tensors_in(inner)


def _is_external(tensor: Any) -> bool:
    return bool(tensor.data_location == _onnx.TensorProto.EXTERNAL)


def _port(value: Any, label: str) -> Port:
    is_optional = value.type.HasField("optional_type")
    kind = value.type.optional_type.elem_type if is_optional else value.type
    if not kind.HasField("tensor_type"):
        which = kind.WhichOneof("value")
        return Port(which.removesuffix("_type") if which else TensorSpec(None, None), None, is_optional)
    tensor = kind.tensor_type
    shape = list(map(_axis, tensor.shape.dim)) if tensor.HasField("shape") else None
    return Port(TensorSpec(shape, _dtype(tensor.elem_type, label) if tensor.elem_type else None), None, is_optional)


def _axis(dim: Any) -> int | Named | None:
    """A formula such as `past + 1` is left unknown."""
    if dim.HasField("dim_value"):
        return int(dim.dim_value) if dim.dim_value >= 0 else None
    name = str(dim.dim_param)
    return Named(name, name) if name.isidentifier() and not _NOT_NAMES.fullmatch(name) else None


def _outline(tensor: Any, label: str) -> Outline:
    return Outline(tuple(tensor.dims), _dtype(tensor.data_type, label))


def _dtype(number: int, label: str) -> ConcreteDType:
    if number not in _onnx.helper.get_all_tensor_dtypes():
        raise UnsupportedError(f"{label} has the dtype {number}: it is damaged, or newer than the installed onnx")
    native = _onnx.helper.tensor_dtype_to_np_dtype(number)
    return concrete("string") if native.kind == "O" else concrete(native.name, native.itemsize)


def _setting(attribute: Any) -> str:
    if attribute.type not in (attribute.TENSOR, attribute.GRAPH) and attribute.ByteSize() < _LONGEST_SETTING:
        return " ".join(str(_onnx.helper.get_attribute_value(attribute)).split())
    return _digest(attribute)


def _digest(message: Any) -> str:
    return f"<content {hashlib.sha256(message.SerializeToString()).hexdigest()[:12]}>"


def _subgraphs(node: Any) -> Iterator[Any]:
    for attribute in node.attribute:
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def _graphs_in(graph: Any) -> Iterator[Any]:
    """Itself first."""
    yield graph
    yield from (deep for node in graph.node for inner in _subgraphs(node) for deep in _graphs_in(inner))


def _loose_ends(graph: Any, outer: set[str]) -> Iterator[str]:
    known = {"", *outer, *(one.name for one in (*graph.input, *graph.initializer))}
    known.update(one.values.name for one in graph.sparse_initializer)
    known.update(name for node in graph.node for name in node.output)
    for node in graph.node:
        for name in (name for name in node.input if name not in known):
            yield f"a {quoted(node.op_type)} node takes {quoted(name)}, which nothing gives"
        for inner in _subgraphs(node):
            yield from _loose_ends(inner, known)
    yield from (f"nothing gives the output {quoted(one.name)}" for one in graph.output if one.name not in known)
