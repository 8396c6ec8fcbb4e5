"""Recurrent layers, their cells, and the wrappers that run a layer along time."""

from tftypes._analysis.host import host
from tftypes._analysis.models.keras.calling import passed_on, seen_shape
from tftypes._analysis.models.keras.configs import remade
from tftypes._analysis.models.keras.layer import Layer, build_for
from tftypes._analysis.models.keras.layers.convolutions import apart, slid
from tftypes._analysis.models.keras.layers.defining import (
    built_size,
    computed,
    define,
    each,
    for_ranks,
    keep,
    layers,
    must_match,
    tensor,
    weight,
)
from tftypes._analysis.models.keras.members import is_layer, own_method
from tftypes._analysis.models.keras.settings import is_channels_first
from tftypes._analysis.models.keras.specs import class_name, conflict, must_have_rank, size_along
from tftypes._analysis.models.keras.tensors import eager, is_symbolic
from tftypes._analysis.models.keras.trees import flat, with_tensors
from tftypes._analysis.models.reading import flag, sequence, size
from tftypes._analysis.models.table import lookup
from tftypes._analysis.shapes import UNKNOWN, Clash, Shape, Unsure, has_rank, last, split, with_rank
from tftypes._analysis.values import List, Tensor, Unknown, Value, has_gap
from tftypes._sizes import Dim, add, multiply

_GATES = {"SimpleRNN": 1, "GRU": 3, "LSTM": 4}


class Cell(Layer):
    def build(self, input_shape: Value = None) -> None:
        units = size(self.units)
        width = multiply(units, self._gates)
        self.kernel = weight(self, built_size(input_shape, -1), width)
        self.recurrent_kernel = weight(self, units, width)
        is_double = self._gates == _GATES["GRU"] and flag(vars(self).get("reset_after", True))
        self.bias = weight(self, *[2] * is_double, width, present=self.use_bias)
        self.built = True

    def call(self, inputs: Value, states: Value = None, **kwargs: Value) -> Value:
        x = tensor(inputs)
        must_match(self, x, -1, vars(self).get("kernel"), 0)
        shape = (*last(x.shape, 1)[0], size(self.units))
        new = List(computed(self, shape) for _ in flat(self.state_size))
        return computed(self, shape), new[0] if isinstance(states, Tensor) else new

    def get_initial_state(self, batch_size: Value = None, **kwargs: Value) -> Value:
        return [computed(self, (size(batch_size), width)) for width in _state_sizes(self)]


def _state_sizes(cell: Value) -> list[Dim]:
    widths = flat(host().attribute(cell, "state_size"))
    if any(isinstance(one, tuple) or (isinstance(one, Unknown) and not isinstance(cell, Cell)) for one in widths):
        raise Unsure
    return [size(one) for one in widths]


@layers()
class StackedRNNCells(Layer):
    def __init__(self, cells: Value, **kwargs: Value) -> None:
        keep(locals())

    state_size = property(lambda self: [host().attribute(cell, "state_size") for cell in sequence(self.cells)])
    output_size = property(lambda self: _output_size(sequence(self.cells)[-1]))

    def build(self, input_shape: Value = None) -> None:
        for cell in sequence(self.cells):
            build_for(cell, input_shape)
            input_shape = (None, _output_size(cell))
        self.built = True


def _output_size(cell: Value) -> Value:
    declared = host().attribute(cell, "output_size", None)
    return flat(host().attribute(cell, "state_size"))[0] if declared is None else declared


def _step(x: Tensor) -> Shape:
    """The shape of one step of a sequence."""
    return (x.shape[0], *x.shape[2:]) if len(split(x.shape)[0]) > 1 else (*UNKNOWN, size_along(x.shape, -1))


@layers()
class RNN(Layer):
    supports_masking = True

    def __init__(
        self,
        cell: Value,
        return_sequences: Value = False,
        return_state: Value = False,
        go_backwards: Value = False,
        stateful: Value = False,
        *rest: Value,
        **kwargs: Value,
    ) -> None:
        keep(locals(), cell=StackedRNNCells(cell) if isinstance(cell, (tuple, list)) else cell)

    def build(self, sequences_shape: Value = None, initial_state_shape: Value = None) -> None:
        # With no axis of steps, it is the call that says what is wrong.
        if isinstance(sequences_shape, (tuple, list)) and len(sequences_shape) > 2 and not has_gap(sequences_shape[:2]):
            build_for(self.cell, (*sequences_shape[:1], *sequences_shape[2:]))
            self._batch_size = sequences_shape[0] if self.stateful is True else None
        else:
            build_for(self.cell, seen_shape(tensor(None)))
        self.built = True

    def call(self, sequences: Value, initial_state: Value = None, **kwargs: Value) -> Value:
        x, cell = tensor(sequences), self.cell
        if isinstance(cell, Cell):
            if len(x.shape) == 2 and has_rank(x.shape):
                cure = "add an axis, or give a recurrent layer before it return_sequences=True"
                raise Clash(f"{class_name(self)} takes [batch, steps, features], but {{input}} is {x!r}: {cure}")
            must_have_rank(self, x, 3)
            must_match(self, x, -1, vars(cell).get("kernel"), 0)
        batch, steps = (size_along(x.shape, axis) for axis in (0, 1))
        if conflict(kept := size(vars(self).get("_batch_size")), batch) and not is_symbolic(x):
            raise Clash(f"{class_name(self)} keeps the states of {kept} samples, but {{input}} is {x!r}", kept, batch)
        widths = _state_sizes(cell)
        _must_be_states(self, x, initial_state, widths)
        if is_layer(cell) and own_method(cell, "call") is not None and not is_symbolic(x):
            states = List(computed(self, (batch, width)) for width in widths)
            host().call(cell, computed(self, _step(x)), states)
        result = computed(self, (batch, *[steps] * flag(self.return_sequences), size(_output_size(cell))))
        if not flag(self.return_state):
            return result
        if isinstance(cell, StackedRNNCells):
            raise Unsure
        return result, *[computed(self, (batch, width)) for width in widths]

    def compute_mask(self, inputs: Value, mask: Value = None) -> Value:
        return flat(mask)[0] if flag(self.return_sequences) else None

    def get_initial_state(self, batch_size: Value = None) -> Value:
        batch = (
            size_along(batch_size.shape, 0) if isinstance(batch_size, Tensor) and batch_size.shape else size(batch_size)
        )
        return [computed(self, (batch, width)) for width in _state_sizes(self.cell)]


def _must_be_states(layer: Value, x: Tensor, given: Value, widths: list[Dim]) -> None:
    states = [] if given is None else flat(given)
    if (
        is_symbolic(x, *states)
        or not isinstance(layer.cell, Cell)
        or not all(isinstance(one, Tensor) for one in states)
    ):
        return
    if 0 < len(states) < len(widths):
        raise Clash(f"{class_name(layer)} takes {len(widths)} initial states, but was given {len(states)}")
    for state, width in zip(states[:1], widths, strict=False):
        if conflict(found := size_along(state.shape, -1), width):
            raise Clash(f"{class_name(layer)} has {width} units, but its initial state is {state!r}", width, found)


def _add_recurrent(name: str, gates: int) -> None:
    def init_cell(self: Value, units: Value, *rest: Value, use_bias: Value = True, **kwargs: Value) -> None:
        keep({"self": self, "units": units, "use_bias": use_bias, "kwargs": kwargs}, output_size=units)
        self.state_size = List([units, units]) if name == "LSTM" else units

    def init(self: Value, units: Value, activation: Value = "tanh", *rest: Value, **kwargs: Value) -> None:
        if len(rest) > 1:
            raise Unsure
        switches = dict.fromkeys(("return_sequences", "return_state", "go_backwards", "stateful"), False)
        own = {key: kwargs[key] for key in ("use_bias", "reset_after", "dtype") if key in kwargs}
        cell = lookup(f"keras.layers.{name}Cell")(units, name=f"{name.lower()}_cell", **own)
        keep({"self": self, "units": units, "activation": activation, "kwargs": switches | kwargs}, cell=cell)

    define(f"{name}Cell", Cell, __init__=init_cell, _gates=gates)
    define(name, RNN, __init__=init)


for _name, _gates in _GATES.items():
    _add_recurrent(_name, _gates)


@for_ranks
def _add_convolutional(rank: int) -> None:
    def init(
        self: Value,
        filters: Value,
        kernel_size: Value,
        strides: Value = 1,
        padding: Value = "valid",
        data_format: Value = None,
        dilation_rate: Value = 1,
        *rest: Value,
        use_bias: Value = True,
        return_sequences: Value = False,
        return_state: Value = False,
        **kwargs: Value,
    ) -> None:
        keep(locals())

    def build(self: Value, sequences_shape: Value = None, initial_state_shape: Value = None) -> None:
        window, width = each(self.kernel_size, rank), multiply(size(self.filters), 4)
        weight(self, *window, built_size(sequences_shape, 2 if is_channels_first(self.data_format) else -1), width)
        weight(self, *window, size(self.filters), width)
        weight(self, width, present=self.use_bias)
        self.built = True

    def call(self: Value, sequences: Value, initial_state: Value = None, **kwargs: Value) -> Value:
        must_have_rank(self, x := tensor(sequences), rank + 3)
        batch, steps, *frame = with_rank(x.shape, rank + 3)
        image = apart(self, x.like((batch, *frame)), rank)
        state = image.shaped(slid(self, x, image.sizes, self.kernel_size, self.dilation_rate), size(self.filters))
        result = computed(self, (batch, *[steps] * flag(self.return_sequences), *state[1:]))
        return (result, computed(self, state), computed(self, state)) if flag(self.return_state) else result

    define(f"ConvLSTM{rank}D", RNN, __init__=init, build=build, call=call)


@layers()
class Bidirectional(Layer):
    supports_masking = True

    def __init__(
        self,
        layer: Value,
        merge_mode: Value = "concat",
        weights: Value = None,
        backward_layer: Value = None,
        **kwargs: Value,
    ) -> None:
        keep(locals())
        del vars(self)["layer"]
        self.forward_layer = remade(layer)
        self.backward_layer = remade(layer, go_backwards=True) if backward_layer is None else backward_layer
        self.return_sequences = host().attribute(layer, "return_sequences", False)
        self.return_state = host().attribute(layer, "return_state", False)

    def build(self, sequences_shape: Value = None, initial_state_shape: Value = None) -> None:
        for layer in (self.forward_layer, self.backward_layer):
            if isinstance(layer, RNN) and own_method(layer, "build") is None:
                type(layer).build(layer, sequences_shape)
        self.built = True

    def call(self, sequences: Value, initial_state: Value = None, **kwargs: Value) -> Value:
        states = None if initial_state is None or isinstance(initial_state, Unknown) else flat(initial_state)
        half = len(states or ()) // 2
        forward = host().call(self.forward_layer, sequences, initial_state=states and List(states[:half]))
        backward = host().call(self.backward_layer, sequences, initial_state=states and List(states[half:]))
        (a, *ours), (b, *theirs) = flat(forward), flat(backward)
        if not isinstance(a, Tensor) or not isinstance(b, Tensor) or isinstance(self.merge_mode, Unknown):
            raise Unsure
        leading, (width,) = last(a.shape, 1)
        width = add(width, size_along(b.shape, -1)) if self.merge_mode == "concat" else width
        merged = [computed(self, (*leading, width))] if self.merge_mode else [a, b]
        results = [computed(self, one.shape) for one in (*merged, *ours, *theirs)]
        return results[0] if len(results) == 1 else tuple(results)

    def compute_mask(self, inputs: Value, mask: Value = None) -> Value:
        return flat(mask)[0] if flag(self.return_sequences) else None


@layers()
class Wrapper(Layer):
    def __init__(self, layer: Value, **kwargs: Value) -> None:
        keep(locals())

    def build(self, input_shape: Value = None) -> None:
        build_for(self.layer, input_shape)
        self.built = True


@layers()
class TimeDistributed(Wrapper):
    supports_masking = True

    def build(self, input_shape: Value = None) -> None:
        self.built = True

    def call(self, inputs: Value, **kwargs: Value) -> Value:
        x = tensor(inputs)
        if has_rank(x.shape) and len(x.shape) < 3:
            raise Clash(
                f"TimeDistributed takes at least 3 axes, with the batch and the time first, but {{input}} is {x!r}"
            )
        frame = passed_on(x, _step(x), x.dtype, in_graph=is_symbolic(x))
        frame.attributes = None  # A mask is over time.

        def in_time(y: Tensor) -> Tensor:
            is_ranked = has_rank(y.shape) and y.shape
            shape = (y.shape[0], size_along(x.shape, 1), *y.shape[1:]) if is_ranked else y.shape
            return eager(shape, y.dtype)

        return with_tensors(in_time, host().call(self.layer, frame))
