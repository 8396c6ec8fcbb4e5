"""Lists, dicts, sets and iterators. Each is the Python type with a history: `touch` it before changing it."""

from collections.abc import Iterable, Iterator
from typing import Any

from tftypes._analysis.findings import Cause
from tftypes._analysis.values.heap import HEAP, Join, Mutable, Value, touch
from tftypes._analysis.values.objects import Class, Instance, merge_names
from tftypes._analysis.values.unknown import DIVERGED, Either, Gap, Unknown, has_gap

# The most items that are followed one by one, and the longest string.
MAX_ITEMS = 100_000
_MAX_PERHAPS = 64
_MAX_NESTED_STREAMS = 100
_ADVANCING: list[object] = []  # The streams that are waiting for one another.


class List(list[Value], Mutable):
    """A `Gap` among its items stands for any number of them."""

    __slots__ = ("__dict__", "_stamp_")
    _cls_: Class | None = None  # Set, in `__dict__`, for an instance of a subclass. So for the others here.

    def __init__(self, items: Iterable[Value] = ()) -> None:
        list.__init__(self, items)
        self._stamp_ = HEAP.now

    def _save_(self) -> Any:
        return tuple(self)

    def _restore_(self, state: Any) -> None:
        self[:] = state

    def _merge_(self, state: Any, join: Join) -> bool:
        merged = join_items(tuple(self), state, join)
        changed = not same_items(self, merged)
        self[:] = merged
        return changed


class Perhaps(Unknown):
    """The entries that a dict has on some paths only. It has no others."""

    __slots__ = ("entries",)

    def __init__(self, entries: dict[Value, Value]) -> None:
        super().__init__(DIVERGED)
        self.entries = entries


class Dict(dict[Value, Value], Mutable):
    """Its keys are all known. If `_lost_` is set it may have others: an `Either` holds what their values share."""

    __slots__ = ("__dict__", "_lost_", "_stamp_")
    _cls_: Class | None = None

    def __init__(self, items: Any = (), lost: Unknown | None = None) -> None:
        dict.__init__(self, items)
        self._stamp_ = HEAP.now
        self._lost_ = lost

    def _save_(self) -> Any:
        return dict(dict.items(self)), self._lost_, self.__dict__.copy()

    def _restore_(self, state: Any) -> None:
        dict.clear(self)
        dict.update(self, state[0])
        self._lost_ = state[1]
        self.__dict__.update(state[2])

    def _merge_(self, state: Any, join: Join) -> bool:
        theirs, lost = state[0], self._lost_
        self._lost_ = _others(dict(dict.items(self)), lost, theirs, state[1], join)
        shared = {key: join(value, theirs[key]) for key, value in dict.items(self) if key in theirs}
        changed = self._lost_ is not lost or not same_items(dict.values(self), shared.values())
        dict.clear(self)
        dict.update(self, shared)
        return merge_names(self.__dict__, state[2], join) or changed


def _others(
    ours: dict[Value, Value], lost: Unknown | None, theirs: dict[Value, Value], other: Unknown | None, join: Join
) -> Unknown | None:
    """What two states of a dict may have besides the keys that both have. It is `lost` itself if that covers it."""
    if all(one is None or type(one) is Perhaps for one in (lost, other)):
        known = getattr(lost, "entries", {})
        entries: dict[Value, Value] = {}
        for side in (known, ours, getattr(other, "entries", {}), theirs):
            for key, value in side.items():
                if key not in ours or key not in theirs:
                    entries[key] = join(entries[key], value) if key in entries else value
        if entries.keys() == known.keys() and same_items(entries.values(), known.values()):
            return lost
        return Perhaps(entries) if len(entries) <= _MAX_PERHAPS else Unknown(DIVERGED)
    if ours.keys() == theirs.keys() and Perhaps not in (type(lost), type(other)):
        if lost is None or other is None:
            return lost or other
        if type(lost) is Either and type(other) is Either:
            value = join(lost.options[0], other.options[0])
            return lost if value is lost.options[0] else Either((value,), lost.cause)
    return lost if type(lost) is Unknown else Unknown((lost or other or Unknown(DIVERGED)).cause)


class Set(dict[Value, None], Mutable):
    """Its members are the keys, so that their order is the same in every run. With `_lost_` it may have others."""

    __slots__ = ("__dict__", "_lost_", "_stamp_")
    _cls_: Class | None = None

    def __init__(self, items: Iterable[Value] = (), lost: Unknown | None = None) -> None:
        dict.__init__(self, dict.fromkeys(items))
        self._stamp_ = HEAP.now
        self._lost_ = lost

    def _save_(self) -> Any:
        return tuple(self), self._lost_

    def _restore_(self, state: Any) -> None:
        self.clear()
        self.update(dict.fromkeys(state[0]))
        self._lost_ = state[1]

    def _merge_(self, state: Any, join: Join) -> bool:
        shared, before = [member for member in state[0] if member in self], (len(self), self._lost_)
        differs = not len(shared) == len(self) == len(state[0])
        self._restore_((shared, self._lost_ or state[1] or (Unknown(DIVERGED) if differs else None)))
        return before != (len(self), self._lost_)


class Record(tuple[Value, ...]):
    """An instance of a subclass of tuple, such as a named tuple."""

    _cls_: Class


def record(cls: Class, items: Iterable[Value]) -> Record:
    made = Record(items)
    made._cls_ = cls
    return made


class Stream(Instance):
    """An iterator of the checked code, over a Python one. It keeps what it has given, to be able to go back."""

    __slots__ = ("_given_", "_source_")

    def __init__(self, source: Iterable[Value]) -> None:
        self._source_ = iter(source)
        self._given_: list[Value] = []
        self._position_: Value = 0

    def _rest_(self) -> Iterator[Value]:
        """The items that are left, which may be gaps. Each is taken as it is yielded."""
        while type(position := self._position_) is int:
            if position == len(self._given_):
                if len(_ADVANCING) > _MAX_NESTED_STREAMS:
                    position = Unknown(Cause("iterators that are nested too deeply"))
                    break
                HEAP.note_unsaved(self)
                _ADVANCING.append(self)
                try:
                    self._given_.append(next(self._source_))
                except StopIteration:
                    return
                finally:
                    _ADVANCING.pop()
            touch(self)
            self.__dict__["_position_"] = position + 1
            yield self._given_[position]
        yield position if type(position) is Gap else Gap(position.derived())


def same_items(a: Iterable[Value], b: Iterable[Value]) -> bool:
    return list(map(id, a)) == list(map(id, b))


def any_item(items: Iterable[Value], join: Join) -> Value:
    """What all the items share."""
    first, *rest = [item.item if type(item) is Gap else item for item in items] or [Unknown(DIVERGED)]
    for item in rest:
        first = join(first, item)
    return first


def join_items(a: tuple[Value, ...], b: tuple[Value, ...], join: Join) -> tuple[Value, ...]:
    """Item by item if they line up. Otherwise what they start with, and a gap."""
    if len(a) == len(b) and not has_gap(a) and not has_gap(b):
        return tuple(map(join, a, b))
    start = 0
    while start < min(len(a), len(b)) and (a[start] is b[start] or Gap not in (type(a[start]), type(b[start]))):
        start += 1
    while start < max(len(a), len(b)) and start and type(a[start - 1]) is Gap and a[start - 1].length is None:
        start -= 1  # An open gap takes in what follows it, so that a list that grows in a loop settles.
    head, ours, theirs = tuple(map(join, a[:start], b[:start])), a[start:], b[start:]
    if not ours and not theirs:
        return head
    item = any_item((*ours, *theirs), join)
    is_settled = len(ours) == 1 and type(ours[0]) is Gap and ours[0].item is item and ours[0].length is None
    return (*head, ours[0] if is_settled else Gap(item))
