"""Mutable values, and moments that the whole heap can go back to or be merged with.

A moment costs nothing to take: an object saves its state into the open moments just before it first changes.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

# Whatever the checked code can hold. See the package's docstring.
Value: TypeAlias = Any
Join: TypeAlias = Callable[[Value, Value], Value]


class Mutable:
    """Call `touch(it)` before each change. The odd names keep clear of the checked code's attributes."""

    __slots__ = ()
    _stamp_: int

    def _save_(self) -> Any:
        raise NotImplementedError

    def _restore_(self, state: Any) -> None:
        raise NotImplementedError

    def _merge_(self, state: Any, join: Join) -> bool:
        """Keep what the present state shares with another. Gives whether anything was lost."""
        raise NotImplementedError


class Moment:
    __slots__ = ("saved", "time")

    def __init__(self, time: int) -> None:
        self.time = time
        self.saved: dict[int, tuple[Mutable, Any]] = {}


class Heap:
    """Attributes:
    start: The moment at which the run began. It sees every change, even those of `long_ago`.
    first_stamps: Those of what it has saved, which tell when each was made.
    witnesses: Other moments that see the changes of `long_ago`.
    ancient: Stamps that count as older than every moment.
    is_spoilt: Something that the run must give back has changed in a way that no moment saves.
    """

    __slots__ = ("ancient", "first_stamps", "is_spoilt", "moments", "now", "start", "ticks", "witnesses")

    def __init__(self) -> None:
        self.moments: list[Moment] = []
        self.now = 0  # The time of the newest moment, which is the stamp of an object made now.
        self.ticks = 0
        self.start = Moment(0)
        self.first_stamps: dict[int, int] = {}
        self.witnesses: list[Moment] = []
        self.ancient: set[int] = set()
        self.is_spoilt = False

    @contextmanager
    def lent(self) -> Iterator[None]:
        """For one run. What was there before it is afterwards as it was."""
        outer = self.start, self.moments, self.ancient, self.first_stamps
        self.moments, self.ancient, self.first_stamps = [], set(), {}
        stamps = self.first_stamps
        self.drop(start := self.mark())
        self.start = start
        try:
            yield
        finally:
            self.start, self.moments, self.ancient, self.first_stamps = outer
            self.restore(start)
            for key, (changed, _) in start.saved.items():
                changed._stamp_ = stamps[key]  # type: ignore[misc]

    @contextmanager
    def long_ago(self) -> Iterator[None]:
        """Outside every open moment. What is made or changed meanwhile belongs to all of them."""
        moments, self.moments = self.moments, self.witnesses.copy()
        self.now = self.ticks = begun = self.ticks + 1
        try:
            yield
        finally:
            self.moments = moments
            self.age(begun)

    def age(self, since: int) -> None:
        """What has been made since that time is from now on older than every moment."""
        self.ancient.update(range(since, self.ticks + 1))
        self.now = self.ticks = self.ticks + 1

    def note_unsaved(self, target: Value) -> None:
        """Call it for a change that `_save_` does not cover."""
        stamp = getattr(target, "_stamp_", 0)
        self.is_spoilt |= stamp < self.start.time or stamp in self.ancient or id(target) in self.start.saved

    def mark(self) -> Moment:
        self.now = self.ticks = self.ticks + 1
        self.moments.append(moment := Moment(self.now))
        return moment

    def drop(self, moment: Moment) -> None:
        if moment in self.moments:  # Work that was cut short has all its moments dropped at once.
            self.moments.remove(moment)

    def restore(self, moment: Moment) -> None:
        for changed, state in list(moment.saved.values())[::-1]:
            touch(changed)
            changed._restore_(state)

    def merge(self, moment: Moment, join: Join) -> bool:
        """Keep what the present shares with that moment. Gives whether anything was lost."""
        is_changed = False
        for changed, state in list(moment.saved.values()):
            touch(changed)
            is_changed |= changed._merge_(state, join)
        return is_changed


HEAP = Heap()


def touch(target: Mutable) -> None:
    stamp = target._stamp_
    if stamp < HEAP.now:
        entry = (target, target._save_())
        if stamp < HEAP.start.time or stamp in HEAP.ancient:
            stamp = 0
            HEAP.start.saved.setdefault(id(target), entry)
            HEAP.first_stamps.setdefault(id(target), target._stamp_)
        for moment in reversed(HEAP.moments):
            if moment.time <= stamp:
                break
            moment.saved.setdefault(id(target), entry)
        target._stamp_ = HEAP.now  # type: ignore[misc]  # Each subclass has the slot.
