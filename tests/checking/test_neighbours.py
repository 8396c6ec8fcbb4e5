"""Our annotations under pydantic and beartype."""

import pytest

from tests.checking.helpers import F32, refuses, zeros
from tests.support import need
from tftypes import Tensor, checked
from tftypes.axes import N


def test_pydantic_fields():
    pydantic = need("pydantic")

    class Model(pydantic.BaseModel):
        square: F32[N, N]
        rows: list[F32[3]]
        anything: Tensor | None = None

    square = zeros(2, 2)
    assert Model(square=square, rows=[zeros(3)], anything=square).square is square
    with pytest.raises(pydantic.ValidationError) as caught:
        Model(square=zeros(2, 3), rows=[zeros(3), zeros(4)], anything=[1.0])
    errors = caught.value.errors()
    assert [error["loc"] for error in errors] == [("square",), ("rows", 1), ("anything",)]
    assert "float32[2, 3], but its axis 1 is N" in errors[0]["msg"]


@pytest.mark.filterwarnings("error")
def test_beartype_checks_dtype_and_shape():
    beartype = need("beartype")

    @beartype.beartype
    def function(x: F32[N, 3], rest: list[F32[3]], maybe: F32[()] | None = None, bare: Tensor | None = None): ...

    function(zeros(2, 3), [zeros(3)], zeros(), zeros())
    for wrong in (
        {"x": zeros(2, 4)},
        {"x": zeros(2, 3, dtype="i4")},
        {"rest": [zeros(4)]},
        {"maybe": zeros(1)},
        {"bare": 1},
    ):
        with pytest.raises(beartype.roar.BeartypeCallHintParamViolation):
            function(**{"x": zeros(2, 3), "rest": [], **wrong})


def test_beartype_and_checked_together():
    beartype = need("beartype")

    def function(x: F32[N], y: F32[N], count: int): ...

    for both in (beartype.beartype(checked(function)), checked(beartype.beartype(function))):
        both(zeros(2), zeros(2), 1)
        with refuses("N is 2"):
            both(zeros(2), zeros(3), 1)
        with pytest.raises(beartype.roar.BeartypeCallHintParamViolation):
            both(zeros(2), zeros(2), "one")
