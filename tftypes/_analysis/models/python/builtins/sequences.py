"""`tuple`, `list`, `range` and `slice`."""

from collections.abc import Callable, Iterable, Sequence
from functools import cmp_to_key

from tftypes._analysis.host import host
from tftypes._analysis.models.python.builtins.basics import builtin_class, decided, equal, run, vague
from tftypes._analysis.models.table import Names
from tftypes._analysis.rules import count_of
from tftypes._analysis.shapes import Clash, Unsure
from tftypes._analysis.values import (
    MAX_ITEMS,
    MISSING,
    Gap,
    Instance,
    List,
    Measured,
    Record,
    Sizes,
    Stream,
    Tensor,
    Unknown,
    Value,
    has_gap,
    touch,
)
from tftypes._analysis.values.containers import any_item
from tftypes._sizes import Dim, Expr, add, ceil_divide, compare, multiply, subtract

both, lists, ranges = Names("builtins.tuple", "builtins.list"), Names("builtins.list"), Names("builtins.range")
_MAX_GAPS = 32


def items_of(iterable: Value) -> list[Value]:
    items = list(host().iterate(iterable))
    host().spend(len(items) // 32)
    return items


def _to_tuple(iterable: Value = ()) -> Value:
    return Sizes(iterable) if isinstance(iterable, Sizes) else tuple(items_of(iterable))


builtin_class("tuple", _to_tuple, model=Record)
builtin_class("list", model=List)
builtin_class("slice", lambda *parts: slice(*parts))
for _part in ("start", "stop", "step"):
    Names("builtins.slice", "builtins.range").attribute(_part)(lambda self, part=_part: getattr(self, part))


def plain_int(value: Value) -> int:
    if isinstance(value, int):
        return value
    if isinstance(value, (Tensor, Instance)) and host().has_attribute(value, "__index__"):
        return plain_int(host().call_method(value, "__index__"))
    raise Unsure


def plain_index(key: Value) -> int | slice:
    if isinstance(key, slice):
        return slice(*[None if part is None else plain_int(part) for part in (key.start, key.stop, key.step)])
    if isinstance(key, (str, float, tuple)) or key is None:
        host().throw(TypeError, "an index must be an int")
    return plain_int(key)


def _like(source: Value, items: Sequence[Value]) -> Value:
    if len(items) > _MAX_GAPS and list(map(type, items)).count(Gap) > _MAX_GAPS:
        items = [Gap(any_of(items), count_of(items))]
    if len(items) > MAX_ITEMS:
        items = [Gap(host().unknown("a sequence that is too long to follow"))]
    return (
        List(items) if isinstance(source, list) else type(source)(items) if isinstance(source, Sizes) else tuple(items)
    )


def any_of(items: Iterable[Value]) -> Value:
    return any_item(items, host().join)


def _read_from(source: Sequence[Value], items: Sequence[Value]) -> Value:
    """Two unknowns that are read are not known to be equal. But a shape's sizes are recognised by what they are."""
    item = any_of(items)
    return item.derived(item.kind) if type(item) is Unknown and not isinstance(source, Sizes) else item


def _place(items: Sequence[Value], index: int) -> int | None:
    """Where the item at an index stands, unless a gap comes first."""
    passed = items[: index + 1] if index >= 0 else items[index:]
    return None if has_gap(passed) else index


@both("__len__")
def _length(self: Sequence[Value]) -> Value:
    if isinstance(self, List) and not self:
        host().fill_registry(self, MISSING)
    count = count_of(self) if has_gap(self) else len(self)
    if count is None:
        return next(item for item in self if type(item) is Gap).derived("int")
    return Measured(count) if isinstance(self, Sizes) and isinstance(count, int) else count


both.set("__iter__", lambda self: Stream(self))


@both("__getitem__")
def _get(self: Sequence[Value], key: Value) -> Value:
    if isinstance(self, Unknown):
        raise Unsure
    # Tensors without an origin come from an annotation, which may be wrong where the code is right.
    if type(key) is tuple and any(type(item) is Tensor and item.origin for item in self):
        kind = "list" if isinstance(self, list) else "tuple"
        raise Clash(f"this is a {kind} of {len(self)}, but it is indexed as a tensor")
    try:
        index = plain_index(key)
    except Unsure:
        if isinstance(key, slice) or (isinstance(key, Unknown) and key.kind is None and key.size is None):
            if isinstance(key, slice):
                return _like(self, [Gap(any_of(self))])
            _let_go(self)
            return key.derived()
        _let_go([item for item in self if type(item) is Gap])
        return _read_from(self, self)
    if isinstance(index, slice):
        return _like(self, _sliced(self, index))
    if _place(self, index) is None:
        gaps = [at for at, item in enumerate(self) if type(item) is Gap]
        _let_go([self[at] for at in gaps])
        return _read_from(self, self[gaps[0] :] if index >= 0 else self[: gaps[-1] + 1])
    if isinstance(self, Sizes) and not -len(self) <= index < len(self):
        raise Clash(f"the shape {list(self)} has no axis {index}")
    return run((list if isinstance(self, list) else tuple).__getitem__, self, index)


def _let_go(items: Sequence[Value]) -> None:
    """Forget the containers among them, as it is not known which one a later change reaches."""
    for item in items:
        if isinstance(item.item if type(item) is Gap else item, (list, dict)):
            host().forget(item)


def _sliced(items: Sequence[Value], part: slice) -> Sequence[Value]:
    if has_gap(items):
        gaps = [at for at, item in enumerate(items) if type(item) is Gap]
        leading, trailing = gaps[0], len(items) - gaps[-1] - 1
        is_clear = all(end is None or -trailing <= end <= leading for end in (part.start, part.stop))
        if part.step not in (None, 1) and (part.start, part.stop, part.step) != (None, None, -1):
            is_clear = False
        if not is_clear or ((part.start or 0) < 0 and (part.stop or 0) > 0):
            count = -part.start if part.stop is None and part.step is None and (part.start or 0) < 0 else 0
            if isinstance(items, Sizes) and 0 < count < 8:  # Code that asks for the last sizes expects them.
                return [*[any_of(items[: gaps[-1] + 1])] * (count - trailing), *items[gaps[-1] + 1 :]]
            return [Gap(any_of(items))]
    return run(tuple(items).__getitem__, part)  # type: ignore[no-any-return]


@both("__contains__")
def _contains(self: Sequence[Value], wanted: Value) -> Value:
    if isinstance(self, List):
        host().fill_registry(self, wanted)
    is_open = False
    for item in self:
        truth = None if type(item) is Gap else equal(item, wanted)
        if truth:
            return True
        is_open |= truth is None
    return vague((wanted, *self), "bool") if is_open else False


@both("__add__")
def _concatenated(self: Sequence[Value], other: Value) -> Value:
    if isinstance(other, Unknown) and other.kind is None:
        return _like(self, [*self, Gap(other.derived())]) if isinstance(self, Sizes) else other.derived()
    if not isinstance(other, list if isinstance(self, list) else tuple):
        return NotImplemented
    return _like(other if isinstance(other, Sizes) and not isinstance(self, Sizes) else self, [*self, *other])


@both("__radd__")
def _prefixed(self: Sequence[Value], other: Value) -> Value:
    is_open = isinstance(other, Unknown) and other.kind is None and isinstance(self, tuple)
    return _like(self, [Gap(other.derived()), *self]) if is_open else NotImplemented


@both("__mul__ __rmul__")
def _repeated(self: Sequence[Value], times: Value) -> Value:
    if isinstance(times, Tensor) and times.shape != ():
        return NotImplemented
    if isinstance(times, Unknown) and times.kind not in ("int", "bool") and times.size is None:
        return times.derived()  # It may be an array.
    try:
        count: Dim = times if isinstance(times, Expr) else plain_int(times)
    except Unsure:
        if not isinstance(times, (Unknown, Tensor)):
            return NotImplemented
        count = getattr(times, "size", None)
    if isinstance(count, int) and count * len(self) <= MAX_ITEMS:
        return _like(self, list(self) * count)
    cause = times.cause if isinstance(times, Unknown) else None
    return _like(self, [Gap(any_of(self), multiply(count_of(self), count), cause)] if self else [])


@both("__eq__")
def _same(self: Sequence[Value], other: Value) -> Value:
    if not isinstance(other, list if isinstance(self, list) else tuple):
        return NotImplemented
    if has_gap(self) or has_gap(other):
        return vague((*self, *other), "bool")
    if len(self) != len(other):
        return host().operate("==", _length(self), _length(other))
    truths = []
    for pair in zip(self, other, strict=True):
        truths.append(equal(*pair))
        if truths[-1] is False:
            return False
    return vague((*self, *other), "bool") if None in truths else True


def _ordering(symbol: str) -> Callable[[Value, Value], Value]:
    def row(self: Sequence[Value], other: Value) -> Value:
        if not isinstance(other, list if isinstance(self, list) else tuple):
            return NotImplemented
        for a, b in zip(self, other, strict=False):
            if not decided(equal(a, b)):
                return host().operate(symbol, a, b)
        return host().operate(symbol, _length(self), _length(other))

    return row


for _name, _symbol in {"__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="}.items():
    both.set(_name, _ordering(_symbol))


@both()
def index(self: Sequence[Value], wanted: Value, start: Value = 0, stop: Value = MAX_ITEMS) -> Value:
    for at in range(len(self))[plain_int(start) : plain_int(stop)]:
        truth = None if has_gap(self[: at + 1]) else equal(self[at], wanted)
        if truth is not False:
            return at if truth else vague((wanted, *self), "int")
    host().throw(ValueError, "it is not in the sequence")


@both()
def count(self: Sequence[Value], wanted: Value) -> Value:
    truths = [None if type(item) is Gap else equal(item, wanted) for item in self]
    return vague((wanted, *self), "int") if None in truths else truths.count(True)


def _replace(self: List, items: Sequence[Value]) -> None:
    touch(self)
    self[:] = _like(self, items)


def _blur(self: List, *more: Value, length: Dim = None) -> None:
    """It is no longer known where each item stands."""
    _replace(self, [Gap(any_of([*self, *more]), length)])


@lists("__init__")
def _fill(self: List, iterable: Value = ()) -> None:
    _replace(self, items_of(iterable))


@lists()
def append(self: List, item: Value) -> None:
    touch(self)
    list.append(self, item)


@lists()
def extend(self: List, iterable: Value) -> None:
    _replace(self, [*self, *items_of(iterable)])


@lists("__iadd__")
def _extended(self: List, iterable: Value) -> List:
    extend(self, iterable)
    return self


@lists("__imul__")
def _multiplied(self: List, times: Value) -> List:
    _replace(self, _repeated(self, times))
    return self


@lists()
def insert(self: List, at: Value, item: Value) -> None:
    if isinstance(at, int) and not has_gap(self[:at] if at >= 0 else self[at:]):
        touch(self)
        list.insert(self, at, item)
    else:
        _blur(self, item, length=add(count_of(self), 1))


@lists()
def pop(self: List, at: Value = -1) -> Value:
    if isinstance(at, int) and _place(self, at) is not None:
        touch(self)
        return run(list.pop, self, at)
    item = any_of(self)
    _blur(self, length=subtract(count_of(self), 1))
    return item


@lists()
def remove(self: List, wanted: Value) -> None:
    pop(self, index(self, wanted))


@lists("__setitem__")
def _set(self: List, key: Value, value: Value) -> None:
    added = items_of(value) if isinstance(key, slice) else [value]
    try:
        at = plain_index(key)
        if has_gap(self) if isinstance(at, slice) else _place(self, at) is None:
            raise Unsure
    except Unsure:
        if isinstance(key, slice) or has_gap(self):
            _blur(self, *added, length=None if isinstance(key, slice) else count_of(self))
        else:
            _replace(self, [host().join(item, value) for item in self])
        return
    touch(self)
    run(list.__setitem__, self, at, added if isinstance(at, slice) else value)


@lists("__delitem__")
def _delete(self: List, key: Value) -> None:
    if isinstance(key, slice):
        is_plain = not has_gap(self) and all(
            one is None or isinstance(one, int) for one in (key.start, key.stop, key.step)
        )
        touch(self)
        run(list.__delitem__, self, key) if is_plain else _blur(self)
    else:
        pop(self, key)


lists.set("clear", lambda self: _replace(self, []))
lists.set("reverse", lambda self: _replace(self, self[::-1]))
lists.set("copy", lambda self: List(self))


@lists()
def sort(self: List, *, key: Value = None, reverse: Value = False) -> None:
    def order(a: tuple[Value, Value], b: tuple[Value, Value]) -> int:
        host().spend(1)
        return -1 if decided(host().truth(host().operate("<", a[0], b[0]))) else 0

    try:
        decided(not has_gap(self) or None)
        pairs = [(item if key is None else host().call(key, item), item) for item in self]
        pairs.sort(key=cmp_to_key(order), reverse=decided(host().truth(reverse)))
    except Unsure:
        _replace(self, [Gap(any_of(self), count_of(self))] if has_gap(self) else [any_of(self)] * len(self))
    else:
        _replace(self, [item for _, item in pairs])


def _range(*bounds: Value) -> Value:
    try:
        return run(range, *map(plain_int, bounds))
    except Unsure:
        start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    sizes = [one if isinstance(one, (int, Expr)) else getattr(one, "size", None) for one in (start, stop, step)]
    count = ceil_divide(subtract(sizes[1], sizes[0]), sizes[2]) if isinstance(sizes[2], int) else None
    count = max(count, 0) if isinstance(count, int) else None if compare("<", count, 0) else count
    blank = vague(bounds, "int") if any(isinstance(one, Unknown) for one in bounds) else None
    number = Unknown(blank.cause, "int", harmless=True) if blank else host().unknown("a loop's variable", kind="int")
    return (Gap(number, count),)


builtin_class("range", _range)
ranges.set("__len__", lambda self: run(len, self))
ranges.set("__getitem__", lambda self, key: run(self.__getitem__, plain_index(key)))
ranges.set("__contains__", lambda self, item: item in self if isinstance(item, int) else vague((item,), "bool"))
ranges.set("__reversed__", lambda self: Stream(host().iterate(self[::-1])))
ranges.set("__iter__", lambda self: Stream(host().iterate(self)))
ranges.set("index", lambda self, item: run(self.index, plain_int(item)))
Names("builtins.slice").set("indices", lambda self, length: run(plain_index(self).indices, plain_int(length)))  # type: ignore[union-attr]
