"""Instances, classes and what can be called."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from tftypes._analysis.shapes import Unsure
from tftypes._analysis.values.heap import HEAP, Join, Mutable, Value, touch
from tftypes._analysis.values.unknown import DIVERGED, Unknown

MISSING: Any = type("Missing", (), {"__repr__": lambda self: "MISSING"})()
_set = object.__setattr__


class _Lacking(Unsure, AttributeError):
    """A model reads an attribute that its constructor never set."""


class Instance(Mutable):
    """An object of the checked code, whose `__dict__` holds its attributes.

    A model of a library's class is an ordinary subclass of this. Its methods, properties and class attributes are
    what the checked code sees, and an instance of a user's subclass is an instance of the model too.
    """

    __slots__ = ("__dict__", "_cls_", "_lost_", "_many_", "_stamp_")
    _many_: bool  # It stands for several objects, so a change to it may be to any one of them.
    _cls_: "Class | None"  # None for the model's own class.
    _lost_: Unknown | None  # If set, it may have any other attribute, with this value.
    # A framework's layer class names the method that users write, and has `_layers_` and `_weights_`.
    _forward_: ClassVar[str | None] = None
    _framework_: ClassVar[str | None] = None

    def __new__(cls, *arguments: Value, **keywords: Value) -> Any:
        self = object.__new__(cls)
        _set_class(self, None)
        _set_lost(self, None)
        _set_many(self, False)
        _set_stamp(self, HEAP.now)
        return self

    def __setattr__(self, name: str, value: Value) -> None:
        if name != "_stamp_" and self._stamp_ < HEAP.now:
            touch(self)
        _set(self, name, value)

    def __getattr__(self, name: str) -> Value:
        if name.startswith("__"):
            raise AttributeError(name)
        if self._lost_ is None:
            raise _Lacking(f"an object without its attribute {name}")
        return self._lost_

    def _layers_(self) -> Iterable[Value]:
        """For a layer, pairs of a path and a layer: itself under "", and all that are inside it."""
        raise Unsure

    def _weights_(self) -> Iterable[Value]:
        """For a layer, its tensors and those of the layers inside it."""
        raise Unsure

    def _save_(self) -> Any:
        return self.__dict__.copy(), self._lost_, self._cls_, self._many_

    def _restore_(self, state: Any) -> None:
        self.__dict__.clear()
        self.__dict__.update(state[0])
        _set(self, "_lost_", state[1])
        _set(self, "_cls_", state[2])
        _set(self, "_many_", state[3])

    def _merge_(self, state: Any, join: Join) -> bool:
        changed = merge_names(self.__dict__, state[0], join)
        _set(self, "_many_", self._many_ or state[3])
        if self._lost_ is None and (state[1] is not None or state[2] is not self._cls_):
            _set(self, "_lost_", state[1] or Unknown(DIVERGED))
            return True
        return changed


# Setting a slot directly takes half the time.
_set_class, _set_lost, _set_many, _set_stamp = (vars(Instance)[name].__set__ for name in Instance.__slots__[1:])


def merge_names(ours: dict[str, Value], theirs: dict[str, Value], join: Join) -> bool:
    """A name that only one side has is joined with MISSING."""
    changed = False
    for name in ours.keys() - theirs.keys() if ours.keys() != theirs.keys() else ():
        old = ours[name]
        ours[name] = join(old, MISSING)
        changed |= ours[name] is not old
    for name, other in theirs.items():
        old = ours.get(name, MISSING)
        if old is not other:
            ours[name] = join(old, other)
            changed |= ours[name] is not old
    return changed


class Class(Mutable):
    """A class of the checked code, or of a modelled library.

    Attributes:
        members: Its own namespace.
        mro: Itself and its known ancestors.
        path: For a library's class, its dotted name. Members that it lacks are looked for in the table, under that.
        model: The Python type of its instances: `Instance`, a model, or `List`, `Dict`, `Set` or `Record`.
        make: For a library's class whose instances are no `Instance`, what calling it does.
        intercepts: It has a `__getattribute__` of its own.
        lost: If set, it has an unknown base or was changed out of sight, so it may have any other member.
    """

    __slots__ = (
        "_stamp_",
        "bases",
        "intercepts",
        "lost",
        "make",
        "members",
        "metaclass",
        "model",
        "mro",
        "name",
        "path",
        "rows",
    )

    def __init__(
        self,
        name: str,
        bases: "tuple[Class, ...]",
        members: dict[str, Value],
        *,
        path: str | None = None,
        model: type | None = None,
        make: Callable[..., Value] | None = None,
    ) -> None:
        self._stamp_ = HEAP.now
        self.name, self.bases, self.members = name, bases, members
        self.path, self.model, self.make = path, model, make
        self.rows: dict[str, Value] = {}  # What has been looked for in the table.
        self.mro: tuple[Class, ...] = (self, *_linearised(bases))
        self.lost: Unknown | None = next((base.lost for base in bases if base.lost), None)
        self.intercepts: bool = "__getattribute__" in members or any(base.intercepts for base in bases)
        self.metaclass: Class | None = next((base.metaclass for base in bases if base.metaclass), None)

    def _save_(self) -> Any:
        return self.members.copy(), self.lost

    def _restore_(self, state: Any) -> None:
        self.members, self.lost = state[0].copy(), state[1]

    def _merge_(self, state: Any, join: Join) -> bool:
        self.lost = self.lost or state[1]
        return merge_names(self.members, state[0], join)

    def __repr__(self) -> str:
        return f"<class {self.path or self.name}>"


def _linearised(bases: tuple[Class, ...]) -> tuple[Class, ...]:
    """Python's order of ancestors. Where it has none, as models may cause, the first candidate wins."""
    if len(bases) < 2:
        return bases[0].mro if bases else ()
    lines, order = [*[list(base.mro) for base in bases], list(bases)], []
    while lines:
        head = next((line[0] for line in lines if not any(line[0] in other[1:] for other in lines)), lines[0][0])
        order.append(head)
        lines = [rest for line in lines if (rest := [one for one in line if one is not head])]
    return tuple(order)


class Parameter:
    """One parameter of a function. `kind` is the name that `inspect.Parameter` gives it, such as `KEYWORD_ONLY`."""

    __slots__ = ("default", "kind", "name")

    def __init__(self, name: str, kind: str, default: Value = MISSING) -> None:
        self.name, self.kind, self.default = name, kind, default


class Function(Instance):
    """A `def` or a lambda. Its `__dict__` holds `__name__` and the like, and whatever the code stores on it."""

    __slots__ = ("_code_", "_defaults_", "_scope_")
    _code_: Any
    _defaults_: dict[str, Value]
    _scope_: Any


class Native:
    """A modelled function: a row of the table, or a method of a model. It binds to an instance as a `def` does."""

    __slots__ = ("binds", "function", "name")

    def __init__(self, function: Callable[..., Value], name: str = "") -> None:
        self.function = function
        self.name = name or function.__name__
        self.binds: bool | None = None  # Worked out when it is first found on a class.

    def __repr__(self) -> str:
        return f"<modelled {self.name}>"


class Bound:
    __slots__ = ("function", "receiver")

    def __init__(self, function: Value, receiver: Value) -> None:
        self.function, self.receiver = function, receiver


class Property(Instance):
    def __init__(self, fget: Value = None, fset: Value = None, fdel: Value = None, doc: Value = None) -> None:
        self.fget, self.fset, self.fdel = fget, fset, fdel

    def getter(self, function: Value) -> "Property":
        return Property(function, self.fset, self.fdel)

    def setter(self, function: Value) -> "Property":
        return Property(self.fget, function, self.fdel)

    def deleter(self, function: Value) -> "Property":
        return Property(self.fget, self.fset, function)


class StaticMethod(Instance):
    def __init__(self, function: Value) -> None:
        self.__func__ = function


class ClassMethod(Instance):
    def __init__(self, function: Value) -> None:
        self.__func__ = function


class Library(Unknown):
    """A module of a framework or of the standard library, or a name in one that the table lacks."""

    __slots__ = ("path",)
    path: str


class Written(str):
    """The text of an annotation in a class's body, with what it takes to evaluate it when somebody asks."""

    node: Any
    scope: Any
    module: Any


class Raised(Exception):
    """An exception of the checked code, on its way up."""

    def __init__(self, value: Value) -> None:
        self.value = value
