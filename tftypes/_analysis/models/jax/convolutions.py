"""The convolutions and the windows of `jax.lax`."""

from collections.abc import Sequence

from tftypes._analysis.models.jax.dialect import JAX
from tftypes._analysis.models.jax.primitives import shared_dtype
from tftypes._analysis.models.python.records import tuple_class
from tftypes._analysis.models.reading import axes, flag, sequence, size, sizes, text
from tftypes._analysis.models.table import Names
from tftypes._analysis.rules import total, windows
from tftypes._analysis.shapes import Clash, Shape, Unsure, agree, has_rank, ranked, with_rank
from tftypes._analysis.values import Tensor, Unknown, Value, record, shape_value, size_value
from tftypes._sizes import Dim, add, ceil_divide, extreme, floor_divide, multiply, product_of, subtract

lax = Names("jax.lax")

# For the input, the kernel and the output: the places of the batch (or outputs), the channels, and the spatial axes.
Layout = tuple[tuple[int, ...], ...]
_NUMBERS = tuple_class("ConvDimensionNumbers", ("lhs_spec", "rhs_spec", "out_spec"))
lax.set("ConvDimensionNumbers", _NUMBERS)


def _each(setting: Value, rank: int, what: str) -> tuple[Dim, ...]:
    return (1,) * rank if setting is None else with_rank(sizes(setting), rank, what)


def _dilated(length: Dim, gap: Dim) -> Dim:
    return length if length == 0 else windows.reach_of(length, gap)


def _added(padding: Value, rank: int) -> list[Dim]:
    """What the pairs of widths add to each axis."""
    if isinstance(padding, Unknown):
        return [None] * rank
    pairs = sequence(padding)
    if len(pairs) != rank:
        raise Clash(f"the padding has {len(pairs)} pairs, for {rank} axes")
    return [total(with_rank(sizes(pair), 2, "a pair of widths")) for pair in pairs]


def window_counts(
    lengths: Sequence[Dim],
    window: Sequence[Dim],
    strides: Value,
    padding: Value,
    lhs_dilation: Value = None,
    rhs_dilation: Value = None,
) -> tuple[Dim, ...]:
    """How many places a window has along each axis: none, where it does not fit."""
    rank = len(lengths)
    steps = _each(strides, rank, "the stride")
    spread = list(map(_dilated, lengths, _each(lhs_dilation, rank, "the dilation")))
    if isinstance(padding, str) and padding.upper() != "VALID":
        if padding.upper() not in ("SAME", "SAME_LOWER") or spread != list(lengths):
            raise Unsure
        return tuple(map(ceil_divide, lengths, steps))
    reaches = map(_dilated, window, _each(rhs_dilation, rank, "the dilation"))
    extras: Sequence[Dim] = [0] * rank if isinstance(padding, str) else _added(padding, rank)
    counts = [
        floor_divide(add(subtract(add(length, extra), reach), step), step)
        for length, extra, reach, step in zip(spread, extras, reaches, steps, strict=True)
    ]
    # Code gives -1 for the batch when it only asks for a shape.
    return tuple(
        max(0, one) if isinstance(one, int) and length != -1 else one
        for one, length in zip(counts, lengths, strict=True)
    )


def _layout(numbers: Value, lhs: Shape, rhs: Shape) -> Layout:
    if numbers is None:
        return (tuple(range(len(ranked(lhs if has_rank(lhs) else rhs)))),) * 3
    specs = sequence(numbers)
    if len(specs) != 3:
        raise Unsure
    if not all(isinstance(spec, str) for spec in specs):
        return tuple(axes(spec) or () for spec in specs)
    spatial = [letter for letter in specs[1] if letter not in "OI"]
    orders = [[*pair, *spatial] for pair in ("NC", "OI", "NC")]
    if any(sorted(spec) != sorted(order) for spec, order in zip(specs, orders, strict=True)):
        raise Unsure
    return tuple(tuple(map(spec.index, order)) for spec, order in zip(specs, orders, strict=True))


@lax()
def conv_dimension_numbers(lhs_shape: Value, rhs_shape: Value, dimension_numbers: Value) -> Value:
    return record(_NUMBERS, _layout(dimension_numbers, sizes(lhs_shape), sizes(rhs_shape)))


def _in_order(x: Tensor, spec: tuple[int, ...], what: str) -> list[Dim]:
    lengths = with_rank(x.shape, len(spec), what)
    if len(spec) < 2 or sorted(spec) != list(range(len(spec))):
        raise Unsure
    return [lengths[place] for place in spec]


def _laid_out(lengths: tuple[Dim, ...], spec: tuple[int, ...]) -> Shape:
    """The inverse of `_in_order`."""
    return tuple(map(dict(zip(spec, lengths, strict=False)).get, range(len(spec))))


@lax()
def conv_general_dilated(
    lhs: Value,
    rhs: Value,
    window_strides: Value,
    padding: Value,
    lhs_dilation: Value = None,
    rhs_dilation: Value = None,
    dimension_numbers: Value = None,
    feature_group_count: Value = 1,
    batch_group_count: Value = 1,
    precision: Value = None,
    preferred_element_type: Value = None,
    out_sharding: Value = None,
) -> Tensor:
    x, kernel = JAX.arrays(lhs, rhs)
    layout, groups = _layout(dimension_numbers, x.shape, kernel.shape), size(feature_group_count)
    batch, channels, *lengths = _in_order(x, layout[0], "{input}")
    outputs, inputs, *window = _in_order(kernel, layout[1], "the kernel")
    agree(multiply(inputs, groups), channels, lambda: f"the channels of the kernel {kernel!r} do not fit {x!r}")
    windows.must_divide(outputs, groups, "output channels", "groups")
    if isinstance(padding, str) and any(isinstance(gap, int) and gap != 1 for gap in sizes(lhs_dilation or ())):
        raise Clash(f"with a dilated input the padding must be pairs of widths, not {padding!r}")
    counts = window_counts(lengths, window, window_strides, padding, lhs_dilation, rhs_dilation)
    shape = _laid_out(
        (batch if batch_group_count == 1 else floor_divide(batch, size(batch_group_count)), outputs, *counts), layout[2]
    )
    return JAX.new(shape, JAX.asked(preferred_element_type, shared_dtype(x, kernel)))


@lax()
def conv(lhs: Value, rhs: Value, window_strides: Value, padding: Value, **options: Value) -> Tensor:
    return conv_general_dilated(lhs, rhs, window_strides, padding, **options)


@lax()
def conv_with_general_padding(
    lhs: Value, rhs: Value, window_strides: Value, padding: Value, lhs_dilation: Value, rhs_dilation: Value, **_: Value
) -> Tensor:
    return conv_general_dilated(lhs, rhs, window_strides, padding, lhs_dilation, rhs_dilation)


@lax()
def conv_general_dilated_patches(
    lhs: Value,
    filter_shape: Value,
    window_strides: Value,
    padding: Value,
    lhs_dilation: Value = None,
    rhs_dilation: Value = None,
    dimension_numbers: Value = None,
    **options: Value,
) -> Tensor:
    x, window = JAX.array(lhs), ranked(sizes(filter_shape))
    layout = _layout(dimension_numbers, (None, None, *window), ())
    channels = _in_order(x, layout[0], "{input}")[1]
    kernel = JAX.new(_laid_out((product_of((channels, *window)), channels, *window), layout[1]), x.dtype)
    return conv_general_dilated(x, kernel, window_strides, padding, lhs_dilation, rhs_dilation, layout, **options)


@lax()
def conv_transpose(
    lhs: Value,
    rhs: Value,
    strides: Value,
    padding: Value,
    rhs_dilation: Value = None,
    dimension_numbers: Value = None,
    transpose_kernel: Value = False,
    precision: Value = None,
    preferred_element_type: Value = None,
) -> Tensor:
    x, kernel = JAX.arrays(lhs, rhs)
    if dimension_numbers is None:
        spatial = "HWD"[: len(ranked(x.shape if has_rank(x.shape) else kernel.shape)) - 2]
        dimension_numbers = f"N{spatial}C", f"{spatial}IO", f"N{spatial}C"
    before, spec, after = _layout(dimension_numbers, x.shape, kernel.shape)
    window = _in_order(kernel, spec, "the kernel")[2:]
    if isinstance(padding, str):
        reaches = map(_dilated, window, _each(rhs_dilation, len(window), "the dilation"))
        steps = _each(strides, len(window), "the stride")
        padding = tuple((_transposed_padding(*pair, padding), 0) for pair in zip(reaches, steps, strict=True))
    layout = before, (spec[1], spec[0], *spec[2:]) if flag(transpose_kernel) else spec, after
    return conv_general_dilated(
        x, kernel, None, padding, strides, rhs_dilation, layout, preferred_element_type=preferred_element_type
    )


def _transposed_padding(reach: Dim, step: Dim, mode: str) -> Dim:
    return subtract(add(reach, step if mode == "SAME" else extreme("Max", reach, step)), 2)


@lax()
def reduce_window(
    operand: Value,
    init_value: Value,
    computation: Value,
    window_dimensions: Value,
    window_strides: Value = None,
    padding: Value = "VALID",
    base_dilation: Value = None,
    window_dilation: Value = None,
) -> Value:
    if not isinstance(operand, Tensor):
        raise Unsure  # It may be a tree.
    window = sizes(window_dimensions)
    if has_rank(window) and has_rank(operand.shape) and len(window) != len(operand.shape):
        raise Clash(f"the window has {len(window)} sizes, but {{input}} is {operand!r}")
    lengths = with_rank(operand.shape, len(window)) if has_rank(window) else ranked(operand.shape)
    window = with_rank(window, len(lengths))
    counts = window_counts(lengths, window, window_strides, padding, base_dilation, window_dilation)
    return JAX.new(counts, operand.dtype)


def _standing_for(shape: Value) -> Tensor:
    return JAX.new(sizes(shape), None)


@lax()
def conv_general_shape_tuple(
    lhs_shape: Value, rhs_shape: Value, window_strides: Value, padding: Value, dimension_numbers: Value
) -> Value:
    x, kernel = _standing_for(lhs_shape), _standing_for(rhs_shape)
    return shape_value(
        conv_general_dilated(x, kernel, window_strides, padding, None, None, dimension_numbers, Unknown())
    )


@lax()
def conv_transpose_shape_tuple(
    lhs_shape: Value, rhs_shape: Value, window_strides: Value, padding: Value, dimension_numbers: Value
) -> Value:
    x, kernel = _standing_for(lhs_shape), _standing_for(rhs_shape)
    return shape_value(conv_transpose(x, kernel, window_strides, padding, None, dimension_numbers))


@lax()
def reduce_window_shape_tuple(operand_shape: Value, *settings: Value) -> Value:
    return shape_value(reduce_window(_standing_for(operand_shape), None, None, *settings))


@lax()
def padtype_to_pads(in_shape: Value, window_shape: Value, window_strides: Value, padding: Value) -> Value:
    lengths = ranked(sizes(in_shape))
    if text(padding).upper() == "VALID":
        return [(0, 0)] * len(lengths)
    window, steps = _each(window_shape, len(lengths), "the window"), _each(window_strides, len(lengths), "the stride")
    pairs = []
    for length, reach, step in zip(lengths, window, steps, strict=True):
        missing = extreme(
            "Max", subtract(add(multiply(subtract(ceil_divide(length, step), 1), step), reach), length), 0
        )
        pair = size_value(floor_divide(missing, 2)), size_value(ceil_divide(missing, 2))
        pairs.append(pair if padding.upper() == "SAME" else pair[::-1])
    return pairs
