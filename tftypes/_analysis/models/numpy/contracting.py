"""Products of arrays, and the functions of signals and polynomials that are made of them."""

from tftypes._analysis.models.numpy.arguments import place_of
from tftypes._analysis.models.numpy.dialect import Dialect, with_out
from tftypes._analysis.models.numpy.elementwise import is_foreign
from tftypes._analysis.models.reading import axes_of, flag, integer, is_size, sequence, size
from tftypes._analysis.rules import layout, products
from tftypes._analysis.shapes import (
    Clash,
    Shape,
    Unsure,
    agree,
    broadcast,
    element_count,
    last,
    ranked,
    replaced,
    size_at,
    tidy,
    with_rank,
)
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import Dim, add, extreme, subtract


def product(d: Dialect, shape: Shape, *operands: Tensor) -> Tensor:
    return d.result(shape, d.common(*[x.dtype for x in operands]))


def matmul_of(d: Dialect, left: Value, right: Value) -> Tensor:
    a, b = d.arrays(left, right)
    return product(d, products.matmul(a.shape, b.shape), a, b)


def vecdot_of(d: Dialect, left: Value, right: Value, axis: Value) -> Tensor:
    a, b = d.arrays(left, right)
    one, other = place_of(a, axis), place_of(b, axis)
    agree(size_at(a.shape, one), size_at(b.shape, other), lambda: f"cannot multiply {a!r} by {b!r}")
    return product(d, broadcast(replaced(a.shape, one), replaced(b.shape, other)), a, b)


def tensordot_of(d: Dialect, left: Value, right: Value, axes: Value) -> Tensor:
    a, b = d.arrays(left, right)
    pairs = integer(axes) if is_size(axes) else [axes_of(side) or () for side in sequence(axes)]
    return d.new(tidy(products.tensordot(a.shape, b.shape, pairs)), d.common(a.dtype, b.dtype))


def _spelled_out(operands: list[Value]) -> tuple[str, list[Value]]:
    """The equation for `einsum(a, [0, 1], b, [1, 2], [0, 2])`."""

    def term(labels: Value) -> str:
        numbers = [label if label is ... else integer(label) for label in sequence(labels)]
        if not all(number is ... or 0 <= number < 26 for number in numbers):
            raise Unsure
        return "".join("..." if number is ... else chr(ord("a") + number) for number in numbers)

    if len(operands) < 2 or not isinstance(operands[1], (list, tuple)):
        raise Unsure
    output = f"->{term(operands[-1])}" if len(operands) % 2 else ""
    return ",".join(map(term, operands[1::2])) + output, operands[: len(operands) // 2 * 2 : 2]


def _length(x: Tensor) -> Dim:
    return with_rank(x.shape or (1,), 1)[0]


def add_contracting(d: Dialect) -> None:
    @d.function()
    @with_out
    def matmul(x1: Value, x2: Value, /, out: Value = None, *, dtype: Value = None, precision: Value = None) -> Value:
        made = matmul_of(d, x1, x2)
        if isinstance(out, Tensor) and out.shape != made.shape and len(out.shape) > len(made.shape):
            raise Unsure  # The batch axes broadcast to those of `out`.
        return made if dtype is None else d.result(made.shape, d.asked(dtype, None))

    @d.array_method("__matmul__")
    def times(self: Tensor, other: Value) -> Value:
        return NotImplemented if is_foreign(d, other) else matmul_of(d, self, other)

    @d.array_method("__rmatmul__")
    def times_reflected(self: Tensor, other: Value) -> Value:
        return NotImplemented if is_foreign(d, other) else matmul_of(d, other, self)

    @d.function()
    @d.array_method()
    @with_out
    def dot(a: Value, b: Value, out: Value = None, *, precision: Value = None) -> Value:
        x, y = d.arrays(a, b)
        return product(d, products.dot(x.shape, y.shape), x, y)

    @d.function()
    def vdot(a: Value, b: Value) -> Value:
        x, y = d.arrays(a, b)
        agree(element_count(x.shape), element_count(y.shape), lambda: f"cannot multiply {x!r} by {y!r}")
        return product(d, (), x, y)

    @d.function()
    def inner(a: Value, b: Value) -> Value:
        x, y = d.arrays(a, b)
        if not ranked(x.shape) or not ranked(y.shape):
            return product(d, x.shape or y.shape, x, y)
        return product(d, products.tensordot(x.shape, y.shape, (-1, -1)), x, y)

    @d.function()
    @with_out
    def outer(a: Value, b: Value, out: Value = None) -> Value:
        x, y = d.arrays(a, b)
        if out is not None:
            return out
        return d.new(products.outer(x.shape, y.shape), d.common(x.dtype, y.dtype))

    @d.function()
    @with_out
    def vecdot(x1: Value, x2: Value, /, out: Value = None, *, axis: Value = -1) -> Value:
        return vecdot_of(d, x1, x2, axis)

    def with_vectors(matrix: Tensor, vector: Tensor, place: int) -> Tensor:
        (lead, sizes), (others, (length,)) = last(matrix.shape, 2, "the matrix"), last(vector.shape, 1, "the vector")
        agree(sizes[place], length, lambda: f"cannot multiply {matrix!r} and {vector!r}")
        return product(d, (*broadcast(lead, others), sizes[1 - place]), matrix, vector)

    d.function.set("matvec", with_out(lambda x1, x2, out=None: with_vectors(d.array(x1), d.array(x2), 1)))
    d.function.set("vecmat", with_out(lambda x1, x2, out=None: with_vectors(d.array(x2), d.array(x1), 0)))

    @d.function()
    def tensordot(a: Value, b: Value, axes: Value = 2, *, precision: Value = None) -> Tensor:
        return tensordot_of(d, a, b, axes)

    @d.function()
    @with_out
    def einsum(*operands: Value, out: Value = None, dtype: Value = None, **options: Value) -> Value:
        given = sequence(operands)
        equation, arrays = (given[0], given[1:]) if given and isinstance(given[0], str) else _spelled_out(given)
        tensors = d.arrays(*arrays)
        if not tensors or "preferred_element_type" in options:
            raise Unsure
        shape = products.einsum(equation, tuple(x.shape for x in tensors))
        wanted = d.asked(dtype, d.common(*[x.dtype for x in tensors]))
        if len(tensors) == 1:
            tensors[0].overwrite()  # It may be a view.
        return d.result(shape, wanted if shape or options.get("optimize", False) is False else None)

    @d.function()
    def kron(a: Value, b: Value) -> Value:
        x, y = d.arrays(a, b)
        return product(d, layout.tile(x.shape, y.shape), x, y)

    @d.function()
    def cross(a: Value, b: Value, axisa: Value = -1, axisb: Value = -1, axisc: Value = -1, axis: Value = None) -> Value:
        x, y = d.arrays(a, b)
        axisa, axisb, axisc = (axisa, axisb, axisc) if axis is None else (axis,) * 3
        one, other = place_of(x, axisa), place_of(y, axisb)
        lengths = x.shape[one], y.shape[other]
        if any(isinstance(length, int) and length not in (2, 3) for length in lengths):
            raise Clash(f"a cross product takes vectors of 2 or 3, but not those of {x!r} and {y!r}")
        rest = broadcast(replaced(x.shape, one), replaced(y.shape, other))
        if 3 not in lengths:
            if lengths != (2, 2):
                raise Unsure
            return d.new(rest, d.common(x.dtype, y.dtype))
        place = place_of(x.like((*rest, 3)), axisc)
        return product(d, (*rest[:place], 3, *rest[place:]), x, y)

    @d.function()
    def convolve(a: Value, v: Value, mode: Value = "full") -> Tensor:
        x, y = d.arrays(a, v)
        m, n = _length(x), _length(y)
        longer, shorter = extreme("Max", m, n), extreme("Min", m, n)
        lengths = {"full": subtract(add(m, n), 1), "same": longer, "valid": add(subtract(longer, shorter), 1)}
        return d.new((lengths.get(mode) if isinstance(mode, str) else None,), d.common(x.dtype, y.dtype))

    @d.function()
    def correlate(a: Value, v: Value, mode: Value = "valid") -> Tensor:
        return convolve(a, v, mode)

    @d.function()
    def cov(
        m: Value,
        y: Value = None,
        rowvar: Value = True,
        bias: Value = False,
        ddof: Value = None,
        fweights: Value = None,
        aweights: Value = None,
        *,
        dtype: Value = None,
    ) -> Tensor:
        arrays = d.arrays(m) if y is None else d.arrays(m, y)
        variables: Dim = 0
        samples: Dim = None
        for x in arrays:
            sizes = with_rank(layout.at_least(ranked(x.shape), 2), 2)
            if len(x.shape) == 2 and sizes[0] == 1 and not flag(rowvar):
                raise Unsure  # The versions disagree.
            rows, columns = sizes[::-1] if len(x.shape) == 2 and not flag(rowvar) else sizes
            variables = add(variables, rows)
            samples = samples if 0 in x.shape else agree(samples, columns, "both must have as many observations")
        if variables is None or any(0 in x.shape for x in arrays):
            raise Unsure  # One variable gives a scalar.
        wanted = d.asked(dtype, d.common(d.default_float, *[x.dtype for x in arrays]))
        return d.new(() if variables == 1 else (variables, variables), wanted)

    @d.function()
    def corrcoef(x: Value, y: Value = None, rowvar: Value = True, *, dtype: Value = None) -> Value:
        made = cov(x, y, rowvar, dtype=dtype)
        return d.result(made.shape, made.dtype)

    def coefficients(value: Value) -> Tensor:
        x = d.array(value)
        ranked(x.shape)  # A `poly1d` gives another.
        return x

    @d.function()
    def polyval(p: Value, x: Value) -> Value:
        terms, points = coefficients(p), coefficients(x)
        if len(terms.shape) != 1 or terms.shape == (0,):
            raise Unsure
        return product(d, points.shape, terms, points)

    @d.function()
    def polyfit(
        x: Value, y: Value, deg: Value, rcond: Value = None, full: Value = False, w: Value = None, cov: Value = False
    ) -> Value:
        points, values = d.arrays(x, y)
        if flag(full) or flag(cov) or not ranked(values.shape):
            raise Unsure
        agree(with_rank(points.shape, 1, "x")[0], size_at(values.shape, 0), "x and y must be as long")
        dtype = d.common(d.floating(points.dtype), d.floating(values.dtype), d.default_float)
        return d.new((add(size(deg), 1), *values.shape[1:]), dtype)

    @d.function("polyadd polysub")
    def polyadd(a1: Value, a2: Value) -> Value:
        a, b = coefficients(a1), coefficients(a2)
        if len(a.shape) != 1 or len(b.shape) != 1:
            raise Unsure
        return product(d, (extreme("Max", _length(a), _length(b)),), a, b)

    @d.function()
    def polymul(a1: Value, a2: Value) -> Value:
        return product(d, (None,), coefficients(a1), coefficients(a2))

    @d.function()
    def roots(p: Value) -> Tensor:
        return d.new((None,), None)
