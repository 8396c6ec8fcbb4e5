"""`enum`."""

from collections.abc import Callable

from tftypes._analysis.host import host
from tftypes._analysis.models.python.builtins.basics import vague
from tftypes._analysis.models.python.plain import (
    builtin,
    define,
    instance_of,
    joined_text,
    library_class,
    member,
    some,
    unchanged,
    verdict,
)
from tftypes._analysis.models.reading import integer, sequence, text
from tftypes._analysis.models.table import Names, lookup
from tftypes._analysis.shapes import Unsure
from tftypes._analysis.values import (
    MISSING,
    Class,
    ClassMethod,
    Dict,
    Either,
    Function,
    Instance,
    Native,
    Property,
    StaticMethod,
    Stream,
    Unknown,
    Value,
)

rows = Names("enum")
META = library_class("enum.EnumType", lookup("builtins.type"))
ENUM = library_class("enum.Enum", metaclass=META)
FLAG = library_class("enum.Flag", ENUM)
# Their members print as their values do.
REPR_ENUM = library_class("enum.ReprEnum", ENUM)
_INT, _STR = lookup("builtins.int"), lookup("builtins.str")
library_class("enum.IntEnum", _INT, REPR_ENUM)
library_class("enum.IntFlag", _INT, REPR_ENUM, FLAG)
STR_ENUM = library_class("enum.StrEnum", _STR, REPR_ENUM)
rows.set("EnumMeta", META)
rows.set("unique global_enum", unchanged)
rows.set("verify", lambda *checks: Native(unchanged))
rows.set("property", lookup("builtins.property"))
meta, methods, flags = Names("enum.EnumType"), Names("enum.Enum"), Names("enum.Flag")


class IntMember(int):
    """A member that is an int too, and serves as one in any row."""

    _cls_: Class


class StrMember(str):
    _cls_: Class


@rows("auto")
class Auto(Instance):
    def __or__(self, other: Value) -> Value:
        return vague(())

    __ror__ = __or__


@rows("member")
class ForcedMember(Instance):
    def __init__(self, value: Value) -> None:
        self.value = value


@rows("nonmember")
class NoMember(Instance):
    def __init__(self, value: Value) -> None:
        self.value = value


def _is_member(cls: Class, name: str, value: Value) -> bool:
    is_special = (name.startswith("_") and name.endswith("_")) or name.startswith(("__", f"_{cls.name}__"))
    if is_special or isinstance(value, (Function, Native, Property, StaticMethod, ClassMethod, NoMember)):
        return False
    return not (isinstance(value, Instance) and host().has_attribute(value, "__get__"))


def _next_value(cls: Class, name: str, earlier: list[Value]) -> Value:
    if (generator := member(cls, "_generate_next_value_")) is not MISSING:
        function = generator.__func__ if isinstance(generator, StaticMethod) else generator
        return host().call(function, name, 1, len(earlier), builtin("list", tuple(earlier)))
    if STR_ENUM in cls.mro:
        return name.lower()
    if not all(isinstance(value, int) for value in earlier):
        return vague(earlier, "int")
    highest = max(earlier, default=0)
    return 1 << highest.bit_length() if FLAG in cls.mro else highest + 1


def _new_member(cls: Class, name: str | None, value: Value) -> Value:
    arguments = value if isinstance(value, tuple) else (value,)
    if isinstance(maker := member(cls, "__new__"), (Function, StaticMethod)):
        made = host().call(maker if isinstance(maker, Function) else maker.__func__, cls, *arguments)
        if not isinstance(made, Instance):
            return vague((made,))
        value = made.__dict__.get("_value_", value)
    elif _INT in cls.mro or _STR in cls.mro:
        if len(arguments) != 1 or not isinstance(value := arguments[0], int if _INT in cls.mro else str):
            return vague(arguments, "int" if _INT in cls.mro else "str")
        made = IntMember(value) if isinstance(value, int) else StrMember(value)
        made._cls_ = cls
    elif any(one.path and one.path.startswith("builtins") for one in cls.mro[:-1]):
        return vague(())
    else:
        made = instance_of(cls)
    made.__dict__.update(_name_=name, _value_=value)
    if isinstance(initialiser := member(cls, "__init__"), Function):
        host().call(initialiser, made, *arguments)
    return made


def _value_of(one: Value) -> Value:
    return one.derived() if isinstance(one, Unknown) else one.__dict__["_value_"]


def _finish(cls: Class) -> Class:
    members, values = Dict(), list[Value]()
    for name, value in list(cls.members.items()):
        if isinstance(value, NoMember):
            define(cls, {name: value.value})
        elif _is_member(cls, name, value):
            value = value.value if isinstance(value, ForcedMember) else value
            value = _next_value(cls, name, values) if isinstance(value, Auto) else value
            same = [one for one in members.values() if _matches(one, value)]
            members[name] = same[0] if same else _new_member(cls, name, value)
            values.append(value)
    by_value = {_value_of(one): one for one in members.values() if isinstance(_value_of(one), (int, str))}
    is_whole = all(
        one is by_value.get(value) for one, value in zip(members.values(), map(_scalar, values), strict=True)
    )
    tables = {"__members__": members, "_member_map_": members, "_combined_": Dict()}
    tables["_value2member_map_"] = Dict(by_value, None if is_whole else vague(()))
    define(cls, {**members, **tables, "_member_names_": builtin("list", tuple(_canonical(cls, members)))})
    # An enum's way of printing goes before that of a type mixed into it.
    printers: dict[str, Value] = {"__repr__": _repr, "__str__": _str, "__format__": _format}
    define(cls, {name: Native(row) for name, row in printers.items() if member(cls, name) is MISSING and members})
    return cls


def _scalar(value: Value) -> Value:
    return value if isinstance(value, (int, str)) else None


def _canonical(cls: Class, members: dict[str, Value]) -> list[str]:
    """The names that are no aliases, nor combinations of flags."""
    names = [name for name, one in members.items() if isinstance(one, Unknown) or one.__dict__["_name_"] == name]
    return [name for name in names if FLAG not in cls.mro or not _is_combination(_value_of(members[name]))]


def _is_combination(value: Value) -> bool:
    return isinstance(value, int) and value.bit_count() != 1


def _matches(one: Value, value: Value) -> bool | None:
    return True if one is value else host().truth(host().operate("==", _value_of(one), value))


def _members(cls: Class) -> dict[str, Value]:
    found = cls.members.get("__members__", Dict())
    if not isinstance(found, Dict) or found._lost_:
        raise Unsure
    return found


ENUM.members |= {
    "__finish_class__": StaticMethod(Native(_finish)),
    "__copy__": Native(unchanged),
    "__deepcopy__": Native(unchanged),
}
methods.attribute("name")(lambda self: self.__dict__["_name_"])
methods.attribute("value")(_value_of)
methods.set("_missing_", ClassMethod(Native(lambda cls, value: None, "_missing_")))


def _str(self: Value) -> Value:
    if REPR_ENUM in self._cls_.mro:
        return builtin("str", _value_of(self))
    return joined_text(self._cls_.name, ".", self.__dict__["_name_"])


def _repr(self: Value) -> Value:
    return joined_text("<", self._cls_.name, ".", self.__dict__["_name_"], ": ", builtin("repr", _value_of(self)), ">")


def _format(self: Value, format_spec: Value) -> Value:
    shown = _value_of(self) if REPR_ENUM in self._cls_.mro else host().call_method(self, "__str__")
    return builtin("format", shown, format_spec)


methods.set("__str__", _str)
methods.set("__repr__", _repr)


@meta("__call__")
def call(cls: Class, value: Value, names: Value = None, **options: Value) -> Value:
    if names is not None:
        return _from_names(cls, text(value), names, **options)
    members = _listed(cls) if isinstance(value, Unknown) else list(_members(cls).values())
    if isinstance(value, Unknown):
        is_closed = FLAG not in cls.mro and member(cls, "_missing_") is MISSING and len(members) > 1
        return Either(tuple(members), value.cause, free=value.free) if is_closed else value.derived()
    for one in members:
        if one is value:
            return one
    matches = [_matches(one, value) for one in members]
    if True in matches:
        return members[matches.index(True)]
    if None in matches:
        raise Unsure
    found = _combination(cls, integer(value)) if FLAG in cls.mro else host().call_method(cls, "_missing_", value)
    if found is None:
        host().throw(ValueError, joined_text(builtin("repr", value), f" is not a valid {cls.name}"))
    return found


def _from_names(
    cls: Class, name: str, names: Value, *, type: Value = None, start: Value = 1, **options: Value
) -> Value:
    if isinstance(names, Dict):
        items = sequence(host().call_method(names, "items"))
    else:
        items = names.replace(",", " ").split() if isinstance(names, str) else sequence(names)
    if all(isinstance(item, str) for item in items):
        items = [(item, Auto() if index or start == 1 else start) for index, item in enumerate(items)]
    members = {text(key): value for key, value in map(sequence, items)}
    return host().new_class(name, [cls] if type is None else [type, cls], members)


def _listed(cls: Class) -> list[Value]:
    members = _members(cls)
    return [members[name] for name in _canonical(cls, members)]


meta.set("__iter__", lambda cls: Stream(_listed(cls)))
meta.set("__reversed__", lambda cls: Stream(_listed(cls)[::-1]))
meta.set("__len__", lambda cls: len(_listed(cls)))
meta.set("__bool__", lambda cls: True)
meta.set("__getitem__", lambda cls, name: host().item(_members(cls), name))


@meta("__contains__")
def contains(cls: Class, value: Value) -> Value:
    members = list(_members(cls).values())
    return any(one is value for one in members) or verdict(some(_matches(one, value) for one in members))


def _bits(value: Value) -> int:
    return integer(_value_of(value) if hasattr(value, "__dict__") and "_value_" in value.__dict__ else value)


def _combination(cls: Class, bits: int) -> Value:
    """The one object for these flags."""
    for one in _members(cls).values():
        if _bits(one) == bits:
            return one
    # Not undone with the heap: making it has no effect that the checked code can see.
    made = cls.members["_combined_"]
    if bits not in made:
        names = [one.__dict__["_name_"] for one in _listed(cls) if _bits(one) & bits]
        made[bits] = _new_member(cls, "|".join(names) or None, bits)
    return made[bits]


def _bitwise(operation: Callable[[int, int], int]) -> Callable[[Value, Value], Value]:
    return lambda self, other: _combination(self._cls_, operation(_bits(self), _bits(other)))


for _owner in (flags, Names("enum.IntFlag")):
    _owner.set("__or__ __ror__", _bitwise(int.__or__))
    _owner.set("__and__ __rand__", _bitwise(int.__and__))
    _owner.set("__xor__ __rxor__", _bitwise(int.__xor__))
    _owner.set("__invert__", lambda self: _combination(self._cls_, sum(map(_bits, _listed(self._cls_))) & ~_bits(self)))
flags.set("__contains__", lambda self, other: _bits(other) & ~_bits(self) == 0)
flags.set("__bool__", lambda self: bool(_bits(self)))
flags.set("__len__", lambda self: _bits(self).bit_count())
flags.set("__iter__", lambda self: Stream([one for one in _listed(self._cls_) if _bits(one) & _bits(self)]))
