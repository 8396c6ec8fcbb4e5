"""The type of what is under the cursor."""

import os
import re
from collections.abc import Callable

from lsprotocol import types

from tftypes._analysis.findings import Place, Sighting
from tftypes._project.generalising import generalised, says_something
from tftypes._project.results import is_known
from tftypes._server.hints import listed
from tftypes._server.views import View


def hover(
    view: View, uri: str, position: types.Position, is_cancelled: Callable[[], bool], *, as_markdown: bool
) -> types.Hover | None:
    """Of the innermost expression there. For a layer that is being called, also what it gives."""
    if (spot := view.positions.line_and_column(uri, position)) is None:
        return None
    seen: dict[Place, list[Sighting]] = {}
    for inspection in view.inspections:
        for place, sighting in view.project.look(inspection.path, is_cancelled).around(view.path, *spot).items():
            seen.setdefault(place, []).append(sighting)
    if not seen:
        return None
    place, *outer = sorted(seen, key=lambda place: (-place.line, -place.column, place.end_line, place.end_column))
    texts, cause = _merged(seen[place])
    text = listed(texts)
    if _is_layer(texts[0]) and outer and outer[0][:3] == place[:3] and _is_called(view, place):
        results, cause = _merged(seen[outer[0]])
        text += f"\n-> {generalised(results)}"
    remark = ""
    if cause is not None:
        at = view.sources.span(cause.place) if cause.place else None
        line = at and f"{_cell(view, cause.place, at.cell)}line {at.line}"
        file = f" of {os.path.basename(cause.place.path)}" if cause.place and cause.place.path != view.path else ""
        remark = f"Why it is unknown: {cause.what}{f' ({line}{file})' if line else ''}."
        remark += f" To bring it back, {cause.remedy}." if cause.remedy else ""
    if as_markdown:
        fence = "`" * max([3, *[len(run) + 1 for run in re.findall("`+", text)]])
        text, remark = f"{fence}python\n{text}\n{fence}", re.sub(r"`[^`]*`|([\\*_\[\]<])", _escaped, remark)
    kind = types.MarkupKind.Markdown if as_markdown else types.MarkupKind.PlainText
    location = view.location(place)
    return types.Hover(types.MarkupContent(kind, f"{text}\n\n{remark}".rstrip()), location.range if location else None)


def _cell(view: View, place: Place | None, number: int | None) -> str:
    """The editor tells only of the cells of code, which count from 0 here."""
    if place is None or number is None:
        return ""
    return f"cell {number}, " if view.is_saved_notebook(place.path) else f"code cell {number + 1}, "


def _merged(sightings: list[Sighting]) -> Sighting:
    """What any run knew is known."""
    best = (
        [one for one in sightings if one.cause is None]
        or [one for one in sightings if any(map(is_known, one.types))]
        or [one for one in sightings if any(map(says_something, one.types))]
        or sightings[::-1]  # A caller's reason says more than that there is no caller.
    )
    return Sighting(tuple(dict.fromkeys(text for one in best for text in one.types)), best[0].cause)


def _is_layer(text: str) -> bool:
    return text != "unknown" and not text.endswith("]")


def _is_called(view: View, place: Place) -> bool:
    return view.sources.line(place.path, place.end_line).encode(errors="replace")[place.end_column :].startswith(b"(")


def _escaped(match: re.Match[str]) -> str:
    return f"\\{match[1]}" if match[1] else match[0]
