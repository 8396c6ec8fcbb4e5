"""The types around tensors: eager and traced values, what holds them, and programs over them."""

from collections import abc
from typing import Any, Generic, Protocol, runtime_checkable

from typing_extensions import TypeVar

from tftypes._types.tensors import Tensor
from tftypes._types.workarounds.core import DType_co, Shape_co
from tftypes._types.workarounds.hierarchy import AnyMember, GraphLike, ModuleLike, TensorArrayLike

_T_co = TypeVar("_T_co", covariant=True, default=Any)

# Tensors

@runtime_checkable
class Value(Tensor[DType_co, Shape_co], Protocol[DType_co, Shape_co]):
    """A tensor whose elements can be read now. Every tensor is a `Value` or a `Symbol`; only running code can tell."""

@runtime_checkable
class Symbol(Tensor[DType_co, Shape_co], Protocol[DType_co, Shape_co]):
    """A tensor that stands for elements in a program being traced, as in `tf.function`, `jax.jit` or `keras.Input`."""

# What holds them

@runtime_checkable
class Composite(AnyMember, Protocol):  # type: ignore[misc]
    """One value made of several tensors, such as a ragged or sparse tensor. Only running code can tell."""

@runtime_checkable
class Module(ModuleLike, Protocol):
    """An object that owns variables, such as a layer or a model.

    It has `variables` and `trainable_variables`, as in TensorFlow and Keras, or torch's `parameters` and `state_dict`.
    """

class _ListMethods(Generic[_T_co]):
    def read(self, index: Any) -> _T_co:
        """The element at an index."""

    def write(self, index: Any, value: Any) -> List[_T_co]:
        """The list with that element in place. Use the result from here on."""

    def size(self) -> Any:
        """The number of elements, as a tensor."""

    def stack(self) -> Any:
        """All the elements as one tensor, along a new first axis."""

@runtime_checkable
class List(_ListMethods[_T_co], TensorArrayLike[_T_co], Protocol[_T_co]):  # type: ignore[misc]
    """A list of tensors that a traced program can read and write, such as `tf.TensorArray`. A Python list is not."""

# Streams

@runtime_checkable
class Iterable(Protocol[_T_co]):
    """Anything that a `for` loop takes."""

    def __iter__(self) -> abc.Iterator[_T_co]: ...

@runtime_checkable
class Iterator(Iterable[_T_co], Protocol[_T_co]):
    """An `Iterable` that gives its elements once."""

    def __next__(self) -> _T_co: ...

@runtime_checkable
class Dataset(Iterable[_T_co], AnyMember, Protocol[_T_co]):  # type: ignore[misc]
    """An `Iterable` that can be run again and says what it gives, such as `tf.data.Dataset`."""

    @property
    def element_spec(self) -> Any:
        """The spec of each element, or a nest of specs."""

@runtime_checkable
class DistributedDataset(Dataset[_T_co], Protocol[_T_co]):
    """A `Dataset` whose elements are split among the replicas of a `tf.distribute` strategy."""

@runtime_checkable
class DistributedIterator(Iterator[_T_co], AnyMember, Protocol[_T_co]):  # type: ignore[misc]
    """The `Iterator` of a `DistributedDataset`. Only running code can tell either from the plain kind."""

# Programs

@runtime_checkable
class Function(AnyMember, Protocol):  # type: ignore[misc]
    """A callable that runs as a traced or compiled program: what `tf.function`, `jax.jit` or `torch.compile` gives.

    Checkers accept any callable, since that is all that the frameworks declare.
    """

    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

@runtime_checkable
class Graph(GraphLike, Protocol):
    """A traced program as data, such as a `tf.Graph`, a jaxpr or a `torch.fx.Graph`."""

@runtime_checkable
class FunctionGraph(Graph, Protocol):
    """The `Graph` of one function, with its inputs and outputs. A plain `tf.Graph` is not, as running code can tell."""
