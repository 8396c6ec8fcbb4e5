"""Linear maps, embeddings and distances."""

from tftypes._analysis.host import host
from tftypes._analysis.models.reading import flag, integer, size
from tftypes._analysis.models.torch import strides
from tftypes._analysis.models.torch.common import asked_dtype, operand, tensor
from tftypes._analysis.models.torch.nn.operands import (
    ALSO_IN_TORCH,
    FUNCTIONAL,
    floating,
    given,
    made,
    must_be,
    must_have_rank,
    must_have_shape,
    promoted,
    shared_dtype,
    takes,
)
from tftypes._analysis.rules import dtypes, making, notes, products
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Unsure,
    broadcast,
    element_count,
    has_rank,
    last,
    ranked,
    same_shape,
    size_at,
    with_rank,
)
from tftypes._analysis.values import Tensor, Unknown, Value
from tftypes._sizes import Dim, floor_divide, multiply, shape_text, subtract

_NO_CHANCE = 1e-6


def dense(name: str, input: Value, weight: Value, bias: Value, outputs: Dim = None) -> Tensor:
    """`outputs` serves where the weight is not known."""
    x, matrix = operand(input), tensor(weight)
    if not has_rank(matrix.shape) and name != "Linear" and len(matrix.shape) < 3:
        raise Unsure  # It may be a vector.
    *rows, inputs = with_rank(matrix.shape, 1 if len(matrix.shape) == 1 and has_rank(matrix.shape) else 2, "the weight")
    lead, (found,) = last(x.shape, 1, "{input}")
    takes(name, inputs, "features", x, found)
    shape = (*lead, *[outputs if row is None else row for row in rows])
    if isinstance(bias, Tensor) and bias.shape != shape[-1:]:
        broadcast(bias.shape, shape, f"the bias is {bias}, but the result is {shape_text(shape)}")
    return strides.contiguous(made(shape, shared_dtype(name, x, weight)))


@FUNCTIONAL()
def linear(input: Value, weight: Value, bias: Value = None) -> Tensor:
    return dense("linear", input, weight, bias)


@ALSO_IN_TORCH()
def bilinear(input1: Value, input2: Value, weight: Value, bias: Value = None) -> Tensor:
    x, y = tensor(input1), tensor(input2)
    outputs, left, right = with_rank(tensor(weight).shape, 3, "the weight")
    (x_lead, (x_size,)), (y_lead, (y_size,)) = last(x.shape, 1), last(y.shape, 1)
    takes("bilinear", left, "features", x, x_size)
    takes("bilinear", right, "features", y, y_size, "the second input")
    lead = same_shape(x_lead, y_lead, f"the leading axes of {x} and {y} must be the same")
    if isinstance(bias, Tensor) and bias.shape:
        takes("bilinear", outputs, "biases", bias, last(bias.shape, 1)[1][0], "the bias")
    shared_dtype("bilinear", x, y, what="as its second input")
    return made((*lead, outputs), shared_dtype("bilinear", x, weight))


def must_index(name: str, indices: Tensor, count: Dim, what: str, ignored: Value = None) -> None:
    """Indices whose values are known must be in range. So must random ones, unless they have a chance to be."""
    if isinstance(count, int) and not isinstance(ignored, Unknown):
        for index in indices.values or ():
            if isinstance(index, int) and not 0 <= index < count and index != ignored:
                raise Clash(f"{name} has {count} {what}, but is given the index {int(index)}", count)
        drawn, draws = notes.noted(indices, notes.DRAWN_FROM), element_count(indices.shape)
        if drawn and isinstance(draws, int):
            valid = max(0, min(drawn.stop, count) - max(drawn.start, 0))
            valid += isinstance(ignored, int) and ignored in drawn and not 0 <= ignored < count
            if (valid / (drawn.stop - drawn.start)) ** draws < _NO_CHANCE:
                raise Clash(f"{name} has {count} {what}, but is given indices from {drawn[0]} to {drawn[-1]}", count)


def look_up(name: str, input: Value, weight: Value) -> Tensor:
    indices, table = operand(input), tensor(weight)
    rows, width = with_rank(table.shape, 2, "the weight")
    must_be(name, "indices", indices, ("int64", "int32"))
    must_index(name, indices, rows, "rows")
    return made((*indices.shape, width), table.dtype)


@FUNCTIONAL()
def embedding(
    input: Value,
    weight: Value,
    padding_idx: Value = None,
    max_norm: Value = None,
    norm_type: Value = 2.0,
    scale_grad_by_freq: Value = False,
    sparse: Value = False,
) -> Tensor:
    return look_up("embedding", input, weight)


@FUNCTIONAL()
def embedding_bag(
    input: Value,
    weight: Value,
    offsets: Value = None,
    max_norm: Value = None,
    norm_type: Value = 2,
    scale_grad_by_freq: Value = False,
    mode: Value = "mean",
    sparse: Value = False,
    per_sample_weights: Value = None,
    include_last_offset: Value = False,
    padding_idx: Value = None,
) -> Tensor:
    indices, table = operand(input), tensor(weight)
    if dtypes.kind(table.dtype) == "int":
        raise Unsure  # The two may come in the other order.
    width = with_rank(table.shape, 2, "the weight")[1]
    if given(offsets) is None:
        must_be("embedding_bag", "indices", indices, ("int64", "int32"))
    must_have_shape("embedding_bag", "weights", per_sample_weights, indices.shape)
    bags: Dim = None
    if offsets is None:
        bags = size_at(must_have_rank("embedding_bag without offsets", indices, 2), 0)
    elif isinstance(offsets, Tensor):
        must_have_rank("embedding_bag with offsets", indices, 1)
        bags = subtract(with_rank(offsets.shape, 1, "the offsets")[0], int(flag(include_last_offset)))
        if dtypes.kind(indices.dtype) == "float":
            must_be("embedding_bag", "indices", indices, ("int64",))
    return made((bags, width), table.dtype)


@FUNCTIONAL()
def one_hot(tensor: Value, num_classes: Value = -1) -> Tensor:
    indices = given(tensor) or made(UNKNOWN, None)
    must_be("one_hot", "indices", indices, ("int64",))
    count = size(num_classes)
    if count != -1:
        must_index("one_hot", indices, count, "classes")
        return made((*indices.shape, count), "int64")
    known = indices.values
    if known and all(isinstance(one, int) for one in known):
        return made((*indices.shape, int(max(known)) + 1), "int64")
    result = made((*indices.shape, None), "int64")
    result.cause = host().unknown("the number of classes in the data", "pass num_classes", free=True).cause
    return result


@ALSO_IN_TORCH()
def cosine_similarity(x1: Value, x2: Value, dim: Value = 1, eps: Value = 1e-8) -> Tensor:
    x, y = tensor(x1), tensor(x2)
    if dtypes.kind(y.dtype) in ("int", "bool"):
        floating("cosine_similarity", x)
    return made(making.reduce(broadcast(x.shape, y.shape), (integer(dim),)), promoted(x, y))


@ALSO_IN_TORCH()
def pairwise_distance(x1: Value, x2: Value, p: Value = 2.0, eps: Value = 1e-6, keepdim: Value = False) -> Tensor:
    x, y = tensor(x1), tensor(x2)
    return made(making.reduce(broadcast(x.shape, y.shape), (-1,), flag(keepdim)), promoted(x, y))


@ALSO_IN_TORCH()
def pdist(input: Value, p: Value = 2) -> Tensor:
    x = operand(input)
    rows = size_at(must_have_rank("pdist", x, 2), 0)
    return made((floor_divide(multiply(rows, subtract(rows, 1)), 2),), floating("pdist", x))


@FUNCTIONAL()
def grouped_mm(
    mat_a: Value, mat_b: Value, *, offs: Value = None, bias: Value = None, out_dtype: Value = None
) -> Tensor:
    a, b = ranked(tensor(mat_a).shape), ranked(tensor(mat_b).shape)
    if not {len(a), len(b)} <= {2, 3}:
        raise Clash(f"grouped_mm takes 2 or 3 axes, but got {mat_a} and {mat_b}")
    if len(a) == len(b) == 2:
        shape = (*with_rank(tensor(offs).shape, 1, "the offsets"), a[0], b[1])
    else:
        shape = (*(a[:1] if len(a) == len(b) else ()), *ranked(products.matmul(a[-2:], b[-2:])))
    return made(shape, asked_dtype(out_dtype, tensor(mat_a).dtype))


@FUNCTIONAL()
def scaled_mm(mat_a: Value, mat_b: Value, *scales: Value, output_dtype: Value = None, **settings: Value) -> Tensor:
    # The inner sizes may be packed, and so differ.
    shape = with_rank(tensor(mat_a).shape, 2)[0], with_rank(tensor(mat_b).shape, 2)[1]
    return made(shape, None if len(scales) > 7 else asked_dtype(output_dtype, "bfloat16"))


@FUNCTIONAL()
def scaled_grouped_mm(
    mat_a: Value, mat_b: Value, *scales: Value, offs: Value = None, output_dtype: Value = None, **settings: Value
) -> Tensor:
    if len(scales) > 7:
        raise Unsure
    return made(grouped_mm(mat_a, mat_b, offs=offs).shape, asked_dtype(output_dtype, "bfloat16"))
