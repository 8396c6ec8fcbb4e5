"""One file's findings as a type checker gives its own: each at a line of that file, to be cached with it."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from tftypes._analysis.findings import Finding, Place
from tftypes._analysis.session import Session


class Message(NamedTuple):
    """A checker has no warnings, so ours are notes. `hints` say where the sizes came from."""

    place: Place
    is_error: bool
    code: str | None
    text: str
    hints: tuple[str, ...] = ()


class Messages(NamedTuple):
    """Attributes:
    fitting: Calls, results and stores that were seen to fit their annotations.
    files: The modules that were read.
    types: What each tensor expression was, such as `float32[B, 3]`.
    """

    messages: list[Message]
    fitting: frozenset[Place] = frozenset()
    files: frozenset[str] = frozenset()
    types: Mapping[Place, tuple[str, ...]] = {}


def messages_of(session: Session, path: str) -> Messages:
    """The session must have no checked files of its own. A fault in another file is then placed at the call."""
    top = Place(path, 1, 0, 1, 0)
    try:
        report = session.check(path)
    except (SyntaxError, OSError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else error.strerror
        return Messages([Message(top, False, None, f"Shapes were not checked in this file: {cause}")])
    known = {one.place for one in report.findings if not _is_blank(one)}
    messages = [_message(one) for one in report.findings if not (_is_blank(one) and one.place in known)]
    for place, text in report.unfinished:
        messages.append(Message(place if place.path == path else top, False, None, f"Shapes may be unchecked: {text}"))
    types = {place: sighting.types for place, sighting in report.sightings.items()}
    return Messages(messages, report.fitting, report.files, types)


def _is_blank(finding: Finding) -> bool:
    return finding.code is None and finding.message.endswith('"unknown"')


def _message(finding: Finding) -> Message:
    hints = tuple(_where(note.place, finding.place) + note.message for note in finding.notes)
    text = f"warning: {finding.message}  [{finding.code}]" if finding.severity == "warning" else finding.message
    return Message(finding.place, finding.severity == "error", finding.code, text, hints)


def _where(place: Place, error: Place) -> str:
    """A checker shows each hint at the error's own line."""
    path = place.path.removeprefix(os.path.join(os.getcwd(), ""))
    return "" if (place.path, place.line) == (error.path, error.line) else f"{path}:{place.line}: "
