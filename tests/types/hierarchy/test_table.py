"""Real objects of every framework, against every type."""

import functools
import pickle
from typing import Literal

import numpy as np
import pytest

import tftypes
from tests.support import run_python
from tftypes import Float32, Int64, MismatchError, Shape, Tensor, checked

TYPES = [
    *("Tensor", "Variable", "TensorLike", "Value", "Symbol", "Composite", "Optional", "Module", "List", "Iterable"),
    *("Iterator", "Dataset", "DistributedDataset", "DistributedIterator", "Function", "Graph", "FunctionGraph"),
]
EAGER = "Tensor TensorLike Value Iterable"
TRACED = "Tensor TensorLike Symbol Iterable"

# Each object fits exactly these types.
TABLE = {
    "None": "",
    "float": "TensorLike",
    "list": "TensorLike Iterable",
    "dict": "Iterable",
    "generator": "Iterable Iterator",
    "function": "",
    "class": "",
    "Optional.of": "Optional",
    "Optional.empty": "Optional",
    "numpy array": EAGER,
    "numpy scalar": "Tensor TensorLike Value",
    "tf eager tensor": EAGER,
    "tf graph tensor": TRACED,
    "tf.Variable": f"{EAGER} Variable",
    "tf.Operation": "",
    "tf.TensorSpec": "",
    "tf.RaggedTensor": "Composite",
    "tf.SparseTensor": "Composite",
    "tf.IndexedSlices": "Composite TensorLike",
    "tf ExtensionType": "Composite",
    "tf optional": "Composite Optional",
    "tf empty optional": "Composite Optional",
    "tf.TensorArray": "List",
    "tf.Module": "Module",
    "tf dataset": "Composite Iterable Dataset",
    "tf iterator": "Composite Iterable Iterator",
    "tf numpy iterator": "Iterable Iterator",
    "tf distributed dataset": "Composite Iterable Dataset DistributedDataset",
    "tf dataset from a function": "Composite Iterable Dataset DistributedDataset",
    "tf distributed iterator": "Composite Iterable Iterator DistributedIterator",
    "tf.function": "Function",
    "tf concrete function": "Function",
    "tf.Graph": "Graph",
    "tf function graph": "Graph FunctionGraph",
    "keras.Input": TRACED,
    "keras sparse input": "Composite TensorLike Iterable",
    "keras.Variable": "Tensor TensorLike Value Variable",
    "keras layer": "Module",
    "keras.Function": "Function",
    "keras functional model": "Module Function",
    "torch tensor": EAGER,
    "torch parameter": EAGER,
    "torch meta tensor": TRACED,
    "torch sparse tensor": f"{EAGER} Composite",
    "torch module": "Module",
    "torch.compile": "Function",
    "torch compiled module": "Module Function",
    "torch.fx module": "Module Function",
    "torch.fx graph": "Graph FunctionGraph",
    "torch loader": "Iterable",
    "torch loader's iterator": "Iterable Iterator",
    "jax array": EAGER,
    "jax tracer": TRACED,
    "jax.ShapeDtypeStruct": "",
    "jax sparse array": "Composite Iterable",
    "jax.jit": "Function",
    "jax jitted method": "Function",
    "jax compiled": "Function",
    "jaxpr": "Graph FunctionGraph",
}


def identity(x):
    return x


def python_objects():
    return {
        "None": None,
        "float": 1.5,
        "list": [1],
        "dict": {},
        "generator": (n for n in range(2)),
        "function": identity,
        "class": str,
        "Optional.of": tftypes.Optional.of(1),
        "Optional.empty": tftypes.Optional.empty(tftypes.TensorSpec([2])),
        "numpy array": np.zeros(2),
        "numpy scalar": np.float32(1),
    }


def tensorflow_objects(tf):
    class Pair(tf.experimental.ExtensionType):
        __name__ = "tests.types.hierarchy.Pair"
        left: tf.Tensor

    dataset = tf.data.Dataset.range(4).batch(2)
    strategy = tf.distribute.OneDeviceStrategy("/cpu:0")
    distributed = strategy.experimental_distribute_dataset(dataset)
    function = tf.function(identity, autograph=False)
    concrete = function.get_concrete_function(tf.TensorSpec([2]))
    return {
        "tf eager tensor": tf.ones(2),
        "tf graph tensor": concrete.inputs[0],
        "tf.Variable": tf.Variable([1.0]),
        "tf.Operation": concrete.inputs[0].op,
        "tf.TensorSpec": tf.TensorSpec([2]),
        "tf.RaggedTensor": tf.ragged.constant([[1], []]),
        "tf.SparseTensor": tf.sparse.from_dense([1, 0]),
        "tf.IndexedSlices": tf.IndexedSlices(tf.ones(1), tf.constant([0]), tf.constant([2])),
        "tf ExtensionType": Pair(1.0),
        "tf optional": tf.experimental.Optional.from_value(1),
        "tf empty optional": tf.experimental.Optional.empty(tf.TensorSpec([])),
        "tf.TensorArray": tf.TensorArray(tf.float32, 2),
        "tf.Module": tf.Module(),
        "tf dataset": dataset,
        "tf iterator": iter(dataset),
        "tf numpy iterator": dataset.as_numpy_iterator(),
        "tf distributed dataset": distributed,
        "tf dataset from a function": strategy.distribute_datasets_from_function(lambda context: dataset),
        "tf distributed iterator": iter(distributed),
        "tf.function": function,
        "tf concrete function": concrete,
        "tf.Graph": tf.Graph(),
        "tf function graph": concrete.graph,
    }


def keras_objects(keras):
    x = keras.Input((2,))
    return {
        "keras.Input": x,
        "keras sparse input": keras.Input((2,), sparse=True),
        "keras.Variable": keras.Variable([1.0]),
        "keras layer": keras.layers.Dense(1),
        "keras.Function": keras.Function(x, x + 1),
        "keras functional model": keras.Model(x, x + 1),
    }


def torch_objects(torch):
    traced = torch.fx.symbolic_trace(torch.nn.ReLU())
    loader = torch.utils.data.DataLoader([1, 2])
    return {
        "torch tensor": torch.ones(2),
        "torch parameter": torch.nn.Parameter(torch.ones(2)),
        "torch meta tensor": torch.ones(2, device="meta"),
        "torch sparse tensor": torch.ones(2).to_sparse(),
        "torch module": torch.nn.ReLU(),
        "torch.compile": torch.compile(identity, backend="eager"),
        "torch compiled module": torch.compile(torch.nn.ReLU(), backend="eager"),
        "torch.fx module": traced,
        "torch.fx graph": traced.graph,
        "torch loader": loader,
        "torch loader's iterator": iter(loader),
    }


def jax_objects(jax):
    from jax.experimental import sparse

    class Model:
        @functools.partial(jax.jit, static_argnums=0)
        def apply(self, x):
            return x

    tracers = []
    jaxpr = jax.make_jaxpr(lambda x: tracers.append(x) or x)(np.ones(2, "f4"))
    return {
        "jax array": jax.device_put(np.ones(2, "f4")),
        "jax tracer": tracers[0],
        "jax.ShapeDtypeStruct": jax.ShapeDtypeStruct((2,), "f4"),
        "jax sparse array": sparse.BCOO((np.ones(1, "f4"), np.zeros((1, 1), "i4")), shape=(2,)),
        "jax.jit": jax.jit(identity),
        "jax jitted method": Model().apply,
        "jax compiled": jax.jit(identity).lower(1.0).compile(),
        "jaxpr": jaxpr,
    }


@pytest.fixture(scope="module")
def objects(tf, keras, torch, jax):
    found = python_objects() | tensorflow_objects(tf) | keras_objects(keras) | torch_objects(torch) | jax_objects(jax)
    assert found.keys() == TABLE.keys()
    return found


@pytest.mark.parametrize("name", TABLE)
def test_each_object_fits_exactly_its_types(objects, name):
    assert {kind for kind in TYPES if isinstance(objects[name], getattr(tftypes, kind))} == set(TABLE[name].split())


@pytest.mark.parametrize("name", TABLE)
def test_an_object_that_fits_a_type_fits_its_bases(objects, name):
    for kind in TABLE[name].split():
        bases = [base.__name__ for base in getattr(tftypes, kind).__mro__ if base.__name__ in TYPES]
        assert set(bases) <= set(TABLE[name].split())


def test_classes_fit_where_the_class_can_tell(tf, torch, jax):
    assert issubclass(tf.Module, tftypes.Module) and issubclass(torch.nn.Linear, tftypes.Module)
    assert issubclass(tf.data.Dataset, tftypes.Dataset) and not issubclass(tf.data.Iterator, tftypes.Dataset)
    assert issubclass(np.ndarray, tftypes.Value) and not issubclass(np.ndarray, tftypes.Symbol)
    assert issubclass(jax.core.Tracer, tftypes.Symbol) and not issubclass(jax.core.Tracer, tftypes.Value)
    assert not issubclass(type(identity), tftypes.Function)


def test_tracing_turns_values_into_symbols(tf, torch, jax):
    seen = []

    def note(x):
        seen.append((isinstance(x, tftypes.Value), isinstance(x, tftypes.Symbol)))
        return x + 1

    variable = tf.Variable(1.0)
    tf.function(note, autograph=False)(tf.ones(2))
    tf.function(lambda: note(variable), autograph=False)()
    jax.make_jaxpr(note)(1.0)
    torch.vmap(note)(torch.ones(2))
    assert seen == [(False, True)] * 4
    torch.compile(note, backend="eager", fullgraph="2.7" <= torch.__version__ < "2.14")(torch.ones(2))
    assert seen[-1] == (True, False)  # It keeps to eager behaviour.


def test_a_users_own_classes_fit_by_their_members_or_by_deriving():
    class Rows:
        def __init__(self):
            self.element_spec = tftypes.TensorSpec([2])

        def __iter__(self):
            yield np.zeros(2, "f4")

    class NotIterable(Rows):
        __iter__ = None

    class Shards(tftypes.DistributedDataset):
        pass

    assert isinstance(Rows(), tftypes.Dataset) and not isinstance(Rows(), tftypes.DistributedDataset)
    assert not isinstance(NotIterable(), tftypes.Iterable)
    assert isinstance(Shards(), tftypes.DistributedDataset) and isinstance(Shards(), tftypes.Iterable)
    assert not isinstance(Rows(), Shards)


def test_asking_runs_no_property():
    class Layer:
        @property
        def variables(self):
            raise RuntimeError("not built")

        trainable_variables = variables

    assert isinstance(Layer(), tftypes.Module)


def test_checked_looks_at_a_datasets_spec_and_takes_nothing_from_it(objects, tf):
    @checked
    def consume(rows: tftypes.Iterable[Tensor[Int64, Shape[Literal[2]]]]):
        return rows

    iterator = iter(objects["tf dataset"])
    assert next(consume(iterator)).numpy().tolist() == [0, 1]
    consume(objects["tf distributed dataset"])
    consume([np.zeros(2, "i8")])
    with pytest.raises(MismatchError, match=r"rows\.element_spec is int64\[3\]"):
        consume(tf.data.Dataset.range(6).batch(3, drop_remainder=True))
    with pytest.raises(MismatchError, match=r"must be tftypes\.Iterable"):
        consume(3)


def test_checked_looks_at_a_tensor_arrays_elements(tf):
    pairs = tftypes.List[Tensor[Float32, Shape[Literal[2]]]]
    assert isinstance(tf.TensorArray(tf.float32, 1), pairs)
    assert isinstance(tf.TensorArray(tf.float32, 1, element_shape=[2]), pairs)
    assert not isinstance(tf.TensorArray(tf.float32, 1, element_shape=[3]), pairs)
    assert not isinstance(tf.TensorArray(tf.int32, 1), pairs)


def test_checked_tells_values_from_symbols_of_one_class(torch):
    @checked
    def log(x: tftypes.Value[Float32]):
        return x

    for _ in range(3):
        log(torch.ones(2))
    with pytest.raises(MismatchError, match="must be Value"):
        torch.vmap(log)(torch.ones(2, 2))


def test_types_pickle_and_print_by_their_public_names():
    annotation = tftypes.Dataset[Tensor[Float32]]
    assert pickle.loads(pickle.dumps(annotation)) == annotation
    assert repr(annotation) == "Dataset[Tensor[Float32]]"


def test_asking_imports_no_framework():
    code = f"""
import sys, tftypes
assert [name for name in {TYPES} if isinstance([1], getattr(tftypes, name))] == ["TensorLike", "Iterable"]
assert not {{"numpy", "tensorflow", "torch", "jax", "keras"}} & sys.modules.keys()
"""
    done = run_python("-c", code)
    assert done.returncode == 0, done.stderr
