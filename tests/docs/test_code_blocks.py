"""Every Python block in the README and the manual runs, and a text block right after one is what it prints."""

import re
import sys
from types import ModuleType

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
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
        exec(compile(block[1], path, "exec"), vars(module))
        printed = capsys.readouterr().out
        assert block[2] is None or printed == block[2], f"block {number} of {page.name}"
