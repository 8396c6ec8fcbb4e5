"""The folder that a model is written to, which replaces nothing but another model."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from tftypes._files.access import restrict_access
from tftypes._files.atomic import atomic_folder, refuse_existing
from tftypes._files.markers import MODEL_FILES
from tftypes._schema import fingerprints
from tftypes._tf_graphs import manifest
from tftypes._tf_graphs.assets import asset_names
from tftypes._tf_graphs.files import model_file_in, parse_file
from tftypes._types.errors import BadValueError, ExistsError, FormatError

# What TensorFlow, its tools and we keep beside a model's file. Users put files of their own in the folders too.
_FOLDERS = ("variables", "assets", "assets.extra", "debug")
_FILES = (fingerprints.FILE, "keras_metadata.pb", "tfhub_module.pb", manifest.FILE)
PARTS = (*_FOLDERS, *_FILES)
_ALWAYS_THE_MODELS = frozenset(map(Path, (*MODEL_FILES, *_FILES, "debug/saved_model_debug_info.pb")))


@contextmanager
def new_model_folder(
    target: Path, overwrite: bool, coming: Collection[Path] = (), carried: Mapping[str, str] | None = None
) -> Iterator[Path]:
    """`coming` has the relative paths that the new folder will hold, and `carried` the known sums of any of them."""
    if target.name in MODEL_FILES:
        raise BadValueError(f"{target} names a model's file: give the folder to make, such as {target.parent}")
    _refuse_to_delete_others(target, overwrite, coming)
    with atomic_folder(target, overwrite=overwrite) as folder:
        yield folder
        manifest.write_manifest(folder, carried or {})
        restrict_access([folder / manifest.FILE], [folder / name for name in MODEL_FILES])
        _refuse_to_delete_others(target, overwrite, coming)  # Again, since a large write takes minutes.


def _refuse_to_delete_others(target: Path, overwrite: bool, coming: Collection[Path]) -> None:
    """TensorFlow saves into any folder, so a model may lie among its owner's other work."""
    if not target.is_dir() or not any(target.iterdir()):
        return
    refuse_existing(target, overwrite)
    if not (model_file := model_file_in(target)):
        raise ExistsError(f"{target} is not empty and is not a SavedModel, so it is not replaced")
    assets, pending = _assets_of(model_file), sorted(target.iterdir())
    for path in pending:
        name, is_folder = path.relative_to(target), path.is_dir()
        if name in assets:
            continue
        is_expected = name.parts[0] in _FOLDERS if is_folder else _is_models_file(name)
        if not is_expected and name not in coming:
            raise ExistsError(f"{path} is not part of a model, and replacing {target} would delete it: move it first")
        if is_folder and not path.is_symlink():
            pending += sorted(path.iterdir())


def _is_models_file(name: Path) -> bool:
    is_checkpoint = manifest.CHECKPOINT_FILE.fullmatch(name.as_posix()) is not None
    return is_checkpoint or name in _ALWAYS_THE_MODELS or name.name in manifest.LITTER


def _assets_of(model_file: Path) -> set[Path]:
    """Those that its graphs name. If it cannot be read, no file is known to be one."""
    folder = model_file.with_name("assets")
    if folder.is_dir() and any(folder.iterdir()):
        with suppress(FormatError):
            graphs = getattr(parse_file(model_file).message, "meta_graphs", ())
            return {Path("assets", name) for graph in graphs for name in asset_names(graph)} - {Path("assets")}
    return set()
