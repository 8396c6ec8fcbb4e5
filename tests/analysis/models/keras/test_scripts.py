"""Whole scripts, whose comments say what is reported: `# err`, `# warn CODE` or `# is TYPE`."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest

from tftypes._analysis.session import Session

SCRIPTS = sorted((Path(__file__).parent / "scripts").glob("*.py"))


def marks(script):
    found = [re.search(r"# (err|warn|is)\b ?(.*)", line) for line in script.read_text().splitlines()]
    return [(number, *mark.groups()) for number, mark in enumerate(found, 1) if mark]


def said(finding):
    if finding.severity == "note":
        return finding.place.line, "is", finding.message.split('"')[1]
    return (
        (finding.place.line, "err", "") if finding.severity == "error" else (finding.place.line, "warn", finding.code)
    )


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_the_analyser_reports_the_marks(script, keras):
    report = Session([str(Path(keras.__file__).parent.parent)]).check(str(script))
    assert report.unfinished == []
    assert [said(finding) for finding in report.findings] == marks(script), report.findings


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_the_marks_are_true(script, keras, monkeypatch):
    """Run statement by statement. MNIST is not downloaded: blank images of its documented shapes stand for it."""
    digits = tuple(
        (np.zeros((count, 28, 28), "uint8"), (np.arange(count) % 10).astype("uint8")) for count in (60000, 10000)
    )
    monkeypatch.setattr(keras.datasets.mnist, "load_data", lambda: digits)
    names, happened = {"__name__": "script"}, []

    def reveal(x):
        happened.append(("is", f"{keras.backend.standardize_dtype(x.dtype)}{list(x.shape)}"))

    for statement in ast.parse(script.read_text()).body:
        names["reveal_shape"] = reveal
        try:
            exec(compile(ast.Module([statement], []), str(script), "exec"), names)
        except Exception:
            happened.append(("err", statement.lineno))
    assert happened == [(kind, text or line) for line, kind, text in marks(script) if kind != "warn"]


def test_the_data_format_holds_for_functions_that_are_run_on_their_own(tmp_path):
    function = "def make():\n    return keras.layers.Conv2D(4, 5)(keras.Input((3, 32, 32)))\n"
    session, path = Session(), str(tmp_path / "main.py")
    switch = "keras.config.set_image_data_format('channels_first')\n"
    assert session.check(path, f"import keras\n{switch}{function}".encode()).findings == []
    assert [one.code for one in session.check(path, f"import keras\n{function}".encode()).findings] == ["tensor-shape"]


def test_the_table_of_layers_counts_what_keras_counts(tmp_path, keras):
    source = "import keras\nmodel = keras.Sequential([keras.layers.GRU(4, name='gru'), keras.layers.Dense(2)])\n"
    (tmp_path / "main.py").write_text(source)
    names = {}
    exec(source, names)
    names["model"](np.zeros((1, 5, 3)))
    table = Session().call(str(tmp_path / "main.py"), "model(float32[B, 5, 3])").layers
    counted = [names["model"], *names["model"].layers]
    assert [(row.output, int(row.parameters)) for row in table] == [
        (output, layer.count_params())
        for output, layer in zip(["float32[B, 2]", "float32[B, 4]", "float32[B, 2]"], counted, strict=True)
    ]
