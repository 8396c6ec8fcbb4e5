"""chex's assertions, which check an array and then tell what it is, and its dataclass."""

from collections.abc import Callable
from functools import reduce

from tftypes._analysis.host import host
from tftypes._analysis.models.jax import trees
from tftypes._analysis.models.jax.dialect import JAX
from tftypes._analysis.models.jax.mapping import is_array
from tftypes._analysis.models.python.plain import define, nothing
from tftypes._analysis.models.reading import axes, integer, is_size, sequence, size, sizes, text
from tftypes._analysis.models.table import Names, lookup
from tftypes._analysis.rules import dtypes
from tftypes._analysis.shapes import (
    ANY_AXES,
    UNKNOWN,
    Clash,
    Shape,
    Unsure,
    axes_text,
    has_rank,
    locate,
    must_broadcast_to,
    ranked,
    replaced,
    same_shape,
    size_at,
    tidy,
)
from tftypes._analysis.values import (
    Class,
    DTypeObject,
    Gap,
    Native,
    Set,
    Tensor,
    Value,
    has_gap,
    touch,
)
from tftypes._sizes import shape_text

chex = Names("chex")

# A key of the host's settings, once the assertions have been turned off.
_DISABLED = "chex.disable_asserts"


def _assertion(names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    def add(check: Callable[..., None]) -> Callable[..., None]:
        def row(*arguments: Value, custom_message: Value = None, **keywords: Value) -> None:
            if _DISABLED not in host().settings and not has_gap(arguments):
                check(*arguments, **keywords)

        chex.set(names, row)
        return check

    return add


@chex()
def disable_asserts() -> None:
    touch(host().settings)
    host().settings[_DISABLED] = True


def _shape(value: Value) -> Shape:
    return JAX.array(value).shape if is_array(value) else UNKNOWN


def _narrow(value: Value, wanted: Shape) -> None:
    x = JAX.array(value) if is_array(value) else Tensor()
    shape = same_shape(x.shape, wanted, lambda: f"{x!r} is asserted to be {shape_text(wanted)}")
    if isinstance(value, Tensor) and not value.is_known:
        value.become(shape, value.dtype)


def _pairs(inputs: Value, expected: Value, is_one: bool) -> list[tuple[Value, Value]]:
    """Each input with what is expected of it. There may be one of either, or several."""
    if not isinstance(inputs, (tuple, list)):
        if not is_array(inputs):
            raise Unsure
        return [(inputs, expected)] if is_one else _pairs([inputs], expected, is_one)
    given = sequence(inputs)
    wanted = [expected] * len(given) if is_one else sequence(expected)
    if len(wanted) != len(given):
        raise Unsure
    return list(zip(given, wanted, strict=True))


@_assertion("assert_shape")
def assert_shape(inputs: Value, expected_shapes: Value) -> None:
    if not isinstance(expected_shapes, (tuple, list)):
        raise Unsure
    is_one = not expected_shapes or not isinstance(expected_shapes[0], (tuple, list))
    for value, wanted in _pairs(inputs, expected_shapes, is_one):
        if not isinstance(wanted, (tuple, list)) or any(isinstance(one, (tuple, list)) for one in wanted):
            raise Unsure
        _narrow(value, tidy(ANY_AXES if one is ... or type(one) is Gap else size(one) for one in wanted))


@_assertion("assert_rank")
def assert_rank(inputs: Value, expected_ranks: Value) -> None:
    for value, wanted in _pairs(inputs, expected_ranks, not isinstance(expected_ranks, (tuple, list))):
        ranks = [integer(one) for one in (sequence(wanted) if isinstance(wanted, (Set, frozenset)) else [wanted])]
        shape = _shape(value)
        if has_rank(shape) and len(shape) not in ranks:
            raise Clash(f"{JAX.array(value)!r} is asserted to have {' or '.join(map(axes_text, ranks))}")
        if len(ranks) == 1 and 0 <= ranks[0] <= 64:
            _narrow(value, (None,) * ranks[0])


@_assertion("assert_equal_shape")
def assert_equal_shape(inputs: Value, *, dims: Value = None) -> None:
    given = sequence(inputs)
    if dims is not None:
        for axis in axes(dims) or ():
            _must_share([(size_at(shape, locate(shape, axis)),) for shape in map(_shape, given)])
        return
    shared = _must_share(list(map(_shape, given)))
    for value in given:
        _narrow(value, shared)


def _must_share(shapes: list[Shape]) -> Shape:
    def both(a: Shape, b: Shape) -> Shape:
        return same_shape(a, b, lambda: f"{shape_text(a)} and {shape_text(b)} are asserted to be equal")

    return reduce(both, shapes, UNKNOWN)


@_assertion("assert_equal_shape_prefix")
def assert_equal_shape_prefix(inputs: Value, prefix_len: Value) -> None:
    _must_share([shape[: integer(prefix_len)] for shape in map(_shape, sequence(inputs)) if has_rank(shape)])


@_assertion("assert_equal_shape_suffix")
def assert_equal_shape_suffix(inputs: Value, suffix_len: Value) -> None:
    _must_share([shape[-integer(suffix_len) :] for shape in map(_shape, sequence(inputs)) if has_rank(shape)])


@_assertion("assert_equal_rank")
def assert_equal_rank(inputs: Value) -> None:
    _must_share([(None,) * len(shape) for shape in map(_shape, sequence(inputs)) if has_rank(shape)])


@_assertion("assert_axis_dimension")
def assert_axis_dimension(tensor: Value, axis: Value, expected: Value) -> None:
    shape = _shape(tensor)
    _narrow(tensor, replaced(shape, locate(shape, integer(axis)), size(expected)))


@_assertion("assert_is_broadcastable")
def assert_is_broadcastable(shape_a: Value, shape_b: Value) -> None:
    must_broadcast_to(sizes(shape_a), sizes(shape_b))


@_assertion("assert_type")
def assert_type(inputs: Value, expected_types: Value) -> None:
    for value, wanted in _pairs(inputs, expected_types, not isinstance(expected_types, (tuple, list))):
        is_builtin = isinstance(wanted, Class) and wanted.path in ("builtins.int", "builtins.float")
        if isinstance(value, Tensor) and is_builtin:
            if dtypes.kind(value.dtype) not in (None, wanted.name):
                raise Clash(f"{value!r} is asserted to hold {wanted.name}s", about_dtype=True)
        elif isinstance(value, Tensor) and isinstance(wanted, DTypeObject):
            kinds = {dtypes.kind(value.dtype), dtypes.kind(wanted.dtype)}  # Older versions compare no more.
            if len(kinds - {None}) > 1:
                raise Clash(f"{value!r} is asserted to be {wanted.dtype}", about_dtype=True)


@_assertion("assert_trees_all_equal_shapes assert_trees_all_equal_shapes_and_dtypes")
def assert_trees_all_equal_shapes(*given: Value) -> None:
    if given:
        trees.map_tree(lambda *leaves: _must_share(list(map(_shape, leaves))), *given)


@_assertion("assert_tree_shape_prefix")
def assert_tree_shape_prefix(tree: Value, shape_prefix: Value) -> None:
    wanted = ranked(sizes(shape_prefix))
    _must_share([wanted, *[shape[: len(wanted)] for shape in map(_shape, trees.leaves_of(tree)) if has_rank(shape)]])


# These look at elements, or at what is not followed. None of them changes an argument.
chex.set(
    "assert_trees_all_close assert_trees_all_equal assert_tree_all_finite assert_trees_all_equal_structs "
    "assert_trees_all_equal_dtypes assert_equal assert_scalar assert_scalar_positive assert_scalar_non_negative "
    "assert_scalar_in assert_not_both_none assert_exactly_one_is_none clear_trace_counter set_n_cpu_devices",
    nothing,
)


@chex()
def assert_max_traces(fn: Value = None, n: Value = None) -> Value:
    return Native(lambda function: function, "chex.assert_max_traces") if fn is None or is_size(fn) else fn


@chex()
def dataclass(cls: Value = None, *, mappable_dataclass: Value = True, **options: Value) -> Value:
    if cls is None:
        return Native(lambda cls: dataclass(cls, **options), "chex.dataclass")
    made = host().call(lookup("dataclasses.dataclass"), cls, **options)
    if isinstance(made, Class):
        names = [one.name for one in sequence(host().call(lookup("dataclasses.fields"), made))]
        trees.register(made, lambda instance: trees.fields_node(instance, sorted(names)))
        define(made, {"replace": Native(lookup("dataclasses.replace").function, "chex.replace"), **_as_mapping(names)})
    return made


def _as_mapping(names: list[str]) -> dict[str, Value]:
    def values(self: Value) -> Value:
        return tuple(host().attribute(self, name) for name in names)

    methods: dict[str, Callable[..., Value]] = {
        "__getitem__": lambda self, name: host().attribute(self, text(name)),
        "__len__": lambda self: len(names),
        "__iter__": lambda self: tuple(names),
        "keys": lambda self: tuple(names),
        "values": values,
        "items": lambda self: tuple(zip(names, values(self), strict=True)),
        "to_tuple": values,
    }
    return {name: Native(method, f"chex.{name}") for name, method in methods.items() if name not in names}
