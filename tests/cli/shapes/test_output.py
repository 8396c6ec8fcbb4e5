"""What the command prints."""

import json
import re
import sys

import pytest

from tests.cli.shapes.programs import ERROR, GOOD, MODEL, WARNING
from tftypes._analysis.findings import Note, Place
from tftypes._analysis.session import Session

TRAIN = "import torch\nfrom model import Net\nNet(10)(torch.rand(4, 3, {0}, {0}))\n"
UNKNOWN = """\
import torch
few = torch.load("few.pt") + torch.zeros(3)
import missing
many = torch.zeros(missing.size)
many = many.relu().exp().cos().sin()
"""


def test_an_error_lies_in_the_deepest_checked_file_and_is_reported_once(write, shapes):
    write({"model.py": MODEL, "a.py": TRAIN.format(9), "b.py": TRAIN.format(9)})
    done = shapes()
    assert done.places == ["model.py:12:16"]
    assert done.lines[0].endswith("Linear takes 288 features, but x is float32[4, 392]  [tensor-shape]")
    assert any(line.startswith("a.py:3:1: note: called here") for line in done.lines)
    assert shapes("a.py").places == ["a.py:3:1"]


def test_what_a_caller_shows_counts_as_known(write, shapes):
    write({"model.py": MODEL, "train.py": TRAIN.format(8)})
    assert shapes("model.py").lines[-1].endswith("; --unknown says why.")
    done = shapes("--show")
    assert re.search(r"known for (\d+) of \1 tensor expressions\.$", done.lines[-1])
    assert "   11 |         x = self.features(x)  # x: float32[4, 288]" in done.lines
    assert "    1 | from torch import nn" in done.lines


def test_reveal_shape(write, shapes):
    write({"a.py": f"{GOOD}from tftypes import reveal_shape\nreveal_shape(x.T)\n"})
    done = shapes()
    assert done.status == 0
    assert re.fullmatch(r'a.py:4:\d+: note: Revealed shape is "float32\[3, 2\]"', done.lines[0])


def test_a_terminal_gets_colour_and_the_source_underlined(write, shapes, monkeypatch):
    write({"a.py": f"{GOOD}if x.ndim:\n\t名 = x @ x\n"})
    assert "^" not in shapes().out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\x1b[31merror:" in shapes().out
    monkeypatch.setenv("NO_COLOR", "1")
    done = shapes()
    assert done.places == ["a.py:4:6"]
    assert done.lines[1:3] == ["    4 |     名 = x @ x", "      |          ^^^^^"]


def test_a_long_line_is_cut_around_the_place(write, shapes):
    write({"a.py": f"{GOOD}{'1; ' * 300}x @ x{'; 1' * 300}\n"})
    _, source, underline, *_ = shapes("--format=full").lines
    assert len(source) < 200
    assert source.index("x @ x") == underline.index("^^^^^")


def test_json(write, shapes):
    write({"a.py": ERROR, "b.py": WARNING, "c.py": "1 +"})
    report = json.loads(shapes("--format=json", "--show").out)
    place = {"file": "a.py", "line": 3, "column": 5, "end_line": 3, "end_column": 10}
    assert report["findings"][0].items() >= (place | {"severity": "error", "code": "tensor-shape"}).items()
    assert [one["file"] for one in report["findings"] + report["unchecked"]] == ["a.py", "b.py", "c.py"]
    assert report["shapes"][0].items() >= {"line": 2, "name": "x", "types": ["float32[2, 3]"]}.items()
    assert report["summary"].items() >= {"errors": 1, "warnings": 1, "files": 2, "unchecked": 1}.items()
    assert report["summary"]["text"] == shapes().lines[-1]
    assert shapes("--json").out == shapes("--format=json").out


def test_github(write, shapes):
    write({"a,b:50%.py": ERROR, "b.py": WARNING})
    error, warning, summary = shapes("--format=github").lines
    assert error.startswith("::error file=a%2Cb%3A50%25.py,line=3,endLine=3,col=5,endColumn=10,title=tftypes (tensor-")
    assert warning.startswith("::warning file=b.py,")
    assert summary.startswith("1 error and 1 warning in 2 files.")


@pytest.mark.parametrize("form", ["full", "concise", "json", "github"])
def test_the_users_text_stays_text(form, write, shapes):
    write({"::warning::\x1b[2J\n::error::.py": f"{GOOD}x @ x  # \x1b[2J \u202e ##[error]\n"})
    done = shapes(f"--format={form}", "--show", "--unknown")
    assert done.status == 1
    assert all(line.isprintable() for line in done.out.split("\n"))
    if form == "github":
        assert [line[:13] for line in done.lines if line.lstrip().startswith("::") or "##[" in line] == [
            "::error file="
        ]


def test_unknown_ranks_the_causes(write, shapes):
    write({"a.py": UNKNOWN})
    report = json.loads(shapes("--unknown", "--json").out)
    first, *_, last = causes = report["unknown"]
    assert "missing" in first["cause"] and first["remedy"]
    assert (last["line"], last["expressions"] < first["expressions"]) == (2, True)
    assert sum(one["expressions"] for one in causes) == report["summary"]["expressions"] - report["summary"]["known"]
    lines = shapes("--unknown").lines
    assert (
        lines[0]
        == f"a.py:{first['line']}:{first['column']}: {first['expressions']} expressions unknown: " + first["cause"]
    )
    assert lines[1].strip() == first["remedy"]


@pytest.mark.parametrize("target", ["model.py", "model"])
def test_call_prints_the_table_of_layers(target, write, shapes):
    write({"model.py": MODEL})
    done = shapes(target, "--call", "Net(10)(float32[B, 3, 8, 8])")
    assert done.status == 0
    assert [re.split(r" {2,}", line.strip()) for line in done.lines[:6]] == [
        ["Layer", "Type", "Output", "Parameters"],
        ["(model)", "Net", "float32[B, 10]", "3,114"],
        ["features", "Sequential", "float32[B, 288]", "224"],
        ["features.0", "Conv2d", "float32[B, 8, 6, 6]", "224"],
        ["features.1", "Flatten", "float32[B, 288]", "0"],
        ["head", "Linear", "float32[B, 10]", "2,890"],
    ]
    layers = json.loads(shapes(target, "--json", "--call", "Net(10)(float32[B, 3, 8, 8])").out)["layers"]
    assert layers[-1] == {"name": "head", "kind": "Linear", "depth": 1, "output": "float32[B, 10]", "parameters": 2890}


def test_call_finds_an_input_that_does_not_fit(write, shapes):
    write({"model.py": MODEL, "bad.py": "class"})
    done = shapes("model.py", "--call", "Net(10)(float32[B, 3, 9, 9])")
    assert (done.status, done.places) == (1, ["model.py:12:16"])
    for target, expression in [("model.py", "Net(10"), ("model.py", "Nett(10)"), ("bad.py", "Net()")]:
        assert shapes(target, "--call", expression).status == 2


def test_an_unfinished_entry_point_is_reported_without_failing_the_run(write, shapes, monkeypatch):
    write({"a.py": GOOD})
    check = Session.check

    def unfinished(self, path, source, **options):
        return check(self, path, source)._replace(unfinished=[Note(Place(path, 2, 0, 2, 1), "out of steps")])

    monkeypatch.setattr(Session, "check", unfinished)
    done = shapes()
    assert (done.status, done.lines[0]) == (0, "a.py:2:1: note: out of steps")
    assert ". 1 entry point could not be followed to the end. " in done.lines[-1]


def test_a_fault_of_ours_costs_only_its_file(write, shapes, monkeypatch):
    write({"a.py": GOOD, "b.py": ERROR})
    check = Session.check
    monkeypatch.setattr(
        Session, "check", lambda self, path, text, types: 1 / 0 if "a.py" in path else check(self, path)
    )
    done = shapes()
    assert (done.status, done.files) == (2, ["a.py", "b.py"])
    assert "tftypes failed on it with ZeroDivisionError" in done.lines[0]
