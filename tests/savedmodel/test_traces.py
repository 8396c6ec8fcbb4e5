"""A restored function chooses the trace that TensorFlow runs."""

import collections

import numpy as np
import pytest

from tests.savedmodel.models import path_of
from tftypes import MismatchError, savedmodel, spec_of

Point = collections.namedtuple("Point", "x y")

CALLS = {
    "functions": """
        double(1.5); double([1, 2]); double(3); double("a"); double(f64(2, 3)); double(f64(2)); double(True)
        double(tf.Variable(1.0)); double(tf.zeros([2], tf.int64)); double(); double(1.0, 2.0); double(y=1.0)
        options(row); options(row, False, None, axis=-1); options(row, True); options(row, scale=3.0)
        options(row, mask=row, training=True, mode="max"); options(row, True, row); options(f32(3))
        variadic(row, row, extra=row); variadic(row, extra=row); variadic(row, row, other=row)
        nested(Point(row, long), {"a/b": row, "list": [row, None]}); nested(Point(row, long), {"a/b": row})
        nested(Point(row, row), {"a/b": row, "list": [row, None]})
        array_defaults(row); array_defaults(row, n=row); never_traced(row); no_arguments(); jit_on(f64(2))
        jit_on([1, 2]); bounded([0, 99]); bare(row); bare(a=row); bare(row, 1.0); __call__(f32(1, 3))
        signatures["pair"](long); signatures["pair"](x=long); signatures["pair"](y=long)
        signatures["odd names/v1"](Input_1=row, scope_2nd=row); signatures["odd names/v1"](row, row)
        signatures["odd names/v1"](**{"Input-1": row, "scope/2nd": row})
    """,
    "composites": """
        ragged(tf.ragged.constant([[1], []])); ragged(tf.ragged.constant([[1.0], []])); sparse(row)
        sparse(tf.sparse.from_dense(f32(2, 3))); optional(tf.experimental.Optional.from_value(row))
        variable(tf.Variable(row)); variable(row); dataset(tf.data.Dataset.from_tensors(row))
        slices(tf.IndexedSlices(f32(1, 2), tf.constant([0], tf.int64)))
    """,
}


@pytest.mark.parametrize("name", CALLS)
def test_the_same_calls_are_accepted_and_give_what_the_trace_says(name, tf):
    ours, theirs = savedmodel.read(path_of(name)).restore(), tf.saved_model.load(path_of(name))
    names = {"tf": tf, "Point": Point, "row": tf.ones(2), "long": tf.constant(1, tf.int64)}
    names |= {"f32": lambda *shape: tf.ones(shape), "f64": lambda *shape: np.ones(shape)}
    verdicts = {}
    for call in (call.strip() for line in CALLS[name].strip().splitlines() for call in line.split(";")):
        function, _, arguments = call.partition("(")
        try:
            trace = eval(f"{function}.select({arguments}", names, vars(ours))
        except MismatchError:
            trace = None
        try:
            result = eval(call, names, vars(theirs))
        except (TypeError, ValueError, AssertionError, AttributeError, tf.errors.InvalidArgumentError):
            verdicts[call] = trace is None
        else:
            verdicts[call] = trace is not None and (
                not tf.is_tensor(result) or trace.outputs.is_compatible_with(spec_of(result))
            )
    assert [call for call, agrees in verdicts.items() if not agrees] == []


def test_what_tensorflow_runs_unchecked_does_not_count_as_fitting(tf):
    with pytest.raises(MismatchError):
        savedmodel.read(path_of("functions")).restore().bare.select(tf.ones(3))
    with pytest.raises(MismatchError):
        savedmodel.read(path_of("composites")).restore().dataset.select(tf.data.Dataset.range(2))


def test_the_first_of_overlapping_traces_is_taken():
    function = savedmodel.read(path_of("functions")).restore().overlapping
    chosen = [function.select(np.zeros(shape, np.float32)) for shape in (3, 4, (3, 1))]
    assert [function.traces.index(trace) for trace in chosen] == [0, 1, 2]


def test_a_misfit_says_why_for_each_trace():
    with pytest.raises(MismatchError) as raised:
        savedmodel.read(path_of("functions")).restore().options(np.zeros(2, np.float32), training=True)
    lines = str(raised.value).splitlines()
    assert lines[0] == "no trace of root.options fits these arguments:"
    assert [line.strip() for line in lines[2::2]] == ["training is True, not False", "it needs the argument 'mask'"]
