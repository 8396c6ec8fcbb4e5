"""`dataclasses`."""

from collections.abc import Callable

from tftypes._analysis.host import host
from tftypes._analysis.models.python.builtins.basics import vague
from tftypes._analysis.models.python.copying import deepcopy
from tftypes._analysis.models.python.hints import annotated_names
from tftypes._analysis.models.python.plain import builtin, define, instance_of, joined_text, lasting, member
from tftypes._analysis.models.reading import flag, sequence, text
from tftypes._analysis.models.table import Names, lookup
from tftypes._analysis.shapes import Unsure
from tftypes._analysis.values import (
    MISSING,
    Class,
    Dict,
    Gap,
    Instance,
    List,
    Native,
    Parameter,
    Record,
    Set,
    Unknown,
    Value,
    has_gap,
    record,
)

rows = Names("dataclasses")


@rows("_MISSING_TYPE")
class Absent(Instance):
    _frozen_ = True


ABSENT = lasting(Absent())
rows.set("MISSING", ABSENT)
rows.set("FrozenInstanceError", lookup("builtins.AttributeError"))
_FIELDS = "__dataclass_fields__"
_OPTIONS = ("init", "repr", "eq", "order", "unsafe_hash", "frozen")


@rows("Field field")
class Field(Instance):
    _frozen_ = True

    def __init__(
        self,
        *,
        default: Value = ABSENT,
        default_factory: Value = ABSENT,
        init: Value = True,
        repr: Value = True,
        hash: Value = None,
        compare: Value = True,
        metadata: Value = None,
        kw_only: Value = ABSENT,
        doc: Value = None,
    ) -> None:
        self.default, self.default_factory, self.kw_only = default, default_factory, kw_only
        self.init, self.repr, self.hash, self.compare = init, repr, hash, compare
        self.metadata = Dict() if metadata is None else metadata
        self.name: Value = None
        self._written_: Value = None
        self._role_ = "field"  # Or `InitVar`, or `ClassVar`.

    @property
    def type(self) -> Value:
        return host().annotation(self._written_)


def _role(annotation: Value) -> str:
    head = annotation.strip("'\"").partition("[")[0].rpartition(".")[2].strip() if isinstance(annotation, str) else ""
    return head if head in ("ClassVar", "InitVar", "KW_ONLY") else "field"


def _collect(cls: Class, kw_only: bool) -> Dict:
    found = Dict()
    for ancestor in cls.mro[:0:-1]:
        found.update(ancestor.members.get(_FIELDS, ()))
    for name, annotation in annotated_names(cls).items():
        role = _role(annotation)
        if role == "KW_ONLY":
            kw_only = True
            continue
        given = member(cls, name)
        found[name] = one = given if type(given) is Field else Field(default=ABSENT if given is MISSING else given)
        one.name, one._role_, one._written_ = name, role, annotation
        if one.kw_only is ABSENT:
            one.kw_only = kw_only
        if one is given:
            define(cls, {name: one.default})
            if one.default is ABSENT:
                del cls.members[name]
    return found


def _initialiser(cls: Class, every_field: list[Field], is_frozen: bool) -> Native:
    taken = [one for one in every_field if one._role_ != "ClassVar" and flag(one.init)]
    positional = [one.name for one in taken if not flag(one.kw_only)]
    names = {one.name for one in taken}
    has_post_init = member(cls, "__post_init__") is not MISSING

    def initialise(self: Value, /, *arguments: Value, **keywords: Value) -> None:
        blank = keywords.pop("**", None)
        if arguments and (cls.lost or has_gap(arguments)):
            blank, arguments = vague((*arguments, cls.lost)), ()
        given = dict(zip(positional, arguments, strict=False))
        if cls.lost:  # An unknown base may have more fields.
            for name in [name for name in keywords if name not in names]:
                host().set_attribute(self, name, keywords.pop(name), plainly=True)
        if len(arguments) > len(positional) or not keywords.keys() <= names - given.keys():
            host().throw(TypeError, f"{cls.name}() got an unexpected argument")
        given = ({name: blank.derived() for name in names} if blank else {}) | given | keywords
        passed_on = []
        for one in every_field:
            value = given[one.name] if one.name in given else _default(one)
            if value is ABSENT and one.name in names:
                host().throw(TypeError, f"{cls.name}() is missing the argument {one.name}")
            if one._role_ == "InitVar":
                passed_on.append(value)
            elif one._role_ == "field" and value is not ABSENT:
                host().set_attribute(self, one.name, value, plainly=is_frozen)
        if has_post_init:
            host().call_method(self, "__post_init__", *passed_on)

    initialise.parameters = parameters_of(taken, positional)  # type: ignore[attr-defined]
    # A row of this name is also called when some keywords are not known.
    return Native(initialise, f"{cls.name}.__init__.__call__")


def _default(one: Field) -> Value:
    return one.default if one.default_factory is ABSENT else host().call(one.default_factory)


def parameters_of(taken: list[Field], positional: list[str]) -> list[Parameter]:
    """Those of an `__init__` that takes these fields."""
    found = [Parameter("self", "POSITIONAL_OR_KEYWORD")]
    for one in sorted(taken, key=lambda one: one.name not in positional):
        default = one.default if one.default_factory is ABSENT else vague(())
        kind = "POSITIONAL_OR_KEYWORD" if one.name in positional else "KEYWORD_ONLY"
        found.append(Parameter(one.name, kind, MISSING if default is ABSENT else default))
    return found


def _comparison(symbol: str, names: list[str]) -> Native:
    def compare(self: Value, other: Value) -> Value:
        theirs = host().class_of(other)
        if theirs is None:
            return vague((other,), "bool")
        if theirs is not host().class_of(self):
            return NotImplemented
        left, right = (tuple([host().attribute(side, name) for name in names]) for side in (self, other))
        return host().operate(symbol, left, right)

    return Native(compare)


def _printer(names: list[str]) -> Native:
    def show(self: Value) -> Value:
        parts = [part for name in names for part in (", ", name, "=", builtin("repr", host().attribute(self, name)))]
        return joined_text(host().attribute(host().class_of(self), "__qualname__"), "(", *parts[1:], ")")

    return Native(show)


def _refusal(cls: Class, names: list[str]) -> Native:
    def assign(self: Value, name: Value, value: Value) -> None:
        if host().class_of(self) is cls or text(name) in names:
            host().throw(AttributeError, f"cannot assign to field {name!r}")
        host().set_attribute(self, name, value, plainly=True)

    return Native(assign)


@rows()
def dataclass(cls: Value = None, /, **options: Value) -> Value:
    if cls is None:
        return Native(lambda cls: dataclass(cls, **options), "dataclasses.dataclass")
    if not isinstance(cls, Class):
        return cls
    chosen = {"init", "repr", "eq", "match_args"} - options.keys() | {name for name in options if flag(options[name])}
    found = _collect(cls, "kw_only" in chosen)
    real = [one for one in found.values() if one._role_ == "field"]
    compared = [one.name for one in real if flag(one.compare)]
    added: dict[str, Value] = {}
    if "init" in chosen:
        added["__init__"] = _initialiser(cls, list(found.values()), "frozen" in chosen)
    if "repr" in chosen:
        added["__repr__"] = _printer([one.name for one in real if flag(one.repr)])
    if "eq" in chosen:
        added["__eq__"] = _comparison("==", compared)
    if "order" in chosen:
        symbols = {"__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="}
        added |= {name: _comparison(symbol, compared) for name, symbol in symbols.items()}
    if "frozen" in chosen:
        added["__setattr__"] = _refusal(cls, [one.name for one in real])
    if "unsafe_hash" in chosen or {"eq", "frozen"} <= chosen:
        added["__hash__"] = Native(lambda self: vague((), "int"), "__hash__")
    added["__dataclass_params__"] = instance_of(None, **{name: name in chosen for name in _OPTIONS})
    added["__replace__"] = Native(replace)
    if "match_args" in chosen:
        taken = [one for one in found.values() if one._role_ != "ClassVar" and one.init and not one.kw_only]
        added["__match_args__"] = tuple([one.name for one in taken])
    added = {name: value for name, value in added.items() if name not in cls.members}
    # Nobody is taken to change what a frozen one holds.
    define(cls, added | {_FIELDS: found} | ({"_frozen_": True} if "frozen" in chosen else {}))
    return cls


@rows()
def make_dataclass(
    cls_name: Value, fields: Value, *, bases: Value = (), namespace: Value = None, **options: Value
) -> Value:
    specs = [[spec] if isinstance(spec, str) else sequence(spec) for spec in sequence(fields)]
    members = {**(namespace or {}), **{text(spec[0]): spec[2] for spec in specs if len(spec) > 2}}
    members["__annotations__"] = Dict({text(spec[0]): spec[1] if len(spec) > 1 else "typing.Any" for spec in specs})
    return dataclass(host().new_class(text(cls_name), sequence(bases), members), **options)


def _declared(value: Value) -> Value:
    """The fields of a dataclass or of its instance, by name. MISSING for anything else."""
    cls = value if isinstance(value, Class) else host().class_of(value)
    found = member(cls, _FIELDS)
    if cls is None or isinstance(found, Unknown) or (found is MISSING and cls.lost):
        raise Unsure
    return found


@rows()
def is_dataclass(obj: Value) -> Value:
    return vague((obj,), "bool") if isinstance(obj, Unknown) else _declared(obj) is not MISSING


@rows()
def fields(class_or_instance: Value) -> tuple[Field, ...]:
    found = _declared(class_or_instance)
    if found is MISSING:
        host().throw(TypeError, "must be called with a dataclass type or instance")
    return tuple([one for one in found.values() if one._role_ == "field"])


@rows()
def replace(obj: Value, /, **changes: Value) -> Value:
    kept = {one.name: host().attribute(obj, one.name) for one in fields(obj) if one.init and one.name not in changes}
    return host().call(host().class_of(obj), **kept, **changes)


def _converted(value: Value, build: Callable[[list[tuple[str, Value]]], Value]) -> Value:
    host().spend(1)
    if type(value) is Gap:
        return Gap(value.derived(), value.length)
    if isinstance(value, Instance) and _declared(value) is not MISSING:
        return build([(one.name, _converted(host().attribute(value, one.name), build)) for one in fields(value)])
    if isinstance(value, (tuple, List)):
        items = [_converted(item, build) for item in value]
        return record(value._cls_, items) if isinstance(value, Record) else type(value)(items)
    if isinstance(value, Dict) and not isinstance(value, Set):
        return Dict({key: _converted(item, build) for key, item in value.items()}, value._lost_)
    return deepcopy(value)


@rows()
def asdict(obj: Value, *, dict_factory: Value = None) -> Value:
    return _converted(
        obj, lambda pairs: Dict(pairs) if dict_factory is None else host().call(dict_factory, List(pairs))
    )


@rows()
def astuple(obj: Value, *, tuple_factory: Value = None) -> Value:
    factory = lookup("builtins.tuple") if tuple_factory is None else tuple_factory
    return _converted(obj, lambda pairs: host().call(factory, List(value for _, value in pairs)))
