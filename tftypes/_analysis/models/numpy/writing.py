"""All that changes one of numpy's arrays, or lets it be changed out of sight."""

from tftypes._analysis.host import host
from tftypes._analysis.models.numpy.arguments import must_fill, place_of, shape_of, spread
from tftypes._analysis.models.numpy.contracting import matmul_of
from tftypes._analysis.models.numpy.dialect import ANY_RESULT, NUMPY, must_cast, overwrite, viewing
from tftypes._analysis.models.numpy.elementwise import ARITHMETIC, KERNELS, apply, write
from tftypes._analysis.models.numpy.promotion import read_dtype
from tftypes._analysis.models.numpy.selecting import indexed_shape
from tftypes._analysis.models.reading import axes_of
from tftypes._analysis.models.table import ROWS, Names
from tftypes._analysis.rules import dtypes, layout, making
from tftypes._analysis.shapes import UNKNOWN, Clash, Unsure, has_rank, last, locate, ranked
from tftypes._analysis.values import Instance, Tensor, Value
from tftypes._sizes import add, divide, is_fraction, multiply, shape_text, subtract

function, method = NUMPY.function, NUMPY.array_method
tricks = Names("numpy.lib.stride_tricks")


@method("__setitem__")
def assign(self: Tensor, key: Value, value: Value) -> None:
    self.overwrite()
    try:
        target = indexed_shape(NUMPY, self, key)
        # Into objects or records, anything may go.
        if self.dtype is not None or (isinstance(value, Tensor) and value.shape and has_rank(target) and target):
            must_fill(NUMPY.array(value).shape, target)
    except Unsure:
        return


def _add_in_place(name: str, symbol: str) -> None:
    @method(f"__i{name}__")
    def in_place(self: Tensor, other: Value) -> Value:
        if isinstance(other, Tensor) and other.framework not in ("numpy", None):
            return NotImplemented  # The other framework makes a new tensor.
        try:
            if self.kind == ANY_RESULT and len(self.shape) < 2 - has_rank(self.shape):
                return host().operate(symbol, self, other)  # A scalar is replaced, so it may grow.
            if not isinstance(other, Instance):
                write(apply(NUMPY, KERNELS[ARITHMETIC[name]], self, other), self)
        except Unsure:
            pass
        finally:
            self.overwrite()
        return self


for _name, _symbol in zip(ARITHMETIC, ("+", "-", "*", "/", "//", "%", "**", "&", "|", "^", "<<", ">>"), strict=True):
    _add_in_place(_name, _symbol)


@method("__imatmul__")
def multiply_in_place(self: Tensor, other: Value) -> Value:
    self.overwrite()
    if not isinstance(other, Tensor):
        raise Unsure  # A sparse matrix takes over, and gives a product of any shape.
    must_fill(matmul_of(NUMPY, self, other).shape, self.shape)
    return self


@function()
def copyto(dst: Value, src: Value, casting: Value = "same_kind", where: Value = True) -> None:
    overwrite(dst)
    if isinstance(dst, Tensor) and isinstance(src, Tensor):
        must_fill(src.shape, dst.shape)
        if casting == "same_kind":
            must_cast(src.dtype, dst)


@function("put place putmask fill_diagonal put_along_axis")
@method("put fill partition setfield __setstate__")
def change(*arguments: Value, **keywords: Value) -> None:
    overwrite(*arguments[:1] or keywords.values())


@method("sort")
def sort(self: Tensor, axis: Value = -1, kind: Value = None, order: Value = None, *, stable: Value = None) -> None:
    self.overwrite()
    if has_rank(self.shape) and isinstance(axis, int):
        place_of(self, axis)


@method()
def byteswap(self: Tensor, inplace: Value = False) -> Value:
    self.overwrite()
    return self.like(self.shape)


@method()
def resize(self: Tensor, *new_shape: Value, refcheck: Value = True) -> None:
    if new_shape:
        self.overwrite()
        self.become(making.create(shape_of(spread(new_shape))), self.dtype)


def _set_shape(self: Tensor, shape: Value) -> None:
    self.become(layout.reshape(self.shape, shape_of(shape)), self.dtype)


def _set_dtype(self: Tensor, dtype: Value) -> None:
    self.overwrite()
    self.become(UNKNOWN, None)


def _set_elements(self: Tensor, value: Value) -> None:
    self.overwrite()


for _name, _setter in {"shape": _set_shape, "dtype": _set_dtype, "real": _set_elements, "imag": _set_elements}.items():
    method.attribute(_name, _setter)(ROWS[f"numpy.ndarray.{_name}"].fget.function)


@method.attribute("flat data ctypes base __array_interface__", _set_elements)
def memory(self: Tensor) -> Value:
    self.overwrite()
    return host().unknown("the memory of an array")


@method.attribute("strides", _set_elements)
def strides(self: Tensor) -> Value:
    if not has_rank(self.shape):
        return host().unknown("the strides of an array")
    return tuple(host().unknown("the strides of an array", "", "int") for _ in self.shape)


@method.attribute("flags")
def flags(self: Tensor) -> Value:
    return host().unknown("the flags of an array")


@method("setflags tofile dump")
def ignored(self: Tensor, *arguments: Value, **keywords: Value) -> None:
    pass


@method("tobytes dumps")
def as_bytes(self: Tensor, order: Value = None) -> Value:
    return host().unknown("the bytes of an array")


@method("__array__")
def as_array(self: Tensor, dtype: Value = None, *, copy: Value = None) -> Value:
    return NUMPY.new(self.shape, NUMPY.asked(dtype, self.dtype), None, self)


@method()
def to_device(self: Tensor, device: Value, *, stream: Value = None) -> Value:
    return self


NUMPY.method.attribute("device")(lambda self: "cpu")


@method()
@viewing
def view(self: Tensor, dtype: Value = None, type: Value = None) -> Value:
    if dtype is None and type is None:
        return NUMPY.view(self, self.shape, self.values)
    if dtype is ROWS["numpy.ndarray"] and type is None:
        return NUMPY.new(self.shape, self.dtype, self.values, self)
    wanted = None if type is not None else read_dtype(dtype)
    ours, theirs = dtypes.bits(self.dtype), dtypes.bits(wanted)
    if ours is None or theirs is None:
        raise Unsure
    if ours == theirs:
        return NUMPY.new(self.shape, wanted, None, self)
    lead, (length,) = last(self.shape, 1)
    length = divide(multiply(length, ours), theirs) if isinstance(length, int) or ours > theirs else None
    if is_fraction(length):
        raise Unsure
    return NUMPY.new((*lead, length), wanted, None, self)


@tricks()
@viewing
def as_strided(
    x: Value, shape: Value = None, strides: Value = None, subok: Value = False, writeable: Value = True
) -> Value:
    source = NUMPY.array(x)
    return NUMPY.new(source.shape if shape is None else shape_of(shape), source.dtype, None, source)


@tricks()
@viewing
def sliding_window_view(
    x: Value, window_shape: Value, axis: Value = None, *, subok: Value = False, writeable: Value = False
) -> Value:
    source, window = NUMPY.array(x), ranked(shape_of(window_shape))
    sizes, axes = list(ranked(source.shape)), axes_of(axis)
    axes = tuple(range(len(sizes))) if axes is None else axes
    if len(axes) != len(window):
        raise Clash(f"the window {shape_text(window)} needs a size for each of {len(axes)} axes of {source!r}")
    for one, length in zip(axes, window, strict=True):
        place = locate(source.shape, one)
        sizes[place] = rest = add(subtract(sizes[place], length), 1)
        if isinstance(rest, int) and rest < 1:
            raise Clash(f"the window {shape_text(window)} is larger than {source!r}")
    return NUMPY.new((*sizes, *window), source.dtype, None, source)
