"""Models load on demand, and a row must not depend on what else the checked code has used."""

import json

from tests.support import run_python

# Rows are named in families, and these members of theirs do not exist.
NOT_IN_THE_LIBRARIES = {
    *("torch.nn.ParametrizationList", "torch.nn._Parametrization", "keras.Policy", "keras.Functional"),
    *(f"jax.tree_{name}" for name in ("all", "map_with_path", "leaves_with_path", "flatten_with_path", "reduce")),
    *("jax.nn.initializers.zeros_init", "jax.nn.initializers.ones_init"),
}
SCRIPT = """
import importlib, json, multiprocessing, pkgutil
from tftypes._analysis import models
from tftypes._analysis.models.table import HOMES, MISSING, ROWS, lookup

def groups():
    for module in pkgutil.walk_packages(models.__path__, models.__name__ + "."):
        importlib.import_module(module.name)
    found = {}
    for path in ROWS:
        parts = path.split(".")
        homes = tuple(HOMES.get(".".join(parts[:end])) for end in range(1, len(parts) + 1))
        found.setdefault(tuple(filter(None, homes)), []).append(path)
    return list(found.values())

def missing(paths):
    return [path for path in paths if lookup(path) is MISSING]

with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
    paths = pool.apply(groups)
    print(json.dumps([sum(map(len, paths)), sum(pool.map(missing, paths, chunksize=1), [])]))
"""


def test_each_row_is_found_when_nothing_else_has_been_loaded():
    done = run_python("-c", SCRIPT)
    assert done.returncode == 0, done.stderr
    count, missing = json.loads(done.stdout)
    assert count > 8000 and set(missing) <= NOT_IN_THE_LIBRARIES
