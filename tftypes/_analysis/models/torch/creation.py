"""New tensors: from sizes, from ranges, like others, and from data."""

import math

from tftypes._analysis.host import host
from tftypes._analysis.models import reading
from tftypes._analysis.models.torch import strides
from tftypes._analysis.models.torch.common import asked_dtype, default_float, must_be_extents, tensor
from tftypes._analysis.models.torch.elementwise import combined
from tftypes._analysis.models.torch.numbers import Rough, held, made
from tftypes._analysis.models.torch.promotion import must_be, promote_all, scalar_dtype
from tftypes._analysis.models.torch.rows import BOTH, METHOD, TORCH, Row
from tftypes._analysis.rules import count_of, dtypes, elements, making, may_be_absent, notes
from tftypes._analysis.shapes import UNKNOWN, Clash, Shape, Unsure, element_count, has_rank, last, same_shape, tidy
from tftypes._analysis.values import MAX_VALUES, DType, Gap, Tensor, TorchSize, Unknown, Value

# Floats beyond a short vector are data, whose elements decide nothing and would only cost time.
_MOST_FLOATS = 64


def filled(shape: Shape, dtype: DType, value: Value = None) -> Tensor:
    shape = making.create(shape)
    values = elements.filled(shape, value)
    if values and dtypes.kind(dtype) == "float" and (len(shape) > 1 or len(values) > _MOST_FLOATS):
        values = None
    return made(shape, dtype, values)


def _asked_shape(sizes: tuple[Value, ...], size: Value) -> Shape:
    must_be_extents(*sizes, size)
    return reading.spread_sizes(sizes) if size is None else reading.sizes(size)


def _creator(value: Value, kinds: str = "") -> Row:
    def create(*sizes: Value, size: Value = None, dtype: Value = None, **options: Value) -> Tensor:
        result = filled(_asked_shape(sizes, size), asked_dtype(dtype, default_float()), value)
        if kinds:
            must_be(result, kinds, "a random tensor")
        return result if "memory_format" in options else strides.contiguous(result)

    return create


def _creator_like(value: Value, kinds: str = "") -> Row:
    def create(input: Value, *bounds: Value, dtype: Value = None, **options: Value) -> Tensor:
        x = tensor(input)
        result = filled(x.shape, asked_dtype(dtype, x.dtype), value)
        if kinds:
            must_be(result, kinds, "a random tensor")
        return result

    return create


def _creator_beside(value: Value) -> Row:
    def create(input: Value, *sizes: Value, size: Value = None, dtype: Value = None, **options: Value) -> Tensor:
        return filled(_asked_shape(sizes, size), asked_dtype(dtype, tensor(input).dtype), value)

    return create


for _name, _value in (("zeros", 0), ("ones", 1), ("empty", None)):
    TORCH(_name)(_creator(_value))
    TORCH(f"{_name}_like")(_creator_like(_value))
    METHOD(f"new_{_name}")(_creator_beside(_value))
TORCH("rand randn")(_creator(None, "float complex"))
TORCH("rand_like randn_like")(_creator_like(None, "float complex"))
TORCH("randint_like")(_creator_like(None))


def _scalar(value: Value) -> Value:
    """A number, which may be given as a tensor without axes."""
    if not isinstance(value, Tensor):
        return value.size if isinstance(value, Unknown) and value.kind == "int" and value.size is not None else value
    if value.values is not None and len(value.values) == 1 and type(value.values[0]) is not Rough:
        return value.values[0]
    kind = dtypes.kind(value.dtype)
    return Unknown(kind="int" if kind == "int" else "float" if kind == "float" else "bool" if kind == "bool" else None)


@TORCH()
def full(size: Value, fill_value: Value, *, dtype: Value = None, **options: Value) -> Tensor:
    must_be_extents(size)
    value = _scalar(fill_value)
    return filled(reading.sizes(size), asked_dtype(dtype, scalar_dtype(value)), value)


@TORCH()
def full_like(input: Value, fill_value: Value, *, dtype: Value = None, **options: Value) -> Tensor:
    return filled(tensor(input).shape, asked_dtype(dtype, tensor(input).dtype), fill_value)


@METHOD()
def new_full(input: Value, size: Value, fill_value: Value, *, dtype: Value = None, **options: Value) -> Tensor:
    return filled(reading.sizes(size), asked_dtype(dtype, tensor(input).dtype), fill_value)


@TORCH("empty_strided empty_permuted")
def empty_strided(size: Value, stride: Value, *, dtype: Value = None, **options: Value) -> Tensor:
    return filled(reading.sizes(size), asked_dtype(dtype, default_float()))


@TORCH()
def scalar_tensor(s: Value, *, dtype: Value = None, **options: Value) -> Tensor:
    return filled((), asked_dtype(dtype, default_float()), s)


@TORCH()
def randint(*arguments: Value, size: Value = None, dtype: Value = None, **options: Value) -> Tensor:
    if size is None and (not arguments or type(arguments[-1]) is Gap):
        raise Unsure
    low, high = (0, 0, *(arguments[:-1] if size is None else arguments))[-2:]
    result = filled(reading.sizes(arguments[-1] if size is None else size), asked_dtype(dtype, "int64"))
    if not (isinstance(low, int) and isinstance(high, int)) or options.keys() & {"low", "high"}:
        return result
    if low >= high:
        raise Clash(f"there is no int from {low} up to {high}")
    return notes.note(result, notes.DRAWN_FROM, range(low, high))


@TORCH()
def randperm(n: Value, *, dtype: Value = None, **options: Value) -> Tensor:
    return filled((reading.size(n),), asked_dtype(dtype, "int64"))


@TORCH()
def normal(mean: Value = 0.0, std: Value = 1.0, size: Value = None, *, dtype: Value = None, **options: Value) -> Tensor:
    if size is not None:
        return filled(reading.sizes(size), asked_dtype(dtype, default_float()))
    given = [one for one in (mean, std) if not dtypes.scalar_kind(one)]
    return combined(tensor(given[0]).dtype if given else None, None, mean, std)


@BOTH()
def multinomial(input: Value, num_samples: Value, replacement: Value = False, *, generator: Value = None) -> Tensor:
    x = tensor(input)
    must_be(x, "float")
    if has_rank(x.shape) and len(x.shape) > 2:
        raise Clash(f"the probabilities must have 1 or 2 axes, but {{input}} is {x}")
    if replacement is False and x.shape:
        making.top(x.shape[-1:] if has_rank(x.shape[-1:]) else (None,), reading.size(num_samples))
    return x.like((*last(x.shape, 1)[0], reading.size(num_samples)), "int64")


@TORCH()
def eye(n: Value, m: Value = None, *, dtype: Value = None, **options: Value) -> Tensor:
    shape = making.eye(reading.size(n), None if m is None else (reading.size(m),))
    return made(shape, asked_dtype(dtype, default_float()))


@TORCH()
def arange(start: Value = 0, end: Value = None, step: Value = 1, *, dtype: Value = None, **options: Value) -> Tensor:
    start, end, step = bounds = list(map(_scalar, (0, start, step) if end is None else (start, end, step)))
    kinds = set(map(dtypes.scalar_kind, bounds))
    result = asked_dtype(dtype, default_float() if "float" in kinds else None if None in kinds else "int64")
    start, end, step = bounds = [int(b) if isinstance(b, float) and b.is_integer() else b for b in bounds]
    if not all(isinstance(bound, (int, float)) for bound in bounds):
        return made(making.arange(reading.size(start), (reading.size(end),), reading.size(step)), result)
    is_truncated = float in map(type, bounds) and dtypes.kind(result) != "float"
    if not step or not all(map(math.isfinite, bounds)) or is_truncated:
        return made((None,), result)
    length = math.ceil((end - start) / step)
    if length < 0:
        raise Clash(f"a range cannot go from {start} to {end} in steps of {step}")
    values = [start + step * place for place in range(length)] if length <= MAX_VALUES else None
    return strides.contiguous(made((length,), result, values, computed=True))


@TORCH("range")
def range_(start: Value, end: Value, step: Value = 1, *, dtype: Value = None, **options: Value) -> Tensor:
    arange(start, end, step)
    is_known = all(isinstance(bound, int) for bound in (start, end, step)) and step > 0 and end >= start
    return made(((end - start) // step + 1 if is_known else None,), asked_dtype(dtype, default_float()))


@TORCH()
def linspace(start: Value, end: Value, steps: Value, *, dtype: Value = None, **options: Value) -> Tensor:
    result = logspace(start, end, steps, dtype=dtype)
    count, start, end = result.shape[0], _scalar(start), _scalar(end)
    if not isinstance(count, int) or count > MAX_VALUES or dtypes.kind(result.dtype) != "float":
        return result
    ends = held((start, end), result.dtype)
    if ends is None or count < 2:
        return made(result.shape, result.dtype, ends and ends[:count])
    start, end = ends
    step = (end - start) / (count - 1)
    inner = [start + step * place for place in range(1, count - 1)]
    if Rough in map(type, (*ends, *(held((step,), result.dtype, computed=True) or ()))):
        if start * end < 0:
            return result  # Near zero, the error is large beside the value.
        inner = [Rough(value) if value else value for value in inner]
    between = held(inner, result.dtype, computed=True)
    return result if between is None else made(result.shape, result.dtype, [start, *between, end])


@TORCH()
def logspace(start: Value, end: Value, steps: Value, base: Value = 10, *, dtype: Value = None, **_: Value) -> Tensor:
    is_complex = isinstance(start, complex) or isinstance(end, complex)
    return filled((reading.size(steps),), asked_dtype(dtype, None if is_complex else default_float()))


@TORCH("bartlett_window blackman_window hamming_window hann_window kaiser_window")
def window(window_length: Value, *settings: Value, dtype: Value = None, **options: Value) -> Tensor:
    return filled((reading.size(window_length),), asked_dtype(dtype, default_float()))


def _triangle_indices(is_lower: bool) -> Row:
    def indices(row: Value, col: Value, offset: Value = 0, *, dtype: Value = None, **options: Value) -> Tensor:
        count = None
        if all(isinstance(one, int) for one in (row, col, offset)) and row <= 100_000:
            below = sum(min(col, max(0, line + offset + is_lower)) for line in range(row))
            count = below if is_lower else row * col - below
        return made((2, count), asked_dtype(dtype, "int64"))

    return indices


TORCH("tril_indices")(_triangle_indices(True))
TORCH("triu_indices")(_triangle_indices(False))


def from_data(data: Value, dtype: DType = None, *, infers: bool = True) -> Tensor:
    """A tensor from numbers, nested sequences or an array. Unless it `infers` one, it has the given dtype."""
    if isinstance(data, Tensor):
        result = made(data.shape, data.dtype if infers else dtype, data.values)
        result.cause = data.cause
        return result
    leaves: list[Value] = []
    doubtful: list[Value] = []
    shape = _measure(data, leaves, doubtful)
    if infers:
        dtype = dtypes.perhaps_with(promote_all, _dtypes_of(leaves), _dtypes_of(doubtful), default_float())
    if elements.small(shape) is None:
        return made(shape, dtype)
    values = [value for leaf in leaves for value in (leaf.values or (None,) if isinstance(leaf, Tensor) else (leaf,))]
    return made(shape, dtype, list(map(_scalar, values)) if len(values) == element_count(shape) else None)


def _dtypes_of(leaves: list[Value]) -> list[DType]:
    return list(dict.fromkeys(leaf.dtype if isinstance(leaf, Tensor) else scalar_dtype(leaf) for leaf in leaves))


def _measure(data: Value, leaves: list[Value], doubtful: list[Value], depth: int = 0) -> Shape:
    """Collects the leaves too. Those that may be absent go to `doubtful`."""
    if isinstance(data, range):
        leaves += data[: MAX_VALUES + 1]
        return (len(data),)
    if not isinstance(data, (tuple, list)):
        leaves.append(data)
        if isinstance(data, Tensor):
            # torch reads its own tensors as numbers, so each must have one element.
            return () if data.framework == "torch" else data.shape
        return () if dtypes.scalar_kind(data) else UNKNOWN
    if depth > 16:
        raise Unsure
    host().spend(len(data) // 4)
    shapes: dict[Shape, None] = {}
    for item in data:
        found = doubtful if may_be_absent(item) else leaves
        shapes[_measure(item.item if type(item) is Gap else item, found, doubtful, depth + 1)] = None
    inner, *others = shapes or [()]
    if 0 in inner:
        raise Unsure  # torch stops measuring at an empty row.
    for other in others:
        inner = same_shape(inner, other, "the rows of the data differ")
    if Gap in map(type, data):
        leaves += leaves[-1:]
        return tidy((count_of(data), *inner))
    return (len(data), *inner)


@TORCH("tensor")
def tensor_(data: Value, *, dtype: Value = None, **options: Value) -> Tensor:
    return from_data(data, asked_dtype(dtype, None), infers=dtype is None)


@TORCH("as_tensor asarray")
def as_tensor(data: Value, dtype: Value = None, device: Value = None, **options: Value) -> Tensor:
    return sharing(tensor_(data, dtype=dtype), data)


@TORCH("from_numpy from_dlpack")
def from_numpy(ndarray: Value) -> Tensor:
    return as_tensor(tensor(ndarray))


@METHOD()
def new_tensor(input: Value, data: Value, *, dtype: Value = None, **options: Value) -> Tensor:
    return from_data(data, asked_dtype(dtype, tensor(input).dtype), infers=False)


def sharing(result: Tensor, source: Value) -> Tensor:
    """The result, which may use the memory of the source."""
    if isinstance(source, Tensor) and source.memory is not None:
        result.memory = source.memory
    return result


def legacy(dtype: DType, arguments: tuple[Value, ...], size: Value = None) -> Tensor:
    """What `torch.FloatTensor` and its kin make: ints are sizes, and a sequence is data."""
    if size is not None or not arguments:
        return filled((0,) if size is None else reading.sizes(size), dtype)
    first = arguments[0]
    if len(arguments) > 1 or type(first) is Gap or dtypes.scalar_kind(first) == "int":
        return filled(reading.sizes(arguments), dtype)
    if isinstance(first, TorchSize):
        return filled(reading.sizes(first), dtype)
    if isinstance(first, Tensor) and not first.shape and first.framework != "torch":
        return made(UNKNOWN, dtype)  # One of numpy's integers is a size.
    return sharing(from_data(first, dtype, infers=False), first)


@METHOD()
def new(input: Value, *arguments: Value, size: Value = None, device: Value = None) -> Tensor:
    return legacy(tensor(input).dtype, arguments, size)
