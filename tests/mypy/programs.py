"""Seeded random programs, and what happens when the framework runs them."""

import random
import re
import warnings
from dataclasses import dataclass, field

from mypy.operators import op_methods, unary_op_methods

from tests.mypy.arguments import ARGUMENTS, FILLERS, Code, Draw
from tests.mypy.spellings import SPELLINGS

FRAMEWORKS = ("numpy", "tensorflow", "torch", "jax")
STEPS = 4

HEADERS = {
    "numpy": "import numpy\nrng = numpy.random.default_rng(0)",
    "tensorflow": "import keras\nimport tensorflow",
    "torch": "import torch",
    "jax": "import jax\nimport jax.numpy",
}
_MODULES = {"numpy": "numpy", "tensorflow": "tensorflow", "torch": "torch", "jax": "jax.numpy"}
_SYMBOLS = {method: symbol for symbol, method in op_methods.items()}
_PREFIXES = {method: symbol for symbol, method in unary_op_methods.items()}
_NEEDS_BOOL = re.compile(r"logical_|reduce_a(ny|ll)|__(and|or|xor|invert)__")
_NEEDS_DTYPE = re.compile(r"\b(cast|astype|to|type_as)$")
# A failure with these words is not about shapes, and its line is left out of the program.
_OTHER_FAULT = re.compile(
    # The dtype
    r"dtype|data type|scalar type|not implemented for|allowed values|can't be cast|floating point|not supported for|"
    r"Could not find device|Cannot convert|was expected to be a \w+ tensor|"
    # The spelling of the call
    r"keyword argument|positional (argument|only)|positional-only|required argument|invalid combination|no attribute|"
    r"must be (Tensor|tuple|int|Number)|unsupported operand|object cannot be interpreted|not iterable|Only integers|"
    # The memory or the machine
    r"size and stride|single memory location|requires? grad|leaf Variable|CUDA",
    re.IGNORECASE,
)


@dataclass
class Program:
    lines: list[str] = field(default_factory=list)
    # What each line gave: a list of (dtype, shape), and whether that was a sequence.
    results: list = field(default_factory=list)
    # The framework's words, if the last line fails on shapes.
    failure: str | None = None
    left_out: list[str] = field(default_factory=list)


def generate(framework, count, seed=0):
    """The programs, and the rows that ran without failing in at least one."""
    chance = random.Random(f"{framework} {seed}")
    namespace = {}
    exec(HEADERS[framework], namespace)
    rows, by_rule = SPELLINGS[framework], {}
    for row in rows:
        by_rule.setdefault(row.rule, []).append(row)
    queue, used = [], set()

    def next_row():
        # Every row has its turn, and as often a rule is drawn, so that long lists of names do not crowd out the rest.
        if chance.random() < 0.5:
            return chance.choice(chance.choice(list(by_rule.values())))
        if not queue:
            queue.extend(chance.sample(rows, len(rows)))
        return queue.pop()

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return [_program(framework, chance, dict(namespace), next_row, used) for _ in range(count)], used


def _program(framework, chance, namespace, next_row, used):
    module = _MODULES[framework]

    def make_tensor(shape, kind):
        dtype = {"float": "float32", "int": "int32" if framework == "jax" else "int64", "bool": "bool"}[kind]
        return Code(f"{module}.zeros({tuple(shape)}, dtype={module}.{dtype})")

    program, slips_at = Program(), chance.randrange(STEPS * 3 // 2)
    shape = tuple(chance.randint(1, 5) for _ in range(chance.randint(2, 4)))
    current, text = None, repr(make_tensor(shape, "float"))
    row = None
    for _ in range(STEPS * 4):
        name = f"v{len(program.lines)}"
        try:
            value = namespace[name] = eval(text, namespace)
        except Exception as error:
            if not _OTHER_FAULT.search(str(error).partition("Arguments received")[0]):
                program.lines.append(f"{name} = {text}")
                program.failure = str(error)
                break
            program.left_out.append(str(error))
        else:
            is_sequence = isinstance(value, (tuple, list))
            parts = list(value) if is_sequence else [value]
            if parts and all(hasattr(part, "shape") for part in parts):
                used.add(row and row[:2])
                program.lines.append(f"{name} = {text}")
                program.results.append(([(_dtype_name(part), tuple(part.shape)) for part in parts], is_sequence))
                dtype, sizes = program.results[-1][0][0]
                if dtype == "float32" and 0 < len(sizes) <= 4 and 0 < min(sizes) <= max(sizes) <= 30:
                    current, shape = Code(f"{name}[0]" if is_sequence else name), sizes
        if len(program.lines) > STEPS:
            break
        row = next_row()
        draw = Draw(chance, make_tensor, current, shape, slips=len(program.lines) - 1 >= slips_at)
        text = _spell(row, draw, module)
    return program


def _dtype_name(tensor):
    return getattr(tensor.dtype, "name", None) or str(tensor.dtype).removeprefix("torch.")


def _spell(row, draw, module):
    kind, name, rule, parameters, presets = row
    words = [word.lstrip("*").partition(":") for word in parameters.split()]
    draw.names = [ours or public.partition("|")[0] for public, _, ours in words]
    draw.presets, draw.is_layer = presets, kind == "layer"
    draw.other_kind = "bool" if _NEEDS_BOOL.search(name) or "masked_fill" in name else "float"
    if _NEEDS_BOOL.search(name):
        draw.x = draw.make_tensor(draw.shape, "bool")
    given = {"x": draw.x, **ARGUMENTS[rule](draw)}
    if name.endswith("from_numpy"):
        given["x"] = Code(f"{draw.x}.numpy()")
    elif re.search(r"\.(as)?array$|tensor$|constant$", name) and draw.one(0, 1):
        given["x"] = [[draw.one(1, 2.5)] * 3] * 2
    if _NEEDS_DTYPE.search(name) or ("dtype" in draw.names and draw.random.random() < 0.2):
        given["dtype"] = Code(f"{module}.{draw.one('float32', 'float16', 'int32')}")
    if name == "type_as":
        given["dtype"] = draw.make_tensor((1,), "int")
    if kind == "attribute":
        return f"{given['x']}.{name}"
    if name in _PREFIXES or name == "__abs__":
        return f"{_PREFIXES.get(name, 'abs')}({given['x']})"
    if name in _SYMBOLS:
        left, right = (given["x"], given["y"]) if name == "__matmul__" or draw.one(0, 1) else (given["y"], given["x"])
        return f"{left} {_SYMBOLS[name]} {right}"
    if name == "__getitem__":
        return f"{given['x']}[{given['key']}]"
    listed = _arguments(parameters.split()[kind == "method" :], given, draw)
    if kind == "method":
        return f"{given['x']}.{name}({listed})"
    call = f"{name.replace('numpy.random.Generator', 'rng')}({listed})"
    return f"{call}({given['indices' if rule == 'embed' else 'x']})" if kind == "layer" else call


def _arguments(words, given, draw):
    """Positional up to a random place, and by keyword from there on."""
    spelled, by_keyword = [], False
    for place, word in enumerate(words):
        public, _, ours = word.lstrip("*").partition(":")
        ours = ours or public.partition("|")[0]
        is_given = public in FILLERS if ours == "_" else ours in given
        if not is_given:
            by_keyword = True
            continue
        value = FILLERS[public] if ours == "_" else given[ours]
        if word.startswith("*"):
            is_spread = ours == "operands" or (value and draw.one(0, 1))
            spelled += map(repr, value if is_spread else [value])
            by_keyword = True
            continue
        by_keyword |= place > 0 and draw.random.random() < 0.3
        spelled.append(f"{draw.one(*public.split('|'))}={value!r}" if by_keyword else repr(value))
    return ", ".join(spelled)
