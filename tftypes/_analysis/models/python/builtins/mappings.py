"""`dict`, and how anything is used as a key."""

from collections.abc import Iterable, Iterator
from copy import copy

from tftypes._analysis.host import host
from tftypes._analysis.models.python.builtins.basics import builtin_class, equal, vague
from tftypes._analysis.models.table import Names
from tftypes._analysis.values import (
    MISSING,
    ClassMethod,
    Dict,
    Either,
    Gap,
    Instance,
    Library,
    List,
    Native,
    Set,
    Stream,
    Tensor,
    Unknown,
    Value,
    touch,
)
from tftypes._analysis.values.containers import Perhaps, any_item
from tftypes._sizes import Expr

DICT = builtin_class("dict", model=Dict)
dicts = Names("builtins.dict")
_MORE = "**"
_MAX_VALUES_JOINED = 12


def key_in(container: Dict | Set, key: Value) -> Value:
    """The key as the container has it or would have it, or an unknown if that cannot be told."""
    if type(key) is str or type(key) is int:
        return key
    if isinstance(key, (List, Dict, Set, slice)):
        host().throw(TypeError, "it cannot be a key")
    if isinstance(key, tuple):
        host().spend(1)  # Tuples that share their parts can be vast.
        blanks = [part for part in [key_in(Dict(), one) for one in key] if not is_known(part)]
        return vague(blanks) if blanks else key
    if isinstance(key, Expr):
        return host().unknown("a symbolic size as a key")
    if isinstance(key, Tensor) and key.framework == "numpy":  # A scalar, which hashes by value.
        return vague(()) if key.values is None or key.shape else key_in(container, key.values[0])
    if isinstance(key, Instance) and key not in container and host().has_attribute(key, "__eq__"):
        for other in container:
            if isinstance(other, Instance) and (truth := equal(other, key)) is not False:
                return other if truth else vague(())
    return key


def is_known(key: Value) -> bool:
    return not isinstance(key, Unknown) or isinstance(key, Library)


def has_key(container: Dict | Set, key: Value) -> Value:
    key = key_in(container, key)
    if is_known(key) and key not in container:
        host().fill_registry(container, key)
    if is_known(key) and key in container:
        return True
    if not is_known(key):
        host().fill_registry(container, MISSING)
    if type(container._lost_) is Perhaps and is_known(key) and key not in container._lost_.entries:
        return False
    if container._lost_ is None and (is_known(key) or not container):
        return False
    return vague((key, container._lost_), "bool")


def store(self: Dict, key: Value, value: Value) -> None:
    key = key_in(self, key)
    touch(self)
    if is_known(key):
        dict.__setitem__(self, key, value)
        return
    dict.update(self, {old: host().join(item, value) for old, item in dict.items(self)})
    if self._lost_ is None:
        self._lost_ = Either((value,), key.cause)
    elif type(self._lost_) is Either:
        self._lost_ = Either((host().join(self._lost_.options[0], value),), self._lost_.cause)
    else:
        self._lost_ = self._lost_.derived()
        if isinstance(value, (List, Dict, Set)):
            host().forget(value)


def new_set(items: Iterable[Value]) -> Set:
    made = Set()
    for item in items:
        add_member(made, item)
    return made


def add_member(self: Set, item: Value) -> None:
    key = key_in(self, item)
    touch(self)
    if is_known(key):
        dict.setdefault(self, key)
    else:
        self._lost_ = self._lost_ or key.derived()


def _whole(self: Dict) -> Dict:
    host().fill_registry(self, MISSING)
    return self


def _other_value(self: Dict, key: Value) -> Value:
    """What a key that may or may not be there gives if it is."""
    if type(self._lost_) is Perhaps and is_known(key):
        return self._lost_.entries[key]
    if type(self._lost_) is Either and len(self) <= _MAX_VALUES_JOINED:
        return any_item([self._lost_.options[0], *(() if is_known(key) else dict.values(self))], host().join)
    if is_known(key) or self._lost_ or len(self) > _MAX_VALUES_JOINED:
        for value in () if is_known(key) else list(dict.values(self)):
            if isinstance(value, (List, Dict, Set)):
                host().forget(value)  # It can now be changed out of sight.
        return Unknown((self._lost_ or key).cause)
    found = any_item(dict.values(self), host().join)
    if isinstance(found, Unknown) and (isinstance(found, Either) or found.kind):
        found = copy(found)  # It may be one of the dict's own values.
        found.cause = key.cause
    return found


@dicts("__getitem__")
def _get(self: Dict, key: Value) -> Value:
    there, key = has_key(self, key), key_in(self, key)
    if there is True:
        return dict.__getitem__(self, key)
    if self._cls_ and there is False and (fill := host().attribute(self._cls_, "__missing__", None)) is not None:
        return host().call(fill, self, key)
    if there is False:
        host().throw(KeyError, key)
    if self._cls_ and host().has_attribute(self._cls_, "__missing__"):
        host().forget(self)
    return _other_value(self, key)


dicts.set("__setitem__", store)
dicts.set("__contains__", has_key)


@dicts()
def get(self: Dict, key: Value, default: Value = None) -> Value:
    there, key = has_key(self, key), key_in(self, key)
    if isinstance(there, bool):
        return dict.__getitem__(self, key) if there else default
    return host().join(_other_value(self, key), default)


@dicts()
def pop(self: Dict, key: Value, default: Value = MISSING) -> Value:
    there, key = has_key(self, key), key_in(self, key)
    if there is False and default is MISSING:
        host().throw(KeyError, key)
    if isinstance(there, bool):
        touch(self)
        return dict.pop(self, key, default)
    value = _other_value(self, key)
    if not is_known(key):
        touch(self)
        dict.clear(self)
        self._lost_ = Unknown(key.cause)
    return value if default is MISSING else host().join(value, default)


@dicts("__delitem__")
def _delete(self: Dict, key: Value) -> None:
    pop(self, key)


@dicts()
def popitem(self: Dict) -> Value:
    if self._lost_:
        host().forget(self)
        return self._lost_.derived(), self._lost_.derived()
    if not self:
        host().throw(KeyError, "the dict is empty")
    touch(self)
    return dict.popitem(self)


@dicts()
def setdefault(self: Dict, key: Value, default: Value = None) -> Value:
    there, value = has_key(self, key), get(self, key, default)
    if there is not True:
        store(self, key, value)
    return value


def _pairs(source: Value) -> Iterator[Value]:
    if isinstance(source, Dict):
        return _entries(source, 2)
    if isinstance(source, Unknown) and not isinstance(source, Either):
        return iter([Gap(source.derived())])
    if not isinstance(source, (tuple, list, Stream)) and host().has_attribute(source, "keys"):
        keys = host().iterate(host().call_method(source, "keys"))
        return (key if type(key) is Gap else (key, host().item(source, key)) for key in keys)
    return host().iterate(source)


@dicts("update __init__")
def update(self: Dict, source: Value = (), /, **keywords: Value) -> None:
    for pair in list(_pairs(source)):
        parts = [pair] if isinstance(pair, Unknown) else list(host().iterate(pair))
        if any(type(part) is Gap for part in parts) or isinstance(pair, Unknown):
            store(self, vague(parts), vague(parts))
        elif len(parts) != 2:
            host().throw(ValueError, "an item is no pair")
        else:
            store(self, *parts)
    if _MORE in keywords:
        store(self, keywords[_MORE], keywords.pop(_MORE))
    for key, value in keywords.items():
        store(self, key, value)


@dicts()
def clear(self: Dict) -> None:
    touch(self)
    dict.clear(self)
    self._lost_ = None


dicts.set("copy", lambda self: Dict(dict.items(_whole(self)), self._lost_))


@dicts("__or__")
def _merged(self: Dict, other: Value) -> Value:
    merged = Dict(dict.items(_whole(self)), self._lost_)
    return _updated(merged, other) if isinstance(other, (Dict, Unknown)) else NotImplemented


@dicts("__ior__")
def _updated(self: Dict, other: Value) -> Dict:
    update(self, other)
    return self


def _from_keys(cls: Value, keys: Value, value: Value = None) -> Value:
    made = host().call(cls)
    for key in host().iterate(keys):
        host().set_item(made, key.derived() if type(key) is Gap else key, value)
    return made


dicts.set("fromkeys", ClassMethod(Native(_from_keys, "builtins.dict.fromkeys")))


@Names("builtins.dict", "builtins.set")("__len__")
def size_of(self: Dict) -> Value:
    return len(_whole(self)) if self._lost_ is None else self._lost_.derived("int")


@dicts("__eq__")
def _same(self: Dict, other: Value) -> Value:
    if not isinstance(other, Dict):
        return NotImplemented
    if _whole(self)._lost_ or _whole(other)._lost_:
        return vague((self._lost_, other._lost_), "bool")
    if dict.keys(self) != dict.keys(other):
        return False
    return host().operate("==", tuple(dict.values(self)), tuple(other[key] for key in self))


def _entries(self: Dict, part: int) -> Iterator[Value]:
    """Its keys (0), values (1) or items (2)."""
    entries = [(key, value, (key, value))[part] for key, value in dict.items(_whole(self))]
    if self._lost_ is None:
        return iter(entries)
    # It is not known where the others stand among them.
    blank = self._lost_.derived()
    gap = Gap((blank, blank) if part == 2 else blank, cause=blank.cause)
    return iter([gap, *[one for entry in entries for one in (entry, gap)]])


dicts.set("__iter__", lambda self: Stream(_entries(self, 0)))
dicts.set("__reversed__", lambda self: Stream(list(_entries(self, 0))[::-1]))


class View(Instance):
    """What `keys`, `values` and `items` give."""

    _frozen_ = True

    def __init__(self, source: Dict, part: int) -> None:
        self._source_, self._part_ = source, part

    def __iter__(self) -> Value:
        return Stream(_entries(self._source_, self._part_))

    def __reversed__(self) -> Value:
        return Stream(list(_entries(self._source_, self._part_))[::-1])

    def __len__(self) -> Value:
        return size_of(self._source_)

    def isdisjoint(self, other: Value) -> Value:
        return host().call_method(new_set(host().iterate(self)), "isdisjoint", other)

    def __contains__(self, item: Value) -> Value:
        if self._part_ == 0:
            return has_key(self._source_, item)
        return host().operate("in", item, tuple(_entries(self._source_, self._part_)))


def _as_sets(symbol: str, *, is_mirrored: bool = False) -> Value:
    def row(self: View, other: Value) -> Value:
        if symbol in ("==", "<=", ">=", "<", ">") and not isinstance(other, (View, Set, frozenset)):
            return NotImplemented
        sides = [new_set(host().iterate(one)) for one in (self, other)]
        return host().operate(symbol, *(sides[::-1] if is_mirrored else sides))

    return row


views = Names("builtins.dict_keys")
Names("builtins").set("dict_keys", View)
for _name, _symbol in {"and": "&", "or": "|", "sub": "-", "xor": "^"}.items():
    views.set(f"__{_name}__", _as_sets(_symbol))
    views.set(f"__r{_name}__", _as_sets(_symbol, is_mirrored=True))
for _name, _symbol in {"eq": "==", "le": "<=", "ge": ">=", "lt": "<", "gt": ">"}.items():
    views.set(f"__{_name}__", _as_sets(_symbol))
for _part, _name in enumerate(("keys", "values", "items")):
    dicts.set(_name, lambda self, part=_part: View(self, part) if isinstance(self, Dict) else vague((self,)))
