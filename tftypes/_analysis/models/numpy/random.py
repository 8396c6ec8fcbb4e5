"""numpy.random: the module's functions, `RandomState` and `Generator`."""

from collections.abc import Callable

from tftypes._analysis.host import host
from tftypes._analysis.models.numpy.arguments import place_of, shape_of
from tftypes._analysis.models.numpy.dialect import NUMPY, overwrite
from tftypes._analysis.models.numpy.elementwise import broadcast_all
from tftypes._analysis.models.reading import is_size
from tftypes._analysis.models.reading import size as read_size
from tftypes._analysis.models.table import Names
from tftypes._analysis.rules import dtypes, making, not_negative
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Shape,
    Unsure,
    agree,
    broadcast,
    element_count,
    last,
    must_broadcast_to,
    replaced,
    same_shape,
    size_at,
    tidy,
    with_rank,
)
from tftypes._analysis.values import (
    Bound,
    Class,
    DType,
    Gap,
    Instance,
    List,
    Native,
    Tensor,
    Unknown,
    Value,
    has_gap,
    touch,
)
from tftypes._analysis.values.containers import any_item
from tftypes._sizes import shape_text

random = Names("numpy.random", "numpy.random.mtrand")

# Each distribution of single numbers, with its parameters.
_FLOATS = {
    "standard_cauchy": "",
    "normal laplace logistic gumbel": "loc scale",
    "uniform": "low high",
    "beta": "a b",
    "chisquare standard_t": "df",
    "exponential rayleigh": "scale",
    "f": "dfnum dfden",
    "gamma": "shape scale",
    "lognormal": "mean sigma",
    "noncentral_chisquare": "df nonc",
    "noncentral_f": "dfnum dfden nonc",
    "pareto power weibull": "a",
    "triangular": "left mode right",
    "vonmises": "mu kappa",
    "wald": "mean scale",
}
_INTS = {
    "binomial negative_binomial": "n p",
    "geometric logseries": "p",
    "hypergeometric": "ngood nbad nsample",
    "poisson": "lam",
    "zipf": "a",
}


def _chance(kind: Value = None) -> Unknown:
    return host().unknown("a random number", "", kind, free=True)


class _Source(Instance):
    def __init__(self, seed: Value = None) -> None:
        pass

    bit_generator = _bit_generator = spawn = bytes = Unknown(harmless=True)


@random()
class RandomState(_Source):
    get_state = set_state = tomaxint = Unknown(harmless=True)


@random()
class Generator(_Source):
    multivariate_hypergeometric = Unknown(harmless=True)


_GLOBAL = RandomState()
_GLOBAL._stamp_ = 0
random.set("_rand", _GLOBAL)


def _method(names: str, *, legacy: bool = True, modern: bool = True) -> Callable[[Value], Value]:
    def add(function: Value) -> Value:
        for name in names.split():
            if legacy:
                setattr(RandomState, name, function)
                random.set(name, Bound(Native(function, f"numpy.random.{name}"), _GLOBAL))
            if modern:
                setattr(Generator, name, function)
        return function

    return add


@random()
def default_rng(seed: Value = None) -> Value:
    return Generator()


def _drawn(size: Value, dtype: DType, *parameters: Value) -> Value:
    """Without a size, parameters that are scalars give a number of Python's."""
    shape = broadcast_all(*NUMPY.arrays(*[one for one in parameters if one is not None]))
    if size is None:
        if shape == UNKNOWN:
            raise Unsure
        return NUMPY.result(shape, dtype) if shape else _chance(dtypes.kind(dtype))
    sizes = making.create(shape_of(size))
    if 0 not in sizes:
        must_broadcast_to(shape, sizes, lambda: f"the parameters {shape_text(shape)} do not fit {shape_text(sizes)}")
    return (NUMPY.result if sizes == UNKNOWN else NUMPY.new)(sizes, dtype)


def _add_distribution(names: str, parameters: str, dtype: DType) -> None:
    order = [*parameters.split(), "size"]

    @_method(names)
    def draw(self: Value, *arguments: Value, **keywords: Value) -> Value:
        given = dict(zip(order, arguments, strict=False)) | keywords
        if has_gap(arguments) or len(given) != len(arguments) + len(keywords) or given.keys() - set(order):
            raise Unsure
        return _drawn(given.pop("size", None), dtype, *given.values())


for _table, _dtype in ((_FLOATS, "float64"), (_INTS, "int64")):
    for _names, _parameters in _table.items():
        _add_distribution(_names, _parameters, _dtype)


@_method("standard_gamma")
def standard_gamma(self: Value, shape: Value, size: Value = None, dtype: Value = None, out: Value = None) -> Value:
    overwrite(out)
    return _drawn(size, NUMPY.asked(dtype, "float64"), shape) if out is None else out


@_method("random standard_normal")
@_method("random_sample ranf sample", modern=False)
def standard(self: Value, size: Value = None, dtype: Value = None, out: Value = None) -> Value:
    return standard_gamma(self, None, size, dtype, out)


@_method("standard_exponential")
def standard_exponential(
    self: Value, size: Value = None, dtype: Value = None, method: Value = None, out: Value = None
) -> Value:
    return standard_gamma(self, None, size, dtype, out)


@_method("rand randn", modern=False)
def rand(self: Value, *args: Value) -> Value:
    return _drawn(args or None, "float64")


@_method("randint random_integers", modern=False)
@_method("integers", legacy=False)
def integers(
    self: Value, low: Value, high: Value = None, size: Value = None, dtype: Value = None, endpoint: Value = False
) -> Value:
    wanted = NUMPY.asked(dtype, "int64")
    # Bounds with as many elements as the size are read in a row.
    made = _drawn(size, wanted, *(() if size is not None else (low, high)))
    is_scalar = isinstance(made, Unknown) and (dtype is not None or isinstance(self, Generator))
    if is_scalar and isinstance(dtype, Class) and (dtype.path or "").startswith("builtins."):
        return made
    is_lone = isinstance(made, Tensor) and not made.shape and size is None
    return NUMPY.result((), wanted) if is_scalar or is_lone else made


@_method("seed", modern=False)
def seed(self: Value, seed: Value = None) -> None:
    pass


@_method("shuffle")
def shuffle(self: Value, x: Value, axis: Value = 0) -> None:
    if isinstance(x, List) and x:
        touch(x)
        item = any_item(x, host().join)
        x[:] = [Gap(item, one.length) if type(one) is Gap else item for one in x]
    elif isinstance(x, Tensor):
        x.overwrite()
    else:
        host().forget(x)


def _population(a: Value) -> Tensor:
    """An int stands for the numbers below it."""
    if is_size(a):
        is_wide = isinstance(a, Tensor) and a.dtype == "uint64"
        return NUMPY.new((not_negative(read_size(a)),), None if is_wide else "int64")
    return NUMPY.array(a)


@_method("permutation")
def permutation(self: Value, x: Value, axis: Value = 0) -> Value:
    source = _population(x)
    return NUMPY.new(source.shape, source.dtype)


@_method("permuted", legacy=False)
def permuted(self: Value, x: Value, *, axis: Value = None, out: Value = None) -> Value:
    overwrite(out)
    return permutation(self, NUMPY.array(x)) if out is None else out


@_method("choice")
def choice(
    self: Value,
    a: Value,
    size: Value = None,
    replace: Value = True,
    p: Value = None,
    axis: Value = 0,
    shuffle: Value = True,
) -> Value:
    x = _population(a)
    if not isinstance(self, Generator):
        x = x.like(with_rank(x.shape, 1, "the population") if x.shape else x.shape)
    place, sizes = place_of(x, axis), () if size is None else making.create(shape_of(size))
    length, number = size_at(x.shape, place), element_count(sizes)
    if p is not None and not isinstance(p, Unknown):
        same_shape((length,), NUMPY.array(p).shape, lambda: f"p is {NUMPY.array(p)!r}, and the population {x!r}")
    if replace is False and isinstance(length, int) and isinstance(number, int) and number > length:
        raise Clash(f"cannot take {number} of {length} without replacement", number, length)
    shape = replaced(x.shape, place, *sizes)
    if not shape and (x.dtype is None or is_size(a) or size is not None):
        return _chance("int" if is_size(a) and size is None else None)
    return NUMPY.result(shape, x.dtype)


def _vectors(size: Value, length: Value, dtype: DType, lead: Shape = ()) -> Tensor:
    sizes = lead if size is None else making.create(shape_of(size))
    return NUMPY.new(tidy((*sizes, length)), dtype)


@_method("dirichlet")
def dirichlet(self: Value, alpha: Value, size: Value = None) -> Tensor:
    return _vectors(size, with_rank(NUMPY.array(alpha).shape, 1, "alpha")[0], "float64")


@_method("multinomial")
def multinomial(self: Value, n: Value, pvals: Value, size: Value = None) -> Tensor:
    trials, chances = NUMPY.arrays(n, pvals)
    if not isinstance(self, Generator):
        return _vectors(size, with_rank(chances.shape, 1, "pvals")[0], "int64")
    lead, (length,) = last(chances.shape, 1, "pvals")
    return _vectors(size, length, "int64", broadcast(lead, trials.shape))


@_method("multivariate_normal")
def multivariate_normal(
    self: Value, mean: Value, cov: Value, size: Value = None, *checks: Value, **options: Value
) -> Tensor:
    centre, spread = NUMPY.arrays(mean, cov)
    (length,) = with_rank(centre.shape, 1, "the mean")
    for side in with_rank(spread.shape, 2, "the covariance"):
        length = agree(length, side, lambda: f"the mean {centre!r} does not fit the covariance {spread!r}")
    return _vectors(size, length, "float64")
