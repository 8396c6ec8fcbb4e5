"""The lattice laws of shapes and specs, and their agreement with the checker."""

import itertools
import pickle
from typing import Literal as L

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tftypes import (
    Add,
    Broadcast,
    BroadcastsTo,
    Dimension,
    Float32,
    Float64,
    Floating,
    Int32,
    Integer,
    MismatchError,
    Number,
    OptionalSpec,
    Shape,
    TensorShape,
    TensorSpec,
    spec_of,
)
from tftypes._checking.general.clash import root
from tftypes._checking.general.matcher import Matcher
from tftypes._specs.spec_forms import form_from_spec, spec_from_form
from tftypes.axes import K, Lead, N


class Two(Dimension):
    value = 2


PLAIN = [None, None, 1, 2, N, K, Two, Add[N, L[1]]]
CHOICES = [L[1, 2], L[2, 3], Broadcast[N], Broadcast[L[2]]]
SMALL_ARRAYS = [np.zeros(sizes, "f4") for rank in range(4) for sizes in itertools.product((1, 2, 3), repeat=rank)]


def closed(axes):
    return st.lists(st.sampled_from(axes), min_size=1, max_size=2)


def open_ended(axes):
    ends = st.lists(st.sampled_from(axes), max_size=1)
    return st.tuples(ends, ends).map(lambda pair: [*pair[0], ..., *pair[1]])


def annotation(axes):
    return Shape[tuple(axes)]


# Without choices and unions the shapes form a lattice; with them, supertypes are sound but need not be the least.
lattice = st.one_of(closed(PLAIN), closed(PLAIN), st.none()).map(TensorShape)
any_shapes = st.one_of(
    closed(PLAIN + CHOICES),
    open_ended(PLAIN + CHOICES),
    st.sampled_from([None, (), Shape[*Lead, N]]),
    st.tuples(closed(PLAIN), closed(PLAIN)).map(lambda pair: annotation(pair[0]) | annotation(pair[1])),
    st.one_of(closed(PLAIN), open_ended(PLAIN)).map(lambda axes: BroadcastsTo[annotation(axes)]),
).map(TensorShape)
dtypes = st.sampled_from([Float32, Float32, Float64, Int32, Floating, Integer, Number, Float32 | Int32, None])
specs = st.builds(TensorSpec, any_shapes, dtypes)
nested = st.tuples(specs, specs).map(lambda pair: OptionalSpec({"a": pair[0], "b": [pair[1]]}))


def same_kind(count):
    return st.one_of(*[st.tuples(*[kind] * count) for kind in (any_shapes, specs, nested)])


def merge(a, b):
    try:
        return None if a is None or b is None else a.merge_with(b)
    except MismatchError:
        return None


def join(a, *others):
    return a.most_specific_common_supertype(others)


def equivalent(a, b):
    return a is b is None or (a.is_subtype_of(b) and b.is_subtype_of(a))


def fits(spec, array):
    return Matcher().match(form_from_spec(spec), array, root("x")) is None


@settings(max_examples=200)
@given(same_kind(2))
def test_merges_are_lower_bounds_and_supertypes_are_upper_bounds(pair):
    a, b = pair
    merged, common = merge(a, b), join(a, b)
    assert a.is_subtype_of(a)
    assert merge(a, a) == join(a, a) == a
    assert a.is_compatible_with(b) == b.is_compatible_with(a) == (merged is not None)
    assert equivalent(merged, merge(b, a))
    assert equivalent(common, join(b, a))
    if merged is not None:
        assert merged.is_subtype_of(a)
        assert merged.is_subtype_of(b)
    if common is not None:
        assert a.is_subtype_of(common)
        assert b.is_subtype_of(common)
    if a.is_subtype_of(b):
        assert equivalent(merged, a)
        assert equivalent(common, b)


@settings(max_examples=200)
@given(same_kind(3))
def test_subtyping_is_transitive_and_merging_associative(triple):
    a, b, c = triple
    lowest = merge(merge(a, b), c)
    assert equivalent(lowest, merge(a, merge(b, c)))
    if lowest is not None:
        assert lowest.is_subtype_of(a)
    if a.is_subtype_of(b) and b.is_subtype_of(c):
        assert a.is_subtype_of(c)
    if a.is_subtype_of(b) and a.is_subtype_of(c):
        assert a.is_subtype_of(merge(b, c))


@settings(max_examples=200)
@given(lattice, lattice, lattice)
def test_shapes_form_a_lattice(a, b, c):
    assert join(join(a, b), c) == join(a, join(b, c)) == join(a, b, c)
    assert merge(a, b) == merge(b, a)
    assert merge(a, join(a, b)) == a
    if a.is_compatible_with(b):
        assert join(a, merge(a, b)) == a
    if a.is_subtype_of(c) and b.is_subtype_of(c):
        assert join(a, b).is_subtype_of(c)
    assert (a.is_subtype_of(b) and b.is_subtype_of(a)) == (a == b)


@settings(max_examples=50)
@given(any_shapes, any_shapes)
def test_the_algebra_is_sound_for_what_the_checker_accepts(first, second):
    a, b = TensorSpec(first), TensorSpec(second)
    for array in SMALL_ARRAYS:
        in_a, in_b = fits(a, array), fits(b, array)
        assert a.is_compatible_with(array) or not in_a
        assert in_b or not (in_a and a.is_subtype_of(b))
        assert fits(join(a, b), array) or not (in_a or in_b)
        if a.is_compatible_with(b) and fits(merge(a, b), array):
            assert in_a
            assert in_b


@given(st.one_of(specs, nested))
def test_round_trips(spec):
    copy = pickle.loads(pickle.dumps(spec))
    assert b"tftypes._specs" not in pickle.dumps(spec)
    assert copy == spec == spec_of(spec) == type(spec)(*spec.arguments())
    assert hash(copy) == hash(spec)
    if isinstance(spec, TensorSpec):
        assert spec_from_form(form_from_spec(spec)) == spec
