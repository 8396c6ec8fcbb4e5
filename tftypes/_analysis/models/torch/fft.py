"""torch.fft, and the short-time transforms."""

from tftypes._analysis.models import reading
from tftypes._analysis.models.torch.common import asked_dtype, default_float, tensor
from tftypes._analysis.models.torch.numbers import made
from tftypes._analysis.models.torch.promotion import inexact, must_be, to_complex
from tftypes._analysis.models.torch.rows import BOTH, Rows
from tftypes._analysis.rules import dtypes, making
from tftypes._analysis.shapes import Clash, Unsure, agree, locate_all, ranked, replaced, size_at
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import Dim, add, floor_divide, multiply, subtract

_FFT = Rows("torch.fft")


def _transformed(x: Tensor, lengths: Value, dim: Value, last_axis: str) -> Tensor:
    """The last of the axes is `kept` as it is, `halved` for a real input, or `restored` for a real output."""
    sizes = None if lengths is None else ranked(reading.sizes(lengths))
    axes = reading.axes(dim) or range(-len(ranked(x.shape) if sizes is None else sizes), 0)
    places, shape = locate_all(x.shape, axes), x.shape
    if not places or (sizes is not None and len(sizes) != len(places)):
        raise Unsure
    for place, size in zip(places, sizes or (), strict=False):
        shape = shape if size == -1 else replaced(shape, place, size)
    length, dtype = size_at(shape, places[-1]), inexact(x.dtype)
    if last_axis == "halved":
        must_be(x, "bool int float")
        length = making.frequencies(length)
    elif last_axis == "restored" and (sizes is None or sizes[-1] == -1):
        length = making.signal_length(length)
    return made(
        replaced(shape, places[-1], length), (dtypes.real_part if last_axis == "restored" else to_complex)(dtype)
    )


def _add_transforms(names: str, last_axis: str) -> None:
    def along_one(input: Value, n: Value = None, dim: Value = -1, norm: Value = None) -> Tensor:
        return _transformed(tensor(input), None if n is None else (n,), dim, last_axis)

    def along_two(input: Value, s: Value = None, dim: Value = (-2, -1), norm: Value = None) -> Tensor:
        return _transformed(tensor(input), s, dim, last_axis)

    def along_all(input: Value, s: Value = None, dim: Value = None, norm: Value = None) -> Tensor:
        return _transformed(tensor(input), s, dim, last_axis)

    for name in names.split():
        _FFT(name)(along_one)
        _FFT(f"{name}2")(along_two)
        _FFT(f"{name}n")(along_all)


_add_transforms("fft ifft", "kept")
_add_transforms("rfft ihfft", "halved")
_add_transforms("irfft hfft", "restored")


@_FFT("fftshift ifftshift")
def shift(input: Value, dim: Value = None) -> Tensor:
    x = tensor(input)
    return x.like(making.along(x.shape, (dim,)) if isinstance(dim, int) else x.shape)


@_FFT()
def fftfreq(n: Value, d: Value = 1.0, *, dtype: Value = None, **options: Value) -> Tensor:
    return made((reading.size(n),), asked_dtype(dtype, default_float()))


@_FFT()
def rfftfreq(n: Value, d: Value = 1.0, *, dtype: Value = None, **options: Value) -> Tensor:
    return made((making.frequencies(reading.size(n)),), asked_dtype(dtype, default_float()))


def _hop(hop_length: Value, width: Dim) -> Dim:
    return floor_divide(width, 4) if hop_length is None else reading.size(hop_length)


@BOTH()
def stft(
    input: Value,
    n_fft: Value,
    hop_length: Value = None,
    win_length: Value = None,
    window: Value = None,
    center: Value = True,
    pad_mode: Value = "reflect",
    normalized: Value = False,
    onesided: Value = None,
    return_complex: Value = None,
    align_to_window: Value = None,
) -> Tensor:
    x, width = tensor(input), reading.size(n_fft)
    if len(ranked(x.shape)) not in (1, 2):
        raise Clash(f"stft takes one signal or a batch of them, but {{input}} is {x}")
    if isinstance(window, Tensor) and len(ranked(window.shape)) == 1:
        wanted = width if win_length is None else reading.size(win_length)
        agree(size_at(window.shape, 0), wanted, "the window must be as long as win_length")
    kinds = {dtypes.kind(one.dtype) for one in (x, window) if isinstance(one, Tensor)}
    if align_to_window is not None or (onesided is None and None in kinds):
        raise Unsure
    length = add(size_at(x.shape, -1), multiply(floor_divide(width, 2), 2 * reading.flag(center)))
    frames = add(floor_divide(subtract(length, width), _hop(hop_length, width)), 1)
    is_halved = "complex" not in kinds if onesided is None else reading.flag(onesided)
    shape = (*x.shape[:-1], making.frequencies(width) if is_halved else width, frames)
    dtype = x.dtype if window is None or tensor(window).dtype == x.dtype else None
    if return_complex is None or reading.flag(return_complex):
        return made(shape, to_complex(dtype))
    return made((*shape, 2), dtypes.real_part(dtype))


@BOTH()
def istft(
    input: Value,
    n_fft: Value,
    hop_length: Value = None,
    win_length: Value = None,
    window: Value = None,
    center: Value = True,
    normalized: Value = False,
    onesided: Value = None,
    length: Value = None,
    return_complex: Value = False,
) -> Tensor:
    x, width = tensor(input), reading.size(n_fft)
    must_be(x, "complex")
    if len(sizes := ranked(x.shape)) not in (2, 3):
        raise Clash(f"istft takes one spectrogram or a batch of them, but {{input}} is {x}")
    whole = add(width, multiply(_hop(hop_length, width), subtract(sizes[-1], 1)))
    samples = subtract(whole, multiply(floor_divide(width, 2), 2 * reading.flag(center)))
    dtype = x.dtype if window is None or tensor(window).dtype == dtypes.real_part(x.dtype) else None
    shape = (*sizes[:-2], samples if length is None else reading.size(length))
    return made(shape, dtype if reading.flag(return_complex) else dtypes.real_part(dtype))
