"""The strides, padding and dilation of a layer, in all the ways that they are spelt."""

from typing import TypeAlias

from tftypes._analysis.models.jax.convolutions import window_counts
from tftypes._analysis.models.reading import is_size, sequence, size, sizes
from tftypes._analysis.rules.windows import reach_of
from tftypes._analysis.shapes import Clash, has_rank, ranked
from tftypes._analysis.values import Unknown, Value, has_gap
from tftypes._sizes import Dim, add, multiply, shape_text

Dims: TypeAlias = tuple[Dim, ...]
# A name in capitals, or what is added to each axis at both ends together.
Padding: TypeAlias = str | Dims


def setting(value: Value, rank: int, what: str) -> Dims:
    """One size for each spatial axis, from None (which is 1), an int or a sequence."""
    if value is None or is_size(value):
        return (1 if value is None else size(value),) * rank
    given = sizes(value)
    if not has_rank(given):
        return (None,) * rank
    if len(given) != rank:
        raise Clash(f"the {what} is {shape_text(given)}, but the window has {rank} {'axis' if rank == 1 else 'axes'}")
    return ranked(given)


def padding_of(value: Value, rank: int) -> Padding:
    """From a name, an int, or for each axis an int or a pair."""
    if isinstance(value, str):
        return value.upper()
    if is_size(value):
        return (_both_ends(value),) * rank
    if not isinstance(value, (tuple, list)) or has_gap(value):
        return (None,) * rank
    if len(value) != rank:
        raise Clash(f"the padding has {len(value)} entries, but the window needs {rank}")
    return tuple(map(_both_ends, value))


def _both_ends(width: Value) -> Dim:
    if is_size(width):
        return multiply(size(width), 2)
    ends = [] if isinstance(width, Unknown) else sequence(width)
    return add(size(ends[0]), size(ends[1])) if len(ends) == 2 else None


def slide(
    lengths: Dims, window: Dims, strides: Value, padding: Value, dilation: Value = None, input_dilation: Value = None
) -> Dims:
    """How many places the window has along each axis, from a layer's own arguments."""
    rank = len(window)
    widths = padding_of(padding, rank)
    pairs: Value = tuple((width, 0) for width in widths)
    if isinstance(widths, str):
        pairs = "VALID" if widths == "VALID" else "SAME"
    gaps = setting(input_dilation, rank, "input's dilation"), setting(dilation, rank, "dilation")
    return window_counts(lengths, window, setting(strides, rank, "stride"), pairs, *gaps)


def reach(window: Dims, dilation: Value) -> Dims:
    return tuple(map(reach_of, window, setting(dilation, len(window), "dilation")))
