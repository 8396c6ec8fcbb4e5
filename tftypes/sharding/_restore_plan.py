"""Which stored slices each device must read."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol

from tftypes._slices.boxes import Box, BoxTree, Region, box_of, region_of, tiling_fault, whole
from tftypes._slices.layout import Layout, common_mesh, device_box, fitted_layouts
from tftypes._slices.mesh import LayoutError, checked_device
from tftypes._slices.outlines import outlines_of
from tftypes._types.errors import FormatError
from tftypes.sharding._save_plan import SavePlan


class Stored(Protocol):
    """Tensors that are stored in slices, as in an open checkpoint."""

    @property
    def specs(self) -> Mapping[str, Any]: ...
    def slices(self, name: str, /) -> Sequence[Region]: ...


class Read(NamedTuple):
    """One copy that a device makes: `local[target] = tensor[stored][source]`."""

    stored: Region
    """The stored slice, within the whole tensor."""
    source: Region
    """The part that the device needs, within the stored slice."""
    target: Region
    """Where that goes, within the device's own slice."""


Read.__module__ = "tftypes.sharding"


class _Wanted(NamedTuple):
    shape: tuple[int, ...]
    layout: Layout | None
    stored: tuple[Box, ...]
    tree: BoxTree

    def box(self, device_id: int) -> Box:
        if self.layout is None or self.layout.is_replicated:
            return whole(self.shape)
        return device_box(self.layout, self.shape, device_id)


class RestorePlan:
    """Who reads what, as `plan_restore` gives it. A device's reads are worked out when they are asked for."""

    __module__ = "tftypes.sharding"

    def __init__(self, wanted: dict[str, _Wanted], device_count: int) -> None:
        self._wanted = wanted
        self._device_count = device_count

    @property
    def device_count(self) -> int:
        """The number of devices in the mesh."""
        return self._device_count

    def regions(self, device_id: int) -> dict[str, Region]:
        """The part of each tensor that a device is to hold, as `Checkpoint.read` takes it."""
        device_id = checked_device(device_id, self._device_count)
        return {name: region_of(wanted.box(device_id)) for name, wanted in self._wanted.items()}

    def reads(self, device_id: int) -> dict[str, list[Read]]:
        """For each tensor, the copies that fill the device's part exactly once."""
        device_id = checked_device(device_id, self._device_count)
        reads = {}
        for name, wanted in self._wanted.items():
            box = wanted.box(device_id)
            reads[name] = [
                Read(region_of(wanted.stored[at]), region_of(part, wanted.stored[at]), region_of(part, box))
                for at, part in wanted.tree.touching(box)
            ]
        return reads

    def __getstate__(self) -> tuple[Any, ...]:
        """Plain tuples, so that a pickle names no private class."""
        return {name: (one.shape, one.layout, one.stored) for name, one in self._wanted.items()}, self._device_count

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        plain, self._device_count = state
        tree_of = cache(BoxTree)
        self._wanted = {
            name: _Wanted(shape, layout, boxes, tree_of(boxes)) for name, (shape, layout, boxes) in plain.items()
        }

    def __repr__(self) -> str:
        return f"<RestorePlan: {len(self._wanted)} tensors, read by {self._device_count} devices>"


def plan_restore(
    stored: SavePlan | Stored,
    layouts: Mapping[str, Any] | None = None,
    *,
    names: Iterable[str] | None = None,
    uneven: bool = False,
) -> RestorePlan:
    """Work out which stored slices each device must read, to hold tensors in any other layout.

    Args:
        stored: An open checkpoint, or the plan that saved it.
        layouts: The layouts wanted, as `plan_save` takes them. A tensor without one is read whole by every device.
        names: The tensors to restore. By default, all.
        uneven: Allow sizes that do not divide.

    Raises:
        LayoutError: A layout does not fit its tensor, or a name is not stored.
        FormatError: The stored slices of a tensor leave a gap or overlap.
    """
    if not hasattr(stored, "specs") or not hasattr(stored, "slices"):
        raise LayoutError(f"expected an open checkpoint or a SavePlan, not {type(stored).__name__}")
    if isinstance(names, str):
        raise LayoutError(f"expected a list of names, such as [{names!r}]")
    outlines = stored._outlines if isinstance(stored, SavePlan) else outlines_of(stored.specs)
    fitted = fitted_layouts(outlines, layouts, uneven)
    trees: dict[tuple[tuple[int, ...], tuple[Box, ...]], BoxTree] = {}
    wanted = {}
    for name in outlines if names is None else names:
        if name not in outlines:
            raise LayoutError(f"no tensor named {name!r} is stored")
        shape = outlines[name].shape
        if isinstance(stored, SavePlan):
            boxes = tuple([part.box for part in stored._parts[name]])
        else:
            boxes = tuple(map(box_of, stored.slices(name)))
        if (shape, boxes) not in trees:
            if fault := tiling_fault(whole(shape), boxes):
                where = f"{stored.prefix}.index: " if hasattr(stored, "prefix") else ""
                raise FormatError(f"{where}tensor {name!r}: {fault}")
            trees[shape, boxes] = BoxTree(boxes)
        wanted[name] = _Wanted(shape, fitted.get(name), boxes, trees[shape, boxes])
    return RestorePlan(wanted, common_mesh(fitted).size)
