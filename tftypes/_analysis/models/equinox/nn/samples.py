"""Checking that a layer is given one sample, and saying so where it is given a batch."""

from tftypes._analysis.shapes import Clash, Shape, axes_text, has_rank, with_rank
from tftypes._analysis.values import Tensor
from tftypes._sizes import Dim, differ, shape_text

USE_VMAP = ": a layer takes one sample, so map it over the other axes with jax.vmap"


def with_axes(x: Tensor, rank: int, what: str = "{input}") -> tuple[Dim, ...]:
    count = len(x.shape) - (not has_rank(x.shape))
    if count > rank or (count < rank and has_rank(x.shape)):
        raise Clash(f"it takes {axes_text(rank)}, but {what} is {x!r}{USE_VMAP * (count > rank)}")
    return with_rank(x.shape, rank)


def must_be(x: Tensor, wanted: Shape, what: str = "{input}") -> Shape:
    """The shape that both are."""
    if not has_rank(wanted):
        return x.shape
    count = len(x.shape) - (not has_rank(x.shape))
    is_misfit = count > len(wanted) or (count < len(wanted) and has_rank(x.shape))
    found: Shape = () if is_misfit else with_rank(x.shape, len(wanted))
    pairs = [pair for pair in zip(wanted, found, strict=False) if differ(*pair)]  # type: ignore[arg-type]
    if is_misfit or pairs:
        hint = USE_VMAP * (count > len(wanted))
        raise Clash(f"it takes {shape_text(wanted)}, but {what} is {x!r}{hint}", *(pairs[0] if pairs else ()))
    return tuple(given if known is None else known for known, given in zip(wanted, found, strict=True))
