"""`x.at[key]`, which gives a changed copy."""

from tftypes._analysis.models.jax.dialect import JAX
from tftypes._analysis.models.numpy.selecting import indexed_shape, item_at
from tftypes._analysis.shapes import Unsure, must_broadcast_to
from tftypes._analysis.values import Instance, Tensor, Value
from tftypes._sizes import shape_text


@JAX.method.attribute("at")
def at(self: Tensor) -> Value:
    return Indexer(self)


class Indexer(Instance):
    _frozen_ = True

    def __init__(self, array: Tensor) -> None:
        self.array = array

    def __getitem__(self, key: Value) -> Value:
        return Places(self.array, key)


class Places(Instance):
    _frozen_ = True

    def __init__(self, array: Tensor, index: Value) -> None:
        self.array, self.index = array, index

    def get(self, **options: Value) -> Value:
        x = item_at(JAX, self.array, self.index)
        return JAX.new(x.shape, x.dtype)

    def set(self, values: Value, **options: Value) -> Value:
        return _updated(self, values)

    def add(self, values: Value, **options: Value) -> Value:
        return _updated(self, values)

    subtract = multiply = mul = min = max = add

    def apply(self, func: Value, **options: Value) -> Value:
        return _updated(self, 0)

    def divide(self, values: Value, **options: Value) -> Value:
        made = _updated(self, values)
        return JAX.new(made.shape, JAX.floating(made.dtype))

    def power(self, values: Value, **options: Value) -> Value:
        made = _updated(self, values)
        return JAX.new(made.shape, None if made.dtype == "bool" else made.dtype)


def _updated(places: Places, values: Value) -> Tensor:
    x: Tensor = places.array
    try:
        target, given = indexed_shape(JAX, x, places.index), JAX.array(values)
    except Unsure:
        return JAX.new(x.shape, x.dtype)
    if 0 not in target:
        must_broadcast_to(
            given.shape, target, lambda: f"cannot put {given!r} into the part {shape_text(target)} of {x!r}"
        )
    return JAX.new(x.shape, x.dtype)
