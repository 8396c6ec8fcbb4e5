"""Operations that rearrange, add, drop or stretch axes."""

from collections.abc import Sequence

from tftypes._analysis.rules import Axes, Axis, Sizes, not_negative, total
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Shape,
    Unsure,
    element_count,
    has_rank,
    last,
    locate,
    locate_all,
    must_broadcast_to,
    ranked,
    remembered,
    replaced,
    size_at,
    tidy,
    with_rank,
)
from tftypes._sizes import (
    Dim,
    add,
    differ,
    divide,
    extreme,
    is_fraction,
    is_rigid,
    lone_atom,
    multiply,
    names_in,
    shape_text,
    size_text,
    subtract,
    symbol,
)


@remembered
def reshape(x: Shape, shape: Sizes) -> Shape:
    """The given shape, with -1 worked out. The number of elements must not change."""
    wild = [place for place, size in enumerate(shape) if isinstance(size, int) and size < 0]
    if len(wild) > 1:
        raise Clash(f"{_cannot_reshape(x, shape)}: only one size can be -1")
    have, want = element_count(x), element_count(replaced(shape, wild[0]) if wild else shape)
    if wild:
        if want == 0:
            raise Clash(f"{_cannot_reshape(x, shape)}: beside a 0, -1 could be anything")
        size = divide(have, want)
        if is_fraction(size) and isinstance(have, int):
            raise Clash(f"{_cannot_reshape(x, shape)}: {have} elements do not divide by {want}", have, want)
        return replaced(shape, wild[0], None if is_fraction(size) else size)
    if _counts_differ(have, want):
        raise Clash(f"{_cannot_reshape(x, shape)}: {have} elements are not {want}", have, want)
    return tidy(shape)


def ravel(x: Shape) -> Shape:
    """One axis with all the elements."""
    return (element_count(x),)


def flatten(x: Shape, start: int = 0, end: int = -1) -> Shape:
    """The input with a range of axes merged."""
    if (start, end) == (0, -1) or not x:
        return ravel(x)
    if not has_rank(x) and start >= 0 and end == -1:
        return (*x[: locate(x, start, 1)], element_count(x[start:]))
    first, final = locate(x, start), locate(x, end)
    if first > final:
        raise Clash(f"axis {start} of {shape_text(x)} comes after axis {end}")
    return (*x[:first], element_count(x[first : final + 1]), *x[final + 1 :])


def unflatten(x: Shape, axis: int, shape: Sizes) -> Shape:
    """The input with one axis split into several."""
    place = locate(x, axis)
    return replaced(x, place, *reshape((x[place],), shape))


def transpose(x: Shape, order: Axes = None) -> Shape:
    """The axes in the given order, or reversed."""
    if order is None:
        return ranked(x)[::-1]
    sizes = with_rank(x, len(order))
    return tuple(sizes[place] for place in locate_all(sizes, order))


def transpose_matrix(x: Shape) -> Shape:
    """The axes reversed, of which there are at most two."""
    return (with_rank(x, 2) if len(ranked(x)) > 2 else x)[::-1]


def swap(x: Shape, first: int, second: int) -> Shape:
    """The input with two axes exchanged."""
    if not x:
        raise Unsure
    one, other = locate(x, first), locate(x, second)
    axes = list(x)
    axes[one], axes[other] = x[other], x[one]
    return tuple(axes)


def matrix_transpose(x: Shape) -> Shape:
    """The input with the last two axes exchanged."""
    if not x:
        raise Unsure
    lead, (rows, columns) = last(x, 2)
    return (*lead, columns, rows)


def move(x: Shape, source: Axes, destination: Axes) -> Shape:
    """The input with axes moved to new places."""
    if not x or source is None or destination is None or len(source) != len(destination):
        raise Unsure
    sources = locate_all(ranked(x), source)
    axes = [size for place, size in enumerate(x) if place not in sources]
    for to, place in sorted(zip(locate_all(x, destination), sources, strict=True)):
        axes.insert(to, x[place])
    return tuple(axes)


def squeeze(x: Shape, axis: Axes = None, *, lenient: bool = False) -> Shape:
    """The input without axes of size 1."""
    if not x or axis == ():
        raise Unsure
    places = range(len(ranked(x))) if axis is None else [locate(x, one) for one in axis]
    keeps_others = axis is None or lenient
    for place in places:
        size = size_at(x, place)
        if keeps_others and not isinstance(size, int):
            raise Unsure  # It goes if it happens to be 1.
        if not keeps_others and differ(size, 1):
            raise Clash(f"cannot squeeze {shape_text(x)}: axis {place} is {size_text(size)}, not 1")
    return tuple(size for place, size in enumerate(x) if place not in places or (keeps_others and size != 1))


def expand_dims(x: Shape, axis: Axes) -> Shape:
    """The input with new axes of size 1."""
    if axis is None or (len(axis) > 1 and not has_rank(x)):
        raise Unsure
    axes = list(x)
    for place in sorted(locate_all(x, axis, len(axis))):
        axes.insert(place, 1)
    return tuple(axes)


def at_least(x: Shape, rank: int) -> Shape:
    """The input with axes of size 1 in front, up to that rank."""
    if has_rank(x):
        return (*[1] * (rank - len(x)), *x)
    return x if len(x) > rank else UNKNOWN


def only_axis(x: Shape, place: int) -> Shape:
    """One of the sizes, among axes of size 1."""
    return tuple(size if at == place else 1 for at, size in enumerate(x))


def stretch(x: Shape, axis: int, times: Dim) -> Shape:
    """The input with one size times a count."""
    place = locate(x, axis)
    return replaced(x, place, multiply(size_at(x, place), times))


def broadcast_to(x: Shape, shape: Sizes) -> Shape:
    """The given shape, to which the input must broadcast."""
    target = list(shape)
    for back, size in enumerate(shape[::-1], 1):
        if size == -1:  # torch keeps the size.
            lines_up = has_rank(shape[-back:]) and back <= len(x) and has_rank(x[-back:])
            target[-back] = x[-back] if lines_up else None
    must_broadcast_to(x, tidy(target))
    return tidy(target)


def tile(x: Shape, times: Sizes, *, fewer: bool = True, more: bool = True) -> Shape:
    """Each size times its count. That is also the shape of a Kronecker product."""
    sizes, counts = ranked(x), ranked(times)
    if (len(counts) < len(sizes) and not fewer) or (len(counts) > len(sizes) and not more):
        raise Clash(f"{shape_text(times)} must have a count for each axis of {shape_text(x)}")
    return tuple(map(multiply, ranked(at_least(sizes, len(counts))), ranked(at_least(counts, len(sizes)))))


def repeat(x: Shape, times: Dim | Sizes, axis: Axis = None) -> Shape:
    """The input with one size times a count. A tuple has a count for each place, or one for all."""
    if not x:
        raise Unsure
    if axis is None:
        x, axis = ravel(x), 0
    place = locate(x, axis)
    if not isinstance(times, tuple):
        return stretch(x, axis, times)
    if not has_rank(times):
        return replaced(x, place, None)
    if len(times) == 1:
        return repeat(x, size_at(times, 0), axis)
    if differ(len(times), size_at(x, place)):
        raise Clash(f"{len(times)} counts do not fit axis {axis} of {shape_text(x)}", len(times), size_at(x, place))
    return replaced(x, place, total(ranked(times)))


def pad(x: Shape, widths: Sequence[Sizes]) -> Shape:
    """Each size plus a pair of widths."""
    sizes, pairs = ranked(x), list(map(ranked, widths))
    if not sizes or any(len(pair) not in (1, 2) for pair in pairs):
        raise Unsure
    if len(pairs) != len(sizes):
        raise Clash(f"{shape_text(x)} needs a pair of widths for each axis, but has {len(pairs)}")
    return tuple(add(size, add(pair[0], pair[-1])) for size, pair in zip(sizes, pairs, strict=True))


def pad_from_end(x: Shape, widths: Sizes) -> Shape:
    """Each of the last sizes plus two widths, beginning with the last."""
    amounts = ranked(widths)
    if len(amounts) % 2:
        raise Clash(f"the widths {shape_text(widths)} must come in pairs")
    lead, sizes = last(x, len(amounts) // 2)
    grown = [add(size, add(*amounts[2 * back : 2 * back + 2])) for back, size in enumerate(sizes[::-1])]
    return (*lead, *grown[::-1])


def diagonal(x: Shape, offset: Dim, first: int, second: int) -> Shape:
    """The input without two axes, and then the length of one of their diagonals."""
    rows, columns = locate_all(x, (first, second))
    length = None
    if isinstance(offset, int):
        length = extreme("Min", add(size_at(x, rows), min(offset, 0)), subtract(size_at(x, columns), max(offset, 0)))
    return (*[size for place, size in enumerate(x) if place not in (rows, columns)], not_negative(length))


def _cannot_reshape(x: Shape, shape: Sizes) -> str:
    return f"cannot reshape {shape_text(x)} to {shape_text(shape)}"


def _counts_differ(have: Dim, want: Dim) -> bool:
    """An int of unknown value may be -1, and a name may be the product of numbers or of other names."""
    if isinstance(have, int) and isinstance(want, int):
        return have != want
    if not (is_rigid(have) and is_rigid(want)):
        return False
    lost, gained = names_in(have) - names_in(want), names_in(want) - names_in(have)
    if not lost and not gained:
        return differ(have, want)
    if any(atom.kind == "run" for atom in lost | gained):
        return False
    if len(lost) == len(gained) == 1:  # One name for another, and nothing else.
        return multiply(have, symbol(*gained)) == multiply(want, symbol(*lost))
    return bool(lone_atom(divide(have, want)) or lone_atom(divide(want, have)))
