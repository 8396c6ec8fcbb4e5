"""Read, write, verify and reshard checkpoints and other weight files, with no framework. Needs `tftypes[files]`."""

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

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from tftypes.checkpoint import _reshard, _save, _shards

        globals().update(merge=_shards.merge, save_shard=_shards.save_shard, reshard=_reshard.reshard, save=_save.save)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
