"""Making, printing and extending specs, and `spec_of`."""

import itertools
import pickle
import re
from collections import OrderedDict, namedtuple
from dataclasses import dataclass
from typing import Annotated, Generic, Literal, NamedTuple, TypedDict, TypeVar

import numpy as np
import pytest

import tftypes
import tftypes.tensorflow
from tests.support import run_python
from tftypes import (
    Add,
    AnnotationError,
    Broadcast,
    ConversionError,
    Dimension,
    Div,
    DType,
    Dynamic,
    Float32,
    Float64,
    Floating,
    Int32,
    Int64,
    Min,
    MismatchError,
    Mul,
    OptionalSpec,
    RaggedTensorSpec,
    Shape,
    Signature,
    Size,
    String,
    Tensor,
    TensorShape,
    TensorSpec,
    TypeSpec,
    Variable,
    VariableSpec,
    axes,
    checked,
    spec_of,
)
from tftypes._specs.printing import annotation_text
from tftypes._specs.structure import flatten, map_nest, path_text
from tftypes.axes import B, Lead, N

Real = TypeVar("Real", bound=Floating)
Vector = Tensor[Float32, Shape[N]]


class Width(Dimension):
    value = 8


@checked
@dataclass(frozen=True)
class Sample(Generic[N]):
    x: Vector
    note: str = ""


class Point(NamedTuple, Generic[N]):
    x: Vector


class Row(TypedDict, Generic[N]):
    x: Vector


def test_a_shape_keeps_its_names():
    shape = TensorShape(Shape[B, Width, Add[B, Literal[1]], Literal[3]])
    assert shape == TensorShape([B, Width, Add[B, 1], np.int64(3)])
    assert shape.as_list() == [None, 8, None, 3]
    assert (shape[1], shape[:2], str(shape)) == (8, TensorShape([B, Width]), "(B, Width, Add[B, 1], 3)")
    assert shape.is_subtype_of([None, 8, None, 3])
    assert not TensorShape([None, 8, None, 3]).is_subtype_of(shape)


def test_names_count_for_compatibility():
    assert TensorShape([N, N]).is_compatible_with([2, 2])
    assert not TensorShape([N, N]).is_compatible_with([2, 3])
    assert not TensorShape([Add[N, 1], N]).is_compatible_with([3, 3])
    assert TensorShape([N, 3]).merge_with([2, None]).as_list() == [2, 3]


def test_a_shape_of_open_rank():
    shape = TensorShape([2, *Lead, 3])
    assert (shape.rank, shape[0], shape[1], shape[-1], shape[-2]) == (None, 2, None, 3, None)
    assert shape.with_rank(3) == (2, None, 3)
    assert not shape.is_compatible_with([3])
    with pytest.raises(ValueError, match="unknown rank"):
        shape.as_list()


@pytest.mark.parametrize("dims", [[-1], ["batch"], "12", [1.5], [True], {2}, [..., ...], [[2]], 2.0, [Float32]])
def test_bad_shapes_are_refused(dims):
    with pytest.raises(ConversionError):
        TensorShape(dims)


@pytest.mark.parametrize(
    "dtype", [Float32, Floating, Float32 | Float64, Floating | Int32, Real, None, Annotated[DType, re.compile("q.*")]]
)
def test_a_dtype_is_what_was_written(dtype):
    assert TensorSpec((), dtype).dtype == dtype
    assert spec_of(Tensor[dtype or DType]).dtype == dtype


def test_specs_are_immutable_values():
    spec = TensorSpec([2, None], "float32", "x")
    assert {spec: 1}[TensorSpec((2, None), np.float32, "x")] == 1
    assert spec != TensorSpec([2, None])
    assert repr(spec) == "TensorSpec((2, None), Float32, name='x')"
    for target, name in [(spec, "shape"), (spec, "dtype"), (spec, "name"), (spec, "new"), (spec.shape, "rank")]:
        with pytest.raises(AttributeError):
            setattr(target, name, None)
    signature = Signature({"x": [spec]}, {"y": spec})
    signature.inputs["x"].clear()
    assert {signature: 1}[Signature({"x": [spec]}, {"y": spec})] == 1


@pytest.mark.parametrize("arguments", [(None,), ((2,), Float32, 1), ((2, None), Float32, 1, Float32)])
def test_bad_ragged_specs_are_refused(arguments):
    with pytest.raises(ConversionError):
        RaggedTensorSpec(*arguments)


def test_spec_of_values(torch, jax):
    values = [np.zeros((2, 3), "f4"), torch.zeros(2, 3), jax.numpy.zeros((2, 3)), jax.ShapeDtypeStruct((2, 3), "f4")]
    assert spec_of(values) == [TensorSpec((2, 3))] * 4
    assert [spec.dtype for spec in spec_of((1, 2**40, 1.0, "a"))] == [Int32, Int64, Float32, String]
    assert spec_of(range(3)) == TensorSpec((3,), Int32)
    assert spec_of(tftypes.Optional.of(values[0])) == OptionalSpec(TensorSpec((2, 3)))
    assert spec_of(tftypes.Optional.empty(TensorSpec(None))) == OptionalSpec(TensorSpec(None))


def test_spec_of_keeps_a_nests_classes():
    x, spec = np.zeros(2, "f4"), TensorSpec((2,))
    found = spec_of(OrderedDict(a=Point(x), b=[Sample(x), None]))
    assert (type(found), type(found["a"]), type(found["b"][0])) == (OrderedDict, Point, Sample)
    assert (found["a"].x, found["b"][0].x, found["b"][1]) == (spec, spec, None)


def test_spec_of_names_what_has_no_spec():
    with pytest.raises(ConversionError, match=r'the value\["a"\]\[1\] is of type object'):
        spec_of({"a": [1, object()]})
    loop = []
    loop.append(loop)
    with pytest.raises(ConversionError, match="holds itself"):
        spec_of(loop)
    with pytest.raises(AnnotationError, match="none of tftypes' types"):
        spec_of(list[int])


def test_spec_of_annotations():
    spec = TensorSpec([B])
    assert spec_of(tuple[Point[B], Row[B], int]) == (Point(spec), {"x": spec}, None)
    assert spec_of(Sample[B]).x == spec
    assert spec_of(tftypes.Optional[Vector[B]]) == OptionalSpec(spec)
    assert spec_of(Tensor[Float32, Shape[B]] | Tensor[Int32, Shape[B]]) == TensorSpec([B], Float32 | Int32)
    assert spec_of(Variable[Float32]) == VariableSpec(None, trainable=None)
    assert VariableSpec((2,)).is_subtype_of(spec_of(Variable[Float32]))


def test_an_annotation_with_no_spec_class_still_judges_values_and_specs():
    rows = spec_of(list[Vector])
    assert rows == spec_of(list[Vector]) != spec_of(list[Tensor])
    assert rows.is_compatible_with([np.zeros(2, "f4")] * 2)
    assert not rows.is_compatible_with([np.zeros(2, "f4"), np.zeros(3, "f4")])
    assert not rows.is_compatible_with([TensorSpec([2]), TensorSpec([3])])
    assert spec_of(Vector | None).is_compatible_with(None)
    assert TensorSpec([2]).is_compatible_with(spec_of(Vector | None))
    assert not spec_of(Size[Width]).is_compatible_with(7)


@dataclass(frozen=True)
class MaskedSpec(TypeSpec):
    values: TensorSpec
    fill: float = 0.0


@dataclass
class Masked:
    values: np.ndarray

    def __type_spec__(self):
        return MaskedSpec(spec_of(self.values))


def test_a_users_spec_gets_the_algebra_and_the_checker():
    two, three, some = (MaskedSpec(TensorSpec([size], Float64)) for size in (2, 3, None))
    assert spec_of([Masked(np.zeros(2))]) == [two]
    assert two.is_subtype_of(some)
    assert not some.is_subtype_of(two)
    assert two.most_specific_common_supertype([three]) == some
    assert some.merge_with(two) == two
    assert not two.is_compatible_with(MaskedSpec(two.values, fill=1.0))

    @checked(input_signature=[two])
    def first(masked):
        return masked.values[0]

    for _ in range(2):
        assert first(Masked(np.ones(2))) == 1
        with pytest.raises(MismatchError, match="MaskedSpec"):
            first(Masked(np.ones(3)))


@pytest.mark.parametrize(
    "text",
    [
        "Tensor",
        "Tensor[Float32]",
        "Tensor[DType, Shape[()]]",
        "Tensor[Float32, Shape[Dynamic, Literal[3]]]",
        "Variable[Int32 | Floating, Shape[*Lead, Add[N, Literal[1]], Broadcast[B], Literal[1, 2]]]",
        "tuple[Optional[Tensor[Real, Shape[N] | Shape[*AnyAxes, B]]], Tensor[Bool, BroadcastsTo[Shape[N]]]]",
    ],
)
def test_printing_gives_the_annotation_back(text):
    names = {name: getattr(module, name) for module in (tftypes, axes) for name in module.__all__}
    assert annotation_text(spec_of(eval(text, {**names, "Literal": Literal, "Real": Real}))) == text


def test_nests_flatten_and_map_with_paths():
    Two = namedtuple("Two", "a b")
    nest = {"k": [1, Two(2, 3)]}
    assert [(path_text(path, "x"), leaf) for path, leaf in flatten(nest)][1] == ('x["k"][1].a', 2)
    assert map_nest(lambda _, a, b: a + b, nest, {"k": (1, Two(1, 1))}) == {"k": [2, Two(3, 4)]}
    for other, text in [({}, "x lacks"), ({"k": [1]}, "has length 1"), ({"k": [1, (2, 3)]}, "of type tuple")]:
        with pytest.raises(MismatchError, match=text):
            map_nest(lambda *_: None, nest, other, root="x")


def test_a_plain_spec_loads_neither_the_parser_nor_a_framework():
    heavy = "{'numpy', 'tftypes._specs.parser', 'tftypes._specs.trees', 'tftypes._checking.general.matcher'}"
    code = f"import sys, tftypes; tftypes.TensorSpec((4, None)); print({heavy} & set(sys.modules))"
    assert run_python("-c", code).stdout == "set()\n"


@pytest.mark.parametrize(
    "dims",
    [
        [Mul[axes.N, Literal[2]]],
        [Add[axes.N, Literal[3]]],
        [Mul[axes.N, axes.N]],
        [Add[axes.N, Literal[1]], Add[axes.N, Literal[2]]],
        [Mul[axes.N, Literal[2]], Add[axes.N, axes.K], axes.K],
        [Mul[Dynamic, Literal[2]], Div[axes.N, Literal[2]], axes.N],
        [Broadcast[Mul[axes.N, Literal[2]]], Min[axes.N, Literal[2]]],
    ],
    ids=lambda dims: str(TensorShape(dims)),
)
def test_computed_axes_are_solved_as_the_checker_solves_them(dims):
    annotation = Tensor[Float32, Shape[tuple(dims)]]
    arrays = [np.zeros(sizes, "f4") for sizes in itertools.product(range(6), repeat=len(dims))]
    answers = [spec_of(annotation).is_compatible_with(array) for array in arrays]
    assert answers == [isinstance(array, annotation) for array in arrays]
    assert set(answers) == {True, False}


def test_a_computed_axis_is_solved_for_each_choice():
    even = TensorShape([Mul[axes.N, Literal[2]], axes.N])
    assert even.is_compatible_with([Literal[3, 4, 6], Literal[3, 5]])
    assert not even.is_compatible_with([Literal[3, 4, 6], Literal[1, 5]])
    assert not even.is_compatible_with([Literal[3, 5], None])


def test_annotations_and_native_specs_stand_for_specs_in_every_comparison(tf):
    spec = TensorSpec((2, 3))
    for wider in (Tensor[Floating], tf.TensorSpec((None, 3))):
        assert spec.is_subtype_of(wider)
        assert spec.most_specific_common_supertype([wider]) == spec_of(wider)
    assert VariableSpec((2,)).is_subtype_of(Variable[Float32])
    assert not spec.is_subtype_of(Tensor[Int32])
    assert not spec.is_subtype_of(np.zeros((2, 3), "f4"))


def test_a_supertype_needs_a_list():
    shape = TensorShape((2, 3))
    for one, other in ((shape, shape), (shape, TensorShape(None)), (shape, (3, 3)), (TensorSpec(shape),) * 2):
        with pytest.raises(ConversionError, match="takes a list"):
            one.most_specific_common_supertype(other)


@pytest.mark.parametrize("dims", [None, (), (2,), (None, 3)])
def test_rank_methods_refuse_what_tensorflows_do(tf, dims):
    def outcome(make, method, *args):
        try:
            result = getattr(make(dims), method)(*args)
        except (ValueError, MismatchError):
            return "refused"
        return None if result is None else TensorShape(result)

    methods = ("with_rank_at_least", "with_rank_at_most", "assert_has_rank")
    calls = [(method, rank) for method in methods for rank in range(4)]
    calls += [("assert_same_rank", None), ("assert_same_rank", [5]), ("assert_is_fully_defined",)]
    for call in calls:
        assert outcome(TensorShape, *call) == outcome(tf.TensorShape, *call), call


def test_to_tf_takes_shapes_and_datasets(tf):
    to_tf, row = tftypes.tensorflow.to_tf, Tensor[Float32, Shape[axes.N]]
    assert to_tf(Shape[axes.N, Literal[3]]).as_list() == [None, 3]
    assert to_tf(tftypes.Dataset[row]) == tf.data.DatasetSpec(tf.TensorSpec([None]))
    assert to_tf(tftypes.Iterator[tuple[row, row]]) == tf.data.IteratorSpec((tf.TensorSpec([None]),) * 2)
    for open_ended in (list[row], tftypes.Dataset[tuple[row, int]]):
        with pytest.raises(ConversionError, match="has no spec for"):
            to_tf(open_ended)


def test_a_sparse_jax_array_has_a_spec(jax):
    from jax.experimental import sparse

    assert spec_of(sparse.BCOO.fromdense(jax.numpy.ones(2))) == tftypes.SparseTensorSpec((2,))


def test_an_annotations_spec_judges_arrays(tf, torch):
    maybe = spec_of(Tensor[Float32, Shape[Literal[2]]] | None)
    for zeros in (lambda size: np.zeros(size, "f4"), tf.zeros, torch.zeros):
        assert maybe.is_compatible_with(zeros(2)) is True
        assert maybe.is_compatible_with(zeros(3)) is False
        assert maybe.is_subtype_of(zeros(2)) is False
        assert maybe.most_specific_common_supertype([zeros(2)]) is None


def test_a_stored_pickle_of_a_spec_with_variables_still_loads():
    spec = TensorSpec(Shape[N, Add[N, 1], *Lead], Floating)
    stored = (
        b"ctftypes\nTensorSpec\n(ctftypes\nTensorShape\n(NtR(dVterms\n((lVNamed\np0\naVN\np1\naVtft"
        b"ypes.axes.N\naNa(lVComputed\naVAdd\na(lg0\nag1\naVtftypes.axes.N\naNaaI1\na(lVVariadic\n"
        b"aVLead\naVtftypes.axes.Lead\natsbNNtR(dVrule\n(lVDTypeRule\nac__builtin__\nfrozenset\n"
        b"p2\n((ltRag2\n((lVfloat\natRag2\n((ltRaNasb."
    )
    assert pickle.loads(stored) == spec
    for thing in (spec, tftypes.Optional.of(1), tftypes.Optional.empty(spec)):
        assert b"tftypes._" not in pickle.dumps(thing)
