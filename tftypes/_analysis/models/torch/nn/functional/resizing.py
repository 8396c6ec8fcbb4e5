"""Padding, resampling and shuffling."""

from tftypes._analysis.models.reading import is_size, size, sizes
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.torch.common import operand, tensor
from tftypes._analysis.models.torch.nn.operands import (
    ALSO_IN_TORCH,
    FUNCTIONAL,
    floating,
    made,
    must_have_rank,
    must_have_shape,
    shared_dtype,
    size_list,
)
from tftypes._analysis.rules import layout, suspicions, windows
from tftypes._analysis.shapes import ANY_AXES, Clash, Shape, has_rank, last, ranked, split, with_rank
from tftypes._analysis.values import Tensor, Unknown, Value, has_gap
from tftypes._sizes import Dim, Expr, floor_divide, multiply, shape_text

_MODE_RANKS = {"linear": 3, "bilinear": 4, "bicubic": 4, "lanczos": 4, "trilinear": 5}


@FUNCTIONAL()
def pad(input: Value, pad: Value, mode: Value = "constant", value: Value = None) -> Tensor:
    x, widths = operand(input), sizes(pad)
    if not has_rank(widths):
        result = x.like((None,) * len(ranked(x.shape)))
        return suspicions.mark(result, suspicions.PADDED)
    shape, count = layout.pad_from_end(x.shape, widths), len(widths) // 2
    if any(isinstance(one, int) and one < 0 for one in shape):
        raise Clash(f"the widths {shape_text(widths)} cut off more than there is of {x}")
    if isinstance(mode, str) and mode != "constant":
        if count not in (1, 2, 3):
            raise Clash(f"{mode} padding takes 2, 4 or 6 widths, but got {shape_text(widths)}")
        must_have_rank(f"{mode} padding by {shape_text(widths)}", x, count + 1, count + 2)
        for place, width in enumerate(widths if mode != "replicate" else ()):
            have = last(x.shape, count)[1][-1 - place // 2]
            if isinstance(width, int) and isinstance(have, int) and width > have - (mode == "reflect"):
                raise Clash(f"{mode} padding of {width} is too wide for an axis of size {have} of {x}", width, have)
    return suspicions.mark(x.like(shape), suspicions.PADDED)


Names("torch").set("constant_pad_nd", lambda input, widths, value=0: pad(input, widths))


def _scaled(have: Dim, factor: Value) -> Dim:
    if is_size(factor):
        return multiply(have, size(factor))
    if not isinstance(factor, float) or not 0 < factor < 1e9:
        return None
    if isinstance(have, int):
        return int(have * factor)
    above, below = factor.as_integer_ratio()
    return floor_divide(multiply(have, above), below) if below <= 1024 else None


def _one_each(value: Value, count: int | None) -> list[Value] | None:
    """A size or a factor for each spatial axis, if their number is known."""
    if isinstance(value, (tuple, list)) and not has_gap(value):
        return list(value)
    if count is None:
        return None
    is_scalar = isinstance(value, (int, float, Expr)) or is_size(value)
    return [value if is_scalar else Unknown()] * count


@FUNCTIONAL()
def interpolate(
    input: Value,
    size: Value = None,
    scale_factor: Value = None,
    mode: Value = "nearest",
    align_corners: Value = None,
    recompute_scale_factor: Value = None,
    antialias: Value = False,
) -> Tensor:
    x = operand(input)
    rank = _MODE_RANKS.get(mode) if isinstance(mode, str) else None
    shape = must_have_rank(f"{mode} interpolation", x, rank) if rank else must_have_rank("interpolation", x, 3, 4, 5)
    by_size = scale_factor is None or not (size is None or isinstance(size, Unknown))
    asked = _one_each(size if by_size else scale_factor, len(shape) - 2 if has_rank(shape) else None)
    if asked is None:
        before = split(shape)[0]
        return x.like((*(*before, None, None)[:2], ANY_AXES))
    if has_rank(shape) and len(asked) != len(shape) - 2:
        raise Clash(f"interpolation is given {len(asked)} spatial sizes, but {{input}} is {x}")
    batch, channels, *have = with_rank(shape, len(asked) + 2, "{input}")
    if by_size:
        target = size_list(asked) or []
    else:
        target = [_scaled(one, factor) for one, factor in zip(have, asked, strict=True)]
    if 0 in target and mode != "area" and isinstance(mode, str):
        raise Clash(f"interpolation cannot make {shape_text(target)} of {x}")
    if x.dtype in ("int64", "int32", "bool"):
        floating("interpolation", x)
    return made((batch, channels, *target), x.dtype)


@FUNCTIONAL()
def upsample(
    input: Value, size: Value = None, scale_factor: Value = None, mode: Value = "nearest", align_corners: Value = None
) -> Tensor:
    return interpolate(input, size, scale_factor, mode)


@FUNCTIONAL()
def upsample_nearest(input: Value, size: Value = None, scale_factor: Value = None) -> Tensor:
    return interpolate(input, size, scale_factor)


@FUNCTIONAL()
def upsample_bilinear(input: Value, size: Value = None, scale_factor: Value = None) -> Tensor:
    return interpolate(input, size, scale_factor, "bilinear")


@FUNCTIONAL()
def grid_sample(
    input: Value, grid: Value, mode: Value = "bilinear", padding_mode: Value = "zeros", align_corners: Value = None
) -> Tensor:
    x, points = operand(input), tensor(grid)
    shapes = must_have_rank("grid_sample", x, 4, 5), must_have_rank("grid_sample", points, 4, 5, called="the grid")
    rank = len(ranked(shapes[0] if has_rank(shapes[0]) else shapes[1]))
    batch, channels = with_rank(x.shape, rank)[:2]
    wanted: Shape = (batch, *[None] * (rank - 2), rank - 2)
    batch, *spatial, _ = ranked(must_have_shape("grid_sample", "a grid", points, wanted))
    floating("grid_sample", x)
    return made((batch, channels, *spatial), shared_dtype("grid_sample", x, points, what="as its grid"))


@FUNCTIONAL()
def affine_grid(theta: Value, size: Value, align_corners: Value = None) -> Tensor:
    matrices, target = tensor(theta), ranked(sizes(size))
    if len(target) not in (4, 5):
        raise Clash(f"affine_grid takes a size of 4 or 5 items, but got {shape_text(target)}")
    count = len(target) - 2
    batch = must_have_shape("affine_grid", "matrices", matrices, (target[0], count, count + 1))[0]
    return made((batch, *target[2:], count), floating("affine_grid", matrices))


@ALSO_IN_TORCH()
def pixel_shuffle(input: Value, upscale_factor: Value) -> Tensor:
    x, factor = operand(input), size(upscale_factor)
    lead, (channels, height, width) = last(x.shape, 3, "{input}")
    windows.must_divide(channels, area := multiply(factor, factor), "channels", "pixels")
    return x.like((*lead, floor_divide(channels, area), multiply(height, factor), multiply(width, factor)))


@ALSO_IN_TORCH()
def pixel_unshuffle(input: Value, downscale_factor: Value) -> Tensor:
    x, factor = operand(input), size(downscale_factor)
    lead, (channels, height, width) = last(x.shape, 3, "{input}")
    windows.must_divide(height, factor, "rows", "parts")
    windows.must_divide(width, factor, "columns", "parts")
    sides = floor_divide(height, factor), floor_divide(width, factor)
    return x.like((*lead, multiply(channels, multiply(factor, factor)), *sides))


@ALSO_IN_TORCH("channel_shuffle native_channel_shuffle")
def channel_shuffle(input: Value, groups: Value) -> Tensor:
    x = operand(input)
    last(x.shape, 3, "{input}")
    if len(before := split(x.shape)[0]) > 1:
        windows.must_divide(before[1], size(groups), "channels", "groups")
    return x.like(x.shape)
