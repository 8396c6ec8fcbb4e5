"""The rows of TensorFlow and of `keras.ops`, against the real ones."""

import random
import re
from pathlib import Path

import pytest

from tests.analysis import oracle
from tests.support import need
from tftypes._analysis.models.table import ROWS, lookup
from tftypes._analysis.shapes import ANY_AXES
from tftypes._analysis.values import Native, Tensor, Unknown
from tftypes._sizes import Atom, symbol

TOPICS = sorted((Path(__file__).parent / "calls").glob("*.txt"))
HEADERS = {
    "tensorflow": """
import numpy as np, tensorflow as tf
from tensorflow.data import Dataset
def z(shape): return vague(tf.zeros(shape))
def o(shape): return vague(tf.ones(shape))
def i(*shape): return vague(tf.zeros(shape, tf.int32))
def b(*shape): return vague(tf.zeros(shape, tf.bool))
def first(data): return next(iter(data))
def last(data): return list(data)[-1]
def spec(*shape, dtype=tf.float32): return tf.TensorSpec(shape, dtype)
""",
    "keras": """
import keras, numpy as np
from keras import ops
def z(shape, dtype=None): return vague(ops.zeros(shape, dtype))
def i(*shape): return z(shape, "int32")
def b(*shape): return z(shape, "bool")
def k(*shape): return keras.KerasTensor(shape)
""",
}
each_topic = pytest.mark.parametrize("path", TOPICS, ids=lambda path: path.stem)


@pytest.fixture(autouse=True)
def readable_elements(monkeypatch):
    """The oracle reads a tensor's elements with numpy's method."""
    tf, np = need("tensorflow"), need("numpy")
    for kind in (tf.Tensor, tf.Variable):
        monkeypatch.setattr(kind, "reshape", lambda self, shape: np.reshape(self.numpy(), shape), raising=False)


def sections(path):
    """The lines that run, those that raise, and those that we may be unsure of."""
    return [[line for line in part.splitlines() if line] for part in re.split(r"(?m)^#.*", path.read_text())[1:]]


def compare(path, lines, vague=None):
    return oracle.compare(HEADERS[path.stem.partition("_")[0]], lines, vague=vague)


def blurred(chance):
    """Forgets a tensor's values, and some of what else is known of it."""

    def size(known):
        return chance.choice([known, None, symbol(Atom("dynamic", f"eager.n{known}"))])

    def blur(x):
        shape, cut = tuple(map(size, x.shape)), chance.randint(0, len(x.shape))
        return chance.choice(
            [
                Unknown(),
                Unknown(kind="tensor"),
                Tensor(x.shape, None, x.framework),
                *[x.like(one) for one in (shape, shape, (ANY_AXES, *shape[cut:]), (*shape[:cut], ANY_AXES))],
            ]
        )

    return blur


@each_topic
def test_rows_agree_with_the_framework(path):
    running, raising, unsure = (compare(path, lines) for lines in sections(path))
    assert running.wrong + raising.wrong + unsure.wrong == []
    assert running.unknown + running.missed + running.caught == []
    assert raising.missed + raising.known + raising.unknown == []


@each_topic
@pytest.mark.parametrize("seed", [0, *[pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 5)]])
def test_rows_stay_right_when_less_is_known(path, seed):
    assert compare(path, sections(path)[0], blurred(random.Random(seed))).wrong == []


def every_function():
    for home in ("data", "function", "image", "nn", "random", "signal", "strings", "Module", "cond", "debugging"):
        lookup(f"tensorflow.{home}.")
    lookup("keras.ops.")
    for path, row in ROWS.items():
        is_function = isinstance(row, Native) and not re.search(r"\.(Tensor|Variable|dtype|_?\w*Shape\w*)\.", path)
        if is_function and path.startswith(("tensorflow.", "keras.ops.", "keras.random.")):
            yield path


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_unknown_arguments_give_no_error_and_no_fault(count):
    source = "\n".join(["import keras, tensorflow", *[f"{path}({'vague(0), ' * count})" for path in every_function()]])
    seen, report = oracle.analysed(source, "1", lambda _: Unknown())
    assert (seen, report.findings, report.unfinished) == ([1], [], [])


def calls_by_dtype(package):
    """Each function, on one or two matrices of each dtype."""
    zeros = {"tensorflow": "tf.ones((2, 2), '{}')", "keras": "ops.ones((2, 2), '{}')"}[package]
    for path in every_function():
        # These take shapes, files or functions, or are other names for the rest.
        is_apart = re.search(
            r"\.(io|random|strings|data|ops\.(numpy|core|nn|math|linalg))\.|function|numpy_behav|grad|autograph", path
        )
        if path.startswith(package) and not is_apart:
            for dtype in ("bool", "uint8", "int32", "int64", "float16", "float32", "float64"):
                name, x = path.replace("tensorflow", "tf", 1), zeros.format(dtype)
                yield from (f"{name}({x})", f"{name}({x}, {x})")


@pytest.mark.slow
@pytest.mark.parametrize("package", HEADERS)
def test_no_function_is_wrong_about_a_dtype(package):
    outcome = oracle.compare(HEADERS[package], list(calls_by_dtype(package)))
    assert outcome.known
    assert not outcome.wrong, "\n".join(map(str, outcome.wrong))


def test_a_convolution_of_unknown_rank_may_have_several_batch_axes():
    path = next(one for one in TOPICS if one.stem == "tensorflow_nn")
    lines = ['tf.nn.conv2d(z((2, 2, 9, 9, 3)), tf.zeros((3, 3, 3, 8)), 1, "SAME")']
    assert compare(path, lines, lambda x: x.like((ANY_AXES,))).wrong == []
