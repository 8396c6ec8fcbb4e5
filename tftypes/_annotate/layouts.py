"""Shapes that hold at every rank that works: some axes at either end, and any number between them."""

from collections.abc import Collection, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from tftypes._annotate.axes import Axes, Breach
from tftypes._annotate.bench import Bench, Slot

Ranks = Sequence[Mapping[str, int]]


class Ends(NamedTuple):
    """How many axes stand before and after the run."""

    head: int
    tail: int


class Layout(NamedTuple):
    ends: dict[str, Ends]  # For the tensors whose rank varies.
    void: set[Slot]  # What was found of these holds only at the example's rank.
    partners: dict[Slot, Slot]  # Those that are so at every rank.
    lower: dict[str, tuple[int, ...]]  # Ranks of which nothing is claimed.
    built_rank: str | None  # The tensor that must have as many axes as in the call that built the layer.


def layouts(bench: Bench, axes: Axes, ranks: Ranks, lasting: Collection[str], *, keeps: bool) -> list[Layout]:
    """A scalar, or a mask with fewer axes, is listed apart if more can then be said of the usual shape.

    So is the lowest rank of a lone tensor, if only there a number or one of the `lasting` settings does not hold.
    `keeps` says whether the class can keep a rank.
    """
    best = _layouts(bench, axes, ranks, {}, keeps)
    followers = {slot.tensor for slot in axes.broadcasts if axes.leaders[slot] != slot}
    for path, usual in reversed(bench.ranks.items()):
        fewer = {one[path] for one in ranks if one[path] < (usual if path in bench.optional else min(usual, 1))}
        if fewer and (keeps or path in bench.optional | followers):
            other = _layouts(bench, axes, ranks, best[0].lower | {path: tuple(sorted(fewer, reverse=True))}, keeps)
            best = max(best, other, key=lambda one: len(one[0].partners) - len(one[0].void))
    held = {*axes.fixed, *(slot for slot, name in axes.settings.items() if name in lasting)}
    if len(bench.ranks) == 1 and held & best[0].void and not best[0].lower:
        ((path, usual),) = bench.ranks.items()
        if (lowest := min(one[path] for one in ranks)) < usual:
            other = _layouts(bench, axes, ranks, {path: (lowest,)}, keeps)
            return other if held & other[0].void < held & best[0].void else best
    return best


def _layouts(bench: Bench, axes: Axes, ranks: Ranks, lower: dict[str, tuple[int, ...]], keeps: bool) -> list[Layout]:
    """Axes that must be there, but of which nothing is claimed, can stand at either end. So there may be two."""

    def ranks_for(paths: Collection[str]) -> Ranks:
        return [one for one in ranks if not any(one[path] in lower.get(path, ()) for path in paths)]

    each = {path: {one[path] for one in ranks_for([path])} for path in bench.ranks}
    least = {path: min(found) for path, found in each.items() if len(found) > 1}
    ends = dict.fromkeys(least, Ends(0, 0))
    sides: dict[Slot, bool] = {}

    def holds(breach: Breach) -> bool:
        """If it does, room is made for its slots."""
        varying = [slot for slot in breach.sizes if slot.tensor in least]
        for choice in product((True, False), repeat=len(varying)):
            from_end = dict(zip(varying, choice, strict=True))
            wider = _widened(bench, ends, from_end)
            fits = all(sum(wider[path]) <= least[path] for path in least)
            agrees = all(sides.get(slot, side) == side for slot, side in from_end.items())
            refusals = (
                _is_refused(bench, breach, from_end, one) for one in ranks_for([x.tensor for x in breach.sizes])
            )
            if not (varying or lower) or (fits and agrees and all(refusals)):
                ends.update(wider)
                sides.update(from_end)
                return True
        return False

    void = {list(breach.sizes)[-1] for breach in axes.breaches() if not holds(breach)}
    pairs = [list(breach.sizes) for breach in axes.breaches_of_partners() if holds(breach)]
    partners = {slot: pair[0] for pair in pairs for slot in pair}
    at_end = {path: Ends(one.head, least[path] - one.head) for path, one in ends.items()}
    at_start = {path: Ends(least[path] - one.tail, one.tail) for path, one in ends.items()}
    built_rank = next((path for path in least if keeps and path not in lower and _keeps_rank(bench, path, ranks)), None)
    return [
        Layout(one, void, partners, lower, built_rank)
        for one in ([at_end, at_start] if at_start != at_end else [at_end])
    ]


def _keeps_rank(bench: Bench, path: str, ranks: Ranks) -> bool:
    pairs = [(first[path], second) for first in ranks for second in ranks if first[path] != second[path]]
    return all(bench.fails_after({path: (None,) * rank}, bench.shapes({}, second), [path]) for rank, second in pairs)


def _widened(bench: Bench, ends: Mapping[str, Ends], from_end: Mapping[Slot, bool]) -> dict[str, Ends]:
    wider = dict(ends)
    for (path, at), is_from_end in from_end.items():
        head, tail = wider[path]
        wider[path] = Ends(head, max(tail, bench.ranks[path] - at)) if is_from_end else Ends(max(head, at + 1), tail)
    return wider


def _is_refused(bench: Bench, breach: Breach, from_end: Mapping[Slot, bool], ranks: Mapping[str, int]) -> bool:
    def moved(slot: Slot) -> Slot:
        return (
            slot._replace(axis=slot.axis + ranks[slot.tensor] - bench.ranks[slot.tensor])
            if from_end.get(slot)
            else slot
        )

    sizes = {moved(slot): size for slot, size in breach.sizes.items()}
    if len(sizes) > 1 and not bench.refuses(dict.fromkeys(sizes), ranks):
        seen = max(bench.sizes[next(iter(breach.sizes))] or 1, 2)
        if any(bench.refuses(dict.fromkeys(sizes, times * seen), ranks) for times in (2, 3)):
            return False  # At this rank something else sizes one of them.
    if breach.built_for is None:
        return bench.refuses(sizes, ranks, breach.settings)
    ((path, _),) = sizes
    pasts = (
        bench.shapes(dict.fromkeys(slots, breach.built_for), one)[path]
        for slots, one in [(sizes, ranks), (breach.sizes, None)]
    )
    return all(bench.fails_after({path: earlier}, bench.shapes(sizes, ranks), [path]) for earlier in pasts)
