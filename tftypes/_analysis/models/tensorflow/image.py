"""`tf.image`."""

from tftypes._analysis.models.reading import flag, size, text
from tftypes._analysis.models.tensorflow import windows
from tftypes._analysis.models.tensorflow.datatypes import asked
from tftypes._analysis.models.tensorflow.dynamic import shape_given
from tftypes._analysis.models.tensorflow.operands import from_data, like, new, number, shape_of, sizes, tensor
from tftypes._analysis.models.tensorflow.operations import under
from tftypes._analysis.shapes import UNKNOWN, Clash, Shape, agree, broadcast, has_rank, last, same_shape, with_rank
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import Dim, add, product_of, shape_text

image_module, decoders = under("image"), under("image", "io")
_FROM_FILE = "the size of an image in a file"


def _parts(shape: Shape) -> tuple[Shape, Dim, Dim, Dim]:
    """The batch axis if there is one, the height, the width and the channels."""
    if has_rank(shape) and len(shape) not in (3, 4):
        raise Clash(f"{{input}} is {shape_text(shape)}, but an image has 3 axes, and a batch of them 4")
    lead, (height, width, channels) = last(shape, 3)
    return lead, height, width, channels


def _sized(image: Value, height: Dim, width: Dim) -> Shape:
    lead, _, _, channels = _parts(shape_of(image))
    return (*lead, height, width, channels)


@image_module()
def resize(
    images: Value,
    size: Value,
    method: Value = "bilinear",
    preserve_aspect_ratio: Value = False,
    antialias: Value = False,
) -> Tensor:
    wanted = sizes(size)
    if has_rank(wanted) and len(wanted) != 2:
        raise Clash(f"the size must be a height and a width, but it is {shape_text(wanted)}")
    height, width = (None, None) if flag(preserve_aspect_ratio) else with_rank(wanted, 2)
    dtype = tensor(images).dtype if method == "nearest" else "float32" if isinstance(method, str) else None
    return new(_sized(images, height, width), dtype)


for _method in ("bilinear", "bicubic", "area", "lanczos3", "lanczos5", "gaussian", "mitchellcubic"):
    under("image.ResizeMethod").set(_method.upper(), _method)
under("image.ResizeMethod").set("NEAREST_NEIGHBOR", "nearest")


@image_module()
def resize_with_pad(
    image: Value, target_height: Value, target_width: Value, method: Value = "bilinear", antialias: Value = False
) -> Tensor:
    return resize(image, (target_height, target_width), method)


@image_module()
def resize_with_crop_or_pad(image: Value, target_height: Value, target_width: Value) -> Tensor:
    return like(tensor(image), _sized(image, size(target_height), size(target_width)))


def _must_contain(outer: Shape, inner: Shape, complaint: str) -> None:
    for large, small in zip(outer, inner, strict=True):
        if isinstance(large, int) and isinstance(small, int) and small > large:
            raise Clash(complaint, small, large)


@image_module()
def crop_to_bounding_box(
    image: Value, offset_height: Value, offset_width: Value, target_height: Value, target_width: Value
) -> Tensor:
    x = tensor(image)
    corner = add(size(offset_height), size(target_height)), add(size(offset_width), size(target_width))
    _must_contain(_parts(x.shape)[1:3], corner, f"a box that ends at {shape_text(corner)} does not fit in {x!r}")
    return resize_with_crop_or_pad(x, target_height, target_width)


@image_module()
def pad_to_bounding_box(
    image: Value, offset_height: Value, offset_width: Value, target_height: Value, target_width: Value
) -> Tensor:
    x, target = tensor(image), (size(target_height), size(target_width))
    _, height, width, _ = _parts(x.shape)
    corner = add(size(offset_height), height), add(size(offset_width), width)
    _must_contain(target, corner, f"{x!r} at that offset does not fit in {shape_text(target)}")
    return resize_with_crop_or_pad(x, target_height, target_width)


@image_module("random_crop stateless_random_crop")
def random_crop(value: Value, size: Value, seed: Value = None) -> Tensor:
    x, wanted = tensor(value), sizes(size)
    if has_rank(wanted):
        have = with_rank(x.shape, len(wanted), "{input}")
        _must_contain(have, wanted, f"a crop of {shape_text(wanted)} does not fit in {x!r}")
    return like(x, wanted)


@image_module()
def central_crop(image: Value, central_fraction: Value) -> Tensor:
    _, height, width, _ = _parts(shape_of(image))
    fraction = number(central_fraction)

    def kept(whole: Dim) -> Dim:
        if not isinstance(whole, int) or not isinstance(fraction, (int, float)):
            return None
        return whole - 2 * int((whole - whole * fraction) / 2)

    return like(tensor(image), _sized(image, kept(height), kept(width)))


@image_module()
def crop_and_resize(image: Value, boxes: Value, box_indices: Value, crop_size: Value, **options: Value) -> Tensor:
    count, corners = with_rank(shape_of(boxes), 2, "the boxes")
    agree(corners, 4, "a box has four coordinates")
    (count,) = same_shape((count,), shape_of(box_indices), "each box needs one index")  # type: ignore[assignment]
    channels = with_rank(shape_of(image), 4, "{input}")[-1]
    return new((count, *with_rank(sizes(crop_size), 2, "the size"), channels), "float32")


@image_module("flip_left_right flip_up_down random_flip_left_right random_flip_up_down")
@image_module("stateless_random_flip_left_right stateless_random_flip_up_down")
def flip(image: Value, seed: Value = None) -> Tensor:
    x = tensor(image)
    _parts(x.shape)
    return like(x, x.shape)


@image_module()
def transpose(image: Value) -> Tensor:
    _, height, width, _ = _parts(shape_of(image))
    return like(tensor(image), _sized(image, width, height))


@image_module()
def rot90(image: Value, k: Value = 1) -> Tensor:
    turns = size(k)
    if isinstance(turns, int):
        return transpose(image) if turns % 2 else flip(image)
    _, height, width, _ = _parts(shape_of(image))
    side = height if height == width else None
    return like(tensor(image), _sized(image, side, side))


@image_module("adjust_brightness adjust_contrast adjust_gamma random_brightness random_contrast")
@image_module("stateless_random_brightness stateless_random_contrast")
@image_module("adjust_jpeg_quality random_jpeg_quality stateless_random_jpeg_quality")
def adjust(image: Value = None, *settings: Value, images: Value = None, **options: Value) -> Tensor:
    x = tensor(images if image is None else image)
    return like(x, x.shape)


def _with_channels(images: Value, wanted: int, made: int) -> Tensor:
    x = tensor(images)
    lead, (channels,) = last(x.shape, 1)
    agree(channels, wanted, f"{{input}} is {x!r}, but its last axis must hold {wanted} channel{'s' * (wanted > 1)}")
    return like(x, (*lead, made))


@image_module(
    "adjust_hue adjust_saturation random_hue random_saturation stateless_random_hue stateless_random_saturation"
)
def adjust_colours(image: Value, *settings: Value, **options: Value) -> Tensor:
    return _with_channels(image, 3, 3)


image_module.set(
    "rgb_to_hsv hsv_to_rgb rgb_to_yuv yuv_to_rgb rgb_to_yiq yiq_to_rgb", lambda images: _with_channels(images, 3, 3)
)
image_module.set("rgb_to_grayscale", lambda images: _with_channels(images, 3, 1))
image_module.set("grayscale_to_rgb", lambda images: _with_channels(images, 1, 3))


@image_module()
def per_image_standardization(image: Value) -> Tensor:
    last(shape_of(image), 3, "{input}")
    return new(shape_of(image), "float32")


@image_module()
def convert_image_dtype(image: Value, dtype: Value, saturate: Value = False) -> Tensor:
    return new(shape_of(image), asked(dtype, None))


@image_module()
def extract_patches(images: Value, sizes: Value, strides: Value, rates: Value, padding: Value) -> Tensor:
    x = windows.images(shape_of(images), 2, False)
    window, steps, gaps = map(shape_given, (sizes, strides, rates))
    depth = product_of((*x.setting(window), x.channels))
    return like(tensor(images), x.shaped(windows.slid(x, window, steps, text(padding), gaps), depth))


@image_module("psnr ssim ssim_multiscale")
def similarity(a: Value = None, b: Value = None, max_val: Value = None, *settings: Value, **options: Value) -> Tensor:
    first, second = shape_of(options.get("img1", a)), shape_of(options.get("img2", b))
    (lead, ours), (other, theirs) = last(first, 3), last(second, 3)
    complaint = f"cannot compare images of {shape_text(first)} and {shape_text(second)}"
    same_shape(ours, theirs, complaint)
    return new(UNKNOWN if options.get("return_index_map") else broadcast(lead, other, complaint), "float32")


@image_module()
def total_variation(images: Value) -> Tensor:
    return like(tensor(images), _parts(shape_of(images))[0])


@image_module()
def image_gradients(image: Value) -> Value:
    return tuple(like(tensor(image), with_rank(shape_of(image), 4, "{input}")) for _ in range(2))


@image_module()
def sobel_edges(image: Value) -> Tensor:
    return like(tensor(image), (*with_rank(shape_of(image), 4, "{input}"), 2))


@image_module()
def non_max_suppression(
    boxes: Value, scores: Value, max_output_size: Value, *settings: Value, **options: Value
) -> Tensor:
    count, corners = with_rank(shape_of(boxes), 2, "the boxes")
    agree(corners, 4, "a box has four coordinates")
    same_shape((count,), shape_of(scores), "each box needs one score")
    return from_data(new((None,), "int32"), "the number of boxes that are kept")


@decoders("decode_jpeg decode_png decode_bmp")
def decode(contents: Value, channels: Value = 0, *settings: Value, dtype: Value = None, **options: Value) -> Tensor:
    made = new((None, None, size(channels) or None), None if settings else asked(dtype, "uint8"))
    return from_data(made, _FROM_FILE)


@decoders()
def decode_image(
    contents: Value, channels: Value = None, dtype: Value = None, *, expand_animations: Value = True
) -> Tensor:
    made = decode(contents, channels, dtype=dtype)
    # An animation has one more axis.
    return from_data(like(made, (*UNKNOWN, *made.shape)), _FROM_FILE) if flag(expand_animations) else made


@decoders()
def decode_gif(contents: Value) -> Tensor:
    return from_data(new((None, None, None, 3), "uint8"), _FROM_FILE)


@decoders("encode_jpeg")
def encode_jpeg(image: Value, *settings: Value, **options: Value) -> Tensor:
    with_rank(shape_of(image), 3, "{input}")
    return new((), "string")


@decoders()
def encode_png(image: Value, compression: Value = -1) -> Tensor:
    return new(last(shape_of(image), 3, "{input}")[0], "string")
