from collections.abc import Iterator as Stream
from typing import Any, assert_type
from typing import Literal as L

import jax
import keras
import numpy as np
import numpy.typing as npt
import tensorflow as tf
import torch
from jax.experimental import sparse
from tensorflow.distribute import Strategy

import tftypes
import tftypes.jax as tj
import tftypes.numpy as tn
import tftypes.tensorflow as ttf
import tftypes.torch as tt
from tftypes import Float32, Int32, Shape, Symbol, Tensor, TensorLike, Value

Three = Shape[L[3]]


def value(x: Value[Float32, Three]) -> object: ...
def symbol(x: Symbol) -> object: ...
def tensor(x: Tensor[Float32, Three]) -> object: ...
def composite(x: tftypes.Composite) -> object: ...
def module(x: tftypes.Module) -> object: ...
def tensor_list(x: tftypes.List[Tensor[Float32]]) -> object: ...
def iterable(x: tftypes.Iterable[Tensor[Float32]]) -> object: ...
def iterator(x: tftypes.Iterator[Tensor[Float32]]) -> object: ...
def dataset(x: tftypes.Dataset[Tensor[Float32]]) -> object: ...
def any_dataset(x: tftypes.Dataset) -> object: ...
def distributed(x: tftypes.DistributedDataset) -> object: ...
def distributed_iterator(x: tftypes.DistributedIterator) -> object: ...
def function(x: tftypes.Function) -> object: ...
def graph(x: tftypes.Graph) -> object: ...
def function_graph(x: tftypes.FunctionGraph) -> object: ...
def double(x: Any) -> Any: ...


def tensors(
    n: npt.NDArray[np.float32],
    p: torch.Tensor,
    j: jax.Array,
    t: tf.Tensor,
    x: Tensor[Float32, Three],
    v: Value[Float32, Three],
    ints: Tensor[Int32, Three],
    o: object,
    other: object,
) -> None:
    value(n), value(p), value(j), value(t), value(x)  # ok Value
    symbol(j), symbol(t)  # ok Symbol
    tensor(v), v + 1, v.numpy()  # ok Value as Tensor
    value(ints)  # err Value dtype
    symbol(None)  # err None as Symbol
    if isinstance(x, Value):  # ok isinstance Value
        tensor(x)  # ok narrowed to Value
    if isinstance(o, (tftypes.Dataset, tftypes.Module, tftypes.List, tftypes.Graph)):  # ok isinstance of holders
        pass
    if isinstance(other, (tftypes.Composite, tftypes.Function, tftypes.Iterator)):  # ok isinstance of others
        pass


def holders(
    ragged: tf.RaggedTensor,
    thin: tf.SparseTensor,
    bcoo: sparse.BCOO,
    p: torch.Tensor,
    c: tftypes.Composite,
    m: tftypes.Module,
    items: tftypes.List[Tensor[Float32]],
    ints: tftypes.List[Tensor[Int32]],
    x: Tensor[Float32],
) -> None:
    composite(ragged), composite(thin), composite(bcoo), composite(p), c.shape  # ok Composite
    module(tf.Module()), module(tf.keras.layers.Dense(1))  # ok TensorFlow module
    module(keras.layers.Dense(1)), module(keras.Sequential())  # ok Keras module
    module(torch.nn.Linear(1, 1))  # ok torch module
    m.variables, m.parameters(), m(x)  # ok use a Module
    module("layer")  # err str as Module
    tensor_list(tf.TensorArray(tf.float32, 2))  # ok TensorArray
    assert_type(items.write(0, x).read(0), Tensor[Float32])  # ok use a List
    tensor_list([x])  # err list as List
    tensor_list(ints)  # err List element


def streams(
    data: tf.data.Dataset[tf.Tensor],
    loader: torch.utils.data.DataLoader[torch.Tensor],
    strategy: Strategy,
    ours: tftypes.Dataset[Tensor[Float32]],
    ints: tftypes.Dataset[Tensor[Int32]],
    shards: tftypes.DistributedDataset[Tensor[Float32]],
    generator: Stream[Tensor[Float32]],
    x: Tensor[Float32],
) -> None:
    dataset(data), iterable(data), iterator(iter(data))  # ok tf.data
    any_dataset(tf.data.Dataset.range(3).batch(2)), any_dataset(tf.data.TFRecordDataset("a"))  # ok built datasets
    iterable(loader), iterator(iter(loader))  # ok DataLoader
    iterable([x]), iterator(generator), iterable(ours), dataset(shards)  # ok Python iterables
    distributed(strategy.experimental_distribute_dataset(data))  # ok distributed dataset
    distributed_iterator(iter(strategy.experimental_distribute_dataset(data)))  # ok distributed iterator
    distributed_iterator(iter(shards))  # ok iterator of a DistributedDataset
    ours.element_spec, ours.batch(2)  # ok use a Dataset
    assert_type(next(iter(ours)), Tensor[Float32])  # ok Dataset element
    dataset(ints)  # err Dataset element
    dataset([x])  # err list as Dataset
    iterator(ours)  # err Dataset as Iterator
    iterable(3)  # err int as Iterable


def programs(f: tftypes.Function, g: tftypes.FunctionGraph, x: Tensor) -> None:
    concrete = tf.function(double).get_concrete_function(1.0)
    function(tf.function(double)), function(concrete)  # ok tf.function
    function(jax.jit(double)), function(jax.jit(double).lower(1.0).compile())  # ok jax.jit
    function(torch.compile(double))  # ok torch.compile
    f(x), f.get_concrete_function(x)  # ok use a Function
    function(3)  # err int as Function
    graph(tf.Graph()), graph(g), g.inputs  # ok tf.Graph
    function_graph(jax.make_jaxpr(double)(1.0))  # ok jaxpr
    function_graph(torch.fx.symbolic_trace(torch.nn.ReLU()).graph)  # ok torch.fx
    graph("graph")  # err str as Graph


def for_numpy(x: tn.Array[Float32, Three]) -> object: ...
def for_jax(x: tj.Array[Float32, Three]) -> object: ...
def for_torch(x: tt.Tensor[Float32, Three]) -> object: ...
def for_tensorflow(x: ttf.Tensor[Float32, Three]) -> object: ...


def conversions(
    like: TensorLike[Float32, Three],
    ints: TensorLike[Int32, Three],
    four: TensorLike[Float32, Shape[L[4]]],
    maybe: tftypes.DTypeLike | None,
) -> None:
    tensor(tftypes.convert_to_tensor(like))  # ok convert keeps dtype and shape
    for_numpy(tn.convert_to_tensor(like)), np.exp(tn.convert_to_tensor(like))  # ok to numpy
    for_jax(tj.convert_to_tensor(like)), jax.nn.relu(tj.convert_to_tensor(like))  # ok to jax
    for_torch(tt.convert_to_tensor(like)), torch.relu(tt.convert_to_tensor(like))  # ok to torch
    for_tensorflow(ttf.convert_to_tensor(like)), tf.cast(ttf.convert_to_tensor(like), tf.int32)  # ok to TensorFlow
    for_torch(tt.convert_to_tensor(ints, Float32)), for_torch(tt.convert_to_tensor(ints, torch.float32))  # ok new dtype
    for_numpy(tn.convert_to_tensor(ints, np.float32)), for_numpy(tn.convert_to_tensor(ints, float))  # ok class as dtype
    for_numpy(tn.convert_to_tensor(ints, dtype_hint=Float32))  # ok hint
    tn.convert_to_tensor(like, maybe, dtype_hint=maybe), tn.convert_to_tensor(like, jax.numpy.float32)  # ok any dtype
    plain = tt.convert_to_tensor([1.0, 2.0, 3.0])  # ok assign a converted list
    typed = tftypes.convert_to_tensor([1.0, 2.0, 3.0], Float32)  # ok assign with a dtype
    for_torch(plain), tensor(typed)  # ok use a converted list
    tensor(tftypes.convert_to_tensor(ints))  # err converted dtype
    tensor(tftypes.convert_to_tensor(four))  # err converted shape
    for_torch(tt.convert_to_tensor(four))  # err converted shape (bound)
    for_torch(tn.convert_to_tensor(like))  # err converted framework


class Celsius: ...


@tftypes.register_conversion(Celsius, priority=50)  # ok decorator
def from_celsius(value: Celsius, dtype: object, name: str | None) -> npt.NDArray[np.float32]:
    return np.zeros((), np.float32)


tftypes.register_conversion(Celsius, from_celsius, 50), from_celsius(Celsius(), None, None)  # ok register
tftypes.register_conversion(Celsius, double)  # err converter with one parameter
