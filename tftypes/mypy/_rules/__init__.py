"""The shape rules: pure functions from shapes and sizes to shapes, which know nothing of mypy or of any framework.

A rule raises `Clash` where the operation must fail, and `Unsure` where it knows too little. The annotation of each
parameter says how an argument is read for it: `Shape` is the shape of a tensor, `Sizes` a shape that the caller spells
out, and so on (see `_tables.arguments`). The first line of a rule's docstring is its entry in docs/operations.md.
"""

from typing import TypeAlias

from tftypes.mypy._algebra.shapes import Shape
from tftypes.mypy._algebra.sizes import Dim

Sizes: TypeAlias = Shape
Shapes: TypeAlias = tuple[Shape, ...]
Axes: TypeAlias = tuple[int, ...] | None
Axis: TypeAlias = int | None
# A size that may be left out, which a bare None cannot say: that means unknown.
MaybeDim: TypeAlias = tuple[Dim] | None
