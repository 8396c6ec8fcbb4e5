import pytest
from lsprotocol import types

from tests.cli.shapes.test_notebooks import notebook as saved
from tests.server.editing import MODEL, TRAIN

CELLS = {
    "cell:1": "%matplotlib inline\nimport torch",
    "cell:2": "!ls\n%time x = torch.zeros(2, 3)",
    "cell:3": "y = x @ x",
}


class Notebook:
    def __init__(self, editor):
        self.editor, self.uri = editor, editor.uri("book.ipynb")
        cells = [types.NotebookCell(types.NotebookCellKind.Markup, "cell:0"), *map(self.cell, CELLS)]
        items = [editor.item(*pair) for pair in {"cell:0": "A title (", **CELLS}.items()]
        document = types.NotebookDocument(self.uri, "jupyter-notebook", 1, cells)
        editor.client.notebook_document_did_open(types.DidOpenNotebookDocumentParams(document, items))

    def cell(self, uri):
        return types.NotebookCell(types.NotebookCellKind.Code, uri)

    def change(self, **changes):
        event = types.NotebookDocumentChangeEvent(cells=types.NotebookDocumentCellChanges(**changes))
        document = types.VersionedNotebookDocumentIdentifier(next(self.editor.versions), self.uri)
        self.editor.client.notebook_document_did_change(types.DidChangeNotebookDocumentParams(document, event))

    def replace(self, uri, old, new):
        self.change(text_content=[types.NotebookDocumentCellContentChanges(*self.editor.change_of(uri, old, new))])

    def insert(self, at, uri, text):
        array = types.NotebookCellArrayChange(at, 0, [self.cell(uri)])
        self.change(structure=types.NotebookDocumentCellChangeStructure(array, [self.editor.item(uri, text)]))

    def close(self):
        cells = [self.editor.named(uri) for uri in self.editor.texts if uri.startswith("cell:")]
        request = types.DidCloseNotebookDocumentParams(types.NotebookDocumentIdentifier(self.uri), cells)
        self.editor.client.notebook_document_did_close(request)
        for cell in cells:
            del self.editor.texts[cell.uri]


@pytest.fixture
def notebook(editor):
    notebook = Notebook(editor)
    yield notebook
    notebook.close()


def test_cells_are_checked_in_order(editor, notebook):
    assert editor.started.capabilities.notebook_document_sync
    assert editor.hints("cell:2") == {"%time x = torch.zeros(2, 3)": "float32[2, 3]"}
    [error] = editor.diagnostics("cell:3")
    assert editor.text_at("cell:3", error.range) == "x @ x" and editor.hover("cell:3", "x") == "float32[2, 3]"
    notebook.replace("cell:2", "2, 3", "3, 3")
    assert editor.diagnostics("cell:3") == []
    notebook.insert(3, "cell:new", "x = x[:1]")
    changes = editor.actions("cell:3", "x")["Silence tensor-shape on this line"].edit.changes
    assert [edit.range.start for edit in changes["cell:3"]] == [types.Position(0, 9)]


def test_a_half_typed_cell_does_not_stop_the_others(editor, notebook):
    notebook.insert(3, "cell:new", "z = (")
    notebook.replace("cell:3", "x @ x", "x @ x.T")
    assert editor.hints("cell:3") == {"y = x @ x.T": "float32[2, 2]"}
    assert editor.diagnostics("cell:new")[0].message.startswith("not checked")


def test_a_notebook_on_disk_is_a_caller(editor):
    editor.write("broken.ipynb", "{")
    editor.write("train.ipynb", saved("# A title", TRAIN.format(7)))
    editor.open("model.py", MODEL)
    assert editor.hints("model.py")["return self.head(x)"] == "float32[8, 10]"
    assert editor.hover("model.py", "x).flatten") == "float32[8, 3, 7, 7]"
    editor.write("train.ipynb", saved("# A title", "!ls\n" + TRAIN.format(8)))
    [error] = editor.diagnostics("model.py")
    call = error.related_information[-1]
    assert call.location.uri == editor.uri("train.ipynb") and call.message.startswith("cell 2, line 5: called here")
    editor.apply(editor.actions("model.py", "self.head(x)")["Change 400 to 576"])
    assert editor.diagnostics("model.py") == []


def test_a_notebook_gives_shapes_to_the_files_that_it_calls(editor, notebook):
    editor.open("tools.py", "def twice(x):\n    return x.repeat(2, 1)\n")
    notebook.replace("cell:3", "y = x @ x", "from tools import twice\ny = twice(x)")
    assert editor.hints("tools.py")["return x.repeat(2, 1)"] == "float32[4, 3]"
