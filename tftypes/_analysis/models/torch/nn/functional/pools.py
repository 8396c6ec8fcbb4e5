"""Pooling, and its inverse."""

from tftypes._analysis.models.reading import flag, size
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.torch.batches import perhaps_batched
from tftypes._analysis.models.torch.common import operand
from tftypes._analysis.models.torch.nn.operands import (
    ALSO_IN_TORCH,
    FUNCTIONAL,
    floating,
    made,
    must_be,
    must_have_shape,
    promoted,
    setting,
    size_list,
    truth,
)
from tftypes._analysis.rules import windows
from tftypes._analysis.shapes import Clash, Shape, has_rank, last
from tftypes._analysis.values import Tensor, Value, has_gap
from tftypes._sizes import Dim, shape_text


def _with_indices(x: Tensor, shape: Shape, return_indices: Value) -> Value:
    pooled = made(shape, x.dtype)
    return (pooled, made(shape, "int64")) if flag(return_indices) else pooled


def max_pool(
    rank: int,
    input: Value,
    window: Value,
    stride: Value,
    padding: Value,
    dilation: Value,
    ceil_mode: Value,
    return_indices: Value,
) -> Value:
    x, settings = operand(input), (setting(window), setting(stride), setting(padding), setting(dilation))
    shape = windows.pool(
        x.shape, *settings, truth(ceil_mode), rank=rank, overhangs=rank == 1 and return_indices is not True
    )
    return _with_indices(x, perhaps_batched(shape, rank + 1), return_indices)


def avg_pool(rank: int, input: Value, window: Value, stride: Value, padding: Value, ceil_mode: Value) -> Tensor:
    x = operand(input)
    shape = windows.pool(x.shape, setting(window), setting(stride), setting(padding), (1,), truth(ceil_mode), rank=rank)
    if rank == 3:
        windows.slide(last(x.shape, 3)[1], setting(window), (1,), (0,), (1,))  # Padding does not help here.
    return made(perhaps_batched(shape, rank + 1), x.dtype)


def lp_pool(rank: int, input: Value, window: Value, stride: Value, ceil_mode: Value) -> Tensor:
    return made(avg_pool(rank, input, window, stride, 0, ceil_mode).shape, promoted(input))


def _adapted(rank: int, x: Tensor, output_size: Value, is_mean: bool) -> Shape:
    target: Shape = setting(output_size)
    if isinstance(output_size, (tuple, list)) and not has_gap(output_size):
        if len(output_size) != rank:
            raise Clash(f"the output size {shape_text(target)} must have {rank} items")
        kept = last(x.shape, rank + 1, "{input}")[1][1:]
        target = tuple(old if new is None else size(new) for old, new in zip(kept, output_size, strict=True))
    if is_mean and rank > 1 and not (has_rank(x.shape) and len(x.shape) in (rank + 1, rank + 2)):
        # To one place it is a mean, which takes any rank.
        sizes = windows.each(target, rank)
        if all(one == 1 or not isinstance(one, int) for one in sizes):
            return perhaps_batched((*last(x.shape, rank, "{input}")[0], *sizes), rank + 1)
    return perhaps_batched(windows.pool_to(x.shape, target, rank=rank), rank + 1)


def adaptive_avg_pool(rank: int, input: Value, output_size: Value) -> Tensor:
    x = operand(input)
    floating("adaptive pooling", x)
    return made(_adapted(rank, x, output_size, True), x.dtype)


def adaptive_max_pool(rank: int, input: Value, output_size: Value, return_indices: Value) -> Value:
    x = operand(input)
    floating("adaptive pooling", x)
    return _with_indices(x, _adapted(rank, x, output_size, False), return_indices)


def fractional_max_pool(
    rank: int, input: Value, window: Value, output_size: Value, output_ratio: Value, return_indices: Value
) -> Value:
    x = operand(input)
    batch, channels, sizes = windows.channels_first(x.shape, rank)
    target: tuple[Dim, ...]
    if output_size is None:
        ratios = output_ratio if isinstance(output_ratio, (tuple, list)) else (output_ratio,) * rank
        target = tuple(
            int(one * ratio) if isinstance(one, int) and isinstance(ratio, float) else None
            for one, ratio in zip(sizes, ratios, strict=False)
        )
    else:
        target = windows.each(setting(output_size), rank)
    for have, want, length in zip(sizes, target, windows.each(setting(window), rank), strict=False):
        is_known = isinstance(have, int) and isinstance(want, int) and isinstance(length, int)
        if is_known and want + length - (rank == 2) > have:  # type: ignore[operator]
            raise Clash(f"{want} windows of {length} do not fit in an axis of size {have}", have)
    return _with_indices(x, (*batch, channels, *windows.each(target, rank)), return_indices)


def max_unpool(
    rank: int, input: Value, indices: Value, window: Value, stride: Value, padding: Value, output_size: Value
) -> Tensor:
    x, steps = operand(input), setting(stride) or setting(window)
    shape = must_have_shape("max_unpool", "indices", indices, x.shape)
    must_be("max_unpool", "indices", indices, ("int64",))
    batch, channels, sizes = windows.channels_first(shape, rank)
    usual = windows.spread(sizes, setting(window), steps, setting(padding), (1,))
    if output_size is None:
        return x.like((*batch, channels, *usual))
    target = asked_sizes(output_size, rank, (rank + 2,))
    for want, near, step in zip(target, usual, windows.each(steps, rank), strict=True):
        if isinstance(want, int) and isinstance(near, int) and isinstance(step, int) and abs(want - near) >= step:
            raise Clash(f"an output size of {want} is too far from {near}", want)
    return x.like((*batch, channels, *target))


def asked_sizes(output_size: Value, rank: int, longer: tuple[int, ...]) -> tuple[Dim, ...]:
    """The spatial sizes of an `output_size`, which may also list the batch and the channels."""
    target = size_list(output_size)
    if target is None:
        return (None,) * rank
    if len(target) != rank and len(target) not in longer:
        raise Clash(f"the output size {shape_text(target)} must have {rank} or {longer[-1]} items")
    return tuple(target[-rank:])


def _add_windowed(rank: int) -> None:
    def maximum(indices: bool | None) -> Value:
        def max_pool_row(
            input: Value,
            kernel_size: Value,
            stride: Value = None,
            padding: Value = 0,
            dilation: Value = 1,
            ceil_mode: Value = False,
            return_indices: Value = False,
        ) -> Value:
            return max_pool(rank, input, kernel_size, stride, padding, dilation, ceil_mode, indices or return_indices)

        return max_pool_row

    ALSO_IN_TORCH.set(f"max_pool{rank}d", maximum(None))
    (ALSO_IN_TORCH if rank == 1 else FUNCTIONAL).set(f"max_pool{rank}d_with_indices", maximum(True))

    @(ALSO_IN_TORCH if rank == 1 else FUNCTIONAL)(f"avg_pool{rank}d")
    def average(
        input: Value,
        kernel_size: Value,
        stride: Value = None,
        padding: Value = 0,
        ceil_mode: Value = False,
        count_include_pad: Value = True,
        divisor_override: Value = None,
    ) -> Tensor:
        return avg_pool(rank, input, kernel_size, stride, padding, ceil_mode)

    @FUNCTIONAL(f"lp_pool{rank}d")
    def power(
        input: Value, norm_type: Value, kernel_size: Value, stride: Value = None, ceil_mode: Value = False
    ) -> Tensor:
        return lp_pool(rank, input, kernel_size, stride, ceil_mode)

    @FUNCTIONAL(f"max_unpool{rank}d")
    def unpool(
        input: Value,
        indices: Value,
        kernel_size: Value,
        stride: Value = None,
        padding: Value = 0,
        output_size: Value = None,
    ) -> Tensor:
        return max_unpool(rank, input, indices, kernel_size, stride, padding, output_size)


def _add_adaptive(rank: int, suffix: str) -> None:
    @FUNCTIONAL(f"adaptive_max_pool{rank}d{suffix}")
    def maximum(input: Value, output_size: Value, return_indices: Value = False) -> Value:
        return adaptive_max_pool(rank, input, output_size, bool(suffix) or return_indices)

    def average(input: Value, output_size: Value) -> Tensor:
        return adaptive_avg_pool(rank, input, output_size)

    def fractional(
        input: Value,
        kernel_size: Value,
        output_size: Value = None,
        output_ratio: Value = None,
        return_indices: Value = False,
        _random_samples: Value = None,
    ) -> Value:
        return fractional_max_pool(rank, input, kernel_size, output_size, output_ratio, bool(suffix) or return_indices)

    if not suffix:
        (ALSO_IN_TORCH if rank == 1 else FUNCTIONAL).set(f"adaptive_avg_pool{rank}d", average)
    if rank > 1:
        FUNCTIONAL.set(f"fractional_max_pool{rank}d{suffix}", fractional)


for _rank in (1, 2, 3):
    _add_windowed(_rank)
    _add_adaptive(_rank, "")
    _add_adaptive(_rank, "_with_indices")
Names("torch").set("adaptive_max_pool1d", lambda input, output_size: adaptive_max_pool(1, input, output_size, True))
