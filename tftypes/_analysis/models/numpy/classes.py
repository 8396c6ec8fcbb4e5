"""numpy's classes of arrays, scalars and dtypes, and the functions that ask about them."""

import math

from tftypes._analysis.host import host
from tftypes._analysis.models.numpy import promotion
from tftypes._analysis.models.numpy.arguments import element, shape_of
from tftypes._analysis.models.numpy.creation import converted
from tftypes._analysis.models.numpy.dialect import ANY_RESULT, NUMPY, Methods, is_scalar, overwrite, viewing
from tftypes._analysis.models.numpy.promotion import SPELLINGS, read_dtype, width
from tftypes._analysis.models.reading import sequence, text
from tftypes._analysis.models.table import OBJECT, ROWS, Names, lookup
from tftypes._analysis.rules import dtypes, making
from tftypes._analysis.shapes import Unsure, has_rank
from tftypes._analysis.values import Class, DType, DTypeObject, Instance, Tensor, Unknown, Value, dtype_object

numpy = NUMPY.function
scalar = Methods("numpy.generic")
dtype_member = Names("numpy.dtype")


def _ndarray(shape: Value, dtype: Value = None, buffer: Value = None, *layout: Value, **options: Value) -> Tensor:
    overwrite(buffer)
    return NUMPY.new(making.create(shape_of(shape)), NUMPY.asked(dtype, "float64"))


def _dtype(dtype: Value, align: Value = False, copy: Value = False) -> Value:
    try:
        return _object(NUMPY.asked(dtype, "float64"))
    except Unsure:
        return host().unknown(promotion.NOT_NUMBERS)


def _object(dtype: DType) -> Value:
    return host().unknown("a dtype that is not known") if dtype is None else dtype_object(dtype, "numpy")


def _abstract(name: str, base: Class) -> Class:
    return numpy.declare(name, None, base)


def _add_scalar(name: str, *bases: Class) -> None:
    @viewing
    def make(value: Value = 0, imaginary: Value = None) -> Value:
        if isinstance(value, str) or value is None or imaginary is not None:
            return NUMPY.result((), name)
        x = converted(NUMPY, value, name, copies=False)
        return NUMPY.result(x.shape, name, x.values, x)

    others = SPELLINGS[name].split()[1:]
    numpy.declare(" ".join([name, *others]), make, *bases)


def _declare_classes() -> None:
    numpy.declare("ndarray", _ndarray)
    numpy.declare("dtype", _dtype)
    ROWS[ANY_RESULT] = any_result = Class("ndarray", (OBJECT,), {}, path="numpy.ndarray")
    any_result.lost, any_result._stamp_ = Unknown(harmless=True), 0
    generic = _abstract("generic", OBJECT)
    number = _abstract("number", generic)
    integer, inexact = _abstract("integer", number), _abstract("inexact", number)
    bases = {
        "b": generic,
        "i": _abstract("signedinteger", integer),
        "u": _abstract("unsignedinteger", integer),
        "f": _abstract("floating", inexact),
        "c": _abstract("complexfloating", inexact),
    }
    builtins = {"float64": [lookup("builtins.float")], "complex128": [lookup("builtins.complex")]}
    for name in SPELLINGS:
        _add_scalar(name, bases[name[0]], *builtins.get(name, ()))


_declare_classes()


@Names("numpy.ndarray", "numpy.dtype")("__class_getitem__")
def parameterised(*arguments: Value) -> Value:
    return host().unknown("a type hint")


def _python_value(x: Tensor) -> Value:
    return x.values[0] if x.values else element(x)


@scalar("__round__")
def round_scalar(self: Tensor, ndigits: Value = None) -> Value:
    if ndigits is not None:
        return host().call_method(self, "round", ndigits)
    value = _python_value(self)
    return round(value) if isinstance(value, float) and math.isfinite(value) else host().call_method(self, "__int__")


def _add_rounding(name: str) -> None:
    @scalar(f"__{name}__")
    def rounded(self: Tensor) -> Value:
        value = _python_value(self)
        is_float = isinstance(value, float) and math.isfinite(value)
        return getattr(math, name)(value) if is_float else host().call_method(self, "__int__")


for _name in ("floor", "ceil", "trunc"):
    _add_rounding(_name)


@scalar()
def is_integer(self: Tensor) -> Value:
    value = _python_value(self)
    return float(value).is_integer() if isinstance(value, (int, float)) else element(self, "bool")


@scalar("as_integer_ratio hex __hash__ __repr__")
def described(self: Tensor, *arguments: Value) -> Value:
    return host().unknown("a description of a number from an array")


@scalar("__str__ __format__")
def as_text(self: Tensor, spec: Value = "") -> Value:
    value = _python_value(self)
    return str(value) if isinstance(value, int) and spec == "" else element(self, "str")


def _name_of(dtype: Value) -> str:
    name = read_dtype(dtype)
    if not isinstance(name, str) or name not in SPELLINGS:
        raise Unsure
    return name


def _undecided() -> Value:
    return host().unknown("a test of a dtype that is not known", "", "bool")


def _whether(dtype: DType, holds: Value) -> Value:
    """Whether something holds for all that a dtype may be."""
    answers = {holds(name) if name in SPELLINGS else None for name in dtypes.names(dtype) or ("",)}
    return answers.pop() if answers in ({True}, {False}) else _undecided()


@dtype_member("__eq__")
def equal(self: DTypeObject, other: Value) -> Value:
    if isinstance(other, DTypeObject) and other.framework == "torch":
        return False
    try:
        theirs = NUMPY.asked(other, "float64")
    except Unsure:
        is_ours = isinstance(self.dtype, str) and (isinstance(other, (str, Unknown)) or getattr(other, "path", None))
        return False if is_ours else _undecided()
    if dtypes.differ(self.dtype, theirs):
        return False
    return True if isinstance(theirs, str) and self.dtype == theirs else _undecided()


@dtype_member("__ne__")
def unequal(self: DTypeObject, other: Value) -> Value:
    same = equal(self, other)
    return not same if type(same) is bool else same


def _add_fact(names: str, fact: Value) -> None:
    @dtype_member.attribute(names)
    def getter(self: DTypeObject) -> Value:
        found = {fact(name) if name in SPELLINGS else Unknown for name in dtypes.names(self.dtype) or ("",)}
        return found.pop() if len(found) == 1 and Unknown not in found else host().unknown("a dtype that is not known")


_add_fact("name", lambda name: name)
_add_fact("kind", lambda name: name[0])
_add_fact("char", lambda name: SPELLINGS[name][0])
_add_fact("itemsize", lambda name: width(name) // 8)
_add_fact("type", lambda name: ROWS[f"numpy.{name}"])
_add_fact("names fields subdtype metadata", lambda name: None)
_add_fact("hasobject", lambda name: False)
_add_fact("isnative", lambda name: True)
_add_fact("shape", lambda name: ())
dtype_member.set(
    "__str__", lambda self: self.dtype if isinstance(self.dtype, str) else host().unknown("a dtype", "", "str")
)


@numpy()
def issubdtype(arg1: Value, arg2: Value) -> Value:
    try:
        ours = read_dtype(arg1)
        wanted = (
            arg2 if isinstance(arg2, Class) and ROWS["numpy.generic"] in arg2.mro else ROWS[f"numpy.{_name_of(arg2)}"]
        )
    except Unsure:
        return _undecided()
    return _whether(ours, lambda name: wanted in ROWS[f"numpy.{name}"].mro)


@numpy()
def isdtype(dtype: Value, kind: Value) -> Value:
    letters = {
        "bool": "b",
        "signed integer": "i",
        "unsigned integer": "u",
        "integral": "iu",
        "real floating": "f",
        "complex floating": "c",
        "numeric": "iufc",
    }
    options = [one if isinstance(one, str) else _name_of(one) for one in (kind if type(kind) is tuple else (kind,))]
    return _whether(
        read_dtype(dtype), lambda name: any(one == name or name[0] in letters.get(one, "") for one in options)
    )


def _is_data(value: Value) -> bool:
    return isinstance(value, Tensor) or dtypes.scalar_kind(value) is not None


@numpy()
def result_type(*arrays_and_dtypes: Value) -> Value:
    given = sequence(arrays_and_dtypes)
    if not given:
        raise Unsure
    return _object(NUMPY.promote(*[one if _is_data(one) else NUMPY.new((), read_dtype(one)) for one in given]))


@numpy()
def promote_types(type1: Value, type2: Value) -> Value:
    return _object(NUMPY.common(read_dtype(type1), read_dtype(type2)))


@numpy()
def can_cast(from_: Value, to: Value, casting: Value = "safe") -> Value:
    source = from_.dtype if isinstance(from_, Tensor) else read_dtype(from_)
    return _whether(source, lambda name: promotion.can_cast(name, _name_of(to), text(casting)))


@numpy()
def iscomplexobj(x: Value) -> Value:
    return _whether(NUMPY.array(x).dtype, lambda name: name[0] == "c")


@numpy()
def isrealobj(x: Value) -> Value:
    return _whether(NUMPY.array(x).dtype, lambda name: name[0] != "c")


@numpy()
def isscalar(element: Value) -> Value:
    if dtypes.scalar_kind(element) or isinstance(element, (str, bytes)):
        return True
    if isinstance(element, Tensor) and (element.kind != ANY_RESULT or (has_rank(element.shape) and element.shape)):
        return is_scalar(element)
    if element is None or isinstance(element, (tuple, list, dict, range, slice)):
        return False
    return _about(element)


def _about(value: Value) -> Value:
    if isinstance(value, Unknown):
        return value.derived("bool")
    return host().unknown("a test of an object's type", "", "bool")


@numpy()
def iterable(y: Value) -> Value:
    if isinstance(y, Tensor) and has_rank(y.shape):
        return bool(y.shape)
    if y is None or dtypes.scalar_kind(y):
        return False
    return True if isinstance(y, (tuple, list, dict, range, str, bytes)) else _about(y)


def _limits(target: Instance, **known: Value) -> None:
    target.__dict__.update(known)
    target._lost_ = host().unknown("a limit of a dtype")


@numpy("finfo")
class FloatLimits(Instance):
    def __init__(self, dtype: Value) -> None:
        name = _name_of(dtypes.real_part(NUMPY.array(dtype).dtype if _is_data(dtype) else read_dtype(dtype)))
        if name[0] != "f":
            host().throw(ValueError, "the dtype is not inexact")
        (eps, greatest, tiny), digits = dtypes.float_limits(name), dtypes.FLOATS[name][0]
        precision = digits * 3 // 10
        numbers = {"eps": eps, "epsneg": eps / 2, "max": greatest, "min": -greatest, "tiny": tiny}
        numbers |= {"smallest_normal": tiny, "smallest_subnormal": tiny * eps, "resolution": 10.0**-precision}
        scalars = {key: NUMPY.result((), name, (value,)) for key, value in numbers.items()}
        _limits(self, **scalars, dtype=_object(name), bits=width(name), nmant=digits, precision=precision)


@numpy("iinfo")
class IntegerLimits(Instance):
    def __init__(self, int_type: Value) -> None:
        name = _name_of(NUMPY.array(int_type).dtype if _is_data(int_type) else int_type)
        if "int" not in name:
            host().throw(ValueError, "the dtype is no integer")
        least, greatest = dtypes.int_range(name)
        _limits(self, min=least, max=greatest, dtype=_object(name), bits=width(name))
