"""The operations of `jax.lax` on elements and axes. Unlike `jax.numpy`, they promote no dtype and add no axis."""

from functools import reduce

from tftypes._analysis.host import host
from tftypes._analysis.models.jax import trees
from tftypes._analysis.models.jax.dialect import JAX
from tftypes._analysis.models.jax.mapping import abstract, derived, is_mapping
from tftypes._analysis.models.jax.promotion import is_weak, weak
from tftypes._analysis.models.numpy.arguments import count, shape_of
from tftypes._analysis.models.numpy.elementwise import broadcast_all
from tftypes._analysis.models.numpy.joining import joined, read_parts
from tftypes._analysis.models.numpy.reductions import reduced
from tftypes._analysis.models.reading import axes_of, integer, sequence
from tftypes._analysis.models.table import ROWS, Names
from tftypes._analysis.rules import dtypes, layout, making, products
from tftypes._analysis.shapes import (
    Clash,
    Run,
    Unsure,
    agree,
    element_count,
    has_rank,
    last,
    locate_all,
    must_broadcast_to,
    ranked,
    same_shape,
    size_at,
    tidy,
    with_rank,
)
from tftypes._analysis.values import DType, Tensor, Value

lax = Names("jax.lax")

_UNARY = (
    "neg sign floor ceil exp exp2 expm1 log log1p logistic sqrt rsqrt cbrt sin cos tan asin acos atan sinh cosh tanh "
    "asinh acosh atanh erf erfc erf_inv lgamma digamma bessel_i0e bessel_i1e square reciprocal bitwise_not "
    "population_count clz"
)
_BINARY = (
    "add sub mul div rem max min atan2 nextafter igamma igammac bitwise_and bitwise_or bitwise_xor shift_left "
    "shift_right_logical shift_right_arithmetic"
)
# Those that are `jax.numpy`'s under another name, with the names of their parameters.
_BORROWED = {
    "abs": "abs x",
    "conj": "conj x",
    "stack": "stack operands axis",
    "tile": "tile operand reps",
    "real": "real x",
    "imag": "imag x",
    "is_finite": "isfinite x",
    "transpose": "transpose operand permutation",
    "rev": "flip operand dimensions",
    "squeeze": "squeeze array dimensions",
    "expand_dims": "expand_dims array dimensions",
    "full": "full shape fill_value dtype",
    "full_like": "full_like x fill_value dtype shape",
    "broadcast_shapes": "broadcast_shapes",
}


def shared_dtype(*arrays: Tensor) -> DType:
    firm = [x for x in arrays if not is_weak(x.dtype)]
    for x in firm[1:]:
        if dtypes.differ(firm[0].dtype, x.dtype):
            raise Clash(f"lax promotes no dtypes, but is given {firm[0]!r} and {x!r}", about_dtype=True)
    return reduce(dtypes.best, [x.dtype for x in firm or arrays])


def _add_borrowed(name: str, target: str, *parameters: str) -> None:
    @lax(name)
    def borrowed(*arguments: Value, **keywords: Value) -> Value:
        rest = [keywords.get(one) for one in parameters[len(sequence(arguments)) :]]
        while rest and rest[-1] is None:
            rest.pop()
        return host().call(ROWS[f"jax.numpy.{target}"], *arguments, *rest)


for _name, _spelling in _BORROWED.items():
    _add_borrowed(_name, *_spelling.split())


@lax(f"{_UNARY} round integer_pow reduce_precision")
def unary(x: Value, *settings: Value, **options: Value) -> Tensor:
    source = JAX.array(x)
    return JAX.new(source.shape, source.dtype)


@lax(_BINARY)
def binary(x: Value, y: Value) -> Tensor:
    a, b = JAX.arrays(x, y)
    if a.shape and b.shape and has_rank(a.shape + b.shape) and len(a.shape) != len(b.shape):
        raise Clash(f"lax adds no axes, but is given {a!r} and {b!r}")
    return JAX.new(broadcast_all(a, b), shared_dtype(a, b))


@lax("pow")
def power(x: Value, y: Value) -> Tensor:
    return JAX.new(broadcast_all(*JAX.arrays(x, y)), JAX.array(x).dtype)


@lax("eq ne lt le gt ge")
def comparison(x: Value, y: Value) -> Tensor:
    return JAX.new(binary(x, y).shape, "bool")


@lax("complex")
def complex_of(x: Value, y: Value) -> Tensor:
    made = binary(x, y)
    return JAX.new(made.shape, JAX.complex(made.dtype))


@lax()
def clamp(min: Value, x: Value, max: Value) -> Tensor:
    return JAX.new(JAX.array(x).shape, shared_dtype(*JAX.arrays(x, min, max)))


@lax()
def select_n(which: Value, *cases: Value) -> Tensor:
    chooser, first, *others = JAX.arrays(which, *sequence(cases))
    shape = first.shape
    if is_mapping() and all(type(axis) is Run for x in (first, *others) for axis in x.shape):
        # Under vmap, scalars are spread over a condition that is mapped.
        return JAX.new(shape or chooser.shape, shared_dtype(first, *others))
    for x in [*others, *[chooser] * any(type(axis) is not Run for axis in chooser.shape)]:
        shape = same_shape(shape, x.shape, f"select does not broadcast, but is given {first!r} and {x!r}")
    return JAX.new(shape, shared_dtype(first, *others))


@lax()
def select(pred: Value, on_true: Value, on_false: Value) -> Tensor:
    return select_n(pred, on_true, on_false)


lax.set("stop_gradient optimization_barrier", lambda x: abstract(x))


@lax()
def convert_element_type(operand: Value, new_dtype: Value) -> Tensor:
    x, wanted = JAX.array(operand), JAX.asked(new_dtype, None)
    is_builtin = getattr(new_dtype, "path", "").startswith("builtins.")
    return JAX.new(x.shape, weak(wanted) if is_builtin else wanted, x.values)


@lax()
def bitcast_convert_type(operand: Value, new_dtype: Value) -> Tensor:
    x, wanted = JAX.array(operand), JAX.asked(new_dtype, None)
    old, new = dtypes.bits(x.dtype), dtypes.bits(wanted)
    if old is None or new is None:
        raise Unsure
    return JAX.new(x.shape if old == new else (*x.shape, old // new) if old > new else last(x.shape, 1)[0], wanted)


@lax()
def iota(dtype: Value, size: Value) -> Tensor:
    return JAX.new((count(size),), JAX.asked(dtype, None))


@lax()
def broadcasted_iota(dtype: Value, shape: Value, dimension: Value, **placement: Value) -> Tensor:
    return JAX.new(making.create(shape_of(shape)), JAX.asked(dtype, None))


@lax()
def broadcast(operand: Value, sizes: Value, **placement: Value) -> Tensor:
    x = JAX.array(operand)
    return JAX.new(tidy((*shape_of(sizes), *x.shape)), x.dtype)


@lax()
def broadcast_in_dim(operand: Value, shape: Value, broadcast_dimensions: Value, **placement: Value) -> Tensor:
    x, wanted, places = JAX.array(operand), ranked(shape_of(shape)), axes_of(broadcast_dimensions) or ()
    must_broadcast_to(with_rank(x.shape, len(places)), tuple(wanted[at] for at in locate_all(wanted, places)))
    return JAX.new(wanted, x.dtype)


@lax()
def reshape(operand: Value, new_sizes: Value, dimensions: Value = None, **placement: Value) -> Tensor:
    x = JAX.array(operand)
    return JAX.new(layout.reshape(x.shape, shape_of(new_sizes)), x.dtype)


@lax()
def collapse(operand: Value, start_dimension: Value, stop_dimension: Value = None) -> Tensor:
    x = JAX.array(operand)
    start, stop, _ = slice(integer(start_dimension), stop_dimension and integer(stop_dimension)).indices(
        len(ranked(x.shape))
    )
    return JAX.new((*x.shape[:start], element_count(x.shape[start:stop]), *x.shape[stop:]), x.dtype)


@lax()
def concatenate(operands: Value, dimension: Value) -> Tensor:
    given = read_parts(JAX, operands)
    shared_dtype(*[x for x, _ in given])
    return joined(JAX, given, integer(dimension))


@lax()
def dot_general(
    lhs: Value,
    rhs: Value,
    dimension_numbers: Value,
    precision: Value = None,
    preferred_element_type: Value = None,
    **placement: Value,
) -> Tensor:
    a, b = JAX.arrays(lhs, rhs)
    sides = [side for pair in sequence(dimension_numbers) for side in sequence(pair)]
    if len(sides) != 4:
        raise Unsure
    summed_a, summed_b, batch_a, batch_b = (axes_of(side) or () for side in sides)
    if (len(summed_a), len(batch_a)) != (len(summed_b), len(batch_b)):
        raise Clash(f"the two sides must name as many axes of {a!r} as of {b!r}")
    ours, theirs = locate_all(ranked(a.shape), batch_a + summed_a), locate_all(ranked(b.shape), batch_b + summed_b)
    shared = [
        agree(size_at(a.shape, one), size_at(b.shape, other), f"axis {one} of {a!r} must be axis {other} of {b!r}")
        for one, other in zip(ours, theirs, strict=True)
    ]
    free = [length for x, used in ((a, ours), (b, theirs)) for at, length in enumerate(x.shape) if at not in used]
    return JAX.new((*shared[: len(batch_a)], *free), _product_dtype(a, b, preferred_element_type))


def _product_dtype(a: Tensor, b: Tensor, preferred: Value) -> DType:
    return JAX.asked(preferred, JAX.common(a.dtype, b.dtype) if a.dtype == b.dtype else None)


@lax("dot batch_matmul")
def dot(lhs: Value, rhs: Value, precision: Value = None, preferred_element_type: Value = None, **more: Value) -> Tensor:
    if more.get("dimension_numbers") is not None:
        return dot_general(lhs, rhs, more["dimension_numbers"], precision, preferred_element_type)
    a, b = JAX.arrays(lhs, rhs)
    return JAX.new(products.matmul(a.shape, b.shape), _product_dtype(a, b, preferred_element_type))


@lax("cumsum cumprod cummax cummin cumlogsumexp")
def cumulative(operand: Value, axis: Value = 0, reverse: Value = False) -> Tensor:
    x = JAX.array(operand)
    return JAX.new(making.along(x.shape, (integer(axis),)), x.dtype)


@lax("argmax argmin")
def argmax(operand: Value, axis: Value, index_dtype: Value) -> Tensor:
    return JAX.new(making.reduce(JAX.array(operand).shape, (integer(axis),)), JAX.asked(index_dtype, None))


@lax("reduce_sum reduce_prod reduce_max reduce_min reduce_and reduce_or")
def reduction(operand: Value, axes: Value) -> Tensor:
    x = JAX.array(operand)
    return JAX.new(reduced(x, axes), x.dtype)


@lax("reduce")
def fold(operands: Value, init_values: Value, computation: Value, dimensions: Value) -> Value:
    return trees.map_tree(lambda x: reduction(x, dimensions), operands)


@lax()
def top_k(operand: Value, k: Value, *, axis: Value = -1) -> Value:
    x = JAX.array(operand)
    if integer(axis) == -1:
        lead, (length,) = last(x.shape, 1)
        x = derived(x, (*lead, length))
    shape = making.top(x.shape, count(k), integer(axis))[0]
    return [JAX.new(shape, x.dtype), JAX.new(shape, "int32")]


lax.set(
    "approx_max_k approx_min_k",
    lambda operand, k, reduction_dimension=-1, recall_target=0.95: top_k(operand, k, axis=reduction_dimension),
)


@lax()
def ragged_dot(
    lhs: Value, rhs: Value, group_sizes: Value, precision: Value = None, preferred_element_type: Value = None
) -> Tensor:
    a, b = JAX.arrays(lhs, rhs)
    groups, *matrix = with_rank(b.shape, 3, "the right side")
    same_shape((groups,), JAX.array(group_sizes).shape, lambda: f"{b!r} needs a size for each of its groups")
    return JAX.new(products.matmul(with_rank(a.shape, 2), tuple(matrix)), _product_dtype(a, b, preferred_element_type))


@lax("scatter scatter_add scatter_sub scatter_mul scatter_min scatter_max")
def scatter(operand: Value, *arguments: Value, **options: Value) -> Tensor:
    return unary(operand)


@lax()
def sort(operand: Value, dimension: Value = -1, is_stable: Value = True, num_keys: Value = 1) -> Value:
    return tuple(abstract(tuple(operand))) if isinstance(operand, list) else abstract(operand)


lax.set("sort_key_val", lambda keys, values, dimension=-1, is_stable=True: abstract((keys, values)))
