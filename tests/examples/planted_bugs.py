"""Ten kinds of shape bug, as replacements in the transformers' source. None makes its own function crash."""

from typing import NamedTuple

from tests.support import ROOT

FRAMEWORKS = ("tensorflow", "torch", "jax")


class Bug(NamedTuple):
    kind: str
    function: str
    right: str
    wrong: str


def _bugs(kind, function, **replacements):
    """The bug in each framework. `others` serves those not named."""
    return {name: Bug(kind, function, *replacements.get(name, replacements.get("others"))) for name in FRAMEWORKS}


_BY_KIND = [
    _bugs("slice off by one", "context", others=("series[:, :-1]", "series[:, :-2]")),
    _bugs(
        "joined on the wrong axis",
        "with_positions",
        torch=("], dim=2)", "], dim=1)"),
        others=("], axis=2)", "], axis=1)"),
    ),
    _bugs("axis not kept", "token_mean", torch=(", keepdim=True", ""), others=(", keepdims=True", "")),
    _bugs(
        "transpose forgotten",
        "split_heads",
        tensorflow=("tf.transpose(tf.reshape(x, (b, t, heads, -1)), (0, 2, 1, 3))", "tf.reshape(x, (b, t, heads, -1))"),
        torch=("heads, -1).transpose(1, 2)", "heads, -1)"),
        jax=("heads, -1).swapaxes(1, 2)", "heads, -1)"),
    ),
    _bugs(
        "wrong operand transposed",
        "attention_weights",
        tensorflow=("transpose_b=True", "transpose_a=True"),
        torch=("q @ k.transpose(2, 3)", "q.transpose(2, 3) @ k"),
        jax=("q @ k.swapaxes(2, 3)", "q.swapaxes(2, 3) @ k"),
    ),
    _bugs("wrong axes merged", "merge_heads", others=("b, t, h * d", "b, t * h, d")),
    _bugs("wrong axis reduced", "pool", torch=("dim=1)", "dim=2)"), others=("axis=1)\n", "axis=2)\n")),
    _bugs("silent broadcast", "squared_errors", others=("forecast[:, 0] - target", "forecast - target")),
    _bugs(
        "reduction forgotten",
        "loss",
        tensorflow=("tf.reduce_mean(errors)", "errors"),
        others=("errors.mean()", "errors"),
    ),
    {
        "tensorflow": Bug("weights transposed", "Dense", "((inputs, outputs))", "((outputs, inputs))"),
        "torch": Bug("weights transposed", "Dense", "randn(inputs, outputs)", "randn(outputs, inputs)"),
        "jax": Bug("weights transposed", "weights", "key, (inputs, outputs)", "key, (outputs, inputs)"),
    },
]
BUGS = {name: [bugs[name] for bugs in _BY_KIND] for name in FRAMEWORKS}


def source_of(framework):
    return (ROOT / "examples" / "transformers" / f"{framework}_model.py").read_text()


def plant(framework, bug):
    """The model's source with the bug in it."""
    source = source_of(framework)
    assert source.count(bug.right) == 1, bug
    return source.replace(bug.right, bug.wrong)
