"""Which device saves which slice."""

import heapq
import os
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from tftypes._slices.boxes import UNCUT, Box, Extents, Part, Region, region_of, volume, whole
from tftypes._slices.layout import Layout, common_mesh, cut_dims, distinct_boxes, fitted_layouts
from tftypes._slices.mesh import LayoutError, Mesh, checked_device, devices_along, same_devices
from tftypes._slices.outlines import Outline, outlines_of
from tftypes._slices.placed import Placement, placements_of
from tftypes._specs.tensor_spec import TensorSpec
from tftypes.sharding._save_ops import SaveOp, group_save_ops


class SavePlan:
    """Who saves what, as `plan_save` gives it. The same arguments give the same plan in every process."""

    __module__ = "tftypes.sharding"

    def __init__(self, outlines: dict[str, Outline], parts: dict[str, tuple[Part, ...]], device_count: int) -> None:
        self._outlines = outlines
        self._parts = parts
        self._device_count = device_count
        work: dict[int, dict[str, Part]] = defaultdict(dict)
        for name, of_tensor in parts.items():
            for part in of_tensor:
                work[part.device][name] = part
        self._work = dict(sorted(work.items()))

    @property
    def device_count(self) -> int:
        """The number of devices in the mesh, idle ones included."""
        return self._device_count

    @property
    def devices(self) -> list[int]:
        """The devices that have something to save, in order. Each writes one data file."""
        return list(self._work)

    @property
    def tensors(self) -> dict[str, TensorSpec]:
        """The dtype and whole shape of each tensor."""
        return {name: TensorSpec(*outline) for name, outline in self._outlines.items()}

    @property
    def bytes_per_device(self) -> dict[int, int]:
        """How much each device with work saves. Strings and variants, whose size no spec tells, count as nothing."""
        return {
            device: sum(volume(part.box) * self._outlines[name].dtype.itemsize for name, part in work.items())
            for device, work in self._work.items()
        }

    def specs(self, device_id: int) -> dict[str, list[str]]:
        """What a device saves, in SaveV2's words: `{"w": ["4 8 0,2:-"]}`. A whole tensor's spec is `""`."""
        return {name: [_spec_text(self._outlines[name].shape, part)] for name, part in self._of(device_id).items()}

    def regions(self, device_id: int) -> dict[str, Region]:
        """What a device saves, as slices that index the whole tensors."""
        return {name: region_of(part.box) for name, part in self._of(device_id).items()}

    def slices(self, name: str) -> dict[int, Region]:
        """Each device that saves part of a tensor, with that part."""
        if name not in self._parts:
            raise LayoutError(f"the plan has no tensor named {name!r}")
        return {part.device: region_of(part.box) for part in self._parts[name]}

    def save_ops(self, device_id: int, prefix: str | os.PathLike[str]) -> list[SaveOp]:
        """The SaveV2 operations that write a device's part, under the prefix with the device's suffix."""
        return group_save_ops(self.specs(device_id), prefix, device_id, self._device_count)

    def _of(self, device_id: int) -> dict[str, Part]:
        return self._work.get(checked_device(device_id, self._device_count), {})

    @cached_property
    def _digest(self) -> str:
        """The same for equal plans, in any process."""
        from hashlib import sha256

        digest = sha256(str(self._device_count).encode())
        for name, (shape, dtype) in sorted(self._outlines.items()):
            parts = [(part.device, part.extents) for part in self._parts[name]]
            digest.update(ascii((name, shape, dtype.name, parts)).encode())
        return digest.hexdigest()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SavePlan):
            return NotImplemented
        return (self._outlines, self._parts, self._device_count) == (other._outlines, other._parts, other._device_count)

    def __getstate__(self) -> tuple[Any, ...]:
        """Plain tuples, so that a pickle names no private class."""
        outlines = {name: tuple(outline) for name, outline in self._outlines.items()}
        parts = {name: list(map(tuple, of_tensor)) for name, of_tensor in self._parts.items()}
        return outlines, parts, self._device_count

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        outlines = {name: Outline(*outline) for name, outline in state[0].items()}
        parts = {name: tuple(map(Part._make, of_tensor)) for name, of_tensor in state[1].items()}
        SavePlan.__init__(self, outlines, parts, state[2])

    def __repr__(self) -> str:
        return f"<SavePlan: {len(self._parts)} tensors, saved by {len(self._work)} of {self._device_count} devices>"


def plan_save(
    tensors: Mapping[str, Any],
    layouts: Mapping[str, Any] | None = None,
    *,
    balance: bool = False,
    uneven: bool = False,
) -> SavePlan:
    """Choose one device to save each distinct slice: as in DTensor, the lowest that holds it.

    Args:
        tensors: Whole tensors of any framework, or their `TensorSpec`s, by name. No values are read.
        layouts: By name, a `Layout`, a DTensor `Layout` or a jax `NamedSharding`. A tensor without one is replicated,
            but a torch DTensor or a sharded jax array is saved as it lies: by rank, or by place in `jax.devices()`.
        balance: Give each slice to the least loaded device that holds it, in place of the lowest.
        uneven: Allow sizes that do not divide. The first slices are then one longer than the rest.

    Raises:
        LayoutError: A layout does not fit its tensor, a size is unknown, or the layouts are on different devices.
    """
    outlines = outlines_of(tensors)
    fitted = fitted_layouts(outlines, layouts, uneven)
    mesh = common_mesh(fitted)
    parts = {}
    known: dict[tuple[Layout | None, tuple[int, ...]], tuple[Part, ...]] = {}
    for name, outline in outlines.items():
        key = (fitted.get(name), outline.shape)
        if key not in known:
            known[key] = _lowest_parts(*key)
        parts[name] = known[key]
    plan = SavePlan(outlines, _balanced(parts, outlines, fitted, mesh) if balance else parts, mesh.size)
    placements = placements_of({name: tensor for name, tensor in tensors.items() if name not in (layouts or ())})
    placements |= {name: one for name, one in (layouts or {}).items() if isinstance(one, Placement)}
    return _as_placed(plan, placements, balance)


def _as_placed(plan: SavePlan, placements: Mapping[str, Placement], balance: bool) -> SavePlan:
    """The plan, but with each of these tensors saved by the devices that hold it."""
    if not placements:
        return plan
    outlines = plan._outlines
    others = {name: parts for name, parts in plan._parts.items() if name not in placements}
    loads = defaultdict(int, SavePlan(outlines, others, plan.device_count).bytes_per_device)
    jobs = [
        (name, box, devices)
        for name, placement in placements.items()
        for box, devices in _holders(placement, outlines[name].shape).items()
    ]
    jobs.sort(key=lambda job: (len(job[2]), -volume(job[1]) * outlines[job[0]].dtype.itemsize, job[:2]))
    placed: dict[str, list[Part]] = defaultdict(list)
    for name, box, devices in jobs:
        device = min(devices, key=loads.__getitem__) if balance else devices[0]
        loads[device] += volume(box) * outlines[name].dtype.itemsize
        placed[name].append(Part(device, box, _extents(box, outlines[name].shape)))
    parts = {name: tuple(sorted(placed[name], key=lambda part: part.box)) or others[name] for name in outlines}
    return SavePlan(outlines, parts, max(plan.device_count, *(one.device_count for one in placements.values())))


def _holders(placement: Placement, shape: tuple[int, ...]) -> dict[Box, list[int]]:
    """The devices that have each distinct slice, in order. A tensor with no elements is stored whole."""
    holders = defaultdict(list)
    for device, box in sorted(placement.boxes.items()):
        if volume(box):
            holders[box].append(device)
    return holders or {whole(shape): sorted(placement.boxes) or [0]}


def _extents(box: Box, shape: tuple[int, ...]) -> Extents | None:
    extents = tuple([UNCUT if b - a == size else (a, b - a) for (a, b), size in zip(box, shape, strict=True)])
    return None if set(extents) <= {UNCUT} else extents


def _lowest_parts(layout: Layout | None, shape: tuple[int, ...]) -> tuple[Part, ...]:
    parts = []
    if layout is not None and not layout.is_replicated:
        specs = layout.specs
        for device, box in distinct_boxes(layout, shape):
            extents = tuple([(a, b - a) if spec else UNCUT for spec, (a, b) in zip(specs, box, strict=True)])
            if all(length for _, length in extents):  # The format has no slice of length 0.
                parts.append(Part(device, box, extents))
    return tuple(parts) if len(parts) > 1 else (Part(0, whole(shape), None),)


def _balanced(
    parts: dict[str, tuple[Part, ...]], outlines: dict[str, Outline], layouts: dict[str, Layout], mesh: Mesh
) -> dict[str, tuple[Part, ...]]:
    """Place the slices with the fewest holders first, and among those the largest, each on its idlest holder."""
    grids: dict[Layout | None, int] = {}
    copies: dict[tuple[int, ...], int] = {}  # How far from a slice's lowest holder the others are, numbered.
    jobs = []
    for name, of_tensor in parts.items():
        layout = layouts.get(name)
        if layout not in grids:
            grids[layout] = copies.setdefault(_copy_offsets(layout, mesh), len(copies))
        itemsize = outlines[name].dtype.itemsize or 1
        jobs += [(grids[layout], volume(part.box) * itemsize, name, at) for at, part in enumerate(of_tensor)]
    offsets = list(copies)
    jobs.sort(key=lambda job: (len(offsets[job[0]]), -job[1], job[2:]))

    loads: dict[int, int] = defaultdict(int)
    heaps: dict[tuple[int, int], list[tuple[int, int]]] = {}
    placed = {name: list(of_tensor) for name, of_tensor in parts.items()}
    for grid, size, name, at in jobs:
        lowest, box, extents = placed[name][at]
        if (grid, lowest) not in heaps:
            heaps[grid, lowest] = [(0, lowest + offset) for offset in offsets[grid]]
        heap = heaps[grid, lowest]
        while heap[0][0] != loads[device := heap[0][1]]:  # It has taken work since it was last looked at.
            heapq.heapreplace(heap, (loads[device], device))
        loads[device] += size
        placed[name][at] = Part(device, box, extents)
    return {name: tuple(of_tensor) for name, of_tensor in placed.items()}


def _copy_offsets(layout: Layout | None, mesh: Mesh) -> tuple[int, ...]:
    if layout is None:
        return tuple(range(mesh.size))
    if not same_devices(layout.mesh, mesh):
        return (0,)
    used = cut_dims(layout)
    return tuple(devices_along(layout.mesh, [dim for dim in layout.mesh.dims if dim not in used]))


def _spec_text(shape: tuple[int, ...], part: Part) -> str:
    if part.extents is None:
        return ""
    extents = ":".join("-" if extent == UNCUT else f"{extent[0]},{extent[1]}" for extent in part.extents)
    return f"{' '.join(map(str, shape))} {extents}"
