"""Lines of the kind that whole programs have, in code for one framework."""

# mypy: warn-return-any

from typing import Literal as L

import jax
import jax.numpy as jnp
import keras
import numpy as np
import numpy.typing as npt
import tensorflow as tf
import torch

import tftypes
import tftypes.jax
import tftypes.tensorflow
import tftypes.torch
from tftypes import Complex64, Dimension, Float64, Int32, Shape, TensorLike
from tftypes import Float32 as F
from tftypes.numpy import Array


class B(Dimension): ...


Wide = Shape[B, L[3]]
Tall = Shape[L[3], B]


def tall(x: tftypes.Tensor[F, Tall]) -> None: ...
def wide(x: tftypes.Tensor[F, Wide]) -> None: ...
def ints(x: tftypes.Tensor[Int32, Wide]) -> None: ...
def like(x: TensorLike[F, Wide]) -> None: ...
def own(x: Array[F]) -> None: ...
def scalar(x: Array[Float64, Shape[()]]) -> None: ...


def with_numpy(x: Array[F, Wide], z: Array[Complex64, Wide], o: object) -> Array[F, Shape[B, B]]:
    tall(x.transpose()), tall(x.transpose(1, 0)), tall(x.transpose((1, 0)))  # ok numpy transpose()
    tall(x.mT)  # ok numpy mT
    tall(x.swapaxes(0, 1))  # ok numpy swapaxes()
    tall(x.reshape(3, -1)), tall(np.reshape(x, (3, -1)))  # ok numpy reshape
    tall(np.transpose(x))  # ok np.transpose
    tall(np.moveaxis(x, 0, 1))  # ok np.moveaxis
    tall(np.matrix_transpose(x))  # ok np.matrix_transpose
    tall(np.rollaxis(x, 1))  # ok np.rollaxis
    tall(np.rot90(x))  # ok np.rot90
    ints(x.astype(np.int32)), ints(x.view(np.int32)), wide(abs(z)), wide(z.real)  # ok numpy dtype changes
    wide(x.copy()), wide(-x), like(x)  # ok numpy same shape
    tall(x.copy())  # err numpy copy keeps the shape
    scalar(np.float64(1))  # ok numpy scalar
    isinstance(o, Array)  # ok numpy isinstance
    wide(x / 2), wide(2.0 * x), wide(x**2), wide(x - x.mean())  # ok numpy operators keep the dtype open
    own(1 / (1 + np.exp(-x))), own(np.round(x)), own(np.linalg.inv(x)), own(np.kron(x, x))  # ok numpy functions too
    (1 - x).shape  # ok numpy number on the left
    (1 - x * x).shape, (2 * x.T).shape  # ok numpy number on the left of a result
    (x**2).shape  # ok numpy integer power
    (x**2.0).shape  # ok numpy float power
    return x @ x.T / 2  # ok numpy return


def numpy_dot(v: Array[Float64, Shape[B]]) -> float:
    total: float = v @ v  # ok numpy dot of vectors
    return total


def numpy_results(x: Array[F, Wide], n: npt.NDArray[np.float32]) -> Array[F, Wide]:
    y = x * 2
    y = np.exp(y)  # ok numpy reassign a result
    y += n
    rows = [x + 1, x * 2]
    rows.append(n)  # ok numpy list of results
    tall(np.transpose(x + 1)), wide(n + x), wide(np.float32(2) * x), wide(np.sum(rows, axis=0))  # ok numpy use results
    return 1 / (1 + x**2)  # ok numpy return reflected operators


def numpy_index(x: Array[F, Wide]) -> Array[F, Shape[L[3]]]:
    return x[0]  # ok numpy return an index


def numpy_method(x: Array[F, Wide]) -> Array[F, Shape[L[3]]]:
    return x.sum(0)  # ok numpy return a method's result


def with_torch(x: tftypes.torch.Tensor[F, Wide], o: object) -> tftypes.torch.Tensor[F, Wide]:
    tall(x.mT), tall(x.t()), tall(x.permute(1, 0)), tall(x.new(3, 2)), tall(x.t_())  # ok torch shape changes
    ints(x.int()), ints(x.to(torch.int32)), like(x)  # ok torch dtype changes
    rows = [x, x]
    torch.stack(rows), torch.cat(rows)  # ok torch list
    wide(torch.nn.Parameter(x))  # ok torch Parameter
    isinstance(o, tftypes.torch.Tensor)  # ok torch isinstance
    return x @ x.T @ x / 2 + x[0]  # ok torch return


def torch_power(x: tftypes.torch.Tensor[F, Wide]) -> tftypes.torch.Tensor[F, Wide]:
    return 1 - x**2  # ok torch return a power


def with_jax(x: tftypes.jax.Array[F, Wide], o: object) -> tftypes.jax.Array[F, Wide]:
    tall(x.mT), tall(x.transpose()), tall(x.swapaxes(0, 1)), tall(jnp.transpose(x))  # ok jax shape changes
    ints(x.astype(jnp.int32)), like(x)  # ok jax dtype changes
    rows = [x, x]
    jnp.stack(rows), jax.nn.softmax(x)  # ok jax list
    isinstance(o, tftypes.jax.Array)  # ok jax isinstance
    return x @ x.T @ x / 2 + x[0]  # ok jax return


def tf_wide(x: tftypes.tensorflow.Tensor[F, Wide]) -> None: ...
def tf_variable(x: tftypes.tensorflow.Variable[F, Wide]) -> None: ...
def variable(x: tftypes.Variable[F, Wide]) -> None: ...


def with_tensorflow(
    x: tftypes.tensorflow.Tensor[F, Wide],
    mine: tftypes.tensorflow.Variable[F, Wide],
    other: tftypes.tensorflow.Variable[F, Tall],
    v: tf.Variable,
    k: keras.KerasTensor,
    o: object,
) -> tftypes.tensorflow.Tensor[F, Wide]:
    tall(tf.reshape(x, (3, -1))), ints(tf.cast(x, tf.int32)), like(x)  # ok tf shape and dtype changes
    tf_wide(v), tf_wide(mine)  # ok tf variable as Tensor
    tf_wide(k)  # ok Keras tensor as Tensor
    tf_variable(v), variable(mine), mine.assign(x), tf.matmul(mine, other)  # ok tf Variable
    weight = keras.Variable(np.zeros((2, 3)))
    tf_wide(weight), tf_variable(weight)  # ok Keras variable
    tf_variable(other)  # err tf Variable's shape
    tf_wide(other)  # err tf Variable's shape as Tensor
    tf_variable(x)  # err tf Tensor as Variable
    isinstance(o, tftypes.tensorflow.Tensor)  # ok tf isinstance
    return x @ tf.transpose(x) @ x / 2 + x[0]  # ok tf return


def converted(x: TensorLike[F, Wide]) -> None:
    y = tftypes.tensorflow.convert_to_tensor(x)
    tf.cast(y, tf.int32), tf.pow(y, 2), tf_wide(y)  # ok converted for TensorFlow
    torch.relu(tftypes.torch.convert_to_tensor(x)), jnp.exp(tftypes.jax.convert_to_tensor(x))  # ok converted for others
