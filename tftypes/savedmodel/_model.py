"""`SavedModel`, and the functions that read and make one."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from tftypes._files.paths import StrPath, local_path
from tftypes._specs.signature import Signature
from tftypes._types.errors import Error
from tftypes.objectgraph._graph import ObjectGraph
from tftypes.objectgraph._nodes import BareConcreteFunctionNode, ConcreteFunction, ConstantNode, Node
from tftypes.objectgraph._values import Asset, Constant, Variable
from tftypes.savedmodel._assets import AssetPaths, asset_names
from tftypes.savedmodel._decode import decode_nodes, decode_traces
from tftypes.savedmodel._formats import ForeignError, Parsed, blaming, locate, parse_file, stamp_of
from tftypes.savedmodel._structures import decode_constant, decode_tensor_info, flat_inputs
from tftypes.savedmodel._variables import Deferred, Store

if TYPE_CHECKING:
    from tftypes.objectgraph._restore_into import RestoreReport
    from tftypes.savedmodel._handed_out import HandedOut
    from tftypes.sharding import Layout

# TensorFlow stores the operations that it runs after loading as if they were signatures.
_NOT_SIGNATURES = ("__saved_model_init_op", "__saved_model_train_op")


class TagsError(Error, ValueError):
    """The tags do not choose one of a model's graphs."""


class StaleError(Error, OSError):
    """A model's files changed after it was read."""


class SavedModel:
    """One graph of a SavedModel, as `read` gives it. Parts are decoded, and values read, when they are first used."""

    __module__ = "tftypes.savedmodel"

    def __init__(self, file: Path, parsed: Parsed, meta_graph: Any) -> None:
        self._file = file.absolute()
        self._stamp = parsed.stamp
        self._parsed = parsed
        self._meta_graph = meta_graph
        self._handed_out: list[HandedOut] = []

    @property
    def path(self) -> Path:
        """The model's folder."""
        return self._file.parent

    @property
    def tags(self) -> frozenset[str]:
        """The tags of this graph."""
        return _tags_of(self._meta_graph)

    @property
    def tag_sets(self) -> tuple[frozenset[str], ...]:
        """The tags of every graph in the file."""
        return tuple(map(_tags_of, self._parsed.message.meta_graphs))

    @property
    def tensorflow_version(self) -> str:
        """The version that wrote it, or an empty string."""
        return str(self._meta_graph.meta_info_def.tensorflow_version)

    @cached_property
    def signatures(self) -> Mapping[str, Signature]:
        """Each signature by name. Its `inputs` and `outputs` are both dicts of specs."""

        def specs(infos: Any) -> dict[str, Any]:
            return {name: decode_tensor_info(infos[name]) for name in sorted(infos)}

        with blaming(self._file):
            found = {name: Signature(specs(one.inputs), specs(one.outputs)) for name, one in self._definitions.items()}
        return MappingProxyType(found)

    @cached_property
    def object_graph(self) -> ObjectGraph | None:
        """Its objects, with their values as they were saved. None for a TF1 model."""
        if self._nodes is None:
            return None
        with blaming(self._file):
            traces = decode_traces(self._meta_graph.object_graph_def)
        store = self._store
        keys, tensors = Deferred(store.saver_keys), Deferred(lambda: store.tensors)
        return ObjectGraph(self._nodes, traces, Deferred(self._values), self.assets, keys, tensors)

    @cached_property
    def assets(self) -> Sequence[Path]:
        """The paths of its asset files. Using one whose name leads outside the folder raises `FormatError`."""
        with blaming(self._file):
            return AssetPaths(self._file, asset_names(self._meta_graph))

    @cached_property
    def variables(self) -> Mapping[str, Variable]:
        """Each variable by its path, such as `layers/0/kernel`, or by its name in a TF1 model.

        A value is read when it is first used. What is assigned to these is what `write` stores.
        """
        return MappingProxyType(self._store.by_name())

    def restore(self) -> Any:
        """Make live objects and give the root. Its variables are those of `variables`, so `write` sees their changes.

        A TF1 model gives a module with `variables`, `signatures` and `asset_paths`.

        Raises:
            FormatError: The object graph breaks a rule, or a value is missing.
            Error: A container, or an object of a registered class, needs a saver that is not registered.
        """
        from tftypes.savedmodel._handed_out import HandedOut

        root = self._restored()
        self._handed_out.append(HandedOut(root, self.variables.values()))
        return root

    def _restored(self) -> Any:
        from tftypes.objectgraph._functions import RestoredFunction
        from tftypes.objectgraph._modules import Module
        from tftypes.objectgraph._restore import restore

        if self.object_graph is not None:
            return restore(self.object_graph, self._store.by_id())
        functions = {
            name: RestoredFunction(node, {name: trace}, f"the signature {name!r}")
            for name, (node, trace) in self._signatures_as_functions().items()
        }
        assets = [Asset(path) for path in self.assets]
        return Module(variables=list(self.variables.values()), signatures=functions, asset_paths=assets)

    def restore_into(self, root: object) -> "RestoreReport":
        """`ObjectGraph.restore_into`, with the present values of `variables`.

        Raises:
            Error: This is a TF1 model, whose variables have names but no paths.
        """
        graph = self.object_graph
        if graph is None:
            raise ForeignError(f"{self.path} is a TF1 model, with no object graph: use its `variables` by name")
        present = {node_id: variable._value for node_id, variable in self._store.by_id().items()}
        return dataclasses.replace(graph, values={**graph.values, **present}).restore_into(root)

    def verify(self, *, progress: Callable[[int, int], None] | None = None) -> list[str]:
        """Check the graph's rules, its agreement with the other files, and every checksum. Gives a line a problem.

        Args:
            progress: Called with the bytes checked so far, and their total.
        """
        from tftypes.savedmodel._verify import problems_of

        return problems_of([self], progress)

    def write(self, target: StrPath, *, overwrite: bool = False) -> None:
        """Copy the whole model to a new folder, with the present values of `variables`. It is all or nothing.

        Every graph, field and file is kept, understood or not, and each file gets a checksum. If the model's file was
        renamed, the copy has the usual name, and only the files that belong to a model.

        Args:
            target: The folder to make. It may be the model's own.
            overwrite: Whether to replace a model that is there. No other folder or file is ever replaced.

        Raises:
            Error: Something that `restore` gave was changed other than by `assign`, so the copy would lack the change.
        """
        from tftypes.savedmodel._copy import write_copy

        write_copy(self, Path(local_path(target, "a model")), overwrite)

    def __repr__(self) -> str:
        return f"<SavedModel {str(self.path)!r} with the tags {sorted(self.tags)}>"

    @cached_property
    def _definitions(self) -> dict[str, Any]:
        """Each SignatureDef."""
        stored = self._meta_graph.signature_def
        return {name: stored[name] for name in sorted(stored) if name not in _NOT_SIGNATURES}

    @cached_property
    def _nodes(self) -> list[Node] | None:
        if not self._meta_graph.HasField("object_graph_def"):
            return None
        with blaming(self._file):
            return decode_nodes(self._meta_graph.object_graph_def, self._parsed.unread_types)

    @cached_property
    def _store(self) -> Store:
        return Store(self.path, self._nodes, self._refuse_stale)

    def _values(self) -> dict[int, Constant]:
        tensors = self._store.tensors
        found = {node_id: tensors[key] for node_id, key in self._store.keys.items() if key in tensors}
        return found | self._constants()

    def _constants(self) -> dict[int, Constant]:
        wanted = {at: node.operation for at, node in enumerate(self._nodes or ()) if isinstance(node, ConstantNode)}
        operations = {one.name: one for one in self._meta_graph.graph_def.node if "value" in one.attr} if wanted else {}
        with blaming(self._file):
            held = {at: operations[name].attr["value"] for at, name in wanted.items() if name in operations}
            return {node_id: decode_constant(value.tensor) for node_id, value in held.items()}

    def _signatures_as_functions(self) -> dict[str, tuple[BareConcreteFunctionNode, ConcreteFunction]]:
        """As TensorFlow loads a TF1 model's."""
        return {
            name: (
                BareConcreteFunctionNode(
                    concrete_function=name,
                    argument_keywords=tuple(inputs := flat_inputs(self._definitions[name])),
                    allowed_positional_arguments=int(len(inputs) == 1),
                ),
                ConcreteFunction(args=tuple(inputs.values()), outputs=signature.outputs),
            )
            for name, signature in self.signatures.items()
        }

    def _refuse_stale(self) -> None:
        if not self._file.exists() or stamp_of(self._file.stat()) != self._stamp:
            raise StaleError(f"{self._file} has changed since it was read: read the model again")

    def _accept_new_files(self) -> None:
        self._stamp = stamp_of(self._file.stat())
        self._store.reopen()


def read(path: StrPath, tags: str | Iterable[str] | None = None) -> SavedModel:
    """Read a SavedModel, binary or text, from TF 1.0 on. Nothing in it is imported, unpickled or executed.

    Args:
        path: The model's folder, its `saved_model.pb` or `.pbtxt`, or a folder of numbered versions, of which the
            highest is read.
        tags: Which graph to read, as `["serve", "gpu"]` or `"serve,gpu"`. Needed only if there are several.

    Raises:
        FormatError: The file is damaged, or is something else, which the message names.
        Error: There is no model at the path, or the tags do not choose one graph.
    """
    file = locate(path)
    models = graphs_in(file, parse_file(file), tags)
    return only_graph(file, models)


def only_graph(file: object, models: list[SavedModel]) -> SavedModel:
    if len({model.tags for model in models}) > 1:
        raise TagsError(f"{file} has {len(models)} graphs; choose one by its tags: {_choices(models)}")
    return models[0]


def graphs_in(file: Path, parsed: Parsed, tags: str | Iterable[str] | None) -> list[SavedModel]:
    """Those with the tags, or all."""
    if parsed.kind != "SavedModel":
        raise ForeignError(f"{file} is a frozen graph, not a SavedModel")
    models = [SavedModel(file, parsed, meta_graph) for meta_graph in parsed.message.meta_graphs]
    if tags is None:
        return models
    wanted = frozenset(filter(None, map(str.strip, tags.split(","))) if isinstance(tags, str) else tags)
    chosen = [model for model in models if model.tags == wanted]
    if not chosen:
        raise TagsError(f"{file} has no graph with the tags {tags_text(wanted)!r}; it has: {_choices(models)}")
    return chosen


def save_variables(
    target: StrPath, root: object, layouts: "Mapping[str, Layout] | None" = None, *, overwrite: bool = False
) -> None:
    """Write the variables, constants and assets under `root` as a model that `tf.saved_model.load` opens.

    The objects are found as by `objectgraph.capture`. Functions are left out. The write is all or nothing.

    Args:
        target: The folder to make.
        root: A module, or any other object, list or dict.
        layouts: How to shard variables, by their paths, such as `layers/0/kernel`. The others are stored whole.
        overwrite: Whether to replace a model that is there. No other folder or file is ever replaced.
    """
    from tftypes.savedmodel._save import write_objects

    write_objects(Path(local_path(target, "a model")), root, layouts or {}, overwrite)


def tags_text(tags: Iterable[str]) -> str:
    return ",".join(sorted(tags))


def _choices(models: list[SavedModel]) -> str:
    return " or ".join(repr(tags_text(model.tags)) for model in models[:20])


def _tags_of(meta_graph: Any) -> frozenset[str]:
    return frozenset(meta_graph.meta_info_def.tags)
