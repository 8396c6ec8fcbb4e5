"""What passes into and out of a function, as plain data."""

from enum import Enum
from typing import NamedTuple, TypeAlias

from tftypes._analysis.shapes import Shape
from tftypes._analysis.values import Dict, DType, Tensor, Unknown, Value, has_gap
from tftypes._sizes import shape_text

_MAX_ITEMS = 16
_MAX_NESTING = 3


class TensorType(NamedTuple):
    dtype: DType
    shape: Shape
    framework: str | None

    def __str__(self) -> str:
        return f"{self.dtype or '?'}{shape_text(self.shape)}"


class Items(NamedTuple):
    """A plain tuple, or with `keys` a plain dict."""

    items: "tuple[Sketch, ...]"
    keys: tuple[str, ...] | None = None


class Other(Enum):
    NONE = "None"
    KNOWN = "anything else that is known"
    UNKNOWN = "unknown"


Sketch: TypeAlias = TensorType | Items | Other | int


class Call(NamedTuple):
    arguments: tuple[tuple[str, Sketch], ...]  # By the name of each parameter.
    result: Sketch


def sketch(value: Value, depth: int = 0) -> Sketch:
    if isinstance(value, Tensor):
        return TensorType(value.dtype, value.shape, value.framework)
    if type(value) is int:
        return value
    if type(value) is tuple and len(value) <= _MAX_ITEMS and depth < _MAX_NESTING and not has_gap(value):
        return Items(tuple(sketch(item, depth + 1) for item in value))
    if type(value) is Dict and value._lost_ is None and dict.__len__(value) <= _MAX_ITEMS and depth < _MAX_NESTING:
        keys = tuple(dict.keys(value))
        if all(type(key) is str for key in keys):
            return Items(tuple(sketch(item, depth + 1) for item in dict.values(value)), keys)
    return Other.NONE if value is None else Other.UNKNOWN if isinstance(value, Unknown) else Other.KNOWN


def value_of(sketched: Sketch) -> Value:
    """A new value of which that is the sketch."""
    if isinstance(sketched, TensorType):
        return Tensor(sketched.shape, sketched.dtype, sketched.framework)
    if isinstance(sketched, Items):
        items = tuple(map(value_of, sketched.items))
        return items if sketched.keys is None else Dict(zip(sketched.keys, items, strict=True))
    return sketched if isinstance(sketched, int) else None if sketched is Other.NONE else Unknown()
