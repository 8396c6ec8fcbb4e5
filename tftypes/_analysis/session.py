"""Checking files. One session keeps what it has parsed, and may check any number of them."""

import os
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from tftypes._analysis.findings import Binding, Report
from tftypes._analysis.host import serve
from tftypes._analysis.interpreter import Interpreter
from tftypes._analysis.interpreter.frames import Module
from tftypes._analysis.interpreter.sightings import Sightings
from tftypes._analysis.program.files import Files
from tftypes._analysis.program.finder import Finder
from tftypes._analysis.program.sources import Source
from tftypes._analysis.values import Library
from tftypes._analysis.values.heap import HEAP
from tftypes._types.errors import Error

if TYPE_CHECKING:
    from tftypes._analysis.resuming import Resuming
    from tftypes._analysis.trials import Trying
    from tftypes._analysis.watching import Inspection

_Machine = TypeVar("_Machine", bound=Interpreter)

# Each call of the checked code takes up to fifty of ours.
_RECURSION_LIMIT = 6000


class Session:
    """Paths are absolute.

    Args:
        search_path: Where imports are looked for, after a file's own folder and project: the environment's `sys.path`.
            An entry `name=path` places one package, as the finder of an editable install does.
        checked: Files, or folders of files, in which findings and sightings are placed, besides the one being checked.
        overlay: The text of files that differ from what is on disk.
    """

    def __init__(
        self, search_path: Sequence[str] = (), checked: Collection[str] = (), overlay: Mapping[str, bytes] | None = None
    ) -> None:
        self._files = Files({os.fspath(path): text for path, text in (overlay or {}).items()})
        self._search_path = list(map(os.fspath, search_path))
        self._start(checked)

    def rescan(self, checked: Collection[str]) -> None:
        """Files may have come or gone. What has been parsed is kept."""
        if not self._finder.is_current(list(map(os.fspath, checked))):
            self._start(checked)

    def _start(self, checked: Collection[str]) -> None:
        self._finder = Finder(self._files, self._search_path, list(map(os.fspath, checked)))
        self._runs: dict[str, Resuming] = {}

    def update(self, path: str, text: bytes | None) -> None:
        """A file now has this text, or with None whatever is on disk.

        Raises:
            SyntaxError: The text is not Python, and the file stays as it was.
        """
        if not self._files.update(path, text):
            self._runs = {}
            self._finder.forget_texts(path)

    @contextmanager
    def supposing(self, path: str, text: bytes) -> Iterator[None]:
        """`update`, for a while."""
        former = self.text_of(path) if path in self._files.overlay else None
        self.update(path, text)
        try:
            yield
        finally:
            self.update(path, former)

    def text_of(self, path: str) -> bytes:
        """Empty if it cannot be read."""
        return self._files.peek(path).data

    def check(self, path: str, source: bytes | None = None, *, entries: bool = True, types: bool = True) -> Report:
        """Run a file as a script, and then with `entries` each function and class that this did not reach.

        Without `types` the report has no bindings, and its sightings say only whether each shape was known.

        Raises:
            SyntaxError: The file is not Python.
            OSError: It cannot be read.
        """
        script = self._parsed(os.fspath(path), source)
        with self._running(self._new(Interpreter, script)) as machine:
            machine.sightings.keeps_types = types
            machine.run_file(script, entries=entries)
        return _report(machine)

    def inspect(self, path: str, is_cancelled: Callable[[], bool] = bool) -> "Inspection":
        """As `check`, with what an editor needs. It raises `watching.Cancelled` soon after `is_cancelled` says so."""
        from tftypes._analysis.watching import Watching

        script = self._parsed(path, None)
        with self._running(self._new(Watching, script)) as machine:
            machine.run(script, is_cancelled)
        inspection = machine.inspection(path)
        machine.dismantle()
        return inspection

    def inspect_again(self, path: str, is_cancelled: Callable[[], bool] = bool) -> "Inspection":
        """As `inspect`, but it keeps the run, and of the next does only what edits since then can have changed."""
        from tftypes._analysis.resuming import Resuming

        script, machine = self._parsed(path, None), self._runs.get(path)
        if machine is None or not machine.can_resume(script, self._finder.roots(path, script.data)):
            machine = self._runs[path] = self._new(Resuming, script)
        with self._running(machine):
            machine.run(script, is_cancelled)
        return machine.inspection(path)

    def bindings_so_far(self, path: str) -> list[Binding]:
        """Of the file's last run by `inspect_again`, which may be asking `is_cancelled` just now."""
        return self._runs[path].bindings_so_far() if path in self._runs else []

    def keep_runs_of(self, paths: Collection[str]) -> None:
        self._runs = {path: one for path, one in self._runs.items() if path in paths}

    def look(self, path: str, is_cancelled: Callable[[], bool] = bool) -> Sightings:
        """As `inspect`, for the type of whatever is under the cursor."""
        from tftypes._analysis.looking import Looking

        script = self._parsed(path, None)
        with self._running(self._new(Looking, script)) as machine:
            machine.run(script, is_cancelled)
        sightings = machine.sightings
        machine.dismantle()
        return sightings

    @contextmanager
    def trying(self, path: str) -> Iterator["Trying"]:
        """The file, imported, for trials of its functions."""
        from tftypes._analysis.trials import Trying

        script = self._parsed(path, None)
        with self._running(self._new(Trying, script)) as machine:
            machine.load(script)
            yield machine
        machine.dismantle()

    def call(self, target: str, expression: str, weights: Mapping[str, tuple[int, ...]] | None = None) -> Report:
        """Evaluate an expression such as `Net(10)(float32[B, 3])` in a file, or in a module given by its name.

        The report has `layers`, and a note that reveals the result, at the path `<call>`. With `weights`, the
        expression makes a model, and the findings say which of those tensors it would refuse.

        Raises:
            tftypes.Error: The expression or the target is wrong.
        """
        from tftypes._analysis.requests import parse_request, run_request

        request, is_file = parse_request(expression), os.path.isfile(target)
        path = os.path.abspath(target if is_file else request.path)
        script = self._parsed(path, None) if is_file else Source(path, b"")
        with self._running(self._new(Interpreter, script)) as machine:
            module = machine.open_script(script, as_main=False)
            if is_file:
                # Only what the call needs is evaluated, so that the file's own trial runs play no part.
                module.is_lazy = True
            else:
                machine.limit = sys.maxsize
                module = machine.import_module(target)
                if not isinstance(module, (Module, Library)):
                    raise Error(f"{target} is no file, and no installed module whose source can be followed")
            run_request(machine, module, request, weights)
            machine.sightings.turn_page()
        return _report(machine)

    def _parsed(self, path: str, text: bytes | None) -> Source:
        if path.endswith(".ipynb") and text is None and path not in self._files.overlay:  # JSON passes for Python.
            raise SyntaxError("notebooks must be given as their code", (path, 1, 1, ""))
        source = self._files.get_once(path) if text is None else Source(path, text)
        source.tree  # noqa: B018
        return source

    def _new(self, kind: type[_Machine], script: Source) -> _Machine:
        return kind(self._finder, self._finder.roots(script.path, script.data))

    @contextmanager
    def _running(self, machine: _Machine) -> Iterator[_Machine]:
        """Whatever the checked code does to the table's own objects is taken back afterwards."""
        limit, former = sys.getrecursionlimit(), serve(machine)
        sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
        try:
            with HEAP.lent():
                yield machine
        finally:
            sys.setrecursionlimit(limit)
            serve(former)
            self._files.trim()


def _report(machine: Interpreter) -> Report:
    findings = sorted(machine.findings.values(), key=lambda finding: finding.place)
    seen, files, fitting = machine.sightings, machine.files_read(), frozenset(machine.fitting)
    report = Report(
        findings, seen.by_place(), seen.bindings(), list(machine.unfinished), machine.layers, files, fitting
    )
    machine.dismantle()
    return report
