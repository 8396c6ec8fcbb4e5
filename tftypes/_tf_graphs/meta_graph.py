"""`MetaGraph`: one graph of a SavedModel, with the files that it shares with the others."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any

from tftypes._files.paths import StrPath, stamp_of
from tftypes._objects.graph.contents import Contents
from tftypes._objects.graph.nodes import BareConcreteFunctionNode, ConcreteFunction, ConstantNode, Node
from tftypes._objects.values import Constant
from tftypes._specs.signature import Signature
from tftypes._tf_graphs.assets import AssetPaths, asset_names
from tftypes._tf_graphs.files import Parsed, blaming, locate, parse_file
from tftypes._tf_graphs.objects import decode_nodes, decode_traces
from tftypes._tf_graphs.structures import decode_constant, decode_tensor_info, flat_inputs
from tftypes._tf_graphs.variables import Deferred, Store
from tftypes._types.errors import AccessError, BadValueError
from tftypes._weights.errors import UnsupportedError

# TensorFlow stores the operations that it runs after loading as if they were signatures.
_NOT_SIGNATURES = ("__saved_model_init_op", "__saved_model_train_op")


class MetaGraph:
    """Parts are decoded, and values read, when they are first used. A TF1 model has no `nodes` or `object_graph`."""

    def __init__(self, file: Path, parsed: Parsed, proto: Any) -> None:
        self.file: Path = file.absolute()
        self.parsed: Parsed = parsed
        self.proto: Any = proto
        self.path: Path = self.file.parent
        self.tags: frozenset[str] = frozenset(proto.meta_info_def.tags)
        self.tensorflow_version: str = str(proto.meta_info_def.tensorflow_version)
        self._stamp = parsed.stamp

    @cached_property
    def signatures(self) -> Mapping[str, Signature]:
        def specs(infos: Any) -> dict[str, Any]:
            return {name: decode_tensor_info(infos[name]) for name in sorted(infos)}

        with blaming(self.file):
            found = {name: Signature(specs(one.inputs), specs(one.outputs)) for name, one in self.definitions.items()}
        return MappingProxyType(found)

    @cached_property
    def assets(self) -> Sequence[Path]:
        with blaming(self.file):
            return AssetPaths(self.file, asset_names(self.proto))

    @cached_property
    def object_graph(self) -> Contents | None:
        if self.nodes is None:
            return None
        with blaming(self.file):
            traces = decode_traces(self.proto.object_graph_def)
        store = self.store
        keys, tensors = Deferred(store.saver_keys), Deferred(lambda: store.tensors)
        return Contents(self.nodes, traces, Deferred(self._values), self.assets, keys, tensors)

    @cached_property
    def definitions(self) -> dict[str, Any]:
        """Each SignatureDef."""
        stored = self.proto.signature_def
        return {name: stored[name] for name in sorted(stored) if name not in _NOT_SIGNATURES}

    @cached_property
    def nodes(self) -> list[Node] | None:
        if not self.proto.HasField("object_graph_def"):
            return None
        with blaming(self.file):
            return decode_nodes(self.proto.object_graph_def, self.parsed.unread_types)

    @cached_property
    def store(self) -> Store:
        return Store(self.path, self.nodes, self.refuse_stale)

    def _values(self) -> dict[int, Constant]:
        tensors = self.store.tensors
        found = {node_id: tensors[key] for node_id, key in self.store.keys.items() if key in tensors}
        return found | self.constants()

    def constants(self) -> dict[int, Constant]:
        wanted = {at: node.operation for at, node in enumerate(self.nodes or ()) if isinstance(node, ConstantNode)}
        operations = {one.name: one for one in self.proto.graph_def.node if "value" in one.attr} if wanted else {}
        with blaming(self.file):
            held = {at: operations[name].attr["value"] for at, name in wanted.items() if name in operations}
            return {node_id: decode_constant(value.tensor) for node_id, value in held.items()}

    def signatures_as_functions(self) -> dict[str, tuple[BareConcreteFunctionNode, ConcreteFunction]]:
        """As TensorFlow loads a TF1 model's."""
        return {
            name: (
                BareConcreteFunctionNode(
                    concrete_function=name,
                    argument_keywords=tuple(inputs := flat_inputs(self.definitions[name])),
                    allowed_positional_arguments=int(len(inputs) == 1),
                ),
                ConcreteFunction(args=tuple(inputs.values()), outputs=signature.outputs),
            )
            for name, signature in self.signatures.items()
        }

    def refuse_stale(self) -> None:
        if not self.file.exists() or stamp_of(self.file.stat()) != self._stamp:
            raise AccessError(f"{self.file} has changed since it was read: read the model again")

    def accept_new_files(self) -> None:
        self._stamp = stamp_of(self.file.stat())
        self.store.reopen()


def read_model(path: StrPath, tags: str | Iterable[str] | None = None) -> MetaGraph:
    file = locate(path)
    return only_graph(file, graphs_in(file, parse_file(file), tags))


def only_graph(file: object, models: list[MetaGraph]) -> MetaGraph:
    if len({model.tags for model in models}) > 1:
        raise BadValueError(f"{file} has {len(models)} graphs; choose one by its tags: {_choices(models)}")
    return models[0]


def graphs_in(file: Path, parsed: Parsed, tags: str | Iterable[str] | None) -> list[MetaGraph]:
    """Those with the tags, or all."""
    if parsed.kind != "SavedModel":
        raise UnsupportedError(f"{file} is a frozen graph, not a SavedModel")
    models = [MetaGraph(file, parsed, meta_graph) for meta_graph in parsed.message.meta_graphs]
    if tags is None:
        return models
    wanted = frozenset(filter(None, map(str.strip, tags.split(","))) if isinstance(tags, str) else tags)
    chosen = [model for model in models if model.tags == wanted]
    if not chosen:
        raise BadValueError(f"{file} has no graph with the tags {tags_text(wanted)!r}; it has: {_choices(models)}")
    return chosen


def tags_text(tags: Iterable[str]) -> str:
    return ",".join(sorted(tags))


def _choices(models: list[MetaGraph]) -> str:
    return " or ".join(repr(tags_text(model.tags)) for model in models[:20])
