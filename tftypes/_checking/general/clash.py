"""What went wrong in a check, kept as data: a failed branch of a union costs no text."""

from typing import Any, TypeAlias

# `(parent, key, is_attribute)`. A root is `(None, name, is_argument)`.
Path: TypeAlias = "tuple[Path | None, Any, bool]"


def root(name: str, is_argument: bool = False) -> Path:
    """The path of an argument, the result or `self`."""
    return (None, name, is_argument)


RESULT = root("the result")


class Site:
    """A value under test, reduced to what a message may show."""

    def __init__(self, path: Path, kind: str, shape: Any = None, dtype: str = "") -> None:
        self.path = path
        self.kind = kind  # "tensor", "size", "shape" or "dtype"; for any other value, its description.
        self.shape = shape  # For a size, that size.
        self.dtype = dtype


class Clash:
    """A value that does not fit. `reason` picks the sentence in `wording`; the rest fills it in."""

    def __init__(self, site: Site, reason: str, wanted: Any, detail: Any = None, known: Any = None) -> None:
        self.site = site
        self.reason = reason
        self.wanted = wanted
        self.detail = detail  # By reason: the axis, the sizes, the field, the rival's site or the branches' clashes.
        self.known = known
