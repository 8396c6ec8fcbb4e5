"""Asking an installed pyright about texts that are not on the disk, through its language server."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import tftypes
from tftypes._types.errors import Error

_PROGRAMS = ("pyright-langserver", "basedpyright-langserver")
_CAPABILITIES = {"workspace": {"configuration": True}, "textDocument": {"diagnostic": {"dynamicRegistration": True}}}


class Report(NamedTuple):
    """Lines count from 1."""

    path: str
    line: int
    last_line: int
    rule: str
    message: str


def find_pyright() -> str | None:
    """In our own environment, or on the PATH."""
    folders = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    return next(filter(None, (shutil.which(name, path=folders) for name in _PROGRAMS)), None)


@contextmanager
def running_pyright(program: str, root: str, packages: Sequence[str]) -> Iterator["Pyright"]:
    """`packages` is the analyser's search path. The project's own settings for pyright come before ours."""
    folders = [*filter(os.path.isdir, packages), str(Path(tftypes.__file__).parents[1])]
    analysis = {"typeCheckingMode": "standard", "diagnosticMode": "openFilesOnly", "extraPaths": folders}
    pipe = subprocess.PIPE
    try:
        with subprocess.Popen([program, "--stdio"], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as server:
            assert server.stdin and server.stdout
            try:
                yield Pyright(server.stdin, server.stdout, root, analysis)
            finally:
                server.kill()
                with suppress(BrokenPipeError):
                    server.stdin.close()  # The program only starts Node, which ends with its input.
    except OSError as error:
        raise Error(f"{Path(program).name}: {error.strerror}") from None


class Pyright:
    def __init__(self, requests: IO[bytes], answers: IO[bytes], root: str, analysis: Mapping[str, object]) -> None:
        self._requests, self._answers, self._analysis = requests, answers, analysis
        self._texts: dict[str, str] = {}
        self._count = 0
        folder = {"uri": Path(root).as_uri(), "name": "project"}
        self._ask("initialize", processId=os.getpid(), workspaceFolders=[folder], capabilities=_CAPABILITIES)
        self._send(method="initialized", params={})

    def suppose(self, texts: Mapping[str, str]) -> None:
        """From now on these files have these texts."""
        for path, text in texts.items():
            self._count += 1
            document = {"uri": Path(path).as_uri(), "version": self._count}
            content = {"text": text.removeprefix("\ufeff")}
            if path not in self._texts:
                opened = document | content | {"languageId": "python"}
                self._send(method="textDocument/didOpen", params={"textDocument": opened})
            elif text != self._texts[path]:
                change = {"textDocument": document, "contentChanges": [content]}
                self._send(method="textDocument/didChange", params=change)
            self._texts[path] = text

    def errors(self, path: str) -> list[Report]:
        found = self._ask("textDocument/diagnostic", textDocument={"uri": Path(path).as_uri()})["items"]
        return [
            Report(
                path, one["range"]["start"]["line"] + 1, one["range"]["end"]["line"] + 1, one["code"], one["message"]
            )
            for one in found
            if one.get("severity") == 1 and "code" in one
        ]

    def _ask(self, method: str, **params: object) -> Any:
        self._count += 1
        self._send(id=self._count, method=method, params=params)
        while "method" in (message := self._receive()):
            if "id" in message:
                is_setting = message["method"] == "workspace/configuration"
                self._send(id=message["id"], result=self._settings(message["params"]["items"]) if is_setting else None)
        if "error" in message:
            raise Error(f"it answers: {message['error']['message']}")
        return message["result"]

    def _settings(self, items: Sequence[Mapping[str, str]]) -> list[object]:
        """Left to itself, it might run an interpreter that lies in the project."""
        whole = {"pythonPath": sys.executable, "analysis": self._analysis}
        return [self._analysis if one["section"].endswith(".analysis") else whole for one in items]

    def _send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._requests.flush()

    def _receive(self) -> Any:
        for line in self._answers:
            if line.startswith(b"Content-Length:"):
                self._answers.readline()
                with suppress(ValueError):
                    return json.loads(self._answers.read(int(line.partition(b":")[2])))
        raise Error("it ended without an answer")
