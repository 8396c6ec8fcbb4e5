"""Modules that hold a list or a mapping of others."""

from collections.abc import Callable, Iterable

from tftypes._analysis.host import host
from tftypes._analysis.models.reading import integer
from tftypes._analysis.models.table import lookup
from tftypes._analysis.models.torch.nn import members, views
from tftypes._analysis.models.torch.nn.members import Listing
from tftypes._analysis.models.torch.nn.module import NN, Module
from tftypes._analysis.models.torch.nn.parameters import PARAMETER_KINDS, make_parameter
from tftypes._analysis.models.torch.nn.views import View
from tftypes._analysis.shapes import Unsure
from tftypes._analysis.values import Gap, Instance, List, Tensor, Unknown, Value, has_gap


def chain(layers: Iterable[Value], x: Value, step: Callable[[Value, Value], Value]) -> Value:
    """Pass a value through layers, of which a gap stands for any number."""
    for layer in layers:
        x = _settled(layer, x, step) if type(layer) is Gap else step(layer, x)
    return x


def _settled(gap: Gap, x: Value, step: Callable[[Value, Value], Value]) -> Value:
    def once(before: Value) -> Value:
        return host().either(lambda: before, lambda: step(gap.item, before))

    for _ in range(3):
        before, x = x, once(x)
        if isinstance(x, Tensor) and isinstance(before, Tensor):
            if (x.shape, x.dtype) == (before.shape, before.dtype):
                return x
        elif x is before:
            return x
    return gap.derived()


def _listing(container: Instance) -> Listing:
    """A Sequential runs whatever module is assigned to it. Others are sure to hold only what was added."""
    return members.children(container, registered_only=not isinstance(container, Sequential) and not container._lost_)


def _items(container: Instance) -> list[Value]:
    return list(members.values(_listing(container)))


def _renumber(container: Instance, items: Iterable[Value]) -> None:
    items = list(items)
    members.set_children(container, [])
    members.append_children(container, items)


def _edit(container: Instance, method: str, *arguments: Value) -> Value:
    """Change it as a list's method would."""
    items = List(_items(container))
    result = host().call_method(items, method, *arguments)
    _renumber(container, items)
    return result


def _as_parameter(value: Value) -> Value:
    if type(value) is Gap:
        return Gap(_as_parameter(value.item), value.length)
    return make_parameter(value) if isinstance(value, Tensor) and value.kind not in PARAMETER_KINDS else value


def _sliced(container: Instance, part: slice) -> Listing:
    listing = _listing(container)
    if not has_gap(listing) and all(one is None or isinstance(one, int) for one in (part.start, part.stop, part.step)):
        return listing[part]
    entries = host().iterate(host().item(List(listing), part))
    return [
        entry if type(entry.item if type(entry) is Gap else entry) is tuple else members.gap_of(entry.derived())
        for entry in entries
    ]


def _another(container: Instance, model: type[Module], argument: Value) -> Value:
    """A new one of the same class, which runs a subclass's constructor."""
    return host().call(container._cls_, argument) if _is_subclassed(container) else model(argument)


def _is_subclassed(container: Instance) -> bool:
    return container._cls_ is not None and container._cls_.path is None


def _get(self: Instance, idx: Value) -> Value:
    items = _items(self)
    if isinstance(idx, int) and -len(items) <= idx < len(items) and not has_gap(items):
        return items[idx]
    return host().item(List(items), idx)


def _set(self: Instance, idx: Value, module: Value) -> None:
    listing = _listing(self)
    if isinstance(idx, int) and -len(listing) <= idx < len(listing) and not has_gap(listing):
        members.put(self, listing[idx][0], module)
    else:
        _edit(self, "__setitem__", idx, module)


def _append(self: Instance, module: Value) -> Value:
    members.append_children(self, [module])
    return self


def _extend(self: Instance, modules: Value) -> Value:
    members.append_children(self, host().iterate(modules))
    return self


def _length(self: Instance) -> Value:
    return views.count(_listing(self))


def _iterate(self: Instance) -> Value:
    return (item for item in _items(self))


def _delete(self: Instance, idx: Value) -> None:
    _edit(self, "__delitem__", idx)


def _pop(self: Instance, key: Value) -> Value:
    found = host().item(self, key)
    _delete(self, key)
    return found


@NN()
class Sequential(Module):
    __setitem__, __delitem__, __len__, __iter__ = _set, _delete, _length, _iterate
    append, extend, __iadd__, pop = _append, _extend, _extend, _pop

    def __init__(self, *args: Value) -> None:
        self.training = True
        if len(args) == 1 and isinstance(args[0], dict):
            members.set_children(self, list(views.pairs_of(args[0])))
        elif len(args) == 1 and type(args[0]) is not Gap and _may_be_mapping(args[0]):
            members.append_children(self, [Gap(args[0].derived())])
        else:
            members.append_children(self, args)

    def forward(self, input: Value) -> Value:
        layers = host().iterate(self) if members.overrides(self, "__iter__") else _items(self)
        return chain(layers, input, host().call)

    def __getitem__(self, idx: Value) -> Value:
        if not isinstance(idx, slice):
            return _get(self, idx)
        listing = _sliced(self, idx)
        if members.overrides(self, "__init__"):
            return host().call(self._cls_, host().call(lookup("collections.OrderedDict"), List(listing)))
        part = host().call(self._cls_) if _is_subclassed(self) else Sequential()
        members.set_children(part, listing)
        return part

    def __add__(self, other: Value) -> Value:
        return Sequential(*_items(self), *host().iterate(other))

    def __mul__(self, other: Value) -> Value:
        return Sequential(*host().iterate(host().operate("*", List(_items(self)), other)))

    __rmul__ = __mul__

    def __imul__(self, other: Value) -> Value:
        _renumber(self, _items(self * other))
        return self

    def insert(self, index: Value, module: Value) -> Value:
        _edit(self, "insert", index, module)
        return self


def _may_be_mapping(value: Value) -> bool:
    return any(isinstance(option, (dict, Unknown)) for option in members.options(value))


@NN()
class ModuleList(Module):
    __setitem__, __delitem__, __len__, __iter__ = _set, _delete, _length, _iterate
    append, extend, __iadd__, pop = _append, _extend, _extend, _pop

    def __init__(self, modules: Value = None) -> None:
        self.training = True
        members.append_children(self, () if modules is None else host().iterate(modules))

    def __getitem__(self, idx: Value) -> Value:
        if isinstance(idx, slice):
            return _another(self, ModuleList, List(members.values(_sliced(self, idx))))
        return _get(self, idx)

    def __add__(self, other: Value) -> Value:
        return ModuleList((*_items(self), *host().iterate(other)))

    def insert(self, index: Value, module: Value) -> None:
        _edit(self, "insert", index, module)


def _get_named(self: Instance, key: Value) -> Value:
    return views.look_up(_named(self), key)


def _has_named(self: Instance, key: Value) -> Value:
    return views.contains(_named(self), key)


def _named(container: Instance) -> Listing:
    if not isinstance(container, ParameterDict):
        listing = members.children(container, registered_only=True)
        return listing if container._lost_ is None or has_gap(listing) else members.children(container)
    return _stored_parameters(container)


@NN()
class ModuleDict(Module):
    _listing_, __getitem__, __contains__ = _named, _get_named, _has_named
    __len__, __iter__, clear = View.__len__, View.__iter__, View.clear
    keys, values, items = View.keys, View.values, View.items

    def __init__(self, modules: Value = None) -> None:
        self.training = True
        members.append_children(self, ())
        if modules is not None:
            self.update(modules)

    def __setitem__(self, key: Value, module: Value) -> None:
        members.add_child(self, key, module)

    def __delitem__(self, key: Value) -> None:
        views.remove(self, key)

    def pop(self, key: Value) -> Value:
        found = _get_named(self, key)
        self.__delitem__(key)
        return found

    def update(self, modules: Value) -> None:
        for entry in list(views.pairs_of(modules)):
            self.__setitem__(*(entry.item if type(entry) is Gap else entry))


def _stored_parameters(container: Instance) -> Listing:
    """The entries of a ParameterList or ParameterDict, which are no children unless they are modules."""
    own = container.__dict__
    entries = own.get("_entries_")
    if type(entries) is not tuple:
        raise Unsure
    return [(one[0], own.get(one[0], one[1])) if type(one) is tuple else members.as_gap(one) for one in entries]


def _store_parameter(container: Instance, key: Value, value: Value) -> None:
    value, entries = _as_parameter(value), _stored_parameters(container)
    if type(value) is Gap or not isinstance(key, str):
        entries.append(members.gap_of(value.item, value.length) if type(value) is Gap else members.gap_of(value))
        members.open_up(container, entries[-1])
    else:
        members.put(container, key, value)
        entries += [] if key in members.keys(entries) else [(key, value)]
    container._entries_ = tuple(entries)


@NN()
class ParameterList(Module):
    def __init__(self, values: Value = None) -> None:
        self.training, self._entries_ = True, ()
        if values is not None:
            self.extend(values)

    def __getitem__(self, idx: Value) -> Value:
        found = host().item(List(members.values(_stored_parameters(self))), idx)
        return ParameterList(found) if isinstance(idx, slice) else found

    def __setitem__(self, idx: Value, param: Value) -> None:
        _store_parameter(self, str(integer(idx) % integer(self.__len__())), param)

    def __len__(self) -> Value:
        return views.count(_stored_parameters(self))

    def __iter__(self) -> Value:
        return members.values(_stored_parameters(self))

    def append(self, value: Value) -> Value:
        count = self.__len__()
        _store_parameter(self, str(count) if isinstance(count, int) else None, value)
        return self

    def extend(self, values: Value) -> Value:
        for value in list(host().iterate(values)):
            self.append(value)
        return self

    __iadd__ = extend


@NN()
class ParameterDict(Module):
    _listing_, __getitem__, __contains__, __setitem__ = _named, _get_named, _has_named, _store_parameter
    __len__, __iter__, clear, pop = ModuleDict.__len__, ModuleDict.__iter__, ModuleDict.clear, ModuleDict.pop
    keys, values, items, update = ModuleDict.keys, ModuleDict.values, ModuleDict.items, ModuleDict.update

    def __init__(self, parameters: Value = None) -> None:
        self.training, self._entries_ = True, ()
        if parameters is not None:
            ModuleDict.update(self, parameters)  # type: ignore[arg-type]

    def __delitem__(self, key: Value) -> None:
        views.remove(self, key)
        self._entries_ = tuple(one for one in _named(self) if type(one) is Gap or one[0] != key)

    def get(self, key: Value, default: Value = None) -> Value:
        return views.look_up(_named(self), key, default)

    def setdefault(self, key: Value, default: Value = None) -> Value:
        if _has_named(self, key) is not True:
            _store_parameter(self, key, default)
        return _get_named(self, key)

    def copy(self) -> Value:
        return ParameterDict(tuple(_named(self)))


@NN()
class Container(Module):
    def __init__(self, **kwargs: Value) -> None:
        self.training = True
        members.set_children(self, list(kwargs.items()))
