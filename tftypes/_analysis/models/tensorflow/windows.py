"""Convolution and pooling as TensorFlow and Keras both have them, with a kernel as `[..., in, out]`."""

from typing import NamedTuple

from tftypes._analysis.rules import Sizes, windows
from tftypes._analysis.shapes import Clash, Shape, Unsure, agree, has_rank, ranked, with_rank
from tftypes._sizes import Dim, divide, is_fraction, multiply, shape_text

_Dims = tuple[Dim, ...]


class Images(NamedTuple):
    """A shape taken apart."""

    batch: Dim
    sizes: _Dims
    channels: Dim
    channels_first: bool

    def shaped(self, sizes: _Dims, channels: Dim) -> Shape:
        return (self.batch, channels, *sizes) if self.channels_first else (self.batch, *sizes, channels)

    def setting(self, given: Sizes) -> _Dims:
        """One number for each spatial axis. It may come with others for the batch and the channels."""
        rank = len(self.sizes)
        if has_rank(given) and len(given) == rank + 2:
            spatial, others = (given[2:], given[:2]) if self.channels_first else (given[1:-1], (given[0], given[-1]))
            if others != (1, 1):
                raise Unsure
            return ranked(spatial)
        return windows.each(given, rank)


def images(shape: Shape, rank: int, channels_first: bool) -> Images:
    if rank < 1:
        raise Unsure
    batch, *rest = with_rank(shape, rank + 2, "{input}")
    if channels_first:
        return Images(batch, tuple(rest[1:]), rest[0], True)
    return Images(batch, tuple(rest[:-1]), rest[-1], False)


def slid(x: Images, window: Sizes, strides: Sizes, padding: str, dilations: Sizes = (1,)) -> _Dims:
    return windows.slide(x.sizes, x.setting(window), x.setting(strides), padding, x.setting(dilations), overhangs=True)


def _kernel(x: Images, kernel: Shape) -> tuple[_Dims, Dim, Dim]:
    *window, first, second = with_rank(kernel, len(x.sizes) + 2, "the kernel")
    return tuple(window), first, second


def convolved(x: Images, kernel: Shape, strides: Sizes, padding: str, dilations: Sizes) -> Shape:
    window, inputs, outputs = _kernel(x, kernel)
    groups = divide(x.channels, inputs)  # More channels than the kernel takes make a grouped convolution.
    if is_fraction(groups) or (isinstance(groups, int) and is_fraction(divide(outputs, groups))):
        message = f"the kernel {shape_text(kernel)} takes {inputs} channels, but {{input}} has {x.channels}"
        raise Clash(message, inputs, x.channels)
    return x.shaped(slid(x, window, strides, padding, dilations), outputs)


def depthwise(x: Images, kernel: Shape, strides: Sizes, padding: str, dilations: Sizes) -> Shape:
    window, inputs, multiplier = _kernel(x, kernel)
    channels = agree(inputs, x.channels, f"the kernel {shape_text(kernel)} does not fit the channels of {{input}}")
    return x.shaped(slid(x, window, strides, padding, dilations), multiply(channels, multiplier))


def transposed(x: Images, kernel: Shape, strides: Sizes, padding: str, dilations: Sizes) -> Shape:
    """With the kernel as `[..., out, in]`, and the sizes that Keras chooses when it is given no output padding."""
    window, outputs, inputs = _kernel(x, kernel)
    agree(inputs, x.channels, f"the kernel {shape_text(kernel)} does not fit the channels of {{input}}")
    reaches, is_same = map(windows.reach_of, window, x.setting(dilations)), padding.lower() == "same"
    columns = zip(x.sizes, reaches, x.setting(strides), strict=True)
    return x.shaped(tuple(windows.upsampled(*column, is_same=is_same) for column in columns), outputs)


def to_depth(x: Images, block: Dim) -> Shape:
    for size in x.sizes:
        if is_fraction(divide(size, block)):
            raise Clash(f"an axis of size {size} does not divide into blocks of {block}", size, block)
    return x.shaped(tuple(divide(size, block) for size in x.sizes), multiply(x.channels, multiply(block, block)))


def to_space(x: Images, block: Dim) -> Shape:
    area = multiply(block, block)
    windows.must_divide(x.channels, area, "channels", "places of a block")
    return x.shaped(tuple(multiply(size, block) for size in x.sizes), divide(x.channels, area))
