"""einops and einx against the real ones, on drawn patterns that are now and then wrong."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.analysis.models.numpy.test_rows import blurred, seeded
from tests.analysis.oracle import analysed, compare
from tests.support import need
from tftypes._analysis.models.table import ROWS, lookup

need("einops")
need("einx")
need("torch")

HEADER = "import einops, einx, torch\nimport numpy as np\nfrom einops.layers import torch as layers"
FUNCTIONS = ("rearrange", "reduce", "repeat", "einsum", "pack", "unpack", "parse_shape", "asnumpy")


class Drawn:
    """Axes with sizes, and the source of patterns and arrays made of them."""

    def __init__(self, chance, maker="np"):
        self.chance, self.maker = chance, maker
        self.sizes = {name: chance.randint(1, 4) for name in ("a", "b", "c", "d", "heads", "new")}
        self.dots = [chance.randint(1, 4) for _ in range(chance.randint(0, 2))]
        self.names = chance.sample(["a", "b", "c", "d", "heads", "..."], chance.randint(1, 4))

    def rarely(self):
        return self.chance.random() < 0.07

    def some(self):
        return self.chance.sample(self.names, self.chance.randint(0, len(self.names)))

    def shuffled(self, *more):
        names = [*self.names, *more][self.rarely() :]
        return self.chance.sample(names, len(names))

    def grouped(self, names, dots_too=True):
        groups = []
        for name in names:
            if groups and self.chance.random() < 0.3 and (dots_too or "..." not in (name, *groups[-1])):
                groups[-1].append(name)
            else:
                groups.append([name])
        if self.chance.random() < 0.2:
            groups.insert(self.chance.randint(0, len(groups)), self.chance.choice([[], ["1"]]))
        return groups

    def array(self, groups, dtype="float32"):
        shape = []
        for group in groups:
            shape += self.dots if group == ["..."] else [math.prod(self.sizes.get(n) or int(n) for n in group)]
        shape = [size + self.rarely() for size in shape] + [2] * self.rarely()
        return f"vague({self.maker}.zeros({tuple(shape)}, dtype={self.maker}.{dtype}))"

    def given(self, groups, *more):
        names = [name for group in groups for name in group[not self.rarely() :] if name in self.sizes]
        return "".join(f", {name}={self.sizes[name]}" for name in (*names, *more))

    def transform(self, operation):
        """The array, and the arguments after it."""
        left = self.grouped([*self.names, *["2"] * (operation == "reduce" and self.rarely())], dots_too=False)
        kept = self.some() if operation == "reduce" else self.shuffled(*["new", "2"] * (operation == "repeat"))
        reduction = f", {self.chance.choice(['sum', 'mean', 'max', 'prod'])!r}" * (operation == "reduce")
        sizes = self.given(left, *["new"] * (operation == "repeat"))
        array = self.array(left, self.chance.choice(["float32", "float32", "int32"]))
        return array, f"'{text(left)} -> {text(self.grouped(kept))}'{reduction}{sizes}"


def text(groups):
    return " ".join(group[0] if len(group) == 1 else f"({' '.join(group)})" for group in groups)


def apart(names):
    return [[name] for name in names]


def einops_line(name, chance):
    drawn = Drawn(chance, chance.choice(["np", "torch"]))
    one, other = apart(drawn.shuffled()), apart(drawn.some())
    if name in ("rearrange", "reduce", "repeat"):
        array, rest = drawn.transform(name)
        return f"einops.{name}({f'[row for row in {array}]' if drawn.rarely() else array}, {rest})"
    if name == "einsum":
        pattern = f"{text(one)}, {text(other)} -> {text(apart(drawn.some()))}"
        return f"einops.einsum({drawn.array(one)}, {drawn.array(other)}, '{pattern}')"
    if name == "parse_shape":
        return f"tuple(einops.parse_shape({drawn.array(one)}, '{text(one).replace('c', '_')}').items())"
    if name == "asnumpy":
        return f"einops.asnumpy({drawn.array(one)})"
    arrays = [drawn.array(apart(["a", *middle, "b"])) for middle in ([], ["..."], ["c"])]
    packed = f"einops.pack([{', '.join(arrays)}], 'a * b')"
    if name == "pack":
        return packed
    return f"x, ps = {packed}; einops.unpack(x, {chance.choice(['ps', 'ps[1:]', '[[-1], [1]]'])}, 'a * b')"


def layer_line(name, chance):
    drawn = Drawn(chance, "torch")
    if name != "EinMix":
        array, rest = drawn.transform(name.lower())
        return f"torch.nn.Sequential(layers.{name}({rest}))({array})"
    left, kept = drawn.grouped([*drawn.names, "w"], dots_too=False), drawn.grouped(drawn.shuffled("new"))
    drawn.sizes["w"] = 3
    sizes = drawn.given([[n for n in group if n != "w"] for group in left], "w", "new")
    made = f"layers.EinMix('{text(left)} -> {text(kept)}', 'w new', {None if '...' in drawn.names else 'new'!r}{sizes})"
    return f"m = {made}; m({drawn.array(left)}), list(m.parameters())"


def einx_line(name, chance):
    drawn = Drawn(chance, "torch" if name == "where" else "np")
    one, other, out = drawn.grouped(drawn.names, False), apart(drawn.some()), drawn.grouped(drawn.shuffled())
    a, b, sizes = drawn.array(one), drawn.array(other), drawn.given(one)
    arrow = chance.choice(["", f" -> {text(out)}"])
    if name in ("rearrange", "id"):
        return f"einx.{name}('{text(one)} -> {text(out)}', {a}{sizes})"
    if name == "where":
        return f"einx.where('{text(other)}, {text(one)}, {arrow}', {b} > 0, {a}, 0.0{sizes})"
    if name == "dot":
        return f"einx.dot('a [b], [b] c -> c a', {drawn.array(apart('ab'))}, {drawn.array(apart('bc'))})"
    picks = drawn.array(other, "int64")
    if name == "get_at":
        table = drawn.array([["new"], *one])
        return f"einx.get_at('[new] {text(one)}, {text(other)} -> {text(out)}', {table}, {picks}{sizes})"
    if name.endswith("_at"):
        arrays = ", ".join([drawn.array(apart("ab")), drawn.array(apart("c"), "int64"), drawn.array(apart("cb"))])
        return f"einx.{name}('[a] b, c, c b -> [a] b', {arrays})"
    if name in ("sum", "prod", "max", "min", "mean", "var", "std", "logsumexp", "softmax", "log_softmax", "flip"):
        return f"einx.{name}('{text(one)} [new]', {drawn.array([*one, ['new']])}{sizes})"
    return f"einx.{name}('{text(one)}, {text(other)}{arrow}', {a}, {b}{sizes})"


def names_under(prefix):
    lookup(f"{prefix}.")
    return [path.rpartition(".")[2] for path in ROWS if path.rpartition(".")[0] == prefix]


@pytest.mark.parametrize(
    ("prefix", "line", "examples"),
    [
        ("einops", einops_line, 25),
        ("einops.layers.torch", layer_line, 20),
        # einx takes long to solve each pattern.
        pytest.param("einx", einx_line, 6, marks=pytest.mark.slow),
    ],
)
def test_rows_agree_with_the_library(prefix, line, examples):
    outcomes = []

    @seeded(examples)
    @given(st.randoms(use_true_random=True))
    def run(chance):
        lines = [line(name, chance) for name in names_under(prefix)]
        outcomes.append(compare(HEADER, lines))
        assert outcomes[-1].wrong == compare(HEADER, lines, vague=blurred(chance)).wrong == []

    run()
    known, unknown, caught, missed = [
        [entry for one in outcomes for entry in getattr(one, kind)] for kind in ("known", "unknown", "caught", "missed")
    ]
    assert len(unknown) <= len(known) / 8, unknown
    assert len(missed) <= len(caught) / (1 if prefix == "einx" else 8), missed


def test_every_function_of_einops_is_modelled():
    assert sorted(names_under("einops")) == sorted(FUNCTIONS)


def test_an_error_names_the_group_and_the_tensor():
    _, report = analysed(f"{HEADER}\nx = torch.zeros(2, 10)", "einops.rearrange(x, 'b (h d) -> b h d', h=4)")
    assert [finding.message for finding in report.findings] == [
        'rearrange: (h d) in "b (h d)" must be a multiple of 4, but x is float32[2, 10]'
    ]
