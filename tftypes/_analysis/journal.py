"""The writes of a run to the tables that all its pieces share, in order.

While a new run makes the same writes as the one before, it is in the same state, and can use what that one recorded.
"""

from collections.abc import Callable, Hashable
from typing import Any

from tftypes._analysis.values import Either, Measured, Unknown, Value
from tftypes._analysis.values.describing import ATOMIC

_GONE: Any = object()


class Journal:
    """Attributes:
    position: How many writes the present run has made. Any beyond are those of an earlier run.
    """

    def __init__(self, on_parting: Callable[[int], None]) -> None:
        self.position = 0
        self._writes: list[tuple[Table, Hashable, Value]] = []
        self._undoing: list[tuple[Table, Hashable, Value]] = []
        self._on_parting = on_parting

    def write(self, table: "Table", key: Hashable, value: Value) -> None:
        if table.get(key, _GONE) is value:
            return
        known = self._writes[self.position : self.position + 1]
        if known and not (known[0][0] is table and known[0][1] == key and alike(known[0][2], value)):
            del self._writes[self.position :]
            self._on_parting(self.position)
        # The newer of two that are alike is kept: a run that was cancelled may have left its dict unfilled.
        self._writes[self.position : self.position + 1] = [(table, key, value)]
        self._apply(table, key, value)

    def part(self) -> None:
        """What follows may differ from every earlier run."""
        self.write(Table(self), None, None)

    def repeat_until(self, position: int) -> None:
        for write in self._writes[self.position : position]:
            self._apply(*write)

    def rewind(self) -> None:
        while self._undoing:
            _store(*self._undoing.pop())
        self.position = 0

    def _apply(self, table: "Table", key: Hashable, value: Value) -> None:
        self._undoing.append((table, key, table.get(key, _GONE)))
        self.position += 1
        _store(table, key, value)


class Table(dict[Any, Any]):
    """A dict that is changed only through its journal."""

    __slots__ = ("_journal",)
    pop = popitem = update = None  # type: ignore[assignment]

    def __init__(self, journal: Journal, items: Any = ()) -> None:
        super().__init__(items)
        self._journal = journal

    def __setitem__(self, key: Hashable, value: Value) -> None:
        self._journal.write(self, key, value)

    def __delitem__(self, key: Hashable) -> None:
        self[key] = _GONE

    def setdefault(self, key: Hashable, value: Value = None) -> Value:
        if key not in self:
            self[key] = value
        return self[key]

    def clear(self) -> None:
        for key in list(self):
            del self[key]


def _store(table: Table, key: Hashable, value: Value) -> None:
    if value is _GONE:
        dict.__delitem__(table, key)
    else:
        dict.__setitem__(table, key, value)


def alike(a: Value, b: Value) -> bool:
    """Whether one serves for the other: the same object, or values that differ at most in where a cause is placed."""
    kind = type(a)
    if a is b or kind is not type(b):
        return a is b
    if kind is tuple:
        return len(a) == len(b) and all(map(alike, a, b))
    if kind is dict:
        return alike(tuple(a.items()), tuple(b.items()))
    if kind is Unknown or kind is Either:
        ours, theirs = (
            (one.cause.what, one.kind, one.free, one.harmless, one.size, one.base, getattr(one, "options", None))
            for one in (a, b)
        )
        return a.offset == b.offset and alike(ours, theirs)
    return (kind in ATOMIC or kind is Measured) and bool(a == b)
