"""`save`, for tensors that are whole and for those that are spread over devices or processes."""

import os
import shutil
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from tftypes._bundle import save as bundle
from tftypes._bundle.paths import target_prefix
from tftypes._files.paths import StrPath, local_path
from tftypes._formats.detection import format_named
from tftypes._frameworks.base import loaded
from tftypes._slices.boxes import Box, tiling_fault, whole
from tftypes._slices.outlines import Outline
from tftypes._slices.placed import Placement, is_placed, local_slices
from tftypes._types.errors import BadValueError, MismatchError
from tftypes.checkpoint._processes import Processes, processes_of
from tftypes.checkpoint._shards import merge, save_shard, staging_of
from tftypes.sharding import LayoutError, SavePlan, plan_save


def save(
    prefix: StrPath,
    tensors: Mapping[str, Any],
    layouts: Mapping[str, Any] | None = None,
    *,
    overwrite: bool = False,
    balance: bool = False,
    uneven: bool = False,
    slice_all: bool = False,
) -> None:
    """Write a checkpoint that TensorFlow restores. It appears whole or not at all, and is on the disk on return.

    torch's DTensors and jax's sharded arrays are stored in the slices that their devices hold. If those are in several
    processes, every process of the job must call `save`, with a prefix on a file system that they share. Each writes
    only its own slices, and an error in one is raised in all.

    Args:
        prefix: What the files' names start with, such as `run/ckpt`. Missing folders are made.
        tensors: By name, tensors of any framework, or anything else that converts to one. Python's floats are
            stored as float64.
        layouts: As `plan_save` takes them. Each device that has slices to save gets a data file.
        overwrite: Replace a checkpoint that is already there.
        balance: Spread the bytes evenly over the data files, as `plan_save` does.
        uneven: Allow layouts whose sizes do not divide.
        slice_all: Also slice the dtypes that TensorFlow cannot join, such as float16. By default they stay whole,
            unless they are in several processes.

    Raises:
        FileExistsError: There is a checkpoint at the prefix, and `overwrite` is not set.
        LayoutError: A layout does not fit its tensor.
        ConversionError: A value is no tensor that a checkpoint can hold.
    """
    if format_named(path := local_path(prefix, "a checkpoint")):
        raise BadValueError(
            f"{path} names another format: save under a checkpoint's prefix, which reshard can copy to safetensors"
        )
    given, plain = tensors.values() if isinstance(tensors, Mapping) else (), loaded("numpy", "ndarray")
    if processes := processes_of(one for one in given if type(one) is not plain and is_placed(one)):
        _save_together(processes, prefix, tensors, layouts, overwrite, balance)
    else:
        bundle.save(prefix, tensors, layouts, overwrite=overwrite, balance=balance, uneven=uneven, slice_all=slice_all)


class _Share(NamedTuple):
    """What one process tells the others that it has."""

    outlines: dict[str, Outline]
    boxes: dict[str, dict[int, Box]]  # Of its sharded tensors, by device.
    device: int  # Which stands for it as the holder of the rest.
    save_id: str


def _save_together(
    processes: Processes, prefix: StrPath, tensors: Mapping[str, Any], layouts: object, overwrite: bool, balance: bool
) -> None:
    def share() -> _Share:
        if layouts:
            raise BadValueError(
                "tensors in several processes are saved as they lie: give no layouts, and reshard later"
            )
        _, values, outlines = bundle.accepted(prefix, tensors, overwrite)
        boxes = {
            name: {device: box for device, box, _ in local_slices(name, value)}
            for name, value in values.items()
            if is_placed(value)
        }
        return _Share(outlines, boxes, processes.device, os.urandom(16).hex())

    def write() -> None:
        own = shares[processes.own]
        for device in {own.device}.union(*own.boxes.values()):
            save_shard(prefix, plan, device, tensors, save_id=save_id)

    def finish() -> None:
        if processes.own == 0:
            merge(prefix, plan, overwrite=overwrite, save_id=save_id)

    shares = processes.each(share)
    plan, save_id = _joint_plan(shares, processes.device_count, balance), shares[0].save_id
    try:
        processes.each(write)
        processes.each(finish)
    except Exception:
        staging = staging_of(target_prefix(prefix), plan, save_id)  # No later merge could know the id.
        shutil.rmtree(staging, ignore_errors=True)
        with suppress(OSError):
            staging.parent.rmdir()
        raise


def _joint_plan(shares: list[_Share], device_count: int, balance: bool) -> SavePlan:
    """The processes may have different tensors, as the stages of a pipeline do. A plain one is the first holder's."""
    outlines: dict[str, Outline] = {}
    boxes: dict[str, dict[int, Box]] = defaultdict(dict)
    for process, share in enumerate(shares):
        for name, outline in share.outlines.items():
            if (first := outlines.setdefault(name, outline)) != outline:
                raise MismatchError(f"tensor {name!r} is {outline} in process {process}, but {first} in an earlier one")
            if name in share.boxes:
                boxes[name] |= share.boxes[name]
            elif not boxes[name]:
                boxes[name][share.device] = whole(outline.shape)
    for name, outline in outlines.items():
        if fault := tiling_fault(whole(outline.shape), set(boxes[name].values())):
            raise LayoutError(f"tensor {name!r}, as the processes together hold it: {fault}")
    placements = {name: Placement(held, device_count) for name, held in boxes.items()}
    return plan_save(outlines, placements, balance=balance)
