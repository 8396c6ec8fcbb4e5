"""All that is known of one open document, from its own run and from those of its callers."""

from collections.abc import Mapping, Sequence

from lsprotocol import types
from pygls.uris import from_fs_path

from tftypes._analysis.findings import Finding, Place
from tftypes._analysis.sketches import Call
from tftypes._analysis.watching import Inspection
from tftypes._project.notebooks import is_notebook
from tftypes._project.results import Outcome, Results
from tftypes._project.sources import Sources
from tftypes._server.documents import Document, Page
from tftypes._server.positions import Positions
from tftypes._server.project import Project

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}


class View:
    """The document's own inspection is the first.

    Attributes:
        diagnostics: For each of its pages.
        reported: Those that come from a finding, with their page.
        is_final: No caller is still to be run.
    """

    is_final = True

    def __init__(
        self,
        project: Project,
        path: str,
        documents: dict[str, Positions],
        inspections: Sequence[Inspection],
        broken: Mapping[str, SyntaxError],
    ) -> None:
        self.project, self.path, self.inspections = project, path, inspections
        self.positions = documents[path]
        self._open = {other: one for other, one in documents.items() if self._is_read(other)}
        self._closed: dict[str, Positions] = {}
        self.sources = Sources()
        for other, positions in self._open.items():
            self.sources.given[other] = positions.checked.code
            if positions.checked.notebook:
                self.sources.notebooks[other] = positions.checked.notebook
        results = Results(self.sources, project.settings.codes)
        for inspection in inspections:
            findings = [one for one in inspection.findings if one.place.path == path or inspection is inspections[0]]
            bindings = [one for one in inspection.bindings if one.place.path == path]
            results.add(path, Outcome(findings, {}, bindings, [], []))
        self.bindings = results.bindings()
        self.diagnostics: dict[str, list[types.Diagnostic]] = {page.uri: [] for page in self.positions.current.pages}
        self.reported: list[tuple[str, types.Diagnostic, Finding]] = []
        for finding in results.verdict().findings:
            self._report(finding)
        for note in inspections[0].unfinished:
            self._report(
                Finding(note.place if note.place.path == path else Place(path, 1, 0, 1, 0), "note", None, note.message)
            )
        for uri in broken.keys() & self.diagnostics.keys():
            start = types.Position(max((broken[uri].lineno or 1) - 1, 0), 0)
            message = f"not checked: syntax error: {broken[uri].msg}"
            self.diagnostics[uri] = [
                types.Diagnostic(types.Range(start, start), message, _SEVERITIES["note"], source="tftypes")
            ]

    def is_made_of(self, inspections: Sequence[Inspection], documents: Mapping[str, Positions]) -> bool:
        is_same = list(map(id, inspections)) == list(map(id, self.inspections))
        return is_same and self._open == {path: one for path, one in documents.items() if self._is_read(path)}

    def calls(self) -> dict[Place, list[Call]]:
        """Those of the document's functions."""
        merged: dict[Place, list[Call]] = {}
        for inspection in self.inspections:
            for place, calls in inspection.calls.items():
                if place.path == self.path:
                    merged.setdefault(place, []).extend(calls)
        return merged

    def positions_in(self, path: str) -> Positions:
        if path in self._open:
            return self._open[path]
        if path not in self._closed:
            document = Document(path, (Page(from_fs_path(path) or path, "\n".join(self.sources.lines(path))),))
            self._closed[path] = Positions(document, document, self.positions.units)
        return self._closed[path]

    def location(self, place: Place) -> types.Location | None:
        """None in a notebook that is not open, whose file is JSON."""
        return None if self.is_saved_notebook(place.path) else self.positions_in(place.path).location(place)

    def is_saved_notebook(self, path: str) -> bool:
        return is_notebook(path) and path not in self._open

    def _related(self, place: Place, message: str) -> types.DiagnosticRelatedInformation | None:
        there = self.location(place)
        if self.is_saved_notebook(place.path):
            span, top = self.sources.span(place), types.Position(0, 0)
            there = types.Location(from_fs_path(place.path) or place.path, types.Range(top, top))
            message = f"cell {span.cell}, line {span.line}: {message}"
        return types.DiagnosticRelatedInformation(there, message) if there else None

    def _is_read(self, path: str) -> bool:
        return any(path in inspection.files for inspection in self.inspections)

    def _report(self, finding: Finding) -> None:
        """A fault in another file is shown at the call that leads there."""
        place, notes = finding.place, [(note.place, note.message) for note in finding.notes]
        if place.path != self.path:
            calls = [at for at, message in notes if at.path == self.path and message.startswith("called here")]
            if not (calls and finding.code):
                return
            place, notes = calls[0], [(place, "it happens here"), *[note for note in notes if note[0] != calls[0]]]
        if (location := self.location(place)) is None:
            return
        related = [one for note in notes if (one := self._related(*note))]
        severity = _SEVERITIES[finding.severity]
        diagnostic = types.Diagnostic(
            location.range, finding.message, severity, finding.code, source="tftypes", related_information=related
        )
        self.diagnostics[location.uri].append(diagnostic)
        self.reported.append((location.uri, diagnostic, finding))
