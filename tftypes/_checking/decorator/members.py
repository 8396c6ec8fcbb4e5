"""Adding a method to a user's class, beside those that it inherits."""

import inspect
from typing import Any

from tftypes._types.compilers import run_while_compiling


def add_method(cls: type, method: Any, name: str = "") -> None:
    """Make the function a member that messages and tracebacks take for the class's own."""
    method.__name__ = name or method.__name__
    method.__qualname__ = f"{cls.__qualname__}.{method.__name__}"
    setattr(cls, method.__name__, classmethod(method) if method.__name__ == "__init_subclass__" else method)


def next_in_line(cls: type, receiver: Any, name: str) -> Any:
    """`super().name` or None, also where a decorator has since replaced the class by a copy, as `slots=True` does."""
    lineage = (receiver if isinstance(receiver, type) else type(receiver)).__mro__
    place, is_inherited = _place_in_line(cls, lineage[0], name)
    # torch.compile cannot ask a `super` whether it has an attribute.
    return getattr(super(lineage[place], receiver), name) if is_inherited else None


@run_while_compiling
def _place_in_line(cls: type, actual: type, name: str) -> tuple[int, bool]:
    """Where the class or its copy is among the bases, and whether a later one has the member."""
    lineage = actual.__mro__
    if cls not in lineage:
        ours = inspect.unwrap(vars(cls)[name])
        cls = next(base for base in lineage if name in vars(base) and inspect.unwrap(vars(base)[name]) is ours)
    place = lineage.index(cls)
    later = lineage[place + 1 : -1 if name == "__init__" else None]  # That of `object` takes no arguments.
    return place, any(name in vars(base) for base in later)
