"""Recurrent cells, and the layers that run them along a sequence."""

from tftypes._analysis.host import host
from tftypes._analysis.models.flax import rules, sequences
from tftypes._analysis.models.flax.nnx.attention import applied
from tftypes._analysis.models.flax.nnx.layers import Linear, configure
from tftypes._analysis.models.flax.nnx.module import Module
from tftypes._analysis.models.flax.nnx.randomness import RngStream, forked
from tftypes._analysis.models.flax.nnx.variables import NNX
from tftypes._analysis.models.jax.mapping import Axis, carried, pair_of
from tftypes._analysis.models.jax_layers.arrays import array, as_value, keep, pair_of_states
from tftypes._analysis.models.reading import size
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import multiply


@NNX()
class RNNCellBase(Module):
    pass


class _Cell(RNNCellBase):
    num_feature_axes = 1

    def initialize_carry(self, input_shape: Value, rngs: Value = None, carry_init: Value = None) -> Value:
        return sequences.blank_state(input_shape, size(self.hidden_features), self.param_dtype)


def _make(arguments: dict[str, Value], gates: int, layers: dict[str, bool]) -> None:
    """`layers` names those for the input and then as many for the state, and says which have a bias."""
    configure(arguments, keep_rngs=False, residual=False)
    cell, rngs = arguments["self"], arguments["rngs"]
    width = as_value(multiply(size(cell.hidden_features), gates))
    for at, (name, use_bias) in enumerate(layers.items()):
        inputs = cell.in_features if at < len(layers) // 2 else cell.hidden_features
        made = Linear(inputs, width, use_bias=use_bias, dtype=cell.dtype, param_dtype=cell.param_dtype, rngs=rngs)
        setattr(cell, name, made)
    cell.rngs = forked(rngs, "carry") if cell.keep_rngs is True else None


def _gates(cell: Module, for_input: Value, for_state: Value, inputs: Value, state: Value) -> list[Tensor]:
    made = applied(for_input, inputs), applied(for_state, state)
    return [one.like((*rules.without(one, -1), size(cell.hidden_features))) for one in made]


@NNX()
class LSTMCell(_Cell):
    def __init__(self, in_features: Value, hidden_features: Value, *, rngs: Value, **options: Value) -> None:
        _make(locals(), 1, {name: name[0] == "h" for name in ("ii", "if_", "ig", "io", "hi", "hf", "hg", "ho")})

    def __call__(self, carry: Value, inputs: Value) -> Value:
        return _step_lstm(self, self.ii, self.hi, carry, inputs)

    def initialize_carry(self, input_shape: Value, rngs: Value = None, carry_init: Value = None) -> Value:
        return _Cell.initialize_carry(self, input_shape), _Cell.initialize_carry(self, input_shape)


def _step_lstm(cell: Module, for_input: Value, for_state: Value, carry: Value, inputs: Value) -> Value:
    memory, state = pair_of_states(carry)
    made = rules.gated(memory, *_gates(cell, for_input, for_state, inputs, state))
    return (made, made.like(made.shape)), made.like(made.shape)


@NNX()
class OptimizedLSTMCell(_Cell):
    def __init__(self, in_features: Value, hidden_features: Value, *, rngs: Value, **options: Value) -> None:
        _make(locals(), 4, {"dense_i": False, "dense_h": True})

    def __call__(self, carry: Value, inputs: Value) -> Value:
        return _step_lstm(self, self.dense_i, self.dense_h, carry, inputs)

    initialize_carry = LSTMCell.initialize_carry


@NNX()
class GRUCell(_Cell):
    def __init__(self, in_features: Value, hidden_features: Value, *, rngs: Value, **options: Value) -> None:
        _make(locals(), 3, {"dense_i": True, "dense_h": False})

    def __call__(self, carry: Value, inputs: Value) -> Value:
        made = rules.gated(carry, *_gates(self, self.dense_i, self.dense_h, inputs, carry))
        return made, made


@NNX()
class SimpleCell(_Cell):
    def __init__(self, in_features: Value, hidden_features: Value, *, rngs: Value, **options: Value) -> None:
        _make(locals(), 1, {"dense_i": True, "dense_h": False})

    __call__ = GRUCell.__call__


@NNX()
class RNN(Module):
    def __init__(self, cell: Value, *, rngs: Value = True, **options: Value) -> None:
        keep({"time_major": False, "return_carry": False, "reverse": False, "keep_order": False, **locals()})
        self.rngs = None if rngs is False else RngStream(0, tag="carry")

    def __call__(self, inputs: Value, *, initial_carry: Value = None, **options: Value) -> Value:
        place, step = sequences.time_axis(self, array(inputs), options)
        if initial_carry is None:
            initial_carry = host().call_method(self.cell, "initialize_carry", step, self.rngs)
        axis, wanted = Axis("RNN"), "a cell must give a pair of the carry and an output"
        sample = axis.take(inputs, place)
        carry, output = carried(
            lambda carry: pair_of(host().call(self.cell, carry, sample), wanted), initial_carry, "RNN"
        )
        outputs = axis.stack(output, place)
        return (carry, outputs) if sequences.chosen(self, "return_carry", options) else outputs


@NNX()
class Bidirectional(Module):
    def __init__(self, forward_rnn: Value, backward_rnn: Value, *, rngs: Value = True, **options: Value) -> None:
        keep({"merge_fn": sequences.CONCATENATE, "time_major": False, "return_carry": False, **locals()})
        self.rngs = None if rngs is False else RngStream(0, tag="carry")

    def __call__(self, inputs: Value, *, initial_carry: Value = None, **options: Value) -> Value:
        return sequences.both_ways(self, inputs, initial_carry, options)
