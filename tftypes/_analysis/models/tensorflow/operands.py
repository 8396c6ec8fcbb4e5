"""Arguments as the tensors that TensorFlow converts them to, and its refusal to mix dtypes."""

from collections.abc import Sequence

from tftypes._analysis.host import host
from tftypes._analysis.models.tensorflow.dynamic import StaticShape, has_shown_none, shape_given
from tftypes._analysis.rules import dtypes, elements
from tftypes._analysis.rules.elements import Elements
from tftypes._analysis.rules.parts import pack
from tftypes._analysis.shapes import UNKNOWN, Clash, Shape, Unsure, has_rank, ranked
from tftypes._analysis.values import (
    MAX_VALUES,
    DType,
    Family,
    Gap,
    Instance,
    List,
    Measured,
    Tensor,
    Unknown,
    Value,
    has_gap,
    size_value,
)
from tftypes._analysis.values.joining import kind_of
from tftypes._sizes import Dim

# Unlike the host's settings, this still holds when a function is run on its own.
BEHAVIOUR: Instance = Instance()
BEHAVIOUR._stamp_ = 0
NUMBERS = ("int", "float", "complex")
INEXACT = ("float", "complex")

_DEFAULTS = {"bool": "bool", "int": "int32", "float": "float32", "complex": "complex128"}
_INT_OR_BOOL = Family("int32", frozenset({"int32", "bool"}))  # `&` of two unknown bools is taken for an int.
_PLAIN = frozenset({int, Measured, float})
_HALVES = ("float16", "bfloat16")
_MAX_DEPTH = 32


def is_strict() -> bool:
    """Whether TensorFlow keeps to its own ways, and has not been told to follow numpy's."""
    return "is_like_numpy" not in vars(BEHAVIOUR)


def new(shape: Shape, dtype: DType, values: Elements = None) -> Tensor:
    """A vector of integers may know only some of its values, as that of `tf.shape` does."""
    if values is not None:
        is_partial = len(shape) == 1 and dtype in ("int32", "int64") and all(kind_of(one) == "int" for one in values)
        values = elements.cast(values, dtype) or (values if is_partial and _is_mixed(values) else None)
    return Tensor(shape, dtype, "tensorflow", values)


def _is_mixed(values: Sequence[Value]) -> bool:
    return 0 < sum(isinstance(value, Unknown) for value in values) < len(values)


def like(x: Tensor, shape: Shape, values: Elements = None) -> Tensor:
    return new(shape, x.dtype, values)


def size_vector(sizes: Sequence[Dim], dtype: DType = "int32") -> Tensor:
    return new((len(sizes),), dtype, [size_value(size) for size in sizes])


def tensor(value: Value, depth: int = 0) -> Tensor:
    """An argument as a tensor. One of any framework is taken as it is."""
    if type(value) is Tensor:
        return value
    if isinstance(value, Unknown) and value.kind in ("bool", "int") and value.size is None and not depth:
        # A comparison of what we do not know may be a tensor.
        return new(UNKNOWN, "bool") if value.kind == "bool" else new((), _INT_OR_BOOL)
    if (kind := dtypes.scalar_kind(value)) is not None:
        is_wide = isinstance(value, int) and not -(2**31) <= value < 2**31
        known = value.size if isinstance(value, Unknown) and kind == "int" else value
        return new((), "int64" if is_wide else _DEFAULTS[kind], (known,))
    if isinstance(value, bytes) or kind_of(value) == "str":
        return new((), "string")
    if isinstance(value, StaticShape) and has_rank(shape := shape_given(value)):
        return size_vector(ranked(shape))
    if isinstance(value, range):
        length = max(0, -((value.start - value.stop) // value.step))
        return new((length,), "int32", value if length <= MAX_VALUES else None)
    if isinstance(value, (tuple, list)) and depth < _MAX_DEPTH:
        return _packed(value, depth)
    return new(UNKNOWN, None)


def shape_of(value: Value) -> Shape:
    return tensor(value).shape


def _packed(items: Sequence[Value], depth: int) -> Tensor:
    host().spend(len(items) // 16)
    if not items:
        # Most lists that look empty here were filled out of sight.
        return new((None, *UNKNOWN), None) if isinstance(items, List) and not depth else new((0,), None)
    types = set(map(type, items))
    if types <= _PLAIN and all(abs(item) < 2**31 for item in items):
        return new((len(items),), "float32" if float in types else "int32", items if len(items) <= MAX_VALUES else None)
    distinct = {id(item): item.item if type(item) is Gap else item for item in items}
    parts = {key: tensor(item, depth + 1) for key, item in distinct.items()}
    whole = pack(items, parts, "tensor")
    values = None
    if elements.small(whole) is not None and not has_gap(items):
        listed = [parts[id(item)] for item in items]
        values = elements.concat(listed) if whole[1:] else [(one.values or (size_value(None),))[0] for one in listed]
    return new(whole, _packed_dtype([(item, parts[key]) for key, item in distinct.items()]), values)


def _packed_dtype(items: list[tuple[Value, Tensor]]) -> DType:
    """Numbers beside a tensor take its dtype."""
    found = {part.dtype for item, part in items if _is_fixed(item)} or {part.dtype for _, part in items}
    if found == {"int32", "float32"} and not any(isinstance(item, Tensor) for item, _ in items):
        return "float32"
    return found.pop() if len(found) == 1 else None


def _is_fixed(value: Value, depth: int = 0) -> bool:
    """Whether its dtype is its own. That of numbers, lists and numpy's arrays gives way to another operand's."""
    if isinstance(value, (tuple, list)) and depth < _MAX_DEPTH:
        return any(_is_fixed(item.item if type(item) is Gap else item, depth + 1) for item in value[:16])
    return isinstance(value, Tensor) and value.framework in ("tensorflow", "keras")


def matched(*operands: Value) -> DType:
    """The one dtype that the operands must have."""
    given = [(operand, tensor(operand)) for operand in operands]
    fixed = [x for operand, x in given if _is_fixed(operand)]
    if not fixed:
        arrays = [x for operand, x in given if not dtypes.scalar_kind(operand)] or [x for _, x in given]
        first = arrays[0].dtype if arrays else None
        return first if all(x.dtype == first for x in arrays) or (first == "float32" and len(given) == 2) else None
    leader = next((x for x in fixed if isinstance(x.dtype, str)), fixed[0])
    for operand, x in given:
        complaint = _mismatch(leader, operand, x)
        if complaint and is_strict():
            raise Clash(complaint, about_dtype=True)
        if not is_strict() and x.dtype != leader.dtype:
            return None
    return leader.dtype


def _mismatch(leader: Tensor, operand: Value, x: Tensor) -> str:
    if x is leader or x.dtype == leader.dtype:
        return ""
    if not _is_fixed(operand):
        is_python = not isinstance(operand, Tensor) and not _holds_array(operand)
        if is_python and dtypes.kind(x.dtype) == "float" and dtypes.kind(leader.dtype) == "int":
            return f"TensorFlow does not mix a Python float with {leader!r}: use tf.cast"
        return ""
    if not dtypes.differ(leader.dtype, x.dtype):
        return ""
    # Under a policy of mixed precision, Keras casts floats where we do not see it.
    may_be_cast = "keras" in (leader.framework, x.framework) and (leader.dtype in _HALVES or x.dtype in _HALVES)
    return "" if may_be_cast else f"TensorFlow does not mix {leader!r} with {x!r}: use tf.cast"


def _holds_array(value: Value) -> bool:
    return isinstance(value, (tuple, list)) and any(isinstance(item, (Tensor, tuple, list)) for item in value[:16])


def must_hold(dtype: DType, kinds: tuple[str, ...], what: str = "{input}") -> DType:
    """The dtype, which must be of one of these kinds."""
    kind = dtypes.kind(dtype)
    if kind is None or kind in kinds:
        return dtype
    if not is_strict():
        return None
    wanted = "numbers" if kinds == NUMBERS else dtypes.NOUNS[kinds[0]]
    raise Clash(f"{what} must hold {wanted}, but it is {dtype}", about_dtype=True)


def dtype_among(kinds: tuple[str, ...], *operands: Value) -> DType:
    """The one dtype of the operands. Where only bools or complex numbers will do, lists and arrays are converted."""
    if kinds in (("bool",), ("complex",)) and not any(map(_is_fixed, operands)):
        return "bool" if kinds == ("bool",) else None
    if len(operands) == 1:
        return must_hold(tensor(operands[0]).dtype, kinds)
    return must_hold(matched(*operands), kinds, "each operand")


def indices(value: Value) -> Tensor:
    x = tensor(value)
    if x.framework != "numpy":
        must_hold(x.dtype, ("int",), "the indices")
    return x


def sizes(value: Value) -> Shape:
    """A shape that an operation takes as a tensor, so that `None` cannot stand in it."""
    if isinstance(value, (tuple, list)):
        if any(item is None for item in value) and has_shown_none():
            raise Clash("a size that the graph leaves open is None in `.shape`: take it from tf.shape")
        if any(type(item) is float for item in value) and not any(isinstance(item, Tensor) for item in value):
            raise Clash("a size must be an int, but this one is a float: divide with //")
    return shape_given(value)


def number(value: Value) -> Value:
    """The value of a scalar tensor, if that is known. Anything else stays as it is."""
    return value.values[0] if isinstance(value, Tensor) and not value.shape and value.values else value


def listed(values: Value) -> Sequence[Value]:
    """The items of a list of tensors, which may have gaps."""
    if not isinstance(values, (tuple, list)) or not values:
        raise Unsure
    return values


def from_data(x: Tensor, what: str) -> Tensor:
    """Say why a size is unknown that depends on the elements."""
    x.cause = host().unknown(what, "state it with tf.ensure_shape", free=True).cause
    return x
