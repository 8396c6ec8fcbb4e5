"""A model's asset files, which must lie inside its folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, overload

from google.protobuf.message import DecodeError

from tftypes._files.paths import leaves_folder, refuse_outside
from tftypes._schema import load
from tftypes._text import quoted
from tftypes._types.errors import FormatError

MAX_ASSET_NAME_BYTES = 255  # As in most file systems.

_TF1_COLLECTION = "saved_model_assets"


def asset_names(meta_graph: Any) -> list[str]:
    """Older models list them in a collection."""
    listed = meta_graph.asset_file_def
    if not listed and _TF1_COLLECTION in meta_graph.collection_def:
        packed = meta_graph.collection_def[_TF1_COLLECTION].any_list.value
        try:
            listed = [load("saved_model").AssetFileDef.FromString(each.value) for each in packed]
        except (DecodeError, UnicodeDecodeError):
            raise FormatError("its list of assets is damaged") from None
    return [each.filename for each in listed]


class AssetPaths(Sequence[Path]):
    """Each name is checked when it is used, so that a model with a bad one can still be looked at."""

    def __init__(self, model_file: Path, names: list[str]) -> None:
        self._model_file = model_file
        self.names = names

    @overload
    def __getitem__(self, index: int) -> Path: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Path]: ...
    def __getitem__(self, index: int | slice) -> Path | Sequence[Path]:
        if isinstance(index, slice):
            return AssetPaths(self._model_file, self.names[index])
        name = self.names[index]
        path = self._model_file.parent / "assets" / name
        if len(name.encode()) > MAX_ASSET_NAME_BYTES:
            raise FormatError(f"an asset's name is over the limit of {MAX_ASSET_NAME_BYTES} bytes")
        if leaves_folder(name):
            raise FormatError(f"the asset name {quoted(name)} does not name a file inside the model's folder")
        refuse_outside(path, self._model_file)
        return path

    def __len__(self) -> int:
        return len(self.names)
