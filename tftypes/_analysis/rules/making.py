"""New tensors, elementwise operations and reductions."""

from tftypes._analysis.rules import Axes, MaybeDim, Sizes
from tftypes._analysis.shapes import (
    Clash,
    Shape,
    Unsure,
    broadcast,
    has_rank,
    last,
    locate,
    locate_all,
    must_broadcast_to,
    ranked,
    replaced,
    same_shape,
    tidy,
)
from tftypes._sizes import Dim, add, floor_divide, is_natural, multiply, shape_text, subtract


def create(shape: Sizes) -> Shape:
    """The given shape."""
    for size in shape:
        if isinstance(size, int) and size < 0:
            raise Clash(f"{shape_text(shape)} has a negative size")
    return tidy(shape)


def fill(shape: Sizes, value: Shape) -> Shape:
    """The given shape, to which the value must broadcast."""
    must_broadcast_to(value, create(shape))
    return create(shape)


def eye(rows: Dim, columns: MaybeDim = None, batch: Sizes = ()) -> Shape:
    """A matrix, square by default."""
    return create((*batch, rows, columns[0] if columns else rows))


def arange(start: Dim = 0, stop: MaybeDim = None, step: Dim = 1) -> Shape:
    """A vector as long as the range."""
    start, end = (start, stop[0]) if stop else (0, start)
    if isinstance(start, int) and isinstance(end, int) and isinstance(step, int) and step:
        return (max(0, -((start - end) // step)),)
    length = subtract(end, start)
    return (length if step == 1 and (start == 0 or is_natural(length)) else None,)


def linspace(start: Shape, stop: Shape, count: Dim = 50) -> Shape:
    """An axis of the given length."""
    return create((count, *broadcast(start, stop)))


def along(x: Shape, axis: Axes = None) -> Shape:
    """The input's shape, which must have the axis."""
    if x and has_rank(x):
        locate_all(x, axis or ())
    return x


def triangle(x: Shape) -> Shape:
    """The input's shape, for a matrix or a batch of them."""
    last(x, 2)
    return x


def reduce(x: Shape, axis: Axes = None, keepdims: bool = False) -> Shape:
    """The input without the axes, or with 1 in their place."""
    if axis is None:
        return (1,) * len(ranked(x)) if keepdims else ()
    if not x or not axis:
        raise Unsure  # The frameworks disagree.
    places = locate_all(x, axis)
    return tuple(1 if place in places else size for place, size in enumerate(x) if keepdims or place not in places)


def top(x: Shape, count: Dim, axis: int = -1) -> list[Shape]:
    """Values and indices, with the given size along an axis."""
    if not x:
        raise Unsure
    place = locate(x, axis)
    if isinstance(count, int) and isinstance(size := x[place], int) and count > size:
        raise Clash(f"cannot take {count} from an axis of size {size} in {shape_text(x)}")
    return [replaced(x, place, count)] * 2


def class_loss(logits: Shape, labels: Shape) -> Shape:
    """The labels' shape, which is that of the logits without their last axis."""
    return same_shape(last(logits, 1)[0], labels, f"labels {shape_text(labels)} do not fit {shape_text(logits)}")


def frequencies(length: Dim) -> Dim:
    """How many a real signal of that length has."""
    return add(floor_divide(length, 2), 1)


def signal_length(count: Dim) -> Dim:
    """That of the real signal, of even length, which has so many frequencies."""
    return multiply(subtract(count, 1), 2)
