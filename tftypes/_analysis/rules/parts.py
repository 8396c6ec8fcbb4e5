"""Joining tensors, taking them apart, and picking from them."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import pairwise

from tftypes._analysis.rules import Axis, MaybeDim, Shapes, Sizes, count_of, total
from tftypes._analysis.rules.indexing import sliced
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Shape,
    Unsure,
    broadcast,
    has_rank,
    locate,
    ranked,
    replaced,
    same_shape,
    size_at,
    tidy,
    with_rank,
)
from tftypes._analysis.values import Gap, Tensor, Unknown, Value
from tftypes._analysis.values.tensors import join_shapes
from tftypes._sizes import Dim, ceil_divide, differ, divide, is_fraction, multiply, shape_text, size_text, subtract

# The most parts that a tensor is taken apart into.
MAX_PARTS = 1024


def concat(parts: Shapes, axis: int = 0) -> Shape:
    """The inputs end to end along an axis. Their other sizes must agree."""
    if not parts or not all(parts):
        raise Unsure
    rank = next((len(part) for part in parts if has_rank(part)), None)
    lengths, result = [], UNKNOWN
    for part in parts:
        shape = part if rank is None or has_rank(part) else with_rank(part, rank)
        if rank is not None and len(shape) != rank:
            raise Clash(f"cannot join {_listed(parts)} along axis {axis}: their ranks differ")
        place = locate(shape, axis)
        lengths.append(size_at(shape, place))
        rest = replaced(shape, place, None)
        if result is UNKNOWN or rest == result:
            result = rest
        else:
            result = same_shape(result, rest, lambda: f"cannot join {_listed(parts)} along axis {axis}")
    return replaced(result, locate(result, axis), total(lengths))


def stack(parts: Shapes, axis: int = 0, count: MaybeDim = None) -> Shape:
    """The inputs, which must have one shape, along a new axis. `count` is their number, if not all are listed."""
    if not parts:
        raise Unsure
    shape = parts[0]
    for other in parts[1:]:
        if other != shape:
            shape = same_shape(shape, other, f"cannot stack {_listed(parts)}")
    place = locate(shape, axis, 1)
    return (*shape[:place], count[0] if count else len(parts), *shape[place:])


def pack(items: Sequence[Value], parts: Mapping[int, Tensor], noun: str) -> Shape:
    """That of a nested list, given a tensor under the id of each item. A gap may be empty, so it is never at fault."""
    sure = list(dict.fromkeys(parts[id(item)].shape for item in items if type(item) is not Gap))
    shape = sure[0] if sure else reduce(join_shapes, [part.shape for part in parts.values()])
    for other in sure[1:]:
        shape = same_shape(shape, other, f"cannot make one {noun} of {shape_text(shape)} and {shape_text(other)}")
    return tidy((count_of(items), *shape))


def unstack(x: Shape, axis: int = 0) -> list[Shape]:
    """One tensor for each place along an axis."""
    place = locate(x, axis)
    return [replaced(x, place)] * _count(x[place])


def split_at(x: Shape, sections: Dim | Sizes, axis: int = 0) -> list[Shape]:
    """Equal parts, or the parts between the given indices."""
    place = locate(x, axis)
    if not isinstance(sections, tuple):
        return _equal_parts(x, place, sections)
    ends = [None, *[Unknown(kind="int") if end is None else end for end in ranked(sections)], None]
    return [replaced(x, place, sliced(size_at(x, place), slice(a, b))) for a, b in pairwise(ends)]


def split_into(x: Shape, sections: Dim | Sizes, axis: int = 0) -> list[Shape]:
    """Equal parts, or parts of the given sizes."""
    place = locate(x, axis)
    if not isinstance(sections, tuple):
        return _equal_parts(x, place, sections)
    sizes, whole = ranked(sections), size_at(x, place)
    given = total(size for size in sizes if size != -1)
    rest = subtract(whole, given)
    if (isinstance(rest, int) and rest < 0) if -1 in sizes else differ(given, whole):
        raise Clash(f"cannot split axis {axis} of {shape_text(x)} into {shape_text(sizes)}", given, whole)
    return [replaced(x, place, rest if size == -1 else size) for size in sizes]


def split_every(x: Shape, sections: Dim | Sizes, axis: int = 0) -> list[Shape]:
    """Parts of one size and a smaller last one, or parts of the given sizes."""
    if isinstance(sections, tuple):
        return split_into(x, sections, axis)
    place = locate(x, axis)
    whole, size = size_at(x, place), sections
    if isinstance(whole, int) and isinstance(size, int) and whole > 0 and size > 0:
        return [replaced(x, place, min(size, whole - size * index)) for index in range(_count(-(-whole // size)))]
    return [replaced(x, place, size)] * _count(divide(whole, size))


def split_roughly(x: Shape, count: int, axis: int = 0) -> list[Shape]:
    """That many parts, of which the first are longer by one if the axis does not divide."""
    place = locate(x, axis)
    whole = x[place]
    lengths = [whole // count + (at < whole % count) if isinstance(whole, int) else None for at in range(count)]
    return [replaced(x, place, length) for length in lengths]


def chunk(x: Shape, count: int, axis: int = 0) -> list[Shape]:
    """At most that many parts, of one size but for the last."""
    place = locate(x, axis)
    whole = size_at(x, place)
    if isinstance(whole, int):
        return split_every(x, -(-whole // _count(count)), axis)
    # An axis that is cut up is taken to be long enough to give every part.
    size = ceil_divide(whole, _count(count))
    final = subtract(whole, multiply(size, count - 1))
    return [*[replaced(x, place, size)] * (count - 1), replaced(x, place, final)]


def take(x: Shape, indices: Shape, axis: Axis = None, batch: int = 0, *, flattens: bool = True) -> Shape:
    """The input with one axis replaced by those of the indices."""
    if axis is None and flattens:
        return indices
    if not x or batch < 0:
        raise Unsure
    place = locate(x, batch if axis is None else axis)
    if batch:
        if batch > min(place, len(ranked(indices))):
            raise Unsure
        same_shape(ranked(x)[:batch], indices[:batch], f"the batch axes of {_listed((x, indices))} differ")
    return replaced(x, place, *indices[batch:])


def select(x: Shape, axis: int, indices: Shape) -> Shape:
    """The input with one axis as long as the indices."""
    if not x:
        raise Unsure
    return replaced(x, locate(x, axis), *(with_rank(indices, 1, "the index") if indices else (1,)))


def gather(x: Shape, axis: int, indices: Shape) -> Shape:
    """The shape of the indices, which have the input's rank and are no larger."""
    if not x or not indices or 0 in indices:
        raise Unsure
    if has_rank(x):
        sizes, place = with_rank(indices, len(x), "the index"), locate(x, axis)
        for other, (size, limit) in enumerate(zip(sizes, x, strict=True)):
            if other != place and isinstance(size, int) and isinstance(limit, int) and size > limit:
                raise Clash(f"the index {shape_text(indices)} is larger than {shape_text(x)} along axis {other}")
    return indices


def take_along(x: Shape, indices: Shape, axis: Axis) -> Shape:
    """The indices' size along an axis, and the other sizes broadcast."""
    if axis is None or not x:
        raise Unsure
    sizes, place = with_rank(indices, len(ranked(x)), "the index"), locate(x, axis)
    return broadcast(replaced(x, place, 1), sizes, f"the index {shape_text(indices)} does not fit {shape_text(x)}")


def one_hot(indices: Shape, depth: Dim = None, axis: Axis = -1, *, counts_back: bool = True) -> Shape:
    """The input with a new axis for the classes."""
    if not counts_back and axis is not None and axis < -1:
        raise Clash(f"axis {axis} is out of range: only -1 counts from the end")
    place = locate(indices, -1 if axis is None else axis, 1)
    return (*indices[:place], None if depth == -1 else depth, *indices[place:])


def _equal_parts(x: Shape, place: int, sections: Dim) -> list[Shape]:
    count = _count(sections)
    size = divide(size_at(x, place), count)
    if is_fraction(size):
        raise Clash(f"cannot split {size_text(x[place])}, an axis of {shape_text(x)}, into {count} equal parts")
    return [replaced(x, place, size)] * count


def _count(count: object) -> int:
    if not isinstance(count, int) or not 0 < count <= MAX_PARTS:
        raise Unsure
    return count


def _listed(shapes: Shapes) -> str:
    return " and ".join(dict.fromkeys(map(shape_text, shapes)))
