"""Indexing, choosing elements, and sorting."""

from bisect import bisect_left, bisect_right

from tftypes._analysis.models.numpy.arguments import from_data, place_of, shape_of, whole_numbers
from tftypes._analysis.models.numpy.dialect import ANY_RESULT, Dialect, with_out
from tftypes._analysis.models.numpy.elementwise import broadcast_all
from tftypes._analysis.models.numpy.tracing import inherit_trace, must_be_static, must_not_decide_size
from tftypes._analysis.models.reading import integer, sequence, sizes
from tftypes._analysis.rules import dtypes, elements, indexing, layout, parts, suspicions
from tftypes._analysis.shapes import UNKNOWN, Clash, Shape, Unsure, has_rank, ranked, replaced, with_rank
from tftypes._analysis.values import MISSING, Gap, Tensor, Value
from tftypes._sizes import Dim


def indexed_shape(d: Dialect, x: Tensor, key: Value) -> Shape:
    if x.kind == ANY_RESULT and not x.shape:
        raise Unsure  # The sum of a data frame is a series.
    for part in key if isinstance(key, tuple) else (key,):
        if type(part) is slice:
            must_be_static(part.start, "a bound of a slice")
            must_be_static(part.stop, "a bound of a slice")
        elif type(part) is Tensor and part.dtype == "bool":
            must_not_decide_size(part, "the mask", "use jnp.where(mask, a, b)")
    return indexing.index(x.shape, key, bounded=d.is_bounded)


def item_at(d: Dialect, x: Tensor, key: Value) -> Tensor:
    try:
        shape = indexed_shape(d, x, key)
    except Unsure:
        if x.dtype is None and d.has_scalars:
            raise
        return d.result(UNKNOWN, x.dtype, None, x)
    keys = key if isinstance(key, tuple) else (key,)
    if not shape and x.dtype is None and d.has_scalars:
        raise Unsure("an element of an array whose dtype is not known")
    try:
        values = elements.index(x, key)
    except Clash:  # An index that is out of range, where that is allowed.
        values = None
    stays_array = not shape and any(one is ... for one in keys)
    made = inherit_trace((d.new if stays_array else d.result)(shape, x.dtype, values, x), x)
    if any(isinstance(one, Tensor) and one.dtype == "bool" for one in keys) and x.is_known:
        from_data(made, "the size of a masked selection")
    return suspicions.on_purpose(made) if any(one is None for one in keys) else made


def flat(d: Dialect, x: Tensor) -> Tensor:
    return d.new(layout.ravel(x.shape), x.dtype, x.values)


def lined(d: Dialect, x: Tensor, axis: Value) -> tuple[Tensor, int]:
    """The array and the place of the axis. Without an axis, it is flattened."""
    return (flat(d, x), 0) if axis is None else (x, place_of(x, axis))


def _true_count(x: Tensor) -> Dim:
    values = elements.numbers(x)
    return None if values is None else sum(map(bool, values))


def add_selecting(d: Dialect) -> None:
    d.method.set("__getitem__", lambda self, key: item_at(d, self, key))

    @d.both()
    @with_out
    def take(a: Value, indices: Value, axis: Value = None, out: Value = None, mode: Value = "raise") -> Value:
        x, picks = d.arrays(a, indices)
        x, place = lined(d, x, axis)
        if mode == "raise" and whole_numbers(picks) and has_rank(x.shape) and 0 not in x.shape:
            key = (*[slice(None)] * place, picks)
            return d.result(indexed_shape(d, x, key), x.dtype, elements.index(x, key))
        return d.result(replaced(x.shape, place, *picks.shape), x.dtype)

    @d.function()
    def take_along_axis(arr: Value, indices: Value, axis: Value = -1) -> Value:
        x, picks = d.arrays(arr, indices)
        x = flat(d, x) if axis is None else x
        return d.result(parts.take_along(x.shape, picks.shape, integer(axis or 0)), x.dtype)

    @d.function()
    @with_out
    def compress(condition: Value, a: Value, axis: Value = None, out: Value = None) -> Value:
        x, mask = d.arrays(a, condition)
        x = flat(d, x) if axis is None else x
        with_rank(mask.shape, 1, "the condition")
        made = d.result(replaced(x.shape, place_of(x, axis or 0), _true_count(mask)), x.dtype)
        return from_data(made, "the size of a masked selection")

    d.method.set("compress", with_out(lambda self, condition, axis=None, out=None: compress(condition, self, axis)))

    @d.function()
    def extract(condition: Value, arr: Value) -> Value:
        return compress(flat(d, d.array(condition)), arr)

    def found(shape: Shape, values: elements.Elements = None) -> Tensor:
        return from_data(d.new(shape, d.default_int, values), "the number of elements that are not zero")

    @d.function()
    def flatnonzero(a: Value) -> Tensor:
        x = d.array(a)
        values = elements.numbers(x)
        return found((_true_count(x),), None if values is None else [at for at, one in enumerate(values) if one])

    @d.both()
    def nonzero(a: Value) -> Value:
        x = d.array(a)
        if not has_rank(x.shape):
            return (Gap(found((None,))),)
        if not x.shape:
            raise Unsure
        return (flatnonzero(x),) if len(x.shape) == 1 else tuple(found((_true_count(x),)) for _ in x.shape)

    @d.function()
    def argwhere(a: Value) -> Tensor:
        x = d.array(a)
        return found((_true_count(x), len(x.shape) if has_rank(x.shape) else None))

    @d.function()
    def where(condition: Value, x: Value = MISSING, y: Value = MISSING) -> Value:
        if x is MISSING:
            return nonzero(condition)
        arrays = d.arrays(condition, x, y)
        shape, dtype, values = broadcast_all(*arrays), d.promote(x, y), None
        if elements.numbers(arrays[0]) is not None:
            values = elements.elementwise(lambda test, a, b: a if test else b, shape, *arrays)
        return suspicions.inherit(d.new(shape, dtype, values), *arrays)

    @d.both()
    def searchsorted(a: Value, v: Value, side: Value = "left", sorter: Value = None) -> Value:
        x, sought = d.arrays(a, v)
        with_rank(x.shape, 1)
        line, values = whole_numbers(x), None
        if line is not None and whole_numbers(sought) and sorter is None and side in ("left", "right"):
            find = bisect_left if side == "left" else bisect_right
            values = [find(line, one) for one in sought.values or ()] if list(line) == sorted(line) else None
        return d.result(sought.shape, d.default_int, values)

    @d.function()
    def digitize(x: Value, bins: Value, right: Value = False) -> Value:
        return d.result(d.array(x).shape, d.default_int)

    @d.function()
    def unravel_index(indices: Value, shape: Value, order: Value = "C") -> Value:
        return tuple(
            d.result(d.array(indices).shape, d.default_int)
            for _ in ranked(sizes(shape) if type(shape) is tuple else shape_of(shape))
        )

    @d.function()
    def ravel_multi_index(multi_index: Value, dims: Value, mode: Value = None, order: Value = "C") -> Value:
        return d.result(broadcast_all(*d.arrays(*sequence(multi_index))), d.default_int)

    def lines(a: Value, axis: Value) -> tuple[Tensor, int]:
        x = d.array(a)
        return (x, 0) if x.shape == UNKNOWN and axis is not None else lined(d, x, axis)

    @d.function()
    def sort(a: Value, axis: Value = -1, kind: Value = None, order: Value = None, *, stable: Value = None) -> Value:
        x, place = lines(a, axis)
        return d.result(x.shape, x.dtype, elements.sort(x, place))

    @d.both()
    def argsort(a: Value, axis: Value = -1, kind: Value = None, order: Value = None, *, stable: Value = None) -> Value:
        def order_of(line: list[Value]) -> list[Value]:
            # Equal elements come in any order.
            return sorted(range(len(line)), key=line.__getitem__) if len(set(line)) == len(line) else [None]

        x, place = lines(a, axis)
        values = None if elements.sort(x, place) is None else elements.along(x, place, order_of)
        return d.result(x.shape, d.default_int, values)

    @d.function()
    def partition(a: Value, kth: Value, axis: Value = -1, kind: Value = None, order: Value = None) -> Value:
        x, place = lines(a, axis)
        length = x.shape[place]
        if isinstance(kth, int) and isinstance(length, int) and 0 not in x.shape and not -length <= kth < length:
            raise Clash(f"place {kth} is out of range for an axis of size {length} in {x!r}", length)
        return d.result(x.shape, x.dtype)

    @d.both()
    def argpartition(a: Value, kth: Value, axis: Value = -1, kind: Value = None, order: Value = None) -> Value:
        return d.result(partition(a, kth, axis).shape, d.default_int)

    @d.function()
    def sort_complex(a: Value) -> Value:
        x, _ = lines(a, -1)
        return d.result(x.shape, x.dtype if dtypes.kind(x.dtype) == "complex" else None)

    @d.function()
    def lexsort(keys: Value, axis: Value = -1) -> Value:
        return d.result(ranked(d.array(keys).shape)[1:], d.default_int)
