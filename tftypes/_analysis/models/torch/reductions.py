"""Reductions, scans, sorting and counting."""

import math
import operator
from collections.abc import Callable
from itertools import accumulate, groupby

from tftypes._analysis.models import reading
from tftypes._analysis.models.results import named
from tftypes._analysis.models.torch import batches
from tftypes._analysis.models.torch.common import asked_dtype, tensor
from tftypes._analysis.models.torch.elementwise import shape_of
from tftypes._analysis.models.torch.numbers import exact, made, of_data
from tftypes._analysis.models.torch.pointwise import maximum, minimum
from tftypes._analysis.models.torch.promotion import inexact, must_be, promote, result_type, summed, widened
from tftypes._analysis.models.torch.rows import BOTH, METHOD, TORCH, Row, spelled, writing
from tftypes._analysis.rules import dtypes, elements, making, not_negative, parts, suspicions
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Shape,
    Unsure,
    broadcast,
    element_count,
    has_rank,
    locate,
    ranked,
    replaced,
    size_at,
    tidy,
    with_rank,
)
from tftypes._analysis.values import DType, Tensor, Unknown, Value
from tftypes._sizes import extreme, subtract

Fold = Callable[[list[Value]], Value]


def reduced(x: Tensor, dim: Value, keepdim: Value, dtype: DType, fold: Fold | None = None) -> Tensor:
    """No axes at all mean every axis."""
    try:
        axes, keeps = reading.axes(dim) or None, reading.flag(keepdim)
        x = batches.having(x, axes or ())
        shape = making.reduce(x.shape, axes, keeps) if x.shape else ()
    except Unsure:
        return made((None,) * len(x.shape) if keepdim is True and has_rank(x.shape) else UNKNOWN, dtype)
    if 0 in x.shape and fold in (max, min) and any(x.shape[axis] == 0 for axis in axes or (x.shape.index(0),)):
        raise Clash(f"an empty axis of {x} has no {fold.__name__}imum")
    values = elements.reduce(x, axes, fold) if fold and exact(x) is not None else None
    result = made(shape, dtype, values, computed=fold not in (max, min))
    return suspicions.on_purpose(result) if keeps else result


def _whole(fold: Fold) -> Fold:
    """The order in which torch sums floats matters, unless they are small whole numbers."""
    return lambda values: (
        fold(values) if all((v == int(v) and abs(v) < 2**14) or type(v) is int for v in values) else None
    )


def _accumulating(fold: Fold) -> Row:
    def row(input: Value, dim: Value = None, keepdim: Value = False, *, dtype: Value = None) -> Tensor:
        x = tensor(input)
        return reduced(x, dim, keepdim, asked_dtype(dtype, summed(x.dtype)), fold if dtype is None else None)

    return row


BOTH("sum nansum")(_accumulating(_whole(sum)))
BOTH("prod")(_accumulating(_whole(math.prod)))


@BOTH("mean nanmean")
def mean(input: Value, dim: Value = None, keepdim: Value = False, *, dtype: Value = None) -> Tensor:
    x = tensor(input)
    if dtype is None:
        must_be(x, "float complex")
    return reduced(x, dim, keepdim, asked_dtype(dtype, x.dtype))


@BOTH("std var")
def spread(input: Value, dim: Value = None, unbiased: Value = True, keepdim: Value = False, **_: Value) -> Tensor:
    x = tensor(input)
    must_be(x, "float complex")
    return reduced(x, None if type(dim) is bool else dim, keepdim, dtypes.real_part(x.dtype))


@TORCH("std_mean var_mean")
def moments(input: Value, dim: Value = None, unbiased: Value = True, keepdim: Value = False, **_: Value) -> Value:
    result = spread(input, dim, unbiased, keepdim)
    return result, made(result.shape, tensor(input).dtype)


@BOTH()
def norm(input: Value, p: Value = 2, dim: Value = None, keepdim: Value = False, dtype: Value = None) -> Tensor:
    x = tensor(input)
    if dtype is None:
        must_be(x, "float complex")
    return reduced(x, dim, keepdim, widened(dtypes.real_part(asked_dtype(dtype, x.dtype))))


@BOTH()
def dist(input: Value, other: Value, p: Value = 2) -> Tensor:
    broadcast(shape_of(input), shape_of(other))
    return made((), widened(dtypes.real_part(result_type(input, other))))


@BOTH()
def logsumexp(input: Value, dim: Value, keepdim: Value = False) -> Tensor:
    return reduced(tensor(input), dim, keepdim, inexact(tensor(input).dtype))


@BOTH()
def count_nonzero(input: Value, dim: Value = None) -> Tensor:
    return reduced(tensor(input), dim, False, "int64", lambda values: sum(map(bool, values)))


def _testing(fold: Fold) -> Row:
    def row(input: Value, dim: Value = None, keepdim: Value = False) -> Tensor:
        x = tensor(input)
        dtype = dtypes.mapped(x.dtype, lambda name: name if name == "uint8" else "bool")
        has_no_axes = isinstance(dim, (tuple, list)) and not dim
        return made(x.shape, dtype) if has_no_axes else reduced(x, dim, keepdim, dtype, fold)

    return row


BOTH("any")(_testing(any))
BOTH("all")(_testing(all))


def _with_indices(values: Tensor) -> Value:
    return named(values=values, indices=suspicions.inherit(made(values.shape, "int64"), values))


def _add_extreme(name: str, fold: Fold, pairwise: Row) -> None:
    @BOTH(f"a{name}")
    def value(input: Value, dim: Value = None, keepdim: Value = False) -> Tensor:
        return reduced(tensor(input), dim, keepdim, tensor(input).dtype, fold)

    @BOTH(f"arg{name}")
    def place(input: Value, dim: Value = None, keepdim: Value = False) -> Tensor:
        must_be(tensor(input), "int float")
        value(input, dim)
        return reduced(tensor(input), dim, keepdim, "int64", lambda values: values.index(fold(values)))

    @BOTH(name)
    def either(input: Value, dim: Value = None, keepdim: Value = False, *, other: Value = None) -> Value:
        if other is not None or isinstance(dim, Tensor):
            return pairwise(input, dim if other is None else other)
        if isinstance(dim, Unknown) and dim.kind != "int":
            raise Unsure
        return value(input) if dim is None else _with_indices(value(input, dim, keepdim))


_add_extreme("max", max, maximum)
_add_extreme("min", min, minimum)


@BOTH()
def aminmax(input: Value, *, dim: Value = None, keepdim: Value = False) -> Value:
    x = tensor(input)
    return named(min=reduced(x, dim, keepdim, x.dtype, min), max=reduced(x, dim, keepdim, x.dtype, max))


@BOTH("median nanmedian")
def median(input: Value, dim: Value = None, keepdim: Value = False) -> Value:
    result = reduced(tensor(input), dim, keepdim, tensor(input).dtype)
    return result if dim is None else _with_indices(result)


@BOTH()
def mode(input: Value, dim: Value = -1, keepdim: Value = False) -> Value:
    return median(input, dim, keepdim)


@BOTH()
def kthvalue(input: Value, k: Value, dim: Value = -1, keepdim: Value = False) -> Value:
    topk(input, k, dim)
    return median(input, dim, keepdim)


@BOTH("quantile nanquantile")
def quantile(input: Value, q: Value, dim: Value = None, keepdim: Value = False, **options: Value) -> Tensor:
    x = tensor(input)
    must_be(x, "float")
    return x.like(tidy((*shape_of(q), *reduced(x, dim, keepdim, None).shape)))


@BOTH()
def topk(input: Value, k: Value, dim: Value = -1, largest: Value = True, sorted: Value = True) -> Value:
    x = tensor(input)
    try:
        shape = making.top(x.shape, reading.size(k), reading.integer(dim))[0] if x.shape else ()
    except Unsure:
        shape = UNKNOWN
    return _with_indices(x.like(shape))


def _along(x: Tensor, dim: Value) -> Shape:
    return making.along(x.shape, (dim,)) if isinstance(dim, int) else x.shape


@BOTH()
def sort(input: Value, dim: Value = -1, descending: Value = False, *, stable: Value = False) -> Value:
    x = tensor(input)
    shape, is_known = _along(x, dim), exact(x) and x.shape and isinstance(dim, int) and type(descending) is bool
    return _with_indices(made(shape, x.dtype, elements.sort(x, dim, descending) if is_known else None))


@BOTH()
def argsort(input: Value, dim: Value = -1, descending: Value = False, *, stable: Value = False) -> Tensor:
    return made(_along(tensor(input), dim), "int64")


@BOTH("msort")
@METHOD("__reversed__")
def reordered(input: Value) -> Tensor:
    return tensor(input).like(tensor(input).shape)


def _scanning(step: Callable[[Value, Value], Value]) -> Row:
    def row(input: Value, dim: Value, *, dtype: Value = None) -> Tensor:
        x = tensor(input)
        shape, values = _along(x, dim), None
        if dtype is None and x.shape and isinstance(dim, int) and exact(x) and dtypes.kind(x.dtype) != "float":
            values = elements.along(x, dim, lambda line: accumulate(line, step))
        return made(shape, asked_dtype(dtype, summed(x.dtype)), values)

    return row


def _scanned_in_place(input: Value, dim: Value, *, dtype: Value = None) -> Tensor:
    """A scalar is left as it is, even a bool."""
    x = tensor(input)
    return made(_along(x, dim), asked_dtype(dtype, x.dtype if x.shape in ((), UNKNOWN) else summed(x.dtype)))


BOTH("cumsum")(_scanning(operator.add))
BOTH("cumprod")(_scanning(operator.mul))
BOTH.set("cumsum_ cumprod_", writing(spelled(_scanned_in_place)))


@BOTH("cummax cummin")
def cummax(input: Value, dim: Value) -> Value:
    x = tensor(input)
    return _with_indices(x.like(x.shape if 0 in x.shape else _along(x, dim)))  # Without elements, any axis will do.


@BOTH()
def logcumsumexp(input: Value, dim: Value) -> Tensor:
    return tensor(input).like(_along(tensor(input), dim))


@BOTH("renorm", "_")
def renorm(input: Value, p: Value, dim: Value, maxnorm: Value) -> Tensor:
    return tensor(input).like(making.triangle(_along(tensor(input), dim)))


@BOTH("softmax log_softmax")
def softmax(input: Value, dim: Value, dtype: Value = None) -> Tensor:
    x = tensor(input)
    if dtype is None:
        must_be(x, "float")
    if isinstance(dim, int):
        suspicions.softmax(x, dim)
    return made(_along(x, dim), asked_dtype(dtype, widened(x.dtype)))


@BOTH()
def diff(input: Value, n: Value = 1, dim: Value = -1, prepend: Value = None, append: Value = None) -> Tensor:
    x, axis, times = tensor(input), reading.integer(dim), reading.integer(n)
    xs = [tensor(one) for one in (prepend, x, append) if one is not None] if times else [x]
    shape = parts.concat(tuple(one.shape for one in xs), axis)
    place = locate(shape, axis)
    length = subtract(size_at(shape, place), times)
    dtype = promote(promote(xs[0].dtype, x.dtype), xs[-1].dtype)
    return made(replaced(shape, place, not_negative(length)), dtype)


@TORCH("trapezoid trapz")
def trapezoid(y: Value, x: Value = None, *, dx: Value = 1, dim: Value = -1) -> Tensor:
    heights = _heights(y, x)
    return reduced(heights, dim, False, heights.dtype)


@TORCH()
def cumulative_trapezoid(y: Value, x: Value = None, *, dx: Value = 1, dim: Value = -1) -> Tensor:
    return diff(_heights(y, x), 1, dim)


def _heights(y: Value, x: Value) -> Tensor:
    heights, places = tensor(y), tensor(y if x is None else x)
    shape = heights.shape if len(ranked(places.shape)) == 1 else broadcast(heights.shape, places.shape)
    return made(shape, None if 0 in shape else inexact(promote(heights.dtype, places.dtype)))


@BOTH()
def trace(input: Value) -> Tensor:
    with_rank(tensor(input).shape, 2)
    return made((), summed(tensor(input).dtype))


def _distinct(x: Tensor, found: list[tuple[Value, int]] | None, inverse: Value, counts: Value, dim: Value) -> Value:
    """`found` has each distinct element and its count."""
    what, length = "the number of distinct elements", None if found is None else len(found)
    shape, places = (length,), x.shape
    if dim is not None:
        place = locate(x.shape, reading.integer(dim))
        return_shape = replaced(x.shape, place, None)
        results = [made(return_shape, x.dtype), made((x.shape[place],), "int64"), made((None,), "int64")]
    else:
        values, times = zip(*found, strict=True) if found else (None, None)
        results = [made(shape, x.dtype, values), made(places, "int64"), made(shape, "int64", times)]
    wanted = (True, reading.flag(inverse), reading.flag(counts))
    chosen = tuple(of_data(result, what) for result, is_wanted in zip(results, wanted, strict=True) if is_wanted)
    return chosen if len(chosen) > 1 else chosen[0]


def _runs(values: Value) -> list[tuple[Value, int]] | None:
    return None if values is None else [(value, len(list(run))) for value, run in groupby(values)]


@BOTH()
def unique(
    input: Value, sorted: Value = True, return_inverse: Value = False, return_counts: Value = False, dim: Value = None
) -> Value:
    x = tensor(input)
    flat = Tensor((element_count(x.shape),), values=exact(x) if sorted is True else None)
    return _distinct(x, _runs(elements.sort(flat)), return_inverse, return_counts, dim)


@BOTH()
def unique_consecutive(
    input: Value, return_inverse: Value = False, return_counts: Value = False, dim: Value = None
) -> Value:
    return _distinct(tensor(input), _runs(exact(tensor(input))), return_inverse, return_counts, dim)


@BOTH()
def bincount(input: Value, weights: Value = None, minlength: Value = 0) -> Tensor:
    x = tensor(input)
    with_rank(x.shape, 1)
    must_be(x, "int")
    values = exact(x)
    length = extreme("Max", max(values) + 1, reading.size(minlength)) if values else None
    return of_data(made((length,), "int64" if weights is None else None), "the number of bins")


@BOTH()
def histc(input: Value, bins: Value = 100, min: Value = 0, max: Value = 0) -> Tensor:
    return tensor(input).like((reading.size(bins),))


@BOTH()
def histogram(input: Value, bins: Value = 100, **options: Value) -> Value:
    x = tensor(input)
    count = subtract(element_count(bins.shape), 1) if isinstance(bins, Tensor) else reading.size(bins)
    return named(hist=x.like((count,)), bin_edges=x.like((subtract(count, -1),)))


@BOTH("cov corrcoef")
def covariance(input: Value, **options: Value) -> Tensor:
    x = tensor(input)
    sizes = ranked(x.shape)
    if len(sizes) > 2:
        raise Clash(f"the input must have at most 2 axes, but {{input}} is {x}")
    if len(sizes) == 2 and not isinstance(sizes[0], int):
        raise Unsure  # One variable gives a number.
    return made(sizes[:1] * 2 if len(sizes) == 2 and sizes[0] != 1 else (), inexact(x.dtype))
