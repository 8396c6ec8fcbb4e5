"""Stand-ins for iterators and data loaders, which check each element as it is taken and take none themselves."""

import operator
from collections import abc
from collections.abc import Callable, Iterator
from copy import copy
from functools import lru_cache
from itertools import count, repeat
from typing import Any

from tftypes._checking.general.clash import Path
from tftypes._checking.general.wording import mismatch
from tftypes._checking.generated.evidence import SharedSizes
from tftypes._checking.generated.probes import Probe, Take
from tftypes._frameworks import torch_internals
from tftypes._types.compilers import hidden_from_autograph

__tracebackhide__ = True


class Watch:
    """Checks the elements of one argument or result, with its call's sizes."""

    def __init__(self, name: str, sizes: SharedSizes, probe: Probe, path: Path) -> None:
        self.key = name, path
        self._sizes = sizes
        self._probe = probe  # Its place is the element's whole path.

    def check(self, element: Any, position: int) -> Any:
        name, path = self.key
        if not self._probe.passes(element, self._sizes, (path, position, False)):
            clash = self._probe.judge(element, self._sizes, (path, position, False))
            if clash is not None:
                raise mismatch(name, clash)
        return element

    def taker(self) -> Take:
        """`check`, made quick for many elements."""
        return self._probe.taker(self._sizes, self.check)


def watched(value: Any, watch: Watch) -> Any:
    """What the body should get in the place of a lazy iterable."""
    if torch_internals.is_compiling():  # It cannot trace a stand-in.
        return _each_checked(value, watch) if isinstance(value, abc.Iterator) else _Again(value, watch)
    if not issubclass(type(value), _StandIn):
        return _stand_in(value, [watch])
    # One stand-in serves all, and keeps only a function's latest call, or `items = step(items)` would pile them up.
    inner, watches, _ = _state(value)
    return _stand_in(inner, [*[one for one in watches if one.key != watch.key], watch])


def _each_checked(value: Any, watch: Watch) -> Any:
    position = 0
    for element in value:
        yield watch.check(element, position)
        position += 1  # noqa: SIM113 - torch.compile's `enumerate` would take every element at once


class _Again:
    def __init__(self, value: Any, watch: Watch) -> None:
        self._value, self._watch = value, watch

    def __iter__(self) -> Any:
        return _each_checked(self._value, self._watch)

    def __len__(self) -> int:
        return len(self._value)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._value, name)


class _StandIn:
    """Passes for the original, also to `isinstance`. Dropping it does not close that."""

    __slots__ = ("__weakref__", "_tftypes_state")

    def __getattribute__(self, name: str) -> Any:
        own = name == "__reduce_ex__" or ((name in _CHECKING or name == "__next__") and hasattr(type(self), name))
        return object.__getattribute__(self, name) if own else getattr(_state(self)[0], name)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return operator.getitem, ((_state(self)[0],), 0)  # A pickle holds just the original.

    def __copy__(self) -> Any:
        return copy(_state(self)[0])

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(_state(self)[0], name, value)


def _state(stand_in: Any) -> tuple[Any, list[Watch], list[Iterator[int]]]:
    """Its original, its watches, and for each of those a counter of the elements."""
    if torch_internals.is_compiling():  # From 2.14 it would read the slot through `__getattribute__`, without end.
        return torch_internals.outside_graph(_state, stand_in)
    return object.__getattribute__(stand_in, "_tftypes_state")  # type: ignore[no-any-return]


def _stand_in(inner: Any, watches: list[Watch]) -> Any:
    cls: Any = type(inner)
    stand_in = object.__new__(_class_like(cls) if type(cls).__hash__ is not None else _class_like.__wrapped__(cls))
    counters = [count() for _ in watches]
    object.__setattr__(stand_in, "_tftypes_state", (inner, watches, counters))
    if hasattr(cls, "__next__"):
        # Each element is then fetched and counted in C. Unlike a generator, a map goes on working after an error.
        elements = map(next, repeat(inner))
        for watch, counter in zip(watches, counters, strict=True):
            elements = map(watch.taker(), elements, counter)
        object.__setattr__(stand_in, "__next__", elements.__next__)
    return stand_in


@lru_cache(maxsize=256)
def _class_like(original: type) -> Any:
    """Python looks for operators on the class, so it must have just those that the original's has."""
    methods = {name: method for name, method in _METHODS.items() if getattr(original, name, None)}
    return type("Checked", (_StandIn,), {"__slots__": ("__next__",) * hasattr(original, "__next__"), **methods})


def _passed(stand_in: Any, element: Any) -> Any:
    if torch_internals.is_compiling():  # An eager call has handed it to compiled code, which cannot follow its state.
        return torch_internals.outside_graph(_passed, stand_in, element)
    _, watches, counters = _state(stand_in)
    for watch, counter in zip(watches, counters, strict=True):
        watch.check(element, next(counter))
    return element


def _plain(name: str) -> Callable[..., Any]:
    return lambda self, *arguments: getattr(_state(self)[0], name)(*arguments)


def _taking(name: str) -> Callable[..., Any]:
    return lambda self, *arguments: _passed(self, getattr(_state(self)[0], name)(*arguments))


def _awaiting(name: str) -> Callable[..., Any]:
    async def take(self: Any, *arguments: Any) -> Any:
        return _passed(self, await getattr(_state(self)[0], name)(*arguments))

    return take


def _starting(name: str) -> Callable[..., Any]:
    def start(self: Any) -> Any:
        inner, watches, _ = _state(self)
        iterator = getattr(inner, name)()
        return self if iterator is inner else _stand_in(iterator, watches)

    return start


def _entering(self: Any) -> Any:
    inner = _state(self)[0]
    entered = inner.__enter__()
    return self if entered is inner else entered


_CHECKING: dict[str, Callable[..., Any]] = {
    **{name: _starting(name) for name in ("__iter__", "__reversed__", "__aiter__")},
    **{name: _taking(name) for name in ("send", "throw")},
    **{name: _awaiting(name) for name in ("__anext__", "asend", "athrow")},
    "__enter__": _entering,
}
_OTHERS = "len length_hint getitem setitem contains bool call exit aenter aexit repr str hash add or"
_METHODS = {
    **{name: hidden_from_autograph(method) for name, method in _CHECKING.items()},
    **{f"__{name}__": _plain(f"__{name}__") for name in _OTHERS.split()},
    "__eq__": lambda self, other: operator.eq(_state(self)[0], other),
}
