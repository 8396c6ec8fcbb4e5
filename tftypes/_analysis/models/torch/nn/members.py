"""What a module holds: its children, parameters and buffers, which all live in its `__dict__`.

A listing is a list of `(name, value)` pairs, with a `Gap` of such pairs wherever something is not known.
"""

from collections.abc import Callable, Iterable, Iterator

from tftypes._analysis.host import host
from tftypes._analysis.models.torch.nn.parameters import PARAMETER_KINDS
from tftypes._analysis.values import MISSING, Either, Gap, Instance, Tensor, Unknown, Value, touch
from tftypes._sizes import Expr

# Our own keys in `__dict__`, each holding a tuple.
ADDED = "_added_"  # A pair for each child that was registered, since it may be None or have no known name.
BUFFERS = "_buffer_names_"
TRANSIENT = "_transient_names_"  # The buffers that are left out of the state.

Listing = list[Value]


class Holder(Instance):
    """What `torch.nn.Module` is to the functions here. It has no member, so that the checked code sees none."""


def overrides(module: Instance, name: str) -> bool:
    """Whether the checked code has its own method of that name."""
    cls = module._cls_
    if name in module.__dict__:
        return True
    if cls is None or cls.path is not None:
        return False
    return any(name in one.members for one in cls.mro if one.path is None)


def invoke(module: Instance, name: str, /, *arguments: Value, **keywords: Value) -> Value:
    """Call a method that a subclass may override, natively if it does not."""
    if overrides(module, name):
        return host().call_method(module, name, *arguments, **keywords)
    return getattr(module, name)(*arguments, **keywords)


def open_up(module: Instance, reason: Unknown) -> None:
    """From now on it may have any other attribute."""
    module._lost_ = module._lost_ or Unknown(reason.cause, harmless=True)


def put(module: Instance, name: Value, value: Value) -> None:
    if isinstance(name, str):
        touch(module)
        module.__dict__[name] = value
    else:
        open_up(module, name if isinstance(name, Unknown) else Unknown())


def add_child(module: Instance, name: Value, child: Value) -> None:
    own = module.__dict__
    added = _stored(module, ADDED)
    is_new = not isinstance(name, str) or name not in own or name not in _names(added)
    put(module, name, child)
    if is_new:
        own[ADDED] = (*added, (name, child) if isinstance(name, str) else gap_of(child))


def append_children(module: Instance, items: Iterable[Value]) -> None:
    """Add them under their positions."""
    added = children(module, registered_only=True)
    is_counted = not any(type(entry) is Gap for entry in added)
    touch(module)
    for item in list(items):
        if type(item) is Gap:
            is_counted = False
            added.append(gap_of(item.item, item.length))
        elif is_counted:
            name = str(len(added))
            module.__dict__[name] = item
            added.append((name, item))
        elif not (type(gap := added[-1]) is Gap and gap.length is None and _are_alike(gap.item[1], item)):
            added.append((Unknown(kind="str"), item))
    module.__dict__[ADDED] = tuple(added)


def set_children(module: Instance, listing: Listing) -> None:
    """Replace all the children."""
    touch(module)
    for name in _names(children(module)):
        module.__dict__.pop(name, None)
    module.__dict__.update(entry for entry in listing if type(entry) is tuple and isinstance(entry[0], str))
    module.__dict__[ADDED] = tuple(listing)


def add_buffer(module: Instance, name: Value, value: Value, persistent: Value = True) -> None:
    put(module, name, value)
    for key in (BUFFERS,) if persistent is True else (BUFFERS, TRANSIENT):
        if name not in (names := _stored(module, key)):
            module.__dict__[key] = (*names, name)


def gap_of(value: Value, length: Value = None) -> Gap:
    """Any number of pairs with such a value."""
    name = value.derived("str") if isinstance(value, Unknown) else Unknown(kind="str")
    return Gap((name, value), length, name.cause)


def as_gap(entry: Value) -> Gap:
    """A stored entry that is no pair, as an undecided branch may leave it."""
    return entry if type(entry) is Gap and type(entry.item) is tuple else gap_of(entry.derived())


def children(module: Instance, *, registered_only: bool = False) -> Listing:
    """What `_modules` holds. With `registered_only`, without what was merely assigned and is not known."""
    own = module.__dict__
    added = _stored(module, ADDED)
    listing: Listing = []
    for entry in added:
        if type(entry) is not tuple:
            listing.append(as_gap(entry))
        elif not isinstance(entry[0], str):
            listing.append(entry)
        elif entry[0] in own:
            listing.append((entry[0], own[entry[0]]))
    taken = _names(added)
    assigned: Listing = []
    for name, value in own.items():
        if isinstance(value, Holder):
            if name not in taken:
                assigned.append((name, value))
        elif isinstance(value, Unknown) and not registered_only and name not in taken and not name.isdigit():
            assigned += _possibly(name, value, _is_module)
        elif _has_unknown_base(value) and not registered_only and name not in taken:
            assigned.append(gap_of(value))
    if listing and assigned:
        listing = _in_order_of(own, listing, assigned)
    else:
        listing += assigned
    return listing if module._lost_ is None or registered_only else [*listing, gap_of(module._lost_)]


def parameters(module: Instance) -> Listing:
    """A module's own parameters."""
    listing: Listing = []
    skipped = None
    for name, value in module.__dict__.items():
        if isinstance(value, Tensor):
            if value.kind in PARAMETER_KINDS and name not in _stored(module, BUFFERS):
                listing.append((name, value))
        elif isinstance(value, Unknown):
            skipped = skipped or {*_stored(module, BUFFERS), *_names(_stored(module, ADDED))}
            listing += () if name in skipped else _possibly(name, value, _is_parameter)
    return listing if module._lost_ is None else [*listing, gap_of(module._lost_)]


def buffers(module: Instance, *, persistent_only: bool = False) -> Listing:
    """A module's own buffers, with those that are None."""
    own, names = module.__dict__, _stored(module, BUFFERS)
    left_out = _stored(module, TRANSIENT) if persistent_only else ()
    listing: Listing = [
        (name, own[name]) if isinstance(name, str) else gap_of(name.derived())
        for name in names
        if name not in left_out and (name in own or isinstance(name, Unknown))
    ]
    for name, value in own.items():
        marks = value.attributes if isinstance(value, Tensor) else None
        if marks and "_is_buffer" in marks and name not in names and (marks["persistent"] or not persistent_only):
            listing.append((name, value))
    return listing if module._lost_ is None else [*listing, gap_of(module._lost_)]


def values(listing: Iterable[Value]) -> Iterator[Value]:
    return (Gap(entry.item[1], entry.length, entry.cause) if type(entry) is Gap else entry[1] for entry in listing)


def keys(listing: Iterable[Value]) -> Iterator[Value]:
    return (Gap(entry.item[0], entry.length, entry.cause) if type(entry) is Gap else entry[0] for entry in listing)


def distinct(listing: Iterable[Value], seen: set[int] | None) -> Iterator[Value]:
    """Without None, without what was seen before, and with one gap for several in a row that say nothing."""
    was_blank = False
    for entry in listing:
        if type(entry) is Gap:
            is_blank = isinstance(entry.item[1], Unknown) and not isinstance(entry.item[1], Either)
            if not (is_blank and was_blank):
                yield entry
            was_blank = is_blank
        elif entry[1] is not None and (seen is None or id(entry[1]) not in seen):
            was_blank = False
            if seen is not None:
                seen.add(id(entry[1]))
            yield entry


def descendants(module: Instance, prefix: Value, seen: set[int] | None, depth: int = 0) -> Iterator[Value]:
    """The module and all below it, as a listing. `seen` is None to keep duplicates."""
    yield prefix, module
    for entry in distinct(children(module), seen):
        if type(entry) is not Gap and isinstance(entry[1], Holder) and depth < 100:
            yield from descendants(entry[1], joined(prefix, entry[0]), seen, depth + 1)
        else:
            yield gap_of(entry.derived() if type(entry) is Gap else _unknown_like(entry[1]))


def named_tensors(
    module: Instance, own: Callable[[Instance], Listing], prefix: Value, recurse: bool, unique: bool
) -> Iterator[Value]:
    def everywhere() -> Iterator[Value]:
        holders: Value = descendants(module, prefix, {id(module)} if unique else None)
        for holder in holders if recurse else [(prefix, module)]:
            if type(holder) is Gap:
                yield holder
                continue
            for entry in own(holder[1]):
                yield entry if type(entry) is Gap else (joined(holder[0], entry[0]), entry[1])

    return distinct(everywhere(), set() if unique else None)


def possible_children(module: Instance) -> Iterator[tuple[Instance, bool]]:
    """Each module that is or may be a child, and whether it surely is."""
    for value in values(distinct(children(module), set())):
        if isinstance(value, Holder):
            yield value, True
        else:
            yield from ((one, False) for one in options(value) if isinstance(one, Instance) and _is_module(one))


def reachable(module: Instance) -> list[Instance]:
    """The module and all that are or may be below it."""
    found, seen = [module], {id(module)}
    for one in found:
        for child, _ in possible_children(one):
            if id(child) not in seen:
                seen.add(id(child))
                found.append(child)
    return found


def options(value: Value) -> tuple[Value, ...]:
    value = value.item if type(value) is Gap else value
    return value.options if isinstance(value, Either) else (value,)


def joined(prefix: Value, name: Value) -> Value:
    if isinstance(prefix, str) and isinstance(name, str):
        return f"{prefix}.{name}" if prefix else name
    return _unknown_like(name if isinstance(prefix, str) else prefix).derived("str")


def _unknown_like(value: Value) -> Unknown:
    return value.derived() if isinstance(value, Unknown) else Unknown()


def _stored(module: Instance, key: str) -> tuple[Value, ...]:
    """One of our tuples, which an undecided branch may have left in doubt."""
    found = module.__dict__.get(key, ())
    if type(found) is tuple:
        return found
    known = [one for one in options(found) if type(one) is tuple]
    return max(known, key=len) if known and key != ADDED else (Gap(found.derived()),)


def _names(listing: Iterable[Value]) -> set[str]:
    return {entry[0] for entry in listing if type(entry) is tuple and isinstance(entry[0], str)}


def _in_order_of(own: dict[str, Value], registered: Listing, assigned: Listing) -> Listing:
    places = {name: place for place, name in enumerate(own)}
    both = [*registered, *assigned]
    if len(_names(both)) < len(both):
        return both
    return sorted(both, key=lambda entry: places[entry[0]])


def _are_alike(a: Value, b: Value, depth: int = 0) -> bool:
    """Whether one may stand for the other, so that a loop of unknown length keeps the block that it adds."""
    if a is b or type(a) is not type(b) or depth > 12:
        return a is b
    if isinstance(a, Holder):
        ours, theirs = a.__dict__, b.__dict__
        is_same_kind = a._cls_ is b._cls_ and a._lost_ is b._lost_ and ours.keys() == theirs.keys()
        return is_same_kind and all(_are_alike(one, theirs[name], depth + 1) for name, one in ours.items())
    if isinstance(a, Tensor):
        return (a.shape, a.dtype, a.kind, a.values) == (b.shape, b.dtype, b.kind, b.values)
    if isinstance(a, (tuple, list)):
        return len(a) == len(b) and all(_are_alike(x, y, depth + 1) for x, y in zip(a, b, strict=True))
    if type(a) is Unknown:
        return (a.kind, a.size) == (b.kind, b.size)
    return isinstance(a, (int, float, str, Expr)) and bool(a == b)


def _is_module(value: Value) -> bool:
    return isinstance(value, Holder) or _has_unknown_base(value) or (isinstance(value, Unknown) and value.kind is None)


def _has_unknown_base(value: Value) -> bool:
    return isinstance(value, Instance) and value._cls_ is not None and value._cls_.lost is not None


def _is_parameter(value: Value) -> bool:
    if isinstance(value, Tensor):
        return value.kind in PARAMETER_KINDS
    return isinstance(value, Unknown) and value.kind in (None, "tensor")


def _possibly(name: str, value: Unknown, is_member: Callable[[Value], bool]) -> Listing:
    """What an attribute that is not known adds to a listing."""
    if name in (ADDED, BUFFERS, TRANSIENT, "training"):
        return []
    if not isinstance(value, Either):
        return [gap_of(value)] if is_member(value) else []
    fitting = tuple(option for option in value.options if option is not MISSING and is_member(option))
    if len(fitting) == len(value.options):
        return [(name, value)]
    return [gap_of(fitting[0] if len(fitting) == 1 else Either(fitting, value.cause))] if fitting else []
