"""Setting and deleting attributes."""

from tftypes._analysis.interpreter.attributes import Attributes, member
from tftypes._analysis.interpreter.frames import Module
from tftypes._analysis.models.classes import row_of
from tftypes._analysis.values import (
    MISSING,
    Class,
    Dict,
    Either,
    Function,
    Instance,
    List,
    Property,
    Record,
    Set,
    Tensor,
    Unknown,
    Value,
    touch,
)
from tftypes._analysis.values.heap import HEAP, Mutable


class Stores(Attributes):
    def set_attribute(self, owner: Value, name: str, value: Value, *, plainly: bool = False) -> None:
        if isinstance(owner, Instance) and (cls := owner._cls_) and not owner._many_:
            self._set_on_instance(owner, cls, name, value, plainly)
        elif isinstance(owner, Either):
            self.each_option(owner, lambda one: self.set_attribute(one, name, value, plainly=plainly))
        elif isinstance(owner, Unknown):
            if not owner.harmless and isinstance(value, (List, Dict, Set)):
                self.forget_as(value, owner)
        elif isinstance(owner, (Module, Class)):
            touch(owner)
            (owner.names if isinstance(owner, Module) else owner.members)[name] = value
        elif (cls := self.class_of(owner)) is not None:
            if isinstance(owner, Instance) and owner._many_ and name in owner.__dict__:
                value = self.join(owner.__dict__[name], value)
            self._set_on_instance(owner, cls, name, value, plainly)

    def _set_on_instance(self, owner: Value, cls: Class, name: str, value: Value, plainly: bool) -> None:
        hook = MISSING if plainly else member(cls, "__setattr__")
        if hook is not MISSING and hook is not row_of("builtins.object", "__setattr__"):
            self.call_special(hook, owner, name, value)
            return
        found = member(cls, name)
        if found is MISSING and name[:1] != "_" and isinstance(owner, Instance):
            touch(owner)
            owner.__dict__[name] = value
        elif isinstance(found, Property) and (found.fset is not None or type(found.fget) is Function):
            if found.fset is None:
                self.throw(AttributeError, name)
            self.invoke(found.fset, (owner, value), {})
        elif isinstance(found, Instance) and (setter := self.special(found, "__set__")) is not MISSING:
            self.call_special(setter, found, owner, value)
        elif isinstance(owner, Tensor):
            owner.store(name, value)
        elif name == "__class__" and isinstance(owner, Instance):
            if isinstance(value, Class):
                owner._cls_ = value
            else:
                self.forget(owner)
        elif name == "__dict__" and isinstance(value, Dict):
            HEAP.note_unsaved(owner)
            object.__setattr__(owner, "__dict__", value)
        elif isinstance(owner, (Instance, List, Dict, Set, Record)):
            if not (isinstance(owner, Instance) or (isinstance(owner, Dict) and name in owner.__dict__)):
                HEAP.note_unsaved(owner)
            if isinstance(owner, Mutable):
                touch(owner)
            owner.__dict__[name] = value

    def delete_attribute(self, owner: Value, name: str, *, plainly: bool = False) -> None:
        cls = self.class_of(owner)
        hook = MISSING if plainly or cls is None else member(cls, "__delattr__")
        found = MISSING if cls is None else member(cls, name)
        if hook is not MISSING and hook is not row_of("builtins.object", "__delattr__"):
            self.call_special(hook, owner, name)
        elif isinstance(found, Property) and found.fdel is not None:
            self.invoke(found.fdel, (owner,), {})
        elif isinstance(owner, (Instance, Class)):
            touch(owner)
            old = (owner.members if isinstance(owner, Class) else owner.__dict__).pop(name, MISSING)
            if old is MISSING and self.attempts and not self.has_attribute(owner, name):
                self.throw(AttributeError, name)
