"""Saving from several processes: each writes its own devices' slices, and one merges them.

Until the merge, a device's files wait in `PREFIX.unmerged/<digest of the plan and save id>/<device>/`.
"""

import hashlib
import os
import shutil
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tftypes._bundle.commit import commit
from tftypes._bundle.draft import Draft
from tftypes._bundle.index import Index, Piece, encode_index
from tftypes._bundle.paths import data_files, data_path, index_path, staging_path, target_prefix
from tftypes._bundle.save import Held, as_tensors, write_tensors
from tftypes._bundle.storage import JOINABLE_DTYPES, check_storable
from tftypes._bundle.streams import check_sizes
from tftypes._files.access import restrict_access
from tftypes._files.atomic import atomic_folder, refuse_existing
from tftypes._files.durable import sync
from tftypes._files.paths import StrPath
from tftypes._files.scratch import scratch_folder
from tftypes._slices.boxes import Box, box_text, intersection, region_of, sizes_of, volume
from tftypes._slices.mesh import checked_device
from tftypes._slices.outlines import outlines_of
from tftypes._slices.placed import is_dtensor, is_placed, local_slices
from tftypes._text import listed
from tftypes._types.errors import BadValueError, FormatError, MismatchError
from tftypes.sharding import SavePlan, device_suffix

_BUNDLE = "shard"


def save_shard(
    prefix: StrPath, plan: SavePlan, device_id: int, pieces: Mapping[str, Any], *, save_id: int | str | None = None
) -> None:
    """Write one device's slices, for `merge` to make a checkpoint of. A checkpoint at the prefix is not touched.

    Args:
        prefix: The checkpoint's prefix, on a file system that all the processes share.
        plan: The same plan in every process.
        device_id: The device. For one that the plan leaves idle, nothing is written.
        pieces: By name, the device's own slice of each tensor, or the DTensor or sharded jax array that has it in
            this process. Those that other devices save are passed over.
        save_id: Required. Anything that all processes agree on and no earlier attempt used, given to `merge` too.
            Nothing else can tell this save's shards from those that a crashed one left.

    Raises:
        MismatchError: A piece is missing, or its dtype or shape is not that of the device's slice.
    """
    target = target_prefix(prefix)
    folder = _device_folder(staging_of(target, plan, save_id), plan, checked_device(device_id, plan.device_count))
    _withdraw(folder)
    held = _held(plan, device_id, pieces)
    if not held:
        return
    _warn_of_unjoinable(plan)
    with atomic_folder(folder, overwrite=True) as new:
        draft = Draft(new, [device_id])
        written = write_tensors(draft, plan._outlines, held)
        restrict_access(draft.shards, data_files(target))
        draft.shards[0].rename(data_path(str(new / _BUNDLE), 0, 1))
        _index_in(new).write_bytes(encode_index(plan._outlines, written, 1))


def merge(prefix: StrPath, plan: SavePlan, *, overwrite: bool = False, save_id: int | str | None = None) -> None:
    """Make the checkpoint from what `save_shard` wrote. Call it in one process, once all have finished.

    No tensor's data is read, and none is copied where the file system has hard links. If it fails, the shards stay.

    Args:
        prefix: The prefix that `save_shard` was given.
        plan: The plan that `save_shard` was given.
        overwrite: Replace a checkpoint that is already there.
        save_id: The id that `save_shard` was given.

    Raises:
        FormatError: A device's shard is missing or cut short.
        FileExistsError: There is a checkpoint at the prefix, and `overwrite` is not set.
    """
    target = target_prefix(prefix)
    refuse_existing(index_path(target), overwrite)
    staging = staging_of(target, plan, save_id)
    folders = {device: _device_folder(staging, plan, device) for device in plan.devices}
    stamps = {device: stamp for device, folder in folders.items() if (stamp := _stamp(folder))}
    if missing := [device for device in folders if device not in stamps]:
        raise FormatError(
            f"{target} cannot be merged: no shard has been saved, with this plan and save_id, "
            f"by device {listed(missing)}"
        )
    _warn_of_unjoinable(plan)
    with scratch_folder(Path(target)) as scratch:
        shards = Draft(scratch, plan.devices).shards
        pieces = []
        for shard, (device, folder) in enumerate(folders.items()):
            try:
                pieces += [piece._replace(shard=shard) for piece in _take(folder, plan, device, shards[shard])]
                has_changed = _stamp(folder) != stamps[device]
            except FileNotFoundError:
                has_changed = True
            if has_changed:
                raise FormatError(f"{target} cannot be merged: device {device} saved again during the merge")
        commit(target, shards, plan._outlines, pieces, overwrite=overwrite)
    _clear(staging, min((finished for finished, _ in stamps.values()), default=0))


def _held(plan: SavePlan, device_id: int, pieces: Mapping[str, Any]) -> list[Held]:
    work = plan._of(device_id)
    check_storable({name: plan._outlines[name] for name in work})
    values = as_tensors(pieces, plan._outlines)
    for name in work.keys() & values.keys():
        if is_placed(values[name]) and values[name].shape == plan._outlines[name].shape:
            values[name] = _cut(name, values[name], work[name].box)
    if unknown := [name for name in values if name not in plan._outlines]:
        raise BadValueError(f"the plan has no tensor named {listed(unknown)}")
    if missing := [name for name in work if name not in values]:
        raise MismatchError(f"device {device_id} is to save {listed(missing)}, but was given no such piece")
    for name, given in outlines_of({name: values[name] for name in work}).items():
        box = work[name].box
        if given != (wanted := plan._outlines[name]._replace(shape=sizes_of(box))):
            raise MismatchError(
                f"device {device_id} is to save {box_text(box)} of {name!r}, which is {wanted}, but was given {given}"
            )
    return [Held(name, values[name], part.box, [part]) for name, part in work.items()]


def _warn_of_unjoinable(plan: SavePlan) -> None:
    sliced = [name for name, parts in plan._parts.items() if len(parts) > 1]
    if names := [name for name in sliced if plan._outlines[name].dtype.name not in JOINABLE_DTYPES]:
        dtypes = ", ".join(sorted({plan._outlines[name].dtype.name for name in names}))
        warnings.warn(
            f"TensorFlow cannot join slices of {dtypes}, so it will need a reshard of this checkpoint first "
            f"to read {listed(names)} whole or in another layout",
            stacklevel=3,
        )


def staging_of(prefix: str, plan: SavePlan, save_id: int | str | None) -> Path:
    if not isinstance(plan, SavePlan):
        raise BadValueError(f"expected the plan that plan_save gives, not {type(plan).__name__}")
    if save_id is None:
        raise BadValueError(
            "give save_shard and merge a save_id that all processes agree on and no earlier attempt used, such as a "
            "random number that rank 0 broadcasts: without one, a shard left by a crashed save could be merged in"
        )
    identity = ascii((plan._digest, str(save_id)))
    return Path(staging_path(prefix), hashlib.sha256(identity.encode()).hexdigest()[:32])


def _device_folder(staging: Path, plan: SavePlan, device_id: int) -> Path:
    return staging / device_suffix(device_id, plan.device_count).lstrip("_")


def _index_in(folder: Path) -> Path:
    return Path(index_path(str(folder / _BUNDLE)))


def _withdraw(folder: Path) -> None:
    """Put a device's old shard out of a merge's reach, so that it cannot stand in if the new one fails or is killed."""
    with suppress(FileNotFoundError):
        _index_in(folder).unlink()
        sync(folder)


def _stamp(folder: Path) -> tuple[int, int] | None:
    """When a device's shard was finished, and what tells it from one that replaces it. None if there is none."""
    try:
        status = _index_in(folder).stat()
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_ino


def _take(folder: Path, plan: SavePlan, device_id: int, shard: Path) -> list[Piece]:
    """Give a device's data file a second name, and check that its index lists what the plan does."""
    index = Index(str(folder / _BUNDLE))
    stored = {name: index.tensor(name) for name in index.names()}
    found = {name: (outline, [piece.extents for piece in pieces]) for name, (outline, pieces) in stored.items()}
    if found != {name: (plan._outlines[name], [part.extents]) for name, part in plan._of(device_id).items()}:
        raise FormatError(f"{index.path} does not hold the slices that the plan gives device {device_id}")
    pieces = [piece for _, (piece,) in stored.values()]
    check_sizes(pieces)
    shard.unlink()
    try:
        os.link(pieces[0].path, shard)
    except OSError:  # The file system has no links.
        shutil.copyfile(pieces[0].path, shard)
        sync(shard)
    return pieces


def _clear(staging: Path, first_finished: int) -> None:
    """Remove this save's shards and those of earlier ones, but not those of a save that has started since."""
    with suppress(OSError):
        for attempt in staging.parent.iterdir():
            if attempt == staging or attempt.stat().st_mtime_ns < first_finished:
                # First in one step, since a kill must not leave some shards that look like the start of a save.
                shutil.rmtree(attempt.rename(attempt.with_name(f"spent-{os.urandom(8).hex()}")), ignore_errors=True)
        staging.parent.rmdir()


def _cut(name: str, tensor: Any, box: Box) -> Any:
    """A box of a placed tensor, as a plain one. No other process is asked for anything."""
    for _, held, local in local_slices(name, tensor):
        if held == box:
            return local
        if intersection(held, box) == box:
            return local[region_of(box, held)]
        if not volume(box) and not volume(held):
            return local.reshape(sizes_of(box))
    if not is_dtensor(tensor) and tensor.is_fully_addressable:
        return tensor[region_of(box)]
    raise MismatchError(
        f"this process does not hold {box_text(box)} of {name!r}: "
        "make the plan from the sharded tensors themselves, and save only this process's devices"
    )
