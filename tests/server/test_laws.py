import ast

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tftypes._analysis.program.drafts import Draft
from tftypes._analysis.program.sources import Source
from tftypes._server.documents import split_lines

LINES = [
    "x = 1",
    "x = 1; y = 2",
    "",
    "# c",
    "if x:",
    "    y = 2",
    "else:",
    "@d",
    "def f(): pass",
    "'''",
    "(",
    ")",
    "y = \\",
    "\\",
    "@(",
    "d)",
]
GOOD = [
    "x = 1",
    "x = 1; y = 2",
    "",
    "if x:\n    y = 2",
    "@d\ndef f(): pass",
    "'''\nx = 1\n'''",
    "y = \\\n1",
    "(\n)",
    "@(\nd)\ndef f(): pass",
    "def f():\n    y = 2\n    y = 2.0",
    "class C:\n    def f():\n        y = 2\n    y = 2",
    "\\\nx = 1",
]


def parsed(source):
    try:
        return ast.dump(source.tree, include_attributes=True)
    except SyntaxError:
        return None


@settings(max_examples=1000, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(GOOD), max_size=5),
    st.integers(0, 8),
    st.integers(0, 2),
    st.lists(st.sampled_from(LINES), max_size=2),
)
@example(["x = 1", "@(\nd)\ndef f(): pass"], 1, 1, ["x = 1"])
def test_parsing_an_edit_is_parsing_the_whole(statements, at, removed, added):
    lines = "\n".join(statements).split("\n")
    draft = Draft("a.py", "\n".join(lines).encode())
    before = parsed(draft)
    lines[at : at + removed] = added
    text = "\n".join(lines).encode()
    if expected := parsed(Source("a.py", text)):
        draft.edit(text)
    else:
        with pytest.raises(SyntaxError):
            draft.edit(text)
    assert parsed(draft) == (expected or before)


@settings(derandomize=True)
@given(st.text("a\r\n\x0c\u2028"))
def test_lines_are_split_as_editors_do(text):
    lines = split_lines(text)
    assert "".join(lines) == text and len(lines) == 1 + text.replace("\r\n", "\n").replace("\r", "\n").count("\n")
