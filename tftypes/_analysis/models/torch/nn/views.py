"""A module's members as a mapping: `_modules` and its kin, and the methods of `ModuleDict`."""

from collections.abc import Callable, Iterator

from tftypes._analysis.host import host
from tftypes._analysis.models.reading import sequence
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.torch.nn import members
from tftypes._analysis.models.torch.nn.members import Listing
from tftypes._analysis.rules import count_of
from tftypes._analysis.shapes import Unsure
from tftypes._analysis.values import MISSING, Dict, Gap, Instance, List, Unknown, Value, touch
from tftypes._analysis.values.containers import any_item


def count(items: list[Value]) -> Value:
    length = count_of(items)
    return next(item for item in items if type(item) is Gap).derived("int") if length is None else length


def pairs_of(source: Value) -> Iterator[Value]:
    """The listing of a mapping, or of an iterable of pairs."""
    current = host()
    if isinstance(source, Unknown):
        yield members.gap_of(source.derived())
        return
    is_mapping = isinstance(source, dict) or current.has_attribute(source, "items")
    for entry in current.iterate(current.call_method(source, "items") if is_mapping else source):
        pair = entry.item if type(entry) is Gap else entry
        if isinstance(pair, Unknown):
            yield members.gap_of(pair.derived())
        else:
            name, value = sequence(pair)
            yield members.gap_of(value) if type(entry) is Gap else (name, value)


def as_dict(listing: Listing) -> Dict:
    known = [entry for entry in listing if type(entry) is tuple and isinstance(entry[0], str)]
    return Dict(known, None if len(known) == len(listing) else Unknown(harmless=True))


def look_up(listing: Listing, key: Value, default: Value = MISSING) -> Value:
    if isinstance(key, Unknown):
        found = [*members.values(listing), *([] if default is MISSING else [default])]
        return any_item(found, host().join)
    for entry in listing:
        if type(entry) is tuple and entry[0] == key:
            return entry[1]
    unnamed = [entry for entry in listing if type(entry) is Gap or isinstance(entry[0], Unknown)]
    if unnamed:
        return any_item([*members.values(unnamed), *([] if default is MISSING else [default])], host().join)
    if default is MISSING:
        host().throw(KeyError, key)
    return default


def contains(listing: Listing, key: Value) -> Value:
    names = list(members.keys(listing))
    if isinstance(key, str) and key in names:
        return True
    doubt = next((name for name in (key, *names) if isinstance(name, Unknown)), None)
    return doubt.derived("bool") if doubt and names else False


def remove(module: Instance, key: Value) -> None:
    if not isinstance(key, str):
        host().forget(module)
        raise Unsure
    touch(module)
    module.__dict__.pop(key, None)
    if type(added := module.__dict__.get(members.ADDED)) is tuple:
        module.__dict__[members.ADDED] = tuple(one for one in added if type(one) is not tuple or one[0] != key)


@Names("torch.nn")("_Members")
class View(Instance):
    """`_modules`, `_parameters` or `_buffers`."""

    def __init__(self, module: Instance, which: str) -> None:
        self._module_, self._which_ = module, which

    def _listing_(self) -> Listing:
        return _LISTERS[self._which_](self._module_)

    def __getitem__(self, key: Value) -> Value:
        return self.get(key, MISSING)

    def __setitem__(self, key: Value, value: Value) -> None:
        _ADDERS[self._which_](self._module_, key, value)

    def __delitem__(self, key: Value) -> None:
        remove(self._module_, key)

    def __contains__(self, key: Value) -> Value:
        return contains(self._listing_(), key)

    def __len__(self) -> Value:
        return count(self._listing_())

    def __iter__(self) -> Value:
        return members.keys(self._listing_())

    def get(self, key: Value, default: Value = None) -> Value:
        if self._which_ == "parameters" and isinstance(key, str) and self._module_.__dict__.get(key, 0) is None:
            return None
        return look_up(self._listing_(), key, default)

    def keys(self) -> Value:
        return List(members.keys(self._listing_()))

    def values(self) -> Value:
        return List(members.values(self._listing_()))

    def items(self) -> Value:
        return List(self._listing_())

    def copy(self) -> Value:
        return as_dict(self._listing_())

    def pop(self, key: Value, default: Value = MISSING) -> Value:
        found = self.get(key, default)
        if contains(self._listing_(), key) is not False:
            remove(self._module_, key)
        return found

    def clear(self) -> None:
        for key in list(members.keys(self._listing_())):
            del self[key]

    def update(self, other: Value) -> None:
        for entry in list(pairs_of(other)):
            key, value = entry.item if type(entry) is Gap else entry
            self[key] = value

    def move_to_end(self, key: Value, last: Value = True) -> None:
        moved = [(key, self.pop(key))]
        members.set_children(self._module_, [*self._listing_(), *moved] if last else [*moved, *self._listing_()])


_LISTERS: dict[str, Callable[..., Listing]] = {
    "modules": members.children,
    "parameters": members.parameters,
    "buffers": members.buffers,
}
_ADDERS: dict[str, Callable[..., None]] = {
    "modules": members.add_child,
    "parameters": members.put,
    "buffers": members.add_buffer,
}
