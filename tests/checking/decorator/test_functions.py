"""`@checked` on plain functions and methods."""

import contextlib
import functools
import inspect
import linecache
import pickle
import re
import traceback
import typing
from typing import Annotated, Any, Literal, TypeVar, TypeVarTuple

import numpy as np
import pytest

from tests.checking.helpers import F32, refuses, taking, zeros
from tests.support import need, run_python
from tftypes import (
    AnnotationError,
    AnyAxes,
    Dimension,
    DType,
    Dynamic,
    EndsWith,
    Error,
    Float32,
    Float64,
    Floating,
    Int32,
    Integer,
    MismatchError,
    Shape,
    Shape2D,
    Size,
    String,
    Tensor,
    check,
    checked,
    reveal_shape,
)
from tftypes.axes import B, K, Lead, N


class Time(Dimension): ...


class Width(Dimension):
    value = 32


@checked
def dense(x: F32[B, K], w: F32[K, N]) -> F32[B, N]:
    """Multiply."""
    return x @ w


def test_the_message_names_function_argument_value_and_source():
    for _ in range(2):
        assert dense(zeros(2, 3), zeros(3, 4)).shape == (2, 4)
        with pytest.raises(MismatchError) as caught:
            dense(zeros(2, 3), zeros(4, 5))
        assert (
            str(caught.value) == "dense(): argument w is float32[4, 5], but its axis 0 is K, and K is 3 (axis 1 of x)"
        )
    assert isinstance(caught.value, TypeError)
    assert caught.value.__context__ is None


@pytest.mark.parametrize(
    ("annotation", "good", "bad", "message"),
    [
        (Tensor, zeros(), [1.0], "a is a list, but it must be Tensor"),
        (Tensor[Float32], zeros(1, 2), zeros(2, dtype="f8"), "is float64[2], but its dtype must be float32"),
        (Tensor[Float32 | Float64], zeros(dtype="f8"), zeros(dtype="f2"), "must be float32 or float64"),
        (Tensor[Floating], zeros(dtype="f2"), zeros(dtype="i4"), "its dtype must be Floating"),
        (Tensor[Floating | Int32], zeros(dtype="i4"), zeros(dtype="i8"), "must be int32 or Floating"),
        (Tensor[Integer], zeros(dtype="u1"), zeros(dtype=bool), "is bool[]"),
        (Tensor[String], np.array(["a"]), zeros(), "must be string"),
        (F32[()], np.float32(1), zeros(1), "it must have 0 axes: Shape[()]"),
        (F32[Literal[3]], zeros(3), zeros(4), "its axis 0 must be 3"),
        (F32[3], zeros(3), zeros(4), "its axis 0 must be 3"),
        (F32[Literal[2, 3]], zeros(2), zeros(4), "its axis 0 must be 2 or 3"),
        (F32[Width], zeros(32), zeros(4), "its axis 0 is Width, and Width is 32 (Width.value)"),
        (F32[Time, Time], zeros(2, 2), zeros(2, 3), "its axis 1 is Time, and Time is 2 (axis 0 of a)"),
        (F32[Dynamic, Dynamic], zeros(2, 3), zeros(2), "must have 2 axes"),
        (F32[*AnyAxes, 3], zeros(5, 6, 3), zeros(), "must have at least 1 axis: Shape[*AnyAxes, 3]"),
        (Tensor[Any, EndsWith[3]], zeros(3), zeros(3, 4), "its axis -1 must be 3"),
        (Tensor[DType, Shape2D], zeros(3, 4), zeros(3), "must have 2 axes"),
        (F32[N] | None, None, 1.0, "a is a float, but it must be Tensor[Float32, Shape[N]] | None"),
        (F32[N] | float, 1, zeros(), "must have 1 axis"),
        (F32[N] | typing.Callable[[], int], len, zeros(), "must have 1 axis"),
        (typing.Optional[F32[N]], zeros(1), zeros(), "must have 1 axis"),  # noqa: UP045
        (Annotated[F32[N], "a note", []], zeros(1), zeros(), "must have 1 axis"),
        (TypeVar("V", bound=F32[N]), zeros(1), zeros(), "must have 1 axis"),
        (typing.NewType("Row", F32[N]), zeros(1), zeros(), "must have 1 axis"),
        (Shape[N, N], np.array([2, 2]), np.array([2, 3]), "a is [2, 3], but its axis 1 is N"),
        (Shape[N, N], (2, 2), [2, 3], "a is [2, 3], but its axis 1 is N"),
        (Floating, np.dtype("f4"), np.int32, "a is int32, but it must be Floating"),
    ],
)
def test_each_kind_of_annotation(annotation, good, bad, message):
    function = taking(annotation)
    for _ in range(2):  # The second round runs the generated code.
        function(good)
        with refuses(message):
            function(bad)
    assert check(good, annotation) is good
    with pytest.raises(MismatchError, match=r"^check\(\): the value is "):
        check(bad, annotation)


@pytest.mark.parametrize("variable", [TypeVar("D", bound=Floating), TypeVar("D", Float32, Float64)])
def test_a_dtype_variable_is_one_dtype_within_its_limits(variable):
    function = taking(Tensor[variable], Tensor[variable])
    for dtype in ("f4", "f8"):
        function(zeros(dtype=dtype), zeros(dtype=dtype))
    with refuses("b is float64[], but its dtype is D, and D is float32 (from a)"):
        function(zeros(), zeros(dtype="f8"))
    with refuses("its dtype must be"):
        function(zeros(dtype="i4"), zeros(dtype="i4"))


def test_a_variadic_is_the_same_axes_throughout_and_any_axes_is_not():
    function = taking(F32[*Lead, N], F32[*Lead], F32[*AnyAxes])
    function(zeros(3), zeros(), zeros(9, 9))
    function(zeros(5, 6, 3), zeros(5, 6), zeros())
    with refuses("b is float32[5], but its *Lead axes are [5], and *Lead is [5, 6] (from argument a)"):
        function(zeros(5, 6, 3), zeros(5), zeros())


def test_a_variable_for_the_whole_shape():
    S = TypeVar("S")
    function = taking(Tensor[Float32, S], Tensor[Float32, S])
    function(zeros(2, 3), zeros(2, 3))
    with refuses("[2, 3]"):
        function(zeros(2, 3), zeros(3, 2))


def test_the_result_is_checked_with_the_sizes_from_before_the_body():
    @checked
    def flatten(x: F32[N, K], wrong: bool) -> F32[N, K]:
        result = x.copy()
        x.resize((x.size,), refcheck=False)
        return result.T if wrong else result

    for _ in range(2):
        flatten(zeros(2, 3), False)
        with refuses("flatten(): the result is float32[3, 2], but its axis 0 is N, and N is 2 (axis 0 of x)"):
            flatten(zeros(2, 3), True)


def test_every_kind_of_parameter():
    default = zeros(2)

    @checked
    def function(a: F32[N], /, b: F32[N] = default, *rest: F32[N], c: F32[N] | None = None, **more: F32[N]):
        return a, b, rest, c, more

    two = zeros(2)
    for _ in range(2):
        assert function(two)[1] is default
        assert function(two, two, two, c=two, a=two)[2:] == ((two,), two, {"a": two})
        with refuses("argument b is float32[2]"):
            function(zeros(3))
        with refuses("argument rest[1] is float32[3]"):
            function(two, two, two, zeros(3))
        with refuses("argument c is"):
            function(two, c=zeros(3))
        with refuses('argument more["z"] is'):
            function(two, z=zeros(3))
    with pytest.raises(TypeError, match=r"function\(\) missing 1 required positional argument"):
        function()


def test_a_default_of_another_type_is_let_through():
    missing = object()

    @checked
    def function(a: F32[N] = None, b: F32[N] = missing): ...

    for _ in range(2):
        function()
        function(None, zeros(2))
        with refuses("argument b is None"):
            function(b=None)
        with refuses("N is 3"):
            function(zeros(3), zeros(2))


def test_a_negative_default_for_a_size_is_let_through():
    @checked
    def function(x: F32[N], size: Size[N] = -1): ...

    for _ in range(2):
        function(zeros(2))
        with refuses("cannot be negative"):
            function(zeros(2), -2)


def test_operators_may_be_offered_anything_and_decline():
    class Vector:
        @checked
        def __eq__(self, other: F32[2]) -> F32[2]:
            return other if isinstance(other, Tensor) else NotImplemented

    assert Vector() not in [None, 1]
    with refuses("its axis 0 must be 2"):
        _ = Vector() == zeros(3)


def test_parameters_may_have_any_names():
    @checked
    def function(type: F32[N], sizes: F32[N], result: int, args: int, self: int) -> F32[N]:
        return type

    for _ in range(2):
        assert function(zeros(1), zeros(1), 1, 2, 3).shape == (1,)


def test_other_annotations_are_left_alone():
    def plain(a: int, b: "str") -> list[int]: ...

    assert checked(plain) is plain
    taking(int, F32[N])("not an int", zeros(1))


def test_methods_of_every_kind():
    class Model:
        @checked
        def method(self, x: F32[1]): ...

        @checked
        @staticmethod
        def static(x: F32[1]): ...

        @classmethod
        @checked
        def on_class(cls, x: F32[1]): ...

        @checked
        @property
        def weights(self) -> F32[1]:
            return zeros(2)

    for name in ("method", "static", "on_class"):
        getattr(Model(), name)(zeros(1))
        with refuses(f"Model.{name}(): argument x"):
            getattr(Model(), name)(zeros(2))
    with refuses("Model.weights(): the result"):
        _ = Model().weights


def test_the_wrapper_looks_like_the_function():
    assert inspect.signature(dense) == inspect.signature(dense.__wrapped__)
    assert inspect.getfullargspec(dense).args == ["x", "w"]
    assert (dense.__name__, dense.__doc__, dense.__module__) == ("dense", "Multiply.", __name__)
    assert typing.get_type_hints(dense)["w"] == F32[K, N]
    assert pickle.loads(pickle.dumps(dense)) is dense
    assert checked(dense) is dense


def test_generated_code_can_be_read_in_a_traceback():
    with pytest.raises(MismatchError) as caught:
        dense(zeros(1), zeros(1))
    generated = [frame for frame in traceback.extract_tb(caught.tb) if frame.filename.startswith("<tftypes dense")]
    assert generated
    assert all(linecache.getline(frame.filename, frame.lineno) for frame in generated)


@pytest.mark.parametrize("calls", [1, 3])
def test_cloudpickle_of_a_checked_function_still_checks_in_another_process(calls, tmp_path):
    Vector = F32[N]

    @checked
    def dot(x: "Vector", y: "Vector"):
        return x @ y

    for _ in range(calls):
        dot(zeros(2), zeros(2))
    (tmp_path / "dot").write_bytes(need("cloudpickle").dumps(dot))
    script = "import pickle, numpy; dot = pickle.load(open('dot', 'rb')); z = lambda n: numpy.zeros(n, 'f4')\n"
    done = run_python("-c", script + "print(dot(z(2), z(2)), dot(z(2), z(2))); dot(z(2), z(3))", cwd=tmp_path)
    assert done.stdout == "0.0 0.0\n", done.stderr
    assert "tftypes.MismatchError: dot(): argument y is float32[3]" in done.stderr


def test_above_another_decorator():
    def supplying(function):
        return functools.wraps(function)(lambda *args, **kwargs: function(*args, **kwargs, extra=1))

    @checked
    @functools.lru_cache
    def cached(n: int) -> F32[2]:
        return zeros(n)

    @checked
    @supplying
    def injected(x: F32[2], extra: int):
        return extra

    @checked
    @contextlib.contextmanager
    def managed(x: F32[2]) -> typing.Iterator[F32[2]]:
        yield x

    cached(2)
    assert cached.cache_info().misses == 1
    with refuses("the result"):
        cached(n=3)
    with pytest.warns(RuntimeWarning, match="put @checked beneath"):
        assert injected(zeros(2)) == 1
    with managed(zeros(2)) as value:
        assert value.shape == (2,)
    with refuses("argument x"):
        managed(zeros(3))


def test_a_huge_wrong_array_is_described_and_never_printed():
    with pytest.raises(MismatchError) as caught:
        dense(np.broadcast_to(np.float64(1234.5), (10**6, 10**6)), zeros(1, 1))
    assert "float64[1000000, 1000000]" in str(caught.value)
    assert "1234" not in str(caught.value)


def test_an_unpickled_dtype_is_the_same_dtype():
    dense(zeros(2, 3), zeros(3, 4))
    assert dense(pickle.loads(pickle.dumps(zeros(2, 3))), zeros(3, 4, dtype=">f4")).shape == (2, 4)


def test_switched_off_the_decorator_returns_the_function(monkeypatch):
    monkeypatch.setenv("TFTYPES_CHECKS", "off")
    assert checked(dense.__wrapped__) is dense.__wrapped__
    assert checked(input_signature=[])(dense.__wrapped__) is dense.__wrapped__
    assert check("anything", F32[N]) == "anything"
    monkeypatch.setenv("TFTYPES_CHECKS", "of")
    with pytest.raises(Error, match="must be 'on' or 'off', not 'of'"):
        checked(dense.__wrapped__)


def test_no_type_check_is_honoured():
    @typing.no_type_check
    def function(x: F32[1]): ...

    assert checked(function) is function


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        (Tensor[Shape[N], Float32], "Shape[N] is not a dtype"),
        (Tensor[float], "float is not a dtype"),
        (Tensor[Float32, (N, K)], "is not a shape"),
        (Tensor[Float32, [3]], "is not a shape"),
        (F32[-1], "write Dynamic"),
        (F32[2.0], "2.0 is not an axis"),
        (F32[True], "True is not an axis"),
        (F32[str], "str is not an axis"),
        (Tensor[Float32, Shape[Lead]], "Lead needs a star"),
        (Tensor[Float32, Shape[*Lead, *TypeVarTuple("Rest")]], "more than one starred axis"),
        (Tensor[Float32, Shape[N | Literal[1]]], "Broadcast[N] for N or 1"),
        (Dynamic, "belongs in Shape[...]"),
        (tuple[F32[N], *tuple[int, ...]], "has a starred part"),
    ],
)
def test_an_annotation_that_cannot_be_understood_is_refused_at_once(annotation, message):
    with pytest.raises(AnnotationError, match=r"^f\(\): in the annotation of a, .*" + re.escape(message)):
        taking(annotation)


def test_check_refuses_an_annotation_with_nothing_to_check():
    with pytest.raises(AnnotationError, match="int holds none of tftypes' types"):
        check(1, int)


def test_checked_refuses_what_is_not_a_function():
    with pytest.raises(AnnotationError, match="needs a function or a class, not int"):
        checked(3)


def test_reveal_shape_prints_and_returns(capsys):
    value = zeros(2, 3)
    assert reveal_shape(value) is value
    assert capsys.readouterr().err == "Runtime shape is float32[2, 3]\n"
