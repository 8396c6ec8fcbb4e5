"""`reshard`: the same tensors in other shards or another format, streamed from one file to another."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from typing import Any

from tftypes._bundle.paths import index_path, target_prefix
from tftypes._bundle.reshard import write_bundle
from tftypes._bundle.storage import check_storable, storage_plan
from tftypes._files.atomic import refuse_existing
from tftypes._files.paths import StrPath, local_path
from tftypes._formats import ModelFile, open_weights
from tftypes._formats.detection import is_file_name
from tftypes._formats.safetensors import writer as safetensors_writer
from tftypes._slices.layout import common_mesh, fitted_layouts
from tftypes._slices.outlines import Outline
from tftypes._types.errors import BadValueError, FormatError
from tftypes._weights.base import Weights
from tftypes.checkpoint._keys import Keys
from tftypes.sharding import Layout, plan_save


def reshard(
    source: StrPath,
    target: StrPath,
    layouts: Mapping[str, Any] | None = None,
    *,
    executor: Executor | None = None,
    overwrite: bool = False,
    balance: bool = False,
    uneven: bool = False,
    slice_all: bool = False,
    progress: Callable[[int, int], object] | None = None,
    max_shard_bytes: int | None = None,
) -> None:
    """Copy weights into other shards. Each byte is read, checked and written once, a few megabytes at a time.

    Args:
        source: Whatever `open` takes.
        target: The new checkpoint's prefix, or for safetensors a name such as `out/model.safetensors`, beside which
            any shards and their index are put. With `overwrite`, it may be the source's own.
        layouts: As `save` takes them. A tensor without one is stored whole, so none at all give one shard.
            safetensors holds no slices: there, whole tensors are spread evenly over a file for each device.
        executor: Runs the copies, a tensor or several to a task. Its workers need both paths on a file system that
            they share. By default, threads of this process.
        overwrite: Replace a checkpoint that is already at the target.
        balance: As for `save`.
        uneven: As for `save`.
        slice_all: As for `save`.
        progress: Called now and then with the bytes copied so far, and the total.
        max_shard_bytes: For safetensors, and in place of layouts: the most bytes of tensors in one file.

    Raises:
        FormatError: The source is damaged. Nothing is then written.
        FileExistsError: There is a checkpoint at the target, and `overwrite` is not set.
        LayoutError: A layout does not fit its tensor.
        ConversionError: The target's format cannot hold one of the tensors.
    """
    if executor is not None and not hasattr(executor, "submit"):
        raise BadValueError(f"expected a concurrent.futures.Executor, not {type(executor).__name__}")
    file, path = open_weights(source), local_path(target, "a checkpoint")
    outlines, keys = file.weights.outlines, Keys(file)
    if isinstance(layouts, Mapping):
        layouts = {keys.of(name): layout for name, layout in layouts.items()}
    if safetensors_writer.is_target(path):
        files = safetensors_writer.Target(path, overwrite)
        fitted = fitted_layouts(outlines, layouts, uneven=True)
        shards = _whole_shards(safetensors_writer.storable(outlines), fitted, max_shard_bytes)
        files.write(_sound_weights(file), file.names, shards, executor, progress)
        return
    if is_file_name(path):
        raise BadValueError(
            f"{path} cannot be written: give a checkpoint's prefix, or a name that ends in .safetensors"
        )
    if max_shard_bytes is not None:
        raise BadValueError("a largest shard is for a target that ends in .safetensors; shard a checkpoint by layouts")
    prefix = target_prefix(path)
    refuse_existing(index_path(prefix), overwrite)
    if file.kind != "checkpoint":
        check_storable(outlines)
    plan = storage_plan(outlines, layouts, balance, uneven, slice_all)
    write_bundle(_sound_weights(file), prefix, plan, overwrite=overwrite, executor=executor, progress=progress)


def _sound_weights(file: ModelFile) -> Weights:
    """A copy would give damaged values a new, true checksum."""
    if file.has_file_checksums and (problems := file.damage()):
        raise FormatError(problems[0])
    file.weights.require_present(file.weights.outlines)
    return file.weights


def _whole_shards(outlines: Mapping[str, Outline], layouts: Mapping[str, Layout], most: int | None) -> list[list[str]]:
    if most is None:
        mesh = common_mesh(layouts)
        uncut = {name: Layout([None] * len(outline.shape), mesh) for name, outline in outlines.items()}
        plan = plan_save(outlines, uncut, balance=True)
        return [list(plan.regions(device)) for device in plan.devices]
    if layouts:
        raise BadValueError("give either a mesh or a largest shard, not both")
    if not isinstance(most, int) or most < 1:
        raise BadValueError(f"max_shard_bytes must be a positive integer, not {most!r}")
    return safetensors_writer.by_size(outlines, most)
