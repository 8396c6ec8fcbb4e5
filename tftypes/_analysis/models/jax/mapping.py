"""What the transformations are made of: tracing arguments, mapping over an axis, and carrying a value round a loop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tftypes._analysis.host import host
from tftypes._analysis.models.jax import trees
from tftypes._analysis.models.jax.dialect import JAX
from tftypes._analysis.models.jax.promotion import is_weak, promoted
from tftypes._analysis.models.numpy.tracing import Trace
from tftypes._analysis.models.python.plain import PlainFunction
from tftypes._analysis.models.reading import size
from tftypes._analysis.rules import dtypes, suspicions
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Shape,
    Unsure,
    agree,
    has_rank,
    locate,
    replaced,
    same_shape,
    size_at,
    tidy,
)
from tftypes._analysis.values import (
    MISSING,
    Bound,
    Dict,
    DType,
    Gap,
    Instance,
    List,
    Native,
    Record,
    Tensor,
    Unknown,
    Value,
    size_value,
    touch,
)
from tftypes._sizes import Dim

NO_JIT = "jax_disable_jit"  # A key of the host's settings, once the checked code has touched that one.


def transformed(body: Callable[..., Value], original: Value) -> PlainFunction:
    """The function that a transformation gives. It binds as a method does, and has the original's name."""
    made = PlainFunction(body)
    name = host().attribute(original, "__name__", None) if isinstance(original, (Instance, Native, Bound)) else None
    made.__dict__.update(__wrapped__=original, __name__=name if isinstance(name, str) else body.__name__)
    made._lost_ = Unknown(harmless=True)
    return made


def is_array(leaf: Value) -> bool:
    """Whether jax takes it for one."""
    return type(leaf) is Tensor or dtypes.scalar_kind(leaf) is not None


def derived(x: Tensor, shape: Shape, dtype: DType = None) -> Tensor:
    """An array with unknown elements, whose sizes can be traced back through `x`."""
    made = JAX.new(shape, dtype or x.dtype)
    made.origin, made.cause = x.origin, x.cause
    return made


def _as_array(leaf: Value) -> Tensor:
    x = JAX.array(leaf)
    if type(leaf) is Tensor:
        x.origin, x.cause = leaf.origin, leaf.cause
    return x


def _copied(tree: Value, of_leaf: Callable[[Value], Value] = lambda leaf: leaf) -> Value:
    """In new lists and dicts, since a traced function cannot change its caller's. Other nodes stay as they are."""

    def is_kept(part: Value) -> bool:
        return type(part) not in (tuple, Record) and (type(part) not in (List, Dict) or part._cls_ is not None)

    return trees.map_with_path(lambda _, leaf: of_leaf(leaf), tree, is_leaf=is_kept, vague=lambda _, part: part)


def traced(tree: Value) -> Value:
    """What a traced function gets: arrays of jax for numbers and for numpy's arrays."""

    def needs_converting(leaf: Value) -> bool:
        return is_array(leaf) and (type(leaf) is not Tensor or leaf.framework == "numpy")

    leaves = [leaf.item if type(leaf) is Gap else leaf for leaf in trees.leaves_of(tree)]
    if not any(map(needs_converting, leaves)):
        return _copied(tree)

    def convert(_: trees.Path, leaf: Value) -> Value:
        return _as_array(leaf) if needs_converting(leaf) else leaf

    return trees.map_with_path(convert, tree, vague=lambda _, part: part)


@contextmanager
def tracing(name: str) -> Iterator[Callable[[Value], Value]]:
    """Gives a function that hides the values of a tree's arrays from whatever needs a size, until this ends."""
    trace = Trace(name)

    def hidden(leaf: Value) -> Value:
        if type(leaf) is not Tensor or NO_JIT in host().settings or (leaf.shape and leaf.kind != "jax.Array"):
            return leaf
        return trace.hide(suspicions.inherit(derived(leaf, leaf.shape), leaf))

    try:
        yield lambda tree: _copied(tree, hidden)
    finally:
        trace.is_running = False


def abstract(tree: Value) -> Value:
    """The same types with other elements, as a gradient or a loop's carry has."""

    def retyped(leaf: Value) -> Value:
        return derived(x := JAX.array(leaf), x.shape) if is_array(leaf) else leaf

    return trees.map_tree(retyped, tree)


class Axis:
    """An axis that is mapped over. Its size is learnt from what is taken apart, and given to what is stacked."""

    def __init__(self, name: str, size: Dim = None) -> None:
        self.name, self.size = name, size
        self._sized_by = f"the size given is {size}"

    def take(self, tree: Value, axes: Value = 0) -> Value:
        """One sample. `axes` is an int, None, or a tree of them that is a prefix of this one."""
        return self._each(self._sample, tree, axes, f"the in_axes of {self.name} and its arguments")

    def stack(self, tree: Value, axes: Value = 0) -> Value:
        """All the samples, from one."""
        return self._each(self._stacked, tree, axes, f"the out_axes of {self.name} and its result")

    def _each(self, function: Callable[[Tensor, int], Tensor], tree: Value, axes: Value, what: str) -> Value:
        def of_leaf(leaf: Value, axis: Value) -> Value:
            if not is_array(leaf):
                return leaf
            x = _as_array(leaf)
            try:
                return function(x, axis) if isinstance(axis, int) else derived(x, UNKNOWN)
            except Unsure:
                return derived(x, UNKNOWN)

        def of_branch(branch: Value, axis: Value) -> Value:
            return _copied(branch) if axis is None else trees.map_tree(lambda leaf: of_leaf(leaf, axis), branch)

        return trees.map_prefix(of_branch, tree, axes, what)

    def _sample(self, x: Tensor, axis: int) -> Tensor:
        if has_rank(x.shape) and not -len(x.shape) <= axis < len(x.shape):
            raise Clash(f"{self.name} maps over axis {axis}, but is given {x!r}")
        place, before = locate(x.shape, axis), self._sized_by
        if self.size is None:
            self._sized_by = f"axis {axis} of {x!r}"
        self.size = agree(
            self.size,
            size_at(x.shape, place),
            lambda: f"{self.name} maps over axes of different sizes, {before} and axis {axis} of {x!r}",
        )
        return derived(x, replaced(x.shape, place))

    def _stacked(self, x: Tensor, axis: int) -> Tensor:
        if has_rank(x.shape) and not -len(x.shape) - 1 <= axis <= len(x.shape):
            raise Clash(f"{self.name} cannot stack results of {x!r} along axis {axis}")
        place = locate(x.shape, axis, 1)
        return derived(x, tidy((*x.shape[:place], self.size, *x.shape[place:])))


@contextmanager
def named_axis(name: Value, length: Dim) -> Iterator[None]:
    """Let the collectives know its size."""
    settings, key = host().settings, ("jax axis", name if isinstance(name, str) else None)
    before = settings.get(key, MISSING)
    touch(settings)
    settings[key] = size_value(length)
    try:
        yield
    finally:
        touch(settings)
        settings.pop(key, None)
        if before is not MISSING:
            settings[key] = before


def is_mapping() -> bool:
    """Whether a `vmap` or one of its kin is running."""
    return any(type(key) is tuple and key[0] == "jax axis" for key in host().settings)


def size_of_axis(name: Value) -> Dim:
    return size(host().settings.get(("jax axis", name))) if isinstance(name, str) else None


def vmapped(
    call: Callable[..., Value],
    arguments: tuple[Value, ...],
    keywords: dict[str, Value],
    in_axes: Value = 0,
    out_axes: Value = 0,
    *,
    axis: Axis | None = None,
    axis_name: Value = None,
) -> Value:
    """`vmap(call, in_axes, out_axes)(*arguments, **keywords)`, for a function of ours."""
    axis = axis or Axis("vmap")
    samples = axis.take(arguments, tuple(in_axes) if isinstance(in_axes, list) else in_axes)
    named = {name: one if name == "**" else axis.take(one) for name, one in keywords.items()}
    if not isinstance(samples, tuple):
        raise Unsure
    with named_axis(axis_name, axis.size):
        result = call(*samples, **named)
    return axis.stack(result, out_axes)


def same_types(first: Value, second: Value, what: str, labels: tuple[str, str]) -> Value:
    """The one tree of types that both must be. `what` names the pair, and each label one of them, before its type."""

    def of_leaves(path: trees.Path, a: Value, b: Value) -> Value:
        if not is_array(a):
            return a
        x = JAX.array(a)
        if not is_array(b):
            if isinstance(b, (tuple, list, dict)) and not getattr(b, "_cls_", None):
                raise Clash(f"{what} differ in structure{_at(path)}: an array against a {_container_name(b)}")
            return derived(x, x.shape)
        y = JAX.array(b)

        def complaint() -> str:
            return f"{what} differ{_at(path)}: {labels[0]} {x!r}, and {labels[1]} {y!r}"

        shape = same_shape(x.shape, y.shape, complaint)
        if dtypes.differ(x.dtype, y.dtype):
            raise Clash(complaint(), about_dtype=True)
        made = derived(x if x.is_known else y, shape)
        made.dtype = promoted(x.dtype, y.dtype) if x.dtype == y.dtype else dtypes.best(x.dtype, y.dtype)
        return made

    return trees.map_with_path(of_leaves, first, second, vague=lambda _, a, b: abstract(b), what=what)


def _at(path: trees.Path) -> str:
    return f" at {trees.path_text(path)}" if path else ""


def _container_name(value: Value) -> str:
    return "tuple" if isinstance(value, tuple) else "list" if isinstance(value, list) else "dict"


def carried(step: Callable[[Value], tuple[Value, Value]], initial: Value, name: str) -> tuple[Value, Value]:
    """The carry after any number of steps, and what else a step gives. A weak type may widen once, to what it meets."""
    what, carry, has_widened = f"the carries of {name}", abstract(initial), False
    with tracing(name) as hidden:
        after, extra = step(hidden(carry))

    def widened(_: trees.Path, before: Value, later: Value) -> Value:
        nonlocal has_widened
        if type(before) is not Tensor or not is_weak(before.dtype):
            return before
        dtype = promoted(before.dtype, JAX.array(later).dtype if is_array(later) else None)
        has_widened |= dtype is not None and dtype != before.dtype
        return JAX.new(before.shape, dtype)

    # The step may have changed the containers that it was given.
    carry = trees.map_with_path(widened, abstract(initial), after, what=what)
    if has_widened:
        after, extra = step(abstract(carry))
    return same_types(carry, after, what, ("a step takes", "gives")), extra


def pair_of(result: Value, what: str) -> tuple[Value, Value]:
    """The two parts of what a function gave. `what` says what it must give."""
    if isinstance(result, (tuple, list)) and len(result) == 2 and Gap not in map(type, result):
        return result[0], result[1]
    if type(result) is Tensor and has_rank(result.shape):
        raise Clash(f"{what}, but it gives {result!r}")
    if isinstance(result, (tuple, list)) and Gap not in map(type, result):
        raise Clash(f"{what}, but it gives {len(result)} values")
    blank = trees.blank_for(result._lost_ if isinstance(result, Instance) else result)
    return blank, blank


def scanned(
    step: Callable[[Value, Value], Value], initial: Value, xs: Value, length: Dim = None
) -> tuple[Value, Value]:
    """`lax.scan(step, initial, xs, length)`, for a function of ours."""
    axis = Axis("scan", length)
    sample = axis.take(xs)
    wanted = "the function of scan must give a pair of the carry and an output"
    with tracing("scan") as hidden:
        carry, outputs = carried(lambda carry: pair_of(step(carry, hidden(sample)), wanted), initial, "scan")
    return carry, axis.stack(outputs)
