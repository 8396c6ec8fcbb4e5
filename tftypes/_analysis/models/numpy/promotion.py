"""numpy's dtypes: how they are spelled, and how NumPy 2 combines them."""

from functools import cache

from tftypes._analysis.rules import dtypes
from tftypes._analysis.shapes import Unsure
from tftypes._analysis.values import Class, DType, DTypeObject, Library, Unknown, Value

NOT_NUMBERS = "an array of objects, strings, dates or records"

# name: its character, and its other names. The sizes of C's types are those of 64-bit Linux and macOS.
SPELLINGS = {
    "bool": "? bool_",
    "int8": "b byte",
    "int16": "h short",
    "int32": "i intc",
    "int64": "l long longlong intp int_",
    "uint8": "B ubyte",
    "uint16": "H ushort",
    "uint32": "I uintc",
    "uint64": "L ulong ulonglong uintp uint",
    "float16": "e half",
    "float32": "f single",
    "float64": "d double",
    "complex64": "F csingle",
    "complex128": "D cdouble",
}
_BUILTINS = {"bool": "bool", "int": "int64", "float": "float64", "complex": "complex128"}
_LONG = ("g", "G", "longdouble", "clongdouble", "float128", "complex256")


def width(name: str) -> int:
    return dtypes.bits(name) or 0


@cache
def _by_spelling() -> dict[str, str]:
    table = {**_BUILTINS, "q": "int64", "p": "int64", "n": "int64", "Q": "uint64", "P": "uint64", "N": "uint64"}
    for name, others in SPELLINGS.items():
        table |= dict.fromkeys((name, f"{name[0]}{width(name) // 8}", *others.split()), name)
    return table


def read_dtype(value: Value) -> DType:
    """The dtype that an argument names: None if that is unknown, and `Unsure` if it holds no numbers."""
    if isinstance(value, DTypeObject):
        return value.dtype
    if isinstance(value, Unknown):
        name = value.path.rpartition(".")[2] if isinstance(value, Library) else ""
        is_other = name in ("object_", "str_", "bytes_", "void", "record", "datetime64", "timedelta64")
        if is_other or value.cause.what == NOT_NUMBERS:
            raise Unsure(NOT_NUMBERS)
        return None
    if isinstance(value, Class) and value.path:
        value = value.path.rpartition(".")[2]
    if isinstance(value, str):
        if value == "bfloat16":
            return "bfloat16"
        if (found := _by_spelling().get(value.lstrip("<=|"))) is not None:
            return found
        if value in _LONG or value.removeprefix(">") in _by_spelling():
            return None
    raise Unsure(NOT_NUMBERS)


@cache
def promote_names(a: str, b: str) -> str | None:
    if a == b or "bool" in (a, b):
        return b if a == "bool" else a
    if a not in SPELLINGS or b not in SPELLINGS:
        return None
    if "int" in a and "int" in b:
        if a[0] == b[0]:
            return max(a, b, key=width)
        signed, unsigned = sorted((a, b))
        needed = max(width(signed), 2 * width(unsigned))
        return f"int{needed}" if needed <= 64 else "float64"
    precision = max(_precision(a), _precision(b))
    return f"complex{2 * precision}" if "c" in (a[0], b[0]) else f"float{precision}"


def smallest_float(name: str) -> str:
    """What a function such as `sqrt` computes in."""
    return f"float{_precision(name)}" if dtypes.kind(name) in ("bool", "int") else name


def can_cast(source: str, target: str, casting: str) -> bool:
    if casting in ("no", "equiv", "unsafe"):
        return casting == "unsafe" or source == target
    return promote_names(source, target) == target or (
        casting == "same_kind" and "buifc".find(source[0]) <= "buifc".find(target[0])
    )


def _precision(name: str) -> int:
    """The width of the float that holds it."""
    if name[0] in "fc":
        return width(name) // (2 if name[0] == "c" else 1)
    return min(64, 2 * width(name))
