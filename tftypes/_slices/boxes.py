"""The geometry of slices. A box is a (start, stop) for each axis; a region is the same, as slices that index arrays."""

import itertools
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

Box = tuple[tuple[int, int], ...]
Region = tuple[slice, ...]

# A (start, length) for each axis, as files store a slice. An axis that is not cut is UNCUT, whatever its size.
Extents = tuple[tuple[int, int], ...]
UNCUT = (0, -1)

_PRIME = 2**127 - 1
_LEAF_SIZE = 8


class Part(NamedTuple):
    """One slice of a tensor, and the device that saves it. A whole tensor has no extents."""

    device: int
    box: Box
    extents: Extents | None


def whole(shape: Iterable[int]) -> Box:
    return tuple([(0, size) for size in shape])


def sizes_of(box: Box) -> tuple[int, ...]:
    return tuple([stop - start for start, stop in box])


def volume(box: Box) -> int:
    return math.prod(sizes_of(box))


def region_of(box: Box, within: Box | None = None) -> Region:
    """The box as an index into the whole tensor, or into an array that holds the box `within`."""
    if within is None:
        return tuple([slice(start, stop) for start, stop in box])
    return tuple([slice(start - base, stop - base) for (start, stop), (base, _) in zip(box, within, strict=True)])


def box_of(region: Region) -> Box:
    return tuple([(axis.start, axis.stop) for axis in region])


def box_text(box: Box) -> str:
    return f"[{', '.join(f'{start}:{stop}' for start, stop in box)}]"


def intersection(first: Box, second: Box) -> Box | None:
    """What two boxes share, or None if that is no element."""
    shared = tuple([(max(a, c), min(b, d)) for (a, b), (c, d) in zip(first, second, strict=True)])
    return shared if all(start < stop for start, stop in shared) else None


def runs(box: Box, most: int) -> Iterator[Box]:
    """The box in C order, as boxes of at most `most` elements, each of which is one stretch of its memory."""
    sizes = sizes_of(box)
    if math.prod(sizes) <= most:
        if 0 not in sizes:
            yield box
        return
    axis = next(axis for axis in range(len(box)) if math.prod(sizes[axis + 1 :]) <= most)
    step = most // math.prod(sizes[axis + 1 :])
    start, stop = box[axis]
    for lead in itertools.product(*(range(*span) for span in box[:axis])):
        for at in range(start, stop, step):
            yield (*((index, index + 1) for index in lead), (at, min(at + step, stop)), *box[axis + 1 :])


def tiling_fault(box: Box, tiles: Iterable[Box]) -> str | None:
    """In words, a place where the tiles leave a gap in the box or overlap. None if they cover it exactly once."""
    inside = _clipped(tiles, box)
    if not volume(box) or inside == [box] or _cover_once(box, inside):
        return None
    # Halve the box, keeping a faulty half, until no tile's edge runs through it.
    for axis in range(len(box)):
        while edges := sorted({edge for tile in inside for edge in tile[axis]} - set(box[axis])):
            (start, stop), middle = box[axis], edges[len(edges) // 2]
            low, high = ((*box[:axis], span, *box[axis + 1 :]) for span in ((start, middle), (middle, stop)))
            box = high if _cover_once(low, _clipped(inside, low)) else low
            inside = _clipped(inside, box)
    return f"its slices overlap at {box_text(box)}" if inside else f"its slices leave a gap at {box_text(box)}"


def _clipped(tiles: Iterable[Box], box: Box) -> list[Box]:
    return [part for tile in tiles if (part := intersection(tile, box)) is not None]


def _cover_once(box: Box, tiles: list[Box]) -> bool:
    """Compare volumes after moving every edge to a random place, so that no gap can make up for an overlap.

    A true tiling always passes, and a false one with a chance below 2**-100. Comparing pairs would take quadratic time.
    """
    place: dict[tuple[int, int], int] = defaultdict(lambda: int.from_bytes(os.urandom(16)))

    def measure(tile: Box) -> int:
        product = 1
        for axis, (start, stop) in enumerate(tile):
            product = product * (place[axis, stop] - place[axis, start]) % _PRIME
        return product

    return sum(map(measure, tiles)) % _PRIME == measure(box)


class BoxTree:
    """Finds which of many boxes touch another, without looking at them all."""

    def __init__(self, boxes: Sequence[Box], members: list[int] | None = None) -> None:
        self._boxes = boxes
        self._members = list(range(len(boxes))) if members is None else members
        self._halves: list[tuple[Box, BoxTree]] = []
        if len(self._members) > _LEAF_SIZE and boxes[0]:
            axis = max(range(len(boxes[0])), key=lambda axis: len({boxes[at][axis] for at in self._members}))
            ordered = sorted(self._members, key=lambda at: boxes[at][axis])
            for half in (ordered[: len(ordered) // 2], ordered[len(ordered) // 2 :]):
                axes = zip(*(boxes[at] for at in half), strict=True)
                bounds = tuple((min(spans)[0], max(stop for _, stop in spans)) for spans in axes)
                self._halves.append((bounds, BoxTree(boxes, half)))

    def touching(self, box: Box) -> list[tuple[int, Box]]:
        """The position of each box that shares elements with this one, and what they share."""
        if self._halves:
            near = [half for bounds, half in self._halves if intersection(bounds, box) is not None]
            return sorted(found for half in near for found in half.touching(box))
        return [(at, part) for at in self._members if (part := intersection(self._boxes[at], box)) is not None]
