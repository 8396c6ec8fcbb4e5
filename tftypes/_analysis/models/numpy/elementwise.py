"""Universal functions, the operators that stand for them, and other functions of each element."""

from functools import reduce
from itertools import accumulate

from tftypes._analysis.host import host
from tftypes._analysis.models.numpy import kernels
from tftypes._analysis.models.numpy.arguments import number, place_of
from tftypes._analysis.models.numpy.dialect import NUMPY, Dialect, is_scalar, must_cast, overwrite, viewing, with_out
from tftypes._analysis.models.numpy.kernels import Kernel
from tftypes._analysis.models.numpy.reductions import reduced
from tftypes._analysis.models.numpy.tracing import inherit_trace
from tftypes._analysis.models.reading import axes_of, sequence
from tftypes._analysis.rules import dtypes, elements, suspicions
from tftypes._analysis.shapes import Shape, Unsure, broadcast, must_broadcast_to, replaced, same_shape, tidy, with_rank
from tftypes._analysis.values import MISSING, DType, Instance, Tensor, Unknown, Value, has_gap
from tftypes._sizes import shape_text

# The name of each operator's methods, and of its function.
ARITHMETIC = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "power",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "lshift": "left_shift",
    "rshift": "right_shift",
}
_COMPARISONS = {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}
_UNARY = {"neg": "negative", "pos": "positive", "abs": "absolute", "invert": "invert"}
KERNELS = {kernel.name: kernel for _, kernel in kernels.kernels()}


def broadcast_all(*arrays: Tensor) -> Shape:
    return reduce(broadcast, [x.shape for x in arrays], ())


def apply(d: Dialect, kernel: Kernel, *given: Value) -> Tensor:
    operands = tuple(value if dtypes.scalar_kind(value) else d.array(value) for value in given)
    shape = broadcast_all(*[operand for operand in operands if isinstance(operand, Tensor)])
    dtype = kernels.result_dtype(d, kernel, operands)
    if kernel.name == "subtract":
        suspicions.difference(*operands)
    elif kernel.name in ("equal", "not_equal"):
        suspicions.equality(*operands)
    values = kernels.result_values(d, kernel, operands, shape, d.stored(dtype))
    return inherit_trace(suspicions.inherit(d.result(shape, dtype, values), *operands), *operands)


def write(made: Tensor, target: Value, *, casts: bool = False) -> Tensor:
    """Put an elementwise result into an array."""
    if not isinstance(target, Tensor):
        raise Unsure
    must_broadcast_to(made.shape, target.shape, lambda: f"cannot write {shape_text(made.shape)} into {target!r}")
    if not casts:
        must_cast(made.dtype, target)
    return target


@NUMPY.function("ufunc")
class Ufunc(Instance):
    __slots__ = ("_dialect_", "_kernel_")
    _dialect_: Dialect
    _kernel_: Kernel
    identity = nargs = ntypes = types = signature = resolve_dtypes = Unknown(harmless=True)

    def __init__(self, *arguments: Value) -> None:
        raise Unsure

    def __call__(
        self, *arguments: Value, out: Value = None, where: Value = True, dtype: Value = None, **options: Value
    ) -> Value:
        d, kernel = self._dialect_, self._kernel_
        overwrite(out, *arguments[kernel.inputs :])
        if has_gap(arguments) or not 0 <= len(arguments) - kernel.inputs <= 1 or options.keys() - {"casting", "order"}:
            raise Unsure
        out = arguments[-1] if len(arguments) > kernel.inputs else out[0] if type(out) is tuple and out else out
        operands = arguments[: kernel.inputs]
        if dtype is None and where is True:
            made = apply(d, kernel, *operands)
        else:
            shape = broadcast_all(*d.arrays(*operands, where))
            made = d.result(shape, kernels.result_dtype(d, kernel, operands) if dtype is None else d.asked(dtype, None))
        return made if out is None else write(made, out, casts="casting" in options)

    def outer(self, A: Value, B: Value, /, out: Value = None, dtype: Value = None) -> Value:
        d = self._dialect_
        overwrite(out)
        a, b = d.arrays(A, B)
        natural = kernels.result_dtype(d, self._kernel_, (a, b))
        return d.result(tidy((*a.shape, *b.shape)), d.asked(dtype, natural)) if out is None else out

    def reduce(
        self,
        array: Value,
        axis: Value = 0,
        dtype: Value = None,
        out: Value = None,
        keepdims: Value = False,
        initial: Value = MISSING,
        where: Value = True,
    ) -> Value:
        d = self._dialect_
        overwrite(out)
        x = d.array(array)
        shape, wanted = reduced(x, axis, keepdims), d.asked(dtype, _folded_dtype(self, x))
        compute, values = self._kernel_.compute, None
        if compute and initial is MISSING and where is True and _is_exact(x, wanted):
            values = elements.reduce(x, axes_of(axis), lambda line: reduce(compute, line))
        return d.result(shape, wanted, values) if out is None else out

    def accumulate(self, array: Value, axis: Value = 0, dtype: Value = None, out: Value = None) -> Value:
        d = self._dialect_
        overwrite(out)
        x = d.array(array)
        place, wanted = place_of(x, axis), d.asked(dtype, _folded_dtype(self, x))
        compute, values = self._kernel_.compute, None
        if compute and _is_exact(x, wanted):
            values = elements.along(x, place, lambda line: accumulate(line, compute))
        return d.result(x.shape, wanted, values) if out is None else out

    def reduceat(self, array: Value, indices: Value, axis: Value = 0, dtype: Value = None, out: Value = None) -> Value:
        d = self._dialect_
        overwrite(out)
        x = d.array(array)
        shape = replaced(x.shape, place_of(x, axis), *with_rank(d.array(indices).shape, 1, "the indices"))
        return d.result(shape, d.asked(dtype, _folded_dtype(self, x))) if out is None else out

    def at(self, a: Value, indices: Value, b: Value = None, /) -> Value:
        overwrite(a)
        if not self._dialect_.has_scalars:
            raise Unsure


def _folded_dtype(ufunc: Ufunc, x: Tensor) -> DType:
    d, kernel = ufunc._dialect_, ufunc._kernel_
    return d.summed(x.dtype) if kernel.name in ("add", "multiply") else kernels.result_dtype(d, kernel, (x, x))


def _is_exact(x: Tensor, dtype: DType) -> bool:
    return x.dtype == dtype == "int64" and elements.numbers(x) is not None


def _ufunc(d: Dialect, kernel: Kernel) -> Ufunc:
    made: Ufunc = Instance.__new__(Ufunc)
    made.__dict__.update(__name__=kernel.name, nin=kernel.inputs, nout=1)
    made._dialect_, made._kernel_, made._stamp_ = d, kernel, 0
    return made


def is_foreign(d: Dialect, other: Value) -> bool:
    """Whether an operator is left to the other operand. What we cannot see may be a sparse matrix, so is unsure."""
    if isinstance(other, Tensor):
        return other.framework not in (d.framework, "numpy", None)
    if isinstance(other, Unknown) and other.kind not in ("bool", "int", "float") and d.has_scalars:
        raise Unsure
    return isinstance(other, Instance) and d.leaves_operator_to(other)


def add_elementwise(d: Dialect) -> None:
    for names, kernel in kernels.kernels():
        d.function.set(names, _ufunc(d, kernel))
    for name, function in (ARITHMETIC | _COMPARISONS).items():
        _add_operator(d, name, KERNELS[function])
    for name, function in _UNARY.items():
        _add_unary(d, f"__{name}__", KERNELS[function])
    _add_pairs(d)
    _add_choices(d)
    _add_others(d)


def _add_operator(d: Dialect, name: str, kernel: Kernel) -> None:
    def operate(x: Tensor, other: Value, is_reflected: bool) -> Value:
        if is_foreign(d, other):
            return NotImplemented
        if name == "mul" and is_scalar(x) and isinstance(other, (list, tuple, str)):
            times = number(x)
            return host().operate(
                "*", other, host().unknown("a count from an array", "", "int") if times is None else times
            )
        if name in ("eq", "ne") and (other is None or isinstance(other, str)) and x.dtype and d.has_scalars:
            return name == "ne" if is_scalar(x) else d.result(x.shape, "bool", elements.filled(x.shape, name == "ne"))
        if is_reflected and isinstance(other, complex) and x.kind == "numpy.float64":
            raise Unsure  # It is a float, so Python's own operator takes it.
        return apply(d, kernel, other, x) if is_reflected else apply(d, kernel, x, other)

    d.method.set(f"__{name}__", lambda self, other: operate(self, other, False))
    if name in ARITHMETIC:
        d.method.set(f"__r{name}__", lambda self, other: operate(self, other, True))


def _add_unary(d: Dialect, name: str, kernel: Kernel) -> None:
    d.method.set(name, lambda self: apply(d, kernel, self))


def _add_pairs(d: Dialect) -> None:
    """Functions with two results."""

    def pair(x1: Value, x2: Value) -> Value:
        return apply(d, KERNELS["floor_divide"], x1, x2), apply(d, KERNELS["remainder"], x1, x2)

    @d.function("divmod")
    @with_out
    def both_parts(x1: Value, x2: Value, /, *, out: Value = None) -> Value:
        return pair(x1, x2)

    d.method.set("__divmod__", lambda self, other: NotImplemented if is_foreign(d, other) else pair(self, other))
    d.method.set("__rdivmod__", lambda self, other: NotImplemented if is_foreign(d, other) else pair(other, self))

    def add_split(name: str, second: DType) -> None:
        @d.function(name)
        @with_out
        def split(x: Value, /, out: Value = None) -> Value:
            first = apply(d, KERNELS["spacing"], x)
            return first, d.result(first.shape, second or first.dtype)

    add_split("modf", None)
    add_split("frexp", "int32")


def _add_choices(d: Dialect) -> None:
    @d.both()
    @with_out
    def clip(
        a: Value,
        a_min: Value = None,
        a_max: Value = None,
        out: Value = None,
        *,
        min: Value = None,
        max: Value = None,
    ) -> Value:
        x = d.array(a)
        made = d.result(x.shape, x.dtype, x.values)
        bounds = [bound for bound in (a_min, min, a_max, max) if bound is not None]
        for name, bound in (("maximum", a_min), ("maximum", min), ("minimum", a_max), ("minimum", max)):
            made = made if bound is None else apply(d, KERNELS[name], made, bound)
        dtype = d.promote(x, *bounds)
        return made if dtype == made.dtype else d.result(made.shape, dtype)

    @d.function()
    def select(condlist: Value, choicelist: Value, default: Value = 0) -> Tensor:
        choices = [*sequence(choicelist), default]
        return d.new(broadcast_all(*d.arrays(*sequence(condlist), *choices)), d.promote(*choices))

    @d.both()
    @with_out
    def choose(a: Value, choices: Value, out: Value = None, mode: Value = None) -> Value:
        options = sequence(choices)
        if not options:
            raise Unsure
        return d.result(broadcast_all(*d.arrays(a, *options)), d.promote(*options))

    @d.function()
    def isclose(a: Value, b: Value, rtol: Value = 0, atol: Value = 0, equal_nan: Value = False) -> Value:
        return d.result(broadcast_all(*d.arrays(a, b, rtol, atol)), "bool")

    @d.function()
    def allclose(a: Value, b: Value, rtol: Value = 0, atol: Value = 0, equal_nan: Value = False) -> Value:
        broadcast_all(*d.arrays(a, b))
        return host().unknown("a comparison of elements", "", "bool") if d.has_scalars else d.new((), "bool")

    @d.function("array_equal array_equiv")
    def array_equal(a1: Value, a2: Value, equal_nan: Value = False) -> Value:
        return host().unknown("a comparison of elements", "", "bool") if d.has_scalars else d.new((), "bool")


def _add_others(d: Dialect) -> None:
    @d.both("round")
    @d.function("around")
    @with_out
    def rounded(a: Value, decimals: Value = 0, out: Value = None) -> Value:
        x, places, values = d.array(a), number(decimals), None
        if isinstance(places, int) and 0 <= places < 16 and elements.numbers(x) is not None:
            scale = 10.0**places
            if dtypes.kind(x.dtype) == "int" or (places == 0 and x.dtype != "bool"):
                values = elements.elementwise(kernels.rint, x.shape, x)
            elif x.dtype == "float64":
                values = elements.elementwise(lambda value: kernels.rint(value * scale) / scale, x.shape, x)
        dtype = dtypes.mapped(x.dtype, lambda name: "float16" if name == "bool" else name)
        return d.result(x.shape, dtype, values, x if dtypes.kind(dtype) == "int" else None)

    @d.function()
    @with_out
    def fix(x: Value, out: Value = None) -> Value:
        return apply(d, KERNELS["trunc"], x)

    @d.function("real")
    @d.method.attribute("real")
    @viewing
    def real(val: Value) -> Value:
        if dtypes.scalar_kind(val) and d.has_scalars:
            return host().attribute(val, "real")
        x = d.array(val)
        make = d.result if is_scalar(x) or x.dtype is None else d.new
        return make(x.shape, dtypes.real_part(x.dtype), x.values, x)

    @d.function("imag")
    @d.method.attribute("imag")
    def imag(val: Value) -> Value:
        if dtypes.scalar_kind(val) and d.has_scalars:
            return host().attribute(val, "imag")
        x = d.array(val)
        return (d.result if is_scalar(x) or x.dtype is None else d.new)(x.shape, dtypes.real_part(x.dtype))

    @d.method("conj conjugate")
    def conjugate(self: Tensor) -> Value:
        return d.result(self.shape, self.dtype) if dtypes.kind(self.dtype) == "complex" else d.view(self, self.shape)

    @d.function("isposinf isneginf isreal iscomplex")
    @with_out
    def test(x: Value, out: Value = None) -> Value:
        if dtypes.scalar_kind(x):
            return host().unknown("a test of a number")
        return d.result(d.array(x).shape, "bool")

    @d.function()
    def nan_to_num(x: Value, copy: Value = True, nan: Value = 0.0, posinf: Value = None, neginf: Value = None) -> Value:
        overwrite(None if copy is True else x)
        source = d.array(x)
        return d.result(source.shape, source.dtype)

    @d.function()
    def angle(z: Value, deg: Value = False) -> Value:
        x = d.array(z)
        return d.result(x.shape, None if x.dtype == "bool" else d.inexact(dtypes.real_part(x.dtype)))

    @d.function("sinc i0")
    def special(x: Value) -> Value:
        source = d.array(x)
        return d.result(source.shape, d.floating(source.dtype) if source.shape else None)

    @d.function()
    def unwrap(p: Value, discont: Value = None, axis: Value = -1, *, period: Value = 6.28) -> Value:
        x = d.array(p)
        place_of(x, axis)
        return d.result(x.shape, d.promote(x, period))

    @d.function()
    @viewing
    def real_if_close(a: Value, tol: Value = 100) -> Value:
        x = d.array(a)
        return d.new(x.shape, x.dtype if dtypes.real_part(x.dtype) == x.dtype else None, x.values, x)

    @d.function()
    def interp(x: Value, xp: Value, fp: Value, left: Value = None, right: Value = None, period: Value = None) -> Value:
        known, values = d.array(xp), d.array(fp)
        if known.shape and values.shape:
            points = with_rank(known.shape, 1, "xp")
            same_shape(points, with_rank(values.shape, 1, "fp"), "xp and fp must be as long")
        return d.result(d.array(x).shape, d.common(values.dtype, d.default_float))

    @d.function()
    def piecewise(x: Value, condlist: Value, funclist: Value, *args: Value, **kw: Value) -> Value:
        source = d.array(x)
        return d.new(source.shape, source.dtype)
