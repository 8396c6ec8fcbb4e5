"""The common distributions of torch.distributions."""

from tftypes._analysis.host import host
from tftypes._analysis.models import reading
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.torch.common import default_float, tensor
from tftypes._analysis.models.torch.elementwise import shape_of
from tftypes._analysis.models.torch.numbers import made
from tftypes._analysis.shapes import Shape, Unsure, agree, broadcast, last, same_shape, tidy
from tftypes._analysis.values import DType, Instance, Tensor, Value, shape_value

_NAMES = Names("torch.distributions")


def _size(shape: Shape) -> Value:
    return shape_value(Tensor(shape, None, "torch"))


def _shapes(distribution: Value) -> tuple[Shape, Shape]:
    """Those of its batch and of one event."""
    batch, event = (reading.sizes(host().attribute(distribution, name)) for name in ("batch_shape", "event_shape"))
    return batch, event


def _dtype(distribution: Value) -> DType:
    example = vars(distribution).get("_param") if isinstance(distribution, Instance) else None
    return example.dtype if isinstance(example, Tensor) else None


@_NAMES("Distribution distribution.Distribution")
class Distribution(Instance):
    def __init__(self, batch_shape: Value = (), event_shape: Value = (), validate_args: Value = None) -> None:
        self._batch_shape, self._event_shape = batch_shape, event_shape
        self._lost_ = host().unknown("an attribute of a distribution that is not modelled")

    @property
    def batch_shape(self) -> Value:
        return self._batch_shape

    @property
    def event_shape(self) -> Value:
        return self._event_shape

    @staticmethod
    def set_default_validate_args(value: Value) -> None:
        return None

    def _extended_shape(self, sample_shape: Value = ()) -> Value:
        batch, event = _shapes(self)
        return _size(tidy((*reading.sizes(sample_shape), *batch, *event)))

    def sample(self, sample_shape: Value = ()) -> Value:
        return host().call_method(self, "rsample", sample_shape)


class _Family(Distribution):
    """One whose parameters say all about its shapes."""

    def sample(self, sample_shape: Value = ()) -> Tensor:
        shape = reading.sizes(self._extended_shape(sample_shape))
        return made(shape, "int64" if isinstance(self, Categorical) else _dtype(self))

    rsample = sample

    def log_prob(self, value: Value) -> Tensor:
        (batch, event), x = _shapes(self), tensor(value)
        lead, sizes = last(x.shape, len(event), "the value")
        same_shape(sizes, event, lambda: f"{x} does not end in the shape of an event")
        is_plain = x.dtype == _dtype(self) or isinstance(self, Categorical)
        return made(broadcast(lead, batch), _dtype(self) if is_plain else None)

    cdf = icdf = log_prob

    def entropy(self) -> Tensor:
        return made(_shapes(self)[0], _dtype(self))

    perplexity = entropy

    @property
    def mean(self) -> Tensor:
        return made(reading.sizes(self._extended_shape()), _dtype(self))

    stddev = variance = mean

    @property
    def mode(self) -> Tensor:
        return _Family.sample(self)


def _start(self: _Family, batch: Shape, event: Shape, parameters: dict[str, Value], tail: Shape = ()) -> None:
    """Each parameter is kept with the axes of the batch, and then the tail's."""
    Distribution.__init__(self, _size(batch), _size(event))
    dtypes = {tensor(one).dtype for one in parameters.values() if not isinstance(one, (int, float))}
    dtype = default_float() if not dtypes else dtypes.pop() if len(dtypes) == 1 else None
    for name in (*parameters, "_param"):
        setattr(self, name, made(tidy((*batch, *tail)), dtype if "float" in str(dtype) else None))


def _add_scalar_family(name: str, module: str, names: tuple[str, ...]) -> None:
    def start(self: _Family, *arguments: Value, validate_args: Value = None, **keywords: Value) -> None:
        given = {**dict(zip(names, arguments, strict=False)), **keywords}
        parameters = {key: value for key, value in given.items() if value is not None}
        batch: Shape = ()
        for value in parameters.values():
            batch = broadcast(batch, shape_of(value))
        _start(self, batch, (), parameters)
        for key in set(names) - parameters.keys():
            setattr(self, key, self._param)

    _NAMES.set(f"{name} {module}.{name}", type(name, (_Family,), {"__init__": start}))


for _name, _module, _parameters in (
    ("Normal", "normal", "loc scale"),
    ("LogNormal", "log_normal", "loc scale"),
    ("Laplace", "laplace", "loc scale"),
    ("Cauchy", "cauchy", "loc scale"),
    ("Gumbel", "gumbel", "loc scale"),
    ("HalfNormal", "half_normal", "scale"),
    ("StudentT", "studentT", "df loc scale"),
    ("Uniform", "uniform", "low high"),
    ("Beta", "beta", "concentration1 concentration0"),
    ("Gamma", "gamma", "concentration rate"),
    ("Exponential", "exponential", "rate"),
    ("Poisson", "poisson", "rate"),
    ("Bernoulli", "bernoulli", "probs logits"),
    ("Geometric", "geometric", "probs logits"),
):
    _add_scalar_family(_name, _module, tuple(_parameters.split()))


def _start_over_classes(self: _Family, weights: Value, names: tuple[str, ...], *, is_vector: bool) -> None:
    batch, classes = last(tensor(weights).shape, 1, "the parameter")
    _start(self, batch, classes if is_vector else (), dict.fromkeys(names, weights), classes)


@_NAMES("Categorical categorical.Categorical")
class Categorical(_Family):
    def __init__(self, probs: Value = None, logits: Value = None, validate_args: Value = None) -> None:
        _start_over_classes(self, logits if probs is None else probs, ("probs", "logits"), is_vector=False)


@_NAMES("OneHotCategorical one_hot_categorical.OneHotCategorical")
class OneHotCategorical(_Family):
    def __init__(self, probs: Value = None, logits: Value = None, validate_args: Value = None) -> None:
        _start_over_classes(self, logits if probs is None else probs, ("probs", "logits"), is_vector=True)


@_NAMES("Dirichlet dirichlet.Dirichlet")
class Dirichlet(_Family):
    def __init__(self, concentration: Value, validate_args: Value = None) -> None:
        _start_over_classes(self, concentration, ("concentration",), is_vector=True)


@_NAMES("MultivariateNormal multivariate_normal.MultivariateNormal")
class MultivariateNormal(_Family):
    def __init__(
        self,
        loc: Value,
        covariance_matrix: Value = None,
        precision_matrix: Value = None,
        scale_tril: Value = None,
        validate_args: Value = None,
    ) -> None:
        given = next((one for one in (covariance_matrix, precision_matrix) if one is not None), scale_tril)
        batch, (width,) = last(tensor(loc).shape, 1, "the mean")
        others, (rows, columns) = last(tensor(given).shape, 2, "the matrix")
        agree(rows, columns, lambda: f"{given} must hold square matrices")
        if width == 1 or rows == 1:
            raise Unsure
        agree(width, rows, lambda: f"the mean {loc} does not fit {given}")
        _start(self, broadcast(batch, others), (width,), {"loc": loc}, (width,))


@_NAMES("Independent independent.Independent")
class Independent(_Family):
    def __init__(self, base_distribution: Value, reinterpreted_batch_ndims: Value, validate_args: Value = None) -> None:
        batch, event = _shapes(base_distribution)
        batch, moved = last(batch, reading.integer(reinterpreted_batch_ndims), "the batch")
        _start(self, batch, tidy((*moved, *event)), {"_param": made((), _dtype(base_distribution))})
        self.base_dist, self.reinterpreted_batch_ndims = base_distribution, reinterpreted_batch_ndims

    def sample(self, sample_shape: Value = ()) -> Value:
        return host().call_method(self.base_dist, "sample", sample_shape)

    @property
    def mode(self) -> Value:
        return host().attribute(self.base_dist, "mode")


@_NAMES("kl_divergence kl.kl_divergence")
def kl_divergence(p: Value, q: Value) -> Tensor:
    if not isinstance(p, _Family) or type(p) is not type(q):
        raise Unsure
    return made(broadcast(_shapes(p)[0], _shapes(q)[0]), _dtype(p) if _dtype(p) == _dtype(q) else None)
