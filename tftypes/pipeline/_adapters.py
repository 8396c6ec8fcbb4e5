"""Stages that only move entries: `rename` and `enrich`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from tftypes._stages.flow import Flow, lack
from tftypes._stages.names import canonical, checked_names, find, merged
from tftypes._stages.stage import Memories, Stage
from tftypes._text import escaped
from tftypes._types.errors import Error, MismatchError


def rename(names: Mapping[str, str] | None = None, /, **more: str) -> Stage:
    """A stage that gives entries new names, as in `rename({"old": "new"})` or `rename(old="new")`.

    The other entries are kept. All are renamed at once, so two can swap. An old name that is not there is an error,
    and so is a new name that a kept entry has.
    """
    pairs = _pairs("rename", names, more)
    checked_names(list(pairs.values()), "the new names")
    return _Rename(pairs)


def enrich(values: Mapping[str, Any] | None = None, /, **more: Any) -> Stage:
    """A stage that adds constants, as in `enrich({"palette": colours})` or `enrich(palette=colours)`.

    The other entries are kept, but for any of the same name. The values are not copied.
    """
    return _Enrich(_pairs("enrich", values, more))


rename.__module__ = enrich.__module__ = "tftypes.pipeline"  # What pickles name.


def _pairs(function: str, given: Mapping[str, Any] | None, more: Mapping[str, Any]) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise Error(f"{function} takes a mapping or keywords, not {type(given).__name__}")
    checked_names([*(given or {}), *more], f"the names given to {function}")
    return {**(given or {}), **more}


class Adapter(Stage):
    """A stage whose name already says what it is. It is pickled as the call that made it."""

    def __init__(self, name: str, maker: Callable[..., Stage], *arguments: Any) -> None:
        super().__init__(name)
        self._recipe = maker, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        if self._closed:
            raise self._closed_error()
        return self._recipe

    @property
    def _title(self) -> str:
        return escaped(self.name)


class _Rename(Adapter):
    def __init__(self, pairs: dict[str, str]) -> None:
        super().__init__(f"rename({', '.join(f'{old} -> {new}' for old, new in pairs.items())})", rename, pairs)
        self._pairs = pairs

    def _connect(self, flow: Flow) -> None:
        entries = flow.entries
        found = {old: entry for old in self._pairs if (entry := flow.look_up(old, entries)) is not None}
        known = self._renamed(merged(entries.known, found), f"{entries.giver} gives")
        gone = entries.gone | {canonical(old) for old in self._pairs}
        flow.entries = replace(entries, known=known, gone=gone).through(self._title)

    def _run(self, entries: dict[str, Any], memories: Memories) -> dict[str, Any]:
        if self._closed:
            raise self._closed_error()
        return self._renamed(entries, "it is given")

    def _renamed(self, entries: dict[str, Any], offer: str) -> dict[str, Any]:
        kept, moved = dict(entries), {}
        for old, new in self._pairs.items():
            found = find(old, kept)
            if found is None:
                raise lack(self._title, old, offer, entries)
            moved[new] = kept.pop(found)
        for new in moved if kept else ():
            if find(new, kept) is not None:
                raise MismatchError(f"{self._title} would overwrite {new!r}, which {offer} too: rename that as well")
        return kept | moved


class _Enrich(Adapter):
    def __init__(self, values: dict[str, Any]) -> None:
        super().__init__(f"enrich({', '.join(values)})", enrich, values)
        self._values = values

    def _connect(self, flow: Flow) -> None:
        flow.add({name: flow.constant(name, value, self._title) for name, value in self._values.items()}, self._title)

    def _run(self, entries: dict[str, Any], memories: Memories) -> dict[str, Any]:
        values = self._values
        if self._closed:
            raise self._closed_error()
        return merged(entries, values)

    def _release(self) -> None:
        self._values, self._recipe = {}, (enrich, ())
