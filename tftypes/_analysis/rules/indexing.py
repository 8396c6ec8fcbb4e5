"""Indexing, by numpy's rules or by torch's. A key is made of the analyser's values."""

from typing import NamedTuple

from tftypes._analysis.rules import count_of, dtypes, offsets, total
from tftypes._analysis.shapes import ANY_AXES, Clash, Run, Shape, Unsure, broadcast, has_rank, ranked, split, tidy
from tftypes._analysis.values import MAX_VALUES, Gap, Tensor, Unknown, Value
from tftypes._sizes import Dim, Expr, add, differ, extreme, floor_divide, is_axis, is_natural, shape_text, subtract


class Pick(NamedTuple):
    """An array among the keys. A mask has the sizes that it covers; `shape` is what it selects."""

    shape: Shape
    values: tuple[Value, ...] | None
    mask: tuple[Dim, ...] | None = None


def index(x: Shape, key: Value, *, bounded: bool = True, torch: bool = False) -> Shape:
    """Basic and advanced indexing.

    Args:
        bounded: An index that is out of range raises.
        torch: Ints are applied first, so they neither join nor separate arrays; and `uint8` is a mask.
    """
    keys = read_key(x, key, torch=torch)
    if not has_rank(x):
        x = _opened(x, keys)
    result: list[Dim | Run] = []
    picked: Shape | None = None
    place = 0
    for one in keys:
        if one is None:
            result.append(1)
        elif one is ...:
            count = len(x) - sum(map(axes_used, keys))
            result += x[place : place + count]
            place += count
        elif type(one) is slice:
            result.append(sliced(_size(x[place]), one))
            place += 1
        elif type(one) is Pick:
            _check_pick(x, place, one, bounded)
            complaint = f"the indices {shape_text(picked)} and {shape_text(one.shape)} do not fit" if picked else ""
            picked = broadcast(picked or (), one.shape, complaint)
            place += axes_used(one)
        else:
            if bounded:
                _check_bound(x, place, one)
            place += 1
    if picked is not None:
        start = picks_place(keys, len(x), torch)
        result[start:start] = picked
    return tidy(result)


def read_key(x: Shape, key: Value, *, torch: bool = False) -> list[Value]:
    """The parts of a key: `None`, one `...`, slices, picks, and ints that are known or not."""
    keys = [_read_one(one, torch) for one in (key if isinstance(key, tuple) else (key,))]
    ellipses = [place for place, one in enumerate(keys) if one is ...]
    if len(ellipses) > 1:
        raise Unsure
    if not ellipses:
        keys.append(...)
    used = sum(map(axes_used, keys))
    if used > len(x) and has_rank(x):
        raise Clash(f"{used} {'index is' if used == 1 else 'indices are'} too many for {shape_text(x)}")
    return keys


def _opened(x: Shape, keys: list[Value]) -> Shape:
    """The shape with the axes that the keys name drawn out of its run."""
    before, _, after = split(x)
    middle = next(place for place, one in enumerate(keys) if one is ...)
    leading, trailing = sum(map(axes_used, keys[:middle])), sum(map(axes_used, keys[middle:]))
    if leading <= len(before) and trailing <= len(after):
        return x
    # The run may be empty, so keys that reach into it may use up the axes on its far side.
    head = before[: max(leading, len(before) - max(0, trailing - len(after)))]
    tail = after[len(after) - min(len(after), max(trailing, len(after) - max(0, leading - len(before)))) :]
    return (*head, *[None] * (leading - len(head)), ANY_AXES, *[None] * (trailing - len(tail)), *tail)


def axes_used(key: Value) -> int:
    if key is None or key is ...:
        return 0
    return len(key.mask) if type(key) is Pick and key.mask is not None else 1


def picks_place(keys: list[Value], rank: int, torch: bool) -> int:
    """How many of the other axes come before those of the picks: none, if something separates the picks."""
    spare = rank - sum(map(axes_used, keys))
    made, starts = 0, set()
    separators = 0
    for one in keys:
        if one is None or one is ... or type(one) is slice:
            count = spare if one is ... else 1
            made += count
            separators += bool(count) or not torch
        elif type(one) is Pick or not torch:
            starts.add((separators, made))
    return starts.pop()[1] if len(starts) == 1 else 0


def sliced(size: Dim, part: slice) -> Dim:
    """The length of a slice of an axis."""
    if part.start is None and part.stop is None and part.step is None:
        return size
    if part.step is None and (length := offsets.distance(part.start, part.stop)) is not None:
        # A window at an unknown place is taken to lie inside, if it can.
        spare = subtract(size, length)
        if is_natural(length) and not (isinstance(spare, int) and spare < 0):
            return length
    start, stop, step = bounds = [_size(bound) for bound in (part.start, part.stop, part.step)]
    if step == 0 or bounds.count(None) > sum(bound is None for bound in (part.start, part.stop, part.step)):
        return None
    if isinstance(size, int) and all(bound is None or isinstance(bound, int) for bound in bounds):
        return len(range(*slice(start, stop, step).indices(size)))
    if start is None and stop is None and isinstance(step, int):
        return floor_divide(add(size, abs(step) - 1), abs(step))
    if step is None or step == 1:
        return _span(size, start or 0, stop)
    if isinstance(step, int) and step > 0:
        return floor_divide(total((_span(size, start or 0, stop), step, -1)), step)
    return None


def _span(size: Dim, start: Dim, stop: Dim) -> Dim:
    # An axis that is sliced is taken to be longer than the few places that are trimmed off it.
    if (start, stop) in ((0, 1), (-1, None)):
        return 1
    if start == 0 and (stop is None or is_natural(stop)):
        return size if stop is None else extreme("Min", stop, size)
    if stop is None and isinstance(start, int) and start < 0:
        return extreme("Min", -start, size)
    if not is_axis(size):
        return None
    from_end = isinstance(stop, int) and stop < 0
    end = size if stop is None else add(size, stop) if from_end else stop
    trims = isinstance(start, int) and start >= 0 and (stop is None or from_end)
    lies_inside = all(map(is_natural, (start, subtract(end, start), subtract(size, end))))
    return subtract(end, start) if trims or lies_inside else None


def _size(value: Value) -> Dim:
    if isinstance(value, Tensor) and value.values is not None and len(value.values) == 1:
        value = value.values[0]
    return value.size if isinstance(value, Unknown) else value if isinstance(value, (int, Expr)) else None


def _read_one(key: Value, torch: bool) -> Value:
    if key is None or key is ... or type(key) is slice:
        return key
    kind = dtypes.scalar_kind(key)
    if kind == "int":
        return key
    if kind == "bool":
        return _mask((), (key,) if type(key) is bool else None)
    if isinstance(key, Tensor):
        return _read_array(key, torch)
    if isinstance(key, (tuple, list, range)):
        return _read_array(_as_array(key), False)
    raise Unsure


def _read_array(key: Tensor, torch: bool) -> Value:
    kind, values = dtypes.kind(key.dtype), key.values
    if kind == "bool" or (torch and key.dtype == "uint8"):
        return _mask(ranked(key.shape), values)
    if kind == "int":
        if torch and not key.shape:
            return values[0] if values else Unknown(kind="int")
        return Pick(key.shape, values)
    if kind is not None:
        raise Clash(f"an index must hold integers or bools, but this one is {key}", about_dtype=True)
    if len(key.shape) == 1 and has_rank(key.shape):
        return Pick((None,), None)  # A mask or not, it gives one axis for one.
    raise Unsure


def _mask(sizes: tuple[Dim, ...], values: tuple[Value, ...] | None) -> Pick:
    return Pick((None if values is None else sum(map(bool, values)),), values, sizes)


def _as_array(items: Value) -> Tensor:
    if isinstance(items, Tensor):
        return items
    if isinstance(items, range):
        return Tensor((len(items),), "int64", None, items if len(items) <= MAX_VALUES else None)
    if not isinstance(items, (tuple, list)):
        kind = dtypes.scalar_kind(items)
        dtype = "bool" if kind == "bool" else "int64" if kind == "int" else None
        return Tensor((), dtype, None, (items,) if isinstance(items, int) else None)
    parts = [_as_array(item.item if type(item) is Gap else item) for item in items]
    if not parts:
        return Tensor((0,), "int64", None, ())
    if any(part.shape != parts[0].shape or part.dtype != parts[0].dtype or not part.dtype for part in parts):
        raise Unsure
    length = count_of(items)
    is_known = all(part.values is not None for part in parts) and Gap not in map(type, items)
    values = [value for part in parts for value in part.values or ()] if is_known else None
    return Tensor((length, *parts[0].shape), parts[0].dtype, None, values)


def _check_pick(x: Shape, place: int, pick: Pick, bounded: bool) -> None:
    if pick.mask is not None:
        for offset, size in enumerate(pick.mask):
            if differ(size, other := _size(x[place + offset])):
                message = f"the mask {shape_text(pick.mask)} does not fit axis {place + offset} of {shape_text(x)}"
                raise Clash(message, size, other)
    elif bounded and 0 not in x:
        for value in pick.values or ():
            _check_bound(x, place, value)


def _check_bound(x: Shape, place: int, value: Value) -> None:
    size = x[place]
    if isinstance(value, int) and isinstance(size, int) and not -size <= value < size:
        raise Clash(f"index {value} is out of range for an axis of size {size} in {shape_text(x)}", size)
