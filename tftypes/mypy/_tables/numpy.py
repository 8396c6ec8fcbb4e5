"""numpy's operations, most of which jax shares."""

from tftypes.mypy._rules import dtypes, layout, making, parts, products
from tftypes.mypy._tables.neutral import add_operators
from tftypes.mypy._tables.operation import Table


def add_shared(table: Table) -> None:
    """The rows that hold for `numpy` and `jax.numpy` alike."""
    add = table.add
    add("np", "zeros ones empty", making.create, "shape dtype", dtypes.floating)
    add("np", "full", making.fill, "shape fill_value:value dtype")
    add("np", "eye", making.eye, "N:rows M:columns k:_ dtype", dtypes.floating)
    add("np", "identity", making.eye, "n:rows dtype", dtypes.floating)
    add("np", "arange", making.arange, "start stop step dtype", dtypes.promoted)
    add("np", "linspace", making.linspace, "start stop num:count endpoint:_ * dtype", dtypes.unknown)
    add("np", "array asarray zeros_like ones_like empty_like", making.same, "a:x dtype", dtypes.carried)
    add("np", "full_like", making.update, "a:x fill_value:y dtype")
    add("np method", "astype", making.same, "x dtype")
    add("np method", "copy", making.same, "a:x")

    add("np", "exp expm1 log log1p log2 log10 sqrt sin cos tan sinh cosh tanh", making.same, "x", dtypes.inexact)
    add("np", "floor ceil", making.same, "x", dtypes.inexact)
    add("np", "abs absolute negative square sign nan_to_num", making.same, "x", dtypes.arithmetic)
    add("np method", "round", making.same, "a:x decimals:_", dtypes.inexact)
    add("np", "isnan isinf isfinite logical_not", making.same, "x", dtypes.boolean)
    add("np", "add subtract multiply maximum minimum power mod floor_divide", making.pair, "x y", dtypes.arithmetic)
    add("np", "divide true_divide arctan2 hypot logaddexp", making.pair, "x y", dtypes.inexact)
    add("np", "equal not_equal less less_equal greater greater_equal isclose", making.pair, "x y", dtypes.boolean)
    add("np", "logical_and logical_or logical_xor", making.pair, "x y", dtypes.boolean)
    add("np method", "clip", making.clip, "x min:low max:high", dtypes.inexact)
    add("np", "where", making.where, "condition x y", dtypes.choices)
    add("np", "tril triu", making.triangle, "m:x k:_", vectors=table.framework == "numpy")

    add("np", "matmul", products.matmul, "x y", dtypes.promoted)
    add("np method", "dot", products.dot, "a:x b:y", dtypes.inexact)
    add("np", "outer", products.outer, "a:x b:y", dtypes.promoted)
    add("np", "tensordot", products.tensordot, "a:x b:y axes", dtypes.inexact)
    add("np", "einsum", products.einsum, "equation *operands optimize:_", dtypes.inexact)

    add("np method", "sum prod", making.reduce, "a:x axis dtype out keepdims", dtypes.summed)
    add("np method", "mean", making.reduce, "a:x axis dtype out keepdims", dtypes.inexact)
    add("np method", "std var", making.reduce, "a:x axis dtype out ddof:_ keepdims", dtypes.inexact)
    add("np method", "max min", making.reduce, "a:x axis out keepdims")
    add("np", "amax amin", making.reduce, "a:x axis out keepdims")
    add("np method", "any all", making.reduce, "a:x axis out keepdims", dtypes.boolean)
    add("np method", "argmax argmin", making.reduce_one, "a:x axis out * keepdims", dtypes.integer)
    add("linalg", "norm", making.reduce, "x ord:_ axis keepdims", dtypes.inexact)
    add("np method", "cumsum cumprod", making.scan, "a:x axis dtype", dtypes.summed)
    add("np", "flip", making.along, "m:x axis")
    add("np", "sort", making.scan, "a:x axis", axis=-1)
    add("np", "argsort", making.scan, "a:x axis", dtypes.integer, axis=-1)

    add("np", "reshape", layout.reshape, "a:x shape")
    add("method", "reshape", layout.reshape, "x *shape")
    add("np method", "ravel", layout.ravel, "a:x")
    add("method", "flatten", layout.ravel, "x")
    add("np", "transpose permute_dims", layout.transpose, "a:x axes:order")
    add("method", "transpose", layout.transpose, "x *axes:order")
    add("attribute", "T", layout.transpose, "x")
    add("attribute", "mT", layout.matrix_transpose, "x")
    add("np", "matrix_transpose", layout.matrix_transpose, "x")
    add("np method", "swapaxes", layout.swap, "a:x axis1:first axis2:second")
    add("np", "moveaxis", layout.move, "a:x source destination")
    add("np method", "squeeze", layout.squeeze, "a:x axis")
    add("np", "expand_dims", layout.expand_dims, "a:x axis")
    add("np", "broadcast_to", layout.broadcast_to, "array:x shape")
    add("np", "tile", layout.tile, "A:x reps:times")
    add("np method", "repeat", layout.repeat, "a:x repeats:times axis")
    add("np", "pad", layout.pad, "array:x pad_width:widths mode:_ * constant_values:_")

    add("np", "concatenate concat", parts.concat, "parts axis", dtypes.promoted)
    add("np", "stack", parts.stack, "arrays:parts axis", dtypes.promoted)
    add("np", "vstack", parts.vstack, "tup:parts", dtypes.promoted)
    add("np", "hstack", parts.hstack, "tup:parts", dtypes.promoted)
    add("np", "split", parts.split_at, "ary:x indices_or_sections:sections axis")
    add("np", "unstack", parts.unstack, "x * axis")
    add("np method", "take", parts.take, "a:x indices axis")
    add("np", "take_along_axis", parts.take_along, "arr:x indices axis")


TABLE = Table("numpy", np="numpy", linalg="numpy.linalg", random="numpy.random", rng="numpy.random.Generator")
add = TABLE.add

add_operators(TABLE)
add_shared(TABLE)
add("random", "rand randn", making.create, "*shape", dtypes.floating)
add("random", "random standard_normal", making.create, "size:shape", dtypes.floating)
add("random rng", "normal", making.create, "loc:_ scale:_ size:shape", dtypes.floating)
add("random rng", "uniform", making.create, "low:_ high:_ size:shape", dtypes.floating)
add("random", "randint", making.create, "low:_ high:_ size:shape dtype", dtypes.integer)
add("rng", "random standard_normal", making.create, "size:shape dtype", dtypes.floating)
add("rng", "integers", making.create, "low:_ high:_ size:shape dtype", dtypes.integer)
