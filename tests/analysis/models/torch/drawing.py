"""Random arguments for the calls of `spellings`, as source. Now and then one is wrong."""

import ast
import math

from tftypes._analysis.shapes import ANY_AXES
from tftypes._analysis.values import Tensor
from tftypes._sizes import Atom, symbol

DTYPES = ["float32"] * 6 + ["float64", "int64", "int64", "int32", "bool", "uint8", "float16", "bfloat16", "complex64"]


class Draw:
    """Each method without parameters spells the variable of its name. All fit the one shape of `x`."""

    def __init__(self, random, *, is_plain):
        self.random, self.is_plain = random, is_plain
        rank = random.choice([2, 3] if is_plain else [0, 1, 1, 2, 2, 2, 3, 3, 4])
        sizes = [3, 4, 5] if is_plain else [1, 1, 2, 3, 3, 4, 4, 5, 6, 6] * 3 + [0]
        self.shape = [random.choice(sizes) for _ in range(rank)]
        self.dtype = "float32" if is_plain else random.choice(DTYPES)
        self.axis = random.randrange(-rank, rank) if rank else random.choice([0, -1])
        self.length = self.shape[self.axis] if rank else 1
        self.has_values = random.random() < 0.5

    def slips(self):
        return not self.is_plain and self.random.random() < 0.08

    def tensor(self, shape, dtype=None, below=4, *, may_slip=True):
        shape, dtype = list(shape), dtype or self.dtype
        if may_slip and self.slips():
            place = self.random.randint(0, len(shape))
            shape[place : place + self.random.randint(0, 1)] = [self.random.randint(2, 7)] * self.random.randint(0, 1)
        if may_slip and self.slips():
            dtype = self.random.choice(DTYPES)
        if self.has_values and 0 < math.prod(shape) <= 64:
            fractions = [0, 0, 0.5, 0.1, 0.7] if "float" in dtype and below == 4 else [0]
            values = [
                self.random.randrange(below or 1) + self.random.choice(fractions) for _ in range(math.prod(shape))
            ]
            return f"vague(torch.tensor({values}).reshape({shape}).to(torch.{dtype}))"
        return f"vague((torch.rand({shape}) * {below}).to(torch.{dtype}))"

    def stretched(self):
        return [self.random.choice([size, size, 1]) for size in self.shape[self.random.randint(0, len(self.shape)) :]]

    def x(self):
        return self.tensor(self.shape, may_slip=False)

    def z(self):
        """Like x."""
        return self.tensor(self.shape)

    def y(self):
        """Broadcasts to x."""
        return self.tensor(self.stretched(), None if self.is_plain else self.random.choice([None, *DTYPES[5:]]))

    def o(self):
        """An operand."""
        return self.y() if self.random.random() < 0.6 or self.is_plain else self.c()

    def c(self):
        return self.random.choice(["2", "3", "0.5", "0.1", "2.0"] + ["True", "-1", "1j"] * (not self.is_plain))

    def w(self):
        """Whole numbers, like x."""
        return self.tensor(self.shape, self.random.choice(["int64", "int32"]))

    def m(self):
        """A mask that broadcasts to x."""
        return self.tensor(self.stretched(), "bool", 2)

    def i(self):
        """Places along the axis."""
        return self.tensor([2], "int64", self.length)

    def g(self):
        """Places along the axis, like x."""
        return self.tensor(self.shape, "int64", self.length)

    def d(self):
        return str(self.random.randint(-5, 4) if self.slips() else self.axis)

    def e(self):
        """Another axis."""
        return str((self.axis + 1) % max(1, len(self.shape)))

    def ds(self):
        return str(
            tuple(self.random.sample(range(len(self.shape)), self.random.randint(self.is_plain, len(self.shape))))
        )

    def p(self):
        """An order of the axes."""
        rank = len(self.shape) + self.slips()
        return str(self.random.sample(range(rank), rank))

    def k(self):
        return self.random.choice(["True", "False"])

    def n(self):
        return str(self.random.randint(1, 3) if self.is_plain else self.random.choice([0, 1, 1, 2, 2, 3, 3, 4, 7]))

    def t(self):
        return f"torch.{'float64' if self.is_plain else self.random.choice(DTYPES)}"

    def s(self):
        """A shape with as many elements as x."""
        sizes = self.random.sample(self.shape, len(self.shape))
        sizes[:2] = [math.prod(sizes[:2]) + self.slips()]
        if self.random.random() < 0.5:
            sizes[self.random.randrange(len(sizes))] = -1
        return str(tuple(sizes))

    def b(self):
        """The shape of x, as sizes."""
        return str(tuple(size + self.slips() for size in self.shape))

    def q(self):
        """Invertible matrices that x's rows can be solved for."""
        side = (self.shape[-2:] or [2])[0]
        return (
            f"vague(torch.eye({side}, {side + self.slips()}).expand(*{self.shape[:-2]}, -1, -1).to(torch.{self.dtype}))"
        )

    def r(self):
        """What x can be multiplied by."""
        return self.tensor([*self.shape[:-2], *self.shape[-1:], 2])

    def v(self):
        return self.tensor(self.shape[-1:])

    def u(self):
        return self.tensor([3, 4])

    def key(self):
        parts, sizes = [], list(self.shape) + [2] * self.slips()
        while sizes and self.random.random() < 0.85:
            size = sizes.pop(0)
            bound = [str(self.random.randint(-size - 1, size + 1)), ""]
            choices = [
                str(self.random.randint(-size, size) if self.slips() else self.random.randrange(size or 1)),
                ":",
                f"{self.random.choice(bound)}:{self.random.choice(bound)}:{self.random.choice(['', '', '2'])}",
                self.random.choice(["None, :", ":, None", "True, :", "[0, -1]", "[[0], [0]]", "range(1)", "(0, 0)"]),
                self.tensor(self.random.choice([[], [2], [2], [3, 1]]), "int64", size),
                self.tensor([size], "bool", 2),
            ]
            if "..." not in parts and self.random.random() < 0.2:
                parts.append("...")
                sizes = sizes[self.random.randint(0, len(sizes)) :]
            elif sizes and self.random.random() < 0.1:
                parts.append(self.tensor([size, sizes.pop(0)], "bool", 2))
            else:
                parts.append(self.random.choice(choices))
        return ", ".join(parts) or "None"


def drawn(spelling, random, *, is_plain=False):
    """A line: values for the spelling's variables, and the spelling. A plain one is of the commonest kind."""
    draw = Draw(random, is_plain=is_plain)
    spelling = spelling.replace("[key]", f"[{draw.key()}]") if "[key]" in spelling else spelling
    names = {node.id for node in ast.walk(ast.parse(spelling)) if isinstance(node, ast.Name)}
    given = [f"{name} = {getattr(draw, name)()}" for name in sorted(names) if len(name) < 3 and hasattr(draw, name)]
    return "; ".join([*given, spelling])


def blurring(random):
    """Makes some of a tensor's sizes, its rank or its dtype unknown."""

    def blurred(x):
        shape = [None if random.random() < 0.25 else size for size in x.shape]
        if random.random() < 0.3:
            start = random.randint(0, len(shape))
            shape[start : random.randint(start, len(shape))] = [ANY_AXES]
        return Tensor(tuple(shape), None if random.random() < 0.2 else x.dtype, "torch")

    return blurred


def named(x):
    """Gives the larger sizes names."""
    shape = [symbol(Atom("inferred", f"n{size}")) if isinstance(size, int) and size > 3 else size for size in x.shape]
    return Tensor(tuple(shape), x.dtype, "torch")
