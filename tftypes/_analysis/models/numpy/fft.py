"""numpy.fft."""

from tftypes._analysis.models.numpy.arguments import count, shape_of
from tftypes._analysis.models.numpy.dialect import NUMPY, Dialect, with_out
from tftypes._analysis.models.reading import axes_of, integer
from tftypes._analysis.models.table import Names
from tftypes._analysis.rules import dtypes, making
from tftypes._analysis.shapes import UNKNOWN, Clash, Unsure, has_rank, last, locate, ranked, replaced, size_at
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import Dim

# The length that leaves an axis as it is.
_WHOLE = -1


def _transformed(d: Dialect, x: Tensor, lengths: list[tuple[int, Dim]], form: str) -> Tensor:
    """`form` says which side is real, if any: the last of the axes is then halved or doubled."""
    if form == "from real" and dtypes.kind(x.dtype) == "complex":
        raise Clash(f"this transform takes real numbers, but {{input}} is {x!r}", about_dtype=True)
    if len({axis for axis, _ in lengths}) < len(lengths) or not lengths:
        raise Unsure
    shape = x.shape
    if not has_rank(shape) and all(axis < 0 for axis, _ in lengths):
        lead, tail = last(shape, -min(axis for axis, _ in lengths))
        shape = (*lead, *tail)
    places = [locate(shape, axis) for axis, _ in lengths]
    if len(set(places)) < len(places):
        raise Unsure
    for place, (_, given) in zip(places, lengths, strict=True):
        is_last, length = place == places[-1], given
        if given == _WHOLE:
            length = size_at(shape, place)
            length = making.signal_length(length) if is_last and form == "to real" else length
        if isinstance(length, int) and length < 1:
            if not d.has_scalars:
                raise Unsure
            raise Clash(f"cannot transform {length} points of {x!r}")
        shape = replaced(shape, place, making.frequencies(length) if is_last and form == "from real" else length)
    dtype = None if x.dtype == "float16" else d.complex(x.dtype)
    return d.result(shape, dtypes.real_part(dtype) if form == "to real" else dtype)


def add_fft(d: Dialect) -> None:
    fft = Names(f"{d.module}.fft")

    def add_single(names: str, form: str) -> None:
        @fft(names)
        @with_out
        def single(a: Value, n: Value = None, axis: Value = -1, norm: Value = None, out: Value = None) -> Value:
            if n == _WHOLE:
                raise Unsure
            return _transformed(d, d.array(a), [(integer(axis), _WHOLE if n is None else count(n))], form)

    def add_several(names: str, form: str, usual: tuple[int, ...] | None) -> None:
        @fft(names)
        @with_out
        def several(a: Value, s: Value = None, axes: Value = usual, norm: Value = None, out: Value = None) -> Value:
            x, chosen = d.array(a), axes_of(axes)
            if chosen is None and s is None and x.shape == UNKNOWN:
                raise Unsure
            lengths = None if s is None else ranked(shape_of(s))
            chosen = chosen or tuple(range(-len(ranked(x.shape) if lengths is None else lengths), 0))
            if lengths is not None and (len(lengths) != len(chosen) or _WHOLE in lengths):
                raise Unsure
            return _transformed(d, x, list(zip(chosen, lengths or [_WHOLE] * len(chosen), strict=True)), form)

    for stems, form in (("fft ifft", "complex"), ("rfft", "from real"), ("irfft", "to real")):
        add_single(stems, form)
        add_several(" ".join(f"{stem}2" for stem in stems.split()), form, (-2, -1))
        add_several(" ".join(f"{stem}n" for stem in stems.split()), form, None)
    add_single("hfft", "to real")
    add_single("ihfft", "from real")

    @fft("fftshift ifftshift")
    def shift(x: Value, axes: Value = None) -> Value:
        source = d.array(x)
        if has_rank(source.shape) and isinstance(axes, (int, tuple)):
            for axis in axes_of(axes) or ():
                locate(source.shape, axis)
        return d.new(source.shape, source.dtype)

    def add_frequencies(name: str, halves: bool) -> None:
        def frequencies(n: Value, d: Value = 1.0, device: Value = None, *, dtype: Value = None) -> Tensor:
            if isinstance(n, int) and n < 0:
                raise Unsure
            wanted = dialect.asked(dtype, dialect.default_float)
            return dialect.new((making.frequencies(count(n)) if halves else count(n),), wanted)

        dialect = d
        fft.set(name, frequencies)

    add_frequencies("fftfreq", False)
    add_frequencies("rfftfreq", True)


add_fft(NUMPY)
