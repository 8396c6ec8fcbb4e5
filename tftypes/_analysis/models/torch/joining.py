"""Joining tensors, splitting them, and grids."""

from math import comb

from tftypes._analysis.host import host
from tftypes._analysis.models import reading
from tftypes._analysis.models.torch import batches
from tftypes._analysis.models.torch.arranging import reshaped, view_of
from tftypes._analysis.models.torch.common import operand, tensor
from tftypes._analysis.models.torch.numbers import made
from tftypes._analysis.models.torch.promotion import promote_all, result_type
from tftypes._analysis.models.torch.rows import BOTH, TORCH
from tftypes._analysis.rules import count_of, dtypes, elements, layout, may_be_absent, parts, suspicions, total
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Shape,
    Unsure,
    element_count,
    has_rank,
    locate,
    ranked,
    replaced,
    size_at,
    with_rank,
)
from tftypes._analysis.values import DType, Gap, Tensor, Value, has_gap
from tftypes._sizes import Dim, product_of


def _items(tensors: Value) -> tuple[list[Value], list[Tensor]]:
    """The items, which may be gaps, and a tensor for each."""
    if isinstance(tensors, Tensor):
        raise Unsure
    items = list(host().iterate(tensors))
    if not items:
        raise Unsure
    return items, [operand(item.item if type(item) is Gap else item) for item in items]


def _common(tensors: list[Tensor], items: list[Value]) -> DType:
    found = list(zip(tensors, map(may_be_absent, items), strict=True))
    sure, doubtful = [x.dtype for x, doubt in found if not doubt], [x.dtype for x, doubt in found if doubt]
    return dtypes.perhaps_with(promote_all, sure, doubtful)


@TORCH("cat concat concatenate")
def cat(tensors: Value, dim: Value = 0) -> Tensor:
    items, xs = _items(tensors)
    dtype, shapes = _common(xs, items), [x.shape for x in xs]
    if () in shapes and not has_gap(items):
        raise Clash("a tensor without axes cannot be concatenated: use stack")
    # An empty vector is passed over, whatever the others are.
    if any(len(shape) > 1 for shape in shapes):
        shapes = [UNKNOWN if shape == (None,) else shape for shape in shapes]
    if all(shape == (0,) for shape in shapes):
        return made((0,), dtype, ())
    try:
        axis = batches.joining_axis(xs, reading.integer(dim))
        if has_gap(items):
            return made(_joined_with_gaps(items, shapes, axis), dtype)
        shape = parts.concat(tuple(shape for shape in shapes if shape != (0,)), axis)
    except Unsure:
        return made(UNKNOWN, dtype)
    if any(map(batches.may_be_batched, xs)):
        shape = batches.perhaps_batched(shape, max(len(x.shape) for x in xs) - 1)
    values = elements.concat(xs, locate(shape, axis)) if xs[0].values is not None else None
    return suspicions.mark(made(shape, dtype, values), suspicions.PADDED)


def _joined_with_gaps(items: list[Value], shapes: list[Shape], axis: int) -> Shape:
    """A gap may stand for no tensor at all, so its shape cannot be at fault."""
    try:
        stretched = [
            layout.stretch(shape, axis, item.length) if type(item) is Gap else shape
            for item, shape in zip(items, shapes, strict=True)
            if shape != (0,)
        ]
        return parts.concat(tuple(stretched), axis)
    except Clash:
        raise Unsure from None


@TORCH()
def stack(tensors: Value, dim: Value = 0) -> Tensor:
    items, xs = _items(tensors)
    count = count_of(items)
    try:
        shape = parts.stack(tuple(x.shape for x in xs), axis := reading.integer(dim), (count,))
    except Unsure:
        return made(UNKNOWN, _common(xs, items))
    except Clash:
        if has_gap(items) and len(items) > 1:
            raise Unsure from None
        raise
    values = None if has_gap(items) or xs[0].values is None else elements.concat(xs, locate(shape, axis))
    return made(shape, _common(xs, items), values)


def _lifted(tensors: Value, ranks: dict[int, tuple[int, ...]]) -> list[Tensor]:
    """Tensors of low rank get axes of size 1 at the places given for that rank."""
    lifted = []
    for x in map(tensor, reading.sequence(tensors)):
        sizes = list(ranked(x.shape))
        for place in ranks.get(len(sizes), ()):
            sizes.insert(place, 1)
        lifted.append(reshaped(x, tuple(sizes)))
    return lifted


@TORCH("vstack row_stack")
def vstack(tensors: Value) -> Tensor:
    return cat(tuple(_lifted(tensors, {0: (0, 0), 1: (0,)})))


@TORCH()
def hstack(tensors: Value) -> Tensor:
    xs = _lifted(tensors, {0: (0,)})
    return cat(tuple(xs), int(bool(xs) and len(xs[0].shape) > 1))


@TORCH()
def dstack(tensors: Value) -> Tensor:
    return cat(tuple(_lifted(tensors, {0: (0, 0, 0), 1: (0, 2), 2: (2,)})), 2)


@TORCH()
def column_stack(tensors: Value) -> Tensor:
    return cat(tuple(_lifted(tensors, {0: (0, 0), 1: (1,)})), 1)


@TORCH()
def block_diag(*tensors: Value) -> Tensor:
    xs = _lifted(tensors, {0: (0, 0), 1: (0,)})
    if not xs:
        raise Unsure
    blocks = [with_rank(x.shape, 2, "a block") for x in xs]
    return made(tuple(map(total, zip(*blocks, strict=True))), result_type(*map(operand, tensors)))


def _pieces(x: Tensor, axis: int, shapes: list[Shape]) -> tuple[Tensor, ...]:
    """Consecutive parts along an axis."""
    if x.values is None:
        return tuple(view_of(x, shape) for shape in shapes)
    place, start, pieces = locate(x.shape, axis), 0, []
    for shape in shapes:
        length = shape[place]
        if not isinstance(length, int):
            return tuple(view_of(x, shape) for shape in shapes)
        pieces.append(view_of(x, shape, elements.take(x, place, range(start, start + length))))
        start += length
    return tuple(pieces)


def _some_pieces(x: Tensor, axis: int, count: Dim = None) -> tuple[Value, ...]:
    try:
        shape = replaced(x.shape, locate(x.shape, axis), None)
    except Unsure:
        shape = UNKNOWN
    if isinstance(count, int) and 0 < count <= parts.MAX_PARTS:
        return tuple(view_of(x, shape) for _ in range(count))
    return (Gap(view_of(x, shape), cause=x.cause),)


@BOTH("split split_with_sizes unsafe_split")
def split(tensor_: Value, split_size_or_sections: Value = None, dim: Value = 0, **named: Value) -> Value:
    x, axis = tensor(tensor_), reading.integer(dim)
    sections = next(iter(named.values()), split_size_or_sections)
    is_list = isinstance(sections, (tuple, list))
    try:
        if not is_list and not reading.is_size(sections):
            raise Unsure
        sizes = reading.sizes(sections) if is_list else reading.size(sections)
        if isinstance(sizes, tuple) and any(isinstance(size, int) and size < 0 for size in sizes):
            raise Clash(f"cannot split {x} into parts of a negative size")
        return _pieces(x, axis, parts.split_every(x.shape, sizes, axis))
    except Unsure:
        return _some_pieces(x, axis, len(sections) if is_list and not has_gap(sections) else None)


@BOTH("chunk unsafe_chunk")
def chunk(input: Value, chunks: Value, dim: Value = 0) -> Value:
    x, axis = tensor(input), reading.integer(dim)
    try:
        return _pieces(x, axis, parts.chunk(x.shape, reading.integer(chunks), axis))
    except Unsure:
        return _some_pieces(x, axis, reading.size(chunks))


@BOTH()
def tensor_split(input: Value, indices_or_sections: Value = None, dim: Value = 0, **named: Value) -> Value:
    x, axis = tensor(input), reading.integer(dim)
    sections, place = next(iter(named.values()), indices_or_sections), locate(x.shape, axis)
    if not reading.is_size(sections):
        return tuple(view_of(x, shape) for shape in parts.split_at(x.shape, ranked(reading.sizes(sections)), axis))
    count, whole = reading.size(sections), size_at(x.shape, place)
    if not isinstance(whole, int) or not isinstance(count, int) or not 0 < count <= parts.MAX_PARTS:
        return _some_pieces(x, axis, count)
    return _pieces(x, axis, parts.split_roughly(x.shape, count, axis))


def _split_evenly(x: Tensor, sections: Value, axis: int) -> Value:
    if isinstance(sections, int):
        parts.split_at(x.shape, sections, axis)
    return tensor_split(x, sections, axis)


BOTH("vsplit")(lambda input, sections: _split_evenly(tensor(input), sections, 0))
BOTH("dsplit")(lambda input, sections: _split_evenly(tensor(input), sections, 2))
BOTH("hsplit")(lambda input, sections: _split_evenly(x := tensor(input), sections, int(len(ranked(x.shape)) > 1)))


@TORCH()
def meshgrid(*tensors: Value, indexing: Value = None) -> Value:
    given = tensors[0] if len(tensors) == 1 and not isinstance(tensors[0], Tensor) else tensors
    xs = [tensor(item) for item in reading.sequence(given)]
    sizes = [
        with_rank(x.shape, 1, "each input")[0] if x.shape and has_rank(x.shape) else element_count(x.shape) for x in xs
    ]
    if other := next((x for x in xs if dtypes.differ(x.dtype, xs[0].dtype)), None):
        raise Clash(f"the inputs must have one dtype, but are {xs[0]} and {other}", about_dtype=True)
    order = list(range(len(xs)))
    if indexing is not None and reading.text(indexing) == "xy":
        order[:2] = order[1::-1]
    shape = tuple(sizes[place] for place in order)
    lines = [reshaped(x, tuple(sizes[at] if at == own else 1 for at in order)) for own, x in enumerate(xs)]
    return tuple(view_of(line, shape, elements.broadcast_to(line, shape)) for line in lines)


@TORCH()
def cartesian_prod(*tensors: Value) -> Tensor:
    xs = [tensor(item) for item in reading.sequence(tensors)]
    if not xs:
        raise Unsure
    count = product_of(with_rank(x.shape, 1, "each input")[0] for x in xs)
    return view_of(xs[0], (count,)) if len(xs) == 1 else xs[0].like((count, len(xs)))


@TORCH()
def combinations(input: Value, r: Value = 2, with_replacement: Value = False) -> Tensor:
    x, width = tensor(input), reading.integer(r)
    (count,) = with_rank(x.shape, 1)
    if not 0 < width < 64:
        raise Unsure
    spare = (width - 1) * reading.flag(with_replacement)
    return x.like((comb(count + spare, width) if isinstance(count, int) else None, width))
