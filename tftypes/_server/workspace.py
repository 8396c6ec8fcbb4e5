"""Keeping the projects in step with the editor, and running what each open document needs. One thread uses it."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from tftypes._analysis.program.sources import Source
from tftypes._server import hints
from tftypes._server.documents import Document, Page, Units
from tftypes._server.positions import Positions
from tftypes._server.project import Project
from tftypes._server.views import View

# After so much work on a document's callers, what is known so far is shown.
_PATIENCE_SECONDS = 1.0
# After so much work on an edited document, its hints are given as they stand.
_PREVIEW_SECONDS = 0.04


class Workspace:
    def __init__(self, python: str | None, units: Units) -> None:
        self._python, self._units = python, units
        self._folders: Sequence[str] = ()
        self._projects: dict[str, Project] = {}
        self._positions: dict[str, Positions] = {}
        self._broken: dict[str, SyntaxError] = {}  # Pages that have not been Python since they were opened.
        self._views: dict[str, View] = {}

    def update(self, folders: Sequence[str], documents: Sequence[Document], looks_at_disk: bool) -> list[str]:
        """Take the editor's state. Gives what the user should be told."""
        if folders != self._folders:
            self._folders, self._projects = folders, {}
        for path in self._positions.keys() - {document.path for document in documents}:
            del self._positions[path]
            self._views.pop(path, None)
            for project in self._projects.values():
                project.update(path, None)
        for project in self._projects.values() if looks_at_disk else ():
            project.look_at_disk()
        for document in documents:
            if document.path not in self._positions or self._positions[document.path].current != document:
                self._positions[document.path] = Positions(self._last_good(document), document, self._units)
        used = {self._project_of(document.path) for document in documents}
        self._projects = {root: one for root, one in self._projects.items() if one in used or root in folders}
        uris = {page.uri for document in documents for page in document.pages}
        self._broken = {uri: error for uri, error in self._broken.items() if uri in uris}
        complaints = []
        for project in self._projects.values():
            for path, positions in self._positions.items():
                project.update(path, positions.checked.code)
            complaints += project.complaints
            project.complaints = []
        return complaints

    def views(
        self, paths: Sequence[str], is_outdated: Callable[[], bool], preview: Callable[[str, hints.Hints], object]
    ) -> Iterator[View]:
        """One for each document, in that order; before it a partial one, if its callers take long."""
        needed = set(paths)
        for path in paths:
            project, is_cancelled = self._project_of(path), self._previewing(path, is_outdated, preview)
            inspections, due = [project.inspect(path, is_cancelled)], time.thread_time() + _PATIENCE_SECONDS
            for caller in project.callers_of(path):
                if time.thread_time() > due:
                    due = float("inf")
                    early = View(project, path, dict(self._positions), inspections.copy(), self._broken.copy())
                    early.is_final = False
                    yield early
                needed.add(caller)
                if path in (inspection := project.inspect(caller, is_cancelled)).files:
                    inspections.append(inspection)
            view = self._views.get(path)
            if view is None or not view.is_made_of(inspections, self._positions):
                view = self._views[path] = View(project, path, dict(self._positions), inspections, self._broken.copy())
            yield view
        for project in self._projects.values():
            project.keep_only(needed)

    def _previewing(
        self, path: str, is_outdated: Callable[[], bool], preview: Callable[[str, hints.Hints], object]
    ) -> Callable[[], bool]:
        """What a run asks again and again, whether to stop. So this is also where a long one is looked in on."""
        former, positions = self._views.get(path), self._positions[path]
        if former is None or _uris(former.positions.checked) != _uris(positions.current):
            return is_outdated
        due = time.thread_time() + _PREVIEW_SECONDS

        def is_cancelled() -> bool:
            nonlocal due
            if due and time.thread_time() > due:
                due, bindings = 0, self._project_of(path).session.bindings_so_far(path)
                preview(path, hints.preview(former, [one for one in bindings if one.place.path == path], positions))
            return is_outdated()

        return is_cancelled

    def _project_of(self, path: str) -> Project:
        holders = [folder for folder in self._folders if path.startswith(os.path.join(folder, ""))]
        root = max(holders, key=len, default=os.path.dirname(path))
        if root not in self._projects:
            self._projects[root] = Project(root, self._python, is_listed=bool(holders))
        return self._projects[root]

    def _last_good(self, document: Document) -> Document:
        """With each page that is not Python as it last was, or else blank."""
        with suppress(SyntaxError):
            self._project_of(document.path).update(document.path, document.code)
            for page in document.pages:
                self._broken.pop(page.uri, None)
            return document
        former = self._positions.get(document.path)
        earlier = {page.uri: page for page in former.checked.pages} if former else {}
        pages = []
        for page in document.pages:
            alone = replace(document, pages=(page,))
            try:
                Source(document.path, alone.code).tree  # noqa: B018
                self._broken.pop(page.uri, None)
            except SyntaxError as error:
                if page.uri not in earlier or page.uri in self._broken:
                    self._broken[page.uri] = SyntaxError(
                        error.msg, ("", (error.lineno or 1) - alone.is_notebook, 1, "")
                    )
                page = earlier.get(page.uri, Page(page.uri, ""))
            pages.append(page)
        return replace(document, pages=tuple(pages))


def _uris(document: Document) -> list[str]:
    return [page.uri for page in document.pages]
