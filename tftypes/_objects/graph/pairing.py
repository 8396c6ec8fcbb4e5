"""Which nodes of two graphs stand for the same thing: those that the same names lead to."""

from collections.abc import Sequence

from tftypes._objects.graph.nodes import Node, visible_children


def paired_nodes(first: Sequence[Node], second: Sequence[Node]) -> list[tuple[int, int]]:
    """Pairs of ids, nearest the roots first, then slot variables.

    A node is in several pairs where one graph shares what the other does not. Each pair brings a node that no earlier
    pair has, so that two tangled graphs do not pair every node with every other.
    """
    pairs: list[tuple[int, int]] = []
    seen_first: set[int] = set()
    seen_second: set[int] = set()

    def add(one: int, other: int) -> None:
        if 0 <= one < len(first) and 0 <= other < len(second) and not (one in seen_first and other in seen_second):
            seen_first.add(one)
            seen_second.add(other)
            pairs.append((one, other))

    add(0, 0)
    for one, other in pairs:
        ours, theirs = visible_children(first[one]), visible_children(second[other])
        for name in min(ours, theirs, key=len):
            if name in ours and name in theirs:
                add(ours[name], theirs[name])

    partner = dict(reversed(pairs))
    for one, other in partner.items():
        if first[one].slot_variables:
            slots = {(slot.variable, slot.name): slot.slot_variable for slot in second[other].slot_variables}
            for slot in first[one].slot_variables:
                add(slot.slot_variable, slots.get((partner.get(slot.variable, -1), slot.name), -1))
    return pairs
