"""A device's own slices, out of tensors that are spread over several."""

from collections.abc import Iterator, Mapping
from typing import Any

from tftypes._bundle import shards
from tftypes._files.paths import StrPath
from tftypes._slices.boxes import Box, box_text, intersection, region_of, sizes_of, volume
from tftypes._slices.placed import is_dtensor, is_placed, local_slices
from tftypes._types.errors import MismatchError
from tftypes.sharding import SavePlan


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
    own = _OwnPieces(plan, device_id, pieces) if isinstance(pieces, Mapping) else pieces
    shards.save_shard(prefix, plan, device_id, own, save_id=save_id)


class _OwnPieces(Mapping[str, Any]):
    """Cuts each piece when it is asked for, which is after the device's old shard has been withdrawn."""

    def __init__(self, plan: SavePlan, device_id: int, pieces: Mapping[str, Any]) -> None:
        self._plan = plan
        self._device_id = device_id
        self._pieces = pieces

    def __getitem__(self, name: str) -> Any:
        piece, part = self._pieces[name], self._plan._of(self._device_id).get(name)
        if part is None or not is_placed(piece) or piece.shape != self._plan._outlines[name].shape:
            return piece
        return _cut(name, piece, part.box)

    def __iter__(self) -> Iterator[str]:
        return iter(self._pieces)

    def __len__(self) -> int:
        return len(self._pieces)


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
