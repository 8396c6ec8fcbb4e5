"""A layer whose weights belong to the caller, who may keep them in a `tf.Module` or a Keras layer."""

from typing import Generic

from tftypes import Float32, Shape, TensorLike, checked
from tftypes.axes import B, C, H, W
from tftypes.tensorflow import Tensor, Variable, convert_to_tensor

__all__ = ["FilterResponseNormalization"]


@checked
class FilterResponseNormalization(Generic[C]):
    """Divides each channel of each image by its root mean square, then scales and shifts it."""

    scale: Variable[Float32, Shape[C]]
    shift: Variable[Float32, Shape[C]]
    epsilon: float

    def __init__(
        self, scale: Variable[Float32, Shape[C]], shift: Variable[Float32, Shape[C]], epsilon: float = 1e-6
    ) -> None:
        self.scale = scale
        self.shift = shift
        self.epsilon = epsilon

    def __call__(self, images: TensorLike[Float32, Shape[B, H, W, C]]) -> Tensor[Float32, Shape[B, H, W, C]]:
        import tensorflow as tf

        x = convert_to_tensor(images, Float32)
        energy = tf.reduce_mean(tf.square(x), axis=[1, 2], keepdims=True)
        return x * tf.math.rsqrt(energy + self.epsilon) * self.scale + self.shift
