"""What `|` refuses, what it lets through, and the signature that results."""

from dataclasses import dataclass
from typing import Generic, Literal, TypedDict, TypeVar

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tftypes import (
    Add,
    AnyAxes,
    Broadcast,
    BroadcastsTo,
    Dimension,
    Div,
    Dynamic,
    Float32,
    Float64,
    Floating,
    Int32,
    Integer,
    MismatchError,
    Mul,
    Shape,
    Signature,
    Size,
    Sub,
    Tensor,
    TensorLike,
    TensorSpec,
    check,
    spec_of,
)
from tftypes.axes import B, K, Lead, M, N
from tftypes.pipeline import GraphRunner, Memory, Pipeline, enrich, recall, rename

F = Tensor[Float32, Shape[*Lead]]
Same = TypeVar("Same", bound=Floating)


class Time(Dimension): ...


class Width(Dimension):
    value = 32


def stage(name, takes, gives):
    """A stage that has only a contract."""
    function = eval(f"lambda {', '.join(takes)}: None")
    function.__annotations__ = {**takes, **({"return": tuple[*gives.values()]} if gives else {})}
    return GraphRunner(function, list(gives), name=name)


def join(given_type, wanted_type):
    return stage("first", {}, {"y": given_type}) | stage("second", {"x": wanted_type}, {})


def message(compose):
    with pytest.raises(MismatchError) as caught:
        compose()
    return str(caught.value)


@pytest.mark.parametrize(
    ("given_type", "wanted_type"),
    [
        (F[B, 3], F[N, 3]),
        (F[B, 3], F[3, B]),
        (F[2, 2], F[N, N]),
        (F[B, K], F[N, N]),
        (F[Dynamic, 3], F[5, Dynamic]),
        (F[Time], F[Width]),
        (F[*Lead, 3], F[2, *Lead]),
        (F[*Lead], F[()]),
        (F[2, 3, 4], F[*AnyAxes, 4]),
        (F[6], F[Mul[N, 2]]),
        (F[Add[N, 1]], F[Mul[N, 2]]),
        (F[N, Add[N, 1]], F[K, Add[1, K]]),
        (F[N, Mul[N, 2]], F[K, K]),
        (F[1, 3], F[Broadcast[N], N]),
        (F[Broadcast[3]], F[Broadcast[4]]),
        (F[Literal[3, 4]], F[Literal[4, 5]]),
        (F[1, 3], Tensor[Float32, BroadcastsTo[Shape[5, 2, 3]]]),
        (F[3], Tensor[Float32, Shape[3] | Shape[B, 3]]),
        (F[3] | F[4, 4], F[N, N]),
        (F[3], F[3] | None),
        (F[3], F[3] | float),
        (F[3], F[2] | np.ndarray),
        (Tensor[Int32, Shape[()]], Size[N]),
        (Tensor[Floating], F[3]),
        (F[3], Tensor[Float32 | Int32]),
        (Tensor, F[3]),
        (Tensor[Float64, Shape[3]], TensorLike[Float32, Shape[3]]),
        (F[3], Tensor),
    ],
    ids=str,
)
def test_what_can_fit_composes(given_type, wanted_type):
    assert len(join(given_type, wanted_type).stages) == 2


@pytest.mark.parametrize(
    ("given_type", "wanted_type", "cause"),
    [
        (F[B, 3], F[B, 4], "axis 1 must be 4"),
        (F[B, 3], F[B], "must have 1 axis"),
        (F[2, 3], F[N, N], "N is 2"),
        (F[3], Tensor[Float64], "dtype must be float64"),
        (Tensor[Floating], Tensor[Integer], "dtype must be Integer"),
        (Tensor[Floating, Shape[3]], F[4], "both 3 and 4"),
        (F[N, N], F[2, 3], "both 2 and 3"),
        (F[31], F[Width], "Width is 32"),
        (F[Width], F[31], "must be 31"),
        (F[*Lead, 3], F[*Lead, 4], "both 3 and 4"),
        (F[*Lead, N, K], F[N], "number of axes"),
        (F[7], F[Mul[N, 2]], "cannot be that size"),
        (F[Mul[N, 2]], F[7], "both Mul[N, 2] and 7"),
        (F[Add[N, 5]], F[3], "cannot be 3"),
        (F[N, Add[N, 1]], F[K, K], "cannot be both"),
        (F[Mul[N, 2]], F[Add[Mul[N, 2], 1]], "cannot be both"),
        (F[Add[N, M], N, M], F[5, 2, 2], "both 4 and 5"),
        (F[Literal[3, 4]], F[Literal[5, 6]], "no choice"),
        (F[2, 3], F[Broadcast[N], N], "N is 2"),
        (F[2, 3], Tensor[Float32, BroadcastsTo[Shape[5, 3]]], "broadcast"),
        (Tensor[Floating, Shape[2, 3]], Tensor[Float32, BroadcastsTo[Shape[5, 3]]], "cannot be 2, 3"),
        (F[3] | F[4, 4], F[5], "no choice"),
        (F[3], F[4] | None, "must be 4"),
        (F[3], TensorLike[Float32, Shape[4]], "both 3 and 4"),
    ],
    ids=str,
)
def test_what_cannot_fit_is_refused_with_both_stages_named(given_type, wanted_type, cause):
    text = message(lambda: join(given_type, wanted_type))
    assert "'first'" in text and "'second'" in text and cause in text


@dataclass
class Batch(Generic[N]):
    values: F[N]


@dataclass
class Loose:
    values: F[K]


@dataclass
class Chain:
    values: F[K]
    rest: "Chain"


class Keyed(TypedDict):
    values: F[3]


@pytest.mark.parametrize(
    ("given_type", "wanted_type"),
    [
        (tuple[F[2], F[N]], tuple[F[K], F[3]]),
        (tuple[F[2], F[3]], F[2, 3] | tuple[F[2], F[3]]),
        (tuple[F[3], F[3]], F[2, 3]),
        (tuple[F[2], F[3]], tuple[TensorLike[Float64], F[3]]),
        (tuple[Batch[Literal[2]], Batch[Literal[3]]], tuple[Batch[N], Batch[K]]),
        (tuple[Loose, Loose, F[2]], tuple[Loose, Loose, F[K]]),
        (Chain, Chain),
        (Keyed, dict[str, F[N]]),
        (TensorLike[Float32], tuple[F[2], F[2]]),
    ],
)
def test_containers_that_can_fit_compose(given_type, wanted_type):
    assert len(join(given_type, wanted_type).stages) == 2


@pytest.mark.parametrize(
    ("given_type", "wanted_type", "cause"),
    [
        (tuple[F[2], F[3]], tuple[F[N], F[N]], "y[1] from stage 'first' is float32[3]"),
        (tuple[F[2]], tuple[Tensor[Int32]], "must be int32"),
        (tuple[F[2], F[3]], tuple[F[2]], "but it must be tuple["),
        (Batch[Literal[2]], Batch[Literal[3]], "y.values from stage 'first' is float32[2]"),
        (Batch[N], Loose, "but it must be Loose"),
        (F[2], Batch[N], "but it must be Batch"),
        (F[2], tuple[F[2], F[2]], "but it must be tuple["),
        (F[2], list[F[2]], "but it must be list["),
        (F[3], Keyed, "but it must be Keyed"),
        (Keyed, F[3], "is Keyed"),
    ],
)
def test_containers_that_cannot_fit_are_refused(given_type, wanted_type, cause):
    text = message(lambda: join(given_type, wanted_type))
    assert cause in text and "stage 'first'" in text and "stage 'second'" in text


def test_sizes_flow_through_a_container():
    pack, unpack = stage("pack", {"x": F[N]}, {"y": Batch[N]}), stage("unpack", {"y": Batch[K]}, {"z": F[K]})
    assert (pack | unpack | stage("last", {"z": F[3]}, {})).signature.inputs == {"x": TensorSpec([3])}


def test_the_wording_of_a_wrong_size():
    assert message(lambda: join(F[B, 3], F[B, 4])) == (
        "cannot feed stage 'second': y from stage 'first' is float32[?, 3], but its axis 1 must be 4"
    )


def test_a_missing_name_gets_a_suggestion():
    first = stage("detect", {}, {"boxes": F[N, 4], "scores": F[N]})
    assert message(lambda: first | stage("draw", {"boxes": F[N, 4], "score": F[N]}, {})) == (
        "stage 'draw' needs 'score', but stage 'detect' gives 'boxes', 'scores'; did you mean 'scores'?"
    )
    assert "did you mean 'boxes'" in message(lambda: first | rename(boxs="x"))
    memory = Memory()
    text = message(lambda: first | memory | stage("other", {"boxes": F[N, 4]}, {}) | recall(memory, "score"))
    assert "'detect'" in text and "did you mean 'scores'" in text


def test_sizes_flow_forwards_through_formulas():
    halve = stage("halve", {"x": F[B, N]}, {"y": F[B, Div[N, 2]]})
    source = stage("source", {}, {"y": F[B, 12]})
    assert (source | halve | halve).signature.outputs == {"y": spec_of(F[B, 3])}
    assert "Div[3, 2] is not a size" in message(lambda: source | halve | halve | halve)
    assert "is not a size" in message(lambda: source | stage("crop", {"x": F[B, N]}, {"y": F[Sub[N, 13]]}))


def test_sizes_flow_backwards_to_the_signature():
    pad = stage("pad", {"x": F[B, N]}, {"y": F[B, Add[N, 2]]})
    pipeline = pad | pad | stage("head", {"x": F[K, 10]}, {"z": F[K]})
    assert pipeline.signature == Signature({"x": F[B, 6]}, {"z": F[B]})


def test_a_late_stage_can_contradict_an_early_connection():
    first = stage("first", {"a": F[N], "b": F[M]}, {"sum": F[Add[N, M]], "a": F[N], "b": F[M]})
    second = stage("second", {"sum": F[5], "a": F[N], "b": F[M]}, {"a": F[N], "b": F[M]})
    assert (first | second | stage("third", {"a": F[2], "b": F[3]}, {})).signature.inputs["b"] == spec_of(F[3])
    text = message(lambda: first | second | stage("third", {"a": F[2], "b": F[2]}, {}))
    assert "'second'" in text and "'third'" in text and "must be 2" in text
    halve = stage("halve", {"x": F[N]}, {"half": F[Div[N, 2]], "x": F[N]})
    keep = stage("keep", {"x": F[N]}, {"x": F[N]})
    text = message(lambda: halve | keep | stage("odd", {"x": F[3]}, {}))
    assert all(part in text for part in ("'halve'", "'keep'", "'odd'", "Div[3, 2] is not a size"))


def test_axis_names_are_local_to_a_stage_and_to_each_use_of_it():
    transpose = stage("transpose", {"x": F[B, N]}, {"y": F[N, B]})
    assert (transpose | transpose).signature == Signature({"x": F[B, N]}, {"y": F[B, N]})
    pick = stage("pick", {"x": F[K]}, {"y": F[N]})
    signature = (stage("keep", {"x": F[N]}, {"y": F[N]}) | pick).signature
    assert [str(signature.inputs["x"].shape), str(signature.outputs["y"].shape)] == [
        str(spec_of(F[N]).shape),
        str(spec_of(F[TypeVar("N2")]).shape),
    ]


def test_dtype_variables_and_variadics_carry_what_they_are_given():
    keep = stage("keep", {"x": Tensor[Same, Shape[*Lead]]}, {"y": Tensor[Same, Shape[*Lead]]})
    assert (keep | keep).signature == keep.signature
    assert (keep | stage("end", {"x": F[B, 3]}, {})).signature.inputs == {"x": spec_of(F[B, 3])}
    source = stage("source", {}, {"y": Tensor[Float64, Shape[2]]})
    assert "float32" in message(lambda: source | keep | stage("end", {"x": F[N]}, {}))
    assert "Floating" in message(lambda: stage("ints", {}, {"y": Tensor[Int32]}) | keep)


def test_types_pass_through_rename_enrich_and_recall():
    memory, source = Memory(), stage("source", {}, {"y": F[B, 3]})
    dense = stage("dense", {"x": F[B, K], "w": F[K, N]}, {"z": F[B, N]})
    head = source | memory | rename(y="x")
    good = head | enrich(w=np.zeros((3, 5), "f4")) | dense | recall(memory, "y")
    assert good.signature.outputs == {"z": spec_of(F[B, 5]), "y": spec_of(F[B, 3])}
    assert "K is 3 (axis 1 of y from stage 'source')" in message(
        lambda: head | enrich(w=np.zeros((4, 5), "f4")) | dense
    )
    assert "enrich(w)" in message(lambda: head | enrich(w=[[1.0], [2.0]]) | dense)
    assert "'source'" in message(lambda: good | stage("end", {"y": F[B, 4], "z": F[B, 5]}, {}))


def test_a_recalled_tensor_of_unknown_size_is_still_one_tensor():
    memory = Memory()
    start = stage("source", {}, {"y": F[Dynamic]}) | memory | stage("three", {"y": F[3]}, {}) | recall(memory, "y")
    assert "must be 4" in message(lambda: start | stage("four", {"y": F[4]}, {}))


def test_leading_adapters_make_inputs_of_what_later_stages_need():
    memory, dense = Memory(), stage("dense", {"x": F[B, K], "w": F[K, N]}, {"z": F[B, N]})
    pipeline = memory | rename(image="x") | enrich(w=np.zeros((3, 5), "f4")) | dense | recall(memory, "mask")
    assert pipeline.signature.inputs == {"image": spec_of(F[B, 3]), "mask": TensorSpec(None, None)}
    assert list((rename(a="b") | stage("one", {"x": F[3]}, {})).signature.inputs) == ["a"]
    assert "needs 'x'" in message(lambda: rename(x="other") | dense)


def test_a_plain_function_hides_what_follows_it_but_not_what_is_known():
    memory, source = Memory(), stage("source", {"x": F[3]}, {"y": F[3]})
    four = stage("four", {"anything": F[4]}, {"z": F[4]})
    assert (source | dict | four).signature == Signature({"x": F[3]}, {"z": F[4]})
    assert (source | (lambda entries: entries)).signature.outputs is None
    assert "must be 4" in message(lambda: source | memory | dict | recall(memory, "y") | stage("end", {"y": F[4]}, {}))


def test_a_tensor_function_needs_a_graph_runner():
    def relu(x: F[N]) -> F[N]: ...

    for function in (relu, lambda a, b: a):
        assert "wrap it in a GraphRunner" in message(lambda function=function: Memory() | function)


def test_composing_changes_neither_side():
    start = stage("a", {"x": F[N]}, {"y": F[N]}) | stage("b", {"x": F[N]}, {"y": F[N]})
    before = start.signature
    for size in (3, 4):
        assert (start | stage("c", {"x": F[size]}, {})).signature.inputs["x"] == spec_of(F[size])
    assert start.signature == before


def test_a_pipeline_prints_as_a_chain():
    memory = Memory()
    pipeline = stage("scale", {"x": F[B, 3]}, {"y": F[B, 3]}) | memory | dict | recall(memory, "y") | rename(y="z")
    assert str(pipeline).splitlines() == [
        "  scale(x: float32[B, 3]) -> y: float32[B, 3]",
        "| memory",
        "| dict(...) -> ...",
        "| recall(memory, y)",
        "| rename(y -> z)",
    ]
    assert "\x1b" not in str(Pipeline(rename({"a\x1b[2J": "b"})))


def test_a_long_chain_that_doubles_a_formula_stays_small():
    double = stage("double", {"x": F[N]}, {"y": F[Add[N, N]]})
    assert len(repr(Pipeline(*[double] * 50).signature)) < 1000
    assert Pipeline(stage("one", {}, {"y": F[1]}), *[double] * 50).signature.outputs["y"].shape.as_list() == [2**50]


AXES = st.sampled_from([1, 2, 3, Dynamic, N, M, Add[N, 1], Mul[M, 2], Add[N, M], Broadcast[N], Literal[1, 2]])
SHAPES = st.builds(
    lambda axes, star: F[(*axes[:star], *Shape[*Lead].__args__, *axes[star:])] if star < 2 else F[tuple(axes)],
    st.lists(AXES, max_size=2),
    st.integers(0, 4),
)


def fits(arrays, annotations):
    try:
        check(tuple(arrays), tuple[*annotations])
    except MismatchError:
        return False
    return True


@settings(max_examples=60)
@given(
    st.lists(st.lists(st.integers(1, 3), max_size=2), min_size=2, max_size=2),
    st.lists(SHAPES, min_size=12, max_size=12),
)
def test_composition_never_refuses_what_some_tensors_fit_and_the_signature_admits_them(shapes, candidates):
    arrays = [np.zeros(shape, "f4") for shape in shapes]
    fitting = [[one for one in candidates if fits([array], [one])] for array in arrays]
    pairs = [pair for pair in zip(fitting[0], reversed(fitting[1]), strict=False) if fits(arrays, pair)]
    stages = [stage("same", {"a": a, "b": b}, {"a": a, "b": b}) for a, b in pairs] or [Memory()]
    for name, spec in Pipeline(*stages).signature.inputs.items():
        assert spec.is_compatible_with(arrays["ab".index(name)])
