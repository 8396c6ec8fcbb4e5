"""`flax.linen.Module`: a dataclass that is bound to a scope by its parent, and sets itself up when first used."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from tftypes._analysis.host import host
from tftypes._analysis.models.flax import dicts
from tftypes._analysis.models.flax.linen import scopes
from tftypes._analysis.models.flax.linen.scopes import Scope, Variable
from tftypes._analysis.models.jax import trees
from tftypes._analysis.models.jax.mapping import abstract
from tftypes._analysis.models.jax_layers.records import REQUIRED, declare_fields, new_field
from tftypes._analysis.models.python import data_classes
from tftypes._analysis.models.python.builtins.basics import vague
from tftypes._analysis.models.python.builtins.mappings import has_key
from tftypes._analysis.models.python.data_classes import Field
from tftypes._analysis.models.python.plain import define, lasting
from tftypes._analysis.models.table import Names
from tftypes._analysis.values import (
    MISSING,
    Class,
    ClassMethod,
    Dict,
    Either,
    Function,
    Gap,
    Instance,
    List,
    Native,
    Unknown,
    Value,
    has_gap,
    touch,
)

LINEN, methods = Names("flax.linen"), Names("flax.linen.Module")
_AUTOMATIC = lasting(Instance())  # The parent of a module that is given none: whichever is running.
_PLACEMENT = ("parent", "name")
_NEVER_WRAPPED = frozenset({"__eq__", "__repr__", "__init__", "__hash__", "__post_init__", "__getattr__", "setup"})
# The modules whose methods are running, each with what kind of method it is.
_RUNNING: list[tuple["Module", str]] = []


@LINEN()
class Module(Instance):
    _forward_, _framework_, _frozen_ = "__call__", "jax", True
    scope: Value = None
    name: Value = None
    parent: Value = None

    def __post_init__(self) -> None:
        if self.parent is _AUTOMATIC:
            self.parent = _RUNNING[-1][0] if _RUNNING else None
        parent = self.parent
        if isinstance(parent, Scope):
            _bind(self, parent)
        elif isinstance(parent, Module) and (self.name is not None or not _is_running(parent, "setup")):
            _attach(self, parent, _automatic_name(self, parent) if self.name is None else self.name)

    def setup(self) -> None:
        pass

    def clone(self, *, parent: Value = None, _deep_clone: Value = False, **updates: Value) -> Value:
        kept = {one.name: host().attribute(self, one.name) for one in data_classes.fields(self) if one.init}
        return host().call(host().class_of(self), **{**kept, "parent": parent, **updates})

    def copy(self, *, parent: Value = _AUTOMATIC, name: Value = None, **updates: Value) -> Value:
        return self.clone(parent=parent, name=name, **updates)

    def param(self, name: Value, init_fn: Value, *arguments: Value, unbox: Value = True, **keywords: Value) -> Value:
        scope = scope_of(self)
        found = scopes.parameter(scope, name, lambda: host().call(init_fn, scope.make_rng(), *arguments, **keywords))
        return found if unbox is False else dicts.unbox(found)

    def variable(
        self, col: Value, name: Value, init_fn: Value = None, *arguments: Value, unbox: Value = True, **keywords: Value
    ) -> Variable:
        make = vague(()) if init_fn is None else init_fn
        scopes.variable(scope_of(self), col, name, lambda: host().call(make, *arguments, **keywords))
        return Variable(scope_of(self), col, name, unbox)

    def sow(self, col: Value, name: Value, value: Value, reduce_fn: Value = None, init_fn: Value = None) -> Value:
        scope = scope_of(self)
        if (is_kept := scope.is_mutable_collection(col)) is not False:
            before = scope.get_variable(col, name, MISSING)
            if before is MISSING:
                before = () if init_fn is None else host().call(init_fn)
            if reduce_fn is None:
                scope.put_variable(col, name, host().operate("+", before, (value,)))
            else:
                scope.put_variable(col, name, host().call(reduce_fn, before, value))
        return is_kept

    def perturb(self, name: Value, value: Value, collection: Value = "perturbations") -> Value:
        scopes.variable(scope_of(self), collection, name, lambda: abstract(value))
        return value

    def is_initializing(self) -> Value:
        return scope_of(self).session.is_initializing

    @property
    def path(self) -> Value:
        scope = scope_of(self)
        return vague(()) if scope.path is None or isinstance(scope.session.is_initializing, Unknown) else scope.path

    @property
    def variables(self) -> Value:
        return scope_of(self).variables()

    def _layers_(self) -> Iterable[Value]:
        yield "", self
        for name, child in _table(self, "_children_").items():
            if isinstance(child, Module):
                yield from ((f"{name}.{path}".rstrip("."), inner) for path, inner in child._layers_())

    def _weights_(self) -> Iterable[Value]:
        level = scopes.level_of(scope_of(self), "params")
        return _stored_weights(level) if isinstance(level, Dict) else ()


def _stored_weights(level: Dict) -> Iterator[Value]:
    for entry in level.values():
        yield from _stored_weights(entry) if isinstance(entry, Dict) else trees.leaves_of(entry)


def _of_scope(name: str) -> Callable[..., Value]:
    return lambda self, /, *arguments, **keywords: getattr(scope_of(self), name)(*arguments, **keywords)


for _name in ("has_variable", "get_variable", "put_variable", "is_mutable_collection", "has_rng", "make_rng"):
    methods.set(_name, _of_scope(_name))


def _table(module: Module, key: str) -> Dict:
    """One of the dicts in which a module keeps track. After an undecided branch it may not be known."""
    found = vars(module).get(key)
    if not isinstance(found, Dict):
        setattr(module, key, found := Dict(lost=None if found is None else vague((found,))))
    return found


def _is_running(module: Module, kind: str | None = None) -> bool:
    return any(one is module and kind in (None, its_kind) for one, its_kind in _RUNNING)


@contextmanager
def running(module: Module, kind: str) -> Iterator[None]:
    """Modules that are made meanwhile are its children. Each call of a compact method names them from the start."""
    is_outermost = kind == "compact" and not _is_running(module, kind)
    if is_outermost:
        module._counts_ = Dict()
    _RUNNING.append((module, kind))
    try:
        yield
    finally:
        _RUNNING.pop()


def same_names(module: Module) -> Callable[[], None]:
    """Gives a way to go back to the present automatic names, for a body that is traced more than once."""
    counts = _table(module, "_counts_")
    entries, lost = dict(counts), counts._lost_
    return lambda: setattr(module, "_counts_", Dict(entries, lost))


def _automatic_name(module: Module, parent: Module) -> Value:
    cls, counts = host().class_of(module), _table(parent, "_counts_")
    prefix = host().attribute(cls, "__name__")
    there = has_key(counts, prefix)
    count = counts[prefix] if there is True else 0 if there is False else there
    if not isinstance(prefix, str):
        return vague((prefix,), "str")
    touch(counts)
    counts[prefix] = count + 1 if type(count) is int else count
    return f"{prefix}_{count}" if type(count) is int else vague((count,), "str")


def _attach(module: Module, parent: Module, name: Value) -> None:
    module.parent, module.name = parent, name
    if isinstance(name, str):
        touch(children := _table(parent, "_children_"))
        children[name] = module
    _bind(module, scope_of(parent).push(name))


def _bind(module: Module, scope: Scope) -> None:
    module.scope, module._counts_, module._children_ = scope, Dict(), Dict()
    for name, value in list(vars(module).items()):
        if isinstance(value, (Module, tuple, list, Dict, Either)) and name != "parent" and not name.endswith("_"):
            vars(module)[name] = _adopted(module, name, value)


def scope_of(module: Module) -> Scope:
    scope = vars(module).get("scope")
    if not isinstance(scope, Scope):
        for other, _ in _RUNNING:
            if isinstance(other.scope, Scope):  # Its variables belong somewhere in that one's.
                other.scope.session.is_complete = False
        _bind(module, scope := Scope(scopes.unseen_session(), ()))
    return scope


def _adopted(owner: Module, name: Value, value: Value) -> Value:
    """The value of an attribute, with each module in it made a child. Lists are frozen."""
    if isinstance(value, Module):
        return _adopted_module(owner, name, value)
    if type(value) is Either:
        return Either(tuple(_adopted(owner, vague((value,)), one) for one in value.options), value.cause)
    if type(value) is Gap:
        is_module = isinstance(value.item, Module)
        return Gap(_adopted(owner, vague((value,)), value.item), value.length, value.cause) if is_module else value
    if type(value) is tuple or (type(value) is List and value._cls_ is None):
        is_named = isinstance(name, str) and not has_gap(value)
        return tuple(_adopted(owner, f"{name}_{at}" if is_named else vague(()), one) for at, one in enumerate(value))
    if isinstance(value, Dict) and value._cls_ in (None, dicts.FROZEN):
        names = {key: f"{name}_{key}" if isinstance(name, str) else name for key in value}
        # A module that comes twice is named after the key that jax visits first.
        adopted = {key: _adopted(owner, names[key], value[key]) for key in trees.dict_node(value).keys}
        made = Dict({key: adopted[key] for key in value}, value._lost_)
        if any(made[key] is not one for key, one in value.items()):
            return made
    return value


def _adopted_module(owner: Module, name: Value, module: Module) -> Value:
    session, scope = scope_of(owner).session, vars(module).get("scope")
    if isinstance(scope, Scope) and scope.session is session:
        return module
    if scope is None and isinstance(module.parent, Module):  # It was made in a `setup`, and waits for a name.
        _attach(module, owner, name)
        return module
    if module not in session.adopted:
        made = host().call_method(module, "clone", name=None)
        touch(session.adopted)
        session.adopted[module] = made
        if isinstance(made, Module):
            _attach(made, owner, name)
    return session.adopted[module]


def set_up(module: Module) -> None:
    if vars(module).get("_is_set_up_") is not True and not _is_running(module, "setup"):
        scope_of(module)
        with running(module, "setup"):
            host().call_method(module, "setup")
        module._is_set_up_ = True


@methods("__getattr__")
def _attribute_from_setup(self: Module, name: Value) -> Value:
    # Where the whole program is seen, a module that is not bound is truly so.
    if vars(self).get("scope") is not None or _is_running(self) or not host().sees_whole_program:
        set_up(self)
    if name not in vars(self) and self._lost_ is None:
        host().throw(AttributeError, name)
    return vars(self).get(name, self._lost_)


@methods("__setattr__")
def _assign(self: Module, name: Value, value: Value) -> None:
    is_child = isinstance(name, str) and _is_running(self, "setup")
    if not isinstance(name, str):
        self._lost_ = vague((name,))
    else:
        host().set_attribute(self, name, _adopted(self, name, value) if is_child else value, plainly=True)


def method(function: Value, kind: str = "method") -> Native:
    """The function, as a method before which its module is set up."""

    def run(*arguments: Value, **keywords: Value) -> Value:
        module = arguments[0] if arguments else None
        if not isinstance(module, Module):
            return host().call(function, *arguments, **keywords)
        if kind == "compact" or vars(module).get("scope") is not None:
            set_up(module)
        with running(module, kind):
            return host().call(function, *arguments, **keywords)

    return standing_for(function, run)


def standing_for(function: Value, run: Callable[..., Value]) -> Native:
    if type(function) is Function or hasattr(getattr(function, "function", None), "parameters"):
        run.parameters = host().parameters(function)  # type: ignore[attr-defined]
    # A row of this name is also called when some keywords are not known.
    return Native(run, "Module.__call__")


LINEN.set("compact", lambda fun: method(fun, "compact"))


@LINEN()
def compact_name_scope(fun: Value) -> Native:
    def run(module: Module, /, *arguments: Value, **keywords: Value) -> Value:
        set_up(module)
        outer = scope_of(module)
        module.scope = outer.push(host().attribute(fun, "__name__"))
        try:
            with running(module, "compact"):
                return host().call(fun, module, *arguments, **keywords)
        finally:
            module.scope = outer

    return standing_for(fun, run)


@LINEN()
def nowrap(fun: Value) -> Value:
    if isinstance(fun, Function):
        fun.nowrap = True
    return fun


@LINEN()
def share_scope(module: Value, other: Value, /) -> None:
    if isinstance(module, Module) and isinstance(other, Module):
        inner, outer = (other, module) if other.parent is module else (module, other)
        inner.scope = scope_of(outer)


@LINEN()
def merge_param(name: Value, a: Value, b: Value) -> Value:
    return b if a is None else a if b is None or not isinstance(a, Unknown) else b


def _with_axes(name: str) -> Callable[..., Value]:
    """The older way to partition, which acts on the module that is running."""

    def declare(*arguments: Value, axes: Value = None, module: Value = None, **keywords: Value) -> Value:
        owner = _RUNNING[-1][0] if module is None and _RUNNING else module
        owner = owner if isinstance(owner, Module) else Instance.__new__(Module)
        scope_of(owner).session.is_complete = False  # The axes are kept in a collection of their own.
        keywords.pop("fallback", None)
        return getattr(Module, name)(owner, *arguments, **keywords)

    return declare


for _name in ("param", "variable"):
    Names("flax.linen.partitioning").set(f"{_name}_with_axes", _with_axes(_name))


def initialiser(fields: Iterable[Field], *, is_exact: bool) -> Callable[..., None]:
    """A dataclass's. Unless `is_exact`, the class may have more fields than we know."""
    every = list(fields)
    taken = [one for one in every if one.init and one.name not in _PLACEMENT]
    positional = [one.name for one in taken if one.kw_only is not True]
    names = {*[one.name for one in taken], *_PLACEMENT}

    def initialise(self: Module, /, *arguments: Value, **keywords: Value) -> None:
        blank = keywords.pop("**", None)
        if has_gap(arguments) or (self._cls_ and self._cls_.lost and arguments):
            blank, arguments = vague(arguments), ()
        if len(arguments) > len(positional) or (is_exact and not keywords.keys() <= names):
            host().throw(TypeError, "the module got an unexpected argument")
        given = {"parent": _AUTOMATIC, "name": None, **dict(zip(positional, arguments, strict=False)), **keywords}
        for one in every:
            if one.name in given:
                continue
            if blank is not None and one.init:
                given[one.name] = blank.derived()
            elif one.default_factory is not REQUIRED:
                given[one.name] = host().call(one.default_factory)
            elif one.default is not REQUIRED:
                given[one.name] = one.default
            elif one.init:
                host().throw(TypeError, f"the module is missing the argument {one.name}")
        touch(self)
        vars(self).update(given)
        host().call_method(self, "__post_init__")

    initialise.parameters = data_classes.parameters_of(taken, positional)  # type: ignore[attr-defined]
    return initialise


def _make_subclass(cls: Class, kw_only: Value = False, **keywords: Value) -> None:
    data_classes.dataclass(cls, init=False, repr=False, eq=False, kw_only=kw_only)
    fields = data_classes.fields(cls)
    skipped = _NEVER_WRAPPED.union(one.name for one in fields)
    plain = {name: one for name, one in cls.members.items() if type(one) is Function and name not in skipped}
    define(cls, {name: method(one) for name, one in plain.items() if "nowrap" not in vars(one)})
    if "__init__" not in cls.members:
        define(cls, {"__init__": Native(initialiser(fields, is_exact=not cls.lost), f"{cls.name}.__init__.__call__")})


methods.set("__init_subclass__", ClassMethod(Native(_make_subclass, "Module.subclass")))
_OWN_FIELDS = declare_fields(Module, [new_field(name, None, kw_only=True) for name in _PLACEMENT])
methods.set("__init__", initialiser(_OWN_FIELDS, is_exact=False))
