"""One folder of the workspace: its settings, its files, who imports whom, and what each file's last run gave."""

import os
import re
from collections.abc import Callable

from tftypes._analysis.findings import CODES, Note, Place
from tftypes._analysis.interpreter.sightings import Sightings
from tftypes._analysis.session import Session
from tftypes._analysis.watching import Inspection
from tftypes._project.environment import search_path
from tftypes._project.files import find_files
from tftypes._project.notebooks import is_notebook
from tftypes._project.settings import Settings, read_settings
from tftypes._project.sources import Sources
from tftypes._project.stamps import Stamps
from tftypes._types.errors import Error

# How many of the files that import an open one are run for the shapes that they give it.
MAX_CALLERS = 20
_IMPORT = re.compile(rb"^[ \t]*(?:from|import)[ \t]+(?:[^\n(\\]|\\\r?\n)*(?:\([^)]*\))?", re.MULTILINE)


class Project:
    """With `is_listed` false the folder is no workspace, and could be a home: only its open files count."""

    def __init__(self, root: str, python: str | None, *, is_listed: bool) -> None:
        self.root, self._python, self._is_listed = root, python, is_listed
        self.complaints: list[str] = []  # For the user, who has not seen them yet.
        self._overlay: dict[str, bytes] = {}
        self._start()

    def _start(self) -> None:
        self._setup, self._stamps = Stamps(), Stamps()
        self._setup.add([os.path.join(self.root, "pyproject.toml")])  # Before it is read, so that no change is missed.
        try:
            self.settings = read_settings(self.root)
        except (Error, OSError) as error:
            self.complaints.append(f"{error}. The default settings are used.")
            self.settings = Settings(self.root, [], [], set(CODES), False)
        self._search_path = search_path(self._python, self.settings.root)
        # A folder of packages changes when one is installed.
        self._setup.add([entry for entry in self._search_path if entry.endswith("-packages")])
        self._setup.add([os.path.join(self.settings.root, "pyproject.toml")])
        self._imported: dict[str, frozenset[bytes]] = {}
        self._inspections: dict[str, Inspection] = {}
        self._sightings: dict[str, Sightings] = {}
        self._files = self._listed()
        self.session = Session(self._search_path, self._checked(), self._overlay)

    def update(self, path: str, code: bytes | None) -> None:
        """The editor has this text, or with None has closed the file. Raises SyntaxError, and then changes nothing."""
        if code == self._overlay.get(path):
            return
        self.session.update(path, code)
        is_new = path not in self._overlay and path not in self._files
        if code is None:
            del self._overlay[path]
        else:
            self._overlay[path] = code
        if is_new:
            self.session.rescan(self._checked())
        self._forget(path)

    def look_at_disk(self) -> None:
        if self._setup.changed():
            self._start()
        elif changed := self._stamps.changed():
            if not changed <= self._files and (files := self._listed()) != self._files:
                self._files, self._inspections = files, {}
            self.session.rescan(self._checked())
            for path in changed - self._overlay.keys():
                self.session.update(path, None)
                self._forget(path)

    def callers_of(self, path: str) -> list[str]:
        """The files whose imports name it, or name one that does; the nearest first."""
        found, nearest = [path], [path]
        others = sorted(self._checked() - {path})
        while nearest and len(found) <= MAX_CALLERS:
            names = {os.fsencode(_module_name(one)) for one in nearest}
            nearest = [one for one in others if not names.isdisjoint(self._words_imported(one)) and one not in found]
            found += nearest
        return found[1 : MAX_CALLERS + 1]

    def inspect(self, path: str, is_cancelled: Callable[[], bool]) -> Inspection:
        if path not in self._inspections:
            self._inspections[path] = inspection = self._inspected(path, is_cancelled)
            self._sightings.pop(path, None)
            self._stamps.add(inspection.files)
        return self._inspections[path]

    def look(self, path: str, is_cancelled: Callable[[], bool]) -> Sightings:
        """For a file that has been inspected."""
        if path not in self._sightings:
            try:
                self._sightings[path] = self.session.look(path, is_cancelled)
            except Exception:  # Its inspection has said so.
                return Sightings()
        return self._sightings[path]

    def keep_only(self, paths: set[str]) -> None:
        self._inspections = {path: one for path, one in self._inspections.items() if path in paths}
        self._sightings = {path: one for path, one in self._sightings.items() if path in paths}
        self.session.keep_runs_of(paths)

    def _inspected(self, path: str, is_cancelled: Callable[[], bool]) -> Inspection:
        try:
            if is_notebook(path) and path not in self._overlay:
                self.session.update(path, self._code_of(path))
            return self.session.inspect_again(path, is_cancelled)
        except (SyntaxError, OSError) as error:
            why = str(error)
        except Exception as error:  # No fault of ours may end the server.
            self.session = Session(self._search_path, self._checked(), self._overlay)
            why = f"tftypes failed on it with {type(error).__name__}: {error}"
        note = Note(Place(path, 1, 0, 1, 0), f"not checked: {why}")
        return Inspection(path, [], [], [note], frozenset({path}), {}, {})

    def _checked(self) -> set[str]:
        return self._files | self._overlay.keys()

    def _listed(self) -> set[str]:
        if not os.path.isdir(self.root):
            return set()
        if not self._is_listed:
            self._stamps.add([self.root])
            return set()
        listing = find_files([self.root], self.settings.exclusions, Sources())
        files = set(listing.files)
        self._stamps.add([*files, *listing.folders])
        return files

    def _forget(self, path: str) -> None:
        self._imported.pop(path, None)
        self._inspections = {other: one for other, one in self._inspections.items() if path not in one.files}

    def _words_imported(self, path: str) -> frozenset[bytes]:
        if path not in self._imported:
            text = self._code_of(path).removeprefix(b"\xef\xbb\xbf")
            self._imported[path] = frozenset(re.findall(rb"[\w\x80-\xff]+", b" ".join(_IMPORT.findall(text))))
        return self._imported[path]

    def _code_of(self, path: str) -> bytes:
        """Empty if it cannot be read."""
        if not is_notebook(path) or path in self._overlay:
            return self.session.text_of(path)
        try:
            return Sources().code(path) or b""
        except (OSError, SyntaxError):
            return b""


def _module_name(path: str) -> str:
    folder, file = os.path.split(path)
    return os.path.basename(folder) if file == "__init__.py" else file.removesuffix(".py")
