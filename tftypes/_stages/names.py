"""Names of tensors. A name is `operation:index`, and the index 0 may be left out."""

import re
from collections.abc import Container, Iterable, Mapping
from typing import Any

from tftypes._types.errors import Error, MismatchError

_INDEX = re.compile(r":[0-9]+\Z")


def other_spelling(name: str) -> str:
    """`y:0` for `y`, and `y` for `y:0`. Any other name has one spelling."""
    if name.endswith(":0"):
        return name[:-2]
    return name if _INDEX.search(name) else f"{name}:0"


def canonical(name: str) -> str:
    """The shorter spelling."""
    return name.removesuffix(":0")


def find(name: str, names: Container[str]) -> str | None:
    """The name as it is spelt among these, or None if it is not there."""
    if name in names:
        return name
    other = other_spelling(name)
    return other if other in names else None


def checked_names(names: str | Iterable[str], role: str) -> tuple[str, ...]:
    """Names as a user gave them: one, or several that differ."""
    if isinstance(names, set | frozenset | Mapping) or not isinstance(names, Iterable):
        raise Error(f"{role} must be a name or a list of names, not {type(names).__name__}")
    seen: dict[str, str] = {}
    for name in [names] if isinstance(names, str) else names:
        if not isinstance(name, str) or not name:
            raise Error(f"each of {role} must be a non-empty string, not {name!r}")
        if canonical(name) in seen:
            raise Error(f"{canonical(name)!r} appears twice in {role}")
        seen[canonical(name)] = name
    return tuple(seen.values())


def given_names(names: str | Iterable[str] | None, role: str) -> tuple[str, ...] | None:
    """The feeds or fetches that a user listed, if any."""
    return None if names is None else checked_names(names, f"the {role}")


def checked_entries(entries: object, giver: str) -> dict[str, Any]:
    """What a caller or a plain function hands on, as a plain dict."""
    if not isinstance(entries, Mapping):
        raise MismatchError(f"{giver} must give a mapping from names to tensors, not {type(entries).__name__}")
    plain = dict(entries)
    for name in plain:
        if not isinstance(name, str):
            raise MismatchError(f"{giver} must give names that are strings, not {type(name).__name__}")
        if name + ":0" in plain:
            raise MismatchError(f"{giver} gives both {name!r} and {name + ':0'!r}, which are one name")
    return plain


def merged(entries: Mapping[str, Any], newer: Mapping[str, Any]) -> dict[str, Any]:
    """Both sets of entries. Where they share a name, in either spelling, the newer wins."""
    result = {**entries, **newer}
    for name in newer:
        other = other_spelling(name)
        if other != name:
            result.pop(other, None)
    return result
