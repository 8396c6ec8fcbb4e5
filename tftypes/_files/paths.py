"""Taking a path from a user, or a name from a file."""

import os
import re
from pathlib import Path, PureWindowsPath

from tftypes._text import quoted
from tftypes._types.errors import BadValueError, FormatError

StrPath = str | os.PathLike[str]
# `Path` turns a URL's two slashes into one.
_URL = re.compile(r"\s*([A-Za-z][A-Za-z0-9+.-]+):(?://|[/\\](?=[^/\\]*:.*@))")


def local_path(path: StrPath, what: str) -> str:
    """The path of `what`, such as `a model`, as text. `Path` would take `gs://bucket` for a folder called `gs:`."""
    if not isinstance(path, str | bytes | os.PathLike):
        hint = "; give its prefix" if hasattr(path, "prefix") else ""
        raise BadValueError(f"expected {what}'s path, not {type(path).__name__}{hint}")
    text = os.fsdecode(path)
    if url := _URL.match(text):  # The rest of a URL may hold a password.
        raise BadValueError(f"{url[1]}://... is a URL, and only local paths work here: copy the files, or mount them")
    if "\0" in text:
        raise BadValueError(f"{quoted(text)} cannot be a path, since it holds a NUL")
    return text


def leaves_folder(name: str) -> bool:
    """Whether a name from a file fails to name something inside a folder."""
    parsed = PureWindowsPath(name)  # It knows both kinds of slash, so a model is judged alike everywhere.
    return bool(parsed.anchor) or ".." in parsed.parts or "\0" in name or not parsed.parts


def refuse_outside(path: Path, model_file: Path) -> None:
    """Raise if links take a path in the model's folder to somewhere else.

    Some tools make every file a link, the model's own included. Then the others may lead beside it: to the same place
    in the real folder, or into the same flat store of `blobs`.
    """
    real, store = Path(os.path.realpath(path)), Path(os.path.realpath(model_file)).parent
    relative = path.relative_to(model_file.parent)
    if real.is_relative_to(os.path.realpath(model_file.parent)):
        return
    if model_file.is_symlink():
        is_mirrored = real == store / relative and (store / model_file.name).is_file()
        if is_mirrored or (real.parent == store and store.name == "blobs"):
            return
    raise FormatError(f"{str(relative)!r} is a link that leads outside the model's folder")


def stamp_of(status: os.stat_result) -> tuple[int, ...]:
    """What changes when a file is rewritten or replaced."""
    return status.st_ino, status.st_size, status.st_mtime_ns
