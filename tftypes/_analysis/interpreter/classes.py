"""Making classes, and making their instances."""

from collections.abc import Sequence
from functools import cache

from tftypes._analysis.interpreter.attributes import member
from tftypes._analysis.interpreter.calls import Calls
from tftypes._analysis.interpreter.failures import is_layer
from tftypes._analysis.interpreter.frames import Super
from tftypes._analysis.models.classes import as_value, class_named, row_of
from tftypes._analysis.models.table import OBJECT
from tftypes._analysis.values import (
    MISSING,
    Class,
    ClassMethod,
    Dict,
    Function,
    Instance,
    Library,
    List,
    Native,
    Record,
    Set,
    StaticMethod,
    Unknown,
    Value,
    record,
)

_IMPLICITLY = {"__new__": StaticMethod, "__init_subclass__": ClassMethod, "__class_getitem__": ClassMethod}


class Classes(Calls):
    def new_class(self, name: str, bases: Sequence[Value], members: dict[str, Value]) -> Value:
        return self.define_class(name, bases, members, {})

    def define_class(
        self, name: str, bases: Sequence[Value], members: dict[str, Value], keywords: dict[str, Value]
    ) -> Value:
        known, lost = self._ancestors(bases)
        asked = as_value(keywords.pop("metaclass", None))
        metaclass = asked if isinstance(asked, Class) else next((one.metaclass for one in known if one.metaclass), None)
        if isinstance(asked, Unknown) and not isinstance(asked, Library):
            lost = lost or asked
        if metaclass and any(one.path is None and "__new__" in one.members for one in metaclass.mro):
            given = (name, (*known, *[lost] * bool(lost)), Dict(members))
            made = self.invoke(self.attribute(metaclass, "__new__"), (metaclass, *given), keywords)
        else:
            made = self.build_class(metaclass, name, (*known, *[lost] * bool(lost)), members, keywords)
        if metaclass and isinstance(made, Class) and type(setup := member(metaclass, "__init__")) is Function:
            self.invoke(setup, (made, name, tuple(known), Dict(members)), keywords)
        return made

    def build_class(
        self, metaclass: Class | None, name: str, bases: Sequence[Value], members: dict[str, Value], keywords: Value
    ) -> Value:
        """`type.__new__`."""
        known, lost = self._ancestors(bases)
        if lost and "forward" in members and self.frame.module.source.has(b"torch"):
            # Such as a LightningModule, where that is not installed.
            layer = class_named("torch.nn.Module")
            known += [layer] if layer and not any(layer in one.mro for one in known) else []
        for special, wrapper in _IMPLICITLY.items():
            if type(members.get(special)) is Function:
                members[special] = wrapper(members[special])
        cls = Class(name, tuple(known) or (OBJECT,), members, model=_model_for(known))
        cls.lost = cls.lost or (
            lost and Unknown(lost.cause if lost.cause.place else lost.cause._replace(place=self.place))
        )
        if metaclass is not class_named("builtins.type"):
            cls.metaclass = metaclass or cls.metaclass
        cell = members.pop("__classcell__", None)
        if cell is not None:
            cell.names["__class__"] = cls
        for key, value in list(members.items()):
            if isinstance(value, Instance) and type(value) is not Function:
                hook = self.special(value, "__set_name__")
                if hook is not MISSING and not isinstance(hook, Unknown):
                    self.call_special(hook, value, cls, key)
        if member(cls, "__init_subclass__", cls) is not row_of("builtins.object", "__init_subclass__"):
            self.invoke(self.attribute(Super(cls, cls), "__init_subclass__"), (), keywords)
        finisher = member(cls, "__finish_class__", cls)
        made = cls if finisher is MISSING else self.invoke(finisher, (cls,), {})
        if cell is not None:
            cell.names["__class__"] = made
        return made

    def _ancestors(self, bases: Sequence[Value]) -> tuple[list[Class], Unknown | None]:
        known: list[Class] = []
        lost = None
        for base in map(as_value, bases):
            entries = MISSING if isinstance(base, (Class, Unknown)) else self.attribute(base, "__mro_entries__", None)
            found = base if entries is MISSING or entries is None else self.invoke(entries, (tuple(bases),), {})
            for one in map(as_value, found if isinstance(found, tuple) else (found,)):
                if isinstance(one, Class):
                    known += [one] * (one not in known)
                elif lost is None:
                    lost = one if isinstance(one, Unknown) else self.stranger("a base that is no class")
        return known, lost

    def instantiate(self, cls: Class, arguments: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
        if cls.make is not None:
            return self.call_native(_maker(cls), arguments, keywords)
        new = member(cls, "__new__")
        if new is MISSING or new is row_of("builtins.object", "__new__"):
            made = self.allocate(cls, arguments, keywords)
        else:
            made = self.invoke(self.bind(new, MISSING, cls), (cls, *arguments), keywords)
        made_class = self.class_of(made)
        if made_class is None or cls not in made_class.mro or isinstance(made, Unknown):
            return made
        setup = member(made_class, "__init__")
        if type(setup) is Function:
            self.invoke(setup, (made, *arguments), keywords)
        elif setup is not MISSING and setup is not row_of("builtins.object", "__init__"):
            self.invoke(self.bind(setup, made, made_class), arguments, keywords)
        elif cls.lost:
            self.call_unknown(cls.lost, arguments, keywords)
        if is_layer(made):
            self.note_progress()
            self.trail = hash((self.trail, self.steps))
        return made

    def allocate(self, cls: Class, arguments: tuple[Value, ...] = (), keywords: Value = None) -> Value:
        """`object.__new__`."""
        model = cls.model or _model_for([cls]) or Instance
        if model is Record:
            return record(cls, self.iterate(arguments[0]) if arguments else ())
        if model in (List, Dict, Set):
            container = model()
            if cls.path not in ("builtins.list", "builtins.dict", "builtins.set"):
                container._cls_ = cls
            return container
        if cls.model is None and (inherited := next((one for one in cls.mro if one.make is not None), None)):
            blank = self.stranger(f"an instance of a subclass of {inherited.path}")
            return self.call_unknown(blank, arguments, keywords or {})
        made = Instance.__new__(model)
        object.__setattr__(made, "_cls_", cls)
        return made


@cache
def _maker(cls: Class) -> Value:
    assert cls.make is not None
    return Native(cls.make, cls.path or cls.name)


def _model_for(bases: Sequence[Class]) -> type | None:
    models = [one.model for base in bases for one in base.mro if one.model not in (None, Instance)]
    return _combined(tuple(dict.fromkeys(models))) if models else None


@cache
def _combined(models: tuple[type, ...]) -> type:
    """One Python class for an instance of several models."""
    containers = [model for model in models if not issubclass(model, Instance)]
    leaves = [model for model in models if not any(other is not model and issubclass(other, model) for other in models)]
    if containers or len(leaves) == 1:
        return (containers or leaves)[0]
    try:
        return type(leaves[0].__name__, tuple(leaves), {})
    except TypeError:  # Their layouts conflict.
        return leaves[0]
