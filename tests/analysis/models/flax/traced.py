"""Comparing lines with jax's abstract run of them, which compiles nothing."""

import ast

from tests.analysis.oracle import compare

HEADER = """
import functools, jax, numpy as np, jax.numpy as jnp
from functools import partial
def x(*shape, dtype="float32"): return jnp.zeros(shape, dtype)
def ints(*shape): return jnp.zeros(shape, "int32")
def arrays(case): return [np.zeros(one.shape, one.dtype) for one in jax.tree.leaves(jax.eval_shape(case))]
key = jax.random.key(0)
"""


def _as_function(line):
    *statements, last = ast.parse(line).body
    function = ast.parse("def case(): pass").body[0]
    function.body = [*statements, ast.Return(last.value)]
    return f"{ast.unparse(function)}\narrays(case)"


def agree(header, text):
    """Each line gives the arrays that it really gives. Those after the line `raises:` fail, and are reported.

    A line that is indented further goes on with the one before.
    """
    right, _, wrong = text.replace("\n" + " " * 12, " ").partition("raises:")
    groups = [[_as_function(line.strip()) for line in part.splitlines() if line.strip()] for part in (right, wrong)]
    outcome = compare(HEADER + header, [*groups[0], *groups[1]])
    misplaced = [entry for entry in outcome.caught if entry[0] in groups[0]]
    misplaced += [entry for entry in outcome.known if entry[0] in groups[1]]
    faults = {"wrong": outcome.wrong, "missed": outcome.missed, "unknown": outcome.unknown, "misplaced": misplaced}
    said = [f"{kind}: {line[16:-13]}\n    {why[:300]}" for kind, entries in faults.items() for line, why in entries]
    assert not said, "\n".join(said)
