"""Phrases that the converter's messages share."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

_LISTED = 8
_LONGEST_SHOWN = 200
_LONGEST_GIST = 600


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def quoted(name: str) -> str:
    """A name in quotes, with what cannot be seen written out."""
    return repr(shortened(name))


def listed(names: Iterable[str]) -> str:
    names = list(names)
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(map(quoted, names[:_LISTED])) + more


def suggestion(name: str, known: Collection[str]) -> str:
    """'; did you mean ...?', or nothing if no known name is close."""
    wanted = shortened(name).lower()
    # A forgotten or an extra scope, such as the `import/` that TensorBoard shows, is the commonest slip.
    close = [k for k in known if f"/{k.lower()}".endswith(f"/{wanted}") or wanted.endswith(f"/{k.lower()}")]
    close = close[:3] or difflib.get_close_matches(shortened(name), known, n=3, cutoff=0.7)
    return f"; did you mean {' or '.join(map(quoted, close))}?" if close else ""


def code_points(characters: Iterable[str]) -> str:
    described = (f"U+{ord(c):04X} {unicodedata.name(c, '')}".rstrip() for c in dict.fromkeys(characters))
    return shortened(", ".join(described))


def shape_text(shape: Sequence[int]) -> str:
    return f"[{', '.join('None' if size == -1 else str(size) for size in shape)}]"


def gist(error: BaseException) -> str:
    """The line that matters, out of the pages that TensorFlow puts in an exception."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()] or [type(error).__name__]
    line = next((line.partition("error: ")[2] for line in lines if "error: " in line), " ".join(lines[:3]))
    return re.split(r"\]\)+: ", line)[-1][:_LONGEST_GIST]  # MLIR puts a nest of locations first.
