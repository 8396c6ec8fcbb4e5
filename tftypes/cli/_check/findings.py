"""The analyser's findings beside pytype's, as the plugin puts them beside mypy's."""

import os
import sys
from typing import NamedTuple

from tftypes._analysis.session import Session
from tftypes._project.environment import search_path
from tftypes._project.messages import messages_of
from tftypes._project.sources import Sources

# What pytype says of a value that does not fit its annotation.
_MISMATCHES = frozenset({"wrong-arg-types", "bad-return-type", "annotation-type-mismatch"})


class Line(NamedTuple):
    """One finding, with the fields of mypy's JSON. Columns count from 0."""

    file: str
    line: int
    column: int
    message: str
    hint: str | None
    code: str | None
    severity: str

    def __str__(self) -> str:
        code = f" [{self.code}]" if self.severity == "error" else ""
        hints = "".join(f"\n  {hint.strip()}" for hint in (self.hint or "").splitlines())
        return f"{self.file}:{self.line}:{self.column + 1}: {self.severity}: {self.message}{code}{hints}"


def with_shape_findings(theirs: list[Line], files: list[str], folders: list[str]) -> list[Line]:
    """Where both report one fault, ours says more and stands alone."""
    session, sources = Session([*map(os.path.abspath, folders), *search_path(sys.executable, os.getcwd())]), Sources()
    unparsed = {os.path.abspath(one.file) for one in theirs if one.code == "python-compiler-error"}
    ours: list[Line] = []
    faulty: set[tuple[str, int]] = set()
    for path in (one for one in map(os.path.abspath, files) if one not in unparsed):
        for place, is_error, code, text, hints in messages_of(session, path).messages:
            faulty.update((path, line) for line in range(place.line, place.end_line + 1) if is_error)
            if code is None or not sources.is_silenced(place, code):
                hint = "\n".join(hints) if hints and is_error else None
                ours.append(Line(path, place.line, place.column, text, hint, code, "error" if is_error else "note"))
    kept = [one for one in theirs if one.code not in _MISMATCHES or (os.path.abspath(one.file), one.line) not in faulty]
    order = list(dict.fromkeys(os.path.abspath(one.file) for one in (*theirs, *ours)))
    return sorted([*kept, *ours], key=lambda one: (order.index(os.path.abspath(one.file)), one.line))
