"""`TensorShape` and `TensorSpec`."""

from tftypes._analysis.host import host
from tftypes._analysis.models.table import Names, lookup
from tftypes._analysis.models.tensorflow.datatypes import dtype_value, read_dtype
from tftypes._analysis.models.tensorflow.dynamic import StaticShape, TensorShape, shape_given, tensor_shape
from tftypes._analysis.shapes import UNKNOWN, Clash, Shape, Unsure, element_count, same_shape, tidy
from tftypes._analysis.values import Gap, Instance, List, Measured, Tensor, Unknown, Value, has_gap, size_value
from tftypes._sizes import shape_text

tf = Names("tensorflow")
own = Names("tensorflow.TensorShape")
shared = Names("tensorflow.TensorShape", "tensorflow._ShapeTuple")


def _make_shape(dims: Value) -> Value:
    if isinstance(dims, (tuple, list)) and not isinstance(dims, StaticShape):
        return TensorShape(dims)
    return tensor_shape(UNKNOWN if dims is None else shape_given(dims))


tf.declare("TensorShape", _make_shape)
tf.declare("_ShapeTuple", None, lookup("builtins.tuple"))
for _name in ("__len__", "__iter__", "__contains__"):
    own.set(_name, lookup(f"builtins.tuple.{_name}").function)


@shared("__getitem__")
def item(self: StaticShape, key: Value) -> Value:
    found = lookup("builtins.tuple.__getitem__").function(self, key)
    if isinstance(found, StaticShape) and self.symbolic is not None and not has_gap((*self, *found)):
        found.symbolic = shape_given(lookup("builtins.tuple.__getitem__").function(tuple(self.symbolic), key))
    return found


def _joined(first: Value, second: Value) -> Value:
    made = TensorShape([size for part in (first, second) for size in _items(part)])
    made.symbolic = tidy((*shape_given(first), *shape_given(second)))
    return made


def _items(dims: Value) -> Value:
    return dims if isinstance(dims, (tuple, list)) else tensor_shape(shape_given(dims))


own.set("__add__", _joined)
own.set("__radd__", lambda self, other: _joined(other, self))
shared.set("concatenate", _joined)
shared.set("as_list", lambda self: List(self))
own.set("__bool__", lambda self: _undecided(self) if has_gap(self) else True)


@own("__eq__")
def equal(self: StaticShape, other: Value) -> Value:
    if not isinstance(other, (tuple, list)):
        return _undecided(self) if isinstance(other, (Unknown, Tensor, int)) else False
    return lookup("builtins.tuple.__eq__").function(self, tuple(other))


@shared.attribute("rank ndims")
def rank(self: StaticShape) -> Value:
    return next(one for one in self if type(one) is Gap).derived() if has_gap(self) else Measured(len(self))


shared.attribute("dims")(lambda self: host().unknown("the dimensions of a TensorShape"))


def _undecided(shape: StaticShape) -> Value:
    blank = next((one for one in shape if isinstance(one, Unknown)), None)
    return blank.derived("bool") if blank else host().unknown("a test of a shape", "", "bool")


@shared()
def is_fully_defined(self: StaticShape) -> Value:
    if any(size is None for size in self):
        return False
    return _undecided(self) if any(isinstance(size, Unknown) for size in self) else True


@shared()
def num_elements(self: StaticShape) -> Value:
    return None if any(size is None for size in self) else size_value(element_count(shape_given(self)))


@shared("merge_with")
def merged(self: StaticShape, other: Value) -> Value:
    ours, theirs = shape_given(self), shape_given(other)
    return tensor_shape(same_shape(ours, theirs, f"{shape_text(ours)} does not fit {shape_text(theirs)}"))


@shared()
def assert_is_compatible_with(self: StaticShape, other: Value) -> None:
    merged(self, other)


@shared()
def is_compatible_with(self: StaticShape, other: Value) -> Value:
    try:
        merged(self, other)
    except Clash:
        return False
    is_sure = all(size is None or isinstance(size, int) for size in (*self, *_items(other)))
    return True if is_sure else _undecided(self)


@shared()
def with_rank(self: StaticShape, rank: Value) -> Value:
    return merged(self, (None,) * rank) if isinstance(rank, int) and rank < 64 else self


@shared()
def assert_has_rank(self: StaticShape, rank: Value) -> None:
    with_rank(self, rank)


@shared("with_rank_at_least with_rank_at_most")
def bounded(self: StaticShape, rank: Value) -> Value:
    return self


@shared("as_proto most_specific_compatible_shape is_subtype_of assert_same_rank assert_is_fully_defined")
def unfollowed(self: StaticShape, *arguments: Value) -> Value:
    return host().unknown("a method of TensorShape that is not modelled")


Names("tensorflow.compat").set("dimension_value", lambda dimension: dimension)


@tf()
class TensorSpec(Instance):
    _frozen_ = True

    def __init__(self, shape: Value, dtype: Value = "float32", name: Value = None) -> None:
        self.shape, self.dtype, self.name = _make_shape(shape), dtype_value(read_dtype(dtype)), name
        self._lost_ = host().unknown("an attribute of a TensorSpec")

    @staticmethod
    def from_tensor(tensor: Value, name: Value = None) -> Value:
        if not isinstance(tensor, Tensor):
            raise Unsure
        return spec_of(tensor)

    @staticmethod
    def from_spec(spec: Value, name: Value = None) -> Value:
        return spec


def spec_of(x: Tensor) -> TensorSpec:
    return TensorSpec(tensor_shape(x.shape), dtype_value(x.dtype))


def described(spec: Value, name: str) -> Value:
    """A tensor that a spec stands for. The sizes that it leaves open are named after it."""
    if not isinstance(spec, TensorSpec) or "shape" not in vars(spec):
        return spec.derived() if isinstance(spec, Unknown) else host().unknown("what a spec of another kind describes")
    shape: Shape = shape_given(spec.shape, spec.name if isinstance(spec.name, str) else name, surely_open=True)
    made = Tensor(shape, read_dtype(spec.dtype), "tensorflow")
    if not made.is_known:
        made.cause = host().unknown("a TensorSpec whose shape is not known").cause
    return made
