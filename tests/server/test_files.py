"""Diagnostics, hints and hovers, through a real client."""

import sys

import pytest
from lsprotocol import types

from tests.server.editing import MODEL, TRAIN, Editor
from tests.support import run_python

SCRIPT = MODEL + "\n\nscores = Net(10)(torch.rand(8, 3, 8, 8))\n"
ZEROS = "import torch\nx = torch.zeros(2, 3)\n"


def test_diagnostics_follow_the_unsaved_text(editor):
    editor.open("a.py", SCRIPT)
    [error] = editor.diagnostics("a.py")
    assert (error.code, error.severity) == ("tensor-shape", types.DiagnosticSeverity.Error)
    assert editor.text_at("a.py", error.range) == "self.head(x)"
    related = {editor.text_at("a.py", one.location.range): one.message for one in error.related_information}
    assert related["400"] == "400 was given here"
    editor.replace("a.py", "400", "576")
    assert editor.diagnostics("a.py") == []


def test_saving_publishes_and_closing_clears(editor):
    editor.open("a.py", SCRIPT)
    editor.open("b.py", ZEROS)
    assert editor.diagnostics("a.py")
    editor.client.diagnostics.clear()
    editor.client.text_document_did_save(types.DidSaveTextDocumentParams(editor.named("a.py")))
    assert editor.diagnostics("a.py")
    editor.close("a.py")
    assert editor.diagnostics("a.py") == []


def test_hints_follow_assignments_returns_and_parameters(editor):
    editor.open(
        "a.py", SCRIPT.replace("400", "576") + "a, b = scores.chunk(2)\nn = 3\nlost = torch.load('a').sum(scores)\n"
    )
    assert editor.hints("a.py") == {
        "def forward(self, x": ": float32[8, 3, 8, 8]",
        "x = self.conv(x).flatten(1)": "float32[8, 576]",
        "return self.head(x)": "float32[8, 10]",
        "scores = Net(10)(torch.rand(8, 3, 8, 8))": "float32[8, 10]",
        "a, b = scores.chunk(2)": "a: float32[4, 10], b: float32[4, 10]",
    }


@pytest.mark.parametrize(
    ("shapes", "label"),
    [
        ("(2, 3), (4, 3)", "float32[2 | 4, 3]"),
        ("(2, 3), (4, 5)", "float32[2, 3] | float32[4, 5]"),
        ("(2, 3), (2,)", "float32[2, 3] | float32[2]"),
        ("(8, 1, 9), (8, 2, 7), (8, 4, 9), (8, 64, 7)", "float32[8, 1..64, 9 | 7]"),
    ],
)
def test_several_shapes_are_generalised(editor, shapes, label):
    editor.open("a.py", f"import torch\nfor shape in [{shapes}]:\n    x = torch.zeros(shape)\n")
    assert editor.hints("a.py") == {"x = torch.zeros(shape)": label}


def test_hover_on_tensors_layers_and_unknowns(editor):
    editor.open("a.py", SCRIPT.replace("400", "576") + "saved = torch.load('a.pt')\nprint(saved)\nn = 3\n")
    assert editor.hover("a.py", "x).flatten") == "float32[8, 3, 8, 8]"
    assert editor.hover("a.py", "flatten") == editor.hover("a.py", "x = self") == "float32[8, 576]"
    assert editor.hover("a.py", "conv(x)") == "Conv2d(3, 16, 3)\n-> float32[8, 16, 6, 6]"
    assert editor.hover("a.py", "head =") == "Linear(576, 10)"
    assert "unknown\n\nWhy it is unknown: what was loaded from a file (line 17)" in editor.hover("a.py", "saved)")
    assert editor.hover("a.py", "n = 3") is None


def test_containers_have_a_hover_and_a_loop_has_a_hint(editor):
    editor.open("a.py", "import torch\nweights = {'w': torch.ones(3, 5)}\nfor row in weights['w']:\n    pass\n")
    assert editor.hover("a.py", "weights =") == "{'w': float32[3, 5]}"
    assert list(editor.hints("a.py").values()) == ["float32[5]"]


def test_a_function_shows_what_callers_on_disk_give_it(editor):
    editor.write("train.py", TRAIN.format(7).replace("from model", "from nets"))
    editor.write("nets/__init__.py", "from .model import (\n    Net,\n)\n")
    editor.open("nets/model.py", MODEL)
    assert editor.hints("nets/model.py")["return self.head(x)"] == "float32[8, 10]"
    assert editor.hover("nets/model.py", "x).flatten") == "float32[8, 3, 7, 7]"
    before = editor.refreshes
    editor.write("other.py", TRAIN.format(7).replace("from model", "from nets.model").replace("8", "2"))
    assert editor.hints("nets/model.py")["return self.head(x)"] == "float32[2 | 8, 10]"
    assert editor.refreshes > before
    editor.write("other.py", "import nets.model\n")
    assert editor.hints("nets/model.py")["return self.head(x)"] == "float32[8, 10]"


def test_a_line_that_fails_for_a_caller_keeps_its_own_hint(editor):
    editor.write("train.py", TRAIN.format(8))
    editor.open("model.py", MODEL.replace("400, classes", "400, 10"))
    assert editor.hints("model.py")["return self.head(x)"] == "float32[?, 10]"


def test_an_edit_updates_the_files_that_depend_on_it(editor):
    editor.open("model.py", MODEL)
    editor.open("train.py", TRAIN.format(7))
    assert editor.diagnostics("train.py") == editor.diagnostics("model.py") == []
    editor.replace("model.py", "400, classes", "400, 2 * classes")
    assert list(editor.hints("train.py").values()) == ["float32[8, 20]"]
    editor.replace("train.py", "7, 7", "8, 8")
    [inside], [call] = editor.diagnostics("model.py"), editor.diagnostics("train.py")
    assert inside.message == call.message and editor.text_at("train.py", call.range).startswith("Net(10)(")
    assert call.related_information[0].location == types.Location(editor.uri("model.py"), inside.range)
    editor.close("train.py")  # What was not saved is gone.
    assert editor.diagnostics("model.py") == []


def test_half_typed_code_keeps_the_last_good_hints(editor):
    editor.open("model.py", MODEL)
    editor.open("train.py", TRAIN.format(7))
    good = editor.hints("model.py")
    editor.replace("model.py", "        self.conv =", "        self.extra = nn.Linear(\n\n        self.conv =")
    assert editor.hints("model.py") == good
    assert editor.hover("model.py", "flatten") == "float32[8, 400]"
    assert list(editor.hints("train.py").values()) == ["float32[8, 10]"]
    editor.replace("model.py", "flatten(1)", "flatten(1).")
    assert editor.hints("model.py")["x = self.conv(x).flatten(1)."] == "float32[8, 400]"
    assert editor.diagnostics("model.py") == [] and editor.actions("model.py", "def forward") == {}


def test_half_typed_code_has_no_hint_on_another_statement(editor):
    lines = "a = torch.zeros(1)\nb = torch.zeros(2, 2)\n"
    editor.open("a.py", f"import torch\ndef f(x, y):\n    pass\n{lines}c = a[None]\nf(a, b)\n")
    assert "c = a[None]" in editor.hints("a.py")
    editor.replace("a.py", lines, "if a\n    a = torch.zeros(1)\n    b = torch.zeros(2, 2).\n")
    editor.replace("a.py", "c = a", "# c = a")
    editor.replace("a.py", "(x, y)", "(x, w=, y)")
    assert editor.hints("a.py") == {
        "def f(x": ": float32[1]",
        "a = torch.zeros(1)": "float32[1]",
        "b = torch.zeros(2, 2).": "float32[2, 2]",
    }


def test_a_file_that_was_never_python_says_so(editor):
    editor.open("a.py", ZEROS + "y = (\n")
    [note] = editor.diagnostics("a.py")
    assert note.message.startswith("not checked: syntax error") and note.range.start.line == 2
    editor.replace("a.py", "y = (", "y = x")
    assert editor.diagnostics("a.py") == [] and len(editor.hints("a.py")) == 2


def positions_are_right(editor, start, newline):
    text = f"{start}import torch\n\x0c\ns = '\u2028'\né = '😀日本'; x = torch.zeros(2, 3); y = '😀', x @ x.T\n"
    editor.open("a.py", text.replace("\n", newline))
    editor.replace("a.py", "x.T", "x")
    [error] = editor.diagnostics("a.py")
    assert editor.text_at("a.py", error.range) == "x @ x"
    assert editor.hints("a.py")["é = '😀日本'; x = torch.zeros(2, 3)"] == editor.hover("a.py", "x @") == "float32[2, 3]"
    editor.apply(editor.actions("a.py", "x @")["Silence tensor-shape on this line"])
    assert editor.texts["a.py"].endswith(f"x @ x  # type: ignore[tensor-shape]{newline}")


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("# coding: latin-1\n", "\n")])
def test_positions_in_text_that_is_not_ascii(editor, start, newline):
    positions_are_right(editor, start, newline)


def test_settings_are_read_and_a_wrong_one_is_told(editor):
    editor.open("a.py", SCRIPT)
    editor.write("pyproject.toml", "[tool.tftypes]\nignore = ['tensor-shape']\n")
    assert editor.diagnostics("a.py") == []
    editor.write("pyproject.toml", "[tool.tftypes]\nignor = []\n")
    assert len(editor.diagnostics("a.py")) == 1
    assert "did you mean 'ignore'" in editor.client.messages[-1].message


def test_text_with_no_file_and_a_file_outside_the_workspace(editor, tmp_path_factory):
    for name in ("untitled:Untitled-1", (tmp_path_factory.mktemp("a b") / "é.py").as_uri()):
        editor.open(name, ZEROS)
        assert editor.hints(name) == {"x = torch.zeros(2, 3)": "float32[2, 3]"}


@pytest.mark.parametrize(
    "text", ["", "\0", "x = " + "(" * 5000, "x = 1" + " + 1" * 20000, "def f():\n    f()\nf()\n"], ids=len
)
def test_no_text_ends_the_server(editor, text):
    editor.open("a.py", text)
    assert editor.hints("a.py") == {}
    editor.replace("a.py", text, ZEROS)
    assert editor.hints("a.py")


# A row that never returns unless it is cancelled, and a fault outside all of the analyser's own guards.
SABOTAGED = """
import sys
from tftypes._analysis.watching import Watching
from tftypes.cli import main

run_script = Watching.run_script
def sabotaged(self, module):
    while b"forever" in module.source.data:
        print("started", file=open(module.source.path + ".log", "w"), flush=True)
        self.run_block([])
    if b"fault" in module.source.data:
        raise KeyError("planted")
    run_script(self, module)
Watching.run_script = sabotaged
sys.exit(main())
"""


def test_cancelling_surviving_a_fault_and_counting_bytes(tmp_path):
    with Editor(tmp_path, "utf-8", [sys.executable, "-c", SABOTAGED]) as editor:
        editor.open("b.py", ZEROS + "# forever\n")
        editor.until((tmp_path / "b.py.log").exists)
        editor.replace("b.py", "forever", "fault")
        assert "KeyError: 'planted'" in editor.diagnostics("b.py")[0].message
        editor.replace("b.py", "fault", "")
        assert editor.diagnostics("b.py") == [] and editor.hints("b.py")
        positions_are_right(editor, "", "\n")
    assert editor.client._server.returncode == 0


def test_a_fault_of_the_server_itself_is_told_once(tmp_path):
    broken = "from tftypes._server.project import Project\nProject.callers_of = None\n" + SABOTAGED
    with Editor(tmp_path, command=[sys.executable, "-c", broken]) as editor:
        editor.open("a.py", ZEROS)
        for old, new in ["24", "45"]:
            editor.replace("a.py", old, new)
            assert editor.hints("a.py") == {}
        [told] = editor.client.messages
        assert "a fault in tftypes: TypeError" in told.message


def test_a_wrong_environment_is_refused_in_one_line():
    done = run_python("-m", "tftypes", "lsp", "--python", "no-such-python")
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and "no-such-python" in done.stderr
