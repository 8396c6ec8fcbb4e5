"""The requests and notifications of the Language Server Protocol."""

import gc
import logging
import os
import sys
import threading
from importlib import metadata

from lsprotocol import types
from pygls.capabilities import get_capability  # type: ignore[attr-defined]
from pygls.lsp.server import LanguageServer

from tftypes._server import actions, hints, hovers
from tftypes._server.documents import Units
from tftypes._server.editor import Editor
from tftypes._server.scheduler import Scheduler
from tftypes._server.views import View
from tftypes._server.workspace import Workspace

# The analyser recurses deeply, and some systems give a thread only half a megabyte.
_STACK_BYTES = 64 << 20
# Seldom during a run, whose objects are freed at its end anyway; and then old ones too, so that memory stays flat.
_COLLECTION_THRESHOLDS = (50_000, 1, 1)
# Each read and write of the event loop waits so long for a running analysis to let it go on.
_SWITCH_SECONDS = 0.001
_NOTEBOOKS = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithNotebook("*", [types.NotebookCellLanguage("python")])], save=True
)
_WATCHED = ("**/*.py", "**/*.ipynb", "**/pyproject.toml")


class _Server(LanguageServer):
    editor: Editor
    scheduler: Scheduler

    def __init__(self, python: str | None) -> None:
        super().__init__("tftypes", metadata.version("tftypes"), notebook_document_sync=_NOTEBOOKS)
        self.python = python
        self.is_shut_down = False
        self._shown: dict[str, View] = {}
        self._asked: set[str] = set()  # Documents whose hints the editor has, and will not ask for again by itself.

    def start_work(self) -> None:
        encoding = self.workspace.position_encoding or "utf-16"
        self.editor = Editor(Units(getattr(encoding, "value", encoding)))
        # pygls splits lines at a form feed too, and then spoils both its text and the edit's range.
        self.workspace.update_text_document = self.editor.change  # type: ignore[method-assign]
        self.read_folders()
        workspace = Workspace(self.python, self.editor.units)
        self.scheduler = Scheduler(workspace, self.editor.state, self._show, self._complain)

    def read_folders(self) -> None:
        folders, root = self.workspace.folders.values(), self.workspace.root_uri
        self.editor.set_folders([folder.uri for folder in folders] or ([root] if root else []))

    def can(self, capability: str) -> object:
        return get_capability(self.client_capabilities, capability)

    def touched(self, uri: str, *, is_notebook: bool = False, is_edit: bool = False) -> None:
        notebook = self.workspace.get_notebook_document(notebook_uri=uri) if is_notebook else None
        cells = [
            one.document for one in (notebook.cells if notebook else ()) if one.kind == types.NotebookCellKind.Code
        ]
        self.editor.touch(uri, cells if notebook else None)
        path = self.editor.path_of(uri)
        self._shown.pop(path, None)
        if is_edit and not is_notebook:
            self._asked.discard(path)
        self.scheduler.begin_round(looks_at_disk=not is_edit)

    def closed(self, uri: str) -> None:
        self.editor.close(uri)
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    async def hints_of(self, uri: str) -> hints.Hints:
        found = await self.scheduler.hints(path := self.editor.path_of_page(uri), takes_preview=self._can_refresh)
        self._asked.add(path)
        return found

    @property
    def _can_refresh(self) -> bool:
        return bool(self.can("workspace.inlay_hint.refresh_support"))

    def _show(self, view: View) -> None:
        if self._shown.get(view.path) is view:
            return
        self._shown[view.path] = view
        for page in view.positions.current.pages:
            diagnostics = types.PublishDiagnosticsParams(page.uri, view.diagnostics[page.uri], page.version)
            self.text_document_publish_diagnostics(diagnostics)
        if view.path in self._asked and self._can_refresh:
            self._asked.discard(view.path)
            self.workspace_inlay_hint_refresh(None)

    def _complain(self, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"tftypes: {message}"))


def serve(python: str | None) -> int:
    """Until the editor ends it. Gives 0 if it was asked to shut down first, as the protocol says."""
    threading.stack_size(_STACK_BYTES)
    logging.getLogger("pygls").setLevel(logging.ERROR)  # It warns of each request that is cancelled too late.
    server = _Server(python)
    for add in (_add_lifetime, _add_files, _add_notebooks, _add_requests):
        add(server)
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.freeze()
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
    # pygls closes the stream that it writes to, and the command still flushes its own.
    with open(os.dup(sys.stdout.fileno()), "wb") as output:
        server.start_io(sys.stdin.buffer, output)
    if hasattr(server, "scheduler"):
        server.scheduler.close()
    return int(not server.is_shut_down)


def _add_lifetime(server: _Server) -> None:
    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        server.start_work()

    @server.feature(types.INITIALIZED)
    def initialized(params: types.InitializedParams) -> None:
        if server.can("workspace.did_change_watched_files.dynamic_registration"):
            options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(one) for one in _WATCHED])
            registration = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(types.RegistrationParams([registration]))

    @server.feature(types.SHUTDOWN)
    def shutdown(params: None) -> None:
        server.is_shut_down = True

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def folders_changed(params: types.DidChangeWorkspaceFoldersParams) -> None:
        server.read_folders()
        server.scheduler.begin_round()

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def disk_changed(params: types.DidChangeWatchedFilesParams) -> None:
        server.scheduler.begin_round(looks_at_disk=True)


def _add_files(server: _Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        server.editor.open(params.text_document)
        server.touched(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        server.touched(params.text_document.uri, is_edit=True)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        server.touched(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        server.closed(params.text_document.uri)
        server.touched(params.text_document.uri)


def _add_notebooks(server: _Server) -> None:
    @server.feature(types.NOTEBOOK_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenNotebookDocumentParams) -> None:
        for cell in params.cell_text_documents:
            server.editor.open(cell)
        server.touched(params.notebook_document.uri, is_notebook=True)

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeNotebookDocumentParams) -> None:
        cells = params.change.cells
        if cells and cells.structure:
            for gone in cells.structure.did_close or ():
                server.closed(gone.uri)
            for new in cells.structure.did_open or ():
                server.editor.open(new)
                for content in cells.text_content or ():  # These came too early for a new cell.
                    for change in content.changes if content.document.uri == new.uri else ():
                        server.editor.change(content.document, change)
        if cells:
            server.touched(params.notebook_document.uri, is_notebook=True, is_edit=True)

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveNotebookDocumentParams) -> None:
        server.touched(params.notebook_document.uri, is_notebook=True)

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseNotebookDocumentParams) -> None:
        for cell in params.cell_text_documents:
            server.closed(cell.uri)
        server.touched(params.notebook_document.uri)


def _add_requests(server: _Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    async def inlay_hints(params: types.InlayHintParams) -> list[types.InlayHint]:
        uri = params.text_document.uri
        return hints.inlay_hints(await server.hints_of(uri), uri, params.range)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        uri, position = params.text_document.uri, params.position
        formats = get_capability(server.client_capabilities, "text_document.hover.content_format") or ()
        as_markdown = types.MarkupKind.Markdown in formats
        return await server.scheduler.work_on(
            server.editor.path_of_page(uri),
            lambda view, stop: hovers.hover(view, uri, position, stop, as_markdown=as_markdown),
        )

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(actions.KINDS))
    async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction] | None:
        path = server.editor.path_of_page(params.text_document.uri)
        return await server.scheduler.work_on(path, lambda view, stop: actions.code_actions(view, params, stop))
