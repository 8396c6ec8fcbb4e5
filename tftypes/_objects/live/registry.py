"""Classes and savers that store state of their own. A file can only name what the program has registered."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from tftypes._objects.graph.nodes import UserState
from tftypes._types.errors import BadValueError

Instance = TypeVar("Instance")


class RegisteredClass(NamedTuple):
    name: str
    cls: type
    to_state: Callable[[Any], bytes | UserState] | None
    from_state: Callable[[bytes, Mapping[str, Any]], Any] | None
    dependencies: tuple[str, ...]

    def state_of(self, instance: object) -> UserState | None:
        if self.to_state is None:
            return None
        state = self.to_state(instance)
        if not isinstance(state, bytes | UserState):
            raise BadValueError(f"to_state of {self.name!r} must give bytes or a UserState, not {type(state).__name__}")
        return UserState("", state) if isinstance(state, bytes) else state


class RegisteredSaver(NamedTuple):
    name: str
    predicate: Callable[[Any], bool]
    save: Callable[[Mapping[str, Any]], Mapping[str, Any]]
    restore: Callable[[Mapping[str, Any], Mapping[str, Any]], object]


CLASSES: dict[str, RegisteredClass] = {}
SAVERS: dict[str, RegisteredSaver] = {}


def register_class(
    name: str,
    cls: type[Instance],
    *,
    to_state: Callable[[Instance], bytes | UserState] | None = None,
    from_state: Callable[[bytes, Mapping[str, Any]], Instance] | None = None,
    dependencies: Iterable[str] = (),
) -> None:
    """Have objects of exactly this class restored as that class, and not as plain modules.

    Args:
        name: What files call the class, such as `"mypackage.Tokenizer"`.
        cls: The class.
        to_state: Gives an object's own state. Its children are captured as usual.
        from_state: Makes an object from that state and a mapping of its dependencies. By default it is `cls()`.
            The children are attached afterwards.
        dependencies: The names of the children that `from_state` needs.
    """
    if name in CLASSES or not name:
        raise BadValueError(f"the class name {name!r} is {'already registered' if name else 'empty'}")
    names = (dependencies,) if isinstance(dependencies, str) else tuple(dependencies)
    CLASSES[name] = RegisteredClass(name, cls, to_state, from_state, names)


def register_saver(
    name: str,
    *,
    predicate: Callable[[Any], bool],
    save: Callable[[Mapping[str, Any]], Mapping[str, Any]],
    restore: Callable[[Mapping[str, Any], Mapping[str, Any]], object],
) -> None:
    """Have some objects' tensors stored by functions of your own.

    Args:
        name: What files call the saver.
        predicate: Whether an object is one of this saver's. Of several savers, the latest is asked first.
        save: Takes `{object's key: object}` and gives `{tensor's key: tensor}`. Start each tensor's key with its
            object's, to keep it unique.
        restore: Takes `{object's key: object}` and `{tensor's key: array}`, and puts the values back.
    """
    if name in SAVERS or not name:
        raise BadValueError(f"the saver name {name!r} is {'already registered' if name else 'empty'}")
    SAVERS[name] = RegisteredSaver(name, predicate, save, restore)


def unregister(name: str) -> None:
    """Forget the class or the saver of this name, or both."""
    if not any([CLASSES.pop(name, None), SAVERS.pop(name, None)]):
        raise BadValueError(f"no class or saver is registered as {name!r}")
