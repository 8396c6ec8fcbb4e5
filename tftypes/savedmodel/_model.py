"""`SavedModel`, and the functions that read and make one."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from tftypes._files.paths import StrPath, local_path
from tftypes._objects.live.restore import restore
from tftypes._specs.signature import Signature
from tftypes._tf_graphs.meta_graph import MetaGraph, read_model
from tftypes._types.errors import BadValueError
from tftypes._weights.errors import UnsupportedError
from tftypes.objectgraph import Asset, Module, ObjectGraph, RestoredFunction, RestoreReport, Variable
from tftypes.savedmodel._handed_out import HandedOut

if TYPE_CHECKING:
    from tftypes.sharding import Layout


class SavedModel:
    """One graph of a SavedModel, as `read` gives it. Parts are decoded, and values read, when they are first used."""

    __module__ = "tftypes.savedmodel"

    def __init__(self, graph: MetaGraph) -> None:
        self._graph = graph
        self._handed_out: list[HandedOut] = []

    @property
    def path(self) -> Path:
        """The model's folder."""
        return self._graph.path

    @property
    def tags(self) -> frozenset[str]:
        """The tags of this graph."""
        return self._graph.tags

    @property
    def tag_sets(self) -> tuple[frozenset[str], ...]:
        """The tags of every graph in the file."""
        return tuple(frozenset(one.meta_info_def.tags) for one in self._graph.parsed.message.meta_graphs)

    @property
    def tensorflow_version(self) -> str:
        """The version that wrote it, or an empty string."""
        return self._graph.tensorflow_version

    @property
    def signatures(self) -> Mapping[str, Signature]:
        """Each signature by name. Its `inputs` and `outputs` are both dicts of specs."""
        return self._graph.signatures

    @cached_property
    def object_graph(self) -> ObjectGraph | None:
        """Its objects, with their values as they were saved. None for a TF1 model."""
        contents = self._graph.object_graph
        return None if contents is None else ObjectGraph(*contents)

    @property
    def assets(self) -> Sequence[Path]:
        """The paths of its asset files. Using one whose name leads outside the folder raises `FormatError`."""
        return self._graph.assets

    @cached_property
    def variables(self) -> Mapping[str, Variable]:
        """Each variable by its path, such as `layers/0/kernel`, or by its name in a TF1 model.

        A value is read when it is first used. What is assigned to these is what `write` stores.
        """
        return MappingProxyType(self._graph.store.by_name())

    def restore(self) -> Any:
        """Make live objects and give the root. Its variables are those of `variables`, so `write` sees their changes.

        A TF1 model gives a module with `variables`, `signatures` and `asset_paths`.

        Raises:
            FormatError: The object graph breaks a rule, or a value is missing.
            Error: A container, or an object of a registered class, needs a saver that is not registered.
        """
        if contents := self._graph.object_graph:
            root = restore(contents, self._graph.store.by_id())
        else:
            functions = {
                name: RestoredFunction(node, {name: trace}, f"the signature {name!r}")
                for name, (node, trace) in self._graph.signatures_as_functions().items()
            }
            assets = [Asset(path) for path in self.assets]
            root = Module(variables=list(self.variables.values()), signatures=functions, asset_paths=assets)
        self._handed_out.append(HandedOut(root, self.variables.values()))
        return root

    def restore_into(self, root: object) -> RestoreReport:
        """`ObjectGraph.restore_into`, with the present values of `variables`.

        Raises:
            Error: This is a TF1 model, whose variables have names but no paths.
        """
        graph = self.object_graph
        if graph is None:
            raise UnsupportedError(f"{self.path} is a TF1 model, with no object graph: use its `variables` by name")
        present = {node_id: variable._value for node_id, variable in self._graph.store.by_id().items()}
        return dataclasses.replace(graph, values={**graph.values, **present}).restore_into(root)

    def verify(self, *, progress: Callable[[int, int], None] | None = None) -> list[str]:
        """Check the graph's rules, its agreement with the other files, and every checksum. Gives a line a problem.

        Args:
            progress: Called with the bytes checked so far, and their total.
        """
        from tftypes._tf_graphs.checks.verify import problems_of

        return problems_of([self._graph], progress)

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

        write_copy(self._graph, self._handed_out, Path(local_path(target, "a model")), overwrite)

    def __repr__(self) -> str:
        return f"<SavedModel {str(self.path)!r} with the tags {sorted(self.tags)}>"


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
    return SavedModel(read_model(path, tags))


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

    if isinstance(root, SavedModel):
        raise BadValueError("the root is a model that was read: use its `write`, or give what its `restore` returns")
    write_objects(Path(local_path(target, "a model")), root, layouts or {}, overwrite)
