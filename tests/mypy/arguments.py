"""Random arguments for each shape rule, under the rule's own names.

They are meant to fit, but `Draw.slip` now and then bends a size or an axis. Only the framework says which is which.
"""

import math
from dataclasses import dataclass


@dataclass
class Code:
    """An argument that is written as it stands."""

    text: str

    def __repr__(self):
        return self.text


class Draw:
    def __init__(self, random, make_tensor, x, shape, slips):
        self.random, self.make_tensor, self.x, self.shape, self.slips = random, make_tensor, x, shape, slips
        self.rank = len(shape)

    def slip(self):
        return self.slips and self.random.random() < 0.4

    def one(self, *options):
        return self.random.choice(options)

    def size(self):
        return self.random.randint(1, 5)

    def sizes(self, rank=None):
        return tuple(self.size() for _ in range(self.random.randint(1, 3) if rank is None else rank))

    def bent(self, sizes):
        sizes = list(sizes)
        if sizes and self.slip():
            sizes[self.random.randrange(len(sizes))] += self.one(1, 2)
        return tuple(sizes)

    def tensor(self, shape, kind="float"):
        shape = self.bent(shape)
        return self.make_tensor((*shape, 2) if self.slip() and self.slip() else shape, kind)

    def partner(self, kind="float"):
        """A tensor that broadcasts with the input."""
        return self.tensor(
            [self.one(size, size, 1) for size in self.shape[self.random.randint(0, self.rank // 2) :]], kind
        )

    def axis(self, extra=0):
        rank = self.rank + extra
        return self.one(rank, -rank - 1) if self.slip() or not rank else self.random.randrange(-rank, rank)

    def axes(self):
        return self.axis() if self.one(0, 1) or self.rank < 2 else (0, self.axis() if self.slips else -1)

    def with_size(self, axis, size):
        return [size if self.rank and place == axis % self.rank else old for place, old in enumerate(self.shape)]

    def at(self, axis):
        return self.shape[axis % self.rank] if self.rank else 1

    def maybe(self, **arguments):
        return {name: value for name, value in arguments.items() if self.random.random() < 0.65}

    def factors(self, count):
        first = self.one(*[n for n in range(1, count + 1) if count % n == 0] or [1])
        sizes = list(self.bent([first, count // first, *[1] * self.one(0, 1)]))
        if self.one(0, 1):
            sizes[self.random.randrange(len(sizes))] = -1
        return tuple(sizes)

    def order(self):
        order = self.random.sample(range(self.rank), self.rank)
        return tuple(order[1:] if self.slip() else order)


def _matmul(d):
    flips = d.maybe(flip_x=d.one(True, False), flip_y=d.one(True, False)) if "flip_y" in d.names else {}
    inner = d.at(-2 if flips.get("flip_x") else -1)
    right = (d.size(), inner) if flips.get("flip_y") else (inner, d.size())
    return {"y": d.tensor(d.one(right, (*d.shape[:-2], *right), (inner,))), **flips}


def _ranked_matmul(d):
    left = d.sizes(d.presets["ranks"][0])
    return {"x": d.tensor(left), "y": d.tensor((*left[:-2], left[-1], d.size())[: d.presets["ranks"][1]])}


def _tensordot(d):
    axis = d.axis()
    if d.one(0, 1):
        return {"y": d.tensor((d.size(), d.at(axis))), "axes": ([axis], [1])}
    count = min(d.rank, d.one(1, 2))
    return {"y": d.tensor((*d.shape[d.rank - count :], d.size())), "axes": count}


def _einsum(d):
    letters = "abcdefgh"[: d.rank]
    explicit = f"{letters},{letters[-1:]}z->z{letters[:-1]}"
    equation = d.one(explicit, explicit, f"{letters},{letters[-1:]}z", "...i,iz->...z")
    return {"equation": equation, "operands": [d.x, d.tensor((d.at(-1), d.size()))]}


def _joined(d, axis):
    return [d.x, *[d.tensor(d.with_size(axis, d.size())) for _ in range(d.one(1, 2))]]


def _split(d):
    axis = d.axis()
    size = d.at(axis)
    return {"sections": d.one(d.one(1, 2, 3), list(d.bent([size // 2, size - size // 2]))), "axis": axis}


def _index(d):
    def key(size):
        if d.one(0, 1):
            return str(size if d.slip() else d.random.randrange(-size, max(size, 1)))
        return d.one(":", ":", "1:", ":-1", "::2", ":2", "None", "-2:")

    keys = [key(size) for size in d.shape[: d.random.randint(1, max(d.rank, 1))]] + ["0"] * d.slip()
    options = [keys, keys, ["...", key(d.at(-1))], [repr(d.make_tensor((2, 2), "int"))]]
    return {"key": Code(", ".join(d.one(*options)) or "None")}


def _window(d, channels_last, layer=False):
    rank, channels, outputs, length = d.presets["rank"], d.size(), d.size(), d.one(1, 2, 3)
    sizes = [d.random.randint(4, 8) for _ in range(rank)]
    window = [length + 20 * (d.slip() and d.slip())] * rank
    if channels_last:
        given = {"padding": d.one("valid", "same") if layer else d.one("VALID", "SAME"), "stride": d.one(1, 2)}
        if rank == 3 and not layer:
            given["stride"] = [1, *[given["stride"]] * 3, 1]
        given |= {"x": d.tensor((2, *sizes, channels)), "filters": d.tensor((*window, channels, outputs))}
    else:
        given = d.maybe(stride=d.one(1, 2), padding=d.one(0, length // 2), dilation=d.one(1, 2))
        given |= {"x": d.tensor((2, channels, *sizes)), "weight": d.tensor((outputs, channels, *window))}
    return given | {"window": d.one(window[0], tuple(window)), "inputs": channels, "outputs": outputs}


def _attention(d):
    b, t, s, e = d.sizes(4)
    tensors = {"query": (b, t, e), "key": (b, s, e), "value": (b, s, d.size())}
    return {name: d.make_tensor(shape, "float") for name, shape in tensors.items()} | d.maybe(mask=d.tensor((t, s)))


def _reduce(d):
    return d.maybe(axis=d.axes(), keepdims=d.one(True, False))


def _reduce_one(d):
    return d.maybe(axis=d.axis(), keepdims=d.one(True, False))


def _indices_along(d):
    axis = d.axis()
    return {"axis": axis, "indices": d.tensor(d.with_size(axis, d.size()), "int")}


def _unflatten(d):
    axis = d.axis()
    return {"axis": axis, "shape": d.factors(d.at(axis))}


def _concat(d):
    axis = d.axis()
    return {"parts": _joined(d, axis), "axis": axis}


# The input `x` is added where a rule has one and none is given here.
ARGUMENTS = {
    "create": lambda d: {"shape": d.sizes()},
    "create_like": lambda d: {"shape": d.sizes()},
    "fill": lambda d: {"shape": d.sizes(), "value": d.one(1.5, 2)},
    "eye": lambda d: {"rows": d.size(), **d.maybe(columns=d.size(), batch=[2])},
    "arange": lambda d: {"start": d.one(1, 2), **d.one({}, {"stop": 7}, {"stop": 9, "step": d.one(2, 3)})},
    "linspace": lambda d: {"start": 0.0, "stop": 1.0, "count": d.size()},
    "same": lambda d: {},
    "pair": lambda d: {"y": d.partner(d.other_kind) if d.one(0, 1, 1, 1) else 2.0},
    "compare": lambda d: {"y": d.partner()},
    "clip": lambda d: {"low": d.one(0.0, d.partner()), "high": d.one(1.0, d.partner())},
    "where": lambda d: {"condition": d.partner("bool"), "y": d.partner()},
    "update": lambda d: {"y": d.partner(d.other_kind) if d.one(0, 1) else 2.0},
    "along": lambda d: {"axis": d.axis()},
    "scan": lambda d: {"axis": d.axis()},
    "triangle": lambda d: {},
    "reduce": _reduce,
    "reduce_one": _reduce_one,
    "reduce_first": _reduce_one,
    "reduce_with_indices": _reduce_one,
    "moments": lambda d: {"axis": [d.axis()], **d.maybe(keepdims=True)},
    "top": lambda d: {"count": d.one(1, 2), **d.maybe(axis=d.axis())},
    "normalize": lambda d: {"shape": d.bent(d.shape[-1:])},
    "channels": lambda d: {"x": d.tensor((2, 3, 2, 2, 2)[: d.presets["ranks"][-1]]), "size": 3},
    "class_loss": lambda d: {"logits": d.x, "labels": d.tensor(d.shape[:-1], "int")},
    "cross_entropy": lambda d: (
        {"logits": d.x, "labels": d.tensor(d.shape[:1] + d.shape[2:], "int")} | d.maybe(reduction="none")
    ),
    "matmul": _matmul,
    "ranked_matmul": _ranked_matmul,
    "matvec": lambda d: {"y": d.tensor(d.shape[-1:])},
    "dot": lambda d: {"y": d.tensor(d.one((d.at(-1),), (d.at(-1), 3), (2, d.at(-1), 3)))},
    "outer": lambda d: {"x": d.tensor(d.sizes(1)), "y": d.tensor(d.sizes(1))},
    "tensordot": _tensordot,
    "einsum": _einsum,
    "dense": lambda d: {"inputs": d.bent([d.at(-1)])[0], "outputs": d.size()},
    "linear": lambda d: {"weight": d.tensor((3, d.at(-1))), **d.maybe(bias=d.tensor((3,)))},
    "attention": _attention,
    "reshape": lambda d: {"shape": d.factors(math.prod(d.shape))},
    "view": lambda d: {"shape": d.factors(math.prod(d.shape))},
    "ravel": lambda d: {},
    "flatten": lambda d: d.maybe(start=d.axis(), end=-1),
    "flatten_samples": lambda d: {},
    "unflatten": _unflatten,
    "transpose": lambda d: d.maybe(order=d.order()),
    "transpose_matrix": lambda d: {"x": d.tensor(d.sizes(2))},
    "swap": lambda d: {"first": d.axis(), "second": d.axis()},
    "matrix_transpose": lambda d: {},
    "move": lambda d: {"source": d.axis(), "destination": d.axis()},
    "squeeze": lambda d: d.maybe(axis=d.shape.index(1) if 1 in d.shape else d.axis()),
    "expand_dims": lambda d: {"axis": d.axis(1)},
    "broadcast_to": lambda d: {"shape": d.bent([2, *[d.size() if size == 1 else size for size in d.shape]])},
    "like": lambda d: {"other": d.tensor((2, *d.shape) if d.presets.get("stretches") else d.shape[::-1])},
    "tile": lambda d: {"times": tuple(d.one(1, 2) for _ in range(max(1, d.rank + d.slip() * d.one(1, -1))))},
    "repeat": lambda d: {"times": 2, **d.maybe(axis=d.axis())},
    "pad": lambda d: {"widths": [[d.one(0, 1), d.one(0, 2)] for _ in range(d.rank + d.slip())]},
    "pad_from_end": lambda d: {"widths": d.one((1, 2), (0, 1, 2, 0))},
    "concat": _concat,
    "vstack": lambda d: {"parts": _joined(d, 0)},
    "hstack": lambda d: {"parts": _joined(d, 1)},
    "stack": lambda d: {"parts": [d.x, d.tensor(d.shape)], **d.maybe(axis=d.axis(1))},
    "unstack": lambda d: d.maybe(axis=d.axis()),
    "split_at": _split,
    "split_into": _split,
    "split_every": _split,
    "chunk": lambda d: {"count": d.one(2, 3), "axis": d.axis()},
    "take": lambda d: {"indices": d.tensor(d.sizes(d.one(1, 2)), "int"), **d.maybe(axis=d.axis())},
    "select": lambda d: {"axis": d.axis(), "indices": d.tensor(d.sizes(1), "int")},
    "gather": _indices_along,
    "take_along": _indices_along,
    "one_hot": lambda d: {"indices": d.tensor(d.shape, "int"), "depth": d.size(), **d.maybe(axis=d.axis(1))},
    "embed": lambda d: {"indices": d.tensor(d.shape, "int"), "width": d.size()},
    "lookup": lambda d: {"indices": d.tensor(d.sizes(), "int"), "table": d.make_tensor(d.sizes(2), "float")},
    "index": _index,
    "convolve": lambda d: _window(d, False),
    "convolve_layer": lambda d: _window(d, False),
    "pool": lambda d: _window(d, False),
    "pool_to": lambda d: {"x": _window(d, False)["x"], "size": d.one(1, 2)},
    "convolve_last": lambda d: _window(d, True),
    "convolve_last_layer": lambda d: _window(d, True, layer=True),
    "pool_last": lambda d: _window(d, True, layer=d.is_layer),
}

# For parameters that have no bearing on the shape, by the framework's name for them.
FILLERS = {
    **dict.fromkeys(["low", "loc", "minval", "mean", "k", "diagonal", "ddof", "num_lower", "num_upper"], 0),
    **dict.fromkeys(["high", "scale", "maxval", "stddev", "value", "upper"], 1),
    **dict.fromkeys(["num_embeddings", "input_dim"], 7),
    "lower": -1,
    "rate": 0.5,
    "key": Code("jax.random.key(0)"),
}
