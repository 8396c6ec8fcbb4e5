"""The tensors of Keras: those of whichever backend, symbolic ones, and variables.

An error on them is one on every backend, unless the program evidently uses TensorFlow.
"""

from tftypes._analysis.host import host
from tftypes._analysis.models.reading import axes, spread_sizes
from tftypes._analysis.models.table import HOMES, Names, lookup
from tftypes._analysis.models.tensorflow.datatypes import asked, dtype_value, read_dtype
from tftypes._analysis.models.tensorflow.dynamic import shape_given
from tftypes._analysis.models.tensorflow.members import add_members, item_at, must_assign
from tftypes._analysis.models.tensorflow.operands import tensor
from tftypes._analysis.models.tensorflow.operations import SYMBOLIC, Operations
from tftypes._analysis.models.tensorflow.operations import is_symbolic as is_symbolic
from tftypes._analysis.rules import layout
from tftypes._analysis.shapes import Shape
from tftypes._analysis.values import DType, Tensor, Unknown, Value

VARIABLE = "keras.Variable"
CLASSES = ("keras.Tensor", SYMBOLIC, VARIABLE)

keras = Names("keras")
method, variable_method = Operations(*CLASSES), Names(VARIABLE)


def backend_name() -> str | None:
    """The backend, if the program chooses one or evidently uses TensorFlow."""
    chosen = vars(lookup("os.environ")).get("$KERAS_BACKEND")
    if chosen is not None:
        return chosen if isinstance(chosen, str) else None
    imported = [name for name in ("tensorflow", "jax", "torch") if host().has_imported(name) is True]
    return "tensorflow" if imported == ["tensorflow"] and "keras.any_backend" not in host().settings else None


def uses_tensorflow() -> bool:
    return backend_name() == "tensorflow"


def floatx() -> DType:
    return read_dtype(host().settings.get("keras.floatx", "float32"))


def eager(shape: Shape, dtype: DType) -> Tensor:
    """A tensor of the backend."""
    return Tensor(shape, dtype, "keras")


def symbolic(shape: Shape, dtype: DType) -> Tensor:
    return Tensor(shape, dtype, "keras", kind=SYMBOLIC)


def variable(shape: Shape, dtype: DType) -> Tensor:
    return Tensor(shape, dtype, "keras", kind=VARIABLE)


def operand(value: Value) -> Tensor:
    """Any argument as a tensor of Keras."""
    x = tensor(value)
    return x if x.framework == "keras" else Tensor(x.shape, x.dtype, "keras", x.values)


def _make_symbolic(shape: Value, dtype: Value = "float32", *settings: Value, **options: Value) -> Tensor:
    return symbolic(shape_given(shape, "size"), asked(dtype, floatx()))


def _make_variable(
    initializer: Value, shape: Value = None, dtype: Value = None, *rest: Value, **options: Value
) -> Tensor:
    is_array = isinstance(initializer, (Tensor, int, float, tuple, list, Unknown))
    x = tensor(initializer if is_array else Unknown())
    usual = floatx() if not is_array else x.dtype if x.dtype != "float64" else None
    return variable(x.shape if shape is None else shape_given(shape), asked(dtype, usual))


keras.declare("Tensor")
keras.declare("KerasTensor", _make_symbolic)
keras.declare("Variable", _make_variable)
add_members(method)
# The operators need numpy's rules, which a model made of layers alone does not.
HOMES.update(dict.fromkeys(CLASSES, "keras.ops"))


@Names(SYMBOLIC, VARIABLE).attribute("dtype")
def dtype_name(self: Tensor) -> Value:
    return self.dtype if isinstance(self.dtype, str) else dtype_value(self.dtype)


@method("__getitem__")
def item(self: Tensor, key: Value) -> Tensor:
    return item_at(self, key, is_tensorflow=self.kind == "keras.Tensor" and uses_tensorflow())


@method()
def reshape(self: Tensor, *shape: Value) -> Tensor:
    return self.like(layout.reshape(self.shape, spread_sizes(shape)))


@method()
def squeeze(self: Tensor, axis: Value = None) -> Tensor:
    return self.like(layout.squeeze(self.shape, axes(axis)))


@variable_method()
def assign(self: Tensor, value: Value) -> Value:
    must_assign(self, value)
    return self.like(self.shape)


@variable_method("assign_add assign_sub")
def assign_add(self: Tensor, value: Value) -> Value:
    return assign(self, host().operate("+", self, value))


variable_method.attribute("value")(lambda self: self.like(self.shape))
variable_method.attribute("path")(lambda self: host().unknown("a variable's path", "", "str"))
