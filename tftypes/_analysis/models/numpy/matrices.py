"""Special matrices, and grids of coordinates and of indices."""

from tftypes._analysis.models.numpy.arguments import count, shape_of
from tftypes._analysis.models.numpy.dialect import Dialect, viewing
from tftypes._analysis.models.numpy.ranges import arange_of
from tftypes._analysis.models.reading import flag, integer, sequence, size
from tftypes._analysis.rules import dtypes, elements, layout, making, not_negative
from tftypes._analysis.shapes import UNKNOWN, Clash, Unsure, element_count, has_rank, ranked, with_rank
from tftypes._analysis.values import Tensor, Unknown, Value
from tftypes._sizes import add


def add_matrices(d: Dialect) -> None:
    @d.function()
    def eye(
        N: Value, M: Value = None, k: Value = 0, dtype: Value = None, order: Value = None, *, device: Value = None
    ) -> Tensor:
        return d.new(making.eye(count(N), None if M is None else (count(M),)), d.asked(dtype, d.default_float))

    @d.function()
    def identity(n: Value, dtype: Value = None) -> Tensor:
        return eye(n, dtype=dtype)

    @d.function()
    def tri(N: Value, M: Value = None, k: Value = 0, dtype: Value = None) -> Tensor:
        shape = not_negative(size(N)), not_negative(size(N if M is None else M))
        return d.new(shape, d.asked(dtype, d.default_float))

    @d.function("tril triu")
    def triangle(m: Value, k: Value = 0) -> Value:
        x = d.array(m)
        if len(x.shape) == 1 and has_rank(x.shape) and d.has_scalars:
            return d.new(x.shape * 2, x.dtype)
        return d.result(x.shape if x.shape == UNKNOWN else making.triangle(x.shape), x.dtype)

    @d.function()
    def diagflat(v: Value, k: Value = 0) -> Tensor:
        x = d.array(v)
        return d.new((add(element_count(x.shape), abs(k) if isinstance(k, int) else None),) * 2, x.dtype)

    @d.function()
    def vander(x: Value, N: Value = None, increasing: Value = False) -> Tensor:
        source = d.array(x)
        (rows,) = with_rank(source.shape, 1)
        return d.new(making.create((rows, rows if N is None else count(N))), d.common(source.dtype, d.default_int))

    @d.function()
    def indices(dimensions: Value, dtype: Value = None, sparse: Value = False) -> Value:
        sizes, wanted = ranked(shape_of(dimensions)), d.asked(dtype, d.default_int)
        if flag(sparse):
            sizes = tuple(map(not_negative, sizes))
            return tuple(d.new(layout.only_axis(sizes, place), wanted) for place in range(len(sizes)))
        return d.new(making.create((len(sizes), *sizes)), wanted)

    @d.function()
    @viewing
    def meshgrid(*xi: Value, copy: Value = True, sparse: Value = False, indexing: Value = "xy") -> Value:
        arrays = d.arrays(*sequence(xi))
        if indexing not in ("xy", "ij"):
            raise Unsure
        order = list(range(len(arrays)))
        if indexing == "xy" and len(arrays) > 1:
            order[:2] = 1, 0
        sizes = tuple(element_count(arrays[place].shape) for place in order)
        lines = [
            d.new(layout.only_axis(sizes, place), x.dtype, x.values, None if copy is True else x)
            for place, x in zip(order, arrays, strict=True)
        ]
        if not flag(sparse):
            lines = [d.new(sizes, x.dtype, elements.broadcast_to(x, sizes), x) for x in lines]
        return tuple(lines) if d.has_scalars and (copy is True or not sparse) else lines

    @d.function()
    @viewing
    def ix_(*args: Value) -> Value:
        arrays = d.arrays(*sequence(args))
        lengths = [with_rank(x.shape, 1)[0] for x in arrays]
        is_index = [dtypes.kind(x.dtype) not in ("bool", None) for x in arrays]
        sizes = tuple(length if kept else None for length, kept in zip(lengths, is_index, strict=True))
        return tuple(
            d.new(layout.only_axis(sizes, place), x.dtype, x.values, x)
            if is_index[place] and (sizes[place] != 0 or x is args[place])
            else d.new(layout.only_axis(sizes, place), x.dtype and d.default_int)
            for place, x in enumerate(arrays)
        )

    @d.function()
    def diag_indices(n: Value, ndim: Value = 2) -> Value:
        return (arange_of(d, 0, n, 1),) * min(64, integer(ndim))

    @d.function()
    def diag_indices_from(arr: Value) -> Value:
        sizes = ranked(d.array(arr).shape)
        if len(sizes) < 2:
            raise Clash(f"{{input}} must have at least 2 axes, but it is {d.array(arr)!r}")
        return (d.new(sizes[:1], d.default_int),) * len(sizes)

    def add_triangle(name: str) -> None:
        @d.function(name)
        def corner(n: Value, k: Value = 0, m: Value = None) -> Value:
            rows, shift, columns = size(n), size(k), size(n if m is None else m)
            length = None
            if isinstance(rows, int) and isinstance(shift, int) and isinstance(columns, int) and 0 <= rows < 10**4:
                is_lower = name == "tril_indices"
                below = sum(max(0, min(columns, row + shift + is_lower)) for row in range(rows))
                length = below if is_lower else rows * max(0, columns) - below
            return d.new((length,), d.default_int), d.new((length,), d.default_int)

        @d.function(f"{name}_from")
        def corner_from(arr: Value, k: Value = 0) -> Value:
            rows, columns = with_rank(d.array(arr).shape, 2)
            return corner(rows, k, Unknown() if columns is None else columns)

    add_triangle("tril_indices")
    add_triangle("triu_indices")
