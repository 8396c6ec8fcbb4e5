"""Noticing an entry that no stage uses, and that was meant for an optional feed which goes without."""

import re
from collections.abc import Collection, Iterable, Mapping

from tftypes._stages.names import canonical, find
from tftypes._types.errors import MismatchError

_SHORTEST = 4  # One letter is all that tells `w_q` from `w_k`, or `lr` from `ln`.


def is_slip_for(given: str, wanted: str) -> bool:
    """Whether the names differ by case, underscores, or one slip. `input2` and `min_y` are names in their own right."""
    words = [re.findall(r"[^\W\d_]+|\d+", canonical(name).lower()) for name in (given, wanted)]
    first, second = ("".join(one) for one in words)
    if first == second:
        return bool(first)
    tags = [[word for word in one if word.isdigit() or len(word) == 1] for one in words]
    return len(second) >= _SHORTEST and tags[0] == tags[1] and _is_one_slip_apart(first, second)


def _is_one_slip_apart(first: str, second: str) -> bool:
    pairs = enumerate(zip(first, second, strict=False))
    start = next((position for position, (a, b) in pairs if a != b), min(len(first), len(second)))
    a, b = first[start:], second[start:]
    return a[1:] in (b, b[1:]) or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])


def slip_among(giver: str, unused: list[str], unfed: list[str]) -> str:
    """What to say if an entry that nothing uses was meant for one of the feeds that keep their defaults."""
    for given in unused:
        for wanted in unfed:
            if is_slip_for(given, wanted):
                return f"{giver} gives {given!r}, which no stage uses; did you mean {wanted!r}?"
    return ""


class CallersNames:
    """The names that a stage or a pipeline takes from its caller.

    `used` has any others that its stages take. `slips` are those of the stages themselves, each with the name by which
    the caller can still feed what it missed. Stages that are joined on later may mend them, so only a call raises.
    """

    def __init__(
        self,
        inputs: Collection[str],
        optional: Collection[str],
        used: Iterable[str] = (),
        slips: Iterable[tuple[str | None, str]] = (),
    ) -> None:
        self._used = frozenset(map(canonical, (*inputs, *used)))
        self._optional = sorted(optional)
        self._slips = list(slips)
        self._required = [name for name in inputs if name not in optional]
        self._may_autobind = (len(inputs) - len(optional) or len(inputs)) == 1
        self._accepted: tuple[str, ...] | None = None

    def check(self, entries: Mapping[str, object]) -> None:
        """Raise if a call with these entries has a slip."""
        names = tuple(entries)
        if names == self._accepted:
            return
        if len(names) == 1 and len(self._required) > 1:  # Renamed, it binds to a sole feed, or a stage will refuse it.
            return
        messages = [message for feed, message in self._slips if feed is None or not find(feed, names)]
        if not (self._may_autobind and len(names) == 1):
            unused = [name for name in names if canonical(name) not in self._used]
            messages.append(slip_among("the caller", unused, [one for one in self._optional if not find(one, names)]))
        if any(messages):
            raise MismatchError(messages[0])
        self._accepted = names
