"""Products that contract axes, and the factors of a matrix."""

from collections.abc import Sequence

from tftypes._analysis.rules import Shapes
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Complaint,
    Shape,
    Unsure,
    agree,
    axes_text,
    broadcast,
    element_count,
    has_rank,
    last,
    locate_all,
    ranked,
    remembered,
    same_shape,
    split,
    tidy,
    with_rank,
)
from tftypes._sizes import Dim, extreme, shape_text


@remembered
def matmul(x: Shape, y: Shape, flip_x: bool = False, flip_y: bool = False, *, vectors: bool = True) -> Shape:
    """A matrix product, with batch axes broadcast."""
    complaint = _cannot_multiply(x, y)
    if vectors and len(y) < 2 and has_rank(y):
        lead, (inner,) = last(x, 1, "the left operand")
        agree(inner, last(y, 1, "the right operand")[1][0], complaint)
        return lead
    if vectors and not has_rank(y) and len(y) < 3:
        raise Unsure  # It may be a vector.
    y_lead, right = last(y, 2, "the right operand")
    inner, columns = right[::-1] if flip_y else right
    # With a run just before the last axis, it may be a vector too. Against a plain matrix that makes no difference.
    if (vectors and len(x) < 2) or (not has_rank(x[-2:]) and not flip_x):
        x_lead, (size,) = last(x, 1, "the left operand")
        agree(size, inner, complaint)
        return tidy((*(UNKNOWN if x_lead and y_lead else (*x_lead, *y_lead)), columns))
    x_lead, left = last(x, 2, "the left operand")
    rows, size = left[::-1] if flip_x else left
    agree(size, inner, complaint)
    return (*broadcast(x_lead, y_lead, complaint), rows, columns)


def ranked_matmul(x: Shape, y: Shape, *, ranks: tuple[int, int]) -> Shape:
    """A matrix product of fixed ranks, without broadcasting."""
    left, right = with_rank(x, ranks[0], "the left operand"), with_rank(y, ranks[1], "the right operand")
    same_shape(left[:-2], right[:-2], _cannot_multiply(x, y))
    return matmul(left, right)


def matvec(x: Shape, y: Shape, flip_x: bool = False) -> Shape:
    """Matrices times vectors."""
    last(y, 1, "the vector")
    return matmul(x, (*y, 1), flip_x, vectors=False)[:-1]


def dot(x: Shape, y: Shape) -> Shape:
    """The last axis of one input against the last but one of the other."""
    if not x or not y:
        return x or y
    return _contract(ranked(x), ranked(y), [-1], [-min(2, len(y))])


def outer(x: Shape, y: Shape, *, flattens: bool = True) -> Shape:
    """The outer product of two vectors."""
    return (element_count(x), element_count(y)) if flattens else (*with_rank(x, 1), *with_rank(y, 1))


def tensordot(x: Shape, y: Shape, axes: int | Sequence[int | Sequence[int]] = 2, *, stretches: bool = False) -> Shape:
    """A contraction over that many axes, or over a pair of axes or of lists of them."""
    if isinstance(axes, int) and axes >= 0:
        lead, left = last(x, axes, "the left operand")
        last(y, axes, "the right operand")
        right = ranked(y)[:axes]
        (broadcast if stretches else same_shape)(left, right, _cannot_multiply(x, y))
        return (*lead, *y[axes:])
    if isinstance(axes, int) or len(axes) != 2:
        raise Unsure
    left_axes, right_axes = ([side] if isinstance(side, int) else list(side) for side in axes)
    if len(left_axes) != len(right_axes):
        raise Unsure
    return _contract(ranked(x), ranked(y), left_axes, right_axes, stretches)


def einsum(equation: str, operands: Shapes, *, stretches: bool = True) -> Shape:
    """What the equation says."""
    inputs, arrow, output = equation.replace(" ", "").replace("...", ".").partition("->")
    terms = inputs.split(",")
    if not all(letter.isalpha() or letter in ".," for letter in inputs + output) or len(terms) != len(operands):
        raise Unsure  # The operands may come as one list.
    sizes: dict[str, Dim] = {}
    batch: Shape = ()
    for number, (term, shape) in enumerate(zip(terms, operands, strict=True)):
        head, dots, tail = term.partition(".")
        what = f"operand {number} ({term.replace('.', '...')})"
        if dots:
            rest, ends = last(shape, len(tail), what)
            if has_rank(rest) and len(rest) < len(head):
                raise Clash(f"{what} is {shape_text(shape)}, but it must have at least {axes_text(len(term) - 1)}")
            if len(split(rest)[0]) < len(head):
                raise Unsure
            own = (*ranked(rest[: len(head)]), *ends)
            batch = broadcast(batch, rest[len(head) :])
        else:
            own = with_rank(shape, len(term), what)
        for letter, size in zip(head + tail, own, strict=True):
            if sizes.setdefault(letter, size) != size:
                complaint = f"{what} is {shape_text(shape)}, which gives {letter!r} a second size"
                sizes[letter] = _match(size, sizes[letter], complaint, stretches)
    if not arrow:
        output = "." + "".join(sorted(letter for letter in sizes if inputs.count(letter) == 1))
    if missing := sorted(set(output) - {".", *sizes}):
        raise Clash(f"the output of {equation!r} has {missing[0]!r}, which no operand has")
    return tidy(axis for letter in output for axis in (batch if letter == "." else (sizes[letter],)))


def svd(x: Shape, is_full: bool) -> tuple[Shape, Shape, Shape]:
    """`U`, `S` and `Vh`, which multiply to the input."""
    lead, (rows, columns) = last(x, 2)
    least = extreme("Min", rows, columns)
    left, right = (rows, columns) if is_full else (least, least)
    return (*lead, rows, left), (*lead, least), (*lead, right, columns)


def qr(x: Shape, is_full: bool) -> tuple[Shape, Shape]:
    lead, (rows, columns) = last(x, 2)
    inner = rows if is_full else extreme("Min", rows, columns)
    return (*lead, rows, inner), (*lead, inner, columns)


def _cannot_multiply(x: Shape, y: Shape) -> Complaint:
    return lambda: f"cannot multiply {shape_text(x)} by {shape_text(y)}"


def _match(a: Dim, b: Dim, complaint: Complaint, stretches: bool) -> Dim:
    return ranked(broadcast((a,), (b,), complaint))[0] if stretches else agree(a, b, complaint)


def _contract(
    x: tuple[Dim, ...], y: tuple[Dim, ...], x_axes: list[int], y_axes: list[int], stretches: bool = False
) -> Shape:
    left, right = locate_all(x, x_axes), locate_all(y, y_axes)
    for one, other in zip(left, right, strict=True):
        _match(x[one], y[other], _cannot_multiply(x, y), stretches)
    return (*[s for i, s in enumerate(x) if i not in left], *[s for i, s in enumerate(y) if i not in right])
