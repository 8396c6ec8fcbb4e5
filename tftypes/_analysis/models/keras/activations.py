"""`keras.activations`."""

from tftypes._analysis.host import host
from tftypes._analysis.models.classes import library, row_of
from tftypes._analysis.models.keras.tensors import eager, is_symbolic, operand, symbolic
from tftypes._analysis.models.reading import axes, integer
from tftypes._analysis.models.table import Names
from tftypes._analysis.rules import dtypes
from tftypes._analysis.shapes import Clash, Shape, locate, locate_all, replaced, size_at
from tftypes._analysis.values import MISSING, Function, Native, Tensor, Value
from tftypes._sizes import floor_divide

activations = Names("keras.activations")
_ELEMENTWISE = (
    "celu elu exponential gelu hard_shrink hard_sigmoid hard_silu hard_swish hard_tanh leaky_relu log_sigmoid mish "
    "relu relu6 selu sigmoid silu soft_shrink softplus softsign sparse_plus sparse_sigmoid squareplus swish tanh "
    "tanh_shrink threshold"
)


def _like(x: Tensor, shape: Shape) -> Tensor:
    return (symbolic if is_symbolic(x) else eager)(shape, dtypes.if_float(x.dtype))


@activations(_ELEMENTWISE)
def elementwise(x: Value, *arguments: Value, **keywords: Value) -> Tensor:
    given = operand(x)
    return _like(given, given.shape)


@activations()
def linear(x: Value) -> Value:
    return x


@activations("softmax log_softmax sparsemax")
def softmax(x: Value, axis: Value = -1) -> Tensor:
    given = operand(x)
    locate_all(given.shape, axes(axis) or ())
    return _like(given, given.shape)


@activations()
def glu(x: Value, axis: Value = -1) -> Tensor:
    given = operand(x)
    place = locate(given.shape, integer(axis))
    size = size_at(given.shape, place)
    if isinstance(size, int) and size % 2:
        raise Clash(f"it halves axis {axis}, but {{input}} is {given!r}", size)
    return _like(given, replaced(given.shape, place, floor_divide(size, 2)))


@activations("get deserialize")
def get(identifier: Value) -> Value:
    if identifier is not None and not isinstance(identifier, str):
        return identifier
    found = row_of("keras.activations", identifier or "linear")
    return library(f"keras.activations.{identifier}") if found is MISSING else found


@activations()
def serialize(activation: Value) -> Value:
    is_ours = isinstance(activation, Native) and activation.name.startswith("keras.activations.")
    return activation.name.rpartition(".")[2] if is_ours else activation


def applied(layer: Value, x: Tensor, *, is_traced: bool = True) -> Tensor:
    """After a layer's activation. One that is not known is taken to keep the shape, as Keras takes it to."""
    function = vars(layer).get("activation")
    if is_traced and (isinstance(function, Function) or function is get("glu")):
        result = host().call(function, x)
        return result if isinstance(result, Tensor) else x
    return x
