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


def asked_sizes(output_size: Value, rank: int, longer: tuple[int, ...]) -> tuple[Dim, ...]:
    """The spatial sizes of an `output_size`, which may also list the batch and the channels."""
    target = size_list(output_size)
    if target is None:
        return (None,) * rank
    if len(target) != rank and len(target) not in longer:
        raise Clash(f"the output size {shape_text(target)} must have {rank} or {longer[-1]} items")
    return tuple(target[-rank:])


def _add_maxima(rank: int, suffix: str) -> None:
    """Those with a suffix always give the indices."""

    @(ALSO_IN_TORCH if rank == 1 or not suffix else FUNCTIONAL)(f"max_pool{rank}d{suffix}")
    def max_pool(
        input: Value,
        kernel_size: Value,
        stride: Value = None,
        padding: Value = 0,
        dilation: Value = 1,
        ceil_mode: Value = False,
        return_indices: Value = False,
    ) -> Value:
        x, indices = operand(input), bool(suffix) or return_indices
        settings = setting(kernel_size), setting(stride), setting(padding), setting(dilation), truth(ceil_mode)
        shape = windows.pool(x.shape, *settings, rank=rank, overhangs=rank == 1 and indices is not True)
        return _with_indices(x, perhaps_batched(shape, rank + 1), indices)

    @FUNCTIONAL(f"adaptive_max_pool{rank}d{suffix}")
    def adaptive_max_pool(input: Value, output_size: Value, return_indices: Value = False) -> Value:
        x = operand(input)
        floating("adaptive pooling", x)
        return _with_indices(x, _adapted(rank, x, output_size, False), bool(suffix) or return_indices)

    if rank == 1 and suffix:
        Names("torch").set("adaptive_max_pool1d", lambda input, output_size: adaptive_max_pool(input, output_size))


def _add_fractional(rank: int, suffix: str) -> None:
    @FUNCTIONAL(f"fractional_max_pool{rank}d{suffix}")
    def fractional_max_pool(
        input: Value,
        kernel_size: Value,
        output_size: Value = None,
        output_ratio: Value = None,
        return_indices: Value = False,
        _random_samples: Value = None,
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
        for have, want, length in zip(sizes, target, windows.each(setting(kernel_size), rank), strict=False):
            is_known = isinstance(have, int) and isinstance(want, int) and isinstance(length, int)
            if is_known and want + length - (rank == 2) > have:  # type: ignore[operator]
                raise Clash(f"{want} windows of {length} do not fit in an axis of size {have}", have)
        return _with_indices(x, (*batch, channels, *windows.each(target, rank)), bool(suffix) or return_indices)


def _add_averages(rank: int) -> None:
    table = ALSO_IN_TORCH if rank == 1 else FUNCTIONAL

    @table(f"avg_pool{rank}d")
    def avg_pool(
        input: Value,
        kernel_size: Value,
        stride: Value = None,
        padding: Value = 0,
        ceil_mode: Value = False,
        count_include_pad: Value = True,
        divisor_override: Value = None,
    ) -> Tensor:
        x, window = operand(input), setting(kernel_size)
        shape = windows.pool(x.shape, window, setting(stride), setting(padding), (1,), truth(ceil_mode), rank=rank)
        if rank == 3:
            windows.slide(last(x.shape, 3)[1], window, (1,), (0,), (1,))  # Padding does not help here.
        return made(perhaps_batched(shape, rank + 1), x.dtype)

    @FUNCTIONAL(f"lp_pool{rank}d")
    def lp_pool(
        input: Value, norm_type: Value, kernel_size: Value, stride: Value = None, ceil_mode: Value = False
    ) -> Tensor:
        return made(avg_pool(input, kernel_size, stride, 0, ceil_mode).shape, promoted(input))

    @table(f"adaptive_avg_pool{rank}d")
    def adaptive_avg_pool(input: Value, output_size: Value) -> Tensor:
        x = operand(input)
        floating("adaptive pooling", x)
        return made(_adapted(rank, x, output_size, True), x.dtype)


def _add_inverse(rank: int) -> None:
    @FUNCTIONAL(f"max_unpool{rank}d")
    def max_unpool(
        input: Value,
        indices: Value,
        kernel_size: Value,
        stride: Value = None,
        padding: Value = 0,
        output_size: Value = None,
    ) -> Tensor:
        x, steps = operand(input), setting(stride) or setting(kernel_size)
        shape = must_have_shape("max_unpool", "indices", indices, x.shape)
        must_be("max_unpool", "indices", indices, ("int64",))
        batch, channels, sizes = windows.channels_first(shape, rank)
        usual = windows.spread(sizes, setting(kernel_size), steps, setting(padding), (1,))
        if output_size is None:
            return x.like((*batch, channels, *usual))
        target = asked_sizes(output_size, rank, (rank + 2,))
        for want, near, step in zip(target, usual, windows.each(steps, rank), strict=True):
            if isinstance(want, int) and isinstance(near, int) and isinstance(step, int) and abs(want - near) >= step:
                raise Clash(f"an output size of {want} is too far from {near}", want)
        return x.like((*batch, channels, *target))


for _rank in (1, 2, 3):
    _add_averages(_rank)
    _add_inverse(_rank)
    for _suffix in ("", "_with_indices"):
        _add_maxima(_rank, _suffix)
        if _rank > 1:
            _add_fractional(_rank, _suffix)
