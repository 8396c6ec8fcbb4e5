"""What the frameworks agree on about dtypes. Each has its own rules of promotion."""

from collections.abc import Callable
from functools import cache

from tftypes._analysis.values import DType, Family, Unknown, Value
from tftypes._sizes import Expr

KINDS = ("bool", "int", "float", "complex")
NOUNS = {"bool": "bools", "int": "integers", "float": "floats", "complex": "complex numbers"}
# For each float, the digits after the point and the greatest exponent.
FLOATS = {"bfloat16": (7, 128), "float16": (10, 16), "float32": (23, 128), "float64": (52, 1024)}
# Code that we did not see may have changed a default or a policy, or converted a layer.
USUAL_FLOAT = Family("float32", frozenset(FLOATS))
_REAL = {"complex32": "float16", "complex64": "float32", "complex128": "float64"}


def names(dtype: DType) -> frozenset[str] | None:
    """All that it may be, or None for anything."""
    return frozenset({dtype}) if isinstance(dtype, str) else dtype.names if dtype is not None else None


@cache
def kind(dtype: DType) -> str | None:
    """One of `KINDS` or `other`, if all that it may be are of one kind."""
    if isinstance(dtype, str):
        return next((one for one in KINDS if dtype.startswith((one, f"u{one}", f"b{one}"))), "other")
    kinds = {kind(name) for name in names(dtype) or ()}
    return kinds.pop() if len(kinds) == 1 else None


@cache
def bits(dtype: DType) -> int | None:
    """The width of one element."""
    if not isinstance(dtype, str):
        return None
    digits = "".join(filter(str.isdigit, dtype.partition("_")[0]))
    return 8 if dtype == "bool" else int(digits) if digits else None


def differ(a: DType, b: DType) -> bool:
    """Whether they cannot be the same."""
    if a == b:
        return False
    ours, theirs = names(a), names(b)
    return ours is not None and theirs is not None and ours.isdisjoint(theirs)


def best(a: DType, b: DType) -> DType:
    """The more telling of two dtypes that must be equal."""
    return a if isinstance(a, str) or b is None else b if isinstance(b, str) or a is None else a


def mapped(dtype: DType, function: Callable[[str], DType]) -> DType:
    """Apply a function of dtypes' names to all that it may be. A family keeps the name of its usual member."""
    if not isinstance(dtype, Family):
        return dtype and function(dtype)
    results = {name: function(name) for name in dtype.names or ()}
    if results and all(name == result for name, result in results.items()):
        return dtype
    if len(set(results.values())) == 1:
        return next(iter(results.values()))
    usual, options = results.get(dtype.text), [names(result) for result in results.values()]
    if usual is None or None in options:
        return None
    return Family(str(usual), frozenset(name for option in options for name in option or ()))


def perhaps_with(common: Callable[..., DType], sure: list[DType], doubtful: list[DType], empty: DType = None) -> DType:
    """The dtype that items meet in, of which the doubtful ones may be absent. No items at all give `empty`."""
    usual = common(*sure, *doubtful) if sure or doubtful else empty
    if not doubtful or usual is None:
        return usual
    fewer = [common(*sure) if sure else empty or usual, *[common(*sure, one) for one in doubtful]]
    options = [names(one) for one in (usual, *fewer)]
    if None in options:
        return None
    every = frozenset(name for option in options for name in option or ())
    return usual if every == options[0] else Family(str(usual), every)


def same(dtype: DType) -> DType:
    return dtype


def boolean(*given: object) -> DType:
    return "bool"


def real_part(dtype: DType) -> DType:
    return mapped(dtype, lambda name: _REAL.get(name, name))


def if_float(dtype: DType) -> DType:
    """For an operation of which we do not know what it makes of other kinds."""
    return dtype if kind(dtype) == "float" else None


def scalar_kind(value: Value) -> str | None:
    """The kind of a Python number, known or not."""
    if isinstance(value, Unknown):
        return value.kind if value.kind in KINDS else None
    if isinstance(value, (int, Expr)):
        return "bool" if type(value) is bool else "int"
    return "float" if isinstance(value, float) else "complex" if isinstance(value, complex) else None


def int_range(name: str) -> tuple[int, int]:
    """The least and the greatest value of an integer dtype."""
    width = bits(name) or 64
    return (0, 2**width - 1) if name.startswith("u") else (-(2 ** (width - 1)), 2 ** (width - 1) - 1)


def float_limits(name: str) -> tuple[float, float, float]:
    """The step after 1, the greatest value, and the least normal one."""
    digits, exponent = FLOATS[name]
    return 2.0**-digits, (2 - 2.0**-digits) * 2.0 ** (exponent - 1), 2.0 ** (2 - exponent)
