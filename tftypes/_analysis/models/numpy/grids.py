"""The objects that make arrays out of subscripts: `r_`, `c_`, `mgrid`, `ogrid` and `s_`."""

from collections.abc import Callable

from tftypes._analysis.models.numpy.dialect import Dialect
from tftypes._analysis.models.numpy.joining import as_column, joined
from tftypes._analysis.models.numpy.ranges import arange_of, linspace_of
from tftypes._analysis.models.reading import sequence
from tftypes._analysis.rules import dtypes, layout
from tftypes._analysis.shapes import Unsure, ranked
from tftypes._analysis.values import Instance, Tensor, Unknown, Value


class Subscripted(Instance):
    __slots__ = ("_function_",)
    _function_: Callable[[Value], Value]

    def __getitem__(self, key: Value) -> Value:
        return self._function_(key)


def _range(d: Dialect, part: Value) -> Tensor:
    """An imaginary step is a number of points."""
    if type(part) is not slice or part.stop is None or isinstance(part.step, Unknown):
        raise Unsure
    start = 0 if part.start is None else part.start
    if isinstance(part.step, complex):
        return linspace_of(d, start, part.stop, int(abs(part.step)))
    if dtypes.kind(d.array(1 if part.step is None else part.step).dtype) not in ("int", "float"):
        raise Unsure
    return arange_of(d, start, part.stop, 1 if part.step is None else part.step)


def add_grids(d: Dialect) -> None:
    def add(name: str, function: Callable[[Value], Value]) -> None:
        made: Subscripted = Instance.__new__(Subscripted)
        made._function_, made._stamp_ = function, 0
        d.function.set(name, made)

    def concatenated(key: Value, *, as_columns: bool) -> Tensor:
        items = sequence(key) if isinstance(key, tuple) else [key]
        if not items:
            raise Unsure
        operands = [_range(d, item) if type(item) is slice else item for item in items]
        arrays = d.arrays(*operands)
        shapes = [as_column(ranked(x.shape)) if as_columns else layout.at_least(x.shape, 1) for x in arrays]
        dtype = d.promote(*operands)
        made = joined(
            d, [(d.new(shape, dtype, x.values), 1) for x, shape in zip(arrays, shapes, strict=True)], -as_columns
        )
        return d.result(made.shape, dtype, made.values)

    def grid(key: Value, *, is_sparse: bool) -> Value:
        lines = [_range(d, part) for part in (sequence(key) if isinstance(key, tuple) else [key])]
        parts = key if isinstance(key, tuple) else (key,)
        is_plain = not any(isinstance(one, Tensor) for part in parts for one in (part.start, part.stop, part.step))
        dtype = d.common(*[x.dtype for x in lines]) if is_plain else None
        sizes = tuple(size for x in lines for size in ranked(x.shape))
        if not isinstance(key, tuple):
            return d.new(sizes, dtype)
        if is_sparse:
            sparse = [d.new(layout.only_axis(sizes, place), dtype) for place in range(len(sizes))]
            return tuple(sparse) if d.has_scalars else sparse
        return d.new((len(sizes), *sizes), dtype)

    add("r_", lambda key: concatenated(key, as_columns=False))
    add("c_", lambda key: concatenated(key, as_columns=True))
    add("mgrid", lambda key: grid(key, is_sparse=False))
    add("ogrid", lambda key: grid(key, is_sparse=True))
    add("s_", lambda key: key)
    add("index_exp", lambda key: key if isinstance(key, tuple) else (key,))
