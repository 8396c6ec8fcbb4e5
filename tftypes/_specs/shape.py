"""`TensorShape`: what is known of a tensor's axes."""

from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from tftypes._specs.parse_tensor import parse_shape, parse_term
from tftypes._specs.terms import (
    ANY_SHAPE,
    BroadcastShape,
    EitherShape,
    Term,
    Terms,
    Variadic,
    fixed_size,
    term_text,
)
from tftypes._specs.trees import Context
from tftypes._types.machinery import role_of


class TensorShape:
    """An immutable shape. `None` is an unknown size, or for the whole an unknown rank."""

    __module__ = "tftypes"
    __slots__ = ("_terms",)
    _terms: Terms

    def __init__(self, dims: Iterable[Any] | None) -> None:
        object.__setattr__(self, "_terms", _terms_of(dims))

    @property
    def rank(self) -> int | None:
        """The number of axes, or None if it is unknown."""
        is_open = any(isinstance(term, Variadic | BroadcastShape | EitherShape) for term in self._terms)
        return None if is_open else len(self._terms)

    def as_list(self) -> list[int | None]:
        """The sizes, with None for each that is not fixed."""
        if self.rank is None:
            raise ValueError("a shape of unknown rank has no list of sizes")
        return [fixed_size(term) for term in self._terms]

    def __len__(self) -> int:
        return len(self.as_list())

    def __iter__(self) -> Iterator[int | None]:
        return iter(self.as_list())

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a TensorShape cannot be changed")

    def __eq__(self, other: object) -> bool:
        return self._terms == other._terms if isinstance(other, TensorShape) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._terms)

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorShape, (self._terms,)

    def __repr__(self) -> str:
        axes = ", ".join("None" if term is None else term_text(term) for term in self._terms)
        return "TensorShape(None)" if self._terms == ANY_SHAPE else f"TensorShape([{axes}])"


def _terms_of(dims: Any) -> Terms:
    if isinstance(dims, TensorShape):
        return dims._terms
    if dims is None or getattr(dims, "rank", 0) is None:
        return ANY_SHAPE
    if role_of(getattr(dims, "__origin__", dims)):
        return parse_shape(Context().tree(dims))
    return tuple(dim if isinstance(dim, Term) else parse_term(Context().spliced(dim)[0]) for dim in dims)
