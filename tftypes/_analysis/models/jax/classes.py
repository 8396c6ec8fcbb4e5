"""jax's classes of arrays and of dtypes, and the functions that ask about dtypes."""

from tftypes._analysis.host import host
from tftypes._analysis.models.jax.dialect import JAX
from tftypes._analysis.models.jax.promotion import KEY, canonical, strong
from tftypes._analysis.models.numpy import classes as numpy_classes
from tftypes._analysis.models.numpy.arguments import shape_of
from tftypes._analysis.models.numpy.creation import converted
from tftypes._analysis.models.numpy.promotion import SPELLINGS, read_dtype
from tftypes._analysis.models.reading import sequence
from tftypes._analysis.models.table import ROWS, Names, lookup
from tftypes._analysis.rules import dtypes
from tftypes._analysis.shapes import Unsure
from tftypes._analysis.values import Class, DType, DTypeObject, Instance, Tensor, Unknown, Value, dtype_object

jax, jnp, scalar_type = Names("jax"), JAX.function, Names("jax.dtype")
both = Names("jax.numpy", "jax.dtypes")

ABSTRACT = "jax.ShapeDtypeStruct"
_OTHER_NAMES = {
    "bool": "bool_",
    "int64": "int_",
    "uint64": "uint",
    "float32": "single",
    "float64": "double float_",
    "complex64": "csingle",
    "complex128": "cdouble complex_",
}


def _struct(shape: Value, dtype: Value, **placement: Value) -> Tensor:
    return Tensor(shape_of(shape), read_dtype(dtype), "jax", kind=ABSTRACT)


jnp.set("ndarray", jax.declare("Array"))
jax.declare("ShapeDtypeStruct", _struct)
jax.declare("dtype", None, lookup("builtins.type"))  # `jnp.float32` is a class.
for _name in (*SPELLINGS, "bfloat16", "float8_e4m3fn", "float8_e5m2", "int4", "uint4"):
    jnp.set(f"{_name} {_OTHER_NAMES.get(_name, '')}", dtype_object(_name, "jax"))
for _name in "dtype generic number integer inexact signedinteger unsignedinteger floating complexfloating".split():  # noqa: SIM905
    jnp.set(_name, ROWS[f"numpy.{_name}"])
PRNG_KEY = Names("jax.dtypes").declare("prng_key")


def as_object(dtype: DType) -> Value:
    return host().unknown("a dtype that is not known") if dtype is None else dtype_object(strong(dtype), "numpy")


scalar_type.set("__call__", lambda self, x=0: converted(JAX, x, self, copies=True))
scalar_type.set("__eq__", numpy_classes.equal)
scalar_type.set("__ne__", numpy_classes.unequal)
scalar_type.attribute("dtype")(lambda self: as_object(self.dtype))
scalar_type.attribute("__name__")(lambda self: self.dtype)


def _dtype_of(value: Value) -> DType:
    """That of an array or a number, or what a name stands for."""
    return JAX.promote(value) if isinstance(value, Tensor) or dtypes.scalar_kind(value) else read_dtype(value)


@both()
def issubdtype(arg1: Value, arg2: Value) -> Value:
    ours = arg1.dtype if isinstance(arg1, DTypeObject) else None
    if isinstance(ours, str) and (arg2 is PRNG_KEY or ours == KEY):
        return arg2 is PRNG_KEY and ours == KEY
    if ours == "bfloat16" and isinstance(arg2, Class):
        return arg2.name in ("floating", "inexact", "number", "generic")
    return numpy_classes.issubdtype(arg1, arg2)


@both()
def result_type(*args: Value) -> Value:
    if not args:
        raise Unsure
    return as_object(JAX.common(*[canonical(_dtype_of(one)) for one in sequence(args)]))


@jnp()
def promote_types(a: Value, b: Value) -> Value:
    names = read_dtype(a), read_dtype(b)
    if any(canonical(name) != name for name in names):
        raise Unsure  # This alone keeps 64 bits when arrays have 32.
    return as_object(JAX.common(*names))


Names("jax.dtypes").set("canonicalize_dtype", lambda dtype: as_object(canonical(read_dtype(dtype))))
jnp.set("isdtype", numpy_classes.isdtype)
jnp.set("iterable", numpy_classes.iterable)
both.set("iinfo", numpy_classes.IntegerLimits)


def _add_kind_test(name: str, of_complex: bool) -> None:
    @jnp(name)
    def test(x: Value) -> Value:
        kind = dtypes.kind(JAX.array(x).dtype)
        return (kind == "complex") == of_complex if kind else host().unknown("a dtype that is not known", kind="bool")


_add_kind_test("iscomplexobj", True)
_add_kind_test("isrealobj", False)


@jnp()
def isscalar(element: Value) -> Value:
    if isinstance(element, Tensor):
        return host().operate("==", host().attribute(JAX.array(element), "ndim"), 0)
    return numpy_classes.isscalar(element)


@both("finfo")
class FloatLimits(Instance):
    def __init__(self, dtype: Value) -> None:
        name = strong(dtypes.real_part(_dtype_of(dtype)))
        numbers: dict[str, Value] = dict.fromkeys(("eps", "max", "min", "tiny", "smallest_normal"), Unknown())
        if isinstance(name, str) and name in dtypes.FLOATS:
            eps, greatest, tiny = dtypes.float_limits(name)
            numbers = dict(zip(numbers, (eps, greatest, -greatest, tiny, tiny), strict=True))
            self.bits, self.nmant = dtypes.bits(name), dtypes.FLOATS[name][0]
        # They are scalars of that dtype, even where an array could not have it.
        known = {key: None if isinstance(value, Unknown) else (value,) for key, value in numbers.items()}
        self.__dict__.update({key: Tensor((), name, "jax", values) for key, values in known.items()})
        self.dtype, self._lost_ = as_object(name), host().unknown("a limit of a dtype")
