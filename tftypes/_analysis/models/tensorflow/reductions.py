"""Reductions, scans and counts."""

from collections.abc import Callable

from tftypes._analysis.models.reading import axes_of, flag, integer, size
from tftypes._analysis.models.tensorflow import operands
from tftypes._analysis.models.tensorflow.datatypes import asked
from tftypes._analysis.models.tensorflow.operands import (
    INEXACT,
    NUMBERS,
    dtype_among,
    from_data,
    like,
    must_hold,
    new,
    shape_of,
    tensor,
)
from tftypes._analysis.models.tensorflow.operations import Operations, under
from tftypes._analysis.rules import dtypes, elements, making, suspicions, total
from tftypes._analysis.shapes import UNKNOWN, Shape, Unsure, ranked, same_shape
from tftypes._analysis.values import Tensor, Unknown, Value
from tftypes._sizes import product_of, shape_text

top_and_math, math = under("", "math"), under("math")


def reduced(shape: Shape, axis: Value, keepdims: Value) -> Shape:
    try:
        places = axes_of(axis)
        return shape if places == () else making.reduce(shape, places and tuple(set(places)), flag(keepdims))
    except Unsure:
        return UNKNOWN


def _add_reduction(
    place: Operations, names: str, kinds: tuple[str, ...], compute: Callable[[list[Value]], Value] | None = None
) -> None:
    @place(names)
    def row(input_tensor: Value, axis: Value = None, keepdims: Value = False) -> Tensor:
        x = tensor(input_tensor)
        shape, values = reduced(x.shape, axis, keepdims), None
        is_exact = dtypes.kind(x.dtype) in ("int", "bool") and x.values and Unknown not in map(type, x.values)
        if compute and is_exact and shape != UNKNOWN:
            values = elements.reduce(x, axes_of(axis), compute)
        made = new(shape, dtype_among(kinds, input_tensor), values)
        return suspicions.on_purpose(made) if keepdims is True else made


_add_reduction(top_and_math, "reduce_sum", NUMBERS, total)
_add_reduction(top_and_math, "reduce_prod", NUMBERS, product_of)
_add_reduction(top_and_math, "reduce_max", NUMBERS, max)
_add_reduction(top_and_math, "reduce_min", NUMBERS, min)
_add_reduction(top_and_math, "reduce_mean", NUMBERS)
_add_reduction(top_and_math, "reduce_logsumexp", INEXACT)
_add_reduction(top_and_math, "reduce_any", ("bool",), any)
_add_reduction(top_and_math, "reduce_all", ("bool",), all)
_add_reduction(math, "reduce_euclidean_norm", NUMBERS)


@math("reduce_std reduce_variance")
def spread(input_tensor: Value, axis: Value = None, keepdims: Value = False) -> Tensor:
    x = tensor(input_tensor)
    return new(reduced(x.shape, axis, keepdims), dtypes.real_part(must_hold(x.dtype, INEXACT)))


@math()
def count_nonzero(input: Value, axis: Value = None, keepdims: Value = None, dtype: Value = None) -> Tensor:
    return new(reduced(shape_of(input), axis, keepdims), asked(dtype, "int64"))


@top_and_math("argmax argmin")
def argmax(input: Value, axis: Value = None, output_type: Value = None) -> Tensor:
    return new(reduced(shape_of(input), 0 if axis is None else axis, False), asked(output_type, "int64"))


@under("", "linalg")()
def norm(tensor: Value, ord: Value = "euclidean", axis: Value = None, keepdims: Value = None) -> Tensor:
    x = operands.tensor(tensor)
    made = new(reduced(x.shape, axis, keepdims), must_hold(x.dtype, INEXACT if ord in ("euclidean", 2) else NUMBERS))
    return suspicions.on_purpose(made) if keepdims is True else made


@under("nn")()
def moments(x: Value, axes: Value, shift: Value = None, keepdims: Value = False) -> Value:
    given = tensor(x)
    return tuple(like(given, reduced(given.shape, axes, keepdims)) for _ in range(2))


@top_and_math("cumsum")
@math("cumprod cumulative_logsumexp")
def cumsum(x: Value, axis: Value = 0, exclusive: Value = False, reverse: Value = False) -> Tensor:
    return like(tensor(x), making.along(shape_of(x), (integer(axis),)))


def segmented(data: Shape, ids: Shape, count: Value) -> Shape:
    """The data with one row for each segment, in place of the axes that the ids cover."""
    covered = len(ranked(ids))
    same_shape(ranked(data)[:covered], ids, f"the segment ids {shape_text(ids)} do not fit {shape_text(data)}")
    return (size(count), *data[covered:])


@math("segment_sum segment_mean segment_max segment_min segment_prod")
def segment(data: Value, segment_ids: Value) -> Tensor:
    ids = tensor(segment_ids)
    count = max(known) + 1 if (known := elements.numbers(ids)) else None
    return from_data(like(tensor(data), segmented(shape_of(data), ids.shape, count)), "the number of segments")


@math(" ".join(f"unsorted_segment_{name}" for name in ("sum", "mean", "max", "min", "prod", "sqrt_n")))
def unsorted_segment(data: Value, segment_ids: Value, num_segments: Value) -> Tensor:
    return like(tensor(data), segmented(shape_of(data), shape_of(segment_ids), num_segments))


@math()
def bincount(
    arr: Value, weights: Value = None, minlength: Value = None, maxlength: Value = None, dtype: Value = None
) -> Tensor:
    length = size(minlength) if size(minlength) == size(maxlength) else None
    made = new((length,), asked(dtype, "int32") if weights is None else tensor(weights).dtype)
    return from_data(made, "the number of bins")


@math()
def confusion_matrix(
    labels: Value, predictions: Value, num_classes: Value = None, weights: Value = None, dtype: Value = None
) -> Tensor:
    truth, guess = shape_of(labels), shape_of(predictions)
    if len(truth) == len(guess):  # Otherwise a last axis of size 1 is dropped.
        same_shape(truth, guess, f"labels {shape_text(truth)} do not fit predictions {shape_text(guess)}")
    return from_data(new((size(num_classes),) * 2, asked(dtype, "int32")), "the number of classes")
