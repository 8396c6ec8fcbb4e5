"""Inlay hints."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias

from lsprotocol import types

from tftypes._analysis.findings import Binding, Place
from tftypes._analysis.interpreter.sightings import vagueness
from tftypes._project.generalising import generalised, says_something
from tftypes._server.positions import IfEdited, Positions
from tftypes._server.views import View

_MOST_LISTED = 12


class Spot(NamedTuple):
    uri: str
    line: int
    character: int


# The bindings that each hint is made of.
Hints: TypeAlias = dict[Spot, list[Binding]]


def placed(bindings: Sequence[Binding], positions: Positions) -> Hints:
    hints: Hints = {}
    for place, group in groupby(bindings, key=lambda binding: binding.place):
        named = list(group)
        if_edited: IfEdited = "kept before the edit" if named[0].is_parameter else "at the end"
        if found := positions.position(place.end_line, place.end_column, if_edited):
            hints[Spot(found[0], found[1].line, found[1].character)] = named
    return hints


def preview(former: View, bindings: Sequence[Binding], positions: Positions) -> Hints:
    """The hints of an earlier text, in their new places, with what a run that is not over has changed so far."""
    moved = Positions(former.positions.checked, positions.current, positions.units)
    hints, fresh = placed(former.bindings, moved), placed(bindings, positions)
    lines = {line for spot in fresh.keys() - hints.keys() for line in _lines_of(spot, fresh[spot][0].place)}
    hints = {spot: one for spot, one in hints.items() if spot in fresh or spot[:2] not in lines}
    return hints | {spot: one for spot, one in fresh.items() if spot not in hints or _supersedes(one, hints[spot])}


def _lines_of(spot: Spot, place: Place) -> list[tuple[str, int]]:
    return [(spot.uri, spot.line - up) for up in range(place.end_line - place.line + 1)]


def _supersedes(fresh: list[Binding], former: list[Binding]) -> bool:
    """A later part of the run may yet know more, or reach the line with its other shapes. Hints must not flicker."""
    new, old = ({(one.name, text) for one in side for text in one.types} for side in (fresh, former))
    return not new <= old and max(vagueness(text) for _, text in new) <= max(vagueness(text) for _, text in old)


def inlay_hints(hints: Hints, uri: str, within: types.Range) -> list[types.InlayHint]:
    found = []
    for spot, bindings in sorted(hints.items()):
        shown = [(one.name, one.types) for one in bindings if any(map(says_something, one.types))]
        if shown and spot.uri == uri and within.start.line <= spot.line <= within.end.line:
            is_parameter, is_named = bindings[0].is_parameter, len(bindings) > 1
            labels = [f"{f'{name}: ' if name and is_named else ''}{generalised(texts)}" for name, texts in shown]
            label, position = ": " * is_parameter + ", ".join(labels), types.Position(spot.line, spot.character)
            found.append(
                types.InlayHint(position, label, types.InlayHintKind.Type, None, _tooltip(shown), not is_parameter)
            )
    return found


def _tooltip(shown: Sequence[tuple[str, tuple[str, ...]]]) -> str | None:
    return "\n".join(listed(texts) for _, texts in shown if len(texts) > 1) or None


def listed(texts: Sequence[str]) -> str:
    more = [f"and {len(texts) - _MOST_LISTED} more"] * (len(texts) > _MOST_LISTED)
    return "\n".join([*texts[:_MOST_LISTED], *more])
