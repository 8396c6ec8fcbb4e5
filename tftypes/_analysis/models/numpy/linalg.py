"""numpy.linalg."""

from tftypes._analysis.models.numpy.contracting import matmul_of, product, tensordot_of, vecdot_of
from tftypes._analysis.models.numpy.dialect import NUMPY, Dialect, viewing, with_out
from tftypes._analysis.models.numpy.reductions import reduced
from tftypes._analysis.models.reading import axes_of, flag, integer, sequence, text
from tftypes._analysis.models.results import named
from tftypes._analysis.models.table import ROWS, Names
from tftypes._analysis.rules import dtypes, products, suspicions
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Shape,
    Unsure,
    agree,
    broadcast,
    has_rank,
    last,
    ranked,
    tidy,
    with_rank,
)
from tftypes._analysis.values import DType, Tensor, Value
from tftypes._sizes import Dim, extreme


def _square(x: Tensor) -> tuple[Shape, Dim]:
    lead, (rows, columns) = last(x.shape, 2)
    return lead, agree(rows, columns, lambda: f"the matrix {x!r} must be square")


def _working(d: Dialect, *arrays: Tensor) -> DType:
    """What LAPACK computes in."""
    if d.has_scalars and any(x.dtype == "float16" for x in arrays):
        raise Clash("linalg does not take float16", about_dtype=True)
    return d.common(*[d.floating(x.dtype) for x in arrays])


def add_linalg(d: Dialect) -> None:
    linalg = Names(f"{d.module}.linalg")

    @linalg("inv cholesky")
    def inv(a: Value, *, upper: Value = False) -> Value:
        x = d.array(a)
        lead, size = _square(x)
        return d.result((*lead, size, size), _working(d, x))

    @linalg()
    def pinv(a: Value, rcond: Value = None, hermitian: Value = False, *, rtol: Value = None) -> Value:
        x = d.array(a)
        lead, (rows, columns) = last(x.shape, 2)
        return d.result((*lead, columns, rows), None if 0 in x.shape else _working(d, x))

    @linalg()
    def det(a: Value) -> Value:
        x = d.array(a)
        return d.result(_square(x)[0], _working(d, x))

    @linalg()
    def slogdet(a: Value) -> Value:
        sign = det(a)
        return named("SlogdetResult", sign=sign, logabsdet=d.result(sign.shape, dtypes.real_part(sign.dtype)))

    @linalg()
    def solve(a: Value, b: Value) -> Value:
        x, y = d.arrays(a, b)
        (lead, size), dtype = _square(x), _working(d, x, y)
        if not has_rank(y.shape) and len(y.shape) < 3:
            return d.result(UNKNOWN, dtype)
        if len(y.shape) == 1:
            return d.result((*lead, agree(size, ranked(y.shape)[0], lambda: f"cannot solve {x!r} for {y!r}")), dtype)
        others, (rows, columns) = last(y.shape, 2, "the right side")
        size = agree(size, rows, lambda: f"cannot solve {x!r} for {y!r}")
        return d.result((*broadcast(lead, others), size, columns), dtype)

    @linalg()
    def lstsq(a: Value, b: Value, rcond: Value = None) -> Value:
        x, y = d.arrays(a, b)
        (rows, columns), dtype = with_rank(x.shape, 2), _working(d, x, y)
        if has_rank(y.shape):
            sizes = with_rank(y.shape, 1 if len(y.shape) < 2 else 2, "the right side")
            agree(rows, sizes[0], lambda: f"cannot solve {x!r} for {y!r}")
        solution = d.new((columns, *(y.shape[1:] if has_rank(y.shape) else UNKNOWN)), dtype)
        singular = d.new((extreme("Min", rows, columns),), dtypes.real_part(dtype))
        return solution, d.new((None,), dtypes.real_part(dtype)), d.result((), "int32"), singular

    @linalg()
    @viewing
    def matrix_power(a: Value, n: Value) -> Value:
        x = d.array(a)
        lead, size = _square(x)
        is_same = d.floating(x.dtype) == x.dtype or (isinstance(n, int) and n >= 0)
        return d.result((*lead, size, size), x.dtype if is_same else None, None, x)

    @linalg()
    def tensorinv(a: Value, ind: Value = 2) -> Value:
        x = d.array(a)
        sizes, cut = ranked(x.shape), integer(ind)
        return d.result((*sizes[cut:], *sizes[:cut]), _working(d, x))

    @linalg()
    def tensorsolve(a: Value, b: Value) -> Value:
        x, y = d.arrays(a, b)
        if len(ranked(x.shape)) <= len(ranked(y.shape)):
            raise Unsure
        return d.result(x.shape[len(y.shape) :], _working(d, x, y))

    @linalg()
    def eigvals(a: Value) -> Value:
        x = d.array(a)
        (lead, size), dtype = _square(x), _working(d, x)
        # Those of a real matrix are real or not, as they come.
        return d.new((*lead, size), dtype if dtypes.kind(dtype) == "complex" else None)

    @linalg()
    def eig(a: Value) -> Value:
        values = eigvals(a)
        vectors = d.new((*values.shape, values.shape[-1]), values.dtype)
        return named("EigResult", eigenvalues=values, eigenvectors=vectors)

    @linalg()
    def eigvalsh(a: Value, UPLO: Value = "L") -> Value:
        return d.new(eigvals(a).shape, dtypes.real_part(_working(d, d.array(a))))

    @linalg()
    def eigh(a: Value, UPLO: Value = "L") -> Value:
        values = eigvalsh(a)
        vectors = d.new((*values.shape, values.shape[-1]), _working(d, d.array(a)))
        return named("EighResult", eigenvalues=values, eigenvectors=vectors)

    @linalg("svd")
    def svd(a: Value, full_matrices: Value = True, compute_uv: Value = True, hermitian: Value = False) -> Value:
        x = d.array(a)
        (_, diagonal, _), dtype = products.svd(x.shape, False), _working(d, x)
        values = d.new(diagonal, dtypes.real_part(dtype))
        if not flag(compute_uv):
            return values
        left, _, right = products.svd(x.shape, flag(full_matrices))
        return named("SVDResult", U=d.new(left, dtype), S=values, Vh=d.new(right, dtype))

    linalg.set("svdvals", lambda x: svd(x, compute_uv=False))

    @linalg()
    def qr(a: Value, mode: Value = "reduced") -> Value:
        x = d.array(a)
        shapes, dtype = products.qr(x.shape, mode == "complete"), _working(d, x)
        if text(mode) not in ("reduced", "complete", "r"):
            raise Unsure
        q, r = (d.new(shape, dtype) for shape in shapes)
        return r if mode == "r" else named("QRResult", Q=q, R=r)

    @linalg()
    def vector_norm(x: Value, /, *, axis: Value = None, keepdims: Value = False, ord: Value = 2) -> Value:
        source = d.array(x)
        made = d.result(reduced(source, axis, keepdims), dtypes.real_part(d.floating(source.dtype)))
        return suspicions.on_purpose(made)

    @linalg()
    def norm(x: Value, ord: Value = None, axis: Value = None, keepdims: Value = False) -> Value:
        shape = d.array(x).shape
        if axis is None and isinstance(ord, (int, float, str)) and has_rank(shape) and len(shape) > 2:
            raise Clash(f"a norm of order {ord} takes a vector or a matrix, but {{input}} is {d.array(x)!r}")
        if len(axes_of(axis) or ()) > 2:
            raise Clash("a norm takes one axis or two")
        return vector_norm(x, axis=axis, keepdims=keepdims)

    @linalg()
    def matrix_norm(x: Value, /, *, keepdims: Value = False, ord: Value = "fro") -> Value:
        return vector_norm(x, axis=(-2, -1), keepdims=keepdims)

    @linalg()
    def cond(x: Value, p: Value = None) -> Value:
        source = d.array(x)
        return d.result(last(source.shape, 2)[0], dtypes.real_part(_working(d, source)))

    @linalg()
    def matrix_rank(A: Value, tol: Value = None, hermitian: Value = False, *, rtol: Value = None) -> Value:
        sizes = ranked(d.array(A).shape)
        if len(sizes) < 2:
            raise Unsure
        return d.result(sizes[:-2], d.default_int)

    def shared(name: str, *arguments: Value) -> Value:
        return ROWS[f"{d.module}.{name}"].function(*arguments)

    @linalg()
    @with_out
    def multi_dot(arrays: Value, *, out: Value = None) -> Value:
        given = d.arrays(*sequence(arrays))
        if len(given) < 2:
            raise Unsure
        shape = given[0].shape
        for x in given[1:]:
            shape = products.dot(shape, x.shape)
        same = all(x.dtype == given[0].dtype for x in given) or len(given) == 2
        return product(d, tidy(shape), *given) if same else d.result(shape, None)

    @linalg()
    def outer(x1: Value, x2: Value) -> Value:
        a, b = d.arrays(x1, x2)
        return product(d, products.outer(a.shape, b.shape, flattens=False), a, b)

    linalg.set("matmul", lambda x1, x2: matmul_of(d, x1, x2))
    linalg.set("vecdot", lambda x1, x2, axis=-1: vecdot_of(d, x1, x2, axis))
    linalg.set("tensordot", lambda x1, x2, axes=2: tensordot_of(d, x1, x2, axes))
    linalg.set("cross", lambda x1, x2, axis=-1: shared("cross", x1, x2, axis, axis, axis))
    linalg.set("matrix_transpose", lambda x: shared("matrix_transpose", x))
    linalg.set("diagonal", lambda x, offset=0: shared("diagonal", x, offset, -2, -1))
    linalg.set("trace", lambda x, offset=0, dtype=None: shared("trace", x, offset, -2, -1, dtype))


add_linalg(NUMPY)
