"""Shapes, which may hold one run of axes of unknown length, and the two ways in which a rule gives up."""

from collections.abc import Callable, Iterable
from functools import lru_cache, wraps
from typing import TypeAlias, TypeVar, cast

from tftypes._sizes import (
    Atom,
    Dim,
    best,
    differ,
    is_axis,
    is_rigid,
    lone_atom,
    product_of,
    shape_text,
    size_text,
    symbol,
)


class Run:
    """Any number of axes: those of a TypeVarTuple, those that broadcast to a shape, or any at all."""

    __slots__ = ("name", "within")

    def __init__(self, name: str | None = None, within: "Shape | None" = None) -> None:
        self.name, self.within = name, within

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Run) and self.name == other.name and self.within == other.within

    def __hash__(self) -> int:
        return hash((self.name, self.within))

    def __repr__(self) -> str:
        if self.within is not None:
            return f"*BroadcastsTo{shape_text(self.within)}"
        return f"*{self.name}" if self.name else "..."


Shape: TypeAlias = tuple[Dim | Run, ...]
ANY_AXES = Run()
UNKNOWN: Shape = (ANY_AXES,)

# The start of an error's message. As a function, it costs nothing until there is an error.
Complaint: TypeAlias = str | Callable[[], str]
_Rule = TypeVar("_Rule", bound=Callable[..., object])
_ONLY_INT = frozenset({int})


class Unsure(Exception):
    """Too little is known to go on. The message, if there is one, says what is missing."""


class Clash(Exception):
    """The operation raises. `sizes` are those that conflict, if any: the report traces each to its source.

    The message may say `{input}` for the source text of the call's first tensor argument.
    """

    def __init__(self, message: str, *sizes: Dim, about_dtype: bool = False) -> None:
        super().__init__(message)
        self.sizes = sizes
        self.about_dtype = about_dtype


def axes_text(count: int) -> str:
    return f"{count} {'axis' if count == 1 else 'axes'}"


def remembered(rule: _Rule) -> _Rule:
    """For a long rule that begins with two shapes and does nothing but give its result. Models repeat their blocks.

    Only ints count, since runs that are equal may still be told apart.
    """
    known = lru_cache(maxsize=256)(rule)

    @wraps(rule)
    def apply(a: Shape, b: Shape, /, *more: object, **named: object) -> object:
        is_plain = type(a) is tuple is type(b) and _ONLY_INT.issuperset(map(type, a + b))
        return (known if is_plain else rule)(a, b, *more, **named)

    return cast("_Rule", apply)


def tidy(axes: Iterable[Dim | Run]) -> Shape:
    """A shape with at most one run."""
    shape = tuple(axes)
    if Run not in map(type, shape):
        return shape
    runs = [index for index, axis in enumerate(shape) if isinstance(axis, Run)]
    return shape if len(runs) < 2 else (*shape[: runs[0]], ANY_AXES, *shape[runs[-1] + 1 :])


def split(shape: Shape) -> tuple[tuple[Dim, ...], Run | None, tuple[Dim, ...]]:
    """The axes before the run, the run, and those after it. Without a run, all come first."""
    sizes: tuple[Dim, ...] = shape  # type: ignore[assignment]
    for index, axis in enumerate(shape) if Run in map(type, shape) else ():
        if type(axis) is Run:
            return sizes[:index], axis, sizes[index + 1 :]
    return sizes, None, ()


def has_rank(shape: Iterable[object]) -> bool:
    return Run not in map(type, shape)


def ranked(shape: Shape) -> tuple[Dim, ...]:
    """The sizes, for a rule that must see them all."""
    if Run in map(type, shape):
        raise Unsure
    return shape  # type: ignore[return-value]


def with_rank(shape: Shape, rank: int, what: str = "the input") -> tuple[Dim, ...]:
    """The sizes of a shape that must have this rank."""
    before, run, after = split(shape)
    missing = rank - len(before) - len(after)
    if missing < 0 or (missing and not run):
        raise Clash(f"{what} is {shape_text(shape)}, but it must have {axes_text(rank)}")
    return (*before, *[None] * missing, *after)


def last(shape: Shape, count: int, what: str = "the input") -> tuple[Shape, tuple[Dim, ...]]:
    """The leading axes, and the sizes of the last few."""
    before, run, after = split(shape)
    if not run and len(before) < count:
        raise Clash(f"{what} is {shape_text(shape)}, but it must have at least {axes_text(count)}")
    if run and len(after) < count:
        return UNKNOWN, (*[None] * (count - len(after)), *after)
    return shape[: len(shape) - count], ranked(shape[len(shape) - count :])


def locate(shape: Shape, axis: int, extra: int = 0) -> int:
    """Where an axis stands in the tuple, counting `extra` axes that are about to be added."""
    before, run, after = split(shape)
    if not -len(after if run else before) - extra <= axis < len(before) + extra:
        if run:
            raise Unsure
        raise Clash(f"axis {axis} is out of range for {shape_text(shape)}")
    return axis % (len(shape) + extra)


def locate_all(shape: Shape, axes: Iterable[int], extra: int = 0) -> list[int]:
    places = [locate(shape, axis, extra) for axis in axes]
    if len(set(places)) < len(places):
        raise Clash(f"an axis of {shape_text(shape)} is named twice")
    return places


def size_at(shape: Shape, place: int) -> Dim:
    return cast("Dim", shape[place])


def replaced(shape: Shape, place: int, *axes: Dim | Run) -> Shape:
    return tidy((*shape[:place], *axes, *shape[place + 1 :]))


def element_count(shape: Shape) -> Dim:
    if Run not in map(type, shape):
        return product_of(shape)  # type: ignore[arg-type]
    return product_of(_run_count(axis) if isinstance(axis, Run) else axis for axis in shape)


def agree(a: Dim, b: Dim, complaint: Complaint) -> Dim:
    """The one size that both must be."""
    if differ(a, b):
        raise Clash(f"{_said(complaint)}: {size_text(a)} is not {size_text(b)}", a, b)
    return best(a, b)


def same_shape(a: Shape, b: Shape, complaint: Complaint) -> Shape:
    """The one shape that both must be."""
    if has_rank(a) and has_rank(b) and len(a) != len(b):
        raise Clash(f"{_said(complaint)}: their ranks differ")
    if has_rank(a) or has_rank(b):
        rank = len(a if has_rank(a) else b)
        return tuple(agree(x, y, complaint) for x, y in zip(with_rank(a, rank), with_rank(b, rank), strict=True))
    (a_before, a_run, a_after), (b_before, b_run, b_after) = split(a), split(b)
    before = [agree(x, y, complaint) for x, y in zip(a_before, b_before, strict=False)]
    after = [agree(x, y, complaint) for x, y in zip(a_after[::-1], b_after[::-1], strict=False)]
    if (len(a_before), len(a_after)) == (len(b_before), len(b_after)):
        return (*before, a_run if a_run and a_run.name else b_run, *after[::-1])
    return max(a, b, key=len)


def broadcast(a: Shape, b: Shape, complaint: Complaint = "") -> Shape:
    """The shape of an elementwise result."""
    if not a or not b or (a == b and has_rank(a)):
        return a or b
    given = a, b
    complaint = complaint or (lambda: f"cannot broadcast {shape_text(given[0])} with {shape_text(given[1])}")
    if has_rank(a) and has_rank(b):
        shared = min(len(a), len(b))
        sizes = [_broadcast_sizes(size_at(a, -back), size_at(b, -back), complaint) for back in range(1, shared + 1)]
        return (*a[:-shared], *b[:-shared], *sizes[::-1])
    for loose, other in ((a, b), (b, a)):
        within = getattr(loose[0], "within", None) if len(loose) == 1 else None
        if within is not None and broadcast(within, other, complaint) == other:
            return other
    tail: list[Dim | Run] = []
    while a and b:
        x, y = a[-1], b[-1]
        if not isinstance(x, Run) and not isinstance(y, Run):
            tail.append(_broadcast_sizes(x, y, complaint))
        elif x == y and isinstance(x, Run) and x.name:
            tail.append(x)
        else:
            before, run, after = split(b if isinstance(x, Run) else a)
            kept = [_broadcast_sizes(size, None, complaint) for size in (after if run else before)]
            return tidy((ANY_AXES, *kept, *tail[::-1]))
        a, b = a[:-1], b[:-1]
    return tidy((*a, *b, *tail[::-1]))


def must_broadcast_to(shape: Shape, target: Shape, complaint: Complaint = "") -> None:
    complaint = complaint or (lambda: f"cannot broadcast {shape_text(shape)} to {shape_text(target)}")
    if has_rank(target) and len(shape) - (not has_rank(shape)) > len(target):
        raise Clash(f"{_said(complaint)}: it has too many axes")
    for size, wanted in zip(shape[::-1], target[::-1], strict=False):
        if isinstance(size, Run) or isinstance(wanted, Run):
            break
        if size != 1:
            agree(unless_one(size), wanted, complaint)


def unless_one(size: Dim) -> Dim:
    """N for `Broadcast[N]`."""
    atom = lone_atom(size)
    return atom.operands[0] if atom and atom.kind == "Broadcast" else size


def _broadcast_sizes(a: Dim, b: Dim, complaint: Complaint) -> Dim:
    if a == 1 or a == b:
        return b
    if b == 1:
        return a
    agree(unless_one(a), unless_one(b), complaint)
    for whole, part in ((a, b), (b, a)):
        # A table of positions that is cut to the length of the input.
        if (atom := lone_atom(part)) and atom.kind == "Min" and whole in atom.operands and is_axis(whole):
            return whole
    size = best(a, b)
    # A plain int of unknown value may be the 1 that stretches.
    return size if isinstance(size, int) or is_rigid(size) else None


def _said(complaint: Complaint) -> str:
    return complaint if isinstance(complaint, str) else complaint()


def _run_count(run: Run) -> Dim:
    return symbol(Atom("run", run.name)) if run.name else None
