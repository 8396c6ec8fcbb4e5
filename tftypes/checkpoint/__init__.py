"""Read, write, verify and reshard TensorFlow's checkpoints, without TensorFlow. Needs the extra `tftypes[files]`."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from tftypes._extras import require as _require

_require("files", "tftypes.checkpoint")

from tftypes.checkpoint._reader import Checkpoint, open  # noqa: E402

__all__ = ["Checkpoint", "merge", "open", "reshard", "save", "save_shard"]

# Listing a checkpoint should not wait for numpy, which the writers import.
if _TYPE_CHECKING:
    from tftypes.checkpoint._reshard import reshard
    from tftypes.checkpoint._save import save
    from tftypes.checkpoint._shards import merge, save_shard
else:
    _LAZY = {"merge": "_shards", "reshard": "_reshard", "save": "_save", "save_shard": "_shards"}

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(_import_module(f"{__name__}.{_LAZY[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__
