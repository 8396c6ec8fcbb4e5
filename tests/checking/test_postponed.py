"""Annotations that are strings, as every one in this file is."""

from __future__ import annotations

import gc
import warnings
import weakref
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, NotRequired, TypedDict, TypeVar, Union

import pytest

from tests.checking.helpers import F32, refuses, zeros
from tftypes import AnnotationError, Float32, Shape, Tensor, checked
from tftypes.axes import Lead, N

if TYPE_CHECKING:
    from decimal import Decimal

    from tftypes.axes import Z


@checked
def early(x: DefinedLater, y: F32[N]): ...


DefinedLater = F32[N]
Tree = Union[F32[N], list["Tree"]]  # noqa: UP007
Json = Union[int, list["Json"]]  # noqa: UP007


def test_a_name_defined_after_the_function():
    early(zeros(2), zeros(2))
    with refuses("N is 2"):
        early(zeros(2), zeros(3))


def test_local_aliases_and_variables_also_after_their_function_has_returned():
    def make():
        M = TypeVar("M")
        Vector = Tensor[Float32, Shape[M]]

        @checked
        def dot(x: Vector, y: Vector, z: Late): ...

        Late = F32[*Lead, M]
        return dot

    dot = make()
    dot(zeros(2), zeros(2), zeros(5, 2))
    with refuses("argument z is float32[5, 3]"):
        dot(zeros(2), zeros(2), zeros(5, 3))


def test_other_locals_are_not_kept_alive():
    def make():
        Vector, big = F32[N], zeros(100)

        @checked
        def function(x: Vector): ...

        return function, weakref.ref(big)

    function, reference = make()
    gc.collect()
    assert reference() is None
    function(zeros(1))


def test_local_classes_with_local_aliases():
    Vector = F32[N]

    class Options(TypedDict):
        scale: NotRequired[Vector]

    @checked
    @dataclass
    class Pair(Generic[N]):
        x: Vector
        y: Vector

        def add(self, other: Pair[N], options: Options) -> Pair[N]:
            return self

    pair = Pair(zeros(2), zeros(2))
    pair.add(pair, {})
    with refuses("Pair(): argument y"):
        Pair(zeros(2), zeros(3))
    with refuses("argument other.x is float32[3], but its axis 0 is N, and N is 2 (axis 0 of self.x)"):
        pair.add(Pair(zeros(3), zeros(3)), {})


def test_an_import_under_type_checking_warns_once_and_the_rest_is_checked():
    @checked
    def function(price: Decimal, x: F32[2], either: F32[2] | Decimal = 1): ...

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(1, zeros(2))
        function(1, zeros(2))
    assert [str(warning.message) for warning in caught] == [
        "function(): Decimal in its annotations is not defined at run time, so that part is not checked"
    ]
    assert caught[0].filename == __file__
    with refuses("argument x"):
        function(1, zeros(3))


def test_an_undefined_name_inside_our_types_is_an_error_at_every_call():
    @checked
    def function(x: F32[Z]): ...

    for _ in range(2):
        with pytest.raises(AnnotationError, match="in the annotation of x, the name 'Z' is not defined"):
            function(zeros(1))


def test_a_shape_written_as_for_jaxtyping_is_an_error():
    def function(x): ...

    function.__annotations__["x"] = Tensor[Float32, "batch channels"]
    with pytest.raises(AnnotationError, match="'batch channels'"):
        checked(function)(zeros(1, 1))


def test_recursive_aliases():
    @checked
    def function(tree: Tree, other: Json): ...

    function([zeros(2), [[zeros(2)]]], "left alone")
    with refuses("tree[1][0][0] is float32[3]"):
        function([zeros(2), [[zeros(3)]]], 1)
