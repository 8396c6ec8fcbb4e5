"""Convolution and pooling. `rank` counts the spatial axes, and a setting has one size for each of them, or for all."""

from tftypes._analysis.rules import Sizes
from tftypes._analysis.shapes import Clash, Shape, Unsure, has_rank, last, ranked, remembered, with_rank
from tftypes._sizes import Dim, add, differ, extreme, floor_divide, multiply, shape_text, size_text, subtract

_Dims = tuple[Dim, ...]


@remembered
def convolve(
    x: Shape,
    weight: Shape,
    stride: Sizes = (1,),
    padding: Sizes | str = (0,),
    dilation: Sizes = (1,),
    groups: Dim = 1,
    *,
    rank: int,
) -> Shape:
    """A convolution with the channels first, and the weight as `[out, in / groups, ...]`."""
    outputs, inputs, *window = with_rank(weight, rank + 2, "the weight")
    batch, channels, sizes = channels_first(x, rank)
    _must_have_channels(channels, multiply(inputs, groups))
    must_divide(outputs, groups, "output channels", "groups")
    return (*batch, outputs, *slide(sizes, tuple(window), stride, padding, dilation))


def convolve_transposed(
    x: Shape,
    weight: Shape,
    stride: Sizes = (1,),
    padding: Sizes = (0,),
    extra: Sizes = (0,),
    dilation: Sizes = (1,),
    groups: Dim = 1,
    *,
    rank: int,
) -> Shape:
    """A transposed convolution with the channels first, and the weight as `[in, out / groups, ...]`."""
    inputs, outputs, *window = with_rank(weight, rank + 2, "the weight")
    batch, channels, sizes = channels_first(x, rank)
    _must_have_channels(channels, inputs)
    must_divide(inputs, groups, "input channels", "groups")
    for more, step, gap in zip(each(extra, rank), each(stride, rank), each(dilation, rank), strict=True):
        if isinstance(more, int) and isinstance(step, int) and isinstance(gap, int) and more >= max(step, gap):
            raise Clash(f"the output padding is {more}, but it must be less than the stride or the dilation", more)
    grown = spread(sizes, tuple(window), stride, padding, dilation, extra)
    least = min([size for size in grown if isinstance(size, int)], default=1)
    if least < 0:
        raise Clash(f"the padding leaves {shape_text(grown)} of {{input}}, which is {shape_text(x)}")
    if least == 0:
        raise Unsure  # Some kernels allow it.
    return (*batch, multiply(outputs, groups), *grown)


def pool(
    x: Shape,
    window: Sizes,
    stride: Sizes = (),
    padding: Sizes = (0,),
    dilation: Sizes = (1,),
    rounds_up: bool | None = False,
    *,
    rank: int,
    overhangs: bool = False,
) -> Shape:
    """Pooling with the channels first. `rounds_up` is None if it is not known."""
    batch, channels, sizes = channels_first(x, rank)
    for width, length in zip(each(padding, rank), each(window, rank), strict=True):
        if isinstance(width, int) and isinstance(length, int) and width > length // 2:
            raise Clash(f"a padding of {width} is more than half of a window of {length}", width, length)
    if rounds_up is None:
        return (*batch, channels, *[None] * rank)
    return (*batch, channels, *slide(sizes, window, stride or window, padding, dilation, overhangs, rounds_up))


def pool_to(x: Shape, size: Sizes, *, rank: int) -> Shape:
    """Pooling to a given size."""
    batch, channels, _ = channels_first(x, rank)
    return (*batch, channels, *each(size, rank))


def channels_first(x: Shape, rank: int) -> tuple[Shape, Dim, _Dims]:
    """The batch axis if there is one, the channels and the spatial sizes."""
    if len(x) > rank + 2 + (not has_rank(x)) or (len(x) <= rank and has_rank(x)):
        raise Clash(f"{{input}} is {shape_text(x)}, but it must have {rank + 1} or {rank + 2} axes")
    batch, sizes = last(with_rank(x, rank + 2) if len(x) > rank + 2 else x, rank + 1)
    return batch, sizes[0], sizes[1:]


def each(sizes: Sizes, rank: int) -> _Dims:
    """One size for each spatial axis."""
    if not has_rank(sizes):
        return (None,) * rank
    if len(sizes) not in (1, rank):
        raise Clash(f"{shape_text(sizes)} must have one size, or one for each of {rank} spatial axes")
    return ranked(sizes) * (rank // len(sizes))


def must_divide(size: Dim, parts: Dim, what: str, into: str) -> None:
    if isinstance(size, int) and isinstance(parts, int) and parts > 0 and size % parts:
        raise Clash(f"{size} {what} do not divide into {parts} {into}", size, parts)


def slide(
    sizes: _Dims,
    window: Sizes,
    stride: Sizes,
    padding: Sizes | str,
    dilation: Sizes,
    overhangs: bool = False,
    rounds_up: bool = False,
) -> _Dims:
    """How many places a window has along each axis. Some kernels let it overhang a little, and give an empty result."""
    mode, widths = (padding.lower(), (0,)) if isinstance(padding, str) else (None, padding)
    columns = [each(one, len(sizes)) for one in (widths, window, stride, dilation)]
    result = []
    for size, width, length, step, gap in zip(sizes, *columns, strict=True):
        reach = 1 if mode in ("same", "causal") else reach_of(length, gap)
        slack = subtract(multiply(width, 2), reach)
        if rounds_up:
            # The last window may stick out, but must start before the padding at the end.
            longest, latest = add(slack, subtract(step, 1)), subtract(width, 1)
            slack = min(longest, latest) if isinstance(longest, int) and isinstance(latest, int) else None
        room = add(size, slack)
        if isinstance(room, int) and room < 0:
            if size == 0 or (overhangs and not (isinstance(step, int) and room <= -2 * step)):
                raise Unsure
            raise Clash(f"a window of {size_text(reach)} does not fit in an axis of size {size}", size, reach)
        count = floor_divide(add(room, step), step)
        result.append(size if count == size else count)
    return tuple(result)


def spread(sizes: _Dims, window: Sizes, stride: Sizes, padding: Sizes, dilation: Sizes, extra: Sizes = (0,)) -> _Dims:
    """The least sizes in which a window has that many places, plus the extra."""
    columns = [each(one, len(sizes)) for one in (window, stride, padding, dilation, extra)]
    return tuple(
        add(multiply(subtract(size, 1), step), add(subtract(reach_of(length, gap), multiply(width, 2)), more))
        for size, length, step, width, gap, more in zip(sizes, *columns, strict=True)
    )


def reach_of(length: Dim, gap: Dim) -> Dim:
    """How far a dilated window reaches."""
    return length if gap == 1 or length == 1 else add(multiply(subtract(length, 1), gap), 1)


def upsampled(size: Dim, reach: Dim, step: Dim, *, is_same: bool) -> Dim:
    """A size after a transposed convolution whose padding is `same` or `valid`."""
    return add(multiply(size, step), 0 if is_same else extreme("Max", subtract(reach, step), 0))


def _must_have_channels(channels: Dim, wanted: Dim) -> None:
    if differ(channels, wanted):
        complaint = f"the kernel takes {size_text(wanted)} channels, but {{input}} has {size_text(channels)}"
        raise Clash(complaint, wanted, channels)
