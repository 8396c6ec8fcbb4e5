"""Classes of values, and reading attributes."""

import builtins
from collections.abc import Callable

from tftypes._analysis.interpreter.failures import Failures
from tftypes._analysis.interpreter.frames import Module, Super
from tftypes._analysis.interpreter.machine import Attempt
from tftypes._analysis.models.classes import as_value, by_class, class_for, class_named, library_member, row_of
from tftypes._analysis.models.table import ARRAY_LIBRARIES, FOLLOWED, OBJECT, ROWS
from tftypes._analysis.values import (
    MISSING,
    Bound,
    Class,
    ClassMethod,
    Dict,
    DTypeObject,
    Either,
    Function,
    Instance,
    Library,
    List,
    Measured,
    Native,
    Property,
    Raised,
    Record,
    Set,
    Sizes,
    StaticMethod,
    Tensor,
    Unknown,
    Value,
)
from tftypes._analysis.values.heap import HEAP
from tftypes._analysis.values.joining import Joiner
from tftypes._sizes import Atom, Expr, lone_atom, symbol

_BUILTIN_CLASSES: dict[type, str] = {
    **{one: one.__name__ for one in (bool, int, float, complex, str, bytes, tuple, range, slice, frozenset)},
    **{type(None): "NoneType", type(...): "ellipsis", Measured: "int", Expr: "int"},
    **{List: "list", Dict: "dict", Set: "set", Native: "builtin_function_or_method", Bound: "method", Module: "module"},
}
# What a tensor has that is no tensor.
_NO_TENSOR = frozenset("shape size dim ndim dtype device item tolist numel backward requires_grad is_cuda".split())  # noqa: SIM905
# What a tensor of torch's has of its own.
_LIKE_MARKS = frozenset({"_is_all_true", "_is_any_true", "_is_view", "_is_zerotensor"})


def member(cls: Class, name: str, after: Class | None = None) -> Value:
    """What the class or an ancestor has under that name, or MISSING."""
    for one in cls.mro if after is None else cls.mro[cls.mro.index(after) + 1 :]:
        if name in one.members:
            return one.members[name]
        if one.path is not None:
            rows = one.rows
            found = rows[name] if name in rows else rows.setdefault(name, row_of(one.path, name))
            if found is not MISSING:
                return found
    return MISSING


class Attributes(Failures):
    def class_of(self, value: Value) -> Class | None:
        if type(value) is Tensor:
            return class_named(value.kind)
        if isinstance(value, Instance):
            return value._cls_ or class_for(type(value))
        if isinstance(value, (DTypeObject, Sizes)):
            return class_named(value.kind)
        if isinstance(value, (List, Dict, Set, Record)) and value._cls_:
            return value._cls_
        if isinstance(value, Class):
            return value.metaclass or class_named("builtins.type")
        if isinstance(value, Unknown):
            return class_named(f"builtins.{value.kind}") if value.kind in ("bool", "int", "float", "str") else None
        return _builtin_class(type(value)) or getattr(value, "_cls_", None)

    def special(self, value: Value, name: str) -> Value:
        """A method that Python looks for on the class, unbound. Unknown if the class may have it out of sight."""
        cls = self.class_of(value)
        if cls is None:
            return Unknown(value.cause) if isinstance(value, Unknown) else self.unknown("an object of an unknown class")
        found = member(cls, name)
        return cls.lost if found is MISSING and cls.lost else found

    def call_special(self, method: Value, receiver: Value, *arguments: Value) -> Value:
        if type(method) is Native or type(method) is Function:
            return self.invoke(method, (receiver, *arguments), {})
        return self.invoke(self.bind(method, receiver, self.class_of(receiver)), arguments, {})

    def is_instance(self, value: Value, classes: Value) -> bool | None:
        if isinstance(value, Either):
            return agreed([self.is_instance(one, classes) for one in value.options if one is not MISSING])
        if isinstance(value, Unknown):
            self.undecided = value
        return self.is_subclass(self.class_of(value), classes, value)

    def is_subclass(self, cls: Class | None, classes: Value, instance: Value = MISSING) -> bool | None:
        classes = as_value(classes)
        if isinstance(classes, tuple):
            answers = [self.is_subclass(cls, one, instance) for one in classes]
            return True if True in answers else None if None in answers else False
        if classes is OBJECT:
            return True
        if cls is None:
            return None
        if type(classes) is Either:
            self.undecided = classes
            return agreed([self.is_subclass(cls, one, instance) for one in classes.options if one is not MISSING])
        if not isinstance(classes, Class):
            self.undecided = classes if isinstance(classes, Unknown) else self.unknown("a test against no known class")
            return False if cls.lost is None and _is_unrelated(cls, classes) else None
        if classes in cls.mro:
            return True
        hook = "__subclasscheck__" if instance is MISSING else "__instancecheck__"
        if classes.metaclass and (check := member(classes.metaclass, hook)) is not MISSING:
            return self.truth(self.call_special(check, classes, cls if instance is MISSING else instance))
        if cls.lost or (isinstance(instance, Tensor) and instance.framework is None and _is_tensor_class(classes)):
            self.undecided = cls.lost or self.unknown("a tensor of any framework")
            return None
        return False

    def attribute(self, owner: Value, name: str, default: Value = MISSING) -> Value:
        found = self.find_attribute(owner, name) if default is MISSING else self._probe(owner, name)
        if found is MISSING:
            if default is MISSING:
                self.throw(AttributeError, name)
            return default
        if type(found) is Either and MISSING in found.options:
            if default is MISSING:
                self.may_raise()
            return Joiner(found)(present(found), default) if default is not MISSING else present(found)
        return found

    def has_attribute(self, owner: Value, name: str) -> bool | None:
        found = self._probe(owner, name)
        if found is MISSING:
            return False
        if not isinstance(found, Unknown):
            return True
        if type(found) is Either and MISSING not in found.options:
            return True
        is_stored = isinstance(owner, Instance) and name in owner.__dict__ and type(found) is not Either
        cls = owner if isinstance(owner, Class) else None if isinstance(owner, Unknown) else self.class_of(owner)
        self.undecided = found
        return True if is_stored or (cls and member(cls, name) is not MISSING) else None

    def _probe(self, owner: Value, name: str) -> Value:
        if type(owner) is Tensor and owner.is_known and _is_a_mark(owner, name):
            return (owner.attributes or {}).get(name, MISSING)
        return self._unless_absent(lambda: self.find_attribute(owner, name))

    def _unless_absent(self, read: Callable[[], Value]) -> Value:
        frame, depth = self.frame, len(self.attempts)
        self.attempts.append(attempt := Attempt(expects=False))
        try:
            return read()
        except Raised as raised:
            if not self.is_exception(raised, "AttributeError"):
                raise
            self.frame = frame
            return MISSING
        finally:
            del self.attempts[depth:]
            for moment in attempt.escapes:
                HEAP.drop(moment)

    def find_attribute(self, owner: Value, name: str, *, plainly: bool = False) -> Value:
        """MISSING if it has none, and an `Either` with MISSING if it may have none."""
        own: Value = MISSING
        if isinstance(owner, (Instance, List, Dict, Set, Record)):
            own = owner.__dict__.get(name, MISSING)
            if own is not MISSING and (type(own) is not Either or MISSING not in own.options):
                return own
        elif isinstance(owner, Unknown):
            return self._unknown_attribute(owner, name)
        elif isinstance(owner, Tensor):
            if owner.attributes and name in owner.attributes:
                return owner.attributes[name]
        elif isinstance(owner, Module):
            return self.module_attribute(owner, name)
        elif isinstance(owner, Class):
            return self._class_attribute(owner, name)
        elif isinstance(owner, Super):
            return self._super_attribute(owner, name)
        elif isinstance(owner, type):
            return self.find_attribute(as_value(owner), name) if issubclass(owner, Instance) else Unknown()
        elif hasattr(owner, "_cls_") and name in vars(owner):  # An enum's member that is an int or a str.
            return vars(owner)[name]
        cls = self.class_of(owner)
        found = MISSING if cls is None else member(cls, name)
        if cls and cls.intercepts and not plainly and type(found) is not Function and name[:2] != "__":
            return self._intercepted(owner, cls, name)
        if found is not MISSING:
            if isinstance(owner, Instance) and is_data(found) and (lost := _overriding(owner)):
                return lost.derived()
            found = self.bind(found, owner, cls)
            return found if own is MISSING else Joiner(own)(present(own), found)
        other = self._absent(owner, cls, name, plainly or own is not MISSING)
        return other if own is MISSING else own if other is MISSING else Joiner(own)(present(own), other)

    def _intercepted(self, owner: Value, cls: Class, name: str) -> Value:
        """A `__getattribute__` is taken to leave methods and the instance's own attributes as they are."""
        found = self._unless_absent(lambda: self.call_special(member(cls, "__getattribute__"), owner, name))
        return self._absent(owner, cls, name, plainly=False) if found is MISSING else found

    def _absent(self, owner: Value, cls: Class | None, name: str, plainly: bool) -> Value:
        if name == "__class__" and cls:
            return cls
        if name == "__doc__":
            return None
        if name == "__dict__" and isinstance(owner, (Instance, Dict)):
            return self.namespace_of(owner)
        if isinstance(owner, Bound):
            own = {"__self__": owner.receiver, "__func__": owner.function}
            return own[name] if name in own else self.find_attribute(owner.function, name)
        if isinstance(owner, Native):
            return owner.name.rpartition(".")[2] if name == "__name__" else self.unknown(f"{owner.name}.{name}")
        if cls is None:
            return self.unknown(f"the attribute {name} of an object whose class is not modelled")
        if isinstance(owner, Instance) and (lost := owner._lost_ or getattr(owner.__dict__, "_lost_", None)):
            return lost.derived()
        if cls.lost:
            return cls.lost.derived()
        fallback = MISSING if plainly else member(cls, "__getattr__")
        if fallback is not MISSING and not (type(fallback) is Native and name.startswith("__")):
            return self.call_special(fallback, owner, name)
        if isinstance(owner, Tensor) and owner.framework is None and (framework := _only_framework_with(name)):
            known = Tensor(owner.shape, owner.dtype, framework, view_of=owner)
            known.origin, known.cause = owner.origin, owner.cause
            return self.find_attribute(known, name)
        if _may_be_unmodelled(owner, cls, name):
            if isinstance(owner, (List, Dict, Set)) and not name.startswith("__"):
                self.forget(owner)
            elif isinstance(owner, Tensor) and name.endswith("_"):
                owner.overwrite()
            return self.unknown(f"{cls.path or cls.name}.{name} is not modelled", kind=_tensor_kind(owner, name))
        return MISSING

    def _unknown_attribute(self, owner: Unknown, name: str) -> Value:
        if type(owner) is Library:
            found = library_member(owner.path, name)
            return self.followed(found) if type(found) is Library and found.path in FOLLOWED else found
        if type(owner) is Either:
            return self.each_option(owner, lambda option: self._option_attribute(option, name))
        if owner.kind in ("int", "float", "str", "bool") and not hasattr(getattr(builtins, owner.kind), name):
            return MISSING
        if self.attempts:
            self.may_raise()
        found = owner.derived(_tensor_kind(owner, name))
        found.harmless |= owner.kind in ("int", "float", "str")
        if (
            owner.kind is None
            and (atom := lone_atom(owner.size))
            and atom.kind == "inferred"
            and name not in _NO_TENSOR
        ):
            found.size = symbol(Atom("inferred", f"{atom.name}.{name}"))  # As `config.width`.
        return found

    def _option_attribute(self, option: Value, name: str) -> Value:
        if option is None and not self.attempts and not name.startswith("__"):
            self.throw(AttributeError, name)
        return self.find_attribute(option, name)

    def _class_attribute(self, cls: Class, name: str) -> Value:
        if name in ("__name__", "__qualname__"):
            return cls.members.get(name, cls.name)
        found = member(cls, name)
        if found is not MISSING:
            return self.bind(found, MISSING, cls)
        own = {"__mro__": cls.mro, "__bases__": cls.bases, "__doc__": None, "__class__": self.class_of(cls)}
        if name in own:
            return own[name]
        if name == "__dict__":
            return Dict(cls.members, cls.lost or (self.unknown("a model's members") if cls.path else None))
        if name == "__module__" and cls.path:
            return cls.path.rpartition(".")[0]
        metaclass = self.class_of(cls)
        if metaclass and (found := member(metaclass, name)) is not MISSING:
            return self.bind(found, cls, metaclass)
        if cls.metaclass and (fallback := member(cls.metaclass, "__getattr__")) is not MISSING:
            return self.call_special(fallback, cls, name)
        if cls.path and not (cls.model and issubclass(cls.model, Instance)):
            return library_member(cls.path, name)
        return cls.lost.derived() if cls.lost else MISSING

    def _super_attribute(self, proxy: Super, name: str) -> Value:
        receiver = proxy.receiver
        on_class = isinstance(receiver, Class) and proxy.after in receiver.mro
        cls = receiver if on_class else self.class_of(receiver)
        if cls is None or proxy.after not in cls.mro:
            return receiver.derived() if isinstance(receiver, Unknown) else self.stranger("super() of another class")
        found = member(cls, name, proxy.after)
        if cls.lost and (found is MISSING or found is row_of("builtins.object", name)):
            return Unknown(cls.lost.cause)
        return MISSING if found is MISSING else self.bind(found, MISSING if on_class else receiver, cls)

    def bind(self, found: Value, instance: Value, cls: Class | None) -> Value:
        """Apply the descriptor protocol. `instance` is MISSING for an access through the class."""
        kind = type(found)
        if kind is Function or kind is Native:
            return (
                found
                if instance is MISSING or (kind is Native and _is_free_function(found))
                else Bound(found, instance)
            )
        if not isinstance(found, Instance):
            return self.each_option(found, lambda one: self.bind(one, instance, cls)) if kind is Either else found
        if kind is Property:
            return found if instance is MISSING else self.invoke(found.fget, (instance,), {})
        if kind is StaticMethod:
            return found.__func__
        if kind is ClassMethod:
            return Bound(found.__func__, cls)
        getter = member(found._cls_ or class_for(kind), "__get__")
        if getter is MISSING:
            return (
                self.invoke(found.fget, (instance,), {})
                if isinstance(found, Property) and instance is not MISSING
                else found
            )
        return self.call_special(getter, found, None if instance is MISSING else instance, cls)

    def namespace_of(self, owner: Instance | Dict) -> Dict:
        """`vars(owner)`, through which its attributes can be changed."""
        if not isinstance(owner.__dict__, Dict):
            view = Dict(owner.__dict__, owner._lost_ if isinstance(owner, Instance) else None)
            if view._lost_ is not None:
                HEAP.note_unsaved(owner)
            view._stamp_ = 0
            object.__setattr__(owner, "__dict__", view)
        return owner.__dict__  # type: ignore[return-value]


def agreed(answers: list[bool | None]) -> bool | None:
    return answers[0] if len(set(answers)) == 1 else None


def present(value: Either) -> Value:
    """What a name that may be unbound is, where it is used."""
    options = tuple(option for option in value.options if option is not MISSING)
    if len(options) == len(value.options):
        return value
    return options[0] if len(options) == 1 else Either(options, value.cause, free=value.free)


@by_class
def _builtin_class(kind: type) -> Class | None:
    return class_named(f"builtins.{_BUILTIN_CLASSES[kind]}") if kind in _BUILTIN_CLASSES else None


def _overriding(instance: Instance) -> Unknown | None:
    """Why the instance may have its own value for an attribute of its class."""
    lost = instance._lost_
    return lost if lost and not lost.harmless else getattr(instance.__dict__, "_lost_", None)


def is_data(found: Value) -> bool:
    """A class's attribute that an instance may well have its own value for."""
    return not isinstance(found, (Function, Native, Property, StaticMethod, ClassMethod))


def _is_free_function(native: Native) -> bool:
    """A library's function, such as `torch.relu`, which does not bind where a class keeps it."""
    if native.binds is None:
        owner = ROWS.get(native.name.rpartition(".")[0])
        native.binds = ROWS.get(native.name) is not native or isinstance(owner, (Class, type))
    return not native.binds


def _only_framework_with(name: str) -> str | None:
    """Which framework a tensor must belong to, to have that attribute."""
    in_torch, in_numpy = (row_of(path, name) is not MISSING for path in ("torch.Tensor", "numpy.ndarray"))
    return None if in_torch == in_numpy or name.endswith("_") else "torch" if in_torch else "numpy"


def _tensor_kind(owner: Value, name: str) -> Value:
    is_tensor = isinstance(owner, Tensor) or (isinstance(owner, Unknown) and owner.kind == "tensor")
    return "tensor" if is_tensor and name not in _NO_TENSOR else None


def _may_be_unmodelled(owner: Value, cls: Class, name: str) -> bool:
    """Whether the real object may have an attribute that the table lacks."""
    if isinstance(owner, (Tensor, DTypeObject)):
        return True
    real = [getattr(builtins, one.name, None) for one in cls.mro if one.path == f"builtins.{one.name}"]
    return any(name in vars(one) for one in real if one is not None)


def _is_a_mark(tensor: Tensor, name: str) -> bool:
    """What libraries leave on a tensor, or give a subclass, to ask for it later with `getattr` or `hasattr`."""
    is_private = tensor.framework == "torch" and name.startswith(("_is_", "_no_")) and name not in _LIKE_MARKS
    return is_private or (name in ARRAY_LIBRARIES and name != "numpy")


def _is_tensor_class(cls: Class) -> bool:
    return (cls.path or "").partition(".")[0] in ARRAY_LIBRARIES


def _is_unrelated(cls: Class, other: Value) -> bool:
    """Whether a class that we know whole is surely no subclass of a library's class that we do not know."""
    if not isinstance(other, Library) or other.path.partition(".")[0] in ("typing", "collections", "numbers", "types"):
        return False
    ours = {(one.path or "").partition(".")[0] for one in cls.mro}
    return other.path.partition(".")[0] not in ours or other.path.partition(".")[0] == "torch"
