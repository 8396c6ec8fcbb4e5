"""Layers, models, losses and utilities, against Keras itself."""

import re

import pytest

from tests.analysis.models.keras.cases import CALLS, FAULTS, HEADER, LABELS, LAYERS, LOSSES, OUTPUTS
from tests.analysis.oracle import compare
from tftypes._analysis.findings import Cause
from tftypes._analysis.shapes import UNKNOWN
from tftypes._analysis.values import Tensor, Unknown

pytestmark = pytest.mark.usefixtures("keras")
STRIDE = 5


def must_be_known(lines):
    outcome = compare(HEADER, lines)
    assert outcome.wrong == outcome.missed == outcome.caught == outcome.unknown == outcome.warned == []


def test_layers_on_arrays():
    # TensorFlow's kernels for the CPU take the channels last.
    must_be_known([f"L.{layer}(z(2, *{shape}))" for layer, shape in LAYERS if "channels_first" not in layer])


def test_layers_in_a_graph_and_their_weights():
    must_be_known([f"layer = L.{layer}; layer(Input({shape})), layer.weights" for layer, shape in LAYERS])


def test_calls():
    must_be_known(CALLS)


def unknown(value):
    return Unknown(Cause("a test"))


def without_rank(value):
    return Tensor(UNKNOWN, None, value.framework) if isinstance(value, Tensor) else unknown(value)


def without_sizes(value):
    is_tensor = isinstance(value, Tensor)
    return Tensor((None,) * len(value.shape), value.dtype, value.framework) if is_tensor else unknown(value)


@pytest.mark.parametrize("vague", [unknown, without_rank, without_sizes])
def test_what_is_not_known_of_an_array_makes_nothing_wrong(vague):
    header = HEADER.replace("np.zeros(shape, dtype)", "vague(np.zeros(shape, dtype))")
    lines = [f"L.{layer}(z(2, *{shape}))" for layer, shape in LAYERS if "channels_first" not in layer]
    assert compare(header, lines + CALLS, vague=vague).wrong == []


def test_a_setting_that_is_not_known_makes_nothing_wrong():
    lines = [f"L.{layer}(Input({shape}))" for layer, shape in LAYERS] + CALLS
    # Each number and each word in quotes, in turn.
    spots = [(line, found) for line in lines for found in re.finditer(r"(?<![\w.'])(\d+|'\w+')(?![\w.'])", line)]
    lines = [f"{line[: found.start()]}vague({found[0]}){line[found.end() :]}" for line, found in spots[::STRIDE]]
    assert compare(HEADER, lines, vague=unknown).wrong == []


def test_faults_are_reported():
    outcome = compare(HEADER, FAULTS)
    assert outcome.wrong == outcome.missed == outcome.known == outcome.unknown == []


@pytest.mark.parametrize("loss", LOSSES)
def test_labels_against_outputs(loss):
    """What Keras squeezes, expands or broadcasts is no error, and all else is."""
    call = f"keras.src.losses.LossFunctionWrapper(losses.get({loss}))"
    lines = [f"{call}(z(2, *{label}), z(2, *{output}))" for output in OUTPUTS for label in LABELS]
    outcome = compare(HEADER, lines)
    assert outcome.wrong == outcome.missed == outcome.unknown == []
    assert outcome.caught and outcome.known


@pytest.mark.slow
@pytest.mark.parametrize("loss", LOSSES[:4])
def test_labels_against_a_compiled_model(loss):
    lines = [
        f"scored(head(*{output[:-1]}, 4, units={output[-1]}), "
        f"z(2, *{output[:-1]}, 4), z(2, *{label}), {loss}, ['accuracy'])"
        for output in OUTPUTS
        for label in LABELS
    ]
    outcome = compare(HEADER, lines)
    assert outcome.wrong == outcome.missed == []
    assert outcome.caught and outcome.known
