"""The dtype of a result, from the operands and the framework. Wherever frameworks or versions differ, it is unknown."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from tftypes._types.dtype_table import kind_of
from tftypes.mypy._algebra.shapes import has_rank
from tftypes.mypy._algebra.values import Dotted, DType, DTypeObject, Family, Items, Many, Tensor, Token, Value, is_size

DTypeRule: TypeAlias = Callable[[Sequence[Value], str | None], DType]

# A setting elsewhere in the program may change these.
_USUAL_FLOAT = Family("float32", frozenset({"float32", "float64"}))
_USUAL_INT = Family("int32", frozenset({"int32", "int64"}))
_LAYER_FLOAT = Family("float32", frozenset({"float16", "bfloat16", "float32", "float64"}))
_FLOATS: dict[str | None, DType] = {
    "numpy": "float64",
    "tensorflow": "float32",
    "torch": _USUAL_FLOAT,
    "jax": _USUAL_FLOAT,
}
_INTS: dict[str | None, DType] = {"numpy": "int64", "tensorflow": _USUAL_INT, "torch": "int64", "jax": _USUAL_INT}

_WIDTHS = ("float16", "float32", "float64")
_NAMES = {"bool", "bfloat16", "complex64", *_WIDTHS, *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64))}
_ALIASES = {"bool_": "bool", "double": "float64", "half": "float16", "torch.float": "float32", "torch.long": "int64"}
_MODULES = ("numpy", "jax.numpy", "torch", "tensorflow", "tensorflow.dtypes")
_ABSORBS = {"float": {"float", "int", "bool"}, "int": {"int", "bool"}, "bool": {"bool"}}


def named(value: Value, framework: str | None) -> DType:
    """The dtype that an argument such as `np.float32`, `"int8"` or `x.dtype` asks for."""
    dtype: DType = None
    if isinstance(value, (DTypeObject, Tensor)):
        dtype = value.dtype
    elif isinstance(value, str) and value in _NAMES:
        dtype = value
    elif isinstance(value, Dotted):
        module, _, name = value.path.rpartition(".")
        if module in _MODULES:
            dtype = name if name in _NAMES else _ALIASES.get(name) or _ALIASES.get(value.path)
        elif module == "builtins" and framework != "tensorflow":
            dtype = {"bool": "bool", "float": "float64", "int": "int64"}.get(name)
    return _available(dtype, framework)


def kind(dtype: DType) -> str | None:
    """One of bool, int, float, complex and other, if all that it may be are of one kind."""
    names = [dtype] if isinstance(dtype, str) else (dtype.names if dtype else None) or ()
    kinds = {"int" if kind_of(name).endswith("signed") else kind_of(name) for name in names}
    return kinds.pop() if len(kinds) == 1 else None


def is_index(dtype: DType) -> bool:
    return kind(dtype) == "int" and dtype != "uint8"  # To torch that is a mask.


def always(dtype: DType) -> DTypeRule:
    return lambda operands, framework: dtype


boolean = always("bool")
unknown = always(None)
layer_float = always(_LAYER_FLOAT)


def floating(operands: Sequence[Value], framework: str | None) -> DType:
    return _FLOATS.get(framework)


def integer(operands: Sequence[Value], framework: str | None) -> DType:
    return _INTS.get(framework)


def carried(operands: Sequence[Value], framework: str | None) -> DType:
    """That of the first operand, from whichever framework."""
    source = operands[0]
    return _available(source.dtype, framework) if isinstance(source, Tensor) else first(operands, framework)


def first(operands: Sequence[Value], framework: str | None) -> DType:
    """That of the first operand, which may be a Python literal."""
    return promoted(operands[:1], framework)


def promoted(operands: Sequence[Value], framework: str | None) -> DType:
    """The common dtype."""
    leaves = [leaf for operand in operands for leaf in _leaves(operand)]
    tensors = [leaf for leaf in leaves if isinstance(leaf, Tensor)]
    scalars = {_scalar_kind(leaf) for leaf in leaves if not isinstance(leaf, Tensor)}
    if not leaves or None in scalars or any(tensor.framework != framework for tensor in tensors):
        return None
    has_lists = any(isinstance(operand, (Items, Many)) for operand in operands)
    if not tensors:
        if framework == "jax" and not has_lists:
            return None  # What jax makes of a scalar gives way to whatever it meets.
        return _FLOATS.get(framework) if "float" in scalars else _INTS.get(framework) if "int" in scalars else "bool"
    dtype = _common(tensors, framework)
    return dtype if scalars <= _ABSORBS.get(kind(dtype) or "", set()) and not (scalars and has_lists) else None


def arithmetic(operands: Sequence[Value], framework: str | None) -> DType:
    """The common dtype, if that is a real number."""
    dtype = promoted(operands, framework)
    return dtype if kind(dtype) in ("int", "float") else None


def inexact(operands: Sequence[Value], framework: str | None) -> DType:
    """The common dtype, if that is a float."""
    dtype = promoted(operands, framework)
    return dtype if kind(dtype) == "float" else None


def summed(operands: Sequence[Value], framework: str | None) -> DType:
    """That of the first operand, unless small integers are widened."""
    dtype = first(operands, framework)
    return dtype if kind(dtype) == "float" or dtype == "int64" else None


def choices(operands: Sequence[Value], framework: str | None) -> DType:
    """The common dtype of all operands but the first."""
    return promoted(operands[1:], framework)


def _available(dtype: DType, framework: str | None) -> DType:
    """jax has 64 bits only when it is told to."""
    if framework == "jax" and dtype in ("float64", "int64", "uint64"):
        return {"float64": _USUAL_FLOAT, "int64": _USUAL_INT}.get(str(dtype))
    return dtype


def _common(tensors: list[Tensor], framework: str | None) -> DType:
    dtypes = {tensor.dtype for tensor in tensors}
    if len(dtypes) == 1:
        return tensors[0].dtype
    if dtypes == {"float32", _USUAL_FLOAT}:
        return _USUAL_FLOAT
    # A tensor without axes, or one that jax made from a scalar, counts for less.
    if framework not in ("numpy", "torch") or any(len(t.shape) <= (not has_rank(t.shape)) for t in tensors):
        return None
    return max(name for name in _WIDTHS if name in dtypes) if dtypes <= set(_WIDTHS) else None


def _leaves(value: object) -> list[object]:
    if isinstance(value, Items):
        return [None] if value.kind == "vector" else [leaf for item in value.items for leaf in _leaves(item)]
    return _leaves(value.item) if isinstance(value, Many) else [value]


def _scalar_kind(value: object) -> str | None:
    if isinstance(value, bool) or value is Token.BOOL:
        return "bool"
    return "int" if is_size(value) else "float" if value is Token.FLOAT else None
