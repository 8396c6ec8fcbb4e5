"""Computing with the known elements of small tensors.

Elements come in row-major order. Each function gives None where they are not known, or are too many. Call it after
the shape rule, which has checked the axes. A reshape keeps the elements as they are.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from math import prod
from struct import pack, unpack
from typing import TypeAlias

from tftypes._analysis.rules import dtypes, indexing
from tftypes._analysis.shapes import Shape, Unsure, broadcast
from tftypes._analysis.values import MAX_VALUES, DType, List, Tensor, Value
from tftypes._sizes import Expr

Elements: TypeAlias = Sequence[Value] | None
_FAULTS = (ArithmeticError, ValueError, TypeError, IndexError)


def small(shape: Shape) -> tuple[int, ...] | None:
    """The sizes, if a tensor of this shape can keep its elements."""
    sizes = tuple(size for size in shape if isinstance(size, int) and size <= MAX_VALUES)
    return sizes if len(sizes) == len(shape) and prod(filter(None, sizes)) <= MAX_VALUES else None


def numbers(x: Tensor) -> tuple[Value, ...] | None:
    """The elements, if none is symbolic."""
    values = x.values
    return values if values is not None and all(isinstance(value, (int, float)) for value in values) else None


def cast(values: Elements, dtype: DType) -> Elements:
    """The elements as the dtype holds them: rounded, or truncated. None if one overflows, or the dtype is not sure."""
    kind = dtypes.kind(dtype)
    if values is None or not isinstance(dtype, str) or not all(isinstance(v, (int, float, Expr)) for v in values):
        return None
    try:
        if kind == "int":
            least, greatest = dtypes.int_range(dtype)
            whole = [value if isinstance(value, Expr) else int(value) for value in values]
            fits = all(greatest >= 2**31 - 1 if isinstance(v, Expr) else least <= v <= greatest for v in whole)
            return whole if fits else None
        if any(isinstance(value, Expr) for value in values):
            return None
        if kind == "bool":
            return list(map(bool, values))
        code = {"float16": "e", "float32": "f", "float64": "d"}.get(dtype)
        return unpack(f"<{len(values)}{code}", pack(f"<{len(values)}{code}", *map(float, values))) if code else None
    except _FAULTS:
        return None


def filled(shape: Shape, value: Value) -> Elements:
    sizes = small(shape)
    return None if sizes is None or not isinstance(value, (int, float, Expr)) else [value] * prod(sizes)


def broadcast_to(x: Tensor, shape: Shape) -> Elements:
    values, ours, sizes = x.values, small(x.shape), small(shape)
    if values is None or ours is None or sizes is None or len(ours) > len(sizes):
        return None
    if ours == sizes:
        return values
    steps = [0] * (len(sizes) - len(ours)) + [s if n > 1 else 0 for n, s in zip(ours, _strides(ours), strict=True)]
    return [values[at] for at in _offsets([[i * step for i in range(n)] for n, step in zip(sizes, steps, strict=True)])]


def elementwise(function: Callable[..., Value], shape: Shape, *operands: Value) -> Elements:
    """The function of tensors and Python numbers, which broadcast to the shape. It may give None to give up."""
    columns = []
    for operand in operands:
        column = broadcast_to(operand, shape) if isinstance(operand, Tensor) else filled(shape, operand)
        if column is None:
            return None
        columns.append(column)
    return _attempt(map(function, *columns))


def on_sizes(plain: Callable[..., Value], symbolic: Callable[..., Value]) -> Callable[[Value, Value], Value]:
    """A function of two elements, which goes by the second rule if either is a symbolic size."""
    return lambda a, b: (symbolic if isinstance(a, Expr) or isinstance(b, Expr) else plain)(a, b)


def transpose(x: Tensor, order: Sequence[int]) -> Elements:
    values, sizes = x.values, small(x.shape)
    if values is None or sizes is None:
        return None
    strides = _strides(sizes)
    return [values[at] for at in _offsets([[i * strides[axis] for i in range(sizes[axis])] for axis in order])]


def take(x: Tensor, axis: int, places: Iterable[int]) -> Elements:
    """The slices at these places along an axis. This also flips, rolls, narrows and repeats."""
    values, sizes = x.values, small(x.shape)
    if values is None or not sizes:
        return None
    choices: list[Sequence[int]] = [range(size) for size in sizes]
    choices[axis] = list(places)
    if prod(map(len, choices)) > MAX_VALUES or not all(0 <= place < sizes[axis] for place in choices[axis]):
        return None
    steps = zip(choices, _strides(sizes), strict=True)
    return [values[at] for at in _offsets([[i * stride for i in choice] for choice, stride in steps])]


def index(x: Tensor, key: Value, *, torch: bool = False) -> Elements:
    values, sizes = x.values, small(x.shape)
    if values is None or sizes is None:
        return None
    try:
        return [values[at] for at in _indexed(sizes, key, torch)]
    except (Unsure, *_FAULTS):
        return None


def reduce(x: Tensor, axes: Iterable[int] | None, function: Callable[[list[Value]], Value]) -> Elements:
    """The function of each group of elements that differ only along the axes."""
    groups = _groups(x, axes)
    values = x.values or ()
    return None if groups is None else _attempt(function([values[at] for at in group]) for group in groups)


def along(x: Tensor, axis: int, function: Callable[[list[Value]], Iterable[Value]]) -> Elements:
    """Each line along an axis, replaced by one as long."""
    groups, values = _groups(x, (axis,)), list(x.values or ())
    if groups is None:
        return None
    for group in groups:
        line = _attempt(value for _ in (0,) for value in function([values[at] for at in group]))
        if line is None:
            return None
        for at, value in zip(group, line, strict=True):
            values[at] = value
    return values


def sort(x: Tensor, axis: int = -1, descending: bool = False) -> Elements:
    return along(x, axis, lambda line: sorted(line, reverse=descending)) if _is_ordered(x) else None


def unique(x: Tensor) -> Elements:
    return sorted(set(x.values or ())) if _is_ordered(x) else None


def concat(parts: Sequence[Tensor], axis: int = 0) -> Elements:
    """Also a stack, whose axis must then count from the front."""
    blocks = []
    for part in parts:
        values, sizes = part.values, small(part.shape)
        if values is None or sizes is None:
            return None
        if values:
            length = prod(sizes[axis:])
            blocks.append([values[start : start + length] for start in range(0, len(values), length)])
    if len(set(map(len, blocks))) > 1:
        return None
    return [value for row in zip(*blocks, strict=True) for block in row for value in block]


def nested(values: Sequence[Value], sizes: Sequence[int]) -> Value:
    """What `tolist` gives."""
    if not sizes:
        return values[0]
    length = prod(sizes[1:])
    return List(nested(values[row * length : (row + 1) * length], sizes[1:]) for row in range(sizes[0]))


def _is_ordered(x: Tensor) -> bool:
    values = numbers(x)
    return values is not None and all(value == value for value in values)


def _attempt(results: Iterable[Value]) -> Elements:
    try:
        values = list(results)
    except _FAULTS:
        return None
    return values if all(isinstance(value, (int, float, Expr)) for value in values) else None


def _strides(sizes: Sequence[int]) -> list[int]:
    return [prod(sizes[axis + 1 :]) for axis in range(len(sizes))]


def _offsets(choices: Sequence[Sequence[int]]) -> list[int]:
    return list(map(sum, product(*choices)))


def _groups(x: Tensor, axes: Iterable[int] | None) -> list[list[int]] | None:
    sizes = small(x.shape)
    if x.values is None or sizes is None:
        return None
    inside = set(range(len(sizes))) if axes is None or not sizes else {axis % len(sizes) for axis in axes}
    steps = [[i * stride for i in range(size)] for size, stride in zip(sizes, _strides(sizes), strict=True)]
    members = _offsets([step for axis, step in enumerate(steps) if axis in inside])
    starts = _offsets([step for axis, step in enumerate(steps) if axis not in inside])
    return [[start + member for member in members] for start in starts]


def _indexed(sizes: tuple[int, ...], key: Value, torch: bool) -> list[int]:
    keys, strides = indexing.read_key(sizes, key, torch=torch), _strides(sizes)
    if small(indexing.index(sizes, key, torch=torch)) is None:
        raise Unsure
    choices: list[Sequence[int]] = []
    picks: list[Tensor] = []
    place = base = 0
    for one in keys:
        used = len(sizes) - sum(map(indexing.axes_used, keys)) if one is ... else indexing.axes_used(one)
        if one is None:
            choices.append((0,))
        elif one is ... or type(one) is slice:
            part = slice(None) if one is ... else one
            choices += [[i * strides[at] for i in range(sizes[at])[part]] for at in range(place, place + used)]
        elif type(one) is not indexing.Pick:
            base += range(sizes[place])[one] * strides[place]
        elif one.values is None:
            raise Unsure
        elif one.mask is None:
            picks.append(Tensor(one.shape, values=[range(sizes[place])[i] * strides[place] for i in one.values]))
        else:
            stride = prod(sizes[place + used :])
            picks.append(Tensor(one.shape, values=[i * stride for i, kept in enumerate(one.values) if kept]))
        place += used
    if picks:
        shape: Shape = ()
        for pick in picks:
            shape = broadcast(shape, pick.shape)
        together = elementwise(lambda *offsets: sum(offsets), shape, *picks)
        if together is None:
            raise Unsure
        choices.insert(indexing.picks_place(keys, len(sizes), torch), together)
    return [base + offset for offset in _offsets(choices)]
