"""Writing a copy of a model that was read, with the present values of its variables."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from tftypes._bundle.rewrite import rewrite
from tftypes._files.access import restrict_access
from tftypes._files.markers import LFS_POINTER, MODEL_FILES, is_lfs_pointer
from tftypes._files.paths import refuse_outside
from tftypes._tf_graphs import manifest
from tftypes._tf_graphs.checks.checksums import present_sums
from tftypes._tf_graphs.folder import PARTS, new_model_folder
from tftypes._tf_graphs.meta_graph import MetaGraph, graphs_in
from tftypes._tf_graphs.variables import prefix_in
from tftypes._types.errors import BadValueError, FormatError
from tftypes.savedmodel._handed_out import HandedOut


def write_copy(model: MetaGraph, handed_out: Iterable[HandedOut], target: Path, overwrite: bool) -> None:
    source, place = Path(os.path.realpath(model.path)), Path(os.path.realpath(target))
    # A file of another name may lie anywhere, such as among downloads, so the folder is not taken for the model's.
    is_renamed = model.file.name not in MODEL_FILES
    if is_renamed and source == place:
        raise BadValueError(f"{model.file} is not called saved_model.pb or .pbtxt, so it cannot replace its own folder")
    is_inside = any(map(place.is_relative_to, [source / part for part in PARTS] if is_renamed else [source]))
    if source != place and (is_inside or source.is_relative_to(place)):
        raise BadValueError(f"{target} and the model's own folder, {model.path}, lie one inside the other")
    model.refuse_stale()
    if lost := next((line for objects in handed_out for line in objects.lost_changes()), None):
        raise BadValueError(
            f"{lost}, and `write` stores only what is given to the `assign` of the model's own variables: "
            "undo that change and use `assign`; to add or remove variables, use `save_variables`"
        )
    _require_whole(model)
    store, changes = model.store, model.store.changes()
    skipped = {model.path / manifest.FILE, *(_checkpoint_files(model) if changes else ())}
    top = [path for path in model.path.iterdir() if not is_renamed or path.name in PARTS]
    entries = {path.relative_to(model.path): path for path in _entries(top, model.file) if path not in skipped}
    if is_renamed:
        entries[Path(MODEL_FILES[model.parsed.is_text])] = model.file
    if source == place:
        for key in changes:
            store.tensors[key].read_value()  # The object graph still holds the old value, which is about to go.
    with new_model_folder(target, overwrite, entries, present_sums(model)) as folder:
        for name, path in entries.items():
            copy = folder / name
            if path.is_dir():
                copy.mkdir()
            else:
                shutil.copyfile(path, copy)
        if changes:
            rewrite(store.prefix, prefix_in(folder), changes)  # It brings the copy's fingerprint up to date.
        for name, path in entries.items():
            restrict_access([folder / name], [path])
        restrict_access([folder], [model.path])
        model.refuse_stale()
    if source == place:
        model.accept_new_files()


def _checkpoint_files(model: MetaGraph) -> list[Path]:
    return [model.store.prefix.with_name(file.name) for file in model.store.checkpoint.files]


def _require_whole(model: MetaGraph) -> None:
    """A copy of a model that lacks files would replace, or be taken for, a good one."""
    needed = [path for graph in graphs_in(model.file, model.parsed, None) for path in graph.assets]
    if pointer := next(filter(is_lfs_pointer, needed), None):
        raise FormatError(f"{pointer} is {LFS_POINTER}")
    if model.store.tensors:
        needed += _checkpoint_files(model)
    if missing := [path for path in needed if not path.exists()]:
        raise FormatError(f"{missing[0]} is missing, so the model cannot be copied")
    if model.store.exists:
        model.store.checkpoint.require_present(model.store.checkpoint.specs)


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
