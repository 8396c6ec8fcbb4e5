"""Writes the page of operations from the table and the libraries: `python -m tests.analysis.operations_page`."""

import pkgutil
import sys
from importlib.metadata import version
from types import ModuleType

from tests.support import ROOT
from tftypes._analysis.models.classes import library, row_of
from tftypes._analysis.models.table import HOMES, ROWS, lookup
from tftypes._analysis.values import MISSING

PAGE = ROOT / "docs/reference/operations.md"

NAMESPACES = """
    torch torch.Tensor torch.nn torch.nn.functional torch.nn.init torch.nn.utils torch.linalg torch.fft torch.special
    torch.distributions torch.utils.data einops einops.layers.torch
    numpy numpy.ndarray numpy.linalg numpy.fft numpy.random numpy.random.Generator
    keras.layers keras.losses keras.activations keras.ops keras.ops.image keras.random keras.utils
    tensorflow tensorflow.math tensorflow.linalg tensorflow.nn tensorflow.image tensorflow.random tensorflow.signal
    tensorflow.data.Dataset
    jax jax.numpy jax.numpy.linalg jax.numpy.fft jax.Array jax.nn jax.random jax.lax jax.tree optax.losses
    flax.linen flax.nnx equinox equinox.nn
""".split()  # noqa: SIM905
LIBRARIES = ("torch", "einops", "numpy", "keras", "tensorflow", "jax", "optax", "flax", "equinox")

_INTRODUCTION = """\
# What is modelled

Generated from the table and the installed libraries by `python -m tests.analysis.operations_page`.

[The analyser](../guides/code/shapes.md) has one table of operations. The result of anything that it lacks is unknown,
and so is that of a call whose arguments it does not understand.

A namespace is counted by its public functions and classes, and a class by its public members, whether or not they
have to do with shapes. The versions are {versions}.
"""


def public_names(path):
    owner = pkgutil.resolve_name(path)
    if not isinstance(owner, ModuleType):
        return sorted(name for name in dir(owner) if not name.startswith("_"))
    names = dir(owner) if path.startswith(("torch", "tensorflow")) else getattr(owner, "__all__", dir(owner))
    members = {name: getattr(owner, name) for name in names if not name.startswith("_")}
    return sorted(name for name, member in members.items() if callable(member) and not _is_borrowed(member))


def _is_borrowed(member):
    home = (getattr(member, "__module__", None) or "").partition(".")[0]
    return home in sys.stdlib_module_names or home == "typing_extensions"


def is_modelled(path, name):
    model = lookup(path)
    return hasattr(model, name) if isinstance(model, type) else row_of(library(path).path, name) is not MISSING


def _listed(names):
    return ", ".join(f"`{name}`" for name in names)


def render():
    versions = ", ".join(f"{name} {version(name).partition('+')[0]}" for name in LIBRARIES)
    table = ["| Namespace | Modelled | Of | Share |", "| --- | ---: | ---: | ---: |"]
    sections = []
    for path in NAMESPACES:
        names = public_names(path)
        known = [name for name in names if is_modelled(path, name)]
        table.append(f"| `{path}` | {len(known)} | {len(names)} | {len(known) / len(names):.0%} |")
        missing = [name for name in names if name not in known]
        lacks = f"\nNot modelled: {_listed(missing)}.\n" if missing else ""
        sections.append(f"## {path}\n\n{_listed(known) or 'Nothing'}.\n{lacks}")
    lookup("tftypes.Tensor")
    members = [path.removeprefix("tftypes.Tensor.") for path in ROWS if path.startswith("tftypes.Tensor.")]
    sections.append(f"## tftypes.Tensor\n\n{_listed(sorted(name for name in members if name[0] != '_'))}.\n")
    modules = sorted(name for name in HOMES if name in sys.stdlib_module_names and not name.startswith("_"))
    sections.append(f"## The standard library\n\n`tftypes shapes` models the usual parts of {_listed(modules)}.\n")
    operators = "Each framework's operators and indexing are modelled too.\n"
    return "\n".join([_INTRODUCTION.format(versions=versions), *table, "", operators, *sections])


if __name__ == "__main__":
    PAGE.write_text(render())
