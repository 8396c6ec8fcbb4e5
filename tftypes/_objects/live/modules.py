"""The reference `Module` and `Optimizer`, and the plain objects that other nodes are restored as."""

from typing import TYPE_CHECKING, Any

from tftypes._frameworks.base import import_numpy
from tftypes._objects.live.walk import SlotTable, variables_of
from tftypes._objects.values import Variable, constant_of
from tftypes._types.errors import Error


class UnsavedAttributeError(Error, AttributeError):
    """An object lacks an attribute, which its unregistered saver may have set."""


class _Found:
    """A read-only list of variables, which a child of the same name hides: Keras saves one called `variables`."""

    def __init__(self, *, only_trainable: bool) -> None:
        self._only_trainable = only_trainable

    def __get__(self, module: object, owner: type | None = None) -> tuple[Any, ...]:
        if module is None:
            return self  # type: ignore[return-value]
        found = variables_of(module)
        return tuple(each for each in found if not self._only_trainable or getattr(each, "trainable", True))


class Module:
    """The reference module: an object whose attributes are its children. Plain objects are restored as these."""

    variables: _Found = _Found(only_trainable=False)
    """Every variable that can be reached from it, once each, nearest first."""
    trainable_variables: _Found = _Found(only_trainable=True)
    """Those of `variables` that are trainable."""

    def __init__(self, /, **children: Any) -> None:
        vars(self).update(children)

    if TYPE_CHECKING:  # A module may have any attribute.

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: Any) -> None: ...

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with {list(vars(self))}>"


class Optimizer(Module):
    """A module that keeps slot variables. Any object with `get_slot_names` and `get_slot` is captured in this way."""

    __slots__ = ("__slots",)

    def add_slot(self, variable: Any, name: str, slot: Any = None) -> Any:
        """Keep `slot` for the variable, and give it back. By default it is the one already kept, or new zeros."""
        if slot is None:
            slot = Optimizer.get_slot(self, variable, name)
        if slot is None:
            zeros = import_numpy().zeros_like(constant_of(variable).read_value())
            slot = Variable(zeros, name=name, trainable=False)
        self.__table().setdefault(name, {})[id(variable)] = variable, slot  # Holding the variable keeps its id taken.
        return slot

    def get_slot(self, variable: Any, name: str) -> Any:
        """The slot variable, or None."""
        return self.__table().get(name, {}).get(id(variable), (None, None))[1]

    def get_slot_names(self) -> list[str]:
        """The names of its slots, such as `momentum`."""
        return list(self.__table())

    def __table(self) -> SlotTable:
        try:
            return self.__slots
        except AttributeError:  # Made here, so that a subclass need not call our constructor.
            self.__slots: SlotTable = SlotTable()
            return self.__slots

    def __getstate__(self) -> tuple[dict[str, Any], list[tuple[Any, str, Any]]]:
        """A copy's variables have other ids."""
        slots = [(variable, name, slot) for name, kept in self.__table().items() for variable, slot in kept.values()]
        return vars(self), slots

    def __setstate__(self, state: tuple[dict[str, Any], list[tuple[Any, str, Any]]]) -> None:
        vars(self).update(state[0])
        for slot in state[1]:
            Optimizer.add_slot(self, *slot)


class CallableModule(Module):
    """A module with a child called `__call__`. Python looks that name up on the class."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return vars(self)["__call__"](*args, **kwargs)


class Unfilled(Module):
    """Stands for an object whose saver is not registered. It has its children, and explains what else it lacks."""

    __slots__ = ("_unfilled_because",)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return (vars(self).get("__call__") or self.__getattr__("__call__"))(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        reason = object.__getattribute__(self, "_unfilled_because")
        raise UnsavedAttributeError(f"there is no attribute {name!r}; {reason}")


class Resource(Module):
    """Stands for a lookup table or the like, whose state only TensorFlow can hold."""


class Record(tuple[Any, ...]):
    """A restored named tuple. Its class is not made from the file's names, since that takes `eval`."""
