"""Sets of elements, and counting them."""

from tftypes._analysis.models.numpy.arguments import count, from_data, place_of, whole_numbers
from tftypes._analysis.models.numpy.dialect import Dialect
from tftypes._analysis.models.numpy.selecting import lined
from tftypes._analysis.models.reading import flag, integer, is_size, sequence, size
from tftypes._analysis.models.results import named
from tftypes._analysis.rules import dtypes, elements
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Shape,
    Unsure,
    element_count,
    ranked,
    replaced,
    same_shape,
    with_rank,
)
from tftypes._analysis.values import List, Tensor, Unknown, Value
from tftypes._sizes import Dim, add, ceil_divide, multiply, subtract


def add_counting(d: Dialect) -> None:
    def distinct(shape: Shape, dtype: Value, values: elements.Elements = None) -> Tensor:
        return from_data(d.new(shape, dtype, values), "the number of different elements")

    @d.function()
    def unique(
        ar: Value,
        return_index: Value = False,
        return_inverse: Value = False,
        return_counts: Value = False,
        axis: Value = None,
        *,
        equal_nan: Value = True,
        sorted: Value = True,
    ) -> Value:
        x = d.array(ar)
        kept = elements.unique(x) if axis is None and sorted is True else None
        length, line = None if kept is None else len(kept), x.values or ()
        place = None if axis is None else place_of(x, axis)
        made = [distinct((length,) if place is None else replaced(x.shape, place, None), x.dtype, kept)]
        if flag(return_index):
            made.append(distinct((length,), d.default_int, kept and [line.index(one) for one in kept]))
        if flag(return_inverse):
            shape = x.shape if place is None else x.shape[place : place + 1]
            made.append(d.new(shape, d.default_int, kept and [kept.index(one) for one in line]))
        if flag(return_counts):
            made.append(distinct((length,), d.default_int, kept and [line.count(one) for one in kept]))
        return made[0] if len(made) == 1 else tuple(made)

    def add_named(name: str, fields: str) -> None:
        @d.function(f"unique_{name}")
        def with_fields(x: Value) -> Value:
            made = unique(x, "indices " in fields, "inverse" in fields, "counts" in fields, sorted=False)
            return named(f"Unique{name.title()}Result", **dict(zip(("values", *fields.split()), made, strict=True)))

    add_named("all", "indices inverse_indices counts")
    add_named("inverse", "inverse_indices")
    add_named("counts", "counts")
    d.function.set("unique_values", lambda x: unique(x, sorted=False))

    @d.function("union1d setxor1d")
    def union(ar1: Value, ar2: Value, assume_unique: Value = False) -> Tensor:
        return distinct((None,), d.common(*[x.dtype for x in d.arrays(ar1, ar2)]))

    @d.function()
    def intersect1d(ar1: Value, ar2: Value, assume_unique: Value = False, return_indices: Value = False) -> Value:
        places = distinct((None,), d.default_int), distinct((None,), d.default_int)
        return (union(ar1, ar2), *places) if flag(return_indices) else union(ar1, ar2)

    @d.function()
    def setdiff1d(ar1: Value, ar2: Value, assume_unique: Value = False) -> Tensor:
        x, other = d.arrays(ar1, ar2)
        ours, theirs = whole_numbers(x), whole_numbers(other)
        if ours is None or theirs is None or assume_unique is not False:
            return distinct((None,), x.dtype)
        kept = sorted(set(ours) - set(theirs))
        return d.new((len(kept),), x.dtype, kept)

    @d.function()
    def isin(
        element: Value, test_elements: Value, assume_unique: Value = False, invert: Value = False, *, kind: Value = None
    ) -> Tensor:
        return d.new(d.array(element).shape, "bool")

    @d.function()
    def bincount(x: Value, /, weights: Value = None, minlength: Value = 0) -> Tensor:
        source = d.array(x)
        sizes = with_rank(source.shape, 1)
        if dtypes.kind(source.dtype) == "float" and isinstance(x, Tensor) and sizes != (0,):
            raise Clash(f"bincount takes integers, but {{input}} is {source!r}", about_dtype=True)
        if weights is not None:
            same_shape(sizes, d.array(weights).shape, lambda: f"the weights do not fit {source!r}")
        line, least = whole_numbers(source), size(minlength)
        length = max(least, max(line, default=-1) + 1) if line is not None and isinstance(least, int) else None
        is_small = weights is None and line is not None and length is not None and length <= 64
        values = [(line or ()).count(at) for at in range(length or 0)] if is_small else None
        dtype = d.default_int if weights is None else None if sizes == (0,) else d.default_float
        return from_data(d.new((length,), dtype, values), "the greatest element of an array")

    def edge_count(bins: Value) -> Dim:
        if is_size(bins):
            return add(count(bins), 1)
        shape = UNKNOWN if isinstance(bins, (str, Unknown)) else d.array(bins).shape
        return element_count(shape) if len(shape) == 1 else None

    def edges(x: Tensor, bins: Value) -> Tensor:
        is_given = isinstance(bins, (tuple, list, range, Tensor)) and not is_size(bins)
        is_wide = is_size(bins) and d.floating(x.dtype) == d.default_float
        return d.new((edge_count(bins),), d.array(bins).dtype if is_given else d.default_float if is_wide else None)

    @d.function()
    def histogram_bin_edges(a: Value, bins: Value = 10, range: Value = None, weights: Value = None) -> Tensor:
        return edges(d.array(a), bins)

    @d.function()
    def histogram(
        a: Value, bins: Value = 10, range: Value = None, density: Value = None, weights: Value = None
    ) -> Value:
        x = d.array(a)
        if weights is not None and not isinstance(weights, Unknown):
            same_shape(x.shape, d.array(weights).shape, lambda: f"the weights do not fit {x!r}")
        dtype = None if weights is not None else d.default_float if flag(density) else d.default_int
        return d.new((subtract(edge_count(bins), 1),), dtype), edges(x, bins)

    @d.function()
    def histogram2d(
        x: Value, y: Value, bins: Value = 10, range: Value = None, density: Value = None, weights: Value = None
    ) -> Value:
        each = bins if isinstance(bins, (tuple, list)) and len(bins) == 2 else (bins if is_size(bins) else "",) * 2
        counts = [edge_count(one) for one in each]
        made = d.new(tuple(subtract(one, 1) for one in counts), d.default_float)
        return made, *[d.new((one,), None) for one in counts]

    @d.function()
    def histogramdd(
        sample: Value, bins: Value = 10, range: Value = None, density: Value = None, weights: Value = None
    ) -> Value:
        if not isinstance(sample, Tensor) or len(ranked(sample.shape)) != 2:
            raise Unsure
        if is_size(bins):
            counts = [edge_count(bins)] * min(64, integer(sample.shape[1]))
        else:
            counts = list(map(edge_count, sequence(bins)))
        made = d.new(tuple(subtract(one, 1) for one in counts), d.default_float)
        return made, List(d.new((one,), None) for one in counts)

    def add_bits(name: str, resized: Value) -> None:
        @d.function(name)
        def bits(a: Value, axis: Value = None, *, bitorder: Value = None) -> Tensor:
            x, place = lined(d, d.array(a), axis)
            return d.new(replaced(x.shape, place, resized(x.shape[place], 8)), "uint8")

    add_bits("packbits", ceil_divide)
    add_bits("unpackbits", multiply)
