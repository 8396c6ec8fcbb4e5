"""`%%shapes`: a cell's shapes, from the live variables and without running it."""

import ast
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tftypes._analysis.findings import CODES, Finding, Place, Sighting
from tftypes._analysis.program.sources import Source
from tftypes._analysis.session import Session
from tftypes._instrument.live import Prelude
from tftypes._project.generalising import generalised
from tftypes._project.notebooks import join_cells
from tftypes._project.results import Results, how_much_is_known, outcome_of
from tftypes._project.sources import Sources
from tftypes._text import counted, escaped

_FARTHEST_COLUMN = 80
_LIVE = "a live value of a kind that is not followed"


def shapes_of_cell(cell: str, variables: Mapping[str, Any], history: Sequence[str]) -> str:
    """The cell with its shapes beside it, then its findings and how much was known."""
    path = os.path.abspath("<cell>")
    try:
        tree = Source(path, join_cells([(0, cell)]).code).tree
    except SyntaxError as error:
        return f"line {(error.lineno or 2) - 1}: not checked: syntax error: {error.msg}"
    prelude = Prelude(variables, history)
    prelude.add_names_in(tree)
    pieces = [*prelude.pieces, ("", cell.rstrip())]
    sources = Sources()
    sources.notebooks[path] = notebook = join_cells(enumerate(text for _, text in pieces))
    report = Session([os.path.abspath(entry) for entry in sys.path]).check(path, notebook.code)
    results = Results(sources, CODES)
    results.add(path, outcome_of(report, with_bindings=True))
    start = notebook.starts[-1]

    def where(place: Place) -> str | None:
        """None for a line that the user did not write."""
        if place.path != path:
            return f"{place.path}:{place.line}"
        at, line = notebook.locate(place.line)
        name = pieces[at][0]
        return None if name is None else f"line {line}{name and f' of {name}'}"

    def is_about_the_cell(finding: Finding) -> bool:
        return any(place.path == path and place.line > start for place in (finding.place, *dict(finding.notes)))

    verdict = results.verdict()
    findings = list(filter(is_about_the_cell, verdict.findings))
    seen = {place: one for place, one in report.sightings.items() if place.path == path and place.line > start}
    lines = list(_listing(notebook.lines[start:], _labels(tree, results, seen, start)))
    for finding in findings:
        code = f"  [{finding.code}]" if finding.code else ""
        lines.append(f"{where(finding.place)}: {finding.severity}: {finding.message}{code}")
        lines += [f"{at}: note: {note.message}" for note in finding.notes if (at := where(note.place))]
    lines += [f"{at}: note: {note.message}" for note in verdict.unfinished if (at := where(note.place))]
    causes = [sighting.cause for sighting in seen.values()]
    if not any(finding.severity == "error" for finding in findings):
        reasons = [_LIVE if one.place and not where(one.place) else one.what for one in causes if one]
        lines += [f"Why a shape is unknown: {reason}." for reason in dict.fromkeys(reasons)]
    errors, warnings = (counted([one.severity for one in findings].count(kind), kind) for kind in ("error", "warning"))
    known = how_much_is_known(causes.count(None), len(causes))
    return "\n".join(map(escaped, [*lines, f"{errors} and {warnings}. {known}."]))


def _labels(cell: ast.Module, results: Results, seen: Mapping[Place, Sighting], start: int) -> dict[int, list[str]]:
    """By line: what is assigned or returned, and the value of an expression that stands alone."""
    shapes: dict[int, list[str]] = {}
    for binding in results.bindings():
        shapes.setdefault(binding.place.line - start, []).append(f"{binding.name}: {generalised(binding.types)}")
    alone = {
        (node.value.lineno + start - 1, node.value.col_offset, node.value.end_col_offset)
        for node in ast.walk(cell)
        if isinstance(node, ast.Expr)
    }
    for place, sighting in seen.items():
        if (place.line, place.column, place.end_column) in alone:
            shapes.setdefault(place.line - start, []).append(generalised(sighting.types))
    return shapes


def _listing(lines: Sequence[str], shapes: Mapping[int, list[str]]) -> Iterator[str]:
    texts = [line.expandtabs(4).rstrip() for line in lines]
    column = max(
        [len(text) for at, text in enumerate(texts, 1) if at in shapes and len(text) <= _FARTHEST_COLUMN] or [0]
    )
    for number, text in enumerate(texts, 1):
        shown = f"{text.ljust(column)}  # {', '.join(shapes[number])}" if number in shapes else text
        yield f"{number:>3} | {shown}".rstrip()
