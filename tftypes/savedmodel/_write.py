"""Writing a model: a copy of one that was read, or a new one from live objects."""

import os
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tftypes import checkpoint
from tftypes._files import ExistsError, atomic_folder, refuse_existing
from tftypes._frameworks import shape_of
from tftypes._types.errors import Error, FormatError
from tftypes.objectgraph._capture import CaptureError, Survey
from tftypes.objectgraph._graph import ObjectGraph
from tftypes.objectgraph._keys import VALUE_SUFFIX, object_keys
from tftypes.objectgraph._nodes import DICT, PLAIN, SIGNATURES, ConstantNode, ResourceNode, UserObjectNode, VariableNode
from tftypes.objectgraph._paths import Paths
from tftypes.objectgraph._values import constant_of
from tftypes.savedmodel._assets import refuse_outside
from tftypes.savedmodel._encode import encode_checkpoint_graph, encode_model
from tftypes.savedmodel._formats import MAX_FILE_BYTES, MODEL_FILES, model_file_in
from tftypes.savedmodel._model import SavedModel, graphs_in
from tftypes.savedmodel._rewrite import rewrite_checkpoint
from tftypes.savedmodel._variables import GRAPH_KEY, prefix_in

# The one kind of object that TensorFlow can give slots to without Keras 2.
_OPTIMIZER = "tf_deprecated_optimizer"
# What TensorFlow and its tools keep beside a model's file.
_PARTS = ("variables", "assets", "assets.extra", "debug", "fingerprint.pb", "keras_metadata.pb", "tfhub_module.pb")
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


class WriteError(Error, ValueError):
    """A model cannot be written as asked."""


@contextmanager
def _new_model_folder(target: Path, overwrite: bool, coming: Collection[Path] = ()) -> Iterator[Path]:
    """`coming` has the relative paths that the new folder will hold."""
    if target.name in MODEL_FILES:
        raise WriteError(f"{target} names a model's file: give the folder to make, such as {target.parent}")
    if target.is_dir() and any(target.iterdir()):
        refuse_existing(target, overwrite)
        if not model_file_in(target):
            raise ExistsError(f"{target} is not empty and is not a SavedModel, so it is not replaced")
        _refuse_to_delete_others(target, coming)
    with atomic_folder(target, overwrite=overwrite) as folder:
        yield folder


def _refuse_to_delete_others(target: Path, coming: Collection[Path]) -> None:
    """TensorFlow saves into any folder, so a model may lie among its owner's other work."""
    pending = [path for path in sorted(target.iterdir()) if path.name not in (*MODEL_FILES, *_PARTS)]
    for path in pending:
        if path.name not in _LITTER and path.relative_to(target) not in coming:
            raise ExistsError(f"{path} is not part of a model, and replacing {target} would delete it: move it first")
        if path.is_dir() and not path.is_symlink():
            pending += sorted(path.iterdir())


def write_copy(model: SavedModel, target: Path, overwrite: bool) -> None:
    source, place = Path(os.path.realpath(model.path)), Path(os.path.realpath(target))
    # A file of another name may lie anywhere, such as among downloads, so the folder is not taken for the model's.
    is_renamed = model._file.name not in MODEL_FILES
    if is_renamed and source == place:
        raise WriteError(f"{model._file} is not called saved_model.pb or .pbtxt, so it cannot replace its own folder")
    is_inside = any(map(place.is_relative_to, [source / part for part in _PARTS] if is_renamed else [source]))
    if source != place and (is_inside or source.is_relative_to(place)):
        raise WriteError(f"{target} and the model's own folder, {model.path}, lie one inside the other")
    model._refuse_stale()
    _require_whole(model)
    store, changes = model._store, model._store.changes()
    skipped = {model.path / "fingerprint.pb", *_checkpoint_files(model)} if changes else set()
    top = [path for path in model.path.iterdir() if not is_renamed or path.name in _PARTS]
    entries = {path.relative_to(model.path): path for path in _entries(top, model._file) if path not in skipped}
    if is_renamed:
        entries[Path(MODEL_FILES[model._parsed.is_text])] = model._file
    if source == place:
        for key in changes:
            store.tensors[key].read_value()  # The object graph still holds the old value, which is about to go.
    with _new_model_folder(target, overwrite, entries) as folder:
        for name, path in entries.items():
            copy = folder / name
            if path.is_dir():
                copy.mkdir()
            else:
                shutil.copyfile(path, copy)
        if changes:
            rewrite_checkpoint(store.prefix, prefix_in(folder), changes)
        model._refuse_stale()
    if source == place:
        model._accept_new_files()


def _checkpoint_files(model: SavedModel) -> list[Path]:
    return [model._store.prefix.with_name(file.name) for file in model._store.checkpoint.files]


def _require_whole(model: SavedModel) -> None:
    """A copy of a model that lacks files would replace, or be taken for, a good one."""
    needed = [path for graph in graphs_in(model._file, model._parsed, None) for path in graph.assets]
    if model._store.tensors:
        needed += _checkpoint_files(model)
    if missing := [path for path in needed if not path.exists()]:
        raise FormatError(f"{missing[0]} is missing, so the model cannot be copied")
    if model._store.exists:
        model._store.require_whole()


def _entries(top: list[Path], model_file: Path) -> list[Path]:
    """These paths and all that is under them, each folder before what it holds."""
    found, linked = sorted(top), set()
    for path in found:
        if path.is_symlink():
            refuse_outside(path, model_file)
            if path.is_dir():
                if os.path.realpath(path) in linked:
                    raise FormatError(f"{path} is a link to a folder that another link, or itself, leads to")
                linked.add(os.path.realpath(path))
        if path.is_dir():
            found += sorted(path.iterdir())
        elif not path.is_file():
            raise FormatError(f"{path} is neither a file nor a folder")
    return found


def write_objects(target: Path, root: object, layouts: Mapping[str, Any], overwrite: bool) -> None:
    if isinstance(root, SavedModel):
        raise WriteError("the root is a model that was read: use its `write`, or give what its `restore` returns")
    survey = Survey(root, with_functions=False)
    _adapt_to_tensorflow(survey)
    graph = survey.graph(copied=(ConstantNode,))
    paths = object_keys(graph.nodes)
    variables = {at: survey.objects[at] for at, node in enumerate(graph.nodes) if isinstance(node, VariableNode)}
    keys = {at: paths[at] + VALUE_SUFFIX for at in variables}
    tensors: dict[str, Any] = {keys[at]: _with_known_shape(variable) for at, variable in variables.items()}
    try:
        tensors[GRAPH_KEY] = encode_checkpoint_graph(graph, keys)
    except UnicodeEncodeError as error:
        raise WriteError(f"the name {error.object[:200]!r} has no form in UTF-8") from None
    if taken := tensors.keys() & graph._saver_tensors.keys():
        raise WriteError(f"a registered saver uses the key {min(taken)!r}, which is taken")
    tensors |= graph._saver_tensors

    keyed_layouts = {name if name in tensors else name + VALUE_SUFFIX: layout for name, layout in layouts.items()}
    if unknown := [key.removesuffix(VALUE_SUFFIX) for key in keyed_layouts if key not in tensors]:
        some = ", ".join(repr(paths[at]) for at in list(variables)[:8])
        raise WriteError(f"there is a layout for {unknown[0]!r}, but no such variable; the first paths are {some}")
    if missing := [path for path in graph.assets if not path.is_file()]:
        raise WriteError(f"the asset {missing[0]} is not a file")
    names = _asset_names(graph.assets)
    content = _serialized(graph, [names[path] for path in graph.assets])

    with _new_model_folder(target, overwrite) as folder:
        checkpoint.save(prefix_in(folder), tensors, keyed_layouts)
        (folder / "assets").mkdir()
        for path, name in names.items():
            shutil.copyfile(path, folder / "assets" / name)
        (folder / MODEL_FILES[0]).write_bytes(content)


def _adapt_to_tensorflow(survey: Survey) -> None:
    """Refuse what TensorFlow could not load, and give it the identifiers that it looks for."""
    nodes = survey.nodes
    for node_id, node in enumerate(nodes):
        if isinstance(node, ResourceNode):
            raise CaptureError(f"{Paths(nodes).text(node_id)} is a resource, which only TensorFlow can save")
        if isinstance(node, UserObjectNode) and node.slot_variables:
            node.identifier = _OPTIMIZER
        if ".ATTRIBUTES" in node.children:
            raise CaptureError(f"{Paths(nodes).text(node_id)} has a child .ATTRIBUTES, a name that TensorFlow reserves")
    root = nodes[0]
    if not isinstance(root, UserObjectNode):
        raise CaptureError(f"the root is of kind {root.kind}: put it in a module, a list or a dict")
    if root.identifier == PLAIN:
        if "signatures" not in root.children:
            root.children["signatures"] = len(nodes)
            nodes.append(UserObjectNode(identifier=DICT))
            survey.objects.append({})
        signatures = nodes[root.children["signatures"]]
        if isinstance(signatures, UserObjectNode) and signatures.identifier == DICT and not signatures.children:
            signatures.identifier = SIGNATURES


def _with_known_shape(variable: Any) -> Any:
    shape = shape_of(variable)
    return constant_of(variable) if shape is None or None in shape else variable


def _asset_names(paths: Sequence[Path]) -> dict[Path, str]:
    """A name for each file. Names that differ only in case would clash on some systems."""
    names: dict[Path, str] = {}
    taken: set[str] = set()
    for path in dict.fromkeys(paths):
        name = stem = path.name.encode(errors="replace").decode().replace("\\", "_").replace(":", "_")
        number = len(taken)
        while name.casefold() in taken:
            name, number = f"{stem}_{number}", number + 1
        taken.add(name.casefold())
        names[path] = name
    return names


def _serialized(graph: ObjectGraph, asset_names: Sequence[str]) -> bytes:
    if sum(value.__array__().nbytes for value in graph.values.values()) > MAX_FILE_BYTES:
        raise WriteError(f"the constants are over protobuf's limit of {MAX_FILE_BYTES:,} bytes: make them variables")
    return bytes(encode_model(graph, asset_names).SerializeToString(deterministic=True))
