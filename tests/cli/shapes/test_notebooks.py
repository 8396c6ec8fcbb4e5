import json

import pytest

from tests.support import need


def notebook(*cells, language="python"):
    forms = need("nbformat").v4
    made = [forms.new_markdown_cell(cell) if cell.startswith("# ") else forms.new_code_cell(cell) for cell in cells]
    return forms.writes(forms.new_notebook(cells=made, metadata={"language_info": {"name": language}}))


START = "%matplotlib inline\nimport torch\n!pip install torch\nx = torch.zeros(2, 3)"
BOOK = notebook("# A title", START, "é = 1\ny = x @ x\n")


@pytest.mark.parametrize(
    "saved", [BOOK, "\ufeff" + BOOK.replace("\n", "\r\n").replace("\\n", "\\r\\n")], ids=["LF", "CRLF"]
)
def test_findings_are_placed_by_cell_and_line(write, shapes, saved):
    write({"a.ipynb": saved, ".ipynb_checkpoints/a.ipynb": saved, "r.ipynb": notebook("x <- {", language="R")})
    done = shapes()
    assert (done.status, done.places) == (1, ["a.ipynb:cell 3:2:5"])
    assert "    2 | y = x @ x" in shapes("--format=full").lines
    [finding] = json.loads(shapes("--json").out)["findings"]
    assert (finding["cell"], finding["line"], finding["end_line"]) == (3, 2, 2)
    assert "::error file=a.ipynb,title=tftypes (tensor-shape)::cell 3, line 2: " in shapes("--format=github").out
    assert shapes("a.ipynb", "--show").lines[1:3] == ["cell 2", "    1 | %matplotlib inline"]
    assert 'Revealed shape is "float32[3, 2]"' in shapes("a.ipynb", "--call", "x.T").out


@pytest.mark.parametrize(
    ("cell", "is_square"),
    [
        ("%%time\nx = x.T @ x", True),
        ("%time x = x.T @ x", True),
        ("x = %time x.T @ x", True),
        ("  x = x.T @ x\n  pass", True),
        ("x = !ls", True),
        ("n = (7\n% 4)\nok = (1\n!= 2)\nx = torch.zeros(n, 3)", True),
        ("s = '''\n%'''; x = x.T @ x", True),
        ("ls = x.T @ x\nls if ls.ndim else 0\nx = ls", True),
        ("for _ in []:\n    !echo it's \\\n  (\nx = x.T @ x", True),
        (">>> for _ in [0]:\n...     x = x.T @ x", True),
        ("%run other.py", True),
        ("run other.py", True),
        ("if x.ndim:\n    %run -i other.py", True),
        ("%store -r", True),
        ("%store -r x", True),
        ("%%R -o x\nx <- diag(3)", True),
        ("%%bash --out x\nls", True),
        ("%%capture x\npass", True),
        ("%%memit\nx = x.T @ x", True),
        ("%store -r y", False),
        ("%store x", False),
        ("%%writefile x.py\nx = 1", False),
        ("%%capture\n%%bash\nls (", False),
        ("%run other.py\nx = torch.zeros(2, 3)", False),
        ("%%bash\nx = x.T @ x", False),
        ("%%timeit\nx = x.T @ x", False),
        ("%timeit x = x.T @ x", False),
        ("pip install torch", False),
        ("x.view??\n?x\nawait x", False),
    ],
)
def test_magics_are_skipped_and_python_is_kept(write, shapes, cell, is_square):
    write({"a.ipynb": notebook(START, cell, "x @ x")})
    assert shapes().places == ([] if is_square else ["a.ipynb:cell 3:1:1"])


def test_a_cell_that_is_not_python_does_not_stop_the_others(write, shapes):
    write({"a.ipynb": notebook(START, "y = x\nz = x", "Now make z square", "y @ y\nz @ z", "\n(")})
    done = shapes()
    assert done.places == ["a.ipynb:cell 3:1:5", "a.ipynb:cell 4:1:1", "a.ipynb:cell 5:2:1"]
    assert done.status == 2 and "1 error and 0 warnings in 1 file. 2 cells could not be checked. " in done.out


def test_format_3_is_read(write, shapes):
    nbformat = need("nbformat")
    write({"a.ipynb": nbformat.writes(nbformat.reads(BOOK, 4), version=3)})
    assert shapes().places == ["a.ipynb:cell 3:2:5"]


@pytest.mark.parametrize(
    ("whole", "own"),
    [
        ({"kernelspec": {"name": "ir", "display_name": "R"}}, {}),
        ({}, {"vscode": {"languageId": "sql"}}),
        ({}, {"tags": ["raises-exception"]}),
    ],
)
def test_what_is_not_meant_to_run_as_python_is_left_out(write, shapes, whole, own):
    book = json.loads(BOOK) | {"metadata": whole}
    book["cells"][-1]["metadata"] = own
    write({"a.ipynb": json.dumps(book), "new.ipynb": ""})
    assert shapes().status == 0


def test_a_comment_silences_a_line_of_a_cell(write, shapes):
    write({"a.ipynb": notebook(START, "x @ x  # type: ignore[tensor-shape]")})
    assert shapes().status == 0


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("{", "a.ipynb:1:1: error: not checked: syntax error: a notebook must be JSON"),
        ("[]", "a.ipynb:1:1: error: not checked: syntax error: this is not a notebook"),
        (notebook(START, "\nif x y"), "a.ipynb:cell 2:2:6: error: not checked: syntax error"),
    ],
)
def test_what_cannot_be_read_is_told(write, shapes, content, said):
    write({"a.ipynb": content})
    done = shapes()
    assert done.status == 2 and done.out.startswith(said)
