"""Operations on batches of images, with the channels last."""

from typing import Literal

from tftypes import Float32, Shape, TensorLike, checked
from tftypes.axes import B, C, H, W
from tftypes.tensorflow import Tensor, convert_to_tensor

__all__ = ["blend", "mean_filter", "to_grayscale"]

_LUMA = [[0.299], [0.587], [0.114]]  # ITU-R BT.601


@checked
def blend(
    first: TensorLike[Float32, Shape[B, H, W, C]],
    second: TensorLike[Float32, Shape[B, H, W, C]],
    factor: TensorLike[Float32, Shape[()]],
) -> Tensor[Float32, Shape[B, H, W, C]]:
    """The first images at a factor of 0, the second at 1, and a straight line through them elsewhere."""
    start, end = convert_to_tensor(first, Float32), convert_to_tensor(second, Float32)
    return start + (end - start) * convert_to_tensor(factor, Float32)


@checked
def mean_filter(images: TensorLike[Float32, Shape[B, H, W, C]], size: int = 3) -> Tensor[Float32, Shape[B, H, W, C]]:
    """Replace each pixel by the mean of the square around it, as far as that lies inside the image."""
    import tensorflow as tf

    return tf.nn.avg_pool2d(convert_to_tensor(images, Float32), size, strides=1, padding="SAME")


@checked
def to_grayscale(
    images: TensorLike[Float32, Shape[B, H, W, Literal[3]]],
) -> Tensor[Float32, Shape[B, H, W, Literal[1]]]:
    """The brightness of RGB images."""
    return convert_to_tensor(images, Float32) @ convert_to_tensor(_LUMA, Float32)
