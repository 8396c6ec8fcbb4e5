"""Pooling."""

from tftypes._analysis.models.keras.layers.convolutions import apart, slid, spelt_out
from tftypes._analysis.models.keras.layers.defining import define, each, for_ranks, keep, moved, tensor
from tftypes._analysis.models.keras.tensors import is_symbolic
from tftypes._analysis.models.reading import flag
from tftypes._analysis.shapes import Clash, Unsure
from tftypes._analysis.values import Tensor, Value


@for_ranks
def _add_pools(rank: int) -> None:
    def init(
        self: Value,
        pool_size: Value = 2,
        strides: Value = None,
        padding: Value = "valid",
        data_format: Value = None,
        **kwargs: Value,
    ) -> None:
        keep(locals(), **spelt_out(rank, pool_size=pool_size, strides=pool_size if strides is None else strides))

    def call(self: Value, inputs: Value, **kwargs: Value) -> Tensor:
        image = apart(self, x := tensor(inputs), rank)
        try:
            sides = slid(self, x, image.sizes, self.pool_size)
        except Clash:
            if is_symbolic(x):
                raise
            raise Unsure from None  # Some kernels give an empty result.
        return moved(self, x, image.shaped(sides, image.channels))

    def init_global(self: Value, data_format: Value = None, keepdims: Value = False, **kwargs: Value) -> None:
        keep(locals())

    def call_global(self: Value, inputs: Value, **kwargs: Value) -> Tensor:
        image = apart(self, x := tensor(inputs), rank)
        made = moved(self, x, image.shaped((1,) * rank * flag(self.keepdims), image.channels))
        made.dtype = made.dtype if made.dtype != x.dtype or "float" in str(x.dtype) else None
        return made

    def init_adaptive(self: Value, output_size: Value, data_format: Value = None, **kwargs: Value) -> None:
        keep(locals())

    def call_adaptive(self: Value, inputs: Value, **kwargs: Value) -> Tensor:
        image = apart(self, x := tensor(inputs), rank)
        return moved(self, x, image.shaped(each(self.output_size, rank), image.channels))

    for long, short in (("Max", "Max"), ("Average", "Avg")):
        define(f"{long}Pooling{rank}D {short}Pool{rank}D", __init__=init, call=call)
        define(f"Global{long}Pooling{rank}D Global{short}Pool{rank}D", __init__=init_global, call=call_global)
        define(f"Adaptive{long}Pooling{rank}D", __init__=init_adaptive, call=call_adaptive)
