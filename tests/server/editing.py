"""An editor of files in one folder, which drives the real server through pytest-lsp's client."""

import asyncio
import itertools
import os
import re
import sys

import pytest_lsp
from lsprotocol import types

from tests.support import ROOT

EVERYTHING = types.Range(types.Position(0, 0), types.Position(1 << 20, 0))
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}

MODEL = """\
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, classes):
        super().__init__()
        self.conv = nn.Conv2d(3, 16, 3)
        self.head = nn.Linear(400, classes)

    def forward(self, x):
        x = self.conv(x).flatten(1)
        return self.head(x)
"""
TRAIN = "import torch\nfrom model import Net\n\nscores = Net(10)(torch.rand(8, 3, {0}, {0}))\n"


class Editor:
    def __init__(self, folder, encoding="utf-16", command=(sys.executable, "-m", "tftypes"), refreshes=True):
        self.folder, self.encoding, self.command = folder, encoding, command
        self.texts, self.versions, self.refreshes = {}, itertools.count(1), 0
        self.hinting = types.InlayHintWorkspaceClientCapabilities(refreshes)
        self.loop = asyncio.new_event_loop()

    def __enter__(self):
        environment = {**os.environ, "PYTHONPATH": str(ROOT)}
        self.client = self.run(pytest_lsp.ClientServerConfig([*self.command, "lsp"], server_env=environment).start())

        @self.client.feature(types.WORKSPACE_INLAY_HINT_REFRESH)
        def refresh(params):
            self.refreshes += 1

        capabilities = types.ClientCapabilities(
            general=types.GeneralClientCapabilities(position_encodings=[self.encoding]),
            notebook_document=types.NotebookDocumentClientCapabilities(types.NotebookDocumentSyncClientCapabilities()),
            workspace=types.WorkspaceClientCapabilities(inlay_hint=self.hinting),
        )
        self.started = self.run(
            self.client.initialize_session(types.InitializeParams(capabilities, workspace_folders=[self._workspace()]))
        )
        return self

    def __exit__(self, *error):
        self.run(self.client.shutdown_session())
        self.run(self.client.stop())
        self.loop.close()

    def run(self, work):
        return self.loop.run_until_complete(asyncio.wait_for(work, 120))

    def until(self, condition):
        async def wait():
            while not condition():
                await asyncio.sleep(0.01)

        self.run(wait())

    def move_to(self, folder):
        for name in list(self.texts):
            self.close(name)
        former, self.folder = self._workspace(), folder
        change = types.WorkspaceFoldersChangeEvent([self._workspace()], [former])
        self.client.workspace_did_change_workspace_folders(types.DidChangeWorkspaceFoldersParams(change))

    def _workspace(self):
        return types.WorkspaceFolder(self.folder.as_uri(), "project")

    def uri(self, name):
        return name if ":" in name else (self.folder / name).as_uri()

    def named(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(text.encode())
        change = types.FileEvent(self.uri(name), types.FileChangeType.Changed)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([change]))

    def item(self, name, text):
        self.texts[name] = text
        return types.TextDocumentItem(self.uri(name), "python", next(self.versions), text)

    def open(self, name, text):
        if ":" not in name:
            self.write(name, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(self.item(name, text)))

    def close(self, name):
        del self.texts[name]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.named(name)))

    def change_of(self, name, old, new):
        span = types.Range(self.position(name, old), self.position(name, old, len(old)))
        self.texts[name] = self.texts[name].replace(old, new, 1)
        document = types.VersionedTextDocumentIdentifier(next(self.versions), self.uri(name))
        return document, [types.TextDocumentContentChangePartial(span, new)]

    def replace(self, name, old, new):
        """An edit that is not saved."""
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(*self.change_of(name, old, new)))

    def position(self, name, fragment, shift=0):
        text, (codec, width) = self.texts[name], _CODECS[self.encoding]
        *lines, last = re.split(r"\r\n|\n", text[: text.index(fragment) + shift])
        return types.Position(len(lines), len(last.encode(codec)) // width)

    def offset(self, name, position):
        lines, (codec, width) = re.split(r"(?<=\n)", self.texts[name]), _CODECS[self.encoding]
        start = lines[position.line].encode(codec)[: position.character * width].decode(codec)
        return len("".join(lines[: position.line]) + start)

    def text_at(self, name, span):
        return self.texts[name][self.offset(name, span.start) : self.offset(name, span.end)]

    def settle(self, name):
        """A hover waits for the whole run, and past the end of the text it costs nothing more."""

        async def ask():
            return await self.client.text_document_hover_async(types.HoverParams(self.named(name), EVERYTHING.end))

        self.run(ask())

    def raw_hints(self, name, at_once=False):
        if not at_once:
            self.settle(name)

        async def ask():
            return await self.client.text_document_inlay_hint_async(types.InlayHintParams(self.named(name), EVERYTHING))

        return self.run(ask())

    def hints(self, name, at_once=False):
        """Each label, by the text that comes before it on its line."""
        hints = self.raw_hints(name, at_once)
        spans = [(types.Range(types.Position(one.position.line, 0), one.position), one) for one in hints]
        return {self.text_at(name, span).strip(): hint.label for span, hint in spans}

    def diagnostics(self, name):
        self.settle(name)  # They are published before it is answered.
        return list(self.client.diagnostics[self.uri(name)])

    def hover(self, name, fragment):
        async def ask():
            request = types.HoverParams(self.named(name), self.position(name, fragment))
            return await self.client.text_document_hover_async(request)

        found = self.run(ask())
        return found and found.contents.value

    def actions(self, name, fragment, **context):
        async def ask():
            span = types.Range(self.position(name, fragment), self.position(name, fragment))
            request = types.CodeActionParams(self.named(name), span, types.CodeActionContext([], **context))
            return await self.client.text_document_code_action_async(request)

        return {action.title: action for action in self.run(ask())}

    def apply(self, action):
        for uri, edits in action.edit.changes.items():
            [name] = [name for name in self.texts if self.uri(name) == uri]
            text = self.texts[name]
            for edit in reversed(edits):
                start, end = self.offset(name, edit.range.start), self.offset(name, edit.range.end)
                text = text[:start] + edit.new_text + text[end:]
            self.replace(name, self.texts[name], text)
