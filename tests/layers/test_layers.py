"""What import-linter cannot see: imports spelt as strings, and the frameworks' private names."""

import ast
import re

import grimp
import pytest

from tests.layers.contracts import OneWayFronts, PrivateModules
from tests.support import ROOT
from tftypes._types.hooks import UPWARD, hook

SOURCE = ROOT / "tftypes"
# The analyser and the plugin only recognise such names in users' code.
READERS = ("_analysis/", "mypy/_names.py")
PRIVATE_NAMES = {
    r"tensorflow\.(python|compiler|lite\.python)\b|\b_(shape_tuple|datatype_enum|trackable_children|value_specs)\b": (
        "_frameworks/tensorflow_internals.py"
    ),
    r"\btorch(\.\w+)*\._\w|\b_(forward_hooks|buffers|is_zerotensor)\b": "_frameworks/torch_internals.py",
    r"\bjax\._src\b|\baval\b|\bapi_boundary\b": "_frameworks/jax.py",
    r"\bkeras\.src\b|\b_functional\b": "_stages/layers.py",
}


def sources():
    return {path.relative_to(SOURCE).as_posix(): path.read_text(encoding="utf-8") for path in SOURCE.rglob("*.py")}


def test_each_upward_import_is_used_and_loads():
    used = {name for text in sources().values() for name in re.findall(r'(?:hook\(|_VERDICTS, )"(\w+)"', text)}
    assert used == UPWARD.keys()
    assert all(callable(hook(name)) for name in UPWARD)


def test_no_private_module_is_named_in_a_call_that_imports():
    def imports_ours(node):
        is_import = isinstance(node, ast.Call) and re.search(r"(import_module|__import__)$", ast.unparse(node.func))
        return is_import and node.args and "tftypes._" in ast.unparse(node.args[0])

    assert [name for name, text in sources().items() if any(map(imports_ours, ast.walk(ast.parse(text))))] == []


@pytest.mark.parametrize(("pattern", "home"), PRIVATE_NAMES.items(), ids=PRIVATE_NAMES.values())
def test_a_frameworks_private_names_stand_in_one_module(pattern, home):
    found = [name for name, text in sources().items() if re.search(pattern, text) and not name.startswith(READERS)]
    assert found == [home]


@pytest.mark.parametrize(
    ("contract", "imports", "faults"),
    [
        (PrivateModules, ["t.a t.b._c", "t.b.d t.b._c", "t.a t._e.f"], ["t.a -> t.b._c"]),
        (PrivateModules, ["t._a.b t._a._c"], ["t._a._c repeats the underscore"]),
        (OneWayFronts, ["t t.a", "t.a t.b", "t.b t", "t.c t"], ["t.b -> t"]),
    ],
)
def test_our_contracts_find_what_breaks_them(contract, imports, faults):
    graph = grimp.ImportGraph()
    for importer, imported in map(str.split, imports):
        graph.add_import(importer=importer, imported=imported)
    assert list(contract("", {}, {}).faults(graph)) == faults
