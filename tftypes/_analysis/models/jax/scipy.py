"""`jax.scipy`, `jax.image` and `odeint`."""

from tftypes._analysis.host import host
from tftypes._analysis.models.jax.dialect import JAX
from tftypes._analysis.models.jax.mapping import Axis, abstract, traced
from tftypes._analysis.models.jax.nn import inexact
from tftypes._analysis.models.jax.promotion import strong
from tftypes._analysis.models.numpy.arguments import shape_of
from tftypes._analysis.models.numpy.elementwise import broadcast_all
from tftypes._analysis.models.reading import flag, sequence, text
from tftypes._analysis.models.table import Names, lookup
from tftypes._analysis.rules import layout, making, total
from tftypes._analysis.shapes import Clash, Unsure, agree, broadcast, has_rank, last, ranked, with_rank
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import add, extreme, shape_text, subtract

special, linalg, signal = Names("jax.scipy.special"), Names("jax.scipy.linalg"), Names("jax.scipy.signal")

_SPECIAL = (
    "expit logit erf erfc erfinv gammaln gamma gammasgn digamma ndtr ndtri log_ndtr entr i0 i0e i1 i1e exp1 expi "
    "xlogy xlog1py betaln beta betainc gammainc gammaincc rel_entr kl_div zeta poch factorial"
)
_DISTRIBUTIONS = (
    "norm uniform expon gamma beta laplace logistic cauchy t chi2 pareto truncnorm gennorm bernoulli poisson binom "
    "nbinom geom betabinom vonmises"
)


@special(_SPECIAL)
@Names(*[f"jax.scipy.stats.{name}" for name in _DISTRIBUTIONS.split()])("pdf logpdf pmf logpmf cdf logcdf sf logsf ppf")
def elementwise(*arguments: Value, **keywords: Value) -> Tensor:
    if not arguments and not keywords:
        raise Unsure
    return inexact(*sequence(arguments), *keywords.values())


@Names("jax.scipy.stats.multivariate_normal")("pdf logpdf")
def multivariate_density(x: Value, mean: Value, cov: Value) -> Tensor:
    points, centre, spread = JAX.arrays(x, mean, cov)
    if not ranked(centre.shape):
        return inexact(x, mean, cov)
    shape, dtype = broadcast_all(points, centre), JAX.floating(JAX.promote(x, mean, cov))
    batch, _ = last(shape, 1)
    if not ranked(spread.shape):
        return JAX.new(batch, dtype)
    others, sides = last(spread.shape, 2, "the covariance")
    for side in sides:
        agree(ranked(centre.shape)[-1], side, lambda: f"the covariance {spread!r} does not fit the mean {centre!r}")
    return JAX.new(broadcast(batch, others), dtype)


def _numpys(name: str, *arguments: Value) -> Value:
    made = lookup(f"jax.numpy.linalg.{name}").function(*arguments)
    return tuple(made) if isinstance(made, tuple) else made  # Its parts have no names.


@linalg("solve solve_triangular")
def solve(a: Value, b: Value, *settings: Value, **options: Value) -> Tensor:
    x, y = JAX.arrays(a, b)
    if len(ranked(x.shape)) > 2 and len(ranked(y.shape)) == len(x.shape) - 1:
        raise Unsure  # It may be a batch of vectors.
    made: Tensor = _numpys("solve", x, y)
    return made


linalg.set("inv cholesky expm", lambda a, *settings, **options: _numpys("inv", a))
linalg.set("lu_solve", lambda lu_and_piv, b, *settings, **options: solve(host().item(lu_and_piv, 0), b))
linalg.set("det", lambda a, *settings, **options: _numpys("det", a))
linalg.set("cho_factor", lambda a, lower=False, **options: (_numpys("inv", a), lower))
linalg.set("cho_solve", lambda c_and_lower, b, **options: solve(host().item(c_and_lower, 0), b))
linalg.set("svd", lambda a, full_matrices=True, compute_uv=True, **_: _numpys("svd", a, full_matrices, compute_uv))
linalg.set("eigh", lambda a, eigvals_only=False, **options: _numpys("eigvalsh" if flag(eigvals_only) else "eigh", a))


@linalg()
def lu_factor(a: Value, **options: Value) -> Value:
    x = inexact(a)
    lead, sides = last(x.shape, 2)
    return x, JAX.new((*lead, extreme("Min", *sides)), "int32")


@linalg()
def qr(a: Value, overwrite_a: Value = False, lwork: Value = None, mode: Value = "full") -> Value:
    if mode not in ("full", "economic"):
        raise Unsure
    return _numpys("qr", a, "complete" if mode == "full" else "reduced")


@linalg()
def block_diag(*arrs: Value) -> Tensor:
    blocks = JAX.arrays(*sequence(arrs))
    if not blocks:
        raise Unsure
    shapes = [with_rank(layout.at_least(ranked(x.shape), 2), 2, "a block") for x in blocks]
    return JAX.new(tuple(map(total, zip(*shapes, strict=True))), JAX.common(*[x.dtype for x in blocks]))


Names("jax.scipy.sparse.linalg").set(
    "cg gmres bicgstab", lambda A, b, *rest, **options: (abstract(b), host().unknown("the report of a solver"))
)


@signal("convolve correlate convolve2d correlate2d fftconvolve")
def convolve(in1: Value, in2: Value, mode: Value = "full", *settings: Value, **options: Value) -> Tensor:
    a, b = JAX.arrays(in1, in2)
    if "axes" in options:
        raise Unsure
    pairs = zip(ranked(a.shape), with_rank(b.shape, len(a.shape), "the second input"), strict=True)
    if text(mode) == "full":
        shape = tuple(subtract(add(m, n), 1) for m, n in pairs)
    elif mode == "valid":
        shape = tuple(add(subtract(extreme("Max", m, n), extreme("Min", m, n)), 1) for m, n in pairs)
    else:
        shape = tuple(m if extreme("Max", m, n) == m else None for m, n in pairs)
    return JAX.new(shape, strong(JAX.floating(JAX.common(a.dtype, b.dtype))))


@Names("jax.scipy.ndimage")()
def map_coordinates(input: Value, coordinates: Value, order: Value, *settings: Value, **options: Value) -> Tensor:
    x, lines = JAX.array(input), JAX.arrays(*sequence(coordinates))
    with_rank(x.shape, len(lines))
    return JAX.new(broadcast_all(*lines), x.dtype)


Names("jax.scipy.integrate").set("trapezoid", lookup("jax.numpy.trapezoid"))


@Names("jax.experimental.ode")()
def odeint(func: Value, y0: Value, t: Value, *args: Value, **tolerances: Value) -> Value:
    times = JAX.array(t)
    (length,) = with_rank(times.shape, 1, "the times")
    host().call(func, abstract(y0), JAX.new((), times.dtype), *traced(args))
    return Axis("odeint", length).stack(y0)


def _resampled(image: Value, shape: Value, keeps_dtype: bool | None) -> Tensor:
    x, sizes = JAX.array(image), making.create(shape_of(shape))
    if has_rank(x.shape):
        if has_rank(sizes) and len(sizes) != len(x.shape):
            raise Clash(f"the shape {shape_text(sizes)} must have a size for each axis of {x!r}")
        sizes = with_rank(sizes, len(x.shape))
    floats = JAX.floating(x.dtype)
    return JAX.new(sizes, x.dtype if keeps_dtype or floats == x.dtype else None if keeps_dtype is None else floats)


@Names("jax.image")()
def resize(image: Value, shape: Value, method: Value, antialias: Value = True, precision: Value = None) -> Tensor:
    return _resampled(image, shape, method == "nearest" if isinstance(method, str) else None)


@Names("jax.image")()
def scale_and_translate(image: Value, shape: Value, *settings: Value, **options: Value) -> Tensor:
    return _resampled(image, shape, False)
