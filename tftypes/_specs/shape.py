"""`TensorShape`: what is known of a tensor's axes."""

import math
from collections.abc import Iterable, Iterator, Mapping, Set
from operator import index
from typing import Any, TypeAlias, overload

from tftypes._frameworks import is_size
from tftypes._frameworks.base import known_sizes, loaded
from tftypes._sizes.axis_algebra import are_satisfiable
from tftypes._sizes.shape_algebra import common_shape, either, is_subshape, merge_shapes, outline
from tftypes._sizes.terms import ANY_SHAPE, BroadcastShape, Term, Terms, Variadic, fixed_size, options_of, term_text
from tftypes._specs.pickling import from_plain, to_plain
from tftypes._types.errors import AnnotationError, ConversionError, MismatchError
from tftypes._types.machinery import role_of

ShapeLike: TypeAlias = "Iterable[Any] | type[Any] | None"


class TensorShape:
    """An immutable shape, with TensorFlow's method names.

    Args:
        dims: Any framework's shape, a `Shape[...]` annotation, `None` for an unknown rank, or a sequence whose entries
            are sizes, `None` for an unknown size, or anything that `Shape[...]` takes.

    Raises:
        ConversionError: `dims` is none of these.
    """

    __module__ = "tftypes"
    __slots__ = ("_terms",)

    def __init__(self, dims: ShapeLike) -> None:
        self._terms = terms_of(dims)

    @property
    def rank(self) -> int | None:
        """The number of axes, or None if it is unknown."""
        axes = outline(self._terms)
        return None if axes == ANY_SHAPE else len(axes)

    @property
    def ndims(self) -> int | None:
        """The same as `rank`."""
        return self.rank

    def as_list(self) -> list[int | None]:
        """The sizes, with None for each that is not fixed. An unknown rank raises `ConversionError`."""
        axes = outline(self._terms)
        if axes == ANY_SHAPE:
            raise ConversionError(f"{self!r} has an unknown rank, and so no list of sizes")
        return [fixed_size(axis) for axis in axes]

    def is_fully_defined(self) -> bool:
        """Whether the rank and every size are known."""
        return self.num_elements() is not None

    def num_elements(self) -> int | None:
        """The product of the sizes, or None unless the shape is fully defined."""
        sizes: list[Any] = [fixed_size(axis) for axis in outline(self._terms)]
        return None if None in sizes else math.prod(sizes)

    def is_compatible_with(self, other: ShapeLike) -> bool:
        """Whether some tensor could have both shapes."""
        return merge_shapes(self._terms, terms_of(other)) is not None

    def is_subtype_of(self, other: ShapeLike) -> bool:
        """Whether this shape says all that the other does, the names of its axes included."""
        return is_subshape(self._terms, terms_of(other))

    def merge_with(self, other: ShapeLike) -> "TensorShape":
        """The shape that says all that both do. Incompatible shapes raise `MismatchError`."""
        merged = merge_shapes(self._terms, terms_of(other))
        if merged is None:
            raise MismatchError(f"the shapes {self} and {TensorShape(other)} are not compatible")
        return shape_from_terms(merged)

    def most_specific_common_supertype(self, others: Iterable[ShapeLike]) -> "TensorShape":
        """The shape that says only what this one and all the others do."""
        shapes = [others] if isinstance(others, _shape_classes()) else list(others)
        if any(shape is others or isinstance(shape, int) for shape in shapes):
            raise ConversionError("most_specific_common_supertype takes a list of shapes: put one shape in brackets")
        return shape_from_terms(common_shape([self._terms, *map(terms_of, shapes)]))

    def most_specific_compatible_shape(self, other: ShapeLike) -> "TensorShape":
        """`most_specific_common_supertype` for one other shape."""
        return self.most_specific_common_supertype([other])

    def concatenate(self, other: ShapeLike) -> "TensorShape":
        """This shape's axes and then the other's. If either is wholly unknown, so is the result."""
        pairs = [(a, b) for a in options_of(self._terms) for b in options_of(terms_of(other))]
        for a, b in pairs:
            is_whole = any(isinstance(term, BroadcastShape) for term in a + b)
            if is_whole or ANY_SHAPE in (a, b) or sum(isinstance(term, Variadic) for term in a + b) > 1:
                return TensorShape(None)
        return shape_from_terms(either([a + b for a, b in pairs]))

    def with_rank(self, rank: int) -> "TensorShape":
        """This shape with that rank. A shape that cannot have it raises `MismatchError`."""
        return self.merge_with([None] * _size(rank))

    def with_rank_at_least(self, rank: int) -> "TensorShape":
        """This shape as it is. One that must have fewer axes raises `MismatchError`."""
        if not self.is_compatible_with([*[None] * _size(rank), ...]):
            raise MismatchError(f"the shape {self} must have a rank of at least {rank}")
        return self

    def with_rank_at_most(self, rank: int) -> "TensorShape":
        """This shape as it is. One that must have more axes raises `MismatchError`."""
        if not any(self.is_compatible_with([None] * fewer) for fewer in range(_size(rank) + 1)):
            raise MismatchError(f"the shape {self} must have a rank of at most {rank}")
        return self

    def assert_has_rank(self, rank: int) -> None:
        """Raise `MismatchError` unless the shape can have that rank."""
        self.with_rank(rank)

    def assert_same_rank(self, other: ShapeLike) -> None:
        """Raise `MismatchError` if both ranks are known and they differ."""
        shape = TensorShape(other)
        if self and shape and self.rank != shape.rank:
            raise MismatchError(f"the shapes {self} and {shape} must have the same rank")

    def assert_is_fully_defined(self) -> None:
        """Raise `MismatchError` unless the rank and every size are known."""
        if not self.is_fully_defined():
            raise MismatchError(f"the shape {self} is not fully defined")

    def assert_is_compatible_with(self, other: ShapeLike) -> None:
        """Raise `MismatchError` unless the shapes are compatible."""
        self.merge_with(other)

    @overload
    def __getitem__(self, key: int, /) -> int | None: ...
    @overload
    def __getitem__(self, key: slice, /) -> "TensorShape": ...
    def __getitem__(self, key: int | slice, /) -> "int | TensorShape | None":
        axes = outline(self._terms)
        if isinstance(key, slice):
            return shape_from_terms(axes if axes == ANY_SHAPE else axes[key])
        if axes != ANY_SHAPE:
            return fixed_size(axes[key])
        listed = self._terms[: key + 1] if key >= 0 else self._terms[key:]
        return None if outline(listed) == ANY_SHAPE else fixed_size(self._terms[key])

    def __add__(self, other: ShapeLike) -> "TensorShape":
        return self.concatenate(other)

    def __radd__(self, other: ShapeLike) -> "TensorShape":
        return TensorShape(other).concatenate(self)

    def __len__(self) -> int:
        return len(self.as_list())

    def __iter__(self) -> Iterator[int | None]:
        return iter(self.as_list())

    def __bool__(self) -> bool:
        return self.rank is not None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, (tuple, list, _shape_classes())):
            return NotImplemented
        try:
            return self._terms == terms_of(other)
        except ConversionError:
            return False

    def __hash__(self) -> int:
        return hash(self._terms)

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorShape, (None,), {"terms": to_plain(self._terms)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._terms = from_plain(state["terms"])

    def __str__(self) -> str:
        if self._terms == ANY_SHAPE:
            return "<unknown>"
        return f"({self._axes_text()}{',' * (len(self._terms) == 1)})"

    def __repr__(self) -> str:
        return "TensorShape(None)" if self._terms == ANY_SHAPE else f"TensorShape([{self._axes_text()}])"

    def _axes_text(self) -> str:
        return ", ".join("None" if term is None else term_text(term) for term in self._terms)


def _shape_classes() -> tuple[Any, ...]:
    return TensorShape, loaded("tensorflow", "TensorShape")


def shape_from_terms(terms: Terms) -> TensorShape:
    """The shape of terms that are known to be valid."""
    shape = object.__new__(TensorShape)
    shape._terms = terms
    return shape


def terms_of(dims: Any) -> Terms:
    """The terms of whatever `TensorShape` takes."""
    if type(dims) is tuple or type(dims) is list:
        for dim in dims:
            if dim is not None and (type(dim) is not int or dim < 0):
                return _listed_terms(dims)
        return tuple(dims)
    if isinstance(dims, TensorShape):
        return dims._terms
    if dims is None or getattr(dims, "rank", 0) is None:
        return ANY_SHAPE
    if role_of(dims) or hasattr(dims, "__args__") or hasattr(dims, "__value__"):
        return _parsed(dims, is_whole=True)
    if is_size(dims):  # As in TensorFlow and numpy.
        return _listed_terms([dims])
    if isinstance(dims, str | bytes | Mapping | Set) or not isinstance(dims, Iterable):
        raise ConversionError(f"a shape is a sequence of sizes, or None, not an object of type {type(dims).__name__}")
    return _listed_terms(dims)


def _listed_terms(dims: Iterable[Any]) -> Terms:
    terms = tuple(term for dim in dims for term in _terms_of_entry(dim))
    if sum(isinstance(term, Variadic) for term in terms) > 1:
        raise ConversionError("a shape can have only one starred axis")
    axes: Any = [term for term in terms if outline((term,)) != ANY_SHAPE]
    if not are_satisfiable(axes):
        raise ConversionError(f"no tensor can have the shape {shape_from_terms(terms)}")
    return terms


def _terms_of_entry(dim: Any) -> Terms:
    if is_size(dim):
        size = known_sizes((dim,)) or (None,)
        return (None if size[0] is None else _size(size[0]),)
    if isinstance(dim, Term) and not isinstance(dim, bool):
        return (dim,)
    if isinstance(dim, str | bytes | float | bool):
        raise ConversionError(f"{dim!r} is not an axis: use a size, None, a TypeVar or a subclass of Dimension")
    if hasattr(type(dim), "__index__"):  # A scalar tensor, or TensorFlow's Dimension.
        try:
            return (None if getattr(dim, "value", 0) is None else _size(index(dim)),)
        except TypeError as error:
            raise ConversionError(f"this {type(dim).__name__} is not a size: {error}") from None
    return _parsed(dim, is_whole=False)


def _size(size: int) -> int:
    if size < 0:
        raise ConversionError(f"{size} is not a size: write None for an axis of any size")
    return size


def _parsed(annotation: Any, is_whole: bool) -> Terms:
    from tftypes._specs.parse_tensor import parse_shape, parse_term
    from tftypes._specs.trees import Context

    try:
        if is_whole:
            return parse_shape(Context().tree(annotation))
        return tuple(map(parse_term, Context().spliced(annotation)))
    except AnnotationError as error:
        raise ConversionError(str(error)) from None
