"""`tf.signal` and `tf.audio`."""

from tftypes._analysis.models.reading import flag, integer, size
from tftypes._analysis.models.results import named
from tftypes._analysis.models.tensorflow.datatypes import asked, complex_of
from tftypes._analysis.models.tensorflow.operands import (
    dtype_among,
    from_data,
    like,
    must_hold,
    new,
    shape_of,
    sizes,
    tensor,
)
from tftypes._analysis.models.tensorflow.operations import under
from tftypes._analysis.rules import dtypes, making, not_negative
from tftypes._analysis.shapes import last, locate, replaced, size_at, with_rank
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import Dim, add, ceil_divide, floor_divide, multiply, subtract

signal, audio = under("signal"), under("audio")


def frame_count(length: Dim, window: Dim, step: Dim) -> Dim:
    return not_negative(add(floor_divide(subtract(length, window), step), 1))


@signal("frame")
def frames(
    signal: Value,
    frame_length: Value,
    frame_step: Value,
    pad_end: Value = False,
    pad_value: Value = 0,
    axis: Value = -1,
) -> Tensor:
    x = tensor(signal)
    place = locate(x.shape, integer(axis))
    length, window, step = size_at(x.shape, place), size(frame_length), size(frame_step)
    count = ceil_divide(length, step) if flag(pad_end) else frame_count(length, window, step)
    return like(x, replaced(x.shape, place, count, window))


@signal()
def stft(
    signals: Value,
    frame_length: Value,
    frame_step: Value,
    fft_length: Value = None,
    window_fn: Value = None,
    pad_end: Value = False,
) -> Tensor:
    x, window = frames(signals, frame_length, frame_step, pad_end), size(frame_length)
    enclosing = 1 << (window - 1).bit_length() if isinstance(window, int) else None
    length = enclosing if fft_length is None else size(fft_length)
    return new((*x.shape[:-1], making.frequencies(length)), complex_of(must_hold(x.dtype, ("float",))))


@signal("overlap_and_add")
def overlapped(signal: Value, frame_step: Value) -> Tensor:
    lead, (count, window) = last(shape_of(signal), 2, "{input}")
    return like(tensor(signal), (*lead, add(multiply(subtract(count, 1), size(frame_step)), window)))


@signal()
def inverse_stft(
    stfts: Value, frame_length: Value, frame_step: Value, fft_length: Value = None, window_fn: Value = None
) -> Tensor:
    x = tensor(stfts)
    return overlapped(new((*last(x.shape, 1)[0], size(frame_length)), dtypes.real_part(x.dtype)), frame_step)


@signal("fft ifft fft2d ifft2d fft3d ifft3d")
def fft(input: Value) -> Tensor:
    return new(shape_of(input), dtype_among(("complex",), input))


signal.set("fftshift ifftshift", lambda x, axes=None: like(tensor(x), shape_of(x)))
signal.set(
    "mfccs_from_log_mel_spectrograms",
    lambda log_mel_spectrograms: like(tensor(log_mel_spectrograms), shape_of(log_mel_spectrograms)),
)


def _add_real_transforms(suffix: str, rank: int) -> None:
    @signal(f"rfft{suffix}")
    def forward(input_tensor: Value, fft_length: Value = None) -> Tensor:
        x = tensor(input_tensor)
        lead, own = last(x.shape, rank, "{input}")
        *others, final = own if fft_length is None else with_rank(sizes(fft_length), rank, "the length")
        return new((*lead, *others, making.frequencies(final)), complex_of(x.dtype))

    @signal(f"irfft{suffix}")
    def inverse(input_tensor: Value, fft_length: Value = None) -> Tensor:
        x = tensor(input_tensor)
        lead, (*others, final) = last(x.shape, rank, "{input}")
        usual = (*others, making.signal_length(final))
        lengths = usual if fft_length is None else with_rank(sizes(fft_length), rank, "the length")
        return new((*lead, *lengths), dtypes.real_part(x.dtype))


for _rank, _suffix in enumerate(("", "2d", "3d"), 1):
    _add_real_transforms(_suffix, _rank)


@signal("hann_window hamming_window")
def window(window_length: Value, periodic: Value = True, dtype: Value = None) -> Tensor:
    return new((size(window_length),), asked(dtype, "float32"))


@signal()
def linear_to_mel_weight_matrix(
    num_mel_bins: Value = 20,
    num_spectrogram_bins: Value = 129,
    sample_rate: Value = 8000,
    lower_edge_hertz: Value = 125.0,
    upper_edge_hertz: Value = 3800.0,
    dtype: Value = None,
) -> Tensor:
    return new((size(num_spectrogram_bins), size(num_mel_bins)), asked(dtype, "float32"))


@audio()
def decode_wav(contents: Value, desired_channels: Value = -1, desired_samples: Value = -1) -> Value:
    shape = tuple(None if one == -1 else one for one in (size(desired_samples), size(desired_channels)))
    samples = from_data(new(shape, "float32"), "the length of a recording in a file")
    return named("DecodeWav", audio=samples, sample_rate=new((), "int32"))
