"""The object behind `Tensor[Float32, Shape[B, K]]`, and how annotations print."""

import sys
import typing
from types import GenericAlias, NoneType, UnionType
from typing import Annotated, Any, ForwardRef, Literal, TypeVar, Union, Unpack, get_args, get_origin

from tftypes._types.hooks import hook


# The second base is how torch.compile tells an annotation, which it can then subscript, from an object to trace.
class Subscripted(GenericAlias, typing._Final, _root=True):  # type: ignore[misc, call-arg]
    """One of our types with its parameters. GenericAlias gives it `|`, `get_args`, pickling and substitution."""

    __slots__ = ("_hash",)

    @property
    def __origin__(self) -> Any:
        # beartype has no hook for other libraries' generics and checks only their origin, so it gets an exact one.
        is_beartype = sys._getframe(1).f_globals.get("__name__", "").startswith("beartype.")
        return _exact_class(self) if is_beartype else _origin(self)

    def __getitem__(self, arguments: Any) -> "Subscripted":
        key = key_of(self, arguments)
        if entry := MADE.get(key):
            return entry[0]
        return keep(key, Subscripted(_origin(self), super().__getitem__(arguments).__args__), self, arguments)

    def __instancecheck__(self, value: object) -> bool:
        return bool(hook("fits")(value, self))

    def __eq__(self, other: object) -> bool:
        return _plain(self) == _plain(other) if isinstance(other, Subscripted) else NotImplemented

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        try:
            known: int = _HASH.__get__(self)
        except AttributeError:
            _HASH.__set__(self, known := hash(_plain(self)))
        return known

    def __repr__(self) -> str:
        return written(self)


_HASH = vars(Subscripted)["_hash"]  # An alias passes every attribute on to its origin.
_origin = vars(GenericAlias)["__origin__"].__get__

# `check(x, F32[B, K])` subscripts at each call, which takes ten times as long as the check. The keys are ids, since
# `1 == 1.0 == True` and some parameters cannot be hashed. Each entry holds those objects after its annotation.
MADE: dict[tuple[int, ...], tuple[Subscripted, Any, Any]] = {}
_MAX_MADE = 2048


def key_of(base: Any, parameters: Any) -> tuple[int, ...]:
    """The key of `base[parameters]` in `MADE`."""
    if type(parameters) is not tuple:
        return id(base), id(parameters)
    if len(parameters) == 2:  # The commonest by far, and twice as quick this way.
        return id(base), id(parameters[0]), id(parameters[1])
    return id(base), *map(id, parameters)


def keep(key: tuple[int, ...], made: Subscripted, base: Any, parameters: Any) -> Subscripted:
    """Put an annotation in `MADE`, and give it back."""
    if len(MADE) >= _MAX_MADE:
        MADE.clear()
    MADE[key] = made, base, parameters
    return made


class _Exact(type):
    annotation: Subscripted

    def __instancecheck__(cls, value: object) -> bool:
        return bool(hook("fits")(value, cls.annotation))


def _exact_class(annotation: Subscripted) -> type:
    """A class whose instances are the values that fit the annotation."""
    return _Exact(written(annotation), (), {"annotation": annotation})


def _plain(annotation: Subscripted) -> object:
    return _origin(annotation)._tftypes_plain(annotation.__args__)


def _needs_its_module(cls: type) -> bool:
    """Whether the bare name could be taken for another type: a framework's tensor, or one of `typing`'s."""
    return "_tftypes_module" in vars(cls) or (cls.__module__ == "tftypes" and cls.__name__ in typing.__all__)


def written(annotation: Any) -> str:
    """An annotation as its author would have typed it."""
    if annotation is NoneType:
        return "None"
    if type(annotation) is TypeVar:
        return annotation.__name__
    if isinstance(annotation, type):
        return (
            f"{annotation.__module__}.{annotation.__name__}" if _needs_its_module(annotation) else annotation.__name__
        )
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return " | ".join(map(written, arguments))
    if origin is Unpack:
        return f"*{written(arguments[0])}"
    if origin is Literal:
        return f"Literal[{', '.join(map(repr, arguments))}]"
    if origin is Annotated:
        return f"Annotated[{', '.join(map(written, arguments))}]"
    if origin is not None and hasattr(annotation, "__args__"):
        star = "*" if getattr(annotation, "__unpacked__", False) else ""
        return f"{star}{written(origin)}[{', '.join(map(written, arguments)) or '()'}]"
    if isinstance(annotation, list):
        return f"[{', '.join(map(written, annotation))}]"
    if isinstance(annotation, ForwardRef):
        return repr(annotation.__forward_arg__)
    if annotation is ...:
        return "..."
    return getattr(annotation, "__name__", None) or repr(annotation)
