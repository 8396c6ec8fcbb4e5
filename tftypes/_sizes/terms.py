"""What a shape can say about its axes. A shape is a tuple of terms; `str` of a term is its annotation syntax."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from tftypes._sizes.operations import OPERATIONS


@dataclass(frozen=True, slots=True)
class Named:
    """A type variable or a label: one size wherever its key appears."""

    name: str
    key: str
    value: int | None = None  # A label's fixed size.

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Computed:
    """An axis whose size follows from two others."""

    operation: str  # Its name in `OPERATIONS`.
    left: "Axis"
    right: "Axis"

    @property
    def has_dynamic(self) -> bool:
        """Whether an operand is `Dynamic`, so that two uses of the term need not be equal."""
        return any(one is None or (isinstance(one, Computed) and one.has_dynamic) for one in (self.left, self.right))

    def __str__(self) -> str:
        return term_text(self)


@dataclass(frozen=True, slots=True)
class Broadcastable:
    """That axis, or size 1."""

    axis: "Axis"

    def __str__(self) -> str:
        return term_text(self)


@dataclass(frozen=True, slots=True)
class OneOf:
    """One of several fixed sizes."""

    sizes: tuple[int, ...]

    def __str__(self) -> str:
        return f"Literal[{', '.join(map(str, self.sizes))}]"


@dataclass(frozen=True, slots=True)
class AllOf:
    """An axis that is each of these at once, as merging two specs can give."""

    axes: tuple["Axis", ...]

    def __str__(self) -> str:
        return term_text(self)


@dataclass(frozen=True, slots=True)
class Variadic:
    """Any number of axes: with a key, the same ones wherever it appears. A shape has at most one."""

    name: str = "AnyAxes"
    key: str | None = None

    def __str__(self) -> str:
        return f"*{self.name}"


@dataclass(frozen=True, slots=True)
class BroadcastShape:
    """Any shape that broadcasts to the target. It is the only term of its shape."""

    target: "Terms"

    def __str__(self) -> str:
        return term_text(self)


@dataclass(frozen=True, slots=True)
class EitherShape:
    """A union of shapes. It is the only term of its shape."""

    options: tuple["Terms", ...]

    def __str__(self) -> str:
        return term_text(self)


Axis: TypeAlias = int | Named | Computed | Broadcastable | OneOf | AllOf | None  # None is any size.
Term: TypeAlias = Axis | Variadic | BroadcastShape | EitherShape
Terms: TypeAlias = tuple[Term, ...]

ANY_SHAPE: Terms = (Variadic(),)


def term_text(term: Term, as_source: bool = False) -> str:
    """One term in annotation syntax. Source needs `Literal[3]` where a message says 3."""
    if isinstance(term, Computed):
        return f"{term.operation}[{term_text(term.left, as_source)}, {term_text(term.right, as_source)}]"
    if isinstance(term, Broadcastable):
        return f"Broadcast[{term_text(term.axis, as_source)}]"
    if isinstance(term, BroadcastShape):
        return f"BroadcastsTo[{shape_annotation(term.target, as_source)}]"
    if isinstance(term, EitherShape):
        return " | ".join([shape_annotation(option, as_source) for option in term.options])
    if isinstance(term, AllOf) and as_source:  # An annotation can say only one thing of an axis.
        size = fixed_size(term)
        return term_text(term.axes[0] if size is None else size, as_source)
    if isinstance(term, AllOf):
        return " & ".join(map(term_text, term.axes))
    return "Dynamic" if term is None else f"Literal[{term}]" if as_source and isinstance(term, int) else str(term)


def shape_annotation(terms: Terms, as_source: bool = False) -> str:
    """A whole shape in annotation syntax: `Shape[B, Dynamic, 3]`."""
    if len(terms) == 1 and isinstance(terms[0], BroadcastShape | EitherShape):
        return term_text(terms[0], as_source)
    return f"Shape[{', '.join([term_text(term, as_source) for term in terms]) or '()'}]"


def is_closed(terms: Terms) -> bool:
    """Whether each term is one axis."""
    return not any(isinstance(term, Variadic | BroadcastShape | EitherShape) for term in terms)


def options_of(terms: Terms) -> tuple[Terms, ...]:
    """The shapes in a union, or the shape alone."""
    return terms[0].options if terms and isinstance(terms[0], EitherShape) else (terms,)


def split_at_variadic(terms: Terms) -> tuple[Terms, Variadic | None, Terms]:
    """The axes before the variadic, the variadic, and the axes after it. With no variadic, all come before."""
    for position, term in enumerate(terms):
        if isinstance(term, Variadic):
            return terms[:position], term, terms[position + 1 :]
    return terms, None, ()


def all_terms(terms: Terms) -> Iterator[Term]:
    """The terms and every term inside them, the outer before the inner."""
    for term in terms:
        yield term
        if isinstance(term, Computed):
            yield from all_terms((term.left, term.right))
        elif isinstance(term, Broadcastable):
            yield from all_terms((term.axis,))
        elif isinstance(term, AllOf):
            yield from all_terms(term.axes)
        elif isinstance(term, BroadcastShape):
            yield from all_terms(term.target)
        elif isinstance(term, EitherShape):
            for option in term.options:
                yield from all_terms(option)


def variables_in(terms: Terms) -> list[Named | Variadic]:
    """Every occurrence of a named axis or a named variadic, however deep."""
    return [term for term in all_terms(terms) if isinstance(term, (Named, Variadic)) and term.key is not None]


def compute(operation: str, left: Any, right: Any) -> Any:
    """The result of an operation on two sizes, or None for a division that is not exact."""
    return OPERATIONS[operation].on_numbers(left, right)


def fixed_size(term: Term) -> int | None:
    """The size that a term has whatever its variables are, if there is one."""
    if isinstance(term, int):
        return term
    if isinstance(term, Named):
        return term.value
    if isinstance(term, AllOf):
        return next((size for size in map(fixed_size, term.axes) if size is not None), None)
    if isinstance(term, Computed):
        left, right = fixed_size(term.left), fixed_size(term.right)
        return None if left is None or right is None else compute(term.operation, left, right)
    return None
