"""Tensors that know where their own slices are: torch's DTensors, and jax's arrays on several devices.

A device is a process's rank in torch, and a position in `jax.devices()` in jax. No `Layout` stands in between, since
torch cuts a size that does not divide in its own way, and each tensor may have a mesh of its own.
"""

import itertools
import sys
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tftypes._frameworks.base import loaded
from tftypes._frameworks.torch_internals import split_factor
from tftypes._sizes import shape_text
from tftypes._slices.boxes import Box, box_text, sizes_of
from tftypes._slices.mesh import LayoutError


class Placement(NamedTuple):
    """The box that each device holds of a tensor. Devices that hold none of it may be left out."""

    boxes: Mapping[int, Box]
    device_count: int


def is_dtensor(tensor: Any) -> bool:
    return isinstance(tensor, loaded("torch.distributed.tensor", "DTensor"))


def is_placed(tensor: Any) -> bool:
    if isinstance(tensor, loaded("jax", "Array")) and not isinstance(tensor, loaded("jax.core", "Tracer")):
        return len(tensor.sharding.device_set) > 1
    return is_dtensor(tensor)


def placements_of(tensors: Mapping[str, Any]) -> dict[str, Placement]:
    """For those tensors that have one. Every process finds the same, without asking the others."""
    found = {}
    known: dict[Any, Placement] = {}
    for name, tensor in tensors.items():
        if is_placed(tensor):
            how = (tensor.device_mesh, tensor.placements) if is_dtensor(tensor) else tensor.sharding
            if (key := (how, tuple(tensor.shape))) not in known:
                known[key] = _torch_placement(name, tensor) if is_dtensor(tensor) else _jax_placement(name, tensor)
            found[name] = known[key]
    return found


def local_slices(name: str, tensor: Any) -> Iterator[tuple[int, Box, Any]]:
    """What this process holds of a placed tensor: each device, with its box and the plain tensor that has it."""
    if not is_dtensor(tensor):
        numbers = _jax_numbers(name, tensor)
        for shard in tensor.addressable_shards:
            yield numbers[shard.device], _jax_box(shard.index, tensor.shape), shard.data
    elif (place := tensor.device_mesh.get_coordinate()) is not None:
        box, local = _torch_box(name, tensor, place), tensor.to_local().detach()
        if tuple(local.shape) != sizes_of(box):
            held = shape_text(local.shape)
            raise LayoutError(f"tensor {name!r}: its placements give this rank {box_text(box)}, but it holds {held}")
        yield sys.modules["torch.distributed"].get_rank(), box, local


def _jax_placement(name: str, array: Any) -> Placement:
    numbers, indices = _jax_numbers(name, array), array.sharding.devices_indices_map(array.shape)
    return Placement({numbers[device]: _jax_box(index, array.shape) for device, index in indices.items()}, len(numbers))


def _jax_numbers(name: str, array: Any) -> dict[Any, int]:
    if getattr(getattr(array.sharding, "spec", None), "unreduced", None):
        raise LayoutError(f"tensor {name!r}: the devices of an unreduced sharding hold terms of a sum, not slices")
    platform = next(iter(array.sharding.device_set)).platform
    return {device: number for number, device in enumerate(sys.modules["jax"].devices(platform))}


def _jax_box(index: tuple[slice, ...], shape: tuple[int, ...]) -> Box:
    return tuple([axis.indices(size)[:2] for axis, size in zip(index, shape, strict=True)])


def _torch_placement(name: str, tensor: Any) -> Placement:
    ranks = tensor.device_mesh.mesh
    places = itertools.product(*map(range, ranks.shape))
    boxes = {rank: _torch_box(name, tensor, at) for rank, at in zip(ranks.flatten().tolist(), places, strict=True)}
    return Placement(boxes, sys.modules["torch.distributed"].get_world_size())


def _torch_box(name: str, tensor: Any, place: Any) -> Box:
    """Each mesh dimension in turn cuts what the earlier ones left, which for a while may be several runs of an axis."""
    axes = [[range(size)] for size in tensor.shape]
    for placement, ways, at in zip(tensor.placements, tensor.device_mesh.shape, place, strict=True):
        if placement.is_partial():
            raise LayoutError(
                f"tensor {name!r} is {placement!r}, so its ranks hold terms and not slices: redistribute it first"
            )
        if not placement.is_replicate():
            # FSDP2 over tensor parallelism takes its share of each block that a later dimension will cut out.
            runs, blocks = axes[placement.dim], split_factor(placement)
            shares = (_chunk(_chunk(runs, blocks, block), ways, at) for block in range(blocks))
            axes[placement.dim] = [run for share in shares for run in share]
    if any(one.stop != following.start for runs in axes for one, following in itertools.pairwise(runs)):
        raise LayoutError(f"tensor {name!r}: {tensor.placements} gives a rank several slices: redistribute it first")
    return tuple([(runs[0].start, runs[-1].stop) if runs else (0, 0) for runs in axes])


def _chunk(runs: list[range], ways: int, at: int) -> list[range]:
    """One part of the runs, as `torch.chunk` cuts: all are rounded up, so that the last are short or empty."""
    length = -(-sum(map(len, runs)) // ways)
    start, kept = at * length, []
    for run in runs:
        kept.append(run[max(start, 0) : max(start + length, 0)])
        start -= len(run)
    return [run for run in kept if run]
