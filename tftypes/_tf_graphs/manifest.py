"""The list of SHA-256 sums that each model we write carries, in the form that `sha256sum --check` reads."""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from tftypes._bundle.paths import DATA_SUFFIX
from tftypes._schema import fingerprints

FILE = "tftypes.sha256"
MAX_MANIFEST_BYTES = 2**26

LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")
CHECKPOINT_FILE = re.compile(rf"variables/variables(\.index|{DATA_SUFFIX})")

_LINE = re.compile(rb"(?s)(\\?)([0-9a-f]{64}) [ *](.+)")
_ESCAPES = {b"\\": b"\\\\", b"\n": b"\\n", b"\r": b"\\r"}
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()}


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_manifest(folder: Path, carried: Mapping[str, str]) -> None:
    """List each file that has no checksums of its own. A copy keeps its `carried` sum, so any damage is still found."""
    lines = []
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and not (name == fingerprints.FILE or path.name in LITTER or CHECKPOINT_FILE.fullmatch(name)):
            spelt = re.sub(rb"[\\\n\r]", lambda found: _ESCAPES[found[0]], os.fsencode(name))
            mark = b"\\" if spelt != os.fsencode(name) else b""
            lines.append(b"%b%b  %b\n" % (mark, (carried.get(name) or sha256_of(path)).encode(), spelt))
    (folder / FILE).write_bytes(b"".join(lines))


def read_manifest(folder: Path) -> tuple[dict[str, str], bool]:
    """Each sum by its file's relative path, and whether the list is sound. An absent one is."""
    file = folder / FILE
    if not os.path.lexists(file):
        return {}, True
    if not file.is_file() or not 0 < file.stat().st_size <= MAX_MANIFEST_BYTES:
        return {}, False
    matches = [_LINE.fullmatch(line) for line in file.read_bytes().splitlines()]
    sums = {}
    for mark, digest, name in (match.groups() for match in matches if match):
        plain = re.sub(rb"\\[\\nr]", lambda found: _UNESCAPES[found[0]], name) if mark else name
        sums[os.fsdecode(plain)] = digest.decode()
    inside = {name: digest for name, digest in sums.items() if _stays_inside(name)}
    return inside, all(matches) and len(inside) == len(sums)


def _stays_inside(name: str) -> bool:
    parsed = Path(name)
    return not (parsed.anchor or ".." in parsed.parts or "\0" in name)
