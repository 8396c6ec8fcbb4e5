"""TensorFlow's SavedModels and frozen graphs."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tftypes._bundle.keras_names import keras_names
from tftypes._files.markers import MODEL_FILES
from tftypes._formats.locations import Local, Location
from tftypes._formats.model_file import ONLY, UNRECORDED, Change, Interface, ModelFile, Port
from tftypes._formats.tensorflow.describe import describe_frozen, describe_model
from tftypes._formats.tensorflow.mirror import Disk, Mirror
from tftypes._tf_graphs.assets import asset_names
from tftypes._tf_graphs.files import blaming, locate, parse_file
from tftypes._tf_graphs.frozen import FrozenGraph
from tftypes._tf_graphs.meta_graph import MetaGraph, graphs_in, only_graph
from tftypes._types.errors import BadValueError
from tftypes._weights.base import Weights
from tftypes._weights.coverage import Coverage
from tftypes._weights.work import Progress

if TYPE_CHECKING:
    from tftypes._tf_graphs.constants import GraphConstants


class _GraphFile(ModelFile):
    def __init__(self, location: Location, disk: Disk, file: Path) -> None:
        super().__init__(location)
        self._disk, self._file = disk, file

    @property
    def is_program(self) -> bool:
        return True

    def _shown(self, lines: list[str]) -> list[str]:
        return list(map(self._disk.shown, lines))


class SavedModelFile(_GraphFile):
    """`graphs` are those with the tags that were asked for, or all."""

    kind, noun = "saved_model", "SavedModel"

    def __init__(self, location: Location, disk: Disk, file: Path, graphs: list[MetaGraph]) -> None:
        super().__init__(location, disk, file)
        self.graphs = graphs

    @cached_property
    def weights(self) -> Weights:
        from tftypes._formats.tensorflow.checkpoint import MirroredBundle

        store = self.graphs[0].store
        with self._disk.naming():
            local = store.checkpoint
            return MirroredBundle(local.prefix, self._disk) if isinstance(self._disk, Mirror) else local

    @property
    def has_weights(self) -> bool:
        return self.graphs[0].store.exists

    @cached_property
    def names(self) -> Mapping[str, str]:
        return keras_names(self.weights)

    @property
    def graph(self) -> MetaGraph:
        return only_graph(self.path, self.graphs)

    @cached_property
    def interfaces(self) -> Mapping[str, Interface]:
        graph = self.graph
        with self._disk.naming():
            return {
                name: Interface(
                    {
                        key: Port(spec, None, key in graph.definitions[name].defaults)
                        for key, spec in one.inputs.items()
                    },
                    {key: Port(spec) for key, spec in one.outputs.items()},
                )
                for name, one in graph.signatures.items()
            }

    def describe(self) -> dict[str, Any]:
        with self._disk.naming():
            report = describe_model(self._file, self.graphs)
        return report | {"path": self._disk.shown(report["path"]), "problems": self._shown(report["problems"])}

    def check_structure(self, progress: Progress | None = None) -> Coverage:
        from tftypes._tf_graphs.checks.verify import checked_structure

        return self._checked(lambda: checked_structure(self.graphs))

    def check_values(self, progress: Progress | None = None, skip: Collection[str] = ()) -> Coverage:
        from tftypes._tf_graphs.checks.verify import checked_tensors

        return self._checked(lambda: checked_tensors(self.graphs, progress, skip))

    def verify(self, progress: Progress | None = None) -> Coverage:
        """Its files can be read one without another."""
        return self.check_structure() + self.check_values(progress)

    def damage(self, progress: Progress | None = None) -> list[str]:
        from tftypes._tf_graphs.checks.verify import loading_problems

        return self._checked(lambda: Coverage(problems=loading_problems(self.graphs))).problems

    def _checked(self, check: Callable[[], Coverage]) -> Coverage:
        self._disk.fetch_all()
        with self._disk.naming():
            found = check()
        found.problems = self._shown(found.problems)
        return found

    def own_changes(self, new: ModelFile, *, interfaces_only: bool) -> list[Change] | None:
        from tftypes._formats.tensorflow.diff.models import model_changes

        if not isinstance(new, SavedModelFile):
            return None
        for disk in () if interfaces_only else (self._disk, new._disk):
            disk.fetch_all()
        with self._disk.naming(), new._disk.naming():
            return model_changes(self.graphs, new.graphs, interfaces_only=interfaces_only)


class FrozenFile(_GraphFile):
    kind, noun = "frozen_graph", "frozen graph"
    has_public_weights = False

    def __init__(self, location: Location, disk: Disk, file: Path, graph: FrozenGraph) -> None:
        super().__init__(location, disk, file)
        self.graph = graph

    @cached_property
    def weights(self) -> "GraphConstants":
        from tftypes._tf_graphs.constants import GraphConstants

        return GraphConstants(self.graph.message, self.path)

    @cached_property
    def interfaces(self) -> Mapping[str, Interface]:
        with blaming(self.path):
            inputs, outputs = self.graph.inputs, self.graph.outputs
        given = {name: UNRECORDED if spec.shape.rank is None else Port(spec) for name, spec in outputs.items()}
        return {ONLY: Interface({name: Port(spec) for name, spec in inputs.items()}, given)}

    def describe(self) -> dict[str, Any]:
        with blaming(self.path):
            return describe_frozen(self._file, self.graph) | {"path": self._disk.shown(str(self._file))}

    def check_values(self, progress: Progress | None = None, skip: Collection[str] = ()) -> Coverage:
        return self.weights.checked(skip)

    def check_structure(self, progress: Progress | None = None) -> Coverage:
        from tftypes._tf_graphs.checks.verify import graph_problems

        return Coverage(unchecked=[self._file.name], problems=list(graph_problems(self.graph)))

    def own_changes(self, new: ModelFile, *, interfaces_only: bool) -> list[Change] | None:
        from tftypes._formats.tensorflow.diff.models import frozen_changes

        if not isinstance(new, FrozenFile):
            return None
        return frozen_changes(self.graph, new.graph, interfaces_only=interfaces_only)


def open_file(location: Location, tags: str | None) -> SavedModelFile | FrozenFile:
    disk, path = (Disk(), location.given) if isinstance(location, Local) else _mirrored(location)
    with disk.naming():
        file = locate(path)
        parsed = parse_file(file)
        if parsed.kind == "SavedModel":
            graphs = graphs_in(file, parsed, tags)
            if isinstance(disk, Mirror):
                _mirror_parts(disk, graphs)
            return SavedModelFile(location, disk, file, graphs)
    if tags is not None:
        raise BadValueError(f"{location} is a frozen graph, which has no tags")
    return FrozenFile(location, disk, file, FrozenGraph(parsed.message))


def _mirrored(location: Location) -> tuple[Mirror, str]:
    is_file = location.is_file()
    mirror = Mirror(location.parent if is_file else location)
    found = next(filter(mirror.copy, [location.name] if is_file else MODEL_FILES), "")
    return mirror, str(mirror.path / found)


def _mirror_parts(mirror: Mirror, graphs: list[MetaGraph]) -> None:
    from tftypes._formats.tensorflow.checkpoint import VARIABLES, mirror_checkpoint
    from tftypes._schema import fingerprints
    from tftypes._tf_graphs import manifest

    mirror_checkpoint(mirror, VARIABLES)
    mirror.copy(manifest.FILE)
    assets = [f"assets/{name}" for graph in graphs for name in asset_names(graph.proto)]
    for name in fingerprints.FILE, *assets, *manifest.read_manifest(mirror.path)[0]:
        mirror.reserve(name)
