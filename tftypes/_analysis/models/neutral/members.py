"""The rows of `tftypes.Tensor`."""

from tftypes._analysis.models.neutral.operands import inexact
from tftypes._analysis.models.neutral.operators import method
from tftypes._analysis.models.reading import axes, flag, integer, spread_sizes
from tftypes._analysis.models.table import Names
from tftypes._analysis.rules import layout, making
from tftypes._analysis.shapes import Shape
from tftypes._analysis.values import DTypeObject, Tensor, Value

Names("tftypes").declare("dtype")

method.attribute("T")(lambda self: self.like(layout.transpose(self.shape)))
method.attribute("mT")(lambda self: self.like(layout.matrix_transpose(self.shape)))


@method()
def reshape(self: Tensor, *shape: Value) -> Tensor:
    return self.like(layout.reshape(self.shape, spread_sizes(shape)))


@method()
def swapaxes(self: Tensor, first: Value, second: Value, /) -> Tensor:
    return self.like(layout.swap(self.shape, integer(first), integer(second)))


@method("flatten ravel")
def ravel(self: Tensor) -> Tensor:
    return self.like(layout.ravel(self.shape))


@method("sum prod mean")
def average(self: Tensor, axis: Value = None, **options: Value) -> Tensor:
    return Tensor(_reduced(self, axis, **options), inexact(self))


@method("any all argmax argmin")
def search(self: Tensor, axis: Value = None, **options: Value) -> Tensor:
    return Tensor(_reduced(self, axis, **options))


@method()
def astype(self: Tensor, dtype: Value, *, copy: Value = True) -> Tensor:
    return Tensor(self.shape, dtype.dtype if isinstance(dtype, DTypeObject) else None)


def _reduced(x: Tensor, axis: Value, *, dim: Value = None, keepdims: Value = False, keepdim: Value = False) -> Shape:
    return making.reduce(x.shape, axes(dim if axis is None else axis), flag(keepdims) or flag(keepdim))
