"""What means the same on every framework's tensors, and so on `tftypes.Tensor`."""

from tftypes.mypy._rules import dtypes, layout, making, parts, products
from tftypes.mypy._tables.operation import Table


def add_operators(table: Table, *, vectors: bool = True, bounded: bool = True, arrays: bool = True) -> None:
    add = table.add
    add("method", "__add__ __sub__ __mul__ __floordiv__ __mod__ __pow__", making.pair, "x y", dtypes.arithmetic)
    add("method", "__truediv__", making.pair, "x y", dtypes.inexact)
    add("method", "__and__ __or__ __xor__", making.pair, "x y", dtypes.promoted)
    add("method", "__lt__ __le__ __gt__ __ge__ __eq__ __ne__", making.pair, "x y", dtypes.boolean)
    add("method", "__neg__ __invert__", making.same, "x")
    add("method", "__abs__", making.same, "x", dtypes.arithmetic)
    add("method", "__matmul__", products.matmul, "x y", dtypes.promoted, vectors=vectors)
    add("method", "__getitem__", parts.index, "x key", bounded=bounded, arrays=arrays)


TABLE = Table(None)
add = TABLE.add

add_operators(TABLE, bounded=False)
add("attribute", "T", layout.transpose, "x")
add("attribute", "mT", layout.matrix_transpose, "x")
add("method", "reshape", layout.reshape, "x *shape")
add("method", "swapaxes", layout.swap, "x first second")
add("method", "flatten ravel", layout.ravel, "x")
add("method", "sum prod mean", making.reduce, "x axis|dim * keepdims|keepdim", dtypes.inexact)
add("method", "any all argmax argmin", making.reduce, "x axis|dim * keepdims|keepdim", dtypes.unknown)
add("method", "astype", making.same, "x dtype")
