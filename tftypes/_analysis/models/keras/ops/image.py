"""`keras.ops.image`."""

from collections.abc import Callable

from tftypes._analysis.models.keras.ops.dialect import KERAS
from tftypes._analysis.models.keras.settings import is_channels_first
from tftypes._analysis.models.reading import size as size_of
from tftypes._analysis.models.reading import text
from tftypes._analysis.models.tensorflow import windows
from tftypes._analysis.models.tensorflow.dynamic import shape_given
from tftypes._analysis.models.tensorflow.operations import Operations
from tftypes._analysis.models.tensorflow.windows import Images
from tftypes._analysis.rules import dtypes
from tftypes._analysis.shapes import Clash, Shape, Unsure, agree, has_rank, ranked, with_rank
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import Dim, add, multiply, product_of, shape_text

image = Operations("keras.ops.image")


def _each(
    images: Value, data_format: Value, rule: Callable[[Images], Shape], *, keeps_integers: bool = False
) -> Tensor:
    """Apply a rule for a batch to a batch or to one image."""
    x = KERAS.array(images)
    if len(ranked(x.shape)) not in (3, 4):
        raise Clash(f"{{input}} is {x!r}, but an image has 3 axes, and a batch of them 4")
    shape = rule(windows.images((1, *x.shape)[-4:], 2, is_channels_first(data_format)))
    return KERAS.new(shape[-len(x.shape) :], x.dtype if keeps_integers or dtypes.kind(x.dtype) == "float" else None)


@image()
def resize(images: Value, size: Value, *settings: Value, data_format: Value = None, **options: Value) -> Tensor:
    wanted = shape_given(size)
    if has_rank(wanted) and len(wanted) != 2:
        raise Clash(f"the size must be a height and a width, but it is {shape_text(wanted)}")
    return _each(images, data_format, lambda x: x.shaped(with_rank(wanted, 2), x.channels))


@image("affine_transform perspective_transform gaussian_blur elastic_transform")
def transform(images: Value, *settings: Value, data_format: Value = None, **options: Value) -> Tensor:
    return _each(images, data_format, lambda x: x.shaped(x.sizes, x.channels))


@image("rgb_to_hsv hsv_to_rgb")
def recolour(images: Value, data_format: Value = None) -> Tensor:
    return _each(images, data_format, lambda x: x.shaped(x.sizes, agree(x.channels, 3, "{input} must have 3 channels")))


@image()
def rgb_to_grayscale(images: Value, data_format: Value = None) -> Tensor:
    return _each(images, data_format, lambda x: x.shaped(x.sizes, 1), keeps_integers=True)


@image()
def extract_patches(
    images: Value,
    size: Value,
    strides: Value = None,
    dilation_rate: Value = 1,
    padding: Value = "valid",
    data_format: Value = None,
) -> Tensor:
    window = shape_given(size)
    if len(window) == 3:
        raise Unsure  # Patches of a volume.

    def rule(x: Images) -> Shape:
        steps = window if strides is None else shape_given(strides)
        sizes = windows.slid(x, window, steps, text(padding), shape_given(dilation_rate))
        return x.shaped(sizes, product_of((*x.setting(window), x.channels)))

    return _each(images, data_format, rule)


def _add_framing(name: str, amount: str, sign: int) -> None:
    def framed(whole: Dim, before: Value, after: Value, target: Value) -> Dim:
        return add(whole, multiply(add(size_of(before), size_of(after)), sign)) if target is None else size_of(target)

    @image(f"{name}_images")
    def row(images: Value, *arguments: Value, data_format: Value = None, **keywords: Value) -> Tensor:
        names = [f"{side}_{amount}" for side in ("top", "left", "bottom", "right")]
        names += ["target_height", "target_width"]
        given = {**dict(zip(names, arguments, strict=False)), **keywords}
        top, left, bottom, right, height, width = map(given.get, names)

        def rule(x: Images) -> Shape:
            return x.shaped(
                (framed(x.sizes[0], top, bottom, height), framed(x.sizes[1], left, right, width)), x.channels
            )

        return _each(images, data_format, rule, keeps_integers=True)


_add_framing("pad", "padding", 1)
_add_framing("crop", "cropping", -1)


@image()
def map_coordinates(inputs: Value, coordinates: Value, *settings: Value, **options: Value) -> Tensor:
    return KERAS.array(inputs).like(ranked(KERAS.array(coordinates).shape)[1:])
