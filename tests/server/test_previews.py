"""While a long run goes on, an editor that can be told to ask again gets the hints as they stand."""

from tests.server.editing import Editor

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
