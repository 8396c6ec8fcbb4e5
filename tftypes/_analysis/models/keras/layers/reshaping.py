"""Layers that move, repeat, pad or crop their input's elements."""

from tftypes._analysis.models.keras.layer import Layer
from tftypes._analysis.models.keras.layers.convolutions import apart
from tftypes._analysis.models.keras.layers.defining import define, each, for_ranks, keep, layers, moved, tensor
from tftypes._analysis.models.keras.specs import InputSpec, must_have_rank
from tftypes._analysis.models.reading import integer, is_size, sequence, size, sizes
from tftypes._analysis.models.tensorflow.dynamic import is_dynamic
from tftypes._analysis.rules import layout
from tftypes._analysis.shapes import UNKNOWN, Clash, Shape, element_count, split, with_rank
from tftypes._analysis.values import Tensor, Value
from tftypes._sizes import Dim, add, multiply, subtract


def _batch_and_rest(x: Tensor) -> tuple[Dim, Shape]:
    before = split(x.shape)[0]
    return (before[0], x.shape[1:]) if before else (None, UNKNOWN)


@layers()
class Flatten(Layer):
    def __init__(self, data_format: Value = None, **kwargs: Value) -> None:
        keep(locals(), input_spec=InputSpec(min_ndim=1))

    def call(self, inputs: Value, **kwargs: Value) -> Tensor:
        batch, rest = _batch_and_rest(x := tensor(inputs))
        return moved(self, x, (batch, element_count(rest)), declares_floats=False)


@layers()
class Reshape(Layer):
    def __init__(self, target_shape: Value, **kwargs: Value) -> None:
        keep(locals(), target_shape=tuple(target_shape) if isinstance(target_shape, list) else target_shape)

    def call(self, inputs: Value, **kwargs: Value) -> Tensor:
        batch, rest = _batch_and_rest(x := tensor(inputs))
        target = sizes(self.target_shape)
        try:
            shape = layout.reshape(rest, target)
        except Clash:
            if not any(map(is_dynamic, rest)):
                raise
            shape = tuple(None if one == -1 else one for one in target)
        return moved(self, x, (batch, *shape), declares_floats=False)


@layers()
class Permute(Layer):
    def __init__(self, dims: Value, **kwargs: Value) -> None:
        keep(locals())
        order = sizes(dims)
        if all(isinstance(one, int) for one in order) and set(order) != set(range(1, len(order) + 1)):
            raise Clash(f"Permute takes an order of the axes from 1 to {len(order)}, but was given {list(order)}")

    def call(self, inputs: Value, **kwargs: Value) -> Tensor:
        x, order = tensor(inputs), (0, *map(integer, sequence(self.dims)))
        must_have_rank(self, x, len(order))
        return moved(self, x, layout.transpose(with_rank(x.shape, len(order)), order), declares_floats=False)


@layers()
class RepeatVector(Layer):
    def __init__(self, n: Value, **kwargs: Value) -> None:
        keep(locals())

    def call(self, inputs: Value, **kwargs: Value) -> Tensor:
        must_have_rank(self, x := tensor(inputs), 2)
        batch, features = with_rank(x.shape, 2)
        return moved(self, x, (batch, size(self.n), features))


def _margins(setting: Value, rank: int) -> list[Dim]:
    """What is added to each spatial axis, or taken from it, at both ends together."""
    if is_size(setting):
        return [multiply(size(setting), 2)] * rank
    pairs = [setting] if rank == 1 else sequence(setting)
    if len(pairs) != rank:
        raise Clash(f"it takes one margin for each of {rank} spatial axes, but was given {len(pairs)}")
    return [add(*each(pair, 2)) for pair in pairs]


@for_ranks
def _add_resizing(rank: int) -> None:
    def layout_of(data_format: Value) -> Value:
        return "channels_last" if rank == 1 else data_format

    def init_up(self: Value, size: Value = 2, data_format: Value = None, *rest: Value, **kwargs: Value) -> None:
        keep({"self": self, "size": size, "data_format": layout_of(data_format), "kwargs": kwargs})

    def call_up(self: Value, inputs: Value, **kwargs: Value) -> Tensor:
        image = apart(self, x := tensor(inputs), rank)
        return moved(self, x, image.shaped(tuple(map(multiply, image.sizes, each(self.size, rank))), image.channels))

    def init_padding(self: Value, padding: Value = 1, data_format: Value = None, **kwargs: Value) -> None:
        keep(locals())

    def call_padding(self: Value, inputs: Value, **kwargs: Value) -> Tensor:
        image = apart(self, x := tensor(inputs), rank)
        return moved(self, x, image.shaped(tuple(map(add, image.sizes, _margins(self.padding, rank))), image.channels))

    usual_crop = 0 if rank == 2 else 1

    def init_cropping(self: Value, cropping: Value = usual_crop, data_format: Value = None, **kwargs: Value) -> None:
        keep({"self": self, "cropping": cropping, "data_format": layout_of(data_format), "kwargs": kwargs})

    def call_cropping(self: Value, inputs: Value, **kwargs: Value) -> Tensor:
        image = apart(self, x := tensor(inputs), rank)
        left = tuple(map(subtract, image.sizes, _margins(self.cropping, rank)))
        if any(isinstance(one, int) and one <= 0 for one in left):
            raise Clash(f"it crops away all of {{input}}, which is {x!r}")
        return moved(self, x, image.shaped(left, image.channels))

    define(f"UpSampling{rank}D", __init__=init_up, call=call_up)
    define(f"ZeroPadding{rank}D", __init__=init_padding, call=call_padding)
    define(f"Cropping{rank}D", __init__=init_cropping, call=call_cropping)
