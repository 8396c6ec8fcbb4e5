"""Every Python block in the README and the manual runs, and a text block right after one is what it prints.

A block's last statement may raise one of our errors, which the text block must then end with.
"""

import ast
import re
import sys
from types import ModuleType

import pytest

import tftypes
from tests.support import ROOT

# The tutorial's blocks are files, which test_tutorial.py runs through the tutorial's own commands.
PAGES = [ROOT / "README.md", *sorted(page for page in (ROOT / "docs").rglob("*.md") if page.name != "tutorial.md")]
BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n?```text\n(.*?)^```$)?", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_the_blocks_of_a_page_run_in_order(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    module = ModuleType(f"page_{page.stem.replace('-', '_')}")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for number, block in enumerate(BLOCK.finditer(page.read_text())):
        path = tmp_path.parent / f"{module.__name__}_{number}.py"  # A real file, because AutoGraph reads source.
        path.write_text(block[1])
        try:
            exec(compile(block[1], path, "exec"), vars(module))
        except tftypes.Error as error:
            if block[2] is None or error.__traceback__.tb_next.tb_lineno < ast.parse(block[1]).body[-1].lineno:
                raise
            print(f"{type(error).__name__}: {error}")
        printed = capsys.readouterr().out
        assert block[2] is None or printed == block[2], f"block {number} of {page.name}"
