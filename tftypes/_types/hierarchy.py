"""The types around tensors, as they run. An object fits by its members, wherever members can tell."""

import sys

from tftypes._types.hooks import hook
from tftypes._types.machinery import Type, TypeClass
from tftypes._types.tensors import Tensor


class Value(Tensor, metaclass=TypeClass):
    """A tensor whose elements can be read now: `Value[Float32, Shape[N]]`."""

    _tftypes_by_instance = True

    @classmethod
    def _tftypes_holds_for_class(cls, candidate: type) -> bool:
        return issubclass(candidate, Tensor) and not hook("is_symbolic_class")(candidate)

    @classmethod
    def _tftypes_holds(cls, value: object) -> bool:
        return isinstance(value, Tensor) and not isinstance(value, Symbol)


class Symbol(Tensor, metaclass=TypeClass):
    """A tensor that stands for elements in a program being traced: `Symbol[Float32, Shape[N]]`."""

    _tftypes_by_instance = True

    @classmethod
    def _tftypes_holds_for_class(cls, candidate: type) -> bool:
        return bool(hook("is_symbolic_class")(candidate))

    @classmethod
    def _tftypes_holds(cls, value: object) -> bool:
        return isinstance(value, Tensor) and bool(hook("is_symbolic")(value))


class _Structural(Type, metaclass=TypeClass):
    """Takes an object that has all the members of any one spelling, and none of those that rule it out."""

    _tftypes_spellings: tuple[str, ...] = ()
    _tftypes_ruled_out_by = ""

    @classmethod
    def _tftypes_holds_for_class(cls, candidate: type) -> bool:
        return cls._tftypes_is_spelt_by(candidate, None)

    @classmethod
    def _tftypes_holds(cls, value: object) -> bool:
        return not isinstance(value, type) and cls._tftypes_is_spelt_by(type(value), value)

    @classmethod
    def _tftypes_is_spelt_by(cls, owner: type, instance: object) -> bool:
        if any(_has(owner, None, name) for name in cls._tftypes_ruled_out_by.split()):
            return False
        return any(all(_has(owner, instance, name) for name in one.split()) for one in cls._tftypes_spellings)


def _has(owner: type, instance: object, name: str) -> bool:
    """Whether there is such a member, found without running a property. Python seeks operators on the class alone."""
    for base in owner.__mro__:
        if name in base.__dict__:
            return base.__dict__[name] is not None
    return not name.startswith("__") and hasattr(instance, name)


class Composite(_Structural):
    """One value made of several tensors, such as a ragged or sparse tensor."""

    # TensorFlow's composite tensors, jax's pytree classes, and torch's tensors that wrap others.
    _tftypes_spellings = ("_type_spec", "tree_flatten", "tree_flatten_with_keys", "__tensor_flatten__")
    _tftypes_ruled_out_by = "assign __tf_tensor__"  # TensorFlow counts its variables and weak tensors too.

    @classmethod
    def _tftypes_holds(cls, value: object) -> bool:
        return cls._tftypes_holds_for_class(type(value)) or bool(hook("is_composite_tensor")(value))


class Module(_Structural):
    """An object that owns variables, such as a layer or a model."""

    _tftypes_spellings = ("variables trainable_variables", "parameters state_dict")
    _tftypes_ruled_out_by = "function_def get_operations"  # Functions and graphs list the variables that they use.


class List(_Structural):
    """A list of tensors that a traced program can read and write, such as `tf.TensorArray`: `List[Tensor]`."""

    _tftypes_role = "iterable"
    _tftypes_arity = (1, 1)
    _tftypes_spellings = ("read write size stack",)


class Iterable(_Structural):
    """Anything that a `for` loop takes: `Iterable[Tensor]`."""

    _tftypes_role = "iterable"
    _tftypes_arity = (1, 1)
    _tftypes_spellings = ("__iter__",)


class Iterator(Iterable):
    """An `Iterable` that gives its elements once, through `next`: `Iterator[Tensor]`."""

    _tftypes_spellings = ("__iter__ __next__",)


class Dataset(Iterable):
    """An `Iterable` that can be run again, and whose `element_spec` says what it gives: `Dataset[Tensor]`."""

    _tftypes_spellings = ("__iter__ element_spec",)
    _tftypes_ruled_out_by = "__next__"


def _is_distributed(owner: type, kind: str) -> bool:
    """No member tells a distributed dataset or iterator from another, so this goes by TensorFlow's own base class."""
    distribute = getattr(sys.modules.get("tensorflow"), "distribute", None)
    return getattr(distribute, kind, None) in owner.__mro__


class DistributedDataset(Dataset):
    """A `Dataset` whose elements are split among the replicas of a `tf.distribute` strategy."""

    @classmethod
    def _tftypes_is_spelt_by(cls, owner: type, instance: object) -> bool:
        return _is_distributed(owner, "DistributedDataset")


class DistributedIterator(Iterator):
    """The `Iterator` of a `DistributedDataset`."""

    @classmethod
    def _tftypes_is_spelt_by(cls, owner: type, instance: object) -> bool:
        return _is_distributed(owner, "DistributedIterator")


class Function(_Structural):
    """A callable that runs as a traced or compiled program, such as what `tf.function` or `jax.jit` gives."""

    _tftypes_spellings = (
        "__call__ get_concrete_function",  # tf.function
        "__call__ graph",  # TensorFlow's concrete functions, TorchScript and torch.fx
        "__call__ lower",  # jax.jit
        "__call__ cost_analysis",  # What jax compiles ahead of time
        "__call__ _torchdynamo_orig_callable",  # torch.compile
        "__call__ _orig_mod",  # torch.compile, of a module
        "__call__ operations",  # keras.Function
    )


_FUNCTION_GRAPHS = (
    "get_operations captures",  # TensorFlow
    "eqns in_avals",  # jax
    "nodes placeholder",  # torch.fx
    "nodes inputs outputs",  # TorchScript
)


class Graph(_Structural):
    """A traced program as data: its operations, and how they connect."""

    _tftypes_spellings: tuple[str, ...] = ("get_operations", *_FUNCTION_GRAPHS)


class FunctionGraph(Graph):
    """The `Graph` of one function, with its inputs and outputs."""

    _tftypes_spellings = _FUNCTION_GRAPHS
