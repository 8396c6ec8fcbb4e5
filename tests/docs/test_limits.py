"""The page of limits gives the values that the code has."""

import importlib
import re

import pytest

from tests.support import ROOT

ROWS = re.findall(r"\| ([\d,]+)( [MG]iB)? \| `([\w.]+)\.(\w+)` \|", (ROOT / "docs/reference/limits.md").read_text())
UNITS = {"": 1, " MiB": 2**20, " GiB": 2**30}


def test_every_row_is_read():
    assert len(ROWS) == (ROOT / "docs/reference/limits.md").read_text().count("MAX_")


@pytest.mark.parametrize(("number", "unit", "module", "name"), ROWS)
def test_a_limit_equals_its_constant(number, unit, module, name):
    assert getattr(importlib.import_module(f"tftypes.{module}"), name) == int(number.replace(",", "")) * UNITS[unit]
