"""An axis as a set of constraints: merging is their union, and a common supertype is what all of them imply."""

from collections.abc import Iterable, Sequence

from tftypes._sizes.equations import IMPOSSIBLE, UNKNOWN, evaluate, solve
from tftypes._sizes.terms import AllOf, Axis, Broadcastable, Computed, Named, OneOf, compute, fixed_size


def constraints(axis: Axis) -> tuple[Axis, ...]:
    """The separate things that an axis says."""
    if isinstance(axis, AllOf):
        return axis.axes
    return () if axis is None or axis == Broadcastable(None) else (axis,)


def possible_sizes(axis: Axis) -> frozenset[int] | None:
    """The sizes that the axis can have, or None if they are not few."""
    if isinstance(axis, OneOf):
        return frozenset(axis.sizes)
    if isinstance(axis, Broadcastable):
        inner = possible_sizes(axis.axis)
        return None if inner is None else inner | {1}
    if isinstance(axis, AllOf):
        limits = [sizes for sizes in map(possible_sizes, axis.axes) if sizes is not None]
        return frozenset.intersection(*limits) if limits else None
    size = fixed_size(axis)
    return None if size is None else frozenset({size})


def _is_only_sizes(axis: Axis) -> bool:
    return _is_only_sizes(axis.axis) if isinstance(axis, Broadcastable) else isinstance(axis, int | OneOf)


def implies(axis: Axis, other: Axis) -> bool:
    """Whether the axis says all that the other does."""
    return other is None or axis == other or all(_implies_one(axis, one) for one in constraints(other))


def _implies_one(axis: Axis, constraint: Axis) -> bool:
    if constraint in constraints(axis):
        return True
    sizes = possible_sizes(axis)
    if _is_only_sizes(constraint):
        return sizes is not None and sizes <= (possible_sizes(constraint) or frozenset())
    return isinstance(constraint, Broadcastable) and (sizes == frozenset({1}) or implies(axis, constraint.axis))


def all_of(axes: Iterable[Axis]) -> Axis:
    """The axis that says all that these do, in one normal form. `are_satisfiable` tells whether any size fits it."""
    parts = sorted({one for axis in axes for one in constraints(axis)}, key=repr)
    sizes = possible_sizes(AllOf(tuple(parts)))
    if sizes:
        parts = [one for one in parts if not _is_only_sizes(one)]
        parts.append(min(sizes) if len(sizes) == 1 else OneOf(tuple(sorted(sizes))))
    for part in list(parts):
        rest = [one for one in parts if one != part]
        if sizes != frozenset() and implies(AllOf(tuple(rest)), part):
            parts = rest
    return AllOf(tuple(parts)) if len(parts) > 1 else parts[0] if parts else None


def common_axis(axes: Sequence[Axis]) -> Axis:
    """What every one of the axes says. As in TensorFlow, two sizes give any size, not a choice of the two."""
    candidates = [one for axis in axes for one in (*constraints(axis), fixed_size(axis))]
    return all_of(one for one in candidates if all(implies(axis, one) for axis in axes))


def are_satisfiable(axes: Sequence[Axis]) -> bool:
    """False if no sizes can fit all the axes at once, as none fit `N & 2` beside `N & 3`."""
    known: dict[Axis, frozenset[int]] = {}
    while True:
        before = dict(known)
        for axis in axes:
            limits = [sizes for one in constraints(axis) if (sizes := _sizes_given(one, known)) is not None]
            if not limits:
                continue
            sizes = frozenset.intersection(*limits)
            if not sizes:
                return False
            for one in constraints(axis):
                term = one.axis if isinstance(one, Broadcastable) and 1 not in sizes else one
                if isinstance(term, Named) or (isinstance(term, Computed) and not term.has_dynamic):
                    known[term] = sizes
                if isinstance(term, Computed) and not _solve_into(known, term, sizes):
                    return False
        if known == before:
            return True


def _solve_into(known: dict[Axis, frozenset[int]], term: Computed, sizes: frozenset[int]) -> bool:
    """Note what the term's unknown must be for it to have one of the sizes. False if it can have none."""
    settled = {one.key: tuple(found) for one, found in known.items() if isinstance(one, Named) and len(found) == 1}
    if evaluate(term, settled) is not UNKNOWN:
        return evaluate(term, settled) in sizes
    solutions = [one for size in sizes if (one := solve(term, size, settled)) is not IMPOSSIBLE]
    if not solutions or UNKNOWN in solutions or solutions[0][0] is None:
        return bool(solutions)
    variable, values = solutions[0][0], frozenset(value for _, value in solutions)
    known[variable] = values & known.get(variable, values)
    return bool(known[variable])


def _sizes_given(term: Axis, known: dict[Axis, frozenset[int]]) -> frozenset[int] | None:
    if isinstance(term, Broadcastable):
        inner = _sizes_given(term.axis, known)
        return None if inner is None else inner | {1}
    if isinstance(term, Computed):
        left, right = _sizes_given(term.left, known), _sizes_given(term.right, known)
        if left is not None and right is not None:
            results = (compute(term.operation, a, b) for a in left for b in right)
            sizes = frozenset(size for size in results if size is not None)
            return sizes & known.get(term, sizes)
    return known.get(term) or possible_sizes(term)
