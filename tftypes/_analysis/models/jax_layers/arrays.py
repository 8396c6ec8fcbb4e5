"""Reading the arrays and dtypes that a layer is given, and making its own."""

from tftypes._analysis.host import host
from tftypes._analysis.models.classes import library, library_member
from tftypes._analysis.models.jax.dialect import JAX
from tftypes._analysis.models.jax.promotion import KEY
from tftypes._analysis.models.reading import sizes
from tftypes._analysis.rules import making
from tftypes._analysis.shapes import UNKNOWN, Clash, Shape, Unsure, has_rank, last, tidy
from tftypes._analysis.values import DType, Native, Tensor, Unknown, Value, dtype_object, size_value, touch
from tftypes._sizes import Dim, differ, size_text

FLOAT32 = dtype_object("float32", "jax")
new = JAX.new


def array(value: Value) -> Tensor:
    """What is not surely an array is one of which nothing is known."""
    try:
        return JAX.array(value)
    except Unsure:
        return JAX.new(UNKNOWN, None)


def new_weight(shape: Shape, dtype: Value) -> Tensor:
    """`dtype` is the argument that asks for one."""
    return new(making.create(shape), JAX.asked(dtype, JAX.default_float))


def new_key(shape: Shape = ()) -> Tensor:
    return new(shape, KEY)


def shape_or(weight: Value, declared: Shape) -> Shape:
    """A weight that was lost, as by loading it, is taken to have the shape that its layer made."""
    shape = array(weight).shape
    return shape if has_rank(shape) else declared


def common(*values: Value) -> DType:
    """The dtype that arrays meet in. Those that are None do not count."""
    return JAX.common(*[array(value).dtype for value in values if value is not None])


def computed_in(dtype: Value, *values: Value) -> DType:
    """The dtype of a flax layer's result: the one that it was given, or else a float that holds its operands."""
    return JAX.floating(common(*values)) if dtype is None else JAX.asked(dtype, None)


def as_values(shape: Shape) -> tuple[Value, ...]:
    """A shape, for the checked code."""
    if not has_rank(shape):
        raise Unsure
    return tuple([one if type(one) is int else as_value(one) for one in shape])  # type: ignore[arg-type]


def as_value(count: Dim) -> Value:
    return host().unknown("a size of a layer", kind="int") if count is None else size_value(count)


def named(path: str) -> Value:
    """What the checked code finds under a dotted name."""
    owner, _, name = path.rpartition(".")
    return library_member(library(owner).path, name)


def call(path: str, /, *arguments: Value, **keywords: Value) -> Value:
    return host().call(named(path), *arguments, **keywords)


def _initialise(key: Value, shape: Value, dtype: Value = None, out_sharding: Value = None) -> Tensor:
    return new_weight(sizes(shape), dtype)


# The default of any argument that takes an initialiser, and of one that takes an activation.
INITIALISER = Native(_initialise, "jax.nn.initializers.initializer")
ACTIVATION = Native(lambda x: new(array(x).shape, array(x).dtype), "jax.nn.activation")


def initialised(initialiser: Value, shape: Shape, dtype: Value) -> Value:
    """What an initialiser gives for a weight, which may be in a box. One that we do not follow does as it is asked."""
    plain = new_weight(shape, dtype)
    if initialiser is INITIALISER or initialiser is None or not has_rank(shape):
        return plain
    made = host().call(initialiser, new_key(), as_values(shape), dtype)
    return plain if isinstance(made, Unknown) or (isinstance(made, Tensor) and not has_rank(made.shape)) else made


def dense_shape(x: Tensor, inputs: Dim, outputs: Shape) -> Shape:
    """The input with other axes in place of its last."""
    lead, (found,) = last(x.shape, 1, "{input}")
    must_have_features(x, found, inputs)
    return tidy((*lead, *outputs))


def must_have_features(x: Tensor, found: Dim, wanted: Dim, what: str = "features", hint: str = "") -> None:
    if differ(found, wanted):
        raise Clash(f"it takes {size_text(wanted)} {what}, but {{input}} is {x!r}{hint}", wanted, found)


def keep(arguments: dict[str, Value], /, **changes: Value) -> None:
    """The body of a constructor, given its `locals()`: each argument becomes an attribute, but for the randomness."""
    self, options = arguments["self"], arguments.get("options", {})
    left_out = ("self", "options", "key", "rngs", "__class__")
    touch(self)
    self.__dict__.update({name: one for name, one in arguments.items() if name not in left_out}, **options)
    self.__dict__.update(changes)


def pair_of_states(carry: Value) -> tuple[Value, Value]:
    """The two states of an LSTM."""
    if isinstance(carry, Tensor) and carry.shape and isinstance(count := carry.shape[0], int) and count != 2:
        raise Clash(f"the carry must be a pair of states, but it is {carry!r}")
    if isinstance(carry, (tuple, list)) and len(carry) != 2:
        raise Unsure
    return host().item(carry, 0), host().item(carry, 1)
