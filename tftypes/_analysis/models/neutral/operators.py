"""Python's operators and the attributes of every tensor."""

from collections.abc import Callable

from tftypes._analysis.models.neutral.operands import common, inexact, real, shape_of
from tftypes._analysis.models.table import Names
from tftypes._analysis.rules import dtypes, indexing, products
from tftypes._analysis.shapes import Shape, Unsure, broadcast, locate, ranked, replaced, size_at
from tftypes._analysis.values import DType, Gap, Tensor, Unknown, Value, dtype_object, shape_value, size_value

_MOST_ROWS_LISTED = 64
_ARITHMETIC: dict[str, Callable[..., DType]] = {
    "add sub mul floordiv mod pow": real,
    "truediv": inexact,
    "and or xor": common,
}


method = Names("tftypes.Tensor")


def _binary(
    rule: Callable[[Shape, Shape], Shape], dtype: Callable[..., DType], *, is_reflected: bool = False
) -> Callable[[Tensor, Value], Value]:
    def row(self: Tensor, other: Value) -> Value:
        if not isinstance(other, (Tensor, Unknown, tuple, list)) and not dtypes.scalar_kind(other):
            return NotImplemented
        left, right = (other, self) if is_reflected else (self, other)
        return Tensor(rule(shape_of(left), shape_of(right)), dtype(left, right))

    return row


def _length(x: Tensor) -> Value:
    if not x.shape:
        raise Unsure
    return size_at(x.shape, locate(x.shape, 0))


def _rows(self: Tensor) -> list[Value]:
    count, shape = _length(self), replaced(self.shape, 0)
    if isinstance(count, int) and count <= _MOST_ROWS_LISTED:
        return [self.like(shape) for _ in range(count)]
    return [Gap(self.like(shape), count)]


for _names, _dtype in _ARITHMETIC.items():
    for _name in _names.split():
        method.set(f"__{_name}__", _binary(broadcast, _dtype))
        method.set(f"__r{_name}__", _binary(broadcast, _dtype, is_reflected=True))
method.set("__lt__ __le__ __gt__ __ge__ __eq__ __ne__", _binary(broadcast, dtypes.boolean))
method.set("__matmul__", _binary(products.matmul, common))
method.set("__rmatmul__", _binary(products.matmul, common, is_reflected=True))
method.set("__neg__ __pos__ __invert__", lambda self: self.like(self.shape))
method.set("__abs__", lambda self: Tensor(self.shape, real(self)))
method.set("__len__", lambda self: size_value(_length(self), self.cause))
method.set("__iter__", _rows)
method.attribute("shape")(shape_value)
method.attribute("dtype")(lambda self: dtype_object(self.dtype, None))
method.attribute("ndim")(lambda self: len(ranked(self.shape)))


@method("__getitem__")
def select(self: Tensor, key: Value) -> Tensor:
    return self.like(indexing.index(self.shape, key, bounded=False))  # jax clamps an index that is out of range.
