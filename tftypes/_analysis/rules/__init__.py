"""The shape rules: pure functions from shapes and sizes to shapes, which know nothing of any framework.

A rule raises `Clash` where the operation must fail, and `Unsure` where it knows too little.
"""

from collections.abc import Iterable
from typing import TypeAlias

from tftypes._analysis.shapes import Shape
from tftypes._analysis.values import Gap, Value
from tftypes._sizes import Dim, add

# A shape that the caller spells out, where -1 and its kin may stand.
Sizes: TypeAlias = Shape
Shapes: TypeAlias = tuple[Shape, ...]
Axes: TypeAlias = tuple[int, ...] | None
Axis: TypeAlias = int | None
# A size that may be left out, which a bare None cannot say: that means unknown.
MaybeDim: TypeAlias = tuple[Dim] | None


def total(sizes: Iterable[Dim]) -> Dim:
    result: Dim = 0
    for size in sizes:
        result = add(result, size)
    return result


def count_of(items: Iterable[Value]) -> Dim:
    """How many items there are, with those that gaps stand for."""
    return total(item.length if type(item) is Gap else 1 for item in items)


def may_be_absent(item: Value) -> bool:
    """Whether it is a gap that may stand for no item. A length that has a name is taken to be more than 0."""
    return type(item) is Gap and item.length is None


def not_negative(size: Dim) -> Dim:
    """A length that would come out below 0 is 0."""
    return max(0, size) if isinstance(size, int) else size
