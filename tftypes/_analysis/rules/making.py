"""New tensors, elementwise operations and reductions."""

from tftypes._analysis.rules import Axes, Axis, MaybeDim, Sizes
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Shape,
    Unsure,
    agree,
    broadcast,
    has_rank,
    last,
    locate,
    locate_all,
    must_broadcast_to,
    ranked,
    replaced,
    same_shape,
    size_at,
    tidy,
    with_rank,
)
from tftypes._sizes import Dim, is_natural, shape_text, subtract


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


def same(x: Shape) -> Shape:
    """The input's shape."""
    return x


def pair(x: Shape, y: Shape) -> Shape:
    """Two inputs, broadcast together."""
    return broadcast(x, y)


def compare(x: Shape, y: Shape) -> Shape:
    """Two inputs, broadcast together if they can be."""
    try:
        return broadcast(x, y)
    except Clash:
        raise Unsure from None


def clip(x: Shape, low: Shape = (), high: Shape = (), *, grows: bool = True) -> Shape:
    """The input and its bounds, broadcast together."""
    if not grows:
        return update(update(x, low), high)
    return broadcast(broadcast(x, low), high)


def where(condition: Shape, x: Shape, y: Shape) -> Shape:
    """A condition and two choices, broadcast together."""
    return broadcast(broadcast(condition, x), y)


def update(x: Shape, y: Shape) -> Shape:
    """The first input's shape, to which the second must broadcast."""
    must_broadcast_to(y, x)
    return x


def along(x: Shape, axis: Axes = None) -> Shape:
    """The input's shape, which must have the axis."""
    if x and has_rank(x):
        locate_all(x, axis or ())
    return x


def scan(x: Shape, axis: Axis = None) -> Shape:
    """The input's shape, which must have the one axis."""
    if (axis is None or not x) and len(ranked(x)) != 1:
        raise Unsure
    return x if axis is None else along(x, (axis,))


def triangle(x: Shape, *, vectors: bool = False) -> Shape:
    """The input's shape, for a matrix or a batch of them."""
    if vectors and len(x) < 2:
        raise Unsure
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


def moments(x: Shape, axis: Axes, keepdims: bool = False) -> list[Shape]:
    """Two reductions of the input."""
    return [reduce(x, axis, keepdims)] * 2


def top(x: Shape, count: Dim, axis: int = -1) -> list[Shape]:
    """Values and indices, with the given size along an axis."""
    if not x:
        raise Unsure
    place = locate(x, axis)
    if isinstance(count, int) and isinstance(size := x[place], int) and count > size:
        raise Clash(f"cannot take {count} from an axis of size {size} in {shape_text(x)}")
    return [replaced(x, place, count)] * 2


def normalize(x: Shape, shape: Sizes) -> Shape:
    """The input's shape, which must end in the given sizes."""
    if has_rank(shape):
        same_shape(last(x, len(shape))[1], shape, lambda: f"cannot normalize {shape_text(x)} over {shape_text(shape)}")
    return x


def channels(x: Shape, size: Dim, *, ranks: tuple[int, ...]) -> Shape:
    """The input's shape, whose axis 1 must have the given size."""
    if has_rank(x):
        with_rank(x, len(x) if len(x) in ranks else ranks[-1])
        agree(size_at(x, 1), size, lambda: f"the channels of {shape_text(x)} do not fit the layer")
    return x


def class_loss(logits: Shape, labels: Shape) -> Shape:
    """The labels' shape, which is that of the logits without their last axis."""
    return same_shape(last(logits, 1)[0], labels, f"labels {shape_text(labels)} do not fit {shape_text(logits)}")


def cross_entropy(logits: Shape, labels: Shape, reduction: str = "mean") -> Shape:
    """A scalar, or the logits without their axis 1."""
    each = UNKNOWN
    if has_rank(logits) and has_rank(labels) and len(logits) > 1:
        each = replaced(logits, 1)
        complaint = f"labels {shape_text(labels)} do not fit {shape_text(logits)}"
        same_shape(logits if len(labels) == len(logits) else each, labels, complaint)
    return each if reduction == "none" else ()
