"""The shapes that layers give, which linen and nnx share. The channels come last."""

from collections.abc import Callable

from tftypes._analysis.host import host
from tftypes._analysis.models.jax.dialect import JAX
from tftypes._analysis.models.jax_layers import windows
from tftypes._analysis.models.jax_layers.arrays import array, new
from tftypes._analysis.models.jax_layers.windows import Dims
from tftypes._analysis.models.reading import axes, is_size, sequence, size, sizes
from tftypes._analysis.rules import dtypes, products
from tftypes._analysis.rules.windows import must_divide
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Shape,
    Unsure,
    axes_text,
    broadcast,
    has_rank,
    last,
    locate,
    locate_all,
    ranked,
    same_shape,
    size_at,
)
from tftypes._analysis.values import Dict, DType, Instance, Tensor, Value
from tftypes._sizes import Dim, add, floor_divide, multiply, shape_text, subtract


def last_size(x: Tensor) -> Dim:
    return last(x.shape, 1, "{input}")[1][0]


def sizes_along(x: Tensor, axis: Value) -> Dims:
    """The sizes of these axes, in the order in which the array has them."""
    chosen = axes(axis) or ()
    if not has_rank(x.shape) and sorted(chosen) == list(range(-len(chosen), 0)):
        return last(x.shape, len(chosen))[1]
    return tuple(size_at(x.shape, place) for place in sorted({locate(x.shape, one) for one in chosen}))


def without(x: Tensor, axis: Value) -> Shape:
    chosen = axes(axis) or ()
    if not has_rank(x.shape) and sorted(chosen) == list(range(-len(chosen), 0)):
        return last(x.shape, len(chosen))[0]
    places = locate_all(x.shape, chosen)
    return tuple(one for place, one in enumerate(x.shape) if place not in places)


def window_of(kernel_size: Value) -> Dims:
    return ranked(sizes(kernel_size))


def image(x: Tensor, rank: int) -> tuple[Shape, Dims, Dim]:
    """The batch axes, the spatial sizes and the channels."""
    if has_rank(x.shape) and len(x.shape) <= rank:
        raise Clash(f"{{input}} is {x!r}, but a window of {axes_text(rank)} needs at least {rank + 1}")
    batch, rest = last(x.shape, rank + 1)
    return batch, rest[:-1], rest[-1]


def convolved(layer: Instance, lengths: Dims, window: Dims) -> Dims:
    """The spatial sizes after a convolution with the layer's settings."""
    if layer.padding == "CAUSAL" and len(window) != 1:
        raise Clash(f"causal padding is for a window of 1 axis, but the kernel is {shape_text(window)}")
    return windows.slide(lengths, window, layer.strides, layer.padding, layer.kernel_dilation, layer.input_dilation)


def spread(layer: Instance, lengths: Dims, window: Dims) -> Dims:
    """The spatial sizes after a transposed convolution with the layer's settings."""
    if not isinstance(layer.padding, str):
        return windows.slide(lengths, window, None, layer.padding, layer.kernel_dilation, layer.strides)
    strides, reach = windows.setting(layer.strides, len(window), "stride"), windows.reach(window, layer.kernel_dilation)
    grown = tuple(map(multiply, lengths, strides))
    if layer.padding != "VALID":
        return grown
    overhang = [subtract(length, step) for length, step in zip(reach, strides, strict=True)]
    return tuple(
        add(one, max(more, 0) if isinstance(more, int) else None) for one, more in zip(grown, overhang, strict=True)
    )


def grouped(channels: Dim, outputs: Dim, groups: Value) -> Dim:
    """The channels that a kernel sees."""
    must_divide(channels, size(groups), "input channels", "groups")
    must_divide(outputs, size(groups), "output channels", "groups")
    return channels if size(groups) == 1 else floor_divide(channels, size(groups))


def must_fit_kernel(mask: Value, kernel: Shape) -> None:
    if isinstance(mask, Tensor):
        same_shape(mask.shape, kernel, lambda: f"the mask is {mask!r}, but the kernel is {shape_text(kernel)}")


def look_up(indices: Value, width: Dim, table: Value, dtype: Value) -> Tensor:
    x = array(indices)
    if dtypes.kind(x.dtype) in ("float", "bool", "complex"):
        raise Clash(f"the indices must be integers, but {{input}} is {x!r}", about_dtype=True)
    return new((*x.shape, width), JAX.asked(dtype, array(table).dtype))


def einsum(equation: Value, x: Tensor, kernel: Shape) -> tuple[Shape, Shape]:
    """The result, and the shape of a bias for it."""
    if not isinstance(equation, str) or "->" not in equation:
        raise Unsure
    operands, _, output = equation.replace(" ", "").partition("->")
    result = products.einsum(equation, (x.shape, kernel))
    letters = operands.rpartition(",")[2]
    if "." in letters:
        return result, UNKNOWN
    return result, tuple(ranked(kernel)[letters.index(letter)] for letter in output if letter in letters)


def must_group(channels: Dim, num_groups: Value, group_size: Value) -> None:
    if group_size is None:
        must_divide(channels, size(num_groups), "channels", "groups")
    elif isinstance(channels, int) and isinstance(width := size(group_size), int) and width and channels % width:
        raise Clash(f"{channels} channels do not divide into groups of {width}", channels, width)


def must_have_axes(x: Tensor, axis: Value) -> None:
    if has_rank(x.shape) and (is_size(axis) or isinstance(axis, (tuple, list))):
        for one in sizes(axis):
            if isinstance(one, int):
                locate(x.shape, one)


def dropped(inputs: Value) -> Value:
    """Dropout may give its input itself, or else divides it."""
    if not isinstance(inputs, Tensor):
        return inputs
    x = array(inputs)
    return new(x.shape, dtypes.if_float(x.dtype))


def attention_scores(query: Tensor, key: Tensor, bias: Value, mask: Value, *, shares_heads: bool = False) -> Shape:
    """From `[..., length, heads, depth]`. With `shares_heads`, several heads of the query may use one of the key."""

    def complaint() -> str:
        return f"the query is {query!r}, which does not fit the key, {key!r}"

    batch, (length, heads, depth) = last(query.shape, 3, "the query")
    key_batch, (key_length, key_heads, key_depth) = last(key.shape, 3, "the key")
    batch = same_shape(batch, key_batch, complaint)
    same_shape((depth,), (key_depth,), complaint)
    if shares_heads:
        must_divide(heads, key_heads, "heads of the query", "heads of the key")
    else:
        same_shape((heads,), (key_heads,), complaint)
    scores: Shape = (*batch, heads, length, key_length)
    for name, given in (("bias", bias), ("mask", mask)):
        if given is not None:
            other = array(given)
            scores = broadcast(scores, other.shape, f"the {name} is {other!r}, but the scores are {shape_text(scores)}")
    return scores


def attended(scores: Shape, key: Tensor, value: Tensor, dtype: DType) -> Tensor:
    batch, (heads, length, _) = last(scores, 3)
    value_batch, (steps, value_heads, depth) = last(value.shape, 3, "the value")
    key_batch, (key_steps, key_heads, _) = last(key.shape, 3)
    complaint = f"the key is {key!r}, which does not fit the value, {value!r}"
    same_shape((*key_batch, key_steps, key_heads), (*value_batch, steps, value_heads), complaint)
    return new((*batch, length, heads, depth), dtype)


def head_depth(features: Dim, heads: Dim) -> Dim:
    must_divide(features, heads, "features", "heads")
    return floor_divide(features, heads)


def must_be_one_step(cache: Value, step: Tensor) -> None:
    """While decoding, attention takes one position at a time."""
    batch, (_, heads, depth) = last(array(cache).shape, 3)
    wanted = (*batch, 1, heads, depth)
    same_shape(wanted, step.shape, lambda: f"decoding takes one step, {shape_text(wanted)}, but it is given {step!r}")


def gated(state: Value, *gates: Tensor) -> Tensor:
    """The new state of a recurrent cell."""
    result = array(state)
    for gate in gates:
        complaint = f"the carry is {array(state)!r}, but the cell makes {gate!r}"
        result = new(broadcast(result.shape, gate.shape, complaint), JAX.common(result.dtype, gate.dtype))
    return result


def transposed_kernel(window: Dims, channels: Dim, outputs: Dim, is_transposed: Value) -> Shape:
    truth = host().truth(is_transposed)
    return (*window, *((None, None) if truth is None else (outputs, channels) if truth else (channels, outputs)))


def in_turn(layers: Value, arguments: tuple[Value, ...], keywords: Value, call: Callable[..., Value]) -> Value:
    """Each layer gets what the one before gave: a tuple as its arguments, and a dict as its keywords."""
    output = arguments[0] if arguments else None
    for one in sequence(layers):
        output = call(one, *arguments, **keywords)
        is_spread = isinstance(output, Dict) and not output._lost_ and all(isinstance(key, str) for key in output)
        arguments = output if isinstance(output, tuple) else () if is_spread else (output,)
        keywords = dict(output) if is_spread else {}
    return output
