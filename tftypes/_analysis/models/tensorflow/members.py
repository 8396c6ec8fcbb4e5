"""What the tensors of TensorFlow and of Keras both have: attributes, conversions, iteration and assignment."""

from tftypes._analysis.host import host
from tftypes._analysis.models.reading import as_number, only_value
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.tensorflow.datatypes import dtype_value
from tftypes._analysis.models.tensorflow.dynamic import is_dynamic, shape_given, static_shape
from tftypes._analysis.models.tensorflow.operands import is_strict, number, tensor
from tftypes._analysis.rules import dtypes, elements, indexing, suspicions
from tftypes._analysis.shapes import UNKNOWN, Clash, Run, Shape, Unsure, has_rank, replaced, same_shape
from tftypes._analysis.values import Gap, Measured, Tensor, Unknown, Value, size_value
from tftypes._analysis.values.unknown import Kind
from tftypes._sizes import Dim, Expr, shape_text

# The most rows of a tensor that are gone through one by one.
_MAX_ROWS = 32


def add_members(method: Names) -> None:
    plain = Names(*method.prefixes)
    plain.attribute("shape")(static_shape)
    plain.attribute("ndim")(_rank)
    plain.attribute("dtype")(lambda self: dtype_value(self.dtype))
    plain.attribute("name device")(lambda self: host().unknown("a tensor's name", "", "str"))
    for name, row in _CONVERSIONS.items():
        plain.set(name, row)
    method.set("__iter__", _rows)


def _rank(self: Tensor) -> Value:
    return Measured(len(self.shape)) if has_rank(self.shape) else size_value(None, self.cause)


def to_numpy(self: Tensor) -> Value:
    if self.dtype == "string":
        return host().unknown("the bytes in a tensor", free=True)
    if self.dtype is None and not any(type(axis) is not Run for axis in self.shape):
        raise Unsure  # It may be an array or one of numpy's scalars.
    is_scalar = not self.shape and isinstance(self.dtype, str) and self.dtype != "bfloat16"
    values = self.values if self.values is not None and Unknown not in map(type, self.values) else None
    return Tensor(self.shape, self.dtype, "numpy", values, kind=f"numpy.{self.dtype}" if is_scalar else None)


def _element(kind: Kind) -> Unknown:
    return host().unknown("a number read from a tensor", "", kind, free=kind == "bool")


def _truth(self: Tensor) -> Value:
    value = only_value(self, "a test of truth")
    if value is None and self.origin is not None and _is_about_sizes(self):
        return host().unknown("a test of a size that is not known", "", "bool")
    return _element("bool") if value is None else host().operate("!=", value, 0)


def _is_about_sizes(test: Tensor) -> bool:
    """A comparison of integers may follow from shapes that we lost, so that data cannot make it go either way."""
    return not any(isinstance(one, Tensor) and dtypes.kind(one.dtype) == "float" for one in test.origin.arguments)


def _to_index(self: Tensor) -> Value:
    if dtypes.kind(self.dtype) != "int" or self.shape:
        raise Unsure
    return as_number(self, "int", _element)


def _first_size(x: Tensor, purpose: str) -> Dim:
    if not x.shape:
        raise Clash(f"{purpose} needs an axis, but {{input}} is {x!r}")
    first = x.shape[0]
    return None if isinstance(first, Run) else first


def _rows(self: Tensor) -> Value:
    count = _first_size(self, "a loop")
    shape = self.shape if isinstance(self.shape[0], Run) else replaced(self.shape, 0)
    if isinstance(count, int) and count <= _MAX_ROWS:
        return [_part(self, shape, elements.index(self, index)) for index in range(count)]
    row = _part(self, UNKNOWN if isinstance(self.shape[0], Run) else shape, None)
    row.cause, row.origin = self.cause, self.origin
    return [Gap(row, count)]


def _part(x: Tensor, shape: Shape, values: elements.Elements) -> Tensor:
    is_blank = values is not None and all(isinstance(value, Unknown) for value in values)
    return Tensor(shape, x.dtype, x.framework, None if is_blank else values)


def _set_shape(self: Tensor, shape: Value) -> None:
    ensured = ensured_shape(self, shape)
    if ensured != self.shape:
        self.become(ensured, self.dtype)


def ensured_shape(x: Tensor, shape: Value) -> Shape:
    wanted = UNKNOWN if shape is None else shape_given(shape)
    ensured = same_shape(x.shape, wanted, lambda: f"{{input}} is {x!r}, but it is said to be {shape_text(wanted)}")
    if len(ensured) != len(wanted):
        return ensured
    return tuple(
        new if is_dynamic(old) and isinstance(new, Expr) else old for old, new in zip(ensured, wanted, strict=True)
    )


_CONVERSIONS = {
    "get_shape": static_shape,
    "set_shape": _set_shape,
    "numpy": to_numpy,
    "__array__": lambda self, dtype=None: to_numpy(self),
    "__bool__": _truth,
    "__int__": lambda self: as_number(self, "int", _element),
    "__index__": _to_index,
    "__float__": lambda self: as_number(self, "float", _element),
    "__len__": lambda self: size_value(_first_size(self, "len()"), self.cause),
}


def item_at(x: Tensor, key: Value, *, is_tensorflow: bool) -> Tensor:
    """`x[key]`. TensorFlow takes no array as an index but a lone mask, and jax minds no bound."""
    is_plain = is_tensorflow and is_strict()
    is_spread = isinstance(key, list) and (is_plain or any(k is None or k is ... or type(k) is slice for k in key))
    keys = tuple(key) if isinstance(key, tuple) or is_spread else (key,)
    keys = tuple(slice(*map(number, (k.start, k.stop, k.step))) if type(k) is slice else number(k) for k in keys)
    for one in keys if is_plain else ():
        picks = tensor(one) if isinstance(one, (Tensor, list)) else None
        if picks and dtypes.kind(picks.dtype) == "int" and any(type(axis) is not Run for axis in picks.shape):
            raise Clash(f"TensorFlow takes no {picks!r} as an index: use tf.gather")
    made = _part(x, indexing.index(x.shape, keys, bounded=is_tensorflow), elements.index(x, keys))
    return suspicions.on_purpose(made) if any(one is None for one in keys) else made


def must_assign(variable: Tensor, value: Value) -> None:
    given = tensor(value)
    same_shape(variable.shape, given.shape, lambda: f"cannot assign {given!r} to a variable of {variable!r}")
