"""Products and matrices."""

from tftypes._analysis.models.reading import axes_of, flag, integer, sequence, text
from tftypes._analysis.models.results import named
from tftypes._analysis.models.tensorflow import operands
from tftypes._analysis.models.tensorflow.datatypes import asked
from tftypes._analysis.models.tensorflow.operands import like, matched, new, shape_of, tensor
from tftypes._analysis.models.tensorflow.operations import under
from tftypes._analysis.models.tensorflow.reductions import norm
from tftypes._analysis.rules import dtypes, layout, making, products
from tftypes._analysis.shapes import Shape, agree, broadcast, last, ranked, same_shape
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import Dim, add, extreme, shape_text

linalg, top_and_linalg = under("linalg"), under("", "linalg")


@top_and_linalg()
def matmul(
    a: Value,
    b: Value,
    transpose_a: Value = False,
    transpose_b: Value = False,
    adjoint_a: Value = False,
    adjoint_b: Value = False,
    a_is_sparse: Value = False,
    b_is_sparse: Value = False,
    output_type: Value = None,
) -> Tensor:
    flips = flag(transpose_a) or flag(adjoint_a), flag(transpose_b) or flag(adjoint_b)
    shape = products.matmul(shape_of(a), shape_of(b), *flips, vectors=False)
    return new(shape, matched(a, b) if output_type is None else asked(output_type, None))


@linalg()
def matvec(a: Value, b: Value, transpose_a: Value = False, adjoint_a: Value = False) -> Tensor:
    return new(products.matvec(shape_of(a), shape_of(b), flag(transpose_a) or flag(adjoint_a)), matched(a, b))


@top_and_linalg()
def tensordot(a: Value, b: Value, axes: Value) -> Tensor:
    is_pair = isinstance(axes, (tuple, list))
    contracted = [axes_of(side) or () for side in sequence(axes)] if is_pair else integer(axes)
    return new(products.tensordot(shape_of(a), shape_of(b), contracted), matched(a, b))


@top_and_linalg()
def einsum(equation: Value, *inputs: Value, optimize: Value = None) -> Tensor:
    given = sequence(inputs)
    return new(products.einsum(text(equation), tuple(map(shape_of, given)), stretches=False), matched(*given))


@linalg("matrix_transpose")
def matrix_transpose(a: Value, conjugate: Value = False) -> Tensor:
    return like(tensor(a), layout.matrix_transpose(shape_of(a)))


linalg.set("adjoint", lambda matrix: matrix_transpose(matrix))


@linalg()
def band_part(input: Value, num_lower: Value, num_upper: Value) -> Tensor:
    return like(tensor(input), making.triangle(shape_of(input)))


@linalg()
def diag(diagonal: Value, *, k: Value = 0) -> Tensor:
    lead, (length,) = last(shape_of(diagonal), 1)
    side = add(length, abs(integer(k)))
    return like(tensor(diagonal), (*lead, side, side))


@linalg()
def diag_part(input: Value) -> Tensor:
    lead, sides = last(shape_of(input), 2)
    return like(tensor(input), (*lead, extreme("Min", *sides)))


@linalg()
def set_diag(input: Value, diagonal: Value) -> Tensor:
    wanted, given = diag_part(input).shape, shape_of(diagonal)
    same_shape(wanted, given, f"the diagonal is {shape_text(given)}, but must be {shape_text(wanted)}")
    return new(shape_of(input), matched(input, diagonal))


@linalg()
def tensor_diag(diagonal: Value) -> Tensor:
    return like(tensor(diagonal), ranked(shape_of(diagonal)) * 2)


@linalg()
def trace(x: Value) -> Tensor:
    return like(tensor(x), last(shape_of(x), 2)[0])


def square(shape: Shape) -> tuple[Shape, Dim]:
    """The batch axes and the side of matrices that must be square."""
    lead, (rows, columns) = last(shape, 2)
    return lead, agree(rows, columns, f"the matrix {shape_text(shape)} must be square")


@linalg("inv cholesky expm logm sqrtm")
def inverse(input: Value, adjoint: Value = False) -> Tensor:
    lead, side = square(shape_of(input))
    return like(tensor(input), (*lead, side, side))


@linalg()
def det(input: Value) -> Tensor:
    return like(tensor(input), square(shape_of(input))[0])


linalg.set("logdet", lambda matrix: det(matrix))
linalg.set("slogdet", lambda input: named("LogMatrixDeterminant", sign=det(input), log_abs_determinant=det(input)))


@linalg()
def pinv(a: Value, rcond: Value = None, validate_args: Value = False) -> Tensor:
    return matrix_transpose(a)


@linalg()
def matrix_rank(a: Value, tol: Value = None, validate_args: Value = False) -> Tensor:
    return new(broadcast(trace(a).shape, () if tol is None else shape_of(tol)[:-1]), "int32")


@linalg("solve triangular_solve cholesky_solve")
def solve(matrix: Value, rhs: Value, lower: Value = True, adjoint: Value = False) -> Tensor:
    square(shape_of(matrix))
    return matmul(matrix, rhs)


@linalg()
def lstsq(matrix: Value, rhs: Value, l2_regularizer: Value = 0.0, fast: Value = True) -> Tensor:
    return matmul(matrix, rhs, transpose_a=True)


@linalg()
def eigh(tensor: Value) -> Value:
    vectors = inverse(tensor)
    return like(vectors, vectors.shape[:-1]), vectors


linalg.set("eigvalsh", lambda tensor: eigh(tensor)[0])


@linalg()
def svd(tensor: Value, full_matrices: Value = False, compute_uv: Value = True) -> Value:
    x = operands.tensor(tensor)
    left, diagonal, right = products.svd(x.shape, flag(full_matrices))
    values = new(diagonal, dtypes.real_part(x.dtype))
    return (values, like(x, left), like(x, layout.matrix_transpose(right))) if flag(compute_uv) else values


@linalg()
def qr(input: Value, full_matrices: Value = False) -> Value:
    x = tensor(input)
    q, r = products.qr(x.shape, flag(full_matrices))
    return named("Qr", q=like(x, q), r=like(x, r))


@linalg()
def normalize(tensor: Value, ord: Value = "euclidean", axis: Value = None) -> Value:
    lengths = norm(tensor, ord, axis, True)
    return like(lengths, shape_of(tensor)), lengths


@under("linalg", "math", "nn")()
def l2_normalize(x: Value, axis: Value = None, epsilon: Value = 1e-12, dim: Value = None) -> Tensor:
    return like(tensor(x), making.along(shape_of(x), axes_of(axis)))


@linalg()
def global_norm(t_list: Value) -> Tensor:
    return new((), None)


@linalg()
def cross(a: Value, b: Value) -> Tensor:
    shape = same_shape(shape_of(a), shape_of(b), "a cross product takes two tensors of one shape")
    agree(last(shape, 1)[1][0], 3, "a cross product takes vectors of 3")
    return new(shape, matched(a, b))
