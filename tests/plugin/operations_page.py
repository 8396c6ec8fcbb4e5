"""Writes docs/operations.md from the plugin's tables: `python -m tests.plugin.operations_page`."""

from mypy.operators import op_methods, unary_op_methods

from tests.support import ROOT
from tftypes.mypy._tables import TABLES

PAGE = ROOT / "docs" / "operations.md"

_INTRODUCTION = """# Operations that the mypy plugin follows

The result of anything else has an unknown shape. So has a call with an argument that the plugin does not model, such as
`out=`. [The mypy plugin](mypy-plugin.md) says how to add an operation. This page is generated from the plugin's tables
by `python -m tests.plugin.operations_page`.
"""
_TITLES = {"tensorflow": "TensorFlow and Keras", None: "The neutral `tftypes.Tensor`"}
_MODULES = {
    "torch.nn.functional.": "F.",
    "torch.nn.": "nn.",
    "tensorflow.": "tf.",
    "jax.numpy.": "jnp.",
    "numpy.": "np.",
}
_OPERATORS = {
    **{method: f"x {symbol} y".replace("|", "\\|") for symbol, method in op_methods.items()},
    **{method: f"{symbol}x" for symbol, method in unary_op_methods.items()},
    "__getitem__": "x[...]",
    "__abs__": "abs(x)",
}


def _short(path):
    return next((short + path.removeprefix(long) for long, short in _MODULES.items() if path.startswith(long)), path)


def render():
    lines = [_INTRODUCTION]
    for framework, table in TABLES.items():
        named = [(_short(path), row) for path, row in (table.functions | table.layers).items()]
        named += [(_OPERATORS.get(name, f"x.{name}()"), row) for name, row in table.methods.items()]
        named += [(f"x.{name}", row) for name, row in table.attributes.items()]
        by_rule = {}
        for name, row in named:
            by_rule.setdefault(row.rule.__doc__.splitlines()[0], []).append(f"`{name}`")
        lines += [f"## {_TITLES.get(framework, framework)}\n", "| Shape of the result | Operations |", "|---|---|"]
        lines += [f"| {rule} | {', '.join(names)} |" for rule, names in by_rule.items()] + [""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(render())
