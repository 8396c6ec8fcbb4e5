"""Fills the `$` words of a call's template with drawn arguments, which mostly fit each other."""

import math
import re

DTYPES = ["float64"] * 5 + ["int64"] * 4 + ["float32"] * 3 + ["bool", "int32", "uint8", "int8", "float16", "complex64"]
RARE_DTYPES = ["int16", "uint16", "uint32", "uint64", "complex128"]
SPELLINGS = ["float", "int", "bool", "complex", "np.float32", "'f4'", "'<i2'", "np.dtype('d')", "np.intp", "'uint8'"]


class Words:
    """Each method gives the source of one argument. `$x` is the main array, and the others go by its shape."""

    def __init__(self, chance, is_scalar=False):
        self.chance, self.is_scalar = chance, is_scalar
        self.sizes = () if is_scalar else self._sizes(chance.choice([0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4]))
        self.length = chance.randint(1, 4)

    def fill(self, template):
        return re.sub(r"\$(\w+)", lambda found: str(getattr(self, found[1])()), template)

    def _sometimes(self, share=0.1):
        return self.chance.random() < share

    def _sizes(self, rank):
        return tuple(0 if self._sometimes(0.03) else self.chance.randint(1, 4) for _ in range(rank))

    def _spoilt(self, sizes):
        if not self._sometimes():
            return tuple(sizes)
        return self._sizes(max(0, len(sizes) + self.chance.choice([-1, 0, 0, 1])))

    def _array(self, sizes, dtype=None, pool=None):
        dtype = dtype or self.chance.choice(RARE_DTYPES if self._sometimes() else DTYPES)
        pool = pool or ([0, 1, 2, 3, 5, 7] if dtype[0] == "u" else [-3, -1, 0, 1, 2, 2, 3, 4, 9])
        pool = [*pool, 0.5, 2.5, -1.5, 0.1, 1.7] if "float" in dtype and min(pool) < 0 else pool
        values = [self.chance.choice(pool) for _ in range(math.prod(sizes))]
        if not sizes and (self.is_scalar or self._sometimes(0.5)):
            return f"np.{dtype}({values[0]})"
        return f"vague(np.array({values}, '{dtype}').reshape({sizes}))"

    def x(self):
        return self._array(self.sizes)

    def real(self):
        return self._array(self.sizes, self.chance.choice(["float64", "float32", "int64"]))

    def same(self):
        return self._array(self._spoilt(self.sizes))

    def _stretchable(self):
        sizes = self.sizes[self.chance.randint(0, len(self.sizes)) if self._sometimes(0.4) else 0 :]
        return self._spoilt([1 if self._sometimes(0.2) else size for size in sizes])

    def y(self):
        return self.number() if self._sometimes(0.3) else self._array(self._stretchable())

    def positive(self):
        return self._array(self._stretchable(), "float64", [1, 2, 3]) if self._sometimes(0.5) else "2"

    def mask(self):
        return self._array(self._spoilt(self.sizes), "bool", [0, 1])

    def ints(self):
        return self._array(self._spoilt(self.sizes), "int64", [0])

    def out(self):
        return f"np.zeros({self._spoilt(self.sizes)}, '{self.chance.choice(DTYPES)}')"

    def nested(self):
        def level(sizes):
            if not sizes:
                return self.number()
            return f"[{', '.join(level(sizes[1:]) for _ in range(sizes[0] + self._sometimes(0.03)))}]"

        return level(self.sizes[:3])

    def vector(self):
        return self._array(self._spoilt((self.length,)))

    def line(self):
        return self._array((self.chance.randint(1, 6),))

    def counts(self):
        return self._array(self._spoilt((self.length,)), "int64", [0, 0, 1, 2])

    def matrix(self):
        return self._array(self._spoilt((self.chance.randint(1, 4), self.length)))

    def right(self):
        return self._array(self._spoilt((*self._sizes(self._sometimes(0.2)), self.length, self.chance.randint(1, 4))))

    def left(self):
        return self._array(self._spoilt((*self._sizes(self.chance.randint(0, 2)), self.length)))

    def triples(self):
        return self._array(self._spoilt((*self.sizes[:1], 3)), "float64")

    def square(self):
        """Positive definite, if it is square."""
        *lead, rows, columns = (1, 1, *self._spoilt((*self._sizes(self._sometimes(0.3)), self.length, self.length)))
        dtype = self.chance.choice(["float64", "float32", "int64", "complex64"])
        return f"vague(np.broadcast_to(np.eye({rows}, {columns}, dtype='{dtype}'), {(*lead[2:], rows, columns)}))"

    def number(self):
        return self.chance.choice(["0", "1", "2", "3", "-2", "2.5", "0.1", "True", "2.0", "300", "1j"])

    def bound(self):
        return self.chance.choice(["0", "1", "4", "7", "-2", "2.5", "0.3", "np.int32(5)", "np.float32(3)"])

    def n(self):
        return self.chance.choice([1, 1, 2, 2, 3, 3, 4, 6, 0, -1] if self._sometimes(0.3) else [1, 2, 3])

    def k(self):
        return self.chance.randint(-2, 2)

    def size(self):
        return self.length

    def shape(self):
        return self.sizes[0] if len(self.sizes) == 1 and self._sometimes(0.5) else self._spoilt(self.sizes)

    def larger(self):
        return self._spoilt((*self._sizes(self.chance.randint(0, 1)), *[3 if s == 1 else s for s in self.sizes]))

    def reshaped(self):
        sizes = [*self.chance.sample(self.sizes, len(self.sizes)), 1]
        cut = self.chance.randrange(len(sizes))
        return self._spoilt((*sizes[:cut], -1 if self._sometimes(0.5) else math.prod(sizes[cut:])))

    def axis(self):
        rank = len(self.sizes)
        return (
            self.chance.randint(-rank - 1, rank)
            if not rank or self._sometimes()
            else self.chance.randrange(-rank, rank)
        )

    def maybe_axis(self):
        return None if self._sometimes(0.3) else self.axis()

    def axes(self):
        return (
            tuple(self.axis() for _ in range(self.chance.randint(0, 2))) if self._sometimes(0.3) else self.maybe_axis()
        )

    def order(self):
        order = self.chance.sample(range(len(self.sizes)), len(self.sizes))
        return tuple(order[1:] if self._sometimes() else order)

    def widths(self):
        pairs = tuple((self.n(), self.n()) for _ in self._spoilt(self.sizes))
        return self.chance.choice([pairs, pairs, self.n(), (self.n(), self.n()), ((1, 2),)])

    def flag(self):
        return self._sometimes(0.5)

    def dtype(self):
        return self.chance.choice(SPELLINGS)

    def maybe_dtype(self):
        return None if self._sometimes(0.6) else self.dtype()

    def key(self):
        keys = []
        for size in self._spoilt(self.sizes)[: self.chance.randint(1, 4)]:
            mask = self._array((size,), "bool", [0, 1])
            picks = self._array(self._sizes(self.chance.randint(0, 2)), "int64", [0, -1])
            options = [":", ":", "1:", "::-1", ":2", "::2", 0, -1, self.k(), "[0, -1]", "None, :", "...", mask, picks]
            keys.append(str(self.chance.choice(options)))
        return ", ".join(keys) or self.chance.choice(["()", "...", "None"])
