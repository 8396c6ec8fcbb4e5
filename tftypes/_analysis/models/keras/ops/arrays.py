"""The part of `keras.ops` that copies numpy."""

from collections.abc import Callable

from tftypes._analysis.host import host
from tftypes._analysis.models.keras.ops.dialect import KERAS, under
from tftypes._analysis.models.numpy import kernels
from tftypes._analysis.models.numpy.elementwise import KERNELS, apply
from tftypes._analysis.models.numpy.kernels import Kernel
from tftypes._analysis.models.reading import axes
from tftypes._analysis.models.tensorflow.creation import range_length
from tftypes._analysis.models.tensorflow.dynamic import StaticShape, shape_given
from tftypes._analysis.models.tensorflow.members import item_at
from tftypes._analysis.models.tensorflow.operands import listed, number
from tftypes._analysis.rules import dtypes
from tftypes._analysis.shapes import Unsure, element_count, has_rank, locate
from tftypes._analysis.values import Gap, Measured, Tensor, Value, shape_value, size_value

numpy = under("numpy")

# Each function's parameters, and the functions that have them.
# Those before the slash are passed by position, and one that starts with a dash says nothing of the result's type.
_BORROWED = {
    "x /": "copy fliplr flipud ravel real imag angle sinc i0 isneginf isposinf isreal bartlett blackman "
    "hamming hanning",
    "x1 x2 /": "dot inner kron matmul outer vdot",
    "x1 x2 / -rtol -atol -equal_nan": "allclose isclose",
    "x / axis keepdims": "all any argmax argmin mean median ptp std sum var nanargmax nanargmin nanmax nanmean "
    "nanmedian nanmin nanprod nanstd nansum nanvar",
    "x / axis keepdims initial": "max min amax amin",
    "x / axis keepdims dtype": "prod",
    "x / axis dtype": "cumsum cumprod nancumsum nancumprod",
    "x / axis": "argsort sort count_nonzero flip squeeze expand_dims",
    "x / dtype": "empty_like ones_like zeros_like",
    "x / k": "diag diagflat tril triu",
    "x / offset axis1 axis2": "diagonal trace",
    "x / axis weights": "average",
    "x / -nan -posinf -neginf": "nan_to_num",
    "x / decimals": "round",
    "x / axes": "transpose",
    "x / N increasing": "vander",
    "x bins /": "digitize",
    "x kth / axis": "argpartition",
    "x beta /": "kaiser",
    "x shape /": "broadcast_to",
    "x newshape /": "reshape",
    "x repeats /": "tile",
    "x repeats / axis": "repeat",
    "x shift / axis": "roll",
    "x fill_value / dtype": "full_like",
    "x x_min x_max /": "clip",
    "x axis1 axis2 /": "swapaxes",
    "x q / axis -method keepdims": "quantile percentile nanquantile nanpercentile",
    "x indices_or_sections /": "hsplit vsplit dsplit",
    "x indices_or_sections / axis": "split array_split",
    "x1 x2 / axis": "append",
    "x1 x2 / axes": "tensordot",
    "x1 x2 / mode": "correlate",
    "x1 x2 / axisa axisb axisc axis": "cross",
    "x1 x2 / -assume_unique -invert": "isin",
    "a / n axis": "diff",
    "array / k axes": "rot90",
    "n / dtype": "identity",
    "N / M k dtype": "eye tri",
    "shape / dtype": "empty ones zeros",
    "indices shape /": "unravel_index",
    "condlist choicelist / default": "select",
    "sorted_sequence values / side": "searchsorted",
    "start stop / num endpoint retstep dtype axis": "linspace",
    "start stop / num endpoint base dtype axis": "logspace",
    "start stop / num endpoint dtype axis": "geomspace",
}
# Keras does not widen narrow integers in these as numpy does.
_OWN_WIDTHS = ("matmul", "cumsum", "cumprod", "nancumsum", "nancumprod")
_NARROW = ("int8", "int16", "uint8", "uint16")


def _plain(value: Value) -> Value:
    """A shape with its symbols back."""
    return shape_value(Tensor(shape_given(value))) if isinstance(value, StaticShape) else value


def _numpys(name: str, *arguments: Value, **keywords: Value) -> Tensor:
    made: Tensor = KERAS.rows[name](*arguments, **keywords)
    return made


def _borrowed(name: str, signature: str) -> Callable[..., Value]:
    leading, optional = (part.split() for part in signature.split("/"))
    names = [*leading, *[one.lstrip("-") for one in optional]]

    def row(*arguments: Value, **keywords: Value) -> Value:
        given = {**dict(zip(names, arguments, strict=False)), **keywords}
        if len(arguments) > len(names) or not set(leading) <= given.keys() <= set(names) or Gap in map(type, arguments):
            raise Unsure
        options = {one: given[one] for one in optional if one in given}
        result = KERAS.rows[name](*[_plain(given[one]) for one in leading], **options)
        if name in _OWN_WIDTHS and KERAS.array(given[leading[0]]).dtype in _NARROW:
            return KERAS.new(result.shape, None)
        return _fresh(result, given[leading[0]])

    if not name.endswith(("split", "unravel_index", "linspace")):
        row.__annotations__["return"] = Tensor
    return row


def _fresh(result: Value, given: Value) -> Value:
    return KERAS.new(result.shape, result.dtype, result.values) if result is given else result


def _add_kernel(names: str, kernel: Kernel) -> None:
    def unary(x: Value) -> Tensor:
        made = apply(KERAS, kernel, x)
        # What these make of an integer or a bool depends on the version or on the backend.
        is_unsure = kernel.name in ("floor", "ceil", "reciprocal") or KERAS.array(x).dtype == "bool" != made.dtype
        is_unsure &= dtypes.kind(made.dtype) != "float"
        return KERAS.new(made.shape, None) if is_unsure else made

    def binary(x1: Value = None, x2: Value = None, *, x: Value = None, y: Value = None) -> Tensor:
        operands = x1 if x is None else x, x2 if y is None else y
        made = apply(KERAS, kernel, *operands)
        return KERAS.new(made.shape, None) if made.dtype == "int8" and KERAS.promote(*operands) == "bool" else made

    numpy.set(names, unary if kernel.inputs == 1 else binary)


for _signature, _names in _BORROWED.items():
    for _name in _names.split():
        numpy.set(_name, _borrowed(_name, _signature))
for _names, _kernel in kernels.kernels():
    _add_kernel(_names, _kernel._replace(rule="quotient") if _kernel.name == "float_power" else _kernel)


@numpy()
def array(x: Value, dtype: Value = None) -> Tensor:
    given = KERAS.array(x)
    return KERAS.new(given.shape, KERAS.asked(dtype, given.dtype), given.values)


@numpy()
def arange(start: Value, stop: Value = None, step: Value = None, dtype: Value = None) -> Tensor:
    bounds = (0, start, 1 if step is None else step) if stop is None else (start, stop, 1 if step is None else step)
    made = KERAS.rows["arange"](*bounds, dtype)
    return made if made.is_known else KERAS.new((range_length(*map(number, bounds)),), made.dtype)


@numpy()
def concatenate(xs: Value, axis: Value = 0) -> Tensor:
    return _numpys("concatenate", xs, axis)


@numpy()
def stack(x: Value, axis: Value = 0) -> Tensor:
    return _numpys("stack", x, axis)


def _add_stacking(name: str) -> None:
    @numpy(name)
    def row(xs: Value) -> Tensor:
        return _numpys(name, listed(xs))  # Backends differ on what one tensor means here.


for _name in ("hstack", "vstack", "dstack", "column_stack"):
    _add_stacking(_name)


@numpy()
def pad(x: Value, pad_width: Value, mode: Value = "constant", constant_values: Value = None) -> Tensor:
    given = KERAS.array(x)
    if isinstance(pad_width, Tensor) and dtypes.kind(pad_width.dtype) != "int":
        raise Unsure
    return given.like(KERAS.rows["pad"](given, pad_width).shape)


@numpy()
def moveaxis(x: Value, source: Value, destination: Value) -> Tensor:
    given = KERAS.array(x)
    places = [locate(given.shape, one) for one in axes(destination) or ()] if has_rank(given.shape) else []
    if len(set(places)) < len(places):  # TensorFlow and jax let two axes go to one place.
        return given.like((None,) * len(given.shape))
    return KERAS.array(_fresh(_numpys("moveaxis", given, source, destination), x))


@numpy()
def take(x: Value, indices: Value, axis: Value = None) -> Tensor:
    return _numpys("take", x, indices, axis, mode="clip")


@numpy()
def take_along_axis(x: Value, indices: Value, axis: Value = None) -> Tensor:
    return _numpys("take_along_axis", x, indices, axis)


@numpy()
def where(condition: Value, x1: Value = None, x2: Value = None) -> Value:
    if x1 is None and x2 is None:
        return host().unknown("the places of the true elements, which each backend gives in its own form", "", "tensor")
    return KERAS.rows["where"](condition, x1, x2)


@numpy()
def einsum(subscripts: Value, *operands: Value, **options: Value) -> Tensor:
    return _numpys("einsum", subscripts, *operands)


@numpy()
def meshgrid(*x: Value, indexing: Value = "xy") -> Value:
    return list(KERAS.rows["meshgrid"](*x, indexing=indexing))


@numpy()
def divide_no_nan(x1: Value, x2: Value) -> Tensor:
    return apply(KERAS, KERNELS["divide"], x1, x2)


@numpy()
def get_item(x: Value, key: Value) -> Tensor:
    return item_at(KERAS.array(x), key, is_tensorflow=False)


@numpy()
def ndim(x: Value) -> Value:
    given = KERAS.array(x)
    return Measured(len(given.shape)) if has_rank(given.shape) else size_value(None, getattr(x, "cause", None))


@numpy("size")
def element_total(x: Value) -> Value:
    return size_value(element_count(KERAS.array(x).shape), getattr(x, "cause", None))


@numpy()
def full(shape: Value, fill_value: Value, dtype: Value = None) -> Tensor:
    made = KERAS.rows["full"](_plain(shape), fill_value)
    return KERAS.new(made.shape, KERAS.asked(dtype, KERAS.default_float), made.values)
