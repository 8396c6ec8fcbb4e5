"""torch.linalg, and its older names in torch itself."""

from tftypes._analysis.models import reading
from tftypes._analysis.models.results import named
from tftypes._analysis.models.torch import arranging
from tftypes._analysis.models.torch.common import asked_dtype, tensor
from tftypes._analysis.models.torch.numbers import made
from tftypes._analysis.models.torch.products import cross, matmul
from tftypes._analysis.models.torch.promotion import is_autocast, must_be, shared, summed, to_complex, widened
from tftypes._analysis.models.torch.reductions import reduced
from tftypes._analysis.models.torch.rows import BOTH, TORCH, Rows
from tftypes._analysis.rules import dtypes, products
from tftypes._analysis.shapes import Shape, Unsure, agree, broadcast, element_count, has_rank, last, ranked, tidy
from tftypes._analysis.values import DType, Tensor, Value
from tftypes._sizes import Dim, extreme

_LINALG = Rows("torch.linalg")


def _matrices(value: Value) -> tuple[Shape, Dim, Dim, DType]:
    """The batch axes, rows, columns and dtype."""
    x = tensor(value)
    lead, (rows, columns) = last(x.shape, 2)
    must_be(x, "float complex")
    return lead, rows, columns, widened(x.dtype)


def _squares(value: Value) -> tuple[Shape, Dim, DType]:
    lead, rows, columns, dtype = _matrices(value)
    return lead, agree(rows, columns, lambda: f"{value} must hold square matrices"), dtype


@_LINALG("inv cholesky matrix_exp")
@BOTH("inverse cholesky cholesky_inverse matrix_exp")
def inverse(input: Value = None, upper: Value = False, *, A: Value = None) -> Tensor:
    lead, side, dtype = _squares(A if input is None else input)
    return made((*lead, side, side), dtype)


def _status(result: Tensor) -> Tensor:
    return made(last(result.shape, 2)[0], "int32")


@_LINALG()
def inv_ex(A: Value, *, check_errors: Value = False) -> Value:
    return named(inverse=inverse(A), info=_status(inverse(A)))


@_LINALG()
def cholesky_ex(A: Value, *, upper: Value = False, check_errors: Value = False) -> Value:
    return named(L=inverse(A), info=_status(inverse(A)))


@_LINALG()
@BOTH()
def matrix_power(input: Value, n: Value) -> Tensor:
    x = tensor(input)
    return made(inverse(made(x.shape, None)).shape, None if is_autocast() else x.dtype)


@_LINALG("det")
@BOTH("det logdet")
def determinant(input: Value = None, *, A: Value = None) -> Tensor:
    lead, _, dtype = _squares(A if input is None else input)
    return made(lead, dtype)


@_LINALG()
@BOTH()
def slogdet(input: Value) -> Value:
    sign = determinant(input)
    return named(sign=sign, logabsdet=made(sign.shape, dtypes.real_part(sign.dtype)))


@_LINALG("pinv")
@BOTH("pinverse")
def pseudo_inverse(input: Value, *settings: Value, **options: Value) -> Tensor:
    if any(isinstance(one, Tensor) and one.shape for one in (*settings, *options.values())):
        raise Unsure  # Tolerances broadcast with the batch.
    lead, rows, columns, dtype = _matrices(input)
    return made((*lead, columns, rows), dtype)


@_LINALG()
def matrix_rank(A: Value, *settings: Value, **options: Value) -> Tensor:
    return made(_matrices(A)[0], "int64")


@_LINALG()
def cond(A: Value, p: Value = None) -> Tensor:
    lead, _, _, dtype = _matrices(A)
    return made(lead, dtypes.real_part(dtype))


@_LINALG()
def eigvalsh(A: Value, UPLO: Value = "L") -> Tensor:
    lead, side, dtype = _squares(A)
    return made((*lead, side), dtypes.real_part(dtype))


@_LINALG()
def eigh(A: Value, UPLO: Value = "L") -> Value:
    return named(eigenvalues=eigvalsh(A), eigenvectors=inverse(A))


@_LINALG()
def eigvals(A: Value) -> Tensor:
    lead, side, dtype = _squares(A)
    return made((*lead, side), to_complex(dtype))


@_LINALG()
def eig(A: Value) -> Value:
    values = eigvals(A)
    return named(eigenvalues=values, eigenvectors=values.like(inverse(A).shape))


@_LINALG()
def svdvals(A: Value, *, driver: Value = None) -> Tensor:
    lead, rows, columns, dtype = _matrices(A)
    return made((*lead, extreme("Min", rows, columns)), dtypes.real_part(dtype))


@_LINALG()
def svd(A: Value, full_matrices: Value = True, *, driver: Value = None) -> Value:
    dtype = _matrices(A)[-1]
    left, _, right = products.svd(tensor(A).shape, reading.flag(full_matrices))
    return named(U=made(left, dtype), S=svdvals(A), Vh=made(right, dtype))


@BOTH("svd")
def old_svd(input: Value, some: Value = True, compute_uv: Value = True) -> Value:
    left, values, right = svd(input, not (reading.flag(some) and reading.flag(compute_uv)))
    return named(U=left, S=values, V=arranging.transpose(right, -2, -1))


@TORCH("svd_lowrank pca_lowrank")
def low_rank(A: Value, q: Value = None, *settings: Value, **options: Value) -> Value:
    lead, rows, columns, dtype = _matrices(A)
    rank = extreme("Min", 6 if q is None else reading.size(q), extreme("Min", rows, columns))
    return (
        made((*lead, rows, rank), dtype),
        made((*lead, rank), dtypes.real_part(dtype)),
        made((*lead, columns, rank), dtype),
    )


@_LINALG()
def qr(A: Value, mode: Value = "reduced") -> Value:
    dtype = _matrices(A)[-1]
    q, r = products.qr(tensor(A).shape, reading.text(mode) == "complete")
    return named(Q=made((0,) if mode == "r" else q, dtype), R=made(r, dtype))


@BOTH("qr")
def old_qr(input: Value, some: Value = True) -> Value:
    return qr(input, "reduced" if reading.flag(some) else "complete")


@_LINALG()
def lu(A: Value, *, pivot: Value = True) -> Value:
    lead, rows, _, dtype = _matrices(A)
    lower, upper = qr(A)
    return named(P=made((*lead, rows, rows) if reading.flag(pivot) else (0,), dtype), L=lower, U=upper)


@_LINALG()
def lu_factor(A: Value, *, pivot: Value = True) -> Value:
    pivots = made(svdvals(A).shape, "int32")
    return named(LU=tensor(A).like(tensor(A).shape), pivots=pivots)


def _solved(matrices: Value, known: Value, left: Value = True) -> Tensor:
    lead, side, _ = _squares(matrices)
    others, (rows, columns) = last(tensor(known).shape, 2, "the right-hand side")
    agree(side, rows if reading.flag(left) else columns, lambda: f"cannot solve {matrices} for {known}")
    return made(tidy((*broadcast(lead, others), rows, columns)), widened(shared(tensor(matrices), tensor(known))))


@_LINALG()
def solve(A: Value, B: Value, *, left: Value = True) -> Tensor:
    a, b = tensor(A), tensor(B)
    sizes, theirs = ranked(a.shape), ranked(b.shape)
    if len(theirs) == 1 or theirs == sizes[:-1]:
        columns = _solved(a, b.like((*theirs, 1)))
        return columns.like(columns.shape[:-1])
    if len(theirs) == len(sizes) - 1 and not all(isinstance(size, int) for size in (*sizes, *theirs)):
        raise Unsure  # It may be a batch of vectors.
    return _solved(a, b, left)


@_LINALG()
def solve_triangular(A: Value, B: Value, *, upper: Value, left: Value = True, unitriangular: Value = False) -> Tensor:
    return made(_solved(made(tensor(A).shape, None), made(tensor(B).shape, None), left).shape, _if_same(A, B))


def _if_same(a: Value, b: Value) -> DType:
    return widened(tensor(a).dtype) if tensor(a).dtype == tensor(b).dtype else None


@_LINALG()
def lu_solve(LU: Value, pivots: Value, B: Value, *, left: Value = True, adjoint: Value = False) -> Tensor:
    return _solved(LU, B, left)


@BOTH("lu_solve")
def old_lu_solve(input: Value, LU_data: Value, LU_pivots: Value) -> Tensor:
    return _solved(LU_data, input)


@_LINALG()
def solve_ex(A: Value, B: Value, *, left: Value = True, check_errors: Value = False) -> Value:
    return named(result=solve(A, B, left=left), info=_status(tensor(A)))


@_LINALG()
def lu_factor_ex(A: Value, *, pivot: Value = True, check_errors: Value = False) -> Value:
    factors, pivots = lu_factor(A)
    return named(LU=factors, pivots=pivots, info=_status(factors))


@_LINALG()
def householder_product(A: Value, tau: Value) -> Tensor:
    lead, rows, columns, dtype = _matrices(A)
    return made((*lead, rows, columns), dtype)


@_LINALG()
def tensorinv(A: Value, ind: Value = 2) -> Tensor:
    sizes, cut = ranked(tensor(A).shape), reading.integer(ind)
    agree(element_count(sizes[:cut]), element_count(sizes[cut:]), lambda: f"{A} is not square when cut at {cut}")
    return tensor(A).like((*sizes[cut:], *sizes[:cut]))


@_LINALG()
def tensorsolve(A: Value, B: Value) -> Tensor:
    return tensor(A).like(ranked(tensor(A).shape)[len(ranked(tensor(B).shape)) :])


@BOTH()
def cholesky_solve(input: Value, input2: Value, upper: Value = False) -> Tensor:
    return _solved(input2, input)


@BOTH()
def triangular_solve(input: Value, A: Value, *settings: Value, **options: Value) -> Value:
    solution = solve_triangular(A, input, upper=True)
    coefficients = solution.like((*last(solution.shape, 2)[0], *last(tensor(A).shape, 2)[1]))
    return named(solution=solution, cloned_coefficient=coefficients)


@_LINALG()
def lstsq(A: Value, B: Value, rcond: Value = None, *, driver: Value = None) -> Value:
    lead, rows, columns, dtype = _matrices(A)
    theirs = ranked(tensor(B).shape)
    if not has_rank(lead) or len(theirs) not in (len(lead) + 1, len(lead) + 2):
        raise Unsure
    agree(rows, theirs[len(lead)], lambda: f"cannot solve {A} for {B}")
    solution = made((*broadcast(lead, theirs[: len(lead)]), columns, *theirs[len(lead) + 1 :]), dtype)
    residuals, rank, values = (Tensor(framework="torch") for _ in range(3))
    return named(solution=solution, residuals=residuals, rank=rank, singular_values=values)


@_LINALG("norm vector_norm")
def norm(input: Value, ord: Value = None, dim: Value = None, keepdim: Value = False, *, dtype: Value = None) -> Tensor:
    x = tensor(input)
    must_be(x, "float complex")
    return reduced(x, dim, keepdim, widened(dtypes.real_part(asked_dtype(dtype, x.dtype))))


@_LINALG()
def matrix_norm(
    A: Value, ord: Value = 0, dim: Value = (-2, -1), keepdim: Value = False, *, dtype: Value = None
) -> Tensor:
    return norm(A, ord, dim, keepdim, dtype=dtype)


@_LINALG()
def vecdot(x: Value, y: Value, *, dim: Value = -1) -> Tensor:
    a, b = tensor(x), tensor(y)
    dim = -1 if len(a.shape) == len(b.shape) == 1 and has_rank(a.shape + b.shape) else dim  # torch ignores it then.
    return reduced(made(broadcast(a.shape, b.shape), None), dim, False, None if is_autocast() else shared(a, b))


@_LINALG()
def multi_dot(tensors: Value) -> Tensor:
    first, *others = [tensor(one) for one in reading.sequence(tensors)] or [tensor(None)]
    for other in others:
        first = matmul(first, other)
    return first.like(first.shape)


@_LINALG()
def vander(x: Value, *, N: Value = None) -> Tensor:
    lead, (length,) = last(tensor(x).shape or (1,), 1)
    return made((*lead, length, length if N is None else reading.size(N)), summed(tensor(x).dtype))


_LINALG("matmul")(matmul)
_LINALG("cross")(lambda input, other, *, dim=-1: cross(input, other, dim))
_LINALG("diagonal")(lambda A, *, offset=0, dim1=-2, dim2=-1: arranging.diagonal(A, offset, dim1, dim2))
