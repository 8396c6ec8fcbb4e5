"""What an array says about itself, and turning it into Python's values."""

from functools import partial
from math import prod

from tftypes._analysis.host import host
from tftypes._analysis.models.numpy.arguments import element, place_of
from tftypes._analysis.models.numpy.dialect import ANY_RESULT, Dialect
from tftypes._analysis.models.numpy.selecting import item_at
from tftypes._analysis.models.reading import as_number, only_value
from tftypes._analysis.rules import dtypes, elements
from tftypes._analysis.shapes import Clash, Run, Unsure, element_count, has_rank, ranked, size_at
from tftypes._analysis.values import Gap, List, Measured, Tensor, Unknown, Value, dtype_object, shape_value, size_value
from tftypes._sizes import Expr, multiply

# The most rows of an array with unknown elements that are gone through one by one.
MAX_ROWS = 32


def add_attributes(d: Dialect) -> None:
    def described(a: Value) -> Tensor:
        x = d.array(a)
        if x is not a and isinstance(a, (Tensor, Unknown)):
            x.cause = a.cause
        return x

    @d.function()
    @d.method.attribute("shape")
    def shape(a: Value) -> Value:
        return shape_value(described(a))

    @d.function()
    @d.method.attribute("ndim")
    def ndim(a: Value) -> Value:
        x = described(a)
        return Measured(len(x.shape)) if has_rank(x.shape) else size_value(None, x.cause)

    @d.function()
    @d.method.attribute("size")
    def size(a: Value, axis: Value = None) -> Value:
        x = described(a)
        return size_value(element_count(x.shape) if axis is None else size_at(x.shape, place_of(x, axis)), x.cause)

    @d.method.attribute("dtype")
    def dtype(self: Tensor) -> Value:
        if self.dtype is None:
            return host().unknown("a dtype that is not known")
        return dtype_object(self.dtype, "numpy")

    @d.method.attribute("itemsize")
    def itemsize(self: Tensor) -> Value:
        bits = dtypes.bits(self.dtype)
        return size_value(None, self.cause) if bits is None else bits // 8

    @d.method.attribute("nbytes")
    def nbytes(self: Tensor) -> Value:
        bits = dtypes.bits(self.dtype)
        return size_value(multiply(element_count(self.shape), bits and bits // 8), self.cause)

    @d.method()
    def item(self: Tensor, *args: Value) -> Value:
        value = None if args else only_value(self, "item()")
        return element(self) if value is None else value

    @d.method("__bool__")
    def truth(self: Tensor) -> Value:
        value = only_value(self, "a test of truth, without any() or all(),")
        return element(self, "bool") if value is None or isinstance(value, Expr) else bool(value)

    @d.method("__int__")
    def to_int(self: Tensor) -> Value:
        return as_number(self, "int", partial(element, self))

    @d.method("__index__")
    def to_index(self: Tensor) -> Value:
        # `operator.index` in a `try` is how code asks whether something is an integer.
        if dtypes.kind(self.dtype) not in ("int", None) or any(type(axis) is not Run for axis in self.shape):
            host().throw(TypeError, "only integer scalar arrays can be converted to a scalar index")
        if self.dtype is None or self.shape:
            raise Unsure
        return to_int(self)

    d.method.set("__float__", lambda self: as_number(self, "float", partial(element, self)))

    @d.method()
    def tolist(self: Tensor) -> Value:
        sizes, values = ranked(self.shape), self.values
        small = elements.small(sizes)
        if values is not None and small is not None:
            return elements.nested(values, small)

        def level(depth: int) -> Value:
            if depth == len(sizes):
                return element(self)
            length = sizes[depth]
            if isinstance(length, int) and length <= MAX_ROWS and small is not None and prod(small) <= 2 * MAX_ROWS:
                return List(level(depth + 1) for _ in range(length))
            return List([Gap(level(depth + 1), length)])

        return level(0)

    def first_size(x: Tensor, purpose: str) -> Value:
        if not x.shape:
            if x.kind == ANY_RESULT:
                raise Unsure
            raise Clash(f"{purpose} needs an axis, but {{input}} is {x!r}")
        return None if type(x.shape[0]) is Run else x.shape[0]

    @d.array_method("__len__")
    def length(self: Tensor) -> Value:
        return size_value(first_size(self, "len()"), self.cause)

    @d.array_method("__iter__")
    def rows(self: Tensor) -> Value:
        number = first_size(self, "a loop")
        try:
            if isinstance(number, int) and (number <= MAX_ROWS or self.values is not None):
                made = [item_at(d, self, index) for index in range(number)]
            else:
                made = [item_at(d, self, Unknown(kind="int"))]
        except Unsure:
            return [Gap(host().unknown("an element of an array whose dtype is not known"), number)]
        for row in made:
            row.cause, row.origin = self.cause, self.origin
        return made if len(made) == number else [Gap(made[0], number)]

    @d.array_method("__contains__")
    def contains(self: Tensor, value: Value) -> Value:
        values = elements.numbers(self)
        if values is not None and isinstance(value, int) and dtypes.kind(self.dtype) == "int":
            return value in values
        return element(self, "bool")
