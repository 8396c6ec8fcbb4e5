"""Finds a value's shape, and the runs of scalars and the tensors that it is made of."""

from collections.abc import Sequence
from itertools import chain
from math import prod
from typing import Any

from tftypes._conversion import protocols
from tftypes._conversion.refusal import Index, RefusalError, index_text, unravel
from tftypes._conversion.registry import Converter
from tftypes._conversion.routes import route_of
from tftypes._frameworks import dtype_of, framework_of, is_tensor
from tftypes._frameworks.base import Sizes
from tftypes._frameworks.numpy import NUMPY, OBJECT, has_masked_elements, holds_objects
from tftypes._frameworks.tensors import NO_FRAMEWORK
from tftypes._sizes import shape_text
from tftypes._text import instance_text
from tftypes._types.dtype_table import ConcreteDType

MAX_DEPTH = 64  # The most axes that a numpy array can have.
MAX_ELEMENTS = 2**28  # Of Python sequences only: a few shared lists, or a range, can stand for any number.


class Scalars:
    """A rectangular nest of scalars, in row-major order."""

    def __init__(self, index: Index, shape: tuple[int, ...], items: Sequence[Any], classes: set[type]) -> None:
        self.index = index
        self.shape = shape
        self.items = items
        self.classes = classes

    def index_of(self, position: int) -> Index:
        return self.index + unravel(position, self.shape)


class Whole:
    """A tensor of one of the four frameworks."""

    def __init__(self, index: Index, tensor: Any) -> None:
        self.index = index
        self.tensor = tensor
        self.framework = framework_of(type(tensor))
        self.shape = self.framework.shape(tensor)
        self.dtype = dtype_of(tensor)

    def refusal(self, why: str) -> RefusalError:
        return RefusalError(self.index, f"{self.dtype}{shape_text(self.shape)}", why)


class Stack:
    """A sequence that holds more than scalars."""

    def __init__(self, shape: Sizes | None, parts: "list[Part]") -> None:
        self.shape = shape
        self.parts = parts


Part = Scalars | Whole | Stack


class Survey:
    """One value taken apart. Converters are called on the way, with the given dtype and name."""

    def __init__(self, value: Any, dtype: ConcreteDType | None, name: str | None = None) -> None:
        self.leaves: list[Scalars | Whole] = []
        self.called_converter = False
        self._dtype = dtype
        self._name = name
        self._enclosing: set[int] = set()
        self._elements = 0
        self.root = self._part(value, ())

    def _part(self, value: Any, index: Index) -> Part:
        cls = type(value)
        route = route_of(cls)
        if route.scalar:
            return self._leaf(Scalars(index, (), (value,), {cls}))
        if route.is_tensor:
            return self._tensor(value, index)
        for converter in route.converters:
            self.called_converter = True
            tensor = call_converter(converter, value, self._dtype, self._name, index)
            if tensor is not NotImplemented:
                return self._converted(tensor, index)
        if route.is_sequence:
            return self._sequence(value, index)
        why = "every converter for it returned NotImplemented" if route.converters else _ACCEPTED
        raise RefusalError(index, instance_text(cls), why)

    def _leaf(self, leaf: Scalars | Whole) -> Part:
        self.leaves.append(leaf)
        return leaf

    def _tensor(self, tensor: Any, index: Index) -> Part:
        if not is_tensor(tensor):
            raise RefusalError(index, instance_text(type(tensor)), "it is not dense")
        whole = Whole(index, tensor)
        is_empty_for_numbers = self._dtype not in (None, whole.dtype) and whole.framework is NUMPY and not tensor.size
        if whole.dtype == OBJECT or (is_empty_for_numbers and holds_objects(tensor)):
            return self._objects(tensor, index)
        if index and len(index) + len(whole.shape or ()) > MAX_DEPTH:
            raise whole.refusal(f"with the sequences around it that makes more than {MAX_DEPTH} axes")
        if index and has_masked_elements(tensor):
            raise whole.refusal("some of its elements are masked: fill them first")
        return self._leaf(whole)

    def _converted(self, tensor: Any, index: Index) -> Part:
        if framework_of(type(tensor)) is NUMPY and holds_objects(tensor) and tensor.size:
            return self._objects(tensor, index)
        return self._tensor(tensor, index)

    def _objects(self, array: Any, index: Index) -> Part:
        """numpy wraps anything at all in an array of objects, so it converts as a sequence of them would."""
        if not array.size:
            return self._leaf(Scalars(index, array.shape, (), set()))
        contents = array.tolist()
        if not array.shape and not route_of(type(contents)).scalar:  # It may be the very object that gave this array.
            raise RefusalError(index, instance_text(type(contents)), _NO_SCALAR)
        return self._part(contents, index)

    def _sequence(self, value: Sequence[Any], index: Index) -> Part:
        if id(value) in self._enclosing:
            raise RefusalError(index, instance_text(type(value)), "it contains itself")
        if len(index) >= MAX_DEPTH:
            raise RefusalError(index, instance_text(type(value)), f"sequences can nest only {MAX_DEPTH} deep")
        scalars = self._scalars(value, index)
        if scalars is not None:
            return self._leaf(scalars)
        self._enclosing.add(id(value))
        parts: list[Part] = []
        shape: Sizes | None = None
        for position, item in enumerate(value):
            part = self._part(item, (*index, position))
            if part.shape != shape:
                shape = _common_shape(shape, part.shape, item, (*index, position))
            parts.append(part)
        self._enclosing.remove(id(value))
        return Stack(None if shape is None else (len(parts), *shape), parts)

    def _scalars(self, value: Sequence[Any], index: Index) -> Scalars | None:
        """The usual case, a level at a time at the speed of C. None for anything else, right or wrong."""
        shape = _leading_shape(value, MAX_DEPTH - len(index))
        if shape is None:
            return None
        count = prod(size or 1 for size in shape)
        if self._elements + count > MAX_ELEMENTS:
            why = f"sequences can hold only {MAX_ELEMENTS:,} elements: use an array"
            raise RefusalError(index, instance_text(type(value)), why)
        items = value if type(value) in (list, tuple) else list(value)
        for size in shape[1:]:
            if not all(map(_is_plain_sequence, _classes(items))) or not _all_of_length(items, size):
                return None
            items = list(chain.from_iterable(items))
        classes = _classes(items)
        if len(items) != prod(shape) or not all(route_of(cls).scalar for cls in classes):
            return None
        self._elements += count
        return Scalars(index, shape, items, classes)


_ACCEPTED = "only tensors, numbers, strings, sequences and classes with a conversion can become a tensor"
_NO_SCALAR = "an array of objects with no axes can hold only a number or a string"


def _is_plain_sequence(cls: type) -> bool:
    route = route_of(cls)
    return route.is_sequence and not route.converters


def _classes(items: Sequence[Any]) -> set[type]:
    try:
        return set(map(type, items))
    except TypeError:  # A class that cannot be hashed is neither a scalar nor a plain sequence.
        return {object}


def _all_of_length(sequences: Sequence[Any], size: int) -> bool:
    try:
        return set(map(len, sequences)) == {size}
    except OverflowError:
        return False


def _length(sequence: Sequence[Any]) -> int:
    try:
        return len(sequence)
    except OverflowError:  # A range can be longer than `len` can say.
        return MAX_ELEMENTS + 1


def _leading_shape(value: Sequence[Any], max_rank: int) -> tuple[int, ...] | None:
    """The shape that the first element at each level implies, or None if that nests too deep."""
    shape = [_length(value)]
    while shape[-1] and _is_plain_sequence(type(value := value[0])):
        if len(shape) == max_rank:
            return None
        shape.append(_length(value))
    return tuple(shape)


def _common_shape(earlier: Sizes | None, shape: Sizes | None, item: Any, index: Index) -> Sizes | None:
    """What two elements of one sequence show together, where tracing leaves sizes unknown."""
    if earlier is None or shape is None:
        return shape if earlier is None else earlier
    pairs = list(zip(earlier, shape, strict=False))
    if len(earlier) == len(shape) and all(a is None or b is None or a == b for a, b in pairs):
        return tuple(b if a is None else a for a, b in pairs)
    what = instance_text(type(item)) + (f" of shape {shape_text(shape)}" if shape else "")
    first = f"has shape {shape_text(earlier)}" if earlier else "is a scalar"
    raise RefusalError(index, what, f"element {index_text((*index[:-1], 0))} {first}, and a tensor cannot be ragged")


def call_converter(
    converter: Converter, value: Any, dtype: ConcreteDType | None, name: str | None, index: Index
) -> Any:
    """A converter's result: a tensor of one of the four frameworks, or NotImplemented."""
    label = protocols.label_of(converter)
    try:
        result = converter(value, dtype, name)
        if framework_of(type(result)) is NO_FRAMEWORK and is_tensor(result):
            result = NO_FRAMEWORK.to_numpy(result)
    except (TypeError, ValueError, BufferError) as error:
        raise RefusalError(index, instance_text(type(value)), f"{label} raised {type(error).__name__}") from error
    if result is not NotImplemented and not is_tensor(result):
        why = f"{label} returned {instance_text(type(result))}, not a tensor"
        raise RefusalError(index, instance_text(type(value)), why)
    return result
