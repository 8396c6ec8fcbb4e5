"""Keeping entries for a later stage of the same call."""

import threading
from collections.abc import Iterator, Mapping
from typing import Any

from tftypes._stages.flow import Entry, Flow, lack
from tftypes._stages.named_tensors import NamedTensors
from tftypes._stages.names import checked_names, find, merged, other_spelling
from tftypes._stages.stage import Memories, Stage
from tftypes._types.errors import Error, MismatchError
from tftypes.pipeline._adapters import Adapter


class Memory(Stage, Mapping[str, Any]):
    """A stage that passes its entries on unchanged, and keeps them for `recall`.

    It may stand in a pipeline several times, and keeps the newest entry of each name. Every call starts with an empty
    memory of its own, so threads can share a pipeline.

    Afterwards, also after an error, it can be read as a mapping. That shows this thread's last call, or if this thread
    has made none, the last that any began. Closing it lets those tensors go.
    """

    __module__ = "tftypes.pipeline"

    def __init__(self, name: str = "memory") -> None:
        super().__init__(name)
        self._release()

    def __getitem__(self, name: str) -> Any:
        return self._shown()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._shown()))

    def __len__(self) -> int:
        return len(self._shown())

    def __reduce__(self) -> tuple[Any, ...]:
        return Memory, (self.name,)

    # A memory is one stage, whatever it holds.
    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return object.__hash__(self)

    def _shown(self) -> dict[str, Any]:
        return getattr(self._of_thread, "entries", self._latest)

    def _begin_call(self) -> dict[str, Any]:
        entries = NamedTensors()
        if not self._closed:
            self._latest = self._of_thread.entries = entries
        return entries

    def _connect(self, flow: Flow) -> None:
        flow.memories[self] = (*flow.memories.get(self, ()), flow.entries)

    def _run(self, entries: dict[str, Any], memories: Memories) -> dict[str, Any]:
        if self._closed:
            raise self._closed_error()
        kept = memories[self] if memories else self._begin_call()
        for name in entries if kept else ():
            kept.pop(other_spelling(name), None)
        kept.update(entries)
        return entries

    def _release(self) -> None:
        self._of_thread = threading.local()
        self._latest = NamedTensors()


def recall(memory: Memory, name: str, /, *names: str) -> Stage:
    """A stage that adds entries which passed the memory earlier in the same call.

    The other entries are kept, but for any of the same name.
    """
    if not isinstance(memory, Memory):
        raise Error(f"recall needs a Memory first, not {type(memory).__name__}")
    return _Recall(memory, checked_names([name, *names], "the names to recall"))


recall.__module__ = "tftypes.pipeline"  # What pickles name.


class _Recall(Adapter):
    def __init__(self, memory: Memory, names: tuple[str, ...]) -> None:
        super().__init__(f"recall({', '.join([memory.name, *names])})", recall, memory, *names)
        self._memory = memory
        self._names = names

    def _connect(self, flow: Flow) -> None:
        if self._memory not in flow.memories:
            # This may be the tail of a pipeline whose head is still to come, so only a call can refuse it.
            flow.unremembered += (self._title,)
        flow.add({name: self._entry(name, flow) for name in self._names}, self._title)

    def _entry(self, name: str, flow: Flow) -> Entry:
        passed = flow.memories.get(self._memory)
        if passed is None:
            return flow.unknown(name, self._title)
        for entries in reversed(passed):
            entry = flow.look_up(name, entries)
            if entry is not None:
                return entry
        givers = " and ".join(dict.fromkeys(entries.giver for entries in passed))
        names = dict.fromkeys(known for entries in passed for known in entries.known)
        raise lack(self._title, name, f"from {givers} the memory holds", names)

    def _run(self, entries: dict[str, Any], memories: Memories) -> dict[str, Any]:
        if self._closed:
            raise self._closed_error()
        if self._memory not in memories:
            raise MismatchError(f"{self._title} must come after its memory, in one pipeline")
        kept = memories[self._memory]
        recalled = {}
        for name in self._names:
            found = find(name, kept.keys())
            if found is None:
                raise lack(self._title, name, "the memory holds", kept)
            recalled[name] = kept[found]
        return merged(entries, recalled)
