"""The core of `keras.ops`: conversions, slices and control flow."""

from functools import partial

from tftypes._analysis.host import host
from tftypes._analysis.models.keras.ops.dialect import KERAS, ops, under
from tftypes._analysis.models.keras.tensors import uses_tensorflow
from tftypes._analysis.models.reading import sequence, size
from tftypes._analysis.models.table import lookup
from tftypes._analysis.models.tensorflow import arranging, loops, nests
from tftypes._analysis.models.tensorflow.dynamic import shape_given, static_shape
from tftypes._analysis.models.tensorflow.operations import is_symbolic
from tftypes._analysis.models.tensorflow.selecting import sliced
from tftypes._analysis.models.tensorflow.training import custom_gradient
from tftypes._analysis.shapes import Clash, Unsure, has_rank, with_rank
from tftypes._analysis.values import Gap, Tensor, Unknown, Value, shape_value
from tftypes._sizes import shape_text

core = under("core")


@core()
def shape(x: Value) -> Value:
    given = KERAS.array(x)
    if given is not x:
        given.cause = getattr(x, "cause", None)
    return static_shape(given) if is_symbolic(given) else shape_value(given)


@core()
def dtype(x: Value) -> Value:
    name = x.dtype if isinstance(x, Tensor) else None
    return name if isinstance(name, str) else host().unknown("a dtype that is not known", "", "str")


@core("cast saturate_cast")
def cast(x: Value, dtype: Value) -> Tensor:
    given = KERAS.array(x)
    return KERAS.new(given.shape, KERAS.asked(dtype, KERAS.default_float), given.values)


@core()
def convert_to_tensor(x: Value, dtype: Value = None, sparse: Value = None, ragged: Value = None) -> Tensor:
    given = KERAS.array(x)
    return KERAS.new(given.shape, KERAS.asked(dtype, given.dtype), given.values)


@core()
def convert_to_numpy(x: Value) -> Value:
    given = KERAS.array(x)
    if not isinstance(x, Tensor) or given.dtype == "string":
        raise Unsure
    return Tensor(x.shape, x.dtype, "numpy", given.values)


@core()
def is_tensor(x: Value) -> Value:
    if isinstance(x, Unknown) and x.kind in (None, "tensor"):
        return x.derived("bool")
    if isinstance(x, Tensor) and x.kind != "keras.Tensor" and not is_symbolic(x):
        return host().unknown("a test for a tensor of the backend", "", "bool")
    return isinstance(x, Tensor) and not is_symbolic(x)


@core()
def stop_gradient(variable: Value) -> Tensor:
    return convert_to_tensor(variable)


core.set("custom_gradient", custom_gradient)


@core()
def unstack(x: Value, num: Value = None, axis: Value = 0) -> Value:
    return _ours(arranging.unstack(KERAS.array(x), num, axis))


def _ours(parts: list[Value]) -> list[Value]:
    return [Gap(KERAS.array(one.item), one.length) if type(one) is Gap else KERAS.array(one) for one in parts]


@core("slice")
def window(inputs: Value, start_indices: Value, shape: Value) -> Tensor:
    x = KERAS.array(inputs)
    return x.like(sliced(x.shape, shape_given(start_indices), shape_given(shape), is_bounded=uses_tensorflow()))


@core()
def slice_update(inputs: Value, start_indices: Value, updates: Value) -> Tensor:
    x, part = KERAS.arrays(inputs, updates)
    if has_rank(x.shape) and has_rank(part.shape):
        with_rank(part.shape, len(x.shape), "the update")
        if any(isinstance(a, int) and isinstance(b, int) and b > a for a, b in zip(x.shape, part.shape, strict=True)):
            raise Clash(f"an update of {shape_text(part.shape)} does not fit in {x!r}")
    return x.like(x.shape)


@core()
def scatter(indices: Value, values: Value, shape: Value) -> Tensor:
    return KERAS.array(values).like(shape_given(shape))


@core()
def scatter_update(inputs: Value, indices: Value, updates: Value, reduction: Value = None) -> Tensor:
    return convert_to_tensor(inputs).like(KERAS.array(inputs).shape)


@core()
def cond(pred: Value, true_fn: Value, false_fn: Value) -> Value:
    ways = [partial(host().call, true_fn), partial(host().call, false_fn)]
    return loops.any_of(ways) if is_symbolic(pred) else loops.chosen(pred, *ways)


@core()
def switch(index: Value, branches: Value, *operands: Value) -> Value:
    return loops.switched(index, [partial(host().call, branch, *operands) for branch in sequence(branches)])


def _carried(state: Value) -> Value:
    """A loop makes tensors of numbers, whose values it then changes."""
    return nests.mapped(lambda leaf: KERAS.array(leaf) if isinstance(leaf, (int, float)) else leaf, state)


@core()
def while_loop(cond: Value, body: Value, loop_vars: Value, maximum_iterations: Value = None) -> Value:
    is_spread = isinstance(loop_vars, (tuple, list))

    def step(state: Value) -> Value:
        host().call(cond, *state)
        result = host().call(body, *state)
        return result if is_spread and isinstance(result, (tuple, list, Unknown)) else (result,)

    if isinstance(loop_vars, Unknown):
        raise Unsure
    result = loops.settled(step, _carried(tuple(sequence(loop_vars)) if is_spread else (loop_vars,)))
    return result if is_spread else host().item(result, 0)


@core()
def fori_loop(lower: Value, upper: Value, body_fun: Value, init_val: Value) -> Value:
    return loops.settled(lambda state: host().call(body_fun, KERAS.new((), "int32"), state), _carried(init_val))


@core()
def scan(
    f: Value, init: Value, xs: Value = None, length: Value = None, reverse: Value = False, unroll: Value = 1
) -> Value:
    count = size(length) if xs is None else loops.leading_size(xs)
    row = nests.mapped(lambda leaf: loops.one_row(leaf, "keras"), xs)
    outputs: list[Value] = []

    def step(carry: Value) -> Value:
        result = host().call(f, carry, row)
        outputs.append(host().item(result, 1))
        return host().item(result, 0)

    final = loops.settled(step, _carried(init))
    if not outputs:
        raise Unsure
    return final, host().unknown("no output") if outputs[-1] is None else loops.stacked(outputs[-1], count, "keras")


@core()
def associative_scan(f: Value, elems: Value, reverse: Value = False, axis: Value = 0) -> Value:
    return nests.mapped(lambda leaf: leaf.like(leaf.shape) if isinstance(leaf, Tensor) else Unknown(), elems)


core.set("map", lambda f, xs: loops.over_rows(f, xs, "keras"))
core.set("vectorized_map", lambda function, elements: loops.over_rows(function, elements, "keras"))


@ops()
def rearrange(tensor: Value, pattern: Value, **axes_lengths: Value) -> Value:
    return lookup("einops.rearrange").function(KERAS.array(tensor), pattern, **axes_lengths)
