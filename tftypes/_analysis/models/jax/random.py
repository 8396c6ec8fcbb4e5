"""`jax.random`. A key is `key<fry>[]`, or in the older style `uint32[2]`."""

from functools import reduce

from tftypes._analysis.models.jax.dialect import JAX
from tftypes._analysis.models.jax.promotion import KEY
from tftypes._analysis.models.numpy.arguments import count, place_of, shape_of
from tftypes._analysis.models.reading import sequence, size
from tftypes._analysis.models.table import Names
from tftypes._analysis.rules import dtypes, making
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Run,
    Shape,
    Unsure,
    agree,
    broadcast,
    element_count,
    has_rank,
    last,
    must_broadcast_to,
    replaced,
    same_shape,
    size_at,
    tidy,
)
from tftypes._analysis.values import DType, Tensor, Unknown, Value
from tftypes._sizes import shape_text

random = Names("jax.random")

# Each distribution's parameters, which stand between the key and the shape.
_OF_FLOATS = {
    "normal cauchy exponential gumbel laplace logistic maxwell": "",
    "gamma loggamma": "a",
    "beta": "a b",
    "chisquare t": "df",
    "f": "dfnum dfden",
    "pareto": "b",
    "rayleigh": "scale",
    "wald": "mean",
    "binomial": "n p",
    "triangular": "left mode right",
    "truncated_normal": "lower upper",
}
_OF_INTEGERS = {"poisson": "lam", "geometric": "p", "rademacher": ""}


def one_key(key: Value) -> Tensor:
    """It must be a key, and no array of them. If it is unknown, so is its style."""
    x = JAX.array(key)
    if isinstance(key, Tensor):
        rank = sum(type(axis) is not Run for axis in x.shape)
        if rank > (x.dtype != KEY):
            raise Clash(f"this takes one key, but {{input}} is {x!r}: use vmap, or pick one")
        if x.dtype == "uint32" and x.shape == ():
            raise Clash(f"a key of uint32 has two numbers, but {{input}} is {x!r}")
        if dtypes.kind(x.dtype) == "float":
            raise Clash(f"this takes a key, but {{input}} is {x!r}", about_dtype=True)
    return x


def _seeded(seed: Value, impl: Value, shape: Shape, dtype: DType) -> Tensor:
    if isinstance(seed, Tensor) and any(type(axis) is not Run for axis in seed.shape):
        raise Clash(f"a seed must be a scalar, but {{input}} is {seed!r}")
    return JAX.new(shape, dtype) if impl is None else JAX.new((None,) * len(shape), dtype if shape else None)


@random()
def key(seed: Value, *, impl: Value = None) -> Tensor:
    return _seeded(seed, impl, (), KEY)


@random("PRNGKey")
def raw_key(seed: Value, *, impl: Value = None) -> Tensor:
    return _seeded(seed, impl, (2,), "uint32")


def _keys_like(given: Value, lead: Shape) -> Tensor:
    x = one_key(given)
    made = JAX.new(tidy((*lead, *x.shape)), x.dtype)
    made.cause = given.cause if isinstance(given, (Tensor, Unknown)) else None
    return made


@random()
def split(key: Value, num: Value = 2) -> Tensor:
    is_count = isinstance(num, Unknown) and num.kind is None  # It is hardly ever a tuple.
    return _keys_like(key, (size(num),) if is_count else making.create(shape_of(num)))


@random()
def fold_in(key: Value, data: Value) -> Tensor:
    return _keys_like(key, ())


@random()
def clone(key: Value) -> Tensor:
    x = JAX.array(key)
    return JAX.new(x.shape, x.dtype)


@random()
def key_data(keys: Value) -> Tensor:
    x = JAX.array(keys)
    return JAX.new((*x.shape, 2) if x.dtype == KEY else x.shape if x.dtype == "uint32" else UNKNOWN, "uint32")


@random()
def wrap_key_data(key_bits_array: Value, *, impl: Value = None) -> Tensor:
    return JAX.new(last(JAX.array(key_bits_array).shape, 1)[0], KEY if impl is None else None)


def _drawn(key: Value, shape: Value, dtype: DType, *parameters: Value) -> Tensor:
    """With no shape, it is that of the parameters."""
    one_key(key)
    return JAX.new(_sample_shape(shape, *[x.shape for x in JAX.arrays(*parameters)]), dtype)


def _sample_shape(shape: Value, *parameters: Shape) -> Shape:
    if shape is None:
        return reduce(broadcast, parameters, ())
    sizes = making.create(shape_of(shape))
    for one in parameters:
        must_broadcast_to(one, sizes, f"a parameter of {shape_text(one)} does not fit the shape {shape_text(sizes)}")
    return sizes


def _add_distribution(names: str, parameters: list[str], kind: str) -> None:
    order = ["key", *parameters, "shape", "dtype"]

    @random(names)
    def sample(*arguments: Value, **keywords: Value) -> Tensor:
        given = dict(zip(order, sequence(arguments), strict=False)) | keywords
        if not given.keys() >= {"key", *parameters}:
            raise Unsure
        dtype = JAX.asked(given.get("dtype"), JAX.default(kind))
        return _drawn(given["key"], given.get("shape"), dtype, *[given[name] for name in parameters])


for _table, _kind in ((_OF_FLOATS, "float"), (_OF_INTEGERS, "int")):
    for _names, _parameters in _table.items():
        _add_distribution(_names, _parameters.split(), _kind)


@random()
def uniform(
    key: Value, shape: Value = (), dtype: Value = None, minval: Value = 0.0, maxval: Value = 1.0, **placement: Value
) -> Tensor:
    return _drawn(key, shape, JAX.asked(dtype, JAX.default_float), minval, maxval)


@random()
def lognormal(key: Value, sigma: Value = 1.0, shape: Value = None, dtype: Value = None) -> Tensor:
    return _drawn(key, shape, JAX.asked(dtype, JAX.default_float), sigma)


@random()
def randint(key: Value, shape: Value, minval: Value, maxval: Value, dtype: Value = None, **placement: Value) -> Tensor:
    return _drawn(key, shape, JAX.asked(dtype, JAX.default_int), minval, maxval)


@random()
def bits(key: Value, shape: Value = (), dtype: Value = None, **placement: Value) -> Tensor:
    return _drawn(key, shape, JAX.asked(dtype, "uint64"))


@random()
def bernoulli(key: Value, p: Value = 0.5, shape: Value = None, mode: Value = None, **placement: Value) -> Tensor:
    return _drawn(key, shape, "bool", p)


@random()
def categorical(key: Value, logits: Value, axis: Value = -1, shape: Value = None, *rest: Value, **_: Value) -> Tensor:
    one_key(key)
    x = JAX.array(logits)
    batch = UNKNOWN if x.shape == UNKNOWN else replaced(x.shape, place_of(x, axis))
    return JAX.new(_sample_shape(shape, batch), JAX.default_int)


@random()
def dirichlet(key: Value, alpha: Value, shape: Value = None, dtype: Value = None) -> Tensor:
    one_key(key)
    batch, event = last(JAX.array(alpha).shape, 1, "alpha")
    return JAX.new((*_sample_shape(shape, batch), *event), JAX.asked(dtype, JAX.default_float))


@random()
def multivariate_normal(
    key: Value, mean: Value, cov: Value, shape: Value = None, dtype: Value = None, method: Value = None
) -> Tensor:
    one_key(key)
    centre, spread = JAX.arrays(mean, cov)
    (batch, (length,)), (others, sides) = last(centre.shape, 1, "the mean"), last(spread.shape, 2, "the covariance")
    for side in sides:
        length = agree(length, side, lambda: f"the covariance {spread!r} does not fit the mean {centre!r}")
    drawn = JAX.asked(dtype, JAX.default_float)
    return JAX.new((*_sample_shape(shape, batch, others), length), JAX.common(drawn, centre.dtype, spread.dtype))


@random()
def orthogonal(key: Value, n: Value, shape: Value = (), dtype: Value = None, m: Value = None) -> Tensor:
    made = _drawn(key, shape, JAX.asked(dtype, JAX.default_float))
    return JAX.new((*made.shape, count(n), count(n if m is None else m)), made.dtype)


@random()
def ball(key: Value, d: Value, p: Value = 2, shape: Value = (), dtype: Value = None) -> Tensor:
    made = _drawn(key, shape, JAX.asked(dtype, JAX.default_float))
    return JAX.new((*made.shape, count(d)), made.dtype)


def _population(a: Value) -> Tensor:
    """An int stands for a range."""
    x = JAX.array(a)
    return JAX.new((size(a),), JAX.default_int) if x.shape == () else x


@random("permutation shuffle")
def permutation(key: Value, x: Value, axis: Value = 0, independent: Value = False, **placement: Value) -> Tensor:
    one_key(key)
    source = _population(x)
    if has_rank(source.shape):
        place_of(source, axis)
    return JAX.new(source.shape, source.dtype)


@random()
def choice(
    key: Value, a: Value, shape: Value = (), replace: Value = True, p: Value = None, axis: Value = 0, mode: Value = None
) -> Tensor:
    one_key(key)
    x, sizes = _population(a), making.create(shape_of(shape))
    if x.shape == UNKNOWN:
        return JAX.new(tidy((*sizes, *UNKNOWN)) if axis == 0 else UNKNOWN, x.dtype)
    place = place_of(x, axis)
    length, wanted = size_at(x.shape, place), element_count(sizes)
    if wanted == 0:
        raise Unsure
    if isinstance(p, Tensor):
        same_shape((length,), p.shape, lambda: f"the probabilities {p!r} do not fit {x!r}")
    if replace is False and isinstance(length, int) and isinstance(wanted, int) and wanted > length:
        raise Clash(f"cannot choose {wanted} of {length} without replacement", wanted, length)
    return JAX.new(replaced(x.shape, place, *sizes), x.dtype)
