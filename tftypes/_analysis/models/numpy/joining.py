"""Joining arrays, and taking them apart."""

from collections.abc import Callable
from itertools import pairwise

from tftypes._analysis.host import host
from tftypes._analysis.models.numpy.arguments import place_of, shape_of, whole_numbers
from tftypes._analysis.models.numpy.dialect import Dialect, viewing, with_out
from tftypes._analysis.models.numpy.selecting import lined
from tftypes._analysis.models.reading import integer, is_size, size
from tftypes._analysis.rules import dtypes, elements, layout, parts, total
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Shape,
    Unsure,
    element_count,
    has_rank,
    locate,
    ranked,
    replaced,
    size_at,
)
from tftypes._analysis.values import DType, Gap, List, Tensor, Value
from tftypes._sizes import Dim, add, subtract

# An array, and how many like it there are.
Part = tuple[Tensor, Dim]


def read_parts(d: Dialect, arrays: Value) -> list[Part]:
    found: list[Part] = [
        (d.array(item.item), item.length) if type(item) is Gap else (d.array(item), 1)
        for item in host().iterate(arrays)
    ]
    if not found:
        raise Unsure
    return found


def _dtype(d: Dialect, given: list[Part], asked: Value) -> DType:
    sure = [x.dtype for x, number in given if number is not None]
    return d.asked(asked, dtypes.perhaps_with(d.common, sure, [x.dtype for x, number in given if number is None]))


def joined(d: Dialect, given: list[Part], axis: int, dtype: Value = None) -> Tensor:
    wanted = _dtype(d, given, dtype)
    shapes = []
    for x, number in given:
        if not x.shape:
            raise Clash(f"cannot join {x!r}, which has no axes")
        shapes.append(
            x.shape if number == 1 else layout.stretch(x.shape, axis, number) if has_rank(x.shape) else UNKNOWN
        )
    try:
        shape = parts.concat(tuple(shapes), axis)
    except Unsure:
        return d.new(UNKNOWN, wanted)
    is_listed = all(number == 1 for _, number in given) and elements.small(shape) is not None
    return d.new(shape, wanted, elements.concat([x for x, _ in given], axis % len(shape)) if is_listed else None)


def reshaped(d: Dialect, given: list[Part], rule: Callable[[Shape], Shape]) -> list[Part]:
    return [(d.new(rule(x.shape), x.dtype, x.values), number) for x, number in given]


def as_column(shape: Shape) -> Shape:
    return shape if len(shape) > 1 or not has_rank(shape) else (*(shape or (1,)), 1)


def _must_be_listed(axis: Value) -> None:
    if isinstance(axis, Tensor) and any(isinstance(length, int) and length > 1 for length in axis.shape):
        raise Clash(f"the arrays go in one list, since the second argument is the axis, but that is {axis!r}")


def add_joining(d: Dialect) -> None:
    @d.function("concatenate concat")
    @with_out
    def concatenate(
        arrays: Value, axis: Value = 0, out: Value = None, *, dtype: Value = None, casting: Value = None
    ) -> Value:
        _must_be_listed(axis)
        given = read_parts(d, arrays)
        if axis is None:
            return joined(d, reshaped(d, given, layout.ravel), 0, dtype)
        return joined(d, given, integer(axis), dtype)

    @d.function()
    @with_out
    def stack(
        arrays: Value, axis: Value = 0, out: Value = None, *, dtype: Value = None, casting: Value = None
    ) -> Value:
        _must_be_listed(axis)
        given = read_parts(d, arrays)
        number = total(count for _, count in given)
        shape = parts.stack(tuple(x.shape for x, _ in given), integer(axis), (number,))
        is_listed = number == len(given) and all(count == 1 for _, count in given) and elements.small(shape) is not None
        values = elements.concat([x for x, _ in given], integer(axis) % len(shape)) if is_listed else None
        return d.new(shape, _dtype(d, given, dtype), values)

    @d.function("vstack row_stack")
    def vstack(tup: Value, *, dtype: Value = None, casting: Value = None) -> Tensor:
        return joined(d, reshaped(d, read_parts(d, tup), lambda shape: layout.at_least(shape, 2)), 0, dtype)

    @d.function()
    def hstack(tup: Value, *, dtype: Value = None, casting: Value = None) -> Tensor:
        given = reshaped(d, read_parts(d, tup), lambda shape: layout.at_least(shape, 1))
        rank = next((len(x.shape) for x, _ in given if has_rank(x.shape)), None)
        if rank is None:
            return d.new(UNKNOWN, _dtype(d, given, dtype))
        return joined(d, given, int(rank > 1), dtype)

    @d.function()
    def dstack(tup: Value) -> Tensor:
        def deep(shape: Shape) -> Shape:
            return UNKNOWN if not has_rank(shape) else shape if len(shape) > 2 else (*layout.at_least(shape, 2), 1)

        return joined(d, reshaped(d, read_parts(d, tup), deep), 2)

    @d.function()
    def column_stack(tup: Value) -> Tensor:
        given = reshaped(d, read_parts(d, tup), lambda shape: as_column(shape) if has_rank(shape) else UNKNOWN)
        return joined(d, given, 1)

    @d.function()
    def block(arrays: Value) -> Tensor:
        def survey(item: Value) -> tuple[set[int], int]:
            """The depths of the arrays, and their greatest rank."""
            if not isinstance(item, list):
                return {0}, len(ranked(d.array(item).shape))
            host().spend(len(item) + 1)
            found = [survey(inner) for inner in item]
            return {depth + 1 for depths, _ in found for depth in depths}, max((rank for _, rank in found), default=0)

        depths, rank = survey(arrays)
        if len(depths) != 1:
            raise Unsure
        (depth,) = depths

        def built(item: Value, level: int) -> Tensor:
            if not level:
                x = d.array(item)
                return d.new(layout.at_least(x.shape, max(rank, depth)), x.dtype, x.values)
            if not item:
                raise Unsure
            return joined(d, [(built(inner, level - 1), 1) for inner in item], -level)

        return built(arrays, depth)

    @d.function()
    def append(arr: Value, values: Value, axis: Value = None) -> Tensor:
        given: list[Part] = [(x, 1) for x in d.arrays(arr, values)]
        return joined(d, reshaped(d, given, layout.ravel), 0) if axis is None else joined(d, given, integer(axis))

    @d.function()
    def delete(arr: Value, obj: Value, axis: Value = None) -> Value:
        x, place = lined(d, d.array(arr), axis)
        length = size_at(x.shape, place)
        gone = None if type(obj) is slice else whole_numbers(d.array(obj))
        if type(obj) is slice and all(isinstance(one, int | None) for one in (obj.start, obj.stop, obj.step)):
            gone = tuple(range(length)[obj]) if isinstance(length, int) and length < 10**5 and obj.step != 0 else None
        if gone is None or not isinstance(length, int) or length >= 10**5:
            return d.result(replaced(x.shape, place, subtract(length, 1) if is_size(obj) else None), x.dtype)
        for index in gone:
            if not -length <= index < length:
                raise Clash(f"index {index} is out of range for an axis of size {length} in {x!r}", length)
        kept = sorted(set(range(length)) - {index % length for index in gone})
        return d.result(replaced(x.shape, place, len(kept)), x.dtype, elements.take(x, place, kept))

    @d.function()
    def insert(arr: Value, obj: Value, values: Value, axis: Value = None) -> Value:
        x, place = lined(d, d.array(arr), axis)
        new, rank = d.array(values), len(ranked(x.shape))
        where = None if type(obj) is slice else d.array(obj)
        added: Dim = None
        if where is not None and dtypes.kind(where.dtype) == "int":
            number = element_count(where.shape)
            if isinstance(number, int) and number != 1:
                added = number
            elif number == 1 and has_rank(new.shape) and len(new.shape) <= rank:
                added = size_at(layout.at_least(new.shape, rank), place if where.shape else 0)
        known = None
        if rank == 1 and obj == 0 and x.values is not None and new.values is not None and added is not None:
            known = (*new.values, *x.values)
        return d.result(replaced(x.shape, place, add(size_at(x.shape, place), added)), x.dtype, known)

    @d.function()
    @viewing
    def trim_zeros(filt: Value, trim: Value = "fb", axis: Value = None) -> Value:
        if not isinstance(filt, Tensor) or not filt.shape:
            raise Unsure  # A list stays a list.
        return d.view(filt, (None,) * len(ranked(filt.shape)))

    def pieces(x: Tensor, place: int, shapes: list[Shape], in_order: bool = True) -> List:
        made, start = List(), 0
        for shape in shapes:
            length = shape[place]
            is_known = in_order and x.values is not None and isinstance(length, int)
            stop = start + (length if isinstance(length, int) else 0)
            made.append(d.view(x, shape, elements.take(x, place, range(start, stop)) if is_known else None))
            start, in_order = stop, is_known
        return made

    def split_any(ary: Value, sections: Value, axis: Value, *, evenly: bool) -> Value:
        if not isinstance(ary, Tensor) and d.has_scalars:
            raise Unsure  # The parts of a data frame are data frames.
        x = d.array(ary)
        place = locate(x.shape, integer(axis))
        number = size(sections)
        unsure = List([Gap(d.view(x, replaced(x.shape, place, None)), number if is_size(sections) else None)])
        if not is_size(sections):
            ends = shape_of(sections)
            if not has_rank(ends):
                return unsure
            rises = all(isinstance(a, int) and isinstance(b, int) and a <= b for a, b in pairwise((0, *ends)))
            return pieces(x, place, parts.split_at(x.shape, ends, integer(axis)), rises)
        if not isinstance(number, int) or not 0 < number <= parts.MAX_PARTS:
            return unsure
        rule = parts.split_at if evenly else parts.split_roughly
        return pieces(x, place, rule(x.shape, number, integer(axis)))

    @d.function()
    @viewing
    def split(ary: Value, indices_or_sections: Value, axis: Value = 0) -> Value:
        return split_any(ary, indices_or_sections, axis, evenly=True)

    @d.function()
    @viewing
    def array_split(ary: Value, indices_or_sections: Value, axis: Value = 0) -> Value:
        return split_any(ary, indices_or_sections, axis, evenly=False)

    def add_along(name: str, axis: int, least: int) -> None:
        @d.function(name)
        @viewing
        def split_along(ary: Value, indices_or_sections: Value) -> Value:
            x = d.array(ary)
            if len(ranked(x.shape)) < least:
                raise Clash(f"{name} takes at least {least} axes, but {{input}} is {x!r}")
            return split(ary, indices_or_sections, min(axis, len(x.shape) - 1))

    add_along("vsplit", 0, 2)
    add_along("hsplit", 1, 1)
    add_along("dsplit", 2, 3)

    @d.function()
    @viewing
    def unstack(x: Value, /, *, axis: Value = 0) -> Value:
        source = d.array(x)
        shapes = parts.unstack(source.shape, integer(axis))
        place = place_of(source, axis)
        return tuple(
            d.result(shape, source.dtype, elements.take(source, place, (at,)), source)
            for at, shape in enumerate(shapes)
        )
