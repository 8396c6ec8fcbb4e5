"""Each layer, loss and function of torch.nn against torch itself."""

import inspect
import warnings
from random import Random

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.analysis.models.torch.nn import calls
from tests.analysis.oracle import analysed, compare
from tests.support import need
from tftypes._analysis.models.table import lookup
from tftypes._analysis.shapes import ANY_AXES
from tftypes._analysis.values import MISSING, Tensor, Unknown
from tftypes._sizes import Atom, symbol

torch = need("torch")

NAMES = [*calls.LAYERS, *calls.FUNCTIONS]
EFFORTS = pytest.mark.parametrize("rounds", [3, pytest.param(60, marks=pytest.mark.slow)])
# These have no forward, and the programs use them.
BASES = {"Module", "Container", "ModuleList", "ModuleDict", "ParameterList", "ParameterDict", "RNNBase", "RNNCellBase"}
NEED_A_GPU = {"scaled_mm", "scaled_grouped_mm"}


def outcomes(rounds, blurs=False):
    found = []

    @settings(max_examples=rounds, database=None, phases=[Phase.generate])
    @given(st.randoms(use_true_random=True))
    def run(random):
        lines = [calls.line(name, random) for name in NAMES]
        found.append(compare(calls.HEADER, lines, vague=blurrer(random) if blurs else None))

    run()
    return lambda kind: [entry for outcome in found for entry in getattr(outcome, kind)]


def blurrer(random):
    """Forget part of a tensor. A symbol is named after its value, and is opaque so that it may equal another."""

    def blurred(x):
        if not isinstance(x, Tensor) or not x.is_known or random.random() < 0.3:
            return x
        if random.random() < 0.15:
            return Unknown()
        shape = [random.choice([size, size, None, symbol(Atom("opaque", f"n{size}"))]) for size in x.shape]
        if random.random() < 0.3:
            start = random.randint(0, len(shape))
            shape[start : random.randint(start, len(shape))] = [ANY_AXES]
        return Tensor(tuple(shape), random.choice([x.dtype, x.dtype, None]), "torch")

    return blurred


@EFFORTS
def test_calls_give_what_torch_gives(rounds):
    entries = outcomes(rounds)
    assert entries("wrong") == []
    assert len(entries("unknown")) < 0.01 * len(entries("known"))
    # Which dtypes have a kernel depends on the device.
    missed = [entry for entry in entries("missed") if "not implemented for" not in entry[1]]
    assert len(missed) < 0.03 * len(entries("caught")), missed


@EFFORTS
def test_inputs_that_are_known_in_part_give_nothing_wrong(rounds):
    assert outcomes(rounds, blurs=True)("wrong") == []


def test_every_layer_is_modelled_and_tested():
    real = {name for name, one in vars(torch.nn).items() if isinstance(one, type) and issubclass(one, torch.nn.Module)}
    assert real == {*calls.LAYERS, *BASES}
    assert [name for name in real if lookup(f"torch.nn.{name}") is MISSING] == []


def test_every_function_is_modelled_and_tested():
    real = {
        name
        for name, one in vars(torch.nn.functional).items()
        if inspect.isroutine(one) and name[0] != "_" and "torch_function" not in name
    }
    assert real - {"boolean_dispatch", "assert_int_or_pair"} == {*calls.FUNCTIONS, *NEED_A_GPU}
    assert [name for name in {*calls.FUNCTIONS, *NEED_A_GPU} if lookup(f"torch.nn.functional.{name}") is MISSING] == []


def _parameters(function):
    return [(one.name, one.kind) for one in inspect.signature(function).parameters.values()]


def _is_open(parameters):
    return any(kind is inspect.Parameter.VAR_POSITIONAL for _, kind in parameters)


def test_parameters_have_the_names_and_order_of_torchs():
    pairs = [
        (f"{name}.{method}", getattr(getattr(torch.nn, name), method), getattr(lookup(f"torch.nn.{name}"), method))
        for name in calls.LAYERS
        for method in ("__init__", "forward")
    ]
    for name in calls.FUNCTIONS:
        pairs.append((name, getattr(torch.nn.functional, name), lookup(f"torch.nn.functional.{name}").function))
    found = [(name, _parameters(real), _parameters(ours)) for name, real, ours in pairs if inspect.isfunction(real)]
    found = [(name, real, ours) for name, real, ours in found if not _is_open(real) and not _is_open(ours)]
    assert len(found) > 250
    assert [name for name, real, ours in found if ours[: len(real)] != real] == []


def test_layers_have_torchs_attributes_and_bases():
    random, lines = Random(0), []
    for name, (_, rank) in calls.LAYERS.items():
        source, names = calls.construction(name, calls.Drawn(random, rank, errs=False)), {"vague": lambda x: x}
        with warnings.catch_warnings(action="ignore"):
            try:
                exec(f"{calls.HEADER}\n{source}", names)
            except (ValueError, AssertionError):
                continue
        layer = names["m"]
        public = [one for one in (*vars(layer), *layer._parameters, *layer._buffers, *layer._modules) if one[0] != "_"]
        if name.startswith("Lazy"):  # The weights have no shape yet, and are compared after a call.
            public = [one for one in public if not isinstance(getattr(layer, one), torch.Tensor)]
        bases = [one for one in type(layer).__mro__[:-1] if one.__module__.startswith("torch.nn.modules")]
        tests = [f"isinstance(m, {one.__module__}.{one.__name__})" for one in bases if "_Lazy" not in one.__name__]
        lines.append(f"{source}; ({', '.join([*[f'getattr(m, {one!r})' for one in public], *tests])},)")
    outcome = compare(calls.HEADER, lines)
    assert outcome.wrong == []
    assert [line for line, _ in outcome.unknown if "DataParallel" not in line] == []  # Its devices are the machine's.
    assert len(outcome.known) > 0.9 * len(calls.LAYERS)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("nn.Linear(3, 5)(x)", "float32[..., 5]"),
        ("nn.Conv2d(3, 5, 3)(x)", "float32[..., 5, ?, ?]"),
        ("nn.AdaptiveAvgPool2d(2)(nn.BatchNorm2d(4)(x))", "?[?, 4, 2, 2]"),
        ("nn.Embedding(7, 5)(x)", "float32[..., 5]"),
        ("nn.LayerNorm(5)(x)", "?[..., 5]"),
        ("nn.CrossEntropyLoss()(x, x)", "?[]"),
        ("nn.Conv2d(3, 5, 3, stride=x)(torch.rand(2, 3, 8, 8))", "float32[2, 5, ?, ?]"),
        ("nn.Linear(3, 5, bias=x)(torch.rand(2, 3))", "float32[2, 5]"),
        ("F.scaled_mm(torch.rand(4, 16), torch.rand(16, 8), x, x, x, x)", "bfloat16[4, 8]"),
    ],
)
def test_a_layer_gives_what_it_can_of_an_unknown_argument(expression, expected):
    (value,), report = analysed(f"{calls.HEADER}\nx = torch.load('x.pt')", expression)
    assert (repr(value), report.findings) == (expected, [])
