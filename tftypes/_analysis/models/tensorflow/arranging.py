"""Rearranging, joining and splitting tensors."""

from tftypes._analysis.models import reading
from tftypes._analysis.models.reading import axes_of, integer, is_size, size
from tftypes._analysis.models.tensorflow import operands
from tftypes._analysis.models.tensorflow.operands import like, listed, matched, new, shape_of, sizes, tensor
from tftypes._analysis.models.tensorflow.operations import tf
from tftypes._analysis.rules import Sizes, count_of, elements, layout, making, parts, suspicions
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Unsure,
    agree,
    broadcast,
    has_rank,
    locate,
    ranked,
    replaced,
    size_at,
    with_rank,
)
from tftypes._analysis.values import Gap, Tensor, Value, has_gap
from tftypes._sizes import Dim


@tf()
def reshape(tensor: Value, shape: Value) -> Tensor:
    x = operands.tensor(tensor)
    wanted = sizes(shape)
    if 0 in wanted and -1 in wanted:
        raise Unsure
    made = layout.reshape(x.shape, wanted)
    if isinstance(shape, (tuple, list)):
        suspicions.reshape(x, shape, made)
    return suspicions.on_purpose(like(x, made, x.values))


@tf()
def transpose(a: Value, perm: Value = None, conjugate: Value = False) -> Tensor:
    return like(tensor(a), layout.transpose(shape_of(a), axes_of(perm)))


@tf()
def squeeze(input: Value, axis: Value = None) -> Tensor:
    x = tensor(input)
    return like(x, x.shape and layout.squeeze(x.shape, axes_of(axis) or None), x.values)


@tf()
def expand_dims(input: Value, axis: Value) -> Tensor:
    x = tensor(input)
    return suspicions.on_purpose(like(x, layout.expand_dims(x.shape, axes_of(axis)), x.values))


@tf()
def broadcast_to(input: Value, shape: Value) -> Tensor:
    return like(tensor(input), layout.broadcast_to(shape_of(input), sizes(shape)))


@tf()
def broadcast_dynamic_shape(shape_x: Value, shape_y: Value) -> Tensor:
    return operands.size_vector(ranked(broadcast(sizes(shape_x), sizes(shape_y))))


@tf()
def tile(input: Value, multiples: Value) -> Tensor:
    x, times = tensor(input), sizes(multiples)
    shape = x.shape if has_rank(x.shape) else with_rank(x.shape, len(ranked(times)))
    return like(x, layout.tile(shape, times if has_rank(times) else (None,) * len(shape), fewer=False, more=False))


@tf()
def repeat(input: Value, repeats: Value, axis: Value = None) -> Tensor:
    x = tensor(input)
    return like(x, layout.repeat(x.shape or (1,), _counts(repeats), None if axis is None else integer(axis)))


@tf()
def pad(tensor: Value, paddings: Value, mode: Value = None, constant_values: Value = 0) -> Tensor:
    x = operands.tensor(tensor)
    try:
        pairs = [sizes(pair) for pair in reading.sequence(paddings)]
        shape = layout.pad(x.shape if has_rank(x.shape) else with_rank(x.shape, len(pairs)), pairs)
    except Unsure:
        shape = (None,) * len(ranked(x.shape))
    return suspicions.mark(like(x, shape), suspicions.PADDED)


@tf()
def concat(values: Value, axis: Value) -> Tensor:
    if isinstance(values, Tensor):
        return like(values, values.shape)
    items = listed(values)
    given = [item.item if type(item) is Gap else item for item in items]
    joined = [tensor(one) for one in given]
    if len(items) > 1 and any(isinstance(one, (Tensor, int, float)) and not shape_of(one) for one in items):
        raise Clash("cannot join scalars: use tf.stack")
    place = integer(axis)
    pairs = zip(joined, items, strict=True)
    shapes = tuple(layout.stretch(x.shape, place, item.length) if type(item) is Gap else x.shape for x, item in pairs)
    shape = shapes[0] if len(shapes) == 1 else parts.concat(shapes, place)
    known = elements.concat(joined, place) if elements.small(shape) and not has_gap(items) else None
    return new(shape, matched(*given), known)


@tf("stack parallel_stack")
def stack(values: Value, axis: Value = 0) -> Tensor:
    if isinstance(values, Tensor) and axis == 0:
        return like(values, values.shape, values.values)
    items = listed(values)
    given = [item.item if type(item) is Gap else item for item in items]
    count = count_of(items)
    shape = parts.stack(tuple(map(shape_of, given)), integer(axis), (count,))
    if any(isinstance(one, Tensor) and one.framework != "numpy" for one in given):
        return new(shape, matched(*given), tensor(values).values if axis == 0 else None)
    packed = tensor(values)
    return like(packed, shape, packed.values if axis == 0 else None)


@tf()
def split(value: Value, num_or_size_splits: Value, axis: Value = 0, num: Value = None) -> Value:
    x, sections = tensor(value), _counts(num_or_size_splits)
    if not has_rank(x.shape) and isinstance(sections, (int, tuple)):
        count = sections if isinstance(sections, int) else len(ranked(sections))
        try:
            locate(x.shape, integer(axis))
        except Unsure:
            return [like(x, UNKNOWN) for _ in range(min(count, parts.MAX_PARTS))]
    return [like(x, shape) for shape in parts.split_into(x.shape, sections, integer(axis))]


@tf()
def unstack(value: Value, num: Value = None, axis: Value = 0) -> Value:
    x = tensor(value)
    place = locate(x.shape, integer(axis))
    count = size_at(x.shape, place)
    if num is not None:
        count = agree(count, size(num), f"cannot unstack axis {place} of {x!r} into that many")
    shape = replaced(x.shape, place)
    if not isinstance(count, int) or count > parts.MAX_PARTS:
        return [Gap(like(x, shape), count)]
    return [like(x, shape, elements.take(x, place, (index,))) for index in range(count)]


@tf("reverse")
def reverse(tensor: Value, axis: Value) -> Tensor:
    x, places = operands.tensor(tensor), axes_of(axis)
    return like(x, making.along(x.shape, places), x.values[::-1] if x.values and len(x.shape) == 1 and places else None)


@tf()
def roll(input: Value, shift: Value, axis: Value) -> Tensor:
    return like(tensor(input), shape_of(input))


@tf()
def reverse_sequence(input: Value, seq_lengths: Value, seq_axis: Value = None, batch_axis: Value = None) -> Tensor:
    return like(tensor(input), shape_of(input))


def _counts(value: Value) -> Dim | Sizes:
    return size(value) if is_size(value) else sizes(value)
