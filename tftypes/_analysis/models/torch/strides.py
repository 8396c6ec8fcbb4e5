"""The order of a tensor's axes in memory, in the few cases where it is certain on every device."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from operator import mul

from tftypes._analysis.rules import notes
from tftypes._analysis.shapes import Clash, Shape, has_rank
from tftypes._analysis.values import Tensor
from tftypes._sizes import shape_text

# For each axis, its place in memory.
_KEY = "order in memory"


def order_of(x: Tensor) -> tuple[int, ...] | None:
    order: tuple[int, ...] | None = notes.noted(x, _KEY)
    return order


def laid_out(made: Tensor, order: Sequence[int]) -> Tensor:
    return notes.note(made, _KEY, tuple(order))


def contiguous(made: Tensor) -> Tensor:
    return laid_out(made, range(len(made.shape))) if made.shape and has_rank(made.shape) else made


def is_contiguous(x: Tensor) -> bool:
    return x.attributes is not None and order_of(x) == tuple(range(len(x.shape)))


def must_be_viewable(x: Tensor, wanted: Shape) -> None:
    """A view can merge only axes that follow each other in memory."""
    order = order_of(x)
    if order is None or is_contiguous(x):
        return
    # A batch that stays first may have any size. Any other unknown size may be a 1, which merges with all.
    start = int(order[0] == 0 and x.shape[0] is not None and x.shape[:1] == wanted[:1])
    old, new = ([size for size in shape[start:] if isinstance(size, int)] for shape in (x.shape, wanted))
    if len(old) + len(new) + 2 * start < len(x.shape) + len(wanted) or 0 in x.shape:
        return
    axes = [(place, size) for place, size in zip(order[start:], old, strict=True) if size > 1]
    places, cuts, count = sorted(place for place, _ in axes), set(accumulate(new, mul)), 1
    for (place, size), (following, _) in pairwise(axes):
        count *= size
        if places.index(following) != places.index(place) + 1 and count not in cuts:
            message = f"cannot view {x} as {shape_text(wanted)}, since it was transposed"
            raise Clash(f"{message}: use reshape, or call contiguous() first")
