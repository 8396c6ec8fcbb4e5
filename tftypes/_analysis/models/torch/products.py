"""Matrix products, and the other operations that contract axes."""

from functools import reduce

from tftypes._analysis.models import reading
from tftypes._analysis.models.torch import strides
from tftypes._analysis.models.torch.common import tensor
from tftypes._analysis.models.torch.elementwise import operator_row
from tftypes._analysis.models.torch.numbers import made
from tftypes._analysis.models.torch.pointwise import multiply as multiply_elements
from tftypes._analysis.models.torch.promotion import is_autocast, product_dtype, promote, promote_all, shared, widened
from tftypes._analysis.models.torch.rows import BOTH, METHOD, TORCH, Row
from tftypes._analysis.rules import layout, products
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Unsure,
    agree,
    broadcast,
    last,
    locate,
    must_broadcast_to,
    ranked,
    size_at,
    with_rank,
)
from tftypes._analysis.values import Tensor, Value


@BOTH()
def matmul(input: Value, other: Value) -> Tensor:
    x, y = tensor(input), tensor(other)
    try:
        shape = products.matmul(x.shape, y.shape)
    except Unsure:
        shape = UNKNOWN
    result = made(shape, product_dtype(x, y) if x.framework == y.framework else None)
    return strides.contiguous(result) if len(x.shape) >= len(y.shape) > 1 else result


METHOD.set("__matmul__", operator_row(matmul))
METHOD.set("__rmatmul__", operator_row(matmul, reflected=True))


def _of_ranks(left: int, right: int) -> Row:
    def row(input: Value, other: Value = None, out_dtype: Value = None, **named: Value) -> Tensor:
        x, y = tensor(input), tensor(next(iter(named.values())) if other is None and named else other)
        shape = products.ranked_matmul(x.shape, y.shape, ranks=(left, right))
        if right == 1 and is_autocast():
            return made(shape, None)  # It depends on the device.
        return made(shape, product_dtype(x, y) if out_dtype is None else None)

    return row


mm, bmm, mv = BOTH("mm")(_of_ranks(2, 2)), BOTH("bmm")(_of_ranks(3, 3)), BOTH("mv")(_of_ranks(2, 1))
BOTH("dot vdot")(_of_ranks(1, 1))
TORCH("spmm sparse.mm")(mm)


@BOTH("outer ger")
def outer(input: Value, vec2: Value) -> Tensor:
    x, y = tensor(input), tensor(vec2)
    return made(products.outer(x.shape, y.shape, flattens=False), promote(x.dtype, y.dtype))


def _summed_bmm(batch1: Value, batch2: Value) -> Tensor:
    each = bmm(batch1, batch2)
    return made(each.shape[1:], each.dtype)


def _added(product: Row, first: str, second: str) -> Row:
    def row(input: Value, a: Value = None, b: Value = None, **named: Value) -> Tensor:
        x, result = tensor(input), product(named.get(first, a), named.get(second, b))
        if named.get("beta") != 0:
            must_broadcast_to(x.shape, result.shape)
        if product is outer:
            return made(result.shape, x.dtype if x.dtype == result.dtype else None)
        return made(result.shape, result.dtype if is_autocast() else shared(x, result))

    return row


BOTH("addmm", "_")(_added(mm, "mat1", "mat2"))
BOTH("addmv", "_")(_added(mv, "mat", "vec"))
BOTH("addr", "_")(_added(outer, "vec1", "vec2"))
BOTH("baddbmm", "_")(_added(bmm, "batch1", "batch2"))
BOTH("addbmm", "addbmm_")(_added(_summed_bmm, "batch1", "batch2"))


@BOTH()
def inner(input: Value, other: Value) -> Tensor:
    x, y = tensor(input), tensor(other)
    if not x.shape or not y.shape:
        return multiply_elements(x, y)  # type: ignore[no-any-return]
    (x_lead, (ours,)), (y_lead, (theirs,)) = last(ranked(x.shape), 1), last(ranked(y.shape), 1)
    agree(ours, theirs, f"cannot multiply {x} by {y} along their last axes")
    return made((*x_lead, *y_lead), product_dtype(x, y))


@TORCH()
def tensordot(a: Value, b: Value, dims: Value = 2) -> Tensor:
    x, y = tensor(a), tensor(b)
    if isinstance(dims, Tensor):
        raise Unsure
    axes = dims if isinstance(dims, int) else [reading.axes(side) or () for side in reading.sequence(dims)]
    return made(products.tensordot(x.shape, y.shape, axes, stretches=True), product_dtype(x, y))


@TORCH()
def einsum(equation: Value, *operands: Value) -> Tensor:
    given = operands[0] if len(operands) == 1 and isinstance(operands[0], (tuple, list)) else operands
    xs, text = [tensor(one) for one in reading.sequence(given)], reading.text(equation)
    shape = products.einsum(text, tuple(x.shape for x in xs))
    inputs, arrow, output = text.partition("->")
    summed = {letter for letter in inputs if letter.isalpha() and (letter not in output if arrow else True)}
    if len(xs) == 2 and arrow and _contracts(inputs, summed, xs):
        return made(shape, product_dtype(*xs))
    # Without a matrix product, it multiplies and sums, which promote.
    dtype = promote_all(*[x.dtype for x in xs])
    is_sure = not is_autocast() and (not summed or "float" in str(dtype) or dtype in ("int64", "complex64"))
    return made(shape, dtype if is_sure else None)


def _contracts(inputs: str, summed: set[str], xs: list[Tensor]) -> bool:
    """Whether two operands surely go to a matrix product as they are."""
    sizes = []
    for term, x in zip(inputs.replace(" ", "").split(","), xs, strict=True):
        head, _, tail = term.partition("...")
        sizes.append(dict([*zip(head, x.shape, strict=False), *zip(tail[::-1], x.shape[::-1], strict=False)]))
    return bool(summed) and all(own.get(letter) not in (None, 1) for own in sizes for letter in summed)


@BOTH()
def kron(input: Value, other: Value) -> Tensor:
    x, y = tensor(input), tensor(other)
    return made(layout.tile(x.shape, y.shape), promote(x.dtype, y.dtype))


@BOTH()
def cross(input: Value, other: Value, dim: Value = None) -> Tensor:
    x, y = tensor(input), tensor(other)
    for one in (x, y) if isinstance(dim, int) else ():
        agree(size_at(one.shape, locate(one.shape, dim)), 3, f"a cross product along axis {dim} of {one}")
    if dim is None and all(isinstance(size, int) and size != 3 for size in x.shape):
        raise Clash(f"a cross product needs an axis of size 3, but {{input}} is {x}")
    return made(broadcast(x.shape, y.shape), shared(x, y))


@TORCH()
def cdist(x1: Value, x2: Value, p: Value = 2, compute_mode: Value = None) -> Tensor:
    x, y = tensor(x1), tensor(x2)
    return made(products.matmul(x.shape, y.shape, flip_y=True, vectors=False), widened(shared(x, y)))


@TORCH()
def chain_matmul(*matrices: Value) -> Tensor:
    first, *others = [tensor(one) for one in reading.sequence(matrices)] or [tensor(None)]
    return reduce(mm, others, first.like(with_rank(first.shape, 2)))
