"""einops' functions, for the tensors of any framework."""

from collections.abc import Sequence

from tftypes._analysis.host import host
from tftypes._analysis.models.einops.patterns import (
    DOTS,
    Match,
    Side,
    lined_up,
    match,
    read_pattern,
    read_side,
    spelled,
)
from tftypes._analysis.models.reading import sequence, size, sizes, text
from tftypes._analysis.models.table import Names
from tftypes._analysis.rules import count_of
from tftypes._analysis.shapes import UNKNOWN, Clash, Shape, Unsure, agree, broadcast, element_count, same_shape, tidy
from tftypes._analysis.values import Dict, DType, Gap, List, Tensor, Unknown, Value, shape_value, size_value
from tftypes._sizes import Dim, add, differ, shape_text, size_text, subtract

einops = Names("einops", "einops.einops", "einops.array_api")
packing = Names("einops", "einops.packing", "einops.array_api")

REDUCTIONS = ("min", "max", "sum", "mean", "prod", "any", "all")


class Described:
    """`x is float32[2, 3]`, put into words only if a message needs it."""

    __slots__ = ("name", "tensor")

    def __init__(self, name: str, tensor: Tensor) -> None:
        self.name, self.tensor = name, tensor

    def __str__(self) -> str:
        return f"{self.name} is {self.tensor!r}"


def operand(value: Value) -> Tensor:
    if isinstance(value, Tensor):
        return value
    if type(value) is Gap:
        raise Unsure
    return Tensor()  # It may be the tensor of a framework that we do not model.


def shared_dtype(tensors: Sequence[Tensor]) -> DType:
    return tensors[0].dtype if all(x.dtype == tensors[0].dtype for x in tensors) else None


def shared_framework(tensors: Sequence[Tensor]) -> str | None:
    return next((x.framework for x in tensors if x.framework), None)


def _stacked(value: Value) -> Tensor:
    """A list stands for its tensors along a new first axis."""
    if not isinstance(value, list):
        return operand(value)
    tensors = [operand(item.item if type(item) is Gap else item) for item in value]
    if not tensors:
        raise Unsure
    shape = UNKNOWN
    for item, x in zip(value, tensors, strict=True):
        if type(item) is not Gap or len(value) == 1:
            shape = same_shape(shape, x.shape, f"cannot stack {shape_text(shape)} and {shape_text(x.shape)}")
    return Tensor((count_of(value), *shape), shared_dtype(tensors), shared_framework(tensors))


def given_sizes(lengths: dict[str, Value]) -> dict[str, Dim]:
    given = {name: size(length) for name, length in lengths.items()}
    return {name: None if isinstance(one, int) and one < 0 else one for name, one in given.items()}


def transform(x: Tensor, pattern: Value, operation: str, lengths: dict[str, Value], reduction: Value = None) -> Tensor:
    left, right = read_pattern(text(pattern), operation, tuple(lengths))
    found = Match(given_sizes(lengths))
    match(left, x.shape, found, Described("{input}", x))
    dtype = _reduced_dtype(x, reduction, left, right, found) if operation == "reduce" else x.dtype
    return Tensor(spelled(right, found), dtype, x.framework, view_of=x)


def operation_of(reduction: Value) -> str:
    """The other two are reductions too, by their names."""
    return reduction if isinstance(reduction, str) and reduction in ("rearrange", "repeat") else "reduce"


def _reduced_dtype(x: Tensor, reduction: Value, left: Side, right: Side, found: Match) -> DType:
    if isinstance(reduction, str) and reduction not in REDUCTIONS:
        raise Clash(f"{reduction!r} is not one of the reductions {', '.join(REDUCTIONS)}")
    lost = [name for name in left.names if name not in right.names and (name != DOTS or found.dots)]
    if not (lost or left.has_numbers) or (isinstance(reduction, str) and reduction in ("min", "max")):
        return x.dtype
    if not isinstance(reduction, str) or (lost == [DOTS] and found.dots == UNKNOWN):
        return None
    if reduction in ("any", "all"):
        return None if x.dtype == "uint8" else "bool"
    if isinstance(x.dtype, str) and "float" not in x.dtype:
        if reduction == "mean" and ("int" in x.dtype or x.dtype == "bool"):
            raise Clash(f"the mean takes floats, but {{input}} is {x!r}", about_dtype=True)
        return x.dtype if x.dtype == "int64" else None
    return x.dtype if "float" in str(x.dtype) else None


@einops()
def rearrange(tensor: Value, pattern: Value, **axes_lengths: Value) -> Tensor:
    return transform(_stacked(tensor), pattern, "rearrange", axes_lengths)


@einops()
def repeat(tensor: Value, pattern: Value, **axes_lengths: Value) -> Tensor:
    return transform(_stacked(tensor), pattern, "repeat", axes_lengths)


@einops()
def reduce(tensor: Value, pattern: Value, reduction: Value, **axes_lengths: Value) -> Tensor:
    return transform(_stacked(tensor), pattern, operation_of(reduction), axes_lengths, reduction)


def contract(terms: Sequence[Side], tensors: Sequence[Tensor], found: Match) -> None:
    """Match each operand with its term, where a size of 1 stretches."""
    for number, (term, x) in enumerate(zip(terms, tensors, strict=True)):
        pairs, dots = lined_up(term, x.shape, Described(f"operand {number}", x))
        found.dots = broadcast(found.dots, dots)
        for (name,), length in pairs:  # type: ignore[str-unpack]
            known = found.sizes.get(name := str(name), 1)
            if known != 1 and length != 1 and differ(known, length):
                told = f"{name} is {size_text(known)}, but {size_text(length)} in operand {number}"
                raise Clash(f'{told}, "{term.text}", which is {x!r}', known, length)
            (found.sizes[name],) = broadcast((known,), (length,))  # type: ignore[assignment]


@einops()
def einsum(*tensors_and_pattern: Value) -> Tensor:
    if len(tensors_and_pattern) < 2:
        raise Unsure
    pattern = text(tensors_and_pattern[-1])
    tensors = [operand(value) for value in tensors_and_pattern[:-1]]
    if pattern.count("->") != 1:
        raise Clash(f'"{pattern}" must have one "->"')
    inputs, _, output = pattern.partition("->")
    terms, result = [read_side(term, repeats=True) for term in inputs.split(",")], read_side(output, repeats=True)
    if len(terms) != len(tensors):
        raise Clash(f'"{pattern}" has {len(terms)} operands, but {len(tensors)} are given')
    for side in (*terms, result):
        if any(group != DOTS and (len(group) != 1 or type(group[0]) is int) for group in side.groups):
            raise Clash(f'einsum takes no groups and no numbers, as in "{side.text}"')
    found = Match({})
    contract(terms, tensors, found)
    for name in result.names:
        if name != DOTS and name not in found.sizes:
            raise Clash(f'"{pattern}" has {name} on the right only')
    dtype = shared_dtype(tensors)
    return Tensor(spelled(result, found), dtype if "float" in str(dtype) else None, shared_framework(tensors))


@einops()
def parse_shape(x: Value, pattern: Value) -> Dict:
    tensor, side = operand(x), read_side(text(pattern), repeats=True)
    if any(group != DOTS and len(group) != 1 for group in side.groups):
        raise Unsure
    result = Dict()
    for group, length in lined_up(side, tensor.shape, Described("{input}", tensor))[0]:
        if isinstance(name := group[0], int):
            agree(length, name, f'{tensor!r} does not fit "{side.text}"')
        elif name != "_":
            result[name] = size_value(length, x.cause if isinstance(x, (Tensor, Unknown)) else None)
    return result


@einops()
def asnumpy(tensor: Value) -> Tensor:
    x = operand(tensor)
    return Tensor(x.shape, x.dtype, "numpy", x.values, view_of=x)


def _star_side(pattern: Value) -> tuple[Side, int]:
    """The pattern of `pack`, with the star as an ellipsis, and its place."""
    words = text(pattern).split()
    if words.count("*") != 1 or not all(word == "*" or word.isidentifier() for word in words):
        raise Clash(f'"{pattern}" must have one * among its names')
    side = read_side(" ".join(DOTS if word == "*" else word for word in words))
    return side._replace(text=pattern), words.index("*")


@packing()
def pack(tensors: Value, pattern: Value) -> tuple[Tensor, Value]:
    side, place = _star_side(pattern)
    others: list[Dim] = [None] * (len(side.groups) - 1)
    total: Dim = 0
    shapes, seen = List(), []
    for number, item in enumerate(host().iterate(tensors)):
        if type(item) is Gap:
            total = None
            seen.append(Tensor(framework=item.item.framework if isinstance(item.item, Tensor) else None))
            shapes.append(Gap(shape_value(seen[-1]), item.length))
            continue
        seen.append(x := operand(item))
        pairs, packed = lined_up(side, x.shape, Described(f"tensor {number}", x))
        for index, (group, length) in enumerate(pairs):
            if differ(others[index], length):
                told = f"{group[0]} is {size_text(others[index])}, but tensor {number} is {x!r}"
                raise Clash(f'cannot pack as "{pattern}": {told}', others[index], length)
            others[index] = agree(others[index], length, "")
        total = add(total, element_count(packed))
        part = x.like(packed)
        part.cause = item.cause if isinstance(item, (Tensor, Unknown)) else None
        shapes.append(shape_value(part))
    if not seen:
        raise Unsure
    return Tensor((*others[:place], total, *others[place:]), shared_dtype(seen), shared_framework(seen)), shapes


@packing()
def unpack(tensor: Value, packed_shapes: Value, pattern: Value) -> List:
    x, (side, place) = operand(tensor), _star_side(pattern)
    flat = side._replace(groups=tuple(("*",) if group == DOTS else group for group in side.groups))
    axes = [length for _, length in lined_up(flat, x.shape, Described("{input}", x))[0]]

    def part(shape: Shape) -> Tensor:
        return Tensor(tidy((*axes[:place], *shape, *axes[place + 1 :])), x.dtype, x.framework, view_of=x)

    try:
        shapes = [sizes(shape) for shape in sequence(packed_shapes)]
    except Unsure:
        return List([Gap(part(UNKNOWN))])
    total: Dim = 0
    for shape in shapes:
        total = total if -1 in shape else add(total, element_count(shape))
    if any(-1 in shape for shape in shapes):
        rest = subtract(axes[place], total)
        return List(part(tuple(one if one != -1 else rest if len(s) == 1 else None for one in s)) for s in shapes)
    # The last part takes all that is left, so a difference always shows.
    if shapes and differ(total, axes[place]):
        told = f"the shapes hold {size_text(total)} places, but {{input}} is {x!r}"
        raise Clash(f'cannot unpack as "{pattern}": {told}', total, axes[place])
    return List(map(part, shapes))
