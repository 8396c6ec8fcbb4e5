"""While a long run goes on, an editor that can be told to ask again gets the hints as they stand."""

from textwrap import indent

from lsprotocol import types

from tests.server.editing import Editor
from tests.server.test_notebooks import Notebook

# The recursion takes about a second, which is long after the hints are asked for.
SLOW = """\
import torch

def wait(n):
    return n if n < 2 else wait(n - 1) + wait(n - 2)

def double(x):
    return x * 2

first = torch.zeros(2, 3)
double(first[0]), wait(23), double(torch.ones(5))
last = first.T
"""
AT_FIRST = {
    "def double(x": ": float32[3 | 5]",
    "return x * 2": "float32[3 | 5]",
    "first = torch.zeros(2, 3)": "float32[2, 3]",
    "last = first.T": "float32[3, 2]",
}
EDIT = "first = torch.zeros(2, 3)", "new = torch.ones(7)\nfirst = torch.zeros(4, 3)  # more"
EDITED = {"new = torch.ones(7)": "float32[7]", "first = torch.zeros(4, 3)": "float32[4, 3]"}
UNCHANGED = {line: AT_FIRST[line] for line in ("def double(x", "return x * 2")}


def test_what_has_run_is_new_and_the_rest_follows(editor):
    editor.open("a.py", SLOW)
    assert editor.hints("a.py") == AT_FIRST
    editor.replace("a.py", "wait(23)", "wait(22 + 1)")
    editor.replace("a.py", *EDIT)
    refreshes = editor.refreshes
    assert editor.hints("a.py", at_once=True) == UNCHANGED | EDITED | {"last = first.T": "float32[3, 2]"}
    editor.until(lambda: editor.refreshes > refreshes)
    assert editor.hints("a.py", at_once=True) == UNCHANGED | EDITED | {"last = first.T": "float32[3, 4]"}


def test_an_editor_that_cannot_be_told_waits_for_the_end(tmp_path):
    with Editor(tmp_path, refreshes=False) as editor:
        editor.open("a.py", SLOW)
        assert editor.hints("a.py") == AT_FIRST
        editor.replace("a.py", *EDIT)
        assert editor.hints("a.py", at_once=True) == UNCHANGED | EDITED | {"last = first.T": "float32[3, 4]"}


def test_a_vaguer_hint_does_not_show_on_the_way(editor):
    functions = SLOW.partition("first =")[0] + "def main():\n    wait(19)\n    double(torch.ones(5))\n"
    editor.open("a.py", functions.replace("x * 2", "torch.relu(x)"))
    assert editor.hints("a.py")["return torch.relu(x)"] == "float32[5]"
    editor.replace("a.py", "import torch", "import torch, os")
    assert editor.hints("a.py", at_once=True)["return torch.relu(x)"] == "float32[5]"


def test_hints_stay_with_their_statements(editor):
    start, lines = SLOW.partition("first =")[0], "wait(20)\na = torch.zeros(1)\nb = torch.zeros(2, 2)\n"
    editor.open("a.py", f"{start}x = torch.ones(2, 3)\n{lines}")
    assert len(editor.hints("a.py")) == 3
    editor.replace("a.py", f"2, 3)\n{lines}", f"4,\n    3)\nif True:\n{indent(lines, '    ')}")
    assert editor.hints("a.py", at_once=True) == {
        "3)": "float32[4, 3]",
        "a = torch.zeros(1)": "float32[1]",
        "b = torch.zeros(2, 2)": "float32[2, 2]",
    }


def test_cells_that_change_places_do_not_swap_hints(editor):
    notebook = Notebook(editor)
    notebook.replace("cell:3", "y = x @ x", SLOW.partition("first =")[0] + "wait(19)")
    notebook.insert(4, "cell:a", "a = torch.zeros(1)")
    notebook.insert(5, "cell:b", "a = torch.zeros(2)")
    assert list(editor.hints("cell:a").values()) == ["float32[1]"]
    notebook.replace("cell:3", "wait(19)", "wait(20)")
    swap = types.NotebookCellArrayChange(4, 2, [notebook.cell("cell:b"), notebook.cell("cell:a")])
    notebook.change(structure=types.NotebookDocumentCellChangeStructure(swap))
    assert list(editor.hints("cell:a", at_once=True).values()) == ["float32[1]"]
    notebook.close()


def test_an_editor_that_cannot_be_told_waits_for_slow_callers(tmp_path):
    for size in 2, 3, 4:
        call = f"wait(23)\nimport lib\nlib.same(torch.ones({size}))\n"
        (tmp_path / f"use{size}.py").write_text(SLOW.partition("first =")[0] + call)
    with Editor(tmp_path, refreshes=False) as editor:
        editor.open("lib.py", "def same(x):\n    return x\n")
        assert editor.hints("lib.py", at_once=True)["return x"] == "float32[2 | 3 | 4]"
