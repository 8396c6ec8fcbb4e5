"""`jax.numpy`: numpy's rows, and where single functions differ from them."""

from collections.abc import Callable
from itertools import pairwise

from tftypes._analysis.host import host
from tftypes._analysis.models.jax.classes import ABSTRACT, as_object
from tftypes._analysis.models.jax.dialect import JAX
from tftypes._analysis.models.jax.promotion import is_weak, strong, weak
from tftypes._analysis.models.numpy.arguments import count, place_of, shape_of
from tftypes._analysis.models.numpy.grids import add_grids
from tftypes._analysis.models.numpy.shared import add_shared
from tftypes._analysis.models.numpy.tracing import must_not_decide_size
from tftypes._analysis.models.reading import is_size, size
from tftypes._analysis.models.table import ROWS, Names
from tftypes._analysis.rules import dtypes, elements, making
from tftypes._analysis.shapes import Clash, Unsure, last, must_broadcast_to, replaced, with_rank
from tftypes._analysis.values import DType, List, Native, Tensor, Value, has_gap, record
from tftypes._sizes import Dim, add, divide, is_fraction, multiply, shape_text, subtract

Row = Callable[..., Value]
jnp = JAX.function

add_shared(JAX)
add_grids(JAX)


def revised(names: str, *owners: str) -> Callable[[Row], Row]:
    """Decorate a function that stands in for these rows and methods, and is first given numpy's row."""

    def revise(function: Row) -> Row:
        for path in [f"{owner}.{name}" for owner in owners or ("jax.numpy", "jax.Array") for name in names.split()]:
            if path in ROWS:
                ROWS[path] = Native(_with_first(function, ROWS[path]), path)
        return function

    return revise


def _with_first(function: Row, inherited: Value) -> Row:
    plain = inherited.function if isinstance(inherited, Native) else inherited

    def row(*arguments: Value, **keywords: Value) -> Value:
        if has_gap(arguments[: function.__code__.co_argcount - 1]):
            raise Unsure
        return function(plain, *arguments, **keywords)

    row.__annotations__["return"] = getattr(plain, "__annotations__", {}).get("return")
    return row


def retyped(made: Value, dtype: DType) -> Value:
    return JAX.new(made.shape, dtype, made.values) if isinstance(made, Tensor) else made


def strongly(made: Value) -> Value:
    if type(made) is tuple:
        return tuple(map(strongly, made))
    return retyped(made, strong(made.dtype)) if isinstance(made, Tensor) and is_weak(made.dtype) else made


@revised("zeros ones empty full array asarray arange linspace eye reshape ravel broadcast_to repeat astype")
def _placed(row: Row, *arguments: Value, out_sharding: Value = None, device: Value = None, **keywords: Value) -> Value:
    return row(*arguments, **keywords)


@revised("dot matmul tensordot einsum vdot inner vecdot convolve correlate")
def _product(
    row: Row,
    *arguments: Value,
    precision: Value = None,
    preferred_element_type: Value = None,
    out_sharding: Value = None,
    _dot_general: Value = None,
    **keywords: Value,
) -> Value:
    keywords.pop("optimize", None)
    made = row(*arguments, **keywords)
    return made if preferred_element_type is None else retyped(made, JAX.asked(preferred_element_type, None))


@revised("sum prod nansum nanprod")
def _total(row: Row, a: Value, *arguments: Value, promote_integers: Value = True, **keywords: Value) -> Value:
    keywords = {name: value for name, value in keywords.items() if value is not None}
    made = row(JAX.array(a), *arguments, **keywords)
    return made if promote_integers is True or "dtype" in keywords else retyped(made, strong(JAX.array(a).dtype))


@revised("cumsum cumprod nancumsum nancumprod")
def _running_total(row: Row, a: Value, axis: Value = None, dtype: Value = None, out: Value = None) -> Value:
    """It widens no integer."""
    own = JAX.array(a).dtype
    made = row(a, axis, dtype)
    return retyped(made, strong(own)) if dtype is None and dtypes.kind(own) != "bool" else made


@revised("mean std var nanmean nanstd nanvar median nanmedian max min amax amin nanmax nanmin ptp all any")
@revised("diagflat vander log2 log10 degrees rad2deg ldexp lcm hypot frexp choose nan_to_num unwrap piecewise")
@revised("trapezoid cross polyval from_dlpack spacing radians deg2rad gcd average")
def never_weak(row: Row, *arguments: Value, **keywords: Value) -> Value:
    return strongly(row(*arguments, **{name: value for name, value in keywords.items() if value is not None}))


@revised("float_power interp unravel_index argpartition")
def _as_weak_as_given(row: Row, *arguments: Value, **keywords: Value) -> Value:
    made, given = row(*arguments, **keywords), [one.dtype for one in arguments if isinstance(one, Tensor)]
    if not all(map(is_weak, given)):
        return made
    return (
        tuple(retyped(x, weak(x.dtype)) for x in made) if isinstance(made, tuple) else retyped(made, weak(made.dtype))
    )


@revised("convolve correlate")
def _in_floats(row: Row, *arguments: Value, **keywords: Value) -> Value:
    made = row(*arguments, **keywords)
    return retyped(made, JAX.floating(made.dtype))


@revised("percentile quantile nanpercentile nanquantile")
def _quantile(row: Row, a: Value, *arguments: Value, **keywords: Value) -> Value:
    return retyped(row(a, *arguments, **keywords), strong(JAX.floating(JAX.array(a).dtype)))


@revised("sort argsort")
def _sorted(row: Row, *arguments: Value, descending: Value = False, **keywords: Value) -> Value:
    made = row(*arguments, **keywords)
    return made if descending is False else JAX.new(made.shape, made.dtype)


for _name in ("sort", "ptp"):
    JAX.method.set(_name, ROWS[f"jax.numpy.{_name}"].function)


@revised("take")
def _take(row: Row, a: Value, indices: Value, axis: Value = None, *rest: Value, **options: Value) -> Value:
    _must_be_integers(indices)
    return row(a, indices, axis, None, "fill")


@revised("take_along_axis")
def _take_along(row: Row, arr: Value, indices: Value, axis: Value = -1, *rest: Value, **options: Value) -> Value:
    _must_be_integers(indices)
    return row(arr, indices, axis)


def _must_be_integers(indices: Value) -> None:
    if dtypes.kind((x := JAX.array(indices)).dtype) in ("float", "complex") and isinstance(indices, Tensor):
        raise Clash(f"the indices must be integers, but they are {x!r}", about_dtype=True)


@revised("repeat")
def _repeat(row: Row, a: Value, repeats: Value, axis: Value = None, **options: Value) -> Value:
    if (length := options.get("total_repeat_length")) is None:
        return row(a, repeats, axis)
    x = JAX.array(a)
    return JAX.new((size(length),) if axis is None else replaced(x.shape, place_of(x, axis), size(length)), x.dtype)


def _resized(made: Value, length: Dim) -> Value:
    """The result of a search, which is cut or filled to a given size."""
    if isinstance(made, Tensor):
        return JAX.new(replaced(made.shape, 0, length), made.dtype)
    if has_gap(made):
        raise Unsure
    return tuple(_resized(one, length) for one in made)


def _must_be_concrete(arguments: tuple[Value, ...], option: str = "size") -> None:
    for searched in arguments[:1]:
        must_not_decide_size(searched, "the array", f"give {option}=")


@revised("nonzero flatnonzero argwhere union1d setxor1d setdiff1d intersect1d extract")
def _search(row: Row, *arguments: Value, size: Value = None, fill_value: Value = None, **keywords: Value) -> Value:
    made = row(*[one for one in arguments if one is not None], **keywords)
    if size is None:
        _must_be_concrete(arguments)
    return made if size is None else _resized(made, count(size))


@revised("where")
def _where(row: Row, condition: Value, x: Value = None, y: Value = None, **options: Value) -> Value:
    return _search(row, condition, **options) if x is None and y is None else row(condition, x, y)


@revised("unique unique_values unique_counts unique_inverse unique_all")
def _unique(row: Row, *arguments: Value, size: Value = None, fill_value: Value = None, **keywords: Value) -> Value:
    made = row(*arguments, **keywords)
    if size is None:
        _must_be_concrete(arguments)
        return made
    if len(arguments) > 1 or keywords.get("axis") not in (None, 0):
        raise Unsure
    if isinstance(made, Tensor):
        return _resized(made, count(size))
    cls = getattr(made, "_cls_", None)
    asked = [name for name in ("return_index", "return_inverse", "return_counts") if keywords.get(name)]
    names = cls.members["_fields"] if cls else ("values", *asked)
    parts = [one if "inverse" in name else _resized(one, count(size)) for name, one in zip(names, made, strict=True)]
    return record(cls, parts) if cls else tuple(parts)


@revised("bincount")
def _bincount(row: Row, x: Value, weights: Value = None, minlength: Value = 0, *, length: Value = None) -> Value:
    made = row(x, weights, minlength)
    if length is None:
        _must_be_concrete((x,), "length")
    dtype = made.dtype if weights is None else strong(JAX.array(weights).dtype)
    return retyped(made, dtype) if length is None else JAX.new((size(length),), dtype)


@revised("histogram histogram2d histogramdd")
def _histogram(row: Row, *arguments: Value, **keywords: Value) -> Value:
    def untyped(part: Value) -> Value:
        return List(map(untyped, part)) if isinstance(part, list) else JAX.new(part.shape, None)

    return tuple(map(untyped, row(*arguments, **keywords)))


@revised("broadcast_arrays gradient atleast_1d atleast_2d atleast_3d meshgrid")
def _several(row: Row, *arguments: Value, **keywords: Value) -> Value:
    made = row(*arguments, **keywords)
    return list(made) if isinstance(made, tuple) else made


@revised("split array_split")
def _split(row: Row, ary: Value, indices_or_sections: Value, axis: Value = 0) -> Value:
    """Where numpy gives an empty part, it raises."""
    x, ends = JAX.array(ary), () if is_size(indices_or_sections) else shape_of(indices_or_sections)
    for end, later in pairwise((*ends, x.shape[place_of(x, axis)])):
        if isinstance(end, int) and isinstance(later, int) and end > later >= 0:
            raise Clash(f"cannot split {x!r} at {shape_text(ends)}: {end} lies beyond {later}", end, later)
    return row(x, indices_or_sections, axis)


@revised("clip")
def _clip(row: Row, arr: Value, min: Value = None, max: Value = None, **older: Value) -> Value:
    return row(arr, older.get("a_min", min), older.get("a_max", max))


@revised("round around")
def _round(row: Row, a: Value, decimals: Value = 0, out: Value = None) -> Value:
    dtype = JAX.array(a).dtype
    return retyped(row(a, decimals), dtype if decimals == 0 or dtypes.kind(dtype) == "int" else strong(dtype))


@revised("rint")
def _rint(row: Row, x: Value) -> Value:
    return row(x) if dtypes.kind(JAX.array(x).dtype) == "float" else strongly(row(x))


@revised("full")
def _full(row: Row, shape: Value, fill_value: Value, dtype: Value = None, **placement: Value) -> Value:
    must_broadcast_to(JAX.array(fill_value).shape, shape_of(shape))
    return row(shape, fill_value, dtype)


def _add_like(name: str, value: int | None) -> None:
    @jnp(name)
    def like(a: Value, dtype: Value = None, shape: Value = None, **placement: Value) -> Tensor:
        return full_like(a, host().unknown("any number", kind="int") if value is None else value, dtype, shape)


@jnp()
def full_like(a: Value, fill_value: Value, dtype: Value = None, shape: Value = None, **placement: Value) -> Tensor:
    x, value = JAX.arrays(a, fill_value)
    sizes = making.fill(x.shape if shape is None else shape_of(shape), value.shape)
    return JAX.new(sizes, JAX.asked(dtype, x.dtype), elements.broadcast_to(value, sizes))


for _name, _value in (("zeros_like", 0), ("ones_like", 1), ("empty_like", None)):
    _add_like(_name, _value)


def _add_inexact(name: str) -> None:
    @jnp(name)
    def inexact(x: Value) -> Tensor:
        source = JAX.array(x)
        return JAX.new(source.shape, JAX.floating(source.dtype))


for _name in ("reciprocal", "sinc", "i0"):
    _add_inexact(_name)


@JAX.both("positive conj conjugate")
@JAX.method("__pos__")
def unchanged_type(x: Value) -> Tensor:
    source = JAX.array(x)
    return JAX.new(source.shape, source.dtype)


@jnp()
def polymul(a1: Value, a2: Value) -> Tensor:
    a, b = JAX.arrays(a1, a2)
    length = subtract(add(with_rank(a.shape, 1)[0], with_rank(b.shape, 1)[0]), 1)
    return JAX.new((None if 0 in (*a.shape, *b.shape) else length,), JAX.floating(JAX.common(a.dtype, b.dtype)))


@jnp("isposinf isneginf isreal iscomplex")
def test(x: Value) -> Tensor:
    return JAX.new(JAX.array(x).shape, "bool")


@jnp("fill_diagonal put put_along_axis place")
def written(a: Value, *arguments: Value, **options: Value) -> Tensor:
    return unchanged_type(a)


@JAX.method()
def view(self: Tensor, dtype: Value = None, *more: Value) -> Tensor:
    if is_size(dtype):
        raise Clash("this takes a dtype, not sizes: use reshape")
    wanted = JAX.asked(dtype, self.dtype)
    old, new = dtypes.bits(self.dtype), dtypes.bits(wanted)
    if old is not None and old == new:
        return JAX.new(self.shape, wanted)
    lead, (length,) = last(self.shape, 1)
    if is_fraction(length := divide(multiply(length, old), new)):
        raise Clash(f"the last axis of {self!r} does not divide into elements of {wanted}")
    return JAX.new((*lead, length), wanted)


@revised("__eq__ __ne__", "jax.Array")
def _compared(row: Row, self: Value, other: Value) -> Value:
    """A description of an array has no elements, so it is compared as a whole."""
    is_described = isinstance(other, Tensor) and other.kind == ABSTRACT
    return host().unknown("a comparison with a ShapeDtypeStruct", kind="bool") if is_described else row(self, other)


JAX.method.attribute("dtype")(lambda self: as_object(self.dtype))
JAX.method.attribute("sharding device")(lambda self: host().unknown("the place of an array", free=True))
JAX.method.set("block_until_ready copy_to_host_async to_device", lambda self, *device: self)
JAX.method.set("__array__", lambda self, dtype=None: host().call(ROWS["numpy.asarray"], self, dtype))
JAX.method.set(
    "__round__", lambda self, ndigits=None: JAX.new(self.shape, JAX.default_int if ndigits is None else self.dtype)
)
for _name in ("shape", "dtype", "ndim", "size", "__len__"):
    Names(ABSTRACT).set(_name, ROWS[f"jax.Array.{_name}"])
