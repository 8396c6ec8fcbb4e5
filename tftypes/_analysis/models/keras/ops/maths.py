"""The mathematics and the linear algebra of `keras.ops`."""

from tftypes._analysis.models.keras.ops.dialect import KERAS, under
from tftypes._analysis.models.keras.ops.nn import floats
from tftypes._analysis.models.reading import flag, size
from tftypes._analysis.models.results import named
from tftypes._analysis.models.tensorflow import linalg as matrices
from tftypes._analysis.models.tensorflow import signals
from tftypes._analysis.models.tensorflow.reductions import reduced, segmented
from tftypes._analysis.rules import elements, making, products, suspicions
from tftypes._analysis.shapes import Unsure, agree, last, ranked, same_shape
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import add, floor_divide, multiply

math, linalg = under("math"), under("linalg")

math.set("rsqrt erf erfc erfinv lgamma", floats)


@math()
def logsumexp(x: Value, axis: Value = None, keepdims: Value = False) -> Tensor:
    made = floats(x)
    return made.like(reduced(made.shape, axis, keepdims))


@math("segment_sum segment_max segment_min segment_prod")
def segment(data: Value, segment_ids: Value, num_segments: Value = None, sorted: Value = False) -> Tensor:
    x, ids = KERAS.arrays(data, segment_ids)
    count = max(known) + 1 if num_segments is None and (known := elements.numbers(ids)) else num_segments
    return x.like(segmented(x.shape, ids.shape, count))


@math()
def top_k(x: Value, k: Value, sorted: Value = True, is_stable: Value = True) -> Value:
    given = KERAS.array(x)
    shape = making.top(given.shape, size(k))[0]
    return named("TopK", values=given.like(shape), indices=KERAS.new(shape, "int32"))


@math()
def in_top_k(targets: Value, predictions: Value, k: Value) -> Tensor:
    return KERAS.new(KERAS.array(targets).shape, "bool")


@math()
def cdist(x: Value, y: Value) -> Tensor:
    return floats(x).like(products.matmul(KERAS.array(x).shape, KERAS.array(y).shape, flip_y=True, vectors=False))


@math()
def extract_sequences(x: Value, sequence_length: Value, sequence_stride: Value) -> Tensor:
    return KERAS.array(signals.frames(KERAS.array(x), sequence_length, sequence_stride))


def _complex_parts(x: Value) -> Tensor:
    """Keras takes and gives a complex tensor as a pair of real ones."""
    if not isinstance(x, (tuple, list)) or len(x) != 2:
        raise Unsure
    real, imaginary = floats(x[0]), floats(x[1])
    return real.like(same_shape(real.shape, imaginary.shape, f"the parts {real!r} and {imaginary!r} differ"))


@math("fft fft2 ifft2")
def fft(x: Value) -> Value:
    return _complex_parts(x), _complex_parts(x)


@math()
def rfft(x: Value, fft_length: Value = None) -> Value:
    made = floats(x)
    lead, (length,) = last(made.shape, 1)
    return tuple(
        made.like((*lead, making.frequencies(length if fft_length is None else size(fft_length)))) for _ in range(2)
    )


@math()
def irfft(x: Value, fft_length: Value = None) -> Tensor:
    made = _complex_parts(x)
    lead, (bins,) = last(made.shape, 1)
    return made.like((*lead, making.signal_length(bins) if fft_length is None else size(fft_length)))


@math()
def stft(
    x: Value,
    sequence_length: Value,
    sequence_stride: Value,
    fft_length: Value,
    window: Value = "hann",
    center: Value = True,
) -> Value:
    made, width = floats(x), size(fft_length)
    lead, (length,) = last(made.shape, 1)
    padded = add(length, multiply(floor_divide(width, 2), 2)) if flag(center) else length
    count = signals.frame_count(padded, width, size(sequence_stride))
    return tuple(made.like((*lead, count, making.frequencies(width))) for _ in range(2))


@linalg()
def norm(x: Value, ord: Value = None, axis: Value = None, keepdims: Value = False) -> Tensor:
    given = KERAS.array(x)
    made = KERAS.new(reduced(given.shape, axis, keepdims), KERAS.floating(given.dtype))
    return suspicions.on_purpose(made) if keepdims is True else made


@linalg("inv cholesky cholesky_inverse matrix_power")
def inv(x: Value, *settings: Value, **options: Value) -> Tensor:
    return KERAS.array(matrices.inverse(floats(x)))


@linalg("det")
@math("logdet")
def det(x: Value) -> Tensor:
    return KERAS.array(matrices.det(floats(x)))


@linalg()
def pinv(x: Value, rcond: Value = None) -> Tensor:
    return KERAS.array(matrices.pinv(floats(x)))


@linalg()
def eigh(x: Value) -> Value:
    return tuple(KERAS.arrays(*matrices.eigh(floats(x))))


@linalg()
def qr(x: Value, mode: Value = "reduced") -> Value:
    if not isinstance(mode, str):
        raise Unsure
    return tuple(KERAS.arrays(*matrices.qr(floats(x), mode == "complete")))


@linalg()
def svd(x: Value, full_matrices: Value = True, compute_uv: Value = True) -> Value:
    values, left, right = matrices.svd(floats(x), full_matrices)
    factors = KERAS.arrays(left, values, matrices.matrix_transpose(right))
    return tuple(factors) if flag(compute_uv) else factors[1]


@linalg("solve solve_triangular")
def solve(a: Value, b: Value, lower: Value = False) -> Tensor:
    matrix, right = floats(a), KERAS.array(b)
    _, side = matrices.square(matrix.shape)
    is_vector = len(ranked(right.shape)) == len(ranked(matrix.shape)) - 1
    agree(side, last(right.shape, 1 if is_vector else 2)[1][0], f"cannot solve {matrix!r} for {right!r}")
    return matrix.like(right.shape)
