"""Subtyping, merging and common supertypes of shapes. A shape of open rank is compared one rank at a time."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from tftypes._sizes.axis_algebra import all_of, are_satisfiable, common_axis, implies
from tftypes._sizes.terms import (
    ANY_SHAPE,
    Broadcastable,
    BroadcastShape,
    EitherShape,
    Terms,
    Variadic,
    is_closed,
    options_of,
    split_at_variadic,
)

_Axes: TypeAlias = tuple[Any, ...]  # Terms that are all single axes.


def either(options: Sequence[Terms]) -> Terms:
    """The union of one or more shapes."""
    distinct = tuple(dict.fromkeys(one for option in options for one in options_of(option)))
    return distinct[0] if len(distinct) == 1 else (EitherShape(distinct),)


def outline(terms: Terms) -> Terms:
    """Terms with one axis each that the shape fits, such as `(None, 3)` for a union of `(2, 3)` and `(4, 3)`."""
    options = options_of(terms)
    if len(options) == 1:
        return terms if is_closed(terms) else ANY_SHAPE
    return outline(common_shape(options)) if all(map(is_closed, options)) else ANY_SHAPE


def at_rank(terms: Terms, rank: int) -> _Axes | None:
    """The axes of a shape that is not a union when it has this rank, or None if it cannot."""
    if terms and isinstance(terms[0], BroadcastShape):
        before, variadic, after = split_at_variadic(terms[0].target)
        target: _Axes = before if variadic is None else (*[None] * rank, *after)
        if rank > len(target):
            return None
        return tuple(None if axis is None else Broadcastable(axis) for axis in target[len(target) - rank :])
    before, variadic, after = split_at_variadic(terms)
    spare = rank - len(before) - len(after)
    return None if spare < 0 or (spare and variadic is None) else (*before, *[None] * spare, *after)


def _reach(options: Sequence[Terms]) -> tuple[int, int]:
    """How many axes the shapes speak of, from the front and from the back. Past their sum, all ranks are alike."""
    front = back = 0
    for terms in options:
        if terms and isinstance(terms[0], BroadcastShape):
            before, variadic, after = split_at_variadic(terms[0].target)
            back = max(back, len(after if variadic else before))
        else:
            before, _, after = split_at_variadic(terms)
            front, back = max(front, len(before)), max(back, len(after))
    return front, back


def is_subshape(terms: Terms, other: Terms) -> bool:
    """Whether the shape says all that the other does. The name of a starred run is not compared."""
    if terms == other or other == ANY_SHAPE:
        return True
    mine, theirs = options_of(terms), options_of(other)
    for rank in range(sum(_reach(mine + theirs)) + 2):
        wider = [axes for one in theirs if (axes := at_rank(one, rank)) is not None]
        for axes in (at_rank(one, rank) for one in mine):
            if axes is not None and not any(all(map(implies, axes, one)) for one in wider):
                return False
    return True


def merge_shapes(terms: Terms, other: Terms) -> Terms | None:
    """The shape that says all that both do, or None if they contradict each other."""
    if terms == other or other == ANY_SHAPE:
        return terms
    if terms == ANY_SHAPE:
        return other
    merged = [one for a in options_of(terms) for b in options_of(other) for one in _merge_options(a, b)]
    return either(merged) if merged else None


def _merge_options(terms: Terms, other: Terms) -> list[Terms]:
    if is_closed(terms) or is_closed(other):
        axes = _merge_at(terms, other, len(terms if is_closed(terms) else other))
        return [] if axes is None else [axes]
    front, back = _reach((terms, other))
    longest = _merge_at(terms, other, front + back + 1)
    # Where the ranks overlap, as `Shape[A, ...]` and `Shape[..., B]` do at rank 1, that rank is a case of its own.
    ranks = range(front + back + (longest is None))
    merged: list[Terms] = [axes for rank in ranks if (axes := _merge_at(terms, other, rank)) is not None]
    if longest is not None:
        runs = [split_at_variadic(one) for one in (terms, other)]
        named = [run for before, run, after in runs if run and run.key and (len(before), len(after)) == (front, back)]
        merged.append((*longest[:front], min(named, key=repr, default=Variadic()), *longest[front + 1 :]))
    return merged


def _merge_at(terms: Terms, other: Terms, rank: int) -> _Axes | None:
    mine, theirs = at_rank(terms, rank), at_rank(other, rank)
    if mine is None or theirs is None:
        return None
    axes = tuple(a if b is None or a == b else b if a is None else all_of((a, b)) for a, b in zip(mine, theirs))  # noqa: B905
    return axes if all(axis is None or type(axis) is int for axis in axes) or are_satisfiable(axes) else None


def common_shape(shapes: Sequence[Terms]) -> Terms:
    """What all the shapes say. As in TensorFlow, different ranks give an unknown rank, not a union."""
    if all(terms == shapes[0] for terms in shapes):
        return shapes[0]
    layouts = {tuple(isinstance(term, Variadic) for term in terms) for terms in shapes}
    if len(layouts) == 1 and not any(isinstance(t, BroadcastShape | EitherShape) for terms in shapes for t in terms):
        return tuple(_common_term(column) for column in zip(*shapes, strict=True))
    widest = [terms for terms in shapes if all(is_subshape(one, terms) for one in shapes)]
    return min(widest, key=repr, default=ANY_SHAPE)


def _common_term(column: _Axes) -> Any:
    if all(term == column[0] for term in column):
        return column[0]
    return Variadic() if isinstance(column[0], Variadic) else common_axis(column)
