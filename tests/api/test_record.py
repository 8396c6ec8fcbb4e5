"""Users rely on public names, arguments and flags, so each change to them must show in record.txt."""

import ast
import inspect
from pathlib import Path

import pytest

from tests.api import surface


def test_the_record_matches_the_code():
    recorded, actual = Path(__file__).with_name("record.txt").read_text().splitlines(), list(surface.lines())
    assert sorted(set(recorded) - set(actual)) == [], "these are gone or changed, which breaks users"
    assert sorted(set(actual) - set(recorded)) == [], "these are new: if they are for ever, run `make api`"


@pytest.mark.parametrize("module", surface.MODULES, ids=lambda module: module.__name__)
def test_a_public_module_defines_nothing_public_that_it_does_not_export(module):
    defined = set()
    for node in ast.parse(inspect.getsource(module)).body:
        targets = getattr(node, "targets", [getattr(node, "target", node)])
        defined |= {getattr(target, "id", getattr(target, "name", "_")) for target in targets}
    assert {name for name in defined if not name.startswith("_")} <= set(module.__all__)


@pytest.mark.parametrize("module", surface.MODULES, ids=lambda module: module.__name__)
def test_public_functions_and_classes_are_documented(module):
    values = {name: getattr(module, name) for name in module.__all__}
    definitions = {name: one for name, one in values.items() if inspect.isfunction(one) or inspect.isclass(one)}
    assert [name for name, one in definitions.items() if not one.__doc__] == []
